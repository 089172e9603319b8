//! Runs a version command, and finds out which scheduler answered. One name, such as `qstat`, may
//! be any of several programs.

use super::{KINDS, SchedulerKind, VersionAnswer};
use crate::{
    model::Text,
    source::Error,
    transport::{Command, Output, Shell, quote},
};

const MAX_ANSWER_BYTES: usize = 1 << 20;
/// The shell's exit status for a command that does not exist.
const NOT_FOUND: i32 = 127;

#[derive(Debug, Clone, PartialEq)]
pub enum Version {
    Known(&'static dyn SchedulerKind, Text),
    /// There is no such tool, or it is known to stand for no scheduler.
    Absent,
    /// The tool is there, and did not give a version.
    Failed(Error),
}

impl Version {
    fn is_refusal(&self) -> bool {
        matches!(self, Self::Failed(Error::Refused(_)))
    }
}

/// The version command of one or more kinds of scheduler.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct VersionCommand(&'static str);

impl VersionCommand {
    pub fn of(kind: &dyn SchedulerKind) -> Self {
        Self(kind.version_command())
    }

    /// A quick failure gets a second try at once, and then the spare command has one.
    pub async fn run(self, shell: &Shell) -> Version {
        let mut version = self.ask(shell, self.script()).await;
        if version.is_refusal() {
            version = self.ask(shell, self.script()).await;
        }

        if version.is_refusal()
            && let Some(spare) = self.spare()
            && let known @ Version::Known(..) = spare.ask(shell, spare.script()).await
        {
            return known;
        }
        version
    }

    fn spare(self) -> Option<Self> {
        let mut kinds = KINDS.iter().filter(|&&kind| Self::of(kind) == self);
        kinds.find_map(|kind| kind.spare_version_command().map(Self))
    }

    fn is_of(self, kind: &dyn SchedulerKind) -> bool {
        kind.version_command() == self.0 || kind.spare_version_command() == Some(self.0)
    }

    /// Runs it in a login shell, after the line `setup`.
    pub async fn run_after(self, setup: &str, shell: &Shell) -> Version {
        // What a profile prints may lack its newline, so both streams get one.
        let script = format!(
            "{setup} >/dev/null 2>&1 || exit {NOT_FOUND}\necho; echo >&2; {}",
            self.script()
        );
        let in_login_shell = format!("bash -lc {}", quote(&script));

        self.ask(shell, in_login_shell).await
    }

    fn tool(self) -> &'static str {
        self.0.split(' ').next().unwrap_or(self.0)
    }

    fn script(self) -> String {
        let mut steps = vec![format!(
            "command -v {} >/dev/null || exit {NOT_FOUND}",
            self.tool()
        )];
        for variable in required_variables() {
            steps.push(format!(
                r#"[ -z "${variable}" ] || echo {}"#,
                marker(variable)
            ));
        }
        steps.push(format!("exec {}", self.0));

        steps.join("; ")
    }

    async fn ask(self, shell: &Shell, script: String) -> Version {
        match shell.run(Command::new(script).cap(MAX_ANSWER_BYTES)).await {
            Ok(output) => self.parse(&output),
            Err(error) => Version::Failed(Error::unanswered(self.0, error)),
        }
    }

    fn parse(self, output: &Output) -> Version {
        let (output, set_variables) = take_markers(output);
        let answer = VersionAnswer {
            tool: self.tool(),
            text: format!("{}\n{}", output.text(), output.stderr),
            set_variables,
        };

        if !output.was_killed()
            && let Some((kind, version)) = self.recognise(&answer.text)
        {
            let lacks_its_variable = kind
                .required_variable()
                .is_some_and(|variable| !answer.set_variables.contains(&variable));
            if lacks_its_variable {
                return Version::Absent;
            }
            if output.status == 0 || kind.version_command_may_fail() {
                return Version::Known(kind, version.into());
            }
        }

        let is_missing = output.status == NOT_FOUND && answer.text.trim().is_empty();
        if is_missing || KINDS.iter().any(|kind| kind.explains_away(&answer)) {
            return Version::Absent;
        }

        let why = format!("{} names no scheduler: {}", self.0, output.complaint());
        Version::Failed(Error::Refused(why))
    }

