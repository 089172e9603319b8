use super::*;
use crate::source::scheduler::sge::cell::capacities;

#[test]
fn queues_have_their_settings() {
    let queues = lab_cell().queues(&text("qstat-summary.xml")).unwrap().value;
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
