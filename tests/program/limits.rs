//! What hpctop asks of a host is bounded, and what it starts ends with it.

use crate::common::{Home, SLURM, sh, until};
use rustix::process::Signal;

fn is_alive(pid: &str) -> bool {
    !sh(&format!(
        "ps -o stat= -p {} | grep -v Z || true",
        pid.trim()
    ))
    .is_empty()
}

#[test]
fn a_burst_of_keys_starts_few_commands() {
    let home = SLURM.user("7 running precious");
    let mut screen = home.open("--debug-log log");
    screen
        .shows("precious…running")
        .press(&"\r".repeat(601))
        .shows("Command…job.sh")
        .quit();

    let lookups = home.read("log").matches("-j 7 -O").count();
    assert!((1..30).contains(&lookups), "{lookups} lookups");
}

/// The watchdog's minute passes quickly here, as `sleep 20` is cut short once hpctop is stopped.
#[test]
fn the_hosts_shell_ends_on_a_silent_link_but_outlasts_ctrl_z() {
    let home = SLURM.user("7 running precious");
    home.before(
        "squeue",
        "ps -o sid= -p $$ >~/shell.new; mv ~/shell.new ~/shell",
    );
    let nap = "until [ -e ~/hurry ]; do /bin/sleep 0.1; done; echo >>~/naps; exec /bin/sleep 0.1";
    home.program(
        "sleep",
        &format!("[ \"$1\" = 20 ] || exec /bin/sleep \"$@\"\n{nap}"),
    );

    let mut suspended =
        home.in_terminal(r#"set -m; "$HPCTOP"; echo "stopped: $?"; read -r; rm hurry; fg"#);
    suspended
        .shows("precious…running")
        .press("\x1a")
        .shows("stopped: 148");
    home.write("hurry", "");
    until("ten naps", || home.read("naps").len() > 10);
    assert!(is_alive(&home.read("shell")));
    suspended.press("\r").shows("precious…running").quit();

    let mut silent = home.open("");
    silent.shows("precious…running").signal(Signal::STOP);
    home.write("hurry", "");
    until("the shell's end", || !is_alive(&home.read("shell")));
}

#[test]
fn the_children_of_a_notice_command_end_with_hpctop() {
    for signal in [Signal::TERM, Signal::KILL] {
        let home = SLURM.user("7 running precious");
        home.configure_local(
            "slurm",
            "[notify]\ncommand = 'sleep 200 & echo $! >~/child; wait'",
        );
        let mut screen = home.open("-i 0.2");
        screen.shows("precious…running");

        home.write("queue", "7 failed precious");
        until("the notice", || home.read("child").ends_with('\n'));
        assert!(is_alive(&home.read("child")));
        screen.signal(signal).status();
        until("the child's end", || !is_alive(&home.read("child")));
    }
}

#[test]
fn a_debug_log_on_a_full_disk_leaves_the_screen_alone() {
    let home = SLURM.user("7 running precious");
    let mut screen = home.open("--debug-log /dev/full");
    assert!(
        !screen
            .shows("precious…running")
            .transcript()
            .contains("No space")
    );

    screen
        .press("q")
        .shows("the debug log is incomplete: No space");
}

#[test]
fn a_stray_askpass_variable_removes_and_kills_nothing() {
    let home = Home::new();
    home.write("thesis", "");
    let run =
        home.script("setsid -w sh -c 'HPCTOP_ASKPASS=~/thesis \"$HPCTOP\" jobs; echo survived'");
    assert!(run.expect(0, "survived").stderr.contains("Unset it") && home.path("thesis").exists());
}
