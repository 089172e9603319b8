//! Tables, JSON and CSV, from the same snapshots that the dashboard shows.
//!
//! Each kind of row has a file that says which rows there are, and lists their fields and columns.

mod failure;
mod gpus;
mod jobs;
mod lists;
mod nodes;
mod queues;
mod quotas;
mod sheet;
mod usage;
mod values;
mod write;

pub use failure::{Failure, failures};
pub use gpus::FreeGpu;
pub use lists::{List, Printout, Reporter};
pub use write::{Charset, Format};
