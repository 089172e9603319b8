//! Actions change exactly what the dialog names.

use crate::{
    common::until,
    lab::{self, CLUSTERS, Cluster::GridEngine, SLURM},
};

#[test]
fn hold_release_and_cancel_by_key_change_exactly_that_job() {
    let _turn = lab::turn();
    for cluster in CLUSTERS {
        let [before, job, after] = ["by-key"; 3].map(|name| cluster.submit_waiting(name));
        let home = cluster.user();
        let mut screen = home.open("-i 1");
        screen
            .shows("by-key")
            .filter("by-key !state:cancelled")
            .press("gj");
        for (key, done, state) in [
            ("H", "held", cluster.pick("PENDING JobHeldUser", "hqw")),
            ("R", "released", cluster.pick("PENDING", "qw")),
            ("c", "cancelled", ""),
        ] {
            screen
                .press(key)
                .shows("1 job on lab?")
                .shows(&format!("lab  {}  …labuser1  by-key", job.id));
            screen.confirm().shows(&format!("lab {}: {done}", job.id));
            let now = cluster.state(&job.id);
            assert!(
                now.starts_with(state)
                    && now.is_empty() == (key == "c")
                    && now.contains("Held") == state.contains("Held"),
                "{cluster:?} {done}: {now}"
            );
            for other in [&before, &after].map(|job| cluster.state(&job.id)) {
                assert!(
                    ["PENDING BeginTime", "PENDING None", "qw"].contains(&other.as_str()),
                    "{cluster:?}: {other}"
                );
            }
            screen.shows(&format!(
                "{}…by-key…{}",
                if key == "c" { &after.id } else { &job.id },
                if key == "H" { "held" } else { "pending" }
            ));
        }
    }
}

#[test]
fn one_task_a_stepped_range_and_a_whole_array() {
    let _turn = lab::turn();
    for cluster in CLUSTERS {
        let [first, second] = ["tasks"; 2].map(|name| {
            cluster.submit(
                name,
                ["-H -a 1,3,5,7,9,11,13,15,17,19%2", "-h -t 1-19:2"],
                "true",
            )
        });
        let (home, id) = (cluster.user(), &first.id);
        let left = |id: &str| {
            let list = cluster.pick(
                format!("squeue -hr -j {id} -o %K"),
                format!("qstat -g d | awk '$1 == {id} {{print $NF}}'"),
            );
            cluster.run("labuser1", &format!("{list} | sort -n | xargs"))
        };
        // Not spelt out: Slurm 20.11's `squeue -r` drops the last task of a stepped range.
        let untouched = left(&second.id);
        assert!(
            untouched.starts_with("1 3 5 7 9 11 13 15 17"),
            "{cluster:?}"
        );
        let cancel = |id: &str| {
            home.run(&format!("cancel lab '{id}' --yes"))
                .expect(0, "cancelled")
        };
        cancel(&format!("{id}{}5", cluster.pick('_', '.')));
        cancel(&cluster.pick(format!("{id}_[7-15:4]"), format!("{id}.7-15:4")));
        assert_eq!(left(id), "1 3 9 13 17 19", "{cluster:?}");
        let listed = home.list(&format!("jobs --filter id:{id}")).lines("id");
        listed.iter().for_each(|id| drop(cancel(id)));
        assert_eq!(
            [left(id), left(&second.id)],
            ["", &untouched],
            "{cluster:?}"
        );

        let mut screen = home.open("");
        screen
            .shows("tasks")
            .filter(&format!("id:{}", second.id))
            .press("c")
            .shows("Cancel 10 jobs on lab?")
            .confirm()
            .shows(": cancelled");
        assert_eq!(left(&second.id), "");
    }
}

#[test]
fn a_refusal_has_the_schedulers_reason() {
    let _turn = lab::turn();
    for cluster in CLUSTERS {
        let job = cluster.submit_waiting("not-yours");
        let other = lab::user(&cluster.host("lab", "login2"));
        other
            .run(&format!("cancel lab {} --yes", job.id))
            .expect(1, "not cancelled")
            .expect(1, cluster.pick("denied", "privileges"));
        assert_ne!(cluster.state(&job.id), "");
    }
}

#[test]
fn more_jobs_than_one_batch_are_marked_and_held() {
    let _turn = lab::turn();
    let _undo = lab::Undo("scancel -n many".to_owned());
    SLURM.run(
        "labuser1",
        "for i in {1..120}; do sbatch -Q -J many -b now+30days --wrap true; done",
    );
    let home = SLURM.user();
    let mut screen = home.open("--filter 'name:many state:pending,held'");
    screen
        .shows("120 waiting")
        .press("*H")
        .shows("Hold 120 jobs on lab?")
        .confirm()
        .shows("120 of 120 jobs held");
    assert_eq!(
        SLURM.run("root", "squeue -h -n many -o %r | uniq -c"),
        "120 JobHeldUser"
    );
}

