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

/// How the lines of `ssh -G` start that change neither where a login leads nor how it is checked. Any other line
/// keeps two masters apart.
const NOT_THE_LOGIN: [&str; 14] = [
    "host ",
    "compression ",
    "connecttimeout ",
    "control",
    "dynamicforward ",
    "exitonforwardfailure ",
    "forward",
    "localcommand ",
    "localforward ",
    "loglevel ",
    "remotecommand ",
    "remoteforward ",
    "requesttty ",
    "serveralive",
];

/// Whether the file name of `path` holds `alias` as a word.
fn names(path: &str, alias: &str) -> bool {
    let file = path.rsplit('/').next().unwrap_or(path);
    file.match_indices(alias).any(|(at, _)| {
        !file[..at].ends_with(char::is_alphanumeric)
            && !file[at + alias.len()..].starts_with(char::is_alphanumeric)
    })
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
    fn parse(text: &str, alias: &str) -> Self {
        let get = |key: &str| {
            text.lines()
                .find_map(|line| line.strip_prefix(key)?.strip_prefix(' '))
                .filter(|&value| value != "none")
        };

        let is_part_of_login =
            |line: &&str| !NOT_THE_LOGIN.iter().any(|start| line.starts_with(start));
        let mut identity: Vec<_> = text.lines().filter(is_part_of_login).collect();

        // ssh prints its tokens unexpanded, and with these two the alias decides where the login leads.
        let uses_alias = |line: &str| line.contains("%n") || line.contains("%k");
        let alias_routes = identity
            .iter()
            .any(|line| line.starts_with("proxy") && uses_alias(line));
        if identity.iter().any(|line| uses_alias(line)) {
            identity.push(alias);
        }

        // The user's master may then be that of another alias, unless its path is made from this one.
        let is_own_name = get("hostname") == alias.rsplit('@').next();
        let control_path =
            get("controlpath").filter(|path| !alias_routes || is_own_name || names(path, alias));
        Self {
            identity: identity.join("\n"),
            control_path: control_path.map(PathBuf::from),
            proxy_jump: get("proxyjump").map(str::to_owned),
        }
    }

    /// The gateway next to the host.
    pub fn gateway(&self) -> Option<Hop> {
        let jumps = self.proxy_jump.as_deref()?;
        let (through, last) = jumps
            .rsplit_once(',')
            .map_or((None, jumps), |(rest, last)| (Some(rest.to_owned()), last));
        // Only as a URI may a destination carry a port.
        let scheme = if last.contains(':') && !last.starts_with("ssh://") {
            "ssh://"
        } else {
            ""
        };
        Some(Hop {
            destination: format!("{scheme}{last}"),
            through,
        })
    }
}

pub fn ssh(config: Option<&Path>) -> tokio::process::Command {
    let mut command = tokio::process::Command::new("ssh");
    if let Some(config) = config {
        command.arg("-F").arg(config);
    }
    command
        .stdin(std::process::Stdio::null())
        .kill_on_drop(true);
    command
}

pub async fn resolve(config: Option<&Path>, hop: &Hop) -> Result<Resolved, ConnectError> {
    check_destination(&hop.destination).map_err(ConnectError::Refused)?;
    let mut command = ssh(config);
    command.args(hop.through.iter().flat_map(|through| ["-J", through]));
    let output = super::detach(command.args(["-G", "--", &hop.destination]))
        .output()
        .await
        .map_err(|error| {
            ConnectError::Refused(format!(
                "cannot run ssh: {error}. Install the OpenSSH client"
            ))
        })?;
    if !output.status.success() {
        return Err(ConnectError::Refused(last_words(&String::from_utf8_lossy(
            &output.stderr,
        ))));
    }
    Ok(Resolved::parse(
        &String::from_utf8_lossy(&output.stdout),
        &hop.destination,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_jump_is_the_gateway() {
        let hop = Resolved::parse("user a\nproxyjump outer,me@inner:2222\n", "h")
            .gateway()
            .unwrap();
        assert_eq!(
            (hop.destination.as_str(), hop.through.as_deref()),
            ("ssh://me@inner:2222", Some("outer"))
        );
        assert!(Resolved::parse("proxyjump none\n", "h").gateway().is_none());
    }

    #[test]
    fn two_aliases_share_a_master_only_if_they_lead_to_one_login() {
        let resolve = |alias: &str, more: &str| {
            Resolved::parse(&format!("host {alias}\nhostname gate\n{more}\n"), alias)
        };
        let share = |first, second| resolve("a", first).identity == resolve("b", second).identity;

        assert!(share("localforward 1 [x]:2", "loglevel INFO"));
        assert!(share("proxycommand nc %h %p", "proxycommand nc %h %p"));
        assert!(!share("proxycommand hop %n", "proxycommand hop %n"));
        assert!(!share("hostkeyalias a", "hostkeyalias b"));
        assert!(!share(
            "identityfile x\nidentityfile a",
            "identityfile x\nidentityfile b"
        ));

        let borrows = |path| {
            resolve("a", &format!("proxycommand hop %n\ncontrolpath {path}"))
                .control_path
                .is_some()
        };
        assert_eq!(["/a/me@gate", "/s/me@a:22"].map(borrows), [false, true]);
    }

    #[test]
    fn options_and_shell_words_are_not_host_names() {
        for name in ["-oProxyCommand=x", "me@-x", "a b", "a;b", "$(x)", ""] {
            assert!(check_destination(name).is_err(), "{name}");
        }
        assert_eq!(check_destination("ssh://me@login-1.example.edu:22"), Ok(()));
    }
}
