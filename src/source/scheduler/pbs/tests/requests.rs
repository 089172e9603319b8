//! The commands of a rerun and of a change, from small records.

use super::*;
use crate::{
    model::{Change, Field, Objection, Rerun, Resources, ScriptChoice, Submission, TaskSet},
    source::scheduler::{
        pbs::{
            actions, jobs, modify,
            record::Record,
            request::Site,
            resubmit::{self, Original},
        },
        script_file::Seen,
    },
};
use Flavour::{OpenPbs, Torque};

const GIGABYTE: u64 = 1 << 30;

fn site(flavour: Flavour) -> Site<'static> {
    Site {
        flavour,
        gpu_resource: "ngpus",
    }
}

fn asking(resources: Resources) -> Change {
    Change {
        resources,
        ..Change::default()
    }
}

fn cpus_and_memory(cpus: u32, gigabytes: u64) -> Change {
    asking(Resources {
        cpus: Some(cpus),
        memory: Some(gigabytes * GIGABYTE),
        ..Resources::default()
    })
}

fn changing(
    flavour: Flavour,
    id: &str,
    listing: &str,
    change: &Change,
) -> Result<Vec<String>, Objection> {
    let entries = modify::entries(listing.as_bytes(), Format::Text, site(flavour));
    let waiting = modify::waiting_job(&actions::target(id).unwrap(), &entries).unwrap();

    let lines = waiting.writer.commands(change)?;
    Ok(lines.iter().map(|line| line.as_str().to_owned()).collect())
}

fn submission(flavour: Flavour, id: &str, attributes: &[&str], script: &str) -> Submission {
    let text = record(id, "F", attributes);
    let record = Record::from_text(&text);

    let original = Original {
        site: site(flavour),
        whole: &jobs::job(&record, flavour, "ngpus").unwrap(),
        record: &record,
        requested: &record,
        recorded: &resubmit::split(&record, &["job.sh".to_owned()]),
        entrance: None,
    };
    let seen = Seen {
        text: Some(script.to_owned()),
        ..Seen::default()
    };
    original.into_submission(seen).unwrap()
}

fn rerunning(submission: &Submission, tasks: Option<&str>) -> Result<Vec<String>, Objection> {
    let commands = submission.writer.commands(&Rerun {
        change: Change::default(),
        tasks: tasks.and_then(TaskSet::parse),
        directory: "/d".to_owned(),
        script: ScriptChoice::File("job.sh".to_owned()),
        arguments: submission.arguments.words.clone(),
        options: submission.options.words.clone(),
        dependencies: Vec::new(),
    })?;

    let lines = commands.iter().map(|command| command.line.as_str());
    Ok(lines.map(|line| line.replace("cd /d && ", "")).collect())
}

#[test]
fn an_amount_keeps_the_form_that_it_was_asked_in() {
    let cases: [(_, &[&str], _); 5] = [
        (Torque, &[], "-l nodes=1:ppn=4 -l mem=8gb"),
        (
            Torque,
            &["nodes = 2:fast", "mem = 1gb"],
            "-l nodes=2:fast:ppn=2 -l mem=16gb",
        ),
        (
            Torque,
            &["ncpus = 2", "pvmem = 1gb"],
            "-l ncpus=4 -l pvmem=2gb",
        ),
        (
            OpenPbs,
            &["select = ncpus=1:host=a+host=b:ncpus=1"],
            "-l select=ncpus=2:host=a:mem=8gb+host=b:ncpus=2:mem=8gb",
        ),
        (
            OpenPbs,
            &["nodes = 2:ppn=1", "ncpus = 2", "select = 2:ncpus=1"],
            "-l nodes=2:ppn=2 -l mem=16gb",
        ),
    ];

    for (flavour, resources, wanted) in cases {
        let attributes: Vec<_> = resources
            .iter()
            .map(|it| format!("Resource_List.{it}"))
            .collect();
        let attributes: Vec<_> = attributes.iter().map(String::as_str).collect();
        let listing = record("7.s", "Q", &attributes);

        let lines = changing(flavour, "7.s", &listing, &cpus_and_memory(4, 8)).unwrap();
        assert_eq!(lines, [format!("qalter {wanted} 7.s")]);
    }
}

#[test]
fn an_amount_that_has_no_one_place_is_refused() {
    for (attribute, field) in [
        ("Resource_List.nodes = 1:ppn=2+1:ppn=8", Field::Cpus),
        ("Resource_List.nodes = 3:ppn=2", Field::Cpus),
        ("Resource_List.procs = 64", Field::Memory),
        ("L_Request = -L tasks=1:lprocs=14", Field::Cpus),
    ] {
        let listing = record("7.s", "Q", &[attribute]);
        let objection = changing(Torque, "7.s", &listing, &cpus_and_memory(4, 8)).unwrap_err();

        assert_eq!(objection.field, Some(field), "{attribute}");
    }
}

#[test]
fn what_falls_is_set_before_a_move_and_what_rises_after_it() {
    let attributes = [
        "Resource_List.walltime = 02:00:00",
        "Resource_List.mem = 1gb",
    ];
    let change = asking(Resources {
        time: Some(3600),
        memory: Some(8 * GIGABYTE),
        queue: Some("big".into()),
        ..Resources::default()
    });

    let listing = record("7.s", "Q", &attributes);
    assert_eq!(
        changing(Torque, "7.s", &listing, &change).unwrap(),
        [
            "qalter -l walltime=1:00:00 7.s",
            "qhold 7.s",
            "qmove big 7.s",
            "qalter -l mem=8gb 7.s",
            "qrls 7.s"
        ]
    );

    let held = record("7.s", "H", &["Hold_Types = u"]);
    let lines = changing(Torque, "7.s", &held, &change).unwrap();
    assert!(lines.iter().all(|line| !line.starts_with("qrls")));
}

