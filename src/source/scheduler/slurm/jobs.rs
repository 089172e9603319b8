//! From `squeue` to jobs.

use super::{
    fields::{self, Cut},
    gres,
};
use crate::{
    model::{ArrayPart, Job, JobState, Notation, ParsedId, TaskSet, Text, WaitReason, units},
    source::{Partial, records::Records, scheduler::actions::digits},
};
use bstr::ByteSlice;
use foldhash::{HashMap, quality::RandomState};
use std::{hash::BuildHasher, sync::Arc};

pub const FIELDS: [&str; 22] = [
    "JobID",
    "JobArrayID",
    "Partition",
    "UserName",
    "Account",
    "QOS",
    "State",
    "Reason",
    "PriorityLong",
    "SubmitTime",
    "StartTime",
    "EndTime",
    "TimeLimit",
    "NumNodes",
    "NodeList",
    "NumTasks",
    "tres-alloc",
    "tres-per-node",
    "tres-per-job",
    "tres-per-task",
    "exit_code",
    "Name",
];
/// `§` stands for the token. 18.08.0 to 18.08.3 print none after `%b`, so `%1T` adds a byte to carry it.
pub const OLD_FORMAT: &str = "%A§%i§%P§%u§%a§%q§%T§%r§%Q§%V§%S§%e§%l§%D§%N§%C§%m§%b%1T§%j§";
/// What the old format lacks, cut at byte offsets.
pub const TOTALS_FORMAT: &str = "jobid:12,exit_code:8,numtasks:8,tres:0";

const NOTATION: Notation = Notation {
    one: "_{}",
    several: "_[{}]",
};

/// The jobs of the last listing, by the hash of their records. Few change between two polls.
#[derive(Default)]
pub struct Known {
    hasher: RandomState,
    /// In the order of the listing, which is mostly that of the next.
    hashes: Vec<u64>,
    jobs: Vec<Arc<Job>>,
    /// Built only once a record is not where it was.
    places: HashMap<u64, usize>,
    /// In the old format.
    unparsed: usize,
}

impl Known {
    fn find(&mut self, hash: u64, expected: usize) -> Option<usize> {
        if let Some(near) =
            (expected..expected + 2).find(|&place| self.hashes.get(place) == Some(&hash))
        {
            return Some(near);
        }
        if self.places.is_empty() {
            self.places.extend(self.hashes.iter().copied().zip(0..));
        }
        self.places.get(&hash).copied()
    }

    /// For the old format, which is remembered as a whole.
    pub fn same_as_last(&self, listing: &[u8]) -> Option<Partial<Vec<Arc<Job>>>> {
        if self.hashes != [self.hasher.hash_one(listing)] {
            return None;
        }
        Partial::rows(self.jobs.clone(), self.unparsed)
    }

    pub fn remember(&mut self, listing: &[u8], jobs: &Partial<Vec<Arc<Job>>>) {
        self.hashes = vec![self.hasher.hash_one(listing)];
        self.jobs = jobs.value.clone();
        self.unparsed = jobs.gaps.unparsed;
    }
}

/// Parses a listing as it arrives.
pub struct Listing<'a> {
    token: &'a str,
    records: Records,
    known: &'a mut Known,
    /// Where in the last listing the next record is expected.
    next: usize,
    hashes: Vec<u64>,
    jobs: Vec<Arc<Job>>,
    unparsed: usize,
}

