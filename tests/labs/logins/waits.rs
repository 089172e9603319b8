//! Logins that wait for the user somewhere other than at a password.

use crate::{
    common::{Home, sh, until},
    lab::{self, Log, plain},
};

const PHONE_USER: &str = "Host otp\n  User labuser2";
const SIGN_IN_USER: &str = "Host otp\n  User labuser3";

/// A user of `login` whose ssh runs `script` before it starts a master.
fn user_whose_ssh_first_runs(script: &str) -> Home {
    let home = lab::user(&plain("login", ""));
    home.program(
        "ssh",
        &format!(r#"case "$*" in *' -M '*) {script};; esac; exec /usr/bin/ssh "$@""#),
    );
    home
}

#[test]
fn a_phone_may_take_its_time_and_is_not_called_again_when_the_link_is_lost() {
    let _turn = lab::turn();
    lab::stand_in("otp", "phone", "exec /bin/sleep 15");
    let (home, log) = (
        lab::user_with(PHONE_USER, &plain("otp", "")),
        Log::of("otp"),
    );

    let mut screen = home.open("");
    screen.shows("otp ●");

    sh(&format!("kill {} || true", lab::sessions("otp")));
    screen.shows("a new login needs your answer");
    assert_eq!((log.connections(), log.logins()), (1, 1));
}

#[test]
fn a_push_that_is_turned_down_is_not_sent_again() {
    let _turn = lab::turn();
    lab::stand_in("otp", "phone", "exit 1");
    let (home, log) = (
        lab::user_with(PHONE_USER, &plain("otp", "")),
        Log::of("otp"),
    );

    home.open("")
        .shows("otp ✕")
        .shows("Permission denied…the login was not");
    assert_eq!(log.connections(), 1);
}

#[test]
fn a_slow_proxy_command_is_waited_for_and_heard() {
    let _turn = lab::turn();
    let home = lab::user_with(
        "Host behind\n  ProxyCommand tunnel %h:%p",
        &plain("behind", ""),
    );
    home.program(
        "tunnel",
        &format!(
            "echo 'Open https://sso.example.org/tunnel' >&2; sleep 12; exec ssh -F {:?} -W $1 gateway",
            lab::path("ssh/config")
        ),
    );

    home.open("")
        .shows("Open https://sso.example.org/tunnel")
        .shows("behind ●")
        .hides("sso.example.org")
        .quit();
}

#[test]
fn a_sign_in_that_wants_only_enter_gets_it() {
    let _turn = lab::turn();
    let log = Log::of("otp");
    let user = || lab::user_with(SIGN_IN_USER, &plain("otp", ""));

    user()
        .open("")
        .shows("Sign in at https://sso.example.org/device")
        .press("\r")
        .shows("otp ●")
        .quit();

    let home = user();
    let mut screen = home.open("quotas");
    screen.shows("Sign in at https://sso.example.org/device");
    until("a hidden field", || !screen.echoes());
    screen.press("\r").shows("FILESYSTEM");

    assert_eq!((log.logins(), log.failures()), (2, 0));
}

#[test]
fn a_stray_enter_at_a_password_costs_no_attempt() {
    let _turn = lab::turn();
    let (home, log) = (lab::user(&plain("otp", "")), Log::of("otp"));

    home.open("")
        .shows("Log in to otp")
        .press("\r")
        .shows("again sends an empty answer")
        .press("424242\r")
        .shows("otp ●")
        .quit();

    let home = lab::user(&plain("otp", ""));
    let mut screen = home.open("quotas");
    screen.shows("Password:");
    until("a hidden field", || !screen.echoes());
    screen.press("\r").shows("Press Enter again");
    until("a hidden field", || !screen.echoes());
    screen.press("424242\r").shows("FILESYSTEM");

    assert_eq!((log.logins(), log.failures()), (2, 0));
}

/// The lab's sshd folds instructions into its question. From other servers, ssh prints them.
#[test]
fn instructions_that_ssh_prints_show_with_the_question() {
    let _turn = lab::turn();
    let url = format!("https://sso.example.org/{}", "x".repeat(90));
    let script = format!(r#"echo 'Visit {url}' >&2; "$SSH_ASKPASS" 'Code: ' >/dev/null"#);

    for arguments in ["", "quotas"] {
        user_whose_ssh_first_runs(&script)
            .open(arguments)
            .shows(&url)
            .shows("Code:");
    }
}

#[test]
fn a_security_keys_notice_shows_until_it_is_touched() {
    let _turn = lab::turn();
    // ssh runs askpass in just this way while it waits for the key.
    let script = r#"SSH_ASKPASS_PROMPT=none "$SSH_ASKPASS" 'Confirm user presence' >/dev/null &
        until [ -e ~/touched ]; do sleep 0.1; done; kill $!; wait"#;

    for (arguments, success) in [("", "login ●"), ("quotas", "FILESYSTEM")] {
        let home = user_whose_ssh_first_runs(script);
        let mut screen = home.open(arguments);
        screen.shows("Confirm user presence").hides("enter send");

        home.write("touched", "");
        screen.shows(success).hides("Log in to");
    }

    let log = Log::of("main");
    user_whose_ssh_first_runs(script)
        .open("")
        .shows("esc give up")
        .escape()
        .shows("the login was declined");
    assert_eq!(log.connections(), 0);
}
