//! The job table, for the queue and for the history.

use crate::ui::{
    canvas::{Canvas, Spans, below, line},
    widgets::keyed_table as table,
};
use crate::{
    app::{Fold, JobTable, Pane, Row, Zone},
    config::{Column, Role, Verb},
    model::{Efficiency, HostId, Job, JobState, units},
    poll::Snapshot,
};
use ratatui::layout::Rect;

#[derive(Debug, Clone, Copy)]
enum JobColumn {
    Plain(Column),
    Ended,
    Used(fn(&Efficiency) -> Option<f64>),
    Hint,
}

pub fn role(state: JobState) -> Role {
    match state {
        JobState::Running | JobState::Completed => Role::Good,
        JobState::Pending => Role::Waiting,
        JobState::Held | JobState::Suspended => Role::Held,
        JobState::Error | JobState::Failed => Role::Bad,
        JobState::Ending | JobState::Cancelled | JobState::Unknown => Role::Muted,
    }
}

fn column(
    canvas: &Canvas,
    jobs: &JobTable,
    column: Column,
    pane: Pane,
) -> table::Column<JobColumn> {
    let (app, widest, history) = (canvas.app, jobs.width(column), pane == Pane::History);
    let sort = if history {
        app.query.history_sort
    } else {
        Some(app.query.sort)
    };
    let arrow = sort
        .filter(|sort| sort.column == column)
        .map_or("", |sort| if sort.reversed { "↑" } else { "↓" });
    let name = match column {
        Column::Where if history => "result",
        Column::Where => "where / why",
        Column::Cost => "cost ~",
        Column::Time if history => "ran",
        other => other.name(),
    };
    let (key, title) = (
        JobColumn::Plain(column),
        format!("{}{arrow}", name.to_uppercase()),
    );
    let measured = !history
        && app
            .hosts
            .iter()
            .any(|host| !host.inventory.measured.is_empty());
    let (sizes, rank) = match column {
        // A group has totals, and none of the things that tell jobs apart.
        Column::Cpus | Column::Gpu if app.query.grouping.is_some() => {
            return table::Column::number(key, title, widest.clamp(6, 12), 1);
        }
        Column::Host | Column::User | Column::Queue | Column::Time
            if app.query.grouping.is_some() =>
        {
            ((8, widest.max(8)), 7)
        }
        Column::Host => (
            (
                8,
                app.hosts
                    .iter()
                    .map(|host| host.name().len())
                    .max()
                    .unwrap_or(0),
            ),
            0,
        ),
        // An id is never cut, but for a list of tasks, which no one reads to its end.
        Column::Id => ((widest.min(36), widest), 0),
        Column::Name => (
            (
                10,
                if app.query.grouping.is_some() {
                    widest.max(16)
                } else {
                    widest
                },
            ),
            0,
        ),
        Column::User => ((8, widest), if app.query.everyone { 2 } else { 10 }),
        Column::Account => ((7, widest), 11),
        Column::Queue => ((8, widest.min(24)), 6),
        Column::State => ((9, 9), 0),
        Column::Time if history => ((7, 7), 4),
        Column::Time => ((7, 20), 1),
        Column::Gpu => (
            if measured {
                (widest.min(8) + 5, widest + 13)
            } else {
                (widest.min(8), widest)
            },
            if history { 8 } else { 3 },
        ),
        Column::Submitted => ((12, 12), 12),
        Column::Where if history => ((13, 30), 0),
        Column::Where => ((14, 60), 1),
        Column::Limit => return table::Column::number(key, title, 7, 7),
        Column::Cpus => return table::Column::number(key, title, 4, 8),
        Column::Memory => return table::Column::number(key, title, 5, 9),
        Column::Priority => return table::Column::number(key, title, 10, 13),
        Column::Cost => return table::Column::number(key, title, if history { 6 } else { 11 }, 8),
    };
    let sized = table::Column::new(key, title, sizes, rank);
    let wanted = match column {
        // The user's own choice of columns counts for more than room to read.
        _ if app.config.columns.is_some() => 0,
        Column::Name => 30,
        Column::Where => 22,
        Column::Queue | Column::Time => 12,
        _ => 0,
    };
    table::Column {
        wanted: wanted.clamp(sized.least, sized.most),
        ..sized
    }
}

