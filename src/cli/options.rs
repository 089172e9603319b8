//! Which global options each subcommand obeys. One that it would ignore is refused.

use super::{
    args::{Command, Options},
    exit::{Suggest, usage_error},
};
use color_eyre::eyre::Result;

/// `command` is `None` for the dashboard, which obeys them all.
pub fn check(options: &Options, command: Option<&Command>) -> Result<()> {
    let Some(command) = command else {
        return Ok(());
    };
    let name: &str = command.into();

    if let Some(option) = first_ignored(options, command) {
        let error = usage_error(format!("{option} does not apply to `{name}`"));
        return Err(error.suggestion("Leave it out"));
    }
    if picks_owners(command) && options.all && options.user.is_some() {
        let error = usage_error(format!("`{name}` takes either --all or --user"));
        return Err(error.suggestion("Leave one out"));
    }
    Ok(())
}

/// Whether the subcommand is about the jobs of either one user or everyone.
fn picks_owners(command: &Command) -> bool {
    use Command::*;

    matches!(command, Jobs { .. } | History { .. } | Wait { .. } | Log(_))
}

/// The first option that is given although the subcommand has no use for it.
fn first_ignored(options: &Options, command: &Command) -> Option<&'static str> {
    use Command::*;

    // Every field is named, so that a new option cannot be forgotten here. The last three only
    // forbid something, and every subcommand keeps to them.
    let Options {
        config,
        ssh_config,
        all,
        user,
        interval,
        filter,
        theme,
        demo,
        debug_log,
        read_only: _,
        ascii: _,
        on_demand: _,
    } = options;

    let reads_config = !matches!(command, Completions { .. } | Man);
    let connects = reads_config && !matches!(command, HostNames);
    let acts = matches!(command, Cancel(_) | Hold(_) | Release(_) | Modify(_));
    let lists = matches!(
        command,
        Jobs { .. } | Nodes(_) | Gpus(_) | Quotas(_) | Queues(_) | History { .. }
    );
    let polls = match command {
        Wait { .. } | Forward(_) => true,
        Gpus(gpus) => gpus.wait,
        Log(log) => log.follow,
        _ => false,
    };
    let seeks_free = matches!(command, Gpus(gpus) if gpus.free.is_some());
    // These always count everyone's jobs, beside the user's.
    let counts_jobs = matches!(command, Gpus(_) | Queues(_));
    let takes_all = picks_owners(command) || (counts_jobs && !seeks_free);
    let takes_user = picks_owners(command) || counts_jobs || acts || matches!(command, Doctor(_));

    let ignored = [
        ("--config", config.is_some() && !reads_config),
        ("--ssh-config", ssh_config.is_some() && !reads_config),
        ("--demo", *demo && !connects),
        ("--debug-log", debug_log.is_some() && !connects),
        ("--all", *all && !takes_all),
        ("--user", user.is_some() && !takes_user),
        ("--interval", interval.is_some() && !polls),
        ("--filter", filter.is_some() && !(lists || acts)),
        ("--theme", theme.is_some()),
    ];
    ignored
        .into_iter()
        .find_map(|(option, is_ignored)| is_ignored.then_some(option))
}
