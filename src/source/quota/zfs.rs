//! ZFS, which keeps the hard limits of users and groups in the properties of a dataset.

use super::probe::{Place, Probe, by_owner};
use crate::{
    model::{Quota, Scope, Usage},
    transport::{Output, quote},
};

/// In full they are named as in `userused@ana` and `groupquota@lab`.
const PROPERTIES: [&str; 4] = ["used", "quota", "objused", "objquota"];

pub fn probe(place: &Place) -> Probe {
    let dataset = &place.mount.source;

    Probe {
        tool: "zfs",
        scripts: vec![
            script(dataset, "user", &place.user),
            script(dataset, "group", &place.group),
        ],
        parse,
    }
}

fn script(dataset: &str, kind: &str, owner: &str) -> String {
    let properties = PROPERTIES.map(|property| format!("{kind}{property}@{owner}"));

    format!(
        "PATH=$PATH:/usr/sbin:/sbin; zfs get -Hp -o property,value {} {}",
        quote(&properties.join(",")),
        quote(dataset)
    )
}

fn parse(place: &Place, outputs: &[Output]) -> Vec<Quota> {
    let owners = [
        (Scope::User, place.user.as_str()),
        (Scope::Group, place.group.as_str()),
    ];

    by_owner(owners, outputs, parse_quota)
}

pub fn parse_quota(text: &str) -> Option<Quota> {
    let get = |name| property(text, name);
    let bytes_used = get("used@")?;

    Some(Quota {
        bytes: Usage::new(Some(bytes_used), None, get("quota@")),
        files: Usage::new(get("objused@"), None, get("objquota@")),
        ..Quota::default()
    })
}

/// The value of a user's or a group's property. It follows a tab.
fn property(text: &str, name: &str) -> Option<u64> {
    let line = text.lines().find(|line| {
        let without_kind = line.trim_start_matches("user").trim_start_matches("group");
        without_kind.starts_with(name)
    })?;

    line.rsplit('\t').next()?.parse().ok()
}
