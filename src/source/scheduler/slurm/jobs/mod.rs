//! From `squeue` to jobs.

mod listing;
mod old;
mod row;
mod squeue;
mod state;

pub use listing::{Known, Listing};
pub use old::parse_old;
pub(super) use row::Row;
pub(super) use squeue::Cache;
