//! `init`: probes hosts and writes a commented config.

use super::{
    Setup,
    exit::{Status, Suggest, usage_error},
    prompt, say,
};
use crate::{
    config::{self, Connect},
    model::text,
    poll::{
        Link, Snapshot,
        once::{Topic, Visit},
    },
    transport,
};
use color_eyre::eyre::{Result, WrapErr};
use std::{io::Write, path::Path};

/// The names in the user's SSH config.
pub fn ssh_aliases(setup: &Setup) -> Vec<String> {
    let home = config::expand_home("~/");
    transport::aliases(
        &setup
            .config
            .ssh_config
            .clone()
            .unwrap_or_else(|| home.join(".ssh/config")),
        &home,
    )
}

/// Nothing is probed unless it is chosen: a login can cost a code, or wake a machine.
fn choose(setup: &Setup) -> Result<Vec<String>> {
    let aliases = ssh_aliases(setup);
    if !aliases.is_empty() {
        let (shown, rest) = aliases.split_at(aliases.len().min(20));
        let more = if rest.is_empty() {
            String::new()
        } else {
            format!(", and {} more", rest.len())
        };
        say(format!("your SSH config names: {}{more}", shown.join(" ")));
    }
    let answer = prompt::has_terminal()
        .then(|| prompt::ask("Which hosts? Separate them with spaces; `local` is this machine:"))
        .flatten();
    let names: Vec<_> = answer
        .iter()
        .flat_map(|answer| answer.split_whitespace())
        .map(str::to_owned)
        .collect();
    if names.is_empty() {
        Err(usage_error(
            "name the hosts, as in: hpctop init login gpu[2-4]",
        ))
    } else {
        Ok(names)
    }
}

/// A TOML string. JSON's escapes are valid in one.
fn string(text: &str) -> String {
    serde_json::Value::from(text::clean(text)).to_string()
}

fn entry(snapshot: &Snapshot) -> String {
    let mut lines = vec![
        String::new(),
        "[[host]]".to_owned(),
        format!("name = {}", string(snapshot.name())),
    ];
    let mut on_demand = snapshot.host.connect == Connect::OnDemand;
    match (&snapshot.link, &snapshot.about) {
        (Link::Stopped(why) | Link::Retrying(why), _) => {
            lines.push(format!("# Not reached: {}", text::clean(why)))
        }
        (_, None) => {}
        (_, Some(about)) => {
            lines.extend(about.scheduler.iter().map(|info| {
                format!(
                    "scheduler = {}  # {} {}",
                    string(info.kind),
                    info.name,
                    text::clean(&info.version)
                )
            }));
            lines.extend(
                about
                    .setup
                    .iter()
                    .map(|setup| format!("setup = {}", string(setup))),
            );
            let paths: Vec<_> = snapshot
                .paths()
                .iter()
                .map(|storage| string(&storage.path.path))
                .collect();
            lines.push(format!(
                "# quotas = [{}]  # found without this line",
                paths.join(", ")
            ));
            let alone = snapshot.same_as.is_none()
                && snapshot.nodes.error.is_none()
                && snapshot
                    .nodes
                    .value
                    .as_ref()
                    .is_none_or(|nodes| nodes.len() <= 1);
            if alone && !on_demand && snapshot.name() != "local" {
                on_demand = prompt::has_terminal()
                    && prompt::agrees(&format!(
                        "{} is a single server. Does it power off when nobody is logged in?",
                        snapshot.name()
                    ));
                lines.extend((!on_demand).then(|| {
                    "# connect = \"on-demand\"  # if it powers off when nobody is logged in"
                        .to_owned()
                }));
            }
        }
    }
    lines.extend(on_demand.then(|| "connect = \"on-demand\"".to_owned()));
    lines.join("\n") + "\n"
}

/// The file appears whole or not at all: half a config would be in the way of the next `init`.
fn write_new(path: &Path, text: &str) -> std::io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;

    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(&path)?;
    Ok(())
}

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

    let hosts = setup.hosts(&if names.is_empty() {
        choose(setup)?
    } else {
        names.to_vec()
    })?;
    let visit = Visit::open(&hosts, setup.context(prompt::prompter())).await;
    visit.read(Topic::Nodes).await;
    let snapshots = visit.read(Topic::Quotas).await;
    let mut text =
        "# Written by `hpctop init`. config.example.toml, in hpctop's source and archive, shows every key.\n\ntheme = \"default\"\n".to_owned();
    if let Some(file) = &setup.config.ssh_config {
        let file = std::path::absolute(file)
            .wrap_err_with(|| format!("cannot find the full path of {}", file.display()))
            .suggestion("Give -F a full path")?;
        text += &format!("ssh_config = {}\n", string(&file.to_string_lossy()));
    }
    text.extend(snapshots.iter().map(|snapshot| entry(snapshot)));
    write_new(path, &text).wrap_err_with(|| format!("cannot write {}", path.display()))?;
    super::list::say_doubts(&snapshots);
    let failures = crate::report::failures(&snapshots);
    failures
        .iter()
        .for_each(|failure| say(format!("{}: {}", failure.host, failure.message)));
    let named = setup
        .options
        .config
        .as_ref()
        .map(|_| format!(" --config {}", transport::quote(&path.to_string_lossy())));
    say(format!(
        "wrote {}. Now run: hpctop{}",
        path.display(),
        named.unwrap_or_default()
    ));
    Ok(Status::success_if(failures.is_empty()))
}
