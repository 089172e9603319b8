//! The real binary, on the demo and on stand-ins. These tests need no root and no network.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod dashboard;
mod gpus;
mod hostile;
mod manual;
mod pbs;
mod quotas;
mod slurm;
mod terminal;
