//! What cannot be recovered of a submission, and what will differ.

use super::{dependencies::Dependencies, findings::Findings, options::Options, table};
use crate::model::FileState;

const ENVIRONMENT: &str = "The environment of the shell that submitted it, with its loaded modules, \
    is not recovered. The new job gets that of a fresh login.";
const OPTIONS_ARE_REBUILT: &str = "Its sbatch command is not recorded, so the options are rebuilt \
    from the job's record. That lacks a few, such as --export and --signal.";
const OPTIONS_ARE_LOST: &str = "Its sbatch command is not recorded. Only its name, queue, account \
    and time limit are known, and the script's #SBATCH lines give the rest.";
const ARGUMENTS_ARE_LOST: &str = "Its arguments, if it had any, are not recorded.";
const WRAPPED: &str = "It was submitted with --wrap, so its one argument is the command to run.";
const HELD: &str = "It was submitted with --hold, so the new job is held too.";
const CHDIR: &str = "It was submitted with --chdir from a directory that is not recorded. The new \
    job is submitted from the one that it runs in, where its script was looked for too.";
const OVERRIDDEN: &str =
    "The request that is shown overrides the #SBATCH lines of the edited file.";
const ALTERNATIVES: &str = "Its dependencies are dropped, as one of those alternatives was met.";
const NAME: &str = "Its name holds bytes that are not UTF-8, which the new job's name lacks.";

impl Findings<'_> {
    pub fn caveats(&self, asked: &Options) -> Vec<String> {
        let line = self.invocation.options.as_ref();

        let exports = asked.get("--export").map(str::to_uppercase);
        let inherits = !matches!(exports.as_deref(), Some("NONE" | "NIL"));

        let dependencies = Dependencies::parse(asked.get("--dependency").unwrap_or_default());
        let has_met_one = dependencies.are_alternatives && self.job.started.is_some();

        let is_start_lost =
            line.is_some_and(|line| line.has("--chdir")) && self.submit_directory.is_none();

        let candidates = [
            (self.invocation.is_wrapped, WRAPPED),
            (line.is_some_and(|line| line.has("--hold")), HELD),
            (self.overrides_file(), OVERRIDDEN),
            (has_met_one, ALTERNATIVES),
            (is_start_lost, CHDIR),
            (self.invocation.arguments.is_none(), ARGUMENTS_ARE_LOST),
            (
                line.is_none() && self.remembered.is_some(),
                OPTIONS_ARE_REBUILT,
            ),
            (
                line.is_none() && self.remembered.is_none(),
                OPTIONS_ARE_LOST,
            ),
            (self.job.name.contains(char::REPLACEMENT_CHARACTER), NAME),
            (inherits, ENVIRONMENT),
        ];

        let own = candidates.into_iter().filter(|(applies, _)| *applies);
        let own = own.map(|(_, caveat)| caveat.to_owned());
        self.seen.caveats.iter().cloned().chain(own).collect()
    }

    pub fn has_file_changed(&self) -> bool {
        let file = self.seen.script.file.as_ref();
        file.is_some_and(|file| file.state == FileState::Changed)
    }

    /// Whether the user may have edited the request in the file, and expect that to count.
    fn overrides_file(&self) -> bool {
        let now = self.file_directives().only(table::is_of_request);
        let before = match self.stored {
            Some(_) => self.directives(),
            // All that is known is that the file was touched.
            None => Options::default(),
        };

        self.has_file_changed() && now.beyond(&before).names().next().is_some()
    }
}

/// False only for a shell script in which nothing names an argument.
pub fn may_read_arguments(script: &str) -> bool {
    let first_line = script.lines().next().unwrap_or_default();
    let is_shell = first_line.split(' ').any(|word| word.ends_with("sh"));

    let names_one = script.split('$').skip(1).any(|after| {
        let name = after.strip_prefix('{').unwrap_or(after);
        name.starts_with(|c| matches!(c, '1'..='9' | '@' | '*' | '#' | '!'))
    });
    let signs = ["getopts", "shift", "argv", "ARGV"];

    !is_shell || names_one || signs.iter().any(|sign| script.contains(sign))
}
