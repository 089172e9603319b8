//! What users have in their SSH configs and profiles, and old releases of ssh.

use crate::{
    common::sh,
    lab::{self, Log, Undo, plain},
};

#[test]
fn a_jump_may_hold_tokens_and_shell_variables() {
    let _turn = lab::turn();

    for jump in ["%r@gateway", "%r@gateway:22203", "$WHO@gateway"] {
        let ssh = format!("Host behind\n  ProxyJump {jump}\nHost gateway\n  User nobody");
        let mut home = lab::user_with(&ssh, &plain("behind", ""));
        home.variables.push(("WHO", "labuser1".to_owned()));

        home.list("quotas").have("host", &["behind"]);
    }
}

#[test]
fn an_ssh_from_before_7_6_is_given_no_remote_command_and_no_uri() {
    let _turn = lab::turn();
    let home = lab::user_with(
        "Host behind\n  ProxyJump gateway:22203",
        &plain("behind", ""),
    );
    home.program(
        "ssh",
        r#"case "$*" in *RemoteCommand*|*ssh://*) exit 255;; esac; exec /usr/bin/ssh "$@""#,
    );

    home.list("quotas").have("host", &["behind"]);
}

#[test]
fn a_profile_may_hand_over_to_another_shell() {
    let _turn = lab::turn();
    let profile = "~labnoisy/.bash_profile";
    let _undo = Undo(format!("rm -f {profile}"));

    for handover in [
        "exec zsh",
        "exec /bin/tcsh -l 2>/dev/null",
        "[ -n \"$(exec echo x)\" ] && exec fish",
        "zsh; exit",
    ] {
        sh(&format!(
            "printf '%s\\n' 'site() {{ :; }}' '{handover}' 'unset -f site' >{profile}"
        ));
        let log = Log::of("main");

        // The setup shows that the profile was read up to the handover, and no further.
        lab::user(&plain("noisy", "setup = 'site'"))
            .list("quotas")
            .have("host", &["noisy"]);
        assert_eq!(log.logins(), 1, "{handover}");
    }
}

#[test]
fn an_rc_file_may_replace_the_login_shell() {
    let _turn = lab::turn();
    let _undo = Undo("rm -f ~labtcsh/.tcshrc".to_owned());
    sh("echo 'exec bash' >~labtcsh/.tcshrc");

    lab::user(&plain("tcsh", ""))
        .list("quotas")
        .have("host", &["tcsh"]);
}

#[test]
fn a_session_that_is_turned_away_is_not_opened_again() {
    let _turn = lab::turn();
    let _undo = Undo("rm -f ~labtcsh/.tcshrc ~labtcsh/pushes".to_owned());
    sh(
        "echo 'echo >>~/pushes; sh -c \"echo Login request denied >&2\"; exec false' >~labtcsh/.tcshrc",
    );

    lab::user(&plain("tcsh", ""))
        .open("")
        .shows("stopped")
        .shows("Login request denied")
        .quit();
    assert_eq!(sh("wc -l <~labtcsh/pushes"), "1");
}

#[test]
fn a_proxy_that_fails_slowly_and_in_silence_leads_on_to_the_next_login_node() {
    let _turn = lab::turn();
    let ssh = "Host dead\n  ProxyCommand sh -c 'sleep 11; exit 1'";

    lab::user_with(ssh, &plain("site", "ssh = ['dead', 'login']"))
        .list("quotas")
        .have("host", &["site"]);
}
