//! Asks `squeue` and `qstat` whose they are. `qstat` is five different programs.

use crate::source::Error;
use crate::{
    config::SchedulerKind,
    model::Text,
    transport::{Command, Output, Shell, quote},
};

/// Printed before the tool's own words.
const HAS_CELL: &str = "hpctop: SGE_ROOT is set";
const GRID_ENGINES: [&str; 7] = ["SGE", "GE", "OGS/GE", "UGE", "AGE", "OCS", "GCS"];

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tool {
    Squeue,
    Qstat,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Version {
    Known(SchedulerKind, Text),
    /// There is no such tool, or it is known to stand for no scheduler.
    Absent,
    /// It is there, and did not say.
    Failed(Error),
}

impl Tool {
    pub fn of(kind: SchedulerKind) -> Self {
        if kind == SchedulerKind::Slurm {
            Self::Squeue
        } else {
            Self::Qstat
        }
    }

    fn script(self) -> String {
        format!(
            r#"command -v {self} >/dev/null || exit 127; [ -z "$SGE_ROOT" ] || echo {HAS_CELL}; exec {self} --version"#
        )
    }

    /// A quick failure gets a second try at once.
    pub async fn version(self, shell: &Shell) -> Version {
        match self.ask(shell, self.script()).await {
            Version::Failed(Error::Refused(_)) => self.ask(shell, self.script()).await,
            version => version,
        }
    }

    pub async fn version_after(self, setup: &str, shell: &Shell) -> Version {
        // What a profile prints may lack its newline.
        let script = format!(
            "{setup} >/dev/null 2>&1 || exit 127\necho; echo >&2; {}",
            self.script()
        );
        self.ask(shell, format!("bash -lc {}", quote(&script)))
            .await
    }

    async fn ask(self, shell: &Shell, script: String) -> Version {
        match shell.run(Command::new(script).cap(1 << 20)).await {
            Ok(output) => self.parse(&output),
            Err(error) => Version::Failed(Error::unanswered(&format!("{self} --version"), error)),
        }
    }

    fn parse(self, output: &Output) -> Version {
        let has_cell = output.text().contains(HAS_CELL);
        let own = Output {
            stdout: output.text().replace(HAS_CELL, "").into(),
            ..output.clone()
        };
        let said = format!("{}\n{}", own.text(), own.stderr);

        // A wrapper may print the site's news first.
        let known = said.lines().find_map(|line| self.parse_line(line.trim()));
        match known {
            _ if own.was_killed() => {}
            // Debian's qstat answers without a cell, too. Any Grid Engine follows its name with a usage error.
            Some((SchedulerKind::Sge, _)) if !has_cell => return Version::Absent,
            Some((kind, version)) if own.status == 0 || kind == SchedulerKind::Sge => {
                return Version::Known(kind, version.into());
            }
            _ => {}
        }

        let is_missing = own.status == 127 && said.trim().is_empty();
        let is_slurms_wrapper = self == Self::Qstat && said.contains("Unknown option: version");
        let lacks_a_cell = !has_cell
            && ["SGE_ROOT", "act_qmaster"]
                .iter()
                .any(|sign| said.contains(sign));
        if is_missing || is_slurms_wrapper || lacks_a_cell {
            return Version::Absent;
        }
        Version::Failed(Error::Refused(format!(
            "{self} --version names no scheduler: {}",
            own.complaint()
        )))
    }

    fn parse_line(self, line: &str) -> Option<(SchedulerKind, &str)> {
        let (word, rest) = line.split_once(' ')?;
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        match (self, word) {
            (Self::Squeue, _) if word.starts_with("slurm") && is_number => {
                Some((SchedulerKind::Slurm, rest.split(' ').next()?))
            }
            (Self::Qstat, "Version:" | "version:") => Some((SchedulerKind::Torque, rest)),
            (Self::Qstat, "pbs_version") => {
                Some((SchedulerKind::Pbs, rest.trim_start_matches("= ")))
            }
            (Self::Qstat, _) if GRID_ENGINES.contains(&word) && is_number => {
                Some((SchedulerKind::Sge, line))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use SchedulerKind::{Pbs, Sge, Slurm, Torque};

    fn parse(tool: Tool, status: i32, stdout: &str) -> Version {
        tool.parse(&Output {
            status,
            stdout: stdout.into(),
            ..Output::default()
        })
    }

    #[test]
    fn each_qstat_is_told_from_the_others() {
        let known = [
            (0, "Version: 6.1.3.h5", Torque, "6.1.3.h5"),
            (0, "version: 2.5.12", Torque, "2.5.12"),
            (
                0,
                "News\npbs_version = PBSPro_11.3.0.121723",
                Pbs,
                "PBSPro_11.3.0.121723",
            ),
            (1, &format!("{HAS_CELL}\nOCS 9.0.10"), Sge, "OCS 9.0.10"),
        ];
        for (status, said, kind, version) in known {
            assert_eq!(
                parse(Tool::Qstat, status, said),
                Version::Known(kind, version.into())
            );
        }

        let no_root = "critical error: Please set the environment variable SGE_ROOT.";
        let debians = "error: unable to read qmaster name: qmaster hostname in \"/var/lib/gridengine/default/common/act_qmaster\" has zero length";
        for (status, said) in [
            (1, "SGE 8.1.9"),
            (1, no_root),
            (1, debians),
            (2, "Unknown option: version"),
            (127, ""),
        ] {
            assert_eq!(parse(Tool::Qstat, status, said), Version::Absent, "{said}");
        }
    }

    #[test]
    fn a_tool_that_is_there_and_does_not_say_has_failed() {
        let news = "slurm is upgraded on Monday\nslurm-wlm 22.05.8\n";
        assert_eq!(
            parse(Tool::Squeue, 0, news),
            Version::Known(Slurm, "22.05.8".into())
        );

        for (status, said) in [
            (1, ""),
            (0, ""),
            (137, "slurm 2"),
            (127, "libslurm.so: cannot open shared object"),
        ] {
            assert!(
                matches!(parse(Tool::Squeue, status, said), Version::Failed(_)),
                "{status} {said}"
            );
        }
    }
}
