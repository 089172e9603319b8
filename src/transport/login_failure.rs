//! Tells from what ssh printed whether a failed login may be tried again.

use super::{ConnectError, last_words};

pub const NEEDS_ANSWER: &str = "the login needs a password, a code or a yes to a new host key, which must be typed on a terminal";

/// Only what is surely the network's fault may be tried again: sites ban on failed logins.
pub fn failure(said: &str, destination: &str, asked: bool) -> ConnectError {
    const NETWORK: [&str; 9] = [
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
    let words = last_words(said);
    if said.contains("REMOTE HOST IDENTIFICATION HAS CHANGED") {
        return ConnectError::Refused(format!(
            "WARNING: the host key of {destination} has changed, and someone may be listening in. Ask the site whether the new key is theirs; `ssh {destination}` shows it"
        ));
    }
    let denied = [
        "Permission denied",
        "Host key verification failed",
        "Too many authentication",
    ]
    .iter()
    .any(|sign| said.contains(sign));
    let lower = said.to_lowercase();
    if !asked
        && !denied
        && NETWORK
            .iter()
            .any(|sign| lower.contains(&sign.to_lowercase()))
    {
        return ConnectError::Unreachable(words);
    }
    let hint = if !asked && said.contains("keyboard-interactive") {
        NEEDS_ANSWER.to_owned()
    } else if asked && denied {
        "your answer was refused, and is not tried again".to_owned()
    } else {
        format!("check that `ssh {destination}` works")
    };
    ConnectError::Refused(format!("{}; {hint}", words.trim_end_matches('.')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_network_faults_before_any_question_are_retried() {
        let retried =
            |said, asked| matches!(failure(said, "h", asked), ConnectError::Unreachable(_));
        assert!(retried(
            "ssh: connect to host h port 22: Connection refused",
            false
        ));
        assert!(retried(
            "kex_exchange_identification: read: Connection reset by peer",
            false
        ));
        assert!(!retried("Connection reset by peer", true));
        assert!(!retried(
            "me@gw: Permission denied (publickey).\nkex_exchange_identification: Connection closed",
            false
        ));
        assert!(!retried("something never seen before", false));
    }
}
