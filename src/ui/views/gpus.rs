//! The GPUs view: what is free now, over the devices and the inspector.

use crate::{
    app::{
        table::AnyTable,
        views::{
            Draw,
            gpus::{GpusView, PoolRow, PoolRows},
        },
    },
    config::Role,
    model::{Gpu, GpuPool, GpuStatus, HostId, memory_of, units},
    poll::Snapshot,
    ui::{
        area::{below, top},
        canvas::{Canvas, Spans},
        data_source, inspector,
        pane::TablePane,
        states,
        widgets::{
            gpu_pool, gpu_table,
            labels::longest_name,
            table::{Column, Size},
        },
    },
};
use ratatui::layout::Rect;

/// The devices have room for a row, or for saying that they have none.
const LEAST_DEVICE_LINES: usize = 4;

/// How much of the tables' height the pools may take from the devices.
const MOST_POOL_PERCENT: usize = 50;

/// The GPUs of one model in one queue.
struct Pool<'a> {
    host_id: HostId,
    host: &'a Snapshot,
    pool: &'a GpuPool,
    /// A GPU of the node that has the most free.
    best: &'a Gpu,
    free: u32,
    /// The user is to be told when so many of this model are free on one node.
    watched: Option<u32>,
}

impl Draw<GpusView> for Canvas<'_> {
    fn draw(&mut self, view: &GpusView, area: Rect) {
        let zoomed = self.shared.zoomed;
        let pools =
            TablePane::new(&view.pools, &data_source::Gpus).at(GpusView::POOLS, view.is_on_pools());
        let mut devices = TablePane::new(&view.devices, &data_source::Gpus)
            .at(GpusView::DEVICES, !view.is_on_pools());
        devices.warns = zoomed;

        if view.pools.row_count() == 0 || (zoomed && view.is_on_pools()) {
            draw_pools(self, area, view, &pools);
            return;
        }
        if zoomed {
            gpu_table::draw(self, area, view, &devices);
            return;
        }

        let pool_lines = inspector::table_lines(self, &pools);
        let device_lines = inspector::table_lines(self, &devices);
        let has_row = view.is_on_pools() || view.devices.row_count() > 0;
        let (tables, room) = if has_row {
            inspector::split(
                self,
                area,
                pool_lines + device_lines.max(LEAST_DEVICE_LINES),
            )
        } else {
            (area, None)
        };

        let height = usize::from(tables.height);
        let left_by_devices = height.saturating_sub(device_lines.max(LEAST_DEVICE_LINES));
        let pool_lines = pool_lines.min(left_by_devices.max(height * MOST_POOL_PERCENT / 100));

        draw_pools(self, top(tables, pool_lines), view, &pools);
        gpu_table::draw(self, below(tables, pool_lines), view, &devices);
        if let Some(room) = room {
            inspector::gpus::draw(self, room, view);
        }
    }
}

fn draw_pools(canvas: &mut Canvas, area: Rect, view: &GpusView, pane: &TablePane) {
    let hosts = &canvas.shared.hosts;
    let pools = view.pools.rows();

    let mut notes = gpu_pool::sum_up(canvas, pools.totals());
    notes.extend(gpu_pool::count_wanted(canvas));

    let inner = canvas.pane(area, pane, "Free now", notes);
    let Some(inner) = canvas.explain(inner, pane, &gpu_pool::NONE) else {
        return;
    };

    canvas.table(inner, pane, columns(canvas, pools), |_, row| {
        let PoolRow { host, pool, best } = pools.get(row)?;

        Some(Pool {
            host_id: host,
            host: &hosts[host],
            pool,
            best,
            free: pool.count(GpuStatus::Free),
            watched: view.watched.count_of(host, &pool.label),
        })
    });
}

fn columns<'a>(canvas: &Canvas, pools: &PoolRows) -> Vec<Column<'a, Pool<'a>>> {
    let hosts = &canvas.shared.hosts;
    let widest =
        |size: fn(&GpuPool) -> usize| pools.iter().map(|row| size(row.pool)).max().unwrap_or(0);
    let queue_size = Size::text(11..=widest(|pool| pool.queue.len()));
    let model_size = Size::text(8..=widest(|pool| pool.label.len()));
    let strip_size = Size::text(6..=widest(|pool| pool.total() as usize).min(40));

    let column = Column::<Pool>::new;
    let mut columns = Vec::new();
    if hosts.len() > 1 {
        let size = Size::text(7..=longest_name(hosts));
        columns.push(column("HOST", size, |canvas, row, cells| {
            vec![canvas.host_within(row.host_id, cells)]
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

fn memory(canvas: &Canvas, row: &Pool, _cells: usize) -> Spans {
    let memory = memory_of(row.best, &canvas.shared.config.gpu_memory);
    canvas.text(memory.map(units::bytes).unwrap_or_default(), Role::Muted)
}

fn free(canvas: &Canvas, row: &Pool, _cells: usize) -> Spans {
    vec![
        canvas.span(row.host.free_count(row.free), states::free_role(row.free)),
        canvas.span(format!("/{}", row.pool.total()), Role::Muted),
    ]
}

fn best_node(canvas: &Canvas, row: &Pool, _cells: usize) -> Spans {
    if row.free == 0 {
        return Vec::new();
    }

    let count = row.pool.best.free;
    canvas.text(format!("{count} on {}", row.best.node.name), Role::Text)
}

/// What bears on the chance of getting one of these GPUs.
fn outlook(canvas: &Canvas, row: &Pool, _cells: usize) -> Spans {
    let pool = row.pool;
    let mut parts = Vec::new();

    match row.watched {
        Some(1) => parts.push(canvas.text("watching", Role::Mark)),
        Some(count) => parts.push(canvas.text(format!("watching for {count}"), Role::Mark)),
        None => {}
    }
    if row.free == 0
        && let Some(limit) = pool.next_limit
    {
        let moment = units::moment(limit, row.host.clock(canvas.shared.now));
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
