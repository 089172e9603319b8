//! Staying connected, and leaving nothing behind.

use crate::{
    common::{sh, until},
    lab::{self, Cluster::GridEngine, Log, SLURM, plain},
};
use rustix::process::Signal;
use std::os::unix::fs::MetadataExt;

#[test]
fn nothing_remains_at_either_end_however_it_ends() {
    let _turn = lab::turn();
    lab::stand_in("behind", "nvidia-smi", "exec sleep 600");
    for signal in [None, Some(Signal::HUP), Some(Signal::KILL)] {
        let home = lab::user(&SLURM.host("lab", "behind"));
        let (mut screen, sockets) = (home.open(""), home.path("hpctop-0"));
        screen.shows("gres-typed");
        let local = || sh(&format!("pgrep -f '{}[/]' || true", sockets.display()));
        assert!(!local().is_empty() && !lab::remote_processes("behind").is_empty());
        assert_eq!(sockets.metadata().unwrap().mode() & 0o777, 0o700);
        match signal {
            None => screen.quit(),
            Some(signal) => drop(screen.signal(signal).status()),
        }
        let left = || {
            [
                local(),
                lab::remote_processes("behind"),
                lab::sessions("behind"),
                lab::sessions("gateway"),
            ]
            .concat()
        };
        until("a clean end", || {
            left().is_empty() && sockets.read_dir().unwrap().next().is_none()
        });
    }
}

#[test]
fn a_list_fails_over_twins_count_once_and_two_schedulers_share_a_login() {
    let _turn = lab::turn();
    let hosts = format!(
        "[[host]]\nname = 'first'\nssh = ['off', 'login']\n{}{}",
        SLURM.host("twin", "gateway"),
        GridEngine.host("sge", "login")
    );
    let (home, log) = (lab::user(&hosts), Log::of("main"));
    let run = home
        .run("jobs --format json --filter name:gres-typed,gpu_train")
        .expect(0, "twin: the same cluster and user as first");
    assert_eq!(
        run.rows().lines("host name"),
        ["first gres-typed", "sge gpu_train"]
    );
    assert_eq!(log.logins(), 1);
    let mut screen = home.open("");
    screen
        .shows("● = ")
        .shows("gres-typed…running")
        .until("one row", |screen| {
            screen.matches("gres-typed").count() == 1
        });
    screen.press("C").shows("labuser1 on …, reached as login");
}

#[test]
fn an_on_demand_host_is_touched_only_when_asked_and_then_let_go() {
    let _turn = lab::turn();
    let (home, log) = (
        lab::user(&(plain("node20", "disconnect_after = 3") + &plain("off", ""))),
        Log::of("fleet1"),
    );
    let mut screen = home.open("--on-demand");
    screen
        .shows("node20 ○ on demand")
        .press("r")
        .shows("refreshing")
        .hides("refreshing");
    assert_eq!(log.connections(), 0);
    screen
        .press("C\r")
        .shows("node20…connected")
        .press("j\r")
        .shows("off or unreachable")
        .shows("node20…on demand");
    until("the session's end", || lab::sessions("fleet1").is_empty());
    screen.escape().press("5").shows("node20…/…%");
    assert_eq!(log.connections(), 1);
}

#[test]
fn a_silent_link_is_noticed_and_one_that_needs_a_code_waits_to_be_asked() {
    let _turn = lab::turn();
    let (home, log) = (
        lab::user(&(SLURM.host("lab", "gateway") + &plain("otp", ""))),
        Log::of("otp"),
    );
    let job = SLURM.submit_waiting("patient");
    let mut screen = home.open("");
    screen
        .shows("Log in to otp")
        .press("424242\r")
        .shows("otp ●")
        .shows("patient…pending");
    let mut wait = home.open(&format!("wait lab {}", job.id));
    wait.shows("pending");

    let listener = sh(&format!("cat {:?}", lab::path("ssh/gateway.pid")));
    let frozen = lab::freeze(&format!(
        "{listener} {} {}",
        lab::sessions("gateway"),
        lab::sessions("otp")
    ));
    screen
        .shows("lab (…old): unreachable, retrying")
        .shows("◐…patient…pending")
        .shows("otp ✕");
    screen
        .press("m")
        .shows("otp: disconnected, so no notices come from it")
        .escape();
    wait.shows("Still waiting");
    drop(frozen);
    screen
        .shows("lab ●")
        .press("C")
        .shows("a new login needs your answer");
    assert_eq!(log.connections(), 1);
    SLURM.run(
        "root",
        &format!("scontrol update JobId={} StartTime=now", job.id),
    );
    assert_eq!(wait.status(), 0);
}

#[test]
fn a_dead_link_is_replaced_and_its_gateway_only_if_that_is_dead_too() {
    let _turn = lab::turn();
    let home = lab::user(&plain("behind", ""));
    let logs = ["gateway", "behind"].map(Log::of);
    let logins = || logs.each_ref().map(Log::logins);

    let mut screen = home.open("");
    screen.shows("behind ●");

    let _host_frozen = lab::freeze(&lab::sessions("behind"));
    until("a new login to the host", || logins() == [1, 2]);
    screen.shows("behind ●");

    let _gateway_frozen = lab::freeze(&lab::sessions("gateway"));
    until("a new login to both", || logins() == [2, 3]);
    screen.shows("behind ●").quit();
}
