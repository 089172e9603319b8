//! Which mount a path is on.

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mount {
    /// The device or dataset.
    pub source: String,
    pub point: String,
    /// One name for each filesystem, however it is mounted.
    pub kind: String,
}

/// `/proc/mounts` writes odd characters in octal, as `\040`.
fn unescape(field: &str) -> String {
    let mut parts = field.split('\\');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .split_at_checked(3)
            .and_then(|(octal, rest)| Some((u8::from_str_radix(octal, 8).ok()?, rest)))
        {
            Some((byte, rest)) => text.extend([char::from(byte)].into_iter().chain(rest.chars())),
            None => text.extend(["\\", part]),
        }
    }
    text
}

/// The longest mount point above `path`. Of two at one point the later hides the earlier, as NFS does autofs.
pub fn find(table: &str, path: &str) -> Option<Mount> {
    let mount = |line: &str| {
        let mut fields = line.split(' ').map(unescape);
        let (source, point, kind) = (fields.next()?, fields.next()?, fields.next()?);
        let kind = match kind.as_str() {
            "fuse" if source.starts_with("mfs#") => "moosefs",
            "fuse.mfs" => "moosefs",
            "fuse.ceph-fuse" => "ceph",
            "nfs4" => "nfs",
            other => other,
        };
        std::path::Path::new(path)
            .starts_with(&point)
            .then(|| Mount {
                kind: kind.to_owned(),
                source,
                point,
            })
    };
    table
        .lines()
        .filter_map(mount)
        .max_by_key(|mount| mount.point.len())
}
