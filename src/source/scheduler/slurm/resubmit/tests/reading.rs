use super::*;

const RECORD: &str = "JobId=7 JobName=n
   Priority=0 Nice=5 Account=(null) QOS=normal
   Requeue=0 Restarts=0 BatchFlag=1
   ReqNodeList=(null) ExcNodeList=c004
   NumNodes=2 NumCPUs=8 NumTasks=4 CPUs/Task=2
   Socks/Node=* NtasksPerN:B:S:C=2:0:*:* CoreSpec=*
   MinCPUsNode=2 MinMemoryCPU=1G MinTmpDiskNode=0
   Features=a&b DelayBoot=00:00:00
   OverSubscribe=NO Contiguous=0 Licenses=(null)
   TresPerNode=gres/gpu:v100:1
   TresPerTask=cpu=2
";

#[test]
fn without_a_command_line_the_options_come_from_the_record() {
    let case = Case {
        record: Some(RECORD),
        directives: "--nice=5",
        ..Case::default()
    };
    let Submission {
        request, options, ..
    } = case.submission();

    assert_eq!(
        options.words.join(" "),
        "--nodes=2 --ntasks=4 --ntasks-per-node=2 --constraint=a&b --exclude=c004 --exclusive \
         --no-requeue"
    );
    assert_eq!(request.resources.cpus, Some(8));
    assert_eq!(request.resources.gpus, Some(2));
    assert_eq!(request.resources.memory, Some(4 * GIB));
    assert_eq!(request.gpu_model, "v100");
}

#[test]
fn what_a_record_shows_of_every_job_is_no_option() {
    let record = "JobId=7 MinMemoryNode=8G OverSubscribe=NO Exclusive=NO \
        MemPerTres=gpu:9 TresPerNode=gres/gpu:1";
    let case = Case {
        record: Some(record),
        ..Case::default()
    };

    assert_eq!(case.command(|_| {}), "--mem=8G --gres=gpu:1 job.sh");
}

#[test]
fn a_name_forges_no_setting_and_the_newest_record_has_the_command_line() {
    let record =
        "JobId=7 JobName=a Nice=9\n   Nice=0\n   SubmitLine=sbatch x Requeue=0\n   WorkDir=/w";
    let mut remembered = Remembered::default();
    remembered.add_record(record, "a Nice=9");

    assert_eq!(remembered.setting("Nice"), "0");
    assert_eq!(remembered.setting("Requeue"), "");
    assert_eq!(remembered.submit_line.unwrap(), "sbatch x Requeue=0");
}

#[test]
fn a_request_that_was_changed_after_submission_counts_as_it_ended() {
    let remembered = Case {
        record: Some("JobId=7 NumTasks=1 CPUs/Task=4 MinMemoryNode=8G"),
        ..submitted("-c 2 job.sh", "--mem=1G")
    };
    let forgotten = Case {
        totals: Some("cpu=4,mem=8G,node=1"),
        ..submitted("-c 2 job.sh", "--mem=1G")
    };

    for case in [remembered, forgotten] {
        assert_eq!(case.command(|_| {}), "--mem=8G --cpus-per-task=4 job.sh");
    }
}

/// The totals are as Slurm 22.05 reckons them: on one node, unless `--nodes` asks for more.
#[test]
fn a_forgotten_job_that_ran_on_two_nodes_asks_for_what_it_did() {
    for (options, totals) in [
        ("--mem-per-cpu=10 -n40", "cpu=40,mem=400M,node=1"),
        (
            "--mem-per-cpu=10 -n4 --ntasks-per-node=2",
            "cpu=4,mem=40M,node=1",
        ),
        (
            "--mem=20 --gres=gpu:2 -n40",
            "cpu=40,gres/gpu=2,mem=20M,node=1",
        ),
        ("--mem=20 -n4 -O", "cpu=1,mem=20M,node=1"),
        ("--mem=20 -w a,b", "cpu=2,mem=40M,node=2"),
        ("-n40", "cpu=40,mem=40000M,node=1"),
    ] {
        let line = format!("{options} job.sh");
        let case = Case {
            nodes: Some(2),
            totals: Some(totals),
            ..submitted(&line, "")
        };
        assert_eq!(case.command(|_| {}), line);
    }
}

#[test]
fn a_name_gets_back_the_quotes_that_accounting_has_replaced() {
    let case = Case {
        name: Some("a `b` -c"),
        ..submitted("-J a \"b\" -c job.sh", "")
    };
    let submission = case.submission();

    assert_eq!(submission.request.name, "a \"b\" -c");
    assert_eq!(submission.options, Default::default());
}

