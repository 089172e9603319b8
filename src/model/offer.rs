//! The line that gets a free GPU, and how much memory that GPU has.

use super::{Gpu, units};

/// GiB, by a word of the model's name. Where a model comes in two sizes, the smaller.
const COMMON: [(&str, u64); 27] = [
    ("k40", 12),
    ("k80", 12),
    ("p40", 24),
    ("p100", 12),
    ("v100", 16),
    ("v100s", 32),
    ("t4", 16),
    ("a2", 16),
    ("a10", 24),
    ("a16", 16),
    ("a30", 24),
    ("a40", 48),
    ("a100", 40),
    ("l4", 24),
    ("l40", 48),
    ("l40s", 48),
    ("h100", 80),
    ("h200", 141),
    ("gh200", 96),
    ("1080ti", 11),
    ("2080ti", 11),
    ("3090", 24),
    ("4090", 24),
    ("a4000", 16),
    ("a5000", 24),
    ("a6000", 48),
    ("titanrtx", 24),
];

/// From a reading, else from the user's table, the type's name or the table above.
pub fn memory_of(gpu: &Gpu, configured: &[(String, u64)]) -> Option<u64> {
    let name = gpu.model().to_lowercase();
    let words = || name.split(|c: char| !c.is_ascii_alphanumeric());
    let own = || {
        configured
            .iter()
            .filter(|(model, _)| name.contains(model))
            .max_by_key(|(model, _)| model.len())
            .map(|&(_, size)| size)
    };
    // In a MIG slice such as `3g.20gb`, the size is the last.
    let in_name = || {
        words()
            .rev()
            .find(|word| word.ends_with('g') || word.ends_with("gb"))
            .and_then(|word| units::parse_bytes(word, 1))
    };
    let is = |model: &str| {
        words().any(|word| word == model || word.trim_start_matches(['r', 'g', 't', 'x']) == model)
    };
    let common = || {
        COMMON
            .iter()
            .find(|(model, _)| is(model))
            .map(|(_, gib)| gib << 30)
    };
    gpu.telemetry
        .as_ref()
        .and_then(|card| card.memory_total)
        .or_else(own)
        .or_else(in_name)
        .or_else(common)
}

/// The values for a request's template.
#[derive(Debug, Default)]
pub struct Offer<'a> {
    pub queue: &'a str,
    pub model: &'a str,
    pub account: &'a str,
    pub node: &'a str,
    pub gpus: u32,
    pub cores: u32,
}

impl Offer<'_> {
    /// An option, or a part of one between colons, is left out if its value is unknown.
    pub fn fill(&self, template: &str) -> String {
        let (gpus, cores) = (self.gpus.to_string(), self.cores.to_string());
        let fields = [
            ("{queue}", self.queue),
            ("{model}", self.model),
            ("{account}", self.account),
            ("{node}", self.node),
            ("{gpus}", &gpus),
            ("{cores}", &cores),
        ];
        // The user pastes this into a shell, and a host chose the values.
        let plain = |value: &str| {
            !value.is_empty()
                && !value.starts_with('-')
                && value
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "._-+@/".contains(c))
        };
        let fill = |part: &str| {
            fields
                .iter()
                .try_fold(part.to_owned(), |part, (name, value)| {
                    (!part.contains(name) || plain(value)).then(|| part.replace(name, value))
                })
        };
        let mut words: Vec<String> = Vec::new();
        for word in template.split_whitespace() {
            let parts: Vec<_> = word.split(':').filter_map(fill).collect();
            if !parts.is_empty() {
                words.push(parts.join(":"));
            } else if !word.starts_with('-') {
                words.pop_if(|option| option.starts_with('-') && !option.contains('='));
            }
        }
        words.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::GpuStatus;

    #[test]
    fn unknown_and_unsafe_values_drop_out() {
        let template =
            "srun -A {account} --nodelist={node} -p {queue} --gres=gpu:{model}:{gpus} --pty bash";
        let offer = Offer {
            queue: "gpu",
            account: "$(id)",
            gpus: 2,
            ..Offer::default()
        };
        assert_eq!(offer.fill(template), "srun -p gpu --gres=gpu:2 --pty bash");
        assert_eq!(
            Offer {
                model: "v100",
                account: "lab",
                ..offer
            }
            .fill(template),
            "srun -A lab -p gpu --gres=gpu:v100:2 --pty bash"
        );
    }

    #[test]
    fn memory_by_name() {
        let gib = |kind: &str| {
            let gpu = Gpu {
                node: Default::default(),
                index: None,
                kind: kind.into(),
                status: GpuStatus::Free,
                obstacle: None,
                telemetry: None,
                jobs: vec![],
                scheduled: true,
                preemptible: None,
            };
            memory_of(&gpu, &[("p100".into(), 16 << 30)]).map(|size| size >> 30)
        };
        assert_eq!(
            [
                "v100-32g",
                "a100_3g.20gb",
                "a100",
                "a10",
                "rtx3090",
                "t4",
                "p100",
                "mystery",
                ""
            ]
            .map(gib),
            [
                Some(32),
                Some(20),
                Some(40),
                Some(24),
                Some(24),
                Some(16),
                Some(16),
                None,
                None
            ]
        );
    }
}
