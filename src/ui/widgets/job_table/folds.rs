//! The cells of a fold, which is an array or a group in one row.
//!
//! Each function returns `None` where the fold's first job speaks for it.

use crate::{
    app::job_rows::Fold,
    config::Role,
    model::{Job, JobState, text, units},
    ui::canvas::{Canvas, Spans},
};

/// The tasks of an array are alike, but no one job speaks for a group.
pub fn blank_for_group(_: &Canvas, fold: &Fold) -> Option<Spans> {
    fold.is_group().then(Vec::new)
}

pub fn blank(_: &Canvas, _: &Fold) -> Option<Spans> {
    Some(Vec::new())
}

pub fn first_job(_: &Canvas, _: &Fold) -> Option<Spans> {
    None
}

/// Blank for a group that can span several hosts.
pub fn host(_: &Canvas, fold: &Fold) -> Option<Spans> {
    fold.id.host().is_none().then(Vec::new)
}

pub fn id(canvas: &Canvas, fold: &Fold) -> Option<Spans> {
    let arrow = if fold.open { "▾" } else { "▸" };

    if fold.is_group() {
        let jobs = text::count(fold.tasks(|_| true), "job");
        return Some(canvas.text(format!("{arrow} {jobs}"), Role::Accent));
    }

    Some(vec![
        canvas.span(fold.id.name(), Role::Text),
        canvas.span(format!(" {arrow}"), Role::Accent),
    ])
}

pub fn name(canvas: &Canvas, fold: &Fold) -> Option<Spans> {
    if !fold.is_group() {
        let (_, task) = fold.members.first()?;
        return Some(canvas.text(task.given_name(), Role::Title));
    }

    let name = fold.id.name();
    Some(canvas.text(if name.is_empty() { "(none)" } else { name }, Role::Title))
}

pub fn state(canvas: &Canvas, fold: &Fold) -> Option<Spans> {
    let running = fold.tasks(JobState::is_started);
    if running == 0 {
        return blank_for_group(canvas, fold);
    }

    let all = units::number(fold.tasks(|_| true));
    Some(canvas.text(format!("{running} of {all}"), Role::Good))
}

pub fn cpus(canvas: &Canvas, fold: &Fold) -> Option<Spans> {
    Some(total(canvas, fold.cpus, Role::Text))
}

pub fn gpus(canvas: &Canvas, fold: &Fold) -> Option<Spans> {
    fold.is_group()
        .then(|| total(canvas, fold.gpus, Role::Busy))
}

fn total(canvas: &Canvas, count: u64, role: Role) -> Spans {
    if count == 0 {
        return Vec::new();
    }
    canvas.text(count.to_string(), role)
}

/// How many tasks have failed, wait and have completed. An array with none says where it runs.
pub fn situation(canvas: &Canvas, fold: &Fold) -> Option<Spans> {
    let failed = fold.tasks(|state| state == JobState::Failed);
    let waiting = fold.tasks(JobState::is_waiting);
    let completed = fold.tasks(|state| state == JobState::Completed);

    let mut parts = Vec::new();
    if failed > 0 {
        parts.push(canvas.text(format!("{failed} failed"), Role::Bad));
    }
    if waiting > 0 {
        let text = match first_waiting(fold) {
            Some(job) if !fold.is_group() => format!("{waiting} wait: {}", job.situation()),
            _ => format!("{waiting} wait"),
        };
        parts.push(canvas.text(text, Role::Muted));
    }
    if completed > 0 {
        parts.push(canvas.text(format!("{completed} completed"), Role::Muted));
    }

    if parts.is_empty() && !fold.is_group() {
        let (_, first) = &fold.members[0];
        return Some(canvas.text(first.situation(), Role::Text));
    }
    Some(parts.join(&canvas.span("; ", Role::Muted)))
}

fn first_waiting(fold: &Fold) -> Option<&Job> {
    // The members are sorted by state.
    let place = fold
        .members
        .partition_point(|(_, job)| job.state < JobState::Pending);
    let (_, job) = fold.members.get(place)?;
    job.state.is_waiting().then_some(job)
}
