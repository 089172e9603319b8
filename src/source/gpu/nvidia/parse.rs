//! From the output of `nvidia-smi` to cards. Text in a number's place, such as `[N/A]`, is unknown.

use crate::model::{Process, Telemetry, Text, units};
use foldhash::HashMap;

/// Fields are never quoted, so the name, which could hold a comma, goes last.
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

pub fn cards(text: &str, fields: &[&str]) -> Vec<Telemetry> {
    let card = |line: &str| {
        let values: Vec<_> = line.splitn(fields.len(), ", ").map(str::trim).collect();
        let get = |name| {
            fields
                .iter()
                .position(|field| *field == name)
                .and_then(|place| values.get(place))
                .copied()
                .unwrap_or_default()
        };
        let word = |name| {
            Text::from(
                Some(get(name))
                    .filter(|value| !value.starts_with('['))
                    .unwrap_or_default(),
            )
        };
        let watts = |name| {
            get(name)
                .parse()
                .ok()
                .filter(|watts: &f32| watts.is_finite())
        };
        let index: u32 = get("index").parse().ok()?;
        if values.len() < fields.len() {
            return None;
        }
        Some(Telemetry {
            uuid: Some(word("uuid"))
                .filter(|uuid| !uuid.is_empty())
                .unwrap_or_else(|| format!("index-{index}").into()),
            index: Some(index),
            model: word("name"),
            load: get("utilization.gpu")
                .parse()
                .ok()
                .filter(|&load| load <= 100),
            memory_used: units::parse_bytes(get("memory.used"), 1 << 20),
            memory_total: units::parse_bytes(get("memory.total"), 1 << 20),
            temperature: get("temperature.gpu").parse().ok(),
            power: watts("power.draw"),
            power_limit: watts("power.limit"),
            compute_mode: word("compute_mode"),
            driver: word("driver_version"),
            fault: values
                .iter()
                .find(|value| value.contains("is lost") || value.contains("requires reset"))
                .map(|&value| value.into()),
            ..Telemetry::default()
        })
    };
    text.lines().filter_map(card).take(256).collect()
}

/// How many lines start as those of cards do.
pub fn count_records(text: &str) -> usize {
    text.lines()
        .filter(|line| {
            line.split_once(',')
                .is_some_and(|(index, _)| index.parse::<u32>().is_ok())
        })
        .count()
}

/// An entry for each card that the driver has lost.
pub fn lost(text: &str) -> Vec<Telemetry> {
    let mut cards: Vec<Telemetry> = Vec::new();
    for line in text.lines() {
        // The space after `GPU` can be missing.
        let Some(rest) = line.strip_prefix("Unable to determine the device handle for GPU") else {
            continue;
        };
        let address = rest.trim().split(": ").next().unwrap_or_default();
        if cards.len() < 256 && cards.iter().all(|card| card.uuid != address) {
            cards.push(Telemetry {
                uuid: address.into(),
                fault: Some(line.trim().into()),
                ..Telemetry::default()
            });
        }
    }
    cards
}

