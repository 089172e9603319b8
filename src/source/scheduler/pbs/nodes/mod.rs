//! From `pbsnodes` to nodes. The two flavours share little but the words for a node's state.

mod fields;
mod ties;
mod torque;
mod vnodes;

pub use ties::Ties;
pub use torque::{TorqueNode, parse_torque};
pub use vnodes::parse_vnodes;
