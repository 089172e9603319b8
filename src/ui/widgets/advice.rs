//! Advice on a job, with the key that the user has for it.

use crate::{
    app::shared::{may_do, may_resubmit},
    config::Verb,
    model::{Advice, Efficiency, Job, Remedy, Time},
    poll::Snapshot,
    ui::canvas::Canvas,
};

pub fn words(canvas: &Canvas, host: &Snapshot, job: &Job, advice: Advice) -> String {
    let key = advice
        .remedy
        .and_then(|remedy| key(canvas, host, job, remedy));

    advice.words(key.as_deref())
}

/// What a job that has ended should ask for next time.
pub fn next_time(
    canvas: &Canvas,
    host: &Snapshot,
    job: &Job,
    efficiency: Efficiency,
    now: Time,
) -> Option<String> {
    match job.shortage_advice() {
        Some(advice) => Some(words(canvas, host, job, advice)),
        None => efficiency.hint(job, now),
    }
}

/// `None` if the key would be refused for this job.
pub fn key(canvas: &Canvas, host: &Snapshot, job: &Job, remedy: Remedy) -> Option<String> {
    let verb = match remedy {
        Remedy::Modify => Verb::Modify,
        Remedy::Resubmit => Verb::Resubmit,
        Remedy::Release => Verb::Release,
        Remedy::ClearError => Verb::ClearError,
    };
    let is_possible = match verb.action() {
        Some(action) => may_do(host, action),
        None => may_resubmit(host),
    };

    // Under `--user`, the jobs on screen are not the login's.
    let is_mine = job.user == host.user && job.user == host.login();
    let is_offered = is_possible && is_mine && !canvas.shared.forbids(verb);
    is_offered.then(|| canvas.key(verb))
}
