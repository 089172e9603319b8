//! From what the user has settled to command lines.

use super::{Dialect, ID, MEGABYTE, Setting, Settings, VALUE, dialect::Spelling};
use crate::{
    model::{
        Change, CommandLine, Dependency, JobRequest, ModifyCommands, Objection, Rerun, Resources,
        ScriptChoice, SubmitCommand, SubmitCommands, Text, units,
    },
    transport::quote,
};

#[derive(Debug)]
pub struct SubmitWriter {
    pub dialect: &'static Dialect,
    /// The old job's.
    pub id: Text,
    pub request: JobRequest,
}

impl SubmitWriter {
    /// The new job's whole request. Of two values for one setting, the later counts.
    fn settings(&self, rerun: &Rerun) -> Settings {
        let mut settings = settings_of(&Change {
            resources: self.request.resources.clone(),
            name: Some(self.request.name.clone()),
            throttle: None,
        });
        settings.extend(settings_of(&rerun.change));

        if let Some(tasks) = &rerun.tasks {
            let value = match rerun.change.throttle.or(self.request.throttle) {
                Some(0) | None => tasks.to_string(),
                Some(throttle) => format!("{tasks}%{throttle}"),
            };
            settings.push((Setting::Tasks, value));
        }

        settings.extend(rerun.dependencies.first().map(dependency_setting));
        settings
    }
}

impl SubmitCommands for SubmitWriter {
    fn commands(&self, rerun: &Rerun) -> Result<Vec<SubmitCommand>, Objection> {
        let mut words = vec![format!("cd {} &&", quote(&rerun.directory))];

        let script = match &rerun.script {
            ScriptChoice::File(path) => quote(path),
            ScriptChoice::Stored => {
                let print = self.dialect.stored_script.unwrap_or_default();
                words.push(format!("{} |", fill(print, &self.id, "")));
                "/dev/stdin".to_owned()
            }
        };

        words.push(self.dialect.submit_tool.to_owned());
        words.extend(spell(self.dialect.options, &self.id, &self.settings(rerun)));
        words.extend(rerun.options.iter().map(|option| quote(option)));
        words.push(script);
        words.extend(rerun.arguments.iter().map(|argument| quote(argument)));

        Ok(vec![SubmitCommand {
            line: CommandLine::new(words.join(" ")),
            tasks: rerun.tasks.clone(),
        }])
    }
}

#[derive(Debug)]
pub struct ModifyWriter {
    pub dialect: &'static Dialect,
    pub id: Text,
}

impl ModifyWriter {
    pub fn wait_for(&self, dependency: &Dependency) -> Vec<CommandLine> {
        self.lines(&vec![dependency_setting(dependency)])
    }

    fn lines(&self, settings: &Settings) -> Vec<CommandLine> {
        let lines = spell(self.dialect.changes, &self.id, settings);
        lines.into_iter().map(CommandLine::new).collect()
    }
}

impl ModifyCommands for ModifyWriter {
    fn commands(&self, change: &Change) -> Result<Vec<CommandLine>, Objection> {
        Ok(self.lines(&settings_of(change)))
    }
}

fn settings_of(change: &Change) -> Settings {
    let Resources {
        time,
        memory,
        cpus,
        gpus,
        queue,
        account,
    } = &change.resources;
    let count = |count: u32| count.to_string();
    let megabytes = |bytes: u64| bytes.div_ceil(MEGABYTE).to_string();

    let values = [
        (Setting::Time, time.map(units::clock)),
        (Setting::Memory, memory.map(megabytes)),
        (Setting::Cpus, cpus.map(count)),
        (Setting::Gpus, gpus.map(count)),
        (Setting::Queue, queue.as_ref().map(Text::to_string)),
        (Setting::Account, account.as_ref().map(Text::to_string)),
        (Setting::Name, change.name.clone()),
        (Setting::Throttle, change.throttle.map(count)),
    ];
    values
        .into_iter()
        .filter_map(|(setting, value)| Some((setting, value?)))
        .collect()
}

fn dependency_setting(dependency: &Dependency) -> (Setting, String) {
    let value = format!("{}:{}", dependency.condition, dependency.id);
    (Setting::Dependency, value)
}

/// The words of each of `spellings` that has a value in `settings`.
fn spell(spellings: &[Spelling], id: &str, settings: &Settings) -> Vec<String> {
    let spell_one = |&(setting, template): &Spelling| {
        let (_, value) = settings.iter().rfind(|(given, _)| *given == setting)?;
        Some(fill(template, id, value))
    };

    spellings.iter().filter_map(spell_one).collect()
}

fn fill(template: &str, id: &str, value: &str) -> String {
    let with_id = template.replace(ID, &quote(id));
    with_id.replace(VALUE, &quote(value))
}
