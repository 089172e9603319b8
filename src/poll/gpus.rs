//! Readings from a host's own cards and from its compute nodes.

use super::{
    Demand, Need, Reading, Session, Snapshot,
    pace::{interval, seconds},
    sources::Sources,
};
use crate::{
    config::GpuNodes,
    model::{Job, JobState, NodeState, Telemetry, Text},
    source::{self, GpuReader, Partial},
};
use foldhash::{HashMap, HashSet};
use std::{sync::Arc, time::Duration};
use tokio::task::{AbortHandle, JoinSet};

/// How many compute nodes of one host are read at once.
const MAX_NODES: usize = 32;

/// A compute node to read, and the job of the login's own that gives the right to enter it.
pub type Visit = (Text, Option<Arc<Job>>);

impl Session {
    pub(super) fn visits(&self, shown: bool) -> Vec<Visit> {
        let (snapshot, about) = (self.store.snapshot(), &self.site.about);
        let own = |job: &&Arc<Job>| {
            job.state == JobState::Running && job.uses_gpus() && job.user == about.user
        };
        let jobs = snapshot
            .mine
            .value
            .iter()
            .flat_map(|jobs| jobs.iter())
            .filter(own);
        let mine = jobs.flat_map(|job| {
            job.node_names()
                .into_iter()
                .map(move |node| (node, Some(job.clone())))
        });
        let nodes = snapshot
            .nodes
            .value
            .iter()
            .flat_map(|nodes| nodes.iter())
            .filter(|_| shown && snapshot.host.gpu_nodes == GpuNodes::All);
        let others = nodes
            .filter(|node| {
                !node.gpus.is_empty() && ![NodeState::Down, NodeState::Off].contains(&node.state)
            })
            .map(|node| (node.name.clone(), None));
        let mut seen: HashSet<Text> = about
            .hostname
            .split('.')
            .take(1)
            .chain(["localhost"])
            .map(Text::from)
            .collect();
        let is_far = self
            .scheduler()
            .is_ok_and(|scheduler| !scheduler.nodes_are_near());
        let limit = if is_far || snapshot.host.gpu_nodes == GpuNodes::None {
            0
        } else {
            MAX_NODES
        };
        mine.chain(others)
            .filter(|(node, _)| seen.insert(node.clone()))
            .take(limit)
            .collect()
    }

    /// A refusal is recorded, and leaves the node unmeasured.
    pub(super) async fn enter(&self, (node, job): &Visit) -> Option<Box<dyn GpuReader>> {
        let fallback = job
            .as_ref()
            .and_then(|job| self.scheduler().ok()?.way_into(job, node));
        let reader = self.site.machine.node_gpu_reader(node, fallback).await;
        reader
            .map_err(|error| self.record_cards(Some(node), Err(error)))
            .ok()
    }

    /// Says whether the machine answered with cards. `node` is `None` for the host's own.
    pub(super) async fn read_cards(
        &self,
        reader: &mut dyn GpuReader,
        node: Option<&Text>,
    ) -> source::Result<bool> {
        let result = reader.read().await;
        let found = result
            .as_ref()
            .map(|cards| !cards.value.is_empty())
            .map_err(Clone::clone);
        self.record_cards(node, result);
        found
    }

    fn record_cards(&self, node: Option<&Text>, result: source::Result<Partial<Vec<Telemetry>>>) {
        let (snapshot, now) = (self.store.snapshot(), self.host_time());
        let last = node.map_or(Some(&snapshot.telemetry), |node| {
            snapshot.node_telemetry.get(node)
        });
        // Nobody knows what a card did while it was not watched.
        let earlier = last
            .filter(|last| last.age(self.store.now()) < Some(120))
            .and_then(|last| last.value.as_deref())
            .unwrap_or_default();
        let carry_on = |mut card: Telemetry| {
            card.continue_from(
                earlier
                    .iter()
                    .find(|old| old.uuid == card.uuid)
                    .map(Arc::as_ref),
                now,
            );
            Arc::new(card)
        };
        let result =
            result.map(|cards| cards.map(|cards| cards.into_iter().map(carry_on).collect()));
        self.record(result, |snapshot| cards_of(snapshot, node));
        self.store.update_inventory_and_loads();
    }
}

