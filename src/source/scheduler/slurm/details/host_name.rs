//! Finds a log whose name has `%N` in it.
//!
//! Before 25.11 that stands for the name which the machine gives itself. It need not be the node's
//! name, and Slurm does not tell it.

use super::log_paths::Patterns;
use crate::{
    model::{Job, Logs},
    source::scheduler::slurm::{Slurm, release::Release},
    transport::quote,
};

const HOST_IS_A_GUESS: &str =
    "Its name holds that of the job's machine, which Slurm does not tell, so the path is a guess.";

impl Slurm {
    pub(super) async fn find_logs(&self, job: &Job, patterns: &Patterns) -> Logs {
        let mut logs = patterns.logs(job);
        let is_exact =
            self.is_at_least(Release::NAMES_LOGS_BY_RUN) && !patterns.run.node.is_empty();
        if is_exact {
            return logs;
        }

        let paths = [Some(&mut logs.stdout), logs.stderr.as_mut()];
        for (path, parts) in paths.into_iter().flatten().zip(patterns.around_host(job)) {
            let names_host = parts.len() > 1;
            if !names_host {
                continue;
            }

            match self.only_file(job, &parts).await {
                Some(found) => *path = found,
                None => {
                    logs.is_guess = true;
                    logs.if_missing = Some(HOST_IS_A_GUESS);
                }
            }
        }
        logs
    }

    /// The file whose path is `parts` with some name between them, if it is certain to be `job`'s.
    async fn only_file(&self, job: &Job, parts: &[String]) -> Option<String> {
        if job.started.is_none() || !is_of_one_job(job, parts) {
            return None;
        }

        let quoted: Vec<_> = parts.iter().map(|part| quote(part)).collect();
        let script = format!(
            r#"set -- {}; [ $# = 1 ] && [ -f "$1" ] && printf %s "$1""#,
            quoted.join("?*")
        );
        let output = self.ask("sh", &script).await.ok()?;

        let path = String::from_utf8(output.stdout).ok()?;
        path.starts_with(parts.first()?).then_some(path)
    }
}

/// Whether the job's number stands in a path, and apart from the host's name, which might else
/// take in the digits of a longer number.
fn is_of_one_job(job: &Job, parts: &[String]) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let touches_digits = parts
        .windows(2)
        .any(|pair| pair[0].ends_with(is_digit) || pair[1].starts_with(is_digit));

    let has_number = |wanted: u64| {
        let mut numbers = parts.iter().flat_map(|part| part.split(|c| !is_digit(c)));
        numbers.any(|number| number.parse() == Ok(wanted))
    };
    let names_task = has_number(job.parsed_id.number) && has_number(job.parsed_id.task.into());
    let names_job = has_number(job.number) || names_task;

    names_job && !touches_digits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::scheduler::slurm::id::identity;

    #[test]
    fn only_a_path_that_names_the_job_is_searched_for() {
        let task = Job {
            number: 12,
            ..identity("11_3").unwrap()
        };
        let is_searched = |path: &str| {
            let parts: Vec<_> = path.split('*').map(str::to_owned).collect();
            is_of_one_job(&task, &parts)
        };

        assert!(is_searched("/w/12-*.out"));
        assert!(is_searched("/w/*/011_3.out"));
        assert!(!is_searched("/w/*.out"));
        assert!(!is_searched("/w/11-*.out"));
        assert!(!is_searched("/w/*12.out"));
    }
}
