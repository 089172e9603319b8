//! The real binary, on the demo and on stand-ins. These tests need no root and no network.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod actions;
mod causes;
mod clusters;
mod commands;
mod dashboard;
mod entering;
mod failures;
mod first_run;
mod forward_command;
mod gpus;
mod grid_engine;
mod hostile;
mod init;
mod jobs_usage;
mod limits;
mod log_command;
mod logs;
mod manual;
mod modify;
mod pbs;
mod probe;
mod queues;
mod quotas;
mod resubmit_command;
mod resubmit_form;
mod shell;
mod slurm;
mod start;
mod terminal;
mod user_commands;
