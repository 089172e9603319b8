//! CephFS.

use super::probe::{Place, Probe, by_directory};
use crate::{
    model::{Quota, Usage},
    transport::quote,
};

/// Each attribute must be asked for by name.
pub fn probe(place: &Place) -> Probe {
    let ask = |directory: &String| {
        format!(
            "for name in quota.max_bytes quota.max_files dir.rbytes dir.rentries; do getfattr --absolute-names -n ceph.$name {}; done",
            quote(directory)
        )
    };
    Probe {
        tool: "getfattr",
        scripts: place.upwards().iter().map(ask).collect(),
        parse: |place, outputs| by_directory(place, outputs, parse_quota),
    }
}

pub fn parse_quota(text: &str) -> Option<Quota> {
    let get = |name: &str| {
        text.lines().find_map(|line| {
            line.strip_prefix("ceph.")?
                .strip_prefix(name)?
                .trim_matches(['=', '"'])
                .parse()
                .ok()
        })
    };
    let quota = Quota {
        bytes: Usage::new(get("dir.rbytes"), None, get("quota.max_bytes")),
        files: Usage::new(get("dir.rentries"), None, get("quota.max_files")),
        ..Quota::default()
    };
    (quota != Quota::default()).then_some(quota)
}
