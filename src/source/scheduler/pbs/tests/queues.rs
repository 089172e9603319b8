use super::*;
use crate::source::scheduler::pbs::queues::{parse, reservations};

const HOUR: u64 = 3600;

#[test]
fn torque_has_the_same_limits_for_every_user() {
    let listing = torque_sample("qstat-f-Q.txt");
    let queues = parse(&listing, "labuser1").unwrap().value;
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
    let queues_of = |user| parse(&listing, user).unwrap().value;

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
