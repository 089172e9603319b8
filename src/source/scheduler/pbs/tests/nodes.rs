use super::*;
use crate::{
    model::{Node, NodeState::*},
    source::scheduler::pbs::{
        nodes::{Ties, TorqueNode, parse_torque, parse_vnodes},
        queues::Server,
    },
};
use foldhash::HashMap;

#[test]
fn torque_nodes_count_gpus_from_their_jobs() {
    let listing = torque_sample("pbsnodes-a.txt");
    let mut nodes = parse_torque(&listing).unwrap().value;

    nodes[5].count_gpus(&HashMap::default());
    assert_eq!(nodes[5].node.gpus_used(), None);

    let placements_by_job = torque_jobs("qstat-x-t.xml")
        .into_iter()
        .map(|job| (job.id, job.placements))
        .collect();
    for node in &mut nodes {
        node.count_gpus(&placements_by_job);
    }

    let expected = [
        (Full, 36, 0, 0),
        (Mixed, 8, 0, 0),
        (Draining, 2, 0, 0),
        (Down, 0, 0, 0),
        (Down, 0, 0, 0),
        (Mixed, 27, 3, 4),
        (Mixed, 18, 2, 4),
        (Idle, 0, 0, 8),
    ];
    assert_eq!(nodes.len(), expected.len());

    for (TorqueNode { node, .. }, row) in nodes.iter().zip(expected) {
        let (state, cpus_used, gpus_used, gpus_total) = row;
        assert_eq!(node.state, state, "{}", node.name);
        assert_eq!(node.cpus_used, Some(cpus_used), "{}", node.name);
        assert_eq!(node.gpus_used(), Some(gpus_used), "{}", node.name);
        assert_eq!(node.gpus_total(), gpus_total, "{}", node.name);
    }
}

#[test]
fn slots_and_gpu_status_of_a_torque_node() {
    let text = concat!(
        "n1\n",
        "     state = free\n",
        "     np = 36\n",
        "     jobs = 15,21-22,24/81.srv\n",
        "     gpus = 2\n",
        "     gpu_status = ",
        "gpu[1]=gpu_product_name=P100;gpu_state=Unallocated;gpu_utilization=38%,",
        "gpu[0]=gpu_state=Exclusive;gpu_memory_used=485 MB,driver_ver=1\n",
    );

    let nodes = parse_torque(text.as_bytes()).unwrap().value;

    let node = &nodes[0].node;
    assert_eq!(node.cpus_used, Some(4));
    assert_eq!(node.gpus[0].devices, [0]);
    assert_eq!(node.telemetry[0].load, Some(38));
    assert_eq!(node.telemetry[1].memory_used, Some(485 << 20));
}

#[test]
fn vnodes_are_grouped_by_host() {
    let listing = openpbs_sample("pbsnodes-av.txt");
    let nodes = parse_vnodes(&listing, "ngpus", &Ties::default())
        .unwrap()
        .value;
    assert_eq!(nodes.len(), 8);

    for (name, state, cpus_used, cpus_total, gpus_used) in [
        ("cn001", Full, 16, 16, 0),
        ("cn002", Mixed, 8, 16, 0),
        ("cn003", Draining, 2, 16, 0),
        ("cn005", Down, 0, 16, 0),
        ("gpu02", Mixed, 20, 32, 3),
        ("gpu03", Full, 2, 32, 1),
    ] {
        let node = nodes.iter().find(|node| node.name == name).unwrap();
        assert_eq!(node.state, state, "{name}");
        assert_eq!(node.cpus_used, Some(cpus_used), "{name}");
        assert_eq!(node.cpus_total, Some(cpus_total), "{name}");
        assert_eq!(node.gpus_used(), Some(gpus_used), "{name}");
    }
}

#[test]
fn a_job_on_two_slots_of_a_vnode_uses_two_cpus() {
    let text = concat!(
        "n\n",
        "     state = free\n",
        "     jobs = 81.srv/0, 81.srv/1\n",
        "     resources_assigned.ncpus = 2\n",
    );

    let nodes = parse_vnodes(text.as_bytes(), "ngpus", &Ties::default())
        .unwrap()
        .value;

    assert_eq!(nodes[0].cpus_used, Some(2));
}

#[test]
fn a_bad_vnode_is_counted_and_a_wrappers_line_is_not() {
    let bytes = openpbs_sample("pbsnodes-av.txt");
    let good = String::from_utf8_lossy(&bytes);
    let read = |text: &str| parse_vnodes(text.as_bytes(), "ngpus", &Ties::default()).unwrap();

    let one_bad = good.replacen(" state =", " what =", 1);
    assert_eq!(read(&one_bad).gaps.unparsed, 1);
    assert_eq!(read(&format!("News\n{good}")), read(&good));
}

