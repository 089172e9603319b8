//! `modify`.

use super::{
    Setup,
    act::{self, Selected},
    args::Modify,
    exit::{Status, Suggest, output_error, usage_error},
    prompt,
    request::print_commands,
    say,
};
use crate::{
    model::{Action, Field, Limits, Modification, Modified, Outcome, SelectedJob, Typed, text},
    poll::Session,
};
use color_eyre::eyre::{Result, bail};
use std::io;

pub async fn run(setup: &Setup, arguments: &Modify) -> Result<Status> {
    let typed = typed(arguments)?;
    let asks = !arguments.yes && !arguments.dry_run;
    act::check_allowed(setup, "modify", asks)?;

    let host = &arguments.jobs.host;
    let (visit, targets) = act::open(setup, host, &arguments.jobs.ids).await?;
    let Some(session) = visit.sessions().next() else {
        return Ok(Status::Failure);
    };

    let Selected { jobs, any_refused } =
        act::select(setup, session, Action::Modify, host, &targets).await?;
    let plan = plan(session, host, &jobs, &typed).await;
    let none_refused = !any_refused && !plan.any_refused;
    let modifications = plan.modifications;

    if arguments.dry_run {
        let lines = modifications.iter().flat_map(|each| &each.commands);
        print_commands(&mut io::stdout(), lines).map_err(output_error)?;
    }
    if arguments.dry_run || modifications.is_empty() {
        return Ok(Status::success_if(none_refused));
    }

    for modification in &modifications {
        announce(host, modification);
    }
    if asks && !confirm(host, &modifications) {
        bail!("nothing was changed");
    }

    let results = session.modify(&modifications).await;
    for result in &results {
        print_result(host, result);
    }

    let all_done = results.iter().all(|result| result.outcome == Outcome::Done);
    Ok(Status::success_if(all_done && none_refused))
}

fn typed(arguments: &Modify) -> Result<Typed> {
    let mut typed = arguments.request.typed();
    if let Some(name) = &arguments.name {
        typed.set(Field::Name, name.clone());
    }
    if let Some(throttle) = &arguments.throttle {
        typed.set(Field::Throttle, throttle.clone());
    }

    if typed.is_empty() {
        let flags = "--time, --memory, --cpus, --gpus, --queue, --account, --name or --throttle";
        return Err(usage_error("nothing is to be changed").suggestion(format!("Add {flags}")));
    }
    Ok(typed)
}

#[derive(Default)]
struct Plan {
    modifications: Vec<Modification>,
    any_refused: bool,
}

/// Tells the user of each job that is left alone.
async fn plan(session: &Session, host: &str, jobs: &[SelectedJob], typed: &Typed) -> Plan {
    let mut plan = Plan::default();
    if jobs.is_empty() {
        return plan;
    }

    let (requests, limits) = tokio::join!(session.read_waiting(jobs), read_limits(session, host));

    for (job, waiting) in jobs.iter().zip(requests) {
        let planned = waiting.and_then(|waiting| {
            Modification::plan(job, &waiting, typed, &limits).map_err(|why| why.to_string())
        });

        match planned {
            Ok(Some(modification)) => {
                for note in &modification.notes {
                    say(format!("{host} {}: {}", job.id, note.text()));
                }
                plan.modifications.push(modification);
            }
            Ok(None) => say(format!(
                "{host} {}: left alone, as it has that already",
                job.id
            )),
            Err(why) => {
                print_result(host, &Modified::unchanged(job, Outcome::Refused(why)));
                plan.any_refused = true;
            }
        }
    }
    plan
}

async fn read_limits(session: &Session, host: &str) -> Limits {
    let limits = session.read_limits().await;

    if let Some(doubt) = session.store.snapshot().doubt_about_limits() {
        say(format!("{host}: {doubt}"));
    }
    limits
}

/// Names the job, and shows its commands.
fn announce(host: &str, modification: &Modification) {
    let job = &modification.job;
    say(act::introduction(host, job));
    _ = print_commands(&mut io::stderr(), &modification.commands);
}

fn confirm(host: &str, modifications: &[Modification]) -> bool {
    let tasks: u64 = modifications.iter().map(|each| each.job.tasks).sum();

    prompt::agrees(&format!("Modify {} on {host}?", text::count(tasks, "job")))
}

fn print_result(host: &str, result: &Modified) {
    let line = format!("{host} {}: {}", result.job.id, result.describe());

    act::print_outcome(&line, &result.outcome);
}
