//! The hosts that the user's SSH configuration names.

use super::ssh_config::check_destination;
use std::path::{Path, PathBuf};

/// The names without wildcards in the `Host` lines of an SSH configuration, and of the files that it includes.
pub fn aliases(config: &Path, home: &Path) -> Vec<String> {
    const MAX_FILES: usize = 256;

    let mut names = Vec::new();
    let mut files = vec![config.to_owned()];
    for place in 0..MAX_FILES {
        let Some(file) = files.get(place) else { break };
        for line in std::fs::read_to_string(file).unwrap_or_default().lines() {
            let mut words = line
                .split([' ', '\t', '=', '"'])
                .filter(|word| !word.is_empty())
                .take_while(|word| !word.starts_with('#'));
            match words.next().map(str::to_lowercase).as_deref() {
                Some("host") => names.extend(words.map(str::to_owned)),
                Some("include") => files.extend(words.flat_map(|pattern| included(pattern, home))),
                _ => {}
            }
        }
    }

    let mut seen = foldhash::HashSet::default();
    names.retain(|name| {
        !name.contains(['*', '?', '!'])
            && check_destination(name).is_ok()
            && seen.insert(name.clone())
    });
    names
}

/// A relative pattern starts at `~/.ssh`.
fn included(pattern: &str, home: &Path) -> Vec<PathBuf> {
    let pattern = pattern
        .strip_prefix("~/")
        .map_or_else(|| home.join(".ssh").join(pattern), |rest| home.join(rest));
    glob::glob(&pattern.to_string_lossy())
        .into_iter()
        .flatten()
        .flatten()
        .collect()
}
