//! The resources that jobs ask for with `-l`, and how their amounts are written.

use crate::model::units;

/// What sites call their GPU resource, in the order in which the names are tried.
pub const GPU_NAMES: [&str; 4] = ["gpu", "gpus", "ngpus", "gpu_card"];

/// The same for memory.
pub const MEMORY_NAMES: [&str; 3] = ["h_vmem", "m_mem_free", "mem_free"];

/// A resource that jobs use up.
#[derive(Clone, Copy)]
pub struct Consumable<'a> {
    pub name: &'a str,
    /// Whether a request counts once for each slot, and not once for the job or host.
    pub is_per_slot: bool,
}

impl<'a> Consumable<'a> {
    /// Looks in the table of `qconf -sc` for a name or shortcut, in any letter case.
    pub fn find(complexes: &'a str, wanted: &str) -> Option<Self> {
        complexes.lines().find_map(|line| {
            let columns: Vec<_> = line.split_whitespace().collect();
            let [name, shortcut, _type, _relop, _requestable, consumable, ..] = columns[..] else {
                return None;
            };

            let is_wanted =
                name.eq_ignore_ascii_case(wanted) || shortcut.eq_ignore_ascii_case(wanted);
            (is_wanted && consumable != "NO").then_some(Self {
                name,
                is_per_slot: consumable == "YES",
            })
        })
    }
}

/// Reads `slots=4,gpu=2`, or `gpu=2(0 1)` for a resource map.
pub fn capacity(complex_values: &str, resource: &str) -> Option<u32> {
    complex_values
        .split([',', ' '])
        .find_map(|pair| count(pair.strip_prefix(resource)?.strip_prefix('=')?))
}

/// Reads `2`, `2.000000` or `2(0 1)`.
pub fn count(text: &str) -> Option<u32> {
    let count: f64 = text.split('(').next()?.parse().ok()?;
    Some(count as u32)
}

/// A unit in upper case is a power of 1024, and one in lower case a power of 1000.
pub fn bytes(text: &str) -> Option<u64> {
    for (suffix, power) in [('k', 1), ('m', 2), ('g', 3), ('t', 4)] {
        if let Some(number) = text.strip_suffix(suffix) {
            return units::parse_bytes(number, 1000_u64.pow(power));
        }
    }
    units::parse_bytes(text, 1)
}
