//! The labs, as the tests reach them apart from hpctop.

use crate::common::{Home, repository, sh, write_program};
use std::{
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

pub fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var("LAB_DIR").unwrap_or("/tmp/hpclab".to_owned())).join(name)
}

/// Runs one of the scripts in `tests/lab`.
pub fn control(script: &str, verb: &str) {
    sh(&format!(
        "{:?} {verb} >/dev/null 2>&1",
        repository(&format!("tests/lab/{script}"))
    ));
}

/// The tests share the servers, so they take turns. Each starts with no stand-ins on any host.
pub fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    assert!(
        path("ssh/config").exists(),
        "the labs are not up: run tests/lab/up as root"
    );
    sh(&format!("rm -rf {:?}/*/*", path("ssh/bin")));
    turn
}

/// A user whose SSH config is `ssh`, then the lab's, and then a closed port for any other name.
pub fn user_with(ssh: &str, hosts: &str) -> Home {
    let (home, lab) = (
        Home::with_ssh(),
        std::fs::read_to_string(path("ssh/config")).unwrap(),
    );
    home.write(
        "ssh_config",
        format!("{ssh}\n{lab}  HostName 127.0.0.21\n  Port 22219\n"),
    );
    // The inspector sends commands and shows words at moments of its own. `i` opens it.
    home.configure(&format!(
        "inspector = false\nssh_config = {:?}\n{hosts}",
        home.path("ssh_config")
    ));
    home
}

pub fn user(hosts: &str) -> Home {
    user_with("", hosts)
}

/// A `[[host]]` that only shows its storage.
pub fn plain(name: &str, more: &str) -> String {
    format!("[[host]]\nname = '{name}'\nscheduler = 'none'\nquotas = '/'\n{more}\n")
}

pub fn stand_in(alias: &str, tool: &str, script: &str) {
    write_program(&path(&format!("ssh/bin/{alias}/{tool}")), script);
}

/// Counts what a server logs from now on.
pub struct Log(PathBuf, usize);

impl Log {
    pub fn of(server: &str) -> Self {
        let file = path(&format!("ssh/{server}.log"));
        Self(file.clone(), std::fs::read(file).unwrap().len())
    }

    fn count(&self, test: impl Fn(&str) -> bool) -> usize {
        String::from_utf8_lossy(&std::fs::read(&self.0).unwrap()[self.1..])
            .lines()
            .filter(|line| test(line))
            .count()
    }

    pub fn logins(&self) -> usize {
        self.count(|line| line.starts_with("Accepted ") && line.contains(" for lab"))
    }

    pub fn failures(&self) -> usize {
        self.count(|line| line.starts_with("Failed keyboard-interactive"))
    }

    pub fn connections(&self) -> usize {
        self.count(|line| line.starts_with("Connection from"))
    }
}

/// Runs a script when dropped, so that a test that fails still leaves the labs as it found them.
pub struct Undo(pub String);

impl Drop for Undo {
    fn drop(&mut self) {
        _ = std::process::Command::new("bash")
            .args(["-c", &self.0])
            .current_dir("/")
            .output();
    }
}

/// `pids` are daemons of the labs.
pub fn freeze(pids: &str) -> Undo {
    let undo = Undo(format!("kill -CONT {pids}"));
    sh(&format!("kill -STOP {pids}"));
    undo
}

/// The processes of a server's open sessions.
pub fn sessions(server: &str) -> String {
    let listener = path(&format!("ssh/{server}.pid"));
    sh(&format!(
        "for monitor in $(pgrep -P $(<{listener:?})); do echo $monitor $(pgrep -P $monitor); done | xargs"
    ))
}

