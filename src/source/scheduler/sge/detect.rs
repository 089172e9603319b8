//! How Grid Engine is found on a host.

use super::{GridEngine, NAME};
use crate::source::{
    Result, Scheduler,
    scheduler::{Found, SchedulerKind, VersionAnswer},
};
use async_trait::async_trait;

/// What the makers of Grid Engine call it before its version number.
const PRODUCTS: [&str; 7] = ["SGE", "GE", "OGS/GE", "UGE", "AGE", "OCS", "GCS"];
/// The variable that leads the tools to their cell.
const ROOT: &str = "SGE_ROOT";
/// What the tools complain of where no cell is set up.
const SIGNS_OF_NO_CELL: [&str; 2] = [ROOT, "act_qmaster"];

pub struct GridEngineKind;

#[async_trait]
impl SchedulerKind for GridEngineKind {
    fn name(&self) -> &'static str {
        NAME
    }

    fn rank(&self) -> u8 {
        1
    }

    fn version_command(&self) -> &'static str {
        "qstat --version"
    }

    /// The product is part of the version, as each maker has numbers of its own.
    fn version_in<'a>(&self, line: &'a str) -> Option<&'a str> {
        let (product, rest) = line.split_once(' ')?;
        let has_number = rest.starts_with(|c: char| c.is_ascii_digit());

        (PRODUCTS.contains(&product) && has_number).then_some(line)
    }

    /// Every Grid Engine prints its version as the first line of a usage error.
    fn version_command_may_fail(&self) -> bool {
        true
    }

    /// Debian's `qstat` gives its version even where there is no cell.
    fn required_variable(&self) -> Option<&'static str> {
        Some(ROOT)
    }

    fn explains_away(&self, answer: &VersionAnswer) -> bool {
        let has_cell = answer.set_variables.contains(&ROOT);
        let asks_for_a_cell = SIGNS_OF_NO_CELL
            .iter()
            .any(|sign| answer.text.contains(sign));

        !has_cell && asks_for_a_cell
    }

    async fn open(&self, found: Found<'_>) -> Result<Box<dyn Scheduler>> {
        Ok(Box::new(GridEngine::new(found)))
    }
}
