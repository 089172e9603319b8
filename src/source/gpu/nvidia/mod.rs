//! NVIDIA's cards, which are read with `nvidia-smi`.

pub mod parse;
mod reader;

use super::{GpuReader, Place, Vendor};
use crate::{
    model::Telemetry,
    source::facts::{Facts, WantedFacts},
};
use reader::NvidiaSmi;

const TOOL: &str = "nvidia-smi";

pub struct Nvidia;

impl Vendor for Nvidia {
    fn name(&self) -> &'static str {
        "nvidia"
    }

    fn tool(&self) -> &'static str {
        TOOL
    }

    fn wanted_facts(&self) -> WantedFacts {
        WantedFacts {
            tools: &[TOOL],
            ..WantedFacts::default()
        }
    }

    fn may_be_on_host(&self, facts: &Facts) -> bool {
        facts.has(TOOL)
    }

    fn reader(&self, place: Place) -> Box<dyn GpuReader> {
        Box::new(NvidiaSmi::new(place))
    }

    /// Cards go by UUID, as CUDA numbers them in an order of its own.
    fn selection_line(&self, cards: &[&Telemetry]) -> String {
        // The line is pasted into a shell, and the UUIDs are the host's words.
        let is_unsafe = |c: char| !c.is_ascii_alphanumeric() && c != '-';
        let uuids: Vec<_> = cards
            .iter()
            .map(|card| card.uuid.replace(is_unsafe, ""))
            .collect();

        format!("export CUDA_VISIBLE_DEVICES={}", uuids.join(","))
    }
}
