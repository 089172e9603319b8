//! `doctor`: each step for each host, with its time and how to mend it.

use super::{
    Setup,
    exit::{Status, output_error},
    prompt,
};
use crate::{
    config::Host,
    model::{text, units},
    poll::{
        Context, Reading, Session, Snapshot, Store, Whose,
        once::{self, Topic},
    },
    source::gpu,
    transport::{ConnectError, Route},
};
use color_eyre::eyre::Result;
use std::{io::Write, sync::Arc, time::Instant};

struct Checkup {
    lines: Vec<String>,
    healthy: bool,
    since: Instant,
}

impl Checkup {
    /// `result` is what was found, or what failed and how to mend it.
    fn step(&mut self, name: &str, result: Result<String, (String, &str)>) {
        let took = std::mem::replace(&mut self.since, Instant::now())
            .elapsed()
            .as_millis();
        self.healthy &= result.is_ok();
        let (mark, said) = result
            .as_ref()
            .map_or_else(|(why, _)| ("FAIL", why), |found| ("ok", found));
        self.lines
            .push(format!("  {mark:<4} {name:<10} {took:>5} ms  {said}"));
        self.lines
            .extend(result.err().map(|(_, remedy)| format!("{:27}{remedy}", "")));
    }
}

fn connection(snapshot: &Snapshot, session: &Session) -> String {
    let about = &session.site.about;
    let route = match about.route {
        Route::Local => "without SSH",
        Route::Own(_) => "through hpctop's master",
        Route::Borrowed(_) => "through your own ControlMaster",
    };
    let skew = if snapshot.skew == 0 {
        String::new()
    } else {
        format!(
            "; its clock is {} s off, which hpctop allows for",
            snapshot.skew
        )
    };
    format!("{} on {}, {route}{skew}", about.user, about.hostname)
}

/// What a source has, unless it has failed or lacks anything.
fn verdict<T>(reading: &Reading<T>, describe: impl FnOnce(&T) -> String) -> Result<String, String> {
    match (
        reading.error.clone().or_else(|| reading.gaps.all().next()),
        &reading.value,
    ) {
        (Some(why), _) => Err(why),
        (None, value) => Ok(value.as_ref().map(describe).unwrap_or_default()),
    }
}

async fn check_scheduler(checkup: &mut Checkup, session: &Session, host: &Host) {
    let remedy = "Run that command on the host by hand. If it fails there too, tell the site.";
    let about = &session.site.about;
    if let Some(fault) = &about.scheduler_fault {
        return checkup.step("scheduler", Err((fault.to_string(), remedy)));
    }
    let Some(info) = &about.scheduler else {
        return checkup.step(
            "scheduler",
            Ok("none found. If it has one, add the line that loads it, such as: setup = \"module load slurm\""
                .to_owned()),
        );
    };
    let found = about
        .setup
        .as_ref()
        .filter(|_| host.setup.is_none())
        .map(|setup| {
            format!(", found after `{setup}`. To connect faster, add: setup = \"{setup}\"")
        });
    let cluster = if info.cluster.is_empty() {
        String::new()
    } else {
        format!(", cluster {}", info.cluster)
    };
    checkup.step(
        "scheduler",
        Ok(format!(
            "{} {}{cluster}{}",
            info.name,
            info.version,
            found.unwrap_or_default()
        )),
    );

    let mut step = |name, verdict: Result<String, String>| {
        checkup.step(name, verdict.map_err(|why| (why, remedy)))
    };
    let snapshot = || session.store.snapshot();

    _ = session.read_jobs(Whose::Mine).await;
    step(
        "jobs",
        verdict(&snapshot().mine, |jobs| {
            format!(
                "{} of yours",
                jobs.iter().filter(|job| !job.is_over()).count()
            )
        }),
    );

    session.read_nodes().await;
    step(
        "nodes",
        verdict(&snapshot().nodes, |nodes| text::count(nodes.len(), "node")),
    );

    session.read_queues().await;
    step(
        "queues",
        verdict(&snapshot().queues, |queues| {
            text::count(queues.list.len(), "queue")
        }),
    );

    session.read_history(3600, Whose::Mine).await;
    let accounting = match &snapshot().no_accounting {
        Some(why) => format!("only what the queue remembers: {why}"),
        None => "accounting answers".to_owned(),
    };
    step("history", verdict(&snapshot().history, |_| accounting));
}