#[test]
fn signal_time_limit_requeue_and_a_shell_on_slurm() {
    let _turn = lab::turn();
    let job = SLURM.submit(
        "busy",
        ["-t 600 --requeue", ""],
        "trap 'echo got-usr1' USR1; echo ready; while :; do sleep 1; done",
    );
    let (home, log) = (SLURM.user(), lab::Log::of("main"));
    let mut screen = home.open(&format!("-i 1 --filter id:{}", job.id));
    screen
        .shows("busy…running")
        .press("l")
        .shows("ready")
        .press("Kusr1\r")
        .shows("Send USR1 to 1 job")
        .confirm()
        .shows("got-usr1")
        .escape();
    screen
        .press("T90m\r")
        .shows("time limit of 1h 30m")
        .confirm()
        .shows("limited to 1h 30m");
    assert_eq!(
        SLURM.run("root", &format!("squeue -h -j {} -o %l", job.id)),
        "1:30:00"
    );
    screen
        .press("B")
        .shows("echo got-usr1")
        .escape()
        .press("Y")
        .shows(&format!("copied: …slurm-{}.out", job.id));
    screen
        .press("!")
        .shows("labuser1@")
        .press("echo in-$PWD\r")
        .shows("in-/…/work/labuser1")
        .press("exit\r")
        .shows("busy…running");
    screen
        .press("Q")
        .shows("Requeue 1 job")
        .confirm()
        .shows(": requeued");
    assert_eq!(log.logins(), 1);
}

#[test]
fn an_error_is_cleared_and_a_limit_changed_on_grid_engine() {
    let _turn = lab::turn();
    let folder = GridEngine.run("labuser1", "mktemp -u -p .");
    let job = GridEngine.submit(
        "stuck",
        ["", &format!("-o {folder}/out -l h_vmem=1G")],
        "sleep 600",
    );
    until("the error", || GridEngine.state(&job.id) == "Eqw");
    GridEngine.run("labuser1", &format!("mkdir {folder}"));
    let home = GridEngine.user();
    let mut screen = home.open(&format!("-i 1 --filter id:{}", job.id));
    screen
        .shows("stuck…error")
        .press("T2h\r")
        .shows("Modify 1 job on lab?")
        .confirm()
        .shows("changed: time 2h");
    assert!(
        GridEngine
            .run("root", &format!("qstat -j {}", job.id))
            .contains("h_vmem=1G")
    );
    screen
        .press("E")
        .shows("Clear the error")
        .confirm()
        .shows(": cleared")
        .shows("stuck…running");
}

#[test]
fn the_users_choice_of_cluster_decides_which_job_of_that_id_is_cancelled() {
    let _turn = lab::turn();
    let (near, _far) = crate::clusters::colliding_jobs();
    let id = &near.id;

    let host = SLURM
        .host("lab", "login")
        .replace("setup = '", "setup = 'export SLURM_CLUSTERS=sibling; ");
    let home = lab::user(&host);
    assert_eq!(
        home.list("jobs --filter state:held").lines("id name"),
        [format!("{id} far")]
    );
    assert_eq!(home.list("nodes").lines("name"), ["s01", "s02"]);
    home.open("--filter state:held")
        .shows("far…held")
        .press("\r")
        .shows("Directory…/tmp")
        .quit();

    home.run(&format!("cancel lab {id} --yes"))
        .expect(0, "cancelled");
    assert_eq!(SLURM.run("root", "squeue -M sibling -h -n far"), "");
    assert_ne!(SLURM.state(id), "");
    until("its record", || {
        home.list("history")
            .lines("id name state")
            .contains(&format!("{id} far cancelled"))
    });
}

#[test]
fn all_of_a_heterogeneous_job_is_held_and_cancelled() {
    let _turn = lab::turn();
    for cluster in lab::SLURMS {
        let job = cluster.submit(
            "pair",
            ["-b now+30days : -J pair -p cpu-preempt", ""],
            "true",
        );
        let (home, id) = (cluster.user(), &job.id);
        let reasons = || cluster.run("root", "squeue -h -n pair -o %r | xargs");

        home.run(&format!("hold lab {id} --yes")).expect(0, "held");
        assert_eq!(reasons(), "JobHeldUser JobHeldUser", "{cluster:?}");
        home.run(&format!("cancel lab {id} --yes"))
            .expect(0, "cancelled");
        assert_eq!(reasons(), "", "{cluster:?}");
    }
}
