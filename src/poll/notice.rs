//! Something that happened, which the user may want to be told of.

use crate::model::{Job, Text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum NoticeKind {
    Started,
    Ended,
    Failed,
    Requeued,
    NearLimit,
    IdleGpu,
    FreeGpu,
    Quota,
    Disconnected,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Notice {
    pub kind: NoticeKind,
    /// The id and name of the job, if it is about one.
    pub job: Option<(Text, Text)>,
    pub message: String,
}

impl Notice {
    /// An array's tasks speak as the array.
    pub fn about(job: &Job, kind: NoticeKind, what: &str) -> Self {
        let id = job.array.as_ref().map_or(&job.id, |array| &array.id);
        Self {
            kind,
            message: format!("{id} {} {what}", job.name),
            job: Some((id.clone(), job.name.clone())),
        }
    }

    /// More than a few of one kind at once become one.
    pub fn condense(mut notices: Vec<Self>) -> Vec<Self> {
        const FEW: usize = 4;
        notices.sort_by_key(|notice| notice.kind as u8);
        let condensed = |same: &[Self]| match same {
            [first, rest @ ..] if same.len() > FEW => vec![Self {
                kind: first.kind,
                job: None,
                message: format!("{}, and {} more like it", first.message, rest.len()),
            }],
            _ => same.to_vec(),
        };
        notices
            .chunk_by(|a, b| a.kind == b.kind)
            .flat_map(condensed)
            .collect()
    }
}
