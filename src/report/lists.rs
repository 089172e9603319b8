//! The fields and table columns of each list.

use super::{Report, Row, failures};
use crate::{
    app::Filter,
    model::{Efficiency, Gpu, Job, Node, Queue, QueueLoad, Quota, Time, Usage, memory_of, units},
    poll::{Snapshot, Storage},
};
use serde_json::{Value, json};
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum List {
    Jobs { everyone: bool },
    History,
    Nodes,
    Gpus,
    Quotas,
    Queues,
}

/// What to report on.
pub struct Selection<'a> {
    pub snapshots: &'a [Arc<Snapshot>],
    pub filter: &'a Filter,
    pub now: Time,
}

const JOB_FIELDS: &[&str] = &[
    "host",
    "id",
    "name",
    "user",
    "account",
    "queue",
    "state",
    "native_state",
    "reason",
    "cpus",
    "gpus",
    "gpu_type",
    "nodes",
    "tasks",
    "submit_time",
    "start_time",
    "elapsed_seconds",
    "time_limit_seconds",
    "exit_code",
    "end_time",
    "signal",
    "memory_bytes",
    "cpu_efficiency",
    "memory_efficiency",
    "time_efficiency",
    "estimated_cost",
];
const NODE_FIELDS: &[&str] = &[
    "host",
    "name",
    "state",
    "native_state",
    "reason",
    "queues",
    "cpus_total",
    "cpus_used",
    "memory_total_bytes",
    "memory_used_bytes",
    "gpus_total",
    "gpus_used",
];
const GPU_FIELDS: &[&str] = &[
    "host",
    "node",
    "index",
    "uuid",
    "model",
    "status",
    "utilization_percent",
    "memory_used_bytes",
    "memory_total_bytes",
    "temperature_celsius",
    "jobs",
    "users",
    "idle_seconds",
    "processes",
    "queues",
    "preemptible",
];
const QUOTA_FIELDS: &[&str] = &[
    "host",
    "path",
    "filesystem",
    "scope",
    "state",
    "used_bytes",
    "soft_bytes",
    "hard_bytes",
    "files_used",
    "files_soft",
    "files_hard",
    "grace_seconds",
];
const QUEUE_FIELDS: &[&str] = &[
    "host",
    "name",
    "open",
    "time_limit_seconds",
    "running",
    "pending",
    "my_jobs",
    "my_job_limit",
    "cpus_free",
    "gpus_free",
];

/// Unknown is null, and an empty text is unknown.
fn text(text: &str) -> Value {
    json!(Some(text).filter(|text| !text.is_empty()))
}

fn texts<'a>(items: impl IntoIterator<Item = &'a str>) -> Value {
    items.into_iter().collect()
}

fn time(time: Option<Time>) -> Value {
    json!(
        time.and_then(|time| chrono::DateTime::from_timestamp(time, 0))
            .map(|time| time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true))
    )
}

fn shown<T>(value: Option<T>, format: impl Fn(T) -> String) -> String {
    value.map(format).unwrap_or_default()
}

fn plain(value: Option<impl ToString>) -> String {
    shown(value, |value| value.to_string())
}

