//! `completions` and `man`.

use super::{
    Setup,
    args::Arguments,
    exit::{Status, output_error},
};
use crate::transport;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use color_eyre::eyre::Result;
use std::io::{self, Write};

/// Each of these adds the names that `hpctop __hosts` prints to clap's own completions.
const BASH: &str = r#"
_hpctop_with_hosts() {
    _hpctop "$@"
    case $3 in --config | -F | --ssh-config | --debug-log | --format | --theme | --filter | -u | --user | completions) return ;; esac
    [[ $2 == -* ]] || COMPREPLY=($(compgen -W "$(printf '%s\n' "${COMPREPLY[@]}" | grep -v '^[[<]') $(hpctop __hosts 2>/dev/null)" -- "$2"))
}
complete -F _hpctop_with_hosts -o bashdefault -o default hpctop
"#;
const ZSH_HOSTS: &str = ":{compadd -- $(hpctop __hosts 2>/dev/null)}'";
const FISH: &str = "complete -c hpctop -f -n 'not __fish_seen_subcommand_from completions man' \
                    -a '(hpctop __hosts 2>/dev/null)' -d host\n";

const FILES_SECTION: &str = "\
.SH FILES
.TP
.I ~/.config/hpctop/config.toml
Optional. Themes of your own go in themes/ beside it.";

pub fn completions(shell: Shell) -> Result<Status> {
    let mut generated = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "hpctop", &mut generated);
    let generated = String::from_utf8_lossy(&generated);

    let script = match shell {
        Shell::Bash => format!("{generated}{BASH}"),
        Shell::Zsh => generated.replace(":_hosts'", ZSH_HOSTS),
        Shell::Fish => format!("{generated}{FISH}"),
        _ => generated.into_owned(),
    };

    io::stdout()
        .write_all(script.as_bytes())
        .map_err(output_error)?;
    Ok(Status::Success)
}

pub fn host_names(setup: &Setup) -> Result<Status> {
    let configured = setup.config.hosts.iter();
    let mut names: Vec<_> = configured.map(|host| host.name.clone()).collect();
    names.extend(setup.ssh_aliases());
    names.push("local".to_owned());

    // A shell expands the words that it completes with, so only harmless ones are offered.
    names.retain(|name| transport::check_destination(name).is_ok());
    names.sort();
    names.dedup();

    writeln!(io::stdout(), "{}", names.join("\n")).map_err(output_error)?;
    Ok(Status::Success)
}

pub fn man_page() -> Result<Status> {
    print_man_page().map_err(output_error)?;
    Ok(Status::Success)
}

/// There is one page, with each subcommand's options in it.
fn print_man_page() -> io::Result<()> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let manual = clap_mangen::Man::new(command.clone());

    let mut page = Vec::new();
    manual.render_title(&mut page)?;
    manual.render_name_section(&mut page)?;
    manual.render_synopsis_section(&mut page)?;
    manual.render_options_section(&mut page)?;

    writeln!(page, ".SH SUBCOMMANDS")?;
    for subcommand in command.get_subcommands_mut() {
        if !subcommand.is_hide_set() {
            render_subcommand(subcommand, &mut page)?;
        }
    }

    manual.render_extra_section(&mut page)?;
    writeln!(page, "{FILES_SECTION}")?;

    io::stdout().write_all(&page)
}

fn render_subcommand(subcommand: &mut Command, page: &mut Vec<u8>) -> io::Result<()> {
    let usage = subcommand.render_usage().to_string();
    let usage = usage.trim_start_matches("Usage: ");
    let about = subcommand.get_about().unwrap_or_default();
    writeln!(page, ".TP\n.B {usage}\n{about}.")?;

    for option in subcommand.get_arguments() {
        let is_named = option.get_long().is_some_and(|name| name != "help");
        if is_named && !option.is_global_set() {
            let help = option.get_help().unwrap_or_default();
            writeln!(page, ".br\n\\fB{option}\\fR: {help}.")?;
        }
    }
    Ok(())
}
