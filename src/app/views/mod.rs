//! The views, a file each. Each holds its own state, takes its own verbs, and says what data it
//! needs. docs/architecture.md says how to add one.

pub mod gpus;
pub mod history;
pub mod jobs;
pub mod nodes;
pub mod overview;
pub mod queues;
pub mod quotas;
mod view;

pub use view::View;

use crate::config::Verb;
use ratatui::layout::Rect;

/// Draws one kind of view. `ui` implements it for each, so that `app` imports nothing from `ui`.
pub trait Draw<V> {
    fn draw(&mut self, view: &V, area: Rect);
}

macro_rules! views {
    ($($id:ident $title:literal $field:ident: $view:ty,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, strum::VariantArray)]
        pub enum ViewId {
            $($id,)*
        }

        impl ViewId {
            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$id => $title,)*
                }
            }

            /// The verb that shows it, which has the same name.
            pub fn verb(self) -> Verb {
                match self {
                    $(Self::$id => Verb::$id,)*
                }
            }
        }

        /// The state of every view, on screen or not.
        #[derive(Default)]
        pub struct Views {
            $(pub $field: $view,)*
        }

        impl Views {
            pub fn get(&self, id: ViewId) -> &dyn View {
                match id {
                    $(ViewId::$id => &self.$field,)*
                }
            }

            pub fn get_mut(&mut self, id: ViewId) -> &mut dyn View {
                match id {
                    $(ViewId::$id => &mut self.$field,)*
                }
            }

            pub fn iter(&self) -> impl Iterator<Item = &dyn View> {
                [$(&self.$field as &dyn View,)*].into_iter()
            }

            pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut dyn View> {
                [$(&mut self.$field as &mut dyn View,)*].into_iter()
            }

            pub fn draw<Canvas>(&self, id: ViewId, canvas: &mut Canvas, area: Rect)
            where
                $(Canvas: Draw<$view>,)*
            {
                match id {
                    $(ViewId::$id => canvas.draw(&self.$field, area),)*
                }
            }
        }
    };
}

// The list of views, in the order of their tabs: the name of the verb that shows it, the title of
// its tab, and a field for its state.
views! {
    Overview "Overview" overview: overview::OverviewView,
    Jobs "Jobs" jobs: jobs::JobsView,
    Nodes "Nodes" nodes: nodes::NodesView,
    Gpus "GPUs" gpus: gpus::GpusView,
    Quotas "Quotas" quotas: quotas::QuotasView,
    Queues "Queues" queues: queues::QueuesView,
    History "History" history: history::HistoryView,
}
