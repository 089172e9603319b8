mod ties;

use super::*;
use crate::model::{GpuGroup, JobCgroup, JobState, Process, Queue, Reservation};
use GpuStatus::*;

const LOGIN: &str = "ana";

fn node(total: u32, used: u32, devices: &[u32]) -> Node {
    Node {
        name: "g1".into(),
        state: NodeState::Mixed,
        queues: vec!["gpu".into()],
        cpus_total: Some(8),
        cpus_used: Some(used),
        gpus: vec![GpuGroup {
            model: "v100".into(),
            total,
            used: Some(used),
            devices: devices.into(),
        }],
        ..Node::default()
    }
}

fn job(number: u64, gpus: u32, devices: &[u32]) -> Arc<Job> {
    Arc::new(Job {
        id: number.to_string().into(),
        number,
        state: JobState::Running,
        gpus: Some(gpus),
        nodes: "g1".into(),
        placements: [Placement {
            node: "g1".into(),
            gpus,
            devices: devices.into(),
            ..Placement::default()
        }]
        .into(),
        ..Job::default()
    })
}

/// A card after one reading for each of `loads`.
fn card(device: Option<u32>, loads: &[u8], job: Option<u64>) -> Arc<Telemetry> {
    let processes = match job {
        Some(_) => vec![Process {
            job: job.map(JobCgroup::Numbered),
            ..Process::default()
        }],
        None => Vec::new(),
    };

    let mut last: Option<Telemetry> = None;
    for (at, &load) in loads.iter().enumerate() {
        let mut card = Telemetry {
            device,
            index: Some(0),
            load: Some(load),
            processes: Some(processes.clone()),
            ..Telemetry::default()
        };
        card.continue_from(last.as_ref(), at as Time);
        last = Some(card);
    }
    Arc::new(last.unwrap())
}

/// The status of each GPU on `node`, and the numbers of its jobs.
fn survey(node: Node, jobs: &[Arc<Job>], cards: &[Arc<Telemetry>]) -> Vec<(GpuStatus, Vec<u64>)> {
    let nodes = [Arc::new(node)];
    let gpus = Survey {
        nodes: &nodes,
        jobs,
        readings: vec![MachineTelemetry {
            name: "g1.example.org",
            cards,
        }],
        login: LOGIN,
        ..Survey::default()
    }
    .gpus();

    gpus.iter()
        .map(|gpu| (gpu.status, gpu.jobs.iter().map(|job| job.number).collect()))
        .collect()
}

#[test]
fn cards_are_tied_by_device_number_and_not_by_position() {
    let cards = [card(Some(1), &[0, 0, 0], None), card(Some(0), &[90], None)];
    let jobs = [job(7, 1, &[0]), job(8, 1, &[1])];
    assert_eq!(
        survey(node(2, 2, &[0, 1]), &jobs, &cards),
        [(Busy, vec![7]), (Idle, vec![8])]
    );
}

#[test]
fn cards_that_the_login_cannot_see_stay_in_the_count() {
    let seen = survey(
        node(4, 2, &[0, 1]),
        &[job(7, 1, &[0]), job(8, 1, &[1])],
        &[card(None, &[80], None)],
    );
    assert_eq!(
        seen,
        [
            (Busy, vec![]),
            (Allocated, vec![8]),
            (Free, vec![]),
            (Free, vec![])
        ]
    );
}

#[test]
fn a_cgroup_ties_a_card_without_a_device_number() {
    let seen = survey(
        node(2, 2, &[]),
        &[job(7, 1, &[]), job(8, 1, &[])],
        &[card(None, &[80], Some(8))],
    );
    assert_eq!(seen, [(Allocated, vec![7]), (Busy, vec![8])]);
}

#[test]
fn two_jobs_without_device_numbers_are_not_guessed_onto_numbered_devices() {
    let seen = survey(node(2, 2, &[0, 1]), &[job(7, 1, &[]), job(8, 1, &[])], &[]);
    assert_eq!(seen, [(Allocated, vec![]), (Allocated, vec![])]);
}

#[test]
fn more_readings_than_gpus_add_nothing() {
    let cards = [card(None, &[0], None), card(None, &[0], None)];
    assert_eq!(survey(node(1, 0, &[]), &[], &cards), [(Free, vec![])]);
}

#[test]
fn idle_takes_three_quiet_readings_in_a_row() {
    let status =
        |loads: &[u8]| survey(node(1, 1, &[0]), &[], &[card(Some(0), loads, Some(7))])[0].0;

    assert_eq!(status(&[0, 0]), Allocated);
    assert_eq!(status(&[90, 0, 4]), Busy);
    assert_eq!(status(&[90, 0, 4, 0]), Idle);
    assert_eq!(status(&[0, 0, 0, 5]), Busy);
}

#[test]
fn a_gpu_that_cannot_be_had_is_not_free() {
    let nodes = [
        Node {
            state: NodeState::Drained,
            ..node(1, 0, &[])
        },
        Node {
            cpus_used: Some(8),
            ..node(1, 0, &[])
        },
        Node {
            memory_total: Some(9),
            memory_used: Some(9),
            ..node(1, 0, &[])
        },
        Node {
            promised: true,
            ..node(1, 0, &[])
        },
    ];
    for node in nodes {
        assert_eq!(survey(node, &[], &[])[0].0, Unavailable);
    }

    let stray = [card(Some(0), &[0], Some(99))];
    assert_eq!(survey(node(1, 0, &[]), &[], &stray)[0].0, Unavailable);
}

#[test]
fn reservations_of_others_and_closed_queues_take_gpus_away() {
    let nodes = [Arc::new(node(1, 0, &[]))];
    let status = |forbidden, reserved_for_me: Option<bool>| {
        let reservation = |mine| Reservation {
            nodes: "g[1-2]".into(),
            start: Some(0),
            mine,
            ..Reservation::default()
        };
        let queues = Queues {
            list: vec![Queue {
                name: "gpu".into(),
                open: true,
                forbidden,
                ..Queue::default()
            }],
            reservations: reserved_for_me.map(reservation).into_iter().collect(),
            ..Queues::default()
        };
        let survey = Survey {
            nodes: &nodes,
            queues: Some(&queues),
            now: 5,
            ..Survey::default()
        };
        survey.gpus()[0].status
    };

    assert_eq!(status(false, None), Free);
    assert_eq!(status(true, None), Unavailable);
    assert_eq!(status(false, Some(false)), Unavailable);
    assert_eq!(status(false, Some(true)), Free);
}

#[test]
fn without_gres_a_running_job_holds_every_card() {
    let server = || Node {
        gpus: vec![],
        ..node(0, 0, &[])
    };
    let cards = [card(None, &[90], Some(7)), card(None, &[0, 0, 0], None)];
    assert_eq!(
        survey(server(), &[job(7, 0, &[])], &cards),
        [(Busy, vec![7]), (Idle, vec![7])]
    );
    assert_eq!(survey(server(), &[], &cards[1..]), [(Free, vec![])]);
}
