//! Tells from what ssh printed whether a failed login may be tried again.

use super::{ConnectError, last_words};

pub const NEEDS_ANSWER: &str = "the login needs a password, a code or a yes to a new host key, \
    which must be typed on a terminal";

/// What ssh says when the network is at fault. These match in any case.
const SIGNS_OF_NETWORK_FAULT: [&str; 9] = [
    "Connection refused",
    "timed out",
    "No route to host",
    "Network is unreachable",
    "Host is down",
    "exchange_identification",
    "Connection reset",
    "Could not resolve hostname",
    "stdio forwarding",
];

const SIGNS_OF_DENIAL: [&str; 3] = [
    "Permission denied",
    "Host key verification failed",
    "Too many authentication",
];

/// The error for a login that failed with `stderr`. `prompted` is whether ssh had asked a question.
///
/// Only what is surely the network's fault may be tried again, as sites ban on failed logins.
pub fn diagnose(stderr: &str, destination: &str, prompted: bool) -> ConnectError {
    if stderr.contains("REMOTE HOST IDENTIFICATION HAS CHANGED") {
        return ConnectError::Refused(format!(
            "WARNING: the host key of {destination} has changed, and someone may be listening in. \
             Ask the site whether the new key is theirs; `ssh {destination}` shows it"
        ));
    }

    let words = last_words(stderr);
    let denied = SIGNS_OF_DENIAL.iter().any(|sign| stderr.contains(sign));
    if !prompted && !denied && blames_network(stderr) {
        return ConnectError::Unreachable(words);
    }

    let hint = if !prompted && stderr.contains("keyboard-interactive") {
        NEEDS_ANSWER.to_owned()
    } else if prompted && denied {
        "your answer was refused, and is not tried again".to_owned()
    } else {
        format!("check that `ssh {destination}` works")
    };

    ConnectError::Refused(format!("{}; {hint}", words.trim_end_matches('.')))
}

fn blames_network(stderr: &str) -> bool {
    let stderr = stderr.to_lowercase();

    SIGNS_OF_NETWORK_FAULT
        .iter()
        .any(|sign| stderr.contains(&sign.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_retried(stderr: &str, prompted: bool) -> bool {
        let error = diagnose(stderr, "h", prompted);
        matches!(error, ConnectError::Unreachable(_))
    }

    #[test]
    fn only_network_faults_before_any_question_are_retried() {
        let closed_port = "ssh: connect to host h port 22: Connection refused";
        let busy_server = "kex_exchange_identification: read: Connection reset by peer";
        let denied_at_gateway = "me@gw: Permission denied (publickey).\n\
            kex_exchange_identification: Connection closed";

        assert!(is_retried(closed_port, false));
        assert!(is_retried(busy_server, false));

        assert!(!is_retried("Connection reset by peer", true));
        assert!(!is_retried(denied_at_gateway, false));
        assert!(!is_retried("something never seen before", false));
    }
}
