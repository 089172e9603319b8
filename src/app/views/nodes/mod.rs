//! The Nodes view: a map or a table, and the node under the cursor.

mod map;
mod rows;

pub use rows::{NodeGroup, NodeLayout, NodeList, NodeRows};

use super::{View, ViewId};
use crate::{
    app::{
        handler::{Handler, Hint, TakesVerbs, hint},
        movement::Movement,
        shared::{Command, Shared},
        table::{AnyTable, Table},
    },
    config::Verb,
    model::{HostId, Job, Node},
    poll::{Demand, Need},
};
use map::Map;
use rows::{JobsOnNode, NodeId};
use std::sync::Arc;

#[derive(Default)]
pub struct NodesView {
    pub table: Table<NodeRows>,
    jobs_on_node: Table<JobsOnNode>,
}

impl NodesView {
    pub fn selected(&self) -> Option<(HostId, &Node)> {
        let nodes = &self.table.rows().list().nodes;
        let (host, node) = nodes.get(self.table.cursor())?;

        Some((*host, node))
    }

    /// Empty until they have been found, rather than those of the node before.
    pub fn jobs_on_selected(&self) -> &[Arc<Job>] {
        if self.jobs_on_node.is_up_to_date() {
            &self.jobs_on_node.rows().0
        } else {
            &[]
        }
    }

    fn is_map(&self) -> bool {
        self.table.rows().layout == NodeLayout::Map
    }

    fn switch_layout(&mut self, _shared: &mut Shared) {
        self.table.query = match self.table.query {
            NodeLayout::Map => NodeLayout::Table,
            NodeLayout::Table => NodeLayout::Map,
        };

        // From here on the cursor keeps to its node, even if it has never moved.
        self.table.place_cursor(self.table.cursor());
    }

    fn step_left(&mut self, _shared: &mut Shared) {
        self.table
            .place_cursor(self.table.cursor().saturating_sub(1));
    }

    fn step_right(&mut self, _shared: &mut Shared) {
        self.table.place_cursor(self.table.cursor() + 1);
    }

    fn move_on_map(&mut self, movement: Movement, shared: &Shared) {
        let map = Map {
            list: self.table.rows().list(),
            columns: shared.drawn.map_columns.max(1),
        };
        let from = self.table.cursor();

        let to = match movement {
            Movement::Up => map.above(from),
            Movement::Down => map.below(from),
            _ => {
                let lines = shared.drawn.viewport(self.table.id()).height;
                movement.apply(from, lines * map.columns, self.table.row_count())
            }
        };

        self.table.place_cursor(to);
    }

    fn list_jobs(&mut self, shared: &mut Shared) {
        let Some((host, node)) = self.selected() else {
            return;
        };

        let filter = format!("host:{} node:{}", shared.hosts[host].name(), node.name);

        shared.command(Command::DrillDown { filter });
    }
}

impl TakesVerbs for NodesView {
    fn handler(&self, verb: Verb) -> Option<Handler<Self>> {
        match verb {
            Verb::Details => Some(Self::list_jobs),
            Verb::Layout => Some(Self::switch_layout),
            Verb::Fold if self.is_map() => Some(Self::step_left),
            Verb::Unfold if self.is_map() => Some(Self::step_right),
            _ => None,
        }
    }
}

impl View for NodesView {
    fn demand(&self, _shared: &Shared) -> Demand {
        // The selected node shows its jobs, and the reservations, which come with the queues.
        Demand {
            nodes: Need::Shown,
            everyone: Need::Background,
            queues: Need::Background,
            ..Demand::default()
        }
    }

    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        vec![
            hint(Verb::Details, "its jobs"),
            hint(Verb::Layout, "map/table"),
            hint(Verb::Filter, "filter"),
            hint(Verb::Zoom, "zoom"),
            hint(Verb::Quit, "quit"),
        ]
    }

    fn table(&self) -> Option<&dyn AnyTable> {
        Some(&self.table)
    }

    fn table_mut(&mut self) -> Option<&mut dyn AnyTable> {
        Some(&mut self.table)
    }

    fn tables_mut(&mut self) -> Vec<&mut dyn AnyTable> {
        vec![&mut self.table, &mut self.jobs_on_node]
    }

    fn on_movement(&mut self, movement: Movement, shared: &Shared) {
        if self.is_map() {
            self.move_on_map(movement, shared);
        } else {
            self.table.move_cursor(movement, &shared.drawn);
        }
    }

    fn settle(&mut self, shared: &mut Shared) {
        self.jobs_on_node.query = match self.selected() {
            Some((host, node)) if shared.view == ViewId::Nodes => Some(NodeId {
                host,
                name: node.name.clone(),
            }),
            _ => None,
        };
    }
}
