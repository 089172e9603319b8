//! The GPUs view: the pools, which say what is free now, over the devices of each node.

mod chosen;
mod devices;
mod rows;
mod watch;

pub use chosen::ChosenGpu;
pub use devices::{DeviceRow, DeviceRows, Devices, Shape};
pub use rows::{GpuTotals, PoolRow, PoolRows};
pub use watch::WatchList;

use super::View;
use crate::{
    app::{
        GpuId,
        dialogs::{gpu::GpuPage, start::StartDialog, take::TakePage},
        drawn::Pane,
        handler::{Handler, Hint, TakesVerbs, hint},
        movement::Movement,
        shared::Shared,
        subject::Subject,
        table::{AnyTable, Table},
        typed_filter::TypedFilter,
        verbs,
    },
    config::{Role, Verb},
    model::{GpuStatus, HostId},
    poll::{Demand, Need},
};

#[derive(Default)]
pub struct GpusView {
    pub pools: Table<PoolRows>,
    pub devices: Table<DeviceRows>,
    pub watched: WatchList,
    /// `None` while the view is not on screen. The Overview may then show the devices alone.
    focus: Option<Pane>,
}

impl GpusView {
    pub const POOLS: Pane = Pane::FIRST;
    pub const DEVICES: Pane = Pane(1);

    pub const NONE_SELECTED: &str = "select a GPU in the GPUs view first";

    pub fn is_on_pools(&self) -> bool {
        self.focus == Some(Self::POOLS)
    }

    fn is_on_screen(&self) -> bool {
        self.focus.is_some()
    }

    /// The pool under the cursor, unless the cursor is among the devices.
    pub fn selected_pool(&self) -> Option<PoolRow<'_>> {
        let row = self.pools.rows().get(self.pools.cursor());
        row.filter(|_| self.is_on_pools())
    }

    /// The card or the node under the cursor, unless the cursor is among the pools.
    pub fn selected_devices(&self) -> Option<DeviceRow<'_>> {
        let row = self.devices.rows().get(self.devices.cursor());
        row.filter(|_| !self.is_on_pools())
    }

    fn selected_shape(&self) -> Option<Shape> {
        Some(self.selected_devices()?.shape)
    }

    fn hides_holders(&self) -> bool {
        self.selected_devices()
            .is_some_and(DeviceRow::hides_holders)
    }

    /// The GPU that the cursor points to, in either table.
    fn chosen(&self) -> Option<ChosenGpu> {
        if let Some(PoolRow { host, pool, best }) = self.selected_pool() {
            return Some(ChosenGpu {
                host,
                gpu: best.clone(),
                queue: Some(pool.queue.clone()),
            });
        }

        let row = self.selected_devices()?;

        Some(ChosenGpu {
            host: row.host,
            gpu: row.best().clone(),
            queue: None,
        })
    }

    fn take(&mut self, shared: &mut Shared) {
        match self.chosen() {
            Some(chosen) => TakePage::open(chosen, shared),
            None => shared.say(Role::Waiting, Self::NONE_SELECTED),
        }
    }

    fn start(&mut self, shared: &mut Shared) {
        if let Some(chosen) = self.chosen() {
            StartDialog::open_on_gpu(chosen, shared);
        }
    }

    fn toggle_watch(&mut self, shared: &mut Shared) {
        let Some(chosen) = self.chosen() else {
            return;
        };
        let label = chosen.gpu.label();

        if self.watched.stop(chosen.host, label, shared) {
            return;
        }
        match chosen.wanted(shared) {
            Ok(_) => self.watched.start(chosen.host, label.into(), shared),
            Err(why) => shared.say(Role::Waiting, why),
        }
    }

    fn ask_for_more(&mut self, shared: &mut Shared) {
        if let Some(chosen) = self.chosen() {
            chosen.ask_for_more(shared);
        }
    }

    fn open_page(&mut self, shared: &mut Shared) {
        if let Some(row) = self.selected_devices()
            && let Some(gpu) = row.card()
        {
            shared.open(GpuPage::new(GpuId::of(row.host, gpu)));
        }
    }

    fn set_unfolded(&mut self, is_unfolded: bool) {
        if let Some(row) = self.selected_devices() {
            let node = (row.host, row.node().name.clone());
            self.devices.query.unfolded.insert(node, is_unfolded);
        }
    }

    /// For a verb on a job, where the row stands for several.
    fn ask_which_card(&mut self, shared: &mut Shared) {
        let key = shared.config.keys.label(Verb::Unfold);
        let text = format!("several jobs hold these cards. {key} unfolds them, to choose one");

        shared.say(Role::Waiting, text);
    }

    fn switch_pane(&mut self, _shared: &mut Shared) {
        if self.is_on_pools() {
            self.focus(Self::DEVICES);
        } else {
            self.focus(Self::POOLS);
        }
    }

    fn toggle_idle_only(&mut self, _shared: &mut Shared) {
        self.devices.query.wanted = match self.devices.query.wanted {
            Devices::All => Devices::Idle,
            Devices::Idle => Devices::All,
        };

        self.focus(Self::DEVICES);
    }

    /// The two tables read as one, so the cursor crosses from the end of one to the other.
    /// Says whether it stood at such an end.
    fn cross_over(&mut self, movement: Movement) -> bool {
        let is_on_last_pool =
            self.is_on_pools() && self.pools.cursor() + 1 >= self.pools.row_count();
        let is_on_first_device = !self.is_on_pools() && self.devices.cursor() == 0;

        let (pane, table, row): (_, &mut dyn AnyTable, _) = match movement {
            Movement::Down if is_on_last_pool => (Self::DEVICES, &mut self.devices, 0),
            Movement::Up if is_on_first_device => (Self::POOLS, &mut self.pools, usize::MAX),
            _ => return false,
        };

        if table.row_count() > 0 {
            table.place_cursor(row);
            self.focus(pane);
        }

        true
    }
}

