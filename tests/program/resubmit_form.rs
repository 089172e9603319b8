//! The form that submits a job again, from the first key to the jobs that waited for the old one.

use crate::common::Home;

#[test]
fn a_refused_rerun_is_mended_sent_and_waited_for() {
    const DOWN: &str = "\x1b[B";

    let home = Home::new();
    let mut screen = home.open("--demo");
    screen.shows("train-resnet").press("2").filter("preprocess");
    screen.hides("train-resnet").shows("4820  preprocess");

    screen.press("A").shows("enter review");
    screen.press(&format!("90m{}nobody\r", DOWN.repeat(5)));
    screen.shows("Submit this job on teton?").confirm();
    screen.shows("│ ✗ Not submitted").shows("Time…90m…was 4h");

    screen.press("lab\r").shows("Submit this job on teton?");
    screen.pause().press("y").shows("Have 1 job wait for");

    // A notice may replace either message on screen, but the journal keeps them.
    screen.confirm().press("m");
    screen.shows("teton 4820: submitted again as");
    screen.shows("teton 4821: now waits for the new job");
}
