//! Lustre.

use super::{
    probe::{Place, Probe},
    row::row,
};
use crate::{
    model::{Grace, Quota, Scope},
    transport::quote,
};

pub fn probe(place: &Place) -> Probe {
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
                    ..parse_quota(&output.text())?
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
pub fn parse_quota(text: &str) -> Option<Quota> {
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
