//! Attends ssh while it logs in: puts its questions and notices to the user, and ends a login that
//! has stalled.

use super::{
    ConnectError, Prompt, PromptKind,
    askpass::Request,
    login_failure::{NEEDS_ANSWER, Progress, diagnose, stalled},
    login_lock::LOGIN_TIMEOUT,
    login_log::LoginLog,
    master::{Attempt, Audience},
    ssh_config::Proxy,
};
use futures_util::future::OptionFuture;
use std::time::Duration;
use tokio::{
    net::{UnixListener, UnixStream},
    process::Child,
    sync::oneshot,
    time::Instant,
};

const READ_LOG_EVERY: Duration = Duration::from_millis(200);

/// How long a login stands still before its last words are taken to say what it waits for.
const NOTICE_AFTER: Duration = Duration::from_secs(2);

/// A login that takes longer than this is waiting for something other than the network.
const SLOW_AFTER: Duration = Duration::from_secs(10);

/// How long ssh may make no progress while nothing but the network can hold it up.
const NETWORK_TIMEOUT: Duration = Duration::from_secs(20);

const DECLINED: &str = "the login was declined";
const NEEDS_TOUCH: &str = "the login needs you to touch your security key";

pub struct LoginWatch<'a, Permit> {
    attempt: &'a Attempt<'a>,
    log: LoginLog,
    /// This login's place among those in flight. It is given up at the first question or when the
    /// login turns out slow, so that other logins do not wait for the user.
    permit: Option<Permit>,
    began: Instant,
    last_progress: Instant,
    has_asked: bool,
    has_wanted_touch: bool,
    /// The askpass that tells the user to touch their key, for as long as ssh waits for that.
    touch_request: Option<Request>,
    /// The notice that the user sees. Dropping it takes the notice away.
    notice: Option<Notice>,
}

struct Notice {
    text: String,
    /// It ends when the user gives up.
    declined: oneshot::Receiver<String>,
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
            has_wanted_touch: false,
            touch_request: None,
            notice: None,
        }
    }

    /// Waits until `ssh` has logged in, and says whether that needed the user.
    pub async fn run(
        mut self,
        ssh: &mut Child,
        listener: &UnixListener,
    ) -> Result<bool, ConnectError> {
        let status = loop {
            let touched = OptionFuture::from(self.touch_request.as_mut().map(Request::withdrawn));
            let declined =
                OptionFuture::from(self.notice.as_mut().map(|notice| &mut notice.declined));

            tokio::select! {
                biased;
                status = ssh.wait() => break status,
                Some(()) = touched => {
                    self.touch_request = None;
                    self.notice = None;
                }
                Some(_) = declined => return Err(ConnectError::Refused(DECLINED.to_owned())),
                Ok((stream, _)) = listener.accept() => self.serve_askpass(stream).await?,
                () = tokio::time::sleep(READ_LOG_EVERY) => {
                    self.check_progress()?;
                    self.show_latest_words();
                }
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
        } else if self.has_wanted_touch || self.log.was_interactive() {
            Progress::WaitingForApproval
        } else if self.log.has_begun_to_authenticate() && !self.is_only_past_gateway() {
            Progress::Authenticating
        } else if self.has_proxy_command() && self.began.elapsed() > SLOW_AFTER {
            Progress::InSlowProxy
        } else {
            Progress::Connecting
        }
    }

    fn is_only_past_gateway(&self) -> bool {
        self.has_proxy_command() && self.log.has_finished_a_login()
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

    /// A server or a proxy may print a sign-in URL and then wait, with no question.
    fn show_latest_words(&mut self) {
        if self.touch_request.is_some() {
            return;
        }

        let words = self.log.latest_words();
        let is_shown = self
            .notice
            .as_ref()
            .is_some_and(|notice| notice.text == words);
        let is_waiting = self.notice.is_some() || self.last_progress.elapsed() > NOTICE_AFTER;

        if words.is_empty() {
            self.notice = None;
        } else if is_waiting && !is_shown {
            self.show_notice(words);
        }
    }

    fn show_notice(&mut self, text: String) {
        // The old one goes first, so that the user never has both.
        self.notice = None;

        let declined = self.put_to_user(PromptKind::Notice, text.clone());
        self.notice = declined.map(|declined| Notice { text, declined });
    }

    async fn serve_askpass(&mut self, stream: UnixStream) -> Result<(), ConnectError> {
        let Some(request) = Request::read(stream).await else {
            return Ok(());
        };
        self.permit = None;

        match request.kind {
            PromptKind::Notice => self.await_touch(request)?,
            PromptKind::Secret | PromptKind::Confirmation => self.ask(request).await?,
        }

        self.last_progress = Instant::now();
        Ok(())
    }

    /// A touch needs no terminal, so a script may wait for one too.
    fn await_touch(&mut self, request: Request) -> Result<(), ConnectError> {
        if matches!(self.attempt.audience, Audience::Unasked) {
            return Err(ConnectError::Refused(NEEDS_TOUCH.to_owned()));
        }

        self.has_wanted_touch = true;
        self.show_notice(request.text.clone());
        self.touch_request = Some(request);
        Ok(())
    }

    async fn ask(&mut self, mut request: Request) -> Result<(), ConnectError> {
        self.has_asked = true;
        self.notice = None;
        for lock in self.attempt.locks {
            lock.note_question();
        }

        self.log.catch_up();
        let text = format!("{}\n{}", self.log.take_instructions(), request.text);
        let Some(answer) = self.put_to_user(request.kind, text.trim().to_owned()) else {
            return Err(ConnectError::Refused(NEEDS_ANSWER.to_owned()));
        };

        let Ok(answer) = answer.await else {
            return Err(ConnectError::Refused(DECLINED.to_owned()));
        };

        // If ssh is gone, its log says why.
        _ = request.answer(&answer).await;
        Ok(())
    }

    /// Gives the user's reply to come. `None` if nobody is there.
    fn put_to_user(&self, kind: PromptKind, text: String) -> Option<oneshot::Receiver<String>> {
        let Audience::Present(prompter) = self.attempt.audience else {
            return None;
        };

        let (reply, answer) = oneshot::channel();
        let prompt = Prompt {
            host: self.destination().to_owned(),
            kind,
            text,
            reply,
        };
        prompter.send(prompt).ok()?;

        Some(answer)
    }
}
