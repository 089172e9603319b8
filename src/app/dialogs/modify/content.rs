//! What the form shows of its jobs, and what it would send.

use super::ModifyDialog;
use crate::{
    app::{
        form::{Content, Plan, Row},
        messages::Remark,
        shared::Shared,
    },
    model::{
        Field, JobRequest, Limits, Modification, Objection, SelectedJob, Typed, WaitingJob, text,
    },
};

/// How many jobs a note names, and how many notes of one kind there are.
const MOST_NAMED: usize = 6;

/// A job whose request has been read.
type ReadJob<'a> = (&'a SelectedJob, &'a WaitingJob);

pub(super) fn of(dialog: &ModifyDialog, shared: &Shared) -> Content<Vec<Modification>> {
    let host = &shared.hosts[dialog.host];

    let mut read = Vec::new();
    let mut unread = Vec::new();
    for (job, request) in dialog.jobs.iter().zip(dialog.requests.iter().flatten()) {
        match request {
            Ok(waiting) => read.push((job, waiting)),
            Err(why) => unread.push((job, why)),
        }
    }

    let plan = match (&dialog.requests, &dialog.limits, unread.first()) {
        (None, ..) => Plan::Waiting("Reading the present request…".to_owned()),
        (_, _, Some((job, why))) if read.is_empty() => {
            Plan::Objection(Objection::general(format!("{}: {why}", job.id)))
        }
        (_, None, _) => Plan::Waiting("Reading the queues' limits…".to_owned()),
        (_, Some(limits), _) => plan(dialog, &read, limits, host.name()),
    };

    let mut notes = cautions(dialog);
    if !read.is_empty() {
        let left_alone = |(job, why): &(&SelectedJob, &String)| {
            Remark::warning(format!("{} is left alone: {why}.", job.id))
        };
        notes.extend(first_few(unread.iter().map(left_alone).collect()));
    }
    if dialog.limits.is_some() {
        let doubt = host.doubt_about_limits();
        notes.extend(doubt.map(|doubt| Remark::warning(text::capitalized(&doubt))));
    }
    if let Plan::Ready { order, .. } = &plan {
        notes.extend(first_few(consequences(dialog, order)));
    }
    notes.extend(roll(&dialog.jobs));

    let (whom, subtitles) = match dialog.jobs.as_slice() {
        [job] => (host.short_id(&job.id).to_owned(), subtitles(job)),
        jobs => (text::count(task_count(jobs), "job"), Vec::new()),
    };
    Content {
        title: format!("Modify {whom} on {}", host.name()),
        subtitles,
        rows: rows(dialog, &read),
        notes,
        plan,
    }
}

fn subtitles(job: &SelectedJob) -> Vec<Remark> {
    let mut subtitles = vec![Remark::plain(job.name.as_str())];
    if job.tasks > 1 {
        subtitles.push(Remark::plain(text::count(job.tasks, "waiting task")));
    }
    subtitles
}

fn task_count<'a>(jobs: impl IntoIterator<Item = &'a SelectedJob>) -> u64 {
    jobs.into_iter().map(|job| job.tasks).sum()
}

fn rows(dialog: &ModifyDialog, read: &[ReadJob]) -> Vec<Row> {
    let no_limits = Limits::default();
    let limits = dialog.limits.as_ref().unwrap_or(&no_limits);

    let requests: Vec<_> = read.iter().map(|(_, waiting)| &waiting.request).collect();
    let are_arrays = !requests.is_empty() && requests.iter().all(|each| each.throttle.is_some());
    let has_throttle = are_arrays || dialog.form.typed(Field::Throttle).is_some();

    Field::MODIFIABLE
        .into_iter()
        .filter(|&field| dialog.only.is_none_or(|only| only == field))
        .filter(|&field| field != Field::Throttle || has_throttle)
        .map(|field| common_row(dialog, field, &requests, limits))
        .collect()
}

