//! Asks a host for the quotas on a path.

use super::{
    answers::{combine, first_failure},
    paths::{self, SECONDS, hung},
    probe, script,
};
use crate::{
    config::QuotaPath,
    model::Quota,
    source::{Error, Gaps, Partial, Result},
    transport::{Batch, Command, Shell, quote},
};
use foldhash::HashMap;
use std::sync::Arc;
use tokio::sync::Mutex;

pub struct QuotaReader {
    shell: Shell,
    /// By mount point: one path at a time on each filesystem.
    turns: Mutex<HashMap<String, Arc<Mutex<()>>>>,
}

impl QuotaReader {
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
