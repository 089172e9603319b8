//! Attends ssh while it logs in: serves its questions, and ends a login that has stalled.

use super::{
    ConnectError, askpass,
    login_failure::{NEEDS_ANSWER, Progress, diagnose, stalled},
    login_lock::LOGIN_TIMEOUT,
    login_log::LoginLog,
    master::Attempt,
    ssh_config::Proxy,
};
use std::time::Duration;
use tokio::{
    net::{UnixListener, UnixStream},
    process::Child,
    time::Instant,
};

const READ_LOG_EVERY: Duration = Duration::from_millis(200);

/// A login that takes longer than this is waiting for something other than the network.
const SLOW_AFTER: Duration = Duration::from_secs(10);

/// How long ssh may make no progress while nothing but the network can hold it up.
const NETWORK_TIMEOUT: Duration = Duration::from_secs(20);

pub struct LoginWatch<'a, Permit> {
    attempt: &'a Attempt<'a>,
    log: LoginLog,
    /// This login's place among those in flight. It is given up at the first question or when the
    /// login turns out slow, so that other logins do not wait for the user.
    permit: Option<Permit>,
    began: Instant,
    last_progress: Instant,
    has_asked: bool,
}

impl<'a, Permit: Send> LoginWatch<'a, Permit> {
    pub fn new(attempt: &'a Attempt<'a>, log: LoginLog, permit: Permit) -> Self {
        Self {
            attempt,
            log,
            permit: Some(permit),
            began: Instant::now(),
            last_progress: Instant::now(),
            has_asked: false,
        }
    }

    /// Waits until `ssh` has logged in, and says whether that needed the user.
    pub async fn run(
        mut self,
        ssh: &mut Child,
        listener: &UnixListener,
    ) -> Result<bool, ConnectError> {
        let status = loop {
            tokio::select! {
                biased;
                status = ssh.wait() => break status,
                Ok((stream, _)) = listener.accept() => self.serve_askpass(stream).await?,
                () = tokio::time::sleep(READ_LOG_EVERY) => self.check_progress()?,
            }
        };

        self.log.catch_up();
        let progress = self.progress();
        if status.is_ok_and(|status| status.success()) {
            return Ok(matches!(
                progress,
                Progress::WaitingForApproval | Progress::Answered
            ));
        }

        Err(diagnose(&self.log.words(), self.destination(), progress))
    }

    fn destination(&self) -> &str {
        &self.attempt.hop.destination
    }

    fn progress(&self) -> Progress {
        if self.has_asked {
            Progress::Answered
        } else if self.log.was_interactive() {
            Progress::WaitingForApproval
        } else if self.log.has_begun_to_authenticate() {
            Progress::Authenticating
        } else if self.has_proxy_command() && self.began.elapsed() > SLOW_AFTER {
            Progress::InSlowProxy
        } else {
            Progress::Connecting
        }
    }

    fn has_proxy_command(&self) -> bool {
        self.attempt.resolved.proxy == Proxy::Command
    }

    fn check_progress(&mut self) -> Result<(), ConnectError> {
        if self.log.catch_up() {
            self.last_progress = Instant::now();
        }
        if self.began.elapsed() > SLOW_AFTER {
            self.permit = None;
        }

        let progress = self.progress();
        let patience = match progress {
            Progress::Connecting if !self.attempt.resolved.has_connect_timeout => NETWORK_TIMEOUT,
            _ => LOGIN_TIMEOUT,
        };
        if self.last_progress.elapsed() > patience {
            return Err(stalled(self.destination(), progress, patience));
        }

        Ok(())
    }

    async fn serve_askpass(&mut self, mut stream: UnixStream) -> Result<(), ConnectError> {
        self.permit = None;
        self.has_asked = true;
        for lock in self.attempt.locks {
            lock.note_question();
        }

        let answered = askpass::serve(&mut stream, self.destination(), self.attempt.prompter).await;
        self.last_progress = Instant::now();
        if answered.is_some() {
            return Ok(());
        }

        let why = match self.attempt.prompter {
            Some(_) => "the login was declined",
            None => NEEDS_ANSWER,
        };
        Err(ConnectError::Refused(why.to_owned()))
    }
}
