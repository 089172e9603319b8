//! The command line.

use super::request::{RequestArgs, value_of};
use super::resubmit::Resubmit;
use crate::{
    config,
    model::{Field, PortChoice},
    report::Format,
};
use clap::{Args, Parser, Subcommand, ValueHint};
use std::{net::IpAddr, path::PathBuf, time::Duration};

const HOSTS: &str = "A configured name, anything ssh accepts, a range such as gpu[2-8], or local \
                     [default: the configured hosts, else local]";

const AFTER_HELP: &str = "\
Try `hpctop --demo`, then `hpctop HOST`. In the dashboard, ? lists the keys.

Exit status: 0; 1 if a source or an action failed, or nothing was found; 2 for bad usage or \
configuration.";

const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);

/// Jobs, nodes, GPUs and quotas of your clusters on one screen, over SSH
#[derive(Debug, Parser)]
#[command(version, max_term_width = 100, subcommand_precedence_over_arg = true)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    #[arg(value_name = "HOST", help = HOSTS, value_hint = ValueHint::Hostname)]
    pub hosts: Vec<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Global options")]
pub struct Options {
    /// The config file [default: ~/.config/hpctop/config.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The SSH config file, as for ssh -F
    #[arg(short = 'F', long, global = true, value_name = "FILE")]
    pub ssh_config: Option<PathBuf>,
    /// Everyone's jobs, not only your own
    #[arg(short, long, global = true)]
    pub all: bool,
    /// This user's jobs in place of your own
    #[arg(short, long, global = true, value_name = "NAME", value_parser = user_name)]
    pub user: Option<String>,
    /// Poll the jobs on screen this often
    #[arg(short, long, global = true, value_name = "SECONDS", value_parser = interval)]
    pub interval: Option<Duration>,
    /// Show only what matches, such as 'state:pending !gpu:v100'
    #[arg(long, global = true, value_name = "TEXT")]
    pub filter: Option<String>,
    /// Remove every action on jobs, and shells, forwards and your own commands
    #[arg(long, global = true)]
    pub read_only: bool,
    /// A built-in theme, or one of yours
    #[arg(long, global = true, value_name = "NAME")]
    pub theme: Option<String>,
    /// Draw with ASCII only
    #[arg(long, global = true)]
    pub ascii: bool,
    /// Touch no host until asked, for machines that power off when idle
    #[arg(long, global = true)]
    pub on_demand: bool,
    /// Simulated clusters, with no network
    #[arg(long, global = true)]
    pub demo: bool,
    /// Write each command, and how it ended, to this file
    #[arg(long, global = true, value_name = "FILE")]
    pub debug_log: Option<PathBuf>,
}

#[derive(Debug, Subcommand, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Command {
    /// List the jobs in the queue
    Jobs {
        #[command(flatten)]
        listing: Listing,
        /// Also read the CPUs and memory that your running jobs use now
        #[arg(long)]
        usage: bool,
    },
    /// List the nodes
    Nodes(Listing),
    /// List the GPUs, or search for free ones
    Gpus(Gpus),
    /// List the storage quotas
    Quotas(Listing),
    /// List the partitions or queues
    Queues(Listing),
    /// List finished jobs
    History {
        #[command(flatten)]
        listing: Listing,
        /// How far back to look
        #[arg(long, default_value = "7d", value_name = "DURATION", value_parser = config::parse_duration)]
        since: Duration,
    },
    /// Cancel jobs
    Cancel(Act),
    /// Hold pending jobs
    Hold(Act),
    /// Release held jobs
    Release(Act),
    /// Submit a job of yours again, with changes, and print the new id
    Resubmit(Box<Resubmit>),
    /// Change what waiting jobs ask for, and keep their place in the queue
    Modify(Modify),
    /// Wait for jobs to end; exit with 0 only if all completed
    Wait {
        #[command(flatten)]
        jobs: JobIds,
        /// Give up after this long, such as 2h
        #[arg(long, value_name = "DURATION", value_parser = config::parse_duration)]
        timeout: Option<Duration>,
    },
    /// Open a shell, or run one command, inside a running job of yours
    Shell(Shell),
    /// Forward a port of a running job of yours, and print its local URL
    Forward(Forward),
    /// Print a job's log
    Log(Log),
    /// Check each step for each host, and say how to mend what fails
    Doctor(Hosts),
    /// Probe hosts and add them to the config file
    Init(Hosts),
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Print the known host names, for completion
    #[command(name = "__hosts", hide = true)]
    HostNames,
}