fn cards_of<'a>(
    snapshot: &'a mut Snapshot,
    node: Option<&Text>,
) -> &'a mut Reading<Vec<Arc<Telemetry>>> {
    match node {
        Some(node) => snapshot.node_telemetry.entry(node.clone()).or_default(),
        None => &mut snapshot.telemetry,
    }
}

/// A fleet is read at ten hosts a second, so that its cost here and on its gateway has a bound.
fn pace(demand: Demand, held_by_me: bool, hosts: usize) -> Option<Duration> {
    match demand.gpus {
        Need::Shown => Some(interval(
            seconds((hosts as u64 / 10).max(2)),
            0,
            demand.unattended,
            None,
        )),
        need => (held_by_me || need == Need::Background).then_some(seconds(30)),
    }
}

impl Sources {
    /// Reads one machine until it turns out to have no cards or, for a compute node, until it fails.
    async fn measure(&self, mut reader: Box<dyn GpuReader>, node: Option<&Text>) {
        let (mut timer, store) = (self.timer(Some(Duration::ZERO)), &self.session.store);
        let held = || {
            let snapshot = self.snapshot();
            node.is_some()
                || snapshot.telemetry.value.is_none()
                || snapshot
                    .inventory
                    .with_readings()
                    .any(|gpu| gpu.users().contains(&snapshot.user.as_str()))
        };
        let show = |pace| {
            let snapshot = self.snapshot();
            if node
                .map_or(Some(&snapshot.telemetry), |node| {
                    snapshot.node_telemetry.get(node)
                })
                .is_none_or(|cards| cards.pace != pace)
            {
                store.change(|snapshot| cards_of(snapshot, node).pace = pace);
            }
        };
        loop {
            timer
                .next(|demand| pace(demand, held(), store.context.hosts), show)
                .await;
            match self.session.read_cards(reader.as_mut(), node).await {
                Ok(true) => {}
                Err(_) if node.is_none() => {}
                _ => return show(None),
            }
        }
    }

    pub(super) async fn own_cards(&self) {
        if self.session.site.about.may_have_gpus {
            self.measure(self.session.site.machine.gpu_reader(), None)
                .await;
        }
    }

    /// A node that refuses is asked once. One that has answered is entered again after a pause.
    async fn stay_on(self, visit: Visit) {
        while let Some(reader) = self.session.enter(&visit).await {
            let entered = self.session.store.now();
            self.measure(reader, Some(&visit.0)).await;
            if self
                .snapshot()
                .node_telemetry
                .get(&visit.0)
                .is_none_or(|cards| cards.at < entered)
            {
                return;
            }
            tokio::time::sleep(seconds(30)).await;
        }
    }

    /// Keeps a task on each node that should be read, and leaves the others.
    pub(super) async fn node_cards(&self) {
        let (mut tasks, mut changes) = (JoinSet::new(), self.session.store.subscribe());
        let mut staying: HashMap<Text, (Option<Text>, AbortHandle)> = HashMap::default();
        loop {
            let visits = self
                .session
                .visits(self.demand.borrow().gpus == Need::Shown);
            let right = |job: &Option<Arc<Job>>| job.as_ref().map(|job| job.id.clone());
            staying.retain(|node, (job, task)| {
                let wanted = visits.iter().find(|(wanted, _)| wanted == node);
                // A refusal is remembered, until a job of mine gives a right that was not there before.
                let keep = match wanted {
                    Some((_, now)) if task.is_finished() => job.is_some() || now.is_none(),
                    Some((_, now)) => *job == right(now) || job.is_none(),
                    None => task.is_finished() && job.is_none(),
                };
                if !keep {
                    task.abort();
                }
                keep
            });
            if self
                .snapshot()
                .node_telemetry
                .keys()
                .any(|node| !staying.contains_key(node))
            {
                self.session.store.change(|snapshot| {
                    snapshot
                        .node_telemetry
                        .retain(|node, _| staying.contains_key(node))
                });
                self.session.store.update_inventory_and_loads();
            }
            for visit in visits {
                staying
                    .entry(visit.0.clone())
                    .or_insert_with(|| (right(&visit.1), tasks.spawn(self.clone().stay_on(visit))));
            }
            while tasks.try_join_next().is_some() {}
            tokio::time::sleep(Duration::from_millis(500)).await;
            _ = changes.changed().await;
        }
    }
}
