//! How a host was reached, and an interactive shell by the same way.

use super::channel::octal;
use std::path::PathBuf;

/// How a shell was reached.
#[derive(Debug, Clone, PartialEq)]
pub enum Route {
    Local,
    /// Through a master of hpctop's.
    Own(PathBuf),
    /// Through the user's own ControlMaster, which our channel keeps alive.
    Borrowed(PathBuf),
}

impl Route {
    /// An interactive shell in `directory`, with no new login.
    pub fn shell_in(&self, directory: &str) -> tokio::process::Command {
        // In octal, which the user's login shell passes on unchanged whichever it is.
        let script = format!(
            r#"cd "$(printf "{}")" && exec "${{SHELL:-sh}}" -l"#,
            octal(directory)
        );
        let mut command = tokio::process::Command::new(if *self == Self::Local {
            "/bin/sh"
        } else {
            "ssh"
        });
        match self {
            Self::Local => command.args(["-c", &script]),
            Self::Own(socket) | Self::Borrowed(socket) => command
                .args([
                    "-F",
                    "/dev/null",
                    "-o",
                    "ProxyCommand=false",
                    "-q",
                    "-t",
                    "-S",
                ])
                .arg(socket)
                .args(["host", &format!("exec sh -c '{script}'")]),
        };
        command
    }
}