#[derive(Debug, Args)]
pub struct Hosts {
    #[arg(value_name = "HOST", help = HOSTS, value_hint = ValueHint::Hostname)]
    pub names: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Listing {
    #[command(flatten)]
    pub hosts: Hosts,
    /// How to print the list
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
}

#[derive(Debug, Args)]
pub struct Gpus {
    #[command(flatten)]
    pub listing: Listing,
    /// List the free GPUs of nodes that have this many or more, best first
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub free: Option<u32>,
    /// Only GPUs with this much memory, such as 24G
    #[arg(long, requires = "free", value_name = "SIZE", value_parser = config::parse_gpu_memory)]
    pub min_memory: Option<u64>,
    /// Only GPUs whose model holds this text, such as v100
    #[arg(long, requires = "free")]
    pub model: Option<String>,
    /// Wait until there are some
    #[arg(long, requires = "free")]
    pub wait: bool,
}

#[derive(Debug, Args)]
pub struct JobIds {
    /// The host that the jobs are on
    #[arg(value_hint = ValueHint::Hostname)]
    pub host: String,
    /// As `hpctop jobs` prints them, or the id of a whole array
    #[arg(value_name = "ID", required = true)]
    pub ids: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Act {
    #[command(flatten)]
    pub jobs: JobIds,
    /// Do not ask first
    #[arg(short, long)]
    pub yes: bool,
}

#[derive(Debug, Args)]
pub struct Modify {
    #[command(flatten)]
    pub jobs: JobIds,
    #[command(flatten)]
    pub request: RequestArgs,
    /// The job's name
    #[arg(long, value_name = "TEXT", value_parser = value_of(Field::Name))]
    pub name: Option<String>,
    /// How many of an array's tasks may run at once, or 0 for no limit
    #[arg(long, value_name = "N", value_parser = value_of(Field::Throttle))]
    pub throttle: Option<String>,
    /// Do not ask first
    #[arg(short, long)]
    pub yes: bool,
    /// Print the commands, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Debug, Args)]
pub struct JobId {
    /// The host that the job is on
    #[arg(value_hint = ValueHint::Hostname)]
    pub host: String,
    /// One job, or one task of an array, as `hpctop jobs` prints it
    #[arg(value_parser = job_id)]
    pub id: String,
}

#[derive(Debug, Args)]
pub struct Shell {
    #[command(flatten)]
    pub job: JobId,
    /// Which of the job's nodes to enter [default: its first]
    #[arg(long, value_name = "NAME")]
    pub node: Option<String>,
    /// Run this in place of a shell, and exit with its status
    #[arg(last = true)]
    pub command: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Forward {
    #[command(flatten)]
    pub job: JobId,
    /// The job's port, and the one to use here [default: the port that the job listens on]
    #[arg(value_name = "[LOCAL:]PORT")]
    pub port: Option<PortChoice>,
    /// Wait for the job to start, and for its server to listen
    #[arg(long)]
    pub wait: bool,
}

#[derive(Debug, Args)]
pub struct Log {
    #[command(flatten)]
    pub job: JobId,
    /// Go on printing what the job writes, until it ends
    #[arg(short, long)]
    pub follow: bool,
    /// Begin with the last N lines
    #[arg(short = 'n', long, value_name = "N")]
    pub tail: Option<u32>,
    /// Print the job's stderr in place of its stdout
    #[arg(long)]
    pub stderr: bool,
}

/// The host's scheduler checks the rest. This much tells an id from one more host.
pub fn job_id(text: &str) -> Result<String, String> {
    let starts_with_number = text.starts_with(|c: char| c.is_ascii_digit());

    if !starts_with_number || text.parse::<IpAddr>().is_ok() {
        return Err("that is no job id. `hpctop jobs HOST` lists them".to_owned());
    }
    Ok(text.to_owned())
}

fn interval(text: &str) -> Result<Duration, String> {
    let interval = config::parse_duration(text)?;
    if interval < SHORTEST_INTERVAL {
        return Err("it must be at least 0.1 s".to_owned());
    }
    Ok(interval)
}

/// Schedulers would take a comma or a star as a list or a pattern.
fn user_name(text: &str) -> Result<String, String> {
    let is_allowed = |c: char| c.is_alphanumeric() || "._-@$\\".contains(c);
    let is_valid = !text.is_empty() && !text.starts_with('-') && text.chars().all(is_allowed);

    if !is_valid {
        return Err("give one user name; --all shows everyone".to_owned());
    }
    Ok(text.to_owned())
}
