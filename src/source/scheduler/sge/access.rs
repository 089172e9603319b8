//! Whom `user_lists` and `xuser_lists` let into a queue.

use super::settings::{Settings, items};
use crate::model::Text;
use foldhash::HashMap;

/// The access lists that a queue, or the whole cell, names.
#[derive(Debug, Default)]
pub struct Access {
    /// If there are none, everyone may enter.
    allowed: Vec<Text>,
    denied: Vec<Text>,
}

impl Access {
    pub fn of(settings: &Settings) -> Self {
        let lists = |name| items(settings.default_value(name)).map(Text::from);

        Self {
            allowed: lists("user_lists").collect(),
            denied: lists("xuser_lists").collect(),
        }
    }

    pub fn lists(&self) -> impl Iterator<Item = &str> {
        self.allowed.iter().chain(&self.denied).map(Text::as_str)
    }

    /// A list that could not be read keeps nobody out.
    pub fn keeps_out(&self, user: &Membership) -> bool {
        let is_in = |list: &Text| user.0.get(list).copied();

        let is_denied = self.denied.iter().any(|list| is_in(list) == Some(true));
        let is_left_out =
            !self.allowed.is_empty() && self.allowed.iter().all(|list| is_in(list) == Some(false));
        is_denied || is_left_out
    }
}

/// Whether one user is in each access list, by the list's name.
#[derive(Debug, Default)]
pub struct Membership(HashMap<Text, bool>);

impl Membership {
    /// `lists` is from `qconf -su`. `groups` are those of the user's Unix groups that count.
    pub fn parse(lists: &str, user: &str, groups: &[String]) -> Self {
        let is_user = |entry: &str| match entry.strip_prefix('@') {
            Some(group) => groups.iter().any(|own| own == group),
            None => entry == user,
        };

        let membership = Settings::objects(lists, "name").into_iter().map(|list| {
            let mut entries = list.get("entries").split(',').map(str::trim);
            (list.get("name").into(), entries.any(is_user))
        });
        Self(membership.collect())
    }

    pub fn knows(&self, list: &str) -> bool {
        self.0.contains_key(list)
    }
}
