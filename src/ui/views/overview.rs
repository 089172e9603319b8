//! The Overview: the jobs, over a summary of nodes, GPUs and storage.

use crate::ui::{
    canvas::{Canvas, Spans, line, right_of, width},
    views::gpus,
    views::nodes::Lit,
    views::quotas,
    widgets::job_table::{self, Listing},
};
use crate::{
    app::Pane,
    config::Role,
    model::{GpuStatus, HostId, NodeState, units},
};
use ratatui::layout::{Constraint, Layout, Rect};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let models = app
        .hosts
        .iter()
        .map(|host| host.inventory.by_model.len())
        .sum::<usize>();
    let wanted = [
        (Pane::Nodes, app.index.nodes.by_host.groups.len() * 2 + 1),
        (Pane::Pools, models + app.wasted().take(3).count()),
        (Pane::Quotas, app.index.quotas.len() + 1),
    ];
    // A pane with nothing to report gives its room to the others.
    let panes: Vec<_> = wanted
        .into_iter()
        .filter(|&(pane, _)| app.row_count(pane) > 0 || canvas.expects(pane))
        .collect();
    let needed = panes
        .iter()
        .map(|(_, lines)| lines + 2)
        .max()
        .unwrap_or(0)
        .min(usize::from(area.height) * 9 / 20);
    let spare = usize::from(area.height)
        .saturating_sub(app.row_count(app.main_pane()).max(8) + 6)
        .min(usize::from(area.height) * 2 / 5);
    let [top, bottom] = Layout::vertical([
        Constraint::Fill(1),
        Constraint::Length(if panes.is_empty() {
            0
        } else {
            needed.max(spare) as u16
        }),
    ])
    .areas(area);
    if app.main_pane() == Pane::Gpus {
        gpus::devices(canvas, top)
    } else {
        job_table::draw_queue(canvas, top, &Listing::queue(app))
    }
    let places = Layout::horizontal(
        panes
            .iter()
            .map(|&(pane, _)| Constraint::Fill(if pane == Pane::Nodes { 7 } else { 8 })),
    )
    .split(bottom);
    for ((pane, _), &place) in panes.into_iter().zip(places.iter()) {
        let (title, mut notes, nothing, content): (_, _, _, fn(&mut Canvas, Rect)) = match pane {
            Pane::Nodes => ("Nodes", canvas.text("CPU use", Role::Muted), "", nodes),
            Pane::Pools => ("GPUs", gpus::totals(canvas), gpus::NONE.as_str(), pool),
            _ => ("Quotas", Vec::new(), quotas::NONE, storage),
        };
        notes.splice(..0, canvas.age_note(pane));
        let inner = canvas.pane(place, pane, title, notes);
        if app.row_count(pane) > 0 {
            content(canvas, inner)
        } else {
            _ = canvas.explain(inner, pane, nothing)
        }
    }
}

/// How much room the hosts' names get. One host needs none.
fn name_cells(canvas: &Canvas, area: Rect) -> usize {
    let hosts = &canvas.app.hosts;
    if hosts.len() > 1 {
        hosts
            .iter()
            .map(|host| host.name().len())
            .max()
            .unwrap_or(0)
            .min(usize::from(area.width) / 4)
            + 1
    } else {
        0
    }
}

/// Writes `spans` in so many cells at the start of `area`, and returns the rest.
fn lead(canvas: &mut Canvas, area: Rect, cells: usize, spans: &[ratatui::text::Span]) -> Rect {
    canvas.put(
        Rect {
            width: cells.saturating_sub(1) as u16,
            ..area
        }
        .intersection(area),
        spans,
    );
    right_of(area, cells)
}

/// Says on the last line how many did not fit, and returns how many do.
fn room_for(canvas: &mut Canvas, area: Rect, count: usize) -> usize {
    let height = usize::from(area.height);
    if count <= height {
        return count;
    }
    let shown = height.saturating_sub(1);
    canvas.put(
        line(area, shown),
        &canvas.text(format!("and {} more", count - shown), Role::Muted),
    );
    shown
}

