//! One `[[host]]` of the config file.

use super::{
    clusters::Clusters,
    color::parse_color,
    document::{Error, Item},
    quota_path::QuotaPath,
    rates::Rates,
};
use crate::{
    model::{Text, hostlist},
    transport::{SHORTEST_KEEP, check_destination},
};
use ratatui::style::Color;
use std::time::Duration;
use strum::{IntoStaticStr, VariantArray};

/// Which scheduler to look for on a host.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SchedulerChoice {
    #[default]
    Auto,
    /// One of the names that the config was read with.
    Named(&'static str),
    None,
}

impl SchedulerChoice {
    /// Whether the scheduler called `name` will do.
    pub fn allows(self, name: &str) -> bool {
        match self {
            Self::Auto => true,
            Self::Named(chosen) => chosen == name,
            Self::None => false,
        }
    }

    fn read(item: &Item, schedulers: &[&'static str]) -> Result<Self, Error> {
        let words = [&["auto"], schedulers, &["none"]].concat();

        Ok(match item.choice(&words)? {
            "auto" => Self::Auto,
            "none" => Self::None,
            name => Self::Named(name),
        })
    }
}

/// When to connect to a host.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Connect {
    #[default]
    Always,
    OnDemand,
}

/// On which compute nodes the GPUs are read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum GpuNodes {
    #[default]
    Mine,
    All,
    None,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Host {
    pub name: String,
    /// The destinations for SSH, which are tried in order.
    pub ssh: Vec<String>,
    /// The `CLUSTER` of a host named `HOST/CLUSTER`.
    pub cluster: Option<String>,
    pub clusters: Clusters,
    pub scheduler: SchedulerChoice,
    pub setup: Option<String>,
    /// `None` looks for the usual places.
    pub quotas: Option<Vec<QuotaPath>>,
    pub connect: Connect,
    pub disconnect_after: Duration,
    /// How long the login outlives hpctop.
    pub keep_login: Duration,
    /// `None` asks the scheduler only when the user does.
    pub min_interval: Option<Duration>,
    /// Whether the dashboard reads the CPUs and memory that my running jobs use.
    pub poll_usage: bool,
    pub gpu_nodes: GpuNodes,
    pub gpu_resource: Option<String>,
    pub gpu_template: Option<String>,
    /// By a lower-case part of the model's name. An empty part matches every model.
    pub cores_per_gpu: Vec<(String, u32)>,
    pub rates: Option<Rates>,
    pub color: Option<Color>,
}

impl Host {
    /// How many hosts there may be.
    pub const MAX: usize = 1024;

