//! The settings of a Grid Engine cell, read once with `qconf`.

use super::{
    access::{Access, Membership},
    counting::{Counting, Environment},
    queues::{QueueConfig, Summary},
    resources::{self, Consumable, GPU_NAMES, MEMORY_NAMES},
    settings::{Settings, items},
};
use crate::{
    model::{Queue, Queues, Text, units},
    source::Partial,
};
use foldhash::HashMap;
use std::collections::BTreeSet;

const DEFAULT_LOAD_REPORT_SECONDS: u64 = 40;

#[derive(Debug, Default)]
pub struct Cell {
    pub gpu_resource: String,
    /// Whether a request for GPUs counts once for each slot, and not once for the job or host.
    gpus_per_slot: bool,
    /// The memory resources of which a request counts once, however many slots the job has.
    memory_per_job: Vec<&'static str>,
    /// The first memory resource that jobs use up, if any is.
    consumed_memory: Option<&'static str>,
    pub(super) queues: Vec<QueueConfig>,
    /// Who may use the cell at all.
    access: Access,
    /// Whether access lists match all of a user's Unix groups, and not only the primary one.
    pub(super) counts_all_groups: bool,
    /// Whether `qstat -s z` lists the jobs that have just finished.
    pub(super) keeps_finished_jobs: bool,
    /// How often a node reports what its jobs use.
    pub(super) load_report_seconds: u64,
    /// How many jobs one user may have, running or waiting.
    max_jobs: Option<u32>,
    max_running_jobs: Option<u32>,
}

impl Cell {
    /// `complexes` is from `qconf -sc`, `queues` from `qconf -sq`, and `global` from `qconf -sconf`
    /// and `-ssconf`. `gpu_resource` is the name that the user has configured, if any.
    pub fn parse(complexes: &str, queues: &str, global: &str, gpu_resource: Option<&str>) -> Self {
        let find = |name| Consumable::find(complexes, name);
        let gpu = match gpu_resource {
            Some(name) => find(name),
            None => GPU_NAMES.into_iter().find_map(find),
        };
        let gpu_name = gpu.map(|gpu| gpu.name).or(gpu_resource).unwrap_or("gpu");

        let memory_per_job = MEMORY_NAMES
            .into_iter()
            .filter(|&name| find(name).is_some_and(|memory| !memory.is_per_slot))
            .collect();
        let global = Settings::parse(global);

        Self {
            gpu_resource: gpu_name.to_owned(),
            gpus_per_slot: gpu.is_none_or(|gpu| gpu.is_per_slot),
            memory_per_job,
            consumed_memory: MEMORY_NAMES.into_iter().find(|&name| find(name).is_some()),
            queues: QueueConfig::parse_all(queues, gpu_name),
            access: Access::of(&global),
            counts_all_groups: counts_all_groups(&global),
            keeps_finished_jobs: global.count("finished_jobs").is_some(),
            load_report_seconds: units::parse_seconds(global.get("load_report_time"))
                .unwrap_or(DEFAULT_LOAD_REPORT_SECONDS),
            max_jobs: global.count("max_u_jobs"),
            max_running_jobs: global.count("maxujobs"),
        }
    }

    /// Takes the output of `qconf -sq 'QUEUE@*'`, in which the qmaster has applied the overrides.
    pub fn add_instances(&mut self, text: &str) {
        for instance in Settings::objects(text, "qname") {
            let name = instance.get("qname");

            if let Some(queue) = self.queues.iter_mut().find(|queue| queue.name == name) {
                queue.add_instance(&instance, &self.gpu_resource);
            }
        }
    }

    /// The GPUs of a job with so many `slots`.
    pub fn gpus(&self, request: &str, slots: Option<u32>) -> Option<u32> {
        let times = if self.gpus_per_slot {
            slots.unwrap_or(1)
        } else {
            1
        };

        resources::gpus(request, times)
    }

    /// The memory of a job with so many `slots`. `request` gives what it asks for of a resource.
    pub fn memory<T: AsRef<str>>(
        &self,
        request: impl Fn(&str) -> Option<T>,
        slots: Option<u32>,
    ) -> Option<u64> {
        let (resource, bytes) = MEMORY_NAMES
            .into_iter()
            .find_map(|name| Some((name, resources::bytes(request(name)?.as_ref())?)))?;

        if self.memory_per_job.contains(&resource) {
            Some(bytes)
        } else {
            bytes.checked_mul(slots?.into())
        }
    }

    pub fn counting(&self, environments: Vec<Environment>) -> Counting {
        let mut per_job: Vec<_> = self
            .memory_per_job
            .iter()
            .map(|&name| name.to_owned())
            .collect();
        if !self.gpus_per_slot {
            per_job.push(self.gpu_resource.clone());
        }
        let offer = |queue: &QueueConfig| (queue.name.clone(), queue.environments.clone());

        Counting {
            gpu_resource: self.gpu_resource.clone(),
            usual_memory: self.consumed_memory.unwrap_or(MEMORY_NAMES[0]),
            per_job,
            offers: self.queues.iter().map(offer).collect(),
            environments,
        }
    }

    pub(super) fn queue(&self, name: &str) -> Option<&QueueConfig> {
        self.queues.iter().find(|queue| queue.name == name)
    }

    /// The names of the access lists that guard the cell or any of its queues.
    pub(super) fn access_lists(&self) -> BTreeSet<&str> {
        let of_queues = self.queues.iter().flat_map(QueueConfig::access_lists);
        self.access.lists().chain(of_queues).collect()
    }

    /// The queues in `qstat -xml -g c`, with their settings as they are to one `user`.
    pub fn queues(&self, summary: &str, user: &Membership) -> Option<Partial<Queues>> {
        let summaries = Summary::parse_all(summary)?;
        let to_queue = |summary| self.summarised_queue(summary, user);

        Some(summaries.map(|summaries| Queues {
            list: summaries.into_iter().map(to_queue).collect(),
            my_job_limit: self.max_jobs,
            // A site sets freely how much `h_vmem` and the like a host has to give.
            overcommits_memory: true,
            ..Queues::default()
        }))
    }

    fn summarised_queue(&self, summary: Summary, user: &Membership) -> Queue {
        let config = self.queue(&summary.name);
        let configured = config.map(|queue| queue.for_user(user)).unwrap_or_default();

        Queue {
            name: summary.name,
            open: summary.is_open,
            forbidden: configured.forbidden || self.access.keeps_out(user),
            my_running_limit: self.max_running_jobs,
            ..configured
        }
    }
}

/// Only Gridware Cluster Scheduler has the parameter.
fn counts_all_groups(global: &Settings) -> bool {
    items(global.get("qmaster_params")).any(|parameter| {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, "true"));
        let is_on = value == "1" || value.eq_ignore_ascii_case("true");

        is_on && name.eq_ignore_ascii_case("ENABLE_SUP_GRP_EVAL")
    })
}

/// How much of `resource` each host in `qconf -se` has, by its [`short_name`].
pub fn capacities(text: &str, resource: &str) -> HashMap<Text, u32> {
    let capacity_of = |host: &Settings| {
        let capacity = resources::capacity(host.get("complex_values"), resource)?;
        Some((short_name(host.get("hostname")).into(), capacity))
    };

    let hosts = Settings::objects(text, "hostname");
    hosts.iter().filter_map(capacity_of).collect()
}

/// A host's name without its domain.
pub fn short_name(host: &str) -> &str {
    host.split('.').next().unwrap_or(host)
}
