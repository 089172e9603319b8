//! Makes one list of quotas from the answers of `df` and of a filesystem's own tool.

use super::{
    df,
    probe::{Place, Probe},
};
use crate::{
    model::{Quota, QuotaState, Scope},
    source::{Error, Result},
    transport::Output,
};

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

/// One question can fail while the others are answered, such as that for the user's quota.
pub fn first_failure(place: &Place, probe: &Probe, answers: &[Output]) -> Option<Error> {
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
