//! The hosts panel: each host's state, and every source of the selected one.

use crate::ui::{
    canvas::{Canvas, Spans, below, line, scroll},
    chrome,
    dialogs::pages::Sheet,
};
use crate::{
    config::{Connect, Role},
    model::{HostId, units},
    poll::{Link, Snapshot},
    transport::Route,
};
use ratatui::layout::Rect;

fn state(host: &Snapshot) -> &'static str {
    match &host.link {
        Link::Up => "connected",
        Link::Connecting => "connecting",
        Link::Resting(Some(_)) => "off or unreachable",
        Link::Resting(None) if host.host.connect == Connect::OnDemand => "on demand",
        Link::Resting(None) => "disconnected",
        Link::Retrying(_) => "unreachable",
        Link::Stopped(_) => "stopped",
    }
}

fn about(canvas: &Canvas, host: &Snapshot, cells: usize) -> Vec<Spans> {
    let mut sheet = Sheet::new(canvas, cells);
    if let Link::Resting(Some(why)) | Link::Retrying(why) | Link::Stopped(why) = &host.link {
        sheet.fact("Why", why, chrome::health(canvas, host).2);
    }
    if let Some(about) = &host.about {
        sheet.plain(
            "Login",
            &format!(
                "{} on the machine {}, reached as {}",
                about.user, about.hostname, about.destination
            ),
        );
        if matches!(about.route, Route::Borrowed(_)) && host.link == Link::Up {
            sheet.fact(
                "Borrowed",
                "your own ControlMaster, which stays up while hpctop uses it",
                Role::Waiting,
            );
        }
        sheet.fact(
            "Scheduler",
            &about
                .scheduler_fault
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default(),
            Role::Bad,
        );
        if let Some(info) = &about.scheduler {
            sheet.plain("Cluster", info.caveat.as_deref().unwrap_or(&info.cluster));
        }
        sheet.plain("Setup", about.setup.as_deref().unwrap_or_default());
    }
    sheet.plain(
        "Same as",
        &host
            .same_as
            .as_ref()
            .map(|first| format!("{first}: one cluster and one user, counted once"))
            .unwrap_or_default(),
    );
    sheet.plain(
        "Clock",
        &if host.skew == 0 {
            String::new()
        } else {
            format!("{:+} s from ours, which is allowed for", host.skew)
        },
    );
    let nodes = host
        .node_telemetry
        .iter()
        .map(|(node, cards)| (node.to_string(), cards.status()));
    for (name, reading) in host.sources().into_iter().chain(nodes) {
        let (label, path) = name
            .split_once(" ")
            .filter(|(kind, _)| *kind == "quota")
            .map_or((name.as_str(), String::new()), |(kind, path)| {
                (kind, format!("{path}: "))
            });
        let pace = reading
            .pace
            .filter(|_| host.link == Link::Up)
            .map_or("not polled now".to_owned(), |pace| {
                format!("every {}", units::rough(pace.as_secs().max(1)))
            });
        let age = reading
            .age(canvas.app.now)
            .map(|age| format!(", read {} ago", units::rough(age)))
            .unwrap_or_default();
        sheet.plain(label, &format!("{path}{pace}{age}"));
        sheet.fact("", reading.error.as_deref().unwrap_or_default(), Role::Bad);
        reading
            .gaps
            .all()
            .for_each(|gap| sheet.fact("", &gap, Role::Warning));
    }
    host.doubts
        .values()
        .for_each(|doubt| sheet.fact("Doubt", doubt, Role::Warning));
    sheet.lines
}

pub fn draw(canvas: &mut Canvas, area: Rect, cursor: usize) {
    let (hosts, cells) = (&canvas.app.hosts, usize::from(area.width - 4).min(100));
    let lines = about(canvas, &hosts[cursor], cells);
    let listed = hosts.len().min(usize::from(area.height) / 3);
    let inner = canvas.popup(area, (cells, listed + 1 + lines.len().max(10)), "Hosts");
    let first = scroll(canvas.drawn.overlay.0, cursor, listed, hosts.len());
    let names = hosts
        .iter()
        .map(|host| host.name().len())
        .max()
        .unwrap_or(0);
    for (index, host) in hosts.iter().enumerate().skip(first).take(listed) {
        let (glyph, _, role) = chrome::health(canvas, host);
        let scheduler = host.about.as_ref().map(|about| {
            let without = if about.scheduler_fault.is_some() {
                "its scheduler fails"
            } else {
                "no scheduler"
            };
            about.scheduler.as_ref().map_or(without.to_owned(), |info| {
                format!("{} {}", info.name, info.version)
            })
        });
        let row = line(inner, index - first);
        canvas.put(
            row,
            &[
                canvas.span(format!("{glyph} "), role),
                canvas.host(HostId::at(index)),
                canvas.span(
                    format!("{:1$}  {2:<19}", "", names - host.name().len(), state(host)),
                    role,
                ),
                canvas.span(scheduler.unwrap_or_default(), Role::Text),
            ],
        );
        canvas.put_right(
            row,
            &canvas.text(
                host.round_trip
                    .filter(|_| host.link == Link::Up)
                    .map(|time| format!(" {} ms", time.as_millis()))
                    .unwrap_or_default(),
                Role::Muted,
            ),
        );
        if index == cursor {
            canvas.highlight(row, Role::Cursor);
        }
    }
    canvas.lines(below(inner, listed + 1), &lines);
    canvas.drawn.overlay = (first, listed);
}
