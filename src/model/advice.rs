//! What to do about a job that waits or has failed, and which key does it.

use super::{Job, WaitReason};

/// Something that the user can do to a job with one key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    Modify,
    Resubmit,
    Release,
    ClearError,
}

/// Words that are whole without a key, and have a place for one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Advice {
    /// [`KEY`] marks the place.
    text: &'static str,
    pub remedy: Option<Remedy>,
}

const KEY: &str = "{}";

impl Advice {
    fn plain(text: &'static str) -> Self {
        Self { text, remedy: None }
    }

    fn by(remedy: Remedy, text: &'static str) -> Self {
        Self {
            text,
            remedy: Some(remedy),
        }
    }

    /// `key` is that of the remedy, if the user has one for this job.
    pub fn words(self, key: Option<&str>) -> String {
        let mention = key.map(|key| format!(" with {key}"));
        self.text.replace(KEY, &mention.unwrap_or_default())
    }
}

impl WaitReason {
    /// What it means and what to do about it.
    pub fn advice(self) -> Advice {
        use Remedy::{ClearError, Modify, Release, Resubmit};

        match self {
            Self::Resources => Advice::by(
                Modify,
                "What it asks for is in use. It may start sooner if you ask for less{}.",
            ),
            Self::Priority => Advice::by(
                Modify,
                "Jobs of higher priority come first. Shorten its limit{}, and it may fill a gap.",
            ),
            Self::Dependency => Advice::plain(
                "It starts once the jobs that it depends on allow. Nothing needs doing.",
            ),
            Self::DependencyFailed => Advice::by(
                Resubmit,
                "A job that it depends on did not end as required, so it will never start. Run \
                 that job again{}, and let this one wait for the new job.",
            ),
            Self::DependencyStuck => Advice::plain(
                "A job that it depends on can never start, so neither can this one. Mend that job \
                 first.",
            ),
            Self::HeldByUser => {
                Advice::by(Release, "Its owner holds it. Release it{} to let it run.")
            }
            Self::HeldByAdmin => Advice::plain(
                "An administrator or the system holds it, and its owner cannot release it. Ask \
                 the site's support.",
            ),
            Self::Held => Advice::by(
                Release,
                "It is on hold. Release it{}; if it stays held, the hold is an administrator's.",
            ),
            Self::ArrayLimit => Advice::by(
                Modify,
                "The array already runs as many tasks as it may. Wait, or raise its throttle{}.",
            ),
            Self::Limit => Advice::by(
                Modify,
                "It has met a limit of the site. It starts when other jobs under that limit end; \
                 if it alone is over the limit, ask for less{}.",
            ),
            Self::BeginTime => {
                Advice::plain("It was told not to start before a set time. Nothing needs doing.")
            }
            Self::NodesUnavailable => Advice::by(
                Modify,
                "Nodes that it needs are taken, down, drained or reserved. Before maintenance, it \
                 may fit if you shorten its time limit{}.",
            ),
            Self::NodeLimit => Advice::by(
                Modify,
                "Its queue does not allow that number of nodes, or too many of them are down or \
                 drained. Wait for them to return, or choose another queue{}.",
            ),
            Self::Reservation => Advice::plain("Its reservation has not begun, or is full."),
            Self::QueueClosed => Advice::by(
                Modify,
                "Its queue starts no jobs now. Wait, or choose another queue{}.",
            ),
            Self::NeverFits => Advice::by(
                Modify,
                "Its queue can never give what it asks for. Modify the job{}.",
            ),
            Self::Credits => Advice::by(
                Modify,
                "Its account has too few credits. Top it up, or change the account or the time \
                 limit{}.",
            ),
            Self::Blocked => Advice::plain(
                "The scheduler has set it aside by a rule of the site, and does not try to start \
                 it now.",
            ),
            Self::Error => Advice::by(
                ClearError,
                "It failed to start. Mend the cause, then clear the error{}.",
            ),
        }
    }
}

impl Job {
    /// What to ask for next time, if it ran out of something.
    pub fn shortage_advice(&self) -> Option<Advice> {
        let text = match self.reason.as_str() {
            "timeout" => "ask for more time{}, or save checkpoints",
            "out of memory" => "ask for more memory{}",
            _ => return None,
        };
        Some(Advice::by(Remedy::Resubmit, text))
    }
}
