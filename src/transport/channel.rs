//! Takes a freshly started login to the point where it is a shell that speaks in frames.

use super::{
    ConnectError, last_words,
    start::{self, GREETING, SESSION_MARK, Start, octal},
};
use std::{any::Any, fmt, time::Duration};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    time::timeout,
};

const PRELUDE: &str = include_str!("prelude.sh");

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);

/// How long a shell that has failed is given to finish saying why.
const LAST_WORDS_TIMEOUT: Duration = Duration::from_millis(300);

/// How much a login may print before it is ready.
const MAX_NOISE: u64 = 1 << 20;

/// Why a channel did not become a shell.
pub struct NoShell {
    pub error: ConnectError,
    pub ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The session ended without running our command, as when a forced command turns the user away.
    BeforeCommand,
    /// The login shell ended before its greeting, as it does when a profile replaces it.
    InProfiles,
    Other,
}

pub type Reader = BufReader<Box<dyn AsyncRead + Send + Unpin>>;
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// The three streams of a process that runs the command of a [`Start`].
pub struct Channel {
    pub stdin: Writer,
    pub stdout: Reader,
    pub stderr: Reader,
    /// It is held only to keep the process attached.
    pub process: Box<dyn Any + Send>,
}

impl Channel {
    /// `None` if a stream is missing.
    pub fn new(
        stdin: Option<impl AsyncWrite + Send + Unpin + 'static>,
        stdout: Option<impl AsyncRead + Send + Unpin + 'static>,
        stderr: Option<impl AsyncRead + Send + Unpin + 'static>,
        process: impl Any + Send,
    ) -> Option<Self> {
        Some(Self {
            stdin: Box::new(stdin?),
            stdout: BufReader::new(Box::new(stdout?)),
            stderr: BufReader::new(Box::new(stderr?)),
            process: Box::new(process),
        })
    }

    /// Runs `setup` in the login shell, then replaces that shell with the prelude, which will print
    /// `end_marker` after each listing.
    pub async fn prepare(
        &mut self,
        start: Start,
        setup: Option<&str>,
        end_marker: &str,
    ) -> Result<(), NoShell> {
        let mut handshake = Handshake {
            stdin: &mut self.stdin,
            stdout: &mut self.stdout,
            stage: Stage::Session,
        };

        // Stderr must be drained meanwhile, or a talkative profile would block.
        let mut complaints = Vec::new();
        let drain_stderr = async {
            read_noise(&mut self.stderr, &mut complaints).await;
            std::future::pending().await
        };

        let result = tokio::select! {
            result = timeout(HANDSHAKE_TIMEOUT, handshake.run(start, setup, end_marker)) => result,
            never = drain_stderr => never,
        };

        let stage = handshake.stage;
        match result {
            Ok(Some(())) => Ok(()),
            Ok(None) => Err(NoShell {
                error: self.explain_failure(stage, complaints).await,
                ending: match stage {
                    Stage::Session => Ending::BeforeCommand,
                    Stage::LoginShell => Ending::InProfiles,
                    Stage::Setup(_) | Stage::Prelude => Ending::Other,
                },
            }),
            Err(_) => Err(NoShell {
                error: ConnectError::Refused(format!(
                    "{stage} did not finish within {} s. Try it by hand: it must not wait for input",
                    HANDSHAKE_TIMEOUT.as_secs()
                )),
                ending: Ending::Other,
            }),
        }
    }

    /// Ends the shell, and adds the rest of its stderr to the `complaints` read so far.
    async fn explain_failure(&mut self, stage: Stage<'_>, mut complaints: Vec<u8>) -> ConnectError {
        _ = self.stdin.shutdown().await;

        let read_the_rest = read_noise(&mut self.stderr, &mut complaints);
        _ = timeout(LAST_WORDS_TIMEOUT, read_the_rest).await;

        let words = last_words(&String::from_utf8_lossy(&complaints));
        match stage {
            Stage::Setup(_) => {
                ConnectError::Refused(format!("{stage} failed. Try it by hand. {words}"))
            }
            Stage::Session | Stage::LoginShell | Stage::Prelude => {
                ConnectError::Unreachable(format!("{stage} ended at once. {words}"))
            }
        }
    }
}

