//! The schedulers, a folder each.

mod actions;
pub mod pbs;
pub mod sge;
pub mod slurm;
pub(super) mod version;
