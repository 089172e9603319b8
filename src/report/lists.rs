//! Gathers a list from the snapshots of all hosts.

use super::{
    failure::{Failure, failures},
    gpus::{self, FreeGpu, GpuRow},
    jobs, nodes, queues, quotas,
    sheet::Sheet,
    write::{AnySheet, Charset, Format},
};
use crate::{
    model::{Filter, Time},
    poll::Snapshot,
};
use std::{
    io::{self, Write},
    sync::Arc,
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum List {
    Jobs { everyone: bool },
    History,
    Nodes,
    Gpus,
    Quotas,
    Queues,
}

/// What to report on.
pub struct Reporter<'a> {
    pub snapshots: &'a [Arc<Snapshot>],
    pub filter: &'a Filter,
    pub now: Time,
}

impl<'a> Reporter<'a> {
    pub fn report(&self, list: List) -> Printout<'a> {
        let Self {
            snapshots,
            filter,
            now,
        } = *self;

        match list {
            List::Jobs { everyone } => {
                self.printout(jobs::queued(snapshots, filter, now, everyone))
            }
            List::History => self.printout(jobs::finished(snapshots, filter, now)),
            List::Nodes => self.printout(nodes::sheet(snapshots, filter)),
            List::Gpus => self.printout(gpus::sheet(gpus::rows(snapshots, filter, now))),
            List::Queues => self.printout(queues::sheet(snapshots, filter)),
            List::Quotas => {
                let mut printout = self.printout(quotas::sheet(snapshots, filter));
                // Quotas are read without the scheduler.
                printout
                    .failures
                    .retain(|failure| !failure.is_of_scheduler());
                printout
            }
        }
    }

    /// A list of just these GPUs, in this order. `sizes` is the config's memory of each model.
    pub fn of_gpus(&self, chosen: &[FreeGpu<'a>], sizes: &'a [(String, u64)]) -> Printout<'a> {
        let is_same_offer = |a: &FreeGpu, b: &FreeGpu| {
            Arc::ptr_eq(&a.gpu.node, &b.gpu.node) && a.command == b.command
        };
        let row = |(place, found): (usize, &FreeGpu<'a>)| GpuRow {
            snapshot: found.snapshot,
            gpu: found.gpu,
            sizes,
            our_time: self.now,
            command: found.command.clone(),
            repeats_command: place > 0,
        };

        let offers = chosen.chunk_by(is_same_offer);
        let rows = offers.flat_map(|alike| alike.iter().enumerate()).map(row);
        self.printout(gpus::sheet(rows.collect()))
    }

    fn printout<Row: 'a>(&self, sheet: Sheet<Row>) -> Printout<'a> {
        Printout {
            sheet: Box::new(sheet),
            failures: failures(self.snapshots),
        }
    }
}

/// One list of a subcommand, ready to be written in any format.
pub struct Printout<'a> {
    sheet: Box<dyn AnySheet + 'a>,
    pub failures: Vec<Failure>,
}

impl Printout<'_> {
    pub fn is_empty(&self) -> bool {
        self.sheet.is_empty()
    }

    /// Only the table heeds `charset`. JSON and CSV hold data, which must stay as it is.
    pub fn write(&self, format: Format, charset: Charset, out: &mut impl Write) -> io::Result<()> {
        self.sheet.write(format, charset, &self.failures, out)?;
        out.flush()
    }
}
