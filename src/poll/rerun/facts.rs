//! Gathers all that a rerun is worked out from.

use super::records::Records;
use crate::{
    model::{
        Awaited, Dependency, Field, Job, Objection, PastRun, Rerun, RerunFacts, ScriptChoice,
        Submission, Target,
    },
    poll::{Answer, NotFound, Session, WatchedJob, Whose, once::Visit},
    source::{self, HistoryQuery},
};
use std::sync::Arc;

/// Accounting is asked about at most so many of a job's dependencies.
const MAX_DEPENDENCIES_ASKED: usize = 5;

/// A job that a subcommand has found, and is to submit again.
pub struct FoundRerun {
    pub watched: WatchedJob,
    target: Target,
    records: Records,
}

impl FoundRerun {
    /// `target` may name a whole array. The job may be another user's.
    pub async fn find(visit: Visit, target: &Target) -> Result<Self, NotFound> {
        let session = visit.first_session().ok_or(NotFound::Unknown)?;
        let (job, records) = session.find_records(target).await?;

        Ok(Self {
            target: target.by_own_number(&job).unwrap_or(target.clone()),
            watched: WatchedJob::of(visit, job, Whose::Mine),
            records,
        })
    }

    pub async fn facts(&self) -> source::Result<RerunFacts> {
        let session = self.watched.session()?;
        let job = self.watched.job();
        session.check_owner(&job)?;

        let reading = session.scheduler()?.submission(&job);
        let (submission, _) = tokio::join!(reading, session.read_limits());

        let mut facts = session.join_facts(&job, submission?, &self.records).await?;
        facts.named = self.target.tasks.clone();
        Ok(facts)
    }

    /// Names the directory or the script's file of `rerun` that the host lacks.
    pub async fn missing_file(&self, rerun: &Rerun) -> source::Result<Option<Objection>> {
        let session = self.watched.session()?;
        let (machine, directory) = (&session.site.machine, &rerun.directory);
        let missing = |field, path: &str| Some(Objection::to(field, format!("{path} is missing")));

        if !machine.has_directory(directory).await? {
            return Ok(missing(Field::Directory, directory));
        }
        if let ScriptChoice::File(path) = &rerun.script
            && !machine.has_script(directory, path).await?
        {
            return Ok(missing(Field::Script, path));
        }
        Ok(None)
    }

    /// Why accounting did not answer in full, where there is one.
    pub fn accounting_fault(&self) -> Option<&source::Error> {
        self.records.fault()
    }
}

impl Session {
    /// Gives the facts with fresh limits. Whatever is known sooner goes to `say`.
    pub(in crate::poll) async fn rerun_facts(
        &self,
        job: &Job,
        say: impl Fn(Answer) + Sync,
    ) -> source::Result<RerunFacts> {
        self.check_owner(job)?;

        let submission = async {
            let submission = self.scheduler()?.submission(job).await?;
            say(Answer::Submission(Box::new(submission.clone())));
            Ok(submission)
        };
        let facts = async {
            let (submission, records) = tokio::try_join!(submission, self.read_records_of(job))?;
            let facts = self.join_facts(job, submission, &records).await?;
            say(Answer::Rerun(Box::new(facts.clone())));
            source::Result::Ok(facts)
        };
        let limits = async { Ok(self.read_limits().await) };

        let (facts, limits) = tokio::try_join!(facts, limits)?;
        Ok(RerunFacts { limits, ..facts })
    }

    async fn join_facts(
        &self,
        job: &Job,
        mut submission: Submission,
        records: &Records,
    ) -> source::Result<RerunFacts> {
        let entries = records.own(job)?;
        let is_complete = records.is_complete(&entries);
        let has_started = entries.iter().any(|entry| entry.started.is_some());

        let causes = self.store.snapshot().causes.clone();
        let past = PastRun::of(entries, submission.tasks.as_ref(), is_complete, &causes);

        if let Some(fault) = records.fault() {
            submission
                .caveats
                .push(format!("Accounting cannot be read: {fault}."));
        }

        let dependencies = &submission.dependencies;
        Ok(RerunFacts {
            awaited: self.awaited(job, dependencies, has_started).await?,
            submission,
            past,
            named: None,
            limits: self.store.snapshot().limits(),
        })
    }

    /// A job that has started waits for nothing more, so only my listing is looked at for it.
    async fn awaited(
        &self,
        job: &Job,
        dependencies: &[Dependency],
        has_started: bool,
    ) -> source::Result<Vec<Awaited>> {
        let scheduler = self.scheduler()?;
        let target_of = |dependency: &Dependency| scheduler.target(&dependency.id);
        let targets: Vec<_> = dependencies.iter().filter_map(target_of).collect();

        let mut known = self.store.tracker().finished(Whose::Mine);
        known.extend(self.store.tracker().listed().iter().cloned());
        known.retain(|entry| targets.iter().any(|target| target.covers(entry)));
        if !has_started {
            self.add_unlisted(&targets, &mut known).await?;
        }

        let awaited = dependencies.iter().map(|dependency| {
            let target = target_of(dependency);
            let is_named = |entry: &&Job| target.as_ref().is_some_and(|it| it.covers(entry));
            let entries = known.iter().map(Arc::as_ref).filter(is_named);

            Awaited::of(dependency.clone(), job, entries)
        });
        Ok(awaited.collect())
    }

    /// A job that I do not list may be another user's, and still going. Or it may have failed.
    async fn add_unlisted(
        &self,
        targets: &[Target],
        known: &mut Vec<Arc<Job>>,
    ) -> source::Result<()> {
        let is_among = |jobs: &[Arc<Job>], target: &Target| jobs.iter().any(|it| target.covers(it));

        let mut unlisted: Vec<_> = targets.iter().filter(|it| !is_among(known, it)).collect();
        if unlisted.is_empty() {
            return Ok(());
        }

        let everyones = self.read_jobs(Whose::Everyone).await?;
        let is_wanted = |entry: &&Arc<Job>| unlisted.iter().any(|target| target.covers(entry));
        known.extend(everyones.iter().filter(is_wanted).cloned());
        unlisted.retain(|target| !is_among(known, target));

        // These are over whatever accounting says, so its failure only costs a warning.
        for target in unlisted.into_iter().take(MAX_DEPENDENCIES_ASKED) {
            let Ok(records) = self.scheduler()?.history(HistoryQuery::Job(target)).await else {
                break;
            };
            known.extend(records.value.into_iter().map(Arc::new));
        }
        Ok(())
    }
}
