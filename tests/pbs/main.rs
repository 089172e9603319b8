//! The real binary against real TORQUE and OpenPBS servers on this machine. These tests need root,
//! and `tests/lab/README.md` says how to start the servers.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod actions;
mod endings;
mod files;
mod lab;
mod listings;
mod lost_answers;
mod modifications;
mod queues;
mod reruns;
mod screen;
mod shell;
mod start;
mod usage;
