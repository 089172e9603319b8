//! The parsers of tables, under the names by which the property tests call them.

pub use super::{
    df::parse_quota as df, lustre::parse_quota as parse_lustre,
    quota_tool::parse_quotas as parse_quota_tool,
};
