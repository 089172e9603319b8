//! One `[[host]]` of the config file.

use super::{
    color::parse_color,
    document::{Error, Item},
    quota_path::{QuotaPath, quota_path},
    rates::Rates,
};
use crate::{
    model::{Text, hostlist},
    transport::check_destination,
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Connect {
    #[default]
    Always,
    OnDemand,
}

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
    /// Tried in order.
    pub ssh: Vec<String>,
    pub scheduler: SchedulerChoice,
    pub setup: Option<String>,
    /// `None` looks for the usual places.
    pub quotas: Option<Vec<QuotaPath>>,
    pub connect: Connect,
    pub disconnect_after: Duration,
    /// `None` asks the scheduler only when the user does.
    pub min_interval: Option<Duration>,
    pub gpu_nodes: GpuNodes,
    pub gpu_resource: Option<String>,
    pub gpu_template: Option<String>,
    pub cores_per_gpu: Vec<(String, u32)>,
    pub rates: Option<Rates>,
    pub color: Option<Color>,
}

impl Host {
    pub const MAX: usize = 1024;
    pub const KEYS: [&str; 14] = [
        "name",
        "ssh",
        "scheduler",
        "setup",
        "quotas",
        "connect",
        "disconnect_after",
        "min_interval",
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
            scheduler: SchedulerChoice::default(),
            setup: None,
            quotas: None,
            connect: Connect::default(),
            disconnect_after: Duration::from_secs(300),
            min_interval: Some(Duration::ZERO),
            gpu_nodes: GpuNodes::default(),
            gpu_resource: None,
            gpu_template: None,
            cores_per_gpu: Vec::new(),
            rates: None,
            color: None,
        }
    }

    pub(super) fn read_all(list: &Item, schedulers: &[&'static str]) -> Result<Vec<Self>, Error> {
        let mut hosts: Vec<Self> = Vec::new();
        for table in list.list() {
            for host in Self::read(&table, schedulers)? {
                if hosts
                    .iter()
                    .any(|known| known.name.eq_ignore_ascii_case(&host.name))
                {
                    return Err(table.error(format!(
                        "two hosts are named `{}`. Rename one, and give it `ssh`",
                        host.name
                    )));
                }
                hosts.push(host);
            }
            if hosts.len() > Self::MAX {
                return Err(table.error(format!(
                    "there are more than {} hosts. Remove some",
                    Self::MAX
                )));
            }
        }
        Ok(hosts)
    }

    /// One table is several hosts if its name is a range.
    fn read(table: &Item, schedulers: &[&'static str]) -> Result<Vec<Self>, Error> {
        let mut host = Self::named("");
        let (mut names, mut destinations) = (Vec::new(), Vec::new());
        for item in table.fields(&Self::KEYS)? {
            match item.key.as_str() {
                "name" => names = item.check(expand_range)?,
                "ssh" => destinations = item.list(),
                "scheduler" => host.scheduler = SchedulerChoice::read(&item, schedulers)?,
                "setup" => host.setup = item.optional_text()?.map(|setup| setup.replace('\r', "")),
                "quotas" => {
                    host.quotas = Some(
                        item.list()
                            .iter()
                            .map(quota_path)
                            .collect::<Result<_, _>>()?,
                    )
                }
                "connect" => host.connect = item.choice(Connect::VARIANTS)?,
                "disconnect_after" => host.disconnect_after = item.duration()?,
                "min_interval" if item.text()?.eq_ignore_ascii_case("manual") => {
                    host.min_interval = None
                }
                "min_interval" => host.min_interval = Some(item.duration()?),
                "gpu_nodes" => host.gpu_nodes = item.choice(GpuNodes::VARIANTS)?,
                "gpu_resource" => host.gpu_resource = Some(item.check(resource_name)?),
                "gpu_template" => host.gpu_template = Some(item.check(template)?),
                "cores_per_gpu" if item.is_table() => {
                    host.cores_per_gpu = item.entries(|cores| cores.check(whole_number))?
                }
                "cores_per_gpu" => {
                    host.cores_per_gpu = vec![(String::new(), item.check(whole_number)?)]
                }
                "rates" => host.rates = Some(Rates::read(&item)?),
                _ => host.color = Some(item.check(parse_color)?),
            }
        }
        if names.is_empty() {
            return Err(table.error("this host has no name. Add a line such as: name = \"login\""));
        }
        let mut hosts: Vec<_> = names
            .iter()
            .map(|name| Self {
                name: name.to_string(),
                ssh: Vec::new(),
                ..host.clone()
            })
            .collect();
        for item in &destinations {
            let expanded = item.check(expand_range)?;
            match hosts.as_mut_slice() {
                [only] => only.ssh.extend(expanded.iter().map(Text::to_string)),
                all if all.len() == expanded.len() => all
                    .iter_mut()
                    .zip(expanded)
                    .for_each(|(host, name)| host.ssh.push(name.into())),
                all => {
                    return Err(item.error(format!(
                        "`name` stands for {} hosts and `ssh` for {}. Give them ranges of one length",
                        all.len(),
                        expanded.len()
                    )));
                }
            }
        }
        for host in &mut hosts {
            if host.ssh.is_empty() {
                host.ssh.push(host.name.clone());
            }
            host.ssh
                .iter()
                .try_for_each(|name| check_destination(name))
                .map_err(|why| destinations.first().unwrap_or(table).error(why))?;
        }
        Ok(hosts)
    }
}

pub(super) fn expand_range(pattern: &str) -> Result<Vec<Text>, String> {
    // Brackets around colons are an IPv6 address.
    if pattern.contains(':') || pattern.is_empty() {
        return check_destination(pattern).map(|()| vec![pattern.into()]);
    }
    let names = hostlist::expand(pattern, Host::MAX)
        .map_err(|why| format!("cannot use the host name {pattern:?}: {why}"))?;
    Ok(names.iter().map(|name| name.trim().into()).collect())
}

fn whole_number(text: &str) -> Result<u32, String> {
    text.parse()
        .map_err(|_| format!("{text:?} is not a whole number"))
}

fn resource_name(text: &str) -> Result<String, String> {
    let valid = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    valid
        .then(|| text.to_owned())
        .ok_or_else(|| format!("{text:?} is not the name of a resource. Write it like gpu_card"))
}

fn template(text: &str) -> Result<String, String> {
    const FIELDS: [&str; 6] = ["queue", "model", "gpus", "cores", "account", "node"];
    // `${NAME}` is the shell's.
    for (at, _) in text
        .match_indices('{')
        .filter(|&(at, _)| !text[..at].ends_with('$'))
    {
        let field = text[at + 1..].split('}').next().unwrap_or_default();
        if !FIELDS.contains(&field) {
            return Err(format!(
                "unknown field {{{field}}} in the template. Valid: {}",
                FIELDS.join(", ")
            ));
        }
    }
    Ok(text.to_owned())
}
