//! The arguments, and a file for each subcommand.

mod act;
mod args;
mod dashboard;
mod debug_log;
mod doctor;
mod exit;
mod free;
mod init;
mod keyboard;
mod list;
mod manual;
mod notify;
mod options;
mod prompt;
mod signals;
pub mod terminal;
mod wait;

use crate::{
    config::{Config, Connect, Host, Theme},
    model::{Action, Filter, one_of, text},
    poll::{Context, Whose, once::Topic},
    source::{demo, scheduler},
    transport::{Connector, Prompter, askpass},
};
use args::{Arguments, Command, Options};
use clap::Parser;
use color_eyre::eyre::{Result, WrapErr};
use exit::{Status, Suggest, Verdict, system_error, usage_error};
use std::{io::Write, process::ExitCode};

/// Tells the user something on stderr. It may hold text from a host.
fn say(message: impl AsRef<str>) {
    _ = writeln!(
        std::io::stderr(),
        "hpctop: {}",
        text::clean(message.as_ref())
    );
}

pub fn main() -> ExitCode {
    if let Some(socket) = std::env::var_os(askpass::SOCKET_VARIABLE) {
        return askpass::relay(
            socket.as_ref(),
            &std::env::args_os()
                .nth(1)
                .unwrap_or_default()
                .to_string_lossy(),
        );
    }
    exit::install_hooks();
    let arguments = Arguments::parse();
    // Each host takes four descriptors.
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    _ = rustix::process::setrlimit(
        rustix::process::Resource::Nofile,
        rustix::process::Rlimit {
            current: limit
                .current
                .max(limit.maximum.map(|most| most.min(10_240))),
            ..limit
        },
    );
    // The screen has the main thread to itself. The hosts share one more: with two, they mostly wake each other.
    let result = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .map_err(|error| system_error("cannot start the runtime", error))
        .and_then(|runtime| {
            let result = runtime.block_on(run(arguments));
            runtime.shutdown_timeout(std::time::Duration::from_millis(500));
            result
        });
    let verdict = Verdict::of(result);
    debug_log::report_failure();
    if let Some(message) = verdict.message {
        say(message);
    }
    verdict.status.into()
}

async fn run(
    Arguments {
        hosts,
        command,
        options,
    }: Arguments,
) -> Result<Status> {
    if let (Some(_), Some(host)) = (&command, hosts.first()) {
        return Err(usage_error(format!(
            "hosts go after the subcommand, as in: hpctop jobs {host}"
        )));
    }
    options::check(&options, command.as_ref())?;
    signals::survive_the_file_size_limit()?;

    match &command {
        Some(Command::Completions { shell }) => return manual::completions(*shell),
        Some(Command::Man) => return manual::man_page(),
        Some(_) => signals::announce_suspensions()?,
        None => {}
    }
    let setup = Setup::new(options, matches!(command, Some(Command::Init(_))))?;
    let whose = if setup.options.all {
        Whose::Everyone
    } else {
        Whose::Mine
    };
    match command {
        None => dashboard::run(setup, &hosts).await,
        Some(Command::Jobs(listing)) => list::run(&setup, &listing, Topic::Jobs(whose)).await,
        Some(Command::Nodes(listing)) => list::run(&setup, &listing, Topic::Nodes).await,
        Some(Command::Gpus(search)) if search.free.is_some() => free::run(&setup, &search).await,
        Some(Command::Gpus(gpus)) => list::run(&setup, &gpus.listing, Topic::Gpus).await,
        Some(Command::Quotas(listing)) => list::run(&setup, &listing, Topic::Quotas).await,
        Some(Command::Queues(listing)) => list::run(&setup, &listing, Topic::Queues).await,
        Some(Command::History { listing, since }) => {
            list::run(&setup, &listing, Topic::History(since.as_secs(), whose)).await
        }
        Some(Command::Cancel(arguments)) => act::run(&setup, Action::Cancel, &arguments).await,
        Some(Command::Hold(arguments)) => act::run(&setup, Action::Hold, &arguments).await,
        Some(Command::Release(arguments)) => act::run(&setup, Action::Release, &arguments).await,
        Some(Command::Wait { jobs, timeout }) => wait::run(&setup, &jobs, timeout).await,
        Some(Command::Doctor(hosts)) => doctor::run(&setup, &hosts.names).await,
        Some(Command::Init(hosts)) => init::run(&setup, &hosts.names).await,
        Some(Command::HostNames | Command::Completions { .. } | Command::Man) => {
            manual::host_names(&setup)
        }
    }
}

