//! `init`: probes hosts and writes a commented config.

use super::{
    Setup,
    exit::{Status, Suggest, usage_error},
    list, prompt, say,
};
use crate::{
    config::{Connect, Host},
    model::text,
    poll::{
        Link, Snapshot,
        once::{Topic, Visit},
    },
    report,
    transport::{self, MadeLogins},
};
use color_eyre::eyre::{Result, WrapErr};
use std::{
    io::{self, Write},
    path::Path,
    sync::Arc,
    time::Duration,
};

const HEADER: &str = "\
# Written by `hpctop init`. config.example.toml, in hpctop's source and archive, shows every key.

theme = \"default\"
";
const ON_DEMAND: &str = "connect = \"on-demand\"";
const KEEP_LOGIN_HINT: &str = "# keep_login = \"8h\"  # to log in once, and not on every run";
const MOST_ALIASES_SHOWN: usize = 20;

/// How long a login that needed the user is kept. `doctor` or the dashboard usually comes next,
/// and no config has a `keep_login` yet.
const KEEP_MINUTES: u64 = 10;

pub async fn run(setup: &Setup, names: &[String]) -> Result<Status> {
    let path = &setup.config.path;
    if setup.options.demo {
        return Err(usage_error("the demo needs no config"));
    }
    if path.exists() {
        let error = usage_error(format!(
            "{} exists, and is never overwritten",
            path.display()
        ));
        return Err(error.suggestion("Edit it, or name another with --config"));
    }

    let hosts = if names.is_empty() {
        setup.hosts(&ask_for_hosts(setup)?)?
    } else {
        setup.hosts(names)?
    };

    let (visit, logins) = visit_and_keep_logins(setup, &hosts).await;
    visit.read(Topic::Nodes).await;
    let snapshots = visit.read(Topic::Quotas).await;

    let text = config_text(setup, &snapshots, &logins)?;
    write_new(path, &text).wrap_err_with(|| format!("cannot write {}", path.display()))?;

    list::say_doubts(&snapshots);
    let failures = report::failures(&snapshots);
    for failure in &failures {
        say(format!("{}: {}", failure.host, failure.message));
    }

    for host in hosts
        .iter()
        .filter(|host| is_kept(host) && logins.needed_user(&host.ssh))
    {
        say(format!(
            "the login to {} stays open for {KEEP_MINUTES} minutes after its last use, so that you need not repeat it",
            host.name
        ));
    }

    let mut command = "hpctop".to_owned();
    if setup.options.config.is_some() {
        command += &format!(" --config {}", transport::quote(&path.to_string_lossy()));
    }
    say(format!("wrote {}. Now run: {command}", path.display()));

    Ok(Status::success_if(failures.is_empty()))
}

/// Which logins will need the user is not known beforehand, and ssh fixes how long it keeps one
/// when it starts. So all are kept at first.
async fn visit_and_keep_logins(setup: &Setup, hosts: &[Host]) -> (Visit, MadeLogins) {
    let mut context = setup.context(prompt::prompter());
    for host in hosts.iter().filter(|host| is_kept(host)) {
        let keep = Duration::from_secs(KEEP_MINUTES * 60);
        context.connector.keep_logins(&host.ssh, keep);
    }

    let logins = context.connector.made_logins();
    let visit = Visit::open(hosts, context).await;
    logins.release_effortless().await;

    (visit, logins)
}

/// An open login would keep an on-demand host awake.
fn is_kept(host: &Host) -> bool {
    host.connect != Connect::OnDemand && prompt::has_terminal()
}

/// Nothing is probed unless it is chosen: a login can cost a one-time code, or wake a machine.
fn ask_for_hosts(setup: &Setup) -> Result<Vec<String>> {
    say_aliases(&setup.ssh_aliases());

    let mut names = Vec::new();
    let question = "Which hosts? Separate them with spaces; `local` is this machine:";
    if prompt::has_terminal()
        && let Some(answer) = prompt::ask(question)
    {
        names = answer.split_whitespace().map(str::to_owned).collect();
    }

    if names.is_empty() {
        return Err(usage_error(
            "name the hosts, as in: hpctop init login gpu[2-4]",
        ));
    }
    Ok(names)
}

