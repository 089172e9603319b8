//! Follows a file on a host by asking only for its new bytes.

use super::{Error, Result};
use crate::transport::{Command, Shell, quote};

/// How much of a file's end is read at once, however large the file.
pub const WINDOW: u64 = 256 << 10;

/// How much of a file's start, and of what was read last, is read again to see that it is still the same file.
const SAMPLE: u64 = 512;

/// How far a file has been read.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LogPosition {
    pub(super) offset: u64,
    /// `None` before the first read.
    stamp: Option<Stamp>,
    /// The file's first bytes, and those just before the offset.
    head: Vec<u8>,
    tail: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq)]
struct Stamp {
    inode: u64,
    size: u64,
    modified: String,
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
    let output = shell
        .run(Command::new(format!("{}\n{script}", guard(path))).timeout(20))
        .await;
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

pub async fn read(
    shell: &Shell,
    path: &str,
    position: &mut LogPosition,
) -> Result<Option<LogChunk>> {
    let Some(reply) = fetch(shell, path, position).await? else {
        return Ok(None);
    };
    if position.stamp.as_ref() == Some(&reply.stamp) {
        return Ok(Some(LogChunk::default()));
    }
    if reply.continues(position) {
        return Ok(Some(reply.advance(position)));
    }

    let mut fresh = LogPosition::default();
    let Some(reply) = fetch(shell, path, &fresh).await? else {
        return Ok(None);
    };
    let chunk = reply.advance(&mut fresh);
    *position = fresh;
    Ok(Some(LogChunk {
        restarted: true,
        ..chunk
    }))
}

/// A file's first bytes, and those from `start` to its end. Neither comes if its stamp is unchanged.
struct Reply {
    stamp: Stamp,
    head: Vec<u8>,
    start: u64,
    body: Vec<u8>,
}

async fn fetch(shell: &Shell, path: &str, position: &LogPosition) -> Result<Option<Reply>> {
    let known = position
        .stamp
        .as_ref()
        .map(|stamp| format!("{} {} {}", stamp.inode, stamp.size, stamp.modified));
    let (known, from) = (
        quote(&known.unwrap_or_default()),
        position.offset - position.tail.len() as u64,
    );
    let script = format!(
        r#"exec <"$f"; set -- $(stat -c '%i %s %y' -); at={from}
[ "$2" -ge $at ] || at=$2
[ $(($2 - at)) -le {WINDOW} ] || at=$(($2 - {WINDOW}))
first=$(($2 < {SAMPLE} ? $2 : {SAMPLE}))
echo "$1 $2 $3T$4 $at"; [ "$1 $2 $3T$4" != {known} ] || exit 0
head -c $first <"$f"; tail -c +$((at + 1)) | head -c $(($2 - at))"#
    );
    let Some(reply) = run(shell, path, &script).await? else {
        return Ok(None);
    };

    let parse = || {
        let (line, bytes) = reply.split_at(memchr::memchr(b'\n', &reply)? + 1);
        let [inode, size, modified, start] = str::from_utf8(line)
            .ok()?
            .split_whitespace()
            .collect::<Vec<_>>()
            .try_into()
            .ok()?;
        let stamp = Stamp {
            inode: inode.parse().ok()?,
            size: size.parse().ok()?,
            modified: modified.to_owned(),
        };

        let (head, body) = bytes.split_at(bytes.len().min(stamp.size.min(SAMPLE) as usize));
        Some(Reply {
            stamp,
            head: head.to_vec(),
            start: start.parse().ok()?,
            body: body.to_vec(),
        })
    };
    let reply = parse()
        .ok_or_else(|| Error::Unparsable(format!("cannot read {path}: stat gave no size")))?;

    let is_whole = reply.start.saturating_add(reply.body.len() as u64) == reply.stamp.size;
    if !is_whole && position.stamp.as_ref() != Some(&reply.stamp) {
        return Err(Error::unanswered(
            &format!("cannot read {path}"),
            crate::transport::Error::Cut,
        ));
    }
    Ok(Some(reply))
}

impl Reply {
    /// Whether the file has only grown. One that is written anew can keep its inode, and outgrow its old size.
    fn continues(&self, position: &LogPosition) -> bool {
        let Some(before) = &position.stamp else {
            return true;
        };
        let tail_start = position.offset - position.tail.len() as u64;
        let has_tail = self.start > tail_start || self.body.starts_with(&position.tail);
        before.inode == self.stamp.inode
            && self.stamp.size >= position.offset
            && self.head.starts_with(&position.head)
            && has_tail
    }

