//! From `qstat -f` to jobs.

use super::{
    Flavour, actions,
    record::{self, Format, Record},
    resources,
};
use crate::{
    model::{ArrayPart, Job, JobState, JobUsage, ParsedId, TaskSet, WaitReason},
    source::{Partial, records::Records},
};
use bstr::ByteSlice;
use compact_str::format_compact;

/// The blank line tells a record from a line that a job's environment forges.
const TEXT_BOUNDARY: &str = "\n\nJob Id: ";

/// Parses a listing as it arrives, and keeps nothing of the jobs' environments.
pub struct Listing<'a> {
    records: Records,
    format: Format,
    flavour: Flavour,
    gpu_resource: &'a str,
    jobs: Vec<Job>,
    /// The array whose elements are being read, on OpenPBS.
    parent: Option<Job>,
    unparsed: usize,
    /// There was text that is no record.
    has_noise: bool,
}

impl<'a> Listing<'a> {
    pub fn new(format: Format, flavour: Flavour, gpu_resource: &'a str) -> Self {
        let records = Records::ending_with(if format == Format::Xml {
            "</Job>"
        } else {
            TEXT_BOUNDARY
        });
        Self {
            records,
            format,
            flavour,
            gpu_resource,
            jobs: Vec::new(),
            parent: None,
            unparsed: 0,
            has_noise: false,
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        let mut parsed = Vec::new();
        self.records.push(chunk, |bytes| {
            parsed.push(Piece::parse(
                bytes,
                self.format,
                self.flavour,
                self.gpu_resource,
            ));
            true
        });
        parsed.into_iter().for_each(|piece| self.add(piece));
    }

    fn add(&mut self, piece: Piece) {
        let mut job = match piece {
            Piece::Job(job) => job,
            Piece::Unparsed => return self.unparsed += 1,
            Piece::Noise => return self.has_noise = true,
        };

        // The elements stand in for their parent, which alone shows a hold on them all.
        if self.jobs.last().is_some_and(|last| {
            last.id.contains("[]") && job.array.as_ref().is_some_and(|array| array.id == last.id)
        }) {
            self.parent = self.jobs.pop();
        }
        if let Some(parent) = self.parent.as_ref().filter(|parent| {
            parent.parsed_id.number == job.parsed_id.number
                && parent.has_hold()
                && job.state == JobState::Pending
        }) {
            (job.state, job.wait) = (JobState::Held, parent.wait);
        }
        self.jobs.push(job);
    }

    /// `None` if there was output but no job, or if it is cut off.
    pub fn finish(mut self) -> Option<Partial<Vec<Job>>> {
        let rest = self.records.rest().to_vec();
        match self.format {
            _ if rest.trim_ascii().is_empty() => {}
            Format::Xml if rest.contains_str("</Data>") && !rest.contains_str("<Job>") => {}
            Format::Text if rest.ends_with(b"\n") => self.add(Piece::parse(
                &rest,
                Format::Text,
                self.flavour,
                self.gpu_resource,
            )),
            _ => return None,
        }

        if self.has_noise && self.jobs.is_empty() {
            return None;
        }
        Partial::rows(self.jobs, self.unparsed + self.records.dropped())
    }
}

/// What stands between two boundaries. Nearly all are jobs, so a box would only cost time.
#[allow(clippy::large_enum_variant)]
enum Piece {
    Job(Job),
    Unparsed,
    Noise,
}

impl Piece {
    fn parse(bytes: &[u8], format: Format, flavour: Flavour, gpu_resource: &str) -> Self {
        with_record(bytes, format, |record| {
            match job(record, flavour, gpu_resource) {
                Some(job) => Self::Job(job),
                None if format == Format::Text && record.is_empty() => Self::Noise,
                None => Self::Unparsed,
            }
        })
    }
}

pub fn with_record<T>(bytes: &[u8], format: Format, read: impl FnOnce(&Record) -> T) -> T {
    match format {
        Format::Xml => read(&Record::from_xml(&bytes.to_str_lossy())),
        Format::Text => read(&Record::from_text(&record::unfold(bytes))),
    }
}

fn job(record: &Record, flavour: Flavour, gpu_resource: &str) -> Option<Job> {
    let target = actions::target(&record.name)?;
    let (letter, user) = (
        record.find("", "job_state")?,
        record.find("", "Job_Owner")?.split('@').next()?,
    );
    let resources = match flavour {
        Flavour::Torque => resources::Resources::of_torque(record),
        Flavour::Open => resources::Resources::of_openpbs(record, gpu_resource),
    };
    let mut job = Job {
        array: array(record, target.tasks),
        id: target.id,
        server: target.server,
        parsed_id: ParsedId::new(target.number, 0),
        number: target.number,
        name: record.get("Job_Name").into(),
        user: user.into(),
        account: record
            .find("", "Account_Name")
            .or(record.find("", "project"))
            .filter(|&name| name != "_pbs_project_default")
            .unwrap_or_default()
            .into(),
        queue: record.get("queue").into(),
        native_state: letter.into(),
        cpus: resources.cpus,
        gpus: Some(resources.gpus),
        memory: resources::memory(record, resources.cpus),
        node_count: resources.node_count,
        features: resources::features(record),
        submitted: record.time("", "ctime"),
        time_limit: record.seconds("Resource_List", "walltime"),
        ..Job::default()
    };
    job.parsed_id.task = job.array.as_ref().map_or(0, |array| array.tasks.first());
    match letter {
        "Q" | "H" | "W" | "T" => set_waiting(&mut job, record),
        "C" | "F" | "X" => set_finished(&mut job, record),
        "R" | "B" => job.state = JobState::Running,
        "S" | "U" => job.state = JobState::Suspended,
        "E" => job.state = JobState::Ending,
        _ => {}
    }
    if !job.state.is_waiting() {
        job.started = record
            .time("", "start_time")
            .or_else(|| record.time("", "stime"));
        job.wait = (job.state.is_started() && record.get("Hold_Types").contains('u'))
            .then_some(WaitReason::HeldByUser);
        let usage = JobUsage {
            cpu_seconds: record
                .seconds("resources_used", "cput")
                .map(|seconds| seconds as f64),
            peak_memory: record.size("resources_used", "mem"),
            memory_is_estimate: false,
        };
        job.usage = (usage != JobUsage::default()).then(|| Box::new(usage));
        (job.nodes, job.placements) = (resources.nodes(), resources.placements.into());
    }
    Some(job)
}

/// An element, or a parent that is listed without its elements.
fn array(record: &Record, element: Option<TaskSet>) -> Option<Box<ArrayPart>> {
    let (number, rest) = record.name.split_once('[')?;
    let whole = || {
        TaskSet::parse(
            record
                .find("", "array_indices_submitted")
                .or(record.find("", "job_array_request"))?
                .split('%')
                .next()?,
        )
    };
    let tasks = element.or_else(whole).unwrap_or(TaskSet::one(0));
    Some(Box::new(ArrayPart {
        id: format_compact!("{number}[]{}", rest.split_once(']')?.1),
        tasks,
        limit: None,
        notation: None,
    }))
}

fn set_waiting(job: &mut Job, record: &Record) {
    let holds = record.get("Hold_Types");
    // A comment outlives its cause, and an element inherits its parent's.
    let comment = Some(record.get("comment"))
        .filter(|comment| {
            !comment.starts_with("Job Array Began") && !comment.starts_with("Job run at")
        })
        .unwrap_or_default();
    let said = |words| comment.contains(words);
    let held = job.native_state == "H";
    let (state, wait) = match job.native_state.as_str() {
        _ if held && holds.contains('u') => (JobState::Held, Some(WaitReason::HeldByUser)),
        _ if held && record.get("depend").contains("after") => {
            (JobState::Pending, Some(WaitReason::Dependency))
        }
        _ if held && holds.contains(['l', 'a']) => {
            (JobState::Pending, Some(WaitReason::ArrayLimit))
        }
        _ if held => (
            JobState::Held,
            Some(if holds.contains(['s', 'o']) {
                WaitReason::HeldByAdmin
            } else {
                WaitReason::Held
            }),
        ),
        "W" => (JobState::Pending, Some(WaitReason::BeginTime)),
        _ if said("Can Never Run") => (JobState::Pending, Some(WaitReason::NeverFits)),
        _ if said("Insufficient balance") || said("Insufficient funds") => {
            (JobState::Pending, Some(WaitReason::Credits))
        }
        _ if said("Insufficient amount") || said("Not enough free") => {
            (JobState::Pending, Some(WaitReason::Resources))
        }
        _ if said("Queue not started") => (JobState::Pending, Some(WaitReason::QueueClosed)),
        _ if said("limit") => (JobState::Pending, Some(WaitReason::Limit)),
        _ => (JobState::Pending, None),
    };
    (job.state, job.wait, job.reason) = (
        state,
        wait,
        comment.trim_start_matches("Not Running: ").into(),
    );
    job.expected = record.time("estimated", "start_time").or_else(|| {
        record
            .time("", "Execution_Time")
            .filter(|_| wait == Some(WaitReason::BeginTime))
    });
}

fn set_finished(job: &mut Job, record: &Record) {
    let status: Option<i32> = record
        .number("", "exit_status")
        .or_else(|| record.number("", "Exit_status"));
    let deleted = record.get("comment").contains("terminated") || record.get("substate") == "91";
    let (state, reason) = match status {
        Some(0) => (JobState::Completed, ""),
        Some(-11 | -29) => (JobState::Failed, "timeout"),
        Some(-10 | -27) => (JobState::Failed, "out of memory"),
        Some(..0) => (JobState::Failed, "could not run"),
        Some(_) if !deleted => (JobState::Failed, ""),
        // A finished element of a running array may carry no result.
        None if job.native_state == "X" => (JobState::Unknown, ""),
        _ => (JobState::Cancelled, ""),
    };
    (job.state, job.reason, job.vanished) = (state, reason.into(), state == JobState::Unknown);
    job.signal = status.and_then(|status| u8::try_from(status.checked_sub(256)?).ok());
    job.exit_code = status.filter(|_| job.signal.is_none());
    // The record can change long after the job has ended, so its own time comes last.
    let by_use = || {
        record
            .time("", "stime")?
            .checked_add_unsigned(record.seconds("resources_used", "walltime")?)
    };
    job.ended = record.time("", "comp_time").or_else(by_use).or_else(|| {
        ["obittime", "mtime"]
            .iter()
            .find_map(|key| record.time("", key))
    });
}
