//! The offer to have waiting jobs wait for a rerun, with the commands for each.

use crate::{
    app::{
        dialogs::{Fetched, repoint::RepointDialog},
        messages::Remark,
    },
    config::Role,
    model::{Repointing, text},
    poll::Snapshot,
    ui::{
        area::{line, top},
        canvas::{Canvas, Spans},
        widgets::{
            form::{self, prose},
            page,
            popup::{self, Room},
        },
    },
};
use ratatui::layout::Rect;

const CELLS: usize = 88;
/// A line that says if there are more, and the question.
const LINES_UNDER: usize = 2;

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &RepointDialog) {
    let host = &canvas.shared.hosts[dialog.asked.host];
    let cells = popup::cells_within(area, CELLS);

    let old = host.short_id(dialog.report.old.whole_id());
    let new_ids = dialog.report.made.iter().map(|job| host.short_id(&job.id));
    let new = new_ids.collect::<Vec<_>>().join(", ");

    let news = format!("{old} is submitted again as {new}. Jobs of yours still wait for {old}.");
    let mut lines = canvas.wrapped(&news, cells, Role::Text);
    lines.push(Spans::new());
    lines.extend(page::fetched(canvas, &dialog.repointings, cells, |all| {
        offer_lines(canvas, host, all, cells)
    }));

    let room = Room {
        cells,
        lines: lines.len() + LINES_UNDER,
    };
    let title = format!("Jobs that wait for {old} on {}", host.name());
    let inner = popup::open(canvas, area, room, &title);

    let height = usize::from(inner.height).saturating_sub(LINES_UNDER);
    page::scrolled(canvas, top(inner, height), &lines, dialog.scroll);

    let possible = dialog.possible().count();
    let last_line = match &dialog.repointings {
        Fetched::Awaited => popup::choice(canvas, "esc", "leave them"),
        _ if possible == 0 => popup::choice(canvas, "enter", "close"),
        _ => {
            let question = format!("Have {} wait for {new}?", text::count(possible, "job"));
            form::question(canvas, &question, "no", cells)
        }
    };
    canvas.put(line(inner, height + 1), &last_line);
    canvas.drawn.confirm_shown = possible > 0 && height > 0;
}

fn offer_lines(canvas: &Canvas, host: &Snapshot, all: &[Repointing], cells: usize) -> Vec<Spans> {
    if all.is_empty() {
        return vec![canvas.text("None of them is waiting any longer.", Role::Muted)];
    }

    let mut lines = Vec::new();
    for repointing in all {
        let job = &repointing.dependent;
        lines.push(vec![
            canvas.span(format!("{} ", host.short_id(job.whole_id())), Role::Accent),
            canvas.span(job.given_name(), Role::Text),
        ]);

        match &repointing.commands {
            Ok(commands) => {
                let caveat = repointing.caveat.as_deref().map(text::capitalized);
                let caveat = caveat.map(Remark::warning);
                lines.extend(prose::notes(canvas, caveat.as_slice(), cells));
                lines.extend(prose::commands(canvas, commands, cells));
            }
            Err(why) => {
                let refusal = Remark::bad(format!("It stays as it is: {why}"));
                lines.extend(prose::notes(canvas, &[refusal], cells));
            }
        }
    }
    lines
}
