use super::*;
use crate::model::{
    GpuGroup, NodeState, Resources,
    units::{DAY, GIB, HOUR},
};
use Field::{Account, Cpus, Gpus, Memory, Name, Throttle, Time};

fn node(queue: &str, cpus: u32, gibibytes: u64, gpus: &[(&str, u32)]) -> Node {
    let group = |&(model, total): &(&str, u32)| GpuGroup {
        model: model.into(),
        total,
        ..GpuGroup::default()
    };

    Node {
        queues: vec![queue.into()],
        cpus_total: Some(cpus),
        memory_total: Some(gibibytes * GIB),
        gpus: gpus.iter().map(group).collect(),
        ..Node::default()
    }
}

fn queue(name: &str, time_limit: u64) -> Queue {
    Queue {
        name: name.into(),
        open: true,
        time_limit: Some(time_limit),
        ..Queue::default()
    }
}

fn limits_of(list: Vec<Queue>, nodes: Vec<Node>) -> Limits {
    let queues = Queues {
        list,
        ..Queues::default()
    };
    let nodes: Vec<_> = nodes.into_iter().map(Arc::new).collect();

    Limits::new(Some(&queues), &nodes)
}

/// Each of its queues has nodes of its own.
pub(in crate::model) fn site() -> Limits {
    let queues = vec![
        queue("short", 4 * HOUR),
        queue("long", 7 * DAY),
        Queue {
            my_accounts: vec!["lab".into()],
            ..queue("gpu", DAY)
        },
        Queue {
            forbidden: true,
            ..queue("private", 30 * DAY)
        },
        Queue {
            open: false,
            ..queue("paused", DAY)
        },
    ];
    let nodes = vec![
        node("short", 16, 64, &[]),
        node("short", 16, 64, &[]),
        Node {
            state: NodeState::Down,
            ..node("long", 32, 512, &[])
        },
        node("gpu", 8, 32, &[("v100", 4)]),
        node("gpu", 8, 256, &[("t4", 1)]),
    ];
    limits_of(queues, nodes)
}

pub(in crate::model) fn request() -> JobRequest {
    JobRequest {
        resources: Resources {
            time: Some(HOUR),
            memory: Some(4 * GIB),
            cpus: Some(2),
            gpus: None,
            queue: Some("short".into()),
            account: Some("lab".into()),
        },
        name: "train".to_owned(),
        nodes: Some(1),
        ..JobRequest::default()
    }
}

pub(in crate::model) fn typed(fields: &[(Field, &str)]) -> Typed {
    let add = |typed: Typed, &(field, text): &(Field, &str)| typed.with(field, text);
    fields.iter().fold(Typed::default(), add)
}

/// Empty if there is none.
fn objection(limits: &Limits, present: &JobRequest, fields: &[(Field, &str)]) -> String {
    match limits.settle(&typed(fields), present) {
        Ok(_) => String::new(),
        Err(objection) => objection.to_string(),
    }
}

#[test]
fn what_means_the_present_value_is_no_change() {
    let mut present = request();
    present.resources.memory = Some(4_000_000_000);
    present.resources.account = Some("two words".into());
    present.throttle = Some(0);

    let same = [
        (Time, "60m"),
        (Memory, "1x"),
        (Cpus, " "),
        (Gpus, "0"),
        (Field::Queue, " short "),
        (Account, "two words"),
        (Name, "train"),
        (Throttle, "0"),
    ];
    assert_eq!(typed(&same).change(&present), Ok(Change::default()));

    let change = typed(&[(Name, " $(a)\n"), (Throttle, "3")]).change(&present);
    let change = change.unwrap();
    assert_eq!(change.fields(), [Name, Throttle]);
    assert_eq!(present.with(&change).name, " $(a)\n");
    assert_eq!(present.with(&change).resources, present.resources);
}

#[test]
fn a_fixed_field_gives_its_reason() {
    let mut present = request();
    present.fixed.push(Objection::to(Cpus, "it has ranks"));
    let objection = |text| objection(&site(), &present, &[(Cpus, text)]);

    assert_eq!(objection("4"), "cpus: it has ranks");
    assert_eq!(objection("many"), "cpus: it has ranks");
    assert_eq!(objection("1x"), "");
}

#[test]
fn what_could_never_start_is_refused_at_the_field_that_was_changed() {
    let cases: [(&[(Field, &str)], &str); 11] = [
        (&[(Time, "5h")], "time: queue short allows at most 4h"),
        (
            &[(Memory, "65G")],
            "memory: the largest node of queue short has 64G of memory",
        ),
        (
            &[(Cpus, "17")],
            "cpus: queue short gives at most 16 CPUs on 1 node",
        ),
        (&[(Gpus, "1")], "gpus: queue short has no GPUs"),
        (
            &[(Field::Queue, "private")],
            "queue: you may not use queue private",
        ),
        (
            &[(Field::Queue, "lnog")],
            "queue: unknown queue `lnog`. Did you mean `long`? Valid: short, long, gpu, paused",
        ),
        (
            &[(Field::Queue, "-p long")],
            "queue: write one name, with no spaces and no - at its start",
        ),
        (
            &[(Field::Queue, "gpu"), (Account, "other")],
            "account: of your accounts, queue gpu takes only lab",
        ),
        (
            &[(Field::Queue, "gpu"), (Gpus, "2"), (Memory, "100G")],
            "memory: no node of queue gpu has that memory together with those CPUs and GPUs",
        ),
        (
            &[(Field::Queue, ",")],
            "queue: write one name, with no spaces and no - at its start",
        ),
        (&[(Throttle, "2")], "throttle: only an array has one"),
    ];

    for (fields, expected) in cases {
        assert_eq!(objection(&site(), &request(), fields), expected);
    }
}

