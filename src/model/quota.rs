//! A limit on storage, and how near it is.

use super::{Text, units};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    User,
    Group,
    Directory,
    /// Only `df` is known.
    #[default]
    Filesystem,
}

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum QuotaState {
    Ok,
    Warning,
    Grace,
    Blocked,
}

/// What is left of the time for which a soft limit may be passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grace {
    Left(u64),
    Spent,
}

/// Bytes or files, against their limits.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Usage {
    pub used: Option<u64>,
    pub soft: Option<u64>,
    pub hard: Option<u64>,
    /// Not yet counted in `used`, but counted against the hard limit.
    pub in_doubt: u64,
    pub grace: Option<Grace>,
}

impl Usage {
    /// A limit of 0 is no limit, on every filesystem.
    pub fn new(used: Option<u64>, soft: Option<u64>, hard: Option<u64>) -> Self {
        let real = |limit: Option<u64>| limit.filter(|&limit| limit > 0);
        Self {
            used,
            soft: real(soft),
            hard: real(hard),
            ..Self::default()
        }
    }

    pub fn first_limit(&self) -> Option<u64> {
        self.soft.into_iter().chain(self.hard).min()
    }

    /// Use as a share of the first limit.
    pub fn share(&self) -> Option<f64> {
        Some(self.used? as f64 / self.first_limit()? as f64)
    }

    pub fn state(&self) -> QuotaState {
        let Some(used) = self.used else {
            return QuotaState::Ok;
        };
        let over_soft = self
            .soft
            .is_some_and(|soft| used > soft || (used == soft && self.grace.is_some()));
        if self
            .hard
            .is_some_and(|hard| used.saturating_add(self.in_doubt) >= hard)
            || (over_soft && self.grace == Some(Grace::Spent))
        {
            QuotaState::Blocked
        } else if over_soft {
            QuotaState::Grace
        } else if self.share().is_some_and(|share| share >= 0.9) {
            QuotaState::Warning
        } else {
            QuotaState::Ok
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Quota {
    pub filesystem: Text,
    pub scope: Scope,
    /// The user, group, fileset or directory that it limits.
    pub owner: Text,
    pub bytes: Usage,
    pub files: Usage,
    /// The filesystem could not reach all of its servers, so the figures may be low.
    pub unreliable: bool,
    /// Why there is nothing better than `df`.
    pub note: String,
    /// That is because the quota tool failed, so there may be a limit that is not shown.
    pub tool_failed: bool,
}

impl Quota {
    pub fn state(&self) -> QuotaState {
        self.bytes.state().max(self.files.state())
    }

    pub fn is_limited(&self) -> bool {
        self.bytes
            .first_limit()
            .or(self.files.first_limit())
            .is_some()
    }

    /// Whether the number of files will stop writes before their size does.
    pub fn files_are_fuller(&self) -> bool {
        (self.files.state(), self.files.share()) > (self.bytes.state(), self.bytes.share())
    }

    pub fn fuller(&self) -> &Usage {
        if self.files_are_fuller() {
            &self.files
        } else {
            &self.bytes
        }
    }

    /// What is wrong, in a few words.
    pub fn alarm(&self) -> Option<String> {
        let what = if self.files_are_fuller() { "file " } else { "" };
        match (self.state(), self.grace_seconds()) {
            (QuotaState::Ok, _) => None,
            (QuotaState::Warning, _) => Some(format!("near the {what}limit")),
            (QuotaState::Grace, Some(left)) => Some(format!(
                "over the soft {what}limit, {} left",
                units::rough(left)
            )),
            (QuotaState::Grace, None) => Some(format!("over the soft {what}limit")),
            (QuotaState::Blocked, _) => Some(format!("writes fail: {what}limit reached")),
        }
    }

    pub fn grace_seconds(&self) -> Option<u64> {
        let left = |grace| match grace {
            Grace::Left(seconds) => seconds,
            Grace::Spent => 0,
        };
        self.bytes
            .grace
            .into_iter()
            .chain(self.files.grace)
            .map(left)
            .min()
    }
}

/// What fills a directory, so far.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scan {
    pub files: u64,
    pub total: Entry,
    /// Largest first.
    pub largest: Vec<Entry>,
    /// It stopped at its limit, or could not read everything.
    pub partial: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Entry {
    pub name: String,
    pub bytes: u64,
    /// Neither read nor written for as long as the purge rule allows.
    pub old_bytes: u64,
}
