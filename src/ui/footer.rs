//! The footer: the hints, or the line being typed, and above them the latest message.

use super::{
    area::{left, right_of},
    canvas::{Canvas, Spans, width},
    widgets::{field, message::Remark},
};
use crate::{
    app::{App, Overlay, Page, Pane, View, Zone},
    config::{Role, Section, Verb},
    model::Job,
};
use ratatui::layout::Rect;
use tui_input::Input;

/// The cells between two hints.
const GAP: usize = 2;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;

    if let Some(message) = message(app) {
        // It goes on the border above, so that it hides no row and no hint.
        let border = Rect {
            y: area.y - 1,
            width: area.width - 4,
            ..right_of(area, 2)
        };
        let text = canvas.text(format!(" {} ", message.text), message.role);
        canvas.put_over(border, &text);
    }

    if let Some(input) = &app.typing {
        draw_typing(canvas, area, input);
    } else if app.prompts.is_empty() {
        draw_hints(canvas, right_of(area, 1), hints(canvas));
    }
}

/// The answer to a key comes before progress, and progress before news.
fn message(app: &App) -> Option<Remark> {
    let toast = app.toast.as_ref();
    let answers_key = toast.is_some_and(|toast| toast.role == Role::Waiting);

    if !answers_key && let Some(work) = app.underway.first() {
        let progress = format!(
            "{}… {} of {} sent",
            work.action.verb(),
            work.sent,
            work.total
        );
        return Some(Remark::new(progress, Role::Waiting));
    }
    toast.map(|toast| Remark::new(&toast.text, toast.role))
}

/// The filter or search being typed, with a word of help while there is room for it.
fn draw_typing(canvas: &mut Canvas, area: Rect, input: &Input) {
    const HELP_FROM_WIDTH: u16 = 76;
    const HELP_UNTIL_LENGTH: usize = 24;

    let rest = right_of(area, 1);
    if area.width >= HELP_FROM_WIDTH && input.value().len() < HELP_UNTIL_LENGTH {
        let help = if canvas.app.overlays.is_empty() {
            "words, state:pending, user:ana, gpu:v100, !not "
        } else {
            "enter searches upwards "
        };
        canvas.put_right(rest, &canvas.text(help, Role::Muted));
    }

    field::draw(canvas, rest, "/", input);
}

/// Draws hints until one does not fit, and then the one for help.
fn draw_hints(canvas: &mut Canvas, area: Rect, hints: &[(Verb, &str)]) {
    if hints.is_empty() {
        return;
    }

    let app = canvas.app;
    let overlay_job = if app.overlays.is_empty() {
        None
    } else {
        app.subject().map(|(_, job)| job)
    };
    let help = hint(canvas, Verb::Help, "help");
    let reserved = width(&help) + GAP;

    let mut rest = area;
    for &(verb, word) in hints {
        if !app.allows(verb) || !is_useful(app, verb, overlay_job.as_deref()) {
            continue;
        }

        let leads_back = verb == Verb::Everyone && app.query.everyone;
        let spans = hint(canvas, verb, if leads_back { "mine" } else { word });
        if width(&spans) + reserved > usize::from(rest.width) {
            break;
        }
        rest = put_hint(canvas, rest, verb, &spans);
    }

    put_hint(canvas, rest, Verb::Help, &help);
}

fn hint(canvas: &Canvas, verb: Verb, word: &str) -> Spans {
    vec![
        canvas.span(canvas.key(verb), Role::Accent),
        canvas.span(format!(" {word}"), Role::Muted),
    ]
}

/// Draws a hint that can be clicked, and returns the room after it.
fn put_hint(canvas: &mut Canvas, area: Rect, verb: Verb, spans: &Spans) -> Rect {
    let cells = width(spans);
    canvas.put(area, spans);
    canvas
        .drawn
        .zones
        .push((left(area, cells), Zone::Verb(verb)));
    right_of(area, cells + GAP)
}

