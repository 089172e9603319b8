use super::*;
use crate::{
    model::{GpuGroup, Node, QueueInstance},
    source::scheduler::sge::queue_gpus::{add_to_node, parse},
};

/// A host in three queues, of which two have two GPUs each. `left` is what those have left, each
/// with the kind of limit that it comes from.
fn host(own: Vec<GpuGroup>, left: [(&str, u32); 2]) -> Node {
    let queues = "qname a.q\ncomplex_values gpu=2\n\
        qname b.q\ncomplex_values h_vmem=1G,gpu=2\n\
        qname cpu.q\ncomplex_values NONE";
    let cell = Cell::parse("", queues, "", None);

    let names = ["a.q", "b.q", "cpu.q"];
    let instance = |(queue, (kind, left))| {
        format!(
            "<Queue-List><name>{queue}@n1</name>\
             <resource name=\"gpu\" type=\"{kind}\">{left}</resource></Queue-List>"
        )
    };
    let instances: String = names.into_iter().zip(left).map(instance).collect();
    let left = parse(&format!("<job_info>{instances}</job_info>"), "gpu").unwrap();

    let instances = names.map(|name| QueueInstance {
        queue: name.into(),
        ..QueueInstance::default()
    });
    let mut node = Node {
        name: "n1".into(),
        queues: names.map(Into::into).into(),
        instances: instances.into(),
        gpus: own,
        ..Node::default()
    };

    add_to_node(&mut node, &cell, &left);
    node
}

fn which_have_gpus(node: &Node) -> Vec<bool> {
    let instances = node.instances.iter();
    instances.map(|instance| instance.has_gpus).collect()
}

#[test]
fn queues_share_the_cards_of_a_host() {
    let node = host(vec![], [("qc", 1), ("qc", 2)]);

    assert_eq!((node.gpus_used(), node.gpus_total()), (Some(1), 2));
    assert_eq!(which_have_gpus(&node), [true, true, false]);
}

#[test]
fn what_the_whole_cell_has_left_says_nothing_of_a_queue() {
    let node = host(vec![], [("qc", 1), ("gc", 0)]);

    assert_eq!((node.gpus_used(), node.gpus_total()), (None, 2));
}

#[test]
fn a_hosts_own_count_comes_first() {
    let own = GpuGroup {
        total: 8,
        used: Some(3),
        ..GpuGroup::default()
    };
    let node = host(vec![own], [("qc", 1), ("qc", 2)]);

    assert_eq!((node.gpus_used(), node.gpus_total()), (Some(3), 8));
    assert_eq!(which_have_gpus(&node), [true; 3]);
}
