//! The actions and forwards that are still under way when the screen closes.

use super::{Dashboard, Exit};
use crate::{
    app::{Effect, Underway},
    cli::{
        exit::{Status, Suggest},
        say,
        signals::Ending,
    },
    model::{Forward, text},
    poll::Snapshot,
};
use color_eyre::eyre::{Report, Result, eyre};

impl Dashboard {
    /// The user has said yes to these actions, so they are carried to their end, and reported on
    /// the plain terminal.
    pub(super) async fn finish_actions(&mut self, exit: Exit) -> Result<Status> {
        if !self.has_actions_underway() {
            return Ok(Status::Success);
        }
        if exit == Exit::Abandon {
            return Err(self.abandoned());
        }

        let progress = self.progress();
        say(format!(
            "finishing first: {progress}. Ctrl-C leaves the rest"
        ));

        let mut succeeded = true;
        while self.has_actions_underway() {
            tokio::select! {
                Some((host, update)) = self.updates.recv() => self.app.on_update(host, update),
                Some(ending) = self.endings.recv() => {
                    if ending != Ending::Hangup {
                        return Err(self.abandoned());
                    }
                }
            }

            for effect in self.app.take_effects() {
                let Effect::Report(report) = effect else {
                    continue;
                };

                if !report.succeeded && report.lines.len() > 1 {
                    for line in &report.lines {
                        say(line);
                    }
                }
                say(report.summary);
                succeeded &= report.succeeded;
            }
        }
        Ok(Status::success_if(succeeded))
    }

    /// A browser may still have their pages open. The URLs are left out, for their tokens' sake.
    pub(super) fn tell_of_ended_forwards(&self) {
        let mut ended = Vec::new();
        for host in self.app.shared.hosts.iter() {
            let forwards = host.forwards.iter().filter(|forward| !forward.has_failed());
            ended.extend(forwards.map(|forward| describe_forward(host, forward)));
        }

        if !ended.is_empty() {
            let count = text::count(ended.len(), "forward");
            say(format!("ended {count}: {}", ended.join(", ")));
        }
    }

    fn has_actions_underway(&self) -> bool {
        !self.app.underway.is_empty() || !self.app.shared.sending.is_empty()
    }

    fn progress(&self) -> String {
        let actions = self.app.underway.iter().map(describe);
        let sending = self.app.shared.sending.iter();
        let changes = sending.map(|sending| sending.what.clone());

        actions.chain(changes).collect::<Vec<_>>().join("; ")
    }

    fn abandoned(&self) -> Report {
        eyre!("left unfinished: {}", self.progress()).suggestion("Check the queue")
    }
}

/// `localhost:9000 to n1:8888 (12 notebook on teton)`.
fn describe_forward(host: &Snapshot, forward: &Forward) -> String {
    let Forward { job, offer, .. } = forward;
    let id = host.short_id(&job.id);
    let target = format!(
        "{}:{} ({id} {} on {})",
        offer.node,
        offer.port,
        job.name,
        host.name()
    );

    match forward.local_port {
        Some(port) => format!("localhost:{port} to {target}"),
        None => target,
    }
}

fn describe(work: &Underway) -> String {
    let verb = work.action.verb();
    let jobs = text::count(work.total, "job");
    format!("{verb} {jobs}, {} sent so far", work.sent)
}
