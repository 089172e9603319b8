//! Cursors: each stays on its thing, wherever a refresh puts that.

use super::{App, GpuId, JobTable, Pane, Row, RowId, View, index::NodeList};
use crate::{
    config::Verb,
    model::{HostId, Node, Text},
};
use compact_str::format_compact;
use std::sync::Arc;

#[derive(Debug, Clone, Default)]
pub struct Cursor {
    pub row: usize,
    /// Until it is moved, the cursor stays at the top while hosts arrive.
    pub moved: bool,
}

/// Where `verb` takes a cursor or a scroll position among `count` places.
pub fn step(verb: Verb, from: usize, page: usize, count: usize) -> Option<usize> {
    let to = match verb {
        Verb::Up => from.saturating_sub(1),
        Verb::Down => from.saturating_add(1),
        Verb::PageUp => from.saturating_sub(page.max(1)),
        Verb::PageDown => from.saturating_add(page.max(1)),
        Verb::Top => 0,
        Verb::Bottom => usize::MAX,
        _ => return None,
    };
    Some(to.min(count.saturating_sub(1)))
}

impl App {
    /// What the Overview is mostly about: the jobs, or the cards where no host has a scheduler.
    pub fn main_pane(&self) -> Pane {
        let scheduled = self
            .hosts
            .iter()
            .any(|host| host.scheduler().is_some() || host.scheduler_fault().is_some());
        if !scheduled
            && self
                .hosts
                .iter()
                .any(|host| !host.inventory.gpus.is_empty())
        {
            Pane::Gpus
        } else {
            Pane::Jobs
        }
    }

    pub fn job_table(&self, pane: Pane) -> &JobTable {
        if pane == Pane::History {
            &self.index.history
        } else {
            &self.index.jobs
        }
    }

    pub fn node_list(&self) -> &NodeList {
        if self.node_table {
            &self.index.nodes.by_host
        } else {
            &self.index.nodes.by_queue
        }
    }

    pub fn selected_row(&self, pane: Pane) -> Option<&Row> {
        self.job_table(pane).rows.get(self.cursors[pane].row)
    }

    pub fn selected_node(&self) -> Option<&(HostId, Arc<Node>)> {
        self.node_list().nodes.get(self.cursors[Pane::Nodes].row)
    }

    pub fn row_count(&self, pane: Pane) -> usize {
        match pane {
            Pane::Jobs | Pane::History => self.job_table(pane).rows.len(),
            Pane::Nodes => self.node_list().nodes.len(),
            Pane::Pools => self.index.gpus.pool.len(),
            Pane::Gpus => self.index.gpus.devices.len(),
            Pane::Quotas => self.index.quotas.len(),
            Pane::Queues => self.index.queues.len(),
        }
    }

    /// What a row is, whatever its position.
    pub(super) fn identity(&self, pane: Pane, row: usize) -> Option<RowId> {
        let index = &self.index;
        Some(match pane {
            Pane::Jobs | Pane::History => self.job_table(pane).rows.get(row)?.id(),
            Pane::Nodes => {
                let (host, node) = self.node_list().nodes.get(row)?;
                RowId::Named(*host, node.name.clone())
            }
            Pane::Pools => {
                let (host, pool, _) = index.gpus.pool(row)?;
                RowId::Named(host, format_compact!("{} {}", pool.queue, pool.label))
            }
            Pane::Gpus => {
                let (host, gpu) = index.gpus.device(row)?;
                RowId::Gpu(GpuId::of(host, gpu))
            }
            Pane::Quotas => {
                let &(host, place) = index.quotas.get(row)?;
                RowId::Named(
                    host,
                    index.hosts[host].paths()[place].path.path.as_str().into(),
                )
            }
            Pane::Queues => {
                let &(host, place) = index.queues.get(row)?;
                RowId::Named(
                    host,
                    index.hosts[host].queues.value.as_ref()?.list[place]
                        .name
                        .clone(),
                )
            }
        })
    }

