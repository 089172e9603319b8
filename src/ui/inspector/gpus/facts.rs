//! The first panel: what the cards are, whose they are, and the line that gets one.

use super::{Inspected, Scope, outlook::naming};
use crate::{
    app::views::gpus::DeviceRow,
    config::{Role, Verb},
    model::{Gpu, GpuPool, GpuStatus, memory_of, text, units},
    poll::Snapshot,
    ui::{
        canvas::{Canvas, Spans},
        data_source,
        inspector::Panel,
        states,
        widgets::{
            gpu_facts, gpu_pool, job_words,
            list::{self, Align},
            sheet::{Sheet, listed},
        },
    },
};
use strum::VariantArray;

const LEAST_CELLS: usize = 46;
/// A box's borders and padding.
const FRAME_CELLS: usize = 4;

/// No screen has room for more of a node's cards.
const MOST_CARDS: usize = 64;

pub fn panel<'a>(canvas: &Canvas, inspected: &'a Inspected<'a>) -> Panel<'a> {
    let wanted = lines(canvas, inspected, LEAST_CELLS - FRAME_CELLS).len();

    let panel = Panel::new(wanted, move |canvas, area| {
        let inner = canvas.frame(area, &inspected.title(), &notes(canvas, inspected), false);
        let lines = lines(canvas, inspected, usize::from(inner.width));
        canvas.lines(inner, &lines);
    });
    panel.width(LEAST_CELLS, 1)
}

/// The cards' memory, their host, and the age of old figures, for a title.
pub fn notes(canvas: &Canvas, inspected: &Inspected) -> Spans {
    let memory = memory_of(inspected.best, &canvas.shared.config.gpu_memory);
    let mut notes = canvas.text(memory.map(units::bytes).unwrap_or_default(), Role::Muted);

    if canvas.shared.hosts.len() > 1 {
        notes.push(canvas.span(inspected.host.name(), Role::Muted));
    }
    notes.extend(canvas.age_note_of([inspected.host], &data_source::Gpus));
    notes
}

fn lines(canvas: &Canvas, inspected: &Inspected, cells: usize) -> Vec<Spans> {
    let host = inspected.host;
    let mut sheet = Sheet::new(canvas, cells);

    match inspected.scope {
        Scope::Pool => add_pool(&mut sheet, canvas, inspected, cells),
        Scope::Node(row) => sheet.lines.extend(card_lines(canvas, host, row)),
        Scope::Card(gpu) => gpu_facts::add_status(&mut sheet, host, gpu, canvas.shared.now),
    }

    let is_worth_asking = inspected.is_free() || inspected.is_sought();
    if is_worth_asking && let Some(offer) = inspected.offer(canvas) {
        let deed = if offer.waits { "queues for" } else { "gets" };
        let purpose = match canvas.shared.gpu_count {
            1 => format!("{deed} one"),
            count => format!("{deed} {count}"),
        };

        sheet.gap();
        sheet.lines.push(vec![
            canvas.span(canvas.key(Verb::Take), Role::Accent),
            canvas.span(format!(" copies the line that {purpose}:"), Role::Muted),
        ]);
        sheet
            .lines
            .extend(canvas.wrapped(&offer.line, cells, Role::Good));

        if canvas.shared.offers(Verb::Start) {
            let what = if inspected.best.scheduled {
                " starts an interactive job"
            } else {
                " opens a shell with it"
            };
            sheet.lines.push(vec![
                canvas.span(canvas.key(Verb::Start), Role::Accent),
                canvas.span(what, Role::Muted),
            ]);
        }
    }

    sheet.gap();
    match inspected.scope {
        Scope::Pool => add_queue(&mut sheet, inspected),
        Scope::Node(_) => add_node(&mut sheet, inspected),
        Scope::Card(gpu) => {
            if let Some(telemetry) = &gpu.telemetry {
                gpu_facts::add_hardware(&mut sheet, telemetry);
            }
            add_node(&mut sheet, inspected);
        }
    }

    sheet.lines.pop_if(|last| last.is_empty());
    sheet.lines
}