/// It shows only what holds for all of `requests`.
fn common_row(
    dialog: &ModifyDialog,
    field: Field,
    requests: &[&JobRequest],
    limits: &Limits,
) -> Row {
    let mut rows = requests.iter().map(|request| {
        let wanted = dialog.form.in_typed_queue(request);
        Row::of_request(field, request, &wanted, limits)
    });
    let Some(mut common) = rows.next() else {
        return Row::new(field, "");
    };

    for row in rows {
        if row.present != common.present {
            common.value.clear();
            common.present = None;
            "various".clone_into(&mut common.placeholder);
        }
        if row.remark != common.remark {
            common.remark = None;
        }
        if row.fixed.is_none() {
            common.fixed = None;
        }
    }
    common
}

fn plan(
    dialog: &ModifyDialog,
    read: &[ReadJob],
    limits: &Limits,
    host: &str,
) -> Plan<Vec<Modification>> {
    let typed = dialog.form.entered(&Typed::default());

    let mut modifications = Vec::new();
    for &(job, waiting) in read {
        match Modification::plan(job, waiting, &typed, limits) {
            Ok(modification) => modifications.extend(modification),
            Err(mut objection) => {
                if read.len() > 1 {
                    objection.reason = format!("for {}, {}", job.id, objection.reason);
                }
                return Plan::Objection(objection);
            }
        }
    }
    if modifications.is_empty() {
        return Plan::Waiting("Type what is to change. All else stays as it is.".to_owned());
    }

    let commands = modifications.iter().flat_map(|each| each.commands.clone());
    let tasks = task_count(modifications.iter().map(|each| &each.job));
    Plan::Ready {
        commands: commands.collect(),
        question: format!("Modify {} on {host}?", text::count(tasks, "job")),
        order: modifications,
    }
}

/// What the user may not expect of the selection.
fn cautions(dialog: &ModifyDialog) -> Vec<Remark> {
    let mut cautions = Vec::new();

    let hidden = task_count(dialog.jobs.iter().filter(|job| job.hidden));
    if hidden > 0 {
        let jobs = text::count(hidden, "job");
        let caution = format!("This reaches {jobs} that the table does not show now.");
        cautions.push(Remark::warning(caution));
    }

    if dialog.skipped > 0 {
        let jobs = text::count(dialog.skipped, "job");
        cautions.push(Remark::plain(format!(
            "Left alone, as not waiting: {jobs}."
        )));
    }
    cautions
}

/// The modifications' own notes, the warnings first.
fn consequences(dialog: &ModifyDialog, modifications: &[Modification]) -> Vec<Remark> {
    let mut notes = Vec::new();
    for modification in modifications {
        notes.extend(
            modification
                .notes
                .iter()
                .map(|note| (&modification.job, note)),
        );
    }
    notes.sort_by_key(|(_, note)| !note.is_warning());

    let mut remarks = Vec::new();
    for (job, note) in notes {
        let mut remark = Remark::from(note.clone());
        if dialog.jobs.len() > 1 {
            remark.text = format!("{}: {}", job.id, remark.text);
        }
        remarks.push(remark);
    }
    remarks
}

/// Names the jobs, if there are too many for the title.
fn roll(jobs: &[SelectedJob]) -> Option<Remark> {
    if jobs.len() < 2 {
        return None;
    }

    let named = jobs.iter().take(MOST_NAMED);
    let mut parts: Vec<_> = named
        .map(|job| format!("{} {}", job.id, job.name))
        .collect();
    if jobs.len() > MOST_NAMED {
        parts.push(format!("and {} more", jobs.len() - MOST_NAMED));
    }
    Some(Remark::plain(format!("Chosen: {}.", parts.join(", "))))
}

fn first_few(mut remarks: Vec<Remark>) -> Vec<Remark> {
    let rest = remarks.len().saturating_sub(MOST_NAMED);
    if rest > 0 {
        remarks.truncate(MOST_NAMED);
        remarks.push(Remark::plain(format!("And {rest} more like these.")));
    }
    remarks
}
