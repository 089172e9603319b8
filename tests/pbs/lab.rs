//! The two servers, and a user of theirs.

use crate::common::{BINARY, Home, Rows, Run, Terminal, repository, sh, until};
use std::{fs::File, path::PathBuf, process::Command, time::Duration};

/// Owns most of the seeded jobs, and is no operator.
const USER: &str = "labuser1";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Server {
    Torque,
    OpenPbs,
}

pub const SERVERS: [Server; 2] = [Server::Torque, Server::OpenPbs];

impl Server {
    pub fn pick<T>(self, torque: T, openpbs: T) -> T {
        match self {
            Self::Torque => torque,
            Self::OpenPbs => openpbs,
        }
    }

    /// The option of `qsub` that makes an array of these tasks.
    pub fn array(self, tasks: &str) -> String {
        format!("{} {tasks}", self.pick("-t", "-J"))
    }

    /// The name of its script in `tests/lab`, and of its folder.
    fn name(self) -> &'static str {
        self.pick("torque", "openpbs")
    }

    pub fn folder(self) -> PathBuf {
        let labs = std::env::var("LAB_DIR").unwrap_or("/tmp/hpclab".to_owned());
        PathBuf::from(labs).join(self.name())
    }

    /// The folder of its clients.
    fn tools(self) -> String {
        self.folder().join("bin").display().to_string()
    }

    /// The command that gives its script a verb.
    fn control(self, verb: &str) -> String {
        let script = repository(&format!("tests/lab/{}", self.name()));
        format!("{script:?} {verb} >/dev/null")
    }

    /// The tests share the server, so this waits until no other test has a user of it.
    pub fn user(self) -> User {
        let turn = File::open(self.folder().join("configured")).unwrap_or_else(|_| {
            panic!("the {self:?} lab is not up: see tests/lab/README.md");
        });
        turn.lock().unwrap();

        let mut home = Home::new();
        let path = format!(
            "{}:{}:/usr/bin:/bin",
            home.path("bin").display(),
            self.tools()
        );
        home.variables.push(("PATH", path));
        // A real Slurm on this machine must not be found.
        home.program("squeue", "exit 127");
        home.configure_local("auto", "");

        // The user may be unable to enter the folder in which the binary was built.
        let folder = home.path("");
        sh(&format!(
            "cd {folder:?}; chown -R {USER}: .; ln {BINARY:?} hpctop || cp {BINARY:?} hpctop"
        ));

        User {
            home,
            server: self,
            _turn: turn,
        }
    }
}

/// labuser1, whose one host, `here`, is this machine with a server's clients on its PATH.
pub struct User {
    pub home: Home,
    server: Server,
    _turn: File,
}

impl User {
    /// A command that runs the binary as this user.
    fn hpctop(arguments: &str) -> String {
        format!("exec setpriv --reuid {USER} --regid {USER} --init-groups ./hpctop {arguments}")
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.home.script(&Self::hpctop(arguments))
    }

    /// A listing that must succeed.
    #[track_caller]
    pub fn list(&self, arguments: &str) -> Rows {
        self.run(&format!("{arguments} --format json"))
            .expect(0, "\"errors\": []")
            .rows()
    }

    pub fn open(&self, arguments: &str) -> Terminal {
        self.home.in_terminal(&Self::hpctop(arguments))
    }

    /// Runs a script as this user, in the test's folder.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let script = format!("cd {:?}; {script}", self.home.path(""));
        let script = shlex::try_quote(&script).unwrap();