#[test]
fn a_time_limit_is_read_in_each_of_slurms_forms() {
    for (text, minutes) in [("90", 90), ("2:00", 2), ("1:02:00", 62), ("1-2", 1560)] {
        let line = format!("-t {text} job.sh");
        let request = submitted(&line, "").submission().request;
        assert_eq!(request.resources.time, Some(minutes * 60), "{text}");
    }
}

#[test]
fn directives_count_only_before_the_first_command() {
    let script = "#!/bin/sh\n\n#SBATCH -J 'a b' # why\n ## note\n#SBATCH -c2\nrun\n#SBATCH -c4\n";
    let directives = options::Options::of_script(script);

    assert_eq!(directives.get("--job-name"), Some("a b"));
    assert_eq!(directives.count("--cpus-per-task"), Some(2));
}

#[test]
fn a_wrapped_command_is_in_doubt_only_if_its_end_could_be_options() {
    let read = |line, stored| {
        let case = Case {
            stored,
            ..submitted(line, "")
        };
        let Submission {
            arguments, options, ..
        } = case.submission();

        assert_eq!(arguments.doubt.is_some(), options.doubt.is_some());
        let parts = [arguments.words.concat(), options.words.concat()];
        (parts.join("|"), arguments.doubt.is_some())
    };
    let stored = "#!/bin/sh\n# This script was created by sbatch --wrap.\n\nx -n 3\n\n";

    let certain = |text: &str| (text.to_owned(), false);
    let doubtful = |text: &str| (text.to_owned(), true);
    assert_eq!(read("--wrap x --lr 3", None), certain("x --lr 3|"));
    assert_eq!(read("--wrap=x -n 3 y", None), certain("x -n 3 y|"));
    assert_eq!(read("--wrap x -n 3", None), doubtful("x -n 3|"));
    assert_eq!(read("--wrap x --nice=3", None), doubtful("x|--nice=3"));
    assert_eq!(
        read("--wrap x -n 3 -N2", Some(stored)),
        certain("x -n 3|-N2")
    );
}

#[test]
fn an_argument_is_in_doubt_if_it_may_be_the_end_of_a_missing_scripts_path() {
    let doubt = |line| submitted(line, "").submission().arguments.doubt;

    assert_eq!(doubt("job.sh one"), None);
    assert!(doubt("my gone.sh").is_some());
}

#[test]
fn an_argument_that_is_a_file_does_not_silently_become_the_script() {
    let doubt = |line| submitted(line, "").submission().options.doubt;

    assert_eq!(doubt("-D .. job.sh"), None);
    assert!(doubt("-D .. gone.sh job.sh").is_some());
}

#[test]
fn the_options_of_a_sites_plugin_are_passed_on() {
    let case = submitted("--x11 --image a/b job.sh", "");

    assert_eq!(case.command(|_| {}), "--x11 --image=a/b job.sh");
}

#[test]
fn lost_arguments_matter_only_to_a_script_that_may_read_them() {
    let matters = |text| {
        let case = Case {
            record: Some(RECORD),
            stored: Some(text),
            ..Case::default()
        };
        case.submission().arguments.doubt.is_some()
    };

    assert!(!matters("#!/bin/bash -l\necho $HOME ${USER}\n"));
    assert!(matters("#!/bin/sh\nrun \"${1:-x}\"\n"));
    assert!(matters("#!/usr/bin/env python3\nmain()\n"));
}

#[test]
fn the_records_of_a_later_job_with_the_same_id_are_not_taken() {
    let job = Job {
        submitted: Some(10),
        ..Case::default().job()
    };
    let row = |submitted: &str, restarts: &str| {
        let row = ["7", "u", submitted, restarts, "", "", "", "", "", ""];
        Remembered::of_row(row.map(str::to_owned), &job)
    };
    assert!(row("99", "0").is_none());
    assert!(row("99", "1").is_some(), "it was requeued");

    let listing = b"7~u~10~/old~~sbatch a~\n7~u~99~/new~~sbatch b~\n";
    let records = accounting::parse(listing, "~").unwrap();
    let own = accounting::own_among(&records, &job).unwrap();
    assert_eq!((own.directory.as_str(), own.is_superseded), ("/old", true));
    assert_eq!(accounting::own_among(&records[1..], &job), None);
}

#[test]
fn the_new_id_is_read_with_or_without_its_cluster() {
    for line in ["42", "42;far", "Submitted batch job 42 on cluster far"] {
        assert_eq!(new_id(line).unwrap(), "42");
    }
    assert_eq!(new_id("42 hours are left"), None);
}
