//! Looks at a job's script and its directory on the host, as they are now.

use super::words;
use crate::{
    model::{FileState, Script, ScriptFile, Time},
    source::{Error, Result},
    transport::{Output, Shell},
};
use bstr::ByteSlice;

/// Slurm takes no larger script by default.
const MAX_BYTES: usize = 4 << 20;

const TIMEOUT_SECONDS: u64 = 20;

/// Starts the line before the file's bytes. Its size and the time of its last change follow.
const HEADING: &str = "hpctop-script ";

/// What the scheduler's record says.
#[derive(Debug, Clone, Copy, Default)]
pub struct Query<'a> {
    pub directory: Option<&'a str>,
    /// Absolute.
    pub path: Option<&'a str>,
    pub submitted: Option<Time>,
    /// The scheduler's copy of the script.
    pub stored: Option<&'a [u8]>,
    /// The scheduler's variables that give an array's size.
    pub size_variables: &'a [&'static str],
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Seen {
    pub script: Script,
    /// What the file holds now.
    pub text: Option<String>,
    /// `None` unless it exists.
    pub directory: Option<String>,
    pub caveats: Vec<String>,
}

/// A file that could be read.
#[derive(Debug, PartialEq)]
pub struct Contents {
    bytes: Vec<u8>,
    modified: Time,
}

pub async fn look(shell: &Shell, query: Query<'_>) -> Result<Seen> {
    let enter = format!("cd {}", words::path(query.directory.unwrap_or("/")));
    let read = query.path.map_or("false".to_owned(), read_script);

    let outputs = shell.run_all([&enter, &read], TIMEOUT_SECONDS).await;
    let [entered, read] = outputs.map_err(|error| Error::unanswered("the job's files", error))?;

    let contents = parse(&read);
    if read.status == 0 && contents.is_none() {
        let path = query.path.unwrap_or_default();
        return Err(Error::Unparsable(format!("{path} cannot be read whole")));
    }
    Ok(query.seen(entered.status == 0, contents))
}

pub async fn has_directory(shell: &Shell, directory: &str) -> Result<bool> {
    holds(shell, &format!("cd {}", words::path(directory))).await
}

/// A scheduler may also take the name of a program.
pub async fn has_script(shell: &Shell, directory: &str, script: &str) -> Result<bool> {
    let (directory, script) = (words::path(directory), words::path(script));
    let test = format!("cd {directory} && {{ [ -f {script} ] || command -v {script}; }}");

    holds(shell, &test).await
}

async fn holds(shell: &Shell, test: &str) -> Result<bool> {
    let outputs = shell.run_all([test], TIMEOUT_SECONDS).await;
    let [output] = outputs.map_err(|error| Error::unanswered("the job's files", error))?;

    Ok(output.status == 0)
}

