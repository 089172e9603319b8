//! What TORQUE's and OpenPBS's records become on the way to a rerun or a change.

use hpctop::{
    model::{Change, Rerun, Resources, ScriptChoice},
    source::scheduler::{
        pbs::{
            Flavour, actions, jobs, modify,
            record::Format,
            request::Site,
            resubmit::{self, Original},
        },
        script_file::Seen,
    },
};

/// A capture has many records that are much alike.
const MOST_RECORDS: usize = 8;

pub fn check(bytes: &[u8], format: Format, flavour: Flavour) {
    let site = Site {
        flavour,
        gpu_resource: "ngpus",
    };
    let change = Change {
        resources: Resources {
            memory: Some(u64::MAX),
            cpus: Some(6),
            gpus: Some(0),
            queue: Some("q".into()),
            ..Resources::default()
        },
        ..Change::default()
    };
    let entries = modify::entries(bytes, format, site);

    let mut records = 0..MOST_RECORDS;
    jobs::each_record(bytes, format, |record| {
        let Some(job) = records
            .next()
            .and_then(|_| jobs::job(record, flavour, "ngpus"))
        else {
            return;
        };

        let whole = job.array.as_ref().map_or(&job.id, |array| &array.id);
        if let Some(target) = actions::target(whole)
            && let Ok(waiting) = modify::waiting_job(&target, &entries)
        {
            _ = waiting.writer.commands(&change);
        }

        let original = Original {
            site,
            whole: &job,
            record,
            requested: record,
            recorded: &resubmit::split(record, &[]),
            entrance: None,
        };
        let seen = Seen {
            text: Some(record.get("Variable_List").replace(',', "\n#PBS ")),
            ..Seen::default()
        };
        let submission = original.into_submission(seen).unwrap();

        _ = submission.writer.commands(&Rerun {
            change: change.clone(),
            tasks: None,
            directory: "/d".to_owned(),
            script: ScriptChoice::File("job.sh".to_owned()),
            arguments: submission.arguments.words.clone(),
            options: submission.options.words.clone(),
            dependencies: submission.dependencies.clone(),
        });
    });
}
