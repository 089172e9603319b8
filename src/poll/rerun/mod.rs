//! Submits a job again: gathers its facts, sends once, and points its dependents at the new job.

mod facts;
mod records;
mod repoint;
mod search;
mod send;

pub use facts::FoundRerun;
pub(super) use search::Search;
pub use send::resubmit;

use super::Session;
use crate::{
    model::Job,
    source::{self, Error},
};

impl Session {
    /// A job is submitted as the login's user, and is then looked for among that user's jobs.
    fn check_owner(&self, job: &Job) -> source::Result<()> {
        let snapshot = self.store.snapshot();
        let login = snapshot.login();

        if job.user != login {
            let why = format!("it is a job of {}, and you are {login}", job.user);
            return Err(Error::Refused(why));
        }
        if snapshot.user != login {
            let why = format!("--user shows the jobs of {}. Drop it", snapshot.user);
            return Err(Error::Refused(why));
        }
        Ok(())
    }
}
