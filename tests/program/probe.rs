//! Finding a host's scheduler, and keeping to it.

use crate::common::{Home, SLURM, Site, sh};

/// Slurm, on a host that has TORQUE's tools too. `fault` runs before `squeue --version`.
fn two_schedulers(fault: &str) -> Home {
    let home = SLURM.user("7 pending precious");
    Site::Torque.link_tools(&home.path("bin"));
    home.before(
        "qstat",
        "touch ~/asked-torque; export SITE_VERSION=torque-6.1.3",
    );
    home.before(
        "squeue",
        &format!("if [ \"$1\" = --version ]; then {fault}; fi"),
    );
    home
}

#[test]
fn a_probe_that_fails_once_changes_no_scheduler() {
    let home = two_schedulers("! mkdir ~/failed 2>/dev/null || exit 1");
    home.run("cancel here 7 --yes").expect(0, "cancelled");
    assert_eq!(
        (
            home.read("acted").as_str(),
            home.path("asked-torque").exists()
        ),
        ("scancel -v 7\n", false)
    );
}

#[test]
fn news_before_the_version_does_no_harm() {
    let home = two_schedulers("echo Scratch is purged on Monday");
    home.list("jobs").have("id name", &["7 precious"]);
    assert!(!home.path("asked-torque").exists());
}

#[test]
fn a_wrapper_that_knows_no_version_is_still_slurm() {
    let home = two_schedulers("echo 'usage: squeue [-u USER]'; exit 2");
    home.before(
        "scontrol",
        r#"[ "$1" != --version ] || { echo slurm 22.05.8; exit; }"#,
    );

    home.list("jobs").have("id name", &["7 precious"]);
    assert!(!home.path("asked-torque").exists());
}

#[test]
fn a_probe_that_keeps_failing_is_an_error_until_it_works() {
    let mut home = two_schedulers("[ -e ~/mended ] || { echo out of order >&2; exit 1; }");
    // No module may stand in for it either.
    home.variables.push(("MODULEPATH", "/modules".to_owned()));
    home.program("module", "touch ~/asked-torque");

    home.run("jobs --format json")
        .expect(1, "squeue --version names no scheduler: out of order");
    home.run("cancel here 7 --yes").expect(1, "out of order");
    let mut screen = home.open("");
    screen.shows("here: squeue --version…out of order");

    home.write("mended", "");
    screen.press("r").shows("precious…pending");
    assert!(!home.path("asked-torque").exists());
}

#[test]
fn a_host_keeps_its_scheduler_when_it_reconnects() {
    let home = two_schedulers("ps -o sid= -p $$ >~/shell; [ ! -e ~/gone ] || exit 127");
    let mut screen = home.open("");
    screen.shows("precious…pending");

    home.write("gone", "");
    sh(&format!("kill -KILL -- -{}", home.read("shell").trim()));
    screen.shows("no longer on its PATH");
    assert!(!home.path("asked-torque").exists());
}

#[test]
fn a_probe_that_never_stops_is_refused_with_little_memory_at_both_ends() {
    for noise in ["exec yes", "exec yes >&2", "exec cat /dev/zero"] {
        let run = two_schedulers(noise)
            .script("ulimit -d 200000; exec \"$HPCTOP\" jobs")
            .expect(1, "squeue --version: ");
        assert!(
            run.stderr.contains("without end") || run.stderr.contains("over the limit"),
            "{run:?}"
        );
    }
}

#[test]
fn a_bare_number_is_no_host_unless_it_is_named_as_one() {
    let home = Home::new();
    home.program("ssh", "touch ~/dialled; exit 255");
    home.run("jobs login 33").expect(2, "33");
    assert!(!home.path("dialled").exists());

    home.write(".ssh/config", "Include more");
    home.write(".ssh/more", "Host 33");
    assert!(home.run("jobs 33").status == 1 && home.path("dialled").exists());
}

#[test]
fn squeue_and_sinfo_each_keep_their_own_format() {
    let home = SLURM.user("9 running trainer");
    home.before(
        "sinfo",
        r#"case "$*" in *-O*) echo Invalid job format specification >&2; exit 0 ;; esac"#,
    );
    home.before(
        "squeue",
        r#"[ -z "$SQUEUE_FORMAT" ] || touch ~/old-squeue; echo >>~/listed"#,
    );

    let mut screen = home.open("-i 0.2");
    screen.shows("k80…3 free");
    let listed = home.read("listed").len();
    crate::common::until("more listings", || home.read("listed").len() > listed + 2);
    assert!(!home.path("old-squeue").exists());
}

#[test]
fn a_job_is_entered_for_readings_only_from_slurm_22_05() {
    for (version, is_entered) in [("20.11.9", false), ("21.08.8", false), ("22.05.8", true)] {
        let home = Site::Slurm(version).user("9 running trainer");
        home.configure("[[host]]\nname = 'here'\nssh = 'local'");
        home.program("srun", "touch ~/entered; exit 1");

        home.run("gpus").expect(0, "g1 is unmeasured");
        assert_eq!(home.path("entered").exists(), is_entered, "{version}");
    }
}

#[test]
fn doctor_names_the_scheduler_behind_clients_that_have_no_controller() {
    let advice = "also has torque 6.1.3";
    let home = two_schedulers(":");
    assert!(!home.run("doctor").stdout.contains(advice));

    home.before(
        "squeue",
        r#"[ "$1" = --version ] || { echo Unable to contact slurm controller >&2; exit 1; }"#,
    );
    home.run("doctor")
        .expect(1, advice)
        .expect(1, r#"set: scheduler = "torque""#);

    // Clients with no slurm.conf cannot even say their version.
    home.before("squeue", "echo no configuration source >&2; exit 1");
    home.run("doctor").expect(1, advice);
}

#[test]
fn a_gpu_server_is_said_to_have_no_scheduler_only_if_no_host_has_one() {
    let home = SLURM.user("7 pending precious");
    home.program("nvidia-smi", "exit 0");
    home.configure(
        "[[host]]\nname = 'cluster'\nssh = 'local'\n\
         [[host]]\nname = 'server'\nssh = 'local'\nsetup = 'PATH=~/bare:$PATH'",
    );
    sh(&format!(
        "cd {:?}; mkdir bare; printf '#!/bin/sh\\nexit 127' >bare/squeue; chmod +x bare/squeue",
        home.path("")
    ));

    assert_eq!(home.run("jobs").expect(0, "precious").stderr, "");
    home.run("jobs server")
        .expect(0, "server: no scheduler was found");
}
