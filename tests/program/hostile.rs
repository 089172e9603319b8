//! Hosts that send too much, too little, or text that is meant to act.

use crate::common::Home;

/// A squeue whose one job has `name`, given as a format for printf. `~/instead` can take its place.
fn queue(name: &str, nodes: &str) -> Home {
    let home = Home::new();
    home.configure_local(
        "slurm",
        "[notify]\ncommand = 'printf %s \"$HPCTOP_JOB_NAME\" >~/told'",
    );
    let squeue = format!(
        r#"[ "$1" != --version ] || exec echo slurm 22.05.8
[ ! -e ~/instead ] || . ~/instead
t=${{SQUEUE_FORMAT2#JobID:0}}; t=${{t%%,*}}
for field in 7 7 p "$(id -un)" a q "$(cat ~/state)" None 1 1 1 1 1:00 1 '{nodes}' 1 cpu=1 N/A N/A N/A 0; do printf %s "$field$t"; done
printf '{name}%s\n' "$t""#
    );
    home.program("squeue", &squeue);
    ["sinfo", "sacct", "sacctmgr", "scancel"]
        .iter()
        .for_each(|tool| home.program(tool, "exit 0"));
    home.program("scontrol", "echo No partitions");
    home.write("state", "RUNNING");
    home
}

#[test]
fn a_name_stays_text_on_screen_in_files_and_in_a_notification() {
    let home = queue(
        r"=$(touch ran)\033]0;x\007\302\233\342\200\256\351\n1 end",
        "n1",
    );
    let is_harmless =
        |text: &str| !text.contains(['\u{9b}', '\u{202e}', '\x07']) && !text.contains("\x1b]");
    for format in ["table", "json", "csv"] {
        assert!(is_harmless(
            &home
                .run(&format!("jobs --format {format}"))
                .expect(0, "touch ran")
                .stdout
        ));
    }
    home.run("jobs --format csv").expect(0, ",\"'=$(touch ran)");
    let mut screen = home.open("-i 0.2");
    screen.shows("=$(touch ran)…running");
    home.write("state", "FAILED");
    screen.shows("here: 7 =$(touch ran)…failed");
    crate::common::until("the notification", || {
        home.read("told").starts_with("=$(touch ran)")
    });
    assert!(
        is_harmless(&screen.transcript())
            && is_harmless(&home.read("told"))
            && !home.path("ran").exists()
    );
}

#[test]
fn input_past_a_limit_is_refused_under_a_cap_on_memory() {
    let home = queue("wide", "n[1-9999999999]");
    let capped = |arguments| {
        home.script(&format!(
            "ulimit -d 400000; exec \"$HPCTOP\" {arguments} --format json"
        ))
    };
    capped("jobs")
        .expect(0, "wide")
        .rows()
        .have("id nodes", &["7 []"]);
    home.write("instead", "exec cat /dev/zero");
    capped("jobs").expect(1, "squeue: it prints without end");
    home.configure_local("none", "quotas = { path = '/', command = 'yes' }");
    capped("quotas").expect(1, "over the limit of 16 MiB");
}

#[test]
fn half_a_reply_keeps_the_old_rows_and_ends_no_job() {
    let home = queue("precious", "n1");
    let mut screen = home.open("-i 0.2");
    screen.shows("precious…running");
    for (fault, words) in [
        (
            "printf 7~; exit 0",
            "cannot parse the output of squeue (Slurm 22.05.8)",
        ),
        ("printf 7; kill -9 $$", "squeue"),
    ] {
        home.write("instead", fault);
        screen
            .shows(&format!("here (…old): {words}"))
            .shows("◐…precious…running");
        home.write("instead", "");
        screen.hides("old)");
    }
    screen.press("m").shows("Nothing yet");
}

#[test]
fn an_action_whose_answer_is_lost_is_unknown_and_not_sent_again() {
    let home = queue("precious", "n1");
    home.program("scancel", "echo \"$*\" >>~/sent; kill -9 0");
    home.run("cancel here 7 --yes").expect(1, "outcome unknown");
    assert_eq!(home.read("sent"), "-v 7\n");
}

#[test]
fn no_part_of_a_name_is_a_formula_where_semicolons_part_cells() {
    queue("a;=1+1", "n1")
        .run("jobs --format csv")
        .expect(0, ",\"a;'=1+1\",");
}
