//! What only Moab knows of TORQUE's jobs: which are blocked, and the credits left.

use super::Flavour;
use crate::{
    model::{Job, JobState, Text, WaitReason},
    source::{Error, Gaps, Result, facts::Facts, succeeded},
    transport::{Command, Shell},
};
use foldhash::HashMap;
use std::time::{Duration, Instant};
use tokio::sync::Mutex;

/// Moab answers between its scheduling cycles, so it is asked rarely, and its silence only leaves a doubt.
struct CachedCommand {
    command: Option<&'static str>,
    lasts: Duration,
    answer: Mutex<Option<(Instant, Result<String>)>>,
}

impl CachedCommand {
    fn new(command: Option<&'static str>, seconds: u64) -> Self {
        Self {
            command,
            lasts: Duration::from_secs(seconds),
            answer: Mutex::default(),
        }
    }

    /// An answer holds `sign`, in any letter case.
    async fn ask(&self, shell: &Shell, sign: &str) -> Result<String> {
        let Some(command) = self.command else {
            return Ok(String::new());
        };
        let mut answer = self.answer.lock().await;
        if let Some((_, fresh)) = answer.as_ref().filter(|(at, _)| at.elapsed() <= self.lasts) {
            return fresh.clone();
        }

        let tool = command.split(' ').next().unwrap_or(command);
        let text = match succeeded(tool, shell.run(Command::new(command).timeout(10)).await) {
            Ok(output) if output.text().to_lowercase().contains(sign) => {
                Ok(output.text().into_owned())
            }
            Ok(_) => Err(Error::Unparsable(format!(
                "cannot parse the output of {tool}"
            ))),
            Err(error) => Err(error),
        };
        *answer = Some((Instant::now(), text.clone()));
        text
    }
}

pub struct Moab {
    blocked: CachedCommand,
    balance: CachedCommand,
}

impl Moab {
    pub fn new(facts: &Facts, flavour: Flavour) -> Self {
        let showq = (flavour == Flavour::Torque && facts.has("showq")).then_some("showq -b");
        Self {
            blocked: CachedCommand::new(showq, 60),
            balance: CachedCommand::new(
                ["mam-balance", "gbalance"]
                    .into_iter()
                    .find(|tool| facts.has(tool)),
                600,
            ),
        }
    }

    pub fn is_there(&self) -> bool {
        self.blocked.command.is_some()
    }

    /// TORQUE shows Moab's blocked, deferred and held jobs as merely queued.
    pub async fn mark_blocked(&self, shell: &Shell, jobs: &mut [Job], gaps: &mut Gaps) {
        if jobs.iter().any(|job| job.native_state == "Q") {
            let showq = gaps.or_doubt(
                self.blocked.ask(shell, "blocked jobs").await,
                "blocked jobs may look merely queued",
            );
            mark(&showq.unwrap_or_default(), jobs);
        }
    }

    pub async fn balances(&self, shell: &Shell, gaps: &mut Gaps) -> Vec<(Text, f64)> {
        let text = gaps.or_doubt(
            self.balance.ask(shell, "--").await,
            "your credits are unknown",
        );
        balances(&text.unwrap_or_default())
    }
}

pub fn mark(showq: &str, jobs: &mut [Job]) {
    let rows = showq
        .lines()
        .skip_while(|line| !line.to_lowercase().starts_with("blocked jobs"))
        .map(str::split_whitespace);
    let blocked: HashMap<_, _> = rows
        .filter_map(|mut words| Some((words.next()?.split('.').next()?, words.nth(1)?)))
        .collect();
    for job in jobs
        .iter_mut()
        .filter(|job| job.native_state == "Q" && job.wait != Some(WaitReason::Credits))
    {
        let Some(&state) = job.id.split('.').next().and_then(|id| blocked.get(id)) else {
            continue;
        };
        (job.state, job.wait) = match state {
            "SystemHold" | "BatchHold" => (JobState::Held, Some(WaitReason::HeldByAdmin)),
            _ => (JobState::Pending, Some(WaitReason::Blocked)),
        };
        job.reason = if state == "Idle" {
            "Moab policy".into()
        } else {
            format!("Moab {state}").into()
        };
    }
}

/// The dashes under the heading give the columns, as names may be empty or hold spaces.
pub fn balances(text: &str) -> Vec<(Text, f64)> {
    let lines: Vec<_> = text.lines().collect();
    let Some(rule) = lines
        .iter()
        .position(|line| line.starts_with("--"))
        .filter(|&rule| rule > 0)
    else {
        return Vec::new();
    };
    let columns: Vec<_> = lines[rule].split(' ').map(str::len).collect();
    let cells = |line: &str| {
        let mut chars = line.chars();
        columns
            .iter()
            .map(|&width| {
                chars
                    .by_ref()
                    .take(width + 1)
                    .collect::<String>()
                    .trim()
                    .to_owned()
            })
            .collect::<Vec<_>>()
    };
    let headings = cells(lines[rule - 1]);
    let column = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| headings.iter().position(|heading| heading == name))
    };
    let balance = |line: &&str| {
        let cells = cells(line);
        let name = [column(&["Name"]), column(&["Id"])]
            .into_iter()
            .flatten()
            .map(|place| &cells[place])
            .find(|name| !name.is_empty())?;
        Some((
            name.into(),
            cells[column(&["Available", "Balance", "Amount"])?]
                .parse()
                .ok()
                .filter(|left: &f64| left.is_finite())?,
        ))
    };
    lines[rule + 1..]
        .iter()
        .filter_map(balance)
        .take(50)
        .collect()
}
