//! Sends an action's commands in one call, and reads an outcome for each job.

use crate::{
    model::Outcome,
    transport::{Batch, Command, Output, Shell},
};

/// A command for one job, or why there is none.
pub type Order = Result<String, String>;

/// `refusal` reads a finished command's reason for changing nothing.
pub async fn send(shell: &Shell, orders: Vec<Order>, refusal: fn(&Output) -> Option<String>) -> Vec<Outcome> {
    let batch = Batch::new(orders.iter().flatten(), shell.token());
    let mut stdout = Vec::new();
    // A feed, so that what was answered before a hang or a lost link is not lost with it.
    let command = Command::feed(&batch.script).timeout(30 + orders.len() as u64);
    let result = shell
        .stream(command, |line| stdout.extend(line.iter().take((1usize << 20).saturating_sub(stdout.len()))))
        .await;
    let silence = result.err().unwrap_or(crate::transport::Error::Cut).to_string();
    let mut outputs = batch.split(&stdout).into_iter();
    let mut outcome = || match outputs.next().map(|output| refusal(&output)) {
        None => Outcome::Unknown(silence.clone()),
        Some(None) => Outcome::Done,
        Some(Some(reason)) if is_lost_answer(&reason) => Outcome::Unknown(reason),
        Some(Some(reason)) => Outcome::Refused(reason),
    };
    orders.into_iter().map(|order| order.map_or_else(Outcome::Refused, |_| outcome())).collect()
}

/// Whether a tool failed after it had sent its request, which the server may have obeyed or may yet obey.
fn is_lost_answer(reason: &str) -> bool {
    const SIGNS: [&str; 11] = [
        "timed out",
        "timeout",
        "unexpected message",
        "zero bytes",
        "send failure",
        "receive failure",
        "connection reset",
        "broken pipe",
        "failed receiving",
        "end of file",
        "premature end",
    ];
    SIGNS.iter().any(|sign| reason.to_lowercase().contains(sign))
}

/// `168:00:00`, which every scheduler reads.
pub fn clock(seconds: u64) -> String {
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// A number that is digits and nothing else.
pub fn digits<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lost_answer_is_no_refusal() {
        let reasons = [
            "Unexpected message received",
            "Zero Bytes were transmitted or received",
            "Unable to contact slurm controller (connect failure)",
            "Access/permission denied",
        ];
        assert_eq!(reasons.map(super::is_lost_answer), [true, true, false, false]);
    }
}
