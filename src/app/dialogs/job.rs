//! The page of one job, or of one array.

use super::{Dialog, Fetched, Scroll};
use crate::{
    app::{
        handler::{Hint, TakesVerbs, hint},
        movement::Movement,
        shared::{Asked, Shared, may_do},
        subject::Subject,
    },
    config::Verb,
    model::{Action, HostId, Job, Selection},
    poll::{Answer, Inquiry, JobInfo},
};
use std::sync::Arc;

pub struct JobPage {
    pub host: HostId,
    /// As it was when the page opened.
    pub job: Arc<Job>,
    /// It was opened from a folded array, which `job` speaks for.
    pub is_array: bool,
    pub info: Fetched<Box<JobInfo>>,
    pub scroll: Scroll,
    asked: Asked,
}

impl JobPage {
    pub fn start(subject: Subject, shared: &mut Shared) -> Self {
        let asked = shared.ask(subject.host, Inquiry::Details(subject.job.clone()));

        Self {
            host: subject.host,
            job: subject.job,
            is_array: subject.is_whole_array,
            info: Fetched::Awaited,
            scroll: Scroll::default(),
            asked,
        }
    }
}

impl TakesVerbs for JobPage {}

impl Dialog for JobPage {
    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        let mut hints = vec![
            hint(Verb::Back, "back"),
            hint(Verb::Log, "log"),
            hint(Verb::Resubmit, "run again"),
            hint(Verb::Modify, "modify"),
            hint(Verb::Record, "record"),
            hint(Verb::Script, "script"),
            hint(Verb::Cancel, "cancel"),
            hint(Verb::EnterJob, "shell"),
            hint(Verb::Forward, "forward"),
            hint(Verb::Shell, "shell on host"),
            hint(Verb::CopyId, "copy id"),
            hint(Verb::TimeLimit, "time limit"),
        ];

        // A task that has ended may belong to an array that has not.
        let job = shared.newest_record(self.host, &self.job);
        let may_be_live = !job.is_over() || job.array.is_some();

        hints.retain(|hint| match hint.verb.action() {
            Some(Action::Modify) => shared.suggests_modifying(self.host, &job, self.is_array),
            Some(action) => may_be_live && may_do(&shared.hosts[self.host], action),
            None if matches!(hint.verb, Verb::EnterJob | Verb::Forward) => {
                shared.can_enter(self.host, &job)
            }
            None if hint.verb == Verb::Resubmit => {
                shared.suggests_rerun(self.host, &job, self.is_array)
            }
            None => true,
        });

        hints
    }

    fn on_movement(&mut self, movement: Movement, shared: &Shared) {
        self.scroll.apply(movement, shared);
    }

    fn awaits(&self) -> Option<Asked> {
        Some(self.asked)
    }

    fn on_answer(&mut self, answer: Answer) {
        match answer {
            Answer::Details(info) => self.info = Fetched::Ready(info),
            Answer::Failed(why) => self.info = Fetched::Failed(why),
            _ => {}
        }
    }

    fn takes_job_verbs(&self) -> bool {
        true
    }

    fn subject(&self, shared: &Shared) -> Option<Subject> {
        let job = shared.newest_record(self.host, &self.job);

        Some(Subject::new(self.host, job))
    }

    fn selection(&self, shared: &Shared) -> Option<Selection> {
        if !self.is_array {
            return Some(self.subject(shared)?.selection());
        }

        let mut selection = Selection::default();
        selection.add_array(self.host, &self.job);

        Some(selection)
    }
}
