//! `modify` changes what it is asked to, and nothing else in the job's record.

use crate::{
    common::{Home, sh, until},
    lab::{self, Cluster, Job, SLURM, SLURMS, Undo},
};
use std::collections::BTreeMap;

/// Slurm changes these by itself while a job waits. 24.11 drops the upper end of `NumNodes=1-1`.
const UNSTEADY: [&str; 3] = ["LastSchedEval", "Scheduler", "NumNodes"];

/// Each `KEY=VALUE` of a job's record.
type Record = BTreeMap<String, String>;

fn record(cluster: Cluster, id: &str) -> Record {
    parse_record(&cluster.run("labuser1", &format!("scontrol show job {id}")))
}

fn parse_record(text: &str) -> Record {
    let (first_line, rest) = text.split_once("\n   UserId").unwrap();
    let (ids, name) = first_line.split_once(" JobName=").unwrap();

    let text = format!("{ids} UserId{rest}").replace("ReqTRES", "TRES");
    let pairs = text
        .split_whitespace()
        .filter_map(|word| word.split_once('='));
    pairs
        .filter(|(key, _)| !UNSTEADY.contains(key))
        .chain([("JobName", name)])
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
}

/// The keys whose values differ, or that only one of the two has.
fn differences(before: &Record, after: &Record) -> Vec<String> {
    let mut keys: Vec<_> = before.keys().chain(after.keys()).cloned().collect();
    keys.sort();
    keys.dedup();
    keys.retain(|key| before.get(key) != after.get(key));
    keys
}

fn submit_held(cluster: Cluster, options: &str) -> Job {
    let options = format!("-H -o /dev/null {options}");
    cluster.submit("modify", [&options, ""], "true")
}

/// Without accounting, Slurm 24.11 refuses a new partition now and then, with a stale error number.
fn modify(home: &Home, id: &str, flags: &str) -> String {
    let mut printed = String::new();

    until(flags, || {
        let run = home.run(&format!("modify lab '{id}' {flags} --yes"));
        if flags.contains("--queue") && run.stderr.contains("temporarily unavailable") {
            return false;
        }
        printed = run.expect(0, ": changed: ").stdout;
        true
    });
    printed
}

/// Each of `expected` is a key and the end of its new value. The totals in `TRES` follow those.
#[track_caller]
fn check(cluster: Cluster, home: &Home, job: &Job, flags: &str, expected: &[(&str, &str)]) {
    let before = record(cluster, &job.id);
    modify(home, &job.id, flags);
    let after = record(cluster, &job.id);

    let mut changed = differences(&before, &after);
    let moves_totals = ["--memory", "--cpus", "--gpus"]
        .iter()
        .any(|flag| flags.contains(flag));
    changed.retain(|key| !(moves_totals && key == "TRES"));

    let keys: Vec<_> = expected.iter().map(|(key, _)| *key).collect();
    assert_eq!(changed, keys, "{cluster:?} {flags}: {after:#?}");
    for (key, end) in expected {
        assert!(
            after[*key].ends_with(end),
            "{cluster:?} {flags}: {after:#?}"
        );
    }
}

#[test]
fn each_field_changes_alone() {
    let _turn = lab::turn();
    for cluster in SLURMS {
        let options = "-p gpu-preempt -t 30 -c 2 --mem-per-cpu=100 --gres=gpu:v100:1 --nice=7 \
                       --comment=keep -x k80-01 -a 1-9:2%2";
        let [job, bystander] = [options; 2].map(|options| submit_held(cluster, options));
        let untouched = record(cluster, &bystander.id);
        let home = cluster.user();
        let check =
            |flags: &str, expected: &[(&str, &str)]| check(cluster, &home, &job, flags, expected);

        check("--time +1h", &[("TimeLimit", "01:30:00")]);
        check("--memory 2x", &[("MinMemoryCPU", "200M")]);
        check("--gpus 2", &[("TresPerNode", "gpu:v100:2")]);
        check("--queue teton-gpu", &[("Partition", "teton-gpu")]);
        check(
            "--throttle 4",
            &[("ArrayTaskId", "%4"), ("ArrayTaskThrottle", "4")],
        );

        let mut cpus = vec![("CPUs/Task", "4"), ("MinCPUsNode", "4"), ("NumCPUs", "4")];
        if cluster == SLURMS[2] {
            cpus.push(("TresPerTask", "cpu=4"));
        }
        check("--cpus 4", &cpus);
        assert!(record(cluster, &job.id)["TRES"].starts_with("cpu=4,mem=800M"));

        check(
            "--name 'it'\\''s \"a\" $(id)\n b'",
            &[("JobName", "it's \"a\" $(id)\n b")],
        );
        assert_eq!(record(cluster, &bystander.id), untouched);
    }
}

