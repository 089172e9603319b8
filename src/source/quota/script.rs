//! A user's own script, for a filesystem that hpctop does not know.

use crate::model::{Grace, Quota, Scope, Usage, units};

const MAX_QUOTAS: usize = 16;

/// Reads lines of `key=value`, named as in hpctop's JSON. A blank line starts another quota.
pub fn parse_quotas(text: &str) -> Vec<Quota> {
    text.replace('\r', "")
        .split("\n\n")
        .filter_map(|text| Block(text).quota())
        .take(MAX_QUOTAS)
        .collect()
}

/// The lines of one quota.
struct Block<'a>(&'a str);

impl Block<'_> {
    /// `None` if the block gives neither the bytes nor the files in use.
    fn quota(&self) -> Option<Quota> {
        let bytes = Usage::new(
            self.size("used_bytes"),
            self.size("soft_bytes"),
            self.size("hard_bytes"),
        );
        let files = Usage::new(
            self.count("files_used"),
            self.count("files_soft"),
            self.count("files_hard"),
        );
        if bytes.used.is_none() && files.used.is_none() {
            return None;
        }

        Some(Quota {
            filesystem: self.value("filesystem").unwrap_or("script").into(),
            scope: self.scope().unwrap_or(Scope::User),
            bytes: self.with_grace(bytes),
            files: self.with_grace(files),
            ..Quota::default()
        })
    }

    fn scope(&self) -> Option<Scope> {
        let name = self.value("scope")?;

        [Scope::Group, Scope::Directory, Scope::Filesystem]
            .into_iter()
            .find(|scope| name.eq_ignore_ascii_case(scope.into()))
    }

    /// A block has one grace, which belongs to whatever is over its soft limit.
    fn with_grace(&self, usage: Usage) -> Usage {
        let is_over_soft = usage.soft.is_some() && usage.used > usage.soft;
        if !is_over_soft {
            return usage;
        }

        let grace = self.count("grace_seconds").map(|left| match left {
            0 => Grace::Spent,
            left => Grace::Left(left),
        });
        Usage { grace, ..usage }
    }

    fn size(&self, key: &str) -> Option<u64> {
        units::parse_bytes(self.value(key)?, 1)
    }

    fn count(&self, key: &str) -> Option<u64> {
        self.value(key)?.parse().ok()
    }

    fn value(&self, key: &str) -> Option<&str> {
        self.0
            .lines()
            .filter_map(|line| line.split_once('='))
            .find(|(name, _)| name.trim().eq_ignore_ascii_case(key))
            .map(|(_, value)| value.trim())
    }
}
