//! MooseFS, BeeGFS, CephFS, ZFS, and a user's own script.

use super::{Place, Probe};
use crate::{
    model::{Grace, Quota, Scope, Usage, units},
    transport::{Output, quote},
};

/// For tools that are asked about each of [`Place::upwards`].
fn by_directory(place: &Place, outputs: &[Output], parse: fn(&str) -> Option<Quota>) -> Vec<Quota> {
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

pub fn moosefs(place: &Place) -> Probe {
    let scripts = place
        .upwards()
        .iter()
        .map(|directory| format!("mfsgetquota -n {}", quote(directory)))
        .collect();
    Probe {
        tool: "mfsgetquota",
        scripts,
        parse: |place, outputs| by_directory(place, outputs, parse_moosefs),
    }
}

/// `name | current | soft | hard |`. Version 4 puts a percentage after each limit.
pub fn parse_moosefs(text: &str) -> Option<Quota> {
    let row = |name: &str| {
        let cells = text
            .lines()
            .rev()
            .map(|line| line.split('|').map(str::trim).collect::<Vec<_>>())
            .find(|cells| cells[0] == name)?;
        let number = |place: usize| cells.get(place)?.parse().ok();
        Some(Usage::new(
            Some(number(1)?),
            number(2),
            number(if cells.len() >= 6 { 4 } else { 3 }),
        ))
    };
    // Any of three measures of size can have limits.
    let sizes = ["realsize", "length", "size"].into_iter().filter_map(row);
    let bytes = sizes.max_by(|a, b| {
        a.state().cmp(&b.state()).then(
            a.share()
                .unwrap_or(-1.0)
                .total_cmp(&b.share().unwrap_or(-1.0)),
        )
    })?;
    Some(Quota {
        bytes,
        files: row("inodes")?,
        ..Quota::default()
    })
}

pub fn beegfs(place: &Place) -> Probe {
    let ask = |option, name: &str| {
        format!(
            "beegfs-ctl --getquota {option} {} --csv --mount={}",
            quote(name),
            quote(&place.mount.point)
        )
    };
    let parse = |_: &Place, outputs: &[Output]| {
        outputs
            .iter()
            .zip([Scope::User, Scope::Group])
            .flat_map(|(output, scope)| parse_beegfs(&output.text(), scope))
            .collect()
    };
    Probe {
        tool: "beegfs-ctl",
        scripts: vec![ask("--uid", &place.user), ask("--gid", &place.group)],
        parse,
    }
}

/// `name,id,size,hard,files,hard`, once for each storage pool.
pub fn parse_beegfs(text: &str, scope: Scope) -> Vec<Quota> {
    let quota = |line: &str| {
        let [name, _, size, max_size, files, max_files] =
            line.split(',').collect::<Vec<_>>().try_into().ok()?;
        let usage = |used: &str, limit: &str| {
            Usage::new(
                used.trim_end_matches('+').parse().ok(),
                None,
                limit.trim().parse().ok(),
            )
        };
        Some(Quota {
            scope,
            owner: name.into(),
            bytes: usage(size, max_size),
            files: usage(files, max_files),
            ..Quota::default()
        })
        .filter(|quota| quota.bytes.used.is_some())
    };
    text.lines().filter_map(quota).collect()
}

/// Each attribute must be asked for by name.
pub fn ceph(place: &Place) -> Probe {
    let ask = |directory: &String| {
        format!(
            "for name in quota.max_bytes quota.max_files dir.rbytes dir.rentries; do getfattr --absolute-names -n ceph.$name {}; done",
            quote(directory)
        )
    };
    Probe {
        tool: "getfattr",
        scripts: place.upwards().iter().map(ask).collect(),
        parse: |place, outputs| by_directory(place, outputs, parse_ceph),
    }
}

pub fn parse_ceph(text: &str) -> Option<Quota> {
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

pub fn zfs(place: &Place) -> Probe {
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
                    ..parse_zfs(&output.text())?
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

pub fn parse_zfs(text: &str) -> Option<Quota> {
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

/// Lines of `key=value`, named as in hpctop's JSON. A blank line starts another quota.
pub fn parse_script(text: &str) -> Vec<Quota> {
    let quota = |block: &str| {
        let get = |key: &str| {
            block
                .lines()
                .filter_map(|line| line.split_once('='))
                .find(|(name, _)| name.trim().eq_ignore_ascii_case(key))
                .map(|(_, value)| value.trim())
        };
        let size = |key| units::parse_bytes(get(key)?, 1);
        let count = |key| get(key)?.parse().ok();
        let grace = count("grace_seconds").map(|left| {
            if left == 0 {
                Grace::Spent
            } else {
                Grace::Left(left)
            }
        });
        let with_grace = |usage: Usage| Usage {
            grace: grace.filter(|_| usage.soft.is_some() && usage.used > usage.soft),
            ..usage
        };
        let scope = [Scope::Group, Scope::Directory, Scope::Filesystem]
            .into_iter()
            .find(|scope| get("scope").is_some_and(|name| name.eq_ignore_ascii_case(scope.into())));
        let quota = Quota {
            filesystem: get("filesystem").unwrap_or("script").into(),
            scope: scope.unwrap_or(Scope::User),
            bytes: with_grace(Usage::new(
                size("used_bytes"),
                size("soft_bytes"),
                size("hard_bytes"),
            )),
            files: with_grace(Usage::new(
                count("files_used"),
                count("files_soft"),
                count("files_hard"),
            )),
            ..Quota::default()
        };
        quota.bytes.used.or(quota.files.used).map(|_| quota)
    };
    text.replace('\r', "")
        .split("\n\n")
        .filter_map(quota)
        .take(16)
        .collect()
}
