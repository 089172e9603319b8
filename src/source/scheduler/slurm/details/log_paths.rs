//! Where a job's logs are. Patterns are expanded here, as every release leaves some of that undone.

use crate::{
    model::{Job, Logs},
    source::{logs::resolve, scheduler::slurm::fields::NO_VALUE},
};

/// Slurm pads a number to no more digits than this.
const MAX_PADDING: usize = 10;

/// The paths for the patterns of stdout and stderr, either of which may be empty.
/// `host` is the node that runs the batch script.
pub fn logs(job: &Job, directory: &str, [stdout, stderr]: [&str; 2], host: &str) -> Logs {
    // Through 22.05, squeue names the default file of a plain job for an array's task too.
    let plain_default = resolve(directory, &format!("slurm-{}.out", job.number));
    let is_default = stdout.is_empty() || stdout == plain_default;
    let stdout_pattern = if is_default {
        default_pattern(job)
    } else {
        stdout
    };
    let has_own_stderr = !stderr.is_empty() && stderr != stdout;

    let path = |pattern| resolve(directory, &expand(pattern, job, host));
    Logs {
        stdout: path(stdout_pattern),
        stderr: has_own_stderr.then(|| path(stderr)),
        if_missing: None,
    }
}

fn default_pattern(job: &Job) -> &'static str {
    if job.array.is_some() {
        "slurm-%A_%a.out"
    } else {
        "slurm-%j.out"
    }
}

/// Replaces each `%j`, `%5j` and their like. Those that mean nothing stay as they are.
fn expand(pattern: &str, job: &Job, host: &str) -> String {
    // A backslash anywhere tells Slurm to expand nothing.
    if pattern.contains('\\') {
        return pattern.replace('\\', "");
    }

    let mut path = String::new();
    let mut rest = pattern;
    while let Some((plain, after)) = rest.split_once('%') {
        path.push_str(plain);

        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let width = after[..digits].parse().unwrap_or(0).min(MAX_PADDING);
        let letter = after.as_bytes().get(digits);

        match letter.and_then(|&letter| replacement(letter, width, job, host)) {
            Some(value) => {
                path.push_str(&value);
                rest = &after[digits + 1..];
            }
            None => {
                path.push('%');
                rest = after;
            }
        }
    }

    path + rest
}

/// What a letter stands for in the batch script's file names. Numbers are padded to `width`.
fn replacement(letter: u8, width: usize, job: &Job, host: &str) -> Option<String> {
    let padded = |number: u64| format!("{number:0width$}");

    // Outside an array, Slurm prints its number for no value.
    let task = job
        .array
        .as_ref()
        .map_or(NO_VALUE, |array| array.tasks.first());

    let value = match letter {
        b'%' => "%".to_owned(),
        b'A' if job.array.is_some() => padded(job.parsed_id.number),
        b'A' | b'j' | b'J' => padded(job.number),
        b'a' => padded(task.into()),
        b'b' => padded((task % 10).into()),
        // The script is the first task on the first node.
        b'n' | b't' => padded(0),
        b's' => "batch".to_owned(),
        b'N' if !host.is_empty() => host.to_owned(),
        b'u' => job.user.to_string(),
        b'x' => job.name.to_string(),
        _ => return None,
    };
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::scheduler::slurm::id::identity;

    fn path(id: &str, number: u64, pattern: &str) -> String {
        let job = Job {
            number,
            name: "train".into(),
            user: "ana".into(),
            ..identity(id).unwrap()
        };
        logs(&job, "/w", [pattern, ""], "n1").stdout
    }

    #[test]
    fn each_task_opens_its_own_file() {
        assert_eq!(path("35_1", 36, "%j.out"), "/w/36.out");
        assert_eq!(path("34_1", 36, "/w/slurm-36.out"), "/w/slurm-34_1.out");
        assert_eq!(
            path("6", 6, "/l/jid-%A_jname-%x.log"),
            "/l/jid-6_jname-train.log"
        );
        assert_eq!(
            path("35", 35, "p-%5j-%N-%u-%%-%é%"),
            "/w/p-00035-n1-ana-%-%é%"
        );
        assert_eq!(path("6", 6, ""), "/w/slurm-6.out");
    }
}
