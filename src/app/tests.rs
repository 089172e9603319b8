use super::*;
use crate::{
    config::Host,
    model::{Gpu, GpuStatus, Inventory, Job, JobState, Node, Outcome, SelectedJob},
    poll::Link,
    source::scheduler::slurm::jobs::identity,
};
use JobState::*;
use std::{
    cell::Cell,
    collections::BTreeSet,
    time::{Duration, Instant},
};

const A: HostId = HostId::at(0);
const B: HostId = HostId::at(1);

thread_local! {
    static CLOCK: Cell<Instant> = Cell::new(Instant::now());
}

fn key_after(app: &mut App, milliseconds: u64, key: &str, in_burst: bool) {
    CLOCK.set(CLOCK.get() + Duration::from_millis(milliseconds));
    app.on_key(KeyPress {
        key: key.parse().unwrap(),
        at: CLOCK.get(),
        in_burst,
    });
}

/// As a quick typist presses it.
fn key(app: &mut App, key: &str) {
    key_after(app, 120, key, false);
}

fn job(id: &str, state: JobState, name: &str) -> Arc<Job> {
    Arc::new(Job {
        state,
        name: name.into(),
        user: "me".into(),
        ..identity(id).unwrap()
    })
}

fn snapshot(name: &str, jobs: &[Arc<Job>]) -> Arc<Snapshot> {
    let mut snapshot = Snapshot {
        link: Link::Up,
        user: "me".into(),
        ..Snapshot::new(Host::named(name))
    };
    snapshot.mine.value = Some(Arc::new(jobs.to_vec()));
    Arc::new(snapshot)
}

fn app(hosts: &[&[Arc<Job>]]) -> App {
    let mut app = App::new(
        Config::default(),
        hosts
            .iter()
            .zip(["a", "b"])
            .map(|(jobs, name)| snapshot(name, jobs))
            .collect(),
        0,
    );
    work(&mut app);
    app
}

/// What the worker and the screen do between keys.
fn work(app: &mut App) {
    while app.needs_index() {
        app.on_index(Arc::new(
            app.index.next(app.query.clone(), app.hosts.clone()),
        ));
    }
    let drawn = crate::ui::render(
        app,
        &crate::ui::Look::plain(),
        &mut ratatui::buffer::Buffer::empty(ratatui::layout::Rect::new(0, 0, 80, 24)),
    );
    app.on_drawn(drawn, CLOCK.get());
}

fn press(app: &mut App, keys: &str) {
    for name in keys.split(' ') {
        key(app, name);
        work(app);
    }
}

fn requested(app: &mut App) -> Vec<SelectedJob> {
    let jobs = |effect| match effect {
        Effect::Request(host, Request::Act(_, _, jobs)) => {
            assert!(jobs.iter().all(|job| job.key.host == host));
            jobs
        }
        _ => Vec::new(),
    };
    std::mem::take(&mut app.effects)
        .into_iter()
        .flat_map(jobs)
        .collect()
}

fn sent(app: &mut App) -> Vec<(HostId, String)> {
    requested(app)
        .into_iter()
        .map(|job| (job.key.host, job.id.into()))
        .collect()
}

fn dialog(app: &App) -> Option<&Confirm> {
    if let Some(Overlay::Confirm { confirm, .. }) = app.overlays.last() {
        Some(confirm)
    } else {
        None
    }
}

fn three() -> [Arc<Job>; 3] {
    ["10", "11", "12"].map(|id| job(id, Running, "x"))
}

#[test]
fn the_cursor_stays_on_its_job() {
    let jobs = three();
    let mut app = app(&[&jobs]);
    press(&mut app, "j");
    app.on_snapshot(A, snapshot("a", &jobs[1..]));
    work(&mut app);
    assert_eq!(
        app.selected_row(Pane::Jobs).unwrap().id(),
        RowId::Named(A, "11".into())
    );
}

#[test]
fn a_job_that_ends_under_the_dialog_takes_no_other_with_it() {
    let jobs = three();
    let mut app = app(&[&jobs, &jobs]);
    press(&mut app, "j j j c");
    app.on_snapshot(B, snapshot("b", &jobs[1..]));
    press(&mut app, "y");
    assert_eq!(sent(&mut app), [(B, "10".to_owned())]);
}

#[test]
fn pasted_unseen_and_read_only_keys_send_nothing() {
    let mut app = app(&[&three()]);
    app.on_paste("cy\n");
    assert!(app.overlays.is_empty());
    "cy".chars()
        .for_each(|name| key(&mut app, &name.to_string()));
    work(&mut app);
    app.on_paste("y");
    press(&mut app, "n");
    app.config.read_only = true;
    press(&mut app, "c y");
    assert_eq!(sent(&mut app), []);
}

