//! The parts that views and dialogs are made of. A widget imports no view and no dialog.

pub mod field;
pub mod gauge;
pub mod job_table;
pub mod keyed_table;
pub mod labels;
pub mod log;
pub mod message;
pub mod page;
pub mod popup;
pub mod sheet;
pub mod table;