        self.as_root(&format!("runuser -u {USER} -- bash -ec {script}"))
    }

    /// Runs a script as the server's manager.
    #[track_caller]
    pub fn as_root(&self, script: &str) -> String {
        sh(&self.with_tools(script))
    }

    fn with_tools(&self, script: &str) -> String {
        format!("PATH={}:$PATH; {script}", self.server.tools())
    }

    /// Has the manager run `script` when the result is dropped, even if the test fails.
    pub fn undo(&self, script: &str) -> Undo {
        Undo(self.with_tools(script))
    }

    /// Gives `qmgr` the command `change` now, and `back` when the result is dropped.
    #[track_caller]
    pub fn configure_server(&self, change: &str, back: &str) -> Undo {
        let qmgr = |command| format!("qmgr -c {}", shlex::try_quote(command).unwrap());

        let undo = self.undo(&qmgr(back));
        self.as_root(&qmgr(change));
        undo
    }

    /// Stops the server until the result is dropped.
    pub fn stop_server(&self) -> Undo {
        let undo = self.undo(&self.server.control("up"));
        sh(&self.server.control("stop"));
        undo
    }

    /// Submits `NAME.sh`, which runs `body`, from the test's folder.
    #[track_caller]
    pub fn submit(&self, name: &str, options: &str, body: &str) -> Job {
        self.home
            .write(&format!("{name}.sh"), format!("#!/bin/sh\n{body}\n"));

        // Without -f, OpenPBS's qsub leaves a daemon behind.
        let qsub = self.server.pick("qsub", "qsub -f");
        let id = self.sh(&format!("{qsub} -j oe -N {name} {options} {name}.sh"));

        self.adopt(&id)
    }

    /// Makes a job the test's own, however it was submitted.
    pub fn adopt(&self, id: &str) -> Job {
        // Without force, OpenPBS keeps a running job until it has tried to deliver its log.
        let qdel = self.server.pick("qdel", "qdel -W force");

        Job {
            _cancel: self.undo(&format!("{qdel} '{id}'")),
            id: id.to_owned(),
        }
    }

    /// The server's whole record of a job or task, with an attribute on each line.
    #[track_caller]
    pub fn record(&self, id: &str) -> String {
        let qstat = self.server.pick("qstat -f -1", "qstat -f -w -x");
        let listing = self.sh(&format!("{qstat} '{id}' | cat -v"));

        // Given an array's id, TORQUE lists every job.
        let heading = format!("Job Id: {id}\n");
        let mut records = listing.split("\n\n");
        records
            .find(|record| record.starts_with(&heading))
            .unwrap()
            .to_owned()
    }

    #[track_caller]
    pub fn attribute(&self, id: &str, key: &str) -> String {
        let record = self.record(id);
        let start = format!("    {key} = ");

        let value = record.lines().find_map(|line| line.strip_prefix(&start));
        value.unwrap_or_default().to_owned()
    }

    /// Submits a job that runs until it is cancelled, and waits until it or its first task does.
    #[track_caller]
    pub fn start(&self, name: &str, options: &str) -> Job {
        let job = self.submit(name, options, "echo started; exec sleep 3000");
        self.await_state(&job.task(1), "R");
        job
    }

    /// Waits until the server itself gives the job or task one of the states in `letters`.
    #[track_caller]
    pub fn await_state(&self, id: &str, letters: &str) {
        let qstat = self.server.pick("qstat -f", "qstat -f -x");
        let script = format!("{qstat} '{id}' 2>&1 | sed -n 's/^    job_state = //p'");

        until(&format!("{id} in a state of {letters}"), || {
            // Each call to OpenPBS takes one of a few hundred reserved ports for a minute.
            std::thread::sleep(Duration::from_millis(500));

            let state = self.as_root(&script);
            !state.is_empty() && letters.contains(&state)
        });
    }
}

/// Runs a script when dropped, so that a test that fails still leaves the server as it found it.
#[must_use]
pub struct Undo(String);

impl Drop for Undo {
    fn drop(&mut self) {
        _ = Command::new("bash")
            .args(["-c", &self.0])
            .current_dir("/")
            .output();
    }
}

/// A job of the test's own, which is cancelled when dropped.
pub struct Job {
    pub id: String,
    _cancel: Undo,
}

impl Job {
    /// Its id without brackets or server.
    pub fn number(&self) -> &str {
        self.id.split(['[', '.']).next().unwrap()
    }

    /// The id of one task of an array. A plain job stands for its own tasks.
    pub fn task(&self, index: u32) -> String {
        self.id.replace("[]", &format!("[{index}]"))
    }
}
