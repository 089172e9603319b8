//! Storage: a bar for each path, and every limit on the selected one.

use crate::ui::{
    canvas::{Canvas, Spans},
    widgets::keyed_table::Column,
    widgets::sheet::Sheet,
};
use crate::{
    app::Pane,
    config::Role,
    model::{Quota, QuotaState, Scope, Usage, units},
    poll::Storage,
};
use ratatui::layout::{Constraint, Layout, Rect};

pub const NONE: &str = "No paths are watched. Set `quotas` for a host in the config.";

pub fn role(state: QuotaState) -> Role {
    match state {
        QuotaState::Ok => Role::Good,
        QuotaState::Warning | QuotaState::Grace => Role::Warning,
        QuotaState::Blocked => Role::Bad,
    }
}

/// The fuller of bytes and files.
pub fn gauge(canvas: &Canvas, storage: &Storage, cells: usize) -> Spans {
    let Some((quota, share)) = storage
        .tightest()
        .and_then(|quota| Some((quota, quota.fuller().share()?)))
    else {
        return if storage.reading.error.is_some() {
            canvas.text("failed", Role::Bad)
        } else {
            canvas.text(
                if storage.reading.value.is_none() {
                    "…"
                } else {
                    "no limit"
                },
                Role::Muted,
            )
        };
    };
    let role = if storage.reading.error.is_some() {
        Role::Muted
    } else {
        role(quota.state())
    };
    // A bar of a cell or two says nothing.
    let room = cells.saturating_sub(5);
    let bar = if room >= 3 {
        canvas.bar(share, room, role)
    } else {
        canvas.text(" ".repeat(room), role)
    };
    bar.into_iter()
        .chain([canvas.span(format!("{:>5}", units::percent(share)), role)])
        .collect()
}

/// The one thing most worth saying of a path.
pub fn remark(canvas: &Canvas, storage: &Storage) -> Option<(String, Role)> {
    if let Some(why) = &storage.reading.error {
        return Some((
            storage.reading.age(canvas.app.now).map_or_else(
                || why.clone(),
                |age| format!("stale, {} old: {why}", units::rough(age)),
            ),
            Role::Warning,
        ));
    }
    let quota = storage.tightest()?;
    let forecast = storage
        .trend(quota)
        .and_then(|(_, left)| left)
        .filter(|&left| left < 14 * 86_400)
        .map(|left| format!("full in about {}", units::rough(left)));
    let words = [quota.alarm(), forecast, storage.doubt()]
        .into_iter()
        .flatten()
        .reduce(|a, b| format!("{a}; {b}"))?;
    Some((words, role(quota.state().max(QuotaState::Warning))))
}

fn unit(quota: &Quota) -> fn(u64) -> String {
    if quota.files_are_fuller() {
        |count| format!("{} files", units::number(count))
    } else {
        units::bytes
    }
}

