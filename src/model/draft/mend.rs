//! More of what a job ran out of, within its queue's limits.

use super::RerunFacts;
use crate::model::{
    Change, Field, JobRequest, Note, TaskMask, TaskSet, Typed, text, units::MINUTE, values,
};

/// A job that ran out tells nothing of how much it needs. Doubling finds that in few tries.
const GROWTH: u64 = 2;

/// What a job can run out of.
#[derive(Clone, Copy)]
enum Shortage {
    Time,
    Memory,
}

impl Shortage {
    const ALL: [Self; 2] = [Self::Time, Self::Memory];

    fn field(self) -> Field {
        match self {
            Self::Time => Field::Time,
            Self::Memory => Field::Memory,
        }
    }

    /// `None` if it is unknown, or not limited.
    fn amount_in(self, request: &JobRequest) -> Option<u64> {
        let amount = match self {
            Self::Time => request.resources.time,
            Self::Memory => request.resources.memory,
        };
        amount.filter(|&amount| amount > 0)
    }

    fn grown(self, amount: u64) -> u64 {
        let unit = match self {
            Self::Time => MINUTE,
            Self::Memory => values::MIB,
        };
        let units = amount.saturating_mul(GROWTH).div_ceil(unit);

        units.saturating_mul(unit)
    }

    fn set_in(self, request: &mut JobRequest, amount: u64) {
        match self {
            Self::Time => request.resources.time = Some(amount),
            Self::Memory => request.resources.memory = Some(amount),
        }
    }

    fn show(self, amount: u64) -> String {
        match self {
            Self::Time => values::time(amount),
            Self::Memory => values::memory(amount),
        }
    }
}

impl RerunFacts {
    pub(super) fn propose_mends(&self, typed: &mut Typed) {
        let request = &self.submission.request;

        for shortage in Shortage::ALL {
            let has_struck = !self
                .struck_by(shortage)
                .shared_with(&self.scope())
                .is_empty();
            let can_be_set = request.why_fixed(shortage.field()).is_none();

            if has_struck
                && can_be_set
                && let Some(amount) = self.mended(shortage, request)
            {
                typed.set(shortage.field(), shortage.show(amount));
            }
        }
    }

    /// What the `tasks` ran out of, and whether `change` gives them more.
    pub(super) fn mend_notes(&self, change: &Change, tasks: Option<&TaskSet>) -> Vec<Note> {
        let chosen = tasks.map_or_else(|| self.scope(), TaskMask::of);
        let mut notes = Vec::new();

        for shortage in Shortage::ALL {
            let struck = self.struck_by(shortage).shared_with(&chosen).count();
            if struck == 0 {
                continue;
            }

            let who = match tasks {
                Some(_) => text::count(struck, "task"),
                None => "It".to_owned(),
            };
            notes.push(self.mend_note(shortage, &who, change));
        }
        notes
    }

    fn mend_note(&self, shortage: Shortage, who: &str, change: &Change) -> Note {
        let old = &self.submission.request;
        let new = old.with(change);
        let ran_out = format!("{who} ran out of {}", shortage.field().name());

        match (shortage.amount_in(old), shortage.amount_in(&new)) {
            (Some(had), Some(gets)) if gets > had => Note::Info(format!(
                "{ran_out} at {}. This asks for {}.",
                shortage.show(had),
                shortage.show(gets)
            )),
            (Some(had), _) => Note::Warning(format!(
                "{ran_out} at {}, {}.",
                shortage.show(had),
                self.way_out(shortage, had, change)
            )),
            (None, Some(gets)) => {
                Note::Info(format!("{ran_out}. This asks for {}.", shortage.show(gets)))
            }
            (None, None) => Note::Warning(format!(
                "{ran_out} at a limit that is not recorded, and this asks for no more."
            )),
        }
    }

    /// What could be done for a job that `had` too little, and that `change` gives no more.
    fn way_out(&self, shortage: Shortage, had: u64, change: &Change) -> String {
        let mut request = self.submission.request.with(change);
        shortage.set_in(&mut request, had);

        if let Some(amount) = self.mended(shortage, &request) {
            return format!("and this asks for no more. Try {}", shortage.show(amount));
        }

        let grown = shortage.grown(had);
        shortage.set_in(&mut request, grown);
        match self.limits.queue_for(&request) {
            Some(queue) => format!(
                "and its queue allows no more. Queue {queue} allows {}",
                shortage.show(grown)
            ),
            None => "and its queue allows no more".to_owned(),
        }
    }

    /// `None` if the present amount is unknown, or the most that there is.
    fn mended(&self, shortage: Shortage, request: &JobRequest) -> Option<u64> {
        let had = shortage.amount_in(request)?;
        let most = match shortage {
            Shortage::Time => {
                // A job that had more than its queue's limit was exempt from it, and is so again.
                let may_be_exempt = self.limits.has_time_exemption(request);
                let most = self.limits.most(Field::Time, request);
                most.filter(|&most| !may_be_exempt || had <= most)
            }
            Shortage::Memory => self.limits.most_memory_beside_the_rest(request),
        };

        let amount = shortage.grown(had).min(most.unwrap_or(u64::MAX));
        (amount > had).then_some(amount)
    }

    fn struck_by(&self, shortage: Shortage) -> &TaskMask {
        match shortage {
            Shortage::Time => &self.past.out_of_time,
            Shortage::Memory => &self.past.out_of_memory,
        }
    }
}
