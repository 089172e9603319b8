//! The page of all keys. Those that would do nothing where the user is are greyed out.

use crate::{
    app::dialogs::help::HelpPage,
    config::{Role, Section, Verb},
    ui::{
        canvas::{Canvas, Spans},
        widgets::{page::Page, popup},
    },
};
use ratatui::layout::Rect;
use strum::VariantArray;

const MOST_CELLS: usize = 160;
const COLUMN_CELLS: usize = 38;
const KEY_CELLS: usize = 8;

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &HelpPage) {
    let cells = popup::cells_within(area, MOST_CELLS);
    let columns = (cells / COLUMN_CELLS).max(1);

    let page = Page {
        title: "Keys",
        lines: flow(&entries(canvas), columns),
        cells,
    };
    page.narrowed().draw(canvas, area, dialog.scroll);
}

/// The title of each section and then its verbs, each one column wide.
fn entries(canvas: &Canvas) -> Vec<Spans> {
    let mut entries = Vec::new();

    for &section in Section::VARIANTS {
        let verbs: Vec<_> = Verb::VARIANTS
            .iter()
            .filter(|&&verb| verb.section() == section && canvas.shared.offers(verb))
            .collect();
        if verbs.is_empty() {
            continue;
        }

        let title: &str = section.into();
        entries.push(canvas.text(format!("{title:<COLUMN_CELLS$}"), Role::Title));
        entries.extend(verbs.into_iter().map(|&verb| entry(canvas, verb)));
    }
    entries
}

fn entry(canvas: &Canvas, verb: Verb) -> Spans {
    let keys = canvas.shared.config.keys.keys(verb);
    let keys = keys
        .map(|key| key.to_string())
        .collect::<Vec<_>>()
        .join(" ");
    let help_cells = COLUMN_CELLS.saturating_sub(keys.len().max(KEY_CELLS) + 1);

    let (key_role, help_role) = if canvas.app.takes_beneath_dialog(verb) {
        (Role::Accent, Role::Text)
    } else {
        (Role::Muted, Role::Muted)
    };

    vec![
        canvas.span(format!("{keys:>KEY_CELLS$} "), key_role),
        canvas.span(format!("{:<help_cells$}", verb.help()), help_role),
    ]
}

/// Lays `entries` down one column after another.
fn flow(entries: &[Spans], columns: usize) -> Vec<Spans> {
    let height = entries.len().div_ceil(columns);
    let line = |row: usize| {
        let across = entries.iter().skip(row).step_by(height);
        across.flatten().cloned().collect()
    };
    (0..height).map(line).collect()
}
