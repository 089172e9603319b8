//! Lustre, which has quotas for users, groups and projects.

use super::{
    probe::{Place, Probe, by_owner},
    row,
};
use crate::{
    model::{Grace, Quota, Scope},
    transport::{Output, quote},
};

pub fn probe(place: &Place) -> Probe {
    let mount = quote(&place.mount.point);
    let directory = quote(&place.directory);

    let for_user = format!("lfs quota -q -u {} {mount}", quote(&place.user));
    let for_group = format!("lfs quota -q -g {} {mount}", quote(&place.group));

    // The first word from `lfs project` is the project's id, or 0 if the directory is in none.
    let for_project = format!(
        "set -- $(lfs project -d {directory} 2>/dev/null | head -c 4096); \
         [ \"${{1:-0}}\" -gt 0 ] 2>/dev/null && lfs quota -q -p \"$1\" {mount}"
    );

    Probe {
        tool: "lfs",
        scripts: vec![for_user, for_group, for_project],
        parse,
    }
}

fn parse(place: &Place, outputs: &[Output]) -> Vec<Quota> {
    let owners = [
        (Scope::User, place.user.as_str()),
        (Scope::Group, place.group.as_str()),
        (Scope::Directory, "project"),
    ];

    by_owner(owners, outputs, parse_quota)
}

/// A long path gets a line of its own, so words are read across lines.
pub fn parse_quota(text: &str) -> Option<Quota> {
    let words: Vec<_> = text.split_whitespace().collect();

    words
        .windows(row::WORDS)
        .find_map(|figures| row::parse(figures, parse_grace))
}

fn parse_grace(word: &str) -> Option<Grace> {
    // A spent grace is `none` up to Lustre 2.15.
    if matches!(word, "none" | "expired") {
        return Some(Grace::Spent);
    }

    let left = humantime::parse_duration(word).ok()?;
    Some(Grace::Left(left.as_secs()))
}
