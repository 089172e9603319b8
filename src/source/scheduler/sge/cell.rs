//! The settings of a Grid Engine cell, read once with `qconf`.

use crate::{
    model::{Queue, Queues, Text, units},
    source::{Partial, xml::Elements},
};
use foldhash::HashMap;

/// What sites call their GPU resource, in the order in which the names are tried.
const GPU_RESOURCE_NAMES: [&str; 4] = ["gpu", "gpus", "ngpus", "gpu_card"];

const SUMMARY_END: &str = "</cluster_queue_summary>";

#[derive(Debug, Default)]
pub struct Cell {
    pub gpu_resource: String,
    /// Whether a request for GPUs counts once for each slot, and not once for the job or host.
    gpus_per_slot: bool,
    queues: Vec<Queue>,
    /// How many jobs one user may have, running or waiting.
    max_jobs: Option<u32>,
}

impl Cell {
    /// `complexes` is from `qconf -sc`, `queues` from `qconf -sq`, and `global` from `qconf -sconf`
    /// and `-ssconf`. `gpu_resource` is the name that the user has configured, if any.
    pub fn parse(complexes: &str, queues: &str, global: &str, gpu_resource: Option<&str>) -> Self {
        let gpu = match gpu_resource {
            Some(name) => Consumable::find(complexes, name),
            None => GPU_RESOURCE_NAMES
                .into_iter()
                .find_map(|name| Consumable::find(complexes, name)),
        };
        let gpu_name = gpu.map(|gpu| gpu.name).or(gpu_resource).unwrap_or("gpu");
        let global = settings(global);

        Self {
            gpu_resource: gpu_name.to_owned(),
            gpus_per_slot: gpu.is_none_or(|gpu| gpu.is_per_slot),
            queues: configured_queues(queues, limit(&global, "maxujobs")),
            max_jobs: limit(&global, "max_u_jobs"),
        }
    }

    /// How many times the GPU request of a job with so many `slots` counts.
    pub fn gpu_multiplier(&self, slots: Option<u32>) -> u32 {
        if self.gpus_per_slot {
            slots.unwrap_or(1)
        } else {
            1
        }
    }

    pub fn queue(&self, name: &str) -> Option<&Queue> {
        self.queues.iter().find(|queue| queue.name == name)
    }

    /// The queues in `qstat -xml -g c`, with their settings.
    pub fn queues(&self, summary: &str) -> Option<Partial<Queues>> {
        if !summary.contains("</job_info>") {
            return None;
        }

        let records = summary
            .split_inclusive(SUMMARY_END)
            .filter(|piece| piece.ends_with(SUMMARY_END));
        let list = Partial::collect(records.map(|record| self.summarised_queue(record)))?;

        Some(list.map(|list| Queues {
            list,
            my_job_limit: self.max_jobs,
            ..Queues::default()
        }))
    }

    fn summarised_queue(&self, record: &str) -> Option<Queue> {
        let elements = Elements::parse(record);
        let name = elements.named("name").next()?.text();
        let slots = |kind| elements.text(kind).parse::<u32>().unwrap_or(0);
        let configured = self.queue(&name).cloned().unwrap_or_default();

        Some(Queue {
            name: name.as_ref().into(),
            // A queue is open if any of its slots is in service.
            open: slots("used") > 0 || slots("available") > 0,
            ..configured
        })
    }
}

/// A resource that jobs use up.
#[derive(Clone, Copy)]
struct Consumable<'a> {
    name: &'a str,
    is_per_slot: bool,
}

impl<'a> Consumable<'a> {
    /// Looks in the table of `qconf -sc` for a name or shortcut, in any letter case.
    fn find(complexes: &'a str, wanted: &str) -> Option<Self> {
        complexes.lines().find_map(|line| {
            let columns: Vec<_> = line.split_whitespace().collect();
            let [name, shortcut, _type, _relop, _requestable, consumable, ..] = columns[..] else {
                return None;
            };

            let is_wanted =
                name.eq_ignore_ascii_case(wanted) || shortcut.eq_ignore_ascii_case(wanted);
            (is_wanted && consumable != "NO").then_some(Self {
                name,
                is_per_slot: consumable == "YES",
            })
        })
    }
}

/// One `name value` line of `qconf`.
struct Setting {
    name: String,
    value: String,
}

/// A line that ends in a backslash continues on the next.
fn settings(text: &str) -> Vec<Setting> {
    text.replace("\\\n", "")
        .lines()
        .filter_map(|line| line.split_once(char::is_whitespace))
        .map(|(name, value)| Setting {
            name: name.to_owned(),
            value: value.trim().to_owned(),
        })
        .collect()
}

/// A limit of 0 means that there is none.
fn limit(settings: &[Setting], name: &str) -> Option<u32> {
    let setting = settings.iter().find(|setting| setting.name == name)?;
    let limit = setting.value.parse().ok()?;

    (limit > 0).then_some(limit)
}

/// The queues in `qconf -sq`. The settings of each start with its `qname`.
fn configured_queues(text: &str, my_running_limit: Option<u32>) -> Vec<Queue> {
    let mut queues = Vec::new();
    let mut subordinates = Vec::new();

    for Setting { name, value } in settings(text) {
        match name.as_str() {
            "qname" => queues.push(Queue {
                name: value.into(),
                my_running_limit,
                ..Queue::default()
            }),
            // A part in brackets overrides the limit for some hosts, so no one limit holds.
            "h_rt" if !value.contains('[') => {
                if let Some(queue) = queues.last_mut() {
                    queue.time_limit = units::parse_seconds(&value);
                }
            }
            "subordinate_list" => {
                let words = value.split([',', ' ', '=', '(', ')', ':']);
                subordinates.extend(words.map(Text::from));
            }
            _ => {}
        }
    }

    for queue in &mut queues {
        queue.preemptible = Some(subordinates.contains(&queue.name));
    }

    queues
}

/// How much of `resource` each host in `qconf -se` has, by its [`short_name`].
pub fn capacities(text: &str, resource: &str) -> HashMap<Text, u32> {
    let mut capacities = HashMap::default();
    let mut host = Text::default();

    for Setting { name, value } in settings(text) {
        if name == "hostname" {
            host = short_name(&value).into();
        } else if name == "complex_values"
            && let Some(capacity) = capacity(&value, resource)
        {
            capacities.insert(host.clone(), capacity);
        }
    }

    capacities
}

/// Reads `slots=4,gpu=2`, or `gpu=2(0 1)` for a resource map.
fn capacity(complex_values: &str, resource: &str) -> Option<u32> {
    complex_values.split([',', ' ', '(']).find_map(|pair| {
        let value = pair.strip_prefix(resource)?.strip_prefix('=')?;
        let count: f64 = value.parse().ok()?;
        Some(count as u32)
    })
}

/// A host's name without its domain.
pub fn short_name(host: &str) -> &str {
    host.split('.').next().unwrap_or(host)
}
