//! Looks up which devices the running GPU jobs hold, where the listing does not say.

use super::{Lookup, Session, Snapshot};
use crate::model::{Job, JobState, Placement, Text};
use foldhash::HashMap;
use std::sync::Arc;

/// How many jobs are looked up in one round. Each is one small call.
const MAX_LOOKUPS: usize = 24;

/// The running GPU jobs whose devices are not yet known and worth looking up: those on measured
/// nodes, as mine are, and all of them if there are few.
pub fn unplaced_jobs(snapshot: &Snapshot) -> Vec<Arc<Job>> {
    let inventory = &snapshot.inventory;
    if inventory.gpus.is_empty() {
        return Vec::new();
    }

    let holders = || {
        snapshot.known_jobs().filter(|job| {
            job.state == JobState::Running && job.uses_gpus() && job.placements.is_empty()
        })
    };
    let are_few = holders().nth(MAX_LOOKUPS).is_none();

    let is_measured = |node: &Text| inventory.with_readings().any(|gpu| gpu.node.name == *node);
    let is_on_measured_node =
        |job: &Job| !inventory.measured.is_empty() && job.node_names().iter().any(is_measured);

    holders()
        .filter(|job| !snapshot.placements.contains_key(&job.id))
        .filter(|job| are_few || is_on_measured_node(job))
        .take(MAX_LOOKUPS)
        .cloned()
        .collect()
}

impl Session {
    pub async fn read_placements(&self) {
        let Ok(scheduler) = self.scheduler() else {
            return;
        };

        let snapshot = self.store.snapshot();
        let unplaced = unplaced_jobs(&snapshot);
        if unplaced.is_empty() && snapshot.placements.is_empty() {
            return;
        }

        let mut placements = placements_still_held(&snapshot);
        for job in unplaced {
            // A job is asked about once, even if that fails.
            let found = match scheduler.placements(&job).await {
                Ok(found) => found,
                Err(error) => {
                    let doubt = format!("which GPUs job {} holds is unknown: {error}", job.id);
                    self.store.set_doubt(Lookup::Placements, Some(doubt));
                    Vec::new()
                }
            };
            placements.insert(job.id.clone(), found);
        }

        if placements.values().all(|found| !found.is_empty()) {
            self.store.set_doubt(Lookup::Placements, None);
        }

        if placements != *snapshot.placements {
            self.store
                .change(|snapshot| snapshot.placements = Arc::new(placements));
            self.store.update_inventory_and_loads();
        }
    }
}

/// Leaves out a job that was requeued, as it may next run elsewhere.
fn placements_still_held(snapshot: &Snapshot) -> HashMap<Text, Vec<Placement>> {
    let mut held = HashMap::default();

    for job in snapshot.known_jobs() {
        if job.state.is_started()
            && let Some(placements) = snapshot.placements.get(&job.id)
        {
            held.insert(job.id.clone(), placements.clone());
        }
    }
    held
}
