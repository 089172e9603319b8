//! An action reaches the jobs that the user meant, and no others.

use crate::common::{Home, SLURM, Site, until};
use rustix::process::Signal;

/// Its queue has `count` pending jobs, and its scancel waits for the file `go`.
fn many_waiting(count: u32) -> Home {
    let home = SLURM.user(
        &(1..=count)
            .map(|id| format!("{id} pending sweep\n"))
            .collect::<String>(),
    );
    home.before(
        "scancel",
        "touch ~/begun; until [ -e ~/go ]; do sleep 0.1; done",
    );
    home
}

#[test]
fn pasted_words_confirm_nothing_and_a_typed_y_does() {
    let home = SLURM.user("7 running precious");
    let mut screen = home.open("");
    screen
        .shows("precious…running")
        .press("efficiency")
        .shows("Cancel 1 job")
        .shows("too quickly");
    assert_eq!(home.read("acted"), "");

    screen.confirm().shows("here 7: cancelled");
}

#[test]
fn a_filter_and_a_user_narrow_an_action() {
    let home = SLURM.user("79 pending a\n81 pending b\n82 pending c bob");
    home.run("cancel here 79 81 --filter name:b --yes")
        .expect(0, "81: cancelled");
    home.run("cancel here 79 --user bob --yes")
        .expect(1, "79: not cancelled: bob has no such job");
    assert_eq!(home.read("acted"), "scancel -v 81\n");
}

#[test]
fn the_job_shown_is_the_job_sent_whatever_its_server() {
    for site in [Site::Torque, Site::OpenPbs] {
        let home = site.user("123.alpha pending near");
        home.run("cancel here 123.beta --yes")
            .expect(1, "no such job");
        home.run("cancel here 123 --yes")
            .expect(0, "123.alpha: cancelled");

        home.write("queue", "124.alpha pending near\n124.beta pending far");
        home.run("cancel here 124 --yes")
            .expect(1, "both 124.alpha and 124.beta");
        assert_eq!(home.read("acted"), "qdel 123.alpha\n");
    }
}

#[test]
fn a_heterogeneous_job_is_sent_by_the_id_that_reaches_all_of_it() {
    let home = SLURM.user("15+0 pending het\n15+1 pending het");
    home.before("scancel", ": >~/queue");
    home.run("cancel here 15 --yes").expect(0, "cancelled");
    assert_eq!(home.read("acted"), "scancel -v 15\n");
}

/// Before 20.02.4, scancel ignores the variable, and before 20.02 squeue prints a heading for it.
#[test]
fn an_old_slurm_is_told_which_cluster_is_meant() {
    let mut home = Site::Slurm("18.08.9").user("78 pending far");
    home.variables.push(("SLURM_CLUSTERS", "other".to_owned()));
    home.before("squeue", r#"[ "$1" = --version ] || echo "CLUSTER: other""#);

    home.open("")
        .shows("far…pending")
        .press("c")
        .shows("$ scancel -M other -v 78")
        .press("n")
        .hides("Cancel 1 job")
        .press("\r")
        .shows("Command…job.sh");
    home.run("cancel here 78 --yes").expect(0, "cancelled");
    assert_eq!(home.read("acted"), "scancel -M other -v 78\n");

    home.write("queue", "");
    assert!(home.list("jobs").0.is_empty());
}

#[test]
fn a_new_time_limit_on_grid_engine_keeps_the_other_requests_or_is_not_sent() {
    let home = Site::GridEngine.user("7 running patient");
    home.before(
        "qstat",
        r#"case "$*" in *-j*) [ -e ~/mended ] || exit 1 ;; esac"#,
    );

    let mut screen = home.open("");
    screen
        .shows("patient…running")
        .press("T2h\r")
        .shows("time limit of 2h")
        .shows("$ qalter -l '<its other requests>,h_rt=7200' 7")
        .confirm()
        .shows("would be lost");
    assert_eq!(home.read("acted"), "");

    home.write("mended", "");
    screen.press("T3h\r").shows("time limit of 3h").confirm();
    until("qalter", || !home.read("acted").is_empty());
    assert_eq!(home.read("acted"), "qalter -l h_vmem=1G,h_rt=10800 7\n");
}

#[test]
fn quitting_finishes_the_actions_that_are_under_way() {
    let home = many_waiting(60);
    let mut screen = home.open("");
    screen
        .shows("60 waiting")
        .press("*c")
        .shows("Cancel 60 jobs")
        .confirm();
    until("the first cancel", || home.path("begun").exists());

    screen
        .hides("Cancel 60 jobs")
        .press("q")
        .shows("finishing first");
    home.write("go", "");
    assert_eq!(screen.shows("60 of 60 jobs cancelled").status(), 0);
    assert_eq!(home.read("acted").lines().count(), 60);
}

#[test]
fn a_signal_leaves_them_unfinished_and_says_so() {
    let home = many_waiting(2);
    let mut screen = home.open("");
    screen
        .shows("2 waiting")
        .press("*c")
        .shows("Cancel 2 jobs")
        .confirm();
    until("the first cancel", || home.path("begun").exists());

    assert_eq!(
        screen
            .signal(Signal::TERM)
            .shows("left unfinished: cancel 2 jobs")
            .status(),
        1
    );
}

#[test]
fn cancels_whose_answers_are_lost_are_unknown() {
    let home = SLURM.user("1 pending a\n2 pending b");
    home.before("scancel", "kill -9 0");
    let mut screen = home.open("");
    screen
        .shows("2 waiting")
        .press("*c")
        .shows("Cancel 2 jobs")
        .confirm()
        .shows("outcome unknown for 2 of 2 jobs");
}

#[test]
fn a_mark_on_waiting_tasks_stays_when_one_starts() {
    let home = SLURM.user("5_[1-3] pending sweep\n6 pending other");
    let mut screen = home.open("-i 0.2");
    screen.shows("sweep").press(" ").shows("3 marked");

    home.write(
        "queue",
        "5_1 running sweep\n5_[2-3] pending sweep\n6 pending other",
    );
    screen.shows("1 running").press("Gc").shows("Cancel 3 jobs");
}

#[test]
fn eight_long_ranges_are_all_sent() {
    let ranges: Vec<_> = (500..508).map(|id| format!("{id}_[1-9999:2]")).collect();
    let home = SLURM.user(
        &ranges
            .iter()
            .map(|id| format!("{id} pending sweep\n"))
            .collect::<String>(),
    );
    home.before("scancel", ": >~/queue");

    home.run(&format!("cancel here '{}' --yes", ranges.join("' '")))
        .expect(0, "cancelled");
    assert_eq!(home.read("acted").matches(",9997,9999]").count(), 8);
}

#[test]
fn a_marked_job_that_ends_keeps_its_mark_and_passes_no_action_on() {
    // It ends in the future, so that it lingers however late this test runs.
    let home = SLURM.user("5 pending marked - 99999\n6 pending other");
    let mut screen = home.open("-i 0.2");
    screen.shows("2 waiting").press(" ").shows("1 marked");

    home.write("queue", "5 cancelled marked - 99999\n6 pending other");
    screen
        .shows("▌…marked…cancelled")
        .press("c")
        .shows("no marked job is…clears the marks");
    screen.press("G ").hides("1 marked");
}

#[test]
fn a_hasty_y_is_answered_while_another_action_is_under_way() {
    let home = many_waiting(2);
    let mut screen = home.open("");
    screen
        .shows("2 waiting")
        .press("c")
        .shows("Cancel 1 job")
        .confirm()
        .shows("0 of 1 sent");
    screen.press("jcy").shows("too quickly");
}
