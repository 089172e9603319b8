//! What a host's queues allow and its nodes have, and so which requests could never start.
//!
//! A request is refused only where that is certain, since nothing overrides a refusal. Whatever is
//! unknown counts as enough, and the scheduler has the last word.

mod hardware;
mod queue;

use super::{
    Change, Field, JobRequest, Node, Note, Objection, Queue, Queues, Typed, choice, values,
};
use hardware::{Hardware, Shape};
use queue::{Obstacle, QueueLimits, Want};
use std::sync::Arc;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Limits {
    /// Empty if the queues are unknown.
    queues: Vec<QueueLimits>,
    /// For a job whose queue is unknown.
    cluster: QueueLimits,
}

impl Limits {
    /// This walks every node. All else is cheap enough for every key.
    pub fn new(queues: Option<&Queues>, nodes: &[Arc<Node>]) -> Self {
        let shapes: Vec<_> = nodes
            .iter()
            .filter(|node| !node.is_in_no_queue)
            .map(|node| (node, Shape::of(node)))
            .collect();

        let overcommits_memory = queues.is_none_or(|queues| queues.overcommits_memory);

        let of_queue = |queue: &Queue| {
            let hands_on = !queue.routes_to.is_empty();
            let served = shapes
                .iter()
                .filter(|(node, _)| hands_on || queue.is_served_by(node));

            QueueLimits {
                queue: queue.clone(),
                hardware: Hardware::of(served.map(|(_, shape)| shape)),
                overcommits_memory,
            }
        };
        let listed = queues.map_or(&[][..], |queues| &queues.list);

        Self {
            queues: listed.iter().map(of_queue).collect(),
            cluster: QueueLimits {
                queue: Queue::default(),
                hardware: Hardware::of(shapes.iter().map(|(_, shape)| shape)),
                overcommits_memory,
            },
        }
    }

    /// The change that `typed` makes to `present`, unless it makes no sense or could never start.
    pub fn settle(&self, typed: &Typed, present: &JobRequest) -> Result<Change, Objection> {
        let change = typed.change(present)?;
        self.check(present, &change)?;

        Ok(change)
    }

    /// Refuses `change` if the job could then never start. What it does not touch is no reason, so
    /// that a job with two faults can be mended one at a time.
    pub fn check(&self, present: &JobRequest, change: &Change) -> Result<(), Objection> {
        if let Some(names) = &change.resources.queue {
            self.check_queues(names)
                .map_err(|why| Objection::to(Field::Queue, why))?;
        }

        let obstacles = self.obstacles(&present.with(change));
        let objection = obstacles
            .iter()
            .find_map(|obstacle| obstacle.objection(|field| change.touches(field)));
        objection.map_or(Ok(()), Err)
    }

    /// What [`Self::check`] lets pass, although it may keep the job from starting.
    pub fn warnings(&self, present: &JobRequest, change: &Change) -> Vec<Note> {
        let request = present.with(change);
        let mut warnings = Vec::new();

        for obstacle in self.obstacles(&request) {
            // Memory that is asked for by the CPU follows their number.
            let may_have_moved = obstacle.fields == [Field::Memory]
                && change.touches(Field::Cpus)
                && !change.touches(Field::Memory);
            let is_refused = obstacle.objection(|field| change.touches(field)).is_some();

            if !is_refused && !may_have_moved {
                warnings.push(format!("It may never start, as {}.", obstacle.reason));
            }
        }

        if let [only] = self.queues_of(&request).as_slice()
            && !only.queue.open
            && !only.queue.name.is_empty()
        {
            warnings.push(format!("Queue {} is closed now.", only.queue.name));
        }
        warnings.into_iter().map(Note::Warning).collect()
    }

    /// The limit on one field of `request`, such as `at most 2d`, or the names that it may take.
    pub fn describe(&self, field: Field, request: &JobRequest) -> Option<String> {
        match self.choices(field, request).as_slice() {
            [] => self.describe_most(field, request),
            names => Some(names.join(", ")),
        }
    }

    /// The names that one field of `request` may take. Empty if they are unknown, or if it is a
    /// number.
    pub fn choices(&self, field: Field, request: &JobRequest) -> Vec<&str> {
        match field {
            Field::Queue => self.entrances(),
            Field::Account => self.accounts_for(request),
            _ => Vec::new(),
        }
    }

    fn describe_most(&self, field: Field, request: &JobRequest) -> Option<String> {
        let most = self.most(field, request)?;

        let amount = match field {
            Field::Time if self.has_time_exemption(request) => {
                format!("{} without a QoS", values::time(most))
            }
            Field::Time => values::time(most),
            Field::Memory => values::memory(most),
            _ if most == 0 => return Some("none in this queue".to_owned()),
            _ => most.to_string(),
        };
        Some(format!("at most {amount}"))
    }

    /// The highest value that one field of `request` may take. `None` if there is no known limit.
    pub(super) fn most(&self, field: Field, request: &JobRequest) -> Option<u64> {
        let want = self.want(request);
        let each: Option<Vec<_>> = self
            .queues_of(request)
            .iter()
            .map(|limits| limits.most(field, want))
            .collect();
        let most = each?.into_iter().max()?;

        match field {
            Field::Memory => Some(most - most % values::MIB),
            _ => Some(most),
        }
    }

