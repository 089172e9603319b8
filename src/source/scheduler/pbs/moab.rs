//! What only Moab knows of TORQUE's jobs: which are blocked, and how many credits are left.

use super::{Flavour, cached::CachedCommand};
use crate::{
    model::{Balance, Job, JobState, WaitReason},
    source::{Gaps, facts::Facts},
    transport::Shell,
};
use foldhash::HashMap;
use std::time::Duration;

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
        self.blocked.is_there()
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
