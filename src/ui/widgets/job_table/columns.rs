//! The columns of the job table. Each is one entry: its title, its size and its cells.

use super::{
    cells::{self, JobRow, quiet},
    entry::Entry,
    folds,
    listing::Listing,
};
use crate::{
    app::shared::Shared,
    config::{Column as ColumnName, Role},
    model::units,
    ui::widgets::{
        labels::longest_name,
        table::{Column, Size},
    },
};

/// The columns of the queue, unless the config names others.
const QUEUE: &[ColumnName] = &[
    ColumnName::Host,
    ColumnName::Id,
    ColumnName::Name,
    ColumnName::User,
    ColumnName::Account,
    ColumnName::Queue,
    ColumnName::State,
    ColumnName::Time,
    ColumnName::Limit,
    ColumnName::Cpus,
    ColumnName::Memory,
    ColumnName::Gpu,
    ColumnName::Cost,
    ColumnName::Submitted,
    ColumnName::Where,
];

/// The columns of the history, before those of [`hindsight`].
const HISTORY: &[ColumnName] = &[
    ColumnName::Host,
    ColumnName::Id,
    ColumnName::Name,
    ColumnName::Queue,
    ColumnName::Where,
    ColumnName::Time,
    ColumnName::Cpus,
    ColumnName::Gpu,
    ColumnName::Cost,
];

/// The columns that `listing` shows if it has room for them all.
pub fn of<'a>(listing: &Listing, shared: &Shared) -> Vec<Column<'a, JobRow<'a>>> {
    let configured = shared.config.columns.as_deref();
    let (keys, is_users_choice) = match configured {
        _ if listing.is_history() => (HISTORY, false),
        Some(keys) => (keys, true),
        None => (QUEUE, false),
    };

    let mut columns = Vec::new();
    for &key in keys {
        let mut entry = entry(key, listing, shared);
        if !entry.is_useful && !is_users_choice {
            continue;
        }

        // The user's own choice of columns counts for more than room to read.
        if configured.is_some() {
            entry.size = entry.size.wanted(0);
        }
        columns.push(entry.into_column(sort_arrow(listing, key)).sorting_by(key));
    }

    if listing.is_history() {
        columns.extend(hindsight().map(|entry| entry.into_column("")));
    }
    columns
}

fn sort_arrow(listing: &Listing, key: ColumnName) -> &'static str {
    match listing.sort {
        Some(sort) if sort.column == key && sort.reversed => "↑",
        Some(sort) if sort.column == key => "↓",
        _ => "",
    }
}

fn entry(key: ColumnName, listing: &Listing, shared: &Shared) -> Entry {
    let sizing = Sizing {
        widest: listing.jobs.width(key),
        in_history: listing.is_history(),
        is_grouped: listing.grouping.is_some(),
    };

    match key {
        ColumnName::Host => host(sizing, shared),
        ColumnName::Id => id(sizing),
        ColumnName::Name => name(sizing),
        ColumnName::User => user(sizing, listing.is_everyones()),
        ColumnName::Account => account(sizing),
        ColumnName::Queue => queue(sizing),
        ColumnName::State => state(),
        ColumnName::Time => time(sizing),
        ColumnName::Limit => limit(),
        ColumnName::Cpus => cpus(sizing),
        ColumnName::Memory => memory(),
        ColumnName::Gpu => gpu(sizing, shared),
        ColumnName::Priority => priority(),
        ColumnName::Submitted => submitted(),
        ColumnName::Cost => cost(sizing, shared),
        ColumnName::Where => situation(sizing),
    }
}

/// What a column's size depends on.
#[derive(Clone, Copy)]
struct Sizing {
    /// The column's widest value, or 0 if its values are not measured.
    widest: usize,
    in_history: bool,
    is_grouped: bool,
}

impl Sizing {
    /// For a column that tells jobs apart. A group leaves it blank, so among groups it goes early.
    fn detail(self, usual: Size) -> Size {
        if self.is_grouped {
            Size::text(8..=self.widest.max(8)).drop_rank(7)
        } else {
            usual
        }
    }

    /// For a column in which a group has a total, so that among groups it stays long.
    fn total(self, usual: Size) -> Size {
        if self.is_grouped {
            Size::number(self.widest.clamp(6, 12)).drop_rank(1)
        } else {
            usual
        }
    }
}

fn host(sizing: Sizing, shared: &Shared) -> Entry {
    let size = sizing.detail(Size::text(8..=longest_name(&shared.hosts)));
    Entry::new("HOST", size, |canvas, row, cells| {
        vec![canvas.host_within(row.host_id, cells)]
    })
    .folded(folds::host)
    .useful_if(shared.hosts.len() > 1)
}

fn id(sizing: Sizing) -> Entry {
    // An id is never cut, unless it is a long list of tasks, which no one reads to its end.
    let size = Size::text(36..=sizing.widest);
    Entry::new("ID", size, cells::id).folded(folds::id)
}

fn name(sizing: Sizing) -> Entry {
    let most = if sizing.is_grouped {
        sizing.widest.max(16)
    } else {
        sizing.widest
    };
    let size = Size::text(10..=most).wanted(30);
    Entry::new("NAME", size, |canvas, row, _| {
        canvas.text(&row.job.name, Role::Title)
    })
    .folded(folds::name)
}

