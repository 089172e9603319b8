//! Which global options each subcommand obeys. One that it would ignore is refused.

use super::{
    Stop,
    args::{Command, Options},
};

/// `command` is `None` for the dashboard, which obeys them all.
pub fn check(options: &Options, command: Option<&Command>) -> Result<(), Stop> {
    use Command::*;

    let Some(command) = command else {
        return Ok(());
    };
    // The last three only forbid something, and every subcommand keeps to them.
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
    let acts = matches!(command, Cancel(_) | Hold(_) | Release(_));
    let lists = matches!(
        command,
        Jobs(_) | Nodes(_) | Gpus(_) | Quotas(_) | Queues(_) | History { .. }
    );
    let polls = matches!(command, Wait { .. }) || matches!(command, Gpus(gpus) if gpus.wait);
    // These go by either one user or everyone. `gpus` and `queues` always count everyone's jobs, beside the user's.
    let picks_owners = matches!(command, Jobs(_) | History { .. } | Wait { .. });
    let counts_jobs = matches!(command, Gpus(_) | Queues(_));
    let seeks_free = matches!(command, Gpus(gpus) if gpus.free.is_some());

    let uses = [
        ("--config", config.is_some(), reads_config),
        ("--ssh-config", ssh_config.is_some(), reads_config),
        ("--demo", *demo, connects),
        ("--debug-log", debug_log.is_some(), connects),
        ("--all", *all, picks_owners || (counts_jobs && !seeks_free)),
        (
            "--user",
            user.is_some(),
            picks_owners || counts_jobs || acts || matches!(command, Doctor(_)),
        ),
        ("--interval", interval.is_some(), polls),
        ("--filter", filter.is_some(), lists || acts),
        ("--theme", theme.is_some(), false),
    ];
    let name: &str = command.into();
    if let Some((option, ..)) = uses
        .iter()
        .find(|(_, is_given, is_obeyed)| *is_given && !is_obeyed)
    {
        return Err(Stop::Usage(format!(
            "{option} does not apply to `{name}`. Leave it out"
        )));
    }
    if picks_owners && *all && user.is_some() {
        return Err(Stop::Usage(format!(
            "`{name}` takes either --all or --user. Leave one out"
        )));
    }
    Ok(())
}
