//! Runs `squeue` in a way that the release, and any script round it, understands.

use super::{
    Jobs,
    listing::{Known, Listing},
    old::{OLD_FIELD_COUNT, OLD_FORMAT, TOTALS_FORMAT, parse_old},
    row::FIELDS,
};
use crate::{
    source::{
        Error, Result,
        scheduler::slurm::{Slurm, complaints, fields, id},
        succeeded,
    },
    transport::{Command, Output, quote},
};
use bstr::ByteSlice;
use std::sync::atomic::{AtomicBool, Ordering};

/// Where the id is among the fields, in both formats.
const ID_PLACE: usize = 1;

/// What a program says, in lower case, of an option that it does not have.
const SIGNS_OF_UNKNOWN_OPTION: [&str; 4] = ["option", "usage", "--help", "--local"];

/// The plain manner costs the controller more, so one odd reply must not bring it on.
const USUAL_TRIES: usize = 2;

/// What is known of this `squeue`.
pub struct Dialect {
    /// Its `-O` takes a suffix and knows our fields. A refusal turns this off.
    is_modern: AtomicBool,
    /// It answers only when it is asked in the [`Manner::Plain`].
    is_wrapped: AtomicBool,
    /// It cuts the long id of an array's waiting tasks, so they are listed one by one.
    cuts_ids: AtomicBool,
}

impl Dialect {
    pub fn new(is_modern: bool) -> Self {
        Self {
            is_modern: is_modern.into(),
            is_wrapped: false.into(),
            cuts_ids: false.into(),
        }
    }

