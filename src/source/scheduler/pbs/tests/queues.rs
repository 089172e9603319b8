use super::*;
use crate::{
    model::Queue,
    source::scheduler::pbs::queues::{Server, Site, parse, reservations},
};

const HOUR: u64 = 3600;

/// The user is in the groups `staff`, which is the primary one, and `gpu`.
fn queues_of(listing: &[u8], flavour: Flavour, user: &str) -> Vec<Queue> {
    let site = Site {
        flavour,
        server: &Server::default(),
        gpu_resource: "ngpus",
        user,
        groups: &["staff".to_owned(), "gpu".to_owned()],
    };

    parse(listing, &site).unwrap().value
}

/// Open queues as ana reads them. Each is a name and then `key=value` pairs.
fn queues(flavour: Flavour, queues: &[&str]) -> Vec<Queue> {
    let listing: String = queues
        .iter()
        .map(|queue| format!("{queue} queue_type=Execution enabled=True started=True\n\n"))
        .collect();
    let listing = listing.replace(' ', "\n    ").replace('=', " = ");

    queues_of(listing.as_bytes(), flavour, "ana")
}

#[test]
fn torque_has_the_same_limits_for_every_user() {
    let listing = torque_sample("qstat-f-Q.txt");
    let queues = queues_of(&listing, Flavour::Torque, "labuser1");
    assert_eq!(queues.len(), 6);

    assert!(queues[0].open);
    assert_eq!(queues[0].time_limit, Some(HOUR));
    assert_eq!(queues[0].my_job_limit, Some(200));
    assert_eq!(queues[0].my_running_limit, None);

    assert!(queues[3].open);
    assert_eq!(queues[3].time_limit, Some(168 * HOUR));
    assert_eq!(queues[3].my_job_limit, Some(3));
    assert_eq!(queues[3].my_running_limit, Some(1));
}

#[test]
fn on_openpbs_a_users_own_limit_beats_the_generic_one() {
    let listing = openpbs_sample("qstat-f-Q.txt");
    let queues_of = |user| queues_of(&listing, Flavour::OpenPbs, user);

    assert_eq!(queues_of("labuser1")[0].my_job_limit, Some(50));
    assert_eq!(queues_of("labuser3")[0].my_job_limit, Some(5));
    assert_eq!(queues_of("labuser1")[1].my_running_limit, Some(1));
}

#[test]
fn a_maintenance_reservation() {
    let text = "Resv ID: M7.srv\n\
        Reserve_Name = NULL\n\
        reserve_start = Fri Dec 25 17:21:02 2026\n\
        resv_nodes = (a:ncpus=1)+(g[0]:ncpus=1)\n\
        Authorized_Users = root@srv\n";

    let reservation = reservations(text.as_bytes(), "ana").remove(0);

    assert_eq!(reservation.name, "M7.srv");
    assert_eq!(reservation.nodes, "a,g");
    assert_eq!(reservation.start, Some(1_798_219_262));
    assert!(reservation.maintenance);
    assert!(!reservation.mine);
}

#[test]
fn a_list_of_users_is_judged_in_order() {
    for (list, is_let_in) in [
        ("-mallory,+", true),
        ("-ana,+", false),
        ("+,-ana@*", false),
        ("-ana@elsewhere,+", true),
        ("bob,+ana@*.example.org", true),
        ("-mallory", false),
        ("*", false),
    ] {
        let queue = format!("q acl_user_enable=True acl_users={list}");
        let queues = queues(Flavour::OpenPbs, &[&queue]);

        assert_eq!(queues[0].forbidden, !is_let_in, "{list}");
    }
}

#[test]
fn torque_looks_at_the_primary_group_and_openpbs_at_all() {
    let is_let_in = |flavour, settings| {
        let queue = format!("q acl_group_enable=True {settings}");
        !queues(flavour, &[&queue])[0].forbidden
    };

    assert!(is_let_in(Flavour::OpenPbs, "acl_groups=gpu"));
    assert!(is_let_in(Flavour::Torque, "acl_groups=staff"));
    assert!(!is_let_in(Flavour::Torque, "acl_groups=gpu"));
    assert!(is_let_in(
        Flavour::Torque,
        "acl_groups=gpu acl_group_sloppy=True"
    ));
}

#[test]
fn a_queue_that_takes_only_routed_jobs_is_entered_by_its_route() {
    let queues = queues(
        Flavour::OpenPbs,
        &[
            "long from_route_only=True resources_max.walltime=24:00:00",
            "theirs from_route_only=True",
            "short resources_max.walltime=02:00:00",
            "inner from_route_only=True route_destinations=short,long@server,inner",
            "private acl_user_enable=True route_destinations=theirs,long",
            "submit route_destinations=inner",
        ],
    );

    assert_eq!(queues[0].entrance(), "submit");
    assert_eq!(queues[0].min_time_limit, Some(2 * HOUR + 60));
    assert!(!queues[0].forbidden);
    assert!(queues[1].forbidden);
    assert_eq!(queues[2].entrance(), "short");
}
