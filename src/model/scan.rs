//! What a scan has found to fill a directory.

/// What fills a directory, as far as it has been read.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scan {
    pub files: u64,
    pub total: Entry,
    /// Largest first.
    pub largest: Vec<Entry>,
    /// It stopped at its limit, or could not read everything.
    pub partial: bool,
}

/// The size of one item in a scanned directory, or of all of them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Entry {
    pub name: String,
    pub bytes: u64,
    /// The bytes that have gone unread and unwritten for as long as the purge rule allows.
    pub old_bytes: u64,
}