/// Only a regular file is opened, as reading a FIFO would block.
fn read_script(path: &str) -> String {
    let path = words::path(path);
    format!(r#"[ -f {path} ] && exec <{path} && stat -c '{HEADING}%s %Y' - && head -c {MAX_BYTES}"#)
}

/// `None` if the file is missing, or came only in part.
pub fn parse(output: &Output) -> Option<Contents> {
    if output.status != 0 {
        return None;
    }

    let (_, rest) = output.stdout.split_once_str(HEADING)?;
    let (heading, bytes) = rest.split_once_str("\n")?;
    let (size, modified) = heading.to_str().ok()?.split_once(' ')?;
    if bytes.len() < size.parse::<usize>().ok()?.min(MAX_BYTES) {
        return None;
    }

    Some(Contents {
        bytes: bytes.to_vec(),
        modified: modified.parse().ok()?,
    })
}

impl Query<'_> {
    fn seen(self, has_directory: bool, contents: Option<Contents>) -> Seen {
        let mut caveats = Vec::new();
        if !has_directory && let Some(directory) = self.directory {
            caveats.push(format!("Its directory {directory} is missing."));
        }

        let is_undated = self.stored.is_none() && self.submitted.is_none();
        if is_undated && contents.is_some() {
            caveats.push("It is unknown whether the script has changed since.".to_owned());
        }

        let state = self.state_of(contents.as_ref());
        let bytes = contents.as_ref().map(|contents| contents.bytes.as_slice());
        let script = Script {
            is_stored: self.stored.is_some(),
            file: self.path.map(|path| ScriptFile {
                path: path.to_owned(),
                state,
            }),
            size_variables: self.size_variables_in([self.stored, bytes]),
        };

        Seen {
            script,
            text: bytes.map(|bytes| bytes.to_str_lossy().into_owned()),
            directory: self.directory.filter(|_| has_directory).map(str::to_owned),
            caveats,
        }
    }

    fn state_of(self, contents: Option<&Contents>) -> FileState {
        let Some(contents) = contents else {
            return FileState::Missing;
        };

        let has_changed = match self.stored {
            // A scheduler may add a newline to its copy.
            Some(stored) => stored.trim_ascii_end() != contents.bytes.trim_ascii_end(),
            None => self.submitted.is_some_and(|time| contents.modified > time),
        };

        if has_changed {
            FileState::Changed
        } else {
            FileState::Unchanged
        }
    }

    /// Either text may be the one that runs.
    fn size_variables_in(self, texts: [Option<&[u8]>; 2]) -> Vec<&'static str> {
        let is_used = |name: &&str| texts.iter().flatten().any(|text| text.contains_str(name));
        self.size_variables
            .iter()
            .copied()
            .filter(is_used)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::scheduler::local_shell;

    const TEXT: &str = "#!/bin/sh\necho $COUNT\n";

    async fn seen(query: Query<'_>) -> Seen {
        look(&local_shell().await, query).await.unwrap()
    }

    async fn state(query: Query<'_>) -> FileState {
        seen(query).await.script.file.unwrap().state
    }

    #[tokio::test]
    async fn a_stored_copy_decides_whether_the_file_has_changed_and_otherwise_its_time() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("it's $(a) job.sh");
        std::fs::write(&path, TEXT).unwrap();

        let query = |submitted, stored: Option<&'static str>| Query {
            directory: folder.path().to_str(),
            path: path.to_str(),
            submitted: Some(submitted),
            stored: stored.map(str::as_bytes),
            size_variables: &["COUNT", "LAST"],
        };
        assert_eq!(state(query(0, Some(TEXT))).await, FileState::Unchanged);
        assert_eq!(state(query(Time::MAX, Some("x"))).await, FileState::Changed);
        assert_eq!(state(query(0, None)).await, FileState::Changed);
        assert_eq!(state(query(Time::MAX, None)).await, FileState::Unchanged);

        let seen = seen(query(0, None)).await;
        assert_eq!(seen.text.as_deref(), Some(TEXT));
        assert_eq!(seen.script.size_variables, ["COUNT"]);
        assert_eq!(seen.directory.as_deref(), folder.path().to_str());
    }

    #[tokio::test]
    async fn a_missing_directory_and_script_are_named() {
        let seen = seen(Query {
            directory: Some("/no/such"),
            path: Some("/no/such/job.sh"),
            ..Query::default()
        })
        .await;

        assert_eq!(seen.directory, None);
        assert_eq!(seen.caveats, ["Its directory /no/such is missing."]);
        assert_eq!(seen.script.file.unwrap().state, FileState::Missing);
    }

    #[tokio::test]
    async fn a_given_script_is_a_file_or_a_program() {
        let shell = crate::source::scheduler::local_shell().await;
        let here = env!("CARGO_MANIFEST_DIR");

        for (script, exists) in [("Cargo.toml", true), ("sh", true), ("no such.sh", false)] {
            let answer = has_script(&shell, here, script).await;
            assert_eq!(answer.unwrap(), exists, "{script}");
        }
        assert!(has_directory(&shell, here).await.unwrap());
        assert!(!has_directory(&shell, "/no such").await.unwrap());
    }
}