/// A map for each host that it fits for, else a bar.
fn nodes(canvas: &mut Canvas, area: Rect) {
    let (list, lit, names) = (
        &canvas.app.index.nodes.by_host,
        Lit::new(canvas),
        name_cells(canvas, area),
    );
    let groups = &list.groups[..room_for(canvas, area, list.groups.len())];
    let (columns, height) = (
        usize::from(area.width).saturating_sub(names + 5).max(1),
        usize::from(area.height),
    );
    let lines_at = |step: usize| {
        groups
            .iter()
            .map(|group| group.range.len().div_ceil((columns / step).max(1)) + 1)
            .sum::<usize>()
    };
    let (step, gap) = (
        if lines_at(2) < height { 2 } else { 1 },
        usize::from(lines_at(1) < height),
    );
    let (per_line, mut y) = ((columns / step).max(1), 0);
    for (place, group) in groups.iter().enumerate() {
        let (nodes, left) = (
            &list.nodes[group.range.clone()],
            height - y - (groups.len() - place - 1) - usize::from(groups.len() < list.groups.len()),
        );
        let top = y;
        let rest = lead(canvas, line(area, y), names, &[canvas.host(group.host)]);
        canvas.put_right(
            rest,
            &canvas.text(
                group.cpu_share.map(units::percent).unwrap_or_default(),
                Role::Muted,
            ),
        );
        if nodes.len().div_ceil(per_line) <= left {
            for chunk in nodes.chunks(per_line) {
                lit.strip(canvas, right_of(line(area, y), names), chunk, step);
                y += 1;
            }
        } else {
            let down = nodes
                .iter()
                .filter(|(_, node)| node.state == NodeState::Down)
                .count();
            let down = canvas.text(
                if down > 0 {
                    format!(" ×{down}")
                } else {
                    String::new()
                },
                Role::Bad,
            );
            canvas.put(
                rest,
                &[
                    canvas.bar(
                        group.cpu_share.unwrap_or(0.0),
                        columns.saturating_sub(width(&down)),
                        Role::Busy,
                    ),
                    down,
                ]
                .concat(),
            );
            y += 1;
        }
        canvas.fade_if_old(
            Rect {
                height: (y - top) as u16,
                ..line(area, top)
            }
            .intersection(area),
            group.host,
            Pane::Nodes,
        );
        y += gap;
    }
    if y < height && groups.len() == list.groups.len() {
        canvas.put(line(area, height - 1), &lit.1);
    }
}

fn pool(canvas: &mut Canvas, area: Rect) {
    let (app, names) = (canvas.app, name_cells(canvas, area));
    let wasted = |(_, gpu, seconds): (HostId, &crate::model::Gpu, u64)| {
        canvas.text(
            format!(
                "! {} idle {}",
                gpu.jobs.first().map_or(&gpu.node.name, |job| &job.name),
                units::rough(seconds)
            ),
            Role::Warning,
        )
    };
    let warnings: Vec<Spans> = app
        .wasted()
        .take((usize::from(area.height) / 4).max(1))
        .map(wasted)
        .collect();
    let above = Rect {
        height: area.height.saturating_sub(warnings.len() as u16),
        ..area
    };
    canvas.lines(
        crate::ui::canvas::below(area, usize::from(above.height)),
        &warnings,
    );
    let rows: Vec<_> = HostId::each(&app.hosts)
        .flat_map(|(number, host)| {
            host.inventory
                .by_model
                .iter()
                .map(move |pool| (number, host, pool))
        })
        .collect();
    let labels = rows
        .iter()
        .map(|(.., pool)| pool.label.len())
        .max()
        .unwrap_or(0)
        .min(usize::from(area.width) / 4)
        + 1;
    for (index, (number, host, pool)) in rows[..room_for(canvas, above, rows.len())]
        .iter()
        .enumerate()
    {
        let rest = lead(canvas, line(area, index), names, &[canvas.host(*number)]);
        let rest = lead(canvas, rest, labels, &canvas.text(&pool.label, Role::Title));
        let (free, word) = (
            pool.count(GpuStatus::Free),
            if rest.width >= 16 { " free" } else { "" },
        );
        canvas.put_right(
            rest,
            &canvas.text(
                format!("{}{word}", host.free_count(free)),
                if free > 0 { Role::Good } else { Role::Muted },
            ),
        );
        canvas.put(
            rest,
            &gpus::strip(
                canvas,
                pool,
                usize::from(rest.width).saturating_sub(word.len() + 4),
            ),
        );
        canvas.fade_if_old(line(area, index), *number, Pane::Pools);
    }
}

fn storage(canvas: &mut Canvas, area: Rect) {
    let (index, names) = (&canvas.app.index, name_cells(canvas, area));
    let paths: Vec<_> = index
        .quotas
        .iter()
        .map(|&(host, place)| (host, &index.hosts[host].paths()[place]))
        .collect();
    let labels = paths
        .iter()
        .map(|(_, storage)| storage.path.path.len())
        .max()
        .unwrap_or(0)
        .min(
            usize::from(area.width)
                .saturating_sub(names + 6)
                .min(usize::from(area.width) * 2 / 5),
        )
        + 1;
    let (shown, mut y) = (room_for(canvas, area, paths.len()), 0);
    for (place, (host, storage)) in paths[..shown].iter().enumerate() {
        let rest = lead(canvas, line(area, y), names, &[canvas.host(*host)]);
        let rest = lead(
            canvas,
            rest,
            labels,
            &canvas.text(quotas::tail(&storage.path.path, labels - 1), Role::Title),
        );
        canvas.put(
            rest,
            &quotas::gauge(canvas, storage, usize::from(rest.width)),
        );
        canvas.fade_if_old(line(area, y), *host, Pane::Quotas);
        y += 1;
        if let Some((remark, role)) = quotas::remark(canvas, storage)
            .filter(|_| y + paths.len() - place <= usize::from(area.height))
        {
            canvas.put(
                right_of(line(area, y), if area.width > 44 { names } else { 0 }),
                &canvas.text(remark, role),
            );
            y += 1;
        }
    }
}