    /// The scheduler that `text` names first, and its version.
    fn recognise(self, text: &str) -> Option<(&'static dyn SchedulerKind, &str)> {
        // A wrapper may print the site's news before the version.
        for line in text.lines() {
            for &kind in KINDS {
                if self.is_of(kind)
                    && let Some(version) = kind.version_in(line.trim())
                {
                    return Some((kind, version));
                }
            }
        }
        None
    }
}

fn required_variables() -> impl Iterator<Item = &'static str> {
    KINDS.iter().filter_map(|kind| kind.required_variable())
}

/// What the script prints, before the tool's own words, if `variable` is set.
fn marker(variable: &str) -> String {
    format!("hpctop: {variable} is set")
}

/// The tool's own output, and the variables whose markers came with it.
fn take_markers(output: &Output) -> (Output, Vec<&'static str>) {
    let mut stdout = output.text().into_owned();
    let mut set_variables = Vec::new();
    for variable in required_variables() {
        let marker = marker(variable);
        if stdout.contains(&marker) {
            set_variables.push(variable);
            stdout = stdout.replace(&marker, "");
        }
    }

    let own = Output {
        stdout: stdout.into(),
        ..output.clone()
    };
    (own, set_variables)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SQUEUE: VersionCommand = VersionCommand("squeue --version");
    const QSTAT: VersionCommand = VersionCommand("qstat --version");

    fn kind(name: &str) -> &'static dyn SchedulerKind {
        *KINDS.iter().find(|kind| kind.name() == name).unwrap()
    }

    fn parse(command: VersionCommand, status: i32, stdout: &str) -> Version {
        command.parse(&Output {
            status,
            stdout: stdout.into(),
            ..Output::default()
        })
    }

    #[test]
    fn each_qstat_is_told_from_the_others() {
        let known = [
            (0, "Version: 6.1.3.h5", "torque", "6.1.3.h5"),
            (0, "version: 2.5.12", "torque", "2.5.12"),
            (
                0,
                "News\npbs_version = PBSPro_11.3.0.121723",
                "pbs",
                "PBSPro_11.3.0.121723",
            ),
            (
                1,
                "hpctop: SGE_ROOT is set\nOCS 9.0.10",
                "sge",
                "OCS 9.0.10",
            ),
        ];
        for (status, said, name, version) in known {
            assert_eq!(
                parse(QSTAT, status, said),
                Version::Known(kind(name), version.into())
            );
        }

        let no_root = "critical error: Please set the environment variable SGE_ROOT.";
        let debians = "error: unable to read qmaster name: qmaster hostname in \
            \"/var/lib/gridengine/default/common/act_qmaster\" has zero length";
        for (status, said) in [
            (1, "SGE 8.1.9"),
            (1, no_root),
            (1, debians),
            (2, "Unknown option: version"),
            (127, ""),
        ] {
            assert_eq!(parse(QSTAT, status, said), Version::Absent, "{said}");
        }
    }

    #[test]
    fn a_tool_that_is_there_and_does_not_say_has_failed() {
        let news = "slurm is upgraded on Monday\nslurm-wlm 22.05.8\n";
        assert_eq!(
            parse(SQUEUE, 0, news),
            Version::Known(kind("slurm"), "22.05.8".into())
        );

        for (status, said) in [
            (1, ""),
            (0, ""),
            (137, "slurm 2"),
            (127, "libslurm.so: cannot open shared object"),
        ] {
            assert!(
                matches!(parse(SQUEUE, status, said), Version::Failed(_)),
                "{status} {said}"
            );
        }
    }
}
