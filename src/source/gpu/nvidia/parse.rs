//! From the output of `nvidia-smi` to cards. Text in a number's place, such as `[N/A]`, means that
//! the number is unknown.

use crate::{
    model::{Process, Telemetry, Text, units},
    source::gpu::cgroup,
};
use foldhash::HashMap;
use std::str::FromStr;

/// What is asked of each card. Values are never quoted, so the name, which could hold a comma, goes
/// last.
pub const FIELDS: [&str; 11] = [
    "index",
    "uuid",
    "utilization.gpu",
    "memory.used",
    "memory.total",
    "temperature.gpu",
    "power.draw",
    "power.limit",
    "compute_mode",
    "driver_version",
    "name",
];

/// No more cards than this are taken from one answer.
const MAX_CARDS: usize = 256;
/// The unit of the sizes in an answer.
const MIB: u64 = 1 << 20;

/// One line of the answer to `--query-gpu`.
struct Row<'a> {
    fields: &'a [&'a str],
    values: Vec<&'a str>,
}

impl<'a> Row<'a> {
    /// `None` if the line has fewer values than there are `fields`.
    fn parse(line: &'a str, fields: &'a [&'a str]) -> Option<Self> {
        let values: Vec<_> = line.splitn(fields.len(), ", ").map(str::trim).collect();
        if values.len() < fields.len() {
            return None;
        }
        Some(Self { fields, values })
    }

    /// Empty if the field was not asked for.
    fn value(&self, name: &str) -> &'a str {
        let place = self.fields.iter().position(|&field| field == name);
        place.map_or("", |place| self.values[place])
    }

    /// Empty too where the driver has put a remark in brackets.
    fn text(&self, name: &str) -> Text {
        match self.value(name) {
            remark if remark.starts_with('[') => Text::default(),
            text => text.into(),
        }
    }

    fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.value(name).parse().ok()
    }

    fn bytes(&self, name: &str) -> Option<u64> {
        units::parse_bytes(self.value(name), MIB)
    }

    fn watts(&self, name: &str) -> Option<f32> {
        self.number::<f32>(name).filter(|watts| watts.is_finite())
    }

    /// A card that has failed says so in place of a value.
    fn fault(&self) -> Option<Text> {
        self.values
            .iter()
            .find(|value| value.contains("is lost") || value.contains("requires reset"))
            .map(|&value| value.into())
    }

    /// `place` is the row's among the others. It stands in for an index that is not reported.
    fn card(&self, place: usize) -> Option<Telemetry> {
        let index: u32 = match self.value("index") {
            "[N/A]" => place.try_into().ok()?,
            index => index.parse().ok()?,
        };
        let mut uuid = self.text("uuid");
        if uuid.is_empty() {
            uuid = format!("index-{index}").into();
        }

        Some(Telemetry {
            uuid,
            index: Some(index),
            model: self.text("name"),
            load: self.number("utilization.gpu").filter(|&load| load <= 100),
            memory_used: self.bytes("memory.used"),
            memory_total: self.bytes("memory.total"),
            temperature: self.number("temperature.gpu"),
            power: self.watts("power.draw"),
            power_limit: self.watts("power.limit"),
            compute_mode: self.text("compute_mode"),
            driver: self.text("driver_version"),
            fault: self.fault(),
            ..Telemetry::default()
        })
    }
}

/// The cards in the answer to a query for `fields`.
pub fn cards(text: &str, fields: &[&str]) -> Vec<Telemetry> {
    text.lines()
        .filter_map(|line| Row::parse(line, fields))
        .enumerate()
        .filter_map(|(place, row)| row.card(place))
        .take(MAX_CARDS)
        .collect()
}

/// How many lines start with an index, as those of cards do.
pub fn count_records(text: &str) -> usize {
    text.lines()
        .filter_map(|line| line.split_once(','))
        .filter(|(index, _)| index.parse::<u32>().is_ok())
        .count()
}

