//! Takes a notice beyond the dashboard: to the bell, the desktop or a command of the user's.

use crate::{config::Notify, model::text, poll::Notice, transport::detach};
use std::{io::Write, process::Stdio, time::Duration};
use tokio::process::Command;

/// A command that takes longer is ended.
const PATIENCE: Duration = Duration::from_secs(30);
/// Runs its arguments, and kills them with all their children once its stdin closes, as it does however hpctop ends.
const GUARD: &str = r#""$@" </dev/null & read -r line; kill -KILL 0"#;

pub fn deliver(notify: &Notify, host: &str, notice: &Notice) {
    let message: String = text::clean(&format!("{host}: {}", notice.message))
        .chars()
        .take(300)
        .collect();
    if notify.bell {
        _ = std::io::stdout().write_all(b"\x07");
    }
    if notify.desktop {
        desktop(&message);
    }
    if let Some(script) = &notify.command {
        let (id, name) = notice.job.clone().unwrap_or_default();
        let facts = [
            ("EVENT", notice.kind.into()),
            ("HOST", host),
            ("JOB_ID", &id),
            ("JOB_NAME", &name),
            ("MESSAGE", &message),
        ];
        let mut command = guarded("/bin/sh");
        command.args(["-c", script]).envs(
            facts.map(|(key, value)| (format!("HPCTOP_{key}"), text::clean(value).into_owned())),
        );
        start(command);
    }
}

fn desktop(message: &str) {
    let has = |variable| std::env::var_os(variable).is_some();
    if cfg!(target_os = "macos") && !has("SSH_TTY") {
        let mut command = guarded("osascript");
        command.args([
            "-e",
            "on run words",
            "-e",
            "display notification (item 1 of words) with title \"hpctop\"",
            "-e",
            "end run",
            message,
        ]);
        start(command);
    } else if (has("DISPLAY") || has("WAYLAND_DISPLAY")) && !has("SSH_TTY") {
        // The body may be read as markup, and its backslashes as escapes.
        let mut command = guarded("notify-send");
        command.args([
            "--",
            "hpctop",
            &quick_xml::escape::partial_escape(message).replace('\\', "\\\\"),
        ]);
        start(command);
    } else {
        // The desktop is at the far end of the terminal, which may know this sequence.
        _ = write!(std::io::stdout(), "\x1b]9;hpctop {message}\x07");
    }
}

fn guarded(program: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", GUARD, "hpctop", program]);
    command
}

fn start(mut command: Command) {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    match detach(&mut command).spawn() {
        Ok(mut child) => drop(tokio::spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            // Waiting closes its stdin.
            child.wait().await
        })),
        Err(error) => tracing::debug!(%error, "a notification could not be started"),
    }
}
