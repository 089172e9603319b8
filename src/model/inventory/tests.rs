use super::*;
use crate::model::{GpuGroup, JobState, Node, NodeState, Queue, Survey};

fn node(name: &str, used: u32) -> Arc<Node> {
    Arc::new(Node {
        name: name.into(),
        state: NodeState::Mixed,
        queues: vec!["low".into(), "own".into(), "theirs".into()],
        gpus: vec![GpuGroup {
            model: "v100".into(),
            total: 4,
            used: Some(used),
            devices: vec![],
        }],
        ..Node::default()
    })
}

fn queue(name: &str, tier: u32) -> Queue {
    Queue {
        name: name.into(),
        open: true,
        tier: Some(tier),
        preemptible: Some(tier == 1),
        ..Queue::default()
    }
}

fn job(state: JobState, queue: &str, nodes: &str, kind: &str) -> Arc<Job> {
    Arc::new(Job {
        state,
        queue: queue.into(),
        nodes: nodes.into(),
        gpus: Some(3),
        gpu_type: kind.into(),
        started: Some(100),
        time_limit: Some(50),
        ..Job::default()
    })
}

fn inventory() -> Inventory {
    let theirs = Queue {
        forbidden: true,
        ..queue("theirs", 9)
    };
    let queues = Queues {
        list: vec![queue("low", 1), queue("own", 9), theirs],
        ..Queues::default()
    };
    let jobs = [
        job(JobState::Running, "low", "a", ""),
        job(JobState::Pending, "low,own", "", "v100"),
        job(JobState::Pending, "low", "", ""),
        job(JobState::Pending, "own", "", "t4"),
    ];
    let survey = Survey {
        nodes: &[node("a", 3), node("b", 0)],
        jobs: &jobs,
        queues: Some(&queues),
        ..Survey::default()
    };

    Inventory::new(survey.gpus(), &jobs, true, Some(&queues))
}

#[test]
fn pools_by_queue_with_preemption_waiting_and_the_next_limit() {
    let inventory = inventory();
    let [low, own] = inventory.by_queue.as_slice() else {
        panic!("expected two pools: {:?}", inventory.by_queue);
    };

    for pool in [low, own] {
        assert_eq!(pool.count(GpuStatus::Free), 5);
        assert_eq!(pool.best.free, 4);
        assert_eq!(pool.next_limit, Some(150));
    }

    assert_eq!(low.queue, "low");
    assert_eq!(low.preemptible, Some(true));
    assert_eq!(low.by_preempting, 0);
    assert_eq!(low.waiting, Some(2));

    assert_eq!(own.queue, "own");
    assert_eq!(own.preemptible, Some(false));
    assert_eq!(own.by_preempting, 3);
    assert_eq!(own.waiting, Some(1));
}

#[test]
fn the_best_node_has_the_most_free_gpus() {
    let inventory = inventory();
    let place = inventory.by_model[0].best.first_gpu;

    assert_eq!(inventory.count(GpuStatus::Free), 5);
    assert_eq!(inventory.gpus[place].node.name, "b");
}

#[test]
fn models_that_differ_only_in_case_keep_one_order() {
    let models = ["AB", "Ab", "aB", "ab", "CD", "Cd", "cD", "cd"];
    let nodes = models.map(|model| {
        let mut node = Node::clone(&node(model, 0));
        node.gpus[0].model = model.into();
        Arc::new(node)
    });
    let survey = Survey {
        nodes: &nodes,
        ..Survey::default()
    };

    let inventory = Inventory::new(survey.gpus(), &[], true, None);

    let labels: Vec<_> = inventory.by_model.iter().map(|pool| &pool.label).collect();
    assert_eq!(labels, models);
}

#[test]
fn how_many_jobs_wait_is_unknown_where_the_site_hides_them() {
    let queues = Queues {
        hides_jobs: true,
        ..Queues::default()
    };

    let inventory = Inventory::new(inventory().gpus, &[], true, Some(&queues));

    assert_eq!(inventory.by_model[0].waiting, None);
}
