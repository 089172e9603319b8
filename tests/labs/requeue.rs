//! `Q` on jobs that have ended, which Slurm still has.

use crate::{
    common::until,
    lab::{self, Cluster, SLURM, SLURMS},
};

/// Lists those that have ended too, as `ID STATE`, in order.
fn states(cluster: Cluster, id: &str) -> String {
    let list = format!("squeue -h -r -t all -j {id} -o '%i %T' | sort | xargs");
    cluster.run("root", &list)
}

#[test]
fn only_the_failed_task_of_an_array_runs_again() {
    let _turn = lab::turn();

    for cluster in SLURMS {
        let job = cluster.submit(
            "again",
            [
                "-a 1-2 --mem=50 --export=ALL,KEPT=kept -o again-%A_%a.out",
                "",
            ],
            "echo $KEPT run ${SLURM_RESTART_COUNT:-0}; \
             [ $SLURM_ARRAY_TASK_ID = 1 ] || [ -n \"$SLURM_RESTART_COUNT\" ]",
        );
        let id = &job.id;
        let is = |expected: String| states(cluster, id) == expected;
        until("the array's end", || {
            is(format!("{id}_1 COMPLETED {id}_2 FAILED"))
        });

        let home = cluster.user();
        let mut screen = home.open(&format!("-i 1 --filter id:{id}"));
        screen
            .shows("again")
            .press("Q")
            .shows("Requeue 1 job")
            .shows("overwrites the log")
            .confirm()
            .shows(": requeued");
        assert!(is(format!("{id}_1 COMPLETED {id}_2 PENDING")));

        // Slurm would let it wait for two minutes.
        cluster.run(
            "root",
            &format!("scontrol update JobId={id}_2 StartTime=now"),
        );
        until("its second run", || {
            is(format!("{id}_1 COMPLETED {id}_2 COMPLETED"))
        });
        assert_eq!(
            cluster.run("labuser1", &format!("cat again-{id}_[12].out")),
            "kept run 0\nkept run 1"
        );
    }
}

#[test]
fn a_job_that_forbids_it_is_refused_with_the_reason() {
    let _turn = lab::turn();
    let job = SLURM.submit("once", ["--no-requeue --mem=50", ""], "exit 3");
    until("its end", || states(SLURM, &job.id).ends_with("FAILED"));

    let home = SLURM.user();
    let mut screen = home.open(&format!("-i 1 --filter id:{}", job.id));
    screen
        .shows("once…exit 3")
        .press("Q")
        .shows("Requeue 1 job")
        .confirm()
        .shows("--no-requeue");
}
