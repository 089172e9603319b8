use super::*;

#[test]
fn what_is_not_touched_is_asked_for_as_before() {
    let line = "-W -t 90 --mem-per-cpu=2G -c2 --gpus=v100:2 -o %x.log --parsable job.sh one";

    assert_eq!(
        submitted(line, "").command(|_| {}),
        "--time=90 --mem-per-cpu=2G -c2 --gpus=v100:2 -o %x.log job.sh one"
    );
}

#[test]
fn memory_is_asked_for_in_the_scripts_way() {
    let per_cpu = submitted("job.sh", "--mem-per-cpu=1G -c 4");
    let per_gpu = submitted("job.sh", "--mem-per-gpu=1G --gres=gpu:2");

    assert_eq!(per_cpu.submission().request.resources.memory, Some(4 * GIB));
    assert_eq!(per_cpu.asking(memory(8)), "--mem-per-cpu=2G -c 4 job.sh");
    assert_eq!(
        per_cpu.asking(cpus(8)),
        "--mem-per-cpu=1G --cpus-per-task=8 job.sh"
    );
    assert_eq!(
        per_gpu.asking(memory(8)),
        "--mem-per-gpu=4G --gres=gpu:2 job.sh"
    );
    assert_eq!(submitted("job.sh", "").asking(memory(8)), "--mem=8G job.sh");
}

#[test]
fn a_file_that_now_asks_for_memory_in_another_way_gets_the_same_amount() {
    let case = Case {
        stored: Some("#!/bin/sh\n#SBATCH --mem=4G -c 2\n"),
        ..submitted("job.sh", "--mem-per-cpu=1M")
    };

    assert_eq!(case.command(|_| {}), "-c 2 --mem-per-cpu=2G job.sh");
}

#[test]
fn cpus_go_to_the_threads_of_a_task_or_to_the_number_of_plain_tasks() {
    let asking = |line, count| submitted(line, "").asking(cpus(count));

    assert_eq!(asking("job.sh", 6), "--cpus-per-task=6 job.sh");
    assert_eq!(asking("-n 4 job.sh", 6), "--ntasks=6 job.sh");
    assert_eq!(asking("-n2 -c2 job.sh", 6), "--cpus-per-task=3 -n2 job.sh");
    assert_eq!(
        asking("-N2 --tasks-per-node=4 job.sh", 6),
        "--ntasks-per-node=3 -N2 job.sh"
    );

    let uneven = submitted("-n2 -c2 job.sh", "");
    let field = uneven.faulty_field(|rerun| rerun.change.resources = cpus(5));
    assert_eq!(field, Some(Field::Cpus));
}

#[test]
fn gpus_keep_their_model_their_option_and_the_other_resources() {
    let asking = |line, count| submitted(line, "").asking(gpus(count));

    assert_eq!(asking("job.sh", 2), "--gres=gpu:2 job.sh");
    assert_eq!(asking("-G v100:1 job.sh", 0), "--gpus=v100:0 job.sh");
    assert_eq!(
        asking("-N2 --gres=gpu:t4,disk:5 job.sh", 4),
        "--gres=gpu:t4:2,disk:5 -N2 job.sh"
    );
    assert_eq!(asking("--gres=none job.sh", 1), "--gres=gpu:1 job.sh");

    let mixed = submitted("--gres=gpu:t4:1,gpu:v100:1 job.sh", "").submission();
    assert!(mixed.request.why_fixed(Field::Gpus).is_some());
}

#[test]
fn tasks_keep_their_throttle_and_a_long_list_is_split() {
    let case = Case {
        id: Some("7_1"),
        ..submitted("job.sh", "--array=1-40000%3")
    };
    let sparse: Vec<_> = (1..40_000).step_by(2).map(|it| it.to_string()).collect();
    let sparse = TaskSet::parse(&sparse.join(","));

    assert_eq!(
        case.command(|rerun| rerun.tasks = TaskSet::parse("2,5")),
        "--array=2,5%3 job.sh"
    );
    assert_eq!(
        case.faulty_field(|rerun| rerun.tasks = sparse.clone()),
        Some(Field::Tasks)
    );

    let commands = case.commands(|rerun| {
        rerun.tasks = sparse.clone();
        rerun.change.throttle = Some(0);
    });
    let list = |line: &String| line.replace("--array=", "").replace(" job.sh", "");
    let lists: Vec<_> = commands.unwrap().iter().map(list).collect();
    assert_eq!(lists.len(), 2);
    assert_eq!(TaskSet::parse(&lists.join(",")), sparse);
}

#[test]
fn dependencies_that_are_over_are_dropped_even_from_the_script() {
    let case = submitted("-d afterok:3:4,after:5+10,singleton job.sh", "");
    let live = case.submission().dependencies.split_off(1);

    assert_eq!(
        case.command(|rerun| rerun.dependencies = live),
        "--dependency=afterok:4,after:5+10,singleton job.sh"
    );
    assert_eq!(
        submitted("job.sh", "-d afterok:3").command(|_| {}),
        "--dependency= job.sh"
    );
}

#[test]
fn a_stored_script_is_piped_in_and_a_relative_directory_is_not_entered_twice() {
    let case = Case {
        stored: Some("#!/bin/sh\n#SBATCH --chdir=w\n"),
        ..submitted("job.sh a", "")
    };

    assert_eq!(
        case.command(|rerun| rerun.script = ScriptChoice::Stored),
        "cd /w && print | sbatch --parsable --job-name=n --chdir=/w /dev/stdin a"
    );
}

#[test]
fn a_wrapped_command_is_the_one_argument() {
    let case = submitted("--wrap echo $HOME; exit 3", "");
    let with = |arguments: &[&str]| {
        case.command(|rerun| {
            rerun.script = ScriptChoice::Stored;
            rerun.arguments = arguments.iter().map(|&word| word.to_owned()).collect();
        })
    };

    assert_eq!(with(&["echo $HOME"]), "--wrap='echo $HOME'");
    assert_eq!(with(&["ls", "a b"]), r"--wrap='ls '\''a b'\'''");
    assert_eq!(case.command(|_| {}), "job.sh");
}

#[test]
fn options_that_would_take_the_script_or_belie_a_field_are_refused() {
    let case = submitted("job.sh", "");

    for given in ["other.sh", "--mem=1G", "-t 5", "-M far", "--wait", "-o"] {
        let words = given.split(' ').map(str::to_owned).collect();
        let field = case.faulty_field(|rerun| rerun.options = words);
        assert_eq!(field, Some(Field::Options), "{given}");
    }

    let field = case.faulty_field(|rerun| rerun.arguments = vec![":".to_owned()]);
    assert_eq!(field, Some(Field::Arguments));
}