#[test]
fn torques_throttle_is_set_only_where_it_can_be_read_back() {
    let listing = [
        record("7[1].s", "C", &["exit_status = 0"]),
        record("7[2].s", "R", &[]),
        record("7[3].s", "R", &[]),
        record("7[4].s", "H", &["Hold_Types = l"]),
        record("7[5].s", "H", &["Hold_Types = l"]),
    ];
    let throttling = |throttle| {
        let change = Change {
            throttle: Some(throttle),
            ..Change::default()
        };
        changing(Torque, "7[].s", &listing.concat(), &change)
    };

    assert_eq!(throttling(3).unwrap(), ["qalter -t %3 '7[].s'"]);
    assert!([0, 1, 4].into_iter().all(|it| throttling(it).is_err()));
}

#[test]
fn a_rerun_repeats_the_options_that_it_does_not_set_itself() {
    let attributes = [
        "Job_Name = fit",
        "queue = short",
        "Resource_List.walltime = 02:00:00",
        "job_arguments = -x 'a b'",
        "submit_args = -h -z -lwalltime=60,cput=9 -W depend=afterok:1,afterany:2,umask=7 \
         job.sh -F -x 'a b' -m e",
    ];
    let submission = submission(Torque, "7.s", &attributes, "");

    assert_eq!(submission.arguments.words, ["-x", "a b"]);
    assert_eq!(submission.dependencies.len(), 2);
    assert_eq!(
        (&submission.arguments.doubt, &submission.options.doubt),
        (&None, &None)
    );
    assert_eq!(
        rerunning(&submission, None).unwrap(),
        [
            r"qsub -N fit -q short -l walltime=2:00:00 -l cput=9 -W umask=7 -m e -F '-x '\''a b'\''' job.sh"
        ]
    );
}

#[test]
fn variables_are_in_doubt_unless_the_environment_bears_them_out() {
    let doubt = |options: &str, variables: &str| {
        let line = format!("Submit_arguments = {options} job.sh");
        let variables = format!("Variable_List = {variables}");

        submission(OpenPbs, "7.s", &[&line, &variables], "")
            .options
            .doubt
    };

    assert_eq!(doubt(r#"-v A=1,B="b c, d""#, r"A=1,B=b c\, d"), None);
    assert!(doubt("-v A=x -V", "A=x -V").is_some());

    let inherited = doubt("-v TOKEN", "TOKEN=secret").unwrap();
    assert!(inherited.contains("TOKEN") && !inherited.contains("secret"));
}

#[test]
fn an_openpbs_rerun_asks_in_the_style_of_its_script() {
    let attributes = [
        "Resource_List.ncpus = 2",
        "Resource_List.select = 1:ncpus=2",
        "Resource_List.place = pack",
    ];
    let line = |script| rerunning(&submission(OpenPbs, "7.s", &attributes, script), None);

    assert_eq!(
        line("#PBS -l ncpus=2").unwrap(),
        ["qsub -f -l ncpus=2 job.sh"]
    );
    assert_eq!(
        line("#!/bin/sh\n\n#PBS -lplace=pack").unwrap(),
        ["qsub -f -l select=1:ncpus=2 job.sh"]
    );
}

#[test]
fn tasks_are_split_into_what_one_array_can_hold_up_to_a_limit() {
    let torque = submission(Torque, "7[].s", &["job_array_request = 1-9999%5"], "");
    let attributes = [
        "array_indices_submitted = 1-9999",
        "Resource_List.select = 1",
    ];
    let openpbs = submission(OpenPbs, "7[].s", &attributes, "");

    assert_eq!(
        rerunning(&torque, Some("1-5:2,6")).unwrap(),
        ["qsub -t 1,3,5-6%5 job.sh"]
    );
    assert_eq!(
        rerunning(&openpbs, Some("1,4,7,9-12,20")).unwrap(),
        ["1-7:3", "9-12", "20-21:2"].map(|range| format!("qsub -f -l select=1 -J {range} job.sh"))
    );

    let lines = rerunning(&torque, Some("1-9999:2")).unwrap();
    let commas: usize = lines.iter().map(|line| line.matches(',').count()).sum();
    assert_eq!(commas + lines.len(), 5000);

    let objection = rerunning(&openpbs, Some("1-9999:4,2-9999:4")).unwrap_err();
    assert!(objection.reason.contains("100 is the limit"));
}

#[test]
fn only_an_id_with_its_server_is_a_new_job() {
    assert_eq!(resubmit::new_id("7[].pbs01").as_deref(), Some("7[].pbs01"));

    for line in ["2026", "3.5", "Welcome", ""] {
        assert_eq!(resubmit::new_id(line), None);
    }
}

#[test]
fn torque_may_leave_the_server_out_of_a_new_id() {
    for id in ["7", "7[]", "7.torque1"] {
        assert_eq!(resubmit::new_torque_id(id).as_deref(), Some(id));
    }
    for line in ["3.5", "Welcome", ""] {
        assert_eq!(resubmit::new_torque_id(line), None);
    }
}

#[test]
fn a_variable_that_the_script_took_from_the_old_shell_is_said_to_be_lost() {
    let warns = |script| {
        let caveats = submission(Torque, "7.s", &[], script).caveats;
        caveats.iter().any(|caveat| caveat.contains("#PBS -v"))
    };

    assert!(warns("#PBS -v A=1,SAMPLE"));
    assert!(!warns("#PBS -v A=1,B=2"));
}
