//! Asks a host for the quotas on a path.

use super::{Place, answers::Answers, df, paths, probe, script};
use crate::{
    config::QuotaPath,
    model::Quota,
    source::{Error, Partial, Result},
    transport::{self, Batch, Command, Shell},
};
use foldhash::HashMap;
use std::sync::Arc;
use tokio::sync::Mutex;

const USER_COMMAND_SECONDS: u64 = 60;

pub struct QuotaReader {
    shell: Shell,
    /// A queue for each mount point, so that a filesystem is asked about one path at a time.
    queues: Mutex<HashMap<String, Arc<Mutex<()>>>>,
}

impl QuotaReader {
    pub fn new(shell: Shell) -> Self {
        Self {
            shell,
            queues: Mutex::default(),
        }
    }

    pub async fn usual_paths(&self) -> Result<Vec<QuotaPath>> {
        paths::usual(&self.shell).await
    }

    pub async fn read(&self, path: &QuotaPath) -> Result<Partial<Vec<Quota>>> {
        if let Some(command) = &path.command {
            let quotas = self.run_user_command(command, &path.path).await?;
            return Ok(Partial::whole(quotas));
        }

        let place = paths::locate(&self.shell, &path.path).await?;
        let queue = self.queue_for(&place.mount.point).await;
        let _head_of_queue = queue.lock().await;

        self.ask_filesystem(&place).await
    }

    async fn run_user_command(&self, command: &str, path: &str) -> Result<Vec<Quota>> {
        let path = paths::shell_word(path);
        let script = format!("HPCTOP_PATH={path}; export HPCTOP_PATH\n{command}");
        let command = Command::new(script).timeout(USER_COMMAND_SECONDS);

        let output = self.shell.run(command).await?;
        if output.was_killed() {
            return Err(Error::of("its command", &output));
        }

        let quotas = script::parse_quotas(&output.text());
        if quotas.is_empty() {
            return Err(Error::Unparsable(format!(
                "its command printed no used_bytes or files_used: {}",
                output.complaint()
            )));
        }

        Ok(quotas)
    }

    async fn queue_for(&self, mount_point: &str) -> Arc<Mutex<()>> {
        let mut queues = self.queues.lock().await;
        queues.entry(mount_point.to_owned()).or_default().clone()
    }

    /// Runs `df` and the filesystem's own tool in one call.
    async fn ask_filesystem(&self, place: &Place) -> Result<Partial<Vec<Quota>>> {
        let probe = probe(place);
        let mut scripts = Vec::from(df::scripts(place));
        if let Some(probe) = &probe {
            scripts.extend_from_slice(&probe.scripts);
        }

        let batch = Batch::new(&scripts, self.shell.token());
        let output = paths::run_on_filesystem(&self.shell, &batch.script).await?;

        let outputs = batch.split(&output.stdout);
        let answers = match outputs.as_slice() {
            [df_bytes, df_files, from_tool @ ..] if outputs.len() == scripts.len() => Answers {
                place,
                df_bytes,
                df_files,
                probe: probe.as_ref(),
                from_tool,
            },
            _ => return Err(transport::Error::Cut.into()),
        };

        let quotas = answers.quotas()?;
        let gaps = answers.gaps(&quotas);
        Ok(Partial {
            value: quotas,
            gaps,
        })
    }
}
