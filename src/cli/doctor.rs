//! `doctor`: each step for each host, with its time and how to mend it.

use super::{
    Setup,
    exit::{Status, output_error},
    prompt,
};
use crate::{
    config::Host,
    model::{Quota, text, units},
    poll::{
        Context, Reading, Session, Snapshot, Storage, Store, Whose,
        once::{self, Topic},
    },
    source::gpu,
    transport::{ConnectError, Route},
};
use color_eyre::eyre::Result;
use futures_util::future::join_all;
use std::{
    io::{self, Write},
    path::Path,
    sync::Arc,
    time::Instant,
};

const SCHEDULER_REMEDY: &str =
    "Run that command on the host by hand. If it fails there too, tell the site.";
const NO_SCHEDULER: &str = "none found. If it has one, add the line that loads it, such as: \
                            setup = \"module load slurm\"";
/// An hour of history is enough to see whether accounting answers.
const HISTORY_SECONDS: u64 = 3600;
/// A remedy starts in the column of the failure above it.
const REMEDY_INDENT: usize = 27;

pub async fn run(setup: &Setup, names: &[String]) -> Result<Status> {
    let context = Arc::new(setup.context(prompt::prompter()));
    let asked = Instant::now();
    let hosts = setup.awake_hosts(names)?;

    let checks = hosts.iter().map(|host| check(host, context.clone(), asked));
    let checkups = join_all(checks).await;

    print(&setup.config.path, &checkups).map_err(output_error)?;
    let all_healthy = checkups.iter().all(|checkup| checkup.healthy);
    Ok(Status::success_if(all_healthy))
}

fn print(config: &Path, checkups: &[Checkup]) -> io::Result<()> {
    let mut out = io::stdout().lock();

    let hint = if config.exists() {
        ""
    } else {
        " (none; `hpctop init` writes one)"
    };
    writeln!(out, "config: {}{hint}", config.display())?;

    for line in checkups.iter().flat_map(|checkup| &checkup.lines) {
        writeln!(out, "{}", text::clean(line.trim_end()))?;
    }
    Ok(())
}

/// What failed, and how to mend it.
struct Problem {
    why: String,
    remedy: String,
}

impl Problem {
    fn new(why: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            why: why.into(),
            remedy: remedy.into(),
        }
    }
}

/// The steps so far for one host.
struct Checkup {
    lines: Vec<String>,
    healthy: bool,
    step_began: Instant,
}

impl Checkup {
    fn new(host: &Host) -> Self {
        Self {
            lines: vec![host.name.clone()],
            healthy: true,
            step_began: Instant::now(),
        }
    }

    /// Notes what a step found, and the time since the step before it.
    fn step(&mut self, name: &str, result: Result<String, Problem>) {
        let took = self.step_began.elapsed().as_millis();
        self.step_began = Instant::now();

        let line = |mark: &str, said: &str| format!("  {mark:<4} {name:<10} {took:>5} ms  {said}");
        match result {
            Ok(found) => self.lines.push(line("ok", &found)),
            Err(Problem { why, remedy }) => {
                self.healthy = false;
                self.lines.push(line("FAIL", &why));
                self.advise(&remedy);
            }
        }
    }

    /// Adds to the remedy of the step that has just failed.
    fn advise(&mut self, remedy: &str) {
        self.lines.push(format!("{:REMEDY_INDENT$}{remedy}", ""));
    }

    /// The step of one of the scheduler's listings.
    fn listing<T>(
        &mut self,
        name: &str,
        reading: &Reading<T>,
        describe: impl FnOnce(&T) -> String,
    ) {
        let result = match trouble(reading) {
            Some(why) => Err(Problem::new(why, SCHEDULER_REMEDY)),
            None => Ok(reading.value.as_ref().map(describe).unwrap_or_default()),
        };
        self.step(name, result);
    }
}

/// Why a source has failed, or else the first thing that it lacks.
fn trouble<T>(reading: &Reading<T>) -> Option<String> {
    reading.error.clone().or_else(|| reading.gaps.all().next())
}

async fn check(host: &Host, context: Arc<Context>, asked: Instant) -> Checkup {
    let mut checkup = Checkup::new(host);
    let store = Arc::new(Store::new(host.clone(), context, None));

    let session = match store.connect(Some(asked)).await {
        Ok(session) => session,
        Err(error) => {
            checkup.step("connect", Err(connection_problem(host, &error)));
            return checkup;
        }
    };
    checkup.step("connect", Ok(describe_connection(&session)));

    check_scheduler(&mut checkup, &session, host).await;
    check_clusters(&mut checkup, &session).await;
    check_gpus(&mut checkup, &session).await;
    check_quotas(&mut checkup, &session).await;
    checkup
}

fn connection_problem(host: &Host, error: &ConnectError) -> Problem {
    let remedy = match error {
        ConnectError::Unreachable(_) => {
            "Check the name, your network or VPN, and that the machine is on.".to_owned()
        }
        ConnectError::Refused(_) | ConnectError::Unexplained(_) => format!(
            "hpctop does not try this again unasked. `ssh -v {}` shows more.",
            host.ssh.join(" or ")
        ),
    };
    Problem::new(error.to_string(), remedy)
}

fn describe_connection(session: &Session) -> String {
    let about = &session.site.about;
    let route = match about.route {
        Route::Local => "without SSH",
        Route::Own(_) => "through hpctop's master",
        Route::Borrowed(_) => "through your own ControlMaster",
    };
    let mut found = format!("{} on {}, {route}", about.user, about.hostname);

    let skew = session.store.snapshot().skew;
    if skew != 0 {
        found += &format!("; its clock is {skew} s off, which hpctop allows for");
    }
    found
}

