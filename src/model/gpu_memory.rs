//! How much memory a GPU has, even where nobody has read the card.

use super::Gpu;
use super::units::{self, GIB};

/// Memory in GiB, by a word of the model's name. A model that comes in two sizes has the smaller.
const COMMON_MODELS: [(&str, u64); 27] = [
    ("k40", 12),
    ("k80", 12),
    ("p40", 24),
    ("p100", 12),
    ("v100", 16),
    ("v100s", 32),
    ("t4", 16),
    ("a2", 16),
    ("a10", 24),
    ("a16", 16),
    ("a30", 24),
    ("a40", 48),
    ("a100", 40),
    ("l4", 24),
    ("l40", 48),
    ("l40s", 48),
    ("h100", 80),
    ("h200", 141),
    ("gh200", 96),
    ("1080ti", 11),
    ("2080ti", 11),
    ("3090", 24),
    ("4090", 24),
    ("a4000", 16),
    ("a5000", 24),
    ("a6000", 48),
    ("titanrtx", 24),
];

/// A GPU's memory in bytes. It comes from the first of these that tells: a reading, the user's
/// table, a size in the model's name, and the table of common models.
pub fn memory_of(gpu: &Gpu, configured: &[(String, u64)]) -> Option<u64> {
    let measured = gpu.telemetry.as_ref().and_then(|card| card.memory_total);
    let name = gpu.model().to_lowercase();

    measured
        .or_else(|| configured_size(&name, configured))
        .or_else(|| size_in_name(&name))
        .or_else(|| common_size(&name))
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
    units::parse_bytes(size, 1)
}

fn common_size(name: &str) -> Option<u64> {
    let (_, gib) = COMMON_MODELS
        .iter()
        .find(|(model, _)| words(name).any(|word| names_model(word, model)))?;
    Some(gib * GIB)
}

/// A model may have `rtx` or `gtx` before it, as in `rtx3090`.
fn names_model(word: &str, model: &str) -> bool {
    word == model || word.trim_start_matches(['r', 'g', 't', 'x']) == model
}

fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::GpuStatus;

    #[test]
    fn memory_by_name() {
        let gib = |kind: &str| {
            let gpu = Gpu {
                node: Default::default(),
                index: None,
                kind: kind.into(),
                status: GpuStatus::Free,
                obstacle: None,
                telemetry: None,
                jobs: vec![],
                scheduled: true,
                preemptible: None,
            };
            memory_of(&gpu, &[("p100".into(), 16 << 30)]).map(|size| size >> 30)
        };

        for (kind, expected) in [
            ("v100-32g", Some(32)),
            ("a100_3g.20gb", Some(20)),
            ("a100", Some(40)),
            ("a10", Some(24)),
            ("rtx3090", Some(24)),
            ("t4", Some(16)),
            ("p100", Some(16)),
            ("mystery", None),
            ("", None),
        ] {
            assert_eq!(gib(kind), expected, "{kind}");
        }
    }
}
