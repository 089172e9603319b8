//! One limit on one path.

use super::{
    sheet::{Column, Field, Sheet},
    values::text,
};
use crate::{
    model::{Filter, Quota, Usage, units},
    poll::{Snapshot, Storage},
};
use serde_json::json;
use std::sync::Arc;

fn fields<'a>() -> Vec<Field<QuotaRow<'a>>> {
    let field = Field::<QuotaRow>::new;
    vec![
        field("host", |row| json!(row.host)),
        field("path", |row| json!(row.storage.path.path)),
        field("filesystem", |row| text(&row.quota.filesystem)),
        field("scope", |row| json!(row.scope())),
        field("state", |row| json!(row.state())),
        field("used_bytes", |row| json!(row.quota.bytes.used)),
        field("soft_bytes", |row| json!(row.quota.bytes.soft)),
        field("hard_bytes", |row| json!(row.quota.bytes.hard)),
        field("files_used", |row| json!(row.quota.files.used)),
        field("files_soft", |row| json!(row.quota.files.soft)),
        field("files_hard", |row| json!(row.quota.files.hard)),
        field("grace_seconds", |row| json!(row.quota.grace_seconds())),
        field("owner", |row| text(&row.quota.owner)),
        field("note", |row| text(&row.note())),
    ]
}

fn columns<'a>() -> Vec<Column<QuotaRow<'a>>> {
    let column = Column::<QuotaRow>::new;
    vec![
        column("HOST", |row| row.host.to_owned()),
        column("PATH", |row| row.storage.path.path.clone()),
        column("FILESYSTEM", |row| row.quota.filesystem.to_string()),
        column("SCOPE", |row| row.scope().to_owned()),
        column("OWNER", |row| row.quota.owner.to_string()),
        column("STATE", |row| row.state().to_owned()),
        column("BYTES", |row| usage_cell(&row.quota.bytes, units::bytes)),
        column("FILES", |row| usage_cell(&row.quota.files, units::number)),
        column("NOTE", QuotaRow::note_cell),
    ]
}

pub fn sheet<'a>(snapshots: &'a [Arc<Snapshot>], filter: &Filter) -> Sheet<QuotaRow<'a>> {
    let mut rows = Vec::new();
    for snapshot in snapshots {
        let host = snapshot.name();
        for storage in snapshot.paths() {
            if !filter.accepts(host, storage) {
                continue;
            }

            for quota in storage.reading.value.iter().flatten() {
                rows.push(QuotaRow {
                    host,
                    storage,
                    quota,
                });
            }
        }
    }

    Sheet {
        key: "quotas",
        fields: fields(),
        columns: columns(),
        rows,
    }
}

pub struct QuotaRow<'a> {
    host: &'a str,
    storage: &'a Storage,
    quota: &'a Quota,
}

impl QuotaRow<'_> {
    fn scope(&self) -> &'static str {
        self.quota.scope.into()
    }

    fn state(&self) -> &'static str {
        self.quota.state().into()
    }

    /// Why the figures cannot be trusted, or else the quota's own note.
    fn note(&self) -> String {
        if self.quota.unreliable
            && let Some(doubt) = self.storage.doubt()
        {
            return doubt;
        }
        self.quota.note.clone()
    }

    fn note_cell(&self) -> String {
        let note = self.note();
        match self.quota.alarm() {
            Some(alarm) if note.is_empty() => alarm,
            Some(alarm) => format!("{alarm}; {note}"),
            None => note,
        }
    }
}

/// How much is used of how much, and what share that is.
fn usage_cell(usage: &Usage, unit: fn(u64) -> String) -> String {
    let amounts = units::of(usage.used, usage.first_limit(), unit);
    match usage.share() {
        Some(share) => format!("{amounts} ({})", units::percent(share)),
        None => amounts,
    }
}
