//! From a job's options to its totals of CPUs, GPUs and memory, and from new totals back to options.

use super::{gpus::Gpus, options::Options};
use crate::{
    model::{
        Field, JobRequest, Objection, Resources, Text,
        units::{self, digits},
        values,
    },
    source::scheduler::slurm::{amounts::share, fields::MIB},
};

/// With one of these, the number of CPUs follows from another number.
const DERIVE_CPUS: [&str; 5] = [
    "--cpus-per-gpu",
    "--ntasks-per-gpu",
    "--ntasks-per-socket",
    "--tres-per-task",
    "--extra-node-info",
];
const DERIVE_GPUS: [&str; 3] = ["--gpus-per-socket", "--ntasks-per-gpu", "--tres-per-task"];

/// With one of these, accounting's total of CPUs need not be the tasks times the CPUs of each.
const BLUR_CPUS: [&str; 5] = [
    "--overcommit",
    "--mincpus",
    "--gpus-per-task",
    "--nodelist",
    "--nodefile",
];

/// All the options that a job gets, from its script and its command line.
#[derive(Debug, Clone)]
pub struct Request {
    options: Options,
    /// How many nodes the old job had. It counts where the options leave that open.
    past_nodes: u32,
    /// While it is compared with accounting's totals, the nodes on which those are reckoned.
    reckoned_nodes: Option<u32>,
}

impl Request {
    pub fn new(options: Options, past_nodes: Option<u32>) -> Self {
        Self {
            options,
            past_nodes: past_nodes.unwrap_or(1).max(1),
            reckoned_nodes: None,
        }
    }

    /// All but the throttle.
    pub fn describe(&self) -> JobRequest {
        let text = |name| self.options.get(name).map(Text::from);
        let fields = [Field::Cpus, Field::Gpus].into_iter();

        JobRequest {
            resources: Resources {
                time: self.options.get("--time").and_then(seconds),
                memory: self.memory(),
                cpus: self.cpus(),
                gpus: self.gpus(),
                queue: text("--partition"),
                account: text("--account"),
            },
            name: text("--job-name").unwrap_or_default().into(),
            throttle: None,
            nodes: self.pinned_nodes(),
            gpu_model: self.gpu_request().unwrap_or_default().model.into(),
            fixed: fields.filter_map(|field| self.fixed(field)).collect(),
        }
    }

    /// `None` if its tasks may spread over any number of nodes.
    fn pinned_nodes(&self) -> Option<u32> {
        if let Some(text) = self.options.get("--nodes") {
            let (least, most) = text.split_once('-').unwrap_or((text, text));
            return digits(least).filter(|&nodes| nodes > 0 && least == most);
        }

        let tasks = self.options.count("--ntasks").unwrap_or(1);
        match self.options.count("--ntasks-per-node") {
            Some(each) => Some(tasks.div_ceil(each)),
            None => (tasks == 1 && self.options.count("--gpus").unwrap_or(1) == 1).then_some(1),
        }
    }

    fn nodes(&self) -> u32 {
        let known = self.reckoned_nodes.or(self.pinned_nodes());
        known.unwrap_or(self.past_nodes)
    }

    fn tasks(&self) -> u32 {
        let each = self.options.count("--ntasks-per-node").unwrap_or(1);
        let nodes = self.options.count("--nodes").unwrap_or(1);

        let by_nodes = each.saturating_mul(nodes);
        self.options.count("--ntasks").unwrap_or(by_nodes)
    }

    fn cpus_per_task(&self) -> u32 {
        self.options.count("--cpus-per-task").unwrap_or(1)
    }

    fn cpus(&self) -> Option<u32> {
        if let Some(each) = self.options.count("--cpus-per-gpu") {
            return self.gpus()?.checked_mul(each);
        }

        let is_known = self.fixed(Field::Cpus).is_none();
        is_known.then(|| self.tasks().saturating_mul(self.cpus_per_task()))
    }

    fn gpu_request(&self) -> Option<Gpus> {
        Gpus::all_in(&self.options).into_iter().next()
    }

    /// How often an option for GPUs applies, and to what.
    fn gpu_shares(&self, option: &str) -> (u32, &'static str) {
        match option {
            "--gpus" => (1, "job"),
            "--gpus-per-task" => (self.tasks(), "task"),
            _ => (self.nodes(), "node"),
        }
    }

    fn gpus(&self) -> Option<u32> {
        if self.fixed(Field::Gpus).is_some() {
            return None;
        }

        let gpus = self.gpu_request().unwrap_or_default();
        gpus.count.checked_mul(self.gpu_shares(gpus.option).0)
    }

    /// How often an option for memory applies in the whole job.
    fn memory_shares(&self, option: &str) -> Option<u64> {
        let shares = match option {
            "--mem-per-cpu" => self.cpus()?,
            "--mem-per-gpu" => self.gpus()?,
            _ => self.nodes(),
        };
        (shares > 0).then_some(shares.into())
    }

    /// `None` also for `--mem=0`, which is all that a node has.
    pub fn memory(&self) -> Option<u64> {
        let option = self.options.memory_option()?;
        let each = units::parse_bytes(self.options.get(option)?, MIB)?;

        let total = each.checked_mul(self.memory_shares(option)?)?;
        Some(total / u64::from(self.nodes())).filter(|&bytes| bytes > 0)
    }

