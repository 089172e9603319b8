//! Cuts a listing into records as it arrives, so that memory does not grow with the listing.

use memchr::memmem::Finder;

/// A longer record is dropped. The largest seen in production is 134 kB.
const MAX_RECORD: usize = 16 << 20;

pub struct Records {
    /// Finds the text that ends a record.
    end: Finder<'static>,
    buffer: Vec<u8>,
    /// Where the search for the next end goes on.
    searched: usize,
    /// The rest of an overlong record is being skipped.
    skipping: bool,
    dropped: usize,
}

impl Records {
    pub fn ending_with(end: &str) -> Self {
        Self {
            end: Finder::new(end).into_owned(),
            buffer: Vec::new(),
            searched: 0,
            skipping: false,
            dropped: 0,
        }
    }

    /// Hands each record, with its end, to `take`. If that returns false, the end was a false one,
    /// and it gets the same text again, up to the next end.
    pub fn push(&mut self, chunk: &[u8], mut take: impl FnMut(&[u8]) -> bool) {
        self.buffer.extend_from_slice(chunk);
        let end_length = self.end.needle().len();

        let mut start = 0;
        while let Some(found) = self.end.find(&self.buffer[self.searched..]) {
            self.searched += found + end_length;

            if self.skipping {
                self.skipping = false;
                start = self.searched;
                continue;
            }

            let is_taken = take(&self.buffer[start..self.searched]);
            if is_taken {
                start = self.searched;
            }
        }

        // An end may lie across two chunks, so the last bytes are searched again.
        let last_bytes = self.buffer.len().saturating_sub(end_length);
        self.searched = self.searched.max(last_bytes);

        if self.buffer.len() - start > MAX_RECORD {
            if !self.skipping {
                self.dropped += 1;
            }
            self.skipping = true;
            start = self.searched;
        }

        self.buffer.drain(..start);
        self.searched -= start;
    }

    /// How many records were too long.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// What has come since the last record.
    pub fn rest(&self) -> &[u8] {
        &self.buffer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(chunks: &[&[u8]]) -> Vec<Vec<u8>> {
        let mut records = Records::ending_with("</a>");
        let mut found = Vec::new();
        for chunk in chunks {
            records.push(chunk, |record| {
                let whole = !record.ends_with(b"\\</a>");
                if whole {
                    found.push(record.to_vec());
                }
                whole
            });
        }
        found
    }

    #[test]
    fn chunks_may_end_anywhere() {
        let text = b"1</a>2\\</a>3</a>4";
        for size in 1..text.len() {
            assert_eq!(
                cut(&text.chunks(size).collect::<Vec<_>>()),
                [&b"1</a>"[..], b"2\\</a>3</a>"]
            );
        }
    }

    #[test]
    fn an_overlong_record_costs_only_itself() {
        assert_eq!(
            cut(&[b"1</a>", &vec![b'x'; MAX_RECORD + 1], b"x</a>2</a>"]),
            [b"1</a>", b"2</a>"]
        );
    }
}