    /// The host that a row is from, unless it spans several.
    pub fn host_of(&self, pane: Pane, row: usize) -> Option<HostId> {
        match self.identity(pane, row)? {
            RowId::Named(host, _) => Some(host),
            RowId::Gpu(card) => Some(card.host),
            RowId::Group(_) => None,
        }
    }

    /// Finds the row of `id`, looking outwards from where it was. An array's row stands in for its task.
    pub(super) fn follow(&mut self, pane: Pane, id: Option<RowId>, array: Option<Text>) {
        let (count, was) = (
            self.row_count(pane),
            self.cursors[pane]
                .row
                .min(self.row_count(pane).saturating_sub(1)),
        );
        let outwards = || {
            (0..count)
                .flat_map(|distance| [was.checked_add(distance), was.checked_sub(distance + 1)])
                .flatten()
                .filter(|&row| row < count)
        };
        let same_array = |&row: &usize| {
            let (host, job) = self.job_table(pane).rows[row].lead();
            matches!(id, Some(RowId::Named(own, _)) if own == host)
                && job.array.as_ref().map(|array| &array.id) == array.as_ref()
        };
        let found = id.as_ref().and_then(|id| {
            outwards().find(|&row| {
                self.identity(pane, row)
                    .is_some_and(|other| id.is_same(&other))
            })
        });
        self.cursors[pane].row = found
            .or_else(|| array.as_ref().and_then(|_| outwards().find(same_array)))
            .unwrap_or(was);
    }

    pub(super) fn place_cursor(&mut self, pane: Pane, row: usize) {
        self.cursors[pane] = Cursor {
            row: row.min(self.row_count(pane).saturating_sub(1)),
            moved: true,
        };
    }

    /// Says whether `verb` was a movement.
    pub(super) fn move_cursor(&mut self, verb: Verb) -> bool {
        let pane = self.focus;
        if self.view == View::Overview && pane != self.main_pane() {
            return false;
        }
        let (from, count) = (self.cursors[pane].row, self.row_count(pane));
        let to = match (pane, verb) {
            (Pane::Nodes, _) if !self.node_table => self.step_on_map(verb, from),
            // The two tables of the GPUs view read as one.
            (Pane::Pools, Verb::Down) if from + 1 >= count && !self.zoomed => {
                return self.cross_to(Pane::Gpus);
            }
            (Pane::Gpus, Verb::Up) if from == 0 && !self.zoomed && self.view == View::Gpus => {
                return self.cross_to(Pane::Pools);
            }
            _ => step(verb, from, self.drawn.windows[pane].1, count),
        };
        to.map(|row| self.place_cursor(pane, row)).is_some()
    }

    fn cross_to(&mut self, pane: Pane) -> bool {
        if self.row_count(pane) > 0 {
            self.focus = pane;
            self.place_cursor(pane, if pane == Pane::Gpus { 0 } else { usize::MAX });
        }
        true
    }

    /// Each queue starts a new line of the map.
    fn step_on_map(&self, verb: Verb, from: usize) -> Option<usize> {
        let (list, columns) = (self.node_list(), self.drawn.map_columns.max(1));
        let place = list
            .groups
            .iter()
            .position(|group| group.range.contains(&from))?;
        let (range, column) = (
            &list.groups[place].range,
            (from - list.groups[place].range.start) % columns,
        );
        let last_line =
            |range: &std::ops::Range<usize>| range.start + (range.len() - 1) / columns * columns;
        match verb {
            Verb::Fold => Some(from.saturating_sub(1)),
            Verb::Unfold => Some(from + 1),
            Verb::Up if from >= range.start + columns => Some(from - columns),
            Verb::Up => Some(
                place
                    .checked_sub(1)
                    .map(|above| &list.groups[above].range)
                    .map_or(from, |above| (last_line(above) + column).min(above.end - 1)),
            ),
            Verb::Down if from < last_line(range) => Some((from + columns).min(range.end - 1)),
            Verb::Down => Some(list.groups.get(place + 1).map_or(from, |below| {
                (below.range.start + column).min(below.range.end - 1)
            })),
            _ => step(
                verb,
                from,
                self.drawn.windows[Pane::Nodes].1 * columns,
                list.nodes.len(),
            ),
        }
    }
}
