//! A job's request in Grid Engine's own terms, to and from hpctop's.
//!
//! Grid Engine counts memory and GPUs for each slot, where hpctop counts memory for each node and
//! GPUs for the whole job.

use super::{
    counting::{Counting, Spread},
    range::TaskRange,
    record::Record,
    resources::{self, MEMORY_NAMES},
};
use crate::model::{Change, Field, JobRequest, Objection, Resources, Text, units};

const TIME: &str = "h_rt";

/// What Grid Engine forbids in a job's name, besides white space.
const NOT_IN_A_NAME: [char; 6] = ['/', ':', '@', '\\', '*', '?'];

const NO_ENVIRONMENT: &str =
    "it has no parallel environment, and hpctop cannot tell which one would give it more CPUs";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    pub name: String,
    /// The names and values of its hard `-l` requests.
    pub resources: Vec<(String, String)>,
    /// Each may be a pattern, and may name hosts after an `@`.
    pub queues: Vec<String>,
    pub project: String,
    pub parallel: Option<Parallel>,
    /// `None` unless it is an array. 0 is no limit.
    pub throttle: Option<u32>,
}

/// The two values of `-pe`.
#[derive(Debug, Clone, PartialEq)]
pub struct Parallel {
    pub environment: String,
    /// A number, or ranges such as `2-8`.
    pub slots: String,
}

impl Request {
    /// `None` if some of the job's requests cannot be read.
    pub fn of(record: &Record) -> Option<Self> {
        let throttle = record.integer("JB_ja_task_concurrency").unwrap_or(0);

        Some(Self {
            name: record.text("JB_job_name"),
            resources: record.hard_requests()?,
            queues: record.column("hard_queue_list", "QR_name"),
            project: record.text("JB_project"),
            parallel: Parallel::of(record),
            throttle: TaskRange::of(record).map(|_| throttle),
        })
    }

    /// Takes out the `-l` requests for which [`JobRequest`] has no field.
    pub fn take_other_resources(&mut self, gpu_resource: &str) -> Vec<(String, String)> {
        let memory = self.memory_resource();
        let is_other = |(name, _): &mut (String, String)| {
            name != TIME && name != gpu_resource && Some(name.as_str()) != memory
        };

        self.resources.extract_if(.., is_other).collect()
    }

    pub fn to_model(&self, counting: &Counting) -> JobRequest {
        let queues = self.queue_names();
        let has_environment =
            self.parallel.is_some() || counting.environment_for(&queues).is_some();
        let text = |text: &str| (!text.is_empty()).then(|| Text::from(text));

        JobRequest {
            resources: Resources {
                time: self.value(TIME).and_then(units::parse_seconds),
                memory: self.memory(counting),
                cpus: Some(self.slots()),
                gpus: self.gpus(counting),
                queue: text(&queues.join(",")),
                account: text(&self.project),
            },
            name: self.name.clone(),
            throttle: self.throttle,
            nodes: match self.spread(counting) {
                Spread::OneHost => Some(1),
                Spread::Each(slots) => Some(self.slots().div_ceil(slots)),
                Spread::Anywhere => None,
            },
            gpu_model: Text::default(),
            fixed: Vec::from_iter(
                (!has_environment).then(|| Objection::to(Field::Cpus, NO_ENVIRONMENT)),
            ),
        }
    }

    /// What `change` does not touch stays as it is written, so it still counts for each slot.
    pub fn with(&self, change: &Change, counting: &Counting) -> Result<Self, Objection> {
        let wanted = &change.resources;
        let mut request = self.clone();

        if let Some(name) = &change.name {
            request.name = checked_name(name)?;
        }
        if let Some(queues) = &wanted.queue {
            request.queues = queues.split(',').map(str::to_owned).collect();
        }
        if let Some(project) = &wanted.account {
            request.project = project.to_string();
        }
        if let Some(seconds) = wanted.time {
            request.set(TIME, units::clock(seconds));
        }
        request.throttle = change.throttle.or(self.throttle);

        // The slots come first, as memory and GPUs are divided among them.
        if let Some(cpus) = wanted.cpus {
            request.set_slots(cpus, counting)?;
        }
        if let Some(bytes) = wanted.memory {
            request.set_memory(bytes, counting);
        }
        if let Some(gpus) = wanted.gpus {
            request.set_gpus(gpus, counting)?;
        }

        Ok(request)
    }

    /// The options of `qsub` and `qalter` that give `fields`. Time, memory and GPUs share one `-l`,
    /// which has every request, since `qalter` replaces the whole list.
    pub fn options(&self, fields: &[Field]) -> Result<Vec<String>, Objection> {
        let has = |field| fields.contains(&field);
        let mut words = Vec::new();
        let mut add = |field, option: &str, value: &str| {
            if has(field) && !value.is_empty() {
                words.extend([option.to_owned(), value.to_owned()]);
            }
        };

        let throttle = self.throttle.map(|limit| limit.to_string());
        add(Field::Name, "-N", &self.name);
        add(Field::Queue, "-q", &self.queues.join(","));
        add(Field::Account, "-P", &self.project);
        add(Field::Throttle, "-tc", &throttle.unwrap_or_default());

        if has(Field::Cpus)
            && let Some(Parallel { environment, slots }) = &self.parallel
        {
            words.extend(["-pe".to_owned(), environment.clone(), slots.clone()]);
        }

        let has_resource = has(Field::Time) || has(Field::Memory) || has(Field::Gpus);
        if has_resource && !self.resources.is_empty() {
            let list = resources::list(&self.resources).map_err(Objection::general)?;
            words.extend(["-l".to_owned(), list]);
        }

        Ok(words)
    }

