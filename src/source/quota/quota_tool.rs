//! NFS, XFS and the ext filesystems, which are all asked through `quota`.

use super::{
    probe::{Place, Probe},
    row::row,
};
use crate::{
    model::{Grace, Quota, Scope, units},
    transport::quote,
};

/// NFS and local quotas. Sites replace `quota` with scripts of their own, so the system's comes first.
pub fn probe(place: &Place) -> Probe {
    let command = |whose: &str| {
        format!(
            "q=/usr/bin/quota; [ -x $q ] || q=quota; $q -v -w -p --show-mntpoint --hide-device {whose} -f {}",
            quote(&place.mount.point)
        )
    };
    Probe {
        tool: "quota",
        scripts: vec![command(""), command("-g")],
        parse: |place, outputs| {
            outputs
                .iter()
                .flat_map(|output| parse_quotas(&output.text(), place))
                .collect()
        },
    }
}

/// With `-p`, grace is the time at which it ends, or 0.
pub fn parse_quotas(text: &str, place: &Place) -> Vec<Quota> {
    let grace = |word: &str| {
        word.parse().ok().filter(|&end| end > 0).map(|end| {
            if end > place.now {
                Grace::Left(units::between(place.now, end))
            } else {
                Grace::Spent
            }
        })
    };
    let (mut quotas, mut whose) = (Vec::new(), None);
    for line in text.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        match words.as_slice() {
            ["Disk", "quotas", "for", "user", name, ..] => whose = Some((Scope::User, *name)),
            ["Disk", "quotas", "for", "group", name, ..] => {
                whose = (*name == place.group).then_some((Scope::Group, *name))
            }
            _ => {
                let found = words
                    .len()
                    .checked_sub(8)
                    .filter(|&start| start > 0)
                    .and_then(|start| row(&words[start..], grace));
                quotas.extend(found.zip(whose).map(|(quota, (scope, name))| Quota {
                    scope,
                    owner: name.into(),
                    ..quota
                }));
            }
        }
    }
    quotas
}
