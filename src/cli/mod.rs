//! The arguments, and a file for each subcommand.

mod act;
mod args;
mod browser;
mod config_file;
mod dashboard;
mod debug_log;
mod doctor;
mod exit;
mod forward;
mod free;
mod host_or_subcommand;
mod init;
mod keyboard;
mod list;
mod log;
mod manual;
mod modify;
mod notify;
mod one_job;
mod options;
mod prompt;
mod request;
mod resubmit;
mod setup;
mod shell;
mod signals;
pub mod terminal;
mod wait;

use crate::{
    model::{Action, text},
    poll::{Whose, once::Topic},
    transport::askpass,
};
use args::{Arguments, Command};
use color_eyre::eyre::Result;
use exit::{ExitReport, Status, system_error, usage_error};
use host_or_subcommand::Assumption;
use rustix::process::{Resource, getrlimit, setrlimit};
use setup::Setup;
use std::{
    env,
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

/// Each host takes four file descriptors, so the usual limit is too low for many hosts.
const WANTED_DESCRIPTORS: u64 = 10_240;
/// How long the tasks that are still running at the end are waited for.
const SHUTDOWN_PATIENCE: Duration = Duration::from_millis(500);

pub fn main() -> ExitCode {
    // ssh runs this same program to put its questions to the user.
    if let Some(socket) = env::var_os(askpass::SOCKET_VARIABLE) {
        let question = env::args_os().nth(1).unwrap_or_default();
        return askpass::relay(socket.as_ref(), &question.to_string_lossy());
    }

    exit::install_hooks();
    let line: Vec<_> = env::args_os().collect();
    let (arguments, assumption) =
        host_or_subcommand::parse(&line).unwrap_or_else(|mistake| mistake.exit());
    raise_descriptor_limit();

    let exit_report = ExitReport::of(run_in_runtime(arguments, assumption));

    debug_log::report_failure();
    if let Some(message) = exit_report.message {
        say(message);
    }
    exit_report.status.into()
}

/// Tells the user something on stderr. It may hold text from a host.
fn say(message: impl AsRef<str>) {
    _ = writeln!(io::stderr(), "hpctop: {}", text::clean(message.as_ref()));
}

fn raise_descriptor_limit() {
    let mut limit = getrlimit(Resource::Nofile);
    let allowed = limit.maximum.map(|most| most.min(WANTED_DESCRIPTORS));

    limit.current = limit.current.max(allowed);
    _ = setrlimit(Resource::Nofile, limit);
}

fn run_in_runtime(arguments: Arguments, assumption: Option<Assumption>) -> Result<Status> {
    // The screen has the main thread to itself. The hosts share one more, as two would mostly wake
    // each other.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .map_err(|error| system_error("cannot start the runtime", error))?;

    let result = runtime.block_on(run(arguments, assumption));
    runtime.shutdown_timeout(SHUTDOWN_PATIENCE);
    result
}

async fn run(arguments: Arguments, assumption: Option<Assumption>) -> Result<Status> {
    let Arguments {
        hosts,
        command,
        options,
    } = arguments;

    if command.is_some()
        && let Some(host) = hosts.first()
    {
        return Err(usage_error(format!(
            "hosts go after the subcommand, as in: hpctop jobs {host}"
        )));
    }
    options::check(&options, command.as_ref())?;
    signals::survive_the_file_size_limit()?;

    match command {
        None => {
            let setup = Setup::load(options)?;
            if let Some(assumption) = assumption {
                assumption.check(&setup);
            }
            dashboard::run(setup, &hosts).await
        }
        Some(Command::Completions { shell }) => manual::completions(shell),
        Some(Command::Man) => manual::man_page(),
        Some(command) => {
            signals::announce_suspensions()?;
            let setup = match command {
                Command::Init(_) => Setup::load_if_there(options)?,
                _ => Setup::load(options)?,
            };
            run_subcommand(&setup, command).await
        }
    }
}

async fn run_subcommand(setup: &Setup, command: Command) -> Result<Status> {
    let whose = if setup.options.all {
        Whose::Everyone
    } else {
        Whose::Mine
    };

    match command {
        Command::Jobs { listing, usage } => {
            let topic = if usage {
                Topic::JobsWithUsage(whose)
            } else {
                Topic::Jobs(whose)
            };
            list::run(setup, &listing, topic).await
        }
        Command::Nodes(listing) => list::run(setup, &listing, Topic::Nodes).await,
        Command::Gpus(search) if search.free.is_some() => free::run(setup, &search).await,
        Command::Gpus(gpus) => list::run(setup, &gpus.listing, Topic::Gpus).await,
        Command::Quotas(listing) => list::run(setup, &listing, Topic::Quotas).await,
        Command::Queues(listing) => list::run(setup, &listing, Topic::Queues).await,
        Command::History { listing, since } => {
            list::run(setup, &listing, Topic::History(since.as_secs(), whose)).await
        }
        Command::Shell(arguments) => shell::run(setup, &arguments).await,
        Command::Cancel(arguments) => act::run(setup, Action::Cancel, &arguments).await,
        Command::Hold(arguments) => act::run(setup, Action::Hold, &arguments).await,
        Command::Release(arguments) => act::run(setup, Action::Release, &arguments).await,
        Command::Modify(arguments) => modify::run(setup, &arguments).await,
        Command::Resubmit(arguments) => resubmit::run(setup, &arguments).await,
        Command::Forward(arguments) => forward::run(setup, &arguments).await,
        Command::Wait { jobs, timeout } => wait::run(setup, &jobs, timeout).await,
        Command::Doctor(hosts) => doctor::run(setup, &hosts.names).await,
        Command::Log(arguments) => log::run(setup, &arguments).await,
        Command::Init(hosts) => init::run(setup, &hosts.names).await,
        Command::HostNames => manual::host_names(setup),
        Command::Completions { .. } | Command::Man => unreachable!("these run without a setup"),
    }
}