#[test]
fn keys_typed_ahead_wait_for_their_filter() {
    let mut app = app(&[&[job("1", Running, "keep"), job("2", Running, "z")]]);
    ["/", "z", "enter", "c"]
        .into_iter()
        .for_each(|name| key(&mut app, name));
    work(&mut app);
    assert_eq!(dialog(&app).unwrap().jobs[0].id, "2");
}

#[test]
fn a_folded_array_goes_whole_only_if_the_filter_hides_none_of_it() {
    let mut app = app(&[&[
        job("7_1", Running, "x"),
        job("7_2", Running, "x"),
        job("7_[3-20]", Pending, "x"),
    ]]);
    press(&mut app, "c");
    assert_eq!(
        dialog(&app)
            .unwrap()
            .jobs
            .iter()
            .map(|order| (order.id.as_str(), order.tasks))
            .collect::<Vec<_>>(),
        [("7", 20)]
    );
    press(&mut app, "n enter c");
    assert_eq!(
        dialog(&app).unwrap().jobs[0].id,
        "7",
        "its page stands for it too"
    );
    press(&mut app, "n esc");
    app.set_filter(Pane::Jobs, "state:running".into());
    press(&mut app, "c y");
    assert_eq!(
        sent(&mut app),
        [(A, "7_1".to_owned()), (A, "7_2".to_owned())]
    );
}

#[test]
fn the_leader_of_a_heterogeneous_job_says_that_it_takes_the_rest() {
    let mut app = app(&[&[job("15+0", Running, "x"), job("15+1", Running, "x")]]);
    press(&mut app, "c");
    assert_eq!(
        dialog(&app)
            .unwrap()
            .jobs
            .iter()
            .map(|order| (order.id.as_str(), order.tasks))
            .collect::<Vec<_>>(),
        [("15", 2)]
    );
}

#[test]
fn ten_thousand_marks_become_ten_thousand_results() {
    let jobs: Vec<_> = (1..=10_000)
        .map(|id| job(&id.to_string(), Pending, "x"))
        .collect();
    let mut app = app(&[&jobs]);
    press(&mut app, "* H y");
    let outcomes = requested(&mut app)
        .into_iter()
        .map(|job| (job, Outcome::Done))
        .collect();
    app.on_update(A, crate::poll::Update::Outcomes(app.last_ticket, outcomes));
    let Some(Overlay::Page {
        page: Page::Text {
            title,
            text: Some(Ok(text)),
        },
        ..
    }) = app.overlays.last()
    else {
        panic!("no results")
    };
    assert_eq!(
        (title.as_str(), text.lines().count()),
        ("10000 of 10000 jobs held", 10_000)
    );
}

#[test]
fn names_and_tasks_sort_as_people_expect() {
    let long = "a-name-longer-than-the-key-";
    let mut app = app(&[&[
        job("1", Running, &format!("{long}10")),
        job("2", Running, &format!("{long}9")),
        job("77_11", Running, "B"),
        job("77_2", Running, "B"),
    ]]);
    app.query.sort = Sort {
        column: crate::config::Column::Name,
        reversed: false,
    };
    press(&mut app, "G right");
    assert_eq!(
        app.index
            .jobs
            .rows
            .iter()
            .map(|row| row.id().name().to_owned())
            .collect::<Vec<_>>(),
        ["2", "1", "77", "77_2", "77_11"]
    );
}

