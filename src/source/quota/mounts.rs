//! Which mount a path is on.

use std::path::Path;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mount {
    /// The device or dataset.
    pub source: String,
    pub point: String,
    /// One name for each filesystem, however it is mounted.
    pub kind: String,
}

/// The mount in `table`, the text of `/proc/mounts`, with the longest mount point above `path`. Of
/// two at one point the later hides the earlier, as an NFS mount hides its autofs entry.
pub fn find(table: &str, path: &str) -> Option<Mount> {
    table
        .lines()
        .filter_map(parse_line)
        .filter(|mount| Path::new(path).starts_with(&mount.point))
        .max_by_key(|mount| mount.point.len())
}

fn parse_line(line: &str) -> Option<Mount> {
    let mut fields = line.split(' ').map(unescape);
    let source = fields.next()?;
    let point = fields.next()?;
    let mount_type = fields.next()?;

    let kind = match mount_type.as_str() {
        "fuse" if source.starts_with("mfs#") => "moosefs",
        "fuse.mfs" => "moosefs",
        "fuse.ceph-fuse" => "ceph",
        "nfs4" => "nfs",
        other => other,
    };

    Some(Mount {
        source,
        point,
        kind: kind.to_owned(),
    })
}

/// `/proc/mounts` writes odd characters in octal, such as `\040` for a space.
fn unescape(field: &str) -> String {
    let mut parts = field.split('\\');
    let mut text = parts.next().unwrap_or_default().to_owned();

    for part in parts {
        let (character, rest) = split_octal(part).unwrap_or(('\\', part));
        text.push(character);
        text.push_str(rest);
    }

    text
}

/// The character that three leading octal digits stand for, and what follows them.
fn split_octal(text: &str) -> Option<(char, &str)> {
    let (digits, rest) = text.split_at_checked(3)?;
    let byte = u8::from_str_radix(digits, 8).ok()?;

    Some((char::from(byte), rest))
}