fn say_aliases(aliases: &[String]) {
    if aliases.is_empty() {
        return;
    }

    let (shown, rest) = aliases.split_at(aliases.len().min(MOST_ALIASES_SHOWN));
    let mut message = format!("your SSH config names: {}", shown.join(" "));
    if !rest.is_empty() {
        message += &format!(", and {} more", rest.len());
    }
    say(message);
}

fn config_text(setup: &Setup, snapshots: &[Arc<Snapshot>], logins: &MadeLogins) -> Result<String> {
    let mut text = HEADER.to_owned();

    if let Some(file) = &setup.config.ssh_config {
        let file = std::path::absolute(file)
            .wrap_err_with(|| format!("cannot find the full path of {}", file.display()))
            .suggestion("Give -F a full path")?;
        text += &format!("ssh_config = {}\n", toml_string(&file.to_string_lossy()));
    }

    for snapshot in snapshots {
        let mut lines = host_table(snapshot);
        if logins.needed_user(&snapshot.host.ssh) {
            lines.push(KEEP_LOGIN_HINT.to_owned());
        }
        text += &format!("\n{}\n", lines.join("\n"));
    }
    Ok(text)
}

/// The lines of one `[[host]]`. The user may be asked whether it is on demand.
fn host_table(snapshot: &Snapshot) -> Vec<String> {
    let name = toml_string(snapshot.name());
    let mut lines = vec!["[[host]]".to_owned(), format!("name = {name}")];
    let mut on_demand = snapshot.host.connect == Connect::OnDemand;

    if let Link::Stopped(why) | Link::Retrying(why) = &snapshot.link {
        lines.push(format!("# Not reached: {}", text::clean(why)));
    } else if let Some(about) = &snapshot.about {
        if let Some(info) = &about.scheduler {
            let kind = toml_string(info.kind);
            let version = text::clean(&info.version);
            lines.push(format!("scheduler = {kind}  # {} {version}", info.name));
        }
        if let Some(setup) = &about.setup {
            lines.push(format!("setup = {}", toml_string(setup)));
        }
        lines.push(quotas_comment(snapshot));

        if !on_demand && is_single_remote_server(snapshot) {
            on_demand = ask_if_it_powers_off(snapshot.name());
            if !on_demand {
                lines.push(format!(
                    "# {ON_DEMAND}  # if it powers off when nobody is logged in"
                ));
            }
        }
    }

    if on_demand {
        lines.push(ON_DEMAND.to_owned());
    }
    lines
}

fn quotas_comment(snapshot: &Snapshot) -> String {
    let paths: Vec<_> = snapshot
        .paths()
        .iter()
        .map(|storage| toml_string(&storage.path.path))
        .collect();
    format!(
        "# quotas = [{}]  # found without this line",
        paths.join(", ")
    )
}

fn is_single_remote_server(snapshot: &Snapshot) -> bool {
    let nodes = &snapshot.nodes;
    let has_no_other_nodes =
        nodes.error.is_none() && nodes.value.as_ref().is_none_or(|nodes| nodes.len() <= 1);

    has_no_other_nodes && snapshot.same_as.is_none() && snapshot.name() != "local"
}

fn ask_if_it_powers_off(host: &str) -> bool {
    let question =
        format!("{host} is a single server. Does it power off when nobody is logged in?");
    prompt::has_terminal() && prompt::agrees(&question)
}

/// JSON's escapes are valid in a TOML string.
fn toml_string(text: &str) -> String {
    serde_json::Value::from(text::clean(text)).to_string()
}

/// The file appears whole or not at all: half a config would be in the way of the next `init`.
fn write_new(path: &Path, text: &str) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;

    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(&path)?;
    Ok(())
}
