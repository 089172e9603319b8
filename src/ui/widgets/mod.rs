//! The parts that views and dialogs are made of.

pub mod job_table;
pub mod table;
