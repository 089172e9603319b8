//! What Slurm says about one job: its paths, its dependencies, its priority and its use so far.

mod figures;
mod log_paths;
mod past;
mod row;

pub use log_paths::logs;

use super::Slurm;
use crate::{
    model::{Details, Job, JobState},
    source::{Error, Result},
    transport::quote,
};
use row::Row;

const TIMEOUT_SECONDS: u64 = 40;

/// The shell's command that does nothing.
const NOTHING: &str = ":";

impl Slurm {
    pub(super) async fn read_details(&self, job: &Job) -> Result<Details> {
        let id = self.address(job)?;
        let squeue = format!("squeue --local -h -a -t all -j {id} -O {}", row::format());
        let commands = [
            squeue,
            self.figures_command(job, &id),
            self.share_command(job),
        ];
        let scripts = commands.map(|command| self.script(&command));

        let [listed, figures, shares] = self
            .shell
            .run_all(scripts.each_ref().map(String::as_str), TIMEOUT_SECONDS)
            .await
            .map_err(|error| Error::unanswered("squeue", error))?;

        let Some(row) = Row::find(&listed.stdout, job.number) else {
            if job.is_over() {
                return self.past_details(job).await;
            }
            return Err(Error::of("squeue", &listed));
        };

        let mut details = row.into_details(job);
        match job.state {
            JobState::Running => details.usage = figures::usage(&figures.text()),
            JobState::Pending => {
                let factors = figures::priority_factors(&figures.text());
                details.note("Priority from", factors.unwrap_or_default());

                if let Some(share) = figures::fair_share(&shares.text(), &job.account) {
                    details.note("Fair share", format!("{share:.2} (1 is best)"));
                }
            }
            _ => {}
        }
        Ok(details)
    }

    /// Asks what makes up a waiting job's priority, or what a running one has used.
    fn figures_command(&self, job: &Job, id: &str) -> String {
        match job.state {
            JobState::Pending => {
                let cluster = self.cluster_option();
                format!("sprio{cluster} -h -j {id} -o '{}'", figures::SPRIO_FORMAT)
            }
            // sstat knows only the login's own cluster, where the id would be another job's.
            JobState::Running if !self.cluster.is_remote => {
                format!(
                    "sstat -a -nP -j {} -o {}",
                    job.number,
                    figures::SSTAT_FORMAT
                )
            }
            _ => NOTHING.to_owned(),
        }
    }

    /// Asks for the fair share of a waiting job's user.
    fn share_command(&self, job: &Job) -> String {
        if job.state != JobState::Pending {
            return NOTHING.to_owned();
        }

        let cluster = self.cluster_option();
        let user = quote(&job.user);
        format!(
            "sshare{cluster} -nP -U -u {user} -o {}",
            figures::SSHARE_FORMAT
        )
    }
}
