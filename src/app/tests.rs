use super::*;
use crate::{
    config::Host,
    model::{Job, JobState},
    poll::Link,
    source::slurm::jobs::identity,
};
use JobState::*;
use std::collections::BTreeSet;

fn job(id: &str, state: JobState, name: &str) -> Arc<Job> {
    Arc::new(Job { state, name: name.into(), user: "me".into(), ..identity(id).unwrap() })
}

fn snapshot(name: &str, jobs: &[Arc<Job>]) -> Arc<Snapshot> {
    let mut snapshot = Snapshot { link: Link::Up, user: "me".into(), ..Snapshot::new(Host::named(name)) };
    snapshot.mine.value = Some(Arc::new(jobs.to_vec()));
    Arc::new(snapshot)
}

fn app(hosts: &[&[Arc<Job>]]) -> App {
    let mut app =
        App::new(Config::default(), hosts.iter().zip(["a", "b"]).map(|(jobs, name)| snapshot(name, jobs)).collect(), 0);
    work(&mut app);
    app
}

/// What the worker and the screen do between keys.
fn work(app: &mut App) {
    while app.needs_index() {
        app.on_index(Arc::new(app.index.next(app.query.clone(), app.hosts.clone())));
    }
    app.drawn = crate::ui::render(
        app,
        &crate::ui::Look::plain(),
        &mut ratatui::buffer::Buffer::empty(ratatui::layout::Rect::new(0, 0, 80, 24)),
    );
}

fn press(app: &mut App, keys: &str) {
    for key in keys.split(' ') {
        app.on_key(key.parse().unwrap());
        work(app);
    }
}

fn sent(app: &mut App) -> Vec<(usize, String)> {
    let ids = |effect| match effect {
        Effect::Request(host, Request::Act(_, _, ids)) => ids.into_iter().map(|id| (host, id.into())).collect(),
        _ => Vec::new(),
    };
    std::mem::take(&mut app.effects).into_iter().flat_map(ids).collect()
}

fn dialog(app: &App) -> Option<&Confirm> {
    if let Some(Overlay::Confirm { confirm, .. }) = app.overlays.last() { Some(confirm) } else { None }
}

fn three() -> [Arc<Job>; 3] {
    ["10", "11", "12"].map(|id| job(id, Running, "x"))
}

#[test]
fn the_cursor_stays_on_its_job() {
    let jobs = three();
    let mut app = app(&[&jobs]);
    press(&mut app, "j");
    app.on_snapshot(0, snapshot("a", &jobs[1..]));
    work(&mut app);
    assert_eq!(app.selected_row(Pane::Jobs).unwrap().id(), (0, "11"));
}

#[test]
fn a_job_that_ends_under_the_dialog_takes_no_other_with_it() {
    let jobs = three();
    let mut app = app(&[&jobs, &jobs]);
    press(&mut app, "j j j c");
    app.on_snapshot(1, snapshot("b", &jobs[1..]));
    press(&mut app, "y");
    assert_eq!(sent(&mut app), [(1, "10".to_owned())]);
}

#[test]
fn pasted_unseen_and_read_only_keys_send_nothing() {
    let mut app = app(&[&three()]);
    app.on_paste("cy\n");
    assert!(app.overlays.is_empty());
    "cy".chars().for_each(|key| app.on_key(key.to_string().parse().unwrap()));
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
    ["/", "z", "enter", "c"].into_iter().for_each(|key| app.on_key(key.parse().unwrap()));
    work(&mut app);
    assert_eq!(dialog(&app).unwrap().orders[0].id.1, "2");
}

#[test]
fn a_folded_array_goes_whole_only_if_the_filter_hides_none_of_it() {
    let mut app = app(&[&[job("7_1", Running, "x"), job("7_2", Running, "x"), job("7_[3-20]", Pending, "x")]]);
    press(&mut app, "c");
    assert_eq!(
        dialog(&app).unwrap().orders.iter().map(|order| (order.id.1.as_str(), order.tasks)).collect::<Vec<_>>(),
        [("7", 20)]
    );
    press(&mut app, "n enter c");
    assert_eq!(dialog(&app).unwrap().orders[0].id.1, "7", "its page stands for it too");
    press(&mut app, "n esc");
    app.set_filter(Pane::Jobs, "state:running".into());
    press(&mut app, "c y");
    assert_eq!(sent(&mut app), [(0, "7_1".to_owned()), (0, "7_2".to_owned())]);
}

