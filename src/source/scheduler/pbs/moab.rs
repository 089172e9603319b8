//! What only Moab knows of TORQUE's jobs: which are blocked, and how many credits are left.

use super::Flavour;
use crate::{
    model::{Balance, Job, JobState, WaitReason},
    source::{Error, Gaps, Result, facts::Facts, succeeded},
    transport::{Command, Shell},
};
use foldhash::HashMap;
use std::time::{Duration, Instant};
use tokio::sync::Mutex;

const TIMEOUT_SECONDS: u64 = 10;
const BLOCKED_LIFETIME: Duration = Duration::from_secs(60);
const BALANCE_LIFETIME: Duration = Duration::from_secs(600);

/// The heading in `showq` above the blocked jobs, in lower case.
const BLOCKED_HEADING: &str = "blocked jobs";

/// The first of these that the host has is used.
const BALANCE_TOOLS: [&str; 2] = ["mam-balance", "gbalance"];

/// The start of the line of dashes under the headings of a table of balances.
const RULE: &str = "--";

const MAX_BALANCES: usize = 50;

/// Moab answers only between its scheduling cycles. So it is asked rarely, and its silence leaves
/// a doubt in place of an error.
pub struct Moab {
    blocked: CachedCommand,
    balance: CachedCommand,
}

impl Moab {
    pub fn new(facts: &Facts, flavour: Flavour) -> Self {
        let has_showq = flavour == Flavour::Torque && facts.has("showq");
        let showq = has_showq.then_some("showq -b");
        let balance_tool = BALANCE_TOOLS.into_iter().find(|tool| facts.has(tool));

        Self {
            blocked: CachedCommand::new(showq, BLOCKED_HEADING, BLOCKED_LIFETIME),
            balance: CachedCommand::new(balance_tool, RULE, BALANCE_LIFETIME),
        }
    }

    pub fn is_there(&self) -> bool {
        self.blocked.command.is_some()
    }

    /// TORQUE shows the jobs that Moab has blocked, deferred or held as merely queued.
    pub async fn mark_blocked(&self, shell: &Shell, jobs: &mut [Job], gaps: &mut Gaps) {
        if !jobs.iter().any(is_queued) {
            return;
        }

        let answer = self.blocked.ask(shell).await;
        let showq = gaps.or_doubt(answer, "blocked jobs may look merely queued");
        mark(&showq.unwrap_or_default(), jobs);
    }

    pub async fn balances(&self, shell: &Shell, gaps: &mut Gaps) -> Vec<Balance> {
        let answer = self.balance.ask(shell).await;
        let table = gaps.or_doubt(answer, "your credits are unknown");

        balances(&table.unwrap_or_default())
    }
}

/// A command whose answer, or failure, is reused for a while.
struct CachedCommand {
    /// `None` if the host lacks the tool. The answer is then empty.
    command: Option<&'static str>,
    /// What a real answer contains, in lower case.
    sign: &'static str,
    lifetime: Duration,
    last: Mutex<Option<Answer>>,
}

struct Answer {
    received: Instant,
    text: Result<String>,
}

impl CachedCommand {
    fn new(command: Option<&'static str>, sign: &'static str, lifetime: Duration) -> Self {
        Self {
            command,
            sign,
            lifetime,
            last: Mutex::default(),
        }
    }

    async fn ask(&self, shell: &Shell) -> Result<String> {
        let Some(command) = self.command else {
            return Ok(String::new());
        };

        let mut last = self.last.lock().await;
        if let Some(answer) = last.as_ref()
            && answer.received.elapsed() <= self.lifetime
        {
            return answer.text.clone();
        }

        let text = self.run(shell, command).await;
        *last = Some(Answer {
            received: Instant::now(),
            text: text.clone(),
        });
        text
    }

    async fn run(&self, shell: &Shell, script: &str) -> Result<String> {
        let tool = script.split(' ').next().unwrap_or(script);
        let command = Command::new(script).timeout(TIMEOUT_SECONDS);
        let output = succeeded(tool, shell.run(command).await)?;

        let text = output.text().into_owned();
        if !text.to_lowercase().contains(self.sign) {
            let why = format!("cannot parse the output of {tool}");
            return Err(Error::Unparsable(why));
        }

        Ok(text)
    }
}

