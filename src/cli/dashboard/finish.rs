//! The actions that are still under way when the screen closes.

use super::{Dashboard, Exit};
use crate::{
    app::{Effect, Underway},
    cli::{
        exit::{Status, Suggest},
        say,
        signals::Ending,
    },
    model::text,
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

    fn has_actions_underway(&self) -> bool {
        !self.app.underway.is_empty()
    }

    fn progress(&self) -> String {
        let actions: Vec<_> = self.app.underway.iter().map(describe).collect();
        actions.join("; ")
    }

    fn abandoned(&self) -> Report {
        eyre!("left unfinished: {}", self.progress()).suggestion("Check the queue")
    }
}

fn describe(work: &Underway) -> String {
    let verb = work.action.verb();
    let jobs = text::count(work.total, "job");
    format!("{verb} {jobs}, {} sent so far", work.sent)
}
