//! Follows what ssh prints while it logs in, to tell how far it has come and what the user must read.

use super::{
    ConnectError,
    sockets::{Temporary, local_fault},
};
use std::{fs::File, io::Read, path::PathBuf};

/// How much of ssh's stderr is read.
const MAX_LOG: usize = 1 << 20;

/// How the lines start that ssh prints only because of `-v`.
const VERBOSE_LINES: [&str; 8] = [
    "debug1: ",
    "debug2: ",
    "debug3: ",
    "OpenSSH_",
    "Authenticated to ",
    "Authenticated using ",
    "Authenticated with ",
    "Canonicalized ",
];

const AUTHENTICATION_BEGINS: &str = "debug1: SSH2_MSG_SERVICE_ACCEPT received";
const AUTHENTICATED: &str = "Authenticated to ";
/// How ssh says that a person has approved a login, before 8.7 and since.
const APPROVED: [&str; 2] = [
    "succeeded (keyboard-interactive",
    "using \"keyboard-interactive",
];
const NEXT_METHOD: &str = "debug1: Next authentication method: ";

/// Takes ssh's stderr. It is a file, as the master would hold a pipe open.
pub struct LoginLog {
    reader: File,
    bytes: Vec<u8>,
    /// How many of the bytes came before the last question.
    asked_up_to: usize,
}

impl LoginLog {
    /// Gives the log, and the file for ssh to write. That loses its name at once, so nothing is
    /// left behind.
    pub fn create(path: PathBuf) -> Result<(Self, File), ConnectError> {
        let name = Temporary::new(path);
        let fault = |error| local_fault(name.path(), &error);

        let writer = File::create_new(name.path()).map_err(fault)?;
        let log = Self {
            reader: File::open(name.path()).map_err(fault)?,
            bytes: Vec::new(),
            asked_up_to: 0,
        };
        Ok((log, writer))
    }

    /// Reads what ssh has added, and says whether there was anything.
    pub fn catch_up(&mut self) -> bool {
        let room = MAX_LOG - self.bytes.len();
        let mut added = (&self.reader).take(room as u64);

        added
            .read_to_end(&mut self.bytes)
            .is_ok_and(|length| length > 0)
    }

    /// From here on, the server may count an attempt or call the user's phone.
    pub fn has_begun_to_authenticate(&self) -> bool {
        String::from_utf8_lossy(&self.bytes).contains(AUTHENTICATION_BEGINS)
    }

    /// Whether the last login that began has succeeded. ssh passes `-v` on to a jump that is left to
    /// it, so that may have been the gateway's.
    pub fn has_finished_a_login(&self) -> bool {
        let text = String::from_utf8_lossy(&self.bytes);
        text.rfind(AUTHENTICATED) > text.rfind(AUTHENTICATION_BEGINS)
    }

    /// Whether the last method, or a gateway's, was one for a person. A push to a phone is, though it asks nothing.
    pub fn was_interactive(&self) -> bool {
        let text = String::from_utf8_lossy(&self.bytes);
        let last_method = text.rsplit_once(NEXT_METHOD).map(|(_, rest)| rest);

        last_method.is_some_and(|method| method.starts_with("keyboard-interactive"))
            || APPROVED.iter().any(|sign| text.contains(sign))
    }

    /// What plain `ssh` would have shown since the last question.
    pub fn words(&self) -> String {
        without_verbose_lines(&String::from_utf8_lossy(&self.bytes[self.asked_up_to..]))
    }

    /// The words, such as a banner or a sign-in URL, that go with a question which is put now.
    pub fn take_instructions(&mut self) -> String {
        let words = self.words();
        self.asked_up_to = self.bytes.len();

        words
    }

    /// The words of the step that the login is at. They may say what it waits for.
    pub fn latest_words(&self) -> String {
        let text = String::from_utf8_lossy(&self.bytes[self.asked_up_to..]);
        let step = [AUTHENTICATION_BEGINS, NEXT_METHOD]
            .iter()
            .filter_map(|start| text.rfind(start))
            .max();

        without_verbose_lines(&text[step.unwrap_or(0)..])
    }
}

fn without_verbose_lines(text: &str) -> String {
    let is_verbose = |line: &str| VERBOSE_LINES.iter().any(|start| line.starts_with(start));

    let mut lines = Vec::new();
    let mut is_in_verbose_message = false;

    for line in text.split_inclusive('\n') {
        let is_hidden = is_in_verbose_message || is_verbose(line);
        if !is_hidden && !line.trim().is_empty() {
            lines.push(line.trim_end());
        }

        // ssh ends each message with CRLF. One from Kerberos has several lines before that.
        is_in_verbose_message = is_hidden && !line.ends_with("\r\n");
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    /// A log, and a way to print to it as ssh does.
    fn log() -> (LoginLog, impl FnMut(&mut LoginLog, &str)) {
        let folder = tempfile::tempdir().unwrap();
        let (log, mut writer) = LoginLog::create(folder.path().join("log")).unwrap();

        let print = move |log: &mut LoginLog, line: &str| {
            write!(writer, "{line}\r\n").unwrap();
            assert!(log.catch_up());
        };
        (log, print)
    }

    #[test]
    fn the_verbose_lines_tell_how_far_a_login_is_and_are_not_shown() {
        let (mut log, mut print) = log();

        print(
            &mut log,
            "OpenSSH_9.2p1\r\ndebug1: Connecting to h port 22.",
        );
        assert!(!log.has_begun_to_authenticate());

        print(&mut log, AUTHENTICATION_BEGINS);
        print(&mut log, &format!("Welcome\n{NEXT_METHOD}publickey"));
        assert!(log.has_begun_to_authenticate() && !log.was_interactive());

        print(&mut log, "Authenticated with partial success.");
        print(&mut log, &format!("{NEXT_METHOD}keyboard-interactive"));
        assert!(log.was_interactive());

        assert_eq!(log.words(), "Welcome");
        assert!(!log.catch_up());
    }

    #[test]
    fn a_verbose_message_of_several_lines_is_hidden_whole() {
        let (mut log, mut print) = log();

        print(&mut log, "debug1: No credentials\nNo Kerberos ticket\n\n");
        print(&mut log, "Permission denied");
        assert_eq!(log.words(), "Permission denied");
    }

    #[test]
    fn a_gateways_login_is_told_from_the_hosts() {
        let (mut log, mut print) = log();

        print(&mut log, AUTHENTICATION_BEGINS);
        print(
            &mut log,
            "Authenticated to gw using \"keyboard-interactive\".",
        );
        assert!(log.has_finished_a_login());

        print(&mut log, AUTHENTICATION_BEGINS);
        print(&mut log, &format!("{NEXT_METHOD}publickey"));
        assert!(!log.has_finished_a_login() && log.was_interactive());
    }

    #[test]
    fn a_banner_goes_with_the_first_question_but_is_not_what_a_later_step_waits_for() {
        let (mut log, mut print) = log();

        print(
            &mut log,
            &format!("Welcome\n{NEXT_METHOD}keyboard-interactive"),
        );
        assert_eq!(log.latest_words(), "");

        print(&mut log, "Open the link");
        assert_eq!(log.latest_words(), "Open the link");

        assert_eq!(log.take_instructions(), "Welcome\nOpen the link");
        assert_eq!(log.words() + &log.latest_words(), "");
    }
}
