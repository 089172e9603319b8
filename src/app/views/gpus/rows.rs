//! The rows of the two tables of GPUs: pools, and single devices.

use crate::{
    app::{GpuId, RowId, table::Rows, typed_filter::TypedFilter},
    model::{Gpu, GpuPool, GpuStatus, HostId, Inventory, Time},
    poll::Snapshot,
};
use compact_str::format_compact;
use std::{cmp::Reverse, sync::Arc};

/// A place in one of the lists of a host's inventory.
#[derive(Debug, Clone, Copy)]
struct Place {
    host: HostId,
    index: usize,
}

fn inventories(hosts: &[Arc<Snapshot>]) -> Vec<Arc<Inventory>> {
    hosts.iter().map(|host| host.inventory.clone()).collect()
}

#[derive(Debug, Clone, Copy)]
pub struct PoolRow<'a> {
    pub host: HostId,
    pub pool: &'a GpuPool,
    /// A GPU on the node that has the most free.
    pub best: &'a Gpu,
}

/// Counts of some of one host's GPUs.
#[derive(Debug, Clone, Copy, Default)]
pub struct GpuTotals {
    pub free: u32,
    pub idle: u32,
    /// The host has GPUs, though perhaps none that is counted here.
    pub has_gpus: bool,
}

impl GpuTotals {
    pub fn of_all(inventory: &Inventory) -> Self {
        Self {
            free: inventory.count(GpuStatus::Free),
            idle: inventory.count(GpuStatus::Idle),
            has_gpus: !inventory.gpus.is_empty(),
        }
    }

    fn of_some(inventory: &Inventory, gpus: &[&Gpu]) -> Self {
        let count = |status| gpus.iter().filter(|gpu| gpu.status == status).count() as u32;

        Self {
            free: count(GpuStatus::Free),
            idle: count(GpuStatus::Idle),
            has_gpus: !inventory.gpus.is_empty(),
        }
    }
}

/// The GPUs by queue and model. The pools that have one free come first.
#[derive(Debug, Default)]
pub struct PoolRows {
    inventories: Vec<Arc<Inventory>>,
    places: Vec<Place>,
    /// Of the GPUs that the filter accepts, by host.
    totals: Vec<GpuTotals>,
}

impl PoolRows {
    pub fn totals(&self) -> &[GpuTotals] {
        &self.totals
    }

    pub fn get(&self, row: usize) -> Option<PoolRow<'_>> {
        let place = self.places.get(row)?;
        let inventory = &self.inventories[place.host];
        let pool = &inventory.by_queue[place.index];

        Some(PoolRow {
            host: place.host,
            pool,
            best: &inventory.gpus[pool.best.first_gpu],
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = PoolRow<'_>> {
        (0..self.places.len()).filter_map(|row| self.get(row))
    }
}

fn belongs_to(gpu: &Gpu, pool: &GpuPool) -> bool {
    let is_in_queue = || pool.queue.is_empty() || gpu.node.queues.contains(&pool.queue);

    gpu.label() == pool.label && is_in_queue()
}

impl Rows for PoolRows {
    type Query = ();

    /// A pool shows if the filter accepts any of its GPUs.
    fn build(hosts: &[Arc<Snapshot>], filter: &TypedFilter, (): &()) -> Self {
        let mut places = Vec::new();
        let mut totals = Vec::new();

        for (host, snapshot) in HostId::each(hosts) {
            let gpus = &snapshot.inventory.gpus;
            let accepted: Vec<&Gpu> = gpus
                .iter()
                .filter(|&gpu| filter.accepts(snapshot.name(), gpu))
                .collect();
            let accepts_all = accepted.len() == gpus.len();
            totals.push(GpuTotals::of_some(&snapshot.inventory, &accepted));

            for (index, pool) in snapshot.inventory.by_queue.iter().enumerate() {
                if accepts_all || accepted.iter().any(|gpu| belongs_to(gpu, pool)) {
                    places.push(Place { host, index });
                }
            }
        }

        places.sort_by_key(|place| {
            let pool = &hosts[place.host].inventory.by_queue[place.index];
            pool.count(GpuStatus::Free) == 0
        });

        Self {
            inventories: inventories(hosts),
            places,
            totals,
        }
    }

    fn count(&self) -> usize {
        self.places.len()
    }

    fn id(&self, row: usize) -> Option<RowId> {
        let PoolRow { host, pool, .. } = self.get(row)?;
        let name = format_compact!("{} {}", pool.queue, pool.label);

        Some(RowId::Named(host, name))
    }

    fn has_same_input(old: &Snapshot, new: &Snapshot, (): &()) -> bool {
        Arc::ptr_eq(&old.inventory, &new.inventory)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Devices {
    #[default]
    All,
    /// Those that are held and do nothing, the longest idle first.
    Idle,
}

#[derive(Debug, Default)]
pub struct DeviceRows {
    inventories: Vec<Arc<Inventory>>,
    places: Vec<Place>,
}

impl DeviceRows {
    pub fn get(&self, row: usize) -> Option<(HostId, &Gpu)> {
        let place = self.places.get(row)?;

        Some((place.host, &self.inventories[place.host].gpus[place.index]))
    }
}

impl Rows for DeviceRows {
    type Query = Devices;

    fn build(hosts: &[Arc<Snapshot>], filter: &TypedFilter, &wanted: &Devices) -> Self {
        let mut places = Vec::new();

        for (host, snapshot) in HostId::each(hosts) {
            for (index, gpu) in snapshot.inventory.gpus.iter().enumerate() {
                let is_wanted = wanted == Devices::All || gpu.status == GpuStatus::Idle;
                if is_wanted && filter.accepts(snapshot.name(), gpu) {
                    places.push(Place { host, index });
                }
            }
        }

        if wanted == Devices::Idle {
            // Any moment to come gives the same order, so the rows need no clock.
            const FAR_AHEAD: Time = u32::MAX as Time;

            places.sort_by_key(|place| {
                let snapshot = &hosts[place.host];
                let gpu = &snapshot.inventory.gpus[place.index];
                Reverse(gpu.idle_seconds(snapshot.clock(FAR_AHEAD)))
            });
        }

        Self {
            inventories: inventories(hosts),
            places,
        }
    }

    fn count(&self) -> usize {
        self.places.len()
    }

    fn id(&self, row: usize) -> Option<RowId> {
        let (host, gpu) = self.get(row)?;

        Some(RowId::Gpu(GpuId::of(host, gpu)))
    }

    fn has_same_input(old: &Snapshot, new: &Snapshot, _wanted: &Devices) -> bool {
        Arc::ptr_eq(&old.inventory, &new.inventory)
    }
}
