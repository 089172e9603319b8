//! What each filesystem is given, and what it gives back.

use super::mounts::Mount;
use crate::{
    model::{Quota, Scope},
    transport::Output,
};

/// A path, once its symlinks are resolved.
pub struct Place {
    pub directory: String,
    pub mount: Mount,
    pub user: String,
    /// The group that a new file there would get.
    pub group: String,
    /// By the host's clock.
    pub now: i64,
}

impl Place {
    /// The directory and its parents on the same mount, as a quota above it applies too.
    pub(super) fn upwards(&self) -> Vec<String> {
        let paths = std::path::Path::new(&self.directory)
            .ancestors()
            .take_while(|path| path.starts_with(&self.mount.point));
        paths
            .take(32)
            .map(|path| path.to_string_lossy().into_owned())
            .collect()
    }
}

/// How one kind of filesystem is asked: some scripts, and a parser for their outputs.
pub struct Probe {
    pub tool: &'static str,
    pub scripts: Vec<String>,
    pub parse: fn(&Place, &[Output]) -> Vec<Quota>,
}

/// For tools that are asked about each of [`Place::upwards`].
pub fn by_directory(
    place: &Place,
    outputs: &[Output],
    parse: fn(&str) -> Option<Quota>,
) -> Vec<Quota> {
    let quota = |(output, directory): (&Output, String)| {
        Some(Quota {
            scope: Scope::Directory,
            owner: directory.into(),
            ..parse(&output.text())?
        })
    };
    outputs
        .iter()
        .zip(place.upwards())
        .filter_map(quota)
        .collect()
}
