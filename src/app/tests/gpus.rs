//! The GPUs view's rows for whole nodes.

use super::*;
use crate::app::{table::AnyTable, views::gpus::Shape};

/// With the cursor on the one node, whose cards these jobs hold.
fn on_node(holders: &[Option<&Arc<Job>>]) -> App {
    let mut app = app(&[&[]]);
    app.on_snapshot(A, with_gpus(holders, true));
    work(&mut app);
    press(&mut app, "4 p");

    app
}

fn shapes(app: &App) -> Vec<Shape> {
    let rows = app.views.gpus.devices.rows();

    (0..).map_while(|row| Some(rows.get(row)?.shape)).collect()
}

#[test]
fn a_node_unfolds_and_folds_from_any_of_its_cards() {
    let [first, second, _] = three();
    let mut app = on_node(&[Some(&first), Some(&second)]);
    assert_eq!(shapes(&app), [Shape::Folded]);

    press(&mut app, "enter j");
    assert_eq!(shapes(&app), [Shape::FirstCard, Shape::NextCard]);
    assert_eq!(app.views.gpus.devices.cursor(), 1);

    press(&mut app, "left");
    assert_eq!(shapes(&app), [Shape::Folded]);
}

#[test]
fn an_action_on_a_node_reaches_the_one_job_that_holds_its_cards() {
    let [job, ..] = three();
    let mut app = on_node(&[None, Some(&job), Some(&job)]);

    press(&mut app, "c y");
    assert_eq!(sent(&mut app), [(A, "10".to_owned())]);
}

#[test]
fn an_action_on_a_node_of_several_jobs_waits_for_the_choice_of_a_card() {
    let [first, second, _] = three();
    let mut app = on_node(&[Some(&first), Some(&second)]);

    press(&mut app, "c");
    assert_eq!(dialog(&app), None);
    let toast = app.shared.messages.toast.as_ref().unwrap();
    assert!(toast.text.starts_with("several jobs hold these cards"));

    press(&mut app, "right j c y");
    assert_eq!(sent(&mut app), [(A, "11".to_owned())]);
}

#[test]
fn a_card_of_an_unknown_job_keeps_its_node_from_standing_for_another() {
    let [job, ..] = three();
    let mut app = on_node(&[]);

    let mut snapshot = with_gpus(&[Some(&job), None], true);
    let inventory = Arc::make_mut(&mut Arc::make_mut(&mut snapshot).inventory);
    inventory.gpus[1].status = GpuStatus::Allocated;
    app.on_snapshot(A, snapshot);
    work(&mut app);

    assert_eq!(shapes(&app), [Shape::Folded]);
    press(&mut app, "c");
    assert_eq!(dialog(&app), None);
}

#[test]
fn a_filter_leaves_a_node_only_the_cards_that_it_accepts() {
    let [first, second, _] = three();
    let mut app = on_node(&[Some(&first), Some(&second), Some(&second)]);

    press(&mut app, "/ i d : 1 1 enter");
    assert_eq!(shapes(&app), [Shape::Folded]);

    press(&mut app, "c y");
    assert_eq!(sent(&mut app), [(A, "11".to_owned())]);
}

#[test]
fn no_more_gpus_are_asked_for_than_a_node_has() {
    let mut app = on_node(&[None, None]);

    press(&mut app, "+ +");
    assert_eq!(app.shared.gpu_count, 2);
    let toast = app.shared.messages.toast.as_ref().unwrap();
    assert_eq!(toast.text, "no node has 3 t4");

    press(&mut app, "- -");
    assert_eq!(app.shared.gpu_count, 1);
}

#[test]
fn a_watch_for_two_lasts_until_one_node_has_two_free() {
    let [job, ..] = three();
    let mut app = on_node(&[Some(&job), Some(&job), Some(&job)]);
    press(&mut app, "+ W");

    app.on_snapshot(A, with_gpus(&[None, Some(&job), Some(&job)], true));
    assert_eq!(app.views.gpus.watched.count_of(A, "t4"), Some(2));
    assert!(journal(&app).is_empty());

    app.on_snapshot(A, with_gpus(&[None, None, Some(&job)], true));
    assert!(app.views.gpus.watched.is_empty());
    assert_eq!(journal(&app), ["a: 2 GPUs free on n: t4"]);
}
