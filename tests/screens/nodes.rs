//! The map of the nodes, its inspector, and their summary on the Overview.

use crate::{shown, stage};
use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use hpctop::{
    app::App,
    config::{Config, Host},
    model::{
        GpuGroup, Inventory, Job, JobState, Node, NodeState, ParsedId, Queue, Queues, Reservation,
        Survey, WaitReason, hostlist,
    },
    poll::{Link, Snapshot},
};
use std::{sync::Arc, time::Instant};

const NOW: i64 = 1_798_200_000;

/// A cluster whose first node is down, and whose second runs a job of mine. The rest are idle.
fn cluster(list: &str) -> App {
    // It sets the time zone.
    stage::app();

    let names = hostlist::expand(list, 20_000).expect("a hostlist");
    let node = |(place, name): (usize, &_)| Node {
        name: Clone::clone(name),
        state: match place {
            0 => NodeState::Down,
            1 => NodeState::Mixed,
            _ => NodeState::Idle,
        },
        reason: if place == 0 { "bad fan" } else { "" }.into(),
        queues: vec!["batch".into()],
        features: vec!["avx512".into()],
        cpus_total: Some(32),
        cpus_used: Some(if place == 1 { 8 } else { 0 }),
        memory_total: Some(64 << 30),
        memory_used: Some(0),
        load: Some(0.25),
        ..Node::default()
    };
    let job = Job {
        id: "71".into(),
        name: "relax".into(),
        user: "ana".into(),
        state: JobState::Running,
        nodes: names[1].clone(),
        started: Some(NOW),
        time_limit: Some(3 * 3600),
        ..Job::default()
    };
    let queues = Queues {
        list: vec![Queue {
            name: "batch".into(),
            open: true,
            time_limit: Some(86_400),
            ..Queue::default()
        }],
        reservations: vec![Reservation {
            name: "fans".into(),
            nodes: names[2].clone(),
            start: Some(NOW + 7200),
            maintenance: true,
            ..Reservation::default()
        }],
        ..Queues::default()
    };

    let mut host = Snapshot::new(Host::named("lab"));
    let nodes = names.iter().enumerate().map(node).map(Arc::new);
    host.link = Link::Up;
    host.user = "ana".into();
    host.nodes.value = Some(Arc::new(nodes.collect()));
    host.nodes.at = NOW;
    host.mine.value = Some(Arc::new(vec![Arc::new(job)]));
    host.everyone = host.mine.clone();
    host.queues.value = Some(Arc::new(queues));

    App::new(Config::default(), vec![Arc::new(host)], NOW)
}

/// One node with `count` GPUs. Each is held by a job of its own, and as many jobs wait.
fn crowded_gpu_node(count: u32) -> App {
    let mut app = cluster("n[1-3]");

    let nodes = vec![Arc::new(Node {
        name: "g1".into(),
        state: NodeState::Full,
        gpus: vec![GpuGroup {
            model: "t4".into(),
            total: count,
            used: Some(count),
            ..GpuGroup::default()
        }],
        ..Node::default()
    })];
    let job = |number: u32| {
        let mut job = Job {
            id: number.to_string().into(),
            parsed_id: ParsedId::new(number.into(), 0),
            user: "ben".into(),
            state: JobState::Pending,
            gpus: Some(1),
            time_limit: Some(3600),
            ..Job::default()
        };
        if number < count {
            job.state = JobState::Running;
            job.nodes = "g1".into();
            job.started = Some(NOW);
        }
        Arc::new(job)
    };
    let jobs: Vec<_> = (0..2 * count).map(job).collect();
    let survey = Survey {
        nodes: &nodes,
        jobs: &jobs,
        ..Survey::default()
    };

    let host = Arc::make_mut(&mut app.shared.hosts[0]);
    host.inventory = Arc::new(Inventory::new(survey.gpus(), &jobs, true, None));
    host.nodes.value = Some(Arc::new(nodes));
    host.everyone.value = Some(Arc::new(jobs));
    app
}

#[track_caller]
fn assert_has(screen: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(screen.contains(phrase), "no {phrase:?} in\n{screen}");
    }
}

fn selected(app: &App) -> &str {
    &app.views.nodes.selected().expect("a node").node.name
}

#[test]
fn a_group_says_in_words_what_its_glyphs_mean() {
    let screen = shown(&mut cluster("n[001-120]"), (80, 24), "3");

    assert_has(
        &screen,
        &[
            "120 nodes · 118 free · 1 down",
            "n[001-120]  □ 118 free  ▄ 1 partly free  × 1 down  ◆ 1 mine",
            "● 71 relax, the selected job",
        ],
    );
}

#[test]
fn the_map_shows_as_much_of_each_node_as_fits() {
    let map = |list| shown(&mut cluster(list), (120, 35), "3");

    assert_has(&map("n[1-4]"), &["□ n3 · free", "8/32", "71  ana  relax"]);
    assert_has(&map("n[01-40]"), &["□ n40  cpu ─", "down bad fan"]);
    assert_has(&map("n[001-150]"), &["□ n149  □ n150"]);
    assert_has(&map("n[001-600]"), &["□ □ □ □"]);
    assert_has(&map("n[00001-10000]"), &["□□□□", " 1/10000 "]);
}

