//! Runs `qstat` in whichever form the release accepts, and collects its jobs.

use super::{
    Flavour, Pbs,
    actions::{self, UNKNOWN_JOB},
    jobs::Listing,
    record::Format,
};
use crate::{
    model::{Job, Text},
    source::{Error, Partial, Result, succeeded},
    transport::{Command, Output, quote},
};
use std::sync::atomic::Ordering;

pub const IDS_PER_CALL: usize = 500;

const QSELECT_SECONDS: u64 = 120;

/// The exit status of a `qstat` that does not know an option.
const USAGE_ERROR: i32 = 2;
/// The exit status of OpenPBS's `qstat` if it is given a finished job without `-x`.
const JOB_HAS_FINISHED: i32 = 35;

/// One way to ask for full records. `-x` means XML on TORQUE, and finished jobs on OpenPBS.
pub struct QstatForm {
    command: &'static str,
    pub format: Format,
    /// Whether it takes `-u` without turning into a table.
    takes_user: bool,
    /// Whether it takes `-E`, which asks for all the ids on one connection. Without it each id
    /// takes a reserved port for a minute, and a few hundred leave the host with none.
    has_express: bool,
}

const TORQUE_FORMS: [QstatForm; 3] = [
    QstatForm {
        command: "qstat -f -x -t",
        format: Format::Xml,
        takes_user: true,
        has_express: false,
    },
    QstatForm {
        command: "qstat -f -x -t",
        format: Format::Xml,
        takes_user: false,
        has_express: false,
    },
    QstatForm {
        command: "qstat -f -t",
        format: Format::Text,
        takes_user: false,
        has_express: false,
    },
];

const OPENPBS_FORMS: [QstatForm; 2] = [
    QstatForm {
        command: "qstat -f -w -t",
        format: Format::Text,
        takes_user: false,
        has_express: true,
    },
    QstatForm {
        command: "qstat -f -t",
        format: Format::Text,
        takes_user: false,
        has_express: false,
    },
];

/// Whether to look among the finished jobs that OpenPBS keeps.
#[derive(Clone, Copy, PartialEq)]
pub enum History {
    Excluded,
    Included,
}

/// Which jobs to list.
#[derive(Clone, Copy)]
pub enum Which<'a> {
    /// The jobs in the queue. A form that cannot choose a user's lists everyone's.
    Queued {
        user: Option<&'a str>,
    },
    /// Everyone's jobs, with OpenPBS's history.
    AllWithHistory,
    Ids(&'a [Text], History),
}

