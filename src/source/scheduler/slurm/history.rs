//! From `sacct` to finished jobs.

use super::{
    Slurm,
    fields::{self, MIB},
    jobs,
};
use crate::{
    model::{Job, JobUsage, units},
    source::{Error, HistoryQuery, Partial, Result},
    transport::{Output, quote, random_token},
};

/// What `sacct -o` is asked for, in the order that [`Row::new`] takes.
const FORMAT: &str = "JobID,JobIDRaw,State,ExitCode,Submit,Start,End,AllocTRES,NodeList,Partition,\
    User,Account,Timelimit,AllocCPUS,NNodes,ReqMem,TotalCPU,MaxRSS,NTasks,JobName";

/// The finished jobs in a listing, in which the steps of each job follow it.
pub fn parse(listing: &[u8], token: &str) -> Option<Partial<Vec<Job>>> {
    let mut jobs: Vec<Job> = Vec::new();
    let rows = fields::table(listing, token, |record| {
        let row = Row::new(record);
        match row.job_of_step() {
            Some(id) => add_step(&mut jobs, id, &row),
            None => jobs.push(row.job()?),
        }
        Some(())
    })?;

    jobs.retain(Job::is_over);
    Some(Partial {
        value: jobs,
        gaps: rows.gaps,
    })
}

/// A job, or one of its steps, as `sacct` prints it.
struct Row<'a> {
    /// The fields that `squeue` has too.
    common: jobs::Row<'a>,
    cpus: &'a str,
    requested_memory: &'a str,
    cpu_time: &'a str,
    /// That of the largest task. Only a step has one.
    peak_memory: &'a str,
    step_tasks: &'a str,
}

impl<'a> Row<'a> {
    fn new(record: [&'a str; 20]) -> Self {
        let [
            id,
            number,
            state,
            exit_code,
            submit,
            start,
            end,
            tres,
            nodes,
            partition,
            user,
            account,
            time_limit,
            cpus,
            node_count,
            requested_memory,
            cpu_time,
            peak_memory,
            step_tasks,
            name,
        ] = record;

        let common = jobs::Row {
            number,
            id,
            partition,
            user,
            account,
            state,
            submit,
            start,
            end,
            time_limit,
            node_count,
            nodes,
            tres,
            exit_code,
            name,
            ..jobs::Row::default()
        };
        Self {
            common,
            cpus,
            requested_memory,
            cpu_time,
            peak_memory,
            step_tasks,
        }
    }

    /// If this is a step, such as `9.batch`, the id of its job.
    fn job_of_step(&self) -> Option<&str> {
        let (job, _step) = self.common.id.split_once('.')?;
        Some(job)
    }

    fn job(&self) -> Option<Job> {
        let mut job = self.common.job()?;
        job.cpus = self.cpus.parse().ok().filter(|&cpus| cpus > 0);
        if job.memory.is_none() {
            job.memory = requested_memory(self.requested_memory, &job);
        }

        // A site that gathers no figures reports no time at all.
        let cpu_seconds = units::parse_clock(self.cpu_time).filter(|&seconds| seconds > 0.0);
        job.usage = Some(Box::new(JobUsage {
            cpu_seconds,
            ..JobUsage::default()
        }));

        Some(job)
    }
}

/// Raises the peak memory of job `id` to that of one of its steps.
///
/// Nothing else of a step counts. Its state is not its job's: the batch step of a job that timed
/// out reads CANCELLED.
fn add_step(jobs: &mut [Job], id: &str, step: &Row) {
    let job = jobs.last_mut().filter(|job| job.id == id);
    let Some(usage) = job.and_then(|job| job.usage.as_mut()) else {
        return;
    };

    let tasks: u64 = step.step_tasks.parse().unwrap_or(1);
    let peak = units::parse_bytes(step.peak_memory, 1)
        .and_then(|per_task| per_task.checked_mul(tasks))
        .filter(|&peak| peak > 0);

    if peak > usage.peak_memory {
        usage.peak_memory = peak;
        usage.memory_is_estimate = tasks > 1;
    }
}

/// Reads `ReqMem`. Before 21.08, a last letter says whether the size is per CPU or per node.
fn requested_memory(text: &str, job: &Job) -> Option<u64> {
    let times = match text.bytes().last() {
        Some(b'c') => job.cpus?,
        Some(b'n') => job.node_count?,
        _ => 1,
    };
    let size = text.strip_suffix(['c', 'n']).unwrap_or(text);

    let bytes = units::parse_bytes(size, MIB)?.checked_mul(times.into())?;
    (bytes > 0).then_some(bytes)
}

/// The options that make `sacct` list the jobs of a query.
fn selection(query: HistoryQuery<'_>) -> String {
    match query {
        HistoryQuery::Since(user, time) => {
            let whose = match user {
                Some(user) => format!("-u {}", quote(user)),
                None => "-a".to_owned(),
            };

            // The oldest releases read no relative time. All read local time, so the host converts.
            format!("-S \"$(date -d @{time} +%Y-%m-%dT%H:%M:%S)\" {whose}")
        }
        HistoryQuery::Job(target) => format!("-j {}", target.number),
    }
}

impl Slurm {
    pub(super) async fn sacct(&self, options: &str) -> Result<Output> {
        let command = format!("sacct{} {options}", self.cluster_option());
        let output = match self.list("sacct", &command).await {
            Err(Error::Refused(why)) if why.contains("storage is disabled") => {
                return Err(Error::Unsupported(why));
            }
            result => result?,
        };

        let failed_with_status_0 = output.stdout.is_empty() && output.stderr.contains("error:");
        if failed_with_status_0 {
            return Err(Error::of("sacct", &output));
        }
        Ok(output)
    }

