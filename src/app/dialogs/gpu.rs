//! The page of one GPU. The verbs on a job reach the job that holds it.

use super::{Dialog, Scroll};
use crate::app::{
    GpuId, handler::TakesVerbs, movement::Movement, shared::Shared, subject::Subject,
};

pub struct GpuPage {
    pub id: GpuId,
    pub scroll: Scroll,
}

impl GpuPage {
    pub fn new(id: GpuId) -> Self {
        Self {
            id,
            scroll: Scroll::default(),
        }
    }
}

impl TakesVerbs for GpuPage {}

impl Dialog for GpuPage {
    fn on_movement(&mut self, movement: Movement, shared: &Shared) {
        self.scroll.apply(movement, shared);
    }

    fn takes_job_verbs(&self) -> bool {
        true
    }

    fn subject(&self, shared: &Shared) -> Option<Subject> {
        let gpu = shared.gpu(&self.id)?;

        Subject::holder_of(self.id.host, gpu)
    }
}
