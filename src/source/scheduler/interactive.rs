//! How a scheduler starts an interactive job, and what its tool says meanwhile.

#[derive(Debug, Clone, PartialEq)]
pub struct InteractiveJobs {
    /// The line that starts one with GPUs, with the fields of `gpu_template`.
    pub gpu_template: String,
    /// The same for one without, or for a node whose GPUs the scheduler does not count.
    pub plain_template: String,
    pub tools: &'static SubmitTools,
}

/// What is known of the commands that submit a job. In their words, `{}` stands for its id.
#[derive(Debug, PartialEq)]
pub struct SubmitTools {
    pub batch_command: &'static str,
    /// With this option, the batch command starts an interactive job.
    pub interactive_option: Option<&'static str>,
    /// What they print once the job is in the queue.
    pub queued: &'static str,
    /// What they print before they hand the terminal to the job.
    pub started: &'static [&'static str],
}

impl SubmitTools {
    /// Whether `line` submits a batch job, which takes no terminal.
    pub fn is_batch(&self, line: &str) -> bool {
        let mut words = line.split_whitespace();
        let submits = words.any(|word| word.rsplit('/').next() == Some(self.batch_command));

        // Options may be joined, as in `-IX`.
        let is_interactive = |option| words.any(|word| word.starts_with(option));
        submits && !self.interactive_option.is_some_and(is_interactive)
    }

    /// The id of the job that `output` says is queued. Only [`super::Scheduler::target`] can tell
    /// whether it is a valid one.
    pub fn queued_job<'a>(&self, output: &'a str) -> Option<&'a str> {
        id_in(output, self.queued)
    }

    pub fn tells_of_start(&self, output: &str, id: &str) -> bool {
        let mut signs = self.started.iter();

        signs.any(|sign| id_in(output, sign) == Some(id))
    }
}

/// An id counts only once something follows it, as output comes in pieces.
fn id_in<'a>(output: &'a str, sign: &str) -> Option<&'a str> {
    let (before, after) = sign.split_once("{}")?;

    output.match_indices(before).find_map(|(place, _)| {
        let rest = &output[place + before.len()..];
        let (id, rest) = rest.split_at(rest.find(char::is_whitespace)?);

        (!id.is_empty() && rest.starts_with(after)).then_some(id)
    })
}

#[cfg(test)]
mod tests {
    use crate::source::scheduler::{pbs, sge, slurm};

    #[test]
    fn each_tool_names_its_job_and_then_its_start() {
        let cases = [
            (
                &slurm::templates::TOOLS,
                "60",
                "srun: job 60 queued and waiting for resources\r\n",
                "srun: job 60 has been allocated resources\r\n",
            ),
            (
                &slurm::templates::TOOLS,
                "61",
                "salloc: Pending job allocation 61\r\nsalloc: job 61 queued and waiting for resources\r\n",
                "salloc: Granted job allocation 61\r\n",
            ),
            (
                &pbs::templates::TOOLS,
                "20.pbs01",
                "qsub: waiting for job 20.pbs01 to start\r\n",
                "qsub: job 20.pbs01 ready\r\n",
            ),
            (
                &sge::interactive::TOOLS,
                "28",
                "Your job 28 (\"bash\") has been submitted\r\nwaiting for interactive job ...",
                "\r\nYour interactive job 28 has been successfully scheduled.\r\n",
            ),
        ];

        for (tools, id, queued, started) in cases {
            for end in 0..queued.len() {
                assert!(
                    tools
                        .queued_job(&queued[..end])
                        .is_none_or(|seen| seen == id)
                );
            }
            assert_eq!(tools.queued_job(queued), Some(id));

            assert!(!tools.tells_of_start(queued, id));
            assert!(tools.tells_of_start(started, id));
            assert!(!tools.tells_of_start(started, "2"));
        }
    }

    #[test]
    fn only_a_batch_command_without_its_interactive_option_is_batch() {
        let slurm = &slurm::templates::TOOLS;
        assert!(slurm.is_batch("/opt/slurm/bin/sbatch -p {queue} job.sh"));
        assert!(!slurm.is_batch("sinteractive -p {queue}"));

        let pbs = &pbs::templates::TOOLS;
        assert!(pbs.is_batch("qsub -q {queue} job.sh"));
        assert!(!pbs.is_batch("qsub -q {queue} -IX"));
    }
}
