//! Every way in which Slurm spells GPUs.

use super::fields;
use crate::model::{GpuGroup, Job, Placement, Text, hostlist};

/// One item such as `gres/gpu:v100=2` or `gpu:k80:5(IDX:0-4)`.
#[derive(Debug, PartialEq)]
struct Item<'a> {
    name: &'a str,
    model: &'a str,
    count: u32,
    /// What the last parentheses hold.
    note: &'a str,
}

fn items(text: &str) -> impl Iterator<Item = Item<'_>> {
    hostlist::split_outside(text, ',', ['(', ')']).map(|item| {
        let item = item
            .strip_prefix("gres")
            .and_then(|rest| rest.strip_prefix([':', '/']))
            .unwrap_or(item);
        let (item, note) = item
            .strip_suffix(')')
            .and_then(|item| item.rsplit_once('('))
            .unwrap_or((item, ""));
        let counted = item
            .rsplit_once([':', '='])
            .and_then(|(rest, count)| Some((rest, count.parse().ok()?)));
        let (rest, count) = counted.unwrap_or((item, 1));
        let (name, model) = rest.split_once(':').unwrap_or((rest, ""));
        Item {
            name,
            model: fields::value(model.trim_end_matches("no_consume").trim_end_matches(':')),
            count,
            note,
        }
    })
}

fn gpus(text: &str) -> impl Iterator<Item = Item<'_>> {
    // Most jobs ask for none, and this spares them the parsing.
    items(if text.contains("gpu") { text } else { "" }).filter(|item| item.name == "gpu")
}

/// The numbers in `IDX:0,2-3`.
fn devices(note: &str) -> Vec<u32> {
    let list = note
        .strip_prefix("IDX:")
        .and_then(|list| hostlist::expand(&format!("[{list}]"), GpuGroup::MAX as usize).ok());
    list.iter()
        .flatten()
        .filter_map(|number| number.parse().ok())
        .collect()
}

/// A job's GPUs and their type. `requests` pairs each kind of request with how often it applies.
pub fn of_job(allocated: &str, requests: &[(&str, u32)]) -> (u32, Text) {
    let sum = |items: &mut dyn Iterator<Item = Item>| {
        items.map(|item| item.count).fold(0, u32::saturating_add)
    };
    // The typed entries repeat the GPUs of the plain one.
    let tracked = gpus(allocated)
        .find(|item| item.model.is_empty())
        .map_or_else(|| sum(&mut gpus(allocated)), |item| item.count);
    let asked = requests
        .iter()
        .map(|&(text, times)| sum(&mut gpus(text)).saturating_mul(times))
        .max();
    let mut models = Text::default();
    for item in requests
        .iter()
        .flat_map(|(text, _)| gpus(text))
        .chain(gpus(allocated))
    {
        if !item.model.is_empty()
            && item.count > 0
            && models.split(',').all(|known| known != item.model)
        {
            models.extend([if models.is_empty() { "" } else { "," }, item.model]);
        }
    }
    (tracked.max(asked.unwrap_or(0)), models)
}

/// A node's GPUs, from `Gres` and, where it is known, `GresUsed`.
pub fn of_node(total: &str, used: Option<&str>) -> Vec<GpuGroup> {
    let mut groups: Vec<GpuGroup> = Vec::new();
    // A MIG slice, such as `a100_3g.20gb`, keeps its own type and so is never taken for a whole card.
    for item in gpus(total).filter(|item| item.count > 0) {
        match groups.iter_mut().find(|group| group.model == item.model) {
            Some(group) => group.total = group.total.saturating_add(item.count).min(GpuGroup::MAX),
            None => groups.push(GpuGroup {
                model: item.model.into(),
                total: item.count.min(GpuGroup::MAX),
                used: used.map(|_| 0),
                devices: Vec::new(),
            }),
        }
    }
    for item in items(used.unwrap_or_default()).filter(|item| item.count > 0) {
        let numbers = devices(item.note);
        let mut count = match item.name {
            "gpu" => item.count,
            // A card that lends out shards is taken, though the gpu count leaves it out. 26.05 prints used/total for each.
            "shard" | "mps" if item.note.contains('/') && !item.note.starts_with("IDX") => {
                item.note
                    .split(',')
                    .filter(|card| !card.starts_with("0/"))
                    .count() as u32
            }
            "shard" | "mps" => (numbers.len() as u32).max(1),
            _ => continue,
        };
        let typed = groups.iter().any(|group| group.model == item.model);
        let mut numbers = numbers.into_iter();
        for group in groups
            .iter_mut()
            .filter(|group| !typed || group.model == item.model)
        {
            let taken = count.min(group.total - group.used.unwrap_or(0));
            group.used = group.used.map(|used| used + taken);
            group.devices.extend(numbers.by_ref().take(taken as usize));
            count -= taken;
        }
    }
    groups
}

