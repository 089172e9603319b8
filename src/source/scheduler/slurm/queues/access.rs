//! Whether a user may use a partition or a reservation.

use super::{accounts::AccountTree, limits::Limits};
use crate::{
    model::Text,
    source::scheduler::slurm::fields::{self, setting},
};

/// How a partition's `AllowAccounts` and `DenyAccounts` are applied.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AccountCheck {
    /// Before 23.02, to the job's account alone.
    ByName,
    /// From 23.02, to the accounts above it too.
    WithParents,
    /// From 23.02, not at all unless associations are enforced.
    Off,
}

/// Whom access lists are checked against.
pub struct Member<'a> {
    pub user: &'a str,
    pub groups: &'a [String],
    pub limits: &'a Limits,
    /// Empty unless associations are enforced.
    pub account_tree: &'a AccountTree,
    pub account_check: AccountCheck,
}

/// What a partition's or a reservation's lists allow the user.
pub(super) struct Access {
    pub is_granted: bool,
    /// The user's accounts that are let in, if some are not.
    pub accounts: Vec<Text>,
}

impl Member<'_> {
    fn group_names(&self) -> Vec<&str> {
        self.groups.iter().map(String::as_str).collect()
    }

    /// Each once.
    fn account_names(&self) -> Vec<&str> {
        let associations = self.limits.associations();
        let mut names: Vec<_> = associations.map(|each| each.account).collect();

        names.sort_unstable();
        names.dedup();
        names
    }

    pub(super) fn qos_names(&self) -> Vec<&str> {
        self.limits
            .associations()
            .flat_map(|association| association.allowed_qos.split(','))
            .filter(|qos| !qos.is_empty())
            .collect()
    }

    /// `partition` is a line of `scontrol -o show partition`.
    pub(super) fn access_to_partition(&self, partition: &str) -> Access {
        let groups = AccessLists::of(partition, "AllowGroups", "DenyGroups");
        let accounts = AccessLists::of(partition, "AllowAccounts", "DenyAccounts");
        let qos = AccessLists::of_qos(partition);

        let own = self.account_names();
        let mut let_in = own.clone();
        let_in.retain(|account| self.is_account_let_in(account, &accounts));

        let needs_root = setting(partition, "RootOnly") == "YES" && self.user != "root";
        let is_kept_out = needs_root
            || groups.keep_out_all(&self.group_names())
            || qos.keep_out_all(&self.qos_names())
            || (let_in.is_empty() && !own.is_empty());

        Access {
            is_granted: !is_kept_out,
            accounts: unless_all(&let_in, &own),
        }
    }

    /// Whether a job of the user's can have a QoS there that lifts the partition's time limit.
    pub(super) fn has_time_exemption_in(&self, partition: &str) -> bool {
        let lists = AccessLists::of_qos(partition);
        let own = self.qos_names();

        let can_have = |qos: &str| {
            let is_own = own.is_empty() || own.contains(&qos);
            qos == setting(partition, "QoS") || (is_own && lists.let_in(&[qos]))
        };
        let mut all_qos = self.limits.all_qos();
        all_qos.any(|qos| qos.lifts_time_limit && can_have(qos.name))
    }

    fn is_account_let_in(&self, account: &str, lists: &AccessLists) -> bool {
        match self.account_check {
            AccountCheck::Off => true,
            AccountCheck::ByName => lists.let_in(&[account]),
            AccountCheck::WithParents => {
                let may_have_allowed_parent =
                    !lists.allowed.is_empty() && !self.account_tree.knows_all_above(account);
                may_have_allowed_parent || lists.let_in(&self.account_tree.lineage(account))
            }
        }
    }

    /// `reservation` is a line of `scontrol -o show reservation`.
    pub(super) fn access_to_reservation(&self, reservation: &str) -> Access {
        let accounts = setting(reservation, "Accounts");
        let by_account = |account| admission(accounts, &self.account_tree.lineage(account));

        let own = self.account_names();
        let mut let_in = own.clone();
        let_in.retain(|account| by_account(account) != Admission::Refused);

        let admissions = [
            admission(setting(reservation, "Users"), &[self.user]),
            admission(setting(reservation, "Groups"), &self.group_names()),
            // If no account is known, only a list of those who may not use it lets the user in.
            match let_in.first().or(own.first()) {
                Some(account) => by_account(account),
                None => admission(accounts, &[]),
            },
        ];
        let is_admitted =
            admissions.contains(&Admission::Admitted) && !admissions.contains(&Admission::Refused);

        // A floating reservation never begins, so no job can run in it.
        let floats = setting(reservation, "Flags").contains("TIME_FLOAT");

        Access {
            is_granted: is_admitted && !floats,
            accounts: unless_all(&let_in, &own),
        }
    }
}

fn unless_all(some: &[&str], all: &[&str]) -> Vec<Text> {
    if some.len() == all.len() {
        return Vec::new();
    }
    some.iter().copied().map(Text::from).collect()
}

/// A pair of a partition's lists, such as `AllowQos` and `DenyQos`.
pub(super) struct AccessLists {
    /// Empty if all are.
    allowed: Vec<Text>,
    denied: Vec<Text>,
}

impl AccessLists {
    fn of(partition: &str, allow_key: &str, deny_key: &str) -> Self {
        let mut allowed = fields::list(setting(partition, allow_key));
        if allowed == ["ALL"] {
            allowed.clear();
        }

        Self {
            allowed,
            denied: fields::list(setting(partition, deny_key)),
        }
    }

    pub(super) fn of_qos(partition: &str) -> Self {
        Self::of(partition, "AllowQos", "DenyQos")
    }

    /// Whether they let in what goes by all of these names. A list of those who are allowed
    /// overrides the other.
    pub(super) fn let_in(&self, names: &[&str]) -> bool {
        let is_in = |list: &[Text]| list.iter().any(|item| names.contains(&item.as_str()));

        if self.allowed.is_empty() {
            !is_in(&self.denied)
        } else {
            is_in(&self.allowed)
        }
    }

    /// What is not known of the user keeps them out of nothing.
    fn keep_out_all(&self, own: &[&str]) -> bool {
        !own.is_empty() && !own.iter().any(|name| self.let_in(&[name]))
    }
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
