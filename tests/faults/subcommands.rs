//! What the subcommands must say while a command misbehaves.

use crate::common::{Home, Run, SLURM, Site};
use std::io::{BufRead, BufReader};

pub const RUNS: [&str; 24] = [
    "jobs --format json",
    "cancel local 7 --yes",
    "jobs --all --format json",
    "jobs --usage --format json",
    "--config twins.toml jobs --format json",
    "nodes --format json",
    "gpus --format json",
    "gpus --free 1 --format json",
    "--config twins.toml quotas local --format json",
    "queues --format json",
    "history --format json",
    "history --all --format json",
    "hold local 7 --yes",
    "release local 8 --yes",
    "modify local 7 --time 1h --yes",
    "resubmit local 6 --time 1h --yes",
    "resubmit local 7 --time 1h --yes",
    "wait local 5",
    "wait local 6",
    "log local 9",
    "shell local 9 -- sh -c 'echo inside'",
    // The job has no server. A forward that opens needs a real sshd, so the labs test that.
    "forward local 9",
    "doctor",
    "--config new.toml init local && cat new.toml",
];

/// These reach no host.
pub const OFFLINE: [&str; 3] = ["completions", "man", "help"];

pub fn applies(arguments: &str, site: Site) -> bool {
    // The simulated PBS jobs have no nodes. Real ones are entered as Grid Engine's are.
    let enters_job = arguments.starts_with("shell") || arguments.starts_with("forward");
    if enters_job && matches!(site, Site::Torque | Site::OpenPbs) {
        return false;
    }

    // Grid Engine and the simulated PBS have all of a job only while that is in the queue.
    if arguments.starts_with("resubmit local 7") {
        return matches!(site, Site::GridEngine | Site::Torque | Site::OpenPbs);
    }

    // Of the simulated sites, only this Slurm's accounting has a finished job's command line.
    if arguments.starts_with("resubmit") {
        return site == SLURM;
    }

    site != Site::Server
        || ["jobs --f", "gpus", "doctor"]
            .iter()
            .any(|start| arguments.starts_with(start))
}

pub fn run(home: &Home, arguments: &str) -> Run {
    let mut run = if arguments.starts_with("wait") {
        wait(home, arguments)
    } else {
        home.script(&format!("\"$HPCTOP\" {arguments}"))
    };

    let passes = |line: &&str| {
        ["_time\"", "elapsed_", "idle_", "_efficiency", "cpus_busy"]
            .iter()
            .any(|field| line.contains(field))
    };
    run.stdout = run
        .stdout
        .lines()
        .filter(|line| !passes(line))
        .collect::<Vec<_>>()
        .join("\n");
    run.stdout = run
        .stdout
        .replace(home.path("").to_str().unwrap().trim_end_matches('/'), "~");
    if arguments == "doctor" {
        // It says how long each step took.
        run.stdout
            .retain(|c| !c.is_ascii_digit() && !" .".contains(c));
    }
    run
}

/// `wait` outlasts most faults, so it is ended once it has named one.
fn wait(home: &Home, arguments: &str) -> Run {
    let mut child = home
        .command(&format!("exec \"$HPCTOP\" {arguments} --timeout 140s"))
        .spawn()
        .unwrap();
    let mut stderr = String::new();
    for line in BufReader::new(child.stderr.take().unwrap()).lines() {
        stderr += &(line.unwrap() + "\n");
        if stderr.contains("Still waiting") {
            child.kill().unwrap();
        }
    }

    let run = Run::from(child.wait_with_output().unwrap());
    Run {
        status: if stderr.contains("Still waiting") {
            1
        } else {
            run.status
        },
        stderr,
        ..run
    }
}

/// Whether `run` has the result of `clean`, or says what has gone wrong and on which host.
pub fn judge(run: &Run, clean: &Run, may_differ: bool) -> Result<(), String> {
    if !(0..=1).contains(&run.status) || (run.status == 0 && clean.status != 0) {
        return Err(format!("it exits with {}: {run:#?}", run.status));
    }
    if may_differ || (run.status, &run.stdout) == (clean.status, &clean.stdout) {
        return Ok(());
    }

    let is_new = |line: &&str| !clean.stderr.contains(line) && !clean.stdout.contains(line);
    let complains = |line: &str| line.contains("local") && !line.contains("which ended");
    let is_verdict = |line: &str| {
        ["FAIL", "warn", "# "]
            .iter()
            .any(|sign| line.trim().starts_with(sign))
    };
    if run.stderr.lines().filter(is_new).any(complains)
        || run.stdout.lines().filter(is_new).any(is_verdict)
    {
        return Ok(());
    }

    let differences: Vec<_> = run.stdout.lines().filter(is_new).take(6).collect();
    Err(format!(
        "its result differs in silence: status {}, {differences:?}, {:?}",
        run.status, run.stderr
    ))
}
