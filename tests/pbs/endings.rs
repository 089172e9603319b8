//! How jobs ended, as `wait` and the history tell it.

use crate::lab::{
    Job, SERVERS,
    Server::{OpenPbs, Torque},
    User,
};

/// The history's rows for one job or array, as lines of these fields.
fn history(user: &User, job: &Job, fields: &str) -> Vec<String> {
    user.list(&format!("history --filter id:{}", job.number()))
        .lines(fields)
}

#[test]
fn wait_and_the_history_tell_how_a_job_ended() {
    for server in SERVERS {
        let user = server.user();
        let timeout = server.pick("failed -11 timeout", "failed -29 timeout");
        let cases = [
            ("", "true", 0, "completed", "completed 0 null"),
            ("", "exit 3", 1, "exit 3", "failed 3 null"),
            ("-l walltime=2", "exec sleep 600", 1, "timeout", timeout),
        ];
        let jobs = cases.map(|(options, body, ..)| user.submit("brief", options, body));

        for (job, (_, _, status, verdict, row)) in jobs.iter().zip(cases) {
            user.run(&format!("wait here {}", job.number()))
                .expect(status, verdict);
            assert_eq!(history(&user, job, "state exit_code reason"), [row]);
        }
    }
}

#[test]
fn a_running_job_that_is_cancelled_has_not_failed_nor_has_its_dependant() {
    for server in SERVERS {
        let user = server.user();
        let first = user.start("first", "");
        let second = user.submit("second", &format!("-W depend=afterok:{}", first.id), "true");

        user.run(&format!("cancel here {} --yes", first.id))
            .expect(0, "cancelled");

        for job in [&first, &second] {
            user.await_state(&job.id, "CF");
            user.run(&format!("wait here {}", job.id))
                .expect(1, "cancelled");
            assert_eq!(history(&user, job, "state"), ["cancelled"]);
        }
    }
}

#[test]
fn a_torque_job_that_never_ran_got_no_signal() {
    let user = Torque.user();
    let first = user.submit("first", "-h", "exit 1");
    let second = user.submit("second", &format!("-W depend=afterok:{}", first.id), "true");

    user.sh(&format!("qrls {}", first.id));
    user.await_state(&second.id, "C");

    assert_eq!(
        history(&user, &second, "state signal reason"),
        ["cancelled null its dependency can no longer be met"]
    );
}

#[test]
fn a_cancelled_task_that_never_ran_has_nothing_of_its_parents_run() {
    let user = OpenPbs.user();
    let body = "[ $PBS_ARRAY_INDEX = 1 ] && exit 7; exec sleep 3000";
    let array = user.submit("mixed", "-J 1-3%1", body);
    user.await_state(&array.task(2), "R");

    user.run(&format!("cancel here '{}' --yes", array.task(3)))
        .expect(0, "cancelled");

    let rows = history(&user, &array, "id state exit_code");
    assert_eq!(
        rows,
        [
            format!("{} failed 7", array.task(1)),
            format!("{} cancelled null", array.task(3)),
        ]
    );
    assert_eq!(history(&user, &array, "elapsed_seconds")[1], "null");

    // Now the server forgets the first task too, and nothing tells it from the third.
    user.sh(&format!("qdel '{}'", array.id));
    user.await_state(&array.id, "F");
    assert_eq!(
        history(&user, &array, "state"),
        ["unknown", "cancelled", "unknown"]
    );
}
