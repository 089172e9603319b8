//! Slurm's own copy of a job's script.

use super::{accounting::Accounted, controller::Remembered};
use crate::{
    model::Job,
    source::{
        Error, Result,
        scheduler::slurm::{Slurm, release::Release},
    },
};

/// Slurm takes no larger script by default.
const MAX_BYTES: usize = 4 << 20;

#[derive(Debug, Clone)]
pub struct StoredScript {
    pub bytes: Vec<u8>,
    /// Prints it. A rerun pipes that to sbatch, so the script needs no file and may hold any bytes.
    pub command: String,
}

impl Slurm {
    /// Accounting's copy comes first, as the controller may forget the job while a form is open.
    pub(super) async fn read_stored(
        &self,
        job: &Job,
        remembered: Option<&Remembered>,
        accounted: Option<&Accounted>,
    ) -> Result<Option<StoredScript>> {
        let accounted = accounted.filter(|it| it.submit_line.is_some() && !it.is_superseded);
        if let Some(accounted) = accounted {
            let command = self.print_from_accounting(job, &accounted.address);

            match self.read_script("sacct", command).await {
                Ok(Some(script)) => return Ok(Some(script)),
                Err(error) if remembered.is_none() => return Err(error),
                _ => {}
            }
        }

        let Some(remembered) = remembered.filter(|_| !self.is_before(Release::SCRIPT_TO_STDOUT))
        else {
            return Ok(None);
        };

        let (cluster, id) = (self.cluster_option(), &remembered.address);
        let command = format!("scontrol{cluster} write batch_script {id} -");
        self.read_script("scontrol", command).await
    }

    /// sacct prints two lines before a script, and for a whole array does so for each of its records.
    fn print_from_accounting(&self, job: &Job, address: &str) -> String {
        let sacct = format!("sacct{} -j {address} -B", self.cluster_option());

        if job.array.is_some() && !address.contains('_') {
            format!("{sacct} | sed -n '1,2d; /^Batch Script for {address}_/q; p'")
        } else {
            format!("{sacct} | sed 1,2d")
        }
    }

    /// Where there is no script, both tools exit with 0. sacct then prints `NONE`, or nothing.
    async fn read_script(&self, tool: &str, command: String) -> Result<Option<StoredScript>> {
        let script = format!("{command} | head -c {MAX_BYTES}");
        let output = self.ask(tool, &script).await?;

        if output.stdout.starts_with(b"#!") {
            let bytes = output.stdout;
            return Ok(Some(StoredScript { bytes, command }));
        }

        match Error::of(tool, &output) {
            error @ Error::Unreachable(_) => Err(error),
            _ => Ok(None),
        }
    }
}
