//! Lists the jobs of every state, also where `squeue -t all` leaves some out.
//!
//! Before 22.05, `all` is a fixed list that lacks most of the flags which a state can carry. A job
//! with such a flag is shown only if `-t` names that flag.

use super::{Jobs, listing::Known};
use crate::source::scheduler::slurm::{Slurm, release::Release};
use foldhash::HashSet;

/// The states and flags that every release takes.
const STATES: &str = "PD,R,S,CD,CA,F,TO,NF,PR,BF,DL,OOM,CG,CF,RS,RQ,RF,RH,SE,ST,RV";

/// What is known of the jobs that are held as their reservation was deleted. Before 21.08 `-t`
/// has no name for them, so only a second listing, without that option, shows them.
#[derive(Default)]
pub struct UnnamedHolds {
    known: Known,
    /// The numbers of the jobs that waited in the last listing. `None` before the first, and after
    /// a failure.
    waiting: Option<HashSet<u64>>,
}

impl Slurm {
    /// The argument of `squeue -t` that leaves out the least.
    pub(in crate::source::scheduler::slurm) fn every_state(&self) -> String {
        if self.is_before(Release::NAMES_STAGE_OUT) {
            STATES.to_owned()
        } else if self.is_before(Release::NAMES_RESV_DEL_HOLD) {
            format!("{STATES},SO,SI")
        } else if self.is_before(Release::ALL_MEANS_ALL) {
            format!("{STATES},SO,SI,RD")
        } else {
            "all".to_owned()
        }
    }

    /// Adds to `jobs` those that no argument of `-t` lists. `whose` is the option that chose them.
    pub(super) async fn add_unnamed_holds(
        &self,
        whose: &str,
        jobs: &mut Jobs,
        holds: &mut UnnamedHolds,
    ) {
        if !self.is_before(Release::NAMES_RESV_DEL_HOLD) {
            return;
        }

        // Only a job that waits can get such a hold, and it is then missing from the listing.
        let listed: HashSet<_> = jobs.value.iter().map(|job| job.number).collect();
        let waited = holds.waiting.take();
        let may_be_incomplete = waited.is_none_or(|waited| !waited.is_subset(&listed));

        if may_be_incomplete {
            let answer = self.list_jobs(whose, &mut holds.known).await;
            let consequence = "jobs whose reservation was deleted may be missing";
            let Some(unfinished) = jobs.gaps.or_doubt(answer, consequence) else {
                return;
            };

            let missing = unfinished
                .value
                .into_iter()
                .filter(|job| job.native_state == "RESV_DEL_HOLD" && !listed.contains(&job.number));
            jobs.value.extend(missing);
        }

        let waiting = jobs.value.iter().filter(|job| job.state.is_waiting());
        holds.waiting = Some(waiting.map(|job| job.number).collect());
    }
}
