//! Reads the two streams that `prelude.sh` writes.

use base64::prelude::{BASE64_STANDARD, Engine};

/// No frame is longer than `PIPE_BUF`. A longer line is noise.
pub const MAX_FRAME: u64 = 4096;

#[derive(Debug, PartialEq)]
pub enum Frame {
    Pong,
    Clock(i64),
    Pid(u32),
    Output(Vec<u8>),
    Error(String),
    Status(i32),
    End,
    /// The host has stopped reading a line that does not end.
    Endless,
    /// A frame of a known command that cannot be read.
    Damaged,
}

/// The command that a line belongs to, and what it says.
pub fn parse(line: &[u8]) -> Option<(u64, Frame)> {
    fn number<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
        std::str::from_utf8(digits).ok()?.parse().ok()
    }
    let mut words = line.strip_suffix(b"\n")?.splitn(3, |&byte| byte == b' ');
    let (id, kind, data) = (
        number(words.next()?)?,
        words.next()?,
        words.next().unwrap_or_default(),
    );
    let frame = match kind {
        b"pong" => Frame::Pong,
        b"clock" => Frame::Clock(number(data)?),
        b"pid" => Frame::Pid(number(data).filter(|&pid| pid > 1)?),
        b"bytes" => BASE64_STANDARD
            .decode(data)
            .map_or(Frame::Damaged, Frame::Output),
        b"line" => Frame::Output([data, b"\n"].concat()),
        b"line-part" => Frame::Output(data.to_vec()),
        b"error" | b"error-part" => Frame::Error(String::from_utf8_lossy(data).into_owned()),
        b"endless" => Frame::Endless,
        b"status" => Frame::Status(number(data)?),
        b"end" => Frame::End,
        _ => return None,
    };
    Some((id, frame))
}

/// Cuts the fast lane at its end marker, which may straddle two reads.
pub struct Lane {
    marker: Vec<u8>,
    /// The tail of the last read, if the marker could begin there.
    held: Vec<u8>,
}

impl Lane {
    pub fn new(marker: &str) -> Self {
        Self {
            marker: marker.into(),
            held: Vec::new(),
        }
    }

    /// The part of `chunk` that is surely output, and whether that was the last of it.
    pub fn push(&mut self, mut chunk: Vec<u8>) -> (Vec<u8>, bool) {
        if !self.held.is_empty() {
            chunk.splice(..0, self.held.drain(..));
        }
        if let Some(end) = memchr::memmem::find(&chunk, &self.marker) {
            chunk.truncate(end);
            return (chunk, true);
        }
        let partial = (1..self.marker.len())
            .rev()
            .find(|&length| chunk.ends_with(&self.marker[..length]));
        self.held = chunk.split_off(chunk.len() - partial.unwrap_or(0));
        (chunk, false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_marker_is_found_wherever_reads_cut_it() {
        let stream = b"aEN ENDEN!END!";
        for size in 1..=stream.len() {
            let mut lane = Lane::new("END!");
            let pieces: Vec<_> = stream
                .chunks(size)
                .map(|chunk| lane.push(chunk.into()))
                .collect();
            assert_eq!(
                pieces
                    .iter()
                    .flat_map(|(bytes, _)| bytes.clone())
                    .collect::<Vec<_>>(),
                b"aEN ENDEN!"
            );
            assert_eq!(
                pieces.iter().position(|(_, last)| *last),
                Some(pieces.len() - 1)
            );
        }
    }

    #[test]
    fn noise_and_half_lines_are_no_frames() {
        for line in [&b"hello\n"[..], b"7 end", b"7 pid 1\n", b"x end\n"] {
            assert_eq!(parse(line), None);
        }
        assert_eq!(parse(b"7 bytes a\n"), Some((7, Frame::Damaged)));
    }
}
