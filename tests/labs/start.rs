//! `O`, which starts an interactive job, on real servers.

use crate::{
    common::{Home, Terminal, sh, until},
    lab::{self, CLUSTERS, Cluster, SLURM, Undo},
};
use rustix::process::Signal;

/// The key that goes to the form's last field, which is Options.
const PAGE_DOWN: &str = "\x1b[6~";

const NAME: &str = "start-lab";

fn clean_up(cluster: Cluster) -> Undo {
    let cancel = match cluster {
        Cluster::GridEngine => format!("module load sge; qdel {NAME}"),
        Cluster::Slurm(_) => format!("{}/bin/scancel -n {NAME}", cluster.folder().display()),
    };

    Undo(format!("runuser -l labuser1 -s /bin/bash -c '{cancel}'"))
}

fn await_end(cluster: Cluster) {
    let list = cluster.pick("squeue -h -o %j", "qstat");

    until("its end", || !cluster.run("labuser1", list).contains(NAME));
}

fn open_form(home: &Home, queue: &str) -> Terminal {
    let mut screen = home.open("");
    screen
        .shows("1 Overview")
        .press("6")
        .shows("╭ Queues")
        .filter(queue)
        .shows(&format!("{queue}…open"))
        .press("O")
        .shows("╭ Interactive job on lab");
    screen
}

fn add_options(screen: &mut Terminal, cluster: Cluster, options: &str) {
    let name = cluster.pick("-J", "-N");

    screen
        .press(&format!("{PAGE_DOWN}{name} {NAME} {options}\r"))
        .shows("Start this on")
        .confirm();
}

/// Grid Engine's `qrsh_starter` gives the terminal to the shell only after it has forked. A shell
/// that gets there first stops itself, and nothing in Grid Engine wakes it.
fn await_prompt(screen: &mut Terminal) -> &mut Terminal {
    screen.until("a prompt", |text| {
        sh("pkill -CONT --runstates T -u labuser1 -fx 'bash -l' || [ $? = 1 ]");
        text.contains("labuser1@")
    })
}

/// Starts a job that cannot run, and gives its id once hpctop has said why.
fn start_waiting(home: &Home, cluster: Cluster) -> (Terminal, String) {
    let obstacle = cluster.pick("--begin=now+1day", "-l hostname=node03");
    let reason = cluster.pick("BeginTime", "node0");

    let mut screen = open_form(home, cluster.pick("cpu-preempt", "all.q"));
    add_options(&mut screen, cluster, obstacle);

    let text = screen
        .shows("hpctop: job…waits. Ctrl-C withdraws it")
        .until("the reason", |text| {
            let said = text.split_once("withdraws it").map(|(_, rest)| rest);
            said.is_some_and(|said| said.replace('\n', "").contains(reason))
        })
        .screen();
    let (_, rest) = text.split_once("hpctop: job ").unwrap();
    let id = rest.split_once(' ').unwrap().0.to_owned();

    assert_ne!(cluster.state(&id), "", "{text}");
    (screen, id)
}

#[test]
fn a_running_job_ends_with_hpctop() {
    let _turn = lab::turn();

    for cluster in [SLURM, Cluster::GridEngine] {
        let _cancel = clean_up(cluster);
        let home = lab::user(&cluster.host("lab", "behind"));

        let mut screen = open_form(&home, cluster.pick("cpu-preempt", "all.q"));
        add_options(&mut screen, cluster, "");
        await_prompt(&mut screen).signal(Signal::KILL).status();

        await_end(cluster);
        until("a clean end", || lab::remote_processes("behind").is_empty());
    }
}

#[test]
fn a_shell_gets_the_gpu_that_was_shown_and_the_time_that_was_typed() {
    let _turn = lab::turn();

    for cluster in CLUSTERS {
        let _cancel = clean_up(cluster);
        let node = cluster.pick("mix-01", "gpu01");
        let report = cluster.pick(
            "squeue -h -j $SLURM_JOB_ID -o 'got %N %l %b'",
            "echo got $HOSTNAME $QUEUE $JOB_NAME",
        );
        let answer = cluster.pick("got mix-01 7:00 …t4:1", "got gpu01 gpu.q start-lab");

        let home = cluster.user();
        let mut screen = home.open("");
        screen
            .shows("1 Overview")
            .press("4")
            .shows("╭ Free now")
            .filter(cluster.pick("t4", "gpu01"))
            .shows(&format!("1 on {node}"))
            .press("O")
            .shows(&format!("{node} has room now"))
            .press("\t7m");
        add_options(&mut screen, cluster, "");

        await_prompt(&mut screen)
            .press("sh -c 'echo ready-$((6 * 7)); exec sleep 600'\r")
            .shows("ready-42")
            .press("\x03")
            .until("a prompt", |text| text.trim_end().ends_with('$'))
            .press(&format!("{report}\r"))
            .shows(answer)
            .press("exit 3\r")
            .shows("left the interactive job on lab (exit status 3)")
            .hides("╭ Interactive job")
            .quit();
        await_end(cluster);
    }
}

#[test]
fn ctrl_c_withdraws_a_job_that_waits() {
    let _turn = lab::turn();

    for cluster in [SLURM, Cluster::GridEngine] {
        let _cancel = clean_up(cluster);
        let home = cluster.user();
        let (mut screen, id) = start_waiting(&home, cluster);

        screen
            .press("\x03")
            .shows("╭ Queues")
            .press("m")
            .shows(&format!("lab: withdrew job {id}"));
        assert!(!cluster.state(&id).contains(cluster.pick("PENDING", "qw")));
        screen.quit();
    }
}

#[test]
fn a_job_that_waits_leaves_the_queue_with_hpctop_and_with_the_link() {
    let _turn = lab::turn();

    for cluster in [SLURM, Cluster::GridEngine] {
        let _cancel = clean_up(cluster);
        let home = lab::user(&cluster.host("lab", "behind"));

        let (mut screen, id) = start_waiting(&home, cluster);
        screen.signal(Signal::KILL).status();
        until("its withdrawal", || cluster.state(&id).is_empty());
        until("a clean end", || lab::remote_processes("behind").is_empty());

        let (mut screen, id) = start_waiting(&home, cluster);
        sh(&format!("kill -KILL {} || true", lab::sessions("behind")));
        screen
            .shows("╭ Interactive job on lab")
            .shows("connection was lost");
        until("its withdrawal", || cluster.state(&id).is_empty());
        screen.quit();
    }
}

#[test]
fn the_schedulers_refusal_shows_in_the_form_with_what_was_typed() {
    let _turn = lab::turn();
    let _cancel = clean_up(SLURM);

    let home = SLURM.user();
    let mut screen = open_form(&home, "cpu-preempt");
    screen.press("7m");
    add_options(&mut screen, SLURM, "-C nosuchfeature");

    screen
        .shows("exit status 1: srun: error:…feature")
        .shows("Time…7m")
        .shows("Options…-C nosuchfeature")
        .quit();
}