/// Whether `verb` has anything to work on. `overlay_job` is the job of an open page or log.
fn is_useful(app: &App, verb: Verb, overlay_job: Option<&Job>) -> bool {
    match overlay_job {
        Some(job) if verb == Verb::NextTask => job.array.is_some(),
        Some(job) => verb.section() != Section::Actions || !job.is_over() || job.array.is_some(),
        None => {
            let needs_row = matches!(
                verb.section(),
                Section::Jobs | Section::Actions | Section::Logs
            );
            !needs_row || !app.overlays.is_empty() || app.row_count(app.focus) > 0
        }
    }
}

/// The most useful first. Help always has its place at the end.
fn hints(canvas: &Canvas) -> &'static [(Verb, &'static str)] {
    use Verb::*;
    match (canvas.app.overlays.last(), canvas.app.focus) {
        (Some(Overlay::Log(_)), _) => &[
            (Back, "back"),
            (Filter, "search"),
            (OtherStream, "out/err"),
            (Wrap, "wrap"),
            (Bottom, "follow"),
            (NextTask, "next task"),
            (NextMatch, "next match"),
            (CopyPath, "copy path"),
        ],
        (Some(Overlay::Hosts { .. }), _) => &[
            (Back, "back"),
            (Details, "connect"),
            (Disconnect, "disconnect"),
            (Refresh, "refresh"),
        ],
        (
            Some(Overlay::Page {
                page: Page::Job { .. },
                ..
            }),
            _,
        ) => &[
            (Back, "back"),
            (Log, "log"),
            (Record, "record"),
            (Script, "script"),
            (Cancel, "cancel"),
            (Shell, "shell"),
            (CopyId, "copy id"),
            (TimeLimit, "time limit"),
        ],
        (
            Some(Overlay::Page {
                page: Page::Scan { done: false, .. },
                ..
            }),
            _,
        ) => &[(Back, "stop")],
        (Some(Overlay::Page { .. }), _) => &[(Back, "back"), (Down, "scroll")],
        (Some(_), _) => &[],
        (None, Pane::Jobs) => &[
            (Details, "details"),
            (Log, "log"),
            (Cancel, "cancel"),
            (Hold, "hold"),
            (Release, "release"),
            (Filter, "filter"),
            (Everyone, "everyone"),
            (Mark, "mark"),
            (Sort, "sort"),
            (Group, "group"),
            (SideLog, "side log"),
            (Hosts, "hosts"),
            (Notices, "notices"),
            (Palette, "more"),
            (Quit, "quit"),
        ],
        (None, pane) if canvas.app.view == View::Overview && pane != Pane::Gpus => {
            &[(Zoom, "zoom"), (NextPane, "next pane"), (Quit, "quit")]
        }
        (None, Pane::History) => &[
            (Details, "details"),
            (Log, "log"),
            (Filter, "filter"),
            (Sort, "sort"),
            (Group, "group"),
            (Unfold, "unfold"),
            (Quit, "quit"),
        ],
        (None, Pane::Nodes) => &[
            (Details, "its jobs"),
            (Layout, "map/table"),
            (Filter, "filter"),
            (Zoom, "zoom"),
            (Quit, "quit"),
        ],
        (None, Pane::Pools) => &[
            (Take, "take one"),
            (Watch, "watch"),
            (Layout, "idle only"),
            (NextPane, "devices"),
            (Filter, "filter"),
            (Zoom, "zoom"),
            (Quit, "quit"),
        ],
        (None, Pane::Gpus) => &[
            (Details, "card"),
            (Take, "take"),
            (Cancel, "cancel its job"),
            (Layout, "idle/all"),
            (Filter, "filter"),
            (NextPane, "next pane"),
            (Zoom, "zoom"),
            (Quit, "quit"),
        ],
        (None, Pane::Quotas) => &[
            (Scan, "what fills it"),
            (Refresh, "refresh"),
            (Filter, "filter"),
            (Zoom, "zoom"),
            (Quit, "quit"),
        ],
        (None, Pane::Queues) => &[
            (Details, "its jobs"),
            (Filter, "filter"),
            (Refresh, "refresh"),
            (Zoom, "zoom"),
            (Quit, "quit"),
        ],
    }
}
