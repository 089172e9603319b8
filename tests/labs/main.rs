//! The real binary against real servers on this machine. `tests/lab/up` starts them, and these tests need root.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod actions;
mod causes;
mod clusters;
mod entering;
mod faults;
mod forwards;
mod gpus;
mod grid_engine;
mod grid_engine_requests;
mod inspector;
mod jupyter;
mod lab;
mod lifecycle;
mod links;
mod listings;
mod logins;
mod logs;
mod lost_answers;
mod modify;
mod queues;
mod recipes;
mod requeue;
mod resubmit_form;
mod shell;
mod slurm;
mod slurm_reruns;
mod start;
mod storage;
mod usage;
