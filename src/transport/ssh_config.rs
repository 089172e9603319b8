//! What the user's SSH configuration says about a host.

use super::{
    ConnectError, detach,
    hop::{Hop, Tokens},
    last_words,
};
use std::{
    path::{Path, PathBuf},
    process::Stdio,
};

/// How many gateways may lie before a host.
pub const MAX_GATEWAYS: usize = 8;

const SHELL_CHARACTERS: &str = "'\"`$\\;&|<>(){}";

/// How the lines of `ssh -G` start that change neither where a login leads nor how it is checked.
/// A difference in any other line keeps two masters apart.
const NOT_PART_OF_LOGIN: [&str; 14] = [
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

/// Refuses a name that ssh, or a shell that ssh starts, could take for something else.
pub fn check_destination(name: &str) -> Result<(), String> {
    let is_special = |c: char| c.is_whitespace() || c.is_control() || SHELL_CHARACTERS.contains(c);
    let looks_like_an_option = name.starts_with('-') || name.contains("@-");

    if name.is_empty() || looks_like_an_option || name.contains(is_special) {
        return Err(format!(
            "{name:?} is not a host name. \
             Use a name that ssh accepts, such as login or me@login.example.edu"
        ));
    }

    Ok(())
}

/// What ssh goes through to reach a host.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Proxy {
    #[default]
    None,
    /// The gateway next to the host, at which hpctop keeps a master.
    Gateway(Hop),
    /// A command that ssh runs, and of which nothing is known.
    Command,
}

/// The part of `ssh -G` that matters here.
#[derive(Debug, Default, PartialEq)]
pub struct Resolved {
    /// This is equal for two names that are the same login.
    pub identity: String,
    /// Where the user's own master would be, if it is safe to borrow.
    pub control_path: Option<PathBuf>,
    pub proxy: Proxy,
    pub has_connect_timeout: bool,
    pub has_remote_command: bool,
}

impl Resolved {
    /// Reads what `ssh -G` printed for `alias`.
    fn parse(text: &str, alias: &str) -> Self {
        Self {
            identity: identity(text, alias),
            control_path: borrowable_control_path(text, alias).map(PathBuf::from),
            proxy: proxy(text, alias),
            has_connect_timeout: setting(text, "connecttimeout").is_some(),
            has_remote_command: setting(text, "remotecommand").is_some(),
        }
    }
}

fn proxy(text: &str, alias: &str) -> Proxy {
    if setting(text, "proxycommand").is_some() {
        return Proxy::Command;
    }
    let Some(jumps) = setting(text, "proxyjump") else {
        return Proxy::None;
    };

    let tokens = Tokens {
        destination: alias,
        hostname: setting(text, "hostname").unwrap_or_default(),
        host_key_alias: setting(text, "hostkeyalias"),
        port: setting(text, "port").unwrap_or_default(),
        user: setting(text, "user").unwrap_or_default(),
    };
    Hop::last_of(jumps, &tokens).map_or(Proxy::Command, Proxy::Gateway)
}

fn setting<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines()
        .find_map(|line| line.strip_prefix(key)?.strip_prefix(' '))
        .filter(|&value| value != "none")
}

fn identity(text: &str, alias: &str) -> String {
    let mut lines: Vec<_> = text.lines().filter(|line| is_part_of_login(line)).collect();
    if lines.iter().any(|line| uses_alias(line)) {
        lines.push(alias);
    }

    lines.join("\n")
}

fn is_part_of_login(line: &str) -> bool {
    !NOT_PART_OF_LOGIN
        .iter()
        .any(|start| line.starts_with(start))
}

/// ssh prints its tokens unexpanded, and with these two the alias decides where the login leads.
fn uses_alias(line: &str) -> bool {
    line.contains("%n") || line.contains("%k")
}

