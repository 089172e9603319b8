//! A queue's settings from `qconf -sq`, and its state from `qstat -g c`.

use super::{
    access::{Access, Membership},
    limits::Limits,
    resources,
    settings::{Settings, items},
};
use crate::{
    model::{Queue, Text, units},
    source::{Partial, xml::Elements},
};
use foldhash::{HashMap, HashSet};

/// The settings that make up [`Terms`].
pub const TERMS: [&str; 3] = ["user_lists", "xuser_lists", "complex_values"];

const SUMMARY_END: &str = "</cluster_queue_summary>";

#[derive(Debug)]
pub struct QueueConfig {
    pub name: Text,
    pub time_limit: Option<u64>,
    pub limits: Limits,
    /// The parallel environments that it offers on any host.
    pub environments: Vec<String>,
    /// Another queue suspends its jobs.
    is_subordinate: bool,
    terms: TermsByHost,
}

/// Who may use a queue on a host, and how many GPUs the queue has there.
#[derive(Debug)]
struct Terms {
    access: Access,
    gpus: Option<u32>,
}

#[derive(Debug)]
enum TermsByHost {
    Same(Terms),
    /// Empty until the queue's instances have been read.
    Different(HashMap<Text, Terms>),
}

impl Terms {
    fn of(settings: &Settings, gpu_resource: &str) -> Self {
        Self {
            access: Access::of(settings),
            gpus: resources::capacity(settings.default_value("complex_values"), gpu_resource),
        }
    }
}

impl TermsByHost {
    fn of(queue: &Settings, gpu_resource: &str) -> Self {
        let has_gpus = |values| resources::capacity(values, gpu_resource).is_some();
        let gpus_differ =
            queue.has_overrides("complex_values") && queue.values("complex_values").any(has_gpus);

        if gpus_differ || queue.has_overrides("user_lists") || queue.has_overrides("xuser_lists") {
            Self::Different(HashMap::default())
        } else {
            Self::Same(Terms::of(queue, gpu_resource))
        }
    }
}

impl QueueConfig {
    /// The queues in `qconf -sq`.
    pub fn parse_all(text: &str, gpu_resource: &str) -> Vec<Self> {
        let queues = Settings::objects(text, "qname");
        let subordinates: HashSet<_> = queues
            .iter()
            .flat_map(|queue| {
                let list = queue.get("subordinate_list");
                list.split([',', ' ', '=', '(', ')', ':'])
            })
            .collect();

        let config = |queue: &Settings| Self {
            name: queue.get("qname").into(),
            time_limit: time_limit(queue),
            limits: Limits::of(queue),
            environments: queue
                .values("pe_list")
                .flat_map(items)
                .map(str::to_owned)
                .collect(),
            is_subordinate: subordinates.contains(queue.get("qname")),
            terms: TermsByHost::of(queue, gpu_resource),
        };
        queues.iter().map(config).collect()
    }

    /// Whether its terms differ between its hosts, and are yet to be read for each.
    pub fn lacks_instances(&self) -> bool {
        matches!(&self.terms, TermsByHost::Different(by_host) if by_host.is_empty())
    }

    /// Takes the settings that the queue has on one host.
    pub fn add_instance(&mut self, instance: &Settings, gpu_resource: &str) {
        if let TermsByHost::Different(by_host) = &mut self.terms {
            let host = instance.get("hostname").into();
            by_host.insert(host, Terms::of(instance, gpu_resource));
        }
    }

    /// How many GPUs the queue itself has on `host`, if it sets that.
    pub fn gpus_on(&self, host: &str) -> Option<u32> {
        match &self.terms {
            TermsByHost::Same(terms) => terms.gpus,
            TermsByHost::Different(by_host) => by_host.get(host)?.gpus,
        }
    }

    pub fn access_lists(&self) -> Vec<&str> {
        match &self.terms {
            TermsByHost::Same(terms) => terms.access.lists().collect(),
            TermsByHost::Different(by_host) => by_host
                .values()
                .flat_map(|terms| terms.access.lists())
                .collect(),
        }
    }

    /// The queue as it is to one `user`.
    pub fn for_user(&self, user: &Membership) -> Queue {
        let mut queue = Queue {
            time_limit: self.time_limit,
            preemptible: Some(self.is_subordinate),
            ..Queue::default()
        };

        match &self.terms {
            TermsByHost::Same(terms) => queue.forbidden = terms.access.keeps_out(user),
            TermsByHost::Different(by_host) => {
                queue.forbidden_nodes = by_host
                    .iter()
                    .filter(|(_, terms)| terms.access.keeps_out(user))
                    .map(|(host, _)| host.clone())
                    .collect();
                queue.forbidden =
                    !by_host.is_empty() && queue.forbidden_nodes.len() == by_host.len();
            }
        }
        queue
    }
}

/// If some hosts override the limit, no one limit holds.
fn time_limit(queue: &Settings) -> Option<u64> {
    if queue.has_overrides("h_rt") {
        return None;
    }
    units::parse_seconds(queue.get("h_rt"))
}

/// One queue in `qstat -xml -g c`.
pub struct Summary {
    pub name: Text,
    pub is_open: bool,
}

impl Summary {
    /// `None` unless the document is whole.
    pub fn parse_all(text: &str) -> Option<Partial<Vec<Self>>> {
        if !text.contains("</job_info>") {
            return None;
        }

        let records = text
            .split_inclusive(SUMMARY_END)
            .filter(|piece| piece.ends_with(SUMMARY_END));
        Partial::collect(records.map(Self::parse))
    }

    fn parse(record: &str) -> Option<Self> {
        let elements = Elements::parse(record);
        let name = elements.named("name").next()?.text();
        let slots = |kind| elements.text(kind).parse::<u32>().unwrap_or(0);

        // Jobs run on in a queue that has been disabled, so slots in use do not prove it open.
        let is_busy = slots("used") > 0 && slots("manual_intervention") < slots("total");

        Some(Self {
            name: name.as_ref().into(),
            is_open: slots("available") > 0 || is_busy,
        })
    }
}