fn columns(canvas: &Canvas, jobs: &JobTable, pane: Pane) -> Vec<table::Column<JobColumn>> {
    use Column::*;
    let app = canvas.app;
    let useful = |column: &Column| match column {
        Host => app.hosts.len() > 1,
        User => app.query.everyone && pane == Pane::Jobs,
        Account | Queue | Gpu => jobs.width(*column) > 0,
        Cost => app.hosts.iter().any(|host| host.host.rates.is_some()),
        _ => true,
    };
    let usual: &[_] = if pane == Pane::History {
        &[Host, Id, Name, Queue, Where, Time, Cpus, Gpu, Cost]
    } else {
        &[
            Host, Id, Name, User, Account, Queue, State, Time, Limit, Cpus, Memory, Gpu, Cost,
            Submitted, Where,
        ]
    };
    let chosen = app
        .config
        .columns
        .clone()
        .filter(|_| pane == Pane::Jobs)
        .unwrap_or_else(|| usual.iter().copied().filter(useful).collect());
    let mut columns: Vec<_> = chosen
        .into_iter()
        .map(|key| column(canvas, jobs, key, pane))
        .collect();
    if pane == Pane::History {
        let used =
            |title, share, rank| table::Column::number(JobColumn::Used(share), title, 4, rank);
        columns.extend([
            table::Column::new(JobColumn::Ended, "ENDED", (9, 12), 1),
            used("CPU", |used| used.cpu, 2),
            used("MEM", |used| used.memory, 2),
            used("TIME", |used| used.time, 5),
            table::Column::new(JobColumn::Hint, "NEXT TIME", (22, 44), 5),
        ]);
    }
    columns
}

pub fn draw(canvas: &mut Canvas, area: Rect, pane: Pane) {
    let (app, history) = (canvas.app, pane == Pane::History);
    let jobs = app.job_table(pane);
    let whose = match app.hosts.iter().find(|host| {
        host.about
            .as_ref()
            .is_some_and(|about| about.user != host.user)
    }) {
        _ if app.query.everyone && !history => "everyone",
        Some(host) => &host.user,
        None => "mine",
    };
    let counted = |count: u64, what: &str, role| {
        canvas.span(
            if count > 0 {
                format!("{count} {what}")
            } else {
                String::new()
            },
            role,
        )
    };
    let notes = vec![
        canvas.span(
            if history {
                format!("{whose}, 7 days")
            } else {
                whose.to_owned()
            },
            Role::Text,
        ),
        counted(jobs.running, "running", Role::Good),
        counted(jobs.waiting, "waiting", Role::Waiting),
        counted(jobs.finished, "ended", Role::Muted),
        counted(
            if history { 0 } else { app.marks.count() },
            "marked",
            Role::Mark,
        ),
        canvas.span(
            app.query
                .grouping
                .map(|grouping| format!("by {}", <&str>::from(grouping)))
                .unwrap_or_default(),
            Role::Text,
        ),
        counted(jobs.hidden as u64, "hidden", Role::Muted),
    ];
    let mut inner = canvas.pane(area, pane, if history { "History" } else { "Jobs" }, notes);
    if let Some((host, why)) = app.hosts.iter().find_map(|host| {
        Some((
            host.name(),
            host.no_accounting.as_ref().filter(|_| history)?,
        ))
    }) {
        canvas.put(
            line(inner, 0),
            &canvas.text(
                format!("{host}: only what the queue and hpctop remember ({why})"),
                Role::Muted,
            ),
        );
        inner = below(inner, 1);
    }
    let nothing = match (history, app.query.everyone) {
        (true, _) => "No job has ended in the last 7 days.".to_owned(),
        (false, true) => "The queue is empty.".to_owned(),
        (false, false) => format!(
            "You have no jobs in the queue. {} shows everyone's.",
            canvas.key(Verb::Everyone)
        ),
    };
    let Some(inner) = canvas.explain(inner, pane, &nothing) else {
        return;
    };
    let places = canvas.keyed_table(
        inner,
        pane,
        columns(canvas, jobs, pane),
        |canvas, row, key, cells| cell(canvas, &jobs.rows[row], key, cells, pane),
    );
    for (key, heading) in places {
        if let JobColumn::Plain(column) = key {
            canvas.drawn.columns.push(column);
            canvas.drawn.zones.push((heading, Zone::Heading(column)));
        }
    }
    if !history {
        margin(
            canvas,
            below(inner, 1),
            &jobs.rows[canvas.drawn.windows[pane].0..],
        );
    }
}

fn is_stale(canvas: &Canvas, host: &Snapshot) -> bool {
    canvas.is_old(host, Pane::Jobs)
}

/// Marks and staleness go in the pane's padding, where they cost no column.
fn margin(canvas: &mut Canvas, area: Rect, rows: &[Row]) {
    let area = Rect {
        x: area.x.saturating_sub(1),
        width: 1,
        ..area
    };
    for (index, row) in rows.iter().take(usize::from(area.height)).enumerate() {
        if canvas.app.is_marked(row) {
            canvas.put(line(area, index), &canvas.text("▌", Role::Mark));
        } else if is_stale(canvas, &canvas.app.hosts[row.lead().0]) {
            canvas.put(line(area, index), &canvas.text("◐", Role::Warning));
        }
    }
}

