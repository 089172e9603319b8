//! Nodes: a map in the manner of smap, a table, and the node under the cursor.

use crate::ui::{
    canvas::{Canvas, Spans, below, line, right_of, scroll},
    widgets::keyed_table::Column,
};
use crate::{
    app::{Pane, Row, Zone},
    config::Role,
    model::{HostId, Node, NodeState, Text, text, units},
};
use foldhash::HashSet;
use ratatui::layout::{Constraint, Layout, Rect};

const LIT: &str = "●";
const LEGEND: [(&str, Role, &str); 9] = [
    ("·", Role::Good, "idle"),
    ("▂▄▆", Role::Busy, "in use"),
    ("■", Role::Focus, "full"),
    ("d", Role::Waiting, "drain"),
    ("r", Role::Held, "reserved"),
    ("×", Role::Bad, "down"),
    ("z", Role::Muted, "off"),
    ("?", Role::Muted, "unknown"),
    (LIT, Role::Mark, "selected job"),
];

fn glyph(node: &Node) -> (&'static str, Role) {
    match node.state {
        NodeState::Idle => ("·", Role::Good),
        NodeState::Mixed => (
            ["▂", "▄", "▆"][((node.cpu_share().unwrap_or(0.5) * 3.0) as usize).min(2)],
            Role::Busy,
        ),
        NodeState::Full => ("■", Role::Focus),
        NodeState::Draining | NodeState::Drained => ("d", Role::Waiting),
        NodeState::Reserved => ("r", Role::Held),
        NodeState::Down => ("×", Role::Bad),
        NodeState::Off => ("z", Role::Muted),
        NodeState::Unknown => ("?", Role::Muted),
    }
}

/// The nodes of the selected job, and a line that names it.
pub struct Lit(HashSet<(HostId, Text)>, pub Spans);

impl Lit {
    pub fn new(canvas: &Canvas) -> Self {
        let Some(row) = canvas.app.selected_row(Pane::Jobs) else {
            return Self(HashSet::default(), Vec::new());
        };
        let members: Vec<_> = match row {
            Row::Fold(fold) => fold
                .members
                .iter()
                .take(2000)
                .map(|(host, job)| (*host, job))
                .collect(),
            Row::Job { .. } => vec![row.lead()],
        };
        let running = members
            .into_iter()
            .filter(|(_, job)| job.state.is_started());
        let nodes: HashSet<_> = running
            .flat_map(|(host, job)| job.node_names().into_iter().map(move |node| (host, node)))
            .collect();
        let caption = vec![
            canvas.span(LIT, Role::Mark),
            canvas.span(
                format!(" {} {}", row.id().name(), row.lead().1.name),
                Role::Muted,
            ),
        ];
        let caption = if nodes.is_empty() {
            Vec::new()
        } else {
            caption
        };
        Self(nodes, caption)
    }

    /// One node every `step` cells.
    pub fn strip(
        &self,
        canvas: &mut Canvas,
        area: Rect,
        nodes: &[(HostId, std::sync::Arc<Node>)],
        step: usize,
    ) {
        for (x, (host, node)) in (area.left()..area.right())
            .step_by(step)
            .zip(nodes)
            .filter(|_| !area.is_empty())
        {
            let (symbol, role) = if self.0.contains(&(*host, node.name.clone())) {
                (LIT, Role::Mark)
            } else {
                glyph(node)
            };
            canvas.buffer[(x, area.y)]
                .set_symbol(symbol)
                .set_style(canvas.look.style(role));
        }
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let inspected = app.selected_node().filter(|_| !app.zoomed);
    let [list, beside] = match inspected {
        None => [area, Rect::default()],
        Some(_) if area.width >= 120 => {
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(56)]).areas(area)
        }
        Some(_) => Layout::vertical([Constraint::Fill(1), Constraint::Length(7)]).areas(area),
    };
    let notes = canvas.text(
        text::count(app.index.nodes.by_host.nodes.len(), "node"),
        Role::Text,
    );
    let inner = canvas.pane(list, Pane::Nodes, "Nodes", notes);
    let Some(inner) = canvas.explain(inner, Pane::Nodes, "The scheduler lists no nodes.") else {
        return;
    };
    if app.node_table {
        table(canvas, inner)
    } else {
        map(canvas, inner)
    }
    if let Some((host, node)) = inspected {
        inspect(canvas, beside, *host, node);
    }
}

