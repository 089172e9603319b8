//! ZFS.

use super::probe::{Place, Probe};
use crate::{
    model::{Quota, Scope, Usage},
    transport::{Output, quote},
};

pub fn probe(place: &Place) -> Probe {
    let ask = |kind: &str, name: &str| {
        let properties = ["used", "quota", "objused", "objquota"]
            .map(|property| format!("{kind}{property}@{name}"))
            .join(",");
        format!(
            "PATH=$PATH:/usr/sbin:/sbin; zfs get -Hp -o property,value {} {}",
            quote(&properties),
            quote(&place.mount.source)
        )
    };
    let parse = |place: &Place, outputs: &[Output]| {
        let whose = [(Scope::User, &place.user), (Scope::Group, &place.group)];
        outputs
            .iter()
            .zip(whose)
            .filter_map(|(output, (scope, owner))| {
                Some(Quota {
                    scope,
                    owner: owner.into(),
                    ..parse_quota(&output.text())?
                })
            })
            .collect()
    };
    Probe {
        tool: "zfs",
        scripts: vec![ask("user", &place.user), ask("group", &place.group)],
        parse,
    }
}

pub fn parse_quota(text: &str) -> Option<Quota> {
    let get = |name: &str| {
        text.lines()
            .find(|line| {
                line.trim_start_matches("user")
                    .trim_start_matches("group")
                    .starts_with(name)
            })?
            .rsplit('\t')
            .next()?
            .parse()
            .ok()
    };
    Some(Quota {
        bytes: Usage::new(Some(get("used@")?), None, get("quota@")),
        files: Usage::new(get("objused@"), None, get("objquota@")),
        ..Quota::default()
    })
}
