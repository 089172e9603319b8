//! How a job asks for its CPUs, memory and GPUs, and the settings that change the amounts but not
//! the manner.

use crate::{
    model::{Field, Objection, Resources, Text},
    source::scheduler::slurm::{
        amounts::share,
        fields::MIB,
        gres::{self, JobGpus, Request},
    },
};

/// In bytes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum MemoryPer {
    /// 0 asks for all that a node has.
    Node(u64),
    Cpu(u64),
    Gpu,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Shape {
    /// The fewest that will do, and at least 1.
    pub nodes: u32,
    /// It may get more nodes than that.
    pub may_spread: bool,
    /// At least 1.
    pub tasks: u32,
    /// 0 if it does not say.
    pub tasks_per_node: u32,
    pub cpus: u32,
    pub cpus_per_task: u32,
    /// The fewest that each of its nodes must give it.
    pub cpus_per_node: u32,
    pub has_cpus_per_gpu: bool,
    pub memory: MemoryPer,
    /// Lists such as `gres/gpu:v100:2`, as this release spells them.
    pub per_node: Text,
    pub per_job: Text,
    pub per_task: Text,
    pub per_socket: Text,
}

/// What a count of GPUs applies to.
#[derive(Clone, Copy, PartialEq)]
enum GpusPer {
    Node,
    Job,
    Task,
}

impl Shape {
    pub fn node_count(&self) -> Option<u32> {
        (!self.may_spread).then_some(self.nodes)
    }

    /// `None` if that depends on the nodes that it gets.
    pub fn memory_per_node(&self) -> Option<u64> {
        let bytes = match self.memory {
            MemoryPer::Node(bytes) => bytes,
            MemoryPer::Cpu(_) => self.memory_with(self.cpus)?,
            MemoryPer::Gpu => return None,
        };

        (bytes > 0).then_some(bytes)
    }

    /// On each node. `None` unless its memory follows from its `cpus`.
    pub fn memory_with(&self, cpus: u32) -> Option<u64> {
        match self.memory {
            MemoryPer::Cpu(bytes) => Some(bytes.saturating_mul(self.cpus_on_a_node(cpus)?)),
            MemoryPer::Node(_) | MemoryPer::Gpu => None,
        }
    }

    /// `None` if their number depends on the nodes that it gets.
    pub fn gpus(&self) -> Option<JobGpus> {
        if gres::gpu_entries(&self.per_socket) > 0 {
            return None;
        }

        let requests = [
            Request::new(&self.per_node, self.nodes),
            Request::new(&self.per_job, 1),
            Request::new(&self.per_task, self.tasks),
        ];
        Some(gres::of_job("", &requests))
    }

    /// The amounts that cannot be set without changing the manner.
    pub fn fixed(&self) -> Vec<Objection> {
        let mut fixed = Vec::new();

        if self.memory == MemoryPer::Gpu {
            let why = "the job asks for memory for each GPU, so its memory follows its GPUs";
            fixed.push(Objection::to(Field::Memory, why));
        }
        if self.has_cpus_per_gpu {
            let why = "the job asks for CPUs for each GPU, so its CPUs follow its GPUs";
            fixed.push(Objection::to(Field::Cpus, why));
        }
        if self.gpus_per().is_none() {
            let why = "the job asks for GPUs by socket, or in several ways at once";
            fixed.push(Objection::to(Field::Gpus, why));
        }
        fixed
    }

