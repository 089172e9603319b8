//! Which script a rerun runs.

use super::RerunFacts;
use crate::model::{Field, FileState, Note, Objection, ScriptChoice, ScriptFile, Typed};

const STORED: &str = "stored";
const FILE: &str = "file";

impl RerunFacts {
    /// The words for the scripts that there are. The user may also give a path.
    pub fn script_choices(&self) -> Vec<&'static str> {
        let stored = self.submission.script.is_stored.then_some(STORED);
        let file = self.existing_file().map(|_| FILE);

        stored.into_iter().chain(file).collect()
    }

    /// The stored copy, unless the file is the same. A job that runs the file can be told by it.
    pub(super) fn usual_script(&self) -> Option<&'static str> {
        let is_stored = self.submission.script.is_stored;

        match self.existing_file() {
            Some(file) if file.state == FileState::Unchanged || !is_stored => Some(FILE),
            _ => is_stored.then_some(STORED),
        }
    }

    fn existing_file(&self) -> Option<&ScriptFile> {
        let file = self.submission.script.file.as_ref();
        file.filter(|file| file.state != FileState::Missing)
    }

    pub(super) fn read_script(&self, typed: &Typed) -> Result<ScriptChoice, Objection> {
        let script = &self.submission.script;
        let given = typed.filled(Field::Script).or(self.usual_script());

        let reason = match (given, &script.file) {
            (Some(STORED), _) if script.is_stored => return Ok(ScriptChoice::Stored),
            (Some(STORED), _) => "the scheduler has no stored copy".to_owned(),

            (Some(FILE) | None, Some(file)) if file.state == FileState::Missing => {
                format!("{} is missing, so give the path of another", file.path)
            }
            (Some(FILE) | None, Some(file)) => return Ok(ScriptChoice::File(file.path.clone())),
            (Some(FILE), None) => "it came from no file, or its path is lost".to_owned(),
            (None, None) => {
                "the scheduler has kept neither a copy nor a path, so give the path".to_owned()
            }

            (Some(path), _) if path.contains('\0') => "it cannot hold a NUL character".to_owned(),
            (Some(path), _) if path.starts_with('~') => {
                "write its path without ~, which is not expanded".to_owned()
            }
            // The submit command would take it for an option.
            (Some(path), _) if path.starts_with('-') => {
                return Ok(ScriptChoice::File(format!("./{path}")));
            }
            (Some(path), _) => return Ok(ScriptChoice::File(path.to_owned())),
        };
        Err(Objection::to(Field::Script, reason))
    }

    /// Where the script comes from.
    pub(super) fn script_note(&self, choice: &ScriptChoice) -> Note {
        let file = self.submission.script.file.as_ref();

        match choice {
            ScriptChoice::Stored => stored_note(file),
            ScriptChoice::File(path) => {
                let recorded = file.filter(|file| file.path == *path);
                file_note(path, recorded.map(|file| file.state))
            }
        }
    }
}

fn stored_note(file: Option<&ScriptFile>) -> Note {
    const SOURCE: &str = "The script is the scheduler's stored copy";

    let Some(ScriptFile { path, state }) = file else {
        return Note::Info(format!("{SOURCE}."));
    };
    match state {
        FileState::Unchanged => Note::Info(format!("{SOURCE} of {path}.")),
        FileState::Missing => Note::Info(format!("{SOURCE}, as {path} is missing.")),
        FileState::Changed => Note::Warning(format!(
            "{SOURCE}. {path} has changed since; choose the script `{FILE}` to run that."
        )),
    }
}

/// `state` is `None` for a file that the user has named.
fn file_note(path: &str, state: Option<FileState>) -> Note {
    let source = format!("The script is the file {path}");

    match state {
        Some(FileState::Unchanged) => Note::Info(format!("{source}, which has not changed.")),
        Some(FileState::Changed) => Note::Warning(format!(
            "{source} as it is now. It has changed since the job was submitted."
        )),
        Some(FileState::Missing) | None => Note::Info(format!("{source} as it is now.")),
    }
}
