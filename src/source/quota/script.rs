//! A user's own script, for a filesystem that hpctop does not know.

use crate::model::{Grace, Quota, Scope, Usage, units};

/// Lines of `key=value`, named as in hpctop's JSON. A blank line starts another quota.
pub fn parse_quotas(text: &str) -> Vec<Quota> {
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