/// What the handshake is waiting for, which an error names.
#[derive(Clone, Copy)]
enum Stage<'a> {
    Session,
    LoginShell,
    Setup(&'a str),
    Prelude,
}

impl fmt::Display for Stage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Session | Self::LoginShell => f.write_str("the login shell"),
            Self::Setup(setup) => write!(f, "setup `{}`", setup.trim()),
            Self::Prelude => f.write_str("the shell"),
        }
    }
}

struct Handshake<'channel, 'setup> {
    stdin: &'channel mut Writer,
    stdout: &'channel mut Reader,
    stage: Stage<'setup>,
}

impl<'setup> Handshake<'_, 'setup> {
    /// `None` if the shell ends or the setup fails.
    async fn run(
        &mut self,
        start: Start,
        setup: Option<&'setup str>,
        end_marker: &str,
    ) -> Option<()> {
        // An rc file such as .bashrc may replace the shell before it has run the command. The new
        // shell then finds the command on its stdin. To any other it is no order, and is skipped.
        self.send(&format!("{}\n", start.command())).await?;
        if start == Start::Login {
            self.line_with(SESSION_MARK).await?;
        }

        self.stage = Stage::LoginShell;
        self.line_with(GREETING).await?;

        if start == Start::GuardedLogin {
            self.send(&start::profiles_order()).await?;
            self.line_with(GREETING).await?;
        }

        if let Some(setup) = setup {
            self.stage = Stage::Setup(setup);
        }
        self.send(&start::order(&setup_line(setup))).await?;
        let status_line = self.line_with("HPCTOP-SETUP").await?;
        if !status_line.ends_with(" 0") {
            return None;
        }

        self.stage = Stage::Prelude;
        let script = format!("N={end_marker}\n{PRELUDE}\necho HPCTOP-RUNNING; echo >&4\n");
        self.send(&script).await?;
        self.line_with("HPCTOP-RUNNING").await?;

        Some(())
    }

    async fn send(&mut self, text: &str) -> Option<()> {
        self.stdin.write_all(text.as_bytes()).await.ok()
    }

    /// Skips to the line that holds `word`. Rc files print without a final newline, so the word may
    /// be anywhere in its line.
    async fn line_with(&mut self, word: &str) -> Option<String> {
        let mut stdout = self.stdout.take(MAX_NOISE);

        loop {
            let mut line = Vec::new();
            let length = stdout.read_until(b'\n', &mut line).await.ok()?;
            if length == 0 {
                return None;
            }

            let line = String::from_utf8_lossy(&line);
            if line.contains(word) {
                return Some(line.trim_end().to_owned());
            }
        }
    }
}

async fn read_noise(stderr: &mut Reader, noise: &mut Vec<u8>) {
    _ = stderr.take(MAX_NOISE).read_to_end(noise).await;
}

/// The one line that a shell runs after its greeting. It goes by stdin, so no login shell can misquote it.
fn setup_line(setup: Option<&str>) -> String {
    const RESTORE_PATH: &str = "PATH=${HPCTOP_LOCAL_PATH:+$HPCTOP_LOCAL_PATH:}$PATH";

    // The guard kills a setup that hpctop has given up on. Nothing is written during the setup, so
    // the guard's read returns only then.
    const START_GUARD: &str = "{ (read -r s <&3; kill 0) >/dev/null 2>&1 & } 3<&0; hpctop_guard=$!";
    const END_GUARD: &str = "{ kill -9 $hpctop_guard; wait $hpctop_guard || :; } 2>/dev/null";

    let Some(setup) = setup.map(octal) else {
        return format!("{RESTORE_PATH}; echo HPCTOP-SETUP 0; exec sh");
    };

    format!(
        "{RESTORE_PATH}; {START_GUARD}; eval \"$(printf '{setup}')\" </dev/null; s=$?; \
         {END_GUARD}; echo HPCTOP-SETUP $s; exec sh"
    )
}