/// Records as `pbsnodes` or `qstat` prints them. Each is a name and then `key=value` pairs, in
/// which `@` stands for `resources_available.`.
fn records(records: &[&str]) -> Vec<u8> {
    let text: String = records
        .iter()
        .map(|record| record.replace(' ', "\n    ") + "\n\n")
        .collect();

    text.replace('=', " = ")
        .replace('@', "resources_available.")
        .into_bytes()
}

fn hosts(vnodes: &[&str], queues: &[&str]) -> Vec<Node> {
    let ties = Ties::parse(&records(queues), &Server::default());
    parse_vnodes(&records(vnodes), "ngpus", &ties)
        .unwrap()
        .value
}

fn queues_by_host(vnodes: &[&str], queues: &[&str]) -> Vec<String> {
    let hosts = hosts(vnodes, queues);
    hosts.iter().map(|host| host.queues.join(",")).collect()
}

#[test]
fn the_model_and_its_memory_are_read_under_each_sites_names() {
    let hosts = hosts(
        &[
            "a state=free @ngpus=2 @gputype=A100 @gpu_mem=81920mb",
            "b state=free @ngpus=2 @gpu_type=L40S,ada @gpu_mem=48",
            "c state=free @ngpus=2 @gpu_type=None",
        ],
        &[],
    );

    let read: Vec<_> = hosts
        .iter()
        .map(|host| {
            (
                &*host.gpu_model_resource,
                &*host.gpus[0].model,
                host.gpu_memory,
            )
        })
        .collect();
    assert_eq!(
        read,
        [
            ("gputype", "A100", Some(80 << 30)),
            ("gpu_type", "L40S", None),
            ("", "", None),
        ]
    );
}

#[test]
fn a_property_of_a_torque_node_names_its_model() {
    let listing = records(&[
        "a state=free np=4 gpus=1 properties=a2,skylake,p100",
        "b state=free np=4 gpus=1 properties=r22g,skylake",
    ]);

    let nodes = parse_torque(&listing).unwrap().value;

    assert_eq!(nodes[0].node.gpus[0].model, "p100");
    assert_eq!(nodes[1].node.gpus[0].model, "");
}

#[test]
fn an_exclusive_vnode_takes_only_its_own_part_of_the_host() {
    let part = "@host=g @ncpus=8 @ngpus=2";
    let taken = format!("g[0] state=job-exclusive {part} resources_assigned.ncpus=1");
    let host = |other_state| {
        let other = format!("g[1] state={other_state} {part}");
        hosts(&["g state=free @host=g", &taken, &other], &[]).remove(0)
    };

    let shared = host("free");
    assert_eq!(shared.state, Mixed);
    assert_eq!(shared.cpus_free(), 8);
    assert_eq!(shared.gpus_used(), Some(2));

    assert_eq!(host("job-exclusive").state, Full);
}

#[test]
fn a_queue_runs_where_its_default_chunk_is_granted() {
    let vnodes = [
        "a state=free @ncpus=1 @Qlist=fast,any",
        "b state=free @ncpus=1 @Qlist=any @debug=True",
        "c state=free @ncpus=1 @Qlist=retired",
    ];
    let queues = [
        "gpu queue_type=Execution default_chunk.Qlist=fast default_chunk.mem=2gb",
        "work queue_type=Execution default_chunk.Qlist=any default_chunk.debug=False",
        "test queue_type=Execution default_chunk.debug=True default_chunk.label=x",
        "R12 queue_type=Execution",
        "submit queue_type=Route",
    ];

    assert_eq!(queues_by_host(&vnodes, &queues), ["gpu,work", "test", ""]);
    assert!(hosts(&vnodes, &queues)[2].is_in_no_queue);
}

#[test]
fn a_queue_with_nodes_of_its_own_runs_on_no_others() {
    let vnodes = [
        "a state=free queue=gpu",
        "b state=free",
        "c state=free partition=p",
    ];
    let queues = [
        "gpu queue_type=Execution hasnodes=True",
        "work queue_type=Execution",
        "apart queue_type=Execution partition=p",
    ];

    assert_eq!(queues_by_host(&vnodes, &queues), ["gpu", "work", "apart"]);
}

#[test]
fn without_ties_a_node_has_only_the_queues_that_it_lists() {
    let vnodes = ["a state=free @Qlist=work", "b state=free"];
    let queues = ["work queue_type=Execution default_chunk.ncpus=1"];

    assert_eq!(queues_by_host(&vnodes, &queues), ["work", ""]);
    assert!(!hosts(&vnodes, &queues)[1].is_in_no_queue);
}
