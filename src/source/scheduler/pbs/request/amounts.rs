//! A job's CPUs, GPUs and memory, which keep the form in which they were asked for.

use super::chunks::Chunks;
use crate::{
    model::{Field, Objection, Resources, Text, units},
    source::scheduler::pbs::record::Record,
};
use std::collections::BTreeMap;

const MEGABYTE: u64 = 1 << 20;

const BY_TASKS: &str = "it was asked for with -L, which hpctop leaves as it is";
const BY_NODES_AND_PROCS: &str = "it asks for both nodes and procs";
const ON_ANY_NODES: &str = "its procs may be on any number of nodes, so it has none per node";
const UNEQUAL: &str = "its nodes ask for different amounts";

/// How an OpenPBS job asks for what its nodes have. The server refuses a mixture of the two.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Style {
    /// `-l select=1:ncpus=4:mem=8gb`
    Select,
    /// `-l ncpus=4,mem=8gb`, from which the server makes the `select`.
    JobWide,
}

/// Where a request holds an amount, and under which name.
#[derive(Debug, Clone, PartialEq)]
enum Place {
    /// In each chunk.
    Chunk(Text),
    /// In a resource that is the whole job's.
    Job(Text),
    /// In a resource that is each CPU's.
    Cpu(Text),
    /// In no one place, for this reason.
    Nowhere(&'static str),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Amounts {
    chunks: Option<Chunks>,
    /// The values of the resources that the three places name.
    resources: BTreeMap<Text, String>,
    cpus: Place,
    gpus: Place,
    memory: Place,
}

impl Amounts {
    pub fn of_torque(record: &Record) -> Self {
        let has = |key: &str| record.find("Resource_List", key).is_some();
        if !record.get("L_Request").is_empty() {
            return Self::new(record, None, [(); 3].map(|()| Place::Nowhere(BY_TASKS)));
        }

        let chunks = chunks_of(record, "nodes");
        let cpus = match (&chunks, has("procs"), has("ncpus")) {
            (Some(_), true, _) => Place::Nowhere(BY_NODES_AND_PROCS),
            (None, true, _) => Place::Job("procs".into()),
            (None, false, true) => Place::Job("ncpus".into()),
            _ => Place::Chunk("ppn".into()),
        };

        let is_job_wide = has("gpus") || matches!(cpus, Place::Job(_));
        let gpus = if is_job_wide && !names(chunks.as_ref(), "gpus") {
            Place::Job("gpus".into())
        } else {
            Place::Chunk("gpus".into())
        };

        let memory = match ["mem", "pmem", "vmem", "pvmem"]
            .into_iter()
            .find(|key| has(key))
        {
            _ if record.number("Resource_List", "procs") > Some(1) => Place::Nowhere(ON_ANY_NODES),
            Some(key @ ("pmem" | "pvmem")) => Place::Cpu(key.into()),
            key => Place::Job(key.unwrap_or("mem").into()),
        };

        Self::new(record, chunks, [cpus, gpus, memory])
    }

    pub fn of_openpbs(record: &Record, gpu_resource: &str, style: Style) -> Self {
        // `nodes` stays in the record after its owner has set a `select` that differs.
        let cpus = record.number("Resource_List", "ncpus");
        let is_current = |nodes: &Chunks| cpus == Some(nodes.total("ppn", 1));

        if let Some(nodes) = chunks_of(record, "nodes").filter(is_current) {
            let gpus = if names(Some(&nodes), gpu_resource) {
                Place::Chunk(gpu_resource.into())
            } else {
                Place::Job(gpu_resource.into())
            };
            let places = [Place::Chunk("ppn".into()), gpus, Place::Job("mem".into())];
            return Self::new(record, Some(nodes), places);
        }

        let keys = ["ncpus", gpu_resource, "mem"].map(Text::from);
        match chunks_of(record, "select") {
            Some(select) if style == Style::Select => {
                Self::new(record, Some(select), keys.map(Place::Chunk))
            }
            _ => Self::new(record, None, keys.map(Place::Job)),
        }
    }

    fn new(record: &Record, chunks: Option<Chunks>, places: [Place; 3]) -> Self {
        let mut resources = BTreeMap::new();
        for place in &places {
            if let Place::Job(key) | Place::Cpu(key) = place
                && let Some(value) = record.find("Resource_List", key)
            {
                resources.insert(key.clone(), value.to_owned());
            }
        }

        let [cpus, gpus, memory] = places;
        Self {
            chunks,
            resources,
            cpus,
            gpus,
            memory,
        }
    }

    /// An OpenPBS chunk counts as a node. `None` if the job may spread over any number.
    pub fn nodes(&self) -> Option<u32> {
        let is_known = !matches!(self.memory, Place::Nowhere(_));
        is_known.then(|| self.chunk_count())
    }

    fn chunk_count(&self) -> u32 {
        self.chunks.as_ref().map_or(1, Chunks::count)
    }

    pub fn cpus(&self) -> Option<u32> {
        self.total(&self.cpus, 1)
    }

    pub fn gpus(&self) -> Option<u32> {
        self.total(&self.gpus, 0)
    }

    fn total(&self, place: &Place, default: u32) -> Option<u32> {
        match (place, &self.chunks) {
            (Place::Chunk(key), Some(chunks)) => Some(chunks.total(key, default)),
            (Place::Chunk(_), None) => Some(default),
            (Place::Job(key), _) => match self.resources.get(key) {
                Some(value) => value.parse().ok(),
                None => Some(default),
            },
            (Place::Cpu(_) | Place::Nowhere(_), _) => None,
        }
    }

