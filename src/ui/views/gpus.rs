//! The GPUs view: what is free now, and then each device.

use crate::{
    app::{Id, Index, Pane},
    config::Role,
    model::{Gpu, GpuPool, GpuStatus, HostId, memory_of, units},
    poll::Snapshot,
    ui::{
        canvas::{Canvas, Spans},
        states,
        widgets::{
            gpu_pool, gpu_table,
            labels::longest_name,
            table::{Column, Size},
        },
    },
};
use foldhash::HashSet;
use ratatui::layout::{Constraint, Layout, Rect};

/// The lines of a table's pane that hold no row: two borders and the titles.
const TABLE_FRAME: usize = 3;

/// The GPUs of one model in one queue.
struct PoolRow<'a> {
    host_id: HostId,
    host: &'a Snapshot,
    pool: &'a GpuPool,
    /// A GPU of the node that has the most free.
    best: &'a Gpu,
    free: u32,
    /// The models that the user is to be told of when one comes free.
    watched: &'a HashSet<Id>,
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let index = &*app.index;
    let zoomed_pane = app.zoomed.then_some(app.focus);
    let idle_only = app.query.idle_only;
    let watched = &app.watched;

    let pools = index.gpus.pool.len();
    let pool_lines = match zoomed_pane {
        _ if pools == 0 => area.height,
        Some(Pane::Pools) => area.height,
        Some(_) => 0,
        None => (pools + TABLE_FRAME).min(usize::from(area.height) * 11 / 20) as u16,
    };
    let [top, bottom] =
        Layout::vertical([Constraint::Length(pool_lines), Constraint::Fill(1)]).areas(area);

    if !top.is_empty() {
        draw_pools(canvas, top, index, watched);
    }
    if !bottom.is_empty() {
        gpu_table::draw(canvas, bottom, index, idle_only);
    }
}

fn draw_pools(canvas: &mut Canvas, area: Rect, index: &Index, watched: &HashSet<Id>) {
    let hosts = &canvas.app.hosts;

    let inner = canvas.pane(area, Pane::Pools, "Free now", gpu_pool::totals(canvas));
    let Some(inner) = canvas.explain(inner, Pane::Pools, &gpu_pool::NONE) else {
        return;
    };

    canvas.table(inner, Pane::Pools, columns(canvas, index), |_, row| {
        let (host_id, pool, best) = index.gpus.pool(row)?;
        Some(PoolRow {
            host_id,
            host: &hosts[host_id],
            pool,
            best,
            free: pool.count(GpuStatus::Free),
            watched,
        })
    });
}

fn columns<'a>(canvas: &Canvas, index: &Index) -> Vec<Column<'a, PoolRow<'a>>> {
    let hosts = &canvas.app.hosts;
    let widest = |size: fn(&GpuPool) -> usize| {
        let pools = (0..index.gpus.pool.len()).filter_map(|row| index.gpus.pool(row));
        pools.map(|(_, pool, _)| size(pool)).max().unwrap_or(0)
    };
    let queue_size = Size::text(11..=widest(|pool| pool.queue.len()));
    let model_size = Size::text(8..=widest(|pool| pool.label.len()));
    let strip_size = Size::text(6..=widest(|pool| pool.total() as usize).min(40));

    let column = Column::<PoolRow>::new;
    let mut columns = Vec::new();
    if hosts.len() > 1 {
        let size = Size::text(7..=longest_name(hosts));
        columns.push(column("HOST", size, |canvas, row, _| {
            vec![canvas.host(row.host_id)]
        }));
    }

    columns.extend([
        column("QUEUE", queue_size.drop_rank(1), |canvas, row, _| {
            canvas.text(&row.pool.queue, Role::Muted)
        }),
        column("MODEL", model_size, |canvas, row, _| {
            canvas.text(&row.pool.label, Role::Title)
        }),
        column("MEM", Size::number(4).drop_rank(4), memory),
        column("FREE", Size::number(6), free),
        column(
            "MOST ON A NODE",
            Size::text(14..=22).drop_rank(2),
            best_node,
        ),
        column("", strip_size.drop_rank(3), |canvas, row, cells| {
            gpu_pool::strip(canvas, row.pool, cells)
        }),
        column("OUTLOOK", Size::text(18..=70).drop_rank(1), outlook),
    ]);
    columns
}

fn memory(canvas: &Canvas, row: &PoolRow, _cells: usize) -> Spans {
    let memory = memory_of(row.best, &canvas.app.config.gpu_memory);
    canvas.text(memory.map(units::bytes).unwrap_or_default(), Role::Muted)
}

fn free(canvas: &Canvas, row: &PoolRow, _cells: usize) -> Spans {
    vec![
        canvas.span(row.host.free_count(row.free), states::free_role(row.free)),
        canvas.span(format!("/{}", row.pool.total()), Role::Muted),
    ]
}

fn best_node(canvas: &Canvas, row: &PoolRow, _cells: usize) -> Spans {
    if row.free == 0 {
        return Vec::new();
    }

    let (count, _) = row.pool.best;
    canvas.text(format!("{count} on {}", row.best.node.name), Role::Text)
}

/// What bears on the chance of getting one of these GPUs.
fn outlook(canvas: &Canvas, row: &PoolRow, _cells: usize) -> Spans {
    let pool = row.pool;
    let mut parts = Vec::new();

    if row.watched.contains(&(row.host_id, pool.label.clone())) {
        parts.push(canvas.text("watching", Role::Mark));
    }
    if row.free == 0
        && let Some(limit) = pool.next_limit
    {
        let moment = units::moment(limit, row.host.clock(canvas.app.now));
        parts.push(canvas.text(format!("next by {moment}"), Role::Text));
    }
    if pool.preemptible == Some(true) {
        parts.push(canvas.text("preemptible", Role::Held));
    }
    if let Some(jobs @ 1..) = pool.waiting {
        parts.push(canvas.text(format!("{jobs} waiting"), Role::Waiting));
    }
    if pool.by_preempting > 0 {
        let text = format!("+{} by preempting", pool.by_preempting);
        parts.push(canvas.text(text, Role::Good));
    }

    parts.join(&canvas.span(", ", Role::Muted))
}
