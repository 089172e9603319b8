//! The GPUs view, its inspector and its charts.

use crate::{shown, stage, text};
use hpctop::{
    config::{Colors, Theme},
    ui::{self, Look},
};
use ratatui::{buffer::Buffer, layout::Rect};

const WIDE: (u16, u16) = (200, 50);

fn is_braille(symbol: char) -> bool {
    ('\u{2800}'..='\u{28ff}').contains(&symbol)
}

/// The lines of the table of devices that name `node`.
fn rows_of<'a>(screen: &'a str, node: &str) -> Vec<&'a str> {
    let table = screen
        .lines()
        .skip_while(|line| !line.contains("╭ Devices"));
    let rows = table.take_while(|line| !line.starts_with('╰'));

    rows.filter(|line| line.contains(node)).collect()
}

#[track_caller]
fn assert_shows(screen: &str, parts: &[&str]) {
    for part in parts {
        assert!(screen.contains(part), "no {part:?} in:\n{screen}");
    }
}

#[test]
fn a_node_has_one_row_until_it_is_unfolded_and_a_bare_server_shows_its_cards() {
    let mut app = stage::app();

    let folded = shown(&mut app, WIDE, "4 p");
    assert_eq!(rows_of(&folded, "a100-01").len(), 1, "{folded}");
    assert_eq!(rows_of(&folded, "P40").len(), 4, "{folded}");
    assert_shows(rows_of(&folded, "v100-01")[0], &["1 idle", "notebook"]);

    let unfolded = shown(&mut app, WIDE, "right");
    let cards = rows_of(&unfolded, "a100-01");
    assert_eq!(cards.len(), 4, "{unfolded}");
    assert_shows(cards[0], &["▾", "#0", "demo 4815 train-resnet"]);
}

#[test]
fn sparklines_are_lines_and_never_blocks() {
    let screen = shown(&mut stage::app(), WIDE, "4");
    let rows = rows_of(&screen, "P40").concat();
    let dots = rows.chars().filter(|&symbol| is_braille(symbol));
    let dots: Vec<_> = dots
        .map(|symbol| (symbol as u32 & 0xff).count_ones())
        .collect();

    assert!(dots.len() > 40, "{screen}");
    assert!(dots.iter().sum::<u32>() < 3 * dots.len() as u32, "{screen}");
}

#[test]
fn a_measured_card_has_charts_with_a_scale_and_a_time_span() {
    let screen = shown(&mut stage::app(), WIDE, "4 p right");

    assert_shows(
        &screen,
        &[
            "╭ a100-01 #0",
            "100%┤",
            "80G┤",
            " 10m ago ",
            "╭ Processes",
            "python train-resnet.py",
        ],
    );
}

#[test]
fn a_pool_says_how_to_get_one_and_who_is_ahead() {
    let screen = shown(&mut stage::app(), WIDE, "4 j j j");

    assert_shows(
        &screen,
        &[
            "srun -A lab -p gpu-preempt",
            "of 16 v100 held",
            "╭ Who holds v100",
            " left ",
            "╭ Who waits · ",
        ],
    );
}

#[test]
fn the_line_and_its_page_follow_the_number_of_gpus() {
    let mut app = stage::app();

    let screen = shown(&mut app, WIDE, "4 j j j +");
    assert_shows(
        &screen,
        &["you want 2 on one node", "queues for 2:", "gpu:v100:2"],
    );

    let page = shown(&mut app, WIDE, "o");
    assert_shows(&page, &["Take 2 v100", "gpu:v100:2 -c 2", "would wait"]);

    let page = shown(&mut app, WIDE, "- -");
    assert_shows(&page, &["Take one v100", "copied: srun", "gpu:v100:1 -c 1"]);
}

#[test]
fn a_small_screen_still_has_the_line_that_gets_one() {
    let screen = shown(&mut stage::app(), (80, 24), "4");

    assert_shows(&screen, &["next to end:", "o copies srun -A lab -p gpu "]);
}

#[test]
fn charts_have_a_plain_form_in_ascii() {
    let mut app = stage::app();
    shown(&mut app, WIDE, "4 p right");

    let look = Look::new(&Theme::built_in("mono").unwrap(), Colors::None, true);
    let mut buffer = Buffer::empty(Rect::new(0, 0, WIDE.0, WIDE.1));
    ui::render(&app, &look, &mut buffer);

    let screen = text(&buffer);
    assert_shows(&screen, &["100%+", "________"]);
    assert!(!screen.contains("??"), "{screen}");
}
