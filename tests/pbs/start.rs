//! `O`, which runs `qsub -I`.

use crate::{
    common::{Terminal, until},
    lab::{SERVERS, Server, Undo, User},
};
use rustix::process::Signal;

/// The key that goes to the form's last field, which is Options.
const PAGE_DOWN: &str = "\x1b[6~";

/// The ids of the test's jobs that have not ended.
const LIVE_JOBS: &str = "qselect -N start-lab -s QHWR";

fn clean_up(user: &User) -> Undo {
    user.undo(&format!("{LIVE_JOBS} | xargs -r qdel"))
}

fn send(screen: &mut Terminal, options: &str) {
    screen
        .press(&format!("{PAGE_DOWN}-N start-lab {options}\r"))
        .shows("Start this on")
        .confirm();
}

/// Starts a job that is held, and gives its id once hpctop has said so.
fn start_waiting(user: &User, server: Server) -> (Terminal, String) {
    let queue = server.pick("q1h", "short");

    let mut screen = user.open("");
    screen
        .shows("1 Overview")
        .press("6")
        .shows(&format!("{queue}…open"))
        .filter(queue)
        .press("O")
        .shows("╭ Interactive job on here")
        .press("5m");
    send(&mut screen, "-h");

    screen.shows("waits. Ctrl-C withdraws it");
    let id = user.as_root(LIVE_JOBS);
    screen.shows(&format!("hpctop: job {id}: held"));
    (screen, id)
}

#[test]
fn a_shell_gets_what_was_shown_and_typed_and_ends_with_hpctop() {
    for server in SERVERS {
        let user = server.user();
        let _cancel = clean_up(&user);
        let model = server.pick("p100", "a100");

        let mut screen = user.open("");
        screen
            .shows("1 Overview")
            .press("4")
            .shows("╭ Free now")
            .filter(model)
            .shows(&format!("{model}… on gpu0"))
            .press("O")
            .shows("has room now")
            .press("\t7m\t\t1G");
        send(&mut screen, "");
        screen.shows("labuser1@");

        let record = user.as_root(&format!("qstat -f $({LIVE_JOBS})"));
        let record = record.replace("\n\t", "").to_lowercase();
        for part in [
            "walltime = 00:07:00",
            "mem = 1gb",
            "gpus=1",
            "exec_host = gpu0",
        ] {
            assert!(record.contains(part), "no {part} in {record}");
        }

        screen.press("echo in-$((6 * 7))\r").shows("in-42");

        screen.signal(Signal::KILL).status();
        until("its end", || {
            // Each call to OpenPBS takes one of a few hundred reserved ports for a minute.
            std::thread::sleep(std::time::Duration::from_millis(500));
            user.as_root(LIVE_JOBS).is_empty()
        });
    }
}

#[test]
fn a_job_that_waits_is_withdrawn_by_ctrl_c_and_when_hpctop_is_killed() {
    for server in SERVERS {
        let user = server.user();
        let _cancel = clean_up(&user);

        let (mut screen, id) = start_waiting(&user, server);
        screen
            .press("\x03")
            .shows("╭ Queues")
            .press("m")
            .shows(&format!("here: withdrew job {id}"))
            .quit();
        assert_eq!(user.as_root(LIVE_JOBS), "");

        let (mut screen, id) = start_waiting(&user, server);
        screen.signal(Signal::KILL).status();
        user.await_state(&id, server.pick("C", "F"));
    }
}
