//! CephFS, which keeps hard limits in the extended attributes of a directory or of its parents.

use super::probe::{Place, Probe, by_directory};
use crate::{
    model::{Quota, Usage},
    transport::quote,
};

pub fn probe(place: &Place) -> Probe {
    let directories = place.ancestors();

    Probe {
        tool: "getfattr",
        scripts: directories.iter().map(|path| script(path)).collect(),
        parse: |place, outputs| by_directory(place, outputs, parse_quota),
    }
}

/// Each attribute must be asked for by name.
fn script(directory: &str) -> String {
    format!(
        "for name in quota.max_bytes quota.max_files dir.rbytes dir.rentries; \
         do getfattr --absolute-names -n ceph.$name {}; done",
        quote(directory)
    )
}

pub fn parse_quota(text: &str) -> Option<Quota> {
    let usage = |used, limit| Usage::new(attribute(text, used), None, attribute(text, limit));
    let quota = Quota {
        bytes: usage("dir.rbytes", "quota.max_bytes"),
        files: usage("dir.rentries", "quota.max_files"),
        ..Quota::default()
    };

    let has_figures = quota != Quota::default();
    has_figures.then_some(quota)
}

/// Reads `ceph.NAME="NUMBER"`.
fn attribute(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let value = line.strip_prefix("ceph.")?.strip_prefix(name)?;
        value.trim_matches(['=', '"']).parse().ok()
    })
}
