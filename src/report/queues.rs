//! A partition or queue.

use super::{
    sheet::{Column, Field, Sheet},
    values::{plain, shown, text},
};
use crate::{
    model::{Filter, Queue, QueueLoad, units},
    poll::Snapshot,
};
use serde_json::json;
use std::sync::Arc;

fn fields<'a>() -> Vec<Field<QueueRow<'a>>> {
    let field = Field::<QueueRow>::new;
    vec![
        field("host", |row| json!(row.snapshot.name())),
        field("name", |row| text(&row.queue.name)),
        field("open", |row| json!(row.queue.open)),
        field("time_limit_seconds", |row| json!(row.queue.time_limit)),
        field("running", |row| json!(row.load.running)),
        field("pending", |row| json!(row.load.pending)),
        field("my_jobs", |row| json!(row.load.my_jobs)),
        field("my_job_limit", |row| json!(row.my_job_limit())),
        field("cpus_free", |row| json!(row.load.cpus_free)),
        field("gpus_free", |row| json!(row.load.gpus_free)),
        field("held", |row| json!(row.load.held)),
        field("my_waiting_limit", |row| json!(row.queue.my_waiting_limit)),
    ]
}

fn columns<'a>() -> Vec<Column<QueueRow<'a>>> {
    let column = Column::<QueueRow>::new;
    vec![
        column("HOST", |row| row.snapshot.name().to_owned()),
        column("QUEUE", |row| row.queue.name.to_string()),
        column("STATE", |row| row.queue.state().to_owned()),
        column("LIMIT", |row| shown(row.queue.time_limit, units::limit)),
        column("RUNNING", |row| plain(row.load.running)),
        column("PENDING", |row| plain(row.load.pending)),
        column("HELD", |row| plain(row.load.held)),
        column("MINE", QueueRow::mine_cell),
        column("FREE CPUS", |row| row.free_cell(row.load.cpus_free)),
        column("FREE GPUS", |row| row.free_cell(row.load.gpus_free)),
        column("NOTE", |row| row.queue.remarks(row.load)),
    ]
}

pub fn sheet<'a>(snapshots: &'a [Arc<Snapshot>], filter: &Filter) -> Sheet<QueueRow<'a>> {
    let mut rows = Vec::new();
    for snapshot in snapshots {
        let Some(queues) = &snapshot.queues.value else {
            continue;
        };

        for (queue, load) in queues.list.iter().zip(snapshot.loads.iter()) {
            if filter.accepts(snapshot.name(), queue) {
                rows.push(QueueRow {
                    snapshot,
                    queue,
                    load,
                });
            }
        }
    }

    Sheet {
        key: "queues",
        fields: fields(),
        columns: columns(),
        rows,
    }
}

pub struct QueueRow<'a> {
    snapshot: &'a Snapshot,
    queue: &'a Queue,
    load: &'a QueueLoad,
}

impl QueueRow<'_> {
    /// The queue's own limit, or else the cluster's.
    fn my_job_limit(&self) -> Option<u32> {
        let queues = self.snapshot.queues.value.as_ref();
        let cluster_limit = queues.and_then(|queues| queues.my_job_limit);
        self.queue.my_job_limit.or(cluster_limit)
    }

    fn mine_cell(&self) -> String {
        let count = plain(self.load.my_jobs);
        match self.my_job_limit() {
            Some(limit) => format!("{count} of {limit}"),
            None => count,
        }
    }

    fn free_cell(&self, count: Option<u32>) -> String {
        shown(count, |count| self.snapshot.free_count(count))
    }
}
