use super::*;
use crate::{
    model::{
        Change, CommandLine, JobState, Objection, Rerun, ScriptChoice, SubmitCommands, TaskMask,
        TaskSet,
    },
    source::scheduler::{
        sge::{
            record::Record,
            resubmit::{AccountingNotes, Original, Qsub, SavedJobs, new_id},
        },
        words,
    },
};

/// An array of the tasks 1-28:3, submitted with nearly every option.
fn original() -> Original {
    original_in(&text("qstat-j-options.xml"))
}

fn original_in(document: &str) -> Original {
    Original::of(&Record::all(document).next().unwrap()).unwrap()
}

/// The line for some `tasks`, from a stored `script`.
fn line(tasks: &str, script: &str) -> Result<CommandLine, Objection> {
    let original = Original {
        stored: Some(script.to_owned()),
        ..original()
    };
    let rerun = Rerun {
        change: Change::default(),
        tasks: TaskSet::parse(tasks),
        directory: "/tmp".to_owned(),
        script: ScriptChoice::Stored,
        arguments: vec!["a b".to_owned()],
        options: vec!["-v".to_owned(), "TOKEN".to_owned()],
        dependencies: original.dependencies.clone(),
    };

    let commands = Qsub::new(original, None, lab_counting()).commands(&rerun);
    commands.map(|mut commands| commands.remove(0).line)
}

#[track_caller]
fn assert_has(tasks: &str, script: &str, parts: &[&str]) {
    let line = line(tasks, script).unwrap();

    for part in parts {
        assert!(line.as_str().contains(part), "{part} in {line:?}");
    }
}

fn job_of(user: &str, number: u64) -> Job {
    Job {
        number,
        user: user.into(),
        ..Job::default()
    }
}

#[test]
fn a_record_gives_back_its_options_and_its_exact_arguments() {
    let original = original();

    assert_eq!(
        words::join(&original.options.words),
        "-S /bin/bash -i /dev/null -o 'node01:a,b $JOB_ID.log' -e 'err dir/' -A acct -ac k=v,k2 \
         -m bea -M a@b,c -masterq all.q -p -5 -js 3 -R y -notify -r y -binding env striding:2:2 \
         -soft -l hostname=node01 -q all.q -hard -v FROMSCRIPT,TOKEN"
    );
    assert_eq!(original.arguments.words, ["a b", "", "$(x);\"<&", "n\nl"]);
    assert_eq!(original.program.path(), Some("/tmp/sge x/r.sh"));
    assert_eq!(
        [original.options.doubt, original.arguments.doubt],
        [None, None]
    );
}

#[test]
fn tasks_in_a_row_take_one_qsub_from_where_the_old_one_ran() {
    assert_eq!(
        line("4,7,10", "echo 'hi'\n").unwrap().as_str(),
        "cd '/tmp/sge x' && printf %s 'echo '\\''hi'\\''\n' | qsub -terse -wd /tmp -N sge_all \
         -q all.q,gpu.q@gpu01 -tc 2 -pe smp 2-4 -l 'mem_free=10M,h_rt=100,h_vmem=1G,gpu=1,arch=lx*' \
         -t 4-10:3 -hold_jid 5 -v TOKEN -- 'a b'"
    );
}

#[test]
fn scattered_tasks_are_cut_out_of_a_held_range() {
    let parts = [
        " -t 4-19:3 -h -ac hpctop_tasks=4+10+19 ",
        "qdel $job.7 $job.13 $job.16 && qrls $job && echo $job",
    ];

    assert_has("4,10,19", "true", &parts);
}

#[test]
fn a_script_that_uses_the_arrays_ends_keeps_them() {
    let parts = [" -t 1-28:3 -h ", "qdel $job.1-25:3 &&"];

    assert_has("28", "echo $SGE_TASK_LAST", &parts);
}