/// Two hosts share their job ids. Whatever happens between keys, what is sent is what the dialog showed,
/// the dialog shows what was chosen, and it owns up to each job that the filter hides.
#[test]
fn never_the_wrong_job() {
    const KEYS: [&str; 22] = [
        "j", "j", "k", "G", "g", "space", "*", "c", "c", "H", "y", "y", "y", "n", "esc", "s", "S",
        "b", "right", "left", "2", "1",
    ];
    let mut actions = 0;
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let queue = |random: &mut fastrand::Rng| {
            let ids = ["1", "2", "3", "4", "7_1", "7_2", "7_[3-9]"].into_iter();
            let drawn = ids.map(|id| (id, random.usize(..4)));
            drawn
                .filter_map(|(id, luck)| {
                    Some(job(
                        id,
                        *[Running, Pending, Completed].get(luck)?,
                        ["x", "y"][id.len() % 2],
                    ))
                })
                .collect::<Vec<_>>()
        };
        let mut app = app(&[&queue(&mut random), &queue(&mut random)]);
        for _ in 0..120 {
            let (host, shown, before) = (
                HostId::at(random.usize(..2)),
                dialog(&app).cloned(),
                app.selected_row(Pane::Jobs)
                    .map(|row| (row.lead().0, row.lead().1.parsed_id.number)),
            );
            let by_cursor = app.marks.is_empty()
                && app.query.grouping.is_none()
                && app.index.query == app.query;
            match random.u8(..10) {
                0 => app.on_snapshot(
                    host,
                    snapshot(["a", "b"][host.place()], &queue(&mut random)),
                ),
                1 => app.on_snapshot(
                    host,
                    Arc::new(Snapshot {
                        link: Link::Retrying(String::new()),
                        ..Snapshot::clone(&app.hosts[host])
                    }),
                ),
                2 if shown.is_none() => app.set_filter(
                    Pane::Jobs,
                    ["", "x", "state:pending", "host:b"][random.usize(..4)].into(),
                ),
                _ => key(&mut app, KEYS[random.usize(..KEYS.len())]),
            }
            if let (None, Some(opened)) = (&shown, dialog(&app)) {
                for SelectedJob {
                    key: crate::model::JobKey { host, .. },
                    id,
                    hidden,
                    ..
                } in &opened.jobs
                {
                    let reached = app.hosts[*host].known_jobs().filter(|job| {
                        opened.action.applies_to(job)
                            && (job.id == id
                                || job.array.as_ref().is_some_and(|array| array.id == id))
                    });
                    let is_hidden = |job: &Arc<Job>| {
                        !app.query.filters[Pane::Jobs]
                            .accepts(app.hosts[*host].name(), job.as_ref())
                    };
                    assert_eq!(reached.into_iter().any(is_hidden), *hidden, "seed {seed}");
                    assert!(
                        !by_cursor
                            || before == Some((*host, identity(id).unwrap().parsed_id.number)),
                        "seed {seed}"
                    );
                }
            }
            let ids: BTreeSet<_> = sent(&mut app).into_iter().collect();
            if !ids.is_empty() {
                assert_eq!(
                    ids,
                    shown
                        .unwrap()
                        .jobs
                        .into_iter()
                        .map(|order| (order.key.host, order.id.into()))
                        .collect(),
                    "seed {seed}"
                );
                actions += 1;
            }
            if random.bool() {
                work(&mut app);
            }
        }
    }
    assert!(actions > 50, "only {actions} actions were tried");
}

#[test]
fn a_y_in_or_just_after_a_burst_confirms_nothing_and_a_typed_one_does() {
    let confirms = |keys: &[(u64, &str, bool)]| {
        let mut app = app(&[&three()]);
        for &(milliseconds, name, in_burst) in keys {
            key_after(&mut app, milliseconds, name, in_burst);
            work(&mut app);
        }
        !sent(&mut app).is_empty()
    };
    assert!(confirms(&[(0, "c", false), (90, "y", false)]));
    assert!(!confirms(&[(0, "c", false), (40, "y", false)]));
    assert!(!confirms(&[(0, "c", false), (5000, "y", true)]));
    assert!(!confirms(&[(0, "c", true), (200, "y", false)]));
    assert!(confirms(&[
        (0, "c", true),
        (0, "y", true),
        (900, "y", false)
    ]));
}

#[test]
fn a_mark_on_waiting_tasks_follows_them_and_takes_in_no_others() {
    let mut app = app(&[&[job("7_1", Running, "x"), job("7_[2-9]", Pending, "x")]]);
    press(&mut app, "right G space");

    // One of them has started, and the first task has been requeued into their row.
    app.on_snapshot(
        A,
        snapshot(
            "a",
            &[job("7_2", Running, "x"), job("7_[1,3-9]", Pending, "x")],
        ),
    );
    work(&mut app);
    assert!(app.index.jobs.rows.iter().all(|row| app.is_marked(row)));
    press(&mut app, "c y");
    assert_eq!(
        sent(&mut app),
        [(A, "7_2".to_owned()), (A, "7_[3-9]".to_owned())]
    );
}

#[test]
fn a_task_can_be_taken_out_of_a_marked_array() {
    let mut app = app(&[&[
        job("7_1", Running, "x"),
        job("7_2", Running, "x"),
        job("7_[3-9]", Pending, "x"),
    ]]);
    press(&mut app, "right space space c y");
    assert_eq!(
        sent(&mut app),
        [(A, "7_2".to_owned()), (A, "7_[3-9]".to_owned())]
    );
}

#[test]
fn neither_a_mark_nor_a_page_passes_to_a_later_job_with_the_same_id() {
    let submitted = |time| {
        Arc::new(Job {
            submitted: Some(time),
            ..Job::clone(&job("7", Running, "x"))
        })
    };
    for keys in ["space", "enter"] {
        let mut app = app(&[&[submitted(100)]]);
        press(&mut app, keys);
        app.on_snapshot(A, snapshot("a", &[submitted(200)]));
        work(&mut app);
        press(&mut app, "c");
        assert_eq!(dialog(&app), None, "{keys}");
    }
}

