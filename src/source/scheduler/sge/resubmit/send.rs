//! Runs the line of a rerun, and reads its answer.

use super::tasks;
use crate::{
    model::{CommandLine, Submitted, Text, Variables, units::digits},
    source::scheduler::{sge::range::TaskRange, submit, words},
    transport::Shell,
};

/// What is left of a refusal in which nothing said a word.
const SILENT_FAILURE: &str = "exit status";

/// With this in it, even "Unable to run job" is only a warning.
const SIGN_OF_A_JOB: &str = "has been submitted";

/// One of these is in each refusal by `qsub` itself, by the `cd` before it, or by hpctop.
const SIGNS_OF_NO_JOB: [&str; 7] = [
    "Unable to run job",
    "Unable to read",
    "qsub: ERROR",
    "qsub: Unknown option",
    "qsub: invalid option",
    "cd: ",
    "not sent: ",
];

pub async fn run_qsub(shell: &Shell, line: &CommandLine) -> Submitted {
    let script = qsub_with(line.variables()) + line.as_str();
    let has_steps = tasks::has_steps(line.as_str());

    let submitted = if has_steps {
        submit::once_to_its_end(shell, &script, new_id).await
    } else {
        submit::once(shell, &script, new_id).await
    };

    match submitted {
        Submitted::Refused(reason) if may_have_made_a_job(&reason, has_steps) => {
            Submitted::Unknown(format!("its answer names no job: {reason}"))
        }
        submitted => submitted,
    }
}

/// `qsub` always says why it refuses. A line with steps also fails at a later step, or if it finds
/// no id in what a site's wrapper has printed.
fn may_have_made_a_job(refusal: &str, has_steps: bool) -> bool {
    let is_by_qsub = SIGNS_OF_NO_JOB.iter().any(|sign| refusal.contains(sign));

    refusal.starts_with(SILENT_FAILURE)
        || refusal.contains(SIGN_OF_A_JOB)
        || (has_steps && !is_by_qsub)
}

/// Lines after which `qsub`, and no other program, finds `variables` in its environment. `-v` and
/// `-V` take them from there.
pub(super) fn qsub_with(variables: &Variables) -> String {
    if variables.assignments().is_empty() {
        return String::new();
    }

    // Other users can read the arguments of `env`, so it gets only what `export` cannot take, such
    // as the functions of bash.
    let assignments = variables.assignments().iter();
    let (plain, odd): (Vec<_>, Vec<_>) = assignments.partition(|text| has_plain_name(text));
    let (plain, odd) = (words::join(plain), words::join(odd));

    // The programs are found first, as there may be another PATH. `command` lets the shell go on
    // after a variable that it holds read-only.
    format!(
        "hpctop_qsub=$(command -v qsub)\n\
         qsub() (\n\
         set -- \"$(command -v env)\" {odd} \"$hpctop_qsub\" \"$@\"\n\
         command export {plain} >/dev/null 2>&1\n\
         exec \"$@\"\n\
         )\n"
    )
}

fn has_plain_name(assignment: &str) -> bool {
    let name = assignment.split('=').next().unwrap_or_default();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';

    name.chars().all(is_plain) && !name.starts_with(|c: char| c.is_ascii_digit())
}

/// `qsub -terse` prints `16`, or `16.1-20:1` for an array.
pub fn new_id(line: &str) -> Option<Text> {
    let number = match line.split_once('.') {
        Some((number, range)) if range.contains(':') => {
            TaskRange::parse(range)?;
            number
        }
        _ => line,
    };

    digits::<u64>(number).map(|_| number.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{model::TaskSet, source::scheduler::local_shell};

    /// The outcome for the tasks 1, 2 and 5, where these bodies stand in for the tools.
    async fn outcome(qsub: &str, qdel: &str) -> Submitted {
        let cut = tasks::Cut::new(&TaskSet::parse("1,2,5").unwrap(), None, false).unwrap();
        let tools = format!("qsub() {{ {qsub}; }}; qdel() {{ {qdel}; }}; qrls() {{ :; }}");
        let line = CommandLine::new(format!("{tools}; {}", cut.around("qsub", false)));

        run_qsub(&local_shell().await, &line).await
    }

    #[tokio::test]
    async fn a_line_with_steps_is_a_job_or_a_refusal_only_if_that_is_certain() {
        let accepts = "echo 7.1-5:1";
        assert_eq!(outcome(accepts, ":").await, Submitted::Job("7".into()));

        let refuses = "echo Unable to run job: denied >&2; false";
        assert!(matches!(outcome(refuses, ":").await, Submitted::Refused(_)));

        let wrapped = "echo Welcome >&2; echo Your job-array 7.1-5:1 has been submitted";
        let warns = "echo Unable to run job: warning. Your job 7 has been submitted >&2";
        let fails = "echo failed >&2; false";
        for (qsub, qdel) in [(wrapped, ":"), (warns, ":"), (accepts, fails)] {
            let outcome = outcome(qsub, qdel).await;
            assert!(matches!(outcome, Submitted::Unknown(_)), "{outcome:?}");
        }
    }

    #[test]
    fn a_value_reaches_qsub_without_being_any_programs_argument() {
        let pairs = [
            ("UID", "1"),
            ("PATH", "/none"),
            ("TOKEN", "a 'b'\n$(c)"),
            ("f%%", "odd"),
        ];
        let variables = Variables::new(&pairs.map(|(name, value)| (name.into(), value.into())));
        let lines = qsub_with(&variables).replace("command -v qsub", "command -v printenv");

        let arguments = lines.lines().find(|line| line.starts_with("set --"));
        assert!(!arguments.unwrap().contains("TOKEN"));

        for shell in ["sh", "bash"] {
            let script = format!("{lines}qsub PATH TOKEN f%%; echo \"[$TOKEN]\"");
            let mut command = std::process::Command::new(shell);
            let output = command.env_remove("TOKEN").args(["-c", &script]).output();

            assert_eq!(output.unwrap().stdout, b"/none\na 'b'\n$(c)\nodd\n[]\n");
        }
    }
}