fn map(canvas: &mut Canvas, area: Rect) {
    let (app, lit) = (canvas.app, Lit::new(canvas));
    let (list, cursor) = (app.node_list(), app.cursors[Pane::Nodes].row);
    let host_cells = if app.hosts.len() > 1 {
        app.hosts
            .iter()
            .map(|host| host.name().len().min(12) + 1)
            .max()
            .unwrap_or(0)
    } else {
        0
    };
    let label_cells = host_cells
        + list
            .groups
            .iter()
            .map(|group| group.queue.len().clamp(3, 16))
            .max()
            .unwrap_or(0)
        + 7;
    let (room, height) = (
        usize::from(area.width).saturating_sub(label_cells).max(2),
        usize::from(area.height).saturating_sub(1),
    );
    let lines_at = |step: usize| {
        list.groups
            .iter()
            .map(|group| group.range.len().div_ceil(room / step))
            .sum::<usize>()
    };
    let step = if lines_at(2) <= height { 2 } else { 1 };
    let (columns, gap) = (
        room / step,
        usize::from(lines_at(step) + list.groups.len() <= height),
    );
    let lines = || {
        list.groups.iter().flat_map(|group| {
            group
                .range
                .clone()
                .step_by(columns)
                .map(move |start| Some((group, start..group.range.end.min(start + columns))))
                .chain(vec![None; gap])
        })
    };
    let at = lines()
        .position(|line| line.is_some_and(|(_, range)| range.contains(&cursor)))
        .unwrap_or(0);
    let first = scroll(
        canvas.drawn.windows[Pane::Nodes].0,
        at,
        height,
        lines().count(),
    );
    (canvas.drawn.windows[Pane::Nodes], canvas.drawn.map_columns) = ((first, height), columns);
    for (index, (group, range)) in lines()
        .skip(first)
        .take(height)
        .enumerate()
        .filter_map(|(index, line)| Some((index, line?)))
    {
        let (row, cells) = (line(area, index), right_of(line(area, index), label_cells));
        if range.start == group.range.start || index == 0 {
            canvas.put(
                Rect {
                    width: host_cells.saturating_sub(1) as u16,
                    ..row
                }
                .intersection(row),
                &[canvas.host(group.host)],
            );
            let label = Rect {
                width: (label_cells - host_cells - 2) as u16,
                ..right_of(row, host_cells)
            }
            .intersection(row);
            canvas.put(
                Rect {
                    width: label.width.saturating_sub(5),
                    ..label
                },
                &canvas.text(
                    if group.queue.is_empty() {
                        "all"
                    } else {
                        &group.queue
                    },
                    Role::Title,
                ),
            );
            canvas.put_right(
                label,
                &canvas.text(
                    group.cpu_share.map(units::percent).unwrap_or_default(),
                    Role::Muted,
                ),
            );
        }
        lit.strip(canvas, cells, &list.nodes[range.clone()], step);
        canvas.fade_if_old(row, group.host, Pane::Nodes);
        canvas.drawn.zones.push((
            Rect {
                width: (range.len() * step) as u16,
                ..cells
            },
            Zone::Nodes {
                first: range.start,
                width: step as u16,
            },
        ));
        if range.contains(&cursor) {
            let x = cells.x + ((cursor - range.start) * step) as u16;
            if step == 2 {
                [(x - 1, "["), (x + 1, "]")]
                    .into_iter()
                    .for_each(|(x, bracket)| {
                        canvas.put(
                            Rect { x, width: 1, ..row }.intersection(row),
                            &canvas.text(bracket, Role::Text),
                        )
                    });
            }
            canvas.highlight(
                Rect {
                    x: x + 1 - step as u16,
                    width: 2 * step as u16 - 1,
                    ..row
                }
                .intersection(row),
                Role::Cursor,
            );
        }
    }
    let spacing = if area.width > 90 { "  " } else { " " };
    let legend = LEGEND
        .iter()
        .filter(|(symbol, ..)| area.width > 90 || *symbol != "?")
        .flat_map(|(symbol, role, name)| {
            [
                canvas.span(symbol, *role),
                canvas.span(format!(" {name}{spacing}"), Role::Muted),
            ]
        });
    canvas.put(line(area, height), &legend.collect::<Spans>());
}

fn share(used: Option<u64>, total: Option<u64>) -> Option<f64> {
    Some(used? as f64 / total.filter(|&total| total > 0)? as f64)
}

/// A bar, if there is room for one, and the two numbers.
fn gauge(canvas: &Canvas, share: Option<f64>, numbers: &str, cells: usize) -> Spans {
    let room = cells.saturating_sub(10);
    let bar = share.filter(|_| room >= 3).map_or_else(
        || canvas.text(" ".repeat(room), Role::Text),
        |share| canvas.bar(share, room, Role::Busy),
    );
    bar.into_iter()
        .chain([canvas.span(format!("{numbers:>0$}", cells - room), Role::Text)])
        .collect()
}

fn cpus(canvas: &Canvas, node: &Node, cells: usize) -> Spans {
    gauge(
        canvas,
        node.cpu_share(),
        &units::of(node.cpus_used, node.cpus_total, |count| count.to_string()),
        cells,
    )
}

