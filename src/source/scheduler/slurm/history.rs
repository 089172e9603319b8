//! From `sacct` to finished jobs.

use super::{Slurm, fields, jobs};
use crate::{
    model::{Job, JobUsage, units},
    source::{Error, HistoryQuery, Partial, Result},
    transport::{Output, quote, random_token},
};

/// Without `-X`, as the peak of memory is on the rows of the steps.
const FORMAT: &str = "JobID,JobIDRaw,State,ExitCode,Submit,Start,End,AllocTRES,NodeList,Partition,User,Account,Timelimit,AllocCPUS,NNodes,ReqMem,TotalCPU,MaxRSS,NTasks,JobName";

pub fn parse(listing: &[u8], token: &str) -> Option<Partial<Vec<Job>>> {
    let mut jobs: Vec<Job> = Vec::new();
    let rows = fields::table(
        listing,
        token,
        |[
            id,
            number,
            state,
            exit,
            submit,
            start,
            end,
            tres,
            nodes,
            queue,
            user,
            account,
            limit,
            cpus,
            node_count,
            asked,
            cpu_time,
            peak,
            tasks,
            name,
        ]| {
            match id.split_once('.') {
                Some((id, _)) => {
                    // A step's state is not its job's: the batch step of a job that timed out reads CANCELLED.
                    let Some(usage) = jobs
                        .last_mut()
                        .filter(|job| job.id == id)
                        .and_then(|job| job.usage.as_mut())
                    else {
                        return Some(());
                    };
                    let tasks = tasks.parse().unwrap_or(1u64);
                    let peak = units::parse_bytes(peak, 1)
                        .and_then(|peak| peak.checked_mul(tasks))
                        .filter(|&peak| peak > 0);
                    if peak > usage.peak_memory {
                        (usage.peak_memory, usage.memory_is_estimate) = (peak, tasks > 1);
                    }
                }
                None => {
                    let job = jobs::job([
                        number, id, queue, user, account, "", state, "", "", submit, start, end,
                        limit, node_count, nodes, "", tres, "", "", "", exit, name,
                    ])?;
                    let cpus = cpus.parse().ok().filter(|&cpus| cpus > 0);
                    // A site that gathers no figures reports no time at all.
                    let usage = JobUsage {
                        cpu_seconds: units::parse_clock(cpu_time).filter(|&seconds| seconds > 0.0),
                        ..JobUsage::default()
                    };
                    jobs.push(Job {
                        cpus,
                        memory: job
                            .memory
                            .or_else(|| requested_memory(asked, cpus, job.node_count)),
                        usage: Some(Box::new(usage)),
                        ..job
                    });
                }
            }
            Some(())
        },
    )?;
    jobs.retain(Job::is_over);
    Some(rows.map(|_| jobs))
}

/// Before 21.08, a last letter says whether the size is per CPU or per node.
fn requested_memory(text: &str, cpus: Option<u32>, nodes: Option<u32>) -> Option<u64> {
    let (size, times) = match (text.strip_suffix('c'), text.strip_suffix('n')) {
        (Some(size), _) => (size, cpus?),
        (_, Some(size)) => (size, nodes?),
        _ => (text, 1),
    };
    units::parse_bytes(size, 1 << 20)?
        .checked_mul(times.into())
        .filter(|&size| size > 0)
}

impl Slurm {
    pub(super) async fn sacct(&self, options: &str) -> Result<Output> {
        match self
            .run(
                "sacct",
                &format!("sacct{} {options}", self.cluster_option()),
            )
            .await
        {
            Err(Error::Refused(why)) if why.contains("storage is disabled") => {
                Err(Error::Unsupported(why))
            }
            Ok(output) if output.stdout.is_empty() && output.stderr.contains("error:") => {
                Err(Error::of("sacct", &output))
            }
            result => result,
        }
    }

