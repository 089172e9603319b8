//! What accounting has of a job's submission.

use crate::{
    model::{
        Job, Resources, Time,
        units::{self, digits},
    },
    source::{
        Result,
        scheduler::{
            slurm::{
                Slurm,
                fields::{self, MIB},
                gres,
                release::Release,
            },
            words,
        },
    },
    transport::{quote, random_token},
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Accounted {
    /// The id under which it was found.
    pub address: String,
    user: String,
    submitted: Option<Time>,
    pub directory: String,
    /// Such as `cpu=4,mem=8G,node=1`.
    requested: String,
    /// From 21.08.
    pub submit_line: Option<String>,
    /// A later job has the same id, so `sacct -B` would give that one's script.
    pub is_superseded: bool,
}

impl Slurm {
    pub(super) async fn read_accounted(&self, job: &Job) -> Result<Option<Accounted>> {
        let cluster = self.cluster_option();
        let last_field = if self.is_before(Release::KEEPS_SUBMIT_LINE) {
            "JobID"
        } else {
            "SubmitLine"
        };

        for address in super::addresses(job) {
            let token = format!("~{}", random_token());
            let options = format!(
                "{cluster} -X -D -p --delimiter={} -j {address} \
                 -o JobID,User,Submit,WorkDir,ReqTRES,{last_field}",
                quote(&token)
            );
            let output = self.sacct(&options).await?;

            let records = parse(&output.stdout, &token);
            let records = records.ok_or_else(|| self.unreadable("sacct", &output.stdout))?;
            if let Some(mut own) = own_among(&records, job) {
                own.address = address;
                own.directory = self.true_directory(own.directory).await;
                return Ok(Some(own));
            }
        }
        Ok(None)
    }

    /// Accounting turns each double quote in a name or a directory into a backtick.
    async fn true_directory(&self, recorded: String) -> String {
        if !recorded.contains('`') {
            return recorded;
        }

        let quoted = recorded.replace('`', "\"");
        let [first, second] = [&recorded, &quoted].map(|path| words::path(path));
        let test = format!("[ ! -d {first} ] && [ -d {second} ]");

        match self.ask("test", &test).await {
            Ok(_) => quoted,
            Err(_) => recorded,
        }
    }
}

pub fn parse(listing: &[u8], token: &str) -> Option<Vec<Accounted>> {
    let record = |[id, user, submit, directory, requested, line]: [&str; 6]| {
        let has_line = line != id && !line.is_empty();

        Some(Accounted {
            user: user.to_owned(),
            submitted: fields::time(submit),
            directory: directory.to_owned(),
            requested: requested.to_owned(),
            submit_line: has_line.then(|| line.to_owned()),
            ..Accounted::default()
        })
    };

    Some(fields::table(listing, token, record)?.value)
}

/// Ids are used again, so the others may be those of other jobs.
pub fn own_among(records: &[Accounted], job: &Job) -> Option<Accounted> {
    let is_own = |record: &&Accounted| {
        let times = record.submitted.zip(job.submitted);
        job.user == record.user && times.is_none_or(|(its, ours)| its == ours)
    };
    let own = records.iter().rfind(is_own)?;

    // A requeued job has a later record too, which tells of the same submission.
    let is_later_job = |other: &Accounted| {
        let is_same = other.user == own.user && other.submit_line == own.submit_line;
        other.submitted > own.submitted && !is_same
    };

    Some(Accounted {
        is_superseded: records.iter().any(is_later_job),
        ..own.clone()
    })
}

impl Accounted {
    /// The nodes on which its totals are reckoned. It may have run on more.
    pub fn nodes(&self) -> u32 {
        let nodes = fields::lookup(&self.requested, ',', "node");
        nodes.and_then(digits::<u32>).unwrap_or(1).max(1)
    }

    /// Its CPUs, memory and GPUs. Some sites do not account for GPUs.
    pub fn resources(&self) -> Resources {
        let value = |key| fields::lookup(&self.requested, ',', key);

        let memory = value("mem").and_then(|size| units::parse_bytes(size, MIB));
        let memory = memory.map(|total| total / u64::from(self.nodes()));
        let gpus = gres::of_job(&self.requested, &[]).count;

        Resources {
            cpus: value("cpu").and_then(digits).filter(|&cpus| cpus > 0),
            memory: memory.filter(|&bytes| bytes > 0),
            gpus: (gpus > 0).then_some(gpus),
            ..Resources::default()
        }
    }
}
