//! Which account lies under which.

use crate::{
    model::Text,
    source::{Result, scheduler::slurm::Slurm},
    transport::quote,
};
use foldhash::HashMap;

/// The account that all others lie under.
const ROOT: &str = "root";

/// Ends the walk up a tree that has a loop in it.
const MAX_DEPTH: usize = 64;

/// Each account's parent. `PrivateData=users` leaves it empty.
#[derive(Default)]
pub struct AccountTree(HashMap<Text, Text>);

impl AccountTree {
    /// Reads lines of `account|parent`.
    pub fn parse(text: &str) -> Self {
        let parents = text
            .lines()
            .filter_map(|line| line.split_once('|'))
            .filter(|(_, parent)| !parent.is_empty())
            .map(|(account, parent)| (account.into(), parent.into()));
        Self(parents.collect())
    }

    /// The account and those above it, as far as they are known.
    pub(super) fn lineage<'a>(&'a self, account: &'a str) -> Vec<&'a str> {
        let parent = |account: &&str| self.0.get(*account).map(Text::as_str);

        std::iter::successors(Some(account), parent)
            .take(MAX_DEPTH)
            .collect()
    }

    pub(super) fn knows_all_above(&self, account: &str) -> bool {
        self.lineage(account).last() == Some(&ROOT)
    }
}

impl Slurm {
    pub(super) async fn read_account_tree(&self, cluster: &str) -> Result<AccountTree> {
        // The associations that have no user are those of the accounts themselves.
        let query = format!(
            "show assoc user= cluster={} format=account,parentname",
            quote(cluster)
        );
        let [parents] = self.ask_sacctmgr([&query]).await?;

        Ok(AccountTree::parse(&parents))
    }
}