    fn advance(self, position: &mut LogPosition) -> LogChunk {
        let known = position.offset.saturating_sub(self.start) as usize;
        let chunk = LogChunk {
            restarted: false,
            skipped: self.start.saturating_sub(position.offset),
            bytes: self.body.get(known..).unwrap_or_default().to_vec(),
        };

        *position = LogPosition {
            offset: self.start.saturating_add(self.body.len() as u64),
            stamp: Some(self.stamp),
            head: self.head,
            tail: self.body[self.body.len().saturating_sub(SAMPLE as usize)..].to_vec(),
        };
        chunk
    }
}

/// For schedulers that show nobody the script that they stored.
pub async fn script_file(shell: &Shell, path: &str) -> Result<String> {
    let bytes = run(shell, path, &format!(r#"head -c {WINDOW} <"$f""#))
        .await?
        .ok_or_else(|| Error::Refused(format!("{path} is no longer there")))?;
    if bytes.is_empty() {
        return Err(Error::Refused(format!(
            "cannot show the script: {path} is empty now"
        )));
    }

    Ok(format!(
        "# {path} as it is now. The scheduler does not show the copy that it runs.\n{}",
        String::from_utf8_lossy(&bytes)
    ))
}

/// `path`, taken from `directory` unless it is absolute.
pub fn resolve(directory: &str, path: &str) -> String {
    if path.starts_with('/') {
        path.to_owned()
    } else {
        format!("{}/{path}", directory.trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transport::Connector;
    use std::{fs, os::unix::fs::FileExt};

    #[tokio::test]
    async fn follows_growth_truncation_and_replacement() {
        let shell = Connector::new(None, None)
            .open(&["local".to_owned()], None, None)
            .await
            .unwrap()
            .shell;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("al's \"runs\" $(x).out");
        let mut position = LogPosition::default();
        let mut next = async || read(&shell, path.to_str().unwrap(), &mut position).await;
        let chunk = |restarted, bytes: &[u8]| {
            Ok(Some(LogChunk {
                restarted,
                skipped: 0,
                bytes: bytes.into(),
            }))
        };
        assert_eq!(next().await, Ok(None));

        let file = fs::File::create(&path).unwrap();
        file.write_all_at(b"end\n", 1 << 30).unwrap();
        let first = next().await.unwrap().unwrap();
        assert_eq!(
            (
                first.bytes.len() as u64,
                first.skipped,
                first.bytes.ends_with(b"\0end\n")
            ),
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

        // Written anew in place, to past its old length: with another start, and with only another end.
        fs::write(&path, "a second run, which is longer").unwrap();
        assert_eq!(next().await, chunk(true, b"a second run, which is longer"));
        let banner = "=".repeat(2000);
        fs::write(&path, format!("{banner} loss 0.9")).unwrap();
        next().await.unwrap();
        fs::write(&path, format!("{banner} loss 0.8, 0.7")).unwrap();
        assert_eq!(
            next().await,
            chunk(true, format!("{banner} loss 0.8, 0.7").as_bytes())
        );

        fs::remove_file(&path).unwrap();
        assert!(
            std::process::Command::new("mkfifo")
                .arg(&path)
                .status()
                .unwrap()
                .success()
        );
        assert!(
            next()
                .await
                .unwrap_err()
                .to_string()
                .ends_with("$(x).out: it is not a regular file")
        );
    }
}
