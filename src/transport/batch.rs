//! Several scripts in one call.

use super::{Output, quote};
use memchr::{memchr, memmem};

/// Stands for a status that cannot be read. No script exits with it.
const UNKNOWN_STATUS: i32 = -1;

/// Several scripts joined into one, each with its own output and status. Stderr joins stdout.
pub struct Batch {
    /// What follows each script's output. The rest of its line is the status.
    separator: String,
    pub script: String,
}

impl Batch {
    /// `token` must be a word that no script prints.
    pub fn new(scripts: impl IntoIterator<Item = impl AsRef<str>>, token: &str) -> Self {
        let print_status = format!("printf '\\n%s %s\\n' {} $?", quote(token));
        let script = scripts
            .into_iter()
            .map(|script| {
                format!(
                    "(\n{}\n) </dev/null 2>&1; {print_status}\n",
                    script.as_ref()
                )
            })
            .collect();

        Self {
            separator: format!("\n{token} "),
            script,
        }
    }

    /// The outputs of the scripts that have ended.
    pub fn split(&self, mut stdout: &[u8]) -> Vec<Output> {
        let mut outputs = Vec::new();

        while let Some(output_end) = memmem::find(stdout, self.separator.as_bytes()) {
            let rest = &stdout[output_end + self.separator.len()..];
            let Some(status_end) = memchr(b'\n', rest) else {
                break;
            };
            let status = String::from_utf8_lossy(&rest[..status_end]);

            outputs.push(Output {
                status: status.parse().unwrap_or(UNKNOWN_STATUS),
                stdout: stdout[..output_end].to_vec(),
                stderr: String::new(),
            });
            stdout = &rest[status_end + 1..];
        }

        outputs
    }
}
