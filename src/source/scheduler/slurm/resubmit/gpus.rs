//! The options by which a job asks for GPUs.

use super::{options::Options, table::GPUS};
use crate::{model::units::digits, source::scheduler::slurm::gres};

/// Some GPUs of one model, as one option asks for them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Gpus {
    pub option: &'static str,
    /// Empty if any will do.
    pub model: String,
    /// For each node, for each task or for the job, as the option has it.
    pub count: u32,
}

impl Gpus {
    pub fn all_in(options: &Options) -> Vec<Self> {
        let mut all = Vec::new();

        for option in GPUS {
            let list = options.get(option).unwrap_or_default();
            let list = if option == "--gres" {
                in_gres(list)
            } else {
                list.to_owned()
            };

            let items = list.split(',').filter(|item| !item.is_empty());
            all.extend(items.map(|item| Self::parse(option, item)));
        }
        all
    }

    /// Reads `2`, `v100` or `v100:2`.
    fn parse(option: &'static str, item: &str) -> Self {
        let (model, last) = item.rsplit_once(':').unwrap_or(("", item));
        let (model, count) = digits(last).map_or((item, 1), |count| (model, count));

        Self {
            option,
            model: model.to_owned(),
            count,
        }
    }

    /// The value that asks for these. Of `--gres`, it keeps what else `options` ask for.
    pub fn value(&self, options: &Options) -> String {
        if self.option == "--gres" {
            return gres::with_gpus(options.get("--gres").unwrap_or_default(), self.count);
        }

        match self.model.as_str() {
            "" => self.count.to_string(),
            model => format!("{model}:{}", self.count),
        }
    }
}

/// The GPUs in a list such as `gpu:v100:2,scratch:5`, as `--gpus` would take them.
pub fn in_gres(list: &str) -> String {
    let list = as_gres(list);
    let gpus: Vec<_> = list.split(',').filter_map(gpu_in).collect();
    gpus.join(",")
}

fn gpu_in(item: &str) -> Option<&str> {
    match item {
        "gpu" => Some("1"),
        _ => item.strip_prefix("gpu:"),
    }
}

/// A list from a job's record, such as `gres/gpu=2`, as `--gres` would take it.
pub fn as_gres(recorded: &str) -> String {
    gres::without_prefixes(recorded).replace('=', ":")
}
