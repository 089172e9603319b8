//! Queues, who may use them, and which nodes they run on.

use crate::lab::{SERVERS, Server, Undo, User};

/// Adds an open execution queue named `trial`, with more settings for `qmgr`.
fn add_queue(user: &User, settings: &str) -> Undo {
    let create = "create queue trial queue_type = execution, enabled = true, started = true";

    // OpenPBS keeps a queue for as long as its history has a job of it.
    let forget_jobs = "qselect -x -q trial | xargs -r qdel -x -W force";
    let undo = user.undo(&format!(
        "{forget_jobs}; qselect -q trial | xargs -r qdel -p; qmgr -c 'delete queue trial'"
    ));

    user.as_root(&format!("qmgr -c '{create}, {settings}'"));
    undo
}

/// The row of `trial` in the table of queues.
fn trial_row(user: &User) -> String {
    let table = user.run("queues").expect(0, "trial").stdout;
    let row = table.lines().find(|row| row.contains(" trial "));

    row.unwrap().to_owned()
}

/// The options of the line that `gpus` offers.
fn offered_options(user: &User, wish: &str) -> String {
    let run = user.run(&format!("gpus {wish}")).expect(0, "qsub -I ");

    run.stderr.split_once("qsub -I ").unwrap().1.trim().into()
}

/// Runs a job with these options, and returns its record.
fn run_job(user: &User, options: &str) -> String {
    let job = user.submit("offered", options, "sleep 300");
    user.await_state(&job.id, "R");

    user.sh(&format!("qstat -f {}", job.id))
}

#[test]
fn a_queue_is_mine_exactly_if_the_server_takes_my_job() {
    let users = "acl_user_enable = true";
    let groups = "acl_group_enable = true";
    let both = format!("{users}, {groups}, acl_users = labuser1, acl_groups = labuser2");

    for server in SERVERS {
        let user = server.user();
        let _group = user.undo("groupdel trial");
        user.as_root("groupadd -U labuser1 trial");

        let mut cases = vec![
            users.to_owned(),
            format!(r#"{users}, acl_users = "-labuser2,+""#),
            format!(r#"{users}, acl_users = "-labuser1,+""#),
            format!(r#"{users}, acl_users = "-labuser2""#),
            groups.to_owned(),
            format!("{groups}, acl_groups = labuser1"),
            format!("{groups}, acl_groups = trial"),
            both.clone(),
        ];
        if server == Server::Torque {
            cases.push(format!("{both}, acl_logic_or = true"));
            cases.push(format!(
                "{groups}, acl_groups = trial, acl_group_sloppy = true"
            ));
        }

        for settings in cases {
            let _queue = add_queue(&user, &settings);
            let qsub = server.pick("qsub", "qsub -f");
            let answer = user.sh(&format!("echo true | {qsub} -h -q trial 2>&1 || true"));

            let is_refused = answer.contains("Unauthorized");
            let row = trial_row(&user);
            assert_eq!(
                row.contains("not yours"),
                is_refused,
                "{settings}: {answer}"
            );
        }
    }
}

#[test]
fn the_offered_line_gets_the_node_and_the_model_that_were_shown() {
    for server in SERVERS {
        let user = server.user();
        let model = server.pick("p100", "a100");
        let wish = format!("--free 1 --model {model}");
        let node = user.list(&format!("gpus {wish}")).lines("node").remove(0);

        let options = offered_options(&user, &wish);

        assert!(
            options.contains(model) && options.contains(&node),
            "{options}"
        );
        let record = run_job(&user, &options);
        assert!(record.contains(&format!("exec_host = {node}/")), "{record}");
    }
}

#[test]
fn a_queue_with_its_own_node_is_reached_through_its_routing_queue() {
    let user = Server::OpenPbs.user();
    let _queue = add_queue(&user, "from_route_only = true");
    let _tie = user.configure_server("set node gpu02 queue = trial", "unset node gpu02 queue");
    assert!(trial_row(&user).contains("not yours"));

    let _route = user.configure_server(
        "create queue front queue_type = route, route_destinations = trial, \
         enabled = true, started = true",
        "delete queue front",
    );
    user.list("nodes").have(
        "name queues",
        &["gpu01 [short,long,gpu,maint]", "gpu02 [trial]"],
    );
    user.list("queues")
        .have("name gpus_free", &["trial 2", "gpu 1"]);

    let options = offered_options(&user, "--free 2");
    assert!(options.contains("-q front "), "{options}");
    assert!(run_job(&user, &options).contains("exec_host = gpu02/"));
}

#[test]
fn the_offered_line_asks_for_a_time_if_the_queue_refuses_the_servers_default() {
    let user = Server::OpenPbs.user();
    let _queue = add_queue(&user, "resources_max.walltime = 0:30:00");
    let _tie = user.configure_server("set node gpu02 queue = trial", "unset node gpu02 queue");

    let options = offered_options(&user, "--free 2");

    assert!(
        options.contains("-q trial -l walltime=0:30:00"),
        "{options}"
    );
    assert!(run_job(&user, &options).contains("exec_host = gpu02/"));
}

#[test]
fn a_default_chunk_keeps_a_queue_to_the_nodes_that_grant_it() {
    let user = Server::OpenPbs.user();
    let _queue = add_queue(&user, "default_chunk.gpu_model = a100");

    // Of their 64 CPUs, the seeded jobs hold 25 on the two nodes with GPUs.
    user.list("queues")
        .have("name cpus_free gpus_free", &["trial 39 3"]);
}

#[test]
fn each_waiting_task_of_an_array_counts() {
    for server in SERVERS {
        let user = server.user();
        let _queue = add_queue(&user, "priority = 1");

        let tasks = server.pick("-t 1-8%2", "-J 1-8%2");
        let array = user.submit("tasks", &format!("-q trial {tasks}"), "sleep 300");
        let _held = user.submit("held", "-q trial -h", "true");
        user.await_state(&array.task(1), "R");
        user.await_state(&array.task(2), "R");

        user.list("queues")
            .have("name running pending held", &["trial 2 6 1"]);
    }
}

#[test]
fn a_threshold_limits_only_the_jobs_that_wait() {
    let user = Server::OpenPbs.user();
    let _queue = add_queue(&user, r#"queued_jobs_threshold = "[u:PBS_GENERIC=1]""#);

    let running = user.submit("runs", "-q trial", "sleep 300");
    user.await_state(&running.id, "R");
    assert!(!trial_row(&user).contains("your limit"));

    let _held = user.submit("waits", "-q trial -h", "true");
    assert!(trial_row(&user).contains("at your limit; lets 1 of yours wait"));

    let answer = user.sh("echo true | qsub -f -h -q trial 2>&1 || true");
    assert!(answer.contains("would exceed"), "{answer}");
}
