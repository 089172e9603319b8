//! How a cell counts a job's slots, memory and GPUs.

use super::{GridEngine, settings::Settings};
use crate::{
    model::{Text, units::digits},
    source::Result,
};

/// `qconf -sp` takes one name, which must not be a message or an option. The final `:` succeeds even
/// if the last is refused.
const ENVIRONMENTS_SCRIPT: &str = concat!(
    "for pe in $(qconf -spl | head -c 1024 | grep -x '[[:alnum:]_][-[:alnum:]_.]*'); ",
    r#"do qconf -sp "$pe"; done; :"#,
);

/// What most sites call the parallel environment for several CPUs of one host.
const USUAL_ENVIRONMENT: &str = "smp";

/// A parallel environment, by which a job gets more than one slot.
#[derive(Debug, Clone, PartialEq)]
pub struct Environment {
    name: String,
    spread: Spread,
}

/// How a job's slots lie over hosts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spread {
    OneHost,
    /// So many on each.
    Each(u32),
    /// Wherever there is room, or unknown.
    Anywhere,
}

#[derive(Debug, Clone, Default)]
pub struct Counting {
    pub gpu_resource: String,
    /// The resource to ask for if a job asks for no memory yet.
    pub usual_memory: &'static str,
    /// The resources of which a request counts once, however many slots the job has.
    pub per_job: Vec<String>,
    /// Each queue's name, and the parallel environments that it offers.
    pub offers: Vec<(Text, Vec<String>)>,
    pub environments: Vec<Environment>,
}

impl Environment {
    /// Those in `qconf -sp`.
    pub fn parse_all(text: &str) -> Vec<Self> {
        let objects = Settings::objects(text, "pe_name");
        objects.iter().map(Self::of).collect()
    }

    fn of(settings: &Settings) -> Self {
        let rule = settings.get("allocation_rule");
        let spread = match digits(rule) {
            Some(slots @ 1..) => Spread::Each(slots),
            _ if rule == "$pe_slots" => Spread::OneHost,
            _ => Spread::Anywhere,
        };

        Self {
            name: settings.get("pe_name").to_owned(),
            spread,
        }
    }
}

impl Counting {
    pub fn is_per_slot(&self, resource: &str) -> bool {
        self.per_job.iter().all(|name| name != resource)
    }

    pub fn spread_of(&self, environment: &str) -> Spread {
        let mut environments = self.environments.iter();
        let known = environments.find(|known| known.name == environment);

        known.map_or(Spread::Anywhere, |known| known.spread)
    }

    /// The parallel environment that gives several CPUs of one host in `queues`, unless there is
    /// none or a real choice. No queues stand for all.
    pub fn environment_for(&self, queues: &[&str]) -> Option<&str> {
        let is_asked = |queue: &str| queues.is_empty() || queues.contains(&queue);
        let is_offered = |name: &String| {
            let mut offers = self.offers.iter();
            offers.any(|(queue, offered)| is_asked(queue) && offered.contains(name))
        };

        let fitting: Vec<_> = self
            .environments
            .iter()
            .filter(|known| known.spread == Spread::OneHost && is_offered(&known.name))
            .map(|known| known.name.as_str())
            .collect();

        match fitting[..] {
            [only] => Some(only),
            _ => fitting.into_iter().find(|&name| name == USUAL_ENVIRONMENT),
        }
    }
}

impl GridEngine {
    pub(super) async fn counting(&self) -> Result<Counting> {
        let cell = self.cell().await?;

        // Without them a job keeps the one that it has. An empty answer is asked for again.
        let read = async || {
            let output = self.run(ENVIRONMENTS_SCRIPT).await.map_err(|_| ())?;
            let environments = Environment::parse_all(&output.text());
            (!environments.is_empty()).then_some(environments).ok_or(())
        };
        let environments = self.environments.get_or_try_init(read).await;

        Ok(cell
            .value
            .counting(environments.cloned().unwrap_or_default()))
    }
}