    /// Whether `request` may be exempt from the time limit of its queue.
    pub(super) fn has_time_exemption(&self, request: &JobRequest) -> bool {
        let queues = self.queues_of(request);
        queues.iter().any(|limits| limits.queue.has_time_exemption)
    }

    /// The most memory for `request` on nodes that also have its CPUs and GPUs.
    pub(super) fn most_memory_beside_the_rest(&self, request: &JobRequest) -> Option<u64> {
        let model = self.want(request).gpu_model;
        let each: Option<Vec<_>> = self
            .queues_of(request)
            .iter()
            .map(|limits| limits.hardware.suited_to(request, model).most_memory())
            .collect();

        match each.and_then(|sizes| sizes.into_iter().max()) {
            Some(most) => Some(most - most % values::MIB),
            None => self.most(Field::Memory, request),
        }
    }

    /// An open queue of the user's that could run `request`, whichever queue that names.
    pub(super) fn queue_for(&self, request: &JobRequest) -> Option<&str> {
        let want = self.want(request);
        let suits = |limits: &&QueueLimits| {
            let queue = &limits.queue;
            queue.is_usable() && queue.routes_to.is_empty() && limits.obstacles(want).is_empty()
        };

        let found = self.queues.iter().find(suits)?;
        Some(found.queue.entrance())
    }

    /// All in the `list` must exist, and one must take the user's jobs.
    fn check_queues(&self, list: &str) -> Result<(), String> {
        if self.queues.is_empty() {
            return Ok(());
        }

        let mut bars = Vec::new();
        for entry in list.split(',') {
            match self.find(queue_name(entry)) {
                Some(limits) => bars.push(bar_to(&limits.queue)),
                None if may_be_unlisted(entry) => bars.push(None),
                None => return Err(choice::unknown_choice("queue", entry, &self.entrances())),
            }
        }

        if bars.contains(&None) {
            return Ok(());
        }
        bars.into_iter().flatten().next().map_or(Ok(()), Err)
    }

    /// Those in the first of the job's queues that has the best chance of running it.
    fn obstacles(&self, request: &JobRequest) -> Vec<Obstacle> {
        let want = self.want(request);
        let severity = |obstacles: &Vec<Obstacle>| {
            let is_certain = obstacles.iter().any(|obstacle| obstacle.is_certain);
            (is_certain, !obstacles.is_empty())
        };

        let queues = self.queues_of(request);
        let of_each = queues.iter().map(|limits| limits.obstacles(want));
        of_each.min_by_key(severity).unwrap_or_default()
    }

    fn want<'a>(&self, request: &'a JobRequest) -> Want<'a> {
        // A model that no node has is one that the nodes' listing spells in another way.
        let mut models = [request.gpu_model.as_str(), ""].into_iter();

        Want {
            request,
            gpu_model: models.find(|model| self.cluster.hardware.has_gpus(model)),
        }
    }

    /// Those in which `request` may run. There is at least one.
    fn queues_of(&self, request: &JobRequest) -> Vec<&QueueLimits> {
        let names = request.resources.queue.as_deref().unwrap_or_default();
        let named: Option<Vec<_>> = queue_names(names).map(|name| self.find(name)).collect();

        match named {
            Some(queues) if !queues.is_empty() => queues,
            _ => vec![&self.cluster],
        }
    }

    fn find(&self, name: &str) -> Option<&QueueLimits> {
        self.queues.iter().find(|limits| limits.queue.name == name)
    }

    /// The queues that the user may submit to.
    fn entrances(&self) -> Vec<&str> {
        let queues = self.queues.iter().map(|limits| &limits.queue);

        queues
            .filter(|queue| !queue.forbidden && queue.routed_from.is_empty())
            .map(|queue| queue.name.as_str())
            .collect()
    }

    /// Empty if any of the user's accounts may be used.
    fn accounts_for(&self, request: &JobRequest) -> Vec<&str> {
        match self.queues_of(request).as_slice() {
            [only] => only.queue.my_accounts.iter().map(AsRef::as_ref).collect(),
            _ => Vec::new(),
        }
    }
}

/// The queues in a list such as `short,long`. A name may be followed by `@` and a node or a server.
fn queue_names(list: &str) -> impl Iterator<Item = &str> {
    let entries = list.split(',').filter(|entry| !entry.is_empty());
    entries.map(queue_name)
}

fn queue_name(entry: &str) -> &str {
    entry.split_once('@').map_or(entry, |(name, _)| name)
}

/// Whether an entry of such a list can stand for a queue that is not listed under its name: it is a
/// pattern, or may be on another server.
fn may_be_unlisted(entry: &str) -> bool {
    entry.contains(['*', '?', '[', '@'])
}

/// Why the user cannot submit to `queue`.
fn bar_to(queue: &Queue) -> Option<String> {
    let Queue {
        name, routed_from, ..
    } = queue;

    if queue.forbidden {
        Some(format!("you may not use queue {name}"))
    } else if !routed_from.is_empty() {
        Some(format!(
            "queue {name} takes jobs only through {routed_from}"
        ))
    } else {
        None
    }
}

#[cfg(test)]
pub(super) mod tests;