async fn check_scheduler(checkup: &mut Checkup, session: &Session, host: &Host) {
    let about = &session.site.about;
    if let Some(fault) = &about.scheduler_fault {
        let problem = Problem::new(fault.to_string(), SCHEDULER_REMEDY);
        checkup.step("scheduler", Err(problem));
        suggest_other_schedulers(checkup, session).await;
        return;
    }
    let Some(info) = &about.scheduler else {
        checkup.step("scheduler", Ok(NO_SCHEDULER.to_owned()));
        return;
    };

    let mut found = format!("{} {}", info.name, info.version);
    if !info.cluster.is_empty() {
        found += &format!(", cluster {}", info.cluster);
    }
    if let Some(setup) = &about.setup
        && host.setup.is_none()
    {
        found += &format!(", found after `{setup}`. To connect faster, add: setup = \"{setup}\"");
    }
    checkup.step("scheduler", Ok(found));

    check_listings(checkup, session).await;
}

async fn suggest_other_schedulers(checkup: &mut Checkup, session: &Session) {
    for (name, version) in session.site.other_schedulers().await {
        checkup.advise(&format!(
            "The host also has {name} {version}. If your jobs are there, set: scheduler = \"{name}\""
        ));
    }
}

async fn check_listings(checkup: &mut Checkup, session: &Session) {
    let snapshot = || session.store.snapshot();

    _ = session.read_jobs(Whose::Mine).await;
    checkup.listing("jobs", &snapshot().mine, |jobs| {
        let live = jobs.iter().filter(|job| !job.is_over()).count();
        format!("{live} of yours")
    });
    if snapshot().mine.error.is_some() {
        suggest_other_schedulers(checkup, session).await;
    }

    session.read_nodes().await;
    checkup.listing("nodes", &snapshot().nodes, |nodes| {
        text::count(nodes.len(), "node")
    });

    session.read_queues().await;
    checkup.listing("queues", &snapshot().queues, |queues| {
        text::count(queues.list.len(), "queue")
    });

    session.read_history(HISTORY_SECONDS, Whose::Mine).await;
    let accounting = match &snapshot().no_accounting {
        Some(why) => format!("only what the queue remembers: {why}"),
        None => "accounting answers".to_owned(),
    };
    checkup.listing("history", &snapshot().history, |_| accounting);
}

/// A login that reaches no other cluster has no such step.
async fn check_clusters(checkup: &mut Checkup, session: &Session) {
    session.read_clusters().await;
    let snapshot = session.store.snapshot();

    let hosts = snapshot.other_cluster_hosts();

    if !hosts.is_empty() || trouble(&snapshot.clusters).is_some() {
        checkup.listing("clusters", &snapshot.clusters, |_| {
            format!("it also reaches {}", hosts.join(", "))
        });
    }
}

async fn check_gpus(checkup: &mut Checkup, session: &Session) {
    once::measure(session, true, session.site.scheduler.is_some()).await;
    let snapshot = session.store.snapshot();

    if let Some(problem) = gpu_problem(&snapshot) {
        checkup.step("gpus", Err(problem));
        return;
    }

    let gpus = text::count(snapshot.inventory.gpus.len(), "GPU");
    let measured = snapshot.inventory.measured.len();
    checkup.step("gpus", Ok(format!("{gpus}, {measured} with readings")));
}

/// The first thing that is wrong: with the host's own GPUs, with a node's, or with the figures.
fn gpu_problem(snapshot: &Snapshot) -> Option<Problem> {
    let tools = gpu::tools();

    if let Some(why) = trouble(&snapshot.telemetry) {
        let tools = tools.join(" or ");
        let remedy = format!("Run {tools} there, and show its administrator what it says.");
        return Some(Problem::new(why, remedy));
    }

    for (node, telemetry) in snapshot.node_telemetry.iter() {
        let Some(why) = trouble(telemetry) else {
            continue;
        };

        let commands: Vec<_> = tools
            .iter()
            .map(|tool| format!("`ssh NODE {tool}`"))
            .collect();
        let remedy = format!(
            "Try {} on the host. If the site forbids that, set: gpu_nodes = \"none\"",
            commands.join(" or ")
        );
        return Some(Problem::new(
            format!("{node} cannot be read: {why}"),
            remedy,
        ));
    }

    let doubt = snapshot.doubts.values().next()?;
    Some(Problem::new(doubt, "Run that command on the host by hand."))
}

async fn check_quotas(checkup: &mut Checkup, session: &Session) {
    once::read(session, Topic::Quotas).await;
    let snapshot = session.store.snapshot();

    if let Some(why) = &snapshot.search_failure {
        let problem = Problem::new(why, "Set `quotas` for this host.");
        checkup.step("quota", Err(problem));
    }
    for storage in snapshot.paths() {
        checkup.step("quota", check_path(storage));
    }
}

fn check_path(storage: &Storage) -> Result<String, Problem> {
    let path = &storage.path.path;
    let why = storage.reading.error.clone().or_else(|| storage.doubt());

    if why.is_none()
        && let Some(quota) = storage.tightest()
    {
        return Ok(format!("{path}: {}", describe_quota(quota)));
    }

    Err(Problem::new(
        format!("{path}: {}", why.unwrap_or_default()),
        "Check the path, or set `quotas` for this host.",
    ))
}

fn describe_quota(quota: &Quota) -> String {
    let scope: &str = quota.scope.into();
    let bytes = units::of(quota.bytes.used, quota.bytes.first_limit(), units::bytes);
    let mut found = format!("{} {scope}, {bytes}", quota.filesystem);

    if let Some(alarm) = quota.alarm() {
        found += &format!("; WARNING: {alarm}");
    }
    if !quota.note.is_empty() {
        found += &format!(" ({})", quota.note);
    }
    found
}
