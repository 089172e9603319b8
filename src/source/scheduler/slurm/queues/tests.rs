//! Settings that sites differ in, each on a small input.

use super::*;

/// What is read from a site. The user, ana, has the accounts and QoS of `associations`.
struct Site {
    config: &'static str,
    associations: &'static str,
    qos: &'static str,
    parents: &'static str,
    account_check: AccountCheck,
}

const SITE: Site = Site {
    config: "",
    associations: "optics||||normal|\nteaching||||normal|",
    qos: "normal|||cluster||",
    parents: "root|\nscience|root\nphysics|science\noptics|physics\nteaching|root",
    account_check: AccountCheck::WithParents,
};

impl Site {
    fn queues(&self, partitions: &str, reservations: &str) -> Queues {
        let config = Config::parse(&format!("ClusterName = c\n{}", self.config)).unwrap();
        let member = Member {
            user: "ana",
            groups: &[],
            limits: &Limits {
                associations: self.associations.into(),
                qos: self.qos.into(),
            },
            account_tree: &AccountTree::parse(self.parents),
            account_check: self.account_check,
        };

        parse(partitions, reservations, &config, &member)
    }

    fn partition(&self, settings: &str) -> Queue {
        let line = format!("PartitionName=p {settings}");
        self.queues(&line, "").list.remove(0)
    }

    fn reservation(&self, settings: &str) -> Reservation {
        let line = format!("ReservationName=r {settings}");
        self.queues("", &line).reservations.remove(0)
    }
}

#[test]
fn a_list_of_accounts_covers_their_subaccounts() {
    let allowed = SITE.partition("AllowAccounts=science");
    assert!(!allowed.forbidden);
    assert_eq!(allowed.my_accounts, ["optics"]);

    let denied = SITE.partition("DenyAccounts=science");
    assert_eq!(denied.my_accounts, ["teaching"]);

    assert!(SITE.partition("AllowAccounts=biology").forbidden);
    assert!(SITE.partition("DenyAccounts=physics,teaching").forbidden);
    assert!(SITE.partition("AllowAccounts=ALL").my_accounts.is_empty());
}

#[test]
fn a_qos_lifts_the_time_limit_only_where_i_can_have_it() {
    let site = |associations| Site {
        associations,
        qos: "normal|||cluster||\nlong|||cluster||DenyOnLimit,PartitionTimeLimit",
        ..SITE
    };
    let with_it = site("optics||||long,normal|");
    let without_it = site("optics||||normal|");

    assert!(with_it.partition("AllowQos=ALL").has_time_exemption);
    assert!(!with_it.partition("AllowQos=normal").has_time_exemption);
    assert!(!without_it.partition("AllowQos=ALL").has_time_exemption);
    assert!(without_it.partition("QoS=long").has_time_exemption);
}

#[test]
fn maintenance_is_never_mine_although_its_accounts_let_me_in() {
    assert!(SITE.reservation("Accounts=science").mine);
    assert!(
        !SITE
            .reservation("Accounts=science Flags=MAINT,IGNORE_JOBS")
            .mine
    );
}

#[test]
fn an_old_release_compares_only_the_names_of_accounts() {
    let site = Site {
        account_check: AccountCheck::ByName,
        ..SITE
    };

    assert!(site.partition("AllowAccounts=science").forbidden);
    assert!(!site.partition("AllowAccounts=optics").forbidden);
}

#[test]
fn hidden_or_looping_parents_keep_nobody_out() {
    for parents in ["", "optics|physics\nphysics|optics"] {
        let site = Site { parents, ..SITE };
        assert!(!site.partition("AllowAccounts=science").forbidden);
    }
}

#[test]
fn a_reservation_for_an_account_is_for_its_subaccounts() {
    let reservation = SITE.reservation("Accounts=physics");
    assert!(reservation.mine);
    assert_eq!(reservation.my_accounts, ["optics"]);

    assert_eq!(
        SITE.reservation("Accounts=-physics").my_accounts,
        ["teaching"]
    );
    assert!(!SITE.reservation("Accounts=biology").mine);
    assert!(!SITE.reservation("Users=ana Flags=TIME_FLOAT").mine);
}

#[test]
fn a_qos_is_preemptible_only_if_another_preempts_it() {
    let preemptible = |qos, settings| {
        let site = Site {
            config: "PreemptType = preempt/qos\nPreemptMode = REQUEUE",
            associations: "optics||||low,normal|normal",
            qos,
            ..SITE
        };
        site.partition(settings).preemptible
    };
    let any_qos = "AllowQos=ALL PreemptMode=REQUEUE";
    let normal_preempts_low = "normal|||cluster|low|\nlow|||cancel||";

    assert_eq!(preemptible("normal|||cluster||", any_qos), Some(false));
    assert_eq!(preemptible(normal_preempts_low, any_qos), Some(false));
    assert_eq!(preemptible(normal_preempts_low, "AllowQos=low"), Some(true));
    assert_eq!(
        preemptible("normal|||requeue,within||", any_qos),
        Some(true)
    );
    assert_eq!(preemptible("", any_qos), None);
}

#[test]
fn a_partition_is_preemptible_only_if_a_higher_tier_shares_its_nodes() {
    let site = Site {
        config: "PreemptType = preempt/partition_prio",
        ..SITE
    };
    let partitions = "\
        PartitionName=shared Nodes=g[1-2] PriorityTier=1 PreemptMode=REQUEUE\n\
        PartitionName=owner Nodes=g2 PriorityTier=9 PreemptMode=REQUEUE\n\
        PartitionName=apart Nodes=g3 PriorityTier=1 PreemptMode=REQUEUE";

    let queues = site.queues(partitions, "").list;

    let preemptible: Vec<_> = queues.iter().map(|queue| queue.preemptible).collect();
    assert_eq!(preemptible, [Some(true), Some(false), Some(false)]);
}
