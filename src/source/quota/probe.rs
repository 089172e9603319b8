//! What each filesystem is given, and what it gives back.

use super::mounts::Mount;
use crate::{
    model::{Quota, Scope},
    transport::Output,
};
use std::path::Path;

/// The most directories that are asked about for one path.
const MAX_ANCESTORS: usize = 32;

/// A path, once its symlinks are resolved.
pub struct Place {
    pub directory: String,
    pub mount: Mount,
    pub user: String,
    /// The group that a new file there would get.
    pub group: String,
    pub group_id: String,
    /// The time by the host's clock.
    pub now: i64,
}

impl Place {
    /// The directory and its parents on the same mount, as a quota above it applies too.
    pub(super) fn ancestors(&self) -> Vec<String> {
        Path::new(&self.directory)
            .ancestors()
            .take_while(|path| path.starts_with(&self.mount.point))
            .take(MAX_ANCESTORS)
            .map(|path| path.to_string_lossy().into_owned())
            .collect()
    }
}

/// How one kind of filesystem is asked: some scripts, and a parser for their outputs.
pub struct Probe {
    /// The program that the scripts run, which messages name.
    pub tool: &'static str,
    pub scripts: Vec<String>,
    /// It is given one output for each script, in the same order.
    pub parse: fn(&Place, &[Output]) -> Vec<Quota>,
}

/// Reads the outputs of a tool that was asked about each of [`Place::ancestors`].
pub fn by_directory(
    place: &Place,
    outputs: &[Output],
    parse: fn(&str) -> Option<Quota>,
) -> Vec<Quota> {
    let directories = place.ancestors();
    let owners = directories
        .iter()
        .map(|directory| (Scope::Directory, directory.as_str()));

    by_owner(owners, outputs, parse)
}

/// Reads the outputs of a tool that was asked about each of `owners`, and that prints one quota
/// without saying whose it is.
pub fn by_owner<'a>(
    owners: impl IntoIterator<Item = (Scope, &'a str)>,
    outputs: &[Output],
    parse: fn(&str) -> Option<Quota>,
) -> Vec<Quota> {
    let mut quotas = Vec::new();

    for (output, (scope, owner)) in outputs.iter().zip(owners) {
        if let Some(quota) = parse(&output.text()) {
            quotas.push(Quota {
                scope,
                owner: owner.into(),
                ..quota
            });
        }
    }

    quotas
}