async fn check_gpus(checkup: &mut Checkup, session: &Session) {
    once::measure(session, true, session.site.scheduler.is_some()).await;
    let snapshot = session.store.snapshot();

    let tools = gpu::tools();
    let own_remedy = format!(
        "Run {} there, and show its administrator what it says.",
        tools.join(" or ")
    );
    let on_node: Vec<_> = tools
        .iter()
        .map(|tool| format!("`ssh NODE {tool}`"))
        .collect();
    let node_remedy = format!(
        "Try {} on the host. If the site forbids that, set: gpu_nodes = \"none\"",
        on_node.join(" or ")
    );

    let own =
        verdict(&snapshot.telemetry, |_| String::new()).map_err(|why| (why, own_remedy.as_str()));
    let unreadable = snapshot.node_telemetry.iter().find_map(|(node, cards)| {
        let why = verdict(cards, |_| String::new()).err()?;
        Some((
            format!("{node} cannot be read: {why}"),
            node_remedy.as_str(),
        ))
    });
    let doubt = snapshot
        .doubts
        .values()
        .next()
        .map(|doubt| (doubt.clone(), "Run that command on the host by hand."));

    let inventory = &snapshot.inventory;
    let counts = format!(
        "{}, {} with readings",
        text::count(inventory.gpus.len(), "GPU"),
        inventory.measured.len()
    );
    checkup.step(
        "gpus",
        own.err().or(unreadable).or(doubt).map_or(Ok(counts), Err),
    );
}

async fn check(host: &Host, context: Arc<Context>, asked: Instant) -> Checkup {
    let mut checkup = Checkup {
        lines: vec![host.name.clone()],
        healthy: true,
        since: Instant::now(),
    };
    let store = Arc::new(Store::new(host.clone(), context, None));
    let session = match store.connect(Some(asked)).await {
        Ok(session) => session,
        Err(error) => {
            let remedy = match error {
                ConnectError::Unreachable(_) => {
                    "Check the name, your network or VPN, and that the machine is on.".to_owned()
                }
                ConnectError::Refused(_) => {
                    format!(
                        "hpctop does not try this again unasked. `ssh -v {}` shows more.",
                        host.ssh.join(" or ")
                    )
                }
            };
            checkup.step("connect", Err((error.to_string(), &remedy)));
            return checkup;
        }
    };
    checkup.step("connect", Ok(connection(&store.snapshot(), &session)));
    check_scheduler(&mut checkup, &session, host).await;
    check_gpus(&mut checkup, &session).await;

    once::read(&session, Topic::Quotas).await;
    if let Some(why) = &store.snapshot().search_failure {
        checkup.step("quota", Err((why.clone(), "Set `quotas` for this host.")));
    }
    for storage in store.snapshot().paths() {
        let path = &storage.path.path;
        let found = storage.tightest().map(|quota| {
            format!(
                "{path}: {} {}, {}{}{}",
                quota.filesystem,
                <&str>::from(quota.scope),
                units::of(quota.bytes.used, quota.bytes.first_limit(), units::bytes),
                quota
                    .alarm()
                    .map(|alarm| format!("; WARNING: {alarm}"))
                    .unwrap_or_default(),
                if quota.note.is_empty() {
                    String::new()
                } else {
                    format!(" ({})", quota.note)
                }
            )
        });
        let result = match (
            storage.reading.error.clone().or_else(|| storage.doubt()),
            found,
        ) {
            (None, Some(found)) => Ok(found),
            (why, _) => Err((
                format!("{path}: {}", why.unwrap_or_default()),
                "Check the path, or set `quotas` for this host.",
            )),
        };
        checkup.step("quota", result);
    }
    checkup
}

pub async fn run(setup: &Setup, names: &[String]) -> Result<Status> {
    let (context, asked, path) = (
        Arc::new(setup.context(prompt::prompter())),
        Instant::now(),
        &setup.config.path,
    );
    let hosts = setup.awake_hosts(names)?;
    let checkups = futures_util::future::join_all(
        hosts.iter().map(|host| check(host, context.clone(), asked)),
    )
    .await;
    let mut out = std::io::stdout().lock();
    writeln!(
        out,
        "config: {}{}",
        path.display(),
        if path.exists() {
            ""
        } else {
            " (none; `hpctop init` writes one)"
        }
    )
    .map_err(output_error)?;
    for line in checkups.iter().flat_map(|checkup| &checkup.lines) {
        writeln!(out, "{}", text::clean(line.trim_end())).map_err(output_error)?;
    }
    Ok(Status::success_if(
        checkups.iter().all(|checkup| checkup.healthy),
    ))
}
