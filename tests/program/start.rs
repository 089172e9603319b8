//! `O`, with a stand-in for the tool that starts an interactive job, and on a bare server.

use crate::common::{Home, SLURM, Terminal, install_nvidia, until};
use rustix::process::Signal;

/// The key that goes to the form's last field, which is Options.
const PAGE_DOWN: &str = "\x1b[6~";

/// As `qsub -I` does, it leaves its job in the queue when it is hung up on.
const WAITING_SRUN: &str = r#"
echo '8 pending bash' >>~/queue
echo 'srun: job 8 queued and waiting for resources'
until [ -e ~/go ]; do sleep 0.1; done
echo '8 running bash' >~/started && mv ~/started ~/queue
PS1='inside> ' exec bash --norc -i"#;

fn user(srun: &str) -> Home {
    let home = SLURM.user("7 running precious\n");
    home.before("srun", srun);
    home
}

fn open_form(home: &Home) -> Terminal {
    let mut screen = home.open("");
    screen
        .shows("1 Overview")
        .press("6")
        .shows("main…open")
        .press("O")
        .shows("╭ Interactive job on here");
    screen
}

fn send(screen: &mut Terminal) -> &mut Terminal {
    screen.press("\r").shows("Start this on here?").confirm()
}

fn start_waiting(home: &Home) -> Terminal {
    let mut screen = open_form(home);
    send(&mut screen).shows("hpctop: job 8: others are ahead (Priority)");
    screen
}

#[test]
fn options_arrive_as_they_were_typed_and_a_refusal_keeps_them() {
    let home = user(r#"printf '<%s>' "$@" >>~/given; echo 'srun: error: no such QOS'; exit 1"#);
    let options = r#"-J 'a  b' --comment='$(touch ~/run) {queue}'"#;

    let mut screen = open_form(&home);
    screen.press(&format!("90m{PAGE_DOWN}{options}"));
    send(&mut screen)
        .shows("exit status 1: srun: error: no such QOS")
        .shows(&format!("Options…{options}"))
        .quit();

    let given = home.read("given");
    let end = "<-p><main><-t><1:30:00><-J><a  b><--comment=$(touch ~/run) {queue}><--pty><bash>";
    assert!(given.ends_with(end), "{given}");
    assert_eq!(given.matches("<--pty>").count(), 1);
    assert!(!home.path("run").exists());
}

#[test]
fn ctrl_c_is_the_shells_once_a_listing_shows_the_start() {
    let home = user(WAITING_SRUN);
    let mut screen = start_waiting(&home);

    home.write("go", "");
    screen
        .shows("hpctop: job 8 has started")
        .press("sh -c 'echo ready-$((6 * 7)); exec sleep 600'\r")
        .shows("ready-42")
        .press("\x03")
        .until("a prompt", |text| text.trim_end().ends_with("inside>"))
        .press("exit 3\r")
        .shows("left the interactive job on here (exit status 3)")
        .quit();
    assert_eq!(home.read("acted"), "");
}

#[test]
fn a_listing_that_lags_does_not_end_a_job_that_has_started() {
    let home = user(
        r#"
echo '8 pending bash' >>~/queue
echo 'srun: job 8 queued and waiting for resources'
until [ -e ~/go ]; do sleep 0.1; done
echo 'srun: job 8 has been allocated resources'
PS1='inside> ' exec bash --norc -i"#,
    );
    let mut screen = start_waiting(&home);

    home.write("go", "");
    screen
        .shows("inside>")
        .press("sleep 1; echo slept-$((6 * 7))\r")
        .shows("slept-42");
    assert_eq!(home.read("acted"), "");

    screen.press("exit\r").shows("left the interactive").quit();
}

#[test]
fn an_older_job_that_the_terminal_names_is_left_alone() {
    let home = user(
        r#"
echo 'srun: job 7 queued and waiting for resources'
PS1='inside> ' exec bash --norc -i"#,
    );

    let mut screen = open_form(&home);
    send(&mut screen)
        .shows("inside>")
        .press("exit\r")
        .shows("left the interactive job on here")
        .quit();
    assert_eq!(home.read("acted"), "");
}

#[test]
fn another_users_job_that_the_terminal_names_is_left_alone() {
    let home = user(
        r#"
echo '8 pending theirs bob' >>~/queue
echo 'srun: job 8 queued and waiting for resources'
exec sleep 600"#,
    );
    home.before(
        "squeue",
        r#"case $* in *'-j 8 -o %T') echo >~/looked ;; esac"#,
    );

    let mut screen = open_form(&home);
    send(&mut screen)
        .shows("Ctrl-C withdraws it")
        .press("\x03")
        .shows("╭ Queues");
    until("the guard's look", || home.path("looked").exists());

    screen.quit();
    assert_eq!(home.read("acted"), "");
}

#[test]
fn the_host_withdraws_a_waiting_job_when_the_terminal_or_hpctop_goes() {
    for signal in [Signal::HUP, Signal::KILL] {
        let home = user(WAITING_SRUN);

        start_waiting(&home).signal(signal).status();
        until("its withdrawal", || home.read("acted") == "scancel 8\n");
    }
}

#[test]
fn a_job_that_is_cancelled_elsewhere_brings_the_form_back() {
    let home = user(WAITING_SRUN);
    let mut screen = start_waiting(&home);

    home.write("queue", "7 running precious\n8 cancelled bash\n");
    screen
        .shows("╭ Interactive job on here")
        .shows("Job 8 left the queue before it started")
        .quit();
}

#[test]
fn a_withdrawal_that_fails_names_the_job_that_stays() {
    let home = user(WAITING_SRUN);
    home.before("scancel", "echo 'scancel: error: Denied' >&2; exit 1");

    start_waiting(&home)
        .press("\x03")
        .shows("Job 8 may still be in the queue (Denied)")
        .quit();
}

#[test]
fn a_bare_server_gives_a_shell_with_the_cards_selected() {
    let mut home = Home::new();
    home.configure_local("none", "");
    install_nvidia(&home.path("bin"), "k80-mixed-418");
    home.program("myshell", "PS1='inside> ' exec bash --norc -i");
    let shell = home.path("bin/myshell").display().to_string();
    home.variables.push(("SHELL", shell));

    home.open("")
        .shows("K80…busy")
        .press("O")
        .shows("that GPU is not free")
        .press("jO")
        .shows("╭ Shell on here")
        .press("3")
        .shows("3 K80 are not free")
        .press("\x7f2\r")
        .shows("Open this shell on here?")
        .confirm()
        .shows("inside>")
        .press("echo cards $CUDA_VISIBLE_DEVICES\r")
        .shows("cards GPU-…01,GPU-…03")
        .press("exit\r")
        .shows("left the shell on here")
        .quit();
}
