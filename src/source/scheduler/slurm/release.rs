//! Slurm's releases, and what each of them brought.

/// The first two numbers of a version, such as 22.05.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    year: u32,
    month: u32,
}

impl Release {
    /// `squeue -t` takes `STAGE_OUT` and `SIGNALING`.
    pub const NAMES_STAGE_OUT: Self = Self::new(18, 8);

    /// `scontrol write batch_script` can write to stdout.
    pub const SCRIPT_TO_STDOUT: Self = Self::new(18, 8);

    /// A field of `-O` takes a suffix. Earlier releases drop it silently.
    pub const FORMAT_SUFFIX: Self = Self::new(20, 2);

    /// `squeue -t` takes `RESV_DEL_HOLD`.
    pub const NAMES_RESV_DEL_HOLD: Self = Self::new(21, 8);

    /// Accounting keeps the command that submitted a job.
    pub const KEEPS_SUBMIT_LINE: Self = Self::new(21, 8);

    /// A step waits until its cores are free. Until `--overlap` shares everything, each step takes
    /// at least one.
    pub const STEPS_WAIT_FOR_CORES: Self = Self::new(21, 8);

    /// `squeue -t all` leaves out no state.
    pub const ALL_MEANS_ALL: Self = Self::new(22, 5);

    /// `srun --overlap` shares GPUs as well as CPUs. Before that, the job's own next step would
    /// wait for ours to give back its GPUs.
    pub const OVERLAP_SHARES_GPUS: Self = Self::new(22, 5);

    /// `sacct` gives only the steps that fall in the span that it is asked for.
    pub const STEPS_BY_SPAN: Self = Self::new(20, 2);

    /// A partition's lists of accounts cover their subaccounts, and need enforced associations.
    pub const ACCOUNT_LISTS_COVER_SUBACCOUNTS: Self = Self::new(23, 2);

    /// A job's `Command` is its script's path alone. Before, the script's arguments follow it.
    pub const COMMAND_LACKS_ARGUMENTS: Self = Self::new(23, 2);

    /// Accounting keeps the paths of a job's logs.
    pub const KEEPS_LOG_PATHS: Self = Self::new(24, 5);

    /// The name of a log can have `%r` and `%S`, and its `%N` is the node's name, not the host's.
    pub const NAMES_LOGS_BY_RUN: Self = Self::new(25, 11);

    /// `sstat` gives the totals of a step's tasks, and not only their means.
    pub const STEP_TOTALS: Self = Self::new(18, 8);

    /// `sstat -a` is sure to list a job's script among its steps.
    pub const LISTS_BATCH_STEP: Self = Self::new(20, 11);

    /// The memory that is gathered from a cgroup of v2 includes the page cache.
    pub const GATHERS_CACHE: Self = Self::new(23, 11);

    /// A job's cgroup may be named by its SLUID.
    pub const NAMES_CGROUPS_BY_SLUID: Self = Self::new(26, 5);

    const fn new(year: u32, month: u32) -> Self {
        Self { year, month }
    }

    /// Reads a version such as `17.11.13-2`.
    pub fn parse(version: &str) -> Option<Self> {
        let mut numbers = version.split(['.', '-']);
        let year = numbers.next()?.parse().ok()?;
        let month = numbers.next()?.parse().ok()?;
        Some(Self::new(year, month))
    }
}
