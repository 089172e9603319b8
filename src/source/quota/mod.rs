//! The limit that will really stop a user's writes to a path.

pub mod beegfs;
pub mod ceph;
pub mod df;
pub mod gpfs;
pub mod lustre;
pub mod moosefs;
pub mod mounts;
pub mod others;
mod paths;
mod probe;
pub mod quota_tool;
mod row;
mod scan;
pub mod script;
pub mod tables;
pub mod zfs;

pub use probe::{Place, Probe};
pub use scan::scan;

use super::{Error, Gaps, Partial, Result};
use crate::{
    config::QuotaPath,
    model::{Quota, QuotaState, Scope},
    transport::{Batch, Command, Output, Shell, quote},
};
use foldhash::HashMap;
use std::sync::Arc;
use tokio::sync::Mutex;

/// Anything that touches a path can hang.
const SECONDS: u64 = 20;
/// What the tools say where there is no limit to show.
const QUOTAS_ARE_OFF: [&str; 2] = ["not enabled", "has no quota enabled"];
const NONE_IS_SET: [&str; 4] = [
    ": none",
    "no limited resources",
    "No such attribute",
    "name,id,size",
];
/// The tools that print a line even where there is none.
const NEVER_SILENT: [&str; 1] = ["lfs"];

/// A new filesystem is one line here.
fn probe(place: &Place) -> Option<Probe> {
    match place.mount.kind.as_str() {
        "gpfs" => Some(gpfs::probe(place)),
        "moosefs" => Some(moosefs::probe(place)),
        "lustre" => Some(lustre::probe(place)),
        "beegfs" => Some(beegfs::probe(place)),
        "ceph" => Some(ceph::probe(place)),
        "zfs" => Some(zfs::probe(place)),
        "nfs" | "xfs" | "ext2" | "ext3" | "ext4" => Some(quota_tool::probe(place)),
        // WekaFS tells users of its quotas only through df.
        _ => None,
    }
}

pub struct Storage {
    shell: Shell,
    /// By mount point: one path at a time on each filesystem.
    turns: Mutex<HashMap<String, Arc<Mutex<()>>>>,
}

impl Storage {
    pub fn new(shell: Shell) -> Self {
        Self {
            shell,
            turns: Mutex::default(),
        }
    }

    pub async fn usual_paths(&self) -> Result<Vec<QuotaPath>> {
        paths::usual(&self.shell).await
    }

    pub async fn read(&self, path: &QuotaPath) -> Result<Partial<Vec<Quota>>> {
        if let Some(command) = &path.command {
            let script = format!(
                "HPCTOP_PATH={}; export HPCTOP_PATH\n{command}",
                paths::word(&path.path)
            );
            let output = self.shell.run(Command::new(script).timeout(60)).await?;
            let quotas = script::parse_quotas(&output.text());
            return if output.was_killed() {
                Err(Error::of("its command", &output))
            } else if quotas.is_empty() {
                Err(Error::Unparsable(format!(
                    "its command printed no used_bytes or files_used: {}",
                    output.complaint()
                )))
            } else {
                Ok(Partial::whole(quotas))
            };
        }
        let place = paths::locate(&self.shell, &path.path).await?;
        let turn = self
            .turns
            .lock()
            .await
            .entry(place.mount.point.clone())
            .or_default()
            .clone();
        let _turn = turn.lock().await;
        let probe = probe(&place);
        let (directory, point) = (quote(&place.directory), quote(&place.mount.point));
        let df = [
            format!("df -Pk {directory} {point}"),
            format!("df -Pi {directory} {point}"),
        ];
        let batch = Batch::new(
            df.iter()
                .chain(probe.iter().flat_map(|probe| &probe.scripts)),
            self.shell.token(),
        );
        let output = self
            .shell
            .run(Command::new(&batch.script).timeout(SECONDS))
            .await
            .map_err(hung)?;
        let outputs = batch.split(&output.stdout);
        let asked = probe.as_ref().map_or(0, |probe| probe.scripts.len());
        let Some(([bytes, files], answers)) = outputs
            .split_first_chunk()
            .filter(|(_, answers)| answers.len() == asked)
        else {
            return Err(crate::transport::Error::Cut.into());
        };

        let quotas = combine(&place, [bytes, files], probe.as_ref(), answers)?;
        let mut gaps = Gaps::default();
        if let Some(df) = [bytes, files]
            .into_iter()
            .find(|df| df.status != 0 || df.stdout.is_empty())
        {
            gaps.doubts.push(format!(
                "there may be another limit: {}",
                Error::of("df", df)
            ));
        }
        if let Some(probe) = probe.filter(|_| quotas.iter().all(|quota| !quota.tool_failed)) {
            let failure = first_failure(&place, &probe, answers);
            gaps.or_doubt(failure.map_or(Ok(()), Err), "there may be another limit");
        }
        Ok(Partial {
            value: quotas,
            gaps,
        })
    }
}

