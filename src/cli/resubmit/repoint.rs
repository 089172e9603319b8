//! The offer to have the jobs that wait for the old job wait for the new one.

use super::Resubmit;
use crate::{
    cli::{prompt, request::print_commands, say},
    model::{Outcome, Repointing, SubmitReport, text},
    poll::WatchedJob,
    source,
};
use std::io;

/// False if the user wanted it, and it was not done for every job.
pub async fn offer(watched: &WatchedJob, report: &SubmitReport, arguments: &Resubmit) -> bool {
    if !report.has_dependents {
        return true;
    }

    match try_offer(watched, report, arguments).await {
        Ok(is_as_wanted) => is_as_wanted,
        Err(error) => {
            let host = &arguments.host;
            say(format!(
                "{host}: some jobs still wait for the old one: {error}"
            ));
            !arguments.repoint
        }
    }
}

async fn try_offer(
    watched: &WatchedJob,
    report: &SubmitReport,
    arguments: &Resubmit,
) -> source::Result<bool> {
    let host = &arguments.host;
    let session = watched.session()?;

    let mut repointings = session.repointings(report).await?;
    let dependents = repointings.len();
    for repointing in &repointings {
        describe(host, repointing);
    }

    repointings.retain(|repointing| repointing.commands.is_ok());
    if repointings.is_empty() || !is_wanted(repointings.len(), arguments) {
        return Ok(dependents == 0 || !arguments.repoint);
    }

    let results = session.repoint(&report.old, &repointings).await;
    for result in &results {
        say(format!(
            "{host} {}: {}",
            result.dependent.whole_id(),
            result.describe()
        ));
    }

    let done = results.iter().filter(|it| it.outcome == Outcome::Done);
    let wanted = if arguments.repoint {
        dependents
    } else {
        results.len()
    };
    Ok(done.count() == wanted)
}

fn describe(host: &str, repointing: &Repointing) {
    let job = &repointing.dependent;
    let waits = format!(
        "{host} {}: {} waits for the old job",
        job.whole_id(),
        job.given_name()
    );

    let commands = match &repointing.commands {
        Ok(commands) => commands,
        Err(why) => return say(format!("{waits}, and cannot be changed: {why}")),
    };

    say(format!("{waits}. This points it at the new one:"));
    _ = print_commands(&mut io::stderr(), commands);
    if let Some(caveat) = &repointing.caveat {
        say(format!("warning: {caveat}"));
    }
}

/// `--yes` agrees only to the submission that it was typed for.
fn is_wanted(count: usize, arguments: &Resubmit) -> bool {
    let jobs = text::count(count, "job");
    if !arguments.yes {
        return prompt::agrees(&format!("Point {jobs} at the new one?"));
    }

    if !arguments.repoint {
        say(format!("{jobs} left unchanged, as --repoint was not given"));
    }
    arguments.repoint
}
