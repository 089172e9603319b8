//! What a login puts to the user.

use tokio::sync::{mpsc, oneshot};

/// Words by which a server says that an empty answer will do.
const INVITATIONS_TO_SAY_NOTHING: [&str; 10] = [
    "press enter",
    "press return",
    "press the enter",
    "hit enter",
    "hit return",
    "enter to continue",
    "leave blank",
    "leave it blank",
    "leave empty",
    "leave it empty",
];

pub type Prompter = mpsc::UnboundedSender<Prompt>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PromptKind {
    /// Such as a password or a code. Any question that is not known to be harmless is one.
    Secret,
    /// It wants a yes or a no.
    Confirmation,
    /// It takes no answer. The login waits for something else, such as the touch of a key.
    Notice,
}

/// Dropping it ends the login. Before an answer, that costs no attempt.
#[derive(Debug)]
pub struct Prompt {
    pub host: String,
    pub kind: PromptKind,
    /// The question, after whatever ssh printed since the last one. It is untrusted.
    pub text: String,
    /// It is closed once the login no longer waits for this.
    pub reply: oneshot::Sender<String>,
}

impl Prompt {
    /// Any other empty answer is likely a slip, which would cost an attempt.
    pub fn invites_empty_answer(&self) -> bool {
        let text = self.text.to_lowercase();
        let words: Vec<_> = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let text = words.join(" ");

        INVITATIONS_TO_SAY_NOTHING
            .iter()
            .any(|invitation| text.contains(invitation))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invites_empty_answer(text: &str) -> bool {
        let prompt = Prompt {
            host: "h".to_owned(),
            kind: PromptKind::Secret,
            text: text.to_owned(),
            reply: oneshot::channel().0,
        };
        prompt.invites_empty_answer()
    }

    #[test]
    fn only_a_question_that_says_so_invites_an_empty_answer() {
        assert!(invites_empty_answer("Sign in, and then press <ENTER>:"));
        assert!(invites_empty_answer("Code (leave blank for a push):"));

        assert!(!invites_empty_answer("Enter passcode:"));
        assert!(!invites_empty_answer("Password:"));
    }
}