impl TakesVerbs for GpusView {
    fn handler(&self, verb: Verb) -> Option<Handler<Self>> {
        let shape = self.selected_shape();

        match verb {
            Verb::Details if self.is_on_pools() => Some(Self::take),
            Verb::Details | Verb::Unfold if shape == Some(Shape::Folded) => {
                Some(|view, _| view.set_unfolded(true))
            }
            Verb::Fold if matches!(shape, Some(Shape::FirstCard | Shape::NextCard)) => {
                Some(|view, _| view.set_unfolded(false))
            }
            Verb::Details => Some(Self::open_page),
            Verb::Take if self.chosen().is_some() => Some(Self::take),
            Verb::Start if self.chosen().is_some() => Some(Self::start),
            Verb::Watch if self.chosen().is_some() => Some(Self::toggle_watch),
            Verb::MoreGpus if self.chosen().is_some() => Some(Self::ask_for_more),
            Verb::FewerGpus => Some(|_, shared| shared.ask_for_fewer_gpus()),
            Verb::Layout if self.is_on_screen() => Some(Self::toggle_idle_only),
            Verb::NextPane => Some(Self::switch_pane),
            _ if verbs::job::handler(verb).is_some() && self.hides_holders() => {
                Some(Self::ask_which_card)
            }
            _ => None,
        }
    }
}

impl View for GpusView {
    fn demand(&self, _shared: &Shared) -> Demand {
        // Whether a GPU is free rests on the nodes and the queues, and whose it is on the jobs.
        Demand {
            gpus: Need::Shown,
            nodes: Need::Shown,
            queues: Need::Shown,
            everyone: Need::Background,
            ..Demand::default()
        }
    }

    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        if self.is_on_pools() {
            let (take, recount) = match shared.gpu_count {
                1 => ("take one", hint(Verb::MoreGpus, "more")),
                _ => ("take them", hint(Verb::FewerGpus, "fewer")),
            };

            return vec![
                hint(Verb::Take, take),
                hint(Verb::Start, "start"),
                hint(Verb::Watch, "watch"),
                recount,
                hint(Verb::Layout, "idle only"),
                hint(Verb::NextPane, "devices"),
                hint(Verb::Filter, "filter"),
                hint(Verb::Zoom, "zoom"),
                hint(Verb::Quit, "quit"),
            ];
        }

        let mut hints = if self.selected_shape() == Some(Shape::Folded) {
            vec![hint(Verb::Unfold, "cards")]
        } else {
            vec![hint(Verb::Details, "card"), hint(Verb::Fold, "fold")]
        };

        hints.push(hint(Verb::Take, "take"));
        if self
            .selected_devices()
            .is_some_and(|row| row.count(GpuStatus::Free) > 0)
        {
            hints.push(hint(Verb::Start, "start"));
        }
        if let Some(Subject { host, job, .. }) = self.subject() {
            hints.push(hint(Verb::Cancel, "cancel its job"));
            if shared.can_enter(host, &job) {
                hints.push(hint(Verb::EnterJob, "shell"));
            }
        }
        hints.extend([
            hint(Verb::Layout, "idle/all"),
            hint(Verb::Filter, "filter"),
            hint(Verb::NextPane, "next pane"),
            hint(Verb::Zoom, "zoom"),
            hint(Verb::Quit, "quit"),
        ]);
        hints
    }

    fn table(&self) -> Option<&dyn AnyTable> {
        if self.is_on_pools() {
            Some(&self.pools)
        } else {
            Some(&self.devices)
        }
    }

    fn table_mut(&mut self) -> Option<&mut dyn AnyTable> {
        if self.is_on_pools() {
            Some(&mut self.pools)
        } else {
            Some(&mut self.devices)
        }
    }

    fn tables_mut(&mut self) -> Vec<&mut dyn AnyTable> {
        vec![&mut self.pools, &mut self.devices]
    }

    fn set_filter(&mut self, filter: TypedFilter) {
        self.pools.set_filter(filter.clone());
        self.devices.set_filter(filter);
    }

    fn on_movement(&mut self, movement: Movement, shared: &Shared) {
        let shows_both = self.is_on_screen() && !shared.zoomed;
        if shows_both && self.cross_over(movement) {
            return;
        }

        if let Some(table) = self.table_mut() {
            table.move_cursor(movement, &shared.drawn);
        }
    }

    fn focus(&mut self, pane: Pane) {
        self.focus = Some(pane);
    }

    fn takes_job_verbs(&self) -> bool {
        !self.is_on_pools()
    }

    fn subject(&self) -> Option<Subject> {
        let row = self.selected_devices()?;

        Some(Subject::new(row.host, row.holder()?.clone()).on_node(&row.node().name))
    }

    fn ignores_job_filter(&self) -> bool {
        true
    }

    fn on_show(&mut self) {
        self.focus(Self::POOLS);
    }

    fn on_hide(&mut self, _shared: &mut Shared) {
        self.focus = None;
    }

    fn on_snapshot(&mut self, host: HostId, shared: &mut Shared) {
        self.watched.tell_of_free(host, shared);
    }

    fn standing_demand(&self) -> Demand {
        if self.watched.is_empty() {
            return Demand::default();
        }

        Demand {
            nodes: Need::Shown,
            queues: Need::Background,
            gpus: Need::Background,
            ..Demand::default()
        }
    }
}
