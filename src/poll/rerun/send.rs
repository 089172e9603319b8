//! Sends a rerun's commands, each at most once.

use super::{Search, repoint};
use crate::{
    model::{
        Job, NewJob, Resubmission, SubmitCommand, SubmitFailure, SubmitReport, Submitted, Text,
    },
    poll::{CurrentSession, Session, Whose},
    source,
};
use std::sync::Arc;

/// `on_lost_answer` is told why, if the new job must be looked for. That goes on across a new
/// connection, but nothing more is sent.
pub async fn resubmit(
    current: &CurrentSession,
    order: &Resubmission,
    on_lost_answer: impl Fn(&str),
) -> SubmitReport {
    let refused = |reason| SubmitReport::refused(order.old.clone(), reason);

    // It is never kept until the host is back: by then the user may want something else.
    let session = match current.get() {
        Ok(session) => session,
        Err(error) => return refused(error.to_string()),
    };
    let Ok(mut searches) = session.store.searches.try_lock() else {
        return refused("an earlier submission to this host is not settled yet".to_owned());
    };
    if let Err(reason) = session.vet(order, &mut searches).await {
        return refused(reason);
    }

    let mut sender = Sender {
        current,
        session: &session,
        order,
        searches: &mut searches,
        made: Vec::new(),
    };
    let failure = sender.send_all(on_lost_answer).await.err();

    let mut report = SubmitReport {
        old: order.old.clone(),
        made: sender.made,
        failure,
        has_dependents: false,
    };
    if !report.made.is_empty() {
        add_listing(current, &mut report).await;
    }
    report
}

impl Session {
    /// Gives the reason not to send `order`, if there is one.
    async fn vet(&self, order: &Resubmission, searches: &mut Vec<Search>) -> Result<(), String> {
        self.check_owner(&order.old)
            .map_err(|why| why.to_string())?;

        let Some(place) = searches.iter().position(|search| search.is_for(&order.old)) else {
            return Ok(());
        };
        let failure = |error: source::Error| {
            format!("the last attempt may have made a job, and cannot be looked for: {error}")
        };
        let listing = self.read_jobs_in_time(Whose::Mine).await.map_err(failure)?;

        // The user is told once, also if accounting is down. If they confirm again, they mean it.
        let search = searches.remove(place);
        let finding = search.look_everywhere(self, &listing).await;
        match finding.map_err(failure)?.candidates() {
            Some(ids) => Err(format!(
                "the last attempt, whose answer was lost, seems to have made {ids}"
            )),
            None => Ok(()),
        }
    }
}

struct Sender<'a> {
    current: &'a CurrentSession,
    session: &'a Session,
    order: &'a Resubmission,
    /// Those that have found no job.
    searches: &'a mut Vec<Search>,
    made: Vec<NewJob>,
}

impl Sender<'_> {
    async fn send_all(&mut self, on_lost_answer: impl Fn(&str)) -> Result<(), SubmitFailure> {
        for command in &self.order.commands {
            if self.made.iter().any(|job| job.is_guess) {
                let reason = "the host had stopped answering".to_owned();
                return Err(SubmitFailure::Refused(reason));
            }

            let job = self.send(command, &on_lost_answer).await?;
            self.rule_out(&job);
            self.made.push(job);
        }
        Ok(())
    }

    /// Keeps the searches for other commands' jobs from finding this one.
    fn rule_out(&mut self, job: &NewJob) {
        let scheduler = self.session.scheduler().ok();
        let Some(target) = scheduler.and_then(|scheduler| scheduler.target(&job.id)) else {
            return;
        };

        for search in self.searches.iter_mut() {
            search.rule_out(target.number);
        }
    }

    async fn send(
        &mut self,
        command: &SubmitCommand,
        on_lost_answer: impl Fn(&str),
    ) -> Result<NewJob, SubmitFailure> {
        let unprepared = |error: source::Error| {
            SubmitFailure::Refused(format!("the queue cannot be read: {error}"))
        };
        let scheduler = self.session.scheduler().map_err(unprepared)?;
        let search = Search::prepare(self.session, self.order, command).await;
        let search = search.map_err(unprepared)?;

        let new_job = |id, is_guess| NewJob {
            id,
            tasks: command.tasks.clone(),
            listed: None,
            is_guess,
        };
        match scheduler.submit(&command.line).await {
            Submitted::Job(id) => Ok(new_job(id, false)),
            Submitted::Refused(reason) => Err(SubmitFailure::Refused(reason)),
            Submitted::Unknown(reason) => {
                on_lost_answer(&reason);
                let id = self.look_for_job(search, &reason).await?;
                Ok(new_job(id, true))
            }
        }
    }

    async fn look_for_job(&mut self, search: Search, reason: &str) -> Result<Text, SubmitFailure> {
        let sequel = match search.run(self.current, self.session).await {
            Ok(finding) => match finding.job() {
                Some(id) => return Ok(id.clone()),
                None => finding.describe(&self.order.name),
            },
            Err(error) => {
                format!("The job cannot be looked for ({error}), so check the queue first")
            }
        };

        self.searches.push(search);
        Err(SubmitFailure::Unknown(format!("{reason}. {sequel}")))
    }
}

/// The listing also puts the new jobs on the screen.
async fn add_listing(current: &CurrentSession, report: &mut SubmitReport) {
    let Ok(session) = current.get() else {
        return;
    };
    let Ok(scheduler) = session.scheduler() else {
        return;
    };

    // The jobs are made whether or not the queue can be read now.
    _ = session.read_jobs_in_time(Whose::Mine).await;
    let listing = session.store.tracker().listed();

    let first_entry = |id: &str| -> Option<Arc<Job>> {
        let target = scheduler.target(id)?;
        let entries = listing.iter().filter(|job| target.covers(job));
        entries.min_by_key(|job| job.parsed_id).cloned()
    };
    for job in &mut report.made {
        job.listed = first_entry(&job.id);
    }

    let has_dependents = !repoint::dependents(report, &listing).is_empty();
    report.has_dependents = report.failure.is_none() && has_dependents;
}
