//! Every way in which Slurm spells GPUs, which to it are generic resources, or GRES.

use super::fields;
use crate::model::{GpuGroup, Job, Placement, Text, hostlist};

/// One item such as `gres/gpu:v100=2` or `gpu:k80:5(IDX:0-4)`.
#[derive(Debug, PartialEq)]
struct Item<'a> {
    name: &'a str,
    /// What Slurm calls the type. It may be empty.
    model: &'a str,
    count: u32,
    /// What the last parentheses hold.
    note: &'a str,
}

impl<'a> Item<'a> {
    fn parse(text: &'a str) -> Self {
        let text = without_gres_prefix(text);
        let (text, note) = split_note(text).unwrap_or((text, ""));
        let (text, count) = split_count(text).unwrap_or((text, 1));
        let (name, model) = text.split_once(':').unwrap_or((text, ""));

        // `no_consume` is a flag that stands after the type, or in its place.
        let model = model.trim_end_matches("no_consume").trim_end_matches(':');

        Self {
            name,
            model: fields::value(model),
            count,
            note,
        }
    }

    /// The numbers in a note such as `IDX:0,2-3`.
    fn devices(&self) -> Vec<u32> {
        let Some(list) = self.note.strip_prefix("IDX:") else {
            return Vec::new();
        };

        let numbers = hostlist::expand(&format!("[{list}]"), GpuGroup::MAX as usize);
        numbers
            .unwrap_or_default()
            .iter()
            .filter_map(|number| number.parse().ok())
            .collect()
    }
}

/// A request starts with `gres:` from 21.08, and with `gres/` from 23.11.
fn without_gres_prefix(text: &str) -> &str {
    text.strip_prefix("gres")
        .and_then(|rest| rest.strip_prefix([':', '/']))
        .unwrap_or(text)
}

fn split_note(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix(')')?.rsplit_once('(')
}

fn split_count(text: &str) -> Option<(&str, u32)> {
    let (rest, count) = text.rsplit_once([':', '='])?;
    Some((rest, count.parse().ok()?))
}

fn items(text: &str) -> impl Iterator<Item = Item<'_>> {
    hostlist::split_outside(text, ',', ['(', ')']).map(Item::parse)
}

fn gpu_items(text: &str) -> impl Iterator<Item = Item<'_>> {
    // Most jobs ask for none, and this spares them the parsing.
    let text = if text.contains("gpu") { text } else { "" };
    items(text).filter(|item| item.name == "gpu")
}

fn gpu_count(text: &str) -> u32 {
    gpu_items(text)
        .map(|item| item.count)
        .fold(0, u32::saturating_add)
}

/// How many items of a request ask for GPUs.
pub fn gpu_entries(request: &str) -> usize {
    gpu_items(request).count()
}

/// `request` with another `count` of the resource `name`, and otherwise as it is spelt.
pub fn with_count(request: &str, name: &str, count: u32) -> String {
    let recount = |item: &str| {
        if Item::parse(item).name != name {
            return item.to_owned();
        }

        let resource = split_count(item).map_or(item, |(resource, _)| resource);
        let separator = if item.contains('=') { '=' } else { ':' };
        format!("{resource}{separator}{count}")
    };

    let items: Vec<_> = request.split(',').map(recount).collect();
    items.join(",")
}

/// `request` as `--gres` takes it, with `count` GPUs of the same model, and its other resources.
pub fn with_gpus(request: &str, count: u32) -> String {
    let list = without_prefixes(fields::value(request));

    if gpu_entries(&list) > 0 {
        with_count(&list, "gpu", count)
    } else if list.is_empty() {
        format!("gpu:{count}")
    } else {
        format!("{list},gpu:{count}")
    }
}

/// `request` as `--gres` takes it.
pub fn without_prefixes(request: &str) -> String {
    let items: Vec<_> = request.split(',').map(without_gres_prefix).collect();
    items.join(",")
}

/// What a job asks for per node, per job or per task.
pub struct Request<'a> {
    gres: &'a str,
    /// How often it applies, such as the number of nodes.
    times: u32,
}

impl<'a> Request<'a> {
    pub fn new(gres: &'a str, times: u32) -> Self {
        Self { gres, times }
    }

    fn gpu_count(&self) -> u32 {
        gpu_count(self.gres).saturating_mul(self.times)
    }
}

#[derive(Debug, PartialEq)]
pub struct JobGpus {
    pub count: u32,
    /// Joined by commas.
    pub models: Text,
}

