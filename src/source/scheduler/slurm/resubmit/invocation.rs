//! The `sbatch` command of a job, as far as its records tell it.

use super::{
    controller::Remembered,
    options::Options,
    table::{self, OPTIONS},
    wrap,
};
use crate::{
    model::Words,
    source::scheduler::recorded::{self, Hints, Recorded},
};

/// What a rerun gives as the path of a stored script.
const STDIN: &str = "/dev/stdin";

const NO_QUOTING: &str = "Slurm records no quoting";

/// What the reading goes by.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence<'a> {
    /// What followed `sbatch`, without its quoting.
    pub line: Option<&'a str>,
    pub remembered: Option<&'a Remembered>,
    /// Whether the controller's `Command` goes on with the script's arguments.
    pub command_has_arguments: bool,
    pub name: &'a str,
    pub directory: &'a str,
    pub stored: Option<&'a str>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Invocation {
    /// `None` if the command line is lost.
    pub options: Option<Options>,
    /// Why the options may be others.
    pub doubt: Option<String>,
    /// It may be relative to where sbatch was run.
    pub path: Option<String>,
    /// `None` if they are lost. Of a `--wrap` job, its command.
    pub arguments: Option<Words>,
    pub is_wrapped: bool,
}

impl Evidence<'_> {
    /// The text in which the script's path stands among other words, if there is one.
    pub fn text_to_split(&self) -> Option<String> {
        if let Some(line) = self.line {
            return Some(line.to_owned());
        }

        // The directory's own spaces are known, so it is taken off.
        let remembered = self.remembered.filter(|_| self.command_has_arguments)?;
        match remembered.relative(&remembered.command) {
            "" => None,
            command if command.starts_with('-') => Some(format!("./{command}")),
            command => Some(command.to_owned()),
        }
    }

    /// Where sbatch was run, if a relative `--chdir` shows that to be another directory.
    pub fn submit_directory(&self) -> Option<String> {
        let line = self.line.map(|line| self.split(line, &[]));
        let directives = Options::of_script(self.stored.unwrap_or_default());

        let chdir = line.as_ref().and_then(|line| line.value("--chdir"));
        let chdir = chdir.or(directives.get("--chdir"))?;

        let start = self.directory.strip_suffix(chdir)?.strip_suffix('/')?;
        (!start.is_empty()).then(|| start.to_owned())
    }

    /// `files` are the parts of [`Self::text_to_split`] that name a file.
    pub fn read(&self, files: &[String]) -> Invocation {
        let mut scripts = files.to_vec();
        scripts.push(STDIN.to_owned());
        if let Some(path) = self.bare_command() {
            scripts.extend(endings(path).map(str::to_owned));
        }

        let text = self.text_to_split();
        let read = self.split(text.as_deref().unwrap_or_default(), &scripts);

        let mut invocation = Invocation {
            options: self.line.map(|_| Options::from(read.options.clone())),
            doubt: self.doubt_of_script(&read),
            path: self.path(&read).filter(|path| path != STDIN),
            arguments: Some(self.arguments(&read, &scripts)),
            is_wrapped: false,
        };

        // A script that came on stdin has no command, and cannot have had arguments.
        let had_none = self.remembered.is_some_and(|it| it.command.is_empty());
        if text.is_none() && !had_none {
            invocation.arguments = None;
        }

        if read.script.is_none() || read.value("--wrap").is_some() {
            self.add_wrapped_command(&mut invocation, &read);
        }
        invocation
    }

    /// A value that runs on to a file may have swallowed a missing script, whose argument that is.
    fn doubt_of_script(&self, read: &Recorded) -> Option<String> {
        let last = read
            .options
            .last()
            .filter(|_| self.bare_command().is_none());
        let runs_on = last.and_then(|option| option.doubt.clone());

        read.doubt.clone().or(runs_on)
    }

    /// The controller's `Command`, if that is the script's path and nothing else.
    fn bare_command(&self) -> Option<&str> {
        let remembered = self.remembered.filter(|_| !self.command_has_arguments)?;
        Some(remembered.command.as_str()).filter(|path| !path.is_empty())
    }

    fn split(&self, text: &str, scripts: &[String]) -> Recorded {
        let mut values = vec![("--job-name", self.name_in(text).unwrap_or(self.name))];
        let mut paths = vec![("--chdir", self.directory)];

        if let Some(remembered) = self.remembered {
            values.push(("--comment", &remembered.comment));
            paths.extend([
                ("--input", remembered.stdin.as_str()),
                ("--output", &remembered.stdout),
                ("--error", &remembered.stderr),
            ]);
        }
        for (option, path) in paths {
            values.extend(endings(path).map(|ending| (option, ending)));
        }

        if let Some(wrapped) = wrap::in_line(text, self.stored.and_then(wrap::in_script)) {
            values.push(("--wrap", wrapped.command));
        }

        let values = &values;
        recorded::split(text, OPTIONS, &Hints { values, scripts })
    }

    /// The job's name as `text` has it. Accounting turns a name's double quotes into backticks.
    fn name_in<'t>(&self, text: &'t str) -> Option<&'t str> {
        let start = as_accounted(text).find(&as_accounted(self.name))?;
        text.get(start..start + self.name.len())
    }

    /// The controller's is the better, as it tells where sbatch found the script.
    fn path(&self, read: &Recorded) -> Option<String> {
        if let Some(path) = self.bare_command() {
            return Some(path.to_owned());
        }

        let typed = read.script.as_ref()?;
        let arguments = read.arguments.words.iter();
        let arguments: String = arguments.flat_map(|word| [" ", word]).collect();

        let found = self.remembered.map(|remembered| &remembered.command);
        let found = found.and_then(|command| command.strip_suffix(&arguments));
        let found = found.filter(|path| path.ends_with(typed));
        Some(found.unwrap_or(typed).to_owned())
    }

    fn arguments(&self, read: &Recorded, scripts: &[String]) -> Words {
        let words = read.arguments.words.clone();
        let is_borne_out = read.script.as_ref().is_some_and(|it| scripts.contains(it));
        let is_cut = self.line.is_none() && self.remembered.is_some_and(Remembered::is_command_cut);

        let doubt = if is_cut {
            Some("they are too long to be read whole".to_owned())
        } else if !is_borne_out && !words.is_empty() {
            Some(format!(
                "{NO_QUOTING}, and no file shows where the script's path ends"
            ))
        } else {
            read.arguments.doubt.clone()
        };
        Words { words, doubt }
    }

    fn add_wrapped_command(&self, invocation: &mut Invocation, read: &Recorded) {
        let stored = self.stored.and_then(wrap::in_script);
        let line = self.line.filter(|_| read.value("--wrap").is_some());
        let Some(wrapped) = line.and_then(|line| wrap::in_line(line, stored)).or(stored) else {
            return;
        };

        let doubt = format!("{NO_QUOTING}, so the command of --wrap may end elsewhere");
        let doubt = (!wrapped.is_certain).then_some(doubt);

        invocation.is_wrapped = true;
        invocation.path = None;

        // A word that is left over belongs to some option's value.
        let stray = read.script.as_ref();
        let stray = stray.map(|word| format!("{NO_QUOTING}, and {word:?} belongs to one of them"));
        invocation.doubt = doubt.clone().or(stray);
        invocation.arguments = Some(Words {
            words: vec![wrapped.command.to_owned()],
            doubt,
        });
    }
}

impl Invocation {
    pub fn wrapped_command(&self) -> Option<&str> {
        let arguments = self.arguments.as_ref().filter(|_| self.is_wrapped)?;
        arguments.words.first().map(String::as_str)
    }

    /// The options that a rerun passes on as they are.
    pub fn other_options(&self) -> Option<Options> {
        Some(self.options.as_ref()?.only(table::is_other))
    }
}

pub fn as_accounted(text: &str) -> String {
    text.replace('"', "`")
}

/// `path`, and each relative path that it may have been typed as. The longest comes first.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    let after_slashes = path.match_indices('/').map(|(place, _)| &path[place + 1..]);

    std::iter::once(path)
        .chain(after_slashes)
        .filter(|ending| !ending.is_empty())
}
