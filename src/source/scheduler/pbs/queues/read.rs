//! Asks the server for its queues, its reservations and its own settings.

use super::{Server, Site};
use crate::{
    model::{Queues, Reservation, Text},
    source::{
        Error, Gaps, Partial, Result,
        cached::Cached,
        facts::Facts,
        scheduler::pbs::{Flavour, Pbs, nodes::Ties},
    },
};
use bstr::ByteSlice;
use std::{sync::Arc, time::Duration};

/// The server's settings and the nodes of each queue change rarely.
const SETTINGS_LAST: Duration = Duration::from_secs(600);

/// What is kept between two readings of the queues.
pub struct Cache {
    login: Text,
    /// The login's Unix groups, the primary one first.
    groups: Vec<String>,
    /// The latest output of `qstat -f -Q`, which the nodes need too.
    listing: Cached<Vec<u8>>,
    server: Cached<Server>,
}

impl Cache {
    pub fn new(facts: &Facts) -> Self {
        let groups = facts.get("groups").split_whitespace();

        Self {
            login: facts.get("user").into(),
            groups: groups.map(str::to_owned).collect(),
            listing: Cached::default(),
            server: Cached::default(),
        }
    }

    fn groups_of(&self, user: &str) -> &[String] {
        if user == self.login {
            &self.groups
        } else {
            &[]
        }
    }
}

impl Pbs {
    pub(crate) async fn read_queues(&self, user: &str) -> Result<Partial<Queues>> {
        let listing = self.queue_listing(Duration::ZERO).await?;

        let mut gaps = Gaps::default();
        let server = self.server_settings(&mut gaps).await;
        let site = Site {
            flavour: self.flavour,
            server: &server,
            gpu_resource: &self.gpu_resource,
            user,
            groups: self.queue_cache.groups_of(user),
        };
        let mut queues = super::parse(&listing, &site)
            .ok_or_else(|| Error::unreadable("qstat -Q", &self.info))?;
        queues.gaps.add(&gaps);

        let reservations = self.reservations(user, &mut queues.gaps).await;
        let balances = self.moab.balances(&self.shell, &mut queues.gaps).await;

        Ok(queues.map(|list| Queues {
            list,
            reservations,
            my_job_limit: super::user_limit(&server.record(), "max_queued", user),
            hides_jobs: server.hides_jobs(),
            overcommits_memory: false,
            balances,
        }))
    }

    pub(crate) async fn read_ties(&self, gaps: &mut Gaps) -> Ties {
        let listing = self.queue_listing(SETTINGS_LAST).await;
        let Some(listing) = gaps.or_doubt(listing, "the queues of some nodes are unknown") else {
            return Ties::default();
        };

        let server = self.server_settings(gaps).await;
        Ties::parse(&listing, &server)
    }

    async fn queue_listing(&self, lifetime: Duration) -> Result<Arc<Vec<u8>>> {
        let read = async {
            let output = self.run("qstat", "qstat -f -Q").await?;
            if !output.stdout.contains_str("queue_type") {
                return Err(Error::unreadable("qstat -Q", &self.info));
            }
            Ok(output.stdout)
        };

        self.queue_cache.listing.get(lifetime, read).await
    }

    async fn server_settings(&self, gaps: &mut Gaps) -> Arc<Server> {
        let read = async {
            let output = self.run("qstat", "qstat -B -f").await?;
            Server::parse(&output.stdout).ok_or_else(|| Error::unreadable("qstat -B", &self.info))
        };

        let answer = self.queue_cache.server.get(SETTINGS_LAST, read).await;
        gaps.or_doubt(answer, "the server's settings are unknown")
            .unwrap_or_default()
    }

    async fn reservations(&self, user: &str, gaps: &mut Gaps) -> Vec<Reservation> {
        if self.flavour == Flavour::Torque {
            return Vec::new();
        }

        let output = self.run("pbs_rstat", "pbs_rstat -f").await;
        match gaps.or_doubt(output, "reservations are unknown") {
            Some(output) => super::reservations(&output.stdout, user),
            None => Vec::new(),
        }
    }
}
