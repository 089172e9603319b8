//! `completions` and `man`.

use super::{Outcome, Setup, args::Arguments, init};
use clap::CommandFactory;
use clap_complete::Shell;
use std::io::Write;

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
const FISH: &str = "complete -c hpctop -f -n 'not __fish_seen_subcommand_from completions man' -a '(hpctop __hosts 2>/dev/null)' -d host\n";

pub fn completions(shell: Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "hpctop", &mut script);
    let script = String::from_utf8_lossy(&script);
    let script = match shell {
        Shell::Bash => format!("{script}{BASH}"),
        Shell::Zsh => script.replace(":_hosts'", ZSH_HOSTS),
        Shell::Fish => format!("{script}{FISH}"),
        _ => script.into_owned(),
    };
    std::io::stdout().write_all(script.as_bytes())?;
    Ok(true)
}

pub fn host_names(setup: &Setup) -> Outcome {
    let mut names: Vec<_> = setup
        .config
        .hosts
        .iter()
        .map(|host| host.name.clone())
        .chain(init::ssh_aliases(setup))
        .chain(["local".to_owned()])
        .collect();
    // A shell expands the words that it completes with.
    names.retain(|name| crate::transport::check_destination(name).is_ok());
    names.sort();
    names.dedup();
    writeln!(std::io::stdout(), "{}", names.join("\n"))?;
    Ok(true)
}

/// One page, with each subcommand's options in it.
pub fn man_page() -> Outcome {
    let mut page = Vec::new();
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let whole = clap_mangen::Man::new(command.clone());
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    whole.render_options_section(&mut page)?;
    writeln!(page, ".SH SUBCOMMANDS")?;
    for subcommand in command
        .get_subcommands_mut()
        .filter(|subcommand| !subcommand.is_hide_set())
    {
        let usage = subcommand.render_usage().to_string();
        writeln!(
            page,
            ".TP\n.B {}\n{}.",
            usage.trim_start_matches("Usage: "),
            subcommand.get_about().unwrap_or_default()
        )?;
        for option in subcommand.get_arguments().filter(|option| {
            !option.is_global_set() && option.get_long().is_some_and(|name| name != "help")
        }) {
            writeln!(
                page,
                ".br\n\\fB{option}\\fR: {}.",
                option.get_help().unwrap_or_default()
            )?;
        }
    }
    whole.render_extra_section(&mut page)?;
    writeln!(
        page,
        ".SH FILES\n.TP\n.I ~/.config/hpctop/config.toml\nOptional. Themes of your own go in themes/ beside it."
    )?;
    std::io::stdout().write_all(&page)?;
    Ok(true)
}
