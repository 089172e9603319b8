//! `A`, from an array's row to the new job's, on real Slurm.

use crate::{
    common::until,
    lab::{self, SLURM, Undo},
};

const NAME: &str = "form-again";

const TO_TIME: &str = "\x1b[5~\x1b[B\x1b[B";
const TO_OPTIONS: &str = "\x1b[6~\x1b[A";

fn queue(choice: &str, format: &str) -> String {
    let list = format!("squeue -h -r {choice} -o '{format}' | sort | xargs");
    SLURM.run("root", &list)
}

#[test]
fn the_failed_task_is_submitted_as_typed_and_gets_the_cursor() {
    let _turn = lab::turn();
    let _cancel = Undo(format!("scancel -n {NAME}"));

    let old = SLURM.submit(
        NAME,
        ["-a 1-3 -t 5 --mem=20 -o /dev/null", ""],
        "[ $SLURM_ARRAY_TASK_ID != 2 ]",
    );
    until("the array's end", || {
        queue(&format!("-t all -j {}", old.id), "%K %T") == "1 COMPLETED 2 FAILED 3 COMPLETED"
    });

    let home = SLURM.user();
    let mut screen = home.open(&format!("-i 1 --filter id:{}", old.id));
    screen.shows(NAME).press("A").shows("enter review");

    // Held, the new job stays in the queue to be looked at.
    screen
        .press(&format!("{TO_TIME}9m{TO_OPTIONS} --hold\r"))
        .shows("Submit 1 task on lab?")
        .confirm()
        .hides("again on lab");

    let waiting = format!("-t PD -n {NAME}");
    assert_eq!(queue(&waiting, "%K %l"), "2 9:00");

    let new = queue(&waiting, "%F");
    screen
        .shows(&format!("{new}…{NAME}"))
        .press("A")
        .shows(&format!("Run {new}…again on lab"));
}
