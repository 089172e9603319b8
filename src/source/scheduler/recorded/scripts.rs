//! Asks the host which parts of a recorded line are the paths of files.

use super::reader::word_starts;
use crate::{
    source::{Result, scheduler::words, succeeded},
    transport::{Command, Shell},
};

/// A script comes after the options, and so among the first words.
const MAX_WORDS: usize = 100;

/// How many words, and how many bytes, a path is taken to have at most.
const MAX_WORDS_IN_PATH: usize = 6;
const MAX_PATH_BYTES: usize = 1024;

/// Keeps the question well within one command.
const MAX_QUESTION_BYTES: usize = Command::MAX_SCRIPT / 2;

const TIMEOUT_SECONDS: u64 = 20;

/// Starts each line of the answer. The place of a path among the candidates follows.
const MARK: &str = "hpctop-file ";

/// The runs of words in `line` that name a regular file, from `directory` if they are relative.
pub async fn existing_scripts(shell: &Shell, directory: &str, line: &str) -> Result<Vec<String>> {
    let mut script = format!("cd {} || cd /\nn=0; for f in", words::path(directory));
    let mut asked = Vec::new();
    for candidate in candidates(line) {
        let word = words::word(candidate);
        if script.len() + word.len() < MAX_QUESTION_BYTES {
            script += &format!(" {word}");
            asked.push(candidate);
        }
    }
    if asked.is_empty() {
        return Ok(Vec::new());
    }
    script += &format!(r#"; do [ ! -f "$f" ] || echo "{MARK}$n"; n=$((n + 1)); done"#);

    let command = Command::new(script).timeout(TIMEOUT_SECONDS);
    let command = command.secret("(a test of which words in a recorded command are files)");
    let output = succeeded("the job's files", shell.run(command).await)?;

    let found = |line: &str| {
        let place: usize = line.strip_prefix(MARK)?.parse().ok()?;
        asked.get(place).map(|path| (*path).to_owned())
    };
    Ok(output.text().lines().filter_map(found).collect())
}

fn candidates(line: &str) -> Vec<&str> {
    let mut candidates = Vec::new();

    for start in word_starts(line).take(MAX_WORDS) {
        let rest = &line[start..];
        if rest.is_empty() || rest.starts_with(['-', ' ']) {
            continue;
        }

        let spaces = rest.match_indices(' ').map(|(place, _)| place);
        let ends = spaces.chain([rest.len()]).take(MAX_WORDS_IN_PATH);
        let ends = ends.take_while(|&end| end <= MAX_PATH_BYTES);
        candidates.extend(ends.map(|end| &rest[..end]));
    }
    candidates
}
