//! Whether a user may use a partition or a reservation.

use super::limits::Limits;
use crate::source::scheduler::slurm::fields::{self, setting};

/// Whom access lists are checked against.
pub struct Member<'a> {
    pub user: &'a str,
    pub groups: &'a [String],
    pub limits: &'a Limits,
}

impl Member<'_> {
    fn group_names(&self) -> Vec<&str> {
        self.groups.iter().map(String::as_str).collect()
    }

    fn account_names(&self) -> Vec<&str> {
        self.limits
            .associations()
            .map(|association| association.account)
            .collect()
    }

    fn qos_names(&self) -> Vec<&str> {
        self.limits
            .associations()
            .flat_map(|association| association.allowed_qos.split(','))
            .filter(|qos| !qos.is_empty())
            .collect()
    }

    /// `partition` is a line of `scontrol -o show partition`.
    pub(super) fn is_kept_out(&self, partition: &str) -> bool {
        let needs_root = setting(partition, "RootOnly") == "YES" && self.user != "root";

        needs_root
            || excludes(partition, "AllowGroups", "DenyGroups", &self.group_names())
            || excludes(
                partition,
                "AllowAccounts",
                "DenyAccounts",
                &self.account_names(),
            )
            || excludes(partition, "AllowQos", "DenyQos", &self.qos_names())
    }

    /// `reservation` is a line of `scontrol -o show reservation`.
    pub(super) fn may_use(&self, reservation: &str) -> bool {
        let admissions = [
            admission(setting(reservation, "Users"), &[self.user]),
            admission(setting(reservation, "Groups"), &self.group_names()),
            admission(setting(reservation, "Accounts"), &self.account_names()),
        ];

        admissions.contains(&Admission::Admitted) && !admissions.contains(&Admission::Refused)
    }
}

/// Whether a pair of a partition's access lists lets in none of the user's `own` names.
fn excludes(partition: &str, allow_key: &str, deny_key: &str, own: &[&str]) -> bool {
    // What is not known of the user keeps them out of nothing.
    if own.is_empty() {
        return false;
    }

    let allowed = fields::list(setting(partition, allow_key));
    let denied = fields::list(setting(partition, deny_key));
    let allows_all = allowed.is_empty() || allowed == ["ALL"];

    let is_let_in = |name: &&str| {
        let is_allowed = allows_all || allowed.iter().any(|item| item == name);
        let is_denied = denied.iter().any(|item| item == name);
        is_allowed && !is_denied
    };
    !own.iter().any(is_let_in)
}

/// What one of a reservation's access lists says of the user.
#[derive(PartialEq)]
enum Admission {
    Admitted,
    Refused,
    /// The list is empty.
    Silent,
}

/// A list either names who may use the reservation, or with a `-` before each name, who may not.
fn admission(list: &str, own: &[&str]) -> Admission {
    let names = fields::list(list);
    let Some(first) = names.first() else {
        return Admission::Silent;
    };

    let is_deny_list = first.starts_with('-');
    let is_named = names
        .iter()
        .any(|name| own.contains(&name.trim_start_matches('-')));

    let is_admitted = if is_deny_list { !is_named } else { is_named };
    if is_admitted {
        Admission::Admitted
    } else {
        Admission::Refused
    }
}
