//! Several scripts in one call.

use super::{Output, quote};

/// Several scripts in one call, each with its own output and status. Stderr joins stdout.
pub struct Batch {
    mark: String,
    pub script: String,
}

impl Batch {
    pub fn new(scripts: impl IntoIterator<Item = impl AsRef<str>>, token: &str) -> Self {
        let part = |script: &str| {
            format!(
                "(\n{script}\n) </dev/null 2>&1; printf '\\n%s %s\\n' {} $?\n",
                quote(token)
            )
        };
        Self {
            mark: format!("\n{token} "),
            script: scripts
                .into_iter()
                .map(|script| part(script.as_ref()))
                .collect(),
        }
    }

    /// The outputs of the scripts that have ended.
    pub fn split(&self, mut stdout: &[u8]) -> Vec<Output> {
        let mut outputs = Vec::new();
        while let Some(end) = memchr::memmem::find(stdout, self.mark.as_bytes()) {
            let rest = &stdout[end + self.mark.len()..];
            let Some(line_end) = memchr::memchr(b'\n', rest) else {
                break;
            };
            let status = String::from_utf8_lossy(&rest[..line_end])
                .parse()
                .unwrap_or(-1);
            outputs.push(Output {
                status,
                stdout: stdout[..end].to_vec(),
                stderr: String::new(),
            });
            stdout = &rest[line_end + 1..];
        }
        outputs
    }
}
