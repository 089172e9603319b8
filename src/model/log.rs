//! The end of a job's log, as lines that hold text and colours and no other escape.

use super::text;
use std::{collections::VecDeque, sync::Arc};

pub const MAX_LINES: usize = 10_000;
const MAX_LINE_BYTES: usize = 2048;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct LogText {
    lines: VecDeque<Arc<str>>,
    /// How many lines have been dropped from the front, so that a line keeps its number.
    first: usize,
    /// The line being written, raw.
    open: Vec<u8>,
    open_line: Arc<str>,
    /// A carriage return was the last byte, so the next text starts the line again.
    returned: bool,
}

impl LogText {
    pub fn push(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match byte {
                b'\n' => self.end_line(),
                b'\r' => self.returned = true,
                _ => {
                    if std::mem::take(&mut self.returned) {
                        self.open.clear();
                    }
                    if self.open.len() < MAX_LINE_BYTES {
                        self.open.push(byte);
                    }
                }
            }
        }
        self.open_line = filter(&self.open, true).into();
    }

    /// Adds a line of hpctop's own, where the log has a break.
    pub fn remark(&mut self, remark: &str) {
        if !self.open.is_empty() {
            self.end_line();
        }
        self.push(format!("\x1b[2m-- {remark} --\n").as_bytes());
    }

    fn end_line(&mut self) {
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
            self.first += 1;
        }
        let cut = if self.open.len() == MAX_LINE_BYTES {
            "…"
        } else {
            ""
        };
        self.lines
            .push_back((filter(&self.open, true) + cut).into());
        self.open.clear();
        self.returned = false;
    }

    /// The numbers of the lines that are kept.
    pub fn numbers(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.lines.len() + usize::from(!self.open.is_empty())
    }

    pub fn line(&self, number: usize) -> &str {
        self.lines
            .get(number.wrapping_sub(self.first))
            .unwrap_or(&self.open_line)
    }

    /// `wanted` is in lower case.
    pub fn matches(&self, number: usize, wanted: &str) -> bool {
        !wanted.is_empty()
            && filter(self.line(number).as_bytes(), false)
                .to_lowercase()
                .contains(wanted)
    }
}

/// Drops every escape sequence, but for those that set a style if `keep_styles`.
fn filter(raw: &[u8], keep_styles: bool) -> String {
    let raw = String::from_utf8_lossy(raw);
    let (mut line, mut chars) = (String::with_capacity(raw.len()), raw.chars());
    while let Some(c) = chars.next() {
        match c {
            '\x1b' => match chars.next() {
                Some('[') => {
                    let rest = chars.as_str();
                    let end = chars.find(|c| ('@'..='~').contains(c));
                    let parameters = &rest[..rest.len() - chars.as_str().len()];
                    if keep_styles
                        && end == Some('m')
                        && parameters
                            .bytes()
                            .all(|byte| byte.is_ascii_digit() || b";m".contains(&byte))
                    {
                        line.extend(["\x1b[", parameters]);
                    }
                }
                // A string, such as a window title, runs to a bell or to ESC \.
                Some(']' | 'P' | 'X' | '^' | '_') => {
                    _ = chars
                        .find(|c| matches!(c, '\x07' | '\x1b'))
                        .filter(|&end| end == '\x1b')
                        .map(|_| chars.next())
                }
                Some(' '..='/') => _ = chars.next(),
                _ => {}
            },
            '\t' => line.push_str("    "),
            '\x08' => _ = line.ends_with(|c| c != 'm').then(|| line.pop()),
            '\x07' => {}
            c if text::is_unsafe(c) => line.push(char::REPLACEMENT_CHARACTER),
            c => line.push(c),
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(chunks: &[&[u8]]) -> Vec<String> {
        let mut log = LogText::default();
        chunks.iter().for_each(|chunk| log.push(chunk));
        log.numbers()
            .map(|number| log.line(number).to_owned())
            .collect()
    }

    #[test]
    fn a_progress_bar_is_one_line() {
        assert_eq!(
            lines(&[b"10%\r50", b"%\r90%\n", b"dos\r", b"\nnext\r"]),
            ["90%", "dos", "next"]
        );
    }

    #[test]
    fn colours_stay_and_other_escapes_go() {
        let raw = b"\x1b[1;31mred\x1b[2J\x1b]0;title\x07\x1b]52;c;eA==\x1b\\\x1b(B\x1b[>4;2m\xc2\x9b\0!\n";
        assert_eq!(
            lines(&[&raw[..4], &raw[4..]]),
            ["\x1b[1;31mred\u{fffd}\u{fffd}!"]
        );
    }

    #[test]
    fn memory_is_bounded() {
        let kept = lines(&[&b"x\n".repeat(3 * MAX_LINES), &vec![b'y'; 1 << 20], b"\n"]);
        assert_eq!(
            (kept.len(), kept[MAX_LINES - 1].chars().count()),
            (MAX_LINES, MAX_LINE_BYTES + 1)
        );
    }
}
