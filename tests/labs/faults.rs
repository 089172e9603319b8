//! Servers that stop, freeze and return, during a poll and during an action.

use crate::{
    common::{Terminal, repository, sh, until},
    lab::{self, Cluster, SLURM, Undo},
};

/// The old rows stay, marked and with their age, and keys still work.
fn endures(screen: &mut Terminal) {
    screen
        .shows("lab (…old): ")
        .shows("victim…pending")
        .press("?")
        .shows("Keys")
        .escape();
}

fn recovers_and_has_announced_nothing(screen: &mut Terminal) {
    screen
        .hides("old): ")
        .shows("lab ●")
        .shows("train…running")
        .press("m")
        .shows("Notices");
    assert!(
        !screen.screen().contains("left the queue") && !screen.screen().contains("completed"),
        "{}",
        screen.screen()
    );
    screen.escape();
}

fn scheduler_faults(cluster: Cluster) {
    let (job, home) = (cluster.submit_waiting("victim"), cluster.user());
    let mut screen = home.open("-i 1 --filter 'name:victim,train !state:cancelled'");
    screen.shows("victim…pending").press("G");
    let pid = sh(&format!(
        "cat {:?}",
        cluster
            .folder()
            .join(cluster.pick("run/slurmctld.pid", "spool/qmaster/qmaster.pid"))
    ));

    let frozen = lab::freeze(&pid);
    screen
        .press("H")
        .shows(&format!("lab  {}", job.id))
        .confirm();
    endures(&mut screen);
    screen
        .press("m")
        .shows("Notices")
        .shows("│…outcome unknown")
        .escape();
    drop(frozen);
    recovers_and_has_announced_nothing(&mut screen);
    cluster.run(
        "labuser1",
        &format!("{} {}", cluster.pick("scontrol release", "qrls"), job.id),
    );
    screen.shows("victim…pending");

    let up = match cluster {
        Cluster::Slurm(release) => format!(
            "SLURM_RELEASE={release} {:?}",
            repository("tests/lab/slurm")
        ),
        Cluster::GridEngine => format!("{:?}", repository("tests/lab/sge")),
    };
    let stopped = Undo(format!("{up} up >/dev/null 2>&1"));
    sh(&format!("kill {pid}"));
    until("the daemon's end", || {
        sh(&format!("ps -o stat= -p {pid} | grep -v Z || true")).is_empty()
    });
    endures(&mut screen);
    screen
        .press("c")
        .shows("Cancel 1 job")
        .confirm()
        .shows(&format!("{}: not cancelled", job.id));
    drop(stopped);
    recovers_and_has_announced_nothing(&mut screen);
    assert_ne!(cluster.state(&job.id), "");
}

#[test]
fn slurmctld_and_sge_qmaster_freeze_stop_and_return() {
    let _turn = lab::turn();
    let clusters = [Cluster::Slurm("24.11"), Cluster::GridEngine];
    std::thread::scope(|scope| {
        clusters
            .into_iter()
            .for_each(|cluster| drop(scope.spawn(move || scheduler_faults(cluster))))
    });
}

#[test]
fn sshd_the_master_and_the_remote_shell_die_during_an_action() {
    let _turn = lab::turn();
    let (_job, home) = (
        SLURM.submit_waiting("victim"),
        lab::user(&SLURM.host("lab", "node30")),
    );
    let sent = SLURM.run("labuser1", "mktemp -p $PWD");
    lab::stand_in(
        "node30",
        "scancel",
        &format!("echo >>{sent}; exec sleep 600"),
    );
    let mut screen = home.open("-i 1 --filter 'name:victim,train !state:cancelled'");
    screen.shows("victim…pending").press("G");
    for fault in 1..=3 {
        screen.press("c").shows("Cancel 1 job").confirm();
        until("the action", || {
            std::fs::read(&sent).unwrap().len() == fault
        });
        match fault {
            1 => drop(sh(&format!(
                "kill -KILL $(pgrep -f '{}[/]')",
                home.path("hpctop-0").display()
            ))),
            2 => drop(sh(&format!(
                "kill -KILL {} || true",
                lab::remote_processes("node30")
            ))),
            _ => lab::control("ssh", "down"),
        }
        let restart = Undo(format!(
            "{:?} up >/dev/null 2>&1",
            repository("tests/lab/ssh")
        ));
        screen
            .press("m")
            .until("the outcome", |screen| {
                screen
                    .lines()
                    .filter(|line| line.ends_with('│') && line.contains("outcome unknown"))
                    .count()
                    == fault
            })
            .escape();
        if fault == 3 {
            endures(&mut screen);
        }
        drop(restart);
        recovers_and_has_announced_nothing(&mut screen);
    }
    assert_eq!(std::fs::read(&sent).unwrap().len(), 3);
}

#[test]
fn no_temporary_directory_another_zone_and_a_wrong_clock_change_nothing() {
    let _turn = lab::turn();
    for cluster in [SLURM, Cluster::GridEngine] {
        let job = cluster.submit_waiting("victim");
        let odd = lab::user(&cluster.host("lab", "login").replace(
            "setup = '",
            "setup = 'export TMPDIR=/proc TZ=Asia/Kathmandu; ",
        ));
        let times = |home: &crate::common::Home| {
            home.list("jobs --filter name:train")
                .lines("id submit_time start_time")
        };
        assert_eq!(times(&odd), times(&cluster.user()));
        odd.run(&format!("hold lab {} --yes", job.id))
            .expect(0, "held");
    }
    // By this host's clock, the seeded jobs started a day earlier than by ours.
    lab::stand_in("login", "date", r#"exec /bin/date -d '+1 day' "$@""#);
    let job = SLURM.submit_waiting("victim");
    let home = SLURM.user();
    home.open("")
        .shows("gres-typed…1d 0")
        .press("C")
        .shows("s from ours");
    home.run(&format!("cancel lab {} --yes", job.id))
        .expect(0, "cancelled");
}

/// It needs no server, but libfaketime, which `.ci/run` installs.
#[test]
fn figures_grow_old_although_the_local_clock_steps_back() {
    let mut home = crate::common::SLURM.user("7 running precious");
    let library = format!(
        "/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1",
        std::env::consts::ARCH
    );
    home.variables.push((
        "FAKETIME_TIMESTAMP_FILE",
        home.path("offset").display().to_string(),
    ));
    home.write("offset", "+0");
    home.before("squeue", "[ ! -e ~/down ] || exit 1");
    assert!(
        std::path::Path::new(&library).exists(),
        "install the package libfaketime"
    );

    let faked = format!("LD_PRELOAD={library} FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1");
    let mut screen = home.in_terminal(&format!("{faked} exec \"$HPCTOP\" -i 0.2"));
    screen.shows("precious…running");

    home.write("down", "");
    screen.shows("old): squeue");
    home.write("offset", "-1h");
    screen.until("an age of some seconds", |screen| {
        (5..60).any(|age| screen.contains(&format!("({age}s old)")))
    });
}
