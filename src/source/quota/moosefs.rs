//! MooseFS.

use super::probe::{Place, Probe, by_directory};
use crate::{
    model::{Quota, Usage},
    transport::quote,
};

pub fn probe(place: &Place) -> Probe {
    let scripts = place
        .upwards()
        .iter()
        .map(|directory| format!("mfsgetquota -n {}", quote(directory)))
        .collect();
    Probe {
        tool: "mfsgetquota",
        scripts,
        parse: |place, outputs| by_directory(place, outputs, parse_quota),
    }
}

/// `name | current | soft | hard |`. Version 4 puts a percentage after each limit.
pub fn parse_quota(text: &str) -> Option<Quota> {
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
