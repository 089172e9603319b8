//! BeeGFS.

use super::probe::{Place, Probe};
use crate::{
    model::{Quota, Scope, Usage},
    transport::{Output, quote},
};

pub fn probe(place: &Place) -> Probe {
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
            .flat_map(|(output, scope)| parse_quotas(&output.text(), scope))
            .collect()
    };
    Probe {
        tool: "beegfs-ctl",
        scripts: vec![ask("--uid", &place.user), ask("--gid", &place.group)],
        parse,
    }
}

/// `name,id,size,hard,files,hard`, once for each storage pool.
pub fn parse_quotas(text: &str, scope: Scope) -> Vec<Quota> {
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