fn memory(canvas: &Canvas, node: &Node, cells: usize) -> Spans {
    gauge(
        canvas,
        share(node.memory_used, node.memory_total),
        &units::of(node.memory_used, node.memory_total, units::bytes),
        cells,
    )
}

fn table(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let sizes = [
        ("HOST", (6, 12), 2),
        ("NODE", (10, 20), 0),
        ("STATE", (10, 10), 0),
        ("CPUS", (8, 20), 0),
        ("MEMORY", (10, 20), 3),
        ("GPUS", (8, 20), 1),
        ("QUEUES", (10, 30), 5),
        ("REASON", (12, 60), 4),
    ];
    let columns = sizes
        .into_iter()
        .filter(|(title, ..)| *title != "HOST" || app.hosts.len() > 1)
        .map(|(title, sizes, rank)| Column::new(title, title, sizes, rank))
        .collect();
    canvas.keyed_table(area, Pane::Nodes, columns, |canvas, row, key, cells| {
        let (host, node) = &app.node_list().nodes[row];
        match key {
            "HOST" => vec![canvas.host(*host)],
            "NODE" => canvas.text(&node.name, Role::Title),
            "STATE" => canvas.text(
                format!("{} {}", glyph(node).0, node.state.name()),
                glyph(node).1,
            ),
            "CPUS" => cpus(canvas, node, cells),
            "MEMORY" => memory(canvas, node, cells),
            "GPUS" => canvas.text(node.gpu_summary(), Role::Busy),
            "QUEUES" => canvas.text(node.queues.join(","), Role::Muted),
            _ => canvas.text(&node.reason, Role::Waiting),
        }
    });
}

fn inspect(canvas: &mut Canvas, area: Rect, host: HostId, node: &Node) {
    let app = canvas.app;
    let native = if node.native_state == node.state.name() {
        ""
    } else {
        &node.native_state
    };
    let notes = [
        canvas.host(host),
        canvas.span(node.state.name(), glyph(node).1),
        canvas.span(native, Role::Muted),
        canvas.span(node.queues.join(","), Role::Muted),
    ];
    let inner = canvas.frame(area, &node.name, &notes, false);
    let label = |name: &str, value: Spans| {
        canvas
            .text(format!("{name:<7}"), Role::Muted)
            .into_iter()
            .chain(value)
            .collect::<Spans>()
    };
    let mut lines = vec![
        label("CPUs", cpus(canvas, node, 26)),
        label("Memory", memory(canvas, node, 26)),
    ];
    lines[0].extend(
        node.load
            .map(|load| canvas.span(format!("  load {load:.1}"), Role::Muted)),
    );
    if inner.width > 70 {
        let second = lines.remove(1);
        lines[0].extend(
            canvas
                .text("  Memory ", Role::Muted)
                .into_iter()
                .chain(second.into_iter().next_back()),
        );
    }
    lines.extend(
        (!node.gpus.is_empty()).then(|| label("GPUs", canvas.text(node.gpu_summary(), Role::Busy))),
    );
    lines.extend(
        (!node.features.is_empty() && inner.height > 8)
            .then(|| label("Has", canvas.text(node.features.join(", "), Role::Text))),
    );
    if !node.reason.is_empty() {
        lines.extend(canvas.wrapped(&node.reason, usize::from(inner.width), Role::Waiting));
    }
    let now = app.hosts[host].clock(app.now);
    let reservations = app.hosts[host]
        .queues
        .value
        .iter()
        .flat_map(|queues| &queues.reservations);
    let holding = reservations.filter(|reservation| {
        reservation.is_active(now) && reservation.node_names().contains(&node.name)
    });
    lines.extend(holding.map(|reservation| canvas.text(reservation.describe(now), Role::Held)));
    canvas.lines(inner, &lines);
    let rest = below(inner, lines.len() + usize::from(inner.height > 8));
    let jobs = if app.index.query.node == app.query.node {
        app.index.on_node.as_slice()
    } else {
        &[]
    };
    let shown = if jobs.len() > usize::from(rest.height) {
        usize::from(rest.height).saturating_sub(1)
    } else {
        jobs.len()
    };
    let job = |job: &std::sync::Arc<crate::model::Job>| {
        vec![
            canvas.span(format!("{:<8} ", job.id), Role::Text),
            canvas.span(format!("{:<9} ", job.user), Role::Muted),
            canvas.span(&job.name, Role::Title),
            canvas.span(format!(" {}", job.gpu_label()), Role::Busy),
        ]
    };
    let more = (shown < jobs.len())
        .then(|| canvas.text(format!("and {} more", jobs.len() - shown), Role::Muted));
    canvas.lines(
        rest,
        &jobs[..shown]
            .iter()
            .map(job)
            .chain(more)
            .collect::<Vec<_>>(),
    );
}
