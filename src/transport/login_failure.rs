//! Tells from what ssh printed whether a failed login may be tried again.

use super::{ConnectError, last_words};
use std::time::Duration;

pub const NEEDS_ANSWER: &str = "the login needs a password, a code or a yes to a new host key, \
    which must be typed on a terminal";

const IF_ONLY_SLOW: &str = "If the host is only slow, give it a ConnectTimeout in your SSH config";

/// What ssh says when the network is at fault. These match in any case.
const SIGNS_OF_NETWORK_FAULT: [&str; 7] = [
    "Connection refused",
    "timed out",
    "No route to host",
    "Network is unreachable",
    "Host is down",
    "Could not resolve hostname",
    "stdio forwarding",
];

/// What ssh says when the other end hangs up, as a busy server does at once.
const SIGNS_OF_HANG_UP: [&str; 2] = ["exchange_identification", "Connection reset"];

const SIGNS_OF_DENIAL: [&str; 3] = [
    "Permission denied",
    "Host key verification failed",
    "Too many authentication",
];

/// How far a login had come.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Progress {
    /// No server has counted an attempt.
    Connecting,
    /// The user's ProxyCommand has taken long, and may have made a login of its own.
    InSlowProxy,
    /// The server may have counted an attempt.
    Authenticating,
    /// The server has turned to the user with no question, as by a push to their phone.
    WaitingForApproval,
    /// The user has answered a question.
    Answered,
}

/// The error for a login that hpctop has ended, as it made no progress for `waited`.
pub fn stalled(destination: &str, progress: Progress, waited: Duration) -> ConnectError {
    let words = format!("the login made no progress for {} s", waited.as_secs());
    let with_advice = format!("{words}; check that `ssh {destination}` works");

    match progress {
        Progress::Connecting => ConnectError::Unreachable(words),
        Progress::InSlowProxy => ConnectError::Unexplained(with_advice),
        _ => ConnectError::Refused(with_advice),
    }
}

/// The error for a login that failed with `stderr`.
///
/// Only what is surely the network's fault may be tried again, as sites ban on failed logins.
pub fn diagnose(stderr: &str, destination: &str, progress: Progress) -> ConnectError {
    if stderr.contains("REMOTE HOST IDENTIFICATION HAS CHANGED") {
        return ConnectError::Refused(format!(
            "WARNING: the host key of {destination} has changed, and someone may be listening in. \
             Ask the site whether the new key is theirs; `ssh {destination}` shows it"
        ));
    }

    let words = last_words(stderr);
    let denied = SIGNS_OF_DENIAL.iter().any(|sign| stderr.contains(sign));
    if !denied && blames_network(stderr, progress) {
        if words.contains("during banner exchange") {
            return ConnectError::Unreachable(format!("{words}. {IF_ONLY_SLOW}"));
        }
        return ConnectError::Unreachable(words);
    }

    let prompted = progress == Progress::Answered;
    let is_interactive_untried = !prompted
        && progress != Progress::WaitingForApproval
        && stderr.contains("keyboard-interactive");
    let hint = if is_interactive_untried {
        NEEDS_ANSWER.to_owned()
    } else if prompted && denied {
        "your answer was refused, and is not tried again".to_owned()
    } else if progress == Progress::WaitingForApproval {
        "the login was not approved, and is not tried again".to_owned()
    } else {
        format!("check that `ssh {destination}` works")
    };

    let why = format!("{}; {hint}", words.trim_end_matches('.'));
    if progress == Progress::InSlowProxy && !denied {
        ConnectError::Unexplained(why)
    } else {
        ConnectError::Refused(why)
    }
}

fn blames_network(stderr: &str, progress: Progress) -> bool {
    let stderr = stderr.to_lowercase();
    let shows = |signs: &[&str]| {
        signs
            .iter()
            .any(|sign| stderr.contains(&sign.to_lowercase()))
    };

    match progress {
        Progress::Connecting => shows(&SIGNS_OF_NETWORK_FAULT) || shows(&SIGNS_OF_HANG_UP),
        Progress::InSlowProxy => shows(&SIGNS_OF_NETWORK_FAULT),
        Progress::Authenticating | Progress::WaitingForApproval | Progress::Answered => false,
    }
}

#[cfg(test)]
mod tests {
    use super::{Progress::*, *};

    const HUNG_UP: &str = "kex_exchange_identification: read: Connection reset by peer";

    fn is_retried(stderr: &str, progress: Progress) -> bool {
        let error = diagnose(stderr, "h", progress);
        matches!(error, ConnectError::Unreachable(_))
    }

    #[test]
    fn only_network_faults_before_authentication_are_retried() {
        let closed_port = "ssh: connect to host h port 22: Connection refused";
        let denied_at_gateway = "me@gw: Permission denied (publickey).\n\
            kex_exchange_identification: Connection closed";

        assert!(is_retried(closed_port, Connecting));
        assert!(is_retried(HUNG_UP, Connecting));

        for progress in [Authenticating, WaitingForApproval, Answered] {
            assert!(!is_retried("Connection reset by peer", progress));
            assert!(!is_retried("Connection to h port 22 timed out", progress));
        }
        assert!(!is_retried(denied_at_gateway, Connecting));
        assert!(!is_retried("something never seen before", Connecting));
    }

    #[test]
    fn a_slow_proxy_is_retried_only_if_it_blames_the_network() {
        let no_answer = format!("ssh: connect to host gw port 22: Connection timed out\n{HUNG_UP}");

        assert!(is_retried(&no_answer, InSlowProxy));
        assert!(!is_retried(HUNG_UP, InSlowProxy));
    }

    #[test]
    fn a_stalled_login_is_retried_only_if_it_was_still_connecting() {
        for progress in [Connecting, InSlowProxy, Authenticating, WaitingForApproval] {
            let error = stalled("h", progress, Duration::ZERO);
            let is_retried = matches!(error, ConnectError::Unreachable(_));

            assert_eq!(is_retried, progress == Connecting);
        }
    }
}
