//! Runs `squeue`, in the format that the release understands.

use super::{
    listing::{Known, Listing},
    old::{OLD_FORMAT, TOTALS_FORMAT, parse_old},
    row::FIELDS,
};
use crate::{
    model::Job,
    source::{
        Error, Partial, Result,
        scheduler::slurm::{Slurm, chains::Chains, complaints, fields},
        succeeded,
    },
    transport::{Command, quote},
};
use std::sync::{Arc, atomic::Ordering};
use tokio::sync::Mutex;

type Jobs = Partial<Vec<Arc<Job>>>;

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

        // `--local` saves the controller a call, and `-a` shows hidden partitions.
        let squeue = format!("squeue --local -h -a -t all{whose}");

        let mut known = cache.known.lock().await;
        let mut jobs = match self.modern_jobs(&squeue, &mut known).await? {
            Some(jobs) => jobs,
            None => self.old_jobs(&squeue, &mut known).await?,
        };

        let mut chains = cache.chains.lock().await;
        self.mark_stuck(&whose, &mut jobs, &mut chains).await;
        Ok(jobs)
    }

    /// `None` if this `squeue` does not understand the format.
    async fn modern_jobs(&self, squeue: &str, known: &mut Known) -> Result<Option<Jobs>> {
        if !self.modern_squeue.load(Ordering::Relaxed) {
            return Ok(None);
        }

        // The format goes in the environment, as ps would show the token in an argument.
        let token = self.shell.token();
        let format = quote(&fields::format(&FIELDS, token));
        let script = self.script(&format!("SQUEUE_FORMAT2={format} exec {squeue}"));

        let mut listing = Listing::new(token, known);
        let output = self
            .shell
            .stream(Command::listing(script, token), |chunk| listing.push(chunk))
            .await
            .map_err(|error| Error::unanswered("squeue", error))?;

        if complaints::refuses_a_field(&output) {
            self.modern_squeue.store(false, Ordering::Relaxed);
            return Ok(None);
        }
        complaints::check("squeue", &output)?;

        let jobs = listing
            .finish()
            .ok_or_else(|| Error::unreadable("squeue", &self.info))?;
        Ok(Some(jobs))
    }

    async fn old_jobs(&self, squeue: &str, known: &mut Known) -> Result<Jobs> {
        let token = self.shell.token();
        let format = quote(&OLD_FORMAT.replace('§', token));
        let command = format!("SQUEUE_FORMAT={format} exec {squeue}");
        let listing = self.list("squeue", &command).await?;
        complaints::check("squeue", &listing)?;

        // An unchanged queue spares the controller the second listing.
        if let Some(jobs) = known.same_as_last(&listing.stdout) {
            return Ok(jobs);
        }

        let script = self.script(&format!("{squeue} -O {TOTALS_FORMAT}"));
        let command = Command::listing(script, "cpu=");
        let totals = succeeded("squeue", self.shell.run(command).await)?;

        let mut jobs = parse_old(&listing.stdout, &totals.text(), token)
            .ok_or_else(|| Error::unreadable("squeue", &self.info))?;

        let lacks_totals = totals.stdout.trim_ascii().is_empty() && !jobs.value.is_empty();
        if lacks_totals {
            let doubt = "memory and exit codes are unknown: squeue -O printed nothing";
            jobs.gaps.doubts.push(doubt.to_owned());
        } else {
            known.remember(&listing.stdout, &jobs);
        }

        Ok(jobs)
    }
}