/// Where a proxy routes by the alias, two aliases can share a `ControlPath` and yet lead to
/// different hosts. The master there is then borrowed only if its path is made from this alias.
fn borrowable_control_path<'a>(text: &'a str, alias: &str) -> Option<&'a str> {
    let path = setting(text, "controlpath")?;

    let routes_by_alias = text
        .lines()
        .any(|line| line.starts_with("proxy") && uses_alias(line));
    let alias_is_hostname = setting(text, "hostname") == alias.rsplit('@').next();

    let is_borrowable = !routes_by_alias || alias_is_hostname || file_name_has_word(path, alias);
    is_borrowable.then_some(path)
}

fn file_name_has_word(path: &str, word: &str) -> bool {
    let file_name = path.rsplit('/').next().unwrap_or(path);

    file_name.match_indices(word).any(|(start, _)| {
        let before = &file_name[..start];
        let after = &file_name[start + word.len()..];
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    })
}

/// The ssh program, set to read `config` in place of the user's own files, and for `hop`'s port.
pub fn ssh(config: Option<&Path>, hop: &Hop) -> tokio::process::Command {
    let mut command = tokio::process::Command::new("ssh");
    if let Some(config) = config {
        command.arg("-F").arg(config);
    }
    if let Some(port) = &hop.port {
        command.args(["-p", port]);
    }

    command.stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// Asks ssh how it would log in to `hop`.
pub async fn resolve(config: Option<&Path>, hop: &Hop) -> Result<Resolved, ConnectError> {
    check_destination(&hop.destination).map_err(ConnectError::Refused)?;

    let mut command = ssh(config, hop);
    if let Some(gateways) = &hop.through {
        command.args(["-J", gateways]);
    }
    command.args(["-G", "--", &hop.destination]);

    let output = detach(&mut command).output().await.map_err(|error| {
        let why = format!("cannot run ssh: {error}. Install the OpenSSH client");
        ConnectError::Refused(why)
    })?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(ConnectError::Refused(last_words(&stderr)));
    }

    let stdout = String::from_utf8_lossy(&output.stdout);
    Ok(Resolved::parse(&stdout, &hop.destination))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An alias of the host `gate`, with some more settings.
    fn resolved(alias: &str, settings: &str) -> Resolved {
        Resolved::parse(&format!("host {alias}\nhostname gate\n{settings}\n"), alias)
    }

    #[test]
    fn a_proxy_is_a_gateway_only_if_hpctop_can_log_in_there_itself() {
        let proxy = |settings| resolved("h", settings).proxy;

        assert_eq!(
            proxy("user a\nproxyjump %r@%h-0"),
            Proxy::Gateway(Hop::to("a@gate-0"))
        );
        assert_eq!(proxy("proxyjump $USER@outer"), Proxy::Command);
        assert_eq!(proxy("proxycommand nc %h %p"), Proxy::Command);
        assert_eq!(proxy("proxyjump none"), Proxy::None);
    }

    #[test]
    fn two_aliases_share_a_master_only_if_they_lead_to_one_login() {
        let share = |first, second| resolved("a", first).identity == resolved("b", second).identity;

        assert!(share("localforward 1 [x]:2", "loglevel INFO"));
        assert!(share("proxycommand nc %h %p", "proxycommand nc %h %p"));
        assert!(!share("proxycommand hop %n", "proxycommand hop %n"));
        assert!(!share("hostkeyalias a", "hostkeyalias b"));
        assert!(!share(
            "identityfile x\nidentityfile a",
            "identityfile x\nidentityfile b"
        ));

        let borrows = |path| {
            let settings = format!("proxycommand hop %n\ncontrolpath {path}");
            resolved("a", &settings).control_path.is_some()
        };
        assert!(!borrows("/a/me@gate"));
        assert!(borrows("/s/me@a:22"));
    }

    #[test]
    fn options_and_shell_words_are_not_host_names() {
        for name in ["-oProxyCommand=x", "me@-x", "a b", "a;b", "$(x)", ""] {
            assert!(check_destination(name).is_err(), "{name}");
        }

        assert_eq!(check_destination("ssh://me@login-1.example.edu:22"), Ok(()));
    }
}
