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

/// As [`bytes`] reads it, rounded up to a mebibyte. Older releases know no unit above `G`.
pub fn size(bytes: u64) -> String {
    let mebibytes = bytes.div_ceil(1 << 20);

    if mebibytes.is_multiple_of(1024) {
        format!("{}G", mebibytes / 1024)
    } else {
        format!("{mebibytes}M")
    }
}

/// The GPUs that a request comes to if it counts so many `times`. It can be a fraction, and can
/// name devices as in `2(0 1)`.
pub fn gpus(request: &str, times: u32) -> Option<u32> {
    let requested: f64 = request.split('(').next()?.parse().ok()?;
    Some((requested * f64::from(times)).ceil() as u32)
}

/// Names and values as the list of `-l`, or why they cannot be written so.
pub fn list(requests: &[(String, String)]) -> Result<String, String> {
    let mut pairs = Vec::new();

    for (name, value) in requests {
        if value.is_empty() || value.contains([',', ' ']) {
            return Err(format!("its request for {name} cannot be given again"));
        }
        pairs.push(format!("{name}={value}"));
    }

    Ok(pairs.join(","))
}
