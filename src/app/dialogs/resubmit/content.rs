//! What the form that submits a job again shows, as far as the facts have come.

use super::{Known, ResubmitDialog};
use crate::{
    app::{
        form::{Content, Plan, Row},
        messages::Remark,
    },
    model::{
        Draft, Field, FileState, Job, JobRequest, JobState, Objection, RerunFacts, RerunPlan,
        Resources, Resubmission, Script, Text, Typed, text,
    },
    poll::Snapshot,
};

/// What stands in a field whose value is still to come.
const AWAITED: &str = "…";

pub fn of(dialog: &ResubmitDialog, host: &Snapshot) -> Content<Resubmission> {
    let waiting = |what: &str| Plan::Waiting(what.to_owned());
    let listed = listed_request(&dialog.job);

    let (rows, mut notes, plan) = match &dialog.known {
        Known::Listing => (
            early_rows(dialog, &listed, AWAITED),
            Vec::new(),
            waiting("Reading how it was submitted…"),
        ),
        Known::Submission(submission) => (
            early_rows(dialog, &submission.request, AWAITED),
            Vec::new(),
            waiting("Reading how it ended…"),
        ),
        Known::Failed(why) => (
            early_rows(dialog, &listed, "unknown"),
            Vec::new(),
            Plan::Objection(Objection::general(format!(
                "It cannot be submitted again on {}: {why}",
                host.name()
            ))),
        ),
        Known::Facts { facts, proposal } => {
            let draft = facts.draft(&dialog.form.entered(proposal));
            let row = |field| row(dialog, facts, proposal, &draft, field);

            (
                facts.fields().into_iter().map(row).collect(),
                notes(&draft, host),
                plan(dialog, host, facts, draft.plan),
            )
        }
    };

    if dialog.ignores_marks {
        let note = "This is the job under the cursor. Marked jobs are left alone.";
        notes.push(Remark::plain(note));
    }

    Content {
        title: title(dialog, host),
        subtitles: subtitles(dialog, host),
        rows,
        notes,
        plan,
    }
}

fn title(dialog: &ResubmitDialog, host: &Snapshot) -> String {
    let job = &dialog.job;
    let id = match dialog.named {
        Some(_) => &job.id,
        None => job.whole_id(),
    };

    format!("Run {} again on {}", host.short_id(id), host.name())
}

/// Its name, and how it ended.
fn subtitles(dialog: &ResubmitDialog, host: &Snapshot) -> Vec<Remark> {
    let job = &dialog.job;
    let mut subtitles = vec![Remark::plain(job.given_name())];

    // One task's fate says nothing of its array's.
    if job.array.is_some() && dialog.named.is_none() {
        return subtitles;
    }

    subtitles.push(match job.state {
        JobState::Failed => Remark::bad(host.cause_of(job).unwrap_or(job.state.name())),
        _ if job.vanished => Remark::plain("ended"),
        state => Remark::plain(state.name()),
    });
    subtitles
}

/// The table's memory is left out, as that is over all the job's nodes.
fn listed_request(job: &Job) -> JobRequest {
    let named = |name: &Text| (!name.is_empty()).then(|| name.clone());

    JobRequest {
        resources: Resources {
            time: job.time_limit,
            memory: None,
            cpus: job.cpus,
            gpus: job.gpus,
            queue: named(&job.queue),
            account: named(&job.account),
        },
        name: job.given_name().to_owned(),
        throttle: job.array.as_ref().and_then(|array| array.limit),
        ..JobRequest::default()
    }
}

/// Every field is there from the start, so that none moves and each can be typed in.
fn early_rows(dialog: &ResubmitDialog, request: &JobRequest, placeholder: &str) -> Vec<Row> {
    let row = |field| Row {
        placeholder: placeholder.to_owned(),
        ..Row::new(field, request.text(field))
    };

    let fields = RerunFacts::fields_of(dialog.job.array.is_some());
    fields.into_iter().map(row).collect()
}

