//! Takes a freshly started login to the point where it is a shell that speaks in frames.

use super::{ConnectError, last_words};
use std::{any::Any, time::Duration};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

const PRELUDE: &str = include_str!("prelude.sh");
const PATIENCE: Duration = Duration::from_secs(30);
/// How much a login may print before it is ready.
const MAX_NOISE: u64 = 1 << 20;

/// Valid in bash, zsh, tcsh and fish, so that any login shell can run it. A profile may read stdin,
/// so nothing is written until the greeting has come.
pub const START: &str = r#"exec sh -c 'if command -v bash >/dev/null; then s=bash; else s=sh; fi; exec $s -lc "echo HPCTOP-READY; read -r s; eval \"\$s\""'"#;

/// The same, without the profiles.
pub const START_PLAIN: &str = r#"echo HPCTOP-READY; read -r s; eval "$s""#;

pub type Reader = BufReader<Box<dyn AsyncRead + Send + Unpin>>;
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// The three streams of a process that runs [`START`].
pub struct Channel {
    pub stdin: Writer,
    pub stdout: Reader,
    pub stderr: Reader,
    /// Whatever keeps the process attached.
    pub keep: Box<dyn Any + Send>,
}

impl Channel {
    pub fn new<I, O, E>(
        streams: (Option<I>, Option<O>, Option<E>),
        keep: impl Any + Send,
    ) -> Option<Self>
    where
        I: AsyncWrite + Send + Unpin + 'static,
        O: AsyncRead + Send + Unpin + 'static,
        E: AsyncRead + Send + Unpin + 'static,
    {
        Some(Self {
            stdin: Box::new(streams.0?),
            stdout: BufReader::new(Box::new(streams.1?)),
            stderr: BufReader::new(Box::new(streams.2?)),
            keep: Box::new(keep),
        })
    }

    /// Runs `setup` in the login shell, then replaces that shell with the prelude.
    pub async fn prepare(&mut self, setup: Option<&str>, marker: &str) -> Result<(), ConnectError> {
        let Self {
            stdin,
            stdout,
            stderr,
            ..
        } = self;
        let mut complaints = Vec::new();
        let mut stage = "the login shell".to_owned();
        let steps = async {
            line_with(stdout, "HPCTOP-READY").await?;
            if let Some(setup) = setup {
                stage = format!("setup `{}`", setup.trim());
            }
            stdin.write_all(setup_line(setup).as_bytes()).await.ok()?;
            let status = line_with(stdout, "HPCTOP-SETUP").await?;
            if !status.ends_with(" 0") {
                return None;
            }
            stage = "the shell".to_owned();
            let script = format!("N={marker}\n{PRELUDE}\necho HPCTOP-RUNNING; echo >&4\n");
            stdin.write_all(script.as_bytes()).await.ok()?;
            line_with(stdout, "HPCTOP-RUNNING").await
        };
        // Stderr must be drained meanwhile, or a talkative profile would block.
        let listen = async {
            _ = (&mut *stderr)
                .take(MAX_NOISE)
                .read_to_end(&mut complaints)
                .await;
            std::future::pending::<()>().await;
        };
        let result = tokio::select! {
            result = tokio::time::timeout(PATIENCE, steps) => result,
            () = listen => Ok(None),
        };
        match result {
            Ok(Some(_)) => Ok(()),
            Err(_) => Err(ConnectError::Refused(format!(
                "{stage} did not finish within {} s. Try it by hand: it must not wait for input",
                PATIENCE.as_secs()
            ))),
            Ok(None) => {
                _ = stdin.shutdown().await;
                _ = tokio::time::timeout(
                    Duration::from_millis(300),
                    stderr.take(MAX_NOISE).read_to_end(&mut complaints),
                )
                .await;
                let words = last_words(&String::from_utf8_lossy(&complaints));
                match setup {
                    Some(_) if stage.starts_with("setup") => Err(ConnectError::Refused(format!(
                        "{stage} failed. Try it by hand. {words}"
                    ))),
                    _ => Err(ConnectError::Unreachable(format!(
                        "{stage} ended at once. {words}"
                    ))),
                }
            }
        }
    }
}

/// One line for the login shell's `read`. It goes by stdin, so no login shell can misquote it.
fn setup_line(setup: Option<&str>) -> String {
    let own_path = r#"PATH=${HPCTOP_LOCAL_PATH:+$HPCTOP_LOCAL_PATH:}$PATH"#;
    let Some(setup) = setup.map(octal) else {
        return format!("{own_path}; echo HPCTOP-SETUP 0; exec sh\n");
    };
    // Nothing is written during the setup, so a read returns only if hpctop has given up on it.
    let guard = "{ (read -r s <&3; kill 0) >/dev/null 2>&1 & } 3<&0; hpctop_guard=$!";
    let unguard = "{ kill -9 $hpctop_guard; wait $hpctop_guard || :; } 2>/dev/null";
    format!(
        "{own_path}; {guard}; eval \"$(printf '{setup}')\" </dev/null; s=$?; {unguard}; echo HPCTOP-SETUP $s; exec sh\n"
    )
}

/// `text` as a format for printf that holds only digits and backslashes.
pub fn octal(text: &str) -> String {
    text.bytes().map(|byte| format!("\\{byte:03o}")).collect()
}

/// Skips to the line that holds `word`. Rc files print without a final newline, so it may start anywhere.
async fn line_with(reader: &mut Reader, word: &str) -> Option<String> {
    let mut reader = reader.take(MAX_NOISE);
    loop {
        let mut line = Vec::new();
        reader
            .read_until(b'\n', &mut line)
            .await
            .ok()
            .filter(|&read| read > 0)?;
        let line = String::from_utf8_lossy(&line);
        if line.contains(word) {
            return Some(line.trim_end().to_owned());
        }
    }
}