    /// Gives a resource a value, in its old place if it has one.
    pub fn set(&mut self, resource: &str, value: String) {
        match self.resources.iter_mut().find(|(name, _)| name == resource) {
            Some((_, old)) => *old = value,
            None => self.resources.push((resource.to_owned(), value)),
        }
    }

    fn value(&self, resource: &str) -> Option<&str> {
        let (_, value) = self.resources.iter().find(|(name, _)| name == resource)?;
        Some(value)
    }

    /// Without their hosts.
    fn queue_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for queue in &self.queues {
            let name = queue.split('@').next().unwrap_or_default();
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// The fewest that it starts with.
    pub fn slots(&self) -> u32 {
        let fewest = |parallel: &Parallel| parallel.slots.split(['-', ',']).next()?.parse().ok();
        self.parallel.as_ref().and_then(fewest).unwrap_or(1).max(1)
    }

    pub fn spread(&self, counting: &Counting) -> Spread {
        match &self.parallel {
            Some(parallel) => counting.spread_of(&parallel.environment),
            None => Spread::OneHost,
        }
    }

    fn set_slots(&mut self, slots: u32, counting: &Counting) -> Result<(), Objection> {
        let environment = match &self.parallel {
            Some(parallel) => Some(parallel.environment.as_str()),
            None => counting.environment_for(&self.queue_names()),
        };
        let environment = environment.ok_or_else(|| Objection::to(Field::Cpus, NO_ENVIRONMENT))?;

        if let Spread::Each(each) = counting.spread_of(environment)
            && !slots.is_multiple_of(each)
        {
            let reason = format!("{environment} gives {each} on each node, so ask for a multiple");
            return Err(Objection::to(Field::Cpus, reason));
        }

        self.parallel = Some(Parallel {
            environment: environment.to_owned(),
            slots: slots.to_string(),
        });
        Ok(())
    }

    fn memory_resource(&self) -> Option<&'static str> {
        let mut names = MEMORY_NAMES.into_iter();
        names.find(|name| self.value(name).is_some())
    }

    /// How often a request for memory counts on one node. A job that may spread anywhere is sure of
    /// only one slot there.
    fn memory_shares(&self, resource: &str, counting: &Counting) -> u64 {
        let slots_on_a_node = match self.spread(counting) {
            Spread::OneHost => self.slots(),
            Spread::Each(slots) => slots,
            Spread::Anywhere => 1,
        };

        if counting.is_per_slot(resource) {
            slots_on_a_node.into()
        } else {
            1
        }
    }

    fn memory(&self, counting: &Counting) -> Option<u64> {
        let resource = self.memory_resource()?;
        let bytes = resources::bytes(self.value(resource)?)?;

        bytes.checked_mul(self.memory_shares(resource, counting))
    }

    fn set_memory(&mut self, bytes: u64, counting: &Counting) {
        let resource = self.memory_resource().unwrap_or(counting.usual_memory);
        let share = bytes.div_ceil(self.memory_shares(resource, counting));

        self.set(resource, resources::size(share));
    }

    /// How often a request for GPUs counts.
    fn gpu_shares(&self, counting: &Counting) -> u32 {
        if counting.is_per_slot(&counting.gpu_resource) {
            self.slots()
        } else {
            1
        }
    }

    fn gpus(&self, counting: &Counting) -> Option<u32> {
        match self.value(&counting.gpu_resource) {
            Some(request) => resources::gpus(request, self.gpu_shares(counting)),
            None => Some(0),
        }
    }

    fn set_gpus(&mut self, gpus: u32, counting: &Counting) -> Result<(), Objection> {
        let resource = &counting.gpu_resource;
        if gpus == 0 {
            self.resources.retain(|(name, _)| name != resource);
            return Ok(());
        }

        let shares = self.gpu_shares(counting);
        if !gpus.is_multiple_of(shares) {
            let reason = format!("they count for each of its {shares} CPUs, so ask for a multiple");
            return Err(Objection::to(Field::Gpus, reason));
        }

        // What follows the number chooses devices, as in `1(V100)`.
        let present = self.value(resource).unwrap_or_default();
        let devices = present.find('(').map_or("", |start| &present[start..]);
        self.set(resource, format!("{}{devices}", gpus / shares));
        Ok(())
    }
}

impl Parallel {
    fn of(record: &Record) -> Option<Self> {
        let environment = record.text("JB_pe");
        let ranges: Vec<_> = record
            .list("pe_range")
            .into_iter()
            .map(|range| match (range.text("RN_min"), range.text("RN_max")) {
                (fewest, most) if fewest == most => fewest,
                (fewest, most) => format!("{fewest}-{most}"),
            })
            .collect();

        (!environment.is_empty()).then(|| Self {
            environment,
            slots: ranges.join(","),
        })
    }
}

/// The qmaster's answer to a name with a space cannot be read, even by its own tools.
fn checked_name(name: &str) -> Result<String, Objection> {
    let reason = if name.starts_with(|c: char| c.is_ascii_digit()) {
        "Grid Engine takes none that starts with a digit"
    } else if name.contains(char::is_whitespace) || name.contains(NOT_IN_A_NAME) {
        r"Grid Engine takes none with a space or any of / : @ \ * ?"
    } else {
        return Ok(name.to_owned());
    };

    Err(Objection::to(Field::Name, reason))
}