#[test]
fn tasks_outside_the_old_range_get_a_range_of_their_own() {
    assert_has("30-40:5", "true", &[" -t 30-40:5 -hold_jid"]);
    assert_has("2,5", "true", &[" -t 2-5 -h ", "qdel $job.3-4 &&"]);

    for tasks in ["0", "1-4000000000", "1,4000000000"] {
        assert!(line(tasks, "true").is_err(), "{tasks}");
    }
}

#[test]
fn a_command_that_is_too_long_is_refused_with_the_limit() {
    let squares: Vec<_> = (1..30_000_u32)
        .map(|n| (7 * n + n * n % 5).to_string())
        .collect();
    let objection = line(&squares.join(","), "true").unwrap_err();

    assert!(objection.reason.contains("the limit is 119 KiB"));
}

#[test]
fn a_rerun_of_a_rerun_has_only_the_tasks_that_it_kept() {
    let marked = text("qstat-j-options.xml")
        .replace(">k</VA_variable>", ">hpctop_tasks</VA_variable>")
        .replace(">v</VA_value>", ">4+10</VA_value>");
    let original = original_in(&marked);

    assert_eq!(original.tasks, TaskSet::parse("4,10"));
    assert!(words::join(&original.options.words).contains(" -ac k2 "));
}

#[test]
fn a_variables_value_is_passed_on_and_never_shown() {
    let line = line("4", "true").unwrap();

    assert_eq!(line.variables().assignments()[1], "TOKEN=hidden value");
    assert!(!format!("{line:?} {:?}", original()).contains("hidden"));
}

#[test]
fn only_my_jobs_are_saved_and_a_later_one_does_not_pass_for_an_earlier() {
    let document = text("qstat-j-options.xml");
    let job = job_of("labuser1", 58);
    let mut saved = SavedJobs::default();

    assert!(saved.learn(&document, "labuser2").is_empty());
    assert!(saved.original_of(&job).is_none());

    assert_eq!(saved.learn(&document, "labuser1"), [58]);
    assert!(saved.original_of(&job).is_some());

    let earlier = Job {
        submitted: Some(1),
        state: JobState::Failed,
        ..job
    };
    assert!(saved.original_of(&earlier).is_none());
}

#[test]
fn the_requeue_of_one_task_does_not_disown_the_others() {
    let document = |time: u32| {
        format!(
            "<JB_job_number>7</JB_job_number><JB_owner>ana</JB_owner>\
             <JB_submission_time>{time}</JB_submission_time>"
        )
    };
    let task = |state| Job {
        started: Some(1_700_000_010),
        state,
        ..job_of("ana", 7)
    };

    let mut seen_afterwards = SavedJobs::default();
    seen_afterwards.learn(&document(1_700_000_500), "ana");
    assert!(
        seen_afterwards
            .original_of(&task(JobState::Running))
            .is_some()
    );
    assert!(
        seen_afterwards
            .original_of(&task(JobState::Failed))
            .is_none()
    );

    let mut seen_before = SavedJobs::default();
    seen_before.learn(&document(1_700_000_000), "ana");
    seen_before.learn(&document(1_700_000_500), "ana");
    assert!(seen_before.original_of(&task(JobState::Failed)).is_some());
}

#[test]
fn a_later_answer_of_accounting_adds_to_an_arrays_range() {
    let record = |task: u32| format!("\n=====\nowner ana\njobnumber 7\ntaskid {task}\n");
    let mut notes = AccountingNotes::default();

    notes.learn(&[2, 4, 8].map(record).concat(), "ana");
    notes.learn(&record(14), "ana");

    let original = notes.of(&job_of("ana", 7)).unwrap().original();
    assert_eq!(original.range.unwrap().to_string(), "2-14:2");
}

