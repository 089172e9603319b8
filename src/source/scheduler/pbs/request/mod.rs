//! What a job asks for, and the options of `qsub` and `qalter` that ask for it or for a change.

mod amounts;
mod chunks;

pub use amounts::Style;

use super::{Flavour, record::Record};
use crate::model::{Field, Job, JobRequest, Objection, Resources, Text, units};
use amounts::Amounts;

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub flavour: Flavour,
    /// As the user sees it.
    pub shown: JobRequest,
    pub amounts: Amounts,
    /// `-A`, or `-P` for an OpenPBS job that has a project and no account.
    pub account_option: &'static str,
}

impl Request {
    /// `job` is what the listing makes of `record`.
    pub fn read(record: &Record, job: &Job, site: Site, style: Style) -> Self {
        let amounts = match site.flavour {
            Flavour::Torque => Amounts::of_torque(record),
            Flavour::OpenPbs => Amounts::of_openpbs(record, site.gpu_resource, style),
        };
        let given = |text: &Text| (!text.is_empty()).then(|| text.clone());
        let has_only_project = !job.account.is_empty() && record.get("Account_Name").is_empty();

        let shown = JobRequest {
            resources: Resources {
                time: job.time_limit,
                memory: amounts.memory(),
                cpus: amounts.cpus().or(job.cpus),
                gpus: amounts.gpus().or(job.gpus),
                queue: given(&job.queue),
                account: given(&job.account),
            },
            name: job.given_name().to_owned(),
            throttle: job.array.as_ref().map(|array| throttle(array.limit)),
            nodes: amounts.nodes(),
            fixed: amounts.fixed(),
            ..JobRequest::default()
        };

        Self {
            flavour: site.flavour,
            shown,
            amounts,
            account_option: if has_only_project { "-P" } else { "-A" },
        }
    }

    /// The values of `-l` that give its time and amounts, with those of `wanted` in their place.
    pub fn resource_list(&self, wanted: &Resources) -> Result<Vec<String>, Objection> {
        let time = wanted.time.or(self.shown.resources.time);
        let walltime = time.map(|seconds| format!("walltime={}", units::clock(seconds)));

        let mut list = Vec::from_iter(walltime);
        list.extend(self.amounts.with(wanted)?.to_requests());
        Ok(list)
    }

    pub fn fix(&mut self, field: Field, reason: &str) {
        self.shown.fixed.push(Objection::to(field, reason));
    }

    /// The tools answer a bad name with no more than their usage.
    pub fn check_name(&self, name: &str) -> Result<(), Objection> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_+.".contains(c);

        let reason = match self.flavour {
            Flavour::Torque if !name.chars().all(|c| c.is_ascii_graphic()) => {
                "TORQUE takes only ASCII letters, digits and signs, and no spaces"
            }
            Flavour::OpenPbs if !name.chars().all(is_plain) => {
                "PBS takes only ASCII letters, digits and the signs - _ + ."
            }
            _ => return Ok(()),
        };
        Err(Objection::to(Field::Name, reason))
    }
}

/// What is needed to read a server's records.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub flavour: Flavour,
    pub gpu_resource: &'a str,
}

/// OpenPBS cannot take a limit off an array, and runs no task under a limit of 0. So this stands for
/// none.
pub const NO_THROTTLE: u32 = i32::MAX.unsigned_abs();

fn throttle(limit: Option<u32>) -> u32 {
    limit.filter(|&limit| limit != NO_THROTTLE).unwrap_or(0)
}
