//! The header, with the views, the hosts and the warnings; and the footer, with the hints.

use super::canvas::{Canvas, Spans, below, line, right_of, width};
use crate::{
    app::{Overlay, Page, Pane, View, Zone},
    config::{Role, Section, Verb},
    model::{HostId, QuotaState, units},
    poll::{Link, Snapshot},
};
use ratatui::layout::Rect;
use strum::VariantArray;

/// A host's state as a glyph, a word or its data's age, and a role.
pub fn health(canvas: &Canvas, host: &Snapshot) -> (&'static str, String, Role) {
    let (app, now) = (canvas.app, canvas.app.now);
    let main = if host.may_be_scheduled() {
        host.jobs(app.query.everyone && host.everyone.pace.is_some())
            .status()
    } else {
        host.telemetry.status()
    };
    let age = main.age(now).map(units::rough).unwrap_or_default();
    let old = |otherwise: &str| {
        if age.is_empty() {
            otherwise.to_owned()
        } else {
            format!("{age} old")
        }
    };
    match &host.link {
        Link::Connecting => ("◌", "connecting".to_owned(), Role::Muted),
        Link::Resting(why) => (
            "○",
            old(if why.is_some() { "off" } else { "on demand" }),
            Role::Muted,
        ),
        Link::Retrying(_) => ("◐", old("unreachable"), Role::Warning),
        Link::Stopped(_) => ("✕", old("stopped"), Role::Bad),
        Link::Up if main.is_stale(now) || host.scheduler_fault().is_some() => {
            ("◐", old("failed"), Role::Warning)
        }
        Link::Up => (
            "●",
            host.same_as
                .as_ref()
                .map_or(age, |first| format!("= {first}")),
            Role::Good,
        ),
    }
}

/// Each host by name if there is room; else those in trouble by name, and the rest as a count.
fn hosts(canvas: &Canvas, room: usize) -> Spans {
    let states: Vec<_> = canvas
        .app
        .hosts
        .iter()
        .map(|host| health(canvas, host))
        .collect();
    let named = |host: HostId| {
        let (glyph, word, role) = &states[host];
        [
            canvas.host(host),
            canvas.span(format!(" {glyph} "), *role),
            canvas.span(
                format!("{word:<2}  "),
                if *role == Role::Good {
                    Role::Muted
                } else {
                    *role
                },
            ),
        ]
    };
    let all: Spans = HostId::all().take(states.len()).flat_map(named).collect();
    if width(&all) <= room + 2 {
        return all;
    }
    let count = |(glyph, what): (&str, &str)| {
        let same: Vec<_> = states.iter().filter(|state| state.0 == glyph).collect();
        Some(canvas.span(format!("{glyph} {} {what}  ", same.len()), same.first()?.2))
    };
    let counts = [
        ("●", "live"),
        ("◌", "connecting"),
        ("○", "not connected"),
        ("◐", "not answering"),
        ("✕", "stopped"),
    ]
    .into_iter()
    .filter_map(count);
    counts
        .chain(
            HostId::all()
                .take(states.len())
                .filter(|&host| matches!(states[host].2, Role::Warning | Role::Bad))
                .flat_map(named),
        )
        .collect()
}

fn warnings(canvas: &Canvas, path_cells: usize) -> Spans {
    let paths = canvas.app.hosts.iter().flat_map(|host| {
        host.paths()
            .iter()
            .filter_map(move |storage| Some((host, storage, storage.tightest()?)))
    });
    let troubled: Vec<_> = paths
        .filter(|(.., quota)| quota.state() > QuotaState::Ok)
        .collect();
    let Some((host, storage, quota)) = troubled.iter().max_by_key(|(.., quota)| quota.state())
    else {
        return Vec::new();
    };
    let path = super::views::quotas::tail(&storage.path.path, path_cells);
    let how = if quota.state() == QuotaState::Blocked {
        "writes fail".to_owned()
    } else {
        quota
            .fuller()
            .share()
            .map(units::percent)
            .unwrap_or_default()
    };
    let more = if troubled.len() > 1 {
        format!(" +{}", troubled.len() - 1)
    } else {
        String::new()
    };
    canvas.text(
        format!("▲ {} {path} {how}{more}", host.name()),
        super::views::quotas::role(quota.state()),
    )
}

