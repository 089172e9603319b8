//! Queues and free GPUs under settings of Slurm that no lab has.

use crate::common::{Home, SLURM, Site};

/// Each of the `answers` is a shell pattern for the arguments of `tool`, and what it then prints.
fn answer(home: &Home, tool: &str, answers: &[(&str, &str)]) {
    let cases: String = answers
        .iter()
        .map(|(pattern, answer)| format!("{pattern}) echo \"{answer}\"; exit ;;\n"))
        .collect();

    home.before(tool, &format!("case \"$*\" in\n{cases}esac"));
}

/// Rewrites what the site's sinfo prints with a script for sed.
fn edit_nodes(home: &Home, script: &str) {
    home.before(
        "sinfo",
        &format!("~/site/sinfo \"$@\" | sed '{script}'; exit"),
    );
}

#[test]
fn from_23_02_a_subaccount_may_use_its_parents_partition() {
    for (release, state) in [("22.05.8", "not yours"), ("23.02.7", "open")] {
        let home = Site::Slurm(release).user("");
        let config = "ClusterName = sim\nAccountingStorageEnforce = associations,limits";
        let partition = "PartitionName=main AllowAccounts=science State=UP";
        answer(
            &home,
            "scontrol",
            &[("*config", config), ("*partition", partition)],
        );
        answer(
            &home,
            "sacctmgr",
            &[("*parentname", "root|\nscience|root\nlab|science")],
        );

        home.run("queues").expect(0, state);
    }
}

#[test]
fn memory_that_a_node_keeps_for_the_system_is_not_free() {
    let home = SLURM.user("");
    let nodes = "NodeName=c1 Reason=none\nNodeName=g1 CoreSpecCount=0 MemSpecLimit=8000 Weight=1";
    answer(&home, "scontrol", &[("*node", nodes)]);

    home.list("nodes")
        .have("name memory_total_bytes", &["c1 8388608000", "g1 0"]);
    home.list("gpus")
        .have("status reason", &["unavailable no memory left"]);
    home.run("gpus --free 1").expect(1, "no such GPU is free");
}

#[test]
fn an_idle_node_of_my_reservation_is_free() {
    for (users, status, words) in [
        ("$SITE_USER", 0, "-w g1 --reservation=course"),
        ("somebody", 1, "no such GPU is free"),
    ] {
        let home = SLURM.user("");
        let reservation = format!("ReservationName=course StartTime=1 Nodes=g1 Users={users}");
        answer(&home, "scontrol", &[("*reservation", &reservation)]);
        edit_nodes(&home, "s/mixed/reserved/");

        home.run("gpus --free 1").expect(status, words);
    }
}

#[test]
fn the_offered_line_names_each_model_to_keep_out_a_smaller_one() {
    let home = SLURM.user("");
    edit_nodes(&home, "s/gpu:k80:4/gpu:k80:4,gpu:t4:1,gpu:a40:1/");

    home.run("gpus --free 2 --min-memory 16G")
        .expect(0, "-w g1 --gres=gpu:t4:1,gpu:a40:1 -c 2");
}

#[test]
fn the_offered_line_asks_for_no_more_cores_than_the_node_has_left() {
    let home = crate::common::SLURM.user("9 running trainer");
    home.before(
        "sinfo",
        r#"~/site/sinfo "$@" | sed s,1/7/0/8,7/1/0/8,; exit"#,
    );

    home.run("gpus --free 3")
        .expect(0, "--gres=gpu:k80:3 -c 1 ");
}
