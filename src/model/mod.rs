//! What hpctop knows about a cluster, and the rules on it. Depends on no other module.

mod action;
mod advice;
mod array_progress;
mod availability;
mod cause;
mod choice;
mod command_line;
mod details;
mod draft;
mod efficiency;
mod entry;
mod family;
pub mod filter;
mod forward;
mod gpu;
mod gpu_memory;
pub mod hostlist;
mod identity;
mod inventory;
mod job;
mod job_index;
mod limits;
pub mod log;
mod modification;
mod node;
mod note;
mod offer;
mod past_run;
mod port;
mod prerequisite;
mod queue;
mod quota;
mod recent;
mod request;
mod resubmission;
mod scan;
mod selection;
mod servers;
mod shortlist;
mod situation;
mod submission;
mod survey;
mod target;
mod tasks;
mod telemetry;
pub mod text;
mod turn;
mod typed;
pub mod units;
mod usage;
pub mod values;
mod wait;

pub use action::{Action, ActionKind, Outcome, Signal};
pub use advice::{Advice, Remedy};
pub use array_progress::{ArrayProgress, FailureGroup, TaskCounts, TaskSpan};
pub use availability::Availability;
pub use cause::{Cause, Causes, LogFinding};
pub use choice::one_of;
pub use command_line::{CommandLine, Variables};
pub use details::{Dependency, Details, Document, Logs};
pub use draft::{Draft, RerunFacts, RerunPlan, check_tasks};
pub use efficiency::Efficiency;
pub use entry::NoEntry;
pub use family::{Family, families};
pub use filter::Filter;
pub use forward::{Forward, ForwardKey, ForwardRequest, ForwardState};
pub use gpu::Gpu;
pub use gpu_memory::memory_of;
pub use identity::{HostId, JobKey, Origin};
pub use inventory::{GpuPool, Holding, Inventory};
pub use job::{ArrayPart, Job, JobState, JobUsage, Jobs, Notation, ParsedId, Placement, RunTime};
pub use job_index::JobIndex;
pub use limits::Limits;
pub use modification::{Modification, Modified, ModifyCommands, ReadBack, WaitingJob};
pub use node::{GpuGroup, Node, NodeState, Nodes, QueueInstance};
pub use note::Note;
pub use offer::{GpuRequest, Offer};
pub use past_run::{Awaited, PastRun};
pub use port::{
    FIRST_EPHEMERAL_PORT, Listener, LocalUrl, LoggedUrl, NodePorts, OfferedPort, PortChoice,
    PortSearch, Presence, WebPage,
};
pub use prerequisite::{Necessity, Prerequisite};
pub use queue::{
    Balance, Capacity, JobCounts, Queue, QueueLoad, QueueUsage, Queues, ReasonCount, Reservation,
    ReservedNodes, UserShare, Waiter,
};
pub use quota::{Grace, Measure, Quota, QuotaState, Scope, Usage};
pub use recent::{Endings, Recent};
pub use request::{Change, Field, JobRequest, Objection, Resources};
pub use resubmission::{NewJob, Repointed, Repointing, Resubmission, SubmitFailure, SubmitReport};
pub use scan::{
    Amount, Counted, Entry, EntryKind, Folder, FolderTree, KnownFolder, Scan, ScanEnd, spelled_out,
};
pub use selection::{Resolved, SelectedJob, Selection};
pub use servers::{Servers, without_server};
pub use shortlist::Shortlist;
pub use submission::{
    FileState, Rerun, Script, ScriptChoice, ScriptFile, Submission, SubmitCommand, SubmitCommands,
    Submitted, Words,
};
pub use survey::{MachineTelemetry, Survey};
pub use target::Target;
pub use tasks::{TaskMask, TaskSet};
pub use telemetry::{GpuStatus, JobCgroup, Process, QuietStreak, Sample, Telemetry};
pub use typed::Typed;
pub use usage::{
    CpuCounter, CpuKind, CpuTimes, CpuUse, LiveUsage, MemoryKind, MemoryUse, NodeMemory, SomeNodes,
    UsageFigures, UsageReading, UsageSample, UsageSource, is_memory_limit,
};
pub use wait::WaitReason;

/// A short string from a host, stored inline. Empty means unknown.
pub type Text = compact_str::CompactString;

/// Seconds since the Unix epoch.
pub type Time = i64;
