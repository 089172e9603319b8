//! The other clusters in a login's accounting database, which its tools reach with `-M`.

use super::{Slurm, cluster};
use crate::{
    config::cluster_name,
    model::Text,
    source::{Error, Result, scheduler::OtherClusters},
    transport::{Command, quote},
};
use async_trait::async_trait;
use futures_util::future::join_all;

const LIST_CLUSTERS: &str = "sacctmgr -nP list cluster format=Cluster,ControlHost,ControlPort";

/// A hung slurmdbd keeps its clients waiting for longer than this.
const LIST_SECONDS: u64 = 20;

/// Each can become a host that is polled, so there is a limit.
const MAX_CLUSTERS: usize = 64;

#[async_trait]
impl OtherClusters for Slurm {
    async fn names(&self) -> Result<Vec<Text>> {
        let mut names = self.registered_clusters().await?;

        // Most databases have one cluster, and then its controller need not be asked.
        if names.len() <= 1 {
            return Ok(Vec::new());
        }

        match self.shown_cluster().await {
            Ok(shown) => {
                names.retain(|name| *name != shown);
                Ok(names)
            }
            // Its controller is down, so any cluster that answers is another.
            Err(Error::Unreachable(_)) => Ok(self.those_that_answer(names).await),
            Err(error) => Err(error),
        }
    }

    async fn has_jobs(&self, cluster: &str, user: &str) -> Result<bool> {
        let squeue = format!(
            "squeue -M {} --local -a -h -u {} -o %A",
            quote(cluster),
            quote(user)
        );
        let output = self.ask("squeue", &squeue).await?;

        Ok(output.text().lines().any(is_job_number))
    }
}

impl Slurm {
    async fn registered_clusters(&self) -> Result<Vec<Text>> {
        let command = Command::new(LIST_CLUSTERS).timeout(LIST_SECONDS);
        let answer = self.shell.run(command).await;
        let output = answer.map_err(|error| Error::unanswered("sacctmgr", error))?;

        if output.status == 0 {
            return parse(&output.text());
        }

        let said = format!("{}{}", output.text(), output.stderr);
        if said.contains("not running a supported") {
            return Err(Error::Unsupported("the site has no accounting".to_owned()));
        }
        Err(Error::of("sacctmgr", &output))
    }

    /// The name of the cluster that this host shows.
    async fn shown_cluster(&self) -> Result<Text> {
        if self.cluster.name.is_empty() {
            return cluster::read_name(&self.shell, None).await;
        }
        Ok(self.cluster.name.clone())
    }

    async fn those_that_answer(&self, names: Vec<Text>) -> Vec<Text> {
        let if_it_answers = async |name: Text| {
            let answer = cluster::read_name(&self.shell, Some(&name)).await;
            answer.is_ok().then_some(name)
        };

        let answers = join_all(names.into_iter().map(if_it_answers)).await;
        answers.into_iter().flatten().collect()
    }
}

/// A wrapper may print other lines.
fn is_job_number(line: &str) -> bool {
    line.trim().parse::<u64>().is_ok()
}

/// The clusters that have a controller. A stopped or retired one stays listed without.
pub fn parse(listing: &str) -> Result<Vec<Text>> {
    let mut names = Vec::new();
    let mut has_records = false;

    for line in listing.lines() {
        let fields: Vec<_> = line.trim().split('|').collect();
        let [name, controller, _port] = fields[..] else {
            continue;
        };
        let Ok(name) = cluster_name(name) else {
            continue;
        };

        has_records = true;
        if !controller.is_empty() {
            names.push(Text::from(name));
        }
    }
    names.sort();
    names.dedup();

    if !has_records && !listing.trim().is_empty() {
        let why = "cannot parse the output of sacctmgr list cluster";
        return Err(Error::Unparsable(why.to_owned()));
    }
    if names.len() > MAX_CLUSTERS {
        return Err(Error::Refused(format!(
            "sacctmgr lists more than {MAX_CLUSTERS} clusters"
        )));
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_clusters_with_a_controller_and_a_safe_name_are_offered() {
        let listing = "Welcome to the site\n\
                       wice|10.0.0.2|6817\n\
                       retired||0\n\
                       all|10.0.0.3|6817\n\
                       a,b|10.0.0.4|6817\n\
                       Genius|10.0.0.1|6817\n";

        assert_eq!(parse(listing).unwrap(), ["genius", "wice"]);
    }

    #[test]
    fn noise_and_floods_are_not_taken_for_a_list() {
        assert!(parse("").unwrap().is_empty());
        assert!(parse("try again later\n").is_err());

        let flood: String = (0..65).map(|n| format!("c{n}|host|1\n")).collect();
        assert!(parse(&flood).is_err());
    }
}
