use super::*;
use crate::{
    model::Queues,
    source::scheduler::sge::{access::Membership, cell::capacities},
};

fn queues_of(cell: &Cell, user: &Membership) -> Queues {
    cell.queues(&text("qstat-summary.xml"), user).unwrap().value
}

#[test]
fn queues_have_their_settings() {
    let queues = queues_of(&lab_cell(), &Membership::default());
    assert_eq!(queues.list.len(), 3);
    assert_eq!(queues.my_job_limit, Some(20));

    let short = queues.get("short.q").unwrap();
    assert_eq!(short.time_limit, Some(3600));
    assert_eq!(short.preemptible, Some(true));
}

#[test]
fn a_resource_map_has_a_capacity() {
    let settings = "hostname g1.example.org\ncomplex_values slots=4,\\\n  GPU=2(0 1)";

    assert_eq!(capacities(settings, "GPU")["g1"], 2);
}

#[test]
fn the_gpu_resource_can_be_named_by_its_shortcut() {
    let cell = Cell::parse("cards c INT <= YES JOB 0 0", "", "", Some("c"));

    assert_eq!(cell.gpu_resource, "cards");
}

fn ana() -> Membership {
    let lists = "name staff\nentries bob,@wheel, \\\n  @lab\n\n\
        name guests\nentries anabel,lab\n\n\
        name banned\nentries ana";

    Membership::parse(lists, "ana", &["lab".to_owned()])
}

#[test]
fn access_lists_name_users_and_groups_and_a_denial_wins() {
    for (of_queue, of_cell, is_forbidden) in [
        ("user_lists NONE", "user_lists none", false),
        ("user_lists guests", "", true),
        ("user_lists guests staff", "", false),
        ("user_lists staff\nxuser_lists banned", "", true),
        ("xuser_lists guests", "", false),
        ("user_lists staff", "user_lists guests", true),
        ("user_lists guests unread", "", false),
    ] {
        let cell = Cell::parse("", &format!("qname gpu.q\n{of_queue}"), of_cell, None);

        let queues = queues_of(&cell, &ana());
        let queue = queues.get("gpu.q").unwrap();
        assert_eq!(queue.forbidden, is_forbidden, "{of_queue}; {of_cell}");
    }
}

#[test]
fn access_can_differ_between_a_queues_hosts() {
    let mut cell = Cell::parse("", "qname gpu.q\nuser_lists guests,[@new=staff]", "", None);
    cell.add_instances(
        "qname gpu.q\nhostname old1\nuser_lists guests\n\
         qname gpu.q\nhostname new1\nuser_lists staff",
    );

    let queues = queues_of(&cell, &ana());
    let queue = queues.get("gpu.q").unwrap();

    assert!(!queue.forbidden);
    assert_eq!(Vec::from_iter(&queue.forbidden_nodes), ["old1"]);
}

#[test]
fn supplementary_groups_count_only_where_the_cell_says_so() {
    let counts = |parameters| {
        let global = format!("qmaster_params {parameters}");
        Cell::parse("", "", &global, None).counts_all_groups
    };

    assert!(counts("A=1,ENABLE_SUP_GRP_EVAL=true"));
    assert!(!counts("ENABLE_SUP_GRP_EVAL=0"));
    assert!(!counts("none"));
}