/// One question can fail while the others are answered, such as that for the user's quota.
fn first_failure(place: &Place, probe: &Probe, answers: &[Output]) -> Option<Error> {
    let yields_a_quota = |wanted: usize| {
        let mut alone = vec![Output::default(); answers.len()];
        alone[wanted] = answers[wanted].clone();
        !(probe.parse)(place, &alone).is_empty()
    };
    let failed = |&(number, answer): &(usize, &Output)| {
        let complains = answer.status != 0 && !answer.stdout.trim_ascii().is_empty();
        let is_harmless = says(answer, &QUOTAS_ARE_OFF) || says(answer, &NONE_IS_SET);
        let is_mute =
            answer.status == 0 && answer.stdout.is_empty() && NEVER_SILENT.contains(&probe.tool);
        answer.was_killed() || is_mute || (complains && !is_harmless && !yields_a_quota(number))
    };
    answers
        .iter()
        .enumerate()
        .find(failed)
        .map(|(_, answer)| Error::of(probe.tool, answer))
}

fn says(answer: &Output, signs: &[&str]) -> bool {
    signs.iter().any(|sign| answer.text().contains(sign))
}

fn hung(error: crate::transport::Error) -> Error {
    Error::Unreachable(format!("the filesystem does not answer ({error})"))
}

/// The quotas that have a limit. `df` joins them if it shows a directory's, if the filesystem is
/// itself nearly full, or if there is nothing else.
pub fn combine(
    place: &Place,
    [bytes, files]: [&Output; 2],
    probe: Option<&Probe>,
    answers: &[Output],
) -> Result<Vec<Quota>> {
    // Output is read whatever the exit status: `quota` exits with 1 when over quota.
    let mut quotas = probe
        .map(|probe| (probe.parse)(place, answers))
        .unwrap_or_default();
    let answered = !quotas.is_empty();
    let own_use = quotas
        .iter()
        .find(|quota| quota.scope == Scope::User)
        .cloned();
    quotas.retain(Quota::is_limited);
    let invented_inodes = place.mount.kind == "moosefs";
    match df::parse_quota(
        &bytes.text(),
        Some(files.text()).filter(|_| !invented_inodes).as_deref(),
    ) {
        Some(df) if quotas.is_empty() && df.scope == Scope::Filesystem => {
            let excuse = probe.map_or(Ok(String::new()), |probe| excuse(probe, answers, answered));
            quotas.push(Quota {
                tool_failed: excuse.is_err(),
                note: excuse.unwrap_or_else(|error| error.to_string()),
                ..df
            });
            quotas.extend(own_use);
        }
        Some(df)
            if quotas.iter().all(|quota| quota.scope != Scope::Directory)
                && (df.scope == Scope::Directory || df.state() > QuotaState::Ok) =>
        {
            quotas.push(df)
        }
        None if quotas.is_empty() => return Err(Error::of("df", bytes)),
        _ => {}
    }
    quotas
        .iter_mut()
        .for_each(|quota| quota.filesystem = place.mount.kind.as_str().into());
    Ok(quotas)
}

/// Why `df` is all there is. An error if that is the tool's fault.
fn excuse(probe: &Probe, answers: &[Output], answered: bool) -> Result<String> {
    let said = |signs: &[&str]| answers.iter().any(|answer| says(answer, signs));
    match answers
        .iter()
        .find(|answer| !answer.stdout.trim_ascii().is_empty())
    {
        _ if answered => Ok("no quota is set".to_owned()),
        _ if answers.iter().any(|answer| answer.status == 127) => {
            Ok(format!("{} is not installed", probe.tool))
        }
        _ if said(&QUOTAS_ARE_OFF) => Ok("quotas are off".to_owned()),
        _ if said(&NONE_IS_SET) => Ok("no quota is set".to_owned()),
        Some(answer) => Err(Error::of(probe.tool, answer)),
        None => Ok("quotas are off".to_owned()),
    }
}

#[cfg(test)]
mod tests;
