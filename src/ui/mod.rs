//! Draws the state, and changes nothing. Only the rows in sight become cells.

mod area;
mod canvas;
mod dialogs;
mod footer;
mod header;
mod look;
mod states;
mod trouble;
mod views;
mod widgets;

pub use look::Look;

use crate::{
    app::{App, Drawn, Overlay, Pane, View},
    config::Role,
};
use canvas::Canvas;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Style,
};
use views::{gpus, nodes, overview, queues, quotas};
use widgets::job_table as jobs;
use widgets::log;

const SMALLEST: (u16, u16) = (50, 12);
/// From this width, a log fits beside the table.
const WIDE: u16 = 140;

pub fn render(app: &App, look: &Look, buffer: &mut Buffer) -> Drawn {
    let area = buffer.area;
    if look.style(Role::Text) != Style::new() {
        buffer.set_style(area, look.style(Role::Text));
    }
    let drawn = Drawn {
        windows: app.drawn.windows.clone(),
        overlay: app.drawn.overlay,
        has_room_for_log: area.width >= WIDE,
        ..Drawn::default()
    };
    let mut canvas = Canvas {
        app,
        look,
        buffer,
        drawn,
    };
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        canvas.message(
            area,
            &[(
                format!("Too small: hpctop needs {}x{}.", SMALLEST.0, SMALLEST.1),
                Role::Text,
            )],
        );
    } else {
        let body = header::draw(&mut canvas, area);
        let [body, footer] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(body);
        if !matches!(app.overlays.last(), Some(Overlay::Log(_))) {
            view(&mut canvas, body);
        }
        dialogs::draw(&mut canvas, body);
        footer::draw(&mut canvas, footer);
    }
    look.finish(canvas.buffer);
    canvas.drawn
}

fn view(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    match (app.view, &app.side_log) {
        (View::Overview, _) => overview::draw(canvas, area),
        (View::Jobs, Some(side)) if !app.zoomed => {
            let [table, beside] =
                Layout::horizontal([Constraint::Fill(4), Constraint::Fill(3)]).areas(area);
            jobs::draw(canvas, table, Pane::Jobs);
            log::draw(canvas, beside, side, false);
        }
        (View::Jobs, _) => jobs::draw(canvas, area, Pane::Jobs),
        (View::History, _) => jobs::draw(canvas, area, Pane::History),
        (View::Nodes, _) => nodes::draw(canvas, area),
        (View::Gpus, _) => gpus::draw(canvas, area),
        (View::Quotas, _) => quotas::draw(canvas, area),
        (View::Queues, _) => queues::draw(canvas, area),
    }
}
