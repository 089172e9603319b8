//! Sends an action once, and confirms it by polling.

use super::{Session, Whose};
use crate::{
    model::{Action, Job, Outcome, Target, Text},
    source::Error,
    transport,
};
use foldhash::HashMap;
use std::{sync::Arc, time::Duration};

/// How many commands go in one call.
const BATCH: usize = 50;
/// The pauses before the listings that look for the effect, in milliseconds.
const CHECKS: [u64; 4] = [0, 700, 2000, 4000];

/// How long the user waits for one of those listings.
const PATIENCE: Duration = Duration::from_secs(20);

/// A listing, by job number.
struct Lookup<'a>(HashMap<u64, Vec<&'a Job>>);

impl<'a> Lookup<'a> {
    fn new(jobs: impl Iterator<Item = &'a Arc<Job>>) -> Self {
        let mut by_number = HashMap::<_, Vec<_>>::default();
        jobs.for_each(|job| by_number.entry(job.order.0).or_default().push(job.as_ref()));
        Self(by_number)
    }

    fn covered(&self, target: &Target) -> Vec<&'a Job> {
        self.0.get(&target.number).into_iter().flatten().copied().filter(|job| target.covers(job)).collect()
    }
}

/// Why `action` is not sent, by the last listing.
fn objection(action: Action, jobs: &[&Job]) -> Option<String> {
    match jobs {
        [] => Some("there is no such job in the queue".to_owned()),
        _ if jobs.iter().all(|job| job.is_over()) => Some("it has already ended".to_owned()),
        [first, ..] if !jobs.iter().any(|job| action.applies_to(job)) => {
            Some(format!("it is {}, and this is for a {} job", first.state.name(), action.needs()))
        }
        _ => None,
    }
}

impl Session {
    /// One outcome for each id. `progress` learns how many more have been sent.
    pub async fn act(&self, action: Action, ids: &[Text], progress: impl Fn(usize)) -> Vec<Outcome> {
        let scheduler = match self.scheduler() {
            Ok(scheduler) => scheduler,
            Err(error) => return vec![Outcome::Refused(error.to_string()); ids.len()],
        };
        let (snapshot, sent) = (self.store.snapshot(), self.host_time());
        let known = Lookup::new(snapshot.known_jobs());
        let (mut outcomes, mut open, mut whose) = (Vec::new(), Vec::new(), Whose::Mine);
        for (place, id) in ids.iter().enumerate() {
            let checked =
                scheduler.target(id).ok_or_else(|| "that is not a job id there".to_owned()).and_then(|target| {
                    let jobs = known.covered(&target);
                    whose = if jobs.iter().any(|job| job.user != snapshot.user) { Whose::Everyone } else { whose };
                    objection(action, &jobs).map_or(Ok(target), Err)
                });
            outcomes.push(Outcome::Refused(
                checked.as_ref().err().map_or("not sent, as the host had stopped answering", String::as_str).to_owned(),
            ));
            open.extend(checked.map(|target| (place, target)));
        }
        let mut unconfirmed = Vec::new();
        for batch in open.chunks(BATCH) {
            let targets: Vec<_> = batch.iter().map(|(_, target)| target.clone()).collect();
            self.store.tracker().expect(action, &targets, sent);
            let answers = scheduler.act(action, &targets).await;
            let silent = matches!(answers.last(), Some(Outcome::Unknown(_)));
            for ((place, target), answer) in batch.iter().zip(answers) {
                // A refusal is checked too: Slurm complains of an array's finished tasks, and acts on the rest.
                if !matches!(answer, Outcome::Refused(_)) || known.covered(target).len() > 1 {
                    unconfirmed.push((*place, target));
                } else {
                    self.store.tracker().forget(target);
                }
                outcomes[*place] = answer;
            }
            progress(batch.len());
            if silent {
                break;
            }
        }
        self.confirm(action, whose, sent, unconfirmed, &mut outcomes).await;
        outcomes
    }

    async fn confirm(
        &self,
        action: Action,
        whose: Whose,
        sent: i64,
        mut open: Vec<(usize, &Target)>,
        outcomes: &mut [Outcome],
    ) {
        if matches!(action, Action::Signal(_)) {
            return;
        }
        let mut doubt = "the scheduler accepted it, but the queue shows no change".to_owned();
        for pause in CHECKS {
            if open.is_empty()
                || (pause > 0 && open.iter().all(|&(place, _)| matches!(outcomes[place], Outcome::Refused(_))))
            {
                break;
            }
            tokio::time::sleep(Duration::from_millis(pause)).await;
            let listing = tokio::time::timeout(PATIENCE, self.read_jobs(whose)).await;
            let listing =
                match listing.unwrap_or_else(|_| Err(Error::from(transport::Error::Timeout(PATIENCE.as_secs())))) {
                    Ok(listing) => listing,
                    Err(error) => {
                        doubt = format!("it was sent, but the queue cannot be read: {error}");
                        break;
                    }
                };
            let fresh = Lookup::new(listing.iter());
            for (place, _) in open.extract_if(.., |(_, target)| action.shows_in(&fresh.covered(target), sent)) {
                outcomes[place] = Outcome::Done;
            }
        }
        for (place, target) in open {
            self.store.tracker().forget(target);
            if outcomes[place] == Outcome::Done {
                outcomes[place] = Outcome::Unknown(doubt.clone());
            }
        }
    }
}
