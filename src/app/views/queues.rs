//! The Queues view: each partition or queue, with its load.

use super::{View, ViewId};
use crate::{
    app::{
        RowId,
        dialogs::start::StartDialog,
        handler::{Handler, Hint, TakesVerbs, hint},
        shared::{Command, Shared},
        table::{AnyTable, HostRow, Rows, Table, same_list},
        typed_filter::TypedFilter,
    },
    config::Verb,
    model::{HostId, Queue, QueueLoad, QueueUsage, Text},
    poll::{Demand, Need, Snapshot},
};
use foldhash::HashMap;
use std::sync::Arc;

pub struct QueueRow {
    pub host: HostId,
    pub queue: Queue,
    pub load: QueueLoad,
}

impl HostRow for QueueRow {
    fn of_host(host: HostId, snapshot: &Arc<Snapshot>, filter: &TypedFilter) -> Vec<Self> {
        let Some(queues) = &snapshot.queues.value else {
            return Vec::new();
        };

        let mut rows = Vec::new();
        for (place, queue) in queues.list.iter().enumerate() {
            if filter.accepts(snapshot.name(), queue) {
                rows.push(Self {
                    host,
                    queue: queue.clone(),
                    load: snapshot.loads.get(place).copied().unwrap_or_default(),
                });
            }
        }

        rows
    }

    fn id(&self) -> RowId {
        RowId::Named(self.host, self.queue.name.clone())
    }
}

/// What the inspector shows of each host's queues. It takes a pass over everyone's jobs, so it is
/// built apart from the rows, and only while it is in sight.
#[derive(Default)]
struct Usages(Vec<HashMap<Text, QueueUsage>>);

impl Rows for Usages {
    /// Whether they are in sight.
    type Query = bool;

    fn build(hosts: &[Arc<Snapshot>], _filter: &TypedFilter, &is_shown: &bool) -> Self {
        if !is_shown {
            return Self::default();
        }

        let of_host = |host: &Arc<Snapshot>| {
            let Some(queues) = &host.queues.value else {
                return HashMap::default();
            };
            let nodes = host.nodes.value.as_deref().map_or(&[][..], Vec::as_slice);

            queues.usages(host.known_jobs(), nodes, &host.user)
        };
        Self(hosts.iter().map(of_host).collect())
    }

    fn count(&self) -> usize {
        self.0.len()
    }

    fn id(&self, _row: usize) -> Option<RowId> {
        None
    }

    fn has_same_input(old: &Snapshot, new: &Snapshot, _is_shown: &bool) -> bool {
        same_list(&old.queues.value, &new.queues.value)
            && same_list(&old.nodes.value, &new.nodes.value)
            && same_list(&old.mine.value, &new.mine.value)
            && same_list(&old.everyone.value, &new.everyone.value)
    }
}

#[derive(Default)]
pub struct QueuesView {
    pub table: Table<Vec<QueueRow>>,
    usages: Table<Usages>,
}

impl QueuesView {
    pub fn usage_of(&self, row: &QueueRow) -> Option<&QueueUsage> {
        let of_host = self.usages.rows().0.get(row.host.place())?;

        of_host.get(&row.queue.name)
    }

    fn list_jobs(&mut self, shared: &mut Shared) {
        let Some(row) = self.table.selected() else {
            return;
        };

        let host = shared.hosts[row.host].name();
        let filter = format!("host:{host} queue:{}", row.queue.name);

        shared.command(Command::DrillDown { filter });
    }

    fn start(&mut self, shared: &mut Shared) {
        if let Some(row) = self.table.selected() {
            StartDialog::open_on_queue(row.host, row.queue.name.clone(), shared);
        }
    }
}

impl TakesVerbs for QueuesView {
    fn handler(&self, verb: Verb) -> Option<Handler<Self>> {
        match verb {
            Verb::Details => Some(Self::list_jobs),
            Verb::Start if self.table.selected().is_some() => Some(Self::start),
            _ => None,
        }
    }
}

impl View for QueuesView {
    fn demand(&self, _shared: &Shared) -> Demand {
        // A queue's load is counted from the nodes and from everyone's jobs.
        Demand {
            queues: Need::Shown,
            nodes: Need::Shown,
            everyone: Need::Background,
            ..Demand::default()
        }
    }

    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        vec![
            hint(Verb::Details, "its jobs"),
            hint(Verb::Start, "start a job"),
            hint(Verb::Filter, "filter"),
            hint(Verb::Refresh, "refresh"),
            hint(Verb::Zoom, "zoom"),
            hint(Verb::Quit, "quit"),
        ]
    }

    fn table(&self) -> Option<&dyn AnyTable> {
        Some(&self.table)
    }

    fn table_mut(&mut self) -> Option<&mut dyn AnyTable> {
        Some(&mut self.table)
    }

    fn tables_mut(&mut self) -> Vec<&mut dyn AnyTable> {
        vec![&mut self.table, &mut self.usages]
    }

    fn settle(&mut self, shared: &mut Shared) {
        self.usages.query = shared.view == ViewId::Queues && shared.shows_inspector();
    }
}
