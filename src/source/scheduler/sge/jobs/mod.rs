//! From `qstat -xml` to jobs.

use super::Cell;
use crate::{
    model::{ArrayPart, Job, JobState, Notation, ParsedId, TaskSet, Text, Time, WaitReason, units},
    source::{Partial, records::Records, scheduler::actions::digits, xml::Elements},
};
use bstr::ByteSlice;
use compact_str::format_compact;
use foldhash::HashMap;

const NOTATION: Notation = Notation {
    one: ".{}",
    several: ".{}",
};

/// Parses a listing as it arrives.
pub struct Listing<'a> {
    cell: &'a Cell,
    records: Records,
    jobs: Vec<Job>,
    places: HashMap<Text, usize>,
    unparsed: usize,
    /// With `-f`, jobs nest in their queue and do not name it.
    enclosing_queue: String,
}

impl<'a> Listing<'a> {
    pub fn new(cell: &'a Cell) -> Self {
        Self {
            cell,
            records: Records::ending_with("</job_list>"),
            jobs: Vec::new(),
            places: HashMap::default(),
            unparsed: 0,
            enclosing_queue: String::new(),
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.records.push(chunk, |record| {
            let text = record.to_str_lossy();
            let mut elements = Elements::parse(&text);
            if let Some(queue) = elements
                .named("name")
                .filter(|name| name.parent == "Queue-List")
                .last()
            {
                self.enclosing_queue = queue.text().into_owned();
            }
            elements.0.drain(
                ..elements
                    .0
                    .iter()
                    .rposition(|element| element.name == "job_list")
                    .unwrap_or(0),
            );
            match job(&elements, self.cell, &self.enclosing_queue) {
                None => self.unparsed += 1,
                // With `-f` or `-g t`, a parallel job has a row for each host or slot.
                Some(row) => match self.places.get(&row.id) {
                    Some(&place) => add_host(&mut self.jobs[place], &row),
                    None => {
                        self.places.insert(row.id.clone(), self.jobs.len());
                        self.jobs.push(row);
                    }
                },
            }
            true
        });
    }

    /// `None` unless the document is whole and is a list of jobs.
    pub fn finish(self) -> Option<Partial<Vec<Job>>> {
        let rest = self.records.rest().to_str_lossy();
        let is_whole = rest.contains("</job_info>") && !rest.contains("<job_list");
        if !is_whole || rest.contains("<cluster_queue_summary>") {
            return None;
        }
        Partial::rows(self.jobs, self.unparsed + self.records.dropped())
    }
}

fn add_host(job: &mut Job, row: &Job) {
    if !row.nodes.is_empty() && job.nodes.split(',').all(|host| host != row.nodes) {
        job.nodes.extend([",", &row.nodes]);
    }
}

fn job(elements: &Elements, cell: &Cell, enclosing_queue: &str) -> Option<Job> {
    let text = |name| elements.text(name);
    let number: u64 = digits(&text("JB_job_number"))?;
    let (native, tasks) = (text("state"), text("tasks"));
    let array = TaskSet::parse(&tasks).map(|tasks| {
        Box::new(ArrayPart {
            id: format_compact!("{number}"),
            tasks,
            limit: None,
            notation: Some(&NOTATION),
        })
    });
    let (state, wait) = state(
        &native,
        elements
            .named("predecessor_jobs")
            .chain(elements.named("ad_predecessor_jobs"))
            .next()
            .is_some(),
    );
    let instance = Some(text("queue_name"))
        .filter(|name| !name.is_empty())
        .unwrap_or(enclosing_queue.into());
    let (queue, host) = match instance.split_once('@') {
        Some((queue, host)) if state.is_started() => (Text::from(queue), host),
        _ => (
            elements
                .named("hard_req_queue")
                .map(|queue| Text::from(queue.text().split('@').next().unwrap_or_default()))
                .collect::<Vec<_>>()
                .join(",")
                .into(),
            "",
        ),
    };
    let request = |name: &str| {
        elements
            .named("hard_request")
            .find(|request| request.attribute("name") == name)
            .map(|request| request.text())
    };
    let slots: Option<u32> = digits(&text("granted_pe")).or_else(|| digits(&text("slots")));
    let gpus = request(&cell.gpu_resource)
        .and_then(|count| count.split('(').next()?.parse::<f64>().ok())
        .unwrap_or(0.0);
    let memory = ["h_vmem", "m_mem_free", "mem_free"]
        .into_iter()
        .find_map(|name| units::parse_bytes(&request(name)?, 1));
    let name = Some(text("full_job_name"))
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| text("JB_name"));
    Some(Job {
        id: if array.is_some() {
            format_compact!("{number}.{tasks}")
        } else {
            format_compact!("{number}")
        },
        parsed_id: ParsedId::new(
            number,
            array.as_ref().map_or(0, |array| array.tasks.first()),
        ),
        number,
        array,
        // 8.1.9 misspells this one entity in its lists.
        name: name.replace("%lt;", "<").into(),
        user: text("JB_owner").into(),
        account: text("JB_project").into(),
        state,
        native_state: native.as_ref().into(),
        wait,
        cpus: slots,
        gpus: Some(
            (gpus * f64::from(slots.filter(|_| cell.gpus_per_slot).unwrap_or(1))).ceil() as u32,
        ),
        memory: memory.and_then(|size| size.checked_mul(slots?.into())),
        nodes: host.into(),
        node_count: (!host.is_empty()).then_some(1),
        priority: text("JAT_prio")
            .parse::<f64>()
            .ok()
            .map(|priority| (priority * 1e5) as i64),
        submitted: time(&text("JB_submission_time")).or_else(|| time(&text("JAT_submission_time"))),
        started: time(&text("JAT_start_time")).filter(|_| state.is_started()),
        time_limit: request("h_rt")
            .and_then(|limit| units::parse_seconds(&limit))
            .or_else(|| cell.queue(&queue)?.time_limit),
        queue,
        ..Job::default()
    })
}

/// A state is a set of letters, and the order of these tests is their rank.
fn state(letters: &str, depends: bool) -> (JobState, Option<WaitReason>) {
    let has = |set: &[char]| letters.contains(set);
    let hold = has(&['h']).then_some(if depends {
        WaitReason::Dependency
    } else {
        WaitReason::Held
    });
    match hold {
        _ if has(&['E']) => (JobState::Error, Some(WaitReason::Error)),
        _ if has(&['d']) => (JobState::Ending, None),
        _ if has(&['s', 'S', 'T']) => (JobState::Suspended, hold),
        _ if has(&['r', 't']) => (JobState::Running, hold),
        Some(WaitReason::Held) => (JobState::Held, hold),
        _ if has(&['q', 'w', 'h']) => (JobState::Pending, hold),
        _ => (JobState::Unknown, None),
    }
}

/// `2026-12-25T16:22:39` in UTC, to which Univa and OCS add a fraction; or seconds, or Univa's milliseconds.
pub fn time(text: &str) -> Option<Time> {
    match digits::<i64>(text) {
        Some(0) => None,
        Some(epoch) => Some(if epoch > 100_000_000_000 {
            epoch / 1000
        } else {
            epoch
        }),
        None => Some(
            text.replace(' ', "T")
                .parse::<chrono::NaiveDateTime>()
                .ok()?
                .and_utc()
                .timestamp(),
        ),
    }
}
