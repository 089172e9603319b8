//! Runs the real binary in a home directory of its own.

// Each test program uses its own part of this.
#![allow(dead_code, unused_imports)]

pub mod load;
pub mod lost_answer;
mod site;
mod terminal;

pub use site::{SLURM, Site};
pub use terminal::Terminal;

use serde_json::Value;
use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

pub const BINARY: &str = env!("CARGO_BIN_EXE_hpctop");
/// Only there to end a test that has failed. No test measures speed.
pub const PATIENCE: Duration = Duration::from_secs(150);

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The config in `docs/recipes.md` that holds `words`.
#[track_caller]
pub fn recipe(words: &str) -> String {
    let page = fs::read_to_string(repository("docs/recipes.md")).unwrap();
    let blocks = page.split("```toml\n").skip(1);
    let mut recipes = blocks.map(|rest| rest.split("```").next().unwrap());

    let found = recipes.find(|recipe| recipe.contains(words));
    found.expect("such a recipe").to_owned()
}

pub fn eventually(mut done: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !done() {
        if began.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    true
}

#[track_caller]
pub fn until(what: &str, done: impl FnMut() -> bool) {
    assert!(eventually(done), "never happened: {what}");
}

/// The trimmed output of a bash script that must succeed.
#[track_caller]
pub fn sh(script: &str) -> String {
    let output = Command::new("bash")
        .args(["-ec", script])
        .current_dir("/")
        .stdin(Stdio::null())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{script}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

pub fn write_program(path: &Path, script: &str) {
    // A child writes it: a file that this process holds open while another test forks cannot be run.
    let path = shlex::try_quote(path.to_str().unwrap()).unwrap();
    let text = format!("#!/bin/sh\n{script}\n");
    sh(&format!(
        "rm -f {path}; printf %s {} >{path}; chmod 755 {path}",
        shlex::try_quote(&text).unwrap()
    ));
}

/// Puts the nvidia-smi stand-in in `folder`, with a copy of a scenario.
pub fn install_nvidia(folder: &Path, scenario: &str) {
    let (tool, sample) = (
        repository("tests/lab/nvidia-smi"),
        repository(&format!("tests/samples/nvidia-made/{scenario}")),
    );
    sh(&format!(
        "cd {folder:?}; rm -rf nvidia; cp {tool:?} .; cp -r {sample:?} nvidia; chmod -R a+rX,u+w nvidia nvidia-smi"
    ));
}

/// Puts the PBS stand-in in `folder`.
pub fn install_pbs(folder: &Path, sample: &str) {
    sh(&format!(
        "{:?} install {:?} {folder:?}",
        repository("tests/lab/pbs"),
        repository(&format!("tests/samples/{sample}"))
    ));
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn expect(self, status: i32, words: &str) -> Self {
        assert!(
            self.status == status && (self.stdout.contains(words) || self.stderr.contains(words)),
            "wanted {status} and {words:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn rows(&self) -> Rows {
        let report: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:#?}"));
        Rows(
            report
                .as_object()
                .unwrap()
                .values()
                .nth(1)
                .unwrap()
                .as_array()
                .unwrap()
                .clone(),
        )
    }
}

/// The list of a JSON report.
#[derive(Debug)]
pub struct Rows(pub Vec<Value>);

impl Rows {
    /// The named fields of each row, as one line.
    pub fn lines(&self, fields: &str) -> Vec<String> {
        fn plain(value: &Value) -> String {
            match value {
                Value::String(text) => text.clone(),
                Value::Array(items) => format!(
                    "[{}]",
                    items.iter().map(plain).collect::<Vec<_>>().join(",")
                ),
                other => other.to_string(),
            }
        }
        let line = |row: &Value| {
            fields
                .split(' ')
                .map(|field| plain(row.get(field).expect(field)))
                .collect::<Vec<_>>()
                .join(" ")
        };
        self.0.iter().map(line).collect()
    }

    #[track_caller]
    pub fn have(&self, fields: &str, wanted: &[&str]) {
        let lines = self.lines(fields);
        wanted.iter().for_each(|line| {
            assert!(
                lines.iter().any(|found| found == line),
                "no {line:?} in {lines:#?}"
            )
        });
    }
}

pub struct Home {
    folder: tempfile::TempDir,
    pub variables: Vec<(&'static str, String)>,
}

impl Home {
    /// Its `bin` comes first on the PATH, and hides any real ssh and nvidia-smi.
    pub fn new() -> Self {
        let home = Self::with_ssh();
        home.program("ssh", "echo 'the tests reach no host' >&2; exit 255");
        home
    }

    pub fn with_ssh() -> Self {
        let home = Self::bare();
        fs::create_dir(home.path("bin")).unwrap();
        install_nvidia(&home.path("bin"), "no-devices");
        home
    }

    /// It hides nothing, so it needs a PATH of its own.
    pub fn bare() -> Self {
        // Short, as socket paths are.
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        let path = folder.path().to_str().unwrap().to_owned();
        let variables = vec![
            ("PATH", format!("{path}/bin:/usr/local/bin:/usr/bin:/bin")),
            ("XDG_RUNTIME_DIR", path.clone()),
            ("HOME", path),
            ("TERM", "xterm-256color".to_owned()),
            ("LANG", "C.UTF-8".to_owned()),
            ("TZ", "UTC".to_owned()),
        ];
        Self { folder, variables }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// In one step, so that a program that polls the file never finds it empty.
    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path("draft"), text).unwrap();
        fs::rename(self.path("draft"), self.path(name)).unwrap();
    }

    /// Empty if it is not there.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn configure(&self, text: &str) {
        self.write(".config/hpctop/config.toml", text);
    }

    /// One host, `here`, that is this machine and enters no compute node. The inspector is off
    /// until `i` is pressed, and so is the polling of what jobs use. Both send commands and show
    /// words at moments of their own.
    pub fn configure_local(&self, scheduler: &str, more: &str) {
        self.configure(&format!(
            "inspector = false\n[[host]]\nname = 'here'\nssh = 'local'\ngpu_nodes = 'none'\n\
             poll_usage = false\nscheduler = '{scheduler}'\n{more}"
        ));
    }

    pub fn program(&self, name: &str, script: &str) {
        write_program(&self.path("bin").join(name), script);
    }

    /// With no terminal, even if the tests have one.
    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", script])
            .env_clear()
            .envs(self.variables.clone())
            .env("HPCTOP", BINARY);
        command
            .current_dir(self.path(""))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// `$HPCTOP` is the binary.
    pub fn script(&self, script: &str) -> Run {
        Run::from(self.command(script).output().unwrap())
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.script(&format!("exec \"$HPCTOP\" {arguments}"))
    }

    /// A listing that must succeed.
    #[track_caller]
    pub fn list(&self, arguments: &str) -> Rows {
        self.run(&format!("{arguments} --format json"))
            .expect(0, "\"errors\": []")
            .rows()
    }

    pub fn open(&self, arguments: &str) -> Terminal {
        self.in_terminal(&format!("exec \"$HPCTOP\" {arguments}"))
    }

    pub fn in_terminal(&self, script: &str) -> Terminal {
        let mut command = portable_pty::CommandBuilder::new("/bin/bash");
        command.args(["-c", script]);
        command.env_clear();
        command.cwd(self.path(""));
        command.env("HPCTOP", BINARY);
        self.variables
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        Terminal::new(command)
    }
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("output is UTF-8");
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}
