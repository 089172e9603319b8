//! BeeGFS, which has only hard limits.

use super::probe::{Place, Probe};
use crate::{
    model::{Quota, Scope, Usage},
    transport::{Output, quote},
};

pub fn probe(place: &Place) -> Probe {
    let mount = quote(&place.mount.point);
    let script = |option: &str, name: &str| {
        let name = quote(name);
        format!("beegfs-ctl --getquota {option} {name} --csv --mount={mount}")
    };

    Probe {
        tool: "beegfs-ctl",
        scripts: vec![script("--uid", &place.user), script("--gid", &place.group)],
        parse,
    }
}

fn parse(_: &Place, outputs: &[Output]) -> Vec<Quota> {
    outputs
        .iter()
        .zip([Scope::User, Scope::Group])
        .flat_map(|(output, scope)| parse_quotas(&output.text(), scope))
        .collect()
}

/// There is a row for each storage pool.
pub fn parse_quotas(text: &str, scope: Scope) -> Vec<Quota> {
    text.lines()
        .filter_map(|line| parse_row(line, scope))
        .collect()
}

/// Reads `name,id,size,hard,files,hard`.
fn parse_row(line: &str, scope: Scope) -> Option<Quota> {
    let cells: Vec<_> = line.split(',').collect();
    let [name, _id, size, max_size, files, max_files] = cells.try_into().ok()?;

    let quota = Quota {
        scope,
        owner: name.into(),
        bytes: usage(size, max_size),
        files: usage(files, max_files),
        ..Quota::default()
    };

    // The heading has six cells too, but no number for a size.
    let has_figures = quota.bytes.used.is_some();
    has_figures.then_some(quota)
}

fn usage(used: &str, limit: &str) -> Usage {
    let used = used.trim_end_matches('+').parse().ok();
    let hard = limit.trim().parse().ok();

    Usage::new(used, None, hard)
}
