//! Which commands are under way in one shell, and where each frame goes.
//!
//! Handing on a frame never waits, so a call that nobody polls holds up no other. Its allowance
//! bounds what queues.

use super::{Command, Error, allowance::Allowance, command::Form, frames::Frame, gzip, quote};
use foldhash::HashMap;
use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};
use tokio::{sync::mpsc, time::Instant};

/// Both clocks are read in whole seconds, so this much of a difference may be rounding.
const CLOCK_ROUNDING_SECONDS: u64 = 2;

/// The frames of one command. They end with an error, or with [`Frame::End`].
pub type Frames = mpsc::UnboundedReceiver<Result<Frame, Error>>;

type Listener = mpsc::UnboundedSender<Result<Frame, Error>>;

/// The calls, as the shell's handles and its task share them.
#[derive(Clone)]
pub struct SharedCalls(Arc<Mutex<Calls>>);

impl SharedCalls {
    pub fn new(input: mpsc::WeakUnboundedSender<String>) -> Self {
        Self(Arc::new(Mutex::new(Calls::new(input))))
    }

    pub fn lock(&self) -> MutexGuard<'_, Calls> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone, Copy)]
pub enum Ping {
    Plain,
    /// The reply has the host's time of day.
    Clock,
}

/// A command that has been sent.
pub struct Started {
    pub id: u64,
    pub frames: Frames,
}

pub struct Calls {
    /// The shell's stdin. It is weak, so that the shell ends with its last handle.
    input: mpsc::WeakUnboundedSender<String>,
    last_id: u64,
    /// A call stays here until nothing of it is left on the host.
    open: HashMap<u64, Call>,
    /// The call that has the fast lane.
    lane_holder: Option<u64>,
    gzip: gzip::Policy,
    closed: bool,
    /// How often the ping timer has ticked since the host was last heard from.
    pub silent_ticks: u32,
    /// When the oldest unanswered ping was sent.
    pinged_at: Option<Instant>,
    pub round_trip: Option<Duration>,
    /// How many seconds the host's clock is ahead of ours.
    pub skew: i64,
}

impl Calls {
    fn new(input: mpsc::WeakUnboundedSender<String>) -> Self {
        Self {
            input,
            last_id: 0,
            open: HashMap::default(),
            lane_holder: None,
            gzip: gzip::Policy::default(),
            closed: false,
            silent_ticks: 0,
            pinged_at: None,
            round_trip: None,
            skew: 0,
        }
    }

    fn send(&self, line: String) {
        if let Some(input) = self.input.upgrade() {
            _ = input.send(line);
        }
    }

    /// Sends `command` to the host. An error means that nothing was sent.
    pub fn start(&mut self, command: Command) -> Result<Started, Error> {
        self.check_startable(&command)?;

        self.last_id += 1;
        let id = self.last_id;
        let form = self.assign_form(id, command.form);
        let is_gzipped = self.gzip.applies_to(&command);

        tracing::debug!(id, script = command.script_to_log(), "run");
        self.send(run_line(id, &command, form, is_gzipped));

        let (listener, frames) = mpsc::unbounded_channel();
        let mut call = Call::new(command, form, listener);
        call.inflater = is_gzipped.then(gzip::Inflater::default);
        self.open.insert(id, call);
        Ok(Started { id, frames })
    }

    fn check_startable(&self, command: &Command) -> Result<(), Error> {
        if self.closed {
            return Err(Error::Disconnected);
        }
        if command.script.len() > Command::MAX_SCRIPT {
            return Err(Error::TooLong);
        }

        // On a dead mount a command outlives its kill. Another would only pile up behind it.
        let is_stuck = |call: &Call| call.timed_out && call.script == command.script;
        if self.open.values().any(is_stuck) {
            return Err(Error::Stuck);
        }

        Ok(())
    }

    /// Gives the fast lane to a call that wants it. While another has it, output comes encoded.
    fn assign_form(&mut self, id: u64, wanted: Form) -> Form {
        if wanted != Form::Raw {
            return wanted;
        }
        if self.lane_holder.is_some() {
            return Form::Bytes;
        }

        self.lane_holder = Some(id);
        Form::Raw
    }

