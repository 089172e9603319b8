//! Logins that outlive hpctop.

use super::CODE;
use crate::{
    common::{Home, until},
    lab::{self, Log, Undo, plain},
};

/// Ends the masters that a test has had kept. It must be dropped before `home`.
fn end_masters(home: &Home) -> Undo {
    Undo(format!(
        "for socket in {:?}/*; do ssh -F /dev/null -O exit -S $socket host; done",
        home.path("hpctop-0")
    ))
}

fn count_masters(home: &Home) -> usize {
    home.path("hpctop-0").read_dir().unwrap().count()
}

/// Waits until a login that was made just now, and is not kept, has ended.
fn outlast_an_unkept_login() {
    let home = lab::user(&plain("node30", ""));
    home.list("quotas");
    until("the end of a login", || count_masters(&home) == 0);
}

#[test]
fn doctor_needs_no_second_code_after_init() {
    let _turn = lab::turn();
    let (home, log) = (lab::user(""), Log::of("otp"));
    let _undo = end_masters(&home);

    let mut screen = home.open("--config new.toml -F ssh_config init otp login");
    screen.shows("Password:");
    until("a hidden field", || !screen.echoes());
    screen
        .press(&format!("{CODE}\r"))
        .shows("the login to otp stays open for 10 minutes")
        .status();
    assert_eq!(home.read("new.toml").matches("# keep_login").count(), 1);

    outlast_an_unkept_login();
    assert_eq!(count_masters(&home), 1);

    let report = home.run("--config new.toml doctor otp").stdout;
    assert!(report.contains("through hpctop's master"), "{report}");
    assert_eq!(log.connections(), 1);
}

#[test]
fn a_kept_login_serves_the_next_run_and_is_replaced_once_its_link_is_dead() {
    let _turn = lab::turn();
    let home = lab::user(&plain("gateway", "keep_login = '1h'"));
    let (_undo, log) = (end_masters(&home), Log::of("gateway"));

    home.list("quotas");
    outlast_an_unkept_login();
    home.list("quotas");
    assert_eq!(log.logins(), 1);

    let _frozen = lab::freeze(&lab::sessions("gateway"));
    home.list("quotas").have("host", &["gateway"]);
    assert_eq!(log.logins(), 2);
}
