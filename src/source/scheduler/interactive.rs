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
    /// What must follow that, where a batch job is announced in the same words.
    pub sequel: Option<&'static str>,
    /// What they print before they hand the terminal to the job.
    pub started: &'static [&'static str],
}

impl SubmitTools {
    /// Whether `line` submits a batch job, which takes no terminal.
    pub fn is_batch(&self, line: &str) -> bool {
        let mut words = line.split(|c: char| c.is_whitespace() || ";&|()`'\"".contains(c));
        let submits = words.any(|word| word.rsplit('/').next() == Some(self.batch_command));

        // Options may be joined, as in `-IX`.
        let is_interactive = |option| words.any(|word| word.starts_with(option));
        submits && !self.interactive_option.is_some_and(is_interactive)
    }

    /// The ids of the interactive jobs that `output` says are queued. Only
    /// [`super::Scheduler::target`] can tell whether they are valid ones.
    pub fn queued_jobs<'a>(&self, output: &'a str) -> impl Iterator<Item = &'a str> {
        let sequel = self.sequel;

        mentions(output, self.queued)
            .filter(move |(_, rest)| sequel.is_none_or(|sequel| rest.contains(sequel)))
            .map(|(id, _)| id)
    }

    pub fn tells_of_start(&self, output: &str, id: &str) -> bool {
        let mut signs = self.started.iter();

        signs.any(|sign| mentions(output, sign).any(|(named, _)| named == id))
    }
}

/// Each id that stands in `sign`, with what comes between it and the next. An id counts only once
/// something follows it, as output comes in pieces.
fn mentions<'a>(output: &'a str, sign: &'static str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let (before, after) = sign
        .split_once("{}")
        .expect("a sign has a place for the id");

    output.split(before).skip(1).filter_map(move |piece| {
        let (id, rest) = piece.split_at(piece.find(char::is_whitespace)?);

        (!id.is_empty() && rest.starts_with(after)).then_some((id, rest))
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
                assert!(tools.queued_jobs(&queued[..end]).all(|seen| seen == id));
            }
            assert_eq!(tools.queued_jobs(queued).next(), Some(id));

            assert!(!tools.tells_of_start(queued, id));
            assert!(tools.tells_of_start(started, id));
            assert!(!tools.tells_of_start(started, "2"));
        }
    }

    #[test]
    fn a_batch_job_of_grid_engines_is_not_taken_for_an_interactive_one() {
        let output = "Your job 27 (\"job.sh\") has been submitted\r\n\
                      Your job 28 (\"bash\") has been submitted\r\n\
                      waiting for interactive job to be scheduled ...";

        let ids: Vec<_> = sge::interactive::TOOLS.queued_jobs(output).collect();
        assert_eq!(ids, ["28"]);
    }

    #[test]
    fn only_a_batch_command_without_its_interactive_option_is_batch() {
        let slurm = &slurm::templates::TOOLS;
        assert!(slurm.is_batch("/opt/slurm/bin/sbatch -p {queue} job.sh"));
        assert!(!slurm.is_batch("sinteractive -p {queue}"));

        let pbs = &pbs::templates::TOOLS;
        assert!(pbs.is_batch("qsub -q {queue} job.sh"));
        assert!(pbs.is_batch("echo ./train|qsub -q {queue}"));
        assert!(!pbs.is_batch("qsub -q {queue} -IX"));
    }
}
