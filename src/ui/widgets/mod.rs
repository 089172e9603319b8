//! The parts that views and dialogs are made of. A widget imports no view and no dialog.

pub mod job_table;
pub mod labels;
pub mod table;
