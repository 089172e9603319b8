//! The Queues view: each partition or queue, with its load.

use super::View;
use crate::{
    app::{
        RowId,
        handler::{Handler, Hint, TakesVerbs, hint},
        shared::{Command, Shared},
        table::{AnyTable, HostRow, Table},
        typed_filter::TypedFilter,
    },
    config::Verb,
    model::{HostId, Queue, QueueLoad},
    poll::{Demand, Need, Snapshot},
};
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

#[derive(Default)]
pub struct QueuesView {
    pub table: Table<Vec<QueueRow>>,
}

impl QueuesView {
    fn list_jobs(&mut self, shared: &mut Shared) {
        let Some(row) = self.table.selected() else {
            return;
        };

        let host = shared.hosts[row.host].name();
        let filter = format!("host:{host} queue:{}", row.queue.name);

        shared.command(Command::DrillDown { filter });
    }
}

impl TakesVerbs for QueuesView {
    fn handler(&self, verb: Verb) -> Option<Handler<Self>> {
        match verb {
            Verb::Details => Some(Self::list_jobs),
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
}