    /// Ends a command on the host. One whose pid has not come yet is ended when it does.
    pub fn abandon(&mut self, id: u64) {
        let Some(call) = self.open.get_mut(&id) else {
            return;
        };

        call.listener = None;
        call.inflater = None;
        if call.exited {
            return;
        }

        // The pid is taken, so that it is killed only once.
        if let Some(pid) = call.pid.take() {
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

    pub fn ping(&mut self, ping: Ping) {
        if self.pinged_at.is_none() {
            self.pinged_at = Some(Instant::now());
        }

        let line = match ping {
            Ping::Plain => "ping\n",
            Ping::Clock => "clock\n",
        };
        self.send(line.to_owned());
    }

    /// Cuts off every call's listener, and refuses new calls.
    pub fn close(&mut self) {
        self.closed = true;
        self.open.clear();
    }

    /// Hands output from the fast lane to the call that has it.
    pub fn on_lane(&mut self, bytes: Vec<u8>, is_last: bool) {
        let Some(id) = self.lane_holder else { return };

        self.on_frame(id, Frame::Output(bytes));
        if is_last {
            self.lane_holder = None;
            self.on_frame(id, Frame::End);
        }
    }

    pub fn on_frame(&mut self, id: u64, frame: Frame) {
        self.silent_ticks = 0;

        match frame {
            Frame::Pong => self.on_pong(None),
            Frame::Clock(host_time) => self.on_pong(Some(host_time)),
            Frame::Gzip(sample) => self.gzip.note_sample(&sample),
            _ => self.deliver(id, frame),
        }
    }

    /// Hands a frame to its call. A call that is refused, or that nobody listens to, is ended.
    fn deliver(&mut self, id: u64, mut frame: Frame) {
        let Some(call) = self.open.get_mut(&id) else {
            return;
        };

        let is_gzipped = call.inflater.is_some();
        let verdict = call.record(&mut frame);
        if is_gzipped && verdict == Err(Error::Cut) {
            self.gzip.note_failure();
        }
        let is_over = call.streams_open == 0;

        // The listener hears only of the end of the last stream.
        if frame == Frame::End && !is_over {
            return;
        }

        let is_refused = verdict.is_err();
        let is_heard = call.tell_listener(verdict.map(|()| frame));
        if is_over {
            if call.may_be_large {
                let bytes = is_heard.then(|| call.allowance.stdout_spent());
                self.gzip.note_reply(&call.script, bytes);
            }
            self.open.remove(&id);
        } else if is_refused || !is_heard {
            self.abandon(id);
        }
    }

    fn on_pong(&mut self, host_time: Option<i64>) {
        let Some(pinged_at) = self.pinged_at.take() else {
            return;
        };

        let round_trip = pinged_at.elapsed();
        self.round_trip = Some(round_trip);

        if let Some(host_time) = host_time {
            let skew = host_time.saturating_sub(crate::clock::now());

            // The host's reading may be as old as the round trip.
            let uncertainty = CLOCK_ROUNDING_SECONDS + round_trip.as_secs();
            if skew.abs_diff(self.skew) > uncertainty {
                self.skew = skew;
            }
        }
    }
}

/// The line that has the prelude start a command. A timeout of 0 is none.
fn run_line(id: u64, command: &Command, form: Form, is_gzipped: bool) -> String {
    let seconds = command.timeout.map_or(0, |timeout| timeout.as_secs());
    let script = quote(&command.script);
    let form: &str = form.into();
    let packing = if is_gzipped { "gzipped" } else { "plain" };

    format!("run {id} {seconds} {script} {form} {packing}\n")
}

struct Call {
    script: String,
    /// `None` once nobody wants its output.
    listener: Option<Listener>,
    allowance: Allowance,
    may_be_large: bool,
    /// Set while its output comes gzipped, and is wanted.
    inflater: Option<gzip::Inflater>,
    pid: Option<u32>,
    exited: bool,
    timed_out: bool,
    /// Every call has frames, and one may have the fast lane too. Each ends in its own time.
    streams_open: u8,
}

impl Call {
    fn new(command: Command, form: Form, listener: Listener) -> Self {
        Self {
            allowance: Allowance::of(&command),
            may_be_large: command.may_be_large,
            inflater: None,
            script: command.script,
            listener: Some(listener),
            pid: None,
            exited: false,
            timed_out: false,
            streams_open: if form == Form::Raw { 2 } else { 1 },
        }
    }

    /// Notes what a frame says of the command, and inflates its output. An error means that the
    /// command must be ended.
    fn record(&mut self, frame: &mut Frame) -> Result<(), Error> {
        match frame {
            Frame::Output(bytes) => {
                if let Some(inflater) = &mut self.inflater {
                    *bytes = inflater.push(bytes)?;
                }
                self.allowance.spend_on_stdout(bytes)?;
            }
            Frame::Error(line) => self.allowance.spend_on_stderr(line)?,
            Frame::Endless => return Err(Error::Endless),
            Frame::Damaged | Frame::GzipFailed => return Err(Error::Cut),
            Frame::Pid(pid) => self.pid = Some(*pid),
            Frame::Status(_) => self.exited = true,
            Frame::End => self.streams_open -= 1,
            Frame::Pong | Frame::Clock(_) | Frame::Gzip(_) => {}
        }

        if self.streams_open == 0
            && let Some(inflater) = self.inflater.take()
        {
            inflater.finish()?;
        }
        Ok(())
    }

    /// Says whether anyone still listens.
    fn tell_listener(&self, frame: Result<Frame, Error>) -> bool {
        match &self.listener {
            Some(listener) => listener.send(frame).is_ok(),
            None => false,
        }
    }
}
