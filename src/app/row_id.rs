//! What a row is, whatever its position.

use crate::model::{Gpu, HostId, Text, Time};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum RowId {
    /// A job or an array by its id, or anything else by its name.
    Named(HostId, Text),
    /// A run whose id a later one has too, by when it ended.
    EarlierRun(HostId, Text, Option<Time>),
    /// Jobs that have this in common, on one host or on any.
    Group(Option<HostId>, Text),
    Gpu(GpuId),
}

impl RowId {
    pub fn name(&self) -> &str {
        match self {
            Self::Named(_, name) | Self::EarlierRun(_, name, _) | Self::Group(_, name) => name,
            Self::Gpu(gpu) => &gpu.node,
        }
    }

    /// The host that the row is from, unless it spans several.
    pub fn host(&self) -> Option<HostId> {
        match self {
            Self::Named(host, _) | Self::EarlierRun(host, ..) => Some(*host),
            Self::Gpu(gpu) => Some(gpu.host),
            Self::Group(host, _) => *host,
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Gpu(ours), Self::Gpu(theirs)) => ours.is_same(theirs),
            _ => self == other,
        }
    }
}

/// One GPU, by the best that is known of it. Telemetry comes and goes, and some schedulers number
/// no devices.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct GpuId {
    pub host: HostId,
    node: Text,
    kind: Text,
    /// Empty without telemetry.
    uuid: Text,
    index: Option<u32>,
    /// The job that holds it, which is all that tells two unnumbered GPUs of a node apart.
    holder: Option<Text>,
}

impl GpuId {
    pub fn of(host: HostId, gpu: &Gpu) -> Self {
        let uuid = gpu
            .telemetry
            .as_ref()
            .map(|telemetry| telemetry.uuid.clone());

        Self {
            host,
            node: gpu.node.name.clone(),
            kind: gpu.kind.clone(),
            uuid: uuid.unwrap_or_default(),
            index: gpu.index,
            holder: gpu.jobs.first().map(|job| job.id.clone()),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        if self.host != other.host || self.node != other.node {
            return false;
        }

        if !self.uuid.is_empty() && !other.uuid.is_empty() {
            return self.uuid == other.uuid;
        }

        match (self.index, other.index) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.kind == other.kind && self.holder == other.holder,
        }
    }
}
