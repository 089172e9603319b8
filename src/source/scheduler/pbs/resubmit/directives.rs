//! The `#PBS` lines of a script, which a rerun's options must not clash with.

/// The words of all the lines.
#[derive(Default)]
pub struct Directives(Vec<String>);

impl Directives {
    /// `qsub` reads them up to the script's first command.
    pub fn of(script: &str) -> Self {
        let lines = script.lines().map(str::trim);
        let heading = lines.take_while(|line| line.is_empty() || line.starts_with(['#', ':']));

        let directives = heading.filter_map(|line| line.strip_prefix("#PBS"));
        Self(directives.filter_map(shlex::split).flatten().collect())
    }

    pub fn has_option(&self, option: &str) -> bool {
        self.0.iter().any(|word| word.starts_with(option))
    }

    /// Whether a list after `-v` has a name without a value, which `qsub` takes from its shell.
    pub fn inherits_a_variable(&self) -> bool {
        let mut pairs = self.0.windows(2).filter(|pair| pair[0] == "-v");
        pairs.any(|pair| pair[1].split(',').any(|entry| !entry.contains('=')))
    }

    /// Whether a list after `-l` or `-W` sets `key`.
    pub fn sets(&self, key: &str) -> bool {
        self.0.iter().any(|word| {
            let attached = word.strip_prefix("-l").or(word.strip_prefix("-W"));
            super::options::list_sets(attached.unwrap_or(word), key)
        })
    }
}
