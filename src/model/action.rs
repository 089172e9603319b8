//! What can be done to a job, and how a later listing proves that it was.

use super::{Job, JobState, Time, text, units};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumDiscriminants)]
#[strum_discriminants(name(ActionKind), derive(strum::VariantArray))]
#[strum_discriminants(doc = "An action without its argument.")]
pub enum Action {
    Cancel,
    Hold,
    Release,
    Requeue,
    /// Puts a job back into the queue that has ended, and that the scheduler still has.
    RequeueEnded,
    Signal(Signal),
    /// In seconds.
    TimeLimit(u64),
    ClearError,
    /// What it changes differs from job to job, so it is sent as [`super::Modification`]s.
    Modify,
}

/// The signals that a job may want. Those that would stop it without its scheduler knowing are
/// left out.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Signal {
    Usr1,
    Usr2,
    Term,
    Int,
    Hup,
    Quit,
}

impl Action {
    pub fn kind(self) -> ActionKind {
        self.into()
    }

    /// As in "cancel 3 jobs".
    pub fn verb(self) -> String {
        match self {
            Self::Cancel => "cancel".to_owned(),
            Self::Hold => "hold".to_owned(),
            Self::Release => "release".to_owned(),
            Self::Requeue | Self::RequeueEnded => "requeue".to_owned(),
            Self::Signal(signal) => format!("send {signal} to"),
            Self::TimeLimit(seconds) => format!("set a time limit of {} on", units::limit(seconds)),
            Self::ClearError => "clear the error of".to_owned(),
            Self::Modify => "modify".to_owned(),
        }
    }

    /// As in "3 jobs cancelled".
    pub fn done(self) -> String {
        match self {
            Self::Cancel => "cancelled".to_owned(),
            Self::Hold => "held".to_owned(),
            Self::Release => "released".to_owned(),
            Self::Requeue | Self::RequeueEnded => "requeued".to_owned(),
            Self::Signal(signal) => format!("sent {signal}"),
            Self::TimeLimit(seconds) => format!("limited to {}", units::limit(seconds)),
            Self::ClearError => "cleared".to_owned(),
            Self::Modify => "changed".to_owned(),
        }
    }

    /// Whether it is for jobs that have ended. All others are for those that have not.
    pub fn is_for_ended_jobs(self) -> bool {
        self == Self::RequeueEnded
    }

    /// What its key does where it reaches no job.
    pub fn fallback(self) -> Option<Self> {
        (self == Self::Requeue).then_some(Self::RequeueEnded)
    }

    /// Whether it could change `job`. Schedulers accept a hold on a running job and let it run on.
    pub fn applies_to(self, job: &Job) -> bool {
        if job.is_over() != self.is_for_ended_jobs() {
            return false;
        }

        match self {
            Self::Cancel | Self::TimeLimit(_) => true,
            Self::Hold => job.state == JobState::Pending,
            Self::Release => job.has_hold(),
            Self::Requeue | Self::Signal(_) => job.state == JobState::Running,
            // Tasks that never started share a record. Slurm requeues them all if asked for one.
            Self::RequeueEnded => !job.vanished && !job.moved && job.tasks() == 1,
            Self::ClearError => job.state == JobState::Error,
            Self::Modify => job.state.is_waiting(),
        }
    }

    /// Whether it may be sent to an array's own id. An action that is only for running tasks may
    /// not, since it would also hit the waiting ones.
    pub fn suits_a_whole_array(self) -> bool {
        match self {
            Self::Cancel
            | Self::Hold
            | Self::Release
            | Self::TimeLimit(_)
            | Self::ClearError
            | Self::Modify => true,
            Self::Requeue | Self::RequeueEnded | Self::Signal(_) => false,
        }
    }

    /// Whether it stops a job's run. The user who asked for that needs no notice of it.
    pub fn ends_a_run(self) -> bool {
        match self {
            Self::Cancel | Self::Requeue => true,
            Self::Hold
            | Self::Release
            | Self::RequeueEnded
            | Self::Signal(_)
            | Self::TimeLimit(_)
            | Self::ClearError
            | Self::Modify => false,
        }
    }

