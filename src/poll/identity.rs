//! Reads which cluster a host leads to, so that its twins can be found.

use super::{Lookup, Session};
use crate::source::{self, ClusterId, Error};

impl Session {
    /// `None` if nothing tells the cluster from others.
    pub(super) async fn read_identity(&self) -> source::Result<Option<ClusterId>> {
        match self.scheduler()?.cluster().await {
            Err(Error::Unsupported(_)) => Ok(None),
            result => result,
        }
    }

    pub(super) fn record_identity(&self, identity: source::Result<Option<ClusterId>>) {
        let store = &self.store;

        match identity {
            Ok(cluster) => {
                store.set_doubt(Lookup::Identity, None);

                let user = self.site.about.user.clone();
                store.context.twins.identify(store, user, cluster);
            }
            Err(error) => {
                let doubt = format!("another host may show the same cluster: {error}");
                store.set_doubt(Lookup::Identity, Some(doubt));
            }
        }
    }
}
