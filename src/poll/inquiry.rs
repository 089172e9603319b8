//! What is fetched only because the user opened it.

use super::{Session, Store, Ticket, Update, Whose, pace::seconds, session::CurrentSession};
use crate::{
    config::QuotaPath,
    model::{Dependency, Details, Document, Job, JobState, Scan, WaitReason, log::LogText, units},
    source::{self, Error, LogPosition},
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

#[derive(Debug, Clone, PartialEq)]
pub enum Inquiry {
    Details(Arc<Job>),
    Document(Arc<Job>, Document),
    /// Answered again whenever the log changes. It begins after `delay`, so that a moving cursor asks nothing.
    Log {
        job: Arc<Job>,
        stderr: bool,
        delay: Duration,
    },
    /// Answered again as it goes.
    Scan(QuotaPath),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Details(Box<JobInfo>),
    Document(String),
    Log(LogView),
    Scan { scan: Scan, done: bool },
    Failed(String),
}

/// The scheduler's details, and what the rest of the queue adds to them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct JobInfo {
    pub details: Details,
    /// The state of each dependency, in words.
    pub dependencies: Vec<String>,
    /// Its place, and how many wait in its queue.
    pub place: Option<(u32, u32)>,
    /// The tasks of its array, by state.
    pub tasks: Vec<(JobState, u32)>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct LogView {
    pub path: String,
    pub text: Arc<LogText>,
    /// Why there is nothing, or nothing new.
    pub trouble: Option<String>,
}

pub async fn answer(store: Arc<Store>, current: CurrentSession, ticket: Ticket, inquiry: Inquiry) {
    let say = |answer| store.tell(Update::Answer(ticket, answer));
    let session = || current.get();
    let result = async {
        if let Inquiry::Log { delay, .. } = inquiry {
            tokio::time::sleep(delay).await;
        }
        store.wait_for_inquiry_turn().await;

        match inquiry {
            Inquiry::Details(job) => {
                Ok(Answer::Details(Box::new(session()?.job_info(&job).await?)))
            }
            Inquiry::Document(job, which) => Ok(Answer::Document(
                session()?.scheduler()?.document(&job, which).await?,
            )),
            Inquiry::Log { job, stderr, .. } => {
                follow(&session, job, stderr, |view| say(Answer::Log(view))).await
            }
            Inquiry::Scan(path) => {
                let mut told = Instant::now();
                let mut progress = |scan: &Scan| {
                    if told.elapsed() > Duration::from_millis(200) {
                        told = Instant::now();
                        say(Answer::Scan {
                            scan: scan.clone(),
                            done: false,
                        });
                    }
                };
                Ok(Answer::Scan {
                    scan: session()?.site.machine.scan(&path, &mut progress).await?,
                    done: true,
                })
            }
        }
    };
    say(result
        .await
        .unwrap_or_else(|error| Answer::Failed(error.to_string())));
}

/// Goes on through lost connections. Ends only if the job has no log to follow.
async fn follow(
    session: &(impl Fn() -> source::Result<Arc<Session>> + Sync),
    job: Arc<Job>,
    stderr: bool,
    show: impl Fn(LogView),
) -> source::Result<Answer> {
    let logs = session()?.details(&job).await?.logs.ok_or_else(|| {
        Error::Unsupported("the scheduler does not say where its log is".to_owned())
    })?;
    let mut view = LogView {
        path: logs.stderr.filter(|_| stderr).unwrap_or(logs.stdout),
        ..LogView::default()
    };
    let (mut position, mut quiet, mut first) = (LogPosition::default(), 0u32, true);
    loop {
        let read = async {
            session()?
                .site
                .machine
                .read_log(&view.path, &mut position)
                .await
        };
        let (chunk, trouble) = match read.await {
            Ok(Some(chunk)) => (chunk, None),
            Ok(None) => (
                Default::default(),
                Some(format!(
                    "The file does not exist{}. {}",
                    if job.is_over() { "" } else { " yet" },
                    logs.if_missing.unwrap_or_default()
                )),
            ),
            Err(error) => (Default::default(), Some(error.to_string())),
        };
        let changed = chunk != Default::default();
        if changed {
            let text = Arc::make_mut(&mut view.text);
            if chunk.restarted {
                text.remark("the file was truncated or replaced");
            }
            if chunk.skipped > 0 {
                text.remark(&format!("{} not read", units::bytes(chunk.skipped)));
            }
            text.push(&chunk.bytes);
        }
        if std::mem::take(&mut first) || changed || trouble != view.trouble {
            view.trouble = trouble;
            show(view.clone());
        }
        // A log that has been still for a minute is looked at less often.
        quiet = if changed { 0 } else { quiet.saturating_add(1) };
        tokio::time::sleep(seconds(if quiet < 60 { 1 } else { 4 })).await;
    }
}

impl Session {
    /// A scheduler soon forgets a finished job's paths, so those that it gave earlier are used.
    async fn details(&self, job: &Job) -> source::Result<Details> {
        let mut details = self.scheduler()?.details(job).await;
        let mut seen = self.store.paths_seen();
        match (
            seen.iter().find(|(known, _)| {
                known.id == job.id
                    && known.user == job.user
                    && known.started <= job.ended.or(job.started)
                    && known.started >= job.submitted
            }),
            &details,
        ) {
            (Some((_, earlier)), _) if job.is_over() => {
                details = Ok(Details {
                    logs: earlier.logs.clone(),
                    directory: earlier.directory.clone(),
                    ..details.unwrap_or_default()
                })
            }
            (None, Ok(found)) if job.state.is_started() => {
                seen.truncate(200);
                seen.push_front((
                    job.clone(),
                    Details {
                        logs: found.logs.clone(),
                        directory: found.directory.clone(),
                        ..Details::default()
                    },
                ));
            }
            _ => {}
        }
        details
    }

    async fn job_info(&self, job: &Job) -> source::Result<JobInfo> {
        let details = self.details(job).await?;
        let competes = |job: &Job| {
            job.state == JobState::Pending && job.wait.is_none_or(|wait| wait.is_competition())
        };
        let snapshot = self.store.snapshot();
        let fresh_for = snapshot
            .host
            .min_interval
            .map_or(u64::MAX, |floor| floor.as_secs().max(60));
        if competes(job)
            && details.wait.is_none_or(|wait| wait.is_competition())
            && snapshot
                .everyone
                .age(self.store.now())
                .is_none_or(|age| age > fresh_for)
        {
            _ = self.read_jobs(Whose::Everyone).await;
        }
        let (snapshot, scheduler) = (self.store.snapshot(), self.scheduler()?);
        let dependency = |dependency: &Dependency| {
            let Dependency { condition, id, .. } = dependency;
            let other = scheduler.target(id).and_then(|target| {
                snapshot
                    .known_jobs()
                    .filter(|other| target.covers(other))
                    .min_by_key(|other| other.state)
            });
            let state = other.map_or("not among the listed jobs".to_owned(), |other| {
                format!(
                    "{}, {}",
                    other.name,
                    if other.is_over() {
                        other.ending()
                    } else {
                        other.state.name().to_owned()
                    }
                )
            });
            let verdict = match other {
                Some(other)
                    if dependency.must_succeed
                        && other.state.is_final()
                        && other.state != JobState::Completed =>
                {
                    "; it can no longer succeed"
                }
                Some(other) if other.wait.is_some_and(WaitReason::is_hopeless) => {
                    "; it can never start"
                }
                Some(other) if dependency.must_succeed && !other.is_over() => {
                    "; it can still succeed"
                }
                _ => "",
            };
            format!("{condition} {id} ({state}{verdict})")
        };
        let shares_queue = |other: &Job| {
            other.queue == job.queue
                || other
                    .queue
                    .split(',')
                    .any(|queue| job.queue.split(',').any(|own| own == queue))
        };
        let rivals = || {
            snapshot
                .known_jobs()
                .filter(|other| competes(other) && shares_queue(other) && other.id != job.id)
        };
        let ahead = rivals()
            .filter(|other| (other.priority, job.parsed_id) > (job.priority, other.parsed_id))
            .count() as u32;
        let has_place = competes(job)
            && details.wait.is_none_or(|wait| wait.is_competition())
            && snapshot.everyone.value.is_some();
        let mut tasks = std::collections::BTreeMap::<_, u32>::new();
        for task in snapshot
            .known_jobs()
            .filter(|other| job.array.is_some() && other.parsed_id.number == job.parsed_id.number)
        {
            let count = tasks.entry(task.state).or_default();
            *count = count.saturating_add(task.tasks());
        }
        Ok(JobInfo {
            dependencies: details.dependencies.iter().map(dependency).collect(),
            place: has_place.then(|| (ahead + 1, rivals().count() as u32 + 1)),
            tasks: tasks.into_iter().collect(),
            details,
        })
    }
}