    fn fixed(&self, field: Field) -> Option<Objection> {
        let deriving: &[&str] = match field {
            Field::Cpus => &DERIVE_CPUS,
            _ => &DERIVE_GPUS,
        };
        if let Some(option) = deriving.iter().find(|option| self.options.has(option)) {
            let reason = format!("they follow from {option}, so set that among the options");
            return Some(Objection::to(field, reason));
        }

        let is_mixed = field == Field::Gpus && Gpus::all_in(&self.options).len() > 1;
        is_mixed.then(|| Objection::to(field, "it asks for several models, or in several ways"))
    }

    /// The options that give it the `wanted` resources and keep the rest. Memory is asked for with
    /// `memory_option`.
    pub fn options_for(
        mut self,
        wanted: &Resources,
        memory_option: &str,
    ) -> Result<Options, Objection> {
        let before = self.options.clone();

        // The GPUs may be shared among the tasks, and the memory among either.
        if let Some(cpus) = wanted.cpus {
            self.set_cpus(cpus)?;
        }
        if let Some(gpus) = wanted.gpus {
            self.set_gpus(gpus)?;
        }
        if let Some(bytes) = wanted.memory {
            self.set_memory(bytes, memory_option)?;
        }

        let mut changed = self.options.beyond(&before);
        if let Some(seconds) = wanted.time {
            changed.set("--time", units::clock(seconds));
        }
        if let Some(queue) = &wanted.queue {
            changed.set("--partition", queue);
        }
        if let Some(account) = &wanted.account {
            changed.set("--account", account);
        }
        Ok(changed)
    }

    /// The options that bring it to a job's recorded `totals`, where it gives others. Those are
    /// reckoned on so many `nodes`.
    pub fn options_to_match(mut self, totals: &Resources, nodes: u32) -> Options {
        let before = self.options.clone();
        let has_those_nodes = self.pinned_nodes() == Some(nodes);
        self.reckoned_nodes = Some(nodes);

        // A total that cannot be shared out is passed over, and the job's own options stand.
        let is_blurred = BLUR_CPUS.iter().any(|option| before.has(option));
        let cpus = totals.cpus.filter(|&cpus| Some(cpus) != self.cpus());
        if let Some(cpus) = cpus.filter(|_| !is_blurred && self.fixed(Field::Cpus).is_none()) {
            _ = self.set_cpus_per_task(cpus);
        }
        if let Some(gpus) = totals.gpus.filter(|&gpus| Some(gpus) != self.gpus()) {
            _ = self.set_gpus(gpus);
        }

        let option = before.memory_option();
        let tells_memory = match option {
            // For `--mem=0`, the record has the size of some node.
            Some("--mem") => before.get("--mem") != Some("0"),
            Some("--mem-per-cpu") => self.cpus() == totals.cpus,
            Some(_) => false,
            // A site's default for each CPU would pass for that of one node.
            None => has_those_nodes,
        };
        let is_other = |bytes: &u64| Some(*bytes) != self.memory();
        if let Some(bytes) = totals.memory.filter(is_other).filter(|_| tells_memory) {
            _ = self.set_memory(bytes, option.unwrap_or("--mem"));
        }

        self.options.beyond(&before)
    }

    fn set_cpus_per_task(&mut self, cpus: u32) -> Result<(), Objection> {
        let each = share(Field::Cpus, cpus, (self.tasks(), "task"))?;

        self.options.set("--cpus-per-task", each);
        Ok(())
    }

    /// Tasks of one CPU each, as under MPI, become more or fewer. Any others keep their number.
    fn set_cpus(&mut self, cpus: u32) -> Result<(), Objection> {
        if let Some(objection) = self.fixed(Field::Cpus) {
            return Err(objection);
        }

        let tasks = self.tasks();
        let counts_tasks = self.options.has("--ntasks") || self.options.has("--ntasks-per-node");
        if tasks == 1 || self.cpus_per_task() > 1 || !counts_tasks {
            return self.set_cpus_per_task(cpus);
        }

        if self.options.has("--ntasks-per-node") {
            let each = share(Field::Cpus, cpus, (self.nodes(), "node"))?;
            self.options.set("--ntasks-per-node", each);
        }
        if self.options.has("--ntasks") {
            self.options.set("--ntasks", cpus);
        }
        Ok(())
    }

    fn set_gpus(&mut self, total: u32) -> Result<(), Objection> {
        if let Some(objection) = self.fixed(Field::Gpus) {
            return Err(objection);
        }

        let mut gpus = self.gpu_request().unwrap_or(Gpus {
            option: "--gres",
            ..Gpus::default()
        });
        gpus.count = share(Field::Gpus, total, self.gpu_shares(gpus.option))?;

        self.options.set(gpus.option, gpus.value(&self.options));
        Ok(())
    }

    /// A share is rounded down, so that all the memory of a node still fits on it.
    fn set_memory(&mut self, per_node: u64, option: &str) -> Result<(), Objection> {
        let Some(shares) = self.memory_shares(option) else {
            let reason = format!("it asks with {option}, and the number to share it by is unknown");
            return Err(Objection::to(Field::Memory, reason));
        };

        let total = per_node.saturating_mul(self.nodes().into());
        let mebibytes = (total / shares / MIB).max(1);
        self.options.set(option, values::memory(mebibytes * MIB));
        Ok(())
    }
}

/// Reads a limit of `--time`. A lone number is minutes, and what follows the days begins with hours.
fn seconds(text: &str) -> Option<u64> {
    let clock = match (text.contains('-'), text.matches(':').count()) {
        (true, 0) => format!("{text}:0:0"),
        (true, 1) | (false, 0) => format!("{text}:0"),
        _ => text.to_owned(),
    };

    units::parse_seconds(&clock).filter(|&seconds| seconds > 0)
}
