//! How much of a node's CPUs and memory is in use.

use crate::{
    config::Role,
    model::{Node, units},
    ui::{
        canvas::{Canvas, Spans},
        widgets::gauge,
    },
};
use ratatui::text::Span;

/// The room after a bar for what is used and the total.
const NUMBER_CELLS: usize = 10;

pub fn cpus(canvas: &Canvas, node: &Node, cells: usize) -> Spans {
    let numbers = units::of(node.cpus_used, node.cpus_total, |count| count.to_string());
    with_bar(canvas, node.cpu_share(), &numbers, cells)
}

pub fn memory(canvas: &Canvas, node: &Node, cells: usize) -> Spans {
    with_bar(canvas, memory_share(node), &memory_numbers(node), cells)
}

pub fn memory_without_bar(canvas: &Canvas, node: &Node) -> Span<'static> {
    canvas.span(
        format!("{:>NUMBER_CELLS$}", memory_numbers(node)),
        Role::Text,
    )
}

fn memory_numbers(node: &Node) -> String {
    units::of(node.memory_used, node.memory_total, units::bytes)
}

fn memory_share(node: &Node) -> Option<f64> {
    let used = node.memory_used?;
    let total = node.memory_total.filter(|&total| total > 0)?;
    Some(used as f64 / total as f64)
}

/// A bar, if there is room for one, and then `numbers`.
fn with_bar(canvas: &Canvas, share: Option<f64>, numbers: &str, cells: usize) -> Spans {
    let room = cells.saturating_sub(NUMBER_CELLS);
    let mut spans = match share {
        Some(share) if room >= gauge::LEAST_CELLS => gauge::bar(canvas, share, room, Role::Busy),
        _ => canvas.text(" ".repeat(room), Role::Text),
    };

    spans.push(canvas.span(format!("{numbers:>0$}", cells - room), Role::Text));
    spans
}