/// An entry for each card that the driver has lost. Its PCI address stands in for its UUID.
pub fn lost(text: &str) -> Vec<Telemetry> {
    let mut cards: Vec<Telemetry> = Vec::new();
    for line in text.lines() {
        // The space after `GPU` can be missing.
        let Some(rest) = line.strip_prefix("Unable to determine the device handle for GPU") else {
            continue;
        };

        let address = rest.trim().split(": ").next().unwrap_or_default();
        if cards.len() < MAX_CARDS && cards.iter().all(|card| card.uuid != address) {
            cards.push(Telemetry {
                uuid: address.into(),
                fault: Some(line.trim().into()),
                ..Telemetry::default()
            });
        }
    }
    cards
}

/// Takes lines of `gpu_uuid, pid, used_memory`. A pid that is no number means that the card cannot
/// list its processes.
pub fn add_processes(cards: &mut [Telemetry], text: &str) {
    let rows: Vec<Vec<_>> = text
        .lines()
        .map(|line| line.split(", ").collect())
        .collect();

    for card in cards.iter_mut().filter(|card| card.fault.is_none()) {
        let own_rows = rows.iter().filter(|row| row[0] == card.uuid);
        card.processes = own_rows.map(|row| process(row)).collect();
    }
}

fn process(row: &[&str]) -> Option<Process> {
    let [_uuid, pid, memory, ..] = row else {
        return None;
    };

    Some(Process {
        pid: pid.parse().ok()?,
        memory: units::parse_bytes(memory, MIB),
        ..Process::default()
    })
}

/// What does not change between readings of a card.
#[derive(Debug, Default, PartialEq)]
pub struct Fixed {
    pub device: Option<u32>,
    pub is_in_mig_mode: bool,
    pub slices: Vec<Text>,
}

/// What `nvidia-smi -L` and `nvidia-smi -q` say of each card, by UUID.
pub fn fixed(list: &str, details: &str) -> HashMap<Text, Fixed> {
    let mut found = HashMap::default();
    add_slices(&mut found, list);
    add_details(&mut found, details);
    found
}

/// A card's slices follow the line that names it.
fn add_slices(found: &mut HashMap<Text, Fixed>, list: &str) {
    let mut uuid = "";

    for line in list.lines().map(str::trim) {
        if line.starts_with("GPU ") {
            let last_value = line.rsplit(": ").next().unwrap_or_default();
            uuid = last_value.trim_end_matches(')');
        } else if let Some(slice) = line.strip_prefix("MIG ") {
            let profile = slice.split(' ').next().unwrap_or_default();
            let card = found.entry(uuid.into()).or_default();
            card.slices.push(profile.into());
        }
    }
}

/// A card's MIG mode comes before its UUID, and its minor number after.
fn add_details(found: &mut HashMap<Text, Fixed>, details: &str) {
    let mut heading = "";
    let mut is_in_mig_mode = false;
    let mut uuid = "";

    for line in details.lines() {
        let Some((key, value)) = line.split_once(": ") else {
            heading = line.trim();
            continue;
        };

        let value = value.trim();
        match key.trim() {
            "Current" if heading == "MIG Mode" => is_in_mig_mode = value == "Enabled",
            "GPU UUID" => {
                uuid = value;
                let card = found.entry(uuid.into()).or_default();
                card.is_in_mig_mode = std::mem::take(&mut is_in_mig_mode);
            }
            "Minor Number" => found.entry(uuid.into()).or_default().device = value.parse().ok(),
            _ => {}
        }
    }
}

/// The name, owner and job of each of `pids`, as far as they can be seen.
pub fn identities(pids: &[u32], names: &str, owners: &str, cgroups: &str) -> HashMap<u32, Process> {
    let names = by_pid(names, ", ");
    let owners = by_pid(owners, " ");
    let cgroups = by_pid(cgroups, "/");

    let process = |pid| Process {
        pid,
        name: names.get(&pid).copied().unwrap_or_default().into(),
        user: owners.get(&pid).copied().unwrap_or_default().into(),
        memory: None,
        job: cgroups.get(&pid).copied().and_then(cgroup::job_in),
    };
    pids.iter().map(|&pid| (pid, process(pid))).collect()
}

/// The rest of each line that starts with a pid and `separator`.
fn by_pid<'a>(text: &'a str, separator: &str) -> HashMap<u32, &'a str> {
    let entry = |line: &'a str| {
        let (pid, rest) = line.trim().split_once(separator)?;
        Some((pid.parse().ok()?, rest.trim()))
    };

    text.lines().filter_map(entry).collect()
}

#[cfg(test)]
mod tests;