/// A job's GPUs. Its `allocated` resources include them only where the site accounts for GPUs.
pub fn of_job(allocated: &str, requests: &[Request]) -> JobGpus {
    // The typed entries repeat the GPUs of the plain one.
    let allocated_count = match gpu_items(allocated).find(|item| item.model.is_empty()) {
        Some(plain) => plain.count,
        None => gpu_count(allocated),
    };
    let requested_count = requests.iter().map(Request::gpu_count).max().unwrap_or(0);

    let mut models = Text::default();
    for request in requests {
        add_models(&mut models, request.gres);
    }
    add_models(&mut models, allocated);

    JobGpus {
        count: allocated_count.max(requested_count),
        models,
    }
}

/// Adds the GPU types in `gres` that `models` lacks.
fn add_models(models: &mut Text, gres: &str) {
    for item in gpu_items(gres) {
        let names_a_model = !item.model.is_empty() && item.count > 0;
        if !names_a_model || models.split(',').any(|known| known == item.model) {
            continue;
        }

        if !models.is_empty() {
            models.push(',');
        }
        models.push_str(item.model);
    }
}

/// A node's GPUs, from `Gres` and, where it is known, `GresUsed`.
pub fn of_node(total: &str, used: Option<&str>) -> Vec<GpuGroup> {
    let mut groups = groups_by_model(total);
    let Some(used) = used else {
        return groups;
    };

    for group in &mut groups {
        group.used = Some(0);
    }
    for item in items(used).filter(|item| item.count > 0) {
        mark_used(&mut groups, &item);
    }
    groups
}

/// A MIG slice, such as `a100_3g.20gb`, keeps its own type and so is never taken for a whole card.
fn groups_by_model(total: &str) -> Vec<GpuGroup> {
    let mut groups: Vec<GpuGroup> = Vec::new();
    for item in gpu_items(total).filter(|item| item.count > 0) {
        match groups.iter_mut().find(|group| group.model == item.model) {
            Some(group) => group.total = group.total.saturating_add(item.count).min(GpuGroup::MAX),
            None => groups.push(GpuGroup {
                model: item.model.into(),
                total: item.count.min(GpuGroup::MAX),
                used: None,
                devices: Vec::new(),
            }),
        }
    }
    groups
}

/// Takes the cards that one item of `GresUsed` stands for.
fn mark_used(groups: &mut [GpuGroup], item: &Item) {
    let devices = item.devices();
    let mut cards_left = match item.name {
        "gpu" => item.count,
        // A card that lends out shards is taken, though the count of `gpu` leaves it out.
        "shard" | "mps" => shared_cards(item.note, &devices),
        _ => return,
    };

    // An item of a type that the node lacks still takes cards, of any type.
    let is_known_model = groups.iter().any(|group| group.model == item.model);
    let mut devices = devices.into_iter();
    for group in groups {
        if is_known_model && group.model != item.model {
            continue;
        }

        let used = group.used.unwrap_or(0);
        let taken = cards_left.min(group.total - used);
        group.used = Some(used + taken);
        group.devices.extend(devices.by_ref().take(taken as usize));
        cards_left -= taken;
    }
}

/// How many cards have shards in use.
fn shared_cards(note: &str, devices: &[u32]) -> u32 {
    // 26.05 prints used/total for each card, such as `4/4,0/4`, in place of their numbers.
    let lists_each_card = note.contains('/') && !note.starts_with("IDX");
    if lists_each_card {
        let in_use = note.split(',').filter(|card| !card.starts_with("0/"));
        in_use.count() as u32
    } else {
        (devices.len() as u32).max(1)
    }
}

/// Which GPUs a job has on each node, from the `Nodes=` lines of `scontrol -d show job`.
///
/// A job's name can forge such lines, so they count only on the job's own nodes.
pub fn placements(record: &str, job: &Job) -> Vec<Placement> {
    let own_nodes = job.node_names();
    let node_lines = record
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with("Nodes="));

    let cgroup = sluid(record);

    let mut placements: Vec<Placement> = Vec::new();
    for line in node_lines {
        // Through 18.08 the key is `GRES_IDX`.
        let gres = fields::lookup(line, ' ', "GRES")
            .or_else(|| fields::lookup(line, ' ', "GRES_IDX"))
            .unwrap_or_default();
        let devices: Vec<_> = gpu_items(gres).flat_map(|item| item.devices()).collect();
        let gpus = gpu_count(gres).max(devices.len() as u32);

        let nodes = hostlist::expand(fields::setting(line, "Nodes"), own_nodes.len());
        for node in nodes.unwrap_or_default() {
            if !own_nodes.contains(&node) {
                continue;
            }

            // The real lines come after the job's name, so the last line for a node wins.
            placements.retain(|earlier| earlier.node != node);
            placements.push(Placement {
                node,
                gpus,
                devices: devices.clone(),
                cgroup: cgroup.into(),
            });
        }
    }
    placements
}

