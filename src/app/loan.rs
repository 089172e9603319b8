//! The terminal while a shell or a command has it, and what is said once it is back.

use super::{
    App, Effect,
    dialogs::{AnyDialog, setback::Setback},
    shared::{Asked, Shared},
};
use crate::{
    config::{Role, Verb},
    model::{HostId, Job, Text, spelled_out, text},
    poll::{Answer, Inquiry, Launch, Request},
    transport::Program,
};
use std::{path::Path, sync::Arc};

pub enum Borrower {
    HostShell,
    JobShell(Arc<Job>, Option<Text>),
    /// One of the user's, by its name.
    Command(String),
    /// The form of a new interactive job, or of a shell on some GPUs. It stays open meanwhile.
    Start {
        is_job: bool,
    },
}

pub struct Loan {
    pub host: HostId,
    borrower: Borrower,
    /// The inquiry that says what to run, until it is answered.
    pub(super) awaits: Option<Asked>,
    /// How many messages the journal had taken when the loan began.
    recorded_before: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub enum LoanEnd {
    Exited(u8),
    /// It never began.
    Refused(String),
    /// It was cut off, or nothing says how it went.
    Failed(String),
    /// The job with this id was taken out of the queue before it started.
    Withdrawn(Text),
    /// The user has stopped waiting for it.
    Interrupted,
}

impl Shared {
    pub(super) fn open_host_shell(&mut self, host: HostId, directory: &Path) {
        let Some(about) = &self.hosts[host].about else {
            return;
        };
        // The directory was asked for, and the user may have entered a job since.
        if self.loan.is_some() {
            return;
        }

        let launch = Launch::on_host(about, Some(directory), Program::Shell);
        let name = spelled_out(directory.as_os_str());
        let banner = format!("a shell in {name}. Leave it to return");

        self.lend(host, Borrower::HostShell, banner, None);
        self.effects.push(Effect::Launch {
            launch: Box::new(launch),
            pauses_at_end: false,
        });
    }

    /// Lends the terminal to the launch that `inquiry` is answered with. The screen goes at once,
    /// so that what the user types ahead waits for the shell, and is not taken for keys.
    pub(super) fn lend_to(
        &mut self,
        host: HostId,
        borrower: Borrower,
        banner: String,
        inquiry: Inquiry,
    ) {
        let asked = self.ask(host, inquiry);
        self.lend(host, borrower, banner, Some(asked));
    }

    fn lend(&mut self, host: HostId, borrower: Borrower, banner: String, awaits: Option<Asked>) {
        self.loan = Some(Loan {
            host,
            borrower,
            awaits,
            recorded_before: self.messages.recorded,
        });
        self.effects.push(Effect::Lend(banner));
    }
}

impl App {
    pub(super) fn on_launch_answer(&mut self, answer: Answer) {
        let Some(loan) = &mut self.shared.loan else {
            return;
        };
        loan.awaits = None;

        match answer {
            Answer::Launch(launch) => {
                let pauses_at_end = matches!(loan.borrower, Borrower::Command(_));
                self.shared.effects.push(Effect::Launch {
                    launch,
                    pauses_at_end,
                });
            }
            Answer::Failed(why) => self.end_loan(LoanEnd::Refused(why)),
            _ => {}
        }
    }

    /// Asks for the terminal back, and says how it went.
    pub fn end_loan(&mut self, end: LoanEnd) {
        let Some(loan) = self.shared.loan.take() else {
            return;
        };
        if let Some(asked) = loan.awaits {
            self.shared.withdraw(asked);
        }
        self.shared.effects.push(Effect::Reclaim);
        self.keyboard.last_used = self.shared.now;

        if matches!(loan.borrower, Borrower::Start { .. }) {
            self.shared.request(loan.host, Request::Refresh);

            if let LoanEnd::Refused(why) = &end {
                return self.return_to_start_form(why);
            }
            self.dialogs
                .retain(|dialog| !matches!(dialog, AnyDialog::Start(_)));
        }

        let news = news_since(loan.recorded_before, &self.shared);
        let title = loan.title(&self.shared);

        // The shell can go before any listing shows that its job has.
        let end = match (end, &loan.borrower) {
            (LoanEnd::Exited(status), Borrower::JobShell(..)) if Launch::is_cut_off(status) => {
                self.shared.request(loan.host, Request::Refresh);
                LoanEnd::Failed(format!(
                    "it was killed (exit status {status}), most likely because the job has ended"
                ))
            }
            (end, _) => end,
        };

        match end {
            LoanEnd::Exited(status) => {
                let (role, words) = loan.farewell(status, &self.shared);
                self.shared.say(role, words + &news);
            }
            LoanEnd::Interrupted if matches!(loan.borrower, Borrower::Start { is_job: true }) => {
                let words = format!("{title}: given up. Check that it is not among your jobs");
                self.shared.record(Role::Warning, words + &news);
            }
            LoanEnd::Interrupted => {
                self.shared
                    .say(Role::Text, format!("{title}: given up{news}"));
            }
            LoanEnd::Withdrawn(id) => {
                let host = self.shared.hosts[loan.host].name();
                self.shared
                    .record(Role::Text, format!("{host}: withdrew job {id}{news}"));
            }
            LoanEnd::Refused(why) | LoanEnd::Failed(why) => {
                self.shared.record(Role::Bad, format!("{title}: {why}"));
                self.shared.say(Role::Bad, format!("{title}: ended{news}"));
                self.open_dialog(Setback { title, why });
            }
        }
    }

    fn return_to_start_form(&mut self, refusal: &str) {
        for dialog in &mut self.dialogs {
            if let AnyDialog::Start(dialog) = dialog {
                dialog.show_refusal(refusal);
            }
        }
        self.settle();
    }
}

impl Loan {
    fn title(&self, shared: &Shared) -> String {
        let host = shared.hosts[self.host].name();

        match &self.borrower {
            Borrower::HostShell | Borrower::Start { is_job: false } => format!("Shell on {host}"),
            Borrower::Start { is_job: true } => format!("Interactive job on {host}"),
            Borrower::JobShell(job, _) => format!("Shell in job {} on {host}", job.id),
            Borrower::Command(name) => name.clone(),
        }
    }

    fn farewell(&self, status: u8, shared: &Shared) -> (Role, String) {
        let host = shared.hosts[self.host].name();

        // A shell exits with the status of its last command, which is no cause for alarm.
        let left = |what: String| match status {
            0 => (Role::Text, format!("left {what}")),
            _ => (Role::Text, format!("left {what} (exit status {status})")),
        };

        match &self.borrower {
            Borrower::HostShell | Borrower::Start { is_job: false } => {
                left(format!("the shell on {host}"))
            }
            Borrower::Start { is_job: true } => left(format!("the interactive job on {host}")),
            Borrower::JobShell(job, node) => {
                let place = node.as_deref().unwrap_or(host);
                left(format!("job {} on {place}", job.id))
            }
            Borrower::Command(name) if status == 0 => (Role::Good, format!("{name}: done")),
            Borrower::Command(name) => (Role::Bad, format!("{name}: exit status {status}")),
        }
    }
}

/// A sentence to append about the messages that came while nobody could see them, or nothing.
fn news_since(recorded_before: u64, shared: &Shared) -> String {
    let count = shared.messages.recorded - recorded_before;
    if count == 0 {
        return String::new();
    }

    let key = shared.config.keys.label(Verb::Notices);
    format!(". {} meanwhile, under {key}", text::count(count, "notice"))
}
