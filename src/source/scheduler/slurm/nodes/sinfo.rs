//! Runs `sinfo` in the way that its release understands.

use super::{FIELDS, OLD_FORMAT, Specializations, parse, parse_old};
use crate::{
    model::Node,
    source::{
        Error, Partial, Result,
        cached::Cached,
        scheduler::slurm::{Slurm, complaints, fields},
        succeeded,
    },
    transport::{Command, quote},
};
use std::{sync::atomic::Ordering, time::Duration};

/// What a node keeps for the system changes only when the cluster is reconfigured.
const SPECIALIZATIONS_LAST: Duration = Duration::from_secs(3600);

pub type Cache = Cached<Specializations>;

impl Slurm {
    pub(in crate::source::scheduler::slurm) async fn read_nodes(
        &self,
    ) -> Result<Partial<Vec<Node>>> {
        let mut nodes = match self.modern_nodes().await? {
            Some(nodes) => nodes,
            None => self.old_nodes().await?,
        };

        if nodes.value.is_empty() {
            nodes.gaps.doubts.push("sinfo lists no nodes".to_owned());
            return Ok(nodes);
        }

        let read = self.read_specializations();
        let answer = self.node_cache.get(SPECIALIZATIONS_LAST, read).await;
        let consequence = "what nodes keep for the system is unknown";
        if let Some(specializations) = nodes.gaps.or_doubt(answer, consequence) {
            for node in &mut nodes.value {
                specializations.deduct_from(node);
            }
        }
        Ok(nodes)
    }

    /// `None` if this `sinfo` does not understand the format.
    async fn modern_nodes(&self) -> Result<Option<Partial<Vec<Node>>>> {
        if !self.modern_sinfo.load(Ordering::Relaxed) {
            return Ok(None);
        }

        let token = fields::public_token();
        let format = quote(&fields::format(&FIELDS, &token));
        let cluster = self.cluster_option();
        let command = format!("sinfo{cluster} -h -a -N -O {format}");
        let listing = self.list("sinfo", &command).await?;

        if complaints::refuses_a_field(&listing) {
            self.modern_sinfo.store(false, Ordering::Relaxed);
            return Ok(None);
        }
        complaints::check("sinfo", &listing)?;

        let nodes = parse(&listing.stdout, &token)
            .ok_or_else(|| self.unreadable("sinfo", &listing.stdout))?;
        Ok(Some(nodes))
    }

    async fn old_nodes(&self) -> Result<Partial<Vec<Node>>> {
        // The format is an argument, as a site's wrapper may drop the environment.
        let token = &fields::public_token();
        let format = quote(&OLD_FORMAT.replace('§', token));
        let cluster = self.cluster_option();
        let command = format!("sinfo{cluster} -h -a -N -o {format}");
        let listing = self.list("sinfo", &command).await?;
        complaints::check("sinfo", &listing)?;

        // Without `-d` there is no `GresUsed`.
        let script = self.script(&format!("scontrol{cluster} -a -d -o show node"));
        let command = Command::listing(script, "NodeName=");
        let output = succeeded("scontrol", self.shell.run(command).await)?;
        let usage = output.text();
        if !listing.stdout.is_empty() && !usage.contains("NodeName=") {
            return Err(Error::unreadable("scontrol", &self.info));
        }

        parse_old(&listing.stdout, &usage, token)
            .ok_or_else(|| self.unreadable("sinfo", &listing.stdout))
    }
}
