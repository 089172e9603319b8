//! The node under the cursor: its resources, why it is out of use, and its jobs.

use super::gauges;
use crate::{
    config::Role,
    model::{HostId, Job, Node},
    ui::{
        area::below,
        canvas::{Canvas, Spans},
        states,
    },
};
use ratatui::layout::Rect;
use std::sync::Arc;

const GAUGE_CELLS: usize = 26;
/// Above this width, the memory shares the line of the CPUs.
const WIDE: u16 = 70;
/// Above this height, there is room for the node's features and for a blank line.
const TALL: u16 = 8;

pub fn draw(canvas: &mut Canvas, area: Rect, host: HostId, node: &Node, jobs: &[Arc<Job>]) {
    let state = node.state.name();
    let native_state = if node.native_state == state {
        ""
    } else {
        &node.native_state
    };
    let notes = [
        canvas.host(host),
        canvas.span(state, states::node_glyph(node).role),
        canvas.span(native_state, Role::Muted),
        canvas.span(node.queues.join(","), Role::Muted),
    ];
    let inner = canvas.frame(area, &node.name, &notes, false);

    let mut lines = resources(canvas, node, inner);
    if !node.reason.is_empty() {
        lines.extend(canvas.wrapped(&node.reason, usize::from(inner.width), Role::Waiting));
    }
    lines.extend(reservations(canvas, host, node));
    canvas.lines(inner, &lines);

    let gap = usize::from(inner.height > TALL);
    draw_jobs(canvas, below(inner, lines.len() + gap), jobs);
}

fn resources(canvas: &Canvas, node: &Node, area: Rect) -> Vec<Spans> {
    let labelled = |label: &str, value: Spans| {
        let mut line = canvas.text(format!("{label:<7}"), Role::Muted);
        line.extend(value);
        line
    };

    let mut cpus = labelled("CPUs", gauges::cpus(canvas, node, GAUGE_CELLS));
    if let Some(load) = node.load {
        cpus.push(canvas.span(format!("  load {load:.1}"), Role::Muted));
    }

    let mut lines = if area.width > WIDE {
        cpus.push(canvas.span("  Memory ", Role::Muted));
        cpus.push(gauges::memory_without_bar(canvas, node));
        vec![cpus]
    } else {
        let memory = gauges::memory(canvas, node, GAUGE_CELLS);
        vec![cpus, labelled("Memory", memory)]
    };

    if !node.gpus.is_empty() {
        lines.push(labelled(
            "GPUs",
            canvas.text(node.gpu_summary(), Role::Busy),
        ));
    }
    if !node.features.is_empty() && area.height > TALL {
        lines.push(labelled(
            "Has",
            canvas.text(node.features.join(", "), Role::Text),
        ));
    }
    lines
}

/// A line for each reservation that holds the node now.
fn reservations(canvas: &Canvas, host: HostId, node: &Node) -> Vec<Spans> {
    let host = &canvas.shared.hosts[host];
    let Some(queues) = &host.queues.value else {
        return Vec::new();
    };

    let now = host.clock(canvas.shared.now);
    queues
        .reservations
        .iter()
        .filter(|reservation| reservation.is_active(now))
        .filter(|reservation| reservation.node_names().contains(&node.name))
        .map(|reservation| canvas.text(reservation.describe(now), Role::Held))
        .collect()
}

fn draw_jobs(canvas: &mut Canvas, area: Rect, jobs: &[Arc<Job>]) {
    let height = usize::from(area.height);
    let shown = if jobs.len() > height {
        height.saturating_sub(1)
    } else {
        jobs.len()
    };

    let mut lines: Vec<_> = jobs[..shown]
        .iter()
        .map(|job| job_line(canvas, job))
        .collect();
    if shown < jobs.len() {
        lines.push(canvas.text(format!("and {} more", jobs.len() - shown), Role::Muted));
    }
    canvas.lines(area, &lines);
}

fn job_line(canvas: &Canvas, job: &Job) -> Spans {
    vec![
        canvas.span(format!("{:<8} ", job.id), Role::Text),
        canvas.span(format!("{:<9} ", job.user), Role::Muted),
        canvas.span(&job.name, Role::Title),
        canvas.span(format!(" {}", job.gpu_label()), Role::Busy),
    ]
}
