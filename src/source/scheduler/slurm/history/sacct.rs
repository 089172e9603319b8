//! Runs `sacct`, in as many parts as the site's limit on a query calls for.

use super::{FIELD_COUNT, FORMAT, REQUEUED, parse};
use crate::{
    model::{Job, Target, Time, units},
    source::{
        Error, HistoryQuery, Partial, Result,
        scheduler::slurm::{Slurm, fields, id, release::Release},
    },
    transport::{Output, quote},
};
use bstr::ByteSlice;
use foldhash::HashSet;
use std::sync::atomic::{AtomicI64, Ordering};

/// The states in which a run can end. Asked by time alone, sacct leaves out the jobs that never
/// became eligible, such as one that was cancelled while held.
const ENDINGS: &str = "CD,CA,F,TO,NF,PR,BF,DL,OOM,RQ";

/// What sacct says of a query that spans more than `MaxQueryTimeRange`.
const TOO_WIDE: &str = "Too wide of a date range";

/// A refusal of so few seconds is final.
const NARROWEST_PART: Time = 600;
const MAX_PARTS: usize = 256;

const IDS_PER_CALL: usize = 200;

/// A query reaches this many seconds past the present, as the host's clock is known only roughly.
const CLOCK_MARGIN: Time = 60;

/// How many seconds one query may span, as far as refusals have shown.
pub struct QueryRange(AtomicI64);

impl Default for QueryRange {
    fn default() -> Self {
        Self(Time::MAX.into())
    }
}

impl QueryRange {
    fn seconds(&self) -> Time {
        self.0.load(Ordering::Relaxed)
    }

    fn narrow_below(&self, refused: Time) {
        self.0.fetch_min(refused / 2 + 1, Ordering::Relaxed);
    }
}

impl Slurm {
    /// `options` start with a space.
    pub(in crate::source::scheduler::slurm) async fn sacct(&self, options: &str) -> Result<Output> {
        // A wrapper may drop the user's zone, and the dates in `options` must be in sacct's.
        let script = format!("unset TZ; sacct{options}");

        let output = match self.list("sacct", &script).await {
            Err(Error::Refused(why)) if why.contains("storage is disabled") => {
                return Err(Error::Unsupported(why));
            }
            result => result?,
        };

        // It may print the titles of the fields before it fails.
        let is_record = |line: &[u8]| line.first().is_some_and(u8::is_ascii_digit);
        let has_records = output.stdout.lines().any(is_record);
        if !has_records && output.stderr.contains("error:") {
            return Err(Error::of("sacct", &output));
        }
        Ok(output)
    }

    pub(in crate::source::scheduler::slurm) async fn read_history(
        &self,
        query: HistoryQuery<'_>,
    ) -> Result<Partial<Vec<Job>>> {
        match query {
            HistoryQuery::Since(user, time) => self.read_runs_since(user, time).await,
            HistoryQuery::Job(target) => self.read_last_runs(target).await,
        }
    }

    /// The last run of a job, or of each of its tasks, if that has ended. A job that is still going
    /// on somewhere in a federation comes as one that has moved.
    async fn read_last_runs(&self, target: &Target) -> Result<Partial<Vec<Job>>> {
        let is_federated = id::is_federated(target.number);
        let clusters = if is_federated {
            " --allclusters".to_owned()
        } else {
            self.cluster_option()
        };

        let selection = format!("{clusters} -j {}", target.number);
        let mut runs = self.read_runs(&selection).await?;

        runs.value.retain(|run| run.native_state != REQUEUED);
        if is_federated {
            for run in &mut runs.value {
                run.moved = !run.is_over();
            }
        } else {
            runs.value.retain(Job::is_over);
        }
        Ok(runs)
    }