    fn manner(&self) -> Manner {
        if self.is_wrapped.load(Ordering::Relaxed) {
            Manner::Plain
        } else {
            Manner::Usual
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    /// The format goes in the environment, as ps would show the token in an argument.
    Usual,
    /// For a site's script that drops the environment, or that takes only the common options.
    Plain,
}

impl Slurm {
    /// The start of every call to `squeue`.
    pub(in crate::source::scheduler::slurm) fn squeue(&self) -> String {
        self.squeue_in(self.squeue.manner())
    }

    /// `--local` saves the controller a call, and `-a` shows hidden partitions.
    fn squeue_in(&self, manner: Manner) -> String {
        let cluster = self.cluster_option();
        match manner {
            Manner::Usual => format!("squeue{cluster} --local -a"),
            Manner::Plain => format!("squeue{cluster} -a"),
        }
    }

    /// The jobs that pass `filters`, which are options that each start with a space.
    pub(super) async fn list_jobs(&self, filters: &str, known: &mut Known) -> Result<Jobs> {
        if self.squeue.manner() == Manner::Usual {
            for _ in 0..USUAL_TRIES {
                match self.list_in(Manner::Usual, filters, known).await {
                    Err(error) if suggests_a_wrapper(&error) => {}
                    result => return result,
                }
            }
        }

        let jobs = self.list_in(Manner::Plain, filters, known).await?;
        self.squeue.is_wrapped.store(true, Ordering::Relaxed);
        Ok(jobs)
    }

    async fn list_in(&self, manner: Manner, filters: &str, known: &mut Known) -> Result<Jobs> {
        let squeue = self.squeue_in(manner) + filters;

        if self.squeue.is_modern.load(Ordering::Relaxed) {
            if let Some(jobs) = self.modern_jobs(manner, &squeue, known).await? {
                return Ok(jobs);
            }
            self.squeue.is_modern.store(false, Ordering::Relaxed);
        }
        self.old_jobs(manner, &squeue, known).await
    }

    /// `None` if this `squeue` does not understand the format.
    async fn modern_jobs(
        &self,
        manner: Manner,
        squeue: &str,
        known: &mut Known,
    ) -> Result<Option<Jobs>> {
        let token = self.shell.token();
        let mut listing = Listing::new(token, known);

        let output = match manner {
            Manner::Usual => {
                let format = quote(&fields::format(&FIELDS, token));
                let script = self.script(&format!("SQUEUE_FORMAT2={format} exec {squeue}"));
                self.shell
                    .stream(Command::listing(script, token), |chunk| listing.push(chunk))
                    .await
                    .map_err(|error| Error::unanswered("squeue", error))?
            }
            Manner::Plain => {
                let squeue = format!("{squeue} -O");
                let format = fields::format(&FIELDS, "§");
                let output = self.list_plainly(&squeue, &format, FIELDS.len()).await?;
                listing.push(&output.stdout);
                output
            }
        };

        if complaints::refuses_a_field(&output) {
            return Ok(None);
        }
        complaints::check("squeue", &output)?;

        let jobs = listing
            .finish()
            .ok_or_else(|| self.unreadable_jobs(&output))?;
        Ok(Some(jobs))
    }

    async fn old_jobs(&self, manner: Manner, squeue: &str, known: &mut Known) -> Result<Jobs> {
        let token = self.shell.token();
        let listing = match manner {
            Manner::Usual => {
                let format = quote(&OLD_FORMAT.replace('§', token));
                let command = format!("SQUEUE_FORMAT={format} exec {squeue}");
                self.list("squeue", &command).await?
            }
            Manner::Plain => {
                let squeue = format!("{squeue} -o");
                self.list_plainly(&squeue, OLD_FORMAT, OLD_FIELD_COUNT)
                    .await?
            }
        };
        complaints::check("squeue", &listing)?;

        // An unchanged queue spares the controller the second listing.
        if let Some(jobs) = known.same_as_last(&listing.stdout) {
            return Ok(jobs);
        }

        let script = self.script(&format!("{squeue} -h -O {TOTALS_FORMAT}"));
        let command = Command::listing(script, "cpu=");
        let totals = succeeded("squeue", self.shell.run(command).await)?;

        let mut jobs = parse_old(&listing.stdout, &totals.text(), token)
            .ok_or_else(|| self.unreadable_jobs(&listing))?;

        let lacks_totals = totals.stdout.trim_ascii().is_empty() && !jobs.value.is_empty();
        if lacks_totals {
            let doubt = "memory and exit codes are unknown: squeue -O printed nothing";
            jobs.gaps.doubts.push(doubt.to_owned());
        } else {
            known.remember(&listing.stdout, &jobs);
        }

        Ok(jobs)
    }

    /// Runs `squeue` with `format` as its last argument, and gives the output that the usual manner
    /// would have given. The format has `width` fields, and `§` stands for the token.
    async fn list_plainly(&self, squeue: &str, format: &str, width: usize) -> Result<Output> {
        loop {
            let token = fields::public_token();
            let format = quote(&format.replace('§', &token));

            let is_task_by_task = self.squeue.cuts_ids.load(Ordering::Relaxed);
            let tasks = if is_task_by_task { " -r" } else { "" };
            let script = self.script(&format!("{squeue} {format}{tasks}"));
            let answer = self.shell.run(Command::listing(script, &token)).await;
            let output = answer.map_err(|error| Error::unanswered("squeue", error))?;

            if !is_task_by_task && has_cut_id(&output.stdout, &token, width) {
                self.squeue.cuts_ids.store(true, Ordering::Relaxed);
                continue;
            }

            let listing = self.with_epoch_times(&output.stdout, &token, width).await?;
            let stdout = listing.replace(&token, self.shell.token());
            return Ok(Output { stdout, ..output });
        }
    }

    /// The message leaves out the token, as it may be shown to others.
    fn unreadable_jobs(&self, output: &Output) -> Error {
        self.unreadable("squeue", &output.stdout.replace(self.shell.token(), "|"))
    }
}

fn suggests_a_wrapper(error: &Error) -> bool {
    match error {
        // A reply that was too large would be so again.
        Error::Unparsable(why) => why.starts_with("cannot parse"),
        Error::Refused(why) => {
            let why = why.to_lowercase();
            SIGNS_OF_UNKNOWN_OPTION
                .iter()
                .any(|sign| why.contains(sign))
        }
        Error::Unsupported(_) | Error::Unreachable(_) => false,
    }
}

fn has_cut_id(listing: &[u8], token: &str, width: usize) -> bool {
    let mut ids = listing.split_str(token).skip(ID_PLACE).step_by(width);
    ids.any(|id| id::is_cut(&id.to_str_lossy()))
}
