//! The parsers of several filesystems, under the names by which the property tests call them.

pub use super::{
    beegfs::parse_quotas as parse_beegfs, ceph::parse_quota as parse_ceph,
    moosefs::parse_quota as parse_moosefs, script::parse_quotas as parse_script,
    zfs::parse_quota as parse_zfs,
};