    pub(super) async fn read_history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        let selection = selection(query);

        // The delimiter shows in ps, so it is used only once.
        let token = format!("~{}", &random_token()[..8]);
        let delimiter = quote(&token);

        // There is no `-X`, as the peak of memory is on the rows of the steps.
        let options = format!("-n -p --delimiter={delimiter} {selection} -o {FORMAT}");
        let output = self.sacct(&options).await?;

        parse(&output.stdout, &token).ok_or_else(|| Error::unreadable("sacct", &self.info))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Efficiency, JobState};

    /// Each row gives id, state, seconds run, CPUs, nodes, ReqMem, TotalCPU, MaxRSS and tasks.
    fn job(rows: &[&str]) -> Job {
        let listing: String = rows.iter().map(|row| record(row)).collect();
        parse(listing.as_bytes(), "~").unwrap().value.remove(0)
    }

    fn record(row: &str) -> String {
        let fields: Vec<_> = row.split('|').collect();
        let [id, state, seconds, cpus, nodes, asked, cpu, peak, tasks] = fields.try_into().unwrap();
        let end = 1000 + seconds.parse::<u64>().unwrap();

        format!(
            "{id}~9~{state}~0:0~1~1000~{end}~~n1~p~ana~~Partition_Limit~\
             {cpus}~{nodes}~{asked}~{cpu}~{peak}~{tasks}~x~\n"
        )
    }

    fn efficiency(job: &Job) -> Efficiency {
        Efficiency::of(job, job.usage.as_deref(), 0)
    }

    #[test]
    fn requested_memory_in_every_form() {
        let memory = |asked, cpus, nodes| {
            job(&[&format!("9|COMPLETED|60|{cpus}|{nodes}|{asked}|||")]).memory
        };

        assert_eq!(memory("7Gc", 4, 1), Some(28 << 30));
        assert_eq!(memory("3Gn", 4, 2), Some(6 << 30));
        assert_eq!(memory("0n", 4, 1), None);
        assert_eq!(memory("8G", 20, 1), Some(8 << 30));
    }

    #[test]
    fn nothing_run_gives_no_efficiency() {
        let no_time = "9|CANCELLED by 1001|0|4|1|0n|00:01||";
        let no_cpus = "9|CANCELLED by 1001|60|0|1|0n|00:01||";

        for row in [no_time, no_cpus] {
            let job = job(&[row]);
            assert_eq!(job.state, JobState::Cancelled);
            assert_eq!(job.time_limit, None);
            assert_eq!(efficiency(&job), Efficiency::default());
        }
    }

    #[test]
    fn the_peak_is_one_tasks_and_the_state_is_the_jobs() {
        let job = job(&[
            "9|TIMEOUT|60|8|1|16000M|||",
            "9.batch|CANCELLED|60|8|1|||5000K|1",
            "9.0|CANCELLED|60|8|1|||1947276K|8",
        ]);

        assert_eq!(job.ending().as_str(), "timeout");
        assert_eq!((efficiency(&job).memory.unwrap() * 100.0).round(), 95.0);
        assert!(job.usage.unwrap().memory_is_estimate);
    }

    #[test]
    fn cpu_efficiency_counts_the_jobs_cpus() {
        let job = job(&[
            "9|COMPLETED|1088199|720|20||451-06:00:24||",
            "9.batch|COMPLETED|1088199|36|1||1:00||1",
        ]);
        let efficiency = efficiency(&job);

        assert_eq!(format!("{:.1}", efficiency.cpu.unwrap() * 100.0), "5.0");
        assert_eq!(efficiency.hint(&job, 0).unwrap(), "43 CPUs would do");
    }

    #[test]
    fn cancelled_tasks_count_one_by_one() {
        let job = job(&["77_[9201-10000%500]|CANCELLED by 0|0|0|1||||"]);
        assert_eq!(job.tasks(), 800);
    }
}
