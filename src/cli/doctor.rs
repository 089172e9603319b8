//! `doctor`: each step for each host, with its time and how to mend it.

use super::{Outcome, Setup, prompt};
use crate::{
    config::Host,
    model::{text, units},
    poll::{
        Context, Session, Snapshot, Store, Whose,
        once::{self, Topic},
    },
    transport::{ConnectError, Route},
};
use std::{io::Write, sync::Arc, time::Instant};

struct Checkup {
    lines: Vec<String>,
    healthy: bool,
    since: Instant,
}

impl Checkup {
    /// `result` is what was found, or what failed and how to mend it.
    fn step(&mut self, name: &str, result: Result<String, (String, &str)>) {
        let took = std::mem::replace(&mut self.since, Instant::now()).elapsed().as_millis();
        self.healthy &= result.is_ok();
        let (mark, said) = result.as_ref().map_or_else(|(why, _)| ("FAIL", why), |found| ("ok", found));
        self.lines.push(format!("  {mark:<4} {name:<10} {took:>5} ms  {said}"));
        self.lines.extend(result.err().map(|(_, remedy)| format!("{:27}{remedy}", "")));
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
        format!("; its clock is {} s off, which hpctop allows for", snapshot.skew)
    };
    format!("{} on {}, {route}{skew}", about.user, about.hostname)
}

async fn check_scheduler(checkup: &mut Checkup, session: &Session, host: &Host) {
    let about = &session.site.about;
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
        .map(|setup| format!(", found after `{setup}`. To connect faster, add: setup = \"{setup}\""));
    checkup.step("scheduler", Ok(format!("{} {}{}", info.name, info.version, found.unwrap_or_default())));
    let remedy = "Run that command on the host by hand. If it fails there too, tell the site.";
    let jobs = session.read_jobs(Whose::Mine).await;
    checkup.step(
        "jobs",
        jobs.map(|jobs| format!("{} of yours", jobs.iter().filter(|job| !job.is_over()).count()))
            .map_err(|error| (error.to_string(), remedy)),
    );
    session.read_nodes().await;
    let nodes = session.store.snapshot().nodes.clone();
    checkup.step(
        "nodes",
        nodes.error.map_or_else(
            || Ok(text::count(nodes.value.map_or(0, |nodes| nodes.len()), "node")),
            |why| Err((why, remedy)),
        ),
    );
    session.read_queues().await;
    let queues = session.store.snapshot().queues.clone();
    checkup.step(
        "queues",
        queues.error.map_or_else(
            || Ok(text::count(queues.value.map_or(0, |queues| queues.list.len()), "queue")),
            |why| Err((why, remedy)),
        ),
    );
    session.read_history(3600, Whose::Mine).await;
    checkup.step(
        "history",
        Ok(session
            .store
            .snapshot()
            .no_accounting
            .as_ref()
            .map_or("accounting answers".to_owned(), |why| format!("only what the queue remembers: {why}"))),
    );
}

async fn check(host: &Host, context: Arc<Context>, asked: Instant) -> Checkup {
    let mut checkup = Checkup { lines: vec![host.name.clone()], healthy: true, since: Instant::now() };
    let store = Arc::new(Store::new(host.clone(), context, None));
    let session = match store.connect(Some(asked)).await {
        Ok(session) => session,
        Err(error) => {
            let remedy = match error {
                ConnectError::Unreachable(_) => {
                    "Check the name, your network or VPN, and that the machine is on.".to_owned()
                }
                ConnectError::Refused(_) => {
                    format!("hpctop does not try this again unasked. `ssh -v {}` shows more.", host.ssh.join(" or "))
                }
            };
            checkup.step("connect", Err((error.to_string(), &remedy)));
            return checkup;
        }
    };
    checkup.step("connect", Ok(connection(&store.snapshot(), &session)));
    check_scheduler(&mut checkup, &session, host).await;
    once::measure(&session, true, session.site.scheduler.is_some()).await;
    let snapshot = store.snapshot();
    let unmeasured = snapshot
        .node_cards
        .iter()
        .filter_map(|(node, cards)| Some(format!("; {node} is unmeasured: {}", cards.error.as_ref()?)));
    let gpus = format!(
        "{}, {} with readings{}",
        text::count(snapshot.inventory.gpus.len(), "GPU"),
        snapshot.inventory.measured.len(),
        unmeasured.take(3).collect::<String>()
    );
    checkup.step(
        "gpus",
        snapshot
            .cards
            .error
            .clone()
            .map_or(Ok(gpus), |why| Err((why, "Run nvidia-smi there, and show its administrator what it says."))),
    );
    once::read(&session, Topic::Quotas).await;
    for storage in store.snapshot().paths() {
        let path = &storage.path.path;
        let found = storage.tightest().map(|quota| {
            format!(
                "{path}: {} {}, {}{}{}",
                quota.filesystem,
                <&str>::from(quota.scope),
                units::of(quota.bytes.used, quota.bytes.first_limit(), units::bytes),
                quota.alarm().map(|alarm| format!("; WARNING: {alarm}")).unwrap_or_default(),
                if quota.note.is_empty() { String::new() } else { format!(" ({})", quota.note) }
            )
        });
        checkup.step(
            "quota",
            found.ok_or_else(|| {
                (
                    format!("{path}: {}", storage.reading.error.as_deref().unwrap_or_default()),
                    "Check the path, or set `quotas` for this host.",
                )
            }),
        );
    }
    checkup
}

pub async fn run(setup: &Setup, names: &[String]) -> Outcome {
    let (context, asked, path) = (Arc::new(setup.context(prompt::prompter())), Instant::now(), &setup.config.path);
    let hosts = setup.awake_hosts(names)?;
    let checkups = futures_util::future::join_all(hosts.iter().map(|host| check(host, context.clone(), asked))).await;
    let mut out = std::io::stdout().lock();
    writeln!(
        out,
        "config: {}{}",
        path.display(),
        if path.exists() { "" } else { " (none; `hpctop init` writes one)" }
    )?;
    for line in checkups.iter().flat_map(|checkup| &checkup.lines) {
        writeln!(out, "{}", text::clean(line.trim_end()))?;
    }
    Ok(checkups.iter().all(|checkup| checkup.healthy))
}
