//! Sends an action once, and confirms it by polling.

use super::{Session, Whose, checks::Checks};
use crate::{
    model::{Action, Job, JobIndex, Outcome, SelectedJob, Target, Time},
    source::Scheduler,
};
use std::sync::Arc;

/// How many commands go in one call.
const BATCH: usize = 50;

/// The action on one of the selected jobs.
struct JobAction<'a> {
    /// The job's place in the selection, and so among the outcomes.
    place: usize,
    selected: &'a SelectedJob,
    target: Target,
}

impl JobAction<'_> {
    /// The entries of a listing that the command reaches.
    fn reached<'a>(&self, listing: &JobIndex<'a>) -> Vec<&'a Job> {
        listing
            .covered(&self.target)
            .into_iter()
            .map(Arc::as_ref)
            .filter(|job| self.selected.key.has_id_of(job))
            .collect()
    }

    /// Why it is not sent, going by the last listing.
    fn objection(&self, action: Action, listing: &JobIndex) -> Option<String> {
        let jobs = self.reached(listing);
        let Some(first) = jobs.first() else {
            return Some("there is no such job in the queue".to_owned());
        };

        if !jobs.iter().any(|job| self.selected.key.names(job)) {
            return Some("it was submitted anew, and may be another job".to_owned());
        }
        if jobs.iter().all(|job| job.is_over()) && !action.is_for_ended_jobs() {
            return Some("it has already ended".to_owned());
        }
        if !jobs.iter().any(|job| action.applies_to(job)) {
            return Some(action.objection(first.state));
        }
        None
    }
}

/// One action on a selection, from its vetting to its confirmation.
struct Attempt<'a> {
    session: &'a Session,
    scheduler: &'a dyn Scheduler,
    action: Action,
    /// By the host's clock.
    began: Time,
    /// One for each selected job.
    outcomes: Vec<Outcome>,
}

impl Session {
    /// Gives one outcome for each job. `progress` learns how many more have been sent.
    pub async fn act(
        &self,
        action: Action,
        selected: &[SelectedJob],
        progress: impl Fn(usize),
    ) -> Vec<Outcome> {
        let scheduler = match self.scheduler() {
            Ok(scheduler) => scheduler,
            Err(error) => return vec![Outcome::Refused(error.to_string()); selected.len()],
        };

        let snapshot = self.store.snapshot();
        let mut attempt = Attempt {
            session: self,
            scheduler,
            action,
            began: self.host_time(),
            outcomes: vec![Outcome::unsent(); selected.len()],
        };
        let known = JobIndex::new(snapshot.jobs_for(action));
        let whose = if selected.iter().all(|job| job.user == snapshot.user) {
            Whose::Mine
        } else {
            Whose::Everyone
        };

        let commands = attempt.vet(selected, &known);
        let unconfirmed = attempt.send(&commands, &known, progress).await;
        if action.leaves_a_trace() {
            attempt.confirm(unconfirmed, whose).await;
        }
        attempt.outcomes
    }
}

impl Attempt<'_> {
    /// Gives the commands that are worth sending, and refuses the other jobs.
    fn vet<'s>(&mut self, selection: &'s [SelectedJob], known: &JobIndex) -> Vec<JobAction<'s>> {
        let mut commands = Vec::new();

        for (place, selected) in selection.iter().enumerate() {
            let Some(target) = self.scheduler.target(&selected.id) else {
                self.outcomes[place] = Outcome::Refused(Target::NOT_AN_ID.to_owned());
                continue;
            };

            let command = JobAction {
                place,
                selected,
                target,
            };
            match command.objection(self.action, known) {
                Some(why) => self.outcomes[place] = Outcome::Refused(why),
                None => commands.push(command),
            }
        }
        commands
    }

    /// Sends batches until the host falls silent. Gives the commands that may have had an effect.
    async fn send<'c>(
        &mut self,
        commands: &'c [JobAction<'c>],
        known: &JobIndex<'_>,
        progress: impl Fn(usize),
    ) -> Vec<&'c JobAction<'c>> {
        let store = &self.session.store;
        let mut unconfirmed = Vec::new();

        for batch in commands.chunks(BATCH) {
            let mut targets = Vec::with_capacity(batch.len());
            for JobAction { target, .. } in batch {
                store
                    .tracker()
                    .expected
                    .add(self.action, target, self.began);
                targets.push(target.clone());
            }

            let answers = self.scheduler.act(self.action, &targets).await;
            let fell_silent = matches!(answers.last(), Some(Outcome::Unknown(_)))
                || answers.contains(&Outcome::unsent());

            for (command, answer) in batch.iter().zip(answers) {
                // The refusal of an array is checked too: Slurm complains of its finished tasks,
                // and acts on the rest.
                let is_refused = matches!(answer, Outcome::Refused(_));
                if !is_refused || command.reached(known).len() > 1 {
                    unconfirmed.push(command);
                } else {
                    store.tracker().expected.remove(&command.target);
                }
                self.outcomes[command.place] = answer;
            }

            progress(batch.len());
            if fell_silent {
                break;
            }
        }
        unconfirmed
    }

    /// Looks for the effect in fresh listings. A success that never shows becomes unknown.
    async fn confirm(&mut self, mut unconfirmed: Vec<&JobAction<'_>>, whose: Whose) {
        let mut checks = Checks::new(self.session, whose);

        while !unconfirmed.is_empty()
            && let Some(listing) = checks.next().await
        {
            self.strike_off_confirmed(&mut unconfirmed, &listing);

            // A refusal gets only the first check.
            if self.are_all_refused(&unconfirmed) {
                break;
            }
        }

        for JobAction { place, target, .. } in unconfirmed {
            self.session.store.tracker().expected.remove(target);
            if self.outcomes[*place] == Outcome::Done {
                self.outcomes[*place] = Outcome::Unknown(checks.doubt());
            }
        }
    }

    fn are_all_refused(&self, commands: &[&JobAction]) -> bool {
        commands
            .iter()
            .all(|command| matches!(self.outcomes[command.place], Outcome::Refused(_)))
    }

    fn strike_off_confirmed(&mut self, unconfirmed: &mut Vec<&JobAction>, listing: &[Arc<Job>]) {
        let listing = JobIndex::new(listing);

        unconfirmed.retain(|command| {
            let jobs = command.reached(&listing);
            let outcome = &mut self.outcomes[command.place];

            if self.action.shows_in(&jobs, self.began) {
                *outcome = Outcome::Done;
                return false;
            }

            // A refusal says more than the listing does.
            if *outcome == Outcome::Done
                && let Some(rest) = self.action.shortfall_in(&jobs)
            {
                *outcome = Outcome::Partly(rest);
                return false;
            }
            true
        });
    }
}
