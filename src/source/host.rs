//! A real host's services that need no scheduler.

use super::{
    GpuReader, LogChunk, LogPosition, Machine, Partial, Place, Result,
    gpu::{CombinedReader, VENDORS, Vendor},
    logs,
    quota::{self, QuotaReader},
    scheduler::script_file,
    tails,
};
use crate::{
    config::QuotaPath,
    model::{Logs, Quota, Scan, log::Tail},
    transport::Shell,
};
use async_trait::async_trait;
use futures_util::future::BoxFuture;
use std::{path::Path, time::Duration};

pub struct RemoteHost {
    shell: Shell,
    quotas: QuotaReader,
    /// The vendors whose cards the host itself may have.
    gpu_vendors: Vec<&'static dyn Vendor>,
}

impl RemoteHost {
    pub fn new(shell: Shell, gpu_vendors: Vec<&'static dyn Vendor>) -> Self {
        Self {
            quotas: QuotaReader::new(shell.clone()),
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

    async fn has_directory(&self, directory: &str) -> Result<bool> {
        script_file::has_directory(&self.shell, directory).await
    }

    async fn has_script(&self, directory: &str, script: &str) -> Result<bool> {
        script_file::has_script(&self.shell, directory, script).await
    }

    fn gpu_reader(&self) -> Box<dyn GpuReader> {
        let place = Place::Host(self.shell.clone());
        Box::new(CombinedReader::new(&self.gpu_vendors, &place))
    }

    async fn node_gpu_reader(
        &self,
        _: &str,
        place: BoxFuture<'_, Result<Place>>,
    ) -> Result<Box<dyn GpuReader>> {
        let place = place.await?;
        Ok(Box::new(CombinedReader::new(VENDORS, &place)))
    }

    async fn usual_paths(&self) -> Result<Vec<QuotaPath>> {
        self.quotas.usual_paths().await
    }

    async fn quotas(&self, path: &QuotaPath) -> Result<Partial<Vec<Quota>>> {
        self.quotas.read(path).await
    }

    async fn scan(
        &self,
        path: &QuotaPath,
        folder: &Path,
        progress: &mut (dyn for<'s> FnMut(&'s Scan) + Send),
    ) -> Result<Scan> {
        quota::scan(&self.shell, path, folder, progress).await
    }

    async fn read_log(&self, path: &str, position: &mut LogPosition) -> Result<Option<LogChunk>> {
        logs::read(&self.shell, path, position).await
    }

    async fn start_of_last_lines(&self, path: &str, count: u32) -> Result<LogPosition> {
        logs::start_of_last_lines(&self.shell, path, count).await
    }

    async fn lines_with_urls(&self, path: &str) -> Result<Option<Vec<u8>>> {
        logs::lines_with_urls(&self.shell, path).await
    }

    async fn read_tails(&self, logs: &[&Logs]) -> Result<Vec<Option<Tail>>> {
        tails::read(&self.shell, logs).await
    }
}
