//! Why a pane is empty or old. Connecting, empty, failed and stale each look different.

use super::{
    area::{below, line, margin},
    canvas::Canvas,
    widgets::message::{self, Remark},
};
use crate::{
    app::{Pane, View},
    config::{Role, Verb},
    model::{HostId, units},
    poll::{Link, Reading, Snapshot},
};
use ratatui::{layout::Rect, style::Style, text::Span};

const NO_SCHEDULER: &str = "No scheduler was found here. To watch a cluster, run `hpctop HOST` \
                            with any host that ssh knows, or `hpctop init` to save your hosts. \
                            `hpctop --demo` shows simulated ones.";

/// The most hosts whose trouble is told above a pane's rows, and in an empty pane.
const MOST_ABOVE_ROWS: usize = 3;
const MOST_WHEN_EMPTY: usize = 6;

/// The source behind a pane. `None` if the host has no such thing.
fn source(canvas: &Canvas, host: &Snapshot, pane: Pane) -> Option<Reading<()>> {
    let scheduled = |reading: Reading<()>| {
        let error = host
            .scheduler_fault()
            .map(ToString::to_string)
            .or(reading.error);
        host.may_be_scheduled()
            .then_some(Reading { error, ..reading })
    };
    match pane {
        Pane::Jobs => scheduled(host.jobs(canvas.app.query.everyone).status()),
        Pane::History => scheduled(host.history.status()),
        Pane::Nodes => scheduled(host.nodes.status()),
        Pane::Queues => scheduled(host.queues.status()),
        Pane::Pools | Pane::Gpus if host.telemetry.error.is_some() => Some(host.telemetry.status()),
        Pane::Pools | Pane::Gpus => scheduled(host.nodes.status()).or_else(|| {
            host.about
                .as_ref()?
                .may_have_gpus
                .then(|| host.telemetry.status())
        }),
        Pane::Quotas => Some(Reading {
            value: host.storage.as_ref().map(drop),
            error: host.search_failure.clone(),
            ..Reading::default()
        }),
    }
}

/// What the rows of `pane` lack, although their source has answered.
fn doubt(host: &Snapshot, pane: Pane, reading: &Reading<()>) -> Option<String> {
    let own = reading.gaps.all().next();
    match pane {
        Pane::Jobs => own.or_else(|| host.scheduler()?.caveat.clone()),
        // Whether a GPU is free rests on the queues too, and whose it is on the jobs.
        Pane::Pools | Pane::Gpus => own
            .or_else(|| host.queues.error.clone())
            .or_else(|| host.everyone.error.clone())
            .or_else(|| {
                host.queues
                    .gaps
                    .all()
                    .chain(host.telemetry.gaps.all())
                    .next()
            })
            .or_else(|| {
                host.node_telemetry
                    .values()
                    .find_map(|cards| cards.gaps.all().next())
            })
            .or_else(|| host.doubts.values().next().cloned()),
        // A queue's counts come from the jobs and the nodes.
        Pane::Queues => own
            .or_else(|| host.everyone.error.clone())
            .or_else(|| host.nodes.error.clone()),
        _ => own,
    }
}

/// What stands between one host and this pane.
fn obstacle(canvas: &Canvas, host: &Snapshot, pane: Pane) -> Option<Remark> {
    let reading = source(canvas, host, pane)?;
    let now = canvas.app.now;
    let name = host.name();
    let key = canvas.key(Verb::Hosts);
    let age = match reading.age(now) {
        Some(age) => format!(" ({} old)", units::rough(age)),
        None => String::new(),
    };

    let (role, text) = match (&host.link, &reading.error) {
        (Link::Connecting, _) => (Role::Muted, format!("◌ {name}: connecting…")),
        (Link::Resting(None), _) => (
            Role::Muted,
            format!("○ {name}{age}: not connected. {key} connects"),
        ),
        (Link::Resting(Some(_)), _) => (
            Role::Muted,
            format!("○ {name}{age}: off or unreachable. {key} tries again"),
        ),
        (Link::Retrying(why), _) => (
            Role::Warning,
            format!("◐ {name}{age}: unreachable, retrying: {why}"),
        ),
        (Link::Stopped(why), _) => (Role::Bad, format!("✕ {name}{age}: {why}. {key} connects")),
        (Link::Up, Some(why)) if reading.value.is_some() => {
            (Role::Warning, format!("◐ {name}{age}: {why}"))
        }
        (Link::Up, Some(why)) => (Role::Bad, format!("✕ {name}: {why}")),
        (Link::Up, None) if reading.value.is_none() => (Role::Muted, format!("◌ {name}: reading…")),
        (Link::Up, None) if reading.is_stale(now) => (
            Role::Warning,
            format!("◐ {name}{age}: waiting for an answer"),
        ),
        (Link::Up, None) => {
            let doubt = doubt(host, pane, &reading)?;
            (Role::Warning, format!("▲ {name}: {doubt}"))
        }
    };
    Some(Remark::new(text, role))
}