/// The processes that logins to `alias` have started.
pub fn remote_processes(alias: &str) -> String {
    sh(&format!(
        "grep -lszx LAB_HOST={alias} /proc/[0-9]*/environ | cut -d/ -f3 | xargs"
    ))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cluster {
    Slurm(&'static str),
    GridEngine,
}

/// The one with accounting.
pub const SLURM: Cluster = Cluster::Slurm("22.05");
pub const SLURMS: [Cluster; 3] = [Cluster::Slurm("20.11"), SLURM, Cluster::Slurm("24.11")];
pub const CLUSTERS: [Cluster; 4] = [SLURMS[0], SLURMS[1], SLURMS[2], Cluster::GridEngine];

/// A job of the test's own, which is cancelled when dropped.
pub struct Job {
    pub id: String,
    _cancel: Undo,
}

/// Submits as labuser1 to `sibling`, the second cluster behind [`SLURM`]'s login.
pub fn submit_to_sibling(name: &str, options: &str, body: &str) -> Job {
    let body = shlex::try_quote(body).unwrap();
    let submit = format!("sbatch --parsable -M sibling -D /tmp -J {name} {options} --wrap {body}");

    let id = SLURM.run("labuser1", &format!("{submit} | cut -d';' -f1"));
    assert!(id.parse::<u64>().is_ok(), "{name} was not submitted");

    Job {
        _cancel: Undo(format!("scancel -M sibling {id}")),
        id,
    }
}

impl Cluster {
    pub fn folder(self) -> PathBuf {
        match self {
            SLURM => path("slurm"),
            Self::Slurm(release) => path(&format!("slurm-{release}")),
            Self::GridEngine => path("sge"),
        }
    }

    pub fn setup(self) -> String {
        match self {
            Self::Slurm(_) => format!("PATH={}/bin:$PATH", self.folder().display()),
            Self::GridEngine => "module load sge".to_owned(),
        }
    }

    pub fn host(self, name: &str, alias: &str) -> String {
        format!(
            "[[host]]\nname = '{name}'\nssh = '{alias}'\nsetup = '{}'\n",
            self.setup()
        )
    }

    /// labuser1, with this cluster as `lab`.
    pub fn user(self) -> Home {
        user(&self.host("lab", "login"))
    }

    pub fn script(self, user: &str, script: &str) -> String {
        let work = self
            .folder()
            .join(if self == Self::GridEngine {
                "jobs"
            } else {
                "work"
            })
            .join("labuser1");
        let script = format!(
            "{}; cd {work:?}; export SLURM_BITSTR_LEN=0; {script}",
            self.setup()
        );
        format!(
            "runuser -l {user} -s /bin/bash -c {}",
            shlex::try_quote(&script).unwrap()
        )
    }

    #[track_caller]
    pub fn run(self, user: &str, script: &str) -> String {
        sh(&self.script(user, script))
    }

    pub fn pick<T>(self, slurm: T, grid_engine: T) -> T {
        if self == Self::GridEngine {
            grid_engine
        } else {
            slurm
        }
    }

    /// Submits as labuser1. `options` are for Slurm and for Grid Engine.
    pub fn submit(self, name: &str, options: [&str; 2], body: &str) -> Job {
        let submit = self.pick(
            format!("sbatch --parsable -p cpu-preempt -J {name} {}", options[0]),
            format!(
                "qsub -terse -cwd -j y -q all.q,gpu.q -N {name} {} | cut -d. -f1",
                options[1]
            ),
        );
        let id = self.run(
            "labuser1",
            &format!(
                "printf '#!/bin/sh\\n%s\\n' {} | {submit}",
                shlex::try_quote(body).unwrap()
            ),
        );
        assert!(id.parse::<u64>().is_ok(), "{name} was not submitted");
        Job {
            _cancel: Undo(self.script(
                "labuser1",
                &format!("{} {id}", self.pick("scancel", "qdel")),
            )),
            id,
        }
    }

    /// A job that waits for a start time far away.
    pub fn submit_waiting(self, name: &str) -> Job {
        self.submit(
            name,
            ["-b now+30days", "-a $(date -d '+1 year' +%Y%m%d0000)"],
            "true",
        )
    }

    /// The scheduler's own word on a job's state, and on Slurm its reason. Empty once it has left the queue.
    pub fn state(self, id: &str) -> String {
        let list = self.pick(
            "squeue -ah -o '%i %T %r'",
            "qstat -u '*' | awk '{print $1, $5}'",
        );
        self.run("root", &format!("{list} | sed -n 's/^{id} //p'"))
    }
}
