//! What `shell`, `forward` and `log` share: from `HOST ID` to one job on a connected host.

use super::{Setup, act, args::JobId, exit::Suggest, say, wait};
use crate::{
    model::Job,
    poll::{NotFound, WatchedJob},
};
use color_eyre::eyre::{Report, Result, bail, eyre};
use std::sync::Arc;

/// The job may be in any state, and another user's.
pub async fn find(setup: &Setup, named: &JobId) -> Result<WatchedJob> {
    let JobId { host, id } = named;
    let (visit, targets) = act::open(setup, host, std::slice::from_ref(id)).await?;
    let Some(target) = targets.first() else {
        bail!("{host}: no job was named");
    };

    let watched = WatchedJob::find(visit, target, wait::owner(setup))
        .await
        .map_err(|why| explain(why, host, id))?;

    // The array's other tasks may have left the queue, and the user may have meant one of those.
    let job = watched.job();
    if job.array.is_some() && target.tasks.is_none() {
        say(format!("{host}: {id} is taken to mean the task {}", job.id));
    }
    Ok(watched)
}

pub fn explain(why: NotFound, host: &str, id: &str) -> Report {
    let advice = match &why {
        NotFound::SeveralTasks(ids) => Some(format!("Name one, such as {}", ids.join(" or "))),
        NotFound::Unknown | NotFound::OfAnotherUser(_) => Some(format!(
            "`hpctop jobs {host}` and `hpctop history {host}` list yours"
        )),
        _ => None,
    };

    let report = Report::new(why).wrap_err(format!("{host} {id}"));
    match advice {
        Some(advice) => report.suggestion(advice),
        None => report,
    }
}

/// Keeps `watched` up to date and its host connected, and gives the job once it is over. Trouble is
/// told on stderr, once for as long as it lasts.
pub async fn until_over(host: &str, watched: &WatchedJob) -> Result<Arc<Job>> {
    let mut last_trouble = None;
    let report = |trouble: Option<&str>| {
        if let Some(trouble) = trouble
            && last_trouble.as_deref() != Some(trouble)
        {
            say(format!("{host}: {trouble}. Still trying"));
        }
        last_trouble = trouble.map(str::to_owned);
    };

    let ended = watched.until_over(report).await;
    ended.map_err(|why| eyre!(why).wrap_err(host.to_owned()))
}
