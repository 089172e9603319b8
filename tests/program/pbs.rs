//! TORQUE and OpenPBS, replayed from captures of real servers.

use crate::common::{Home, install_pbs};

const TORQUE: &str = "torque-6.1.3";
const OPEN: &str = "openpbs-23.06.06";

fn site(sample: &str, more: &str) -> Home {
    let mut home = Home::new();
    // The stand-in takes its caller from this. A real Slurm on this machine must not be found.
    home.variables.push(("LOGNAME", "labuser1".to_owned()));
    home.program("squeue", "exit 127");
    home.configure_local("auto", more);
    install_pbs(&home.path("bin"), sample);
    home
}

#[test]
fn every_torque_job_node_and_queue() {
    let home = site(TORQUE, "");
    let jobs = home
        .list("jobs --all")
        .lines("id name user state queue cpus gpus nodes time_limit_seconds account");
    insta::assert_snapshot!(
        "torque_jobs",
        jobs.join("\n").replace(".moab1.hpc.example.org", "")
    );
    assert_eq!(
        home.list("nodes")
            .lines("name state cpus_used cpus_total gpus_used gpus_total"),
        [
            "r1n01 full 36 36 0 0",
            "r1n02 mixed 8 36 0 0",
            "r1n03 draining 2 36 0 0",
            "r1n04 down 0 36 0 0",
            "r1n05 down 0 36 0 0",
            "r2g01 mixed 27 36 3 4",
            "r2g02 mixed 18 36 2 4",
            "r2g03 idle 0 36 0 8"
        ]
    );
    assert_eq!(home.list("gpus --free 1 -u labuser1").0.len(), 11);
    home.list("queues -u labuser1").have(
        "name open time_limit_seconds my_job_limit",
        &[
            "q1h true 3600 200",
            "q24h true 86400 250",
            "q72h true 259200 150",
            "q7d true 604800 3",
            "qmaint false null null",
        ],
    );
    home.run("queues -u labuser1")
        .expect(0, "2 of 3")
        .expect(0, "≤11");
    home.list("history -u labuser1 --since 3650d").have(
        "name state exit_code reason",
        &[
            "hello completed 0 null",
            "fails failed 3 null",
            "overtime failed -11 timeout",
            "deleted cancelled null null",
        ],
    );
}

#[test]
fn every_openpbs_job_node_and_queue() {
    let home = site(OPEN, "");
    let jobs = home
        .list("jobs --all")
        .lines("id name user state queue cpus gpus nodes time_limit_seconds");
    insta::assert_snapshot!("openpbs_jobs", jobs.join("\n").replace(".pbs01", ""));
    assert_eq!(
        home.list("nodes")
            .lines("name state cpus_used cpus_total gpus_used gpus_total"),
        [
            "cn001 full 16 16 0 0",
            "cn002 mixed 8 16 0 0",
            "cn003 draining 2 16 0 0",
            "cn004 down 0 16 0 0",
            "cn005 down 0 16 0 0",
            "gpu01 mixed 9 32 1 4",
            "gpu02 mixed 20 32 3 4",
            "gpu03 full 2 32 1 4"
        ]
    );
    assert_eq!(home.list("gpus --free 1 -u labuser1").0.len(), 4);
    home.list("queues -u labuser3").have(
        "name open time_limit_seconds my_job_limit",
        &[
            "short true 14400 5",
            "long true 604800 null",
            "gpu true 172800 null",
            "maint false null null",
        ],
    );
    home.list("history -u labuser1 --since 3650d").have(
        "name state exit_code reason",
        &[
            "hello completed 0 null",
            "fails failed 3 null",
            "overtime failed -29 timeout",
            "deleted cancelled null null",
        ],
    );
}

#[test]
fn actions_reach_one_job_and_a_refusal_keeps_its_reason() {
    for (sample, own, foreign) in [
        (TORQUE, "50018.moab1.hpc.example.org", "50014"),
        (OPEN, "17.pbs01", "12"),
    ] {
        let home = site(sample, "");
        for (action, done) in [
            ("hold", "held"),
            ("release", "released"),
            ("cancel", "cancelled"),
        ] {
            home.run(&format!("-u labuser1 {action} here {own} --yes"))
                .expect(0, &format!("{own}: {done}"));
        }
        home.run(&format!("cancel here {foreign} --yes"))
            .expect(1, "Unauthorized Request");
        home.run("cancel here all --yes").expect(2, "job id");
        assert_eq!(
            home.read("bin/pbs/calls.log"),
            format!("qhold {own}\nqrls {own}\nqdel {own}\n")
        );
    }
}

#[test]
fn a_stopped_server_is_an_error_and_nonsense_names_the_version() {
    for (sample, listing, version) in [
        (TORQUE, "qstat-x-t.xml", "TORQUE 6.1.3"),
        (OPEN, "qstat-f-w-t.txt", "PBS 23.06.06"),
    ] {
        let home = site(sample, "");
        home.write(&format!("bin/pbs/{listing}"), "Job ID  Name\n1  x\n");
        home.run("jobs --all")
            .expect(1, &format!("cannot parse the output of qstat ({version}"));
        home.write("bin/pbs/down", "");
        let tool = if sample == OPEN { "qselect" } else { "qstat" };
        home.run("jobs -u labuser1")
            .expect(1, &format!("here: jobs: {tool}"))
            .expect(1, "Connection refused");
        home.run("nodes").expect(1, "here: nodes: pbsnodes");
    }
}

#[test]
fn moab_adds_blocked_jobs_checkjob_and_credits() {
    let home = site(TORQUE, "rates = { node = 10, gpu = 5 }");
    home.program(
        "showq",
        "printf 'blocked jobs---\\nJOBID USERNAME STATE\\n50017 labuser1 Deferred 1\\n'",
    );
    home.program("checkjob", "echo \"job $1 is deferred: no credits\"");
    home.program(
        "gbalance",
        "printf 'Id Name Available\\n-- ---- ---------\\n7  lab        420\\n'",
    );
    let mut screen = home.open("-u labuser1 --debug-log log");
    screen
        .shows("train_gpu")
        .filter("train_gpu")
        .press("\r")
        .shows("QoS…debugging")
        .shows("Cost…7.5 at its limit")
        .escape();
    screen
        .filter("odd_env")
        .shows("blocked: Moab Deferred")
        .press("v")
        .shows("Job_Name = odd_env")
        .press("G")
        .shows("job 50017 is deferred");
    screen
        .escape()
        .press("6")
        .shows("lab has 420 credits left")
        .quit();
    assert!(
        home.read("log").contains("qstat")
            && !(home.read("log") + &screen.transcript()).contains("PBS_O_HOME")
    );
}

#[test]
fn wait_says_that_a_job_has_moved_to_another_server() {
    let home = site(OPEN, "");
    home.write(
        "bin/pbs/qstat-x-f-w-t.txt",
        "Job Id: 77.pbs01
    Job_Owner = labuser1@login
    job_state = M
    queue = work@far
    ctime = Fri Dec 25 17:21:02 2026
    mtime = Fri Dec 25 17:22:02 2026
",
    );

    home.run("-u labuser1 wait here 77")
        .expect(1, "moved to work@far; result unknown");
}
