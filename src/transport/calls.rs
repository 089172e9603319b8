//! The books on one shell: which commands are under way, and where each frame goes.
//!
//! Handing on a frame never waits, so a call that nobody polls holds up no other. Its allowance bounds what queues.

use super::{Command, Error, allowance::Allowance, command::Form, frames::Frame, quote};
use foldhash::HashMap;
use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};
use tokio::{sync::mpsc, time::Instant};

/// The frames of one command. It ends with an error, or with [`Frame::End`].
pub type Frames = mpsc::UnboundedReceiver<Result<Frame, Error>>;

pub struct Calls {
    /// The shell's stdin. Weak, so that the shell ends with its last handle.
    input: mpsc::WeakUnboundedSender<String>,
    last_id: u64,
    /// Until nothing of them is left on the host.
    open: HashMap<u64, Call>,
    /// The call that has the fast lane.
    lane: Option<u64>,
    closed: bool,
    pub lost_pings: u32,
    pinged: Option<Instant>,
    pub round_trip: Option<Duration>,
    pub skew: i64,
}

struct Call {
    script: String,
    /// `None` once nobody wants its output.
    listener: Option<mpsc::UnboundedSender<Result<Frame, Error>>>,
    allowance: Allowance,
    pid: Option<u32>,
    exited: bool,
    timed_out: bool,
    /// The fast lane and the frames each end in their own time.
    ends_due: u8,
}

impl Calls {
    pub fn new(input: mpsc::WeakUnboundedSender<String>) -> Self {
        Self {
            input,
            last_id: 0,
            open: HashMap::default(),
            lane: None,
            closed: false,
            lost_pings: 0,
            pinged: None,
            round_trip: None,
            skew: 0,
        }
    }

    fn send(&self, line: String) {
        if let Some(input) = self.input.upgrade() {
            _ = input.send(line);
        }
    }

    /// An error means that nothing was sent.
    pub fn start(&mut self, command: Command) -> Result<(u64, Frames), Error> {
        if self.closed {
            return Err(Error::Disconnected);
        }
        if command.script.len() > Command::MAX_SCRIPT {
            return Err(Error::TooLong);
        }
        // On a dead mount a command outlives its kill. Another would only pile up behind it.
        if self
            .open
            .values()
            .any(|call| call.timed_out && call.script == command.script)
        {
            return Err(Error::Stuck);
        }

        self.last_id += 1;
        let id = self.last_id;
        let form = match command.form {
            Form::Raw if self.lane.is_some() => Form::Bytes,
            form => form,
        };
        if form == Form::Raw {
            self.lane = Some(id);
        }

        let seconds = command.timeout.map_or(0, |timeout| timeout.as_secs());
        tracing::debug!(id, script = command.script, "run");
        self.send(format!(
            "run {id} {seconds} {} {}\n",
            quote(&command.script),
            <&str>::from(form)
        ));

        let (listener, frames) = mpsc::unbounded_channel();
        let call = Call {
            allowance: Allowance::of(&command),
            script: command.script,
            listener: Some(listener),
            pid: None,
            exited: false,
            timed_out: false,
            ends_due: if form == Form::Raw { 2 } else { 1 },
        };
        self.open.insert(id, call);
        Ok((id, frames))
    }

    /// Ends a command on the host. One whose pid has not come yet is ended when it does.
    pub fn abandon(&mut self, id: u64) {
        let Some(call) = self.open.get_mut(&id) else {
            return;
        };
        call.listener = None;

        if !call.exited
            && let Some(pid) = call.pid.take()
        {
            self.send(format!("kill {pid}\n"));
        }
    }

    pub fn mark_timed_out(&mut self, id: u64) {
        if let Some(call) = self.open.get_mut(&id) {
            call.timed_out = true;
        }
    }

    pub fn renew_allowance(&mut self, id: u64) {
        if let Some(call) = self.open.get_mut(&id) {
            call.allowance.renew();
        }
    }

    /// `request` is `ping` or `clock`.
    pub fn ping(&mut self, request: &str) {
        self.pinged.get_or_insert_with(Instant::now);
        self.send(format!("{request}\n"));
    }

    pub fn close(&mut self) {
        self.closed = true;
        self.open.clear();
    }

    pub fn on_lane(&mut self, bytes: Vec<u8>, last: bool) {
        let Some(id) = self.lane else { return };
        self.on_frame(id, Frame::Output(bytes));

        if last {
            self.lane = None;
            self.on_frame(id, Frame::End);
        }
    }

    pub fn on_frame(&mut self, id: u64, frame: Frame) {
        self.lost_pings = 0;
        if let Frame::Pong | Frame::Clock(_) = frame {
            return self.on_pong(&frame);
        }

        let Some(call) = self.open.get_mut(&id) else {
            return;
        };
        let verdict = call.note(&frame);
        if frame == Frame::End && call.ends_due > 0 {
            return;
        }

        let frame = verdict.map(|()| frame);
        let is_refused = frame.is_err();
        let is_heard = call
            .listener
            .as_ref()
            .is_some_and(|listener| listener.send(frame).is_ok());
        if call.ends_due == 0 {
            self.open.remove(&id);
        } else if is_refused || !is_heard {
            self.abandon(id);
        }
    }

    fn on_pong(&mut self, frame: &Frame) {
        let Some(pinged) = self.pinged.take() else {
            return;
        };
        let round_trip = pinged.elapsed();
        self.round_trip = Some(round_trip);

        if let Frame::Clock(clock) = frame {
            // A second either way is rounding, and the reading may be as old as the round trip.
            let skew = clock.saturating_sub(crate::clock::now());
            if skew.abs_diff(self.skew) > 2 + round_trip.as_secs() {
                self.skew = skew;
            }
        }
    }
}

impl Call {
    fn note(&mut self, frame: &Frame) -> Result<(), Error> {
        match frame {
            Frame::Output(bytes) => return self.allowance.spend_on_stdout(bytes),
            Frame::Error(line) => return self.allowance.spend_on_stderr(line),
            Frame::Endless => return Err(Error::Endless),
            Frame::Damaged => return Err(Error::Cut),
            Frame::Pid(pid) => self.pid = Some(*pid),
            Frame::Status(_) => self.exited = true,
            Frame::End => self.ends_due -= 1,
            Frame::Pong | Frame::Clock(_) => {}
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Shared(pub Arc<Mutex<Calls>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Calls> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