#[test]
fn what_could_start_is_let_through() {
    let cases: [&[(Field, &str)]; 8] = [
        &[(Time, "4h"), (Memory, "64G"), (Cpus, "16")],
        // Its only node is down.
        &[(Field::Queue, "long"), (Memory, "512G")],
        &[(Field::Queue, "short,long"), (Time, "2d")],
        &[(Field::Queue, "gpu@node1"), (Gpus, "4")],
        &[(Field::Queue, "*.q")],
        &[(Field::Queue, "private,short")],
        &[(Field::Queue, "batch@other-server")],
        &[(Field::Queue, "paused")],
    ];

    for fields in cases {
        assert_eq!(objection(&site(), &request(), fields), "", "{fields:?}");
    }
}

/// One queue, whose limits on time and memory need not hold.
pub(in crate::model) fn lenient_site() -> Limits {
    let queues = Queues {
        list: vec![Queue {
            has_time_exemption: true,
            ..queue("short", 4 * HOUR)
        }],
        overcommits_memory: true,
        ..Queues::default()
    };

    Limits::new(Some(&queues), &[Arc::new(node("short", 16, 64, &[]))])
}

#[test]
fn a_limit_that_need_not_hold_is_a_warning() {
    let (limits, present) = (lenient_site(), request());

    let fields = [(Time, "5h"), (Memory, "65G"), (Cpus, "4")];
    let change = limits.settle(&typed(&fields), &present).unwrap();
    let warnings = [
        "It may never start, as the largest node of queue short has 64G of memory.",
        "It may never start, as queue short allows at most 4h, unless its QoS lifts that.",
    ];
    assert_eq!(
        limits.warnings(&present, &change),
        warnings.map(|words| Note::Warning(words.to_owned()))
    );
    assert!(objection(&limits, &present, &[(Cpus, "17")]).starts_with("cpus: "));
}

#[test]
fn a_node_of_unknown_memory_leaves_the_others_as_a_warning() {
    let nodes = vec![node("short", 16, 64, &[]), Node::default()];
    let (limits, present) = (limits_of(vec![queue("short", DAY)], nodes), request());

    let change = limits.settle(&typed(&[(Memory, "9T")]), &present).unwrap();
    assert_eq!(limits.warnings(&present, &change).len(), 1);
    assert_eq!(limits.describe(Memory, &present).unwrap(), "at most 64G");
}

#[test]
fn nodes_add_up_and_models_do_not() {
    let mut present = request();
    present.nodes = None;
    assert_eq!(objection(&site(), &present, &[(Cpus, "32")]), "");
    assert_eq!(
        objection(&site(), &present, &[(Cpus, "33")]),
        "cpus: queue short gives at most 32 CPUs"
    );

    present.resources.queue = Some("gpu".into());
    present.gpu_model = "t4".into();
    assert_eq!(
        objection(&site(), &present, &[(Gpus, "2")]),
        "gpus: queue gpu gives at most 1 t4 GPU"
    );
}

#[test]
fn what_is_unknown_is_enough() {
    let huge = [(Memory, "9T"), (Cpus, "999"), (Gpus, "99")];
    let unmeasured = limits_of(vec![queue("short", DAY)], vec![Node::default()]);

    for limits in [Limits::default(), unmeasured] {
        assert_eq!(objection(&limits, &request(), &huge), "");
        assert_eq!(limits.describe(Memory, &request()), None);
    }
    assert_eq!(
        objection(&Limits::default(), &request(), &[(Field::Queue, "any")]),
        ""
    );
}

#[test]
fn a_fault_that_is_not_touched_is_a_warning_until_the_queue_changes() {
    let mut present = request();
    present.resources.time = Some(2 * DAY);

    let change = site().settle(&typed(&[(Cpus, "4")]), &present).unwrap();
    let warning = "It may never start, as queue short allows at most 4h.";
    assert_eq!(
        site().warnings(&present, &change),
        [Note::Warning(warning.to_owned())]
    );
    assert_eq!(
        objection(&site(), &present, &[(Field::Queue, "gpu")]),
        "queue: queue gpu allows at most 1d"
    );
}

#[test]
fn limits_are_described_for_the_jobs_queue() {
    let described = Field::RESOURCES.map(|field| site().describe(field, &request()));

    assert_eq!(
        described.map(Option::unwrap_or_default),
        [
            "at most 4h",
            "at most 64G",
            "at most 16",
            "none in this queue",
            "short, long, gpu, paused",
            ""
        ]
    );
}
