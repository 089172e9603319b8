//! From `squeue` to jobs.

mod dialect;
mod every_state;
mod listing;
mod old;
mod row;
mod squeue;
mod state;
mod suspensions;

pub(super) use dialect::Dialect;
pub use listing::{Known, Listing};
pub use old::parse_old;
pub(super) use row::Row;
pub(super) use squeue::Cache;
pub(super) use state::state;

use crate::{model::Job, source::Partial};
use std::sync::Arc;

type Jobs = Partial<Vec<Arc<Job>>>;