fn cell(canvas: &Canvas, row: &Row, key: JobColumn, cells: usize, pane: Pane) -> Spans {
    let (app, (number, job)) = (canvas.app, row.lead());
    let host = &app.hosts[number];
    let stale = pane == Pane::Jobs && is_stale(canvas, host);
    // What is not known to go on does not tick.
    let now = host.clock(if stale {
        host.jobs(app.query.everyone).at
    } else {
        app.now
    });
    let used = || Efficiency::of(job, job.usage.as_deref(), now);
    let mut spans = match (key, row) {
        (JobColumn::Plain(column), Row::Fold(fold)) => fold_cell(canvas, fold, column)
            .unwrap_or_else(|| job_cell(canvas, number, job, column, cells, now)),
        (JobColumn::Plain(Column::Id), Row::Job { nested: true, .. }) => {
            vec![
                canvas.span("└ ", Role::Border),
                canvas.span(&job.id, Role::Text),
            ]
        }
        (JobColumn::Plain(column), _) => job_cell(canvas, number, job, column, cells, now),
        (JobColumn::Ended, _) => canvas.text(
            job.ended
                .map(|end| units::moment(end, now))
                .unwrap_or_default(),
            Role::Muted,
        ),
        (_, Row::Fold(_)) => Vec::new(),
        (JobColumn::Used(share), _) => share(&used())
            .map(|share| {
                canvas.span(
                    units::percent(share),
                    if share < 0.25 {
                        Role::Waiting
                    } else {
                        Role::Text
                    },
                )
            })
            .into_iter()
            .collect(),
        (JobColumn::Hint, _) => canvas.text(used().hint(job, now).unwrap_or_default(), Role::Muted),
    };
    if stale
        || (pane == Pane::Jobs
            && job.is_over()
            && !(job.state == JobState::Failed && matches!(key, JobColumn::Plain(Column::State))))
    {
        spans
            .iter_mut()
            .for_each(|span| span.style = canvas.look.style(Role::Muted));
    }
    spans
}

/// `None` where the fold's first job speaks for it.
fn fold_cell(canvas: &Canvas, fold: &Fold, column: Column) -> Option<Spans> {
    let (arrow, lead) = (if fold.open { "▾" } else { "▸" }, &fold.members[0].1);
    let (running, waiting, all) = (
        fold.tasks(JobState::is_started),
        fold.tasks(JobState::is_waiting),
        fold.tasks(|_| true),
    );
    let positive = |count: u64| {
        if count > 0 {
            count.to_string()
        } else {
            String::new()
        }
    };
    Some(match (column, fold.is_group()) {
        (Column::Id, true) => canvas.text(
            format!("{arrow} {}", crate::model::text::count(all, "job")),
            Role::Accent,
        ),
        (Column::Id, false) => {
            vec![
                canvas.span(fold.id.name(), Role::Text),
                canvas.span(format!(" {arrow}"), Role::Accent),
            ]
        }
        (Column::Name, true) => canvas.text(
            if fold.id.name().is_empty() {
                "(none)"
            } else {
                fold.id.name()
            },
            Role::Title,
        ),
        (Column::State, _) if running > 0 => {
            canvas.text(format!("{running} of {}", units::number(all)), Role::Good)
        }
        (Column::Cpus, _) => canvas.text(positive(fold.cpus), Role::Text),
        (Column::Gpu, true) => canvas.text(positive(fold.gpus), Role::Busy),
        (Column::Where, _) => {
            let why = fold
                .members
                .get(
                    fold.members
                        .partition_point(|(_, job)| job.state < JobState::Pending),
                )
                .filter(|(_, job)| job.state.is_waiting() && !fold.is_group());
            let failed = fold.tasks(|state| state == JobState::Failed);
            let parts = [
                (failed, "failed".to_owned(), Role::Bad),
                (
                    waiting,
                    why.map_or("wait".to_owned(), |(_, job)| {
                        format!("wait: {}", job.situation())
                    }),
                    Role::Muted,
                ),
                (
                    fold.tasks(|state| state == JobState::Completed),
                    "completed".to_owned(),
                    Role::Muted,
                ),
            ];
            let parts: Vec<_> = parts
                .into_iter()
                .filter(|part| part.0 > 0)
                .map(|(count, what, role)| canvas.text(format!("{count} {what}"), role))
                .collect();
            if parts.is_empty() && !fold.is_group() {
                canvas.text(lead.situation(), Role::Text)
            } else {
                parts.join(&canvas.span("; ", Role::Muted))
            }
        }
        (_, true) => Vec::new(),
        (_, false) => return None,
    })
}

