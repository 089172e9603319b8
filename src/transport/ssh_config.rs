//! What the user's SSH configuration says about a host.

use super::{ConnectError, last_words};
use std::path::{Path, PathBuf};

/// Refuses a name that ssh, or a shell that ssh starts, could take for something else.
pub fn check_destination(name: &str) -> Result<(), String> {
    let odd = |c: char| c.is_whitespace() || c.is_control() || "'\"`$\\;&|<>(){}".contains(c);
    if name.is_empty() || name.starts_with('-') || name.contains("@-") || name.contains(odd) {
        return Err(format!(
            "{name:?} is not a host name. Use a name that ssh accepts, such as login or me@login.example.edu"
        ));
    }
    Ok(())
}

/// A destination, and the gateways to reach it by if they are not those of its own configuration.
#[derive(Debug, Clone)]
pub struct Hop {
    pub destination: String,
    pub through: Option<String>,
}

/// The part of `ssh -G` that matters here.
#[derive(Debug, Default, PartialEq)]
pub struct Resolved {
    /// Equal for two names that are the same login.
    pub identity: String,
    pub control_path: Option<PathBuf>,
    pub proxy_jump: Option<String>,
}

impl Resolved {
    fn parse(text: &str) -> Self {
        let get = |key: &str| {
            text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')).filter(|&value| value != "none")
        };
        // The trust settings count: a master must not lend one configuration's checks to another.
        let keys = [
            "user",
            "hostname",
            "port",
            "proxyjump",
            "proxycommand",
            "identityfile",
            "userknownhostsfile",
            "stricthostkeychecking",
        ];
        Self {
            identity: keys.map(|key| get(key).unwrap_or_default()).join("\n"),
            control_path: get("controlpath").map(PathBuf::from),
            proxy_jump: get("proxyjump").map(str::to_owned),
        }
    }

    /// The gateway next to the host.
    pub fn gateway(&self) -> Option<Hop> {
        let jumps = self.proxy_jump.as_deref()?;
        let (through, last) =
            jumps.rsplit_once(',').map_or((None, jumps), |(rest, last)| (Some(rest.to_owned()), last));
        // Only as a URI may a destination carry a port.
        let scheme = if last.contains(':') && !last.starts_with("ssh://") { "ssh://" } else { "" };
        Some(Hop { destination: format!("{scheme}{last}"), through })
    }
}

pub fn ssh(config: Option<&Path>) -> tokio::process::Command {
    let mut command = tokio::process::Command::new("ssh");
    if let Some(config) = config {
        command.arg("-F").arg(config);
    }
    command.stdin(std::process::Stdio::null()).kill_on_drop(true);
    command
}

pub async fn resolve(config: Option<&Path>, hop: &Hop) -> Result<Resolved, ConnectError> {
    check_destination(&hop.destination).map_err(ConnectError::Refused)?;
    let mut command = ssh(config);
    command.args(hop.through.iter().flat_map(|through| ["-J", through]));
    let output = super::detach(command.args(["-G", "--", &hop.destination]))
        .output()
        .await
        .map_err(|error| ConnectError::Refused(format!("cannot run ssh: {error}. Install the OpenSSH client")))?;
    if !output.status.success() {
        return Err(ConnectError::Refused(last_words(&String::from_utf8_lossy(&output.stderr))));
    }
    Ok(Resolved::parse(&String::from_utf8_lossy(&output.stdout)))
}

/// The names without wildcards in the `Host` lines of an SSH configuration.
pub fn aliases(config: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(config).unwrap_or_default();
    let mut names = Vec::new();
    for line in text.lines() {
        let mut words =
            line.split([' ', '\t', '=']).filter(|word| !word.is_empty()).take_while(|word| !word.starts_with('#'));
        if words.next().is_some_and(|word| word.eq_ignore_ascii_case("host")) {
            for name in words.filter(|name| !name.contains(['*', '?', '!']) && check_destination(name).is_ok()) {
                if !names.iter().any(|known| known == name) {
                    names.push(name.to_owned());
                }
            }
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_jump_is_the_gateway() {
        let hop = Resolved::parse("user a\nproxyjump outer,me@inner:2222\n").gateway().unwrap();
        assert_eq!((hop.destination.as_str(), hop.through.as_deref()), ("ssh://me@inner:2222", Some("outer")));
        assert!(Resolved::parse("proxyjump none\n").gateway().is_none());
    }

    #[test]
    fn options_and_shell_words_are_not_host_names() {
        for name in ["-oProxyCommand=x", "me@-x", "a b", "a;b", "$(x)", ""] {
            assert!(check_destination(name).is_err(), "{name}");
        }
        assert_eq!(check_destination("ssh://me@login-1.example.edu:22"), Ok(()));
    }
}
