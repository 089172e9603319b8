//! From what is known of a job and what the user has typed, to the commands that run it again.
//!
//! The form and the subcommand both come here, so they cannot differ.

mod mend;
mod script;
mod tasks;

pub use tasks::check_tasks;

use super::{
    Awaited, Change, Dependency, Field, Limits, Note, Objection, PastRun, Rerun, Submission,
    SubmitCommand, TaskSet, Typed, Words, past_run::Fate, values,
};

/// All that a rerun is worked out from.
#[derive(Debug, Clone, PartialEq)]
pub struct RerunFacts {
    pub submission: Submission,
    pub past: PastRun,
    /// One for each of the submission's dependencies.
    pub awaited: Vec<Awaited>,
    /// The tasks that the user's id names. `None` if it names the whole job or array.
    pub named: Option<TaskSet>,
    pub limits: Limits,
}

/// A rerun as it stands with what has been typed so far.
#[derive(Debug, Clone, PartialEq)]
pub struct Draft {
    /// The warnings come first.
    pub notes: Vec<Note>,
    /// The recorded words that may be wrong, and that the user has not given.
    pub doubts: Vec<Objection>,
    pub plan: Result<RerunPlan, Objection>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RerunPlan {
    pub rerun: Rerun,
    pub commands: Vec<SubmitCommand>,
}

impl RerunFacts {
    /// Those that this job has, in the order to show them.
    pub fn fields(&self) -> Vec<Field> {
        Self::fields_of(self.is_array())
    }

    /// As [`Self::fields`], before the facts are in.
    pub fn fields_of(is_array: bool) -> Vec<Field> {
        let mut fields = Vec::new();
        if is_array {
            fields.extend([Field::Tasks, Field::Throttle]);
        }

        fields.extend(Field::RESOURCES);
        fields.extend([
            Field::Name,
            Field::Script,
            Field::Arguments,
            Field::Options,
            Field::Directory,
        ]);
        fields
    }

    /// What a field is if the user does not give it.
    pub fn present(&self, field: Field) -> String {
        let submission = &self.submission;

        match field {
            Field::Tasks => self.scope().to_short_set().to_string(),
            Field::Script => self.usual_script().unwrap_or_default().to_owned(),
            Field::Arguments => values::join_words(&submission.arguments.words),
            Field::Options => values::join_words(&submission.options.words),
            Field::Directory => submission.directory.clone().unwrap_or_default(),
            _ => submission.request.text(field),
        }
    }

    /// What to change so that it succeeds: more of what it ran out of, and only the tasks that did
    /// not complete.
    pub fn proposal(&self) -> Typed {
        let mut typed = Typed::default();

        if let Some(tasks) = self.proposed_tasks() {
            typed.set(Field::Tasks, tasks);
        }
        self.propose_mends(&mut typed);
        typed
    }

    pub fn draft(&self, typed: &Typed) -> Draft {
        let request = &self.submission.request;
        let change = typed.change(request);
        let tasks = self.read_tasks(typed);
        let script = self.read_script(typed);

        let mut notes = Vec::new();
        if let (Ok(change), Ok(tasks)) = (&change, &tasks) {
            notes.extend(self.mend_notes(change, tasks.as_ref()));
        }
        if let Ok(change) = &change {
            notes.extend(self.limits.warnings(request, change));
        }
        if let Ok(tasks) = &tasks {
            notes.extend(self.task_notes(tasks.as_ref()));
        }
        if let Ok(script) = &script {
            notes.push(self.script_note(script));
        }
        notes.extend(self.dependency_notes());
        notes.extend(self.submission.caveats.iter().cloned().map(Note::Info));
        notes.sort_by_key(|note| !note.is_warning());

        let plan = tasks.and_then(|tasks| {
            let rerun = Rerun {
                change: self.checked(change?)?,
                tasks,
                directory: self.read_directory(typed)?,
                script: script?,
                arguments: read_words(typed, Field::Arguments, &self.submission.arguments)?,
                options: read_words(typed, Field::Options, &self.submission.options)?,
                dependencies: self.live_dependencies(),
            };
            let commands = self.submission.writer.commands(&rerun)?;

            Ok(RerunPlan { rerun, commands })
        });

        Draft {
            notes,
            doubts: self.doubts(typed),
            plan,
        }
    }

    /// What is lost of the job and must be given, of which a draft's plan names only the first.
    pub fn gaps(&self, typed: &Typed) -> Vec<Objection> {
        let directory = self.read_directory(typed).err();
        let script = self.read_script(typed).err();

        directory.into_iter().chain(script).collect()
    }

    fn checked(&self, change: Change) -> Result<Change, Objection> {
        self.limits.check(&self.submission.request, &change)?;
        Ok(change)
    }

    fn doubts(&self, typed: &Typed) -> Vec<Objection> {
        let recorded = [
            (Field::Arguments, &self.submission.arguments),
            (Field::Options, &self.submission.options),
        ];

        recorded
            .into_iter()
            .filter(|(field, _)| typed.get(*field).is_none())
            .filter_map(|(field, words)| Some(Objection::to(field, words.doubt.as_ref()?)))
            .collect()
    }

    fn read_directory(&self, typed: &Typed) -> Result<String, Objection> {
        let recorded = self.submission.directory.as_deref();

        let reason = match typed.filled(Field::Directory).or(recorded) {
            Some(path) if path.starts_with('/') && !path.contains('\0') => {
                return Ok(path.to_owned());
            }
            Some(_) => "write its whole path, starting with /",
            None => "the one that it ran in is lost or gone, so give one",
        };
        Err(Objection::to(Field::Directory, reason))
    }

    fn live_dependencies(&self) -> Vec<Dependency> {
        let awaited = self.awaited.iter();

        awaited
            .filter(|awaited| awaited.fate == Fate::Live)
            .map(|awaited| awaited.dependency.clone())
            .collect()
    }

    fn dependency_notes(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        let mut live = Vec::new();
        let mut over = Vec::new();

        for Awaited { dependency, fate } in &self.awaited {
            let id = dependency.id.as_str();
            match fate {
                Fate::Live if id.is_empty() => {}
                Fate::Live => live.push(id),
                Fate::Over => over.push(id),
                Fate::Failed(ending) => notes.push(Note::Warning(format!(
                    "Its dependency on {id} is dropped, although that job had to succeed and did \
                     not ({ending})."
                ))),
            }
        }

        match over.as_slice() {
            [] => {}
            [id] => notes.push(Note::Info(format!(
                "Its dependency on {id} is dropped, as that job is over."
            ))),
            ids => notes.push(Note::Info(format!(
                "Its dependencies on {} are dropped, as those jobs are over.",
                ids.join(", ")
            ))),
        }
        if !live.is_empty() {
            notes.push(Note::Info(format!(
                "It still waits for {}.",
                live.join(", ")
            )));
        }
        notes
    }
}

/// A blank field means no words.
fn read_words(typed: &Typed, field: Field, recorded: &Words) -> Result<Vec<String>, Objection> {
    match typed.get(field) {
        Some(line) => values::split_words(line).map_err(|why| Objection::to(field, why)),
        None => Ok(recorded.words.clone()),
    }
}

#[cfg(test)]
mod tests;