#[test]
fn tasks_that_an_array_has_skipped_count_for_its_range_but_do_not_run_again() {
    let guess = |started: &[u32]| {
        let record = |task| format!("\n=====\nowner ana\njobnumber 7\ntaskid {task}\n");
        let mut notes = AccountingNotes::default();
        notes.learn(&started.iter().map(record).collect::<String>(), "ana");

        let note = notes.of(&job_of("ana", 7)).unwrap();
        let mut original = note.original();
        note.guess_tasks(
            &mut original,
            &TaskMask::of(&TaskSet::parse("1-6").unwrap()),
        );

        assert_eq!(original.range.unwrap().to_string(), "1-6");
        original
            .tasks
            .map(|tasks| TaskMask::of(&tasks).tasks().collect::<Vec<_>>())
    };

    assert_eq!(guess(&[2, 3, 5]), Some(vec![2, 3, 5]));
    assert_eq!(guess(&[1, 2, 3]), None);
}

#[test]
fn accounting_tells_a_shell_that_waited_by_its_name() {
    let mut notes = AccountingNotes::default();
    notes.learn("\n=====\nowner ana\njobname QRLOGIN\njobnumber 7\n", "ana");

    let original = notes.of(&job_of("ana", 7)).unwrap().original();
    assert_eq!(original.program, accounted("category -I y").program);
    assert_ne!(original.program, accounted("category -q all.q").program);
}

#[test]
fn univas_command_line_of_a_rerun_gives_its_tasks_and_loses_their_note() {
    let mut original = accounted("category -l h_rt=60\ncwd /runs");
    let command = "qsub -terse -t 2-8:2 -h -ac hpctop_tasks=2+8 -j y job.sh";
    original.add_command_line(command, &["job.sh".to_owned()]);

    assert_eq!(original.tasks, TaskSet::parse("2,8"));
    assert_eq!(original.options.words, ["-j", "y"]);
}

/// What accounting tells of the tasks 2, 6 and 8 of job 7, whose records have these `fields`.
fn accounted(fields: &str) -> Original {
    let record =
        |task| format!("\n=====\nowner ana\njobname sweep\njobnumber 7\ntaskid {task}\n{fields}");
    let mut notes = AccountingNotes::default();

    notes.learn(&[2, 6, 8].map(record).concat(), "ana");
    notes.of(&job_of("ana", 7)).unwrap().original()
}

#[test]
fn accounting_gives_the_request_and_leaves_the_arguments_in_doubt() {
    let original = accounted(
        "account lab\ncategory -U staff -q all.q -masterq all.q -l h_rt=60,h_vmem=1G \
         -soft -l hostname=node01 -pe smp 2,3",
    );
    let request = original.request.to_model(&lab_counting()).resources;

    assert_eq!((request.time, request.memory), (Some(60), Some(2 << 30)));
    assert_eq!(original.range.unwrap().to_string(), "2-8:2");
    assert_eq!(
        original.options.words.join(" "),
        "-masterq all.q -A lab -soft -l hostname=node01 -hard"
    );
    assert!(original.arguments.doubt.is_some() && original.directory.is_none());
    assert!(accounted("").options.doubt.is_some());
}

#[test]
fn univas_command_line_gives_the_script_and_the_other_options() {
    let mut original = accounted("category -l h_rt=60\ncwd /runs");
    let command = "qsub -cwd -l h_rt=60 -o logs/ -j y -t 2-20:2 -tc 3 -pe smp 2 job.sh a b";
    original.add_command_line(command, &["job.sh".to_owned()]);

    assert_eq!(original.program.path(), Some("/runs/job.sh"));
    assert_eq!(original.options.words.join(" "), "-o logs/ -j y");
    assert_eq!(original.tasks, TaskSet::parse("2-20:2"));
    assert_eq!(original.request.throttle, Some(3));
    assert_eq!(original.arguments.words, ["a", "b"]);
    assert!(original.arguments.doubt.is_some());
}

#[test]
fn only_a_whole_id_is_the_new_job() {
    for line in ["16", "16.1-20:1"] {
        assert_eq!(new_id(line).as_deref(), Some("16"));
    }
    for line in ["", "3.5", "1. Welcome: all", "modified hold of job 16"] {
        assert_eq!(new_id(line), None, "{line}");
    }
}
