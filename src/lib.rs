//! hpctop is a program. These modules are public only for its tests and benchmarks, and may change
//! in any release.

#[doc(hidden)]
pub mod app;
#[doc(hidden)]
pub mod cli;
mod clock;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod poll;
mod report;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod transport;
#[doc(hidden)]
pub mod ui;