impl Pbs {
    /// Best first. Older releases refuse the better ones with a usage error.
    fn qstat_forms(&self) -> &'static [QstatForm] {
        match self.flavour {
            Flavour::Torque => &TORQUE_FORMS,
            Flavour::OpenPbs => &OPENPBS_FORMS,
        }
    }

    pub(super) fn qstat_form(&self) -> &'static QstatForm {
        &self.qstat_forms()[self.qstat_form.load(Ordering::Relaxed)]
    }

    pub(super) fn listing_script(&self, which: Which) -> String {
        let form = self.qstat_form();
        let qstat = form.command;

        match which {
            Which::Queued { user: Some(user) } if form.takes_user => {
                format!("{qstat} -u {}", quote(user))
            }
            Which::Queued { .. } => qstat.to_owned(),
            Which::AllWithHistory => format!("{qstat} -x"),
            Which::Ids(ids, history) => {
                let words: Vec<_> = ids.iter().map(|id| quote(id)).collect();
                let option = match (self.flavour, history) {
                    (Flavour::OpenPbs, History::Included) => " -x",
                    _ => "",
                };

                let express = if form.has_express && ids.len() > 1 {
                    " -E"
                } else {
                    ""
                };

                format!("{qstat}{option}{express} {}", words.join(" "))
            }
        }
    }

    /// Lists an array's own record, without those of its tasks. Given an array's id, TORQUE then
    /// lists every job, so it is asked for no more than those of `user`.
    pub(super) fn array_script(&self, id: &Text, user: &str, history: History) -> String {
        let which = match self.flavour {
            Flavour::Torque => Which::Queued { user: Some(user) },
            Flavour::OpenPbs => Which::Ids(std::slice::from_ref(id), history),
        };

        self.listing_script(which).replacen(" -t", "", 1)
    }

    /// After a usage error this tries the next form, which later calls then start with.
    pub(super) async fn list(&self, which: Which<'_>) -> Result<Partial<Vec<Job>>> {
        loop {
            let next_form = self.qstat_form.load(Ordering::Relaxed) + 1;
            let format = self.qstat_form().format;
            let command = Self::command(&self.listing_script(which));

            let mut listing = Listing::new(format, self.flavour, &self.gpu_resource);
            let output = self
                .shell
                .stream(command, |chunk| listing.push(chunk))
                .await
                .map_err(|error| Error::unanswered("qstat", error))?;

            let can_fall_back = next_form < self.qstat_forms().len();
            if output.status == USAGE_ERROR && can_fall_back {
                self.qstat_form.store(next_form, Ordering::Relaxed);
            } else {
                let mut jobs = self.listed_jobs(listing, &output, which)?;
                self.settle_forgotten(&mut jobs.value, &mut jobs.gaps).await;
                return Ok(jobs);
            }
        }
    }

    fn listed_jobs(
        &self,
        listing: Listing,
        output: &Output,
        which: Which,
    ) -> Result<Partial<Vec<Job>>> {
        check_answer(output)?;

        let unreadable = || Error::unreadable("qstat", &self.info);
        let jobs = listing.finish().ok_or_else(unreadable)?;

        // Given ids, `qstat` succeeds only if it finds them all.
        let must_have_jobs = output.status == 0 && matches!(which, Which::Ids(..));
        if must_have_jobs && jobs.value.is_empty() {
            return Err(unreadable());
        }

        Ok(jobs)
    }

    /// Lists one user's jobs by their ids, as on OpenPBS `qstat -u` prints only a table.
    pub(super) async fn list_selected(
        &self,
        user: &str,
        history: History,
    ) -> Result<Partial<Vec<Job>>> {
        let selected = self.select(user, history).await?;
        let mut jobs = Partial {
            value: Vec::new(),
            gaps: selected.gaps,
        };

        // With no ids there must be no call, as `qstat` would list everyone's jobs.
        for ids in selected.value.chunks(IDS_PER_CALL) {
            let more = self.list(Which::Ids(ids, history)).await?;
            jobs.value.extend(more.value);
            jobs.gaps.add(&more.gaps);
        }

        Ok(jobs)
    }

    /// The ids of one user's jobs.
    async fn select(&self, user: &str, history: History) -> Result<Partial<Vec<Text>>> {
        let script = match history {
            History::Included => format!("qselect -x -u {}", quote(user)),
            History::Excluded => format!("qselect -u {}", quote(user)),
        };
        let command = Command::new(script).timeout(QSELECT_SECONDS).landmark(".");

        let output = self.shell.run(command).await;
        let output = output.map_err(|error| Error::unanswered("qselect", error))?;
        check_history(&output)?;
        let output = succeeded("qselect", Ok(output))?;

        parse_ids(&output.text()).ok_or_else(|| Error::unreadable("qselect", &self.info))
    }
}

/// Reads the output of `qselect`. `None` if there is output but no id.
fn parse_ids(text: &str) -> Option<Partial<Vec<Text>>> {
    let lines = text
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    let ids = Partial::collect(lines.map(|line| Some(actions::target(line)?.id)))?;

    let is_only_noise = ids.value.is_empty() && !text.trim().is_empty();
    (!is_only_noise).then_some(ids)
}

/// Some of the jobs named may have ended meanwhile. `qstat` still prints the others.
pub fn check_answer(output: &Output) -> Result<()> {
    check_history(output)?;

    match output.status {
        0 | JOB_HAS_FINISHED | UNKNOWN_JOB => Ok(()),
        _ => Err(Error::of("qstat", output)),
    }
}

/// An OpenPBS that keeps no history says so on stderr, and may still exit with 0.
fn check_history(output: &Output) -> Result<()> {
    const SIGN: &str = "not configured to maintain job history";

    if output.stderr.contains(SIGN) {
        return Err(Error::Unsupported(output.complaint()));
    }

    Ok(())
}
