//! Grid Engine, on stand-ins.

use crate::common::{Site::GridEngine, until};

#[test]
fn the_log_of_a_job_that_was_never_opened_is_found_after_its_end() {
    let home = GridEngine.user("7 running trainer");
    // A call is noted once it has been answered.
    home.before(
        "qstat",
        r#"~/site/qstat "$@"; status=$?; echo "$*" >>~/calls; exit $status"#,
    );
    let mut screen = home.open("-i 1");
    screen.shows("trainer…running");
    until("its record", || home.read("calls").contains("-xml -j 7"));

    home.write("accounting", "7 failed trainer - 3000\n");
    home.write("queue", "");
    screen.hides("running").press("l").shows("last line");
}

#[test]
fn the_log_of_an_old_job_is_looked_for_in_the_directories_of_the_home() {
    let home = GridEngine.user("");
    home.write("accounting", "7 failed trainer\n");
    home.write("my project/trainer.o7", "out of memory\n");

    home.open("")
        .press("7")
        .shows("trainer")
        .press("l")
        .shows("out of memory");
}

#[test]
fn the_log_of_an_old_job_is_looked_for_where_accounting_says_that_it_ran() {
    let home = GridEngine.user("");
    home.write("accounting", "7 failed trainer\n");
    home.write("runs/march/trainer.o7", "out of memory\n");
    home.before(
        "qacct",
        r#"~/site/qacct "$@"; echo "cwd          $HOME/runs/march"; exit"#,
    );

    home.open("")
        .press("7")
        .shows("trainer")
        .press("l")
        .shows("out of memory");
}

#[test]
fn gpus_are_unknown_where_accounting_says_nothing_of_requests() {
    let home = GridEngine.user("");
    home.write("accounting", "7 completed trainer\n");

    home.list("history").have("id gpus", &["7 null"]);
}

/// Only Son of Grid Engine has a state of its own for a job that has finished.
#[test]
fn a_finished_job_that_is_printed_as_waiting_gets_its_notice() {
    let home = GridEngine.user("");
    home.before(
        "qstat",
        r#"case "$*" in *'-s z'*) env HOME="$HOME/finished" ~/site/qstat -xml -u '*' -s a; touch ~/asked; exit ;; esac"#,
    );
    home.write("finished/queue", "");

    let mut screen = home.open("");
    until("the first look", || home.path("asked").exists());

    home.write("accounting", "12 completed brief");
    home.write("finished/queue", "12 pending brief");
    screen.shows("12 brief completed");
}