impl<'a> Listing<'a> {
    pub fn new(token: &'a str, known: &'a mut Known) -> Self {
        let (hashes, jobs) = (
            Vec::with_capacity(known.jobs.len()),
            Vec::with_capacity(known.jobs.len()),
        );
        Self {
            token,
            records: Records::ending_with(&format!("{token}\n")),
            known,
            next: 0,
            hashes,
            jobs,
            unparsed: 0,
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.records.push(chunk, |record| {
            let hash = self.known.hasher.hash_one(record);
            let job = match self.known.find(hash, self.next) {
                Some(place) => {
                    self.next = place + 1;
                    self.known.jobs.get(place).cloned()
                }
                None => match fields::cut(&record.to_str_lossy(), self.token) {
                    Cut::Record(fields) => job(fields).map(Arc::new),
                    Cut::Unfinished => return false,
                    Cut::Damaged => None,
                },
            };
            if let Some(job) = job {
                self.hashes.push(hash);
                self.jobs.push(job);
            } else {
                self.unparsed += 1;
            }
            true
        });
    }

    /// `None` if there were bytes but no job, or if the last record is cut off.
    pub fn finish(self) -> Option<Partial<Vec<Arc<Job>>>> {
        if !fields::may_end_with(self.records.rest(), self.token, !self.jobs.is_empty()) {
            return None;
        }
        self.known.places = HashMap::default();
        (self.known.hashes, self.known.jobs) = (self.hashes, self.jobs.clone());
        Partial::rows(self.jobs, self.unparsed + self.records.dropped())
    }
}

/// Joins the old format with its totals.
pub fn parse_old(listing: &[u8], totals: &str, token: &str) -> Option<Partial<Vec<Arc<Job>>>> {
    let column = |line: &'_ str, from, to| line.get(from..to).unwrap_or_default().trim().to_owned();
    let totals: HashMap<_, _> = totals
        .lines()
        .map(|line| {
            (
                column(line, 0, 12),
                [column(line, 12, 20), column(line, 28, line.len())],
            )
        })
        .collect();
    fields::table(
        listing,
        token,
        |[
            number,
            id,
            queue,
            user,
            account,
            qos,
            state,
            reason,
            priority,
            submit,
            start,
            end,
            limit,
            node_count,
            nodes,
            cpus,
            _,
            gres,
            name,
        ]| {
            let [exit, tres] = totals
                .get(number)
                .map_or(["", ""], |[exit, tres]| [exit, tres]);
            let gres = gres.get(..gres.len().saturating_sub(1)).unwrap_or_default();
            let job = job([
                number, id, queue, user, account, qos, state, reason, priority, submit, start, end,
                limit, node_count, nodes, "", tres, gres, "", "", exit, name,
            ])?;
            Some(Arc::new(Job {
                cpus: cpus.parse().ok(),
                ..job
            }))
        },
    )
}

pub fn job(record: [&str; 22]) -> Option<Job> {
    let [
        number,
        id,
        queue,
        user,
        account,
        _,
        native,
        reason,
        priority,
        submit,
        start,
        end,
        limit,
        node_count,
        nodes,
        tasks,
        tres,
        per_node,
        per_job,
        per_task,
        exit,
        name,
    ] = record;
    // A range such as `2-4` asks for at least the first.
    let node_count = node_count.split('-').next().and_then(digits);
    let tasks = digits(tasks)
        .filter(|&tasks| tasks < u32::MAX - 1)
        .unwrap_or(1);
    let (gpus, gpu_type) = gres::of_job(
        tres,
        &[
            (per_node, node_count.unwrap_or(1)),
            (per_job, 1),
            (per_task, tasks),
        ],
    );
    let mut job = Job {
        name: name.into(),
        user: user.into(),
        account: fields::value(account).into(),
        queue: queue.into(),
        native_state: native.into(),
        cpus: fields::lookup(tres, ',', "cpu").and_then(digits),
        gpus: Some(gpus),
        gpu_type,
        memory: fields::lookup(tres, ',', "mem")
            .and_then(|size| units::parse_bytes(size, 1 << 20))
            .filter(|&size| size > 0),
        nodes: fields::value(nodes).into(),
        node_count,
        priority: priority.parse().ok(),
        submitted: fields::time(submit),
        // An unlimited job can read as a year.
        time_limit: units::parse_seconds(limit).filter(|_| limit != "365-00:00:00"),
        ..identity(id)?
    };
    job.number = digits(number).unwrap_or(job.parsed_id.number);
    set_state(&mut job, native, fields::value(reason));
    if job.state.is_waiting() {
        job.expected = fields::time(start);
    } else if !job.nodes.is_empty() || job.state != JobState::Cancelled {
        job.started = fields::time(start);
    }
    if job.state.is_final() {
        job.ended = fields::time(end);
        (job.exit_code, job.signal) = if job.started.is_some() {
            exit_status(exit)
        } else {
            (None, None)
        };
    }
    Some(job)
}

/// A job with only its id filled in: `5`, `11_3`, `11_[4-20%3]` or `15+1`.
pub fn identity(id: &str) -> Option<Job> {
    let (number, rest) = id.split_at(id.find(['_', '+']).unwrap_or(id.len()));
    let mut job = Job {
        id: id.into(),
        parsed_id: ParsedId::new(digits(number)?, 0),
        ..Job::default()
    };
    if let Some(component) = rest.strip_prefix('+') {
        job.parsed_id.task = digits(component)?;
        job.leads = job.parsed_id.task == 0;
    } else if let Some(tasks) = rest.strip_prefix('_') {
        let (tasks, limit) = match tasks.strip_prefix('[') {
            Some(list) => {
                let list = list.strip_suffix(']')?;
                let (list, limit) = list
                    .split_once('%')
                    .map_or(Some((list, None)), |(list, limit)| {
                        Some((list, Some(digits(limit)?)))
                    })?;
                (TaskSet::parse(list)?, limit)
            }
            None => (TaskSet::one(digits(tasks)?), None),
        };
        job.parsed_id.task = tasks.first();
        job.array = Some(Box::new(ArrayPart {
            id: number.into(),
            tasks,
            limit,
            notation: Some(&NOTATION),
        }));
    }
    Some(job)
}

pub fn set_state(job: &mut Job, native: &str, reason: &str) {
    use JobState::*;
    // sacct prints `CANCELLED by 1001`.
    let (state, ending) = match native.split(' ').next().unwrap_or(native) {
        "PENDING" | "REQUEUED" | "REQUEUE_FED" | "EXPEDITING" => (Pending, ""),
        "REQUEUE_HOLD" | "SPECIAL_EXIT" | "RESV_DEL_HOLD" => (Held, ""),
        "RUNNING" | "CONFIGURING" | "RESIZING" | "SIGNALING" | "POWER_UP_NODE" => (Running, ""),
        "SUSPENDED" | "STOPPED" => (Suspended, ""),
        "COMPLETING" | "STAGE_OUT" => (Ending, ""),
        "COMPLETED" => (Completed, ""),
        "CANCELLED" | "REVOKED" => (Cancelled, ""),
        "FAILED" => (Failed, ""),
        "TIMEOUT" => (Failed, "timeout"),
        "OUT_OF_MEMORY" => (Failed, "out of memory"),
        "PREEMPTED" => (Failed, "preempted"),
        "NODE_FAIL" | "BOOT_FAIL" => (Failed, "node failure"),
        "DEADLINE" => (Failed, "missed its deadline"),
        _ => (Unknown, ""),
    };
    job.state = state;
    job.reason = Text::from(if state.is_final() { ending } else { reason });
    if !state.is_final() {
        // squeue joins the reasons of the tasks that it merges: `None,JobHeldUser`.
        let waits = || reason.split(',').map(wait);
        let is_hold = |wait: &Option<WaitReason>| {
            matches!(
                wait,
                Some(WaitReason::Held | WaitReason::HeldByUser | WaitReason::HeldByAdmin)
            )
        };
        job.wait = waits().find(is_hold).or_else(|| waits().next()).flatten();
        if state == Pending && waits().all(|wait| is_hold(&wait)) {
            job.state = Held;
        }
    }
}

fn wait(reason: &str) -> Option<WaitReason> {
    Some(match reason {
        "Resources" | "Licenses" => WaitReason::Resources,
        "Priority" => WaitReason::Priority,
        "Dependency" => WaitReason::Dependency,
        "DependencyNeverSatisfied" => WaitReason::DependencyFailed,
        "JobHeldUser" => WaitReason::HeldByUser,
        "JobHeldAdmin" => WaitReason::HeldByAdmin,
        "JobArrayTaskLimit" => WaitReason::ArrayLimit,
        "BeginTime" => WaitReason::BeginTime,
        "Reservation" => WaitReason::Reservation,
        "PartitionDown" | "PartitionInactive" => WaitReason::QueueClosed,
        "PartitionTimeLimit" | "PartitionNodeLimit" | "PartitionConfig" | "BadConstraints"
        | "InvalidAccount" | "InvalidQOS" => WaitReason::NeverFits,
        _ if reason.contains("held") || reason == "JobHoldMaxRequeue" => WaitReason::Held,
        _ if ["ReqNodeNotAvail", "NodeDown", "Nodes required"]
            .iter()
            .any(|start| reason.starts_with(start)) =>
        {
            WaitReason::NodesUnavailable
        }
        _ if reason.contains("Grp") && reason.contains("Minutes") && !reason.contains("Run") => {
            WaitReason::Credits
        }
        _ if ["QOS", "Assoc", "Max"]
            .iter()
            .any(|start| reason.starts_with(start)) =>
        {
            WaitReason::Limit
        }
        _ => return None,
    })
}

/// `3:0` from 23.02 and in sacct; before that a raw wait status, in which 768 is exit 3.
pub fn exit_status(text: &str) -> (Option<i32>, Option<u8>) {
    let parts = match text.split_once(':') {
        Some((code, signal)) => digits(code).zip(digits::<u32>(signal)),
        None => {
            digits::<u16>(text).map(|status| (i32::from(status >> 8), u32::from(status & 0x7f)))
        }
    };
    match parts {
        Some((code, 0)) => (Some(code), None),
        Some((_, signal)) => (
            None,
            u8::try_from(signal).ok().filter(|&signal| signal <= 64),
        ),
        None => (None, None),
    }
}
