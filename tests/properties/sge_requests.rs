//! What is read of a Grid Engine job in order to change it or to submit it again.

use hpctop::{
    model::{Change, Job, Rerun, ScriptChoice, SubmitCommands, TaskSet},
    source::scheduler::sge::{
        Cell, actions,
        counting::Environment,
        modify,
        record::Record,
        resubmit::{self, AccountingNotes, Original, Qsub, SavedJobs},
    },
};
use std::sync::Arc;

/// The owner of most jobs in the samples.
const USER: &str = "labuser1";

pub fn check(text: &str, cell: &Cell) {
    let counting = Arc::new(cell.counting(Environment::parse_all(text)));
    let mut originals = accounted(text);

    SavedJobs::default().learn(text, USER);
    for record in Record::all(text) {
        originals.extend(Original::of(&record));
        _ = modify::repointing(&record, 5, &[6], text);

        let targets = Vec::from_iter(actions::target(&record.number.to_string()));
        for job in modify::waiting_jobs(text, &targets, &counting)
            .iter()
            .flatten()
        {
            _ = job.writer.commands(&change());
        }
    }

    for original in originals {
        let rerun = rerun(&original);
        _ = Qsub::new(original, None, (*counting).clone()).commands(&rerun);
    }

    for id in text.lines().filter_map(resubmit::new_id) {
        assert!(id.bytes().all(|byte| byte.is_ascii_digit()), "{id}");
    }
}

/// The first jobs in accounting, each with a line of the text for its command.
fn accounted(text: &str) -> Vec<Original> {
    let mut notes = AccountingNotes::default();
    notes.learn(text, USER);

    let original = |(number, line)| {
        let job = Job {
            number,
            user: USER.into(),
            ..Job::default()
        };

        let mut original = notes.of(&job)?.original();
        original.add_command_line(line, &[]);
        Some(original)
    };
    (1..=3).zip(text.lines()).filter_map(original).collect()
}

fn change() -> Change {
    let mut change = Change::default();
    change.resources.memory = Some(u64::MAX);
    change.resources.gpus = Some(2);
    change
}

fn rerun(original: &Original) -> Rerun {
    Rerun {
        change: change(),
        tasks: TaskSet::parse("1,4,10"),
        directory: "/".to_owned(),
        script: ScriptChoice::File("job.sh".to_owned()),
        arguments: original.arguments.words.clone(),
        options: original.options.words.clone(),
        dependencies: original.dependencies.clone(),
    }
}
