//! Runs `qconf` for what seldom changes: the cell's settings, its access lists, and how many GPUs
//! each host has.

use super::{
    GridEngine,
    access::Membership,
    cell::{self, Cell},
    hosts::ExecHost,
    queues::TERMS,
};
use crate::{
    model::{Node, Text},
    source::{Error, Gaps, Partial, Result, succeeded},
    transport::{Command, Output, quote},
};
use foldhash::HashMap;

const TIMEOUT_SECONDS: u64 = 30;
const HOSTS_PER_CALL: usize = 200;

const ACCESS_UNKNOWN: &str = "some queues may not be yours";

/// How many GPUs each host has, as `qhost` shows only how many are left. A host for which `qconf`
/// gave no total has `None`, and is not asked about again.
pub type GpuCapacities = HashMap<Text, Option<u32>>;

impl GridEngine {
    pub(super) async fn read_cell(&self) -> Result<Partial<Cell>> {
        let scripts = ["qconf -sc", "qconf -sql", "qconf -sconf", "qconf -ssconf"];
        let [complexes, queue_names, global, scheduling] = self.run_qconf(scripts).await?;

        let mut gaps = Gaps::default();
        let complexes = text_or_doubt(&complexes, &mut gaps)?;
        let queue_names = text_or_doubt(&queue_names, &mut gaps)?;
        let global = text_or_doubt(&global, &mut gaps)?;
        let scheduling = text_or_doubt(&scheduling, &mut gaps)?;
        let queues = self.read_queue_settings(&queue_names, &mut gaps).await?;

        let settings = global + &scheduling;
        let gpu_resource = self.configured_gpu_resource.as_deref();
        let mut cell = Cell::parse(&complexes, &queues, &settings, gpu_resource);
        self.add_instances(&mut cell, &mut gaps).await?;

        // Each refusal has the same consequence, so one is enough to show.
        gaps.doubts.truncate(1);
        Ok(Partial { value: cell, gaps })
    }

    /// Reads what the queues whose terms differ between hosts have on each. Only those few settings
    /// are sent, with the lines that continue them, as a queue can have thousands of hosts.
    async fn add_instances(&self, cell: &mut Cell, gaps: &mut Gaps) -> Result<()> {
        let patterns: Vec<_> = cell
            .queues
            .iter()
            .filter(|queue| queue.lacks_instances())
            .map(|queue| format!("{}@*", queue.name))
            .collect();
        if patterns.is_empty() {
            return Ok(());
        }

        let patterns = quote(&patterns.join(","));
        let terms = TERMS.join("|");
        let script = format!("qconf -sq {patterns} | grep -E '^(qname|hostname|{terms}| )'");
        let [output] = self.run_qconf([&script]).await?;

        cell.add_instances(&text_or_doubt(&output, gaps)?);
        Ok(())
    }

    /// Which of the cell's access lists have `user` in them. It fails only if asking again may help.
    pub(super) async fn read_membership(
        &self,
        cell: &Cell,
        user: &str,
    ) -> Result<Partial<Membership>> {
        let mut gaps = Gaps::default();

        let membership = match self.look_up_membership(cell, user).await {
            Err(error @ Error::Unreachable(_)) => return Err(error),
            answer => gaps.or_doubt(answer, ACCESS_UNKNOWN),
        };
        Ok(Partial {
            value: membership.unwrap_or_default(),
            gaps,
        })
    }

    async fn look_up_membership(&self, cell: &Cell, user: &str) -> Result<Membership> {
        let names = Vec::from_iter(cell.access_lists());
        if names.is_empty() {
            return Ok(Membership::default());
        }

        let script = format!("qconf -su {}", quote(&names.join(",")));
        let lists = succeeded("qconf", self.shell.run(Command::new(script)).await)?;
        let groups = self.read_groups(cell, user).await?;

        let membership = Membership::parse(&lists.text(), user, &groups);
        if !names.iter().all(|name| membership.knows(name)) {
            return Err(Error::unreadable("qconf -su", &self.info));
        }
        Ok(membership)
    }

