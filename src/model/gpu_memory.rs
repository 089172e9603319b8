//! How much memory a GPU has, even where nobody has read the card.

use super::units::{self, GIB};
use super::{Gpu, GpuGroup, Node, Text};
use foldhash::HashMap;
use std::sync::Arc;

/// Memory in GiB, by a part of the model's name. A model that comes in two sizes has the smaller.
const COMMON_MODELS: &[(&str, u64)] = &[
    ("k20", 5),
    ("k20m", 5),
    ("k20x", 6),
    ("k20xm", 6),
    ("k40", 12),
    ("k40m", 12),
    ("k80", 12),
    ("m40", 12),
    ("p40", 24),
    ("p100", 12),
    ("v100", 16),
    ("v100s", 32),
    ("t4", 16),
    ("a2", 16),
    ("a10", 24),
    ("a10g", 24),
    ("a16", 16),
    ("a30", 24),
    ("a40", 48),
    ("a100", 40),
    ("a800", 40),
    ("l4", 24),
    ("l20", 48),
    ("l40", 48),
    ("l40s", 48),
    ("h20", 96),
    ("h100", 80),
    ("h100nvl", 94),
    ("h800", 80),
    ("h200", 141),
    ("gh200", 96),
    ("b200", 180),
    ("b300", 270),
    ("gb10", 128),
    ("gb200", 186),
    ("gb300", 279),
    ("1080ti", 11),
    ("2080ti", 11),
    ("3090", 24),
    ("4090", 24),
    ("5090", 32),
    ("a4000", 16),
    ("a5000", 24),
    ("a6000", 48),
    ("rtx8000", 48),
    ("5000ada", 32),
    ("6000ada", 48),
    ("pro6000", 96),
    ("titanrtx", 24),
    ("mi100", 32),
    ("mi210", 64),
    ("mi250", 64),
    ("mi250x", 64),
    ("mi300a", 128),
    ("mi300x", 192),
];

/// A model's name can be spread over this many words, as in `RTX 2080 Ti`.
const MOST_WORDS: usize = 3;

/// A GH200 is named after its processor's memory if that is one of these sizes.
const GRACE_SIZES: [&str; 3] = ["120gb", "240gb", "480gb"];

/// A GPU's memory in bytes. It comes from the first of these that tells: a reading, the user's
/// table, the scheduler, a size in the model's name, the readings of its siblings, and the table of
/// common models.
pub fn memory_of(gpu: &Gpu, configured: &[(String, u64)]) -> Option<u64> {
    let name = gpu.model().to_lowercase();

    measured_size(gpu)
        .or_else(|| configured_size(&name, configured))
        .or(gpu.node.gpu_memory)
        .or_else(|| size_in_name(&name))
        .or(gpu.sibling_memory)
        .or_else(|| common_size(&name))
}

impl GpuGroup {
    /// Whether a word such as a node's property names a model of GPU.
    pub fn is_model_name(word: &str) -> bool {
        common_size(&word.to_lowercase()).is_some()
    }
}

/// Gives each GPU the least memory that was measured on its siblings. Those are the GPUs of its
/// type on its node or, failing that, on nodes with the same features: one type can come in two
/// sizes, which a site then tells apart by a feature.
pub(super) fn learn_from_siblings(gpus: &mut [Gpu]) {
    let mut sizes_by_type = HashMap::<Text, Vec<(Arc<Node>, u64)>>::default();
    for gpu in gpus.iter() {
        if let Some(size) = measured_size(gpu) {
            let sizes = sizes_by_type.entry(gpu.kind.clone()).or_default();
            sizes.push((gpu.node.clone(), size));
        }
    }

    for on_node in gpus.chunk_by_mut(|a, b| Arc::ptr_eq(&a.node, &b.node) && a.kind == b.kind) {
        let Some(sizes) = sizes_by_type.get(&on_node[0].kind) else {
            continue;
        };

        let size = size_of_siblings(&on_node[0], sizes);
        for gpu in on_node.iter_mut().filter(|gpu| gpu.telemetry.is_none()) {
            gpu.sibling_memory = size;
        }
    }
}

/// `sizes` were measured on GPUs of the same type as `gpu`.
fn size_of_siblings(gpu: &Gpu, sizes: &[(Arc<Node>, u64)]) -> Option<u64> {
    let least = |is_sibling: &dyn Fn(&Node) -> bool| {
        let of_siblings = sizes.iter().filter(|(node, _)| is_sibling(node));
        of_siblings.map(|&(_, size)| size).min()
    };

    let on_its_node = least(&|node| node.name == gpu.node.name);
    // GPUs without a type may be of any model on another node.
    if on_its_node.is_some() || gpu.kind.is_empty() {
        return on_its_node;
    }

    least(&|node| node.features == gpu.node.features)
}

fn measured_size(gpu: &Gpu) -> Option<u64> {
    let card = gpu.telemetry.as_ref()?;

    // What a scheduler hands out is then a slice, and the reading is of the whole card.
    let is_slice = !card.slices.is_empty() && !gpu.kind.is_empty();
    card.memory_total.filter(|_| !is_slice)
}

/// The longest match wins, so that `a100` is not taken for `a10`.
fn configured_size(name: &str, configured: &[(String, u64)]) -> Option<u64> {
    let (_, size) = configured
        .iter()
        .filter(|(model, _)| name.contains(model))
        .max_by_key(|(model, _)| model.len())?;
    Some(*size)
}

/// The search starts at the end, since in a MIG slice such as `3g.20gb` the size comes last.
fn size_in_name(name: &str) -> Option<u64> {
    let size = words(name).rfind(|word| word.ends_with('g') || word.ends_with("gb"))?;
    if name.contains("gh200") && GRACE_SIZES.contains(&size) {
        return None;
    }

    units::parse_bytes(size, 1)
}

/// The longest match wins, so that `h100_nvl` is not taken for `h100`.
fn common_size(name: &str) -> Option<u64> {
    let words: Vec<_> = words(name).collect();
    let phrases: Vec<_> = (1..=MOST_WORDS)
        .flat_map(|length| words.windows(length))
        .map(<[&str]>::concat)
        .collect();

    let (_, gib) = COMMON_MODELS
        .iter()
        .filter(|(model, _)| phrases.iter().any(|phrase| names_model(phrase, model)))
        .max_by_key(|(model, _)| model.len())?;
    Some(gib * GIB)
}

/// A model may have `rtx` or `gtx` before it, as in `rtx3090`.
fn names_model(phrase: &str, model: &str) -> bool {
    matches!(phrase.strip_suffix(model), Some("" | "rtx" | "gtx"))
}

fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests;
