//! The demo must agree with itself, and have something of everything to show.

mod orders;

use super::{Demo, USER, gpus, job_plan::HOUR, plan::SitePlan, sites, usage, world::World};
use crate::{
    model::{Job, JobState, LiveUsage, MemoryKind, Node, Telemetry, Time, WaitReason},
    source::{GpuReader, LogPosition, Machine, Scheduler},
};

const START: Time = 1_798_200_000;

fn demo(plan: &'static SitePlan) -> Demo {
    Demo::new(plan, || START)
}

fn teton() -> Demo {
    demo(&sites::ALL[0])
}

async fn cards_of(demo: &Demo, node: &str) -> Vec<Telemetry> {
    let mut reader = gpus::Reader {
        demo: demo.clone(),
        node: Some(node.to_owned()),
    };
    reader.read().await.unwrap().value
}

fn has_room(node: &Node, job: &Job) -> bool {
    let gpus_free = node.gpus_total() - node.gpus_used().unwrap();

    node.queues.contains(&job.queue)
        && Some(node.cpus_free()) >= job.cpus
        && Some(gpus_free) >= job.gpus
}

#[tokio::test]
async fn the_scheduler_and_the_driver_tell_of_the_same_cards() {
    for demo in sites::ALL.iter().map(demo) {
        let nodes = demo.world().nodes();

        for node in nodes.iter().filter(|node| !node.gpus.is_empty()) {
            let group = &node.gpus[0];
            let cards = cards_of(&demo, &node.name).await;
            assert_eq!(cards.len(), group.total as usize);

            for card in cards {
                let is_allocated = group.devices.contains(&card.device.unwrap());
                assert_eq!(card.in_use(), Some(is_allocated), "{}", card.uuid);
                assert_eq!(card.memory_total, node.gpu_memory, "{}", card.uuid);
                assert!(card.model.to_lowercase().contains(group.model.as_str()));
            }
        }
    }
}

#[test]
fn no_node_is_overfilled_and_no_job_waits_for_room_that_is_there() {
    for plan in &sites::ALL {
        let mut world = World::new(plan, START);

        for now in [START, START + 900, START + HOUR as Time] {
            world.advance(now);
            let nodes = world.nodes();

            for node in &nodes {
                assert!(node.cpus_used <= node.cpus_total, "{node:?}");
                assert!(node.gpus_used() <= Some(node.gpus_total()), "{node:?}");
            }
            for job in world.jobs() {
                let fits = nodes.iter().any(|node| has_room(node, job));
                assert!(job.wait != Some(WaitReason::Resources) || !fits, "{job:?}");
            }
        }
    }
}

#[test]
fn a_job_starts_when_it_was_expected_to() {
    let mut world = World::new(&sites::ALL[1], START);
    let expected = world.find("82").unwrap().job.expected.unwrap();

    world.advance(expected + 60);
    assert_eq!(world.find("82").unwrap().job.started, Some(expected));
}

#[test]
fn the_array_has_tasks_in_every_state_and_the_chains_differ() {
    let world = World::new(&sites::ALL[0], START);
    let tasks_in = |state| {
        let tasks = world.jobs().filter(|job| job.array.is_some());
        tasks.filter(|task| task.state == state).count()
    };
    let wait_of = |id| world.find(id).unwrap().job.wait;

    assert_eq!(tasks_in(JobState::Failed), 7);
    assert_eq!(tasks_in(JobState::Running), 3);
    assert!(tasks_in(JobState::Completed) > 10 && tasks_in(JobState::Pending) > 10);
    assert_eq!(wait_of("4821"), Some(WaitReason::DependencyFailed));
    assert_eq!(wait_of("4826"), Some(WaitReason::Dependency));
}

#[tokio::test]
async fn only_a_failed_job_has_an_error_in_its_log() {
    let demo = teton();
    let is_started = |job: &&Job| job.user == USER && job.started.is_some();
    let jobs: Vec<Job> = demo.world().jobs().filter(is_started).cloned().collect();

    for job in jobs {
        let logs = demo.details(&job).await.unwrap().logs.unwrap();
        let mut position = LogPosition::default();
        let chunk = demo.read_log(&logs.stderr.unwrap(), &mut position).await;
        let text = String::from_utf8(chunk.unwrap().unwrap().bytes).unwrap();

        let has_error = text.to_lowercase().contains("error");
        assert_eq!(has_error, job.state == JobState::Failed, "{}", job.id);
    }
}

#[tokio::test]
async fn a_first_reading_has_a_history_with_one_gap() {
    let history = &cards_of(&teton(), "a100-01").await[0].history;

    assert!(history[0].at <= START - 600);
    assert_eq!(history.iter().filter(|past| past.follows_gap).count(), 1);
}

/// What two readings, five seconds apart, tell of a job.
fn use_of(plan: &'static SitePlan, id: &str) -> LiveUsage {
    let world = World::new(plan, START);
    let simulated = world.find(id).unwrap();
    let mut live = LiveUsage::default();

    for now in [START, START + 5] {
        let reading = usage::reading(simulated, plan, now).unwrap();
        live.record(&simulated.job, Ok(reading), now);
    }
    live
}

#[test]
fn one_job_nears_its_memory_limit_and_one_leaves_its_cpus_idle() {
    let [training, assembly, notebook] =
        ["4815", "4818", "4819"].map(|id| use_of(&sites::ALL[0], id));
    let busy = |live: &LiveUsage| live.latest.as_ref().unwrap().cpu.unwrap().busy;

    assert!(!training.is_near_memory_limit());
    assert!((0.94..0.945).contains(&assembly.memory_pressure().unwrap()));
    assert!((9.0..12.0).contains(&busy(&training)) && busy(&notebook) < 0.1);
    assert!(training.history[0].at <= START - HOUR as Time);
}

#[test]
fn each_site_has_its_own_kind_of_memory_figure() {
    let kinds = [(0, "4815"), (0, "4817_24"), (1, "77"), (2, "50320.moab")]
        .map(|(site, id)| use_of(&sites::ALL[site], id).latest.unwrap().memory.kind);

    assert_eq!(
        kinds,
        [
            MemoryKind::Resident,
            MemoryKind::WithCache,
            MemoryKind::Virtual,
            MemoryKind::Peak
        ]
    );
}