impl Selection<'_> {
    pub fn report(&self, list: List) -> Report {
        let (key, fields, headings): (_, _, &[_]) = match list {
            List::Jobs { .. } => (
                "jobs",
                JOB_FIELDS,
                &[
                    "HOST",
                    "ID",
                    "NAME",
                    "USER",
                    "QUEUE",
                    "STATE",
                    "TIME",
                    "LIMIT",
                    "CPUS",
                    "GPU",
                    "COST ~",
                    "WHERE / WHY",
                ],
            ),
            List::History => (
                "jobs",
                JOB_FIELDS,
                &[
                    "HOST",
                    "ID",
                    "NAME",
                    "USER",
                    "RESULT",
                    "ENDED",
                    "RAN",
                    "CPU",
                    "MEMORY",
                    "TIME",
                    "COST ~",
                    "NEXT TIME",
                ],
            ),
            List::Nodes => {
                ("nodes", NODE_FIELDS, &["HOST", "NODE", "STATE", "CPUS", "MEMORY", "GPUS", "QUEUES", "REASON"])
            }
            List::Gpus => (
                "gpus",
                GPU_FIELDS,
                &["HOST", "NODE", "GPU", "MODEL", "STATUS", "LOAD", "MEMORY", "JOBS", "USERS", "QUEUES", "NOTE"],
            ),
            List::Quotas => {
                ("quotas", QUOTA_FIELDS, &["HOST", "PATH", "FILESYSTEM", "SCOPE", "STATE", "BYTES", "FILES", "NOTE"])
            }
            List::Queues => (
                "queues",
                QUEUE_FIELDS,
                &["HOST", "QUEUE", "STATE", "LIMIT", "RUNNING", "PENDING", "MINE", "FREE CPUS", "FREE GPUS", "NOTE"],
            ),
        };
        let rows = self.snapshots.iter().flat_map(|snapshot| self.rows(snapshot, list)).collect();
        Report { key, fields, headings, rows, failures: failures(self.snapshots) }
    }

    /// A report of just these GPUs, in this order.
    pub fn of_gpus(&self, gpus: &[(&Snapshot, &Gpu)], sizes: &[(String, u64)]) -> Report {
        let rows = gpus.iter().map(|(snapshot, gpu)| self.gpu(snapshot, gpu, sizes)).collect();
        Report { rows, failures: failures(self.snapshots), ..Selection { snapshots: &[], ..*self }.report(List::Gpus) }
    }

    fn rows(&self, snapshot: &Snapshot, list: List) -> Vec<Row> {
        let host = snapshot.name();
        let jobs = |jobs: &Option<crate::model::Jobs>, over: bool| {
            let mut jobs: Vec<_> = jobs
                .iter()
                .flat_map(|jobs| jobs.iter())
                .filter(|job| job.is_over() == over && self.filter.accepts(host, job.as_ref()))
                .collect();
            jobs.sort_by_key(|job| job.order);
            jobs.into_iter().map(|job| self.job(snapshot, job)).collect()
        };
        match list {
            List::Jobs { everyone } => jobs(&snapshot.jobs(everyone).value, false),
            List::History => jobs(&snapshot.history.value, true),
            List::Nodes => snapshot
                .nodes
                .value
                .iter()
                .flat_map(|nodes| nodes.iter())
                .filter(|node| self.filter.accepts(host, node.as_ref()))
                .map(|found| node(host, found))
                .collect(),
            List::Gpus => snapshot
                .inventory
                .gpus
                .iter()
                .filter(|gpu| self.filter.accepts(host, *gpu))
                .map(|gpu| self.gpu(snapshot, gpu, &[]))
                .collect(),
            List::Quotas => {
                let quotas = snapshot
                    .paths()
                    .iter()
                    .filter(|storage| self.filter.accepts(host, *storage))
                    .flat_map(|storage| storage.reading.value.iter().flatten().map(move |quota| (storage, quota)));
                quotas.map(|(storage, found)| quota(host, storage, found)).collect()
            }
            List::Queues => {
                let queues =
                    snapshot.queues.value.iter().flat_map(|queues| {
                        queues.list.iter().zip(snapshot.loads.iter()).map(move |pair| (queues, pair))
                    });
                queues
                    .filter(|(_, (found, _))| self.filter.accepts(host, *found))
                    .map(|(_, (found, load))| queue(snapshot, found, load))
                    .collect()
            }
        }
    }

    fn job(&self, snapshot: &Snapshot, job: &Job) -> Row {
        let now = snapshot.clock(self.now);
        let (used, cost) = (
            Efficiency::of(job, job.usage.as_deref(), now),
            snapshot.cost(job, self.now).map(|(so_far, _)| (so_far * 100.0).round() / 100.0),
        );
        let share = |share: Option<f64>| json!(share.map(|share| (share * 1000.0).round() / 1000.0));
        let reason = if job.reason.is_empty() {
            shown(job.wait.filter(|_| job.state.is_waiting()), |wait| wait.phrase(job))
        } else {
            job.reason.to_string()
        };
        let values = vec![
            json!(snapshot.name()),
            text(&job.id),
            json!(job.name.as_str()),
            text(&job.user),
            text(&job.account),
            text(&job.queue),
            json!(job.state.name()),
            text(&job.native_state),
            text(&reason),
            json!(job.cpus),
            json!(job.gpus),
            text(&job.gpu_type),
            texts(job.node_names().iter().map(AsRef::as_ref)),
            json!(job.tasks()),
            time(job.submitted),
            time(job.started),
            json!(job.elapsed(now)),
            json!(job.time_limit),
            json!(job.exit_code),
            time(job.ended),
            json!(job.signal),
            json!(job.memory),
            share(used.cpu),
            share(used.memory),
            share(used.time),
            json!(cost),
        ];
        let (ran, cost) = (shown(job.elapsed(now), units::duration), shown(cost, |cost| format!("{cost:.1}")));
        let mut cells = [snapshot.name(), &job.id, &job.name, &job.user].map(str::to_owned).to_vec();
        cells.extend(match job.is_over() {
            true => [
                job.ending(),
                shown(job.ended, |end| units::moment(end, now)),
                ran,
                shown(used.cpu, units::percent),
                shown(used.memory, units::percent),
                shown(used.time, units::percent),
                cost,
                used.hint(job, now).unwrap_or_default(),
            ],
            false => [
                job.queue.to_string(),
                job.state.name().to_owned(),
                ran,
                shown(job.time_limit, units::limit),
                plain(job.cpus),
                job.gpu_label(),
                cost,
                job.situation(),
            ],
        });
        Row { values, cells }
    }

    fn gpu(&self, snapshot: &Snapshot, gpu: &Gpu, sizes: &[(String, u64)]) -> Row {
        let (card, idle) = (gpu.card.as_deref(), gpu.idle_seconds(snapshot.clock(self.now)));
        let (used, total) = (card.and_then(|card| card.memory_used), card.and_then(|card| card.memory_total));
        let process = |process: &crate::model::Process| json!({"pid": process.pid, "name": text(&process.name), "user": text(&process.user), "memory_bytes": process.memory});
        let processes = card
            .and_then(|card| card.processes.as_ref())
            .map(|processes| processes.iter().map(process).collect::<Vec<_>>());
        let jobs: Vec<_> = gpu.jobs.iter().map(|job| job.id.as_str()).collect();
        let values = vec![
            json!(snapshot.name()),
            text(&gpu.node.name),
            json!(gpu.index),
            text(card.map_or("", |card| &card.uuid)),
            text(gpu.model()),
            json!(gpu.status.name()),
            json!(gpu.load()),
            json!(used),
            json!(total),
            json!(card.and_then(|card| card.temperature)),
            json!(jobs),
            json!(gpu.users()),
            json!(idle),
            json!(processes),
            texts(gpu.node.queues.iter().map(AsRef::as_ref)),
            json!(gpu.preemptible),
        ];
        let memory = if used.is_some() {
            units::of(used, total, units::bytes)
        } else {
            shown(memory_of(gpu, sizes), units::bytes)
        };
        let note = card
            .and_then(|card| card.fault.as_deref())
            .or(gpu.obstacle)
            .or((gpu.preemptible == Some(true)).then_some("preemptible"))
            .unwrap_or_default();
        let cells = vec![
            snapshot.name().into(),
            gpu.node.name.to_string(),
            plain(gpu.index),
            gpu.label().into(),
            gpu.status.name().into(),
            shown(gpu.load(), |load| format!("{load}%")),
            memory,
            jobs.join(","),
            gpu.users().join(","),
            gpu.node.queues.join(","),
            note.into(),
        ];
        Row { values, cells }
    }
}

