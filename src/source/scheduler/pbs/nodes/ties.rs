//! Which of OpenPBS's queues can run jobs on which vnodes. A site has several ways to say so:
//!
//! - A vnode names a `queue`. That queue then runs nowhere else, and no other runs there.
//! - A queue's `default_chunk` asks for a resource that only some vnodes have.
//! - Both belong to a `partition`, which has a scheduler of its own.
//! - A vnode lists queues in `Qlist`, and a hook asks for that.

use super::fields;
use crate::{
    model::{Text, units},
    source::scheduler::pbs::{
        queues::{Server, is_true},
        record::{self, Record},
    },
};

const AVAILABLE: &str = "resources_available";
const DEFAULT_CHUNK: &str = "default_chunk";

/// The partition of whatever names none.
const DEFAULT_PARTITION: &str = "pbs-default";

/// Empty if the queues could not be read. Only what vnodes say of themselves then counts.
#[derive(Clone, Default)]
pub struct Ties {
    queues: Vec<QueueTie>,
    /// Each resource that some queue asks for.
    resources: Vec<Text>,
}

#[derive(Clone)]
struct QueueTie {
    name: Text,
    has_own_nodes: bool,
    partition: Text,
    wishes: Vec<Wish>,
}

/// A resource that every job of a queue asks for, unless it says otherwise.
#[derive(Clone)]
struct Wish {
    resource: Text,
    value: Text,
}

impl Ties {
    /// `listing` is from `qstat -f -Q`.
    pub fn parse(listing: &[u8], server: &Server) -> Self {
        let text = record::unfold(listing);
        let server = server.record();

        let runs_jobs = |queue: &Record| {
            let is_for_execution = queue.get("queue_type").eq_ignore_ascii_case("execution");
            is_for_execution && !is_of_reservation(&queue.name)
        };
        let queues: Vec<_> = record::all(&text)
            .filter(runs_jobs)
            .map(|queue| QueueTie::new(&queue, &server))
            .collect();

        let wishes = queues.iter().flat_map(|queue| &queue.wishes);
        let mut resources: Vec<_> = wishes.map(|wish| wish.resource.clone()).collect();
        resources.sort_unstable();
        resources.dedup();

        Self { queues, resources }
    }

    /// Without the resources that none of the `vnodes` has. Such a one is a label for hooks or for
    /// accounting, or no job would ever run.
    pub(super) fn among(&self, vnodes: &[Record]) -> Self {
        let is_offered = |resource: &Text| {
            let mut vnodes = vnodes.iter();
            vnodes.any(|vnode| vnode.find(AVAILABLE, resource).is_some())
        };

        let mut ties = self.clone();
        ties.resources.retain(is_offered);
        for queue in &mut ties.queues {
            let wishes = &mut queue.wishes;
            wishes.retain(|wish| ties.resources.contains(&wish.resource));
        }
        ties
    }

    /// The queues that run on a host, in the server's order. `None` if nothing keeps any off it.
    pub(super) fn queues_of(&self, vnodes: &[&Record]) -> Option<Vec<Text>> {
        if !self.queues.iter().any(QueueTie::is_tied) {
            let own = vnodes.iter().find_map(|vnode| vnode.find("", "queue"));
            let listed = || vnodes.iter().find_map(|vnode| self.queue_list(vnode));
            return own.or_else(listed).map(fields::comma_list);
        }

        let offers: Vec<_> = vnodes.iter().map(|vnode| self.offer_of(vnode)).collect();
        let queues = self
            .queues
            .iter()
            .filter(|queue| offers.iter().any(|offer| offer.suits(queue)))
            .map(|queue| queue.name.clone());
        Some(queues.collect())
    }

    /// `Qlist` holds the names of queues, unless queues ask for it and so give it their own words.
    fn queue_list<'a>(&self, vnode: &'a Record) -> Option<&'a str> {
        ["Qlist", "qlist"]
            .into_iter()
            .filter(|&key| !self.resources.iter().any(|resource| resource == key))
            .find_map(|key| vnode.find(AVAILABLE, key))
    }

    fn offer_of<'a>(&'a self, vnode: &'a Record) -> VnodeOffer<'a> {
        let with_value = |resource: &'a Text| Some((resource, vnode.find(AVAILABLE, resource)?));

        VnodeOffer {
            own_queue: vnode.find("", "queue"),
            queue_list: self.queue_list(vnode),
            partition: partition(vnode),
            resources: self.resources.iter().filter_map(with_value).collect(),
        }
    }
}

impl QueueTie {
    fn new(queue: &Record, server: &Record) -> Self {
        let inherited = server
            .in_group(DEFAULT_CHUNK)
            .filter(|(resource, _)| queue.find(DEFAULT_CHUNK, resource).is_none());

        // An amount, such as `mem = 2gb`, sizes a job and picks no kind of node.
        let wishes = queue
            .in_group(DEFAULT_CHUNK)
            .chain(inherited)
            .filter(|(_, value)| units::parse_bytes(value, 1).is_none())
            .map(|(resource, value)| Wish {
                resource: resource.into(),
                value: value.into(),
            });

        Self {
            name: queue.name.as_ref().into(),
            has_own_nodes: is_true(queue, "hasnodes"),
            partition: partition(queue).into(),
            wishes: wishes.collect(),
        }
    }

    fn is_tied(&self) -> bool {
        self.has_own_nodes || self.partition != DEFAULT_PARTITION || !self.wishes.is_empty()
    }
}

/// What a vnode has that bears on its queues.
struct VnodeOffer<'a> {
    own_queue: Option<&'a str>,
    queue_list: Option<&'a str>,
    partition: &'a str,
    resources: Vec<(&'a Text, &'a str)>,
}

impl VnodeOffer<'_> {
    fn suits(&self, queue: &QueueTie) -> bool {
        let is_allowed = match self.own_queue {
            Some(own) => own == queue.name,
            None => {
                let is_listed = self.queue_list.is_none_or(|list| lists(list, &queue.name));
                is_listed && !queue.has_own_nodes
            }
        };

        is_allowed
            && self.partition == queue.partition
            && queue.wishes.iter().all(|wish| self.grants(wish))
    }

    fn grants(&self, wish: &Wish) -> bool {
        let mut resources = self.resources.iter();

        match resources.find(|(resource, _)| **resource == wish.resource) {
            Some((_, values)) => wish.value.split(',').any(|value| lists(values, value)),
            // A boolean that is not set is false.
            None => wish.value == "False",
        }
    }
}

fn partition<'a>(record: &'a Record) -> &'a str {
    record.find("", "partition").unwrap_or(DEFAULT_PARTITION)
}

fn lists(list: &str, name: &str) -> bool {
    list.split(',').any(|item| item.trim() == name)
}

/// A reservation has a queue that is named after it, such as `R123`, and runs only within it.
fn is_of_reservation(queue: &str) -> bool {
    let number = queue.strip_prefix(['R', 'S', 'M']);
    number.is_some_and(|number| number.parse::<u64>().is_ok())
}
