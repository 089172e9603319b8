//! A subcommand that a later release added must not take its name from a user's host. Where the line
//! is no valid use of it, `hpctop shell` still opens the dashboard on the host `shell`.

use super::{
    Setup,
    args::{Arguments, Command},
    shell,
};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, error::ErrorKind};
use std::ffi::OsString;

/// The subcommands that the first release did not have.
const LATER_SUBCOMMANDS: [&str; 5] = ["shell", "forward", "log", "modify", "resubmit"];

/// The line was read with a subcommand's name as a host's, which is right only if the user has that
/// host.
pub struct Assumption {
    host: String,
    /// What is wrong with the line otherwise.
    mistake: Option<clap::Error>,
}

impl Assumption {
    /// Exits, as for any other bad arguments, unless it holds.
    pub fn check(&self, setup: &Setup) {
        if setup.is_known_host(&self.host) {
            return;
        }

        match &self.mistake {
            Some(mistake) => mistake.exit(),
            None => {
                let message = format!("hosts go after the subcommand `{}`", self.host);
                let kind = ErrorKind::InvalidSubcommand;
                Arguments::command().error(kind, message).exit()
            }
        }
    }
}

pub fn parse(line: &[OsString]) -> Result<(Arguments, Option<Assumption>), clap::Error> {
    if let Some(arguments) = parse_plainly(line) {
        return Ok((arguments, None));
    }

    let usual = Arguments::try_parse_from(line).map_err(|error| shell::suggest_dashes(error, line));
    let is_settled = match &usual {
        Ok(arguments) => arguments.command.is_none() || arguments.hosts.is_empty(),
        // The help and the version come as errors too.
        Err(error) => !error.use_stderr(),
    };

    if !is_settled
        && let Some(arguments) = parse_as_dashboard(line)
        && let Some(host) = arguments.hosts.iter().find(|host| is_later(host)).cloned()
    {
        let mistake = usual.err();
        return Ok((arguments, Some(Assumption { host, mistake })));
    }
    Ok((usual?, None))
}

/// `line`, if it is valid and no host has a subcommand's name. Here an option's value is never taken
/// for a subcommand, as `log` otherwise is in `--filter log`.
fn parse_plainly(line: &[OsString]) -> Option<Arguments> {
    let command = Arguments::command().subcommand_precedence_over_arg(false);
    let matches = command.try_get_matches_from(line).ok()?;
    let arguments = Arguments::from_arg_matches(&matches).ok()?;

    let is_subcommand = |host: &String| host == "help" || Command::has_subcommand(host);
    let is_in_doubt = arguments.hosts.iter().any(is_subcommand);
    (!is_in_doubt).then_some(arguments)
}

fn is_later(name: &str) -> bool {
    LATER_SUBCOMMANDS.contains(&name)
}

/// `line`, if it would open the dashboard without the later subcommands.
fn parse_as_dashboard(line: &[OsString]) -> Option<Arguments> {
    let mut command = Arguments::command();
    for name in LATER_SUBCOMMANDS {
        // clap cannot remove a subcommand, but no argument can hold this name.
        let unreachable: &str = format!("\0{name}").leak();
        command = command.mut_subcommand(name, |later| later.name(unreachable));
    }

    let matches = command.try_get_matches_from(line).ok()?;
    let arguments = Arguments::from_arg_matches(&matches).ok()?;
    arguments.command.is_none().then_some(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hosts of the dashboard, if the line is read so on an assumption.
    fn assumed_hosts(line: &str) -> Option<String> {
        let line: Vec<_> = line.split(' ').map(OsString::from).collect();
        let (arguments, assumption) = parse(&line).ok()?;
        assumption.map(|_| arguments.hosts.join(" "))
    }

    #[test]
    fn a_line_that_is_no_use_of_a_later_subcommand_names_hosts() {
        for hosts in [
            "shell",
            "forward teton",
            "log teton ponyo",
            "log teton 10.0.0.1",
            "teton log",
            "shell log forward",
        ] {
            let line = format!("hpctop --all {hosts} --theme nord");
            assert_eq!(assumed_hosts(&line).as_deref(), Some(hosts));
        }
    }

    #[test]
    fn an_options_value_is_no_subcommand() {
        for (line, has_subcommand) in [
            ("hpctop --filter log", false),
            ("hpctop teton --filter log", false),
            ("hpctop --filter log teton 7", false),
            ("hpctop --filter log jobs teton", true),
            ("hpctop --filter log shell teton 7", true),
        ] {
            let words: Vec<_> = line.split(' ').map(OsString::from).collect();
            let (arguments, assumption) = parse(&words).unwrap();

            assert_eq!(arguments.options.filter.as_deref(), Some("log"), "{line}");
            assert_eq!(arguments.command.is_some(), has_subcommand, "{line}");
            assert!(assumption.is_none(), "{line}");
        }
    }

    #[test]
    fn a_valid_use_the_help_and_other_mistakes_are_left_alone() {
        for line in [
            "hpctop shell teton 7 -- ls -l",
            "hpctop forward teton 7_1 8000:8888",
            "hpctop log teton 7[1].server --follow",
            "hpctop log --help",
            "hpctop log teton --follow",
            "hpctop jobs log",
            "hpctop wait",
        ] {
            assert_eq!(assumed_hosts(line), None, "{line}");
        }
    }
}
