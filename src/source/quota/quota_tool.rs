//! NFS, XFS and the ext filesystems, which are all asked through `quota`.

use super::{
    probe::{Place, Probe},
    row,
};
use crate::{
    model::{Grace, Quota, Scope, units},
    transport::{Output, quote},
};

/// Sites replace `quota` with scripts of their own, so the system's comes first.
const FIND_TOOL: &str = "q=/usr/bin/quota; [ -x $q ] || q=quota";

pub fn probe(place: &Place) -> Probe {
    let mount = quote(&place.mount.point);
    let script = |option: &str| {
        format!("{FIND_TOOL}; $q -v -w -p --show-mntpoint --hide-device {option} -f {mount}")
    };

    let for_user = script("");
    let for_groups = script("-g");
    Probe {
        tool: "quota",
        scripts: vec![for_user, for_groups],
        parse,
    }
}

fn parse(place: &Place, outputs: &[Output]) -> Vec<Quota> {
    outputs
        .iter()
        .flat_map(|output| parse_quotas(&output.text(), place))
        .collect()
}

/// Each table has a title that names its owner. There is one for every group of the user's, of
/// which only the group that new files would get counts.
pub fn parse_quotas(text: &str, place: &Place) -> Vec<Quota> {
    let mut quotas = Vec::new();
    let mut owner = None;

    for line in text.lines() {
        let words: Vec<_> = line.split_whitespace().collect();

        match words[..] {
            ["Disk", "quotas", "for", "user", name, ..] => owner = Some((Scope::User, name)),
            ["Disk", "quotas", "for", "group", name, ..] => {
                owner = (name == place.group).then_some((Scope::Group, name));
            }
            _ => {
                if let Some((scope, name)) = owner
                    && let Some(quota) = parse_row(&words, place.now)
                {
                    quotas.push(Quota {
                        scope,
                        owner: name.into(),
                        ..quota
                    });
                }
            }
        }
    }

    quotas
}

/// The figures follow the mount point, which can hold spaces.
fn parse_row(words: &[&str], now: i64) -> Option<Quota> {
    let (mount_point, figures) = words.split_last_chunk::<{ row::WORDS }>()?;
    if mount_point.is_empty() {
        return None;
    }

    row::parse(figures, |word| parse_grace(word, now))
}

/// With `-p`, a grace is the time at which it ends, or 0 if none is running.
fn parse_grace(word: &str, now: i64) -> Option<Grace> {
    let end: i64 = word.parse().ok()?;

    if end <= 0 {
        None
    } else if end > now {
        Some(Grace::Left(units::between(now, end)))
    } else {
        Some(Grace::Spent)
    }
}
