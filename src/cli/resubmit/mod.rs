//! `resubmit`.

mod args;
mod repoint;

pub use args::Resubmit;

use super::{
    Setup, act,
    exit::{Status, Suggest, output_error},
    one_job, prompt,
    request::print_commands,
    say,
};
use crate::{
    model::{
        Draft, Field, Job, Objection, RerunFacts, RerunPlan, Resubmission, SubmitReport, text,
        values,
    },
    poll::{self, FoundRerun, WatchedJob},
};
use color_eyre::eyre::{Result, WrapErr, bail, eyre};
use std::{
    io::{self, Write},
    sync::Arc,
};

pub async fn run(setup: &Setup, arguments: &Resubmit) -> Result<Status> {
    let asks = !arguments.yes && !arguments.dry_run;
    act::check_allowed(setup, "resubmit", asks)?;

    let Resubmit { host, id, .. } = arguments;
    let subject = format!("{host} {id}");
    let found = find(setup, arguments).await?;
    let facts = read_facts(&found, arguments).await;
    let facts = facts.wrap_err_with(|| format!("{subject}: not submitted"))?;

    let plan = settle(&found, &facts, arguments).await;
    let plan = plan.wrap_err_with(|| format!("{subject}: not submitted"))?;
    let lines = plan.commands.iter().map(|command| &command.line);
    if arguments.dry_run {
        print_commands(&mut io::stdout(), lines).map_err(output_error)?;
        return Ok(Status::Success);
    }

    _ = print_commands(&mut io::stderr(), lines);
    let old = found.watched.job();
    if asks && !prompt::agrees(&question(&old, &plan, host)) {
        bail!("nothing was submitted");
    }

    let order = order(old, &facts, plan);
    let report = submit(&found.watched, &order, &subject).await;
    print_report(&report, &subject).map_err(output_error)?;

    let has_repointed = repoint::offer(&found.watched, &report, arguments).await;
    Ok(Status::success_if(
        report.failure.is_none() && has_repointed,
    ))
}

async fn find(setup: &Setup, Resubmit { host, id, .. }: &Resubmit) -> Result<FoundRerun> {
    let (visit, targets) = act::open(setup, host, std::slice::from_ref(id)).await?;
    let Some(target) = targets.first() else {
        bail!("{host}: no job was named");
    };

    let found = FoundRerun::find(visit, target).await;
    found.map_err(|why| one_job::explain(why, host, id))
}

async fn read_facts(found: &FoundRerun, arguments: &Resubmit) -> Result<RerunFacts> {
    let facts = found.facts().await?;

    // A script would take some of the failed tasks for all of them.
    if arguments.failed
        && facts.past.may_hide_failures()
        && let Some(fault) = found.accounting_fault()
    {
        let error = eyre!("accounting cannot tell which tasks failed: {fault}");
        return Err(error.suggestion("Try again later, or give --tasks"));
    }

    if let Some(doubt) = found
        .watched
        .session()?
        .store
        .snapshot()
        .doubt_about_limits()
    {
        say(format!("{}: {doubt}", arguments.host));
    }
    Ok(facts)
}

/// Tells the user all that they should know of the rerun, and gives it unless it is refused.
async fn settle(found: &FoundRerun, facts: &RerunFacts, arguments: &Resubmit) -> Result<RerunPlan> {
    let typed = arguments.typed();
    let Draft {
        notes,
        doubts,
        plan,
    } = facts.draft(&typed);

    // Somebody will read the command before it runs, unless it is sent unasked.
    let is_unread = arguments.yes && !arguments.dry_run;
    let doubts = doubts.iter().map(|doubt| describe_doubt(doubt, facts));
    let (mut refusals, doubts): (Vec<_>, Vec<_>) = doubts.partition(|_| is_unread);

    let plan = match plan {
        Ok(plan) => plan,
        Err(objection) => {
            // All that must be given is named at once.
            let gaps = facts.gaps(&typed);
            refusals.extend(gaps.iter().filter(|gap| **gap != objection).map(describe));
            refusals.into_iter().for_each(say);
            bail!("{}", describe(&objection));
        }
    };
    if arguments.names_files()
        && let Some(objection) = found.missing_file(&plan.rerun).await?
    {
        bail!("{}", describe(&objection));
    }

    for note in &notes {
        let mark = if note.is_warning() { "warning: " } else { "" };
        say(format!("{mark}{}", note.text()));
    }
    for doubt in doubts {
        say(format!("warning: {doubt}"));
    }

    if let Some(last) = refusals.pop() {
        refusals.into_iter().for_each(say);
        bail!("{last}");
    }
    Ok(plan)
}

/// It starts with the flag to mend, where that is not plain from the field's name.
fn describe(objection: &Objection) -> String {
    match objection.field {
        Some(Field::Script | Field::Directory | Field::Options) => format!("--{objection}"),
        _ => objection.to_string(),
    }
}

/// It ends with the likeliest words, in the form in which the user can give them.
fn describe_doubt(doubt: &Objection, facts: &RerunFacts) -> String {
    let advice = if doubt.field == Some(Field::Options) {
        let quoted = values::join_words(&[facts.present(Field::Options)]);
        format!("Give --options, as in: --options {quoted}")
    } else {
        match facts.present(Field::Arguments).as_str() {
            "" => "Give the arguments after --, or end with a bare -- if there are none".to_owned(),
            words => format!("Give the arguments after --, as in: -- {words}"),
        }
    };

    format!("{}. {advice}", doubt.to_string().trim_end_matches('.'))
}

fn question(old: &Job, plan: &RerunPlan, host: &str) -> String {
    let name = text::clean(old.given_name());

    match &plan.rerun.tasks {
        Some(tasks) => {
            let tasks = text::count(tasks.count(), "task");
            format!("Submit {tasks} of {name} again on {host}?")
        }
        None => format!("Submit {name} again on {host}?"),
    }
}

fn order(old: Arc<Job>, facts: &RerunFacts, plan: RerunPlan) -> Resubmission {
    let new_name = plan.rerun.change.name;

    Resubmission {
        old,
        name: new_name.unwrap_or_else(|| facts.submission.request.name.clone()),
        commands: plan.commands,
    }
}

/// The host is connected again if the link drops, so that the job can be looked for.
async fn submit(watched: &WatchedJob, order: &Resubmission, subject: &str) -> SubmitReport {
    let on_lost_answer = |why: &str| {
        say(format!(
            "{subject}: outcome unknown: {why}. Looking for the job"
        ));
    };
    let reconnecting = async {
        watched.stay_connected().await;
        std::future::pending().await
    };

    let current = watched.current_session();
    tokio::select! {
        report = poll::resubmit(&current, order, on_lost_answer) => report,
        never = reconnecting => never,
    }
}

/// Only the new ids go to stdout. Stderr comes first, so that they are told even if stdout fails.
fn print_report(report: &SubmitReport, subject: &str) -> io::Result<()> {
    say(format!("{subject}: {}", report.describe()));

    for id in report.new_ids() {
        writeln!(io::stdout(), "{}", text::clean(&id))?;
    }
    Ok(())
}
