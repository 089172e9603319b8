//! `hpctop resubmit`, on the demo, where each run starts from the same jobs.

use crate::common::{Home, Run};

fn resubmit(arguments: &str) -> Run {
    Home::new().run(&format!("--demo resubmit teton {arguments}"))
}

#[test]
fn only_the_new_id_goes_to_stdout() {
    let run = resubmit("4817 --failed --time 2x --yes").expect(0, "4,6,8,11-12,14,16%3");

    assert!(run.stdout.trim_end().parse::<u64>().is_ok(), "{run:#?}");
    assert!(run.stderr.contains("--time=0:20:00"), "{run:#?}");
    assert!(run.stderr.contains("warning: The script uses SLURM_ARRAY"));
}

#[test]
fn a_dry_run_prints_the_command_alone_and_needs_no_terminal() {
    let run = resubmit("4807 --dry-run").expect(0, "Try 20m");

    assert!(run.stdout.starts_with("cd ") && run.stdout.lines().count() == 1);
    assert!(!run.stderr.contains("submitted again"), "{run:#?}");
}

#[test]
fn doubtful_arguments_must_be_given_before_it_is_sent_unasked() {
    let refused = resubmit("4818 --yes").expect(1, "as in: -- --title first draft");
    assert_eq!(refused.stdout, "");

    resubmit("4818 --dry-run").expect(0, "warning: arguments:");
    resubmit("4818 --yes -- --title 'first $(draft)'").expect(0, "--title 'first $(draft)'\n");
    resubmit("4818 --yes --").expect(0, "assemble.sh\nhpctop: teton 4818: submitted again");
}

#[test]
fn dependents_are_repointed_only_when_that_is_asked_for() {
    resubmit("4820 --yes").expect(0, "1 job left unchanged");
    resubmit("4820 --yes --repoint").expect(0, "4821: now waits for the new job");
}

#[test]
fn bad_input_is_refused_and_prints_no_id() {
    for (arguments, status, words) in [
        ("4807", 2, "there is no terminal to ask on"),
        ("4807 --yes --read-only", 2, "read-only mode"),
        ("4807 --yes --user bob", 2, "--user does not apply"),
        ("4807 --yes --time soon", 2, "--time"),
        ("4807 --yes --options \"'\"", 2, "--options"),
        ("4817 --yes --failed --tasks 3", 2, "cannot be used with"),
        ("4817 --yes --tasks 3-x", 2, "write them like 3,7"),
        ("4807 --yes --queue nowhere", 1, "not submitted: queue:"),
        ("4807 --yes --account other", 1, "4807: not submitted"),
        ("4807 --yes --tasks 3", 1, "only an array has tasks"),
        ("99999 --yes", 1, "no such job"),
    ] {
        assert_eq!(resubmit(arguments).expect(status, words).stdout, "");
    }
}

#[test]
fn on_a_terminal_it_shows_the_command_and_asks() {
    let home = Home::new();

    let mut declined = home.open("--demo resubmit teton 4807");
    declined.shows("sbatch").shows("[y/N]").press("n\r");
    assert_eq!(declined.shows("nothing was submitted").status(), 1);

    let mut agreed = home.open("--demo resubmit teton 4820");
    agreed
        .shows("Submit preprocess again on teton?")
        .press("y\r");
    agreed.shows("Point 1 job at the new one?").press("y\r");
    assert_eq!(agreed.shows("now waits for the new job").status(), 0);
}
