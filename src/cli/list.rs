//! `jobs`, `nodes`, `gpus`, `quotas`, `queues` and `history`.

use super::{Outcome, Setup, args::Listing, now, prompt, say};
use crate::{
    model::units,
    poll::{
        Snapshot, Whose,
        once::{Topic, Visit},
    },
    report::{Charset, Failure, Format, List, Printout, Reporter},
};
use std::sync::Arc;

pub async fn run(setup: &Setup, listing: &Listing, topic: Topic) -> Outcome {
    let hosts = setup.awake_hosts(&listing.hosts.names)?;
    let snapshots = Visit::open(&hosts, setup.context(prompt::prompter()))
        .await
        .read(topic)
        .await;
    let (list, nothing) = match topic {
        Topic::Jobs(Whose::Mine) => (
            List::Jobs { everyone: false },
            "no jobs. --all shows everyone's",
        ),
        Topic::Jobs(Whose::Everyone) => (List::Jobs { everyone: true }, "no jobs"),
        Topic::History(..) => (
            List::History,
            "no finished jobs. --since looks further back",
        ),
        Topic::Nodes => (List::Nodes, "no nodes"),
        Topic::Gpus | Topic::FreeGpus => (List::Gpus, "no GPUs"),
        Topic::Quotas => (List::Quotas, "no paths"),
        Topic::Queues => (List::Queues, "no queues"),
    };
    let report = Reporter {
        snapshots: &snapshots,
        filter: &setup.filter,
        now: now(),
    }
    .report(list);
    let result = print(setup, &report, listing.format);
    say_doubts(&snapshots);
    snapshots
        .iter()
        .flat_map(|snapshot| remarks(snapshot, list))
        .for_each(say);
    if report.is_empty() && report.failures.is_empty() && listing.format == Format::Table {
        say(if setup.filter.is_empty() {
            nothing
        } else {
            "nothing matches the filter"
        });
    }
    result
}

/// What was read is printed even if a source failed.
pub fn print(setup: &Setup, report: &Printout, format: Format) -> Outcome {
    let charset = if setup.config.ascii == Some(true) {
        Charset::Ascii
    } else {
        Charset::Unicode
    };
    report.write(
        format,
        charset,
        &mut std::io::BufWriter::new(std::io::stdout().lock()),
    )?;
    report.failures.iter().for_each(say_failure);
    Ok(report.failures.is_empty())
}

pub fn say_failure(
    Failure {
        host,
        source,
        message,
    }: &Failure,
) {
    say(format!(
        "{host}: {source}: {}. `hpctop doctor {host}` checks each step",
        message.trim_end_matches('.')
    ));
}

pub fn say_doubts(snapshots: &[Arc<Snapshot>]) {
    for snapshot in snapshots {
        for doubt in snapshot.all_doubts() {
            say(format!("{}: {doubt}", snapshot.name()));
        }
    }
}

/// What the list itself has no place for.
fn remarks(snapshot: &Snapshot, list: List) -> Vec<String> {
    let mut remarks: Vec<_> = snapshot
        .same_as
        .iter()
        .map(|first| format!("the same cluster and user as {first}, so it is counted once"))
        .collect();
    if list != List::Quotas {
        remarks.extend(snapshot.scheduler().and_then(|info| info.caveat.clone()));
    }
    match list {
        List::Gpus => remarks.extend(snapshot.node_telemetry.iter().filter_map(|(node, cards)| {
            Some(format!("{node} is unmeasured: {}", cards.error.as_ref()?))
        })),
        List::Quotas => {}
        _ if snapshot
            .about
            .as_ref()
            .is_some_and(|about| about.scheduler.is_none() && about.scheduler_fault.is_none()) =>
        {
            remarks.push("no scheduler was found".to_owned())
        }
        List::History => remarks.extend(
            snapshot
                .no_accounting
                .iter()
                .map(|why| format!("only what the queue still remembers: {why}")),
        ),
        List::Queues => remarks.extend(snapshot.queues.value.iter().flat_map(|queues| {
            let balances = queues.balances.iter().map(|(account, left)| {
                format!("{account} has {} credits left", units::credits(*left))
            });
            queues
                .reservations
                .iter()
                .map(|reservation| reservation.describe(snapshot.clock(now())))
                .chain(balances)
        })),
        _ => {}
    }
    remarks
        .into_iter()
        .map(|remark| format!("{}: {remark}", snapshot.name()))
        .collect()
}
