//! The script that a visit runs on the host, which holds the one for the node.

use super::{JobSetting, Program, Streams, Visit};
use crate::transport::{Entrance, VISIT_VARIABLE, octal, quote};
use std::path::Path;

const FUNCTIONS: &str = include_str!("visit.sh");

/// The variables of a job that belong to the login which submitted it, or to one of its tasks.
const NOT_THE_JOBS: &str = "SSH_*|XDG_RUNTIME_DIR|XDG_SESSION_*|DBUS_*|KRB5CCNAME|PMI_*|PMIX_*";

/// A step is told of all the job's GPUs on its node, and a task perhaps of its own alone.
const GPU_LISTS: &str = "*_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|ZE_AFFINITY_MASK";

const NO_PROCESS: &str =
    "the job has no process on this node, so most of its variables are not set";
const NO_GPUS: &str = "this release of the scheduler cannot share the job's GPUs with a step, \
                       so they may be hidden here";
const NOT_A_COMMAND: &str = "hpctop: no program has that name, and no shell reads the words. \
                             For a pipe or a *, write: -- sh -c 'COMMAND'";

pub fn for_host(visit: &Visit, entrance: &Entrance, streams: &Streams, token: &str) -> String {
    let has_terminal = streams.is_terminal();
    let start = start(has_terminal, token);

    let mut lines = Vec::new();
    if matches!(streams, Streams::Captured(_)) {
        lines.push("exec 2>&1".to_owned());
    }
    lines.push(start.clone());

    // A master keeps a session's stderr open after its client has gone, so the end of hpctop shows
    // only in that of its shell.
    if let (Some(pid), Streams::Inherited) = (visit.login_pid, streams) {
        lines.push(format!("hpctop_lifeline={pid}"));
    }

    // A scheduler's tool may outlast a hangup, as `qrsh` does while its job waits.
    if streams.overseer().is_some() {
        lines.push("hpctop_insists=1".to_owned());
    }

    // The host's shell has set this for hpctop's own commands, and left the user's as it was.
    if let Some(pid) = visit.login_pid {
        lines.push(
            "[ -z \"$HPCTOP_SCRIPT\" ] || unset LC_ALL HPCTOP_LC_ALL HPCTOP_SCRIPT".to_owned(),
        );
        lines.push(format!("hpctop_keeps() {{ false; }}; hpctop_adopt {pid}"));
    }

    let run = format!(
        "hpctop_program() {{\n{}\n}}\nhpctop_run",
        program(visit, entrance)
    );
    match entrance.hop(&format!("{start}\n{run}"), has_terminal) {
        Some(hop) => lines.push(format!("hpctop_hop {hop}")),
        None => lines.push(run),
    }
    lines.join("\n")
}

/// It travels on a command line, twice, so it goes without its comments.
fn start(has_terminal: bool, token: &str) -> String {
    let code = FUNCTIONS.lines().map(str::trim_start);
    let code: Vec<_> = code
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();
    let terminal = if has_terminal { "1" } else { "" };

    format!(
        "hpctop_token={token} hpctop_terminal={terminal} hpctop_lifeline= hpctop_insists=\n{}",
        code.join("\n")
    )
}

/// What runs in a subshell, which becomes the program.
fn program(visit: &Visit, entrance: &Entrance) -> String {
    let mut lines = Vec::new();

    if let Some(job) = &visit.job {
        lines.extend(join_job(job, entrance, visit.program == Program::Shell));
    }

    // A command may be meant for that directory alone, as `rm` would be.
    let if_missing = match visit.program {
        Program::Words(_) | Program::Script { .. } => "exit 1",
        Program::Shell => ":",
    };
    match &visit.directory {
        Some(directory) => lines.push(format!("cd {} || {if_missing}", path(directory))),
        None if visit.job.is_some() => {
            lines.push(format!(
                r#"cd -P "/proc/$hpctop_process/cwd" || {if_missing}"#
            ));
        }
        None => {}
    }

    match &visit.program {
        Program::Shell => lines.push(r#"exec "${SHELL:-sh}" -l"#.to_owned()),
        Program::Words(words) => {
            // ssh would give such a word to a shell, so people expect that.
            if let Some(first) = words.first().filter(|first| first.contains(' ')) {
                lines.push(format!(
                    "[ -e {} ] || {{ echo {} >&2; exit 127; }}",
                    quote(first),
                    quote(NOT_A_COMMAND)
                ));
            }

            let words: Vec<_> = words.iter().map(|word| quote(word)).collect();
            lines.push(format!(r#"set -- {}; exec "$@""#, words.join(" ")));
        }
        Program::Script { text, variables } => {
            lines.extend(variables.iter().map(export));
            lines.push(format!("exec /bin/sh -c {}", quote(text)));
        }
    }
    lines.join("\n")
}

/// A shell is told what it lacks. A command's stderr stays its own.
fn join_job(job: &JobSetting, entrance: &Entrance, explains: bool) -> Vec<String> {
    let remark = |words: &str| {
        if explains {
            format!("echo {} >&2", quote(&format!("hpctop: {words}")))
        } else {
            ":".to_owned()
        }
    };

    let mut lines = vec![format!("export {VISIT_VARIABLE}=1")];
    let mut kept = NOT_THE_JOBS.to_owned();
    let mut if_no_process = remark(NO_PROCESS);

    match (entrance, &job.attach) {
        (Entrance::Step(step), _) if step.sees_gpus => {
            kept = format!("{kept}|{GPU_LISTS}");
            if_no_process = ":".to_owned();
        }
        (Entrance::Step(_), _) => lines.push(remark(NO_GPUS)),
        (_, Some(attach)) => lines.push(format!("{{ {attach}; }} </dev/null >/dev/null 2>&1")),
        (_, None) => {}
    }

    lines.extend(job.variables.iter().map(export));
    lines.extend([
        format!(
            "hpctop_found=$( {{ {}\n}} </dev/null 2>/dev/null)",
            job.find_process
        ),
        "hpctop_process=${hpctop_found%% *} hpctop_child=${hpctop_found##* }".to_owned(),
        keeping(&kept),
        format!(
            r#"if [ -n "$hpctop_process" ]; then hpctop_adopt "$hpctop_process"; else {if_no_process}; fi"#
        ),
    ]);

    // Only a child shows what the script has exported, but it may have been given one GPU alone.
    lines.extend([
        keeping(&format!("{NOT_THE_JOBS}|{GPU_LISTS}")),
        r#"[ "$hpctop_child" = "$hpctop_process" ] || hpctop_adopt "$hpctop_child""#.to_owned(),
    ]);
    lines
}

/// Has `hpctop_adopt` leave the variables that match `patterns` as they are.
fn keeping(patterns: &str) -> String {
    format!("hpctop_keeps() {{ case $1 in {patterns}) ;; *) false ;; esac; }}")
}

fn export((name, value): &(String, String)) -> String {
    format!("export {}", quote(&format!("{name}={value}")))
}

/// A path may be any bytes. The slash that is added keeps the shell from dropping a newline at its
/// end, and the dot from taking it for an option.
fn path(directory: &Path) -> String {
    let directory = Path::new(".").join(directory).join("");
    let bytes = octal(directory.as_os_str().as_encoded_bytes());

    format!(r#""$(printf '{bytes}')""#)
}
