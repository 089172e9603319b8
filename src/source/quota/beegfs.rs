//! BeeGFS, which has only hard limits. Version 7 is asked with `beegfs-ctl`, and 8 with `beegfs`.

use super::probe::{Place, Probe};
use crate::{
    model::{Quota, Scope, Usage},
    transport::{Output, quote},
};

/// How version 8 prints a limit that was set to `unlimited`.
const UNLIMITED: u64 = i64::MAX as u64;

pub fn probe(place: &Place) -> Probe {
    Probe {
        tool: "beegfs",
        scripts: vec![
            script(place, "--uid", &place.user),
            script(place, "--gid", &place.group),
        ],
        parse,
    }
}

/// A host can have both tools, and then the old one counts only if it prints its table. The new one
/// lets a user ask only about their `current` id and groups.
fn script(place: &Place, option: &str, name: &str) -> String {
    let name = quote(name);
    let mount = quote(&place.mount.point);
    let version_7 = format!("beegfs-ctl --getquota {option} {name} --csv --mount={mount}");
    let version_8 = format!("beegfs quota list-usage {option}s current --raw --output table");

    format!(
        "if command -v beegfs >/dev/null; \
         then {version_7} 2>/dev/null | head -c 1000000 | grep -A 999 name,id,size || {version_8}; \
         else {version_7}; fi"
    )
}

fn parse(place: &Place, outputs: &[Output]) -> Vec<Quota> {
    let quotas = outputs
        .iter()
        .zip([Scope::User, Scope::Group])
        .flat_map(|(output, scope)| parse_quotas(&output.text(), scope));

    quotas
        .filter_map(|quota| if_it_applies(quota, place))
        .collect()
}

/// Version 8 lists every group of the user's, but a new file is charged to only one. It knows only
/// the names in `/etc`, and prints a number for one from LDAP.
fn if_it_applies(quota: Quota, place: &Place) -> Option<Quota> {
    let owner = match quota.scope {
        Scope::User => &place.user,
        _ if quota.owner == place.group || quota.owner == place.group_id => &place.group,
        _ => return None,
    };

    Some(Quota {
        owner: owner.into(),
        ..quota
    })
}

/// There is a row for each storage pool.
pub fn parse_quotas(text: &str, scope: Scope) -> Vec<Quota> {
    text.lines()
        .filter_map(|line| csv_row(line).or_else(|| table_row(line)))
        // A heading has the shape of a row, but no number for a size.
        .filter(|quota| quota.bytes.used.is_some())
        .map(|quota| Quota { scope, ..quota })
        .collect()
}

/// Reads version 7's `name,id,size,hard,files,hard`.
fn csv_row(line: &str) -> Option<Quota> {
    let cells: Vec<_> = line.split(',').collect();
    let [name, _id, size, max_size, files, max_files] = cells.try_into().ok()?;

    Some(Quota {
        owner: name.into(),
        bytes: usage(size, max_size),
        files: usage(files, max_files),
        ..Quota::default()
    })
}

/// Reads version 8's `NAME ID TYPE POOL USED/LIMIT USED/LIMIT`. A name can have spaces.
fn table_row(line: &str) -> Option<Quota> {
    let words: Vec<_> = line.split_whitespace().collect();
    let (name, [_id, _type, _pool, space, inodes]) = words.split_last_chunk()?;
    let (size, max_size) = space.split_once('/')?;
    let (files, max_files) = inodes.split_once('/')?;

    Some(Quota {
        owner: name.join(" ").into(),
        bytes: usage(size, max_size),
        files: usage(files, max_files),
        ..Quota::default()
    })
}

fn usage(used: &str, limit: &str) -> Usage {
    let used = used.trim_end_matches('+').parse().ok();
    let hard = limit.trim().parse().ok();

    Usage::new(used, None, hard.filter(|&hard| hard != UNLIMITED))
}
