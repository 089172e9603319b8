//! One machine of a cluster.

use super::{Telemetry, Text, units};
use std::sync::Arc;

pub type Nodes = Arc<Vec<Arc<Node>>>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum NodeState {
    Idle,
    Mixed,
    Full,
    Draining,
    Drained,
    Reserved,
    Down,
    Off,
    #[default]
    Unknown,
}

impl NodeState {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The state of a healthy node.
    pub fn by_load(used: u32, total: u32) -> Self {
        match used {
            0 => Self::Idle,
            _ if used < total => Self::Mixed,
            _ => Self::Full,
        }
    }
}

/// A node's GPUs of one model, as its scheduler counts them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GpuGroup {
    pub model: Text,
    pub total: u32,
    pub used: Option<u32>,
    /// The device numbers of those in use, where the scheduler gives them.
    pub devices: Vec<u32>,
}

impl GpuGroup {
    /// The most GPUs that a node is believed to have of one model.
    pub const MAX: u32 = 1024;
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    pub name: Text,
    pub state: NodeState,
    pub native_state: Text,
    pub reason: Text,
    pub queues: Vec<Text>,
    pub features: Vec<Text>,
    pub cpus_total: Option<u32>,
    pub cpus_used: Option<u32>,
    pub memory_total: Option<u64>,
    pub memory_used: Option<u64>,
    pub load: Option<f32>,
    pub gpus: Vec<GpuGroup>,
    /// Readings that the scheduler itself reports.
    pub telemetry: Vec<Arc<Telemetry>>,
    /// What is left on it is promised to a waiting job.
    pub promised: bool,
}

impl Node {
    pub fn gpus_total(&self) -> u32 {
        self.gpus
            .iter()
            .map(|group| group.total)
            .fold(0, u32::saturating_add)
    }

    pub fn gpus_used(&self) -> Option<u32> {
        self.gpus
            .iter()
            .try_fold(0u32, |sum, group| Some(sum.saturating_add(group.used?)))
    }

    /// `1/2 v100, 0/2 t4`.
    pub fn gpu_summary(&self) -> String {
        let group = |group: &GpuGroup| {
            format!(
                "{} {}",
                units::of(group.used, Some(group.total), |count| count.to_string()),
                group.model
            )
        };
        self.gpus
            .iter()
            .map(group)
            .collect::<Vec<_>>()
            .join(", ")
            .trim_end()
            .to_owned()
    }

    pub fn cpu_share(&self) -> Option<f64> {
        Some(f64::from(self.cpus_used?) / f64::from(self.cpus_total.filter(|&total| total > 0)?))
    }

    /// Why no job can start here now.
    pub fn obstacle(&self) -> Option<&'static str> {
        fn spent<T: PartialOrd>(used: Option<T>, total: Option<T>) -> bool {
            used.zip(total).is_some_and(|(used, total)| used >= total)
        }
        match self.state {
            NodeState::Idle | NodeState::Mixed if self.promised => {
                Some("planned for a waiting job")
            }
            NodeState::Idle | NodeState::Mixed if spent(self.cpus_used, self.cpus_total) => {
                Some("no CPU left")
            }
            NodeState::Idle | NodeState::Mixed if spent(self.memory_used, self.memory_total) => {
                Some("no memory left")
            }
            NodeState::Idle | NodeState::Mixed => None,
            other => Some(other.name()),
        }
    }

    pub fn cpus_free(&self) -> u32 {
        match self.obstacle() {
            None => self
                .cpus_total
                .unwrap_or(0)
                .saturating_sub(self.cpus_used.unwrap_or(u32::MAX)),
            Some(_) => 0,
        }
    }
}
