//! The facts of a waiting job: why it waits, for what, and until when.

use super::{
    scene::{AGE_SHOWN_FROM, Scene},
    sheet::Facts,
};
use crate::{
    app::inspector::{Awaited, JobReading},
    config::{Role, Verb},
    model::{Job, JobState, Time, WaitReason, units},
    poll::DatedDetails,
    ui::{canvas::Canvas, states, widgets::advice},
};

pub fn headline(scene: &Scene) -> (String, Role) {
    let job = scene.job;
    let why = match reason(scene) {
        Some(reason) if !job.moved => reason.phrase(job),
        _ => job.situation(),
    };

    if job.never_starts() {
        return (why, Role::Bad);
    }

    let waited = job.submitted.map(|since| units::between(since, scene.now));
    let text = match waited {
        Some(waited) => format!("waiting for {}: {why}", units::rough(waited)),
        None => format!("waiting: {why}"),
    };
    (text, states::job_role(job.state))
}

/// The details may know better than the listing.
fn reason(scene: &Scene) -> Option<WaitReason> {
    let of_details = scene.details().and_then(|details| details.wait);

    scene
        .job
        .wait
        .filter(|wait| wait.is_hopeless())
        .or(of_details)
        .or(scene.job.wait)
}

/// What it waits for, when it may start, and its place in the queue.
pub fn add_outlook(canvas: &Canvas, facts: &mut Facts, scene: &Scene) {
    for awaited in &scene.around.awaited {
        let (text, role) = describe(scene, awaited);
        facts.add("After", text, role);
    }

    if let Some(start) = start(scene) {
        facts.plain("Starts", start);
    }
    if let Some(place) = place(canvas, scene) {
        facts.plain("Place", place);
    }
}

pub fn add_advice(canvas: &Canvas, facts: &mut Facts, scene: &Scene) {
    facts.plain("Why", advice(canvas, scene).unwrap_or_default());
    facts.add("Reason", scene.job.reason.as_str(), Role::Muted);

    let Some(DatedDetails { details, at }) = scene.reading.and_then(JobReading::dated_details)
    else {
        return;
    };
    for remark in &details.remarks {
        facts.add("", remark.as_str(), Role::Muted);
    }

    // What the listing does not say is not kept up to date.
    let is_from_details = reason(scene) != scene.job.wait || !details.remarks.is_empty();
    let age = units::between(*at, scene.host.clock(canvas.shared.now));
    if is_from_details && age >= AGE_SHOWN_FROM {
        let key = canvas.key(Verb::Refresh);
        let text = format!("as of {} ago. {key} asks again", units::rough(age));
        facts.add("", text, Role::Muted);
    }
}

pub fn advice(canvas: &Canvas, scene: &Scene) -> Option<String> {
    let advice = reason(scene)?.advice();

    Some(advice::words(canvas, scene.host, scene.job, advice))
}

fn describe(scene: &Scene, awaited: &Awaited) -> (String, Role) {
    let id = scene.host.short_id(&awaited.id);
    let Some(job) = &awaited.job else {
        return (format!("{id}, which is not listed"), Role::Text);
    };

    let (state, role) = if job.state == JobState::Failed {
        let cause = scene.host.cause_of(job).map(str::to_owned);
        let cause = cause.unwrap_or_else(|| job.ending());
        (format!("failed: {cause}"), Role::Bad)
    } else if job.is_over() {
        (job.ending(), Role::Text)
    } else if job.never_starts() {
        ("can never start".to_owned(), Role::Bad)
    } else {
        (job.state.name().to_owned(), Role::Text)
    };
    (format!("{id} {}, {state}", job.given_name()), role)
}

/// `None` for a job that does not start by itself.
fn start(scene: &Scene) -> Option<String> {
    let job = scene.job;
    if job.never_starts() || job.has_hold() || job.state != JobState::Pending {
        return None;
    }

    if let Some(start) = job.expected.filter(|&start| start > scene.now) {
        let wait = units::rough(units::between(scene.now, start));
        return Some(format!(
            "about {}, in {wait}, by the scheduler's estimate",
            scene.moment(start)
        ));
    }

    Some(match end_of_awaited(scene) {
        Some(end) => format!("after that ends, which is by {}", scene.moment(end)),
        None => "unknown: the scheduler gives no estimate".to_owned(),
    })
}

/// When the one job that it waits for must end, if that runs.
fn end_of_awaited(scene: &Scene) -> Option<Time> {
    let [awaited] = scene.around.awaited.as_slice() else {
        return None;
    };
    let job: &Job = awaited.job.as_ref()?;

    // One task's limit says nothing of the rest of its array.
    if job.array.is_some() || !job.state.is_started() {
        return None;
    }
    job.deadline().filter(|&end| end > scene.now)
}

/// Known only if the other users' jobs are, which takes the queues to tell.
fn place(canvas: &Canvas, scene: &Scene) -> Option<String> {
    let host = scene.host;
    let place = scene.around.place?;
    if host.queues.value.is_none() || host.hides_jobs() {
        return None;
    }

    // Its details may show that it waits for more than its turn.
    if reason(scene).is_some_and(|reason| !reason.is_competition()) {
        return None;
    }

    let Some(age) = host.everyone.age(canvas.shared.now) else {
        let key = canvas.key(Verb::Refresh);
        let offer = format!("unknown until {key} lists everyone's jobs");
        return host.is_large_cluster().then_some(offer);
    };

    let mut text = format!(
        "{} of {} that wait for their turn",
        place.position, place.competing
    );
    if age >= AGE_SHOWN_FROM {
        text += &format!(", {} ago", units::rough(age));
    }
    Some(text)
}
