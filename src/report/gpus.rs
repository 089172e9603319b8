//! A GPU.

use super::{
    sheet::{Column, Field, Sheet},
    values::{plain, shown, text, texts},
};
use crate::{
    model::{Filter, Gpu, Process, Telemetry, Time, memory_of, units},
    poll::Snapshot,
};
use serde_json::{Value, json};
use std::sync::Arc;

fn fields<'a>() -> Vec<Field<GpuRow<'a>>> {
    let field = Field::<GpuRow>::new;
    vec![
        field("host", |row| json!(row.snapshot.name())),
        field("node", |row| text(&row.gpu.node.name)),
        field("index", |row| json!(row.gpu.index)),
        field("uuid", |row| row.measured(|card| text(&card.uuid))),
        field("model", |row| text(row.gpu.model())),
        field("status", |row| json!(row.gpu.status.name())),
        field("utilization_percent", |row| json!(row.gpu.load())),
        field("memory_used_bytes", |row| {
            row.measured(|card| json!(card.memory_used))
        }),
        field("memory_total_bytes", |row| {
            row.measured(|card| json!(card.memory_total))
        }),
        field("temperature_celsius", |row| {
            row.measured(|card| json!(card.temperature))
        }),
        field("jobs", |row| json!(row.job_ids())),
        field("users", |row| json!(row.gpu.users())),
        field("idle_seconds", |row| json!(row.idle_seconds())),
        field("processes", |row| row.measured(processes)),
        field("queues", |row| texts(&row.gpu.node.queues)),
        field("preemptible", |row| json!(row.gpu.preemptible)),
        field("reason", |row| json!(row.obstacle())),
        field("mig_slices", |row| row.measured(|card| texts(&card.slices))),
        field("command", |row| text(&row.command)),
    ]
}

fn columns<'a>() -> Vec<Column<GpuRow<'a>>> {
    let column = Column::<GpuRow>::new;
    vec![
        column("HOST", |row| row.snapshot.name().to_owned()),
        column("NODE", |row| row.gpu.node.name.to_string()),
        column("GPU", |row| plain(row.gpu.index)),
        column("MODEL", |row| row.gpu.label().to_owned()),
        column("STATUS", |row| row.gpu.status.name().to_owned()),
        column("LOAD", GpuRow::load_cell),
        column("MEMORY", GpuRow::memory_cell),
        column("JOBS", |row| row.job_ids().join(",")),
        column("USERS", |row| row.gpu.users().join(",")),
        column("QUEUES", |row| row.gpu.node.queues.join(",")),
        column("NOTE", GpuRow::note_cell),
        column("COMMAND", GpuRow::command_cell),
    ]
}

pub fn sheet(rows: Vec<GpuRow<'_>>) -> Sheet<GpuRow<'_>> {
    Sheet {
        key: "gpus",
        fields: fields(),
        columns: columns(),
        rows,
    }
}

/// Every GPU that the filter accepts.
pub fn rows<'a>(snapshots: &'a [Arc<Snapshot>], filter: &Filter, now: Time) -> Vec<GpuRow<'a>> {
    let mut rows = Vec::new();
    for snapshot in snapshots {
        for gpu in &snapshot.inventory.gpus {
            if filter.accepts(snapshot.name(), gpu) {
                rows.push(GpuRow {
                    snapshot,
                    gpu,
                    sizes: &[],
                    our_time: now,
                    command: String::new(),
                    repeats_command: false,
                });
            }
        }
    }
    rows
}

/// A free GPU that a search has found.
pub struct FreeGpu<'a> {
    pub snapshot: &'a Snapshot,
    pub gpu: &'a Gpu,
    /// The line that gets it, with as many of its neighbours as were asked for.
    pub command: String,
}

pub struct GpuRow<'a> {
    pub snapshot: &'a Snapshot,
    pub gpu: &'a Gpu,
    /// The memory of each model, for GPUs that do not report theirs.
    pub sizes: &'a [(String, u64)],
    /// By this machine's clock, which may differ from the host's.
    pub our_time: Time,
    /// The line that gets it. Empty except in a search for free GPUs.
    pub command: String,
    /// The row above is on the same node, and has the same line.
    pub repeats_command: bool,
}

impl GpuRow<'_> {
    fn telemetry(&self) -> Option<&Telemetry> {
        self.gpu.telemetry.as_deref()
    }

    /// A field that is null for a GPU without telemetry.
    fn measured(&self, value: fn(&Telemetry) -> Value) -> Value {
        self.telemetry().map_or(Value::Null, value)
    }

    fn job_ids(&self) -> Vec<&str> {
        self.gpu.jobs.iter().map(|job| job.id.as_str()).collect()
    }

    fn idle_seconds(&self) -> Option<u64> {
        self.gpu.idle_seconds(self.snapshot.clock(self.our_time))
    }

    /// Why the GPU cannot be used. What the card itself reports comes first.
    fn obstacle(&self) -> Option<&str> {
        let telemetry = self.telemetry();
        let reported = telemetry.and_then(|card| card.fault.as_deref().or(card.obstacle()));
        reported.or(self.gpu.obstacle)
    }

    fn command_cell(&self) -> String {
        if self.repeats_command {
            String::new()
        } else {
            self.command.clone()
        }
    }

    fn load_cell(&self) -> String {
        shown(self.gpu.load(), |load| format!("{load}%"))
    }

    fn memory_cell(&self) -> String {
        match self.telemetry() {
            Some(card) if card.memory_used.is_some() => {
                units::of(card.memory_used, card.memory_total, units::bytes)
            }
            _ => shown(memory_of(self.gpu, self.sizes), units::bytes),
        }
    }

    fn note_cell(&self) -> String {
        match self.obstacle() {
            Some(obstacle) => obstacle.to_owned(),
            None if self.gpu.preemptible == Some(true) => "preemptible".to_owned(),
            None => String::new(),
        }
    }
}

fn processes(telemetry: &Telemetry) -> Value {
    match &telemetry.processes {
        Some(processes) => processes.iter().map(process).collect(),
        None => Value::Null,
    }
}

fn process(process: &Process) -> Value {
    json!({
        "pid": process.pid,
        "name": text(&process.name),
        "user": text(&process.user),
        "memory_bytes": process.memory,
    })
}
