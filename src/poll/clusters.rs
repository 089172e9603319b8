//! Finds the other clusters behind a host's login, and says which of them should become hosts.

use super::{Session, Update};
use crate::{
    config::{Clusters, Host},
    model::Text,
    source::{Error, Gaps, OtherClusters, Partial},
};
use futures_util::future::join_all;

const UNKNOWN: &str = "jobs on other clusters may be missing";
const REMEDY: &str = "To stop looking, set `clusters` for this host";

impl Session {
    /// `None` if its scheduler knows no other clusters, or the user wants none.
    pub(super) fn other_clusters(&self) -> Option<&dyn OtherClusters> {
        if self.store.snapshot().host.clusters == Clusters::None {
            return None;
        }
        self.scheduler().ok()?.other_clusters()
    }

    /// Reads which other clusters exist. A failure is only a doubt, as the host's own lists are
    /// whole without them.
    pub async fn read_clusters(&self) {
        let Some(others) = self.other_clusters() else {
            return;
        };

        let clusters = match others.names().await {
            Ok(names) => Partial::whole(names),
            Err(Error::Unsupported(_)) => return,
            Err(error) => unknown(&error),
        };
        self.record(Ok(clusters), |snapshot| &mut snapshot.clusters);
    }

    /// Notes that [`Self::read_clusters`] was given up, so that a listing need not wait for it.
    pub(super) fn give_up_on_clusters(&self) {
        let error = Error::Unreachable("the list of clusters has not come yet".to_owned());
        self.record(Ok(unknown(&error)), |snapshot| &mut snapshot.clusters);
    }

    /// Asks the dashboard to add the clusters that the config calls for, each as soon as it is
    /// known, so that one that is down delays no other.
    pub(super) async fn find_companions(&self) {
        self.read_clusters().await;

        let snapshot = self.store.snapshot();
        let names = snapshot.clusters.value.as_deref().unwrap_or_default();
        let companions = names.iter().map(|name| snapshot.host.companion(name));
        let unseen = companions.filter(|host| !self.store.context.shows(host));

        let doubts = join_all(unseen.map(|host| self.offer(host))).await;
        self.change_snapshot(|snapshot| {
            let known = &mut snapshot.clusters.gaps.doubts;
            known.extend(doubts.into_iter().flatten());
        });
    }

    /// Gives a doubt if it cannot tell whether `companion` is wanted.
    async fn offer(&self, companion: Host) -> Option<String> {
        let snapshot = self.store.snapshot();
        let cluster = companion.cluster.as_deref()?;

        let is_wanted = match snapshot.host.clusters {
            Clusters::All => Ok(true),
            _ => {
                self.other_clusters()?
                    .has_jobs(cluster, &snapshot.user)
                    .await
            }
        };

        match is_wanted {
            Ok(true) => self.store.tell(Update::Companion(Box::new(companion))),
            Ok(false) => {}
            Err(error) => return Some(doubt(&format!("jobs on {cluster} may be missing"), &error)),
        }
        None
    }
}

fn unknown(error: &Error) -> Partial<Vec<Text>> {
    Partial {
        value: Vec::new(),
        gaps: Gaps {
            unparsed: 0,
            doubts: vec![doubt(UNKNOWN, error)],
        },
    }
}

fn doubt(consequence: &str, error: &Error) -> String {
    let why = error.to_string();
    format!("{consequence}: {}. {REMEDY}", why.trim_end_matches('.'))
}
