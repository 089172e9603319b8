//! One limit on one path.

use super::{
    Row, Shape,
    values::{shown, text},
};
use crate::{
    model::{Quota, Usage, units},
    poll::Storage,
};
use serde_json::json;

const FIELDS: &[&str] = &[
    "host",
    "path",
    "filesystem",
    "scope",
    "state",
    "used_bytes",
    "soft_bytes",
    "hard_bytes",
    "files_used",
    "files_soft",
    "files_hard",
    "grace_seconds",
    "owner",
    "note",
];

pub const SHAPE: Shape = Shape {
    key: "quotas",
    fields: FIELDS,
    headings: &[
        "HOST",
        "PATH",
        "FILESYSTEM",
        "SCOPE",
        "OWNER",
        "STATE",
        "BYTES",
        "FILES",
        "NOTE",
    ],
};

pub fn row(host: &str, storage: &Storage, quota: &Quota) -> Row {
    let (scope, state): (&str, &str) = (quota.scope.into(), quota.state().into());
    let (bytes, files) = (&quota.bytes, &quota.files);
    let note = storage
        .doubt()
        .filter(|_| quota.unreliable)
        .unwrap_or_else(|| quota.note.clone());
    let values = vec![
        json!(host),
        json!(storage.path.path),
        text(&quota.filesystem),
        json!(scope),
        json!(state),
        json!(bytes.used),
        json!(bytes.soft),
        json!(bytes.hard),
        json!(files.used),
        json!(files.soft),
        json!(files.hard),
        json!(quota.grace_seconds()),
        text(&quota.owner),
        text(&note),
    ];
    let side = |usage: &Usage, unit: fn(u64) -> String| {
        format!(
            "{}{}",
            units::of(usage.used, usage.first_limit(), unit),
            shown(usage.share(), |share| format!(
                " ({})",
                units::percent(share)
            ))
        )
    };
    let cells = vec![
        host.into(),
        storage.path.path.clone(),
        quota.filesystem.to_string(),
        scope.into(),
        quota.owner.to_string(),
        state.into(),
        side(bytes, units::bytes),
        side(files, units::number),
        quota
            .alarm()
            .into_iter()
            .chain(Some(note).filter(|note| !note.is_empty()))
            .collect::<Vec<_>>()
            .join("; "),
    ];
    Row { values, cells }
}