/// From `gpu_uuid,pid,used_memory`. A pid that is no number means that the card cannot list its processes.
pub fn add_processes(cards: &mut [Telemetry], text: &str) {
    let rows: Vec<Vec<_>> = text
        .lines()
        .map(|line| line.split(", ").collect())
        .collect();
    for card in cards.iter_mut().filter(|card| card.fault.is_none()) {
        let process = |row: &Vec<&str>| {
            Some(Process {
                pid: row.get(1)?.parse().ok()?,
                memory: units::parse_bytes(row.get(2)?, 1 << 20),
                ..Process::default()
            })
        };
        card.processes = rows
            .iter()
            .filter(|row| row[0] == card.uuid)
            .map(process)
            .collect();
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Fixed {
    pub device: Option<u32>,
    pub slices: Vec<Text>,
}

/// From `nvidia-smi -L` and `nvidia-smi -q`, by UUID.
pub fn fixed(list: &str, details: &str) -> HashMap<Text, Fixed> {
    let mut found = HashMap::<Text, Fixed>::default();
    let mut uuid = "";
    let details = details
        .lines()
        .filter(|line| line.contains("GPU UUID") || line.contains("Minor Number"));
    for line in list.lines().chain(details).map(str::trim) {
        let value = line
            .rsplit(": ")
            .next()
            .unwrap_or_default()
            .trim_end_matches(')');
        if line.starts_with("GPU ") {
            uuid = value;
        } else if let Some(slice) = line.strip_prefix("MIG ") {
            found
                .entry(uuid.into())
                .or_default()
                .slices
                .extend(slice.split(' ').next().map(Text::from));
        } else if line.starts_with("Minor Number") {
            found.entry(uuid.into()).or_default().device = value.parse().ok();
        }
    }
    found
}

/// The name, owner and job of each of `pids`, as far as they can be seen.
pub fn identities(pids: &[u32], names: &str, owners: &str, cgroups: &str) -> HashMap<u32, Process> {
    fn by_pid<'a>(text: &'a str, separator: &str) -> HashMap<u32, &'a str> {
        let pair = |line: &'a str| {
            line.trim()
                .split_once(separator)
                .and_then(|(pid, rest)| Some((pid.parse().ok()?, rest.trim())))
        };
        text.lines().filter_map(pair).collect()
    }
    let (names, owners, cgroups) = (
        by_pid(names, ", "),
        by_pid(owners, " "),
        by_pid(cgroups, "/"),
    );
    let text = |found: Option<&&str>| found.map(|&text| text.into()).unwrap_or_default();
    let job = |path: &&str| {
        path.split('/')
            .find_map(|part| part.strip_prefix("job_")?.parse().ok())
    };
    let process = |pid| Process {
        pid,
        name: text(names.get(&pid)),
        user: text(owners.get(&pid)),
        memory: None,
        job: cgroups.get(&pid).and_then(job),
    };
    pids.iter().map(|&pid| (pid, process(pid))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_in_a_number_field_is_unknown_and_spoils_nothing_else() {
        for word in [
            "[N/A]",
            "[Not Supported]",
            "[Unknown Error]",
            "[Insufficient Permissions]",
            "ERR!",
            "NaN",
        ] {
            let card = &cards(
                &format!("0, 2004, 0, 44, {word}"),
                &[
                    "index",
                    "memory.used",
                    "utilization.gpu",
                    "temperature.gpu",
                    "power.draw",
                ],
            )[0];
            assert_eq!(
                (card.memory_used, card.load, card.temperature, card.power),
                (Some(2004 << 20), Some(0), Some(44), None)
            );
        }
    }

    #[test]
    fn a_card_that_reports_nothing_is_listed_but_not_free() {
        let card = &cards(
            "0, NVIDIA A100-SXM4-80GB, 47, [N/A], [Insufficient Permissions]",
            &[
                "index",
                "name",
                "temperature.gpu",
                "utilization.gpu",
                "memory.used",
            ],
        )[0];
        assert_eq!((card.temperature, card.in_use()), (Some(47), None));
    }

    #[test]
    fn unlisted_processes_are_unknown_and_not_none() {
        let mut both = cards("0, A\n1, B", &["index", "uuid"]);
        add_processes(&mut both, "A, [Not Supported], [Not Supported]");
        assert_eq!(
            (&both[0].processes, &both[1].processes),
            (&None, &Some(vec![]))
        );
    }

    #[test]
    fn lost_cards_in_both_spellings() {
        let text = "Unable to determine the device handle for GPU0000:0C:00.0: Unknown Error\nUnable to determine the device handle for GPU 0000:0C:00.0: Unknown Error";
        assert_eq!(
            lost(text)
                .iter()
                .map(|card| card.uuid.as_str())
                .collect::<Vec<_>>(),
            ["0000:0C:00.0"]
        );
    }

    #[test]
    fn slices_and_device_numbers_go_by_uuid() {
        let list = "GPU 0: X (UUID: GPU-a)\n  MIG 1g.5gb  Device  0: (UUID: MIG-1)\nGPU 1: X (UUID: GPU-b)";
        let found = fixed(
            list,
            "    GPU UUID    : GPU-a\n    Minor Number  : 6\n    GPU UUID    : GPU-b\n    Minor Number  : N/A",
        );
        assert_eq!(
            (&found["GPU-a"], &found["GPU-b"]),
            (
                &Fixed {
                    device: Some(6),
                    slices: vec!["1g.5gb".into()]
                },
                &Fixed::default()
            )
        );
    }

    #[test]
    fn owners_and_jobs() {
        let found = identities(
            &[7, 8],
            "7, /my runs/a, b\n9, forged",
            "    7 ana",
            "7/cgroup:0::/system.slice/slurmstepd.scope/job_4815/step_0",
        );
        assert_eq!(
            (
                found[&7].name.as_str(),
                found[&7].user.as_str(),
                found[&7].job,
                found.len()
            ),
            ("/my runs/a, b", "ana", Some(4815), 2)
        );
    }
}