#[test]
fn a_map_that_scrolls_keeps_its_heading_and_its_cursor_in_sight() {
    let mut app = cluster("n[00001-10000]");

    for keys in ["3 G", "pageup", "k", "pageup pageup j"] {
        let screen = shown(&mut app, (80, 24), keys);
        assert_has(&screen, &["n[00001-10000]  □ 9998 free", "[□]"]);
    }
}

#[test]
fn keys_and_clicks_lead_to_the_node_that_is_drawn_there() {
    let mut app = cluster("a[01-40],b[01-40]");
    let place = |screen: &str, name: &str| {
        let found = screen.lines().enumerate().find_map(|(y, line)| {
            let start = line.find(&format!("□ {name}"))?;
            Some((line[..start].chars().count() as u16, y as u16))
        });
        found.unwrap_or_else(|| panic!("no {name} in\n{screen}"))
    };

    let screen = shown(&mut app, (80, 24), "3 right right j");
    let (x, y) = place(&screen, "a03");
    assert_eq!(place(&screen, selected(&app)), (x, y + 1), "{screen}");

    let (column, row) = place(&screen, "b17");
    let click = MouseEvent {
        kind: MouseEventKind::Down(MouseButton::Left),
        column: column + 3,
        row,
        modifiers: KeyModifiers::NONE,
    };
    app.on_mouse(click, Instant::now());
    assert_eq!(selected(&app), "b17");

    let screen = shown(&mut app, (80, 24), "b");
    assert_has(&screen, &["by queue", "batch  □ 78 free", "[□ b17]"]);
}

#[test]
fn the_inspector_has_something_to_say_of_busy_and_idle_nodes() {
    let mut app = cluster("n[1-4]");

    assert_has(
        &shown(&mut app, (200, 50), "3 right"),
        &["n2 · lab · partly free", "24 CPUs, 64G", "its job ends by"],
    );
    assert_has(
        &shown(&mut app, (200, 50), "t j"),
        &[
            "32 CPUs, 64G",
            "maintenance fans on n3 in 2h",
            "Features  avx512",
            "batch  open  up to 1d",
            "jobs end in ≤ 3h",
            "Empty nodes on lab · 2 now · next in ≤ 3h",
        ],
    );
}

#[test]
fn without_the_inspector_one_line_names_the_node() {
    let screen = shown(&mut cluster("n[001-600]"), (100, 24), "3 i");

    assert_has(&screen, &["n001  down  bad fan  CPUs 0/32  memory 0B/64G"]);
}

#[test]
fn the_overview_has_a_strip_for_each_family() {
    let screen = shown(&mut cluster("g[1-4],n[0001-9000]"), (120, 35), "1");

    assert_has(
        &screen,
        &["9002 free · 1 down", "×●□□", "n[0001-9000] □□□□"],
    );
}

#[test]
fn what_a_list_has_no_room_for_is_counted_in_full() {
    let mut app = crowded_gpu_node(200);

    let screen = shown(&mut app, (200, 50), "4");
    let listed = screen.matches("≤ 1h 00m left").count();
    let rest = format!("Other jobs hold {} GPUs.", 200 - listed);
    assert_has(&screen, &[&rest, "Who waits · 200 jobs"]);
    let (panes, _footer) = screen.rsplit_once('\n').unwrap();
    assert!(!panes.contains(" more"), "{screen}");

    let screen = shown(&mut app, (200, 50), "3");
    let listed = screen.matches("▣ allocated").count();
    assert!(listed > 0, "{screen}");
    assert_has(&screen, &[&format!("and {} more", 200 - listed)]);
}

#[test]
fn first_in_line_for_a_node_are_the_jobs_that_wait_only_for_their_turn() {
    let waiting = |name: &str, queue: &str, wait| {
        Arc::new(Job {
            name: name.into(),
            user: "ben".into(),
            queue: queue.into(),
            state: JobState::Pending,
            wait: Some(wait),
            ..Job::default()
        })
    };
    let mut app = cluster("n[1-4]");
    Arc::make_mut(&mut app.shared.hosts[0]).everyone.value = Some(Arc::new(vec![
        waiting("queued", "batch", WaitReason::Priority),
        waiting("anywhere", "", WaitReason::Priority),
        waiting("chained", "batch", WaitReason::Dependency),
        waiting("astray", "other", WaitReason::Priority),
    ]));

    let screen = shown(&mut app, (200, 50), "3 right");

    let names = ["queued", "anywhere", "chained", "astray"];
    let are_listed = names.map(|name| screen.contains(name));
    assert_eq!(are_listed, [true, true, false, false], "{screen}");
}

#[test]
fn the_inspector_makes_room_for_a_map_that_then_fits_whole() {
    for (list, size, count) in [
        ("n[00001-10000]", (250, 70), 10_000),
        ("n[00001-07000]", (200, 50), 7000),
    ] {
        let screen = shown(&mut cluster(list), size, "3");

        // The heading has one more of the glyph, and the first nodes have others.
        assert!(screen.matches('□').count() >= count - 2, "{screen}");
        assert!(!screen.contains(&format!(" 1/{count} ")), "{screen}");
        assert_has(&screen, &["n00001 · lab · down"]);
    }
}