fn job_cell(
    canvas: &Canvas,
    number: HostId,
    job: &Job,
    column: Column,
    cells: usize,
    now: i64,
) -> Spans {
    let host = &canvas.app.hosts[number];
    let quiet = |text: Option<String>| canvas.text(text.unwrap_or_default(), Role::Muted);
    match column {
        Column::Host => vec![canvas.host(number)],
        Column::Id => canvas.text(&job.id, Role::Text),
        Column::Name => canvas.text(&job.name, Role::Title),
        Column::User => canvas.text(
            &job.user,
            if job.user == host.user {
                Role::Accent
            } else {
                Role::Text
            },
        ),
        Column::Account => canvas.text(&job.account, Role::Muted),
        Column::Queue => canvas.text(&job.queue, Role::Muted),
        Column::State => canvas.text(
            if job.vanished {
                "ended"
            } else {
                job.state.name()
            },
            role(job.state),
        ),
        Column::Time => time(canvas, job, cells, now),
        Column::Limit => quiet(job.time_limit.map(units::limit)),
        Column::Cpus => canvas.text(
            job.cpus.map(|cpus| cpus.to_string()).unwrap_or_default(),
            Role::Text,
        ),
        Column::Memory => quiet(job.memory.map(units::bytes)),
        Column::Gpu => gpus(canvas, host, job, cells, now),
        Column::Priority => quiet(job.priority.map(|priority| priority.to_string())),
        Column::Submitted => quiet(job.submitted.map(|time| units::moment(time, now))),
        Column::Cost => quiet(
            host.cost(job, now - host.skew)
                .map(|(so_far, most)| units::of(Some(so_far), most, units::credits)),
        ),
        Column::Where if job.is_over() => canvas.text(job.ending(), role(job.state)),
        Column::Where => canvas.text(
            job.situation(),
            if job.state.is_waiting() {
                Role::Muted
            } else {
                Role::Text
            },
        ),
    }
}

fn time(canvas: &Canvas, job: &Job, cells: usize, now: i64) -> Spans {
    let Some(elapsed) = job.elapsed(now) else {
        let start = job.expected.filter(|&start| start > now).map(|start| {
            format!(
                "{}{}",
                if cells >= 18 { "starts ~" } else { "~" },
                units::moment(start, now)
            )
        });
        return canvas.text(
            start
                .filter(|start| start.len() <= cells)
                .unwrap_or_default(),
            Role::Muted,
        );
    };
    let room = cells.saturating_sub(8);
    let mut spans = match job.progress(now) {
        _ if room < 3 => Vec::new(),
        Some(share) => canvas.bar(
            share,
            room,
            if share >= 0.9 {
                Role::Warning
            } else {
                Role::Focus
            },
        ),
        None => canvas.text(" ".repeat(room), Role::Text),
    };
    spans.push(canvas.span(
        format!(
            "{:>1$}",
            units::duration(elapsed),
            if room < 3 { 7 } else { 8 }
        ),
        Role::Text,
    ));
    spans
}

/// What it holds and, where the cards are read, whether it uses them.
fn gpus(canvas: &Canvas, host: &Snapshot, job: &Job, cells: usize, now: i64) -> Spans {
    let label = job.gpu_label();
    if job.state != JobState::Running {
        return canvas.text(label, Role::Busy);
    }
    let loads: Vec<_> = host
        .inventory
        .of_job(job)
        .filter_map(|gpu| gpu.load())
        .map(u32::from)
        .collect();
    let (verdict, role) =
        match host
            .inventory
            .wasted_by(job, canvas.app.config.idle_after.as_secs(), now)
        {
            Some((idle, _)) if (idle as usize) < loads.len() => {
                (format!("{idle} of {} idle", loads.len()), Role::Warning)
            }
            Some((_, seconds)) => (format!("idle {}", units::rough(seconds)), Role::Warning),
            None => (
                loads
                    .iter()
                    .sum::<u32>()
                    .checked_div(loads.len() as u32)
                    .map(|load| format!("{load}%"))
                    .unwrap_or_default(),
                Role::Text,
            ),
        };
    match label.chars().count() + 1 + verdict.len() {
        _ if verdict.is_empty() => canvas.text(label, Role::Busy),
        needed if needed > cells && role == Role::Warning => canvas.text(verdict, role),
        _ => vec![
            canvas.span(label, Role::Busy),
            canvas.span(format!(" {verdict}"), role),
        ],
    }
}