    /// Every run that has ended since `start`. The latest part is read first.
    async fn read_runs_since(&self, user: Option<&str>, start: Time) -> Result<Partial<Vec<Job>>> {
        let now = self.host_time();
        let mut runs = Partial::whole(Vec::new());
        let mut until = now.max(start).saturating_add(CLOCK_MARGIN);

        for _ in 0..MAX_PARTS {
            let from = start.max(until.saturating_sub(self.query_range.seconds()));

            match self.read_runs(&self.ended_between(user, from, until)).await {
                Ok(mut part) => {
                    self.complete_usage(&mut part, from).await;
                    runs.value.extend(part.value);
                    runs.gaps.add(&part.gaps);
                    until = from;
                }
                Err(error) if is_too_wide(&error) && until - from > NARROWEST_PART => {
                    self.query_range.narrow_below(until - from);
                }
                Err(error) => return Err(error),
            }

            if until == start {
                break;
            }
        }

        if until > start {
            let reach = units::rough(units::between(until, now));
            runs.gaps.doubts.push(format!(
                "jobs that ended over {reach} ago are left out: \
                 the site's MaxQueryTimeRange would take too many queries"
            ));
        }

        // A run that ended between two parts is in both.
        let mut seen = HashSet::default();
        runs.value
            .retain(|run| run.is_over() && seen.insert((run.id.clone(), run.submitted, run.ended)));
        Ok(runs)
    }

    /// From 20.02, sacct leaves out the steps that ended before the span that is asked for, and sums
    /// a job's use from the rest. So the runs that began before `from` are read again, whole.
    async fn complete_usage(&self, runs: &mut Partial<Vec<Job>>, from: Time) {
        if self.is_before(Release::STEPS_BY_SPAN) {
            return;
        }

        let began_earlier = |run: &&mut Job| run.started.is_some_and(|started| started < from);
        let mut cut: Vec<_> = runs.value.iter_mut().filter(began_earlier).collect();

        for cut in cut.chunks_mut(IDS_PER_CALL) {
            let numbers: Vec<_> = cut.iter().map(|run| run.number.to_string()).collect();
            let selection = format!("{} -D -j {}", self.cluster_option(), numbers.join(","));

            let answer = self.read_runs(&selection).await;
            let whole = runs.gaps.or_doubt(answer, "what some jobs used is unknown");
            let whole = whole.unwrap_or_default().value;

            for run in cut {
                let is_same = |other: &&Job| other.id == run.id && other.started == run.started;
                run.usage = whole
                    .iter()
                    .find(is_same)
                    .and_then(|same| same.usage.clone());
            }
        }
    }

    /// The options for the runs of a user, or everyone's, that ended in a span of time.
    fn ended_between(&self, user: Option<&str>, from: Time, until: Time) -> String {
        let cluster = self.cluster_option();
        let whose = match user {
            Some(user) => format!("-u {}", quote(user)),
            None => "-a".to_owned(),
        };

        // The oldest releases read no relative time. All read local time, so the host converts.
        let [from, until] =
            [from, until].map(|time| format!("\"$(date -d @{time} +%Y-%m-%dT%H:%M:%S)\""));

        // Without `-D`, a job that was requeued has only its last run.
        format!("{cluster} -D -s {ENDINGS} -S {from} -E {until} {whose}")
    }

    async fn read_runs(&self, selection: &str) -> Result<Partial<Vec<Job>>> {
        let token = fields::public_token();
        let delimiter = quote(&token);

        // There is no `-X`, as the peak of memory is on the rows of the steps.
        let options = format!("{selection} -p --delimiter={delimiter} -o {FORMAT}");
        let output = self.sacct(&options).await?;

        let listing = self
            .with_epoch_times(&output.stdout, &token, FIELD_COUNT)
            .await?;
        parse(&listing, &token).ok_or_else(|| self.unreadable("sacct", &output.stdout))
    }
}

fn is_too_wide(error: &Error) -> bool {
    matches!(error, Error::Refused(why) if why.contains(TOO_WIDE))
}
