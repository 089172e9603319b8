//! The tools that print a table of used, soft, hard and grace: `df`, `quota` and Lustre's `lfs quota`.

use super::{Place, Probe};
use crate::{
    model::{Grace, Quota, Scope, Usage, units},
    transport::quote,
};

/// Total, used and available, from each row of `df -P`. Devices and mount points can hold spaces.
fn df_rows(text: &str) -> Vec<[u64; 3]> {
    let row = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        let numbers = |four: &[&str]| {
            (four[3].ends_with('%') || four[3] == "-").then_some([
                four[0].parse().ok()?,
                four[1].parse().ok()?,
                four[2].parse().ok()?,
            ])
        };
        words.windows(4).find_map(numbers)
    };
    text.lines().filter_map(row).collect()
}

/// From `df -Pk DIR MOUNT` and `df -Pi DIR MOUNT`. Only a size below the mount's proves a quota.
pub fn df(bytes: &str, files: Option<&str>) -> Option<Quota> {
    let (bytes, files) = (df_rows(bytes), df_rows(files.unwrap_or_default()));
    // The sizes of some filesystems drift between two calls.
    let smaller = |rows: &[[u64; 3]]| matches!(rows, [[own, ..], [whole, ..]] if (*own as f64) < *whole as f64 * 0.99);
    let scope = if smaller(&bytes) || smaller(&files) {
        Scope::Directory
    } else {
        Scope::Filesystem
    };
    // Blocks reserved for root are in the total, but a user's writes stop without them.
    let usage = |&[total, used, left]: &[u64; 3], unit: u64| {
        let limit = if scope == Scope::Directory {
            total
        } else {
            used.saturating_add(left)
        };
        (total > 0).then(|| {
            Usage::new(
                Some(used.saturating_mul(unit)),
                None,
                Some(limit.saturating_mul(unit)),
            )
        })
    };
    Some(Quota {
        scope,
        bytes: usage(bytes.first()?, 1024)?,
        files: files
            .first()
            .and_then(|row| usage(row, 1))
            .unwrap_or_default(),
        ..Quota::default()
    })
}

/// Eight words: used, soft, hard and grace, for KiB and then for files.
fn row(words: &[&str], grace: impl Fn(&str) -> Option<Grace>) -> Option<Quota> {
    let usage = |words: &[&str], unit| {
        let number = |word: &str| units::parse_bytes(word.trim_matches(['*', '[', ']']), unit);
        Some(Usage {
            grace: grace(words[3]),
            ..Usage::new(
                Some(number(words[0])?),
                Some(number(words[1])?),
                Some(number(words[2])?),
            )
        })
    };
    let (bytes, files) = words
        .split_at_checked(4)
        .filter(|(_, files)| files.len() == 4)?;
    Some(Quota {
        bytes: usage(bytes, 1024)?,
        files: usage(files, 1)?,
        unreliable: words.iter().any(|word| word.starts_with('[')),
        ..Quota::default()
    })
}

/// NFS and local quotas. Sites replace `quota` with scripts of their own, so the system's comes first.
pub fn quota_tool(place: &Place) -> Probe {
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
                .flat_map(|output| parse_quota_tool(&output.text(), place))
                .collect()
        },
    }
}

/// With `-p`, grace is the time at which it ends, or 0.
pub fn parse_quota_tool(text: &str, place: &Place) -> Vec<Quota> {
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

pub fn lustre(place: &Place) -> Probe {
    let (point, directory) = (quote(&place.mount.point), quote(&place.directory));
    let scripts = vec![
        format!("lfs quota -q -u {} {point}", quote(&place.user)),
        format!("lfs quota -q -g {} {point}", quote(&place.group)),
        format!(
            "set -- $(lfs project -d {directory} 2>/dev/null | head -c 4096); [ \"${{1:-0}}\" -gt 0 ] 2>/dev/null && lfs quota -q -p \"$1\" {point}"
        ),
    ];
    let parse = |place: &Place, outputs: &[crate::transport::Output]| {
        let whose = [
            (Scope::User, place.user.as_str()),
            (Scope::Group, &place.group),
            (Scope::Directory, "project"),
        ];
        outputs
            .iter()
            .zip(whose)
            .filter_map(|(output, (scope, owner))| {
                Some(Quota {
                    scope,
                    owner: owner.into(),
                    ..parse_lustre(&output.text())?
                })
            })
            .collect()
    };
    Probe {
        tool: "lfs",
        scripts,
        parse,
    }
}

/// A long path gets a line of its own, so words are read across lines.
pub fn parse_lustre(text: &str) -> Option<Quota> {
    // A spent grace is `none` up to 2.15.
    let grace = |word: &str| match word {
        "none" | "expired" => Some(Grace::Spent),
        _ => humantime::parse_duration(word)
            .ok()
            .map(|left| Grace::Left(left.as_secs())),
    };
    text.split_whitespace()
        .collect::<Vec<_>>()
        .windows(8)
        .find_map(|words| row(words, grace))
}
