//! The table of devices, which the GPUs view shows, and the Overview if there is no scheduler.

mod cells;

pub use cells::models;

use super::{
    gpu_chart::Cards,
    gpu_pool,
    labels::longest_name,
    table::{Column, Size},
};
use crate::{
    app::views::gpus::{DeviceRow, Devices, GpusView},
    config::Role,
    model::units,
    poll::Snapshot,
    ui::{
        area::lower_border,
        canvas::{Canvas, width},
        pane::TablePane,
    },
};
use ratatui::layout::Rect;

/// How many rows round the cursor the columns are sized for.
const SIZED_ROWS: usize = 200;

/// What the lower border keeps for the cursor's position, as in ` 9999/9999 `.
const POSITION_CELLS: usize = 11;

/// One row, with what its cells need besides.
struct Row<'a> {
    devices: DeviceRow<'a>,
    host: &'a Snapshot,
    measured: Option<Cards<'a>>,
}

impl<'a> Row<'a> {
    fn at(canvas: &Canvas<'a>, view: &'a GpusView, row: usize) -> Option<Self> {
        let devices = view.devices.rows().get(row)?;
        let host = &canvas.shared.hosts[devices.host];

        Some(Self {
            devices,
            host,
            measured: Cards::new(host, devices.cards(), canvas.shared.now),
        })
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, view: &GpusView, pane: &TablePane) {
    let inner = if view.devices.query.wanted == Devices::Idle {
        let notes = canvas.text("held and doing nothing, longest first", Role::Warning);
        canvas.pane(area, pane, "Idle", notes)
    } else {
        let notes = if view.is_on_pools() {
            Vec::new()
        } else {
            super::gpu_pool::count_wanted(canvas)
        };
        canvas.pane(area, pane, "Devices", notes)
    };
    let Some(inner) = canvas.explain(inner, pane, "No measured GPU is held and idle.") else {
        return;
    };

    let columns = columns(canvas, &Extent::of(canvas, view, pane.table.cursor()));
    canvas.table(inner, pane, columns, |canvas, row| {
        Row::at(canvas, view, row)
    });

    let legend = gpu_pool::legend(canvas);
    if width(&legend) + POSITION_CELLS <= usize::from(inner.width) && !inner.is_empty() {
        canvas.put(lower_border(inner), &legend);
    }
}

/// What the rows need of their columns.
#[derive(Default)]
struct Extent {
    node: usize,
    cards: usize,
    model: usize,
    has_readings: bool,
    /// How far back the sparklines reach.
    seconds: u64,
}

impl Extent {
    /// Goes by the stretch of rows that the cursor is in, so columns seldom change as it moves.
    fn of(canvas: &Canvas, view: &GpusView, cursor: usize) -> Self {
        let first = (cursor / SIZED_ROWS * SIZED_ROWS).saturating_sub(SIZED_ROWS / 4);
        let rows = (first..first + SIZED_ROWS * 3 / 2).map_while(|row| Row::at(canvas, view, row));
        let mut extent = Self::default();

        for row in rows {
            let devices = row.devices;
            extent.has_readings |= row.measured.is_some();

            let seconds = row
                .measured
                .filter(Cards::has_history)
                .map(|cards| cards.sparkline_seconds());

            extent.node = extent.node.max(devices.node().name.len());
            extent.cards = extent.cards.max(devices.cards().len());
            extent.model = extent.model.max(models(devices).len());
            extent.seconds = extent.seconds.max(seconds.unwrap_or(0));
        }
        extent
    }
}

fn columns<'a>(canvas: &Canvas, extent: &Extent) -> Vec<Column<'a, Row<'a>>> {
    let hosts = &canvas.shared.hosts;
    let column = Column::<Row>::new;
    let mut columns = Vec::new();

    if hosts.len() > 1 {
        let size = Size::text(7..=longest_name(hosts));
        columns.push(column("HOST", size, |canvas, row, cells| {
            vec![canvas.host_within(row.devices.host, cells)]
        }));
    }

    let seconds = extent.seconds;
    let history_title = match seconds {
        0 => String::new(),
        _ => format!("LAST {}", units::limit(seconds)),
    };
    let history = Column::with_closure(
        history_title,
        Size::text(10..=if seconds == 0 { 10 } else { 30 }).drop_rank(3),
        move |canvas, row, width| cells::history(canvas, row, seconds, width),
    );

    columns.extend([
        column(
            "  NODE",
            Size::text(12..=extent.node.min(24) + 2),
            cells::node,
        ),
        column("CARDS", Size::text(8..=extent.cards.min(16)), cells::cards),
        column(
            "MODEL",
            Size::text(6..=extent.model.min(24)).drop_rank(1),
            cells::model,
        ),
        column("STATUS", Size::text(11..=15).wanted(14), cells::status),
    ]);

    if extent.has_readings {
        columns.extend([
            column("LOAD", Size::number(4), cells::load),
            history,
            column("MEMORY", Size::number(9).drop_rank(2), cells::memory),
            column("TEMP", Size::number(4).drop_rank(4), cells::temperature),
        ]);
    } else if hosts.iter().any(|host| !host.node_telemetry.is_empty()) {
        // It names the nodes that could not be read.
        columns.push(history);
    }

    columns.push(column(
        "WHOSE",
        Size::text(14..=80).wanted(24),
        cells::holders,
    ));
    columns
}
