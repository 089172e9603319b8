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