/// Moab knows a job by its id without the server.
pub(super) fn short_id(id: &str) -> &str {
    id.split('.').next().unwrap_or(id)
}

fn is_queued(job: &Job) -> bool {
    job.native_state == "Q"
}

/// Gives each queued job that `showq` lists as blocked the state and reason that Moab has for it.
pub fn mark(showq: &str, jobs: &mut [Job]) {
    let states = blocked_states(showq);

    for job in jobs {
        // A lack of credits says more than that the job is blocked.
        if !is_queued(job) || job.wait == Some(WaitReason::Credits) {
            continue;
        }

        if let Some(state) = states.get(short_id(&job.id)) {
            set_blocked(job, state);
        }
    }
}

/// Moab's state for each blocked job, by its short id. A row starts `JOBID USERNAME STATE`.
fn blocked_states(showq: &str) -> HashMap<&str, &str> {
    let rows = showq
        .lines()
        .skip_while(|line| !line.to_lowercase().starts_with(BLOCKED_HEADING));
    let mut states = HashMap::default();

    for row in rows {
        let mut words = row.split_whitespace();
        if let Some(id) = words.next()
            && let Some(state) = words.nth(1)
        {
            states.insert(short_id(id), state);
        }
    }

    states
}

fn set_blocked(job: &mut Job, moab_state: &str) {
    if matches!(moab_state, "SystemHold" | "BatchHold") {
        job.state = JobState::Held;
        job.wait = Some(WaitReason::HeldByAdmin);
    } else {
        job.state = JobState::Pending;
        job.wait = Some(WaitReason::Blocked);
    }

    job.reason = match moab_state {
        "Idle" => "Moab policy".into(),
        _ => format!("Moab {moab_state}").into(),
    };
}

/// The credits left on each account, from the table of `gbalance` or `mam-balance`.
pub fn balances(text: &str) -> Vec<Balance> {
    let lines: Vec<_> = text.lines().collect();
    let Some(rule) = lines.iter().position(|line| line.starts_with(RULE)) else {
        return Vec::new();
    };
    let Some(headings) = lines[..rule].last() else {
        return Vec::new();
    };

    let columns = Columns::new(headings, lines[rule]);
    lines[rule + 1..]
        .iter()
        .filter_map(|row| balance(&columns, row))
        .take(MAX_BALANCES)
        .collect()
}

fn balance(columns: &Columns, row: &str) -> Option<Balance> {
    let cells = columns.cut(row);
    let cell = |heading| Some(&cells[columns.position(heading)?]);

    let account = ["Name", "Id"]
        .into_iter()
        .filter_map(cell)
        .find(|name| !name.is_empty())?;

    let amount = ["Available", "Balance", "Amount"]
        .into_iter()
        .find_map(cell)?;
    let credits: f64 = amount.parse().ok()?;

    credits.is_finite().then(|| Balance {
        account: account.into(),
        credits,
    })
}

/// The columns of a table. The dashes under the headings give their widths, as a cell may be empty
/// or hold spaces.
struct Columns {
    widths: Vec<usize>,
    headings: Vec<String>,
}

impl Columns {
    fn new(headings: &str, rule: &str) -> Self {
        let mut columns = Self {
            widths: rule.split(' ').map(str::len).collect(),
            headings: Vec::new(),
        };

        columns.headings = columns.cut(headings);
        columns
    }

    fn position(&self, wanted: &str) -> Option<usize> {
        self.headings.iter().position(|heading| heading == wanted)
    }

    /// One cell for each column.
    fn cut(&self, line: &str) -> Vec<String> {
        let mut chars = line.chars();
        let mut cells = Vec::new();

        for width in &self.widths {
            // One space follows each column.
            let cell: String = chars.by_ref().take(width + 1).collect();
            cells.push(cell.trim().to_owned());
        }

        cells
    }
}
