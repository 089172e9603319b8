//! The queue of releases before 20.02, which takes two listings.

use super::row::job;
use crate::{
    model::Job,
    source::{Partial, scheduler::slurm::fields},
};
use foldhash::HashMap;
use std::sync::Arc;

/// `§` stands for the token. 18.08.0 to 18.08.3 print none after `%b`, so `%1T` adds a byte to carry it.
pub const OLD_FORMAT: &str = "%A§%i§%P§%u§%a§%q§%T§%r§%Q§%V§%S§%e§%l§%D§%N§%C§%m§%b%1T§%j§";
/// What the old format lacks, cut at byte offsets.
pub const TOTALS_FORMAT: &str = "jobid:12,exit_code:8,numtasks:8,tres:0";

/// Joins the old format with its totals.
pub fn parse_old(listing: &[u8], totals: &str, token: &str) -> Option<Partial<Vec<Arc<Job>>>> {
    let column = |line: &'_ str, from, to| line.get(from..to).unwrap_or_default().trim().to_owned();
    let totals: HashMap<_, _> = totals
        .lines()
        .map(|line| {
            (
                column(line, 0, 12),
                [column(line, 12, 20), column(line, 28, line.len())],
            )
        })
        .collect();
    fields::table(
        listing,
        token,
        |[
            number,
            id,
            queue,
            user,
            account,
            qos,
            state,
            reason,
            priority,
            submit,
            start,
            end,
            limit,
            node_count,
            nodes,
            cpus,
            _,
            gres,
            name,
        ]| {
            let [exit, tres] = totals
                .get(number)
                .map_or(["", ""], |[exit, tres]| [exit, tres]);
            let gres = gres.get(..gres.len().saturating_sub(1)).unwrap_or_default();
            let job = job([
                number, id, queue, user, account, qos, state, reason, priority, submit, start, end,
                limit, node_count, nodes, "", tres, gres, "", "", exit, name,
            ])?;
            Some(Arc::new(Job {
                cpus: cpus.parse().ok(),
                ..job
            }))
        },
    )
}
