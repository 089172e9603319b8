//! From `squeue` to jobs.

mod id;
mod listing;
mod old;
mod row;
mod state;

pub use id::identity;
pub use listing::{Known, Listing};
pub use old::{OLD_FORMAT, TOTALS_FORMAT, parse_old};
pub use row::{FIELDS, Row};
