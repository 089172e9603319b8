//! A shell that is kept to some cards of a server without a scheduler.

use super::{newest_record, read_gpu_count};
use crate::{
    app::{
        form::{Content, Form, Plan, Row},
        messages::Remark,
    },
    model::{CommandLine, Field, Gpu, GpuStatus, Objection, Time},
    poll::{Snapshot, Start},
};

pub fn content(
    host: &Snapshot,
    chosen: &Gpu,
    count: u32,
    form: &Form<Start>,
    now: Time,
) -> Content<Start> {
    let pool = host.inventory.pool_of(chosen);
    let free = pool.map_or(0, |pool| pool.count(GpuStatus::Free));

    let row = Row {
        remark: Some(Remark::plain(format!("{free} free"))),
        help: "How many cards of this model the shell may use".to_owned(),
        ..Row::new(Field::Gpus, count.to_string())
    };

    let mut notes = Vec::new();
    if host.are_gpus_old(now) {
        notes.push(Remark::warning(
            "The readings are old, so the cards may be in use by now.",
        ));
    }
    notes.push(Remark::plain(
        "This host has no scheduler, so nothing keeps other people off the cards.",
    ));

    let plan = match cards(host, chosen, form.typed(Field::Gpus).unwrap_or(&row.value)) {
        Ok(cards) => plan(host, &cards, now),
        Err(objection) => Plan::Objection(objection),
    };

    Content {
        title: format!("Shell on {}", host.name()),
        subtitles: vec![Remark::plain(chosen.label())],
        rows: vec![row],
        notes,
        plan,
    }
}

fn cards<'a>(host: &'a Snapshot, chosen: &Gpu, typed: &str) -> Result<Vec<&'a Gpu>, Objection> {
    let objection = |why: String| Objection::to(Field::Gpus, why);
    let label = chosen.label();

    let count = read_gpu_count(typed)?;
    if count == 0 {
        return Err(objection("write 1 or more".to_owned()));
    }

    let first = newest_record(host, chosen).filter(|gpu| gpu.status == GpuStatus::Free);
    let first = first.ok_or_else(|| Objection::general("that GPU is no longer free"))?;

    let cards = host.inventory.gather(first, None, count);
    cards
        .filter(|cards| Gpu::are_all_free(cards))
        .ok_or_else(|| objection(format!("{count} {label} are not free")))
}

fn plan(host: &Snapshot, cards: &[&Gpu], now: Time) -> Plan<Start> {
    let selection = host.request_line_after(&[], cards, None, now);
    let line = CommandLine::new(format!(r#"{selection}; exec "${{SHELL:-sh}}" -l"#));

    Plan::Ready {
        commands: vec![line.clone()],
        question: format!("Open this shell on {}?", host.name()),
        order: Start {
            line,
            is_scheduled: false,
            node: host.name().into(),
            gpus: cards.len() as u32,
        },
    }
}
