//! What a launch inside a job has besides: the entrances to try, and the job to end with.

use super::{Launch, LaunchError, silence, status_of};
use crate::{
    model::{HostId, Job, JobKey, JobState, Text},
    poll::{Session, Snapshot, Store},
    source::{self, demo, processes},
    transport::{Entrance, JobSetting, Outcome, Program, Streams, Visit},
};
use std::{path::PathBuf, sync::Arc};

#[derive(Clone)]
pub struct WayIn {
    job: Arc<Job>,
    node: Text,
    /// In the order in which they are tried.
    pub entrances: Vec<Entrance>,
    store: Arc<Store>,
}

impl WayIn {
    pub async fn try_each(&self, launch: &Launch, streams: &Streams) -> Result<u8, LaunchError> {
        let mut refusals = Vec::new();

        for entrance in &self.entrances {
            let name = entrance.name();
            let note = |has_worked| self.store.note_way(&self.job, entrance.way(), has_worked);

            match launch.attempt(entrance, streams).await {
                // SSH may still let me in, but no longer to this job.
                Ok(Outcome::Refused(words)) if tells_of_end(entrance, &words) => {
                    return Err(has_ended(&self.job));
                }
                Ok(Outcome::Refused(words)) => {
                    note(false);
                    let words = words.strip_prefix(name).unwrap_or(&words);
                    let words = words.trim_start_matches([':', ' ']).trim_end_matches('.');
                    refusals.push(format!("{name} said: {words}"));
                }
                // It may have started the program at the last moment, so no other way is tried.
                Ok(Outcome::Silent) => {
                    note(false);
                    refusals.push(format!("{name} gave {}", silence()));
                    break;
                }
                Ok(Outcome::Exited(status)) => {
                    note(true);
                    return Ok(status);
                }
                outcome => return status_of(outcome),
            }
        }

        refusals.dedup();
        if refusals.is_empty() {
            refusals.push("Neither ssh nor a job step can be used for it".to_owned());
        }
        Err(LaunchError::NoWayIn(format!(
            "no way into job {} on {}. {}",
            self.job.id,
            self.node,
            refusals.join("; ")
        )))
    }

    /// Ends when a listing shows that this run of the job is over.
    pub async fn job_end(&self) -> LaunchError {
        let mut snapshots = self.store.subscribe();
        let mut was_listed = false;

        loop {
            let snapshot = snapshots.borrow_and_update().clone();
            if let Some(end) = end_in(&snapshot, &self.job, &mut was_listed) {
                return end;
            }

            drop(snapshot);
            _ = snapshots.changed().await;
        }
    }
}

/// A job that is missing has ended only if an earlier listing had it.
fn end_in(snapshot: &Snapshot, entered: &Job, was_listed: &mut bool) -> Option<LaunchError> {
    // A host that leaves its cluster to a twin has no listing, which says nothing of the job.
    let listing = snapshot.jobs(entered.user != snapshot.user);
    let jobs = listing.value.as_ref()?;

    let Some(job) = jobs.iter().find(|job| job.id == entered.id) else {
        return was_listed.then(|| has_ended(entered));
    };
    *was_listed = true;

    let id = &job.id;
    let is_same_run = JobKey::of(HostId::default(), entered).names(job);

    let words = if job.is_over() {
        format!("job {id} has ended ({})", job.ending())
    } else if job.state.is_waiting() || !is_same_run {
        format!("job {id} has been requeued")
    } else {
        return (job.state == JobState::Ending).then(|| has_ended(job));
    };
    Some(LaunchError::JobEnded(words))
}

fn has_ended(job: &Job) -> LaunchError {
    LaunchError::JobEnded(format!("job {} has ended", job.id))
}

fn tells_of_end(entrance: &Entrance, refusal: &str) -> bool {
    let Entrance::Step(step) = entrance else {
        return false;
    };
    step.signs_of_end.iter().any(|sign| refusal.contains(sign))
}

impl Session {
    /// Inside `job`, on `node` or else on its first, in its directory and with its variables.
    pub async fn launch_in_job(
        &self,
        job: &Arc<Job>,
        node: Option<&str>,
        program: Program,
    ) -> source::Result<Launch> {
        let node = self.node_to_enter(job, node)?;
        let (directory, setting, ()) = tokio::join!(
            self.directory_of(job),
            self.setting_of(job, &node),
            self.place_job_to_enter(job, &node)
        );

        // A shell can say where it is instead. A command must not run in the wrong place.
        let directory = match directory {
            Err(_) if program == Program::Shell => None,
            known => known?,
        };

        let Some(shell) = self.site.shell() else {
            let canned = demo::shell(&node, directory.as_deref(), Some(job), &program);
            return Ok(Launch::local(canned));
        };

        // SSH may land in another job of mine on that node, so a step comes first if it sees all
        // that the job does.
        let mut entrances = self.entrances(Some(job), &node);
        entrances
            .sort_by_key(|entrance| !matches!(entrance, Entrance::Step(step) if step.sees_gpus));
        self.store.way_memory().reorder(job, &mut entrances);

        let visit = Visit {
            route: self.site.about.route.clone(),
            login_pid: self.site.about.shell_pid,
            job: Some(setting?),
            directory,
            program,
        };
        let way_in = WayIn {
            job: job.clone(),
            node,
            entrances,
            store: self.store.clone(),
        };
        Ok(Launch {
            visit: Arc::new(visit),
            shell: Some(shell.downgrade()),
            way_in: Some(way_in),
            new_job: None,
        })
    }

    async fn directory_of(&self, job: &Job) -> source::Result<Option<PathBuf>> {
        let paths = match self.remembered_paths(job) {
            Some(paths) => paths,
            None => self.details(job).await?,
        };
        Ok(paths.directory.map(PathBuf::from))
    }

    async fn setting_of(&self, job: &Job, node: &str) -> source::Result<JobSetting> {
        let scheduler = self.scheduler()?;
        let mut setting = JobSetting {
            find_process: "true".to_owned(),
            variables: Vec::new(),
            attach: scheduler.attach_command(job),
        };

        if let Some(marks) = scheduler.job_marks(job, node).await {
            setting.find_process = processes::oldest_two_script(&marks);

            for (name, value) in marks.variables {
                setting.variables.push((name.to_owned(), value.into()));
            }
        }
        Ok(setting)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Host;

    #[test]
    fn only_a_listing_ends_a_visit_and_a_later_run_does_too() {
        let run = |submitted| Job {
            id: "7".into(),
            state: JobState::Running,
            submitted: Some(submitted),
            ..Job::default()
        };

        let mut was_listed = false;
        let mut end_after = |jobs: Option<Vec<Job>>| {
            let mut snapshot = Snapshot::new(Host::named("a"));
            snapshot.user = Job::default().user;
            snapshot.mine.value =
                jobs.map(|jobs| Arc::new(jobs.into_iter().map(Arc::new).collect()));

            end_in(&snapshot, &run(100), &mut was_listed).map(|end| end.to_string())
        };

        assert_eq!(end_after(Some(vec![])), None);
        assert_eq!(end_after(Some(vec![run(100)])), None);
        assert_eq!(end_after(None), None);
        assert_eq!(
            end_after(Some(vec![run(101)])).unwrap(),
            "job 7 has been requeued"
        );
        assert_eq!(end_after(Some(vec![])).unwrap(), "job 7 has ended");
    }
}
