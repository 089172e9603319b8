//! What the user types into a request: nothing upsets it, and what is shown reads back the same.

use super::{AWKWARD, runner};
use hpctop::model::{Field, JobRequest, Resources, TaskMask, TaskSet, Typed, values};
use proptest::{
    collection::{btree_set, vec},
    prelude::*,
    sample::select,
};
use std::collections::BTreeSet;

const PIECES: [&str; 14] = [
    "+", "x", "-", ".", "G", "h", "1", "9", " ", "'", "\"", "\\", "$'", "\\u",
];

fn awkward_text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![select(&AWKWARD[..]), select(&PIECES[..])];
    vec(piece, 0..6).prop_map(|pieces| pieces.concat())
}

#[test]
fn whatever_is_accepted_reads_back_as_it_is_shown() {
    let inputs = (awkward_text(), any::<u64>(), any::<u32>());

    let result = runner(5000).run(&inputs, |(text, amount, count)| {
        let present = JobRequest {
            resources: Resources {
                time: Some(amount >> (count % 64)),
                memory: Some(amount),
                cpus: Some(count % 100),
                gpus: Some(count),
                ..Resources::default()
            },
            throttle: Some(count % 3),
            ..JobRequest::default()
        };

        for field in Field::MODIFIABLE {
            let read = |text: &str| Typed::default().with(field, text).change(&present);

            match read(&text) {
                Ok(change) => {
                    let shown = present.with(&change).text(field);
                    prop_assert_eq!(read(&shown), Ok(change));
                }
                Err(objection) => prop_assert_eq!(objection.field, Some(field)),
            }
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn any_words_make_one_plain_line_and_come_back() {
    let word = prop_oneof![awkward_text(), any::<String>()];

    let result = runner(2000).run(&vec(word, 0..5), |mut words| {
        // As a line of its own, a word may be refused, but must not panic.
        for word in &words {
            _ = values::split_words(word);
        }

        words.retain(|word| !word.contains('\0'));
        let line = values::join_words(&words);

        prop_assert!(!line.contains(char::is_control));
        prop_assert_eq!(values::split_words(&line), Ok(words));
        Ok(())
    });
    result.unwrap();
}

#[test]
fn sets_of_tasks_combine_and_shorten_without_loss() {
    let mask = |tasks: &BTreeSet<u32>| {
        let mut mask = TaskMask::default();
        for &task in tasks {
            mask.insert(&TaskSet::one(task));
        }
        mask
    };
    let tasks = || btree_set(0..30u32, 1..20);

    let result = runner(1000).run(&(tasks(), tasks()), |(a, b)| {
        prop_assert_eq!(mask(&a).with(&mask(&b)), mask(&(&a | &b)));
        prop_assert_eq!(mask(&a).shared_with(&mask(&b)), mask(&(&a & &b)));
        prop_assert_eq!(mask(&a).without(&mask(&b)), mask(&(&a - &b)));

        let read_back = TaskSet::parse(&mask(&a).to_short_set().to_string()).unwrap();
        prop_assert_eq!(read_back.count() as usize, a.len());
        prop_assert_eq!(TaskMask::of(&read_back), mask(&a));
        Ok(())
    });
    result.unwrap();
}