/// A node whose GPUs these jobs hold, and one free GPU for each `None`.
fn with_gpus(holders: &[Option<&Arc<Job>>], is_numbered: bool) -> Arc<Snapshot> {
    let node = Arc::new(Node {
        name: "n".into(),
        ..Node::default()
    });
    let gpu = |holder: &Option<&Arc<Job>>| Gpu {
        node: node.clone(),
        index: holder
            .filter(|_| is_numbered)
            .map(|job| job.parsed_id.number as u32),
        kind: "t4".into(),
        status: if holder.is_some() {
            GpuStatus::Allocated
        } else {
            GpuStatus::Free
        },
        obstacle: None,
        telemetry: None,
        jobs: holder.iter().map(|&job| job.clone()).collect(),
        scheduled: true,
        preemptible: None,
    };
    let inventory = Arc::new(Inventory::new(
        holders.iter().map(gpu).collect(),
        &[],
        false,
        None,
    ));
    Arc::new(Snapshot {
        inventory,
        ..Snapshot::clone(&snapshot("a", &three()))
    })
}

#[test]
fn a_gpus_page_stays_on_its_card() {
    let [first, second, third] = three();
    for is_numbered in [true, false] {
        let mut app = app(&[&[]]);
        let show = |app: &mut App, holders: &[&Arc<Job>]| {
            app.on_snapshot(
                A,
                with_gpus(
                    &holders.iter().copied().map(Some).collect::<Vec<_>>(),
                    is_numbered,
                ),
            );
            work(app);
        };
        show(&mut app, &[&first, &second, &third]);
        press(&mut app, "4 p j enter");

        show(&mut app, &[&second, &third]);
        press(&mut app, "c");
        assert_eq!(dialog(&app).unwrap().jobs[0].id, "11");

        show(&mut app, &[&first, &third]);
        press(&mut app, "n c");
        assert_eq!(dialog(&app), None);
    }
}

#[test]
fn lost_answers_are_unknown_and_not_none() {
    let summary = |done: usize| {
        let mut app = app(&[&three()]);
        press(&mut app, "* c y");
        let outcome = |place| {
            if place < done {
                Outcome::Done
            } else {
                Outcome::Unknown("lost".to_owned())
            }
        };
        let outcomes = requested(&mut app)
            .into_iter()
            .zip((0..).map(outcome))
            .collect();
        app.on_update(A, crate::poll::Update::Outcomes(app.last_ticket, outcomes));
        app.journal[0].2.clone()
    };
    assert_eq!(
        [summary(0), summary(1)],
        [
            "outcome unknown for 3 of 3 jobs",
            "1 of 3 jobs cancelled; outcome unknown for 2"
        ]
    );
}

#[test]
fn each_view_asks_for_what_it_shows_and_no_more() {
    use Need::{Background as Behind, None as No, Shown};

    // Mine, everyone's, nodes, queues, GPUs and history.
    let cases = [
        ("1", [Shown, No, Shown, Behind, Shown, No]),
        ("2", [Shown, No, No, No, No, No]),
        ("2 a", [No, Shown, No, No, No, No]),
        ("3", [No, Behind, Shown, Behind, No, No]),
        ("4", [No, Behind, Shown, Shown, Shown, No]),
        ("5", [No, No, No, No, No, No]),
        ("6", [No, Behind, Shown, Shown, No, No]),
        ("7", [No, No, No, No, No, Shown]),
    ];
    for (keys, wanted) in cases {
        let mut app = app(&[&three()]);
        press(&mut app, keys);
        let Demand {
            mine,
            everyone,
            nodes,
            queues,
            gpus,
            history,
            unattended,
        } = app.demand();
        assert_eq!(
            ([mine, everyone, nodes, queues, gpus, history], unattended),
            (wanted, false),
            "{keys}"
        );

        app.on_tick(UNATTENDED_AFTER);
        assert!(app.demand().unattended);
    }
}

#[test]
fn a_watched_model_is_polled_for_in_any_view_and_announced_once_when_really_free() {
    let mut app = app(&[&[]]);
    app.on_snapshot(A, with_gpus(&[Some(&three()[0])], true));
    work(&mut app);
    press(&mut app, "4 W 5");
    assert_eq!(
        (app.demand().nodes, app.demand().gpus),
        (Need::Shown, Need::Background)
    );

    let free = with_gpus(&[None], true);
    app.on_snapshot(
        A,
        Arc::new(Snapshot {
            link: Link::Retrying(String::new()),
            ..Snapshot::clone(&free)
        }),
    );
    assert!(app.journal.is_empty());

    app.on_snapshot(A, free.clone());
    app.on_snapshot(A, free);
    assert_eq!(
        app.journal
            .iter()
            .map(|entry| entry.2.as_str())
            .collect::<Vec<_>>(),
        ["a: 1 GPU free: t4"]
    );
    assert_eq!(app.demand().nodes, Need::None);
}