/// The id that names a job's cgroup from 26.05. The real line comes after the job's name, which
/// could forge one, and before its `UserId`, after which comes more of the user's own text.
pub(super) fn sluid(record: &str) -> &str {
    let lines: Vec<_> = record.lines().map(str::trim).collect();
    let is_next_field =
        |line: &str| line.starts_with("UserId=") || line.starts_with("HetJobIdSet=");

    lines
        .windows(2)
        .filter(|pair| is_next_field(pair[1]))
        .find_map(|pair| pair[0].strip_prefix("SLUID="))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(total: &str, used: &str) -> Vec<GpuGroup> {
        of_node(total, Some(used))
    }

    fn group(model: &str, total: u32, used: u32, devices: &[u32]) -> GpuGroup {
        GpuGroup {
            model: model.into(),
            total,
            used: Some(used),
            devices: devices.to_vec(),
        }
    }

    fn gpus(count: u32, models: &str) -> JobGpus {
        JobGpus {
            count,
            models: models.into(),
        }
    }

    #[test]
    fn node_spellings() {
        assert_eq!(
            node("gpu:4(S:0-1)", "gpu:(null):3(IDX:0-2)"),
            [group("", 4, 3, &[0, 1, 2])]
        );
        assert_eq!(
            node(
                "gpu:p100:6(S:0),gpu:rtx:2(S:0)",
                "gpu:p100:3(IDX:0,2-3),gpu:rtx:0(IDX:N/A)"
            ),
            [group("p100", 6, 3, &[0, 2, 3]), group("rtx", 2, 0, &[])]
        );
        assert_eq!(
            node("gpu:nvidia_h200_nvl_4g.71gb:2", "(null)"),
            [group("nvidia_h200_nvl_4g.71gb", 2, 0, &[])]
        );
        assert_eq!(node("gpu:a100:8", "")[0].total, 8);
        assert_eq!(node("gpu:a100:80", "")[0].total, 80);
        assert_eq!(node("(null)", "gpu:0"), []);
    }

    #[test]
    fn a_job_that_names_a_type_its_node_lacks_still_takes_a_gpu() {
        assert_eq!(node("gpu:2", "gpu:a100:1(IDX:1)"), [group("", 2, 1, &[1])]);
    }

    #[test]
    fn a_card_with_shards_in_use_is_taken() {
        let by_index = node(
            "gpu:v100:2,shard:v100:8",
            "gpu:v100:1(IDX:0),shard:v100:1(IDX:1)",
        );
        assert_eq!(by_index, [group("v100", 2, 2, &[0, 1])]);

        let card_by_card = node(
            "gpu:v100:3,shard:v100:12",
            "gpu:v100:0,shard:v100:5(4/4,0/4,1/4)",
        );
        assert_eq!(card_by_card[0].used, Some(2));
    }

    #[test]
    fn a_placement_names_the_cgroup_of_26_05() {
        let job = Job {
            nodes: "g1".into(),
            ..Job::default()
        };
        let record = "JobId=7 JobName=x\nSLUID=sFORGED0000000\n   SLUID=s8K2M0QZ4T1C00\n   \
            UserId=ana(7)\n     Nodes=g1 CPU_IDs=0 GRES=gpu:1(IDX:2)\n";

        assert_eq!(placements(record, &job)[0].cgroup, "s8K2M0QZ4T1C00");
    }

    #[test]
    fn job_spellings() {
        for gres in [
            "gpu:k80:3",
            "gres:gpu:k80:3",
            "gres/gpu:k80:3",
            "gres/gpu:k80=3",
        ] {
            let found = of_job("cpu=2", &[Request::new(gres, 2)]);
            assert_eq!(found, gpus(6, "k80"), "{gres}");
        }

        let requested = |gres| of_job("", &[Request::new(gres, 1)]);
        assert_eq!(requested("gres:gpu"), gpus(1, ""));
        assert_eq!(requested("gpu:titanrtx:0"), gpus(0, ""));

        let allocated = |tres| of_job(tres, &[]);
        assert_eq!(allocated("cpu=4,gres/gpu:a100=1"), gpus(1, "a100"));
        assert_eq!(
            allocated("gres/gpu=2,gres/gpu:v100-32g=2,gres/gpumem=32G"),
            gpus(2, "v100-32g")
        );
    }
}
