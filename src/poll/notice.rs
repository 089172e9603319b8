//! Something that happened, which the user may want to be told of.

use crate::model::{Job, Text};

/// How many notices of one kind are given one by one.
const MAX_SEPARATE: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum NoticeKind {
    Started,
    Ended,
    Failed,
    Requeued,
    NearLimit,
    NearMemory,
    IdleCpu,
    IdleGpu,
    FreeGpu,
    Quota,
    Disconnected,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Notice {
    pub kind: NoticeKind,
    /// `None` unless it is about one job.
    pub job: Option<NamedJob>,
    pub message: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct NamedJob {
    pub id: Text,
    pub name: Text,
}

impl Notice {
    /// A notice about a task names its array.
    pub fn about(job: &Job, kind: NoticeKind, what: &str) -> Self {
        let id = job.whole_id();

        Self {
            kind,
            message: format!("{id} {} {what}", job.given_name()),
            job: Some(NamedJob {
                id: id.clone(),
                name: job.given_name().into(),
            }),
        }
    }

    /// Sorts by kind, and makes one notice of more than a few of one kind.
    pub fn condense(mut notices: Vec<Self>) -> Vec<Self> {
        notices.sort_by_key(|notice| notice.kind as u8);

        let mut condensed = Vec::new();
        for alike in notices.chunk_by(|a, b| a.kind == b.kind) {
            match alike {
                [first, rest @ ..] if alike.len() > MAX_SEPARATE => condensed.push(Self {
                    kind: first.kind,
                    job: None,
                    message: format!("{}, and {} more like it", first.message, rest.len()),
                }),
                _ => condensed.extend_from_slice(alike),
            }
        }
        condensed
    }
}