    /// The `KEY=VALUE` words that give the job the CPUs, memory and GPUs in `wanted`.
    pub fn settings(&self, wanted: &Resources) -> Result<Vec<String>, Objection> {
        let mut settings = Vec::new();
        let mut per_task = self.per_task.to_string();

        if let Some(cpus) = wanted.cpus {
            // The number of tasks stays: before 24.11, the script would still be told the old one.
            let each = share(Field::Cpus, cpus, (self.tasks, "task"))?;
            settings.push(format!("NumCPUs={cpus}"));
            settings.push(format!("CPUsPerTask={each}"));
            settings.push(format!("MinCPUsNode={}", self.least_per_node(cpus, each)));

            // From 23.11, `--cpus-per-task` is recorded there too.
            per_task = gres::with_count(&per_task, "cpu", each);
        }

        settings.extend(self.memory_setting(wanted));

        if let Some(gpus) = wanted.gpus {
            // Slurm accepts a count of 0 and shows it, but the job still gets its GPUs.
            if gpus == 0 {
                let why = "Slurm cannot take all of a job's GPUs away. Submit it again without";
                return Err(Objection::to(Field::Gpus, why));
            }

            match self.gpus_per() {
                Some(GpusPer::Node) => {
                    let each = share(Field::Gpus, gpus, (self.nodes, "node"))?;
                    settings.push(format!("Gres={}", gres::with_gpus(&self.per_node, each)));
                }
                Some(GpusPer::Job) => {
                    let list = gres::with_count(&self.per_job, "gpu", gpus);
                    settings.push(format!("TresPerJob={list}"));
                }
                Some(GpusPer::Task) => {
                    let each = share(Field::Gpus, gpus, (self.tasks, "task"))?;
                    per_task = gres::with_count(&per_task, "gpu", each);
                }
                None => {
                    return Err(Objection::to(
                        Field::Gpus,
                        "they cannot be set for this job",
                    ));
                }
            }
        }

        if per_task != self.per_task {
            settings.push(format!("TresPerTask={per_task}"));
        }
        Ok(settings)
    }

    /// `sbatch` leaves these options in the job's environment, which no update reaches, and `srun`
    /// obeys them. It leaves no `--gres`, but the record does not tell that from `--gpus-per-node`.
    pub fn caveat_on_steps(&self, gpus: u32) -> Option<String> {
        let is_fewer = gpus < self.gpus()?.count;

        let (condition, option) = match self.gpus_per()? {
            GpusPer::Job => ("An", "--gpus"),
            GpusPer::Task => ("An", "--gpus-per-task"),
            GpusPer::Node if is_fewer => ("Unless it asked with --gres, an", "--gpus-per-node"),
            GpusPer::Node => return None,
        };
        let effect = if is_fewer { "fail" } else { "use no more" };

        Some(format!(
            "{condition} srun in its script will still ask for the old {option}, and so {effect}."
        ))
    }

    /// How many of `cpus` lie on its fullest node, if the request settles that.
    fn cpus_on_a_node(&self, cpus: u32) -> Option<u64> {
        let on_a_node = match self.tasks_per_node {
            0 => cpus.div_ceil(self.node_count()?),
            tasks => (cpus / self.tasks).saturating_mul(tasks.min(self.tasks)),
        };

        Some(on_a_node.max(1).into())
    }

    /// Slurm works this minimum out only on submission. One that the user gave is kept if it fits.
    fn least_per_node(&self, cpus: u32, per_task: u32) -> u32 {
        let tasks_on_a_node = self.tasks_per_node.clamp(1, self.tasks);
        let needed = per_task.saturating_mul(tasks_on_a_node);
        let was_given = self.cpus_per_node > self.cpus_per_task.saturating_mul(tasks_on_a_node);

        if was_given {
            self.cpus_per_node.min(cpus / self.nodes).max(needed)
        } else {
            needed
        }
    }

    fn memory_setting(&self, wanted: &Resources) -> Option<String> {
        let cpus_on_a_node = self.cpus_on_a_node(wanted.cpus.unwrap_or(self.cpus));

        match (self.memory, wanted.memory, cpus_on_a_node) {
            (MemoryPer::Cpu(_), Some(bytes), Some(cpus)) => {
                Some(format!("MinMemoryCPU={}", bytes.div_ceil(cpus * MIB)))
            }
            (_, Some(bytes), _) => Some(format!("MinMemoryNode={}", bytes.div_ceil(MIB))),
            // Unless it is told again, Slurm goes on showing the total for the old CPUs.
            (MemoryPer::Cpu(bytes), None, _) if wanted.cpus.is_some() => {
                Some(format!("MinMemoryCPU={}", bytes.div_ceil(MIB)))
            }
            (_, None, _) => None,
        }
    }

    /// `None` unless one count holds all its GPUs. A job that has none gets them on each node.
    fn gpus_per(&self) -> Option<GpusPer> {
        let lists = [
            &self.per_node,
            &self.per_job,
            &self.per_task,
            &self.per_socket,
        ];

        match lists.map(|list| gres::gpu_entries(list)) {
            [0 | 1, 0, 0, 0] => Some(GpusPer::Node),
            [0, 1, 0, 0] => Some(GpusPer::Job),
            [0, 0, 1, 0] => Some(GpusPer::Task),
            _ => None,
        }
    }
}
