//! Partitions and queues, with the reservations and limits that cut across them.

use crate::ui::{
    canvas::{Canvas, Spans},
    widgets::keyed_table::Column,
};
use crate::{
    app::Pane,
    config::Role,
    model::{HostId, Queue, units},
};
use ratatui::layout::{Constraint, Layout, Rect};

fn notes(canvas: &Canvas) -> Vec<Spans> {
    let mut lines = Vec::new();
    for (number, host) in HostId::each(&canvas.app.index.hosts) {
        let (Some(queues), now) = (&host.queues.value, host.clock(canvas.app.now)) else {
            continue;
        };
        let mut add = |text: String, role| {
            lines.push(vec![
                canvas.host(number),
                canvas.span(format!("  {text}"), role),
            ])
        };
        if let Some(limit) = queues.my_job_limit {
            let jobs = host
                .mine
                .value
                .iter()
                .flat_map(|jobs| jobs.iter())
                .filter(|job| !job.is_over())
                .map(|job| job.tasks())
                .fold(0, u32::saturating_add);
            let near = Queue::is_near(Some(jobs), Some(limit));
            add(
                format!(
                    "you have {jobs} of {limit} jobs in all queues{}",
                    if near { ": near your limit" } else { "" }
                ),
                if near { Role::Warning } else { Role::Text },
            );
        }
        queues.balances.iter().for_each(|(account, left)| {
            add(
                format!("{account} has {} credits left", units::credits(*left)),
                Role::Text,
            )
        });
        queues.reservations.iter().take(40).for_each(|reservation| {
            add(
                reservation.describe(now),
                if reservation.maintenance {
                    Role::Waiting
                } else {
                    Role::Text
                },
            )
        });
        if let Some(info) = host.scheduler()
            && let Some(caveat) = info.capabilities.free_count_caveat
        {
            add(format!("≤ marks upper bounds: {caveat}"), Role::Muted);
        }
    }
    lines
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let index = &canvas.app.index;
    let lines = if canvas.app.zoomed {
        Vec::new()
    } else {
        notes(canvas)
    };
    let height = if lines.is_empty() {
        0
    } else {
        (lines.len() + 2).min(usize::from(area.height) / 3) as u16
    };
    let [list, under] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(height)]).areas(area);
    if !under.is_empty() {
        let inner = canvas.frame(under, "Reservations and limits", &[], false);
        canvas.lines(inner, &lines);
    }
    let age = canvas.age_note(Pane::Queues).into_iter().collect();
    let inner = canvas.pane(list, Pane::Queues, "Queues", age);
    let Some(inner) = canvas.explain(inner, Pane::Queues, "The scheduler lists no queues.") else {
        return;
    };
    let (text, number) = (
        |title, sizes, rank| Column::new(title, title, sizes, rank),
        |title, cells, rank| Column::number(title, title, cells, rank),
    );
    let columns = [
        text("HOST", (6, 12), 0),
        text("QUEUE", (11, 22), 0),
        text("STATE", (6, 9), 0),
        number("LIMIT", 5, 2),
        number("RUN", 4, 1),
        number("WAIT", 4, 1),
        number("MINE", 8, 0),
        number("CPUS", 5, 3),
        number("GPUS", 4, 3),
        text("NOTE", (11, 70), 4),
    ];
    let mut columns: Vec<_> = columns
        .into_iter()
        .skip(usize::from(index.hosts.len() == 1))
        .collect();
    for column in columns
        .iter_mut()
        .filter(|column| area.width >= 110 && ["CPUS", "GPUS"].contains(&column.key))
    {
        *column = Column::number(column.key, format!("FREE {}", column.key), 9, 3);
    }
    canvas.keyed_table(inner, Pane::Queues, columns, |canvas, row, key, _| {
        let (number, place) = index.queues[row];
        let host = &index.hosts[number];
        let Some(queue) = host.queues.value.as_ref().map(|queues| &queues.list[place]) else {
            return Vec::new();
        };
        let load = host.loads.get(place).copied().unwrap_or_default();
        let count = |count: Option<u32>, role| {
            canvas.text(
                count.map_or("?".to_owned(), |count| count.to_string()),
                if count > Some(0) { role } else { Role::Muted },
            )
        };
        let free = |count: Option<u32>| {
            canvas.text(
                count
                    .map(|count| host.free_count(count))
                    .unwrap_or_default(),
                if count > Some(0) {
                    Role::Good
                } else {
                    Role::Muted
                },
            )
        };
        let near = Queue::is_near(load.my_jobs, queue.my_job_limit);
        match (key, load.my_jobs.zip(queue.my_job_limit)) {
            ("HOST", _) => vec![canvas.host(number)],
            ("QUEUE", _) => canvas.text(&queue.name, Role::Title),
            ("STATE", _) => canvas.text(
                queue.state(),
                if !queue.open {
                    Role::Bad
                } else if queue.forbidden {
                    Role::Muted
                } else {
                    Role::Good
                },
            ),
            ("LIMIT", _) => canvas.text(
                queue.time_limit.map(units::limit).unwrap_or_default(),
                Role::Text,
            ),
            ("RUN", _) => count(load.running, Role::Text),
            ("WAIT", _) => count(load.pending, Role::Waiting),
            ("MINE", Some((jobs, limit))) => canvas.text(
                format!("{jobs} of {limit}"),
                if near { Role::Warning } else { Role::Text },
            ),
            ("MINE", None) => count(load.my_jobs, Role::Text),
            ("CPUS", _) => free(load.cpus_free),
            ("GPUS", _) => free(load.gpus_free),
            _ => canvas.text(
                queue.remarks(&load),
                if near { Role::Warning } else { Role::Muted },
            ),
        }
    });
}
