//! The GPU vendors, a folder each.

pub mod nvidia;