fn node(host: &str, node: &Node) -> Row {
    let values = vec![
        json!(host),
        text(&node.name),
        json!(node.state.name()),
        text(&node.native_state),
        text(&node.reason),
        texts(node.queues.iter().map(AsRef::as_ref)),
        json!(node.cpus_total),
        json!(node.cpus_used),
        json!(node.memory_total),
        json!(node.memory_used),
        json!(node.gpus_total()),
        json!(node.gpus_used()),
    ];
    let cells = vec![
        host.into(),
        node.name.to_string(),
        node.state.name().into(),
        units::of(node.cpus_used, node.cpus_total, |count| count.to_string()),
        units::of(node.memory_used, node.memory_total, units::bytes),
        node.gpu_summary(),
        node.queues.join(","),
        node.reason.to_string(),
    ];
    Row { values, cells }
}

fn quota(host: &str, storage: &Storage, quota: &Quota) -> Row {
    let (scope, state): (&str, &str) = (quota.scope.into(), quota.state().into());
    let (bytes, files) = (&quota.bytes, &quota.files);
    let values = vec![
        json!(host),
        json!(storage.path.path),
        text(&quota.filesystem),
        json!(scope),
        json!(state),
        json!(bytes.used),
        json!(bytes.soft),
        json!(bytes.hard),
        json!(files.used),
        json!(files.soft),
        json!(files.hard),
        json!(quota.grace_seconds()),
    ];
    let side = |usage: &Usage, unit: fn(u64) -> String| {
        format!(
            "{}{}",
            units::of(usage.used, usage.first_limit(), unit),
            shown(usage.share(), |share| format!(" ({})", units::percent(share)))
        )
    };
    let cells = vec![
        host.into(),
        storage.path.path.clone(),
        quota.filesystem.to_string(),
        scope.into(),
        state.into(),
        side(bytes, units::bytes),
        side(files, units::number),
        quota.alarm().unwrap_or_else(|| quota.note.clone()),
    ];
    Row { values, cells }
}

fn queue(snapshot: &Snapshot, queue: &Queue, load: &QueueLoad) -> Row {
    let limit = queue.my_job_limit.or(snapshot.queues.value.as_ref().and_then(|queues| queues.my_job_limit));
    let values = vec![
        json!(snapshot.name()),
        text(&queue.name),
        json!(queue.open),
        json!(queue.time_limit),
        json!(load.running),
        json!(load.pending),
        json!(load.my_jobs),
        json!(limit),
        json!(load.cpus_free),
        json!(load.gpus_free),
    ];
    let mine = format!("{}{}", plain(load.my_jobs), shown(limit, |limit| format!(" of {limit}")));
    let free = |count: Option<u32>| shown(count, |count| snapshot.free_count(count));
    let cells = vec![
        snapshot.name().into(),
        queue.name.to_string(),
        queue.state().into(),
        shown(queue.time_limit, units::limit),
        plain(load.running),
        plain(load.pending),
        mine,
        free(load.cpus_free),
        free(load.gpus_free),
        queue.remarks(load),
    ];
    Row { values, cells }
}
