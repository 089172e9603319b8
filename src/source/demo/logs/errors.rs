//! What the simulated programs, and their schedulers, print on stderr.

use super::output;
use crate::source::{
    demo::{
        job_plan::{Failure, Program},
        plan::SitePlan,
        ports,
        world::Simulated,
    },
    scheduler::slurm,
};

const SITE_PACKAGES: &str = "/opt/venvs/torch/lib/python3.12/site-packages";

/// The noise that every run makes, and then how it failed, if it has.
pub fn lines(simulated: &Simulated, site: &SitePlan) -> Vec<String> {
    let mut text = "Loading python/3.12\n".to_owned();

    if simulated.plan.program == Program::Training {
        text += &format!(
            "Loading cuda/12.4\n\
             {SITE_PACKAGES}/torch/utils/data/dataloader.py:617: UserWarning: \
             8 workers are more than this job has CPUs\n  warnings.warn(\n"
        );
    }
    text += &ports::greeting(simulated);
    if let Some(failure) = simulated.failure() {
        text += &last_words(simulated, failure, site);
    }

    text.lines().map(str::to_owned).collect()
}

fn last_words(simulated: &Simulated, failure: Failure, site: &SitePlan) -> String {
    let job = &simulated.job;
    let script = format!("{}/{}.py", simulated.plan.directory(), job.name);
    let elapsed = job.ended.and_then(|end| job.elapsed(end)).unwrap_or(0);
    let step = output::line_count(simulated, elapsed) + 1;
    let is_slurm = site.scheduler.kind == slurm::NAME;

    match failure {
        Failure::CudaMemory => cuda_memory(&script, job.parsed_id.task),
        Failure::NanLoss => traceback(
            &[
                (&script, 142, "<module>", "main()"),
                (
                    &script,
                    121,
                    "main",
                    "train_epoch(model, loader, optimizer)",
                ),
                (&script, 83, "train_epoch", "check_finite(loss, step)"),
            ],
            &format!("FloatingPointError: loss is NaN at step {step}"),
        ),
        Failure::MissingFile => traceback(
            &[
                (&script, 96, "<module>", "main()"),
                (&script, 88, "main", "records = read_shard(path)"),
                (
                    &script,
                    31,
                    "read_shard",
                    "with open(path, \"rb\") as shard:",
                ),
            ],
            &format!(
                "FileNotFoundError: [Errno 2] No such file or directory: 'raw/shard-{step:05}'"
            ),
        ),
        Failure::Timeout if is_slurm => format!(
            "slurmstepd: error: *** JOB {} ON {} CANCELLED DUE TO TIME LIMIT ***",
            job.id, job.nodes
        ),
        Failure::Timeout => format!("job killed: walltime exceeded limit {elapsed}"),
        Failure::OutOfMemory if is_slurm => format!(
            "{}\nslurmstepd: error: Detected 1 oom_kill event in StepId={}.batch.",
            killed(&job.name),
            job.id
        ),
        Failure::OutOfMemory => killed(&job.name),
    }
}

/// The sizes differ from task to task, as they do in life.
fn cuda_memory(script: &str, task: u32) -> String {
    let layer = format!("{SITE_PACKAGES}/torch/nn/modules/conv.py");
    let wanted = 1.0 + f64::from(task) / 16.0;
    let free = 300 + task * 7;

    traceback(
        &[
            (script, 142, "<module>", "main()"),
            (script, 121, "main", "train_epoch(model, loader, optimizer)"),
            (script, 79, "train_epoch", "logits = model(images)"),
            (
                &layer,
                554,
                "forward",
                "return self._conv_forward(input, self.weight, self.bias)",
            ),
        ],
        &format!(
            "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {wanted:.2} GiB. \
             GPU 0 has a total capacity of 16.00 GiB of which {free}.00 MiB is free."
        ),
    )
}

/// Each frame is a file, a line, a function and its code.
fn traceback(frames: &[(&str, u32, &str, &str)], error: &str) -> String {
    let mut text = "Traceback (most recent call last):\n".to_owned();
    for (file, line, function, code) in frames {
        text += &format!("  File \"{file}\", line {line}, in {function}\n    {code}\n");
    }
    text + error
}

fn killed(name: &str) -> String {
    format!("./{name}.sh: line 4: 31842 Killed    python {name}.py --resume")
}
