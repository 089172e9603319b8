//! Sends an action once, and confirms it by polling.

use super::{Session, Whose};
use crate::{
    model::{Action, Job, JobIndex, Outcome, SelectedJob, Target},
    source::Error,
    transport,
};
use std::{sync::Arc, time::Duration};

/// How many commands go in one call.
const BATCH: usize = 50;
/// The pauses before the listings that look for the effect, in milliseconds.
const CHECKS: [u64; 4] = [0, 700, 2000, 4000];

/// How long the user waits for one of those listings.
const PATIENCE: Duration = Duration::from_secs(20);

/// The entries of a listing that the id of `selected` reaches.
fn reached<'a>(listing: &JobIndex<'a>, selected: &SelectedJob, target: &Target) -> Vec<&'a Job> {
    listing
        .covered(target)
        .into_iter()
        .map(Arc::as_ref)
        .filter(|job| selected.key.has_id_of(job))
        .collect()
}

/// Why `action` is not sent, by the last listing.
fn objection(action: Action, selected: &SelectedJob, jobs: &[&Job]) -> Option<String> {
    match jobs {
        [] => Some("there is no such job in the queue".to_owned()),
        _ if !jobs.iter().any(|job| selected.key.names(job)) => {
            Some("it was submitted anew, and may be another job".to_owned())
        }
        _ if jobs.iter().all(|job| job.is_over()) => Some("it has already ended".to_owned()),
        [first, ..] if !jobs.iter().any(|job| action.applies_to(job)) => {
            Some(action.objection(first.state))
        }
        _ => None,
    }
}

impl Session {
    /// One outcome for each job. `progress` learns how many more have been sent.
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
        let (snapshot, sent) = (self.store.snapshot(), self.host_time());
        let known = JobIndex::new(snapshot.known_jobs());
        let (mut outcomes, mut open, mut whose) = (Vec::new(), Vec::new(), Whose::Mine);
        for (place, job) in selected.iter().enumerate() {
            if job.user != snapshot.user {
                whose = Whose::Everyone;
            }
            let Some(target) = scheduler.target(&job.id) else {
                outcomes.push(Outcome::Refused("that is not a job id there".to_owned()));
                continue;
            };

            match objection(action, job, &reached(&known, job, &target)) {
                Some(why) => outcomes.push(Outcome::Refused(why)),
                None => {
                    outcomes.push(Outcome::unsent());
                    open.push((place, target));
                }
            }
        }

        let mut unconfirmed = Vec::new();
        for batch in open.chunks(BATCH) {
            let targets: Vec<_> = batch.iter().map(|(_, target)| target.clone()).collect();
            targets
                .iter()
                .for_each(|target| self.store.tracker().expected.add(action, target, sent));
            let answers = scheduler.act(action, &targets).await;
            let silent = matches!(answers.last(), Some(Outcome::Unknown(_)))
                || answers.contains(&Outcome::unsent());
            for ((place, target), answer) in batch.iter().zip(answers) {
                // A refusal is checked too: Slurm complains of an array's finished tasks, and acts on the rest.
                if !matches!(answer, Outcome::Refused(_))
                    || reached(&known, &selected[*place], target).len() > 1
                {
                    unconfirmed.push((*place, &selected[*place], target));
                } else {
                    self.store.tracker().expected.remove(target);
                }
                outcomes[*place] = answer;
            }
            progress(batch.len());
            if silent {
                break;
            }
        }
        self.confirm(action, whose, sent, unconfirmed, &mut outcomes)
            .await;
        outcomes
    }

    async fn confirm(
        &self,
        action: Action,
        whose: Whose,
        sent: i64,
        mut open: Vec<(usize, &SelectedJob, &Target)>,
        outcomes: &mut [Outcome],
    ) {
        if matches!(action, Action::Signal(_)) {
            return;
        }
        let mut doubt = "the scheduler accepted it, but the queue shows no change".to_owned();
        for pause in CHECKS {
            if open.is_empty()
                || (pause > 0
                    && open
                        .iter()
                        .all(|&(place, ..)| matches!(outcomes[place], Outcome::Refused(_))))
            {
                break;
            }
            tokio::time::sleep(Duration::from_millis(pause)).await;
            let listing = tokio::time::timeout(PATIENCE, self.read_jobs(whose)).await;
            let listing = match listing
                .unwrap_or_else(|_| Err(Error::from(transport::Error::Timeout(PATIENCE.as_secs()))))
            {
                Ok(listing) => listing,
                Err(error) => {
                    doubt = format!("it was sent, but the queue cannot be read: {error}");
                    break;
                }
            };
            let fresh = JobIndex::new(listing.iter());
            for (place, ..) in open.extract_if(.., |(_, job, target)| {
                action.shows_in(&reached(&fresh, job, target), sent)
            }) {
                outcomes[place] = Outcome::Done;
            }
        }
        for (place, _, target) in open {
            self.store.tracker().expected.remove(target);
            if outcomes[place] == Outcome::Done {
                outcomes[place] = Outcome::Unknown(doubt.clone());
            }
        }
    }
}
