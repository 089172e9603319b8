//! The hosts panel: each host's state, and every source of the selected one.

use crate::{
    app::{dialogs::hosts::HostsDialog, drawn::Viewport},
    config::{Connect, Role},
    model::{HostId, Time, units},
    poll::{Link, Reading, Snapshot, SourceName},
    source::HostInfo,
    transport::Route,
    ui::{
        area::{below, line, scroll},
        canvas::{Canvas, Spans},
        states::{Glyph, Health},
        widgets::{
            labels::longest_name,
            popup::{self, Room},
            sheet::Sheet,
        },
    },
};
use ratatui::layout::Rect;

const MOST_CELLS: usize = 100;
/// The facts get at least this much room, so that the box seldom jumps as the cursor moves.
const LEAST_FACT_LINES: usize = 10;

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &HostsDialog) {
    let cursor = dialog.cursor;
    let hosts = &canvas.shared.hosts;
    let cells = popup::cells_within(area, MOST_CELLS);
    let facts = facts(canvas, &hosts[cursor], cells);
    let height = hosts.len().min(usize::from(area.height) / 3);

    let room = Room {
        cells,
        lines: height + 1 + facts.len().max(LEAST_FACT_LINES),
    };
    let inner = popup::open(canvas, area, room, "Hosts");

    let previous = canvas.drawn.dialog.first;
    let first = scroll(previous, cursor, height, hosts.len());
    canvas.drawn.dialog = Viewport { first, height };

    let name_cells = longest_name(hosts);
    for (place, host_id) in HostId::all().enumerate().skip(first).take(height) {
        let row = line(inner, place - first);
        draw_host(canvas, row, host_id, name_cells);
        if place == cursor {
            canvas.highlight(row, Role::Cursor);
        }
    }

    canvas.lines(below(inner, height + 1), &facts);
}

fn draw_host(canvas: &mut Canvas, row: Rect, host_id: HostId, name_cells: usize) {
    let host = &canvas.shared.hosts[host_id];
    let Glyph { symbol, role } = glyph(canvas, host);
    let padding = " ".repeat(name_cells - host.name().len());
    let scheduler = host.about.as_deref().map(scheduler);

    let spans = [
        canvas.span(format!("{symbol} "), role),
        canvas.host(host_id),
        canvas.span(format!("{padding}  {:<19}", link_state(host)), role),
        canvas.span(scheduler.unwrap_or_default(), Role::Text),
    ];
    canvas.put(row, &spans);

    if host.link == Link::Up
        && let Some(time) = host.round_trip
    {
        let round_trip = format!(" {} ms", time.as_millis());
        canvas.put_right(row, &canvas.text(round_trip, Role::Muted));
    }
}

fn glyph(canvas: &Canvas, host: &Snapshot) -> Glyph {
    let health = Health::of(host, canvas.shared.everyone, canvas.shared.now);
    health.condition.glyph()
}

fn link_state(host: &Snapshot) -> &'static str {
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

fn scheduler(about: &HostInfo) -> String {
    match &about.scheduler {
        Some(info) => format!("{} {}", info.name, info.version),
        None if about.scheduler_fault.is_some() => "its scheduler fails".to_owned(),
        None => "no scheduler".to_owned(),
    }
}

fn facts(canvas: &Canvas, host: &Snapshot, cells: usize) -> Vec<Spans> {
    let now = canvas.shared.now;
    let mut sheet = Sheet::new(canvas, cells);

    if let Link::Resting(Some(why)) | Link::Retrying(why) | Link::Stopped(why) = &host.link {
        sheet.fact("Why", why, glyph(canvas, host).role);
    }
    if let Some(about) = &host.about {
        add_login(&mut sheet, host, about);
    }
    if let Some(first) = &host.same_as {
        let same = format!("{first}: one cluster and one user, counted once");
        sheet.plain("Same as", &same);
    }
    if host.skew != 0 {
        let skew = format!("{:+} s from ours, which is allowed for", host.skew);
        sheet.plain("Clock", &skew);
    }

    for (source, reading) in host.statuses() {
        add_source(&mut sheet, host, &source, &reading, now);
    }
    for (node, reading) in &host.node_telemetry {
        let source = SourceName::NodeGpus(node.clone());
        add_source(&mut sheet, host, &source, &reading.status(), now);
    }
    for doubt in host.doubts.values() {
        sheet.fact("Doubt", doubt, Role::Warning);
    }
    sheet.lines
}

fn add_login(sheet: &mut Sheet, host: &Snapshot, about: &HostInfo) {
    let login = format!(
        "{} on the machine {}, reached as {}",
        about.user, about.hostname, about.destination
    );
    sheet.plain("Login", &login);

    if matches!(about.route, Route::Borrowed(_)) && host.link == Link::Up {
        let master = "your own ControlMaster, which stays up while hpctop uses it";
        sheet.fact("Borrowed", master, Role::Waiting);
    }
    if let Some(fault) = &about.scheduler_fault {
        sheet.fact("Scheduler", &fault.to_string(), Role::Bad);
    }
    if let Some(info) = &about.scheduler {
        sheet.plain("Cluster", info.caveat.as_deref().unwrap_or(&info.cluster));
    }
    sheet.plain("Setup", about.setup.as_deref().unwrap_or_default());
}

/// How often a source is read and when it last was, and then what is wrong with it.
fn add_source(
    sheet: &mut Sheet,
    host: &Snapshot,
    source: &SourceName,
    reading: &Reading<()>,
    now: Time,
) {
    let mut text = match reading.pace {
        Some(pace) if host.link == Link::Up => {
            format!("every {}", units::rough(pace.as_secs().max(1)))
        }
        _ => "not polled now".to_owned(),
    };
    if let Some(age) = reading.age(now) {
        text += &format!(", read {} ago", units::rough(age));
    }

    match source {
        // A path is too long for a label.
        SourceName::Quota(quota) => sheet.plain("quota", &format!("{}: {text}", quota.path)),
        SourceName::NodeGpus(node) => sheet.plain(node, &text),
        other => sheet.plain(&other.to_string(), &text),
    }

    if let Some(error) = &reading.error {
        sheet.fact("", error, Role::Bad);
    }
    for gap in reading.gaps.all() {
        sheet.fact("", &gap, Role::Warning);
    }
}
