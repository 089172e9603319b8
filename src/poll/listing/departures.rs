//! Makes up for a scheduler that forgets a job the moment it ends.

use crate::{
    poll::{Lookup, Session, sources::AfterRead},
    source::{self, Error},
};

impl Session {
    /// Finds my jobs that came and went between two listings.
    pub(in crate::poll) async fn read_departures(&self) -> AfterRead {
        let Ok(scheduler) = self.scheduler() else {
            return AfterRead::Stop;
        };

        let user = self.store.snapshot().user.clone();
        let answer = scheduler.departed_jobs(&user).await;
        let result = answer.map(|jobs| self.store.tracker().departures.see(jobs));

        let consequence = "a short job may end without a notice";
        self.conclude(Lookup::Departures, result, consequence)
    }

    /// Has the scheduler note where my jobs write their logs, while it still knows.
    pub(in crate::poll) async fn read_log_paths(&self) -> AfterRead {
        let Ok(scheduler) = self.scheduler() else {
            return AfterRead::Stop;
        };

        let mine = self.store.tracker().listed();
        let result = scheduler.remember_logs(&mine).await;

        let consequence = "a job's log may not be found once it has ended";
        self.conclude(Lookup::LogPaths, result, consequence)
    }

    /// A scheduler that has no use for the `lookup` is not asked again.
    fn conclude(&self, lookup: Lookup, result: source::Result<()>, consequence: &str) -> AfterRead {
        let (doubt, after_read) = match result {
            Ok(()) => (None, AfterRead::Continue),
            Err(Error::Unsupported(_)) => (None, AfterRead::Stop),
            Err(error) => (Some(format!("{consequence}: {error}")), AfterRead::Continue),
        };

        self.store.set_doubt(lookup, doubt);
        after_read
    }
}
