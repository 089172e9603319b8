//! Follows a file on a host by asking only for its new bytes.

use super::{Error, Result};
use crate::transport::{Command, Shell, quote};

/// How much of a file's end is read at once, however large the file.
pub const WINDOW: u64 = 256 << 10;

/// How far a file has been read.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct LogPosition {
    pub(super) inode: Option<u64>,
    pub(super) offset: u64,
}

#[derive(Debug, Default, PartialEq)]
pub struct LogChunk {
    /// The file was truncated or replaced.
    pub restarted: bool,
    /// How many bytes before these were passed over.
    pub skipped: u64,
    pub bytes: Vec<u8>,
}

/// Only a regular file is opened: reading a FIFO would block, and take bytes from its reader.
fn guard(path: &str) -> String {
    format!(
        r#"f={}; [ -e "$f" ] || {{ ls -d -- "$f" 2>&1 | grep -q denied && exit 4; exit 2; }}; [ -f "$f" ] || exit 3; [ -r "$f" ] || exit 4"#,
        quote(path)
    )
}

async fn run(shell: &Shell, path: &str, script: &str) -> Result<Option<Vec<u8>>> {
    let output = shell.run(Command::new(format!("{}\n{script}", guard(path))).timeout(20)).await;
    let fail = |why: &str| Err(Error::Refused(format!("cannot read {path}: {why}")));
    match output {
        Ok(output) => match output.status {
            0 => Ok(Some(output.stdout)),
            2 => Ok(None),
            3 => fail("it is not a regular file"),
            4 => fail("permission denied"),
            _ => fail(&output.complaint()),
        },
        Err(error) => Err(Error::unanswered(&format!("cannot read {path}"), error)),
    }
}

pub async fn read(shell: &Shell, path: &str, position: &mut LogPosition) -> Result<Option<LogChunk>> {
    let (inode, offset) = (position.inode.map(|inode| inode.to_string()).unwrap_or_default(), position.offset);
    let script = format!(
        r#"exec <"$f"; set -- $(stat -c '%i %s' -); at={offset}
[ "$1" = "{inode}" ] && [ "$2" -ge $at ] || at=0
[ $(($2 - at)) -le {WINDOW} ] || at=$(($2 - {WINDOW}))
echo "$1 $2 $at"; [ "$2" = $at ] || tail -c +$((at + 1)) | head -c $(($2 - at))"#
    );
    let Some(mut reply) = run(shell, path, &script).await? else { return Ok(None) };
    let bytes = reply.split_off(memchr::memchr(b'\n', &reply).map_or(0, |end| end + 1));
    let numbers: Vec<u64> =
        String::from_utf8_lossy(&reply).split_whitespace().filter_map(|number| number.parse().ok()).collect();
    let &[inode, size, start] = numbers.as_slice() else {
        return Err(Error::Unparsable(format!("cannot read {path}: stat gave no size")));
    };
    let restarted = position.inode.is_some_and(|known| known != inode || size < offset);
    *position = LogPosition { inode: Some(inode), offset: start.saturating_add(bytes.len() as u64) };
    Ok(Some(LogChunk { restarted, skipped: start.saturating_sub(if restarted { 0 } else { offset }), bytes }))
}

/// For schedulers that show nobody the script that they stored.
pub async fn script_file(shell: &Shell, path: &str) -> Result<String> {
    let bytes = run(shell, path, &format!(r#"head -c {WINDOW} <"$f""#))
        .await?
        .ok_or_else(|| Error::Refused(format!("{path} is no longer there")))?;
    Ok(format!(
        "# {path} as it is now. The scheduler does not show the copy that it runs.\n{}",
        String::from_utf8_lossy(&bytes)
    ))
}

/// `path`, taken from `directory` unless it is absolute.
pub fn resolve(directory: &str, path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { format!("{}/{path}", directory.trim_end_matches('/')) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transport::Connector;
    use std::{fs, os::unix::fs::FileExt};

    #[tokio::test]
    async fn follows_growth_truncation_and_replacement() {
        let shell = Connector::new(None, None).open(&["local".to_owned()], None, None).await.unwrap().shell;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("al's \"runs\" $(x).out");
        let mut position = LogPosition::default();
        let mut next = async || read(&shell, path.to_str().unwrap(), &mut position).await;
        let chunk = |restarted, bytes: &[u8]| Ok(Some(LogChunk { restarted, skipped: 0, bytes: bytes.into() }));
        assert_eq!(next().await, Ok(None));

        let file = fs::File::create(&path).unwrap();
        file.write_all_at(b"end\n", 1 << 30).unwrap();
        let first = next().await.unwrap().unwrap();
        assert_eq!(
            (first.bytes.len() as u64, first.skipped, first.bytes.ends_with(b"\0end\n")),
            (WINDOW, (1 << 30) + 4 - WINDOW, true)
        );
        assert_eq!(next().await, chunk(false, b""));
        file.write_all_at(b"more", (1 << 30) + 4).unwrap();
        assert_eq!(next().await, chunk(false, b"more"));
        fs::write(&path, "short").unwrap();
        assert_eq!(next().await, chunk(true, b"short"));
        fs::remove_file(&path).unwrap();
        fs::write(&path, "another file").unwrap();
        assert_eq!(next().await, chunk(true, b"another file"));

        fs::remove_file(&path).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
        assert!(next().await.unwrap_err().to_string().ends_with("$(x).out: it is not a regular file"));
    }
}
