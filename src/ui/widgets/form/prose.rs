//! What stands under a form's fields: its notes, and the commands or what is in their way.

use super::{BLANKS, rows, visible};
use crate::{
    app::{
        form::{Form, Plan},
        messages::Remark,
    },
    config::Role,
    model::{CommandLine, Objection},
    ui::canvas::{Canvas, Spans, width},
};

/// The mark before a paragraph, and the space after it.
const MARK_CELLS: usize = 2;

pub fn notes(canvas: &Canvas, notes: &[Remark], cells: usize) -> Vec<Spans> {
    let mut lines = Vec::new();

    for note in notes {
        // The mark has the colour of a warning, as whole lines of it would drown the fields.
        let (mark, role) = match note.role {
            Role::Bad => ("✗", Role::Bad),
            Role::Warning => ("▲", Role::Text),
            role => ("·", role),
        };
        let wrapped = wrapped(canvas, &note.text, cells, role);

        lines.extend(marked(canvas, mark, note.role, wrapped));
    }
    lines
}

/// A line across the form, with `words` at its start and a `remark` at its end if that fits.
pub(super) fn rule(canvas: &Canvas, mut words: Spans, remark: &str, cells: usize) -> Spans {
    let remark = canvas.text(remark, Role::Waiting);
    let has_room = width(&words) + width(&remark) < cells;
    let remark = if has_room { remark } else { Spans::new() };

    let rest = cells.saturating_sub(width(&words) + width(&remark));
    words.push(canvas.span("─".repeat(rest), Role::Border));
    words.extend(remark);
    words
}

/// What stands in the rule above the commands.
pub(super) fn heading<O>(canvas: &Canvas, form: &Form<O>) -> Spans {
    let commands = match &form.content.plan {
        Plan::Ready { commands, .. } => commands.as_slice(),
        Plan::Waiting(_) | Plan::Objection(_) => &[],
    };

    let mut spans = match commands.len() {
        0 | 1 => canvas.text("Command ", Role::Heading),
        count => canvas.text(format!("{count} commands "), Role::Heading),
    };
    for (blank, sign, name) in BLANKS {
        if commands.iter().any(|line| line.as_str().contains(blank)) {
            spans.push(canvas.span(format!("· {sign} is {name} "), Role::Muted));
        }
    }
    spans
}

pub(super) fn plan<O>(canvas: &Canvas, form: &Form<O>, cells: usize) -> Vec<Spans> {
    match &form.content.plan {
        Plan::Waiting(what) => {
            let wrapped = wrapped(canvas, what, cells, Role::Waiting);
            marked(canvas, " ", Role::Text, wrapped)
        }
        Plan::Objection(objection) => objection_lines(canvas, form, objection, cells),
        Plan::Ready { commands: all, .. } => commands(canvas, all, cells),
    }
}

pub fn commands(canvas: &Canvas, commands: &[CommandLine], cells: usize) -> Vec<Spans> {
    let lines = |command| command_lines(canvas, command, cells);

    commands.iter().flat_map(lines).collect()
}

fn command_lines(canvas: &Canvas, command: &CommandLine, cells: usize) -> Vec<Spans> {
    // An option stays in one piece where it can, whatever signs it holds.
    let options = textwrap::Options::new(cells.saturating_sub(MARK_CELLS).max(1))
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);

    let text = visible(command.as_str());
    let lines = textwrap::wrap(&text, options);
    let lines = lines.iter().map(|line| canvas.text(line, Role::Title));

    marked(canvas, "$", Role::Accent, lines.collect())
}

fn objection_lines<O>(
    canvas: &Canvas,
    form: &Form<O>,
    objection: &Objection,
    cells: usize,
) -> Vec<Spans> {
    let (text, is_settled) = match objection.field {
        Some(field) => (
            format!("{}: {}", field.label(), objection.reason),
            rows::is_at_fault(form, field),
        ),
        None => (objection.reason.clone(), true),
    };
    let (mark, role) = if is_settled {
        ("✗", Role::Bad)
    } else {
        (" ", Role::Waiting)
    };

    marked(canvas, mark, role, wrapped(canvas, &text, cells, role))
}

/// A scheduler's refusal may have several lines.
fn wrapped(canvas: &Canvas, text: &str, cells: usize, role: Role) -> Vec<Spans> {
    let cells = cells.saturating_sub(MARK_CELLS);
    let wrap = |line| canvas.wrapped(line, cells, role);

    text.lines().flat_map(wrap).collect()
}

/// Puts `mark` before the first of `lines`, and indents the others.
fn marked(canvas: &Canvas, mark: &str, role: Role, mut lines: Vec<Spans>) -> Vec<Spans> {
    for (index, line) in lines.iter_mut().enumerate() {
        let mark = if index == 0 { mark } else { " " };
        line.insert(0, canvas.span(format!("{mark} "), role));
    }
    lines
}
