//! A link that drops in mid-submission.

use crate::{
    common::{
        lost_answer::{ARGUMENT, DROPS_LINK, RERUN, SCRIPT, found_id},
        until,
    },
    lab::Server,
};

#[test]
fn on_torque_the_job_is_found_and_sent_once() {
    let user = Server::Torque.user();
    user.sh("touch broken");

    let options = format!("-t 1-5 -l walltime=5:00 -F {ARGUMENT}");
    let old = user.submit("dropped", &options, SCRIPT);
    for task in 1..=4 {
        user.await_state(&old.task(task), "C");
    }
    until("the last task's start", || {
        user.home.path("started").exists()
    });

    user.sh("rm broken");
    user.home.program("qsub", DROPS_LINK);
    let _cancel = user.undo(&format!("xargs qdel <{:?}", user.home.path("answers")));

    let run = user.run(&format!(
        "resubmit here '{}' --failed --time 2x --yes",
        old.id
    ));
    let new = found_id(run, &user.home.read("answers"));

    for task in [2, 3] {
        let id = new.replace("[]", &format!("[{task}]"));
        user.await_state(&id, "C");
        assert!(
            user.as_root(&format!("qstat -f '{id}'"))
                .contains("walltime = 00:10:00")
        );
    }
    assert_eq!(user.sh("sort ran"), RERUN);
}