fn row(
    dialog: &ResubmitDialog,
    facts: &RerunFacts,
    proposal: &Typed,
    draft: &Draft,
    field: Field,
) -> Row {
    let request = &facts.submission.request;
    let present = facts.present(field);
    let value = proposal.get(field).unwrap_or(&present).to_owned();

    if Field::MODIFIABLE.contains(&field) {
        let wanted = dialog.form.in_typed_queue(request);
        let row = Row::of_request(field, request, &wanted, &facts.limits);
        return Row { value, ..row };
    }

    let mut row = Row {
        placeholder: present.clone(),
        fixed: request.why_fixed(field).map(str::to_owned),
        ..Row::new(field, value)
    };
    match field {
        Field::Tasks => {
            row.choices = vec![row.value.clone(), present.clone()];
            row.choices.dedup();
        }
        Field::Script => {
            row.choices = facts
                .script_choices()
                .into_iter()
                .map(String::from)
                .collect();
            row.remark = script_remark(&facts.submission.script);
        }
        Field::Arguments | Field::Options => row.placeholder = "none".to_owned(),
        _ => {}
    }

    if row.placeholder.is_empty() {
        row.placeholder = "lost".to_owned();

        // The form refuses only one field at a time, and several can be lost.
        if dialog.form.entries.text(&row).is_empty() {
            let warning = || Remark::warning("must be given");
            row.remark.get_or_insert_with(warning);
        }
    } else {
        row.present = Some(present);
    }
    if draft.doubts.iter().any(|doubt| doubt.field == Some(field)) {
        row.remark = Some(if row.value.is_empty() {
            row.placeholder = "lost".to_owned();
            Remark::warning("give them, if it had any")
        } else {
            Remark::warning("check these words")
        });
    }
    row
}

/// The notes give the whole path.
fn script_remark(script: &Script) -> Option<Remark> {
    let file = script.file.as_ref()?;
    let name = file.path.rsplit('/').next()?;

    Some(match file.state {
        FileState::Unchanged => Remark::plain(name),
        FileState::Changed => Remark::warning(format!("{name} has changed since")),
        FileState::Missing => Remark::warning(format!("{name} is missing")),
    })
}

fn notes(draft: &Draft, host: &Snapshot) -> Vec<Remark> {
    let mut notes = Vec::new();

    for doubt in &draft.doubts {
        notes.push(Remark::warning(sentence(&doubt.to_string())));
    }
    notes.extend(draft.notes.iter().cloned().map(Remark::from));
    if let Some(doubt) = host.doubt_about_limits() {
        notes.push(Remark::plain(sentence(&doubt)));
    }

    // Only a note names a directory that is gone, and a small screen shows just the first few.
    let at_fault = draft
        .plan
        .as_ref()
        .err()
        .and_then(|objection| objection.field);
    if at_fault == Some(Field::Directory) {
        notes.sort_by_key(|note| !note.text.contains(Field::Directory.name()));
    }
    notes
}

fn sentence(words: &str) -> String {
    format!("{}.", text::capitalized(words.trim_end_matches('.')))
}

fn plan(
    dialog: &ResubmitDialog,
    host: &Snapshot,
    facts: &RerunFacts,
    plan: Result<RerunPlan, Objection>,
) -> Plan<Resubmission> {
    let RerunPlan { rerun, commands } = match plan {
        Ok(plan) => plan,
        Err(objection) => return Plan::Objection(objection),
    };

    let what = match (&rerun.tasks, commands.len()) {
        (None, _) => "this job".to_owned(),
        (Some(tasks), 1) => text::count(tasks.count(), "task"),
        (Some(tasks), jobs) => format!("{} tasks as {jobs} jobs", tasks.count()),
    };
    let old_name = &facts.submission.request.name;

    Plan::Ready {
        commands: commands
            .iter()
            .map(|command| command.line.clone())
            .collect(),
        question: format!("Submit {what} on {}?", host.name()),
        order: Resubmission {
            old: dialog.job.clone(),
            name: rerun.change.name.unwrap_or_else(|| old_name.clone()),
            commands,
        },
    }
}