fn scope(quota: &Quota) -> &'static str {
    if quota.scope == Scope::Filesystem {
        "whole fs"
    } else {
        quota.scope.into()
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let index = &canvas.app.index;
    let path = |row: usize| {
        index
            .quotas
            .get(row)
            .map(|&(host, place)| (host, &index.hosts[host].paths()[place]))
    };
    let selected = path(canvas.app.cursors[Pane::Quotas].row).filter(|_| !canvas.app.zoomed);
    let lines = selected
        .map(|(_, storage)| limits(canvas, storage, usize::from(area.width - 4)))
        .unwrap_or_default();
    let height = if lines.is_empty() {
        0
    } else {
        (lines.len() + 2).min(usize::from(area.height) / 2) as u16
    };
    let [list, under] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(height)]).areas(area);
    let inner = canvas.pane(list, Pane::Quotas, "Quotas", Vec::new());
    let Some(inner) = canvas.explain(inner, Pane::Quotas, NONE) else {
        return;
    };
    let widest = (0..index.quotas.len())
        .filter_map(path)
        .map(|(_, storage)| storage.path.path.len())
        .max()
        .unwrap_or(0);
    let text = |title, sizes, rank| Column::new(title, title, sizes, rank);
    let columns = vec![
        text(
            "HOST",
            (
                6,
                index
                    .hosts
                    .iter()
                    .map(|host| host.name().len())
                    .max()
                    .unwrap_or(0),
            ),
            1,
        ),
        text("PATH", (10, widest), 0),
        text("TYPE", (7, 9), 6),
        text("SCOPE", (9, 9), 3),
        text("FULLEST", (10, 40), 0),
        Column::number("BYTES", "BYTES", 9, 1),
        Column::number("FILES", "FILES", 9, 4),
        Column::number("AGE", "AGE", 3, 5),
        text("NOTE", (22, 80), 2),
    ];
    canvas.keyed_table(inner, Pane::Quotas, columns, |canvas, row, key, cells| {
        let Some((host, storage)) = path(row) else {
            return Vec::new();
        };
        let of = |text: fn(&Quota) -> String, role| {
            canvas.text(storage.tightest().map(text).unwrap_or_default(), role)
        };
        match key {
            "HOST" => vec![canvas.host(host)],
            "PATH" => canvas.text(tail(&storage.path.path, cells), Role::Title),
            "TYPE" => of(|quota| quota.filesystem.to_string(), Role::Muted),
            "SCOPE" => of(|quota| scope(quota).to_owned(), Role::Muted),
            "FULLEST" => gauge(canvas, storage, cells),
            "BYTES" => of(
                |quota| units::of(quota.bytes.used, quota.bytes.first_limit(), units::bytes),
                Role::Text,
            ),
            "FILES" => of(
                |quota| units::of(quota.files.used, quota.files.first_limit(), units::number),
                Role::Text,
            ),
            "AGE" => canvas.text(
                storage
                    .reading
                    .age(canvas.app.now)
                    .map(units::rough)
                    .unwrap_or_default(),
                Role::Muted,
            ),
            _ => remark(canvas, storage)
                .or_else(|| Some((purge(storage)?, Role::Muted)))
                .map(|(text, role)| canvas.span(text, role))
                .into_iter()
                .collect(),
        }
    });
    if let Some((host, storage)) = selected.filter(|_| !lines.is_empty()) {
        let inner = canvas.frame(under, &storage.path.path, &[canvas.host(host)], false);
        canvas.lines(inner, &lines);
    }
}

/// Paths differ at their ends.
pub fn tail(path: &str, cells: usize) -> String {
    match unicode_truncate::UnicodeTruncateStr::unicode_truncate_start(path, cells) {
        (all, _) if all == path => path.to_owned(),
        (end, _) => format!("…{}", end.chars().skip(1).collect::<String>()),
    }
}

fn purge(storage: &Storage) -> Option<String> {
    storage
        .path
        .purge_after
        .map(|age| format!("purged after {}", units::limit(age.as_secs())))
}

fn limits(canvas: &Canvas, storage: &Storage, cells: usize) -> Vec<Spans> {
    let mut sheet = Sheet::new(canvas, cells);
    remark(canvas, storage)
        .into_iter()
        .for_each(|(text, role)| sheet.fact("State", &text, role));
    for quota in storage.reading.value.iter().flatten() {
        let side = |usage: &Usage, unit: fn(u64) -> String| {
            let limits = [(usage.soft, "soft"), (usage.hard, "hard")]
                .into_iter()
                .filter_map(|(limit, kind)| Some(format!("{} {kind}", unit(limit?))))
                .collect::<Vec<_>>();
            Some(format!(
                "{}{}{}",
                unit(usage.used?),
                if limits.is_empty() { "" } else { " of " },
                limits.join(", ")
            ))
        };
        let sides = [
            side(&quota.bytes, units::bytes),
            side(&quota.files, units::number).map(|files| format!("files {files}")),
        ];
        sheet.fact(
            &crate::model::text::capitalized(scope(quota)),
            &sides.into_iter().flatten().collect::<Vec<_>>().join("; "),
            if quota.state() == QuotaState::Ok {
                Role::Text
            } else {
                role(quota.state())
            },
        );
        sheet.fact(" of", &quota.owner, Role::Muted);
        sheet.fact(" only df", &quota.note, Role::Muted);
        let growth = storage.trend(quota).map(|(rate, _)| {
            format!(
                "{}{} an hour",
                if rate < 0.0 { "-" } else { "+" },
                unit(quota)(rate.abs() as u64)
            )
        });
        sheet.plain(" growth", &growth.unwrap_or_default());
    }
    sheet.plain("Purge", &purge(storage).unwrap_or_default());
    let kind = storage
        .tightest()
        .map(|quota| format!(", on {}", quota.filesystem))
        .unwrap_or_default();
    sheet.fact(
        "Read",
        &storage
            .reading
            .age(canvas.app.now)
            .map(|age| format!("{} ago{kind}", units::rough(age)))
            .unwrap_or_default(),
        Role::Muted,
    );
    sheet.lines
}
