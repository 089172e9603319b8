//! A failure is never shown as empty, fine or fresh.

use crate::common::{Home, SLURM, Site, until};

const DATABASE_DOWN: &str = "[ -e ~/mended ] || { echo 'sacct: error: Problem talking to the database: Connection refused' >&2; exit 1; }";

#[test]
fn history_says_that_accounting_has_failed_and_keeps_what_the_queue_knows() {
    let home = SLURM.user("5 failed mine\n6 completed theirs bob");
    home.before("sacct", DATABASE_DOWN);

    let ids = |arguments| {
        home.run(arguments)
            .expect(1, "Connection refused")
            .rows()
            .lines("id")
    };
    assert_eq!(ids("history --format json"), ["5"]);
    assert_eq!(ids("history --all --format json"), ["5", "6"]);
}

#[test]
fn wait_asks_accounting_again_before_it_calls_an_array_a_success() {
    let home = SLURM.user("5_2 completed sweep");
    home.write("accounting", "5_1 failed sweep\n5_2 completed sweep");
    home.before("sacct", DATABASE_DOWN);

    let mut screen = home.open("wait here 5 -i 0.2");
    screen.shows("Connection refused. Still waiting");
    home.write("mended", "");
    assert_eq!(screen.shows("5_1: exit 3").status(), 1);
}

#[test]
fn wait_takes_no_older_job_with_the_same_id_for_this_one() {
    for older in ["7 completed ancient - -9000000", "7 completed theirs bob"] {
        let home = SLURM.user("7 running current");
        home.write("accounting", older);
        home.before("sacct", "echo >>~/asked");

        let mut screen = home.open("wait here 7 -i 0.2");
        screen.shows("7 running");
        home.write("queue", "");
        until("a second lookup", || home.read("asked").len() > 1);

        home.write("accounting", "7 failed current");
        assert_eq!(screen.shows("here 7: exit 3").status(), 1);
    }
}

#[test]
fn waiting_for_gpus_says_that_the_controller_is_down() {
    let home = SLURM.user("");
    home.before(
        "sinfo",
        "echo 'Unable to contact slurm controller' >&2; exit 1",
    );

    let mut screen = home.open("gpus --free 1 --wait");
    assert_eq!(screen.shows("Unable to contact").status(), 1);
    assert!(!screen.transcript().contains("none is free yet"));
}

#[test]
fn a_record_that_cannot_be_parsed_is_counted_on_every_scheduler() {
    for site in [
        SLURM,
        Site::Slurm("17.11.2"),
        Site::GridEngine,
        Site::Torque,
        Site::OpenPbs,
    ] {
        let home = site.user("7 pending fine\nnonsense pending odd");
        let run = home
            .run("jobs --all --format json")
            .expect(1, "1 record cannot be parsed");
        assert_eq!(run.rows().lines("name"), ["fine"], "{site:?}");
        home.open("--all")
            .shows("▲ here: 1 record cannot be parsed")
            .shows("fine…pending");
    }
}

#[test]
fn the_end_of_a_chain_that_has_failed_can_never_start() {
    let home = SLURM.user("1 running a\n2 pending b - - Dependency\n3 pending c - - Dependency");
    let mut screen = home.open("-i 0.2");
    screen.shows("2 waiting");

    home.write(
        "queue",
        "1 failed a\n2 pending b - - DependencyNeverSatisfied\n3 pending c - - Dependency",
    );
    screen.press("m").shows("3 c is stuck…never starts");
    home.run("wait here 3 --timeout 60s").expect(1, "never");
}

#[test]
fn wait_counts_by_the_hosts_clock() {
    let home = SLURM.user("7 running ahead - 7200");
    home.program("date", r#"exec /bin/date -d '+2 hours' "$@""#);
    home.open("wait here 7")
        .until("an hour of running", |screen| {
            screen.contains("running 59m") || screen.contains("running 1h")
        });
}

#[test]
fn doctor_fails_for_accounting_and_for_an_unreadable_gpu_node() {
    let home = SLURM.user("9 running trainer");
    home.run("doctor").expect(0, "accounting answers");

    home.before("sacct", DATABASE_DOWN);
    home.run("doctor")
        .expect(1, "FAIL")
        .expect(1, "Connection refused");

    home.write("mended", "");
    home.configure("[[host]]\nname = 'here'\nssh = 'local'");
    home.program("srun", "echo not allowed >&2; exit 1");
    home.run("doctor").expect(1, "g1 cannot be read");
}

#[test]
fn an_init_that_fails_leaves_no_file() {
    let home = Home::new();
    home.program("squeue", "exit 127");
    home.script("trap '' XFSZ; ulimit -f 0; exec \"$HPCTOP\" --config new/c.toml init local")
        .expect(1, "cannot write");
    assert_eq!(std::fs::read_dir(home.path("new")).unwrap().count(), 0);
}

#[test]
fn a_queues_free_figures_look_old_when_the_nodes_cannot_be_read() {
    let home = SLURM.user("9 running trainer");
    home.before("sinfo", "[ ! -e ~/down ] || exit 1");
    let mut screen = home.open("");
    screen.shows("k80…free").press("6").shows("main…open");

    home.write("down", "");
    screen.press("r").shows("╭ Queues…old").shows("◐…main…open");
}

#[test]
fn accounting_that_has_never_answered_has_no_age() {
    let home = SLURM.user("");
    home.before("sacct", DATABASE_DOWN);
    let mut screen = home.open("");
    let hosts = screen
        .shows("here ●")
        .press("7")
        .shows("Connection refused")
        .press("C")
        .shows("history…every 30s")
        .screen();
    assert!(
        !hosts
            .lines()
            .any(|line| line.contains("history") && line.contains("ago")),
        "{hosts}"
    );
}