/// From `scontrol -d show job`. A job's name can forge such lines, so they count only on the job's own nodes.
pub fn placements(record: &str, job: &Job) -> Vec<Placement> {
    let own = job.node_names();
    let mut placements: Vec<Placement> = Vec::new();
    for line in record
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with("Nodes="))
    {
        let gres = fields::lookup(line, ' ', "GRES")
            .or_else(|| fields::lookup(line, ' ', "GRES_IDX"))
            .unwrap_or_default();
        let devices: Vec<_> = gpus(gres).flat_map(|item| devices(item.note)).collect();
        let count = gpus(gres)
            .map(|item| item.count)
            .fold(0, u32::saturating_add)
            .max(devices.len() as u32);
        for node in hostlist::expand(fields::setting(line, "Nodes"), own.len())
            .unwrap_or_default()
            .into_iter()
            .filter(|node| own.contains(node))
        {
            // The real lines come after the name.
            placements.retain(|earlier| earlier.node != node);
            placements.push(Placement {
                node,
                gpus: count,
                devices: devices.clone(),
            });
        }
    }
    placements
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(total: &str, used: &str) -> Vec<(String, u32, u32, Vec<u32>)> {
        of_node(total, Some(used))
            .into_iter()
            .map(|group| {
                (
                    group.model.into(),
                    group.total,
                    group.used.unwrap(),
                    group.devices,
                )
            })
            .collect()
    }

    #[test]
    fn node_spellings() {
        assert_eq!(
            node("gpu:4(S:0-1)", "gpu:(null):3(IDX:0-2)"),
            [(String::new(), 4, 3, vec![0, 1, 2])]
        );
        assert_eq!(
            node(
                "gpu:p100:6(S:0),gpu:rtx:2(S:0)",
                "gpu:p100:3(IDX:0,2-3),gpu:rtx:0(IDX:N/A)"
            ),
            [
                ("p100".into(), 6, 3, vec![0, 2, 3]),
                ("rtx".into(), 2, 0, vec![])
            ]
        );
        assert_eq!(
            node("gpu:nvidia_h200_nvl_4g.71gb:2", "(null)"),
            [("nvidia_h200_nvl_4g.71gb".into(), 2, 0, vec![])]
        );
        assert_eq!(
            [node("gpu:a100:8", "")[0].1, node("gpu:a100:80", "")[0].1],
            [8, 80]
        );
        assert_eq!(node("(null)", "gpu:0"), []);
    }

    #[test]
    fn a_job_that_names_a_type_its_node_lacks_still_takes_a_gpu() {
        assert_eq!(
            node("gpu:2", "gpu:a100:1(IDX:1)"),
            [(String::new(), 2, 1, vec![1])]
        );
    }

    #[test]
    fn a_card_with_shards_in_use_is_taken() {
        assert_eq!(
            node(
                "gpu:v100:2,shard:v100:8",
                "gpu:v100:1(IDX:0),shard:v100:1(IDX:1)"
            ),
            [("v100".into(), 2, 2, vec![0, 1])]
        );
        assert_eq!(
            node(
                "gpu:v100:3,shard:v100:12",
                "gpu:v100:0,shard:v100:5(4/4,0/4,1/4)"
            )[0]
            .2,
            2
        );
    }

    #[test]
    fn job_spellings() {
        for request in [
            "gpu:k80:3",
            "gres:gpu:k80:3",
            "gres/gpu:k80:3",
            "gres/gpu:k80=3",
        ] {
            assert_eq!(
                of_job("cpu=2", &[(request, 2)]),
                (6, "k80".into()),
                "{request}"
            );
        }
        assert_eq!(of_job("", &[("gres:gpu", 1)]), (1, "".into()));
        assert_eq!(of_job("", &[("gpu:titanrtx:0", 1)]), (0, "".into()));
        assert_eq!(of_job("cpu=4,gres/gpu:a100=1", &[]), (1, "a100".into()));
        assert_eq!(
            of_job("gres/gpu=2,gres/gpu:v100-32g=2,gres/gpumem=32G", &[]),
            (2, "v100-32g".into())
        );
    }
}
