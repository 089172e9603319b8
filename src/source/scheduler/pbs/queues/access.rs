//! Whether a queue's access lists let a user in, as each server judges them.

use super::{Site, is_true};
use crate::source::scheduler::pbs::{Flavour, record::Record};

pub(super) fn is_let_in(queue: &Record, site: &Site) -> bool {
    let by_user =
        is_true(queue, "acl_user_enable").then(|| admits_user(queue.every("acl_users"), site.user));
    let by_group = is_true(queue, "acl_group_enable").then(|| admits_by_group(queue, site));

    match (by_user, by_group) {
        (Some(by_user), Some(by_group)) if is_on(queue, "acl_logic_or", site) => {
            by_user || by_group
        }
        _ => by_user != Some(false) && by_group != Some(false),
    }
}

/// A setting of TORQUE's that a queue inherits from its server.
fn is_on(queue: &Record, key: &str, site: &Site) -> bool {
    match queue.find("", key) {
        Some(_) => is_true(queue, key),
        None => site.server.is_true(key),
    }
}

/// `lists` are such as `-mallory,+ana@login*,+`.
pub(super) fn admits_user<'a>(lists: impl Iterator<Item = &'a str>, user: &str) -> bool {
    judge(lists, |entry| {
        let (name, host) = entry.name.split_once('@').unwrap_or((entry.name, "*"));

        // Which of the login's names the server sees is not known, so the user gets the benefit
        // of the doubt.
        name == user && (entry.admits || host == "*")
    })
}

fn admits_by_group(queue: &Record, site: &Site) -> bool {
    let lists = || queue.every("acl_groups");
    let is_member = |group: &str| site.groups.iter().any(|own| own == group);

    // What is not known of the user keeps them out of nothing.
    let Some(primary) = site.groups.first() else {
        return true;
    };

    match site.flavour {
        Flavour::OpenPbs => judge(lists(), |entry| is_member(entry.name)),
        Flavour::Torque => {
            // The second look takes each entry for a group's name, sign and all.
            let by_any_group = is_on(queue, "acl_group_sloppy", site)
                && lists().flat_map(|list| list.split(',')).any(is_member);
            by_any_group || judge(lists(), |entry| entry.name == primary)
        }
    }
}

struct Entry<'a> {
    /// Empty in the entry that speaks for all who are not named.
    name: &'a str,
    admits: bool,
}

/// The first entry that matches decides. Failing that, a bare `+` admits, and an empty list does
/// not.
fn judge<'a>(lists: impl Iterator<Item = &'a str>, matches: impl Fn(&Entry) -> bool) -> bool {
    let texts = lists.flat_map(|list| list.split(',')).map(str::trim);
    let mut admits_others = false;

    for text in texts.filter(|text| !text.is_empty()) {
        let entry = Entry {
            name: text.strip_prefix(['+', '-']).unwrap_or(text),
            admits: !text.starts_with('-'),
        };

        if entry.name.is_empty() {
            admits_others = entry.admits;
        } else if matches(&entry) {
            return entry.admits;
        }
    }
    admits_others
}