fn user(sizing: Sizing, everyone: bool) -> Entry {
    let rank = if everyone { 2 } else { 10 };
    let size = sizing.detail(Size::text(8..=sizing.widest).drop_rank(rank));
    Entry::new("USER", size, |canvas, row, _| {
        let is_mine = row.job.user == row.host.user;
        let role = if is_mine { Role::Accent } else { Role::Text };
        canvas.text(&row.job.user, role)
    })
    .useful_if(everyone)
}

fn account(sizing: Sizing) -> Entry {
    let size = Size::text(7..=sizing.widest).drop_rank(11);
    Entry::new("ACCOUNT", size, |canvas, row, _| {
        canvas.text(&row.job.account, Role::Muted)
    })
    .useful_if(sizing.widest > 0)
}

fn queue(sizing: Sizing) -> Entry {
    let usual = Size::text(8..=sizing.widest.min(24)).drop_rank(6);
    let size = sizing.detail(usual).wanted(12);
    Entry::new("QUEUE", size, |canvas, row, _| {
        canvas.text(&row.job.queue, Role::Muted)
    })
    .useful_if(sizing.widest > 0)
}

fn state() -> Entry {
    Entry::new("STATE", Size::text(9..=9), cells::state)
        .folded(folds::state)
        .showing_failure()
}

fn time(sizing: Sizing) -> Entry {
    let (title, usual) = if sizing.in_history {
        ("RAN", Size::text(7..=7).drop_rank(4))
    } else {
        ("TIME", Size::text(7..=20).drop_rank(1))
    };
    Entry::new(title, sizing.detail(usual).wanted(12), cells::time)
}

fn limit() -> Entry {
    Entry::new("LIMIT", Size::number(7).drop_rank(7), |canvas, row, _| {
        quiet(canvas, row.job.time_limit.map(units::limit))
    })
}

fn cpus(sizing: Sizing) -> Entry {
    let size = sizing.total(Size::number(4).drop_rank(8));
    Entry::new("CPUS", size, |canvas, row, _| {
        let cpus = row.job.cpus.map(|cpus| cpus.to_string());
        canvas.text(cpus.unwrap_or_default(), Role::Text)
    })
    .folded(folds::cpus)
}

fn memory() -> Entry {
    Entry::new("MEMORY", Size::number(5).drop_rank(9), |canvas, row, _| {
        quiet(canvas, row.job.memory.map(units::bytes))
    })
}

fn gpu(sizing: Sizing, shared: &Shared) -> Entry {
    let widest = sizing.widest;
    let is_any_measured = shared
        .hosts
        .iter()
        .any(|host| !host.inventory.measured.is_empty());

    let usual = if sizing.in_history {
        Size::text(8..=widest).drop_rank(8)
    } else if is_any_measured {
        // The label is followed by a load, or by a warning that the GPUs are idle.
        Size::text(widest.min(8) + 5..=widest + 13).drop_rank(3)
    } else {
        Size::text(8..=widest).drop_rank(3)
    };
    Entry::new("GPU", sizing.total(usual), cells::gpus)
        .folded(folds::gpus)
        .useful_if(widest > 0)
}

fn priority() -> Entry {
    let size = Size::number(10).drop_rank(13);
    Entry::new("PRIORITY", size, |canvas, row, _| {
        quiet(canvas, row.job.priority.map(|value| value.to_string()))
    })
}

fn submitted() -> Entry {
    let size = Size::text(12..=12).drop_rank(12);
    Entry::new("SUBMITTED", size, |canvas, row, _| {
        let submitted = row.job.submitted;
        quiet(canvas, submitted.map(|time| units::moment(time, row.now)))
    })
}

fn cost(sizing: Sizing, shared: &Shared) -> Entry {
    let size = Size::number(if sizing.in_history { 6 } else { 11 }).drop_rank(8);
    let has_rates = shared.hosts.iter().any(|host| host.host.rates.is_some());
    Entry::new("COST ~", size, cells::cost).useful_if(has_rates)
}

fn situation(sizing: Sizing) -> Entry {
    let (title, size) = if sizing.in_history {
        ("RESULT", Size::text(13..=30))
    } else {
        ("WHERE / WHY", Size::text(14..=60).drop_rank(1))
    };
    Entry::new(title, size.wanted(22), cells::situation).folded(folds::situation)
}

/// The history's own columns: when a job ended, what it used, and what to ask for next time.
fn hindsight() -> [Entry; 5] {
    let ended = Entry::new(
        "ENDED",
        Size::text(9..=12).drop_rank(1),
        |canvas, row, _| quiet(canvas, row.job.ended.map(|end| units::moment(end, row.now))),
    );
    let cpu = Entry::new("CPU", Size::number(4).drop_rank(2), |canvas, row, _| {
        cells::used(canvas, row.efficiency().cpu)
    });
    let memory = Entry::new("MEM", Size::number(4).drop_rank(2), |canvas, row, _| {
        cells::used(canvas, row.efficiency().memory)
    });
    let time = Entry::new("TIME", Size::number(4).drop_rank(5), |canvas, row, _| {
        cells::used(canvas, row.efficiency().time)
    });
    let advice = Entry::new(
        "NEXT TIME",
        Size::text(22..=44).drop_rank(5),
        |canvas, row, _| quiet(canvas, row.efficiency().hint(row.job, row.now)),
    );

    [
        ended.folded(folds::first_job),
        cpu.folded(folds::blank),
        memory.folded(folds::blank),
        time.folded(folds::blank),
        advice.folded(folds::blank),
    ]
}