/// Returns the room below it.
pub fn header(canvas: &mut Canvas, area: Rect) -> Rect {
    let app = canvas.app;
    let mut rest = line(area, 0);
    let name = canvas.text(if area.width >= 80 { " hpctop " } else { "" }, Role::Accent);
    canvas.put(rest, &name);
    rest = right_of(rest, width(&name));
    for &view in View::VARIANTS {
        let title = if area.width >= 72 || view == app.view {
            view.into()
        } else {
            ""
        };
        let key = app
            .config
            .keys
            .keys(view.verb())
            .next()
            .map(|key| key.to_string())
            .unwrap_or_default();
        let tab = vec![
            canvas.span(format!(" {key} "), Role::Muted),
            canvas.span(title, Role::Text),
            canvas.span(
                if area.width >= 100 || view == app.view {
                    " "
                } else {
                    ""
                },
                Role::Text,
            ),
        ];
        let place = Rect {
            width: (width(&tab) as u16).min(rest.width),
            ..rest
        };
        canvas.put(place, &tab);
        if view == app.view {
            canvas.highlight(place, Role::Cursor);
        }
        canvas.drawn.zones.push((place, Zone::Verb(view.verb())));
        rest = right_of(rest, width(&tab));
    }
    let mode = [(app.demo, "DEMO "), (app.config.read_only, "READ-ONLY ")]
        .into_iter()
        .filter(|(on, _)| *on)
        .map(|(_, word)| canvas.span(word, Role::Mark));
    let flags: Spans = warnings(canvas, usize::from(area.width) / 8)
        .into_iter()
        .chain([canvas.span(" ", Role::Text)])
        .chain(mode)
        .collect();
    // The hosts share the first line only if they would in any state, so that the layout does not jump.
    let roomy = app
        .hosts
        .iter()
        .map(|host| host.name().len() + 15)
        .sum::<usize>()
        + 42
        < usize::from(rest.width);
    let strip = if roomy {
        right_of(rest, 3)
    } else {
        right_of(line(area, 1), 1)
    };
    let for_flags = width(&flags).min(usize::from(strip.width) / 2);
    let for_hosts = Rect {
        width: strip.width - for_flags as u16,
        ..strip
    };
    let mut states = hosts(canvas, usize::from(for_hosts.width));
    states
        .last_mut()
        .into_iter()
        .for_each(|last| last.content = last.content.trim_end().to_owned().into());
    canvas.put(for_hosts, &states);
    canvas.put_right(right_of(strip, usize::from(for_hosts.width)), &flags);
    canvas
        .drawn
        .zones
        .push((for_hosts, Zone::Verb(Verb::Hosts)));
    below(area, if roomy { 1 } else { 2 })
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

pub fn footer(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let progress = app.underway.first().map(|work| {
        (
            format!(
                "{}… {} of {} sent",
                work.action.verb(),
                work.sent,
                work.total
            ),
            Role::Waiting,
        )
    });
    let toast = app
        .toast
        .as_ref()
        .map(|toast| (toast.text.clone(), toast.role));

    // The answer to a key comes before progress, and progress before news.
    let answer = toast.clone().filter(|(_, role)| *role == Role::Waiting);
    if let Some((text, role)) = answer.or(progress).or(toast) {
        // On the lower border, so that it hides no row and no hint.
        let border = Rect {
            y: area.y - 1,
            width: area.width - 4,
            ..right_of(area, 2)
        };
        canvas.put_over(border, &canvas.text(format!(" {text} "), role));
    }
    let mut rest = right_of(area, 1);
    if let Some(input) = &app.typing {
        let help = if app.overlays.is_empty() {
            "words, state:pending, user:ana, gpu:v100, !not"
        } else {
            "enter searches upwards"
        };
        canvas.put_right(
            rest,
            &canvas.text(
                if input.value().len() < 24 && area.width >= 76 {
                    format!("{help} ")
                } else {
                    String::new()
                },
                Role::Muted,
            ),
        );
        return canvas.field(rest, "/", input, false);
    }
    let hints = hints(canvas);
    if hints.is_empty() || !app.prompts.is_empty() {
        return;
    }
    let hint = |canvas: &Canvas, verb, word| {
        vec![
            canvas.span(canvas.key(verb), Role::Accent),
            canvas.span(format!(" {word}"), Role::Muted),
        ]
    };
    let on_page = app.subject().filter(|_| !app.overlays.is_empty());
    let is_useful = |verb: Verb| match &on_page {
        Some((_, job)) if verb == Verb::NextTask => job.array.is_some(),
        Some((_, job)) => {
            verb.section() != Section::Actions || !job.is_over() || job.array.is_some()
        }
        None => {
            !app.overlays.is_empty()
                || app.row_count(app.focus) > 0
                || !matches!(
                    verb.section(),
                    Section::Jobs | Section::Actions | Section::Logs
                )
        }
    };
    let reserved = width(&hint(canvas, Verb::Help, "help")) + 2;
    let mut full = false;
    for &(verb, word) in hints
        .iter()
        .filter(|(verb, _)| app.allows(*verb) && is_useful(*verb))
        .chain(&[(Verb::Help, "help")])
    {
        let spans = hint(
            canvas,
            verb,
            if verb == Verb::Everyone && app.query.everyone {
                "mine"
            } else {
                word
            },
        );
        full |= width(&spans) + reserved > usize::from(rest.width);
        if !full || verb == Verb::Help {
            canvas.put(rest, &spans);
            canvas.drawn.zones.push((
                Rect {
                    width: (width(&spans) as u16).min(rest.width),
                    ..rest
                },
                Zone::Verb(verb),
            ));
            rest = right_of(rest, width(&spans) + 2);
        }
    }
}
