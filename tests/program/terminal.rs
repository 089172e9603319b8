//! Every way out leaves the terminal usable.

use crate::common::{Home, sh, until};
use rustix::process::Signal;

#[test]
fn keys_and_signals_that_end_it_restore_the_terminal() {
    let home = Home::new();
    let signals = [
        Signal::TERM,
        Signal::HUP,
        Signal::INT,
        Signal::QUIT,
        Signal::USR1,
        Signal::ALARM,
    ];
    for way in [Ok("q"), Ok("\x03")].into_iter().chain(signals.map(Err)) {
        let mut screen = home.open("--demo");
        assert!(!screen.shows("train-resnet").is_restored());
        match way {
            Ok(key) => screen.press(key),
            Err(signal) => screen.signal(signal),
        };
        assert_eq!(screen.status(), 0, "{way:?}");
        until("a restored terminal", || screen.is_restored());
    }
}

#[test]
fn every_key_of_a_long_burst_is_dealt_with_at_once() {
    let home = Home::new();
    home.open("--demo")
        .shows("train-resnet")
        .press(&format!("{}m", "j".repeat(3000)))
        .shows("Notices");
}

#[test]
fn ctrl_c_quits_in_an_unfinished_paste() {
    let home = Home::new();
    let mut screen = home.open("--demo");
    screen.shows("train-resnet").press("\x1b[200~half");
    screen.pause().quit();
}

#[test]
fn a_signal_ends_it_although_the_terminal_takes_no_output() {
    let home = Home::new();
    let mut screen = home.open("--demo");
    screen.shows("train-resnet");

    let stall = "import termios, os; termios.tcflow(os.open('/proc/PID/fd/1', os.O_RDWR | os.O_NOCTTY), termios.TCOOFF)";
    sh(&format!(
        "python3 -c \"{}\"",
        stall.replace("PID", &screen.pid().to_string())
    ));
    screen.press("3").pause().signal(Signal::TERM).status();
    assert!(screen.echoes());
}

#[test]
fn it_is_suspended_and_resumed() {
    let home = Home::new();
    let mut screen =
        home.in_terminal(r#"set -m; "$HPCTOP" --demo; echo "stopped: $?"; read -r; fg"#);
    assert!(
        screen
            .shows("train-resnet")
            .press("\x1a")
            .shows("stopped: 148")
            .is_restored()
    );
    screen
        .press("\r")
        .shows("train-resnet")
        .press("3")
        .shows("selected job")
        .quit();
}

#[test]
fn any_size_will_do() {
    let home = Home::new();
    let mut screen = home.open("--demo");
    screen
        .shows("train-resnet")
        .resize(1, 1)
        .hides("train-resnet")
        .resize(40, 10)
        .shows("Too small");
    screen.resize(80, 24).shows("train-resnet").quit();
}

/// `script` holds the terminal, and is killed. Hangups are ignored, so only the failing terminal tells.
#[test]
fn a_closed_terminal_ends_it() {
    let home = Home::new();
    home.program(
        "start",
        r#"trap '' HUP; "$HPCTOP" --demo; echo ended >ended"#,
    );
    let mut outer = home.in_terminal("exec script -qc start /dev/null");
    outer.shows("train-resnet").signal(Signal::KILL);
    until("its end", || home.read("ended") == "ended\n");
}

#[test]
fn a_panic_restores_the_terminal_before_it_is_reported() {
    if std::env::var_os("HPCTOP").is_some() {
        let _screen = hpctop::cli::terminal::Screen::take(true).unwrap();
        hpctop::cli::terminal::end_on_panic();
        _ = std::thread::spawn(|| panic!("in another task")).join();
        std::process::exit(0);
    }
    let (home, this) = (Home::new(), std::env::current_exe().unwrap());
    let mut screen = home.in_terminal(&format!("exec {this:?} --nocapture a_panic_restores"));
    assert_eq!(screen.status(), 101);
    assert!(
        screen.shows("in another task").is_restored()
            && screen.transcript().contains("\x1b[?1049h")
    );
}
