//! The views, one to a file.

pub mod gpus;
pub mod nodes;
pub mod overview;
pub mod queues;
pub mod quotas;
