//! What the queue shows of jobs that wait or run.

use crate::lab::SERVERS;

#[test]
fn the_seeded_jobs_are_listed() {
    for server in SERVERS {
        let user = server.user();

        user.list("jobs").have(
            "name user state cpus gpus",
            &[
                "mpi_2node labuser1 running 40 0"
                    .replace("40", server.pick("40", "20"))
                    .as_str(),
                "train_gpu labuser1 running 9 1",
                "held labuser1 held 8 0",
            ],
        );
    }
}