#[test]
fn the_leader_of_a_heterogeneous_job_says_that_it_takes_the_rest() {
    let mut app = app(&[&[job("15+0", Running, "x"), job("15+1", Running, "x")]]);
    press(&mut app, "c");
    assert_eq!(
        dialog(&app).unwrap().orders.iter().map(|order| (order.id.1.as_str(), order.tasks)).collect::<Vec<_>>(),
        [("15+0", 2)]
    );
}

#[test]
fn ten_thousand_marks_become_ten_thousand_results() {
    let jobs: Vec<_> = (1..=10_000).map(|id| job(&id.to_string(), Pending, "x")).collect();
    let mut app = app(&[&jobs]);
    press(&mut app, "* H y");
    let outcomes = sent(&mut app).into_iter().map(|(_, id)| (id.into(), Outcome::Done)).collect();
    app.on_update(0, crate::poll::Update::Outcomes(app.last_ticket, outcomes));
    let Some(Overlay::Page { page: Page::Text { title, text: Some(Ok(text)) }, .. }) = app.overlays.last() else {
        panic!("no results")
    };
    assert_eq!((title.as_str(), text.lines().count()), ("10000 of 10000 jobs held", 10_000));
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
    app.query.sort = Sort { column: crate::config::Column::Name, reversed: false };
    press(&mut app, "G right");
    assert_eq!(app.index.jobs.rows.iter().map(|row| row.id().1).collect::<Vec<_>>(), ["2", "1", "77", "77_2", "77_11"]);
}

/// Two hosts share their job ids. Whatever happens between keys, what is sent is what the dialog showed,
/// the dialog shows what was chosen, and it owns up to each job that the filter hides.
#[test]
fn never_the_wrong_job() {
    const KEYS: [&str; 22] = [
        "j", "j", "k", "G", "g", "space", "*", "c", "c", "H", "y", "y", "y", "n", "esc", "s", "S", "b", "right",
        "left", "2", "1",
    ];
    let mut actions = 0;
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let queue = |random: &mut fastrand::Rng| {
            let ids = ["1", "2", "3", "4", "7_1", "7_2", "7_[3-9]"].into_iter();
            let drawn = ids.map(|id| (id, random.usize(..4)));
            drawn
                .filter_map(|(id, luck)| {
                    Some(job(id, *[Running, Pending, Completed].get(luck)?, ["x", "y"][id.len() % 2]))
                })
                .collect::<Vec<_>>()
        };
        let mut app = app(&[&queue(&mut random), &queue(&mut random)]);
        for _ in 0..120 {
            let (host, shown, before) = (
                random.usize(..2),
                dialog(&app).cloned(),
                app.selected_row(Pane::Jobs).map(|row| (row.id().0, row.lead().1.order.0)),
            );
            let by_cursor = app.marks.is_empty() && app.query.grouping.is_none() && app.index.query == app.query;
            match random.u8(..10) {
                0 => app.on_snapshot(host, snapshot(["a", "b"][host], &queue(&mut random))),
                1 => app.on_snapshot(
                    host,
                    Arc::new(Snapshot { link: Link::Retrying(String::new()), ..Snapshot::clone(&app.hosts[host]) }),
                ),
                2 if shown.is_none() => {
                    app.set_filter(Pane::Jobs, ["", "x", "state:pending", "host:b"][random.usize(..4)].into())
                }
                _ => app.on_key(KEYS[random.usize(..KEYS.len())].parse().unwrap()),
            }
            if let (None, Some(opened)) = (&shown, dialog(&app)) {
                for Order { id: (host, id), hidden, .. } in &opened.orders {
                    let reached = app.hosts[*host].known_jobs().filter(|job| {
                        opened.action.applies_to(job)
                            && (job.id == id || job.array.as_ref().is_some_and(|array| array.id == id))
                    });
                    let is_hidden =
                        |job: &Arc<Job>| !app.query.filters[Pane::Jobs].accepts(app.hosts[*host].name(), job.as_ref());
                    assert_eq!(reached.into_iter().any(is_hidden), *hidden, "seed {seed}");
                    assert!(!by_cursor || before == Some((*host, identity(id).unwrap().order.0)), "seed {seed}");
                }
            }
            let ids: BTreeSet<_> = sent(&mut app).into_iter().collect();
            if !ids.is_empty() {
                assert_eq!(
                    ids,
                    shown.unwrap().orders.into_iter().map(|order| (order.id.0, order.id.1.into())).collect(),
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
