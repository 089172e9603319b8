//! The commands that submit and change simulated jobs.
//!
//! As on a real site, a command's text is all that reaches the scheduler. So the demo reads back
//! the lines that it has written.

mod dialect;
mod read;
mod write;

pub use dialect::{Dialect, Setting};
pub use read::{ChangeOrder, SubmitOrder, Values};
pub use write::{ModifyWriter, SubmitWriter};

const ID: &str = "{id}";
const VALUE: &str = "{value}";

const MEGABYTE: u64 = 1 << 20;

/// What commands set, each with its value as text.
type Settings = Vec<(Setting, String)>;
