//! What a login says of itself, before any scheduler is asked.

use super::{Error, Result, scheduler::slurm::Slurm, succeeded};
use crate::transport::{Command, Shell};

const SCRIPT: &str = r#"
echo "user $(id -un)"; echo "groups $(id -Gn)"; echo "hostname $(uname -n)"; echo "modules $MODULEPATH"
for tool in nvidia-smi showq gbalance mam-balance; do command -v $tool >/dev/null && echo "has $tool"; done
"#;

/// Lines of `key value`.
pub struct Facts(String);

impl Facts {
    pub async fn read(shell: &Shell) -> Result<Self> {
        let script = format!("{SCRIPT}{}; echo end here", Slurm::probe());
        let output = succeeded("the first command", shell.run(Command::new(script)).await)?;

        let facts = Self(output.text().into_owned());
        if facts.get("user").is_empty() || facts.get("end").is_empty() {
            return Err(Error::Unparsable(
                "the first command did not say who you are".to_owned(),
            ));
        }
        Ok(facts)
    }

    pub fn get(&self, key: &str) -> &str {
        self.0
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(' '))
            .unwrap_or_default()
            .trim()
    }

    pub fn has(&self, tool: &str) -> bool {
        self.0
            .lines()
            .any(|line| line.strip_prefix("has ") == Some(tool))
    }
}
