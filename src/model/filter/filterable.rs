//! The fields that a filter can name, and their values for jobs, nodes, GPUs and queues.

use crate::model::{Gpu, Job, JobState, Node, Queue};

/// How a job can have failed, as History words it. The last two are followed by a number.
pub(super) const FAILURES: [&str; 9] = [
    "could not run",
    "missed its deadline",
    "node failure",
    "out of memory",
    "preempted",
    "requeued",
    "timeout",
    "exit",
    "signal",
];

/// The state that is shown for a job which has left the queue without a word.
pub(super) const ENDED: &str = "ended";

/// The state that is shown for an open queue which does not take the user's jobs.
pub(super) const NOT_YOURS: &str = "not yours";

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Field {
    Host,
    Id,
    Name,
    User,
    Account,
    Queue,
    State,
    Gpu,
    Node,
    Reason,
}

/// Something that a filter can test.
pub trait Filterable {
    /// Whether `test` accepts any of its values for `field`.
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool;

    /// Whether `wanted` is another name for its `field`. Such a name counts only in full, and a
    /// bare word does not look for it.
    fn also_goes_by(&self, _field: Field, _wanted: &str) -> bool {
        false
    }
}

impl Filterable for Job {
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool {
        match field {
            Field::Host => false,
            Field::Id => any_id(self, test),
            Field::Name => test(&self.name),
            Field::User => test(&self.user),
            Field::Account => test(&self.account),
            Field::Queue => self.queue.split(',').any(test),
            Field::State => test(self.state.name()),
            Field::Gpu => self.uses_gpus() && test(type_or_gpu(&self.gpu_type)),
            Field::Node => any_node(self, test),
            Field::Reason => {
                test(&self.reason) || self.wait.is_some_and(|wait| test(wait.words(self)))
            }
        }
    }

    fn also_goes_by(&self, field: Field, wanted: &str) -> bool {
        match field {
            Field::Id => self
                .own_number()
                .is_some_and(|own| wanted.parse() == Ok(own)),
            Field::State if self.vanished => wanted == ENDED,
            Field::State => self.state == JobState::Failed && has_failed_with(self, wanted),
            _ => false,
        }
    }
}

/// `exit` stands for any exit code, and `exit 3` for one.
fn has_failed_with(job: &Job, wanted: &str) -> bool {
    // This spares the other filters the wording of each job's ending.
    if !FAILURES.iter().any(|failure| wanted.starts_with(failure)) {
        return false;
    }

    let ending = job.ending();
    let rest = ending.strip_prefix(wanted);
    rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// A job goes by its own id, by that id without the server, and by its array's id or bare number.
fn any_id(job: &Job, test: &impl Fn(&str) -> bool) -> bool {
    test(&job.id)
        || job.array.as_ref().is_some_and(|array| test(&array.id))
        || job.id.split_once('.').is_some_and(|(short, _)| test(short))
        || job.array.as_ref().is_some_and(|array| {
            let bare = array.id.split_once("[]");
            bare.is_some_and(|(number, _)| test(number))
        })
}

/// Expanding a list allocates, so only one with ranges is expanded.
fn any_node(job: &Job, test: &impl Fn(&str) -> bool) -> bool {
    if job.nodes.contains('[') {
        job.node_names().iter().any(|name| test(name))
    } else {
        job.nodes.split(',').any(test)
    }
}

/// A GPU of no named type goes by `gpu`.
fn type_or_gpu(name: &str) -> &str {
    if name.is_empty() { "gpu" } else { name }
}

impl Filterable for Node {
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool {
        match field {
            Field::Name | Field::Node => test(&self.name),
            Field::Queue => self.queues.iter().any(|queue| test(queue)),
            Field::State => test(self.state.name()),
            Field::Gpu => self
                .gpus
                .iter()
                .any(|group| test(type_or_gpu(&group.model))),
            Field::Reason => {
                test(&self.reason) || self.features.iter().any(|feature| test(feature))
            }
            _ => false,
        }
    }
}

impl Filterable for Gpu {
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool {
        match field {
            Field::Gpu => test(self.label()) || test(self.model()),
            Field::State => test(self.status.name()),
            Field::User => self.users().into_iter().any(test),
            Field::Node | Field::Queue => self.node.any(field, test),
            Field::Reason => self.obstacle.is_some_and(test),
            _ => self.jobs.iter().any(|job| job.any(field, test)),
        }
    }

    fn also_goes_by(&self, field: Field, wanted: &str) -> bool {
        field == Field::Id && self.jobs.iter().any(|job| job.also_goes_by(field, wanted))
    }
}

impl Filterable for Queue {
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool {
        match field {
            Field::Name | Field::Queue => test(&self.name),
            Field::State => test(if self.open { "open" } else { "closed" }),
            _ => false,
        }
    }

    fn also_goes_by(&self, field: Field, wanted: &str) -> bool {
        field == Field::State && self.state() == wanted
    }
}
