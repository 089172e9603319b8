//! The limits of queues, by which a request can be too large ever to start.

use super::{resources, settings::Settings};
use crate::model::units;

/// What a queue limits, and so will not take a job that asks for more of.
const LIMITED: [(&str, Unit); 6] = [
    ("h_rt", Unit::Seconds),
    ("s_rt", Unit::Seconds),
    ("h_cpu", Unit::Seconds),
    ("s_cpu", Unit::Seconds),
    ("h_vmem", Unit::Bytes),
    ("s_vmem", Unit::Bytes),
];

#[derive(Clone, Copy)]
enum Unit {
    Seconds,
    Bytes,
}

impl Unit {
    /// `None` for `INFINITY`.
    fn parse(self, text: &str) -> Option<u64> {
        match self {
            Self::Seconds => units::parse_seconds(text),
            Self::Bytes => resources::bytes(text),
        }
    }

    fn show(self, amount: u64) -> String {
        match self {
            Self::Seconds => units::limit(amount),
            Self::Bytes => units::bytes(amount),
        }
    }
}

/// The most of each of [`LIMITED`] that a queue allows on any of its hosts. `None` is no limit.
#[derive(Debug)]
pub struct Limits([Option<u64>; LIMITED.len()]);

impl Limits {
    pub fn of(queue: &Settings) -> Self {
        Self(LIMITED.map(|(name, unit)| highest(queue.values(name).map(|text| unit.parse(text)))))
    }
}

/// Why none of `queues` can ever run a job that asks for `amount` of `resource`, if none can.
pub fn excess<'a>(
    resource: &str,
    amount: &str,
    queues: impl Iterator<Item = &'a Limits>,
) -> Option<String> {
    let place = LIMITED.iter().position(|&(name, _)| name == resource)?;
    let (_, unit) = LIMITED[place];

    let allowed = highest(queues.map(|Limits(limits)| limits[place]))?;
    let asked = unit.parse(amount)?;

    (asked > allowed).then(|| {
        let (asked, allowed) = (unit.show(asked), unit.show(allowed));
        format!("it asks for {resource} of {asked}, and its queues allow at most {allowed}")
    })
}

/// `None` if any of them is no limit, or if there are none.
fn highest(limits: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    let mut highest = None;
    for limit in limits {
        highest = highest.max(Some(limit?));
    }
    highest
}