    /// The Unix groups by which an access list can name `user`.
    async fn read_groups(&self, cell: &Cell, user: &str) -> Result<Vec<String>> {
        let user = quote(user);
        let mut script = format!("id -gn -- {user}");
        if cell.counts_all_groups {
            script.push_str(&format!(" && id -Gn -- {user} | tr ' ' '\\n'"));
        }

        let output = succeeded("id", self.shell.run(Command::new(script)).await)?;
        Ok(output.text().lines().map(str::to_owned).collect())
    }

    /// `names` is the output of `qconf -sql`.
    async fn read_queue_settings(&self, names: &str, gaps: &mut Gaps) -> Result<String> {
        // A line with a space is a message, and one that starts with a dash would be an option.
        let names: Vec<_> = names
            .lines()
            .filter(|name| !name.contains(' ') && !name.starts_with('-'))
            .collect();
        if names.is_empty() {
            return Ok(String::new());
        }

        let script = format!("qconf -sq {}", quote(&names.join(",")));
        let [output] = self.run_qconf([&script]).await?;
        text_or_doubt(&output, gaps)
    }

    async fn run_qconf<const N: usize>(&self, scripts: [&str; N]) -> Result<[Output; N]> {
        let outputs = self.shell.run_all(scripts, TIMEOUT_SECONDS).await;
        outputs.map_err(|error| Error::unanswered("qconf", error))
    }

    /// Makes nodes of `hosts`. Only the GPU hosts that are new since the last call are looked up.
    pub(super) async fn add_gpu_capacities(
        &self,
        mut hosts: Partial<Vec<ExecHost>>,
        resource: &str,
    ) -> Result<Partial<Vec<Node>>> {
        let mut capacities = self.gpu_capacities.lock().await;

        let new: Vec<_> = gpu_hosts(&hosts.value)
            .filter(|&name| !capacities.contains_key(name))
            .collect();
        for names in new.chunks(HOSTS_PER_CALL) {
            let found = self.read_capacities(names, resource).await?;

            for &name in names {
                let capacity = found.get(cell::short_name(name)).copied();
                capacities.insert(name.clone(), capacity);
            }
        }

        let capacity_of = |name: &Text| capacities.get(name).copied().flatten();
        if let Some(name) = gpu_hosts(&hosts.value).find(|name| capacity_of(name).is_none()) {
            hosts.gaps.doubts.push(format!(
                "GPUs in use are not all counted: qconf -se gave no total for {name}"
            ));
        }

        let to_node = |host: ExecHost| {
            let capacity = capacity_of(&host.node.name);
            host.with_capacity(capacity)
        };
        Ok(hosts.map(|hosts| hosts.into_iter().map(to_node).collect()))
    }

    async fn read_capacities(&self, names: &[&Text], resource: &str) -> Result<HashMap<Text, u32>> {
        // `qconf -se` takes one host. The final `:` succeeds even if the last host is refused.
        let commands: Vec<_> = names
            .iter()
            .map(|name| format!("qconf -se {}", quote(name)))
            .collect();
        let output = self.run(&format!("{}; :", commands.join("; "))).await?;

        // A qmaster that is down must not pass for hosts that have no total.
        let error = Error::of("qconf", &output);
        if matches!(error, Error::Unreachable(_)) {
            return Err(error);
        }

        Ok(cell::capacities(&output.text(), resource))
    }
}

/// A site may forbid `qconf`, which only leaves a doubt and the empty text. A qmaster that is down
/// is an error, so that it is asked again.
fn text_or_doubt(output: &Output, gaps: &mut Gaps) -> Result<String> {
    if output.status == 0 && !output.stdout.is_empty() {
        return Ok(output.text().into_owned());
    }

    let error = Error::of("qconf", output);
    if matches!(error, Error::Unreachable(_)) {
        return Err(error);
    }

    let text = gaps.or_doubt(Err(error), "GPU requests and limits may be misread");
    Ok(text.unwrap_or_default())
}

/// The names of the hosts that have the GPU resource.
fn gpu_hosts(hosts: &[ExecHost]) -> impl Iterator<Item = &Text> {
    hosts
        .iter()
        .filter(|host| host.gpus_left.is_some())
        .map(|host| &host.node.name)
}
