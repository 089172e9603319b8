//! The values that TORQUE and OpenPBS write alike.

use crate::model::{NodeState, Text};

/// Reads a list of states, given how many of the node's CPUs are in use. `free` means only "not
/// full", and an offline node may still run jobs.
pub fn state(words: &str, cpus_used: u32, cpus_total: u32) -> NodeState {
    let has_any = |wanted: &[&str]| words.split(',').any(|word| wanted.contains(&word.trim()));

    if has_any(&["down", "state-unknown", "Stale", "unresolvable"]) {
        NodeState::Down
    } else if has_any(&["offline"]) {
        match cpus_used {
            0 => NodeState::Drained,
            _ => NodeState::Draining,
        }
    } else if has_any(&["sleep", "provisioning", "wait-provisioning"]) {
        NodeState::Off
    } else if has_any(&["reserve", "resv-exclusive", "maintenance"]) {
        NodeState::Reserved
    } else if has_any(&["job-exclusive", "job-sharing", "busy"]) {
        NodeState::Full
    } else if has_any(&["free"]) {
        // This comes before `job-busy`, as one vnode of a host may be full and the next free.
        NodeState::by_load(cpus_used, cpus_total)
    } else if has_any(&["job-busy"]) {
        NodeState::Full
    } else {
        NodeState::Unknown
    }
}

pub fn comma_list(text: &str) -> Vec<Text> {
    text.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(Text::from)
        .collect()
}
