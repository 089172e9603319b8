//! What came of a modification, going by the job as it is read back. A scheduler may accept a
//! command and ignore it, or complain and obey.

use super::Modification;
use crate::model::{
    Action, Field, Job, JobRequest, Outcome, SelectedJob, Text, units, values::MIB,
};
use std::collections::BTreeSet;

/// What is seen of a job after its commands.
#[derive(Debug, Clone)]
pub enum ReadBack<'a> {
    Waiting(&'a JobRequest),
    /// It has started, so only the listing tells of it.
    Started(&'a Job),
    /// It cannot be read, for this reason.
    Failed(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Modified {
    pub job: SelectedJob,
    pub outcome: Outcome,
    /// Each field that now reads otherwise, asked for or not, as in `time 2h (was 1h)`.
    pub differences: Vec<String>,
}

impl Modified {
    pub fn unchanged(job: &SelectedJob, outcome: Outcome) -> Self {
        Self {
            job: job.clone(),
            outcome,
            differences: Vec::new(),
        }
    }

    pub fn describe(&self) -> String {
        let outcome = self.outcome.describe(Action::Modify);
        let differences = self.differences.join(", ");

        match self.outcome {
            _ if differences.is_empty() => outcome,
            Outcome::Done => format!("{outcome}: {differences}"),
            _ => format!("{outcome}. It now has {differences}"),
        }
    }
}

impl Modification {
    /// `answers` are the scheduler's, one for each command.
    pub fn judge(&self, answers: &[Outcome], read_back: ReadBack) -> Modified {
        let answer = worst(answers);

        let now = match read_back {
            ReadBack::Waiting(request) => request.clone(),
            ReadBack::Started(job) => self.request_of_started(job, &answer),
            ReadBack::Failed(why) => {
                return Modified::unchanged(&self.job, unconfirmed(answers, &why));
            }
        };

        let differences = self.differences(&now);
        let mut missed = self.change.fields();
        missed.retain(|&field| !self.is_as_asked(field, &now));

        let names: Vec<_> = missed.iter().map(|field| field.name()).collect();
        let names = names.join(" and ");
        let outcome = match answer {
            _ if missed.is_empty() => Outcome::Done,
            Outcome::Unknown(why) => Outcome::Unknown(why),
            Outcome::Refused(why) if differences.is_empty() => Outcome::Refused(why),
            Outcome::Refused(why) => Outcome::Partly(format!("its {names}: {why}")),
            _ if differences.is_empty() => Outcome::Refused(format!(
                "the scheduler accepted the command, but left its {names} as before"
            )),
            _ => Outcome::Partly(format!("that its {names} did not come out as asked")),
        };

        Modified {
            job: self.job.clone(),
            outcome,
            differences,
        }
    }

    /// A listing has what a started job was given, which may be more than it asked for. So for the
    /// amounts, the scheduler's `answer` is all there is.
    fn request_of_started(&self, job: &Job, answer: &Outcome) -> JobRequest {
        let mut request = match answer {
            Outcome::Done => self.before.with(&self.change),
            _ => self.before.clone(),
        };

        let wanted = &self.change.resources;
        if wanted.time.is_some() && job.time_limit.is_some() {
            request.resources.time = job.time_limit;
        }
        if wanted.account.is_some() {
            request.resources.account = (!job.account.is_empty()).then(|| job.account.clone());
        }
        request
    }

    /// A scheduler may round a time up to minutes, and memory up to a megabyte for each CPU.
    fn is_as_asked(&self, field: Field, now: &JobRequest) -> bool {
        let (wanted, read) = (&self.change.resources, &now.resources);
        let is_rounded = |wanted: Option<u64>, read: Option<u64>, unit: u64| {
            let excess = read
                .zip(wanted)
                .and_then(|(read, wanted)| read.checked_sub(wanted));
            excess.is_some_and(|excess| excess < unit)
        };

        match field {
            Field::Time => is_rounded(wanted.time, read.time, units::MINUTE),
            Field::Memory => {
                let cpus = read.cpus.unwrap_or(1).max(1);
                is_rounded(wanted.memory, read.memory, u64::from(cpus) * MIB)
            }
            Field::Gpus => wanted.gpus == Some(read.gpus.unwrap_or(0)),
            Field::Queue => names(&wanted.queue) == names(&read.queue),
            Field::Account => names(&wanted.account) == names(&read.account),
            _ => now.text(field) == self.before.with(&self.change).text(field),
        }
    }

    fn differences(&self, now: &JobRequest) -> Vec<String> {
        let shown = |text: String| {
            if text.is_empty() {
                "not set".to_owned()
            } else {
                text
            }
        };

        let mut differences = Vec::new();
        for field in Field::MODIFIABLE {
            let (old, new) = (self.before.text(field), now.text(field));
            if old != new {
                differences.push(format!(
                    "{} {} (was {})",
                    field.name(),
                    shown(new),
                    shown(old)
                ));
            }
        }
        differences
    }
}

/// Those in a list. Slurm may put partitions in another order, and an account in lower case.
fn names(list: &Option<Text>) -> BTreeSet<String> {
    let names = list.iter().flat_map(|list| list.split(','));
    names.map(str::to_lowercase).collect()
}

/// A lost answer outweighs a refusal, and a refusal outweighs consent.
fn worst(answers: &[Outcome]) -> Outcome {
    let lost = answers
        .iter()
        .find(|answer| matches!(answer, Outcome::Unknown(_)));
    let refused = answers.iter().find(|answer| **answer != Outcome::Done);

    lost.or(refused).cloned().unwrap_or(Outcome::Done)
}

/// The outcome for a job that cannot be read back, for the reason `why`.
fn unconfirmed(answers: &[Outcome], why: &str) -> Outcome {
    let is_any_accepted = answers.contains(&Outcome::Done);

    match worst(answers) {
        Outcome::Unknown(lost) => Outcome::Unknown(lost),
        Outcome::Refused(refusal) if !is_any_accepted => Outcome::Refused(refusal),
        _ => Outcome::Unknown(format!("it was sent, but cannot be read back: {why}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Change, HostId, JobKey, JobState, Resources, Target};

    /// From one hour and 1G on three CPUs, to 119.5 minutes and 4G.
    fn modification() -> Modification {
        let job = SelectedJob {
            key: JobKey::of(HostId::default(), &Job::default()),
            id: "7".into(),
            name: "fit".into(),
            user: "me".into(),
            state: JobState::Pending,
            tasks: 1,
            hidden: false,
        };
        let target = Target {
            id: "7".into(),
            number: 7,
            server: "".into(),
            tasks: None,
        };
        let change = Change {
            resources: Resources {
                time: Some(7170),
                memory: Some(4096 * MIB),
                ..Resources::default()
            },
            ..Change::default()
        };

        Modification {
            job,
            target,
            before: request(3600, 1024),
            change,
            commands: Vec::new(),
            notes: Vec::new(),
        }
    }

    fn request(seconds: u64, megabytes: u64) -> JobRequest {
        JobRequest {
            resources: Resources {
                time: Some(seconds),
                memory: Some(megabytes * MIB),
                cpus: Some(3),
                ..Resources::default()
            },
            ..JobRequest::default()
        }
    }

    fn judged(answer: Outcome, read_back: ReadBack) -> String {
        modification().judge(&[answer], read_back).describe()
    }

    #[test]
    fn the_job_as_read_back_outweighs_the_answer() {
        let refused = || Outcome::Refused("no".to_owned());
        let lost = || Outcome::Unknown("cut".to_owned());
        let (all, half, none) = (
            request(7200, 4098),
            request(7200, 1024),
            request(3600, 1024),
        );

        for answer in [Outcome::Done, refused(), lost()] {
            assert_eq!(
                judged(answer, ReadBack::Waiting(&all)),
                "changed: time 2h (was 1h), memory 4098M (was 1G)"
            );
        }
        assert_eq!(
            judged(refused(), ReadBack::Waiting(&half)),
            "changed, except its memory: no. It now has time 2h (was 1h)"
        );
        assert_eq!(
            judged(refused(), ReadBack::Waiting(&none)),
            "not changed: no"
        );
        assert_eq!(
            judged(lost(), ReadBack::Waiting(&none)),
            "outcome unknown: cut"
        );
        assert!(judged(Outcome::Done, ReadBack::Waiting(&none)).starts_with("not changed: "));
    }

    #[test]
    fn names_may_come_back_in_another_order_or_case() {
        let named = |queue: &str, account: &str| Resources {
            queue: Some(queue.into()),
            account: Some(account.into()),
            ..Resources::default()
        };
        let mut modification = modification();
        modification.change.resources = named("short,long", "Lab");

        for (queue, is_done) in [("long,short", true), ("long", false)] {
            let now = JobRequest {
                resources: named(queue, "lab"),
                ..JobRequest::default()
            };
            let result = modification.judge(&[Outcome::Done], ReadBack::Waiting(&now));
            assert_eq!(result.outcome == Outcome::Done, is_done, "{queue}");
        }
    }

    #[test]
    fn consent_that_cannot_be_checked_is_unknown() {
        let outcome = judged(Outcome::Done, ReadBack::Failed("down".to_owned()));

        assert!(outcome.starts_with("outcome unknown: "), "{outcome}");
    }

    #[test]
    fn a_job_that_started_at_once_is_read_from_the_listing() {
        let job = Job {
            time_limit: Some(7200),
            ..Job::default()
        };

        assert_eq!(
            judged(Outcome::Done, ReadBack::Started(&job)),
            "changed: time 2h (was 1h), memory 4G (was 1G)"
        );
    }
}
