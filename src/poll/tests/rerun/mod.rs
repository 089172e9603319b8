//! Submitting a job again.

mod facts;
mod repointing;
mod sending;

use super::{
    fake::{Cluster, job},
    pass,
};
use crate::{
    config::Host,
    model::{
        CommandLine, HostId, Job, JobRequest, JobState, Objection, Rerun, Resubmission, Script,
        Submission, SubmitCommand, SubmitCommands, SubmitReport, Submitted, TaskSet, Words,
    },
    poll::{Answer, Demand, Hub, Request, Update},
};
use std::sync::Arc;
use tokio::sync::mpsc;

const HOST: HostId = HostId::at(0);

/// What the fake cluster does with one submit command.
pub struct FakeSubmit {
    pub makes: Vec<Job>,
    pub answer: Submitted,
    pub cuts_link: bool,
}

#[derive(Debug)]
struct NoCommands;

impl SubmitCommands for NoCommands {
    fn commands(&self, _: &Rerun) -> Result<Vec<SubmitCommand>, Objection> {
        Ok(Vec::new())
    }
}

/// That of every job of the fake cluster: an array of ten tasks.
pub fn submission() -> Submission {
    Submission {
        request: JobRequest::default(),
        directory: Some("/".to_owned()),
        script: Script {
            is_stored: true,
            ..Script::default()
        },
        arguments: Words::default(),
        options: Words::default(),
        tasks: TaskSet::parse("1-10"),
        dependencies: Vec::new(),
        caveats: Vec::new(),
        writer: Arc::new(NoCommands),
    }
}

/// A job that was submitted at the fake cluster's present time.
fn new_job(id: &str) -> Job {
    Job {
        submitted: Some(1030),
        ..job(id, JobState::Pending)
    }
}

fn accepts(id: &str) -> FakeSubmit {
    FakeSubmit {
        makes: vec![new_job(id)],
        answer: Submitted::Job(new_job(id).whole_id().clone()),
        cuts_link: false,
    }
}

/// One command for each list of tasks. An empty list stands for a plain job.
fn order(old: &str, lists: &[&str]) -> Resubmission {
    let command = |list: &&str| SubmitCommand {
        line: CommandLine::new("sbatch".to_owned()),
        tasks: TaskSet::parse(list),
    };

    Resubmission {
        old: Arc::new(job(old, JobState::Failed)),
        name: "x".to_owned(),
        commands: lists.iter().map(command).collect(),
    }
}

/// A dashboard's host, which polls nothing that a test does not ask for.
struct Dashboard {
    hub: Hub,
    updates: mpsc::UnboundedReceiver<(HostId, Update)>,
}

impl Dashboard {
    async fn of(cluster: &Cluster) -> Self {
        let (sender, updates) = mpsc::unbounded_channel();
        let hosts = [Host::named("a")];
        let hub = Hub::start(&hosts, cluster.context(), Demand::default(), &sender);

        pass(1).await;
        Self { hub, updates }
    }

    async fn answer(&mut self) -> Answer {
        loop {
            if let (_, Update::Answer(_, answer)) = self.updates.recv().await.unwrap() {
                return answer;
            }
        }
    }

    fn send(&self, order: Resubmission) {
        self.hub.send(HOST, Request::Submit(1, Box::new(order)));
    }

    async fn report(&mut self) -> Arc<SubmitReport> {
        loop {
            if let Answer::Submitted(report) = self.answer().await {
                return report;
            }
        }
    }

    async fn submit(&mut self, order: Resubmission) -> Arc<SubmitReport> {
        self.send(order);
        self.report().await
    }
}