/// `40 busy  2 idle  6 free`.
pub fn counts(canvas: &Canvas, host: &Snapshot, pool: &GpuPool) -> Spans {
    let count = |&status: &GpuStatus| {
        let count = match pool.count(status) {
            0 => return None,
            free if status == GpuStatus::Free => host.free_count(free),
            count => count.to_string(),
        };
        let text = format!("{count} {}", status.name());
        Some(canvas.text(text, states::gpu_glyph(status).role))
    };

    let counts: Vec<_> = GpuStatus::VARIANTS.iter().filter_map(count).collect();
    counts.join(&canvas.span("  ", Role::Text))
}

fn add_pool(sheet: &mut Sheet, canvas: &Canvas, inspected: &Inspected, cells: usize) {
    sheet
        .lines
        .push(gpu_pool::strip(canvas, inspected.pool, cells));
    sheet
        .lines
        .push(counts(canvas, inspected.host, inspected.pool));
}

fn add_queue(sheet: &mut Sheet, inspected: &Inspected) {
    let Inspected {
        host, pool, best, ..
    } = *inspected;

    if pool.best.free > 0 && best.scheduled {
        sheet.plain(
            "Most free",
            &format!("{} on {}", pool.best.free, best.node.name),
        );
    }

    let queues = host.queues.value.as_ref();
    if let Some(queue) = queues.and_then(|queues| queues.get(&pool.queue)) {
        let limits = [
            queue.time_limit.map(units::limit),
            queue.gpu_limit.map(|gpus| text::count(gpus, "GPU")),
        ];
        sheet.plain("Job limits", &listed(limits));
    }
    if pool.preemptible == Some(true) {
        sheet.fact("Preemptible", "another job may stop yours", Role::Held);
    }
    if pool.by_preempting > 0 {
        let more = format!("{} more", pool.by_preempting);
        sheet.fact("By preempting", &more, Role::Good);
    }
}

fn add_node(sheet: &mut Sheet, inspected: &Inspected) {
    let gpu = inspected.best;
    let node = &gpu.node;

    if gpu.scheduled {
        let state = [node.state.name(), &node.reason].map(|word| Some(word.to_owned()));
        let cpus = units::of(node.cpus_used, node.cpus_total, |cpus| cpus.to_string());

        sheet.plain("Node", &listed(state));
        sheet.plain("Node's CPUs", &cpus);
        sheet.plain(
            "Node's memory",
            &units::of(node.memory_used, node.memory_total, units::bytes),
        );
        sheet.plain("Queues", &node.queues.join(", "));
    }
    if inspected.measured.is_empty() {
        gpu_facts::add_why_unmeasured(sheet, inspected.host, gpu);
    }
}

/// A line for each card of a node.
fn card_lines(canvas: &Canvas, host: &Snapshot, row: DeviceRow) -> Vec<Spans> {
    let now = canvas.shared.now;

    let line = |gpu: &Gpu| {
        let glyph = states::gpu_glyph(gpu.status);
        let number = gpu.index.map(|index| format!("#{index}"));
        let status = match gpu.load() {
            Some(load) if gpu.status == GpuStatus::Busy => format!("{load}%"),
            _ => states::gpu_status(host, gpu, now),
        };

        [
            canvas.text(number.unwrap_or_default(), Role::Muted),
            canvas.text(format!("{} {status}", glyph.symbol), glyph.role),
            holder(canvas, host, gpu),
        ]
    };

    let rows = row.cards().take(MOST_CARDS).map(line).collect();
    list::aligned(rows, [Align::Right, Align::Left, Align::Left])
}

/// The job or the process that has a card, or why nobody can.
pub fn holder(canvas: &Canvas, host: &Snapshot, gpu: &Gpu) -> Spans {
    let space = canvas.span(" ", Role::Text);

    if let Some(job) = gpu.jobs.first() {
        let mut spans = naming(canvas, host, job).join(&space);
        let ending = job_words::time_left(job, host.clock(canvas.shared.now));
        spans.push(canvas.span(format!("  {ending}"), Role::Muted));
        return spans;
    }

    match gpu.workers().next() {
        Some(process) => vec![
            canvas.span(&process.user, job_words::user_role(host, &process.user)),
            space,
            canvas.span(&process.name, Role::Text),
        ],
        None => canvas.text(gpu.obstacle.unwrap_or_default(), Role::Muted),
    }
}
