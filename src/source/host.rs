//! A real host's services that need no scheduler.

use super::{
    Error, GpuReader, LogChunk, LogPosition, Machine, Partial, Result,
    gpu::{CombinedReader, Place, VENDORS, Vendor},
    logs,
    quota::{self, Storage},
};
use crate::{
    config::QuotaPath,
    model::{Quota, Scan},
    transport::{Relay, Shell, check_destination, quote},
};
use async_trait::async_trait;
use std::time::Duration;

pub struct RemoteHost {
    shell: Shell,
    storage: Storage,
    /// The vendors whose cards the host itself may have.
    gpu_vendors: Vec<&'static dyn Vendor>,
}

impl RemoteHost {
    pub fn new(shell: Shell, gpu_vendors: Vec<&'static dyn Vendor>) -> Self {
        Self {
            storage: Storage::new(shell.clone()),
            shell,
            gpu_vendors,
        }
    }
}

#[async_trait]
impl Machine for RemoteHost {
    async fn closed(&self) {
        self.shell.closed().await;
    }

    fn round_trip(&self) -> Option<Duration> {
        self.shell.round_trip()
    }

    fn skew(&self) -> i64 {
        self.shell.skew()
    }

    fn gpu_reader(&self) -> Box<dyn GpuReader> {
        let place = Place::Host(self.shell.clone());
        Box::new(CombinedReader::new(&self.gpu_vendors, &place))
    }

    async fn node_gpu_reader(
        &self,
        node: &str,
        fallback: Option<String>,
    ) -> Result<Box<dyn GpuReader>> {
        check_destination(node).map_err(Error::Refused)?;
        let options = "-T -a -x -o BatchMode=yes -o ConnectTimeout=10 -o ClearAllForwardings=yes -o ControlMaster=no";
        let by_ssh = Relay::open(
            &self.shell,
            &format!("ssh {options} -- {} exec sh", quote(node)),
        )
        .await;
        let relay = match (by_ssh, fallback) {
            (Err(refusal), Some(entry)) => Relay::open(&self.shell, &entry)
                .await
                .map_err(|why| format!("{refusal}; {why}")),
            (result, _) => result,
        };
        let place = Place::node(relay.map_err(Error::Refused)?);
        Ok(Box::new(CombinedReader::new(VENDORS, &place)))
    }

    async fn usual_paths(&self) -> Result<Vec<QuotaPath>> {
        self.storage.usual_paths().await
    }

    async fn quotas(&self, path: &QuotaPath) -> Result<Partial<Vec<Quota>>> {
        self.storage.read(path).await
    }

    async fn scan(
        &self,
        path: &QuotaPath,
        progress: &mut (dyn for<'s> FnMut(&'s Scan) + Send),
    ) -> Result<Scan> {
        quota::scan(&self.shell, path, progress).await
    }

    async fn read_log(&self, path: &str, position: &mut LogPosition) -> Result<Option<LogChunk>> {
        logs::read(&self.shell, path, position).await
    }
}