    pub(super) async fn read_history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        let which = match query {
            // The oldest releases read no relative time, and all read local time.
            HistoryQuery::Since(user, time) => format!(
                "-S \"$(date -d @{time} +%Y-%m-%dT%H:%M:%S)\" {}",
                user.map_or("-a".to_owned(), |user| format!("-u {}", quote(user)))
            ),
            HistoryQuery::Job(target) => format!("-j {}", target.number),
        };
        // The delimiter shows in ps, so it is used only once.
        let token = format!("~{}", &random_token()[..8]);
        let output = self
            .sacct(&format!(
                "-n -p --delimiter={} {which} -o {FORMAT}",
                quote(&token)
            ))
            .await?;
        parse(&output.stdout, &token).ok_or_else(|| Error::unreadable("sacct", &self.info))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Efficiency, JobState};

    /// Each row gives id, state, seconds run, CPUs, nodes, ReqMem, TotalCPU, MaxRSS and tasks.
    fn job(rows: &[[&str; 9]]) -> Job {
        let row = |[id, state, seconds, cpus, nodes, asked, cpu, peak, tasks]: &[&str; 9]| {
            let end = 1000 + seconds.parse::<u64>().unwrap();
            format!(
                "{id}~9~{state}~0:0~1~1000~{end}~~n1~p~ana~~Partition_Limit~{cpus}~{nodes}~{asked}~{cpu}~{peak}~{tasks}~x~\n"
            )
        };
        parse(rows.iter().map(row).collect::<String>().as_bytes(), "~")
            .unwrap()
            .value
            .remove(0)
    }

    fn efficiency(job: &Job) -> Efficiency {
        Efficiency::of(job, job.usage.as_deref(), 0)
    }

    #[test]
    fn requested_memory_in_every_form() {
        let memory = |asked, cpus, nodes| {
            job(&[["9", "COMPLETED", "60", cpus, nodes, asked, "", "", ""]]).memory
        };
        assert_eq!(
            [
                memory("7Gc", "4", "1"),
                memory("3Gn", "4", "2"),
                memory("0n", "4", "1"),
                memory("8G", "20", "1")
            ],
            [Some(28 << 30), Some(6 << 30), None, Some(8 << 30)]
        );
    }

    #[test]
    fn nothing_run_gives_no_efficiency() {
        for (seconds, cpus) in [("0", "4"), ("60", "0")] {
            let job = job(&[[
                "9",
                "CANCELLED by 1001",
                seconds,
                cpus,
                "1",
                "0n",
                "00:01",
                "",
                "",
            ]]);
            assert_eq!(
                (job.state, job.time_limit, efficiency(&job)),
                (JobState::Cancelled, None, Efficiency::default())
            );
        }
    }

    #[test]
    fn the_peak_is_one_tasks_and_the_state_is_the_jobs() {
        let job = job(&[
            ["9", "TIMEOUT", "60", "8", "1", "16000M", "", "", ""],
            ["9.batch", "CANCELLED", "60", "8", "1", "", "", "5000K", "1"],
            ["9.0", "CANCELLED", "60", "8", "1", "", "", "1947276K", "8"],
        ]);
        assert_eq!(
            (
                job.ending().as_str(),
                (efficiency(&job).memory.unwrap() * 100.0).round(),
                job.usage.unwrap().memory_is_estimate
            ),
            ("timeout", 95.0, true)
        );
    }

    #[test]
    fn cpu_efficiency_counts_the_jobs_cpus() {
        let job = job(&[
            [
                "9",
                "COMPLETED",
                "1088199",
                "720",
                "20",
                "",
                "451-06:00:24",
                "",
                "",
            ],
            [
                "9.batch",
                "COMPLETED",
                "1088199",
                "36",
                "1",
                "",
                "1:00",
                "",
                "1",
            ],
        ]);
        let efficiency = efficiency(&job);
        assert_eq!(
            (
                format!("{:.1}", efficiency.cpu.unwrap() * 100.0).as_str(),
                efficiency.hint(&job, 0).unwrap().as_str()
            ),
            ("5.0", "43 CPUs would do")
        );
    }

    #[test]
    fn cancelled_tasks_count_one_by_one() {
        assert_eq!(
            job(&[[
                "77_[9201-10000%500]",
                "CANCELLED by 0",
                "0",
                "0",
                "1",
                "",
                "",
                "",
                ""
            ]])
            .tasks(),
            800
        );
    }
}
