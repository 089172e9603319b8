//! Lists the queue, and adds what one listing does not tell.

use super::{Jobs, listing::Known};
use crate::{
    source::{
        Result,
        scheduler::slurm::{Slurm, chains::Chains},
    },
    transport::quote,
};
use tokio::sync::Mutex;

/// What one listing leaves for the next of the same jobs.
#[derive(Default)]
pub struct Cache {
    known: Mutex<Known>,
    chains: Mutex<Chains>,
}

impl Slurm {
    /// The jobs of one user, or of everyone.
    pub(in crate::source::scheduler::slurm) async fn read_jobs(
        &self,
        user: Option<&str>,
    ) -> Result<Jobs> {
        // A single `-u` is the only filter that the controller applies itself.
        let whose = match user {
            Some(user) => format!(" -u {}", quote(user)),
            None => String::new(),
        };
        let cache = match user {
            Some(_) => &self.one_users_jobs,
            None => &self.everyones_jobs,
        };

        let filters = format!(" -t all{whose}");
        let mut known = cache.known.lock().await;
        let mut jobs = self.list_jobs(&filters, &mut known).await?;

        let mut chains = cache.chains.lock().await;
        self.mark_stuck(&whose, &mut jobs, &mut chains).await;
        Ok(jobs)
    }
}
