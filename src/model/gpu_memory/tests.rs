use super::*;
use crate::model::{GpuGroup, MachineTelemetry, Survey, Telemetry};

/// A node with two GPUs of one type.
fn node(name: &str, kind: &str, feature: &str) -> Arc<Node> {
    Arc::new(Node {
        name: name.into(),
        features: vec![feature.into()],
        gpus: vec![GpuGroup {
            model: kind.into(),
            total: 2,
            ..GpuGroup::default()
        }],
        ..Node::default()
    })
}

fn card(gib: u64) -> Telemetry {
    Telemetry {
        memory_total: Some(gib * GIB),
        ..Telemetry::default()
    }
}

/// The GiB of each GPU, or 0 if that is unknown. One card is read on each of the first nodes.
fn sizes(nodes: &[Arc<Node>], cards: &[Telemetry]) -> Vec<u64> {
    let cards: Vec<_> = cards.iter().map(|card| [Arc::new(card.clone())]).collect();
    let readings = nodes.iter().zip(&cards).map(|(node, cards)| {
        let name = &node.name;
        MachineTelemetry { name, cards }
    });
    let survey = Survey {
        nodes,
        readings: readings.collect(),
        ..Survey::default()
    };

    let configured = [("p100".into(), 16 * GIB)];
    let gib = |gpu: &Gpu| memory_of(gpu, &configured).unwrap_or(0) / GIB;
    survey.gpus().iter().map(gib).collect()
}

#[test]
fn memory_by_name() {
    for (kind, expected) in [
        ("v100-32g", 32),
        ("a100_3g.20gb", 20),
        ("a100", 40),
        ("a10", 24),
        ("a10g", 24),
        ("rtx3090", 24),
        ("geforce_rtx_2080_ti", 11),
        ("t4", 16),
        ("p100", 16),
        ("nvidia_h100_nvl", 94),
        ("h200", 141),
        ("gh200", 96),
        ("nvidia_gh200_480gb", 96),
        ("nvidia_gh200_144g_hbm3e", 144),
        ("b200", 180),
        ("NVIDIA GB200", 186),
        ("nvidia_b300_sxm6_ac", 270),
        ("gb300", 279),
        ("nvidia_rtx_pro_6000_blackwell_server_edition", 96),
        ("mystery", 0),
        ("", 0),
    ] {
        assert_eq!(sizes(&[node("n", kind, "")], &[])[0], expected, "{kind}");
    }
}

#[test]
fn a_reading_of_a_sibling_beats_the_table() {
    let nodes = [
        node("read", "a100", "big"),
        node("alike", "a100", "big"),
        node("other-feature", "a100", "small"),
        node("other-type", "t4", "big"),
    ];

    let expected = [80, 80, 80, 80, 40, 40, 16, 16];
    assert_eq!(sizes(&nodes, &[card(80)]), expected);
}

#[test]
fn where_siblings_differ_its_own_node_counts_and_then_the_least() {
    let nodes = ["a", "b", "c"].map(|name| node(name, "v100", ""));

    let expected = [32, 32, 20, 20, 20, 20];
    assert_eq!(sizes(&nodes, &[card(32), card(20)]), expected);
}

#[test]
fn gpus_without_a_type_have_siblings_only_on_their_node() {
    let nodes = ["a", "b"].map(|name| node(name, "", ""));

    assert_eq!(sizes(&nodes, &[card(80)]), [80, 80, 0, 0]);
}

#[test]
fn a_slice_does_not_have_the_memory_of_its_card() {
    let sliced = Telemetry {
        slices: vec!["3g.40gb".into(); 2],
        ..card(80)
    };

    assert_eq!(sizes(&[node("a", "a100_3g.40gb", "")], &[sliced]), [40, 40]);
}

#[test]
fn what_the_scheduler_says_beats_the_table() {
    let told = Node {
        gpu_memory: Some(80 * GIB),
        ..Arc::unwrap_or_clone(node("a", "a100", ""))
    };

    assert_eq!(sizes(&[Arc::new(told)], &[]), [80, 80]);
}