    /// On each node, or on the one that asks for most.
    pub fn memory(&self) -> Option<u64> {
        match &self.memory {
            Place::Chunk(key) => {
                let values = self.chunks.as_ref()?.values(key);
                values.filter_map(|size| units::parse_bytes(size, 1)).max()
            }
            Place::Job(key) => Some(self.size(key)? / u64::from(self.chunk_count())),
            Place::Cpu(_) => self.memory_with(self.cpus()?),
            Place::Nowhere(_) => None,
        }
    }

    /// The memory on each node of a job with so many CPUs, if it asks for memory by the CPU.
    pub fn memory_with(&self, cpus: u32) -> Option<u64> {
        let Place::Cpu(key) = &self.memory else {
            return None;
        };

        let total = self.size(key)?.checked_mul(cpus.into())?;
        Some(total / u64::from(self.chunk_count()))
    }

    fn size(&self, key: &str) -> Option<u64> {
        units::parse_bytes(self.resources.get(key)?, 1)
    }

    /// The amounts that cannot be set.
    pub fn fixed(&self) -> Vec<Objection> {
        let places = [
            (Field::Memory, &self.memory),
            (Field::Cpus, &self.cpus),
            (Field::Gpus, &self.gpus),
        ];

        places
            .into_iter()
            .filter_map(|(field, place)| Some(Objection::to(field, self.why_fixed(place)?)))
            .collect()
    }

    fn why_fixed(&self, place: &Place) -> Option<&'static str> {
        match place {
            Place::Chunk(key) => (!self.chunks.as_ref()?.agree_on(key)).then_some(UNEQUAL),
            Place::Job(_) => None,
            Place::Cpu(_) => self.why_fixed(&self.cpus),
            Place::Nowhere(reason) => Some(reason),
        }
    }

    /// With the CPUs, GPUs and memory that `wanted` has.
    pub fn with(&self, wanted: &Resources) -> Result<Self, Objection> {
        let mut new = self.clone();

        if let Some(cpus) = wanted.cpus {
            new.set_total(Field::Cpus, &self.cpus, cpus)?;
        }
        if let Some(gpus) = wanted.gpus {
            new.set_total(Field::Gpus, &self.gpus, gpus)?;
        }
        // It comes last, as it may be shared among the CPUs.
        if let Some(memory) = wanted.memory {
            new.set_memory(memory)?;
        }
        Ok(new)
    }

    fn set_total(&mut self, field: Field, place: &Place, total: u32) -> Result<(), Objection> {
        if let Some(reason) = self.why_fixed(place) {
            return Err(Objection::to(field, reason));
        }

        let count = self.chunk_count();
        match place {
            Place::Chunk(_) if !total.is_multiple_of(count) => {
                let reason =
                    format!("its {count} nodes get equal shares, so give a multiple of {count}");
                return Err(Objection::to(field, reason));
            }
            Place::Chunk(key) => {
                let chunks = self.chunks.get_or_insert(Chunks::parse("nodes", "1"));
                if total == 0 && chunks.resource == "nodes" {
                    chunks.remove(key);
                } else {
                    chunks.set(key, &(total / count).to_string());
                }
            }
            Place::Job(key) => _ = self.resources.insert(key.clone(), total.to_string()),
            Place::Cpu(_) | Place::Nowhere(_) => {}
        }
        Ok(())
    }

    fn set_memory(&mut self, on_each_node: u64) -> Result<(), Objection> {
        if let Some(reason) = self.why_fixed(&self.memory) {
            return Err(Objection::to(Field::Memory, reason));
        }

        let total = on_each_node.saturating_mul(self.chunk_count().into());
        let cpus = self.cpus().unwrap_or(1).max(1);
        match (&self.memory, &mut self.chunks) {
            (Place::Chunk(key), Some(chunks)) => chunks.set(key, &size_text(on_each_node)),
            (Place::Job(key), _) => _ = self.resources.insert(key.clone(), size_text(total)),
            (Place::Cpu(key), _) => {
                let each = total.div_ceil(cpus.into());
                self.resources.insert(key.clone(), size_text(each));
            }
            (Place::Chunk(_), None) | (Place::Nowhere(_), _) => {}
        }
        Ok(())
    }

    /// Each as `-l` takes it.
    pub fn to_requests(&self) -> Vec<String> {
        let chunks = self.chunks.iter().map(Chunks::to_request);
        let resources = self.resources.iter();

        chunks
            .chain(resources.map(|(key, value)| format!("{key}={value}")))
            .collect()
    }
}

fn chunks_of(record: &Record, resource: &'static str) -> Option<Chunks> {
    let text = record.find("Resource_List", resource)?;
    Some(Chunks::parse(resource, text))
}

fn names(chunks: Option<&Chunks>, key: &str) -> bool {
    chunks.is_some_and(|chunks| chunks.values(key).next().is_some())
}

/// Rounded up to megabytes.
fn size_text(bytes: u64) -> String {
    match bytes.div_ceil(MEGABYTE) {
        megabytes if megabytes.is_multiple_of(1024) => format!("{}gb", megabytes / 1024),
        megabytes => format!("{megabytes}mb"),
    }
}