#[test]
fn other_manners_of_asking_are_kept() {
    let _turn = lab::turn();
    for cluster in SLURMS {
        let home = cluster.user();

        let job = submit_held(cluster, "-p gpu-preempt --mem=100 --gpus=t4:1");
        check(cluster, &home, &job, "--gpus 2", &[("TresPerJob", "t4:2")]);
        check(
            cluster,
            &home,
            &job,
            "--memory 1G",
            &[("MinMemoryNode", "1G")],
        );

        let job = submit_held(cluster, "-p gpu-preempt -N 2 -n 2 --gpus-per-task=1");
        if cluster == SLURMS[2] {
            check(cluster, &home, &job, "--gpus 4", &[("TresPerTask", "2")]);
        } else {
            home.run(&format!("modify lab {} --gpus 4 --yes", job.id))
                .expect(1, "not changed: Invalid generic resource");
        }
        home.run(&format!("modify lab {} --cpus 3 --yes", job.id))
            .expect(1, "cpus: the job has 2 tasks");
    }
}

#[test]
fn an_arrays_running_task_is_left_alone() {
    let _turn = lab::turn();
    for cluster in SLURMS {
        let options = "-o /dev/null -t 30 --mem=10 -a 1-6%1";
        let job = cluster.submit("modify", [options, ""], "sleep 600");
        let first = format!("{}_1", job.id);
        until("its start", || cluster.state(&first).starts_with("RUNNING"));
        let home = cluster.user();

        modify(&home, &job.id, "--time 20m --memory 20M");
        modify(&home, &format!("{}_[3-4]", job.id), "--time 10m");

        let list = format!("squeue -hr -j {} -o '%K %l %m' | sort | xargs", job.id);
        assert_eq!(
            cluster.run("labuser1", &list),
            "1 30:00 10M 2 20:00 20M 3 10:00 20M 4 10:00 20M 5 20:00 20M 6 20:00 20M",
            "{cluster:?}"
        );
    }
}

#[test]
fn what_could_never_start_or_is_ignored_is_no_success() {
    let _turn = lab::turn();
    let cluster = SLURMS[0];
    let job = submit_held(cluster, "-t 300 --mem-per-cpu=10G");
    let before = record(cluster, &job.id);
    let home = cluster.user();

    for (flags, words) in [
        ("--time 8d", "not changed: time: "),
        ("--memory 1T", "not changed: memory: "),
        ("--cpus 30", "cpus: its memory would follow them to 300G"),
        ("--gpus 1", "not changed: gpus: "),
        ("--queue dev", "not changed: "),
        ("--queue nowhere", "not changed: queue: "),
        ("--account none-such", "left its account as before"),
    ] {
        home.run(&format!("modify lab {} {flags} --yes", job.id))
            .expect(1, words);
    }

    lab::user(&cluster.host("lab", "login2"))
        .run(&format!("modify lab {} --time 1h --yes", job.id))
        .expect(1, "not yours");
    assert_eq!(record(cluster, &job.id), before);
}

#[test]
fn the_form_keeps_what_was_typed_after_a_refusal() {
    let _turn = lab::turn();
    let job = submit_held(SLURM, "-t 30 --time-min=20");
    let home = SLURM.user();
    let mut screen = home.open(&format!("--filter id:{}", job.id));

    screen
        .shows("modify…held")
        .press("M")
        .shows("Time…30m…at most 7d")
        .press("10m")
        .shows("TimeLimit=0:10:00")
        .press("\r")
        .shows("Modify 1 job on lab?")
        .confirm()
        .shows("not changed: Invalid time-min")
        .shows("Time…10m…was 30m")
        .press("\x152x")
        .shows("TimeLimit=1:00:00")
        .press("\r")
        .shows("Modify 1 job on lab?")
        .confirm()
        .shows("changed: time 1h (was 30m)");
    assert_eq!(record(SLURM, &job.id)["TimeLimit"], "01:00:00");
}

/// Only the second cluster gives the user accounts.
#[test]
fn the_account_changes_alone_and_on_the_jobs_own_cluster() {
    let _turn = lab::turn();

    // Accounting keeps an account until it has heard that its jobs have ended.
    let remove = "sacctmgr -i delete account spare";
    let _account = Undo(format!(
        "for _ in $(seq 150); do {remove} && break; sleep 0.2; done"
    ));
    sh("sacctmgr -i add account spare cluster=sibling
        sacctmgr -i add user labuser1 account=spare cluster=sibling");
    until("the controller knows of the account", || {
        let known = sh("scontrol -M sibling -o show assoc_mgr flags=assoc");
        known.contains("Account=spare UserName=labuser1")
    });

    let job = lab::submit_to_sibling("modify", "-H -t 30", "true");
    let show = format!("scontrol -M sibling show job {}", job.id);
    let before = parse_record(&SLURM.run("labuser1", &show));

    let charge = |account: &str| {
        let arguments = format!("modify lab/sibling {} --account {account} --yes", job.id);
        SLURM.user().run(&arguments)
    };

    charge("spare").expect(0, "changed: account spare (was grant)");
    let after = parse_record(&SLURM.run("labuser1", &show));

    // The job stays listed for some minutes, and an offered line takes the latest job's account.
    charge("grant").expect(0, "changed: account grant (was spare)");

    assert_eq!(differences(&before, &after), ["Account"]);
}
