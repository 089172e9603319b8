//! Seeded property tests: real output, damaged at random, upsets no parser.

#![allow(clippy::unwrap_used)]

mod parsers;
mod requests;

use hpctop::model::{TaskMask, TaskSet};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{RngSeed, TestRunner},
};
use std::{collections::BTreeSet, fs};

/// Bytes that have broken parsers, here or elsewhere.
const AWKWARD: [&str; 26] = [
    "",
    "\n",
    "\n\n",
    "\n\t",
    "\\\n",
    "\0",
    "\x1b[",
    "\u{9b}",
    "é",
    "\u{feff}",
    "-1",
    "0",
    "4294967295",
    "18446744073709551615",
    "9223372036854775807",
    "-2147483648",
    "1e999",
    "NaN",
    "[",
    "[1-9999999999]",
    "</",
    "&",
    "%",
    ":",
    "=",
    parsers::TOKEN,
];

/// For parsers of which there is no capture.
const WRITTEN: [(&str, &str); 11] = [
    (
        "slurm",
        "-J é\" -D w -N 2-4 -n 8 -c 2 --ntasks-per-node=4 --mem-per-cpu=2G --gres=gpu:t4:1 -t 1-2 \
         --wrap x -n 3 --nice=1",
    ),
    (
        "slurm",
        "9_[1-4%2] PENDING aftercorr:5_*(failed),after:5_2+10\n5_3 RUNNING x\n20_[1,2] PENDING x\n",
    ),
    ("config", include_str!("../../config.example.toml")),
    (
        "text",
        "n[01-04,7]x[1-2] 1-20:3,5 3-01:02:03.5 1.5GiB \x1b[1;31mred\x1b[0m\x08\r\x1b]0;t\x07\n",
    ),
    (
        "node",
        "clock 500.25 100 b\ntree 10 5 300\ncpu usage_usec 95\nlimit 4000\nheld anon 300\nresident 9 12\nend\n",
    ),
    (
        "ports",
        "listen 7 0100007F:22B8\nlisten 7 00000000000000000000000001000000:1776\nmpi 7\n\
         command 7 /bin/python3\t-m\tjupyterlab\nalias 10.0.0.5\n\
         jupyter 7 {\"port\": 8888, \"base_url\": \"/a/\", \"token\": \"b\"}\nend of ports\n\
         http://localhost:8888/a/lab?token=... (https://10.0.0.5:5000/c?d=e) http://[::1]:6006/\n",
    ),
    (
        "frames",
        "1 pid 22\n1 bytes aGk=\n0 clock 5\n1 status 0\n1 end\nout\n~k3q9~ 0\nEN",
    ),
    (
        "moosefs",
        "Disk quotas for user u\n/m 60* 50 70 1w 1 2 3 9\nd 100 95 5 95% /\nu,1,95,100,3,4\nused_bytes=6G\nsoft_bytes=5G\n",
    ),
    (
        "moosefs",
        "m:HEADER:quotaType:blockUsage:blockQuota:blockInDoubt:filesUsage\nm:0:USR:60:50:7:3\nuserused@u\t5\nceph.dir.rbytes=\"3\"",
    ),
    (
        "recorded",
        "-ac2 --name a b --site=x -d my log --no 3 -- job.sh one  two",
    ),
    ("recorded", "5 1798216300\nhello --wrap=echo $(id) --hold"),
];

fn samples(name: &str) -> Vec<Vec<u8>> {
    let mut samples: Vec<_> = WRITTEN
        .iter()
        .filter(|(owner, _)| *owner == name)
        .map(|(_, text)| text.as_bytes().to_vec())
        .collect();
    let mut paths: Vec<_> = fs::read_dir("tests/samples")
        .unwrap()
        .flatten()
        .filter(|folder| folder.file_name().to_string_lossy().starts_with(name))
        .map(|folder| folder.path())
        .collect();
    while let Some(path) = paths.pop() {
        match fs::read_dir(&path) {
            Ok(folder) => paths.extend(folder.flatten().map(|entry| entry.path())),
            Err(_) => samples.push(fs::read(path).unwrap()),
        }
    }
    samples.sort();
    samples
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    })
}

/// Replaces the word at `place`.
fn damage(bytes: &mut Vec<u8>, place: Index, with: &str) {
    let (at, is_edge) = (place.index(bytes.len() + 1), |byte: &u8| {
        !byte.is_ascii_alphanumeric()
    });
    let start = bytes[..at]
        .iter()
        .rposition(is_edge)
        .map_or(0, |edge| edge + 1);
    let end = bytes[at..]
        .iter()
        .position(is_edge)
        .map_or(bytes.len(), |edge| at + edge);
    bytes.splice(start..end, with.bytes());
}

#[test]
fn damaged_output_upsets_no_parser() {
    for (name, parse) in parsers::ALL {
        let (samples, edits) = (
            samples(name),
            prop::collection::vec((any::<Index>(), select(&AWKWARD[..])), 0..30),
        );
        let result = runner(150).run(&(0..samples.len(), edits), |(sample, edits)| {
            let mut bytes = samples[sample].clone();
            edits
                .into_iter()
                .for_each(|(place, with)| damage(&mut bytes, place, with));
            parse(&bytes);
            Ok(())
        });
        assert_eq!(result.map_err(|error| error.to_string()), Ok(()), "{name}");
    }
}

#[test]
fn task_ranges_agree_with_their_tasks_written_out() {
    let range = || (0..40u32, 0..40u32, 1..9usize);
    let result = runner(2000).run(&[range(), range()], |ranges| {
        let [a, b] = ranges.map(|(first, more, step)| {
            TaskSet::parse(&format!("{first}-{}:{step}", first + more)).unwrap()
        });
        let [all_a, all_b] = ranges.map(|(first, more, step)| {
            (first..=first + more)
                .step_by(step)
                .collect::<BTreeSet<_>>()
        });
        prop_assert_eq!(
            (a.meets(&b), a.count() as usize),
            (!all_a.is_disjoint(&all_b), all_a.len())
        );
        prop_assert_eq!(
            TaskSet::parse(&a.without_steps().unwrap()).unwrap().count(),
            a.count()
        );

        let common = TaskMask::of(&a)
            .within(&b)
            .and_then(|tasks| TaskSet::parse(&tasks.to_string()));
        let has = |task: &u32| {
            common
                .as_ref()
                .is_some_and(|tasks| tasks.meets(&TaskSet::one(*task)))
        };
        prop_assert_eq!(
            (0..80).filter(has).collect::<BTreeSet<_>>(),
            &all_a & &all_b
        );
        prop_assert_eq!(
            common.map_or(0, |tasks| tasks.count() as usize),
            (&all_a & &all_b).len()
        );
        Ok(())
    });
    result.unwrap();
}
