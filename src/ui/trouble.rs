//! Why a pane is empty or old. Connecting, empty, failed and stale each look different.

use super::canvas::{Canvas, below, line};
use crate::{
    app::Pane,
    config::{Role, Verb},
    model::{HostId, units},
    poll::{Link, Reading, Snapshot},
};
use ratatui::{layout::Rect, style::Style, text::Span};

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
fn obstacle(canvas: &Canvas, host: &Snapshot, pane: Pane) -> Option<(String, Role)> {
    let (reading, name, hosts) = (
        source(canvas, host, pane)?,
        host.name(),
        canvas.key(Verb::Hosts),
    );
    let age = reading
        .age(canvas.app.now)
        .map(|age| format!(" ({} old)", units::rough(age)))
        .unwrap_or_default();
    Some(match (&host.link, &reading.error) {
        (Link::Connecting, _) => (format!("◌ {name}: connecting…"), Role::Muted),
        (Link::Resting(None), _) => (
            format!("○ {name}{age}: not connected. {hosts} connects"),
            Role::Muted,
        ),
        (Link::Resting(Some(_)), _) => (
            format!("○ {name}{age}: off or unreachable. {hosts} tries again"),
            Role::Muted,
        ),
        (Link::Retrying(why), _) => (
            format!("◐ {name}{age}: unreachable, retrying: {why}"),
            Role::Warning,
        ),
        (Link::Stopped(why), _) => (format!("✕ {name}{age}: {why}. {hosts} connects"), Role::Bad),
        (Link::Up, Some(why)) if reading.value.is_some() => {
            (format!("◐ {name}{age}: {why}"), Role::Warning)
        }
        (Link::Up, Some(why)) => (format!("✕ {name}: {why}"), Role::Bad),
        (Link::Up, None) if reading.value.is_none() => (format!("◌ {name}: reading…"), Role::Muted),
        (Link::Up, None) if reading.is_stale(canvas.app.now) => (
            format!("◐ {name}{age}: waiting for an answer"),
            Role::Warning,
        ),
        (Link::Up, None) => (
            format!("▲ {name}: {}", doubt(host, pane, &reading)?),
            Role::Warning,
        ),
    })
}

impl Canvas<'_> {
    /// Whether any host has, or may yet have, something for `pane`.
    pub fn expects(&self, pane: Pane) -> bool {
        self.app.hosts.iter().any(|host| {
            source(self, host, pane).is_some_and(|reading| reading.value.is_none())
                && matches!(host.link, Link::Connecting | Link::Up)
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

    /// Greys out `area` if it holds old figures, and says so in the padding before it.
    pub fn fade_if_old(&mut self, area: Rect, host: HostId, pane: Pane) {
        if !self.is_old(&self.app.hosts[host], pane) {
            return;
        }

        let muted = self.look.style(Role::Muted);
        for place in area.intersection(self.buffer.area).positions() {
            self.buffer[place].set_style(
                Style::reset()
                    .patch(self.look.style(Role::Text))
                    .patch(muted),
            );
        }
        self.put(
            Rect {
                x: area.x.saturating_sub(1),
                width: 1,
                ..line(area, 0)
            },
            &self.text("◐", Role::Warning),
        );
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

    /// Explains an empty pane, with `nothing` if all is well, and returns `None`.
    /// Above rows it puts a line for each host in trouble, and returns the room that is left.
    pub fn explain(&mut self, area: Rect, pane: Pane, nothing: &str) -> Option<Rect> {
        let mut lines: Vec<_> = self
            .app
            .hosts
            .iter()
            .filter_map(|host| obstacle(self, host, pane))
            .collect();
        lines.sort_by_key(|(_, role)| *role == Role::Muted);
        if self.app.row_count(pane) > 0 {
            lines.retain(|(_, role)| *role != Role::Muted);
            // The pane above has said it.
            let said =
                pane == Pane::Gpus && self.app.view == crate::app::View::Gpus && !self.app.zoomed;
            lines.truncate(if said {
                0
            } else {
                (usize::from(area.height) / 6).clamp(1, 3)
            });
            lines.iter().enumerate().for_each(|(index, (text, role))| {
                self.put(line(area, index), &self.text(text, *role))
            });
            return Some(below(area, lines.len()));
        }
        let answered = self.app.hosts.iter().any(|host| {
            source(self, host, pane).is_some_and(|reading| {
                reading.value.is_some()
                    && reading.gaps.unparsed == 0
                    && !host.is_old(&reading, self.app.now)
            })
        });
        let verdict = match &self.app.filter_texts[pane.filtered_as()] {
            (_, Some(why)) => Some((why.clone(), Role::Warning)),
            (filter, None) if !filter.is_empty() => Some((format!("Nothing matches the filter. {} clears it.", self.key(Verb::Back)), Role::Text)),
            _ if answered || (lines.is_empty() && matches!(pane, Pane::Pools | Pane::Gpus)) => Some((nothing.to_owned(), Role::Text)),
            _ if lines.is_empty() => Some(("No scheduler was found here. To watch a cluster, run `hpctop HOST` with any host that ssh knows, or `hpctop init` to save your hosts. `hpctop --demo` shows simulated ones.".to_owned(), Role::Text)),
            _ => None,
        };
        lines.truncate(6);
        self.message(area, &verdict.into_iter().chain(lines).collect::<Vec<_>>());
        None
    }
}
