//! The hosts that the user's SSH configuration names.

use super::ssh_config::check_destination;
use std::path::{Path, PathBuf};

/// Files may include one another in a circle.
const MAX_FILES: usize = 256;

/// The names without wildcards in the `Host` lines of an SSH configuration, and of the files that
/// it includes.
pub fn aliases(config: &Path, home: &Path) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    let mut names = Vec::new();

    for pattern in host_patterns(config, home) {
        let is_one_host = !pattern.contains(['*', '?', '!']) && check_destination(&pattern).is_ok();
        if !is_one_host || seen.contains(&pattern) {
            continue;
        }

        seen.insert(pattern.clone());
        names.push(pattern);
    }

    names
}

/// How the SSH configuration spells `name`, if a `Host` line with a slash in it matches that.
pub fn alias_with_slash(config: &Path, home: &Path, name: &str) -> Option<String> {
    let mut patterns = host_patterns(config, home);
    patterns.retain(|pattern| pattern.contains('/'));

    if let Some(alias) = patterns
        .iter()
        .find(|alias| alias.eq_ignore_ascii_case(name))
    {
        return Some(alias.clone());
    }

    let matches =
        |pattern: &String| glob::Pattern::new(pattern).is_ok_and(|glob| glob.matches(name));
    patterns.iter().any(matches).then(|| name.to_owned())
}

/// Every word of every `Host` line. An included file is read after the file that names it.
fn host_patterns(config: &Path, home: &Path) -> Vec<String> {
    let mut patterns = Vec::new();
    let mut files = vec![config.to_owned()];

    for index in 0..MAX_FILES {
        let Some(file) = files.get(index) else { break };
        let text = std::fs::read_to_string(file).unwrap_or_default();

        for line in text.lines() {
            let mut words = words_of(line);
            let keyword = words.next().map(str::to_lowercase);

            match keyword.as_deref() {
                Some("host") => patterns.extend(words.map(str::to_owned)),
                Some("include") => files.extend(words.flat_map(|word| included_files(word, home))),
                _ => {}
            }
        }
    }

    patterns
}

/// The words of a line, up to its comment.
fn words_of(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '\t', '=', '"'])
        .filter(|word| !word.is_empty())
        .take_while(|word| !word.starts_with('#'))
}

/// The files that an `Include` pattern matches. A relative pattern starts at `~/.ssh`.
fn included_files(pattern: &str, home: &Path) -> Vec<PathBuf> {
    let pattern = match pattern.strip_prefix("~/") {
        Some(rest) => home.join(rest),
        None => home.join(".ssh").join(pattern),
    };

    match glob::glob(&pattern.to_string_lossy()) {
        Ok(matches) => matches.filter_map(Result::ok).collect(),
        Err(_) => Vec::new(),
    }
}
