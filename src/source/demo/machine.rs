//! A simulated site as a machine, with cards, storage and logs.

use super::{Demo, gpus, logs};
use crate::{
    config::QuotaPath,
    model::{Entry, Grace, Quota, Scan, Scope, Usage},
    source::{GpuReader, LogChunk, LogPosition, Machine, Partial, Result},
};
use async_trait::async_trait;
use std::time::Duration;

const ROUND_TRIP: Duration = Duration::from_millis(12);

#[async_trait]
impl Machine for Demo {
    async fn closed(&self) {
        std::future::pending().await
    }

    fn round_trip(&self) -> Option<Duration> {
        Some(ROUND_TRIP)
    }

    fn skew(&self) -> i64 {
        0
    }

    fn gpu_reader(&self) -> Box<dyn GpuReader> {
        Box::new(gpus::Reader {
            demo: self.clone(),
            node: None,
        })
    }

    async fn node_gpu_reader(&self, node: &str, _: Option<String>) -> Result<Box<dyn GpuReader>> {
        Ok(Box::new(gpus::Reader {
            demo: self.clone(),
            node: Some(node.to_owned()),
        }))
    }

    async fn usual_paths(&self) -> Result<Vec<QuotaPath>> {
        let purge_after = |path: &str| {
            path.to_lowercase()
                .contains("scratch")
                .then_some(Duration::from_secs(90 * 86_400))
        };
        Ok(self
            .plan
            .storage
            .iter()
            .map(|&(path, ..)| QuotaPath {
                path: path.to_owned(),
                purge_after: purge_after(path),
                command: None,
            })
            .collect())
    }

    async fn quotas(&self, path: &QuotaPath) -> Result<Partial<Vec<Quota>>> {
        let quota = |&(_, filesystem, used, limit): &(&str, &str, u64, u64)| {
            let scope = if filesystem == "ext4" {
                Scope::Filesystem
            } else {
                Scope::User
            };
            let bytes = Usage::new(
                Some(used << 30),
                Some(limit << 30).filter(|_| scope == Scope::User),
                Some((limit + limit / 10) << 30),
            );
            let grace = (used > limit).then_some(Grace::Left(5 * 86_400 + 7200));
            Quota {
                filesystem: filesystem.into(),
                scope,
                bytes: Usage { grace, ..bytes },
                files: Usage::new(Some(90_000 + used * 61), None, Some(1_000_000)),
                ..Quota::default()
            }
        };
        Ok(Partial::whole(
            self.plan
                .storage
                .iter()
                .filter(|(known, ..)| *known == path.path)
                .map(quota)
                .collect(),
        ))
    }

    async fn scan(
        &self,
        path: &QuotaPath,
        _: &mut (dyn for<'s> FnMut(&'s Scan) + Send),
    ) -> Result<Scan> {
        let bytes = self
            .quotas(path)
            .await?
            .value
            .first()
            .and_then(|quota| quota.bytes.used)
            .unwrap_or(0);
        let entry = |name: &str, share, old| Entry {
            name: name.to_owned(),
            bytes: bytes / 100 * share,
            old_bytes: bytes / 100 * old,
        };
        Ok(Scan {
            files: 48_211,
            total: entry("", 100, 31),
            largest: vec![
                entry("checkpoints", 58, 22),
                entry("datasets", 30, 0),
                entry("old-runs", 9, 9),
                entry("envs", 3, 0),
            ],
            partial: false,
        })
    }

    async fn read_log(&self, path: &str, position: &mut LogPosition) -> Result<Option<LogChunk>> {
        let elapsed = self
            .world()
            .jobs()
            .find(|job| path.ends_with(&format!("/{}.log", job.id)))
            .and_then(|job| job.elapsed(self.now()));

        let Some(elapsed) = elapsed else {
            return Ok(None);
        };
        Ok(Some(logs::read(position, elapsed)))
    }
}
