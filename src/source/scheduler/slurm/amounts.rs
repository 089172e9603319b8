//! What a rerun and a modification both need to know of a job's CPUs, memory and GPUs.

use crate::model::{Field, Objection, text};

/// What each of the job's `parts` gets of `total`. It has at least one.
pub fn share(field: Field, total: u32, (parts, part): (u32, &str)) -> Result<u32, Objection> {
    if total.is_multiple_of(parts) {
        return Ok(total / parts);
    }

    let has = text::count(parts, part);
    let why = format!("the job has {has}, so give a multiple of {parts}");
    Err(Objection::to(field, why))
}

/// Whether a job's memory follows its GPUs, from its record's `MinMemoryNode` and `list` of each key.
///
/// A site's `DefMemPerGPU` shows in `MemPerTres` too, even where the job's own `--mem` overrides it.
/// From 21.08 it is known by its lack of a prefix. Where it counts, Slurm clears the other memory.
pub fn is_memory_per_gpu<'a>(per_node: &str, list: impl Fn(&str) -> &'a str) -> bool {
    let has_prefix = |key: &str| list(key).contains("gres");
    let requests = ["TresPerNode", "TresPerJob", "TresPerTask", "TresPerSocket"];

    let is_default = !has_prefix("MemPerTres") && requests.into_iter().any(has_prefix);
    let is_overridden = is_default && per_node != "0";
    !list("MemPerTres").is_empty() && !is_overridden
}