/// Why `pane` has no rows, unless the obstacles say it all. `nothing` is for when all is well.
fn verdict(canvas: &Canvas, pane: Pane, nothing: &str, has_obstacles: bool) -> Option<Remark> {
    let (filter, filter_error) = &canvas.app.filter_texts[pane.filtered_as()];
    if let Some(why) = filter_error {
        return Some(Remark::new(why, Role::Warning));
    }
    if !filter.is_empty() {
        let key = canvas.key(Verb::Back);
        let text = format!("Nothing matches the filter. {key} clears it.");
        return Some(Remark::new(text, Role::Text));
    }

    if canvas
        .app
        .hosts
        .iter()
        .any(|host| has_answered(canvas, host, pane))
    {
        return Some(Remark::new(nothing, Role::Text));
    }
    if has_obstacles {
        return None;
    }

    // No host has a source for this pane. GPUs can be had without a scheduler.
    let is_about_gpus = matches!(pane, Pane::Pools | Pane::Gpus);
    let text = if is_about_gpus { nothing } else { NO_SCHEDULER };
    Some(Remark::new(text, Role::Text))
}

/// Whether `host` has given `pane` a fresh answer, all of which was understood.
fn has_answered(canvas: &Canvas, host: &Snapshot, pane: Pane) -> bool {
    let Some(reading) = source(canvas, host, pane) else {
        return false;
    };
    reading.value.is_some() && reading.gaps.unparsed == 0 && !host.is_old(&reading, canvas.app.now)
}

impl Canvas<'_> {
    /// Whether any host may yet have something for `pane`.
    pub fn expects(&self, pane: Pane) -> bool {
        self.app.hosts.iter().any(|host| {
            let is_unread = source(self, host, pane).is_some_and(|reading| reading.value.is_none());
            is_unread && matches!(host.link, Link::Connecting | Link::Up)
        })
    }

    /// Whether what `pane` has of `host` may have changed unseen.
    pub fn is_old(&self, host: &Snapshot, pane: Pane) -> bool {
        match pane {
            Pane::Pools | Pane::Gpus => host.are_gpus_old(self.app.now),
            Pane::Queues => host
                .queue_sources()
                .any(|reading| host.is_old(&reading, self.app.now)),
            _ => {
                source(self, host, pane).is_some_and(|reading| host.is_old(&reading, self.app.now))
            }
        }
    }

    /// Greys out `area` if it holds old figures, and says so in the margin.
    pub fn fade_if_old(&mut self, area: Rect, host: HostId, pane: Pane) {
        if !self.is_old(&self.app.hosts[host], pane) {
            return;
        }

        let faded = Style::reset()
            .patch(self.look.style(Role::Text))
            .patch(self.look.style(Role::Muted));
        self.buffer.set_style(area, faded);
        self.put(margin(line(area, 0)), &self.text("◐", Role::Warning));
    }

    /// For a title: the age of the oldest figures in `pane`, if any are old.
    pub fn age_note(&self, pane: Pane) -> Option<Span<'static>> {
        let age = |host: &Snapshot| match pane {
            Pane::Quotas => host
                .paths()
                .iter()
                .filter_map(|storage| storage.reading.age(self.app.now))
                .max(),
            Pane::Queues => host
                .queue_sources()
                .filter_map(|reading| reading.age(self.app.now))
                .max(),
            Pane::Pools if host.inventory.gpus.is_empty() => None,
            _ => source(self, host, pane)?.age(self.app.now),
        };

        let old = self.app.hosts.iter().filter(|host| self.is_old(host, pane));
        let oldest = old.filter_map(|host| age(host)).max()?;
        Some(self.span(format!("◐ {} old", units::rough(oldest)), Role::Warning))
    }

    /// Explains an empty pane, with `nothing` if all is well, and returns `None`. In a pane with
    /// rows it puts a line for each host in trouble, and returns the room that is left.
    pub fn explain(&mut self, area: Rect, pane: Pane, nothing: &str) -> Option<Rect> {
        let hosts = self.app.hosts.iter();
        let mut obstacles: Vec<_> = hosts
            .filter_map(|host| obstacle(self, host, pane))
            .collect();

        if self.app.row_count(pane) > 0 {
            return Some(self.warn_above_rows(area, pane, &obstacles));
        }

        // Failures come before hosts that are only slow or off.
        obstacles.sort_by_key(|obstacle| obstacle.role == Role::Muted);
        obstacles.truncate(MOST_WHEN_EMPTY);

        let mut paragraphs = Vec::from_iter(verdict(self, pane, nothing, !obstacles.is_empty()));
        paragraphs.extend(obstacles);
        message::draw(self, area, &paragraphs);
        None
    }

    /// Returns the room below the warnings.
    fn warn_above_rows(&mut self, area: Rect, pane: Pane, obstacles: &[Remark]) -> Rect {
        let is_said_above = pane == Pane::Gpus && self.app.view == View::Gpus && !self.app.zoomed;
        if is_said_above {
            return area;
        }

        let most = (usize::from(area.height) / 6).clamp(1, MOST_ABOVE_ROWS);
        let warnings: Vec<_> = obstacles
            .iter()
            .filter(|obstacle| obstacle.role != Role::Muted)
            .take(most)
            .map(|obstacle| self.text(&obstacle.text, obstacle.role))
            .collect();

        self.lines(area, &warnings);
        below(area, warnings.len())
    }
}