    /// Whether a later listing can show it. If none can, the scheduler's word is all there is.
    pub fn leaves_a_trace(self) -> bool {
        match self {
            Self::Cancel
            | Self::Hold
            | Self::Release
            | Self::Requeue
            | Self::RequeueEnded
            | Self::TimeLimit(_)
            | Self::ClearError => true,
            Self::Signal(_) | Self::Modify => false,
        }
    }

    /// The jobs that [`Self::applies_to`] accepts, as in "only a … job".
    pub fn needs(self) -> &'static str {
        match self {
            Self::Cancel | Self::TimeLimit(_) => "waiting or running",
            Self::Hold => "pending",
            Self::Release => "held",
            Self::Requeue | Self::Signal(_) => "running",
            Self::RequeueEnded => "finished",
            Self::ClearError => "stuck",
            Self::Modify => "waiting",
        }
    }

    /// Why it does not apply to a job in `state`.
    pub fn objection(self, state: JobState) -> String {
        match (self, state) {
            (Self::Hold, JobState::Held) => "it is held already".to_owned(),
            _ => format!(
                "it is {}, and this is for a {} job",
                state.name(),
                self.needs()
            ),
        }
    }

    /// Whether `jobs`, all that a fresh listing has of the target, show that it took effect.
    /// `sent` is when it was sent, by the host's clock.
    pub fn shows_in(self, jobs: &[&Job], sent: Time) -> bool {
        let live = || jobs.iter().filter(|job| !job.is_over());
        let is_listed = !jobs.is_empty();
        let is_live = live().next().is_some();

        match self {
            Self::Cancel => live().all(|job| job.state == JobState::Ending),
            Self::Hold => {
                let may_start = |job: &Job| job.state == JobState::Pending && !job.has_hold();
                live().any(|job| job.has_hold()) && !live().any(|job| may_start(job))
            }
            Self::Release => is_listed && live().all(|job| !job.has_hold()),
            Self::Requeue => {
                let has_left_its_run =
                    |job: &Job| job.state != JobState::Running || job.started >= Some(sent);
                is_live && live().all(|job| has_left_its_run(job))
            }
            Self::RequeueEnded => is_live || jobs.iter().any(|job| job.started > Some(sent)),
            // They leave no trace to wait for.
            Self::Signal(_) | Self::Modify => true,
            Self::TimeLimit(seconds) => {
                is_live && live().all(|job| job.time_limit == Some(seconds))
            }
            Self::ClearError => is_listed && live().all(|job| job.state != JobState::Error),
        }
    }

    /// What it left unchanged, if `jobs` show that it took effect on an array's waiting tasks
    /// alone. A scheduler may fix a task's time limit when the task starts.
    pub fn shortfall_in(self, jobs: &[&Job]) -> Option<String> {
        let Self::TimeLimit(seconds) = self else {
            return None;
        };
        let is_changed = |job: &Job| job.time_limit == Some(seconds);

        let mut waiting = jobs.iter().filter(|job| job.state.is_waiting()).peekable();
        let has_reached_the_waiting =
            waiting.peek().is_some() && waiting.all(|job| is_changed(job));

        let unchanged: u64 = jobs
            .iter()
            .filter(|job| job.state.is_started() && !is_changed(job))
            .map(|job| u64::from(job.tasks()))
            .sum();

        (has_reached_the_waiting && unchanged > 0)
            .then(|| format!("{} that had started", text::count(unchanged, "task")))
    }
}

/// What came of an action on one target.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// A later listing showed it.
    Done,
    /// A later listing showed it, but not on the part that these words name.
    Partly(String),
    /// Nothing was changed, for this reason.
    Refused(String),
    /// It may or may not have happened. It is never sent again.
    Unknown(String),
}

impl Outcome {
    /// The outcome for the jobs that come after one whose answer was lost.
    pub fn unsent() -> Self {
        Self::Refused("not sent, as the host had stopped answering".to_owned())
    }

    pub fn describe(&self, action: Action) -> String {
        match self {
            Self::Done => action.done(),
            Self::Partly(rest) => format!("{}, except {rest}", action.done()),
            Self::Refused(reason) if matches!(action, Action::TimeLimit(_)) => {
                format!("time limit not changed: {reason}")
            }
            Self::Refused(reason) => format!("not {}: {reason}", action.done()),
            Self::Unknown(reason) => format!("outcome unknown: {reason}"),
        }
    }
}
