//! A shell or a command of the user's, ready to run: in a job, on a host, or on this machine.

mod new_job;
mod progress;
mod waiting;
mod way_in;

pub use new_job::Start;

use super::{Session, Whose};
use crate::{
    model::Text,
    source::{HostInfo, demo},
    transport::{
        Entrance, Outcome, Program, Route, Shell, Streams, Visit, WeakShell, visit::ENTRY_PATIENCE,
    },
};
use futures_util::FutureExt;
use new_job::NewJob;
use std::{
    fmt, io,
    path::{Path, PathBuf},
    pin::pin,
    sync::Arc,
    time::Duration,
};
use tokio::task::coop::unconstrained;
use way_in::WayIn;

/// How long a dashboard's next listing is waited for.
const NEXT_LISTING: Duration = Duration::from_secs(3);

/// What a shell gives for a program that a signal has ended.
const BROKEN_PIPE: u8 = 141;
const HUNG_UP: u8 = 129;
const KILLED: u8 = 137;
const TERMINATED: u8 = 143;

const NO_SESSION: &str = "the host allows no second session on this connection (MaxSessions), \
                          and hpctop's polling has the first";

#[derive(Clone)]
pub struct Launch {
    visit: Arc<Visit>,
    /// The host's shell, in which captured programs run.
    shell: Option<WeakShell>,
    /// `None` outside a job.
    way_in: Option<WayIn>,
    /// `None` unless the program submits an interactive job. Such a one always has the terminal.
    new_job: Option<NewJob>,
}

/// Why there is no status of the program's own.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum LaunchError {
    /// It was never started.
    #[error("{0}")]
    NoWayIn(String),
    #[error("{0}")]
    JobEnded(String),
    /// The new job was taken out of the queue before it started.
    #[error("job {0} was withdrawn")]
    Withdrawn(Text),
    /// It may have run.
    #[error("{0}")]
    Lost(String),
}

impl Launch {
    /// Whether a program ends with `status` when its job does. A shell ignores the scheduler's TERM,
    /// and is then hung up on.
    pub fn is_cut_off(status: u8) -> bool {
        matches!(status, HUNG_UP | KILLED | TERMINATED)
    }

    /// On this machine, in hpctop's own directory.
    pub fn local(program: Program) -> Self {
        Self::outside_a_job(Route::Local, None, None, program)
    }

    /// On the host itself, with no new login, in `directory` or else at home.
    pub fn on_host(about: &HostInfo, directory: Option<&Path>, program: Program) -> Self {
        if about.is_simulated {
            let canned = demo::shell(&about.hostname, directory, None, &program);
            return Self::local(canned);
        }

        // A login shell reads the profiles itself.
        let login_pid = about.shell_pid.filter(|_| program != Program::Shell);
        let directory = match directory {
            None if about.route == Route::Local => std::env::home_dir(),
            _ => directory.map(Path::to_owned),
        };
        Self::outside_a_job(about.route.clone(), login_pid, directory, program)
    }

    fn outside_a_job(
        route: Route,
        login_pid: Option<u32>,
        directory: Option<PathBuf>,
        program: Program,
    ) -> Self {
        let visit = Visit {
            route,
            login_pid,
            job: None,
            directory,
            program,
        };

        Self {
            visit: Arc::new(visit),
            shell: None,
            way_in: None,
            new_job: None,
        }
    }

    /// Runs the program once at most, and gives its status. It ends with its job, as long as the
    /// host is polled meanwhile. Dropping the future ends it too.
    pub async fn run(self, streams: Streams) -> Result<u8, LaunchError> {
        let next_listing = async { tokio::time::sleep(NEXT_LISTING).await };
        self.run_and_check(streams, next_listing).await
    }

    /// If the program seems to have been cut off, the listing that comes with `news` says whether
    /// its job has ended.
    async fn run_and_check(
        &self,
        streams: Streams,
        news: impl Future<Output = ()>,
    ) -> Result<u8, LaunchError> {
        if let Some(new_job) = &self.new_job {
            return new_job.run(self).await;
        }
        let Some(way_in) = &self.way_in else {
            return status_of(self.attempt(&Entrance::Here, &streams).await);
        };

        let mut job_end = pin!(way_in.job_end());
        let result = tokio::select! {
            result = way_in.try_each(self, &streams) => result,
            ended = &mut job_end => return Err(ended),
        };
        let seems_cut_off = match &result {
            Ok(status) => Self::is_cut_off(*status),
            Err(error) => matches!(error, LaunchError::Lost(_)),
        };
        if !seems_cut_off {
            return result;
        }

        tokio::select! {
            ended = &mut job_end => Err(ended),
            () = news => unconstrained(job_end).now_or_never().map_or(result, Err),
        }
    }

    async fn attempt(&self, entrance: &Entrance, streams: &Streams) -> io::Result<Outcome> {
        let shell = self.shell.as_ref().and_then(WeakShell::upgrade);

        match (streams, shell) {
            (Streams::Captured(output), Some(shell)) => {
                Ok(self.visit.capture(entrance, &shell, output).await)
            }
            _ => self.visit.run(entrance, streams).await,
        }
    }
}

fn status_of(outcome: io::Result<Outcome>) -> Result<u8, LaunchError> {
    match outcome {
        Ok(Outcome::Exited(status)) => Ok(status),
        Ok(Outcome::Refused(why)) => Err(LaunchError::NoWayIn(why)),
        Ok(Outcome::NoSession) => Err(LaunchError::NoWayIn(NO_SESSION.to_owned())),
        Ok(Outcome::Silent) => Err(LaunchError::Lost(silence())),
        Ok(Outcome::Lost(why)) => Err(LaunchError::Lost(why)),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(BROKEN_PIPE),
        Err(error) => Err(LaunchError::Lost(format!("cannot run it: {error}"))),
    }
}

fn silence() -> String {
    format!("no answer within {} s", ENTRY_PATIENCE.as_secs())
}

impl Session {
    /// As [`Launch::on_host`], but if it is captured it needs no second session.
    pub fn launch_on_host(&self, directory: Option<&Path>, program: Program) -> Launch {
        Launch {
            shell: self.site.shell().map(Shell::downgrade),
            ..Launch::on_host(&self.site.about, directory, program)
        }
    }

    /// As [`Launch::run`], for a caller whose polls may be far apart.
    pub async fn run(&self, launch: &Launch, streams: Streams) -> Result<u8, LaunchError> {
        let listing = async { _ = self.read_jobs(Whose::Mine).await };
        launch.run_and_check(streams, listing).await
    }
}

impl PartialEq for Launch {
    fn eq(&self, other: &Self) -> bool {
        let entrances = |launch: &Self| Some(launch.way_in.as_ref()?.entrances.clone());

        self.visit == other.visit && entrances(self) == entrances(other)
    }
}

impl fmt::Debug for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.visit.fmt(f)
    }
}
