use super::*;
use crate::{
    model::{Node, NodeState},
    source::scheduler::sge::{cell::capacities, hosts::parse},
};

fn nodes_in(name: &str) -> Vec<Node> {
    let capacity = capacities(&text("qconf-se-gpu01.txt"), "gpu")["gpu01"];
    let hosts = parse(&text(name), "gpu").unwrap().value;

    hosts
        .into_iter()
        .map(|host| host.with_capacity(Some(capacity)))
        .collect()
}

#[test]
fn hosts_have_their_states_cpus_and_gpus() {
    let nodes = nodes_in("qhost.xml");
    assert_eq!(nodes.len(), 5);

    for node in &nodes {
        assert!(node.cpus_total.is_some(), "{}", node.name);
        assert!(node.gpus_used().is_some(), "{}", node.name);
    }

    for (node, (name, gpus_used)) in nodes.iter().zip([("gpu01", 1), ("gpu02", 2)]) {
        assert_eq!(node.name, name);
        assert_eq!(node.state, NodeState::Mixed, "{name}");
        assert_eq!(node.cpus_total, Some(4), "{name}");
        assert_eq!(node.gpus_used(), Some(gpus_used), "{name}");
        assert_eq!(node.gpus_total(), 2, "{name}");
    }

    assert_eq!(nodes[3].state, NodeState::Mixed);
    assert_eq!(nodes[3].cpus_total, Some(8));
    assert_eq!(nodes[4].state, NodeState::Down);
}

#[test]
fn a_lost_host_is_down() {
    assert_eq!(nodes_in("qhost-lost-host.xml")[0].obstacle(), Some("down"));
}

#[test]
fn a_bad_record_is_counted() {
    let one_bad = text("qhost.xml").replacen("<host name='gpu01'", "<host", 1);

    assert_eq!(parse(&one_bad, "gpu").unwrap().gaps.unparsed, 1);
}
