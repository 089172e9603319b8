//! The settings of a Grid Engine cell, read once with `qconf`.

use crate::{
    model::{Queue, Queues, Text, units},
    source::{Partial, xml::Elements},
};
use foldhash::HashMap;

#[derive(Debug, Default)]
pub struct Cell {
    pub gpu_resource: String,
    /// A request for GPUs counts once for each slot, not once for the job or host.
    pub gpus_per_slot: bool,
    queues: Vec<Queue>,
    max_jobs: Option<u32>,
}

/// The `name value` lines of qconf, with its folded lines joined.
fn settings(text: &str) -> Vec<(String, String)> {
    let pair = |line: &str| {
        line.split_once(char::is_whitespace)
            .map(|(name, value)| (name.to_owned(), value.trim().to_owned()))
    };
    text.replace("\\\n", "").lines().filter_map(pair).collect()
}

impl Cell {
    pub fn parse(complexes: &str, queues: &str, global: &str, gpu_resource: Option<&str>) -> Self {
        // name, shortcut, type, relation, requestable, consumable
        let complexes: Vec<Vec<_>> = complexes
            .lines()
            .map(|line| line.split_whitespace().collect())
            .collect();
        let find = |name: &str| {
            complexes.iter().find(|words| {
                words.len() > 5
                    && words[5] != "NO"
                    && words[..2]
                        .iter()
                        .any(|word| word.eq_ignore_ascii_case(name))
            })
        };
        let complex = match gpu_resource {
            Some(name) => find(name),
            None => ["gpu", "gpus", "ngpus", "gpu_card"]
                .into_iter()
                .find_map(find),
        };
        let global = settings(global);
        let limit = |key| {
            global
                .iter()
                .find(|(name, _)| name == key)
                .and_then(|(_, value)| value.parse().ok())
                .filter(|&limit| limit > 0)
        };
        let (mut list, mut subordinates) = (Vec::<Queue>::new(), Vec::new());
        for (name, value) in settings(queues) {
            match (name.as_str(), list.last_mut()) {
                ("qname", _) => list.push(Queue {
                    name: value.into(),
                    my_running_limit: limit("maxujobs"),
                    ..Queue::default()
                }),
                // What follows a comma overrides it for some hosts.
                ("h_rt", Some(queue)) if !value.contains('[') => {
                    queue.time_limit = units::parse_seconds(&value)
                }
                ("subordinate_list", _) => {
                    subordinates.extend(value.split([',', ' ', '=', '(', ')', ':']).map(Text::from))
                }
                _ => {}
            }
        }
        list.iter_mut()
            .for_each(|queue| queue.preemptible = Some(subordinates.contains(&queue.name)));
        Self {
            gpu_resource: complex
                .map(|words| words[0])
                .or(gpu_resource)
                .unwrap_or("gpu")
                .to_owned(),
            gpus_per_slot: complex.is_none_or(|words| words[5] == "YES"),
            queues: list,
            max_jobs: limit("max_u_jobs"),
        }
    }

    pub fn queue(&self, name: &str) -> Option<&Queue> {
        self.queues.iter().find(|queue| queue.name == name)
    }

    /// From `qstat -xml -g c`. A queue is open if any of its slots is in service.
    pub fn queues(&self, summary: &str) -> Option<Partial<Queues>> {
        let queue = |piece: &str| {
            let elements = Elements::parse(piece);
            let name = elements.named("name").next()?.text();
            let open = ["used", "available"].iter().any(|count| {
                elements
                    .text(count)
                    .parse()
                    .is_ok_and(|count: u32| count > 0)
            });
            Some(Queue {
                name: name.as_ref().into(),
                open,
                ..self.queue(&name).cloned().unwrap_or_default()
            })
        };
        if !summary.contains("</job_info>") {
            return None;
        }

        const END: &str = "</cluster_queue_summary>";
        let list = Partial::collect(
            summary
                .split_inclusive(END)
                .filter(|piece| piece.ends_with(END))
                .map(queue),
        )?;
        Some(list.map(|list| Queues {
            list,
            my_job_limit: self.max_jobs,
            ..Queues::default()
        }))
    }
}

/// From `qconf -se`, by short host name: `complex_values slots=4,gpu=2`, or `gpu=2(0 1)` for a resource map.
pub fn capacities(text: &str, resource: &str) -> HashMap<Text, u32> {
    let (mut found, mut host) = (HashMap::default(), Text::default());
    for (name, value) in settings(text) {
        if name == "hostname" {
            host = value.split('.').next().unwrap_or_default().into();
        } else if name == "complex_values" {
            let count = value.split([',', ' ', '(']).find_map(|pair| {
                pair.strip_prefix(resource)?
                    .strip_prefix('=')?
                    .parse::<f64>()
                    .ok()
            });
            found.extend(count.map(|count| (host.clone(), count as u32)));
        }
    }
    found
}