    pub const KEYS: [&str; 17] = [
        "name",
        "ssh",
        "scheduler",
        "clusters",
        "setup",
        "quotas",
        "connect",
        "disconnect_after",
        "keep_login",
        "min_interval",
        "poll_usage",
        "gpu_nodes",
        "gpu_resource",
        "gpu_template",
        "cores_per_gpu",
        "rates",
        "color",
    ];

    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ssh: vec![name.to_owned()],
            cluster: None,
            clusters: Clusters::default(),
            scheduler: SchedulerChoice::default(),
            setup: None,
            quotas: None,
            connect: Connect::default(),
            disconnect_after: Duration::from_secs(300),
            keep_login: SHORTEST_KEEP,
            min_interval: Some(Duration::ZERO),
            poll_usage: true,
            gpu_nodes: GpuNodes::default(),
            gpu_resource: None,
            gpu_template: None,
            cores_per_gpu: Vec::new(),
            rates: None,
            color: None,
        }
    }

    pub(super) fn read_all(list: &Item, schedulers: &[&'static str]) -> Result<Vec<Self>, Error> {
        let tables = list.list();
        let mut hosts: Vec<Self> = Vec::new();
        let mut tables_of_hosts = Vec::new();

        for table in &tables {
            for host in Self::read(table, schedulers)? {
                let is_taken = hosts
                    .iter()
                    .any(|known| known.name.eq_ignore_ascii_case(&host.name));
                if is_taken {
                    return Err(table.error(format!(
                        "two hosts are named `{}`. Rename one, and give it `ssh`",
                        host.name
                    )));
                }
                hosts.push(host);
                tables_of_hosts.push(table);
            }

            if hosts.len() > Self::MAX {
                return Err(table.error(format!(
                    "there are more than {} hosts. Remove some",
                    Self::MAX
                )));
            }
        }

        // Only now are all the logins known, as a cluster's table may come before its login's.
        for (place, table) in tables_of_hosts.into_iter().enumerate() {
            if let Some(cluster) = Self::read_cluster(&hosts[place], table, &hosts, schedulers)? {
                hosts[place] = cluster;
            }
        }
        Ok(hosts)
    }

    /// One table is several hosts if its name is a range.
    fn read(table: &Item, schedulers: &[&'static str]) -> Result<Vec<Self>, Error> {
        let mut shared = Self::named("");
        let mut names = Vec::new();
        let mut destinations = Vec::new();
        for item in table.fields(&Self::KEYS)? {
            match item.key.as_str() {
                "name" => names = item.check(expand_range)?,
                "ssh" => destinations = item.list(),
                _ => shared.set(&item, schedulers)?,
            }
        }
        if names.is_empty() {
            return Err(table.error("this host has no name. Add a line such as: name = \"login\""));
        }

        let host = |name: &Text| Self {
            name: name.to_string(),
            ssh: Vec::new(),
            ..shared.clone()
        };
        let mut hosts: Vec<_> = names.iter().map(host).collect();
        for item in &destinations {
            add_destinations(&mut hosts, item)?;
        }

        let blamed = destinations.first().unwrap_or(table);
        for host in &mut hosts {
            if host.ssh.is_empty() {
                host.ssh.push(host.name.clone());
            }
            host.check_destinations().map_err(|why| blamed.error(why))?;
        }
        Ok(hosts)
    }

    /// Takes a setting that all the hosts of a table share.
    pub(super) fn set(&mut self, item: &Item, schedulers: &[&'static str]) -> Result<(), Error> {
        match item.key.as_str() {
            "scheduler" => self.scheduler = SchedulerChoice::read(item, schedulers)?,
            "clusters" => self.clusters = Clusters::read(item)?,
            "setup" => self.setup = item.optional_text()?.map(|setup| setup.replace('\r', "")),
            "quotas" => self.quotas = Some(quotas(item)?),
            "connect" => self.connect = item.choice(Connect::VARIANTS)?,
            "disconnect_after" => self.disconnect_after = item.duration()?,
            "keep_login" => self.keep_login = item.duration()?,
            "min_interval" => self.min_interval = min_interval(item)?,
            "poll_usage" => self.poll_usage = item.flag()?,
            "gpu_nodes" => self.gpu_nodes = item.choice(GpuNodes::VARIANTS)?,
            "gpu_resource" => self.gpu_resource = Some(item.check(resource_name)?),
            "gpu_template" => self.gpu_template = Some(item.check(template)?),
            "cores_per_gpu" => self.cores_per_gpu = cores_per_gpu(item)?,
            "rates" => self.rates = Some(Rates::read(item)?),
            _ => self.color = Some(item.check(parse_color)?),
        }
        Ok(())
    }

    pub(super) fn check_destinations(&self) -> Result<(), String> {
        for destination in &self.ssh {
            check_destination(destination)?;
        }
        Ok(())
    }
}

/// Hands out one entry of `ssh`. A single host gets all of its range, and several get one each.
fn add_destinations(hosts: &mut [Host], item: &Item) -> Result<(), Error> {
    let destinations = item.check(expand_range)?;

    if let [only] = hosts {
        only.ssh.extend(destinations.iter().map(Text::to_string));
        return Ok(());
    }

    if hosts.len() != destinations.len() {
        return Err(item.error(format!(
            "`name` stands for {} hosts and `ssh` for {}. Give them ranges of one length",
            hosts.len(),
            destinations.len()
        )));
    }
    for (host, destination) in hosts.iter_mut().zip(destinations) {
        host.ssh.push(destination.into());
    }
    Ok(())
}

/// The names that a pattern such as `gpu[1-4]` stands for.
pub(super) fn expand_range(pattern: &str) -> Result<Vec<Text>, String> {
    // Brackets around colons are an IPv6 address, and no range.
    if pattern.contains(':') || pattern.is_empty() {
        check_destination(pattern)?;
        return Ok(vec![pattern.into()]);
    }

    let names = hostlist::expand(pattern, Host::MAX)
        .map_err(|why| format!("cannot use the host name {pattern:?}: {why}"))?;
    Ok(names.iter().map(|name| name.trim().into()).collect())
}

fn quotas(item: &Item) -> Result<Vec<QuotaPath>, Error> {
    item.list().iter().map(QuotaPath::read).collect()
}

fn min_interval(item: &Item) -> Result<Option<Duration>, Error> {
    if item.text()?.eq_ignore_ascii_case("manual") {
        return Ok(None);
    }
    item.duration().map(Some)
}

/// It is a table by model, or one number for every model.
fn cores_per_gpu(item: &Item) -> Result<Vec<(String, u32)>, Error> {
    if item.is_table() {
        return item.entries(|cores| cores.check(whole_number));
    }
    Ok(vec![(String::new(), item.check(whole_number)?)])
}

fn whole_number(text: &str) -> Result<u32, String> {
    text.parse()
        .map_err(|_| format!("{text:?} is not a whole number"))
}

fn resource_name(text: &str) -> Result<String, String> {
    let starts_with_letter = text.starts_with(|c: char| c.is_ascii_alphabetic());
    let is_one_word = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    if !starts_with_letter || !is_one_word {
        return Err(format!(
            "{text:?} is not the name of a resource. Write it like gpu_card"
        ));
    }

    Ok(text.to_owned())
}

fn template(text: &str) -> Result<String, String> {
    const FIELDS: [&str; 10] = [
        "queue",
        "model",
        "gpus",
        "cores",
        "account",
        "node",
        "reservation",
        "time",
        "memory",
        "options",
    ];

    let is_misplaced = |word: &str| word.contains("{options}") && word != "{options}";
    if text.split_whitespace().any(is_misplaced) {
        return Err("{options} must be a word of its own in the template".to_owned());
    }

    for (brace, _) in text.match_indices('{') {
        // `${NAME}` is a variable of the shell's, and no field.
        if text[..brace].ends_with('$') {
            continue;
        }

        let field = text[brace + 1..].split('}').next().unwrap_or_default();
        if !FIELDS.contains(&field) {
            return Err(format!(
                "unknown field {{{field}}} in the template. Valid: {}",
                FIELDS.join(", ")
            ));
        }
    }
    Ok(text.to_owned())
}
