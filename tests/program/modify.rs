//! `hpctop modify`, on a simulated Slurm.

use crate::common::{Home, SLURM};

fn user() -> Home {
    SLURM.user("7 pending waiter\n8 held parked\n9 running trainer\n10 pending theirs bob\n")
}

#[test]
fn a_dry_run_prints_the_commands_and_needs_no_terminal() {
    let home = user();
    let run = home.run("modify here 7 8 --time 0.5x --name 'a $(b)' --dry-run");

    assert_eq!(
        run.expect(0, "").stdout,
        "scontrol update JobId=7 TimeLimit=1:00:00 'JobName=a $(b)'\n\
         scontrol update JobId=8 TimeLimit=1:00:00 'JobName=a $(b)'\n"
    );
    assert_eq!(home.read("acted"), "");
}

#[test]
fn only_my_waiting_jobs_are_changed() {
    let home = user();
    let run = home
        .run("modify here 7 9 10 11 --time 90m --yes")
        .expect(1, "here 9: not changed: it is running")
        .expect(1, "here 10: not changed: it is a job of bob, not yours")
        .expect(1, "here 11: not changed: there is no such job");

    assert_eq!(run.stdout, "here 7: changed: time 1h 30m (was 2h)\n");
    assert_eq!(
        home.read("acted"),
        "scontrol update JobId=7 TimeLimit=1:30:00\n"
    );
}

#[test]
fn what_needs_no_change_or_could_never_start_is_not_sent() {
    let home = user();

    home.run("modify here 7 --time 2h --yes")
        .expect(0, "it has that already");
    home.run("modify here 7 --time +1h --yes")
        .expect(1, "not changed: time: ");
    for throttle in ["2", "none"] {
        home.run(&format!("modify here 7 --throttle {throttle} --yes"))
            .expect(1, "throttle: only an array");
    }
    assert_eq!(home.read("acted"), "");
}

#[test]
fn a_change_that_the_scheduler_ignores_is_a_failure() {
    user()
        .run("modify here 7 --time 1h --account other --yes")
        .expect(
            1,
            "changed, except that its account did not come out as asked",
        );
}

#[test]
fn bad_usage_reaches_no_host() {
    let home = user();

    for (arguments, words) in [
        ("modify here 7 --yes", "nothing is to be changed"),
        ("modify here 7 --time soon --yes", "--time"),
        ("modify here 7 --name '' --yes", "--name"),
        ("modify here 7 --time 1h", "Add --yes"),
        ("--read-only modify here 7 --time 1h --yes", "read-only"),
    ] {
        home.run(arguments).expect(2, words);
    }
    assert_eq!(home.read("acted"), "");
}

#[test]
fn it_shows_the_command_and_asks() {
    let home = user();
    let mut screen = home.open("modify here 7 --time 1h");

    screen
        .shows("scontrol update JobId=7 TimeLimit=1:00:00")
        .shows("Modify 1 job on here?");

    // Another program changes the job meanwhile.
    let elsewhere = "scontrol update JobId=7 TimeLimit=0:30:00\n";
    home.write("acted", elsewhere);

    assert_eq!(screen.press("y\r").shows("changed meanwhile").status(), 1);
    assert_eq!(home.read("acted"), elsewhere);
}
