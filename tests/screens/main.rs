//! Screens as snapshots. `INSTA_UPDATE=always cargo test --test screens` accepts a change.

mod advice;
mod attention;
mod commands;
mod confirm;
mod empty;
mod forward;
mod gpus;
mod inspector;
mod modify;
mod nodes;
mod picker;
mod queues;
mod quotas;
mod resubmit;
mod stage;
mod start;
mod table;
mod usage;
mod views;

use hpctop::{
    app::App,
    config::{Host, Verb},
    model::Job,
    poll::{Link, Snapshot},
};
use ratatui::buffer::Buffer;
use std::sync::Arc;
use strum::VariantArray;

fn text(buffer: &Buffer) -> String {
    let line = |cells: &[ratatui::buffer::Cell]| {
        cells
            .iter()
            .map(|cell| cell.symbol())
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    buffer
        .content
        .chunks(buffer.area.width.into())
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

fn shown(app: &mut App, size: (u16, u16), keys: &str) -> String {
    text(&stage::screen(app, "default", size, keys))
}

#[test]
fn dialogs_and_other_layouts() {
    let screens = [
        ("jobs", "2 j right space"),
        ("grouped", "2 a b"),
        ("node_table", "3 t"),
        ("card", "4 t enter"),
        ("confirm", "2 * c"),
        ("hosts", "C"),
        ("help", "?"),
    ];
    for (name, keys) in screens {
        insta::assert_snapshot!(name, shown(&mut stage::app(), (80, 24), keys));
    }
}

#[test]
fn connecting_failed_and_stale_look_different() {
    let mut app = stage::app();
    Arc::make_mut(&mut app.shared.hosts[0]).mine.error =
        Some("squeue: Socket timed out".to_owned());
    app.shared.hosts[1] = Arc::new(Snapshot {
        link: Link::Stopped("Permission denied".to_owned()),
        ..Snapshot::new(Host::named("ponyo"))
    });
    app.shared.hosts[2] = Arc::new(Snapshot::new(Host::named("genius")));
    app.shared.now += 200;
    insta::assert_snapshot!("trouble", shown(&mut app, (100, 24), "2"));
}

#[test]
fn wide_and_combining_characters_keep_later_columns_in_line() {
    let mut app = stage::app();
    let names = [
        "plain",
        "実験-run",
        &"実験".repeat(40),
        "e\u{301}e\u{301}",
        "🚀\u{202e}\x1b[2J",
    ];
    let job = |name: &&str| {
        Arc::new(Job {
            id: "1".into(),
            name: (*name).into(),
            ..Job::default()
        })
    };
    app.shared.hosts.truncate(1);
    Arc::make_mut(&mut app.shared.hosts[0]).mine.value =
        Some(Arc::new(names.iter().map(job).collect()));
    for width in 60..70 {
        let buffer = stage::screen(&mut app, "default", (width, 24), "2 z");
        let column = |y| {
            (0..width - 2)
                .find(|&x| [0, 1, 2].map(|step| buffer[(x + step, y)].symbol()) == ["u", "n", "k"])
        };
        let columns: Vec<_> = (0..24).filter_map(column).collect();
        assert!(
            columns.len() == names.len() && columns.iter().all(|&x| x == columns[0]),
            "{}",
            text(&buffer)
        );
    }
}

/// Puts escapes into what hosts say of their jobs, nodes and troubles.
fn with_escapes(mut app: App) -> App {
    let spoil = |text: &str| format!("\x1b]0;owned\x07\u{9b}2J\r\t{text}");
    for host in app.shared.hosts.iter_mut().map(Arc::make_mut) {
        for reading in [&mut host.mine, &mut host.everyone, &mut host.history] {
            reading.error = Some(spoil("error"));
            for job in reading
                .value
                .iter_mut()
                .flat_map(Arc::make_mut)
                .map(Arc::make_mut)
            {
                for text in [
                    &mut job.name,
                    &mut job.account,
                    &mut job.queue,
                    &mut job.reason,
                ] {
                    *text = spoil(text).into();
                }
            }
        }
        for node in host
            .nodes
            .value
            .iter_mut()
            .flat_map(Arc::make_mut)
            .map(Arc::make_mut)
        {
            (node.name, node.reason) = (spoil(&node.name).into(), spoil("reason").into());
        }
    }
    app
}

#[test]
fn random_keys_at_random_sizes_draw_no_escape() {
    let keys: Vec<_> = Verb::VARIANTS
        .iter()
        .flat_map(|verb| verb.default_keys())
        .collect();
    for seed in 0..12 {
        let (mut random, mut app) = (fastrand::Rng::with_seed(seed), with_escapes(stage::app()));
        assert!(
            shown(&mut app, (150, 30), "2").contains("]0;owned"),
            "the escapes have not reached the screen"
        );

        for _ in 0..80 {
            let size = if random.u8(..8) == 0 {
                (random.u16(1..52), random.u16(1..14))
            } else {
                (random.u16(50..150), random.u16(12..32))
            };
            let screen = shown(&mut app, size, keys[random.usize(..keys.len())]);
            assert!(
                !screen.contains(|c: char| c.is_control() && c != '\n'),
                "seed {seed}"
            );
        }
    }
}