/// The config file, with the options laid over it.
struct Setup {
    config: Config,
    options: Options,
    filter: Filter,
}

impl Setup {
    /// `fresh` leaves the config file unread, for `init` to write it.
    fn new(options: Options, fresh: bool) -> Result<Self> {
        let mut config = match fresh {
            true => Config {
                path: options.config.clone().unwrap_or_else(Config::default_path),
                ..Config::default()
            },
            false => Config::load(options.config.as_deref(), &scheduler::names())?,
        };
        config.read_only |= options.read_only;
        config.ascii = options.ascii.then_some(true).or(config.ascii);
        config.ssh_config = options.ssh_config.clone().or(config.ssh_config);
        if let Some(file) = config
            .ssh_config
            .as_ref()
            .filter(|file| !options.demo && !file.exists() && file.as_os_str() != "none")
        {
            let error = usage_error(format!("the SSH config {} does not exist", file.display()));
            return Err(error.suggestion("Check -F or `ssh_config`"));
        }
        if let Some(name) = &options.theme {
            config.theme = Theme::find(name, &config.path).map_err(usage_error)?;
        }
        if options.demo {
            config.hosts = demo::hosts();
        }
        for (name, text) in &config.filters {
            Filter::parse(text, &[])
                .map_err(usage_error)
                .wrap_err_with(|| format!("{}: the filter `{name}`", config.path.display()))?;
        }
        let filter = Filter::parse(
            options.filter.as_deref().unwrap_or_default(),
            &config.filters,
        )
        .map_err(usage_error)
        .wrap_err("--filter")?;
        if let Some(path) = &options.debug_log {
            debug_log::start(path)?;
        }
        Ok(Self {
            config,
            options,
            filter,
        })
    }

    fn hosts(&self, names: &[String]) -> Result<Vec<Host>> {
        let mut hosts = self.config.select(names).map_err(usage_error)?;
        self.refuse_job_ids(&hosts)?;

        for host in &mut hosts {
            if self.options.demo {
                one_of("demo host", &host.name, &self.config.hosts, |host| {
                    &host.name
                })
                .map_err(usage_error)?;
            }
            if self.options.on_demand {
                host.connect = Connect::OnDemand;
            }
        }
        Ok(hosts)
    }

    /// ssh would read `33` as the address 0.0.0.33, and `16.5` as 16.0.0.5.
    fn refuse_job_ids(&self, hosts: &[Host]) -> Result<()> {
        let looks_like_a_job = |name: &&String| {
            let is_numeric = name
                .chars()
                .all(|c| c.is_ascii_digit() || "._+-:%".contains(c));
            is_numeric && name.parse::<std::net::IpAddr>().is_err()
        };
        let is_known = |name: &String| {
            self.config.hosts.iter().any(|host| host.name == *name)
                || init::ssh_aliases(self).contains(name)
        };

        match hosts
            .iter()
            .map(|host| &host.name)
            .filter(looks_like_a_job)
            .find(|name| !is_known(name))
        {
            None => Ok(()),
            Some(name) => Err(usage_error(format!(
                "{name} is neither a configured host nor an SSH alias"
            ))
            .suggestion(format!("To list the job {name}, use: --filter id:{name}"))),
        }
    }

    /// A subcommand wakes an on-demand host only when it is named.
    fn awake_hosts(&self, names: &[String]) -> Result<Vec<Host>> {
        let (asleep, awake): (Vec<_>, Vec<_>) = self
            .hosts(names)?
            .into_iter()
            .partition(|host| names.is_empty() && host.connect == Connect::OnDemand);
        if !asleep.is_empty() {
            say(format!(
                "left out, as on demand: {}. Name a host to contact it",
                asleep
                    .iter()
                    .map(|host| host.name.as_str())
                    .collect::<Vec<_>>()
                    .join(", ")
            ));
        }
        Ok(awake)
    }

    fn context(&self, prompter: Option<Prompter>) -> Context {
        let mut context = Context::new(Connector::new(self.config.ssh_config.clone(), prompter));
        context.user = self.options.user.as_deref().map(Into::into);
        context.interval = self.options.interval;
        if self.options.demo {
            context.simulation = Some(Box::new(demo::connect));
        }
        context
    }
}
