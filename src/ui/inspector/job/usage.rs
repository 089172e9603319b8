//! What a job uses or used of what it was given: time, CPUs, memory and GPUs.

use super::{scene::Scene, sheet::Facts};
use crate::{
    config::Role,
    model::{Efficiency, Job, text, units},
    ui::{
        canvas::Canvas,
        widgets::{
            advice,
            gpu_chart::{Cards, Metric},
            job_use::{self, JobUse},
        },
    },
};

/// From this share, a job is near the limit at which it would be ended.
const NEAR_LIMIT: f64 = 0.9;
/// Under this share, most of what it was given is wasted.
const LOW_USE: f64 = 0.25;

/// What needs the owner of a job that has started, in short phrases.
pub struct Warnings {
    pub memory: Vec<String>,
    pub idle: Vec<String>,
}

impl Warnings {
    pub fn of(canvas: &Canvas, scene: &Scene) -> Self {
        let mut memory = Vec::new();
        let mut idle = Vec::from_iter(idle_gpus(canvas, scene));

        if let Some(used) = JobUse::of(scene.host, scene.job, canvas.shared.now) {
            if let Some(warning) = used.memory_warning() {
                memory.push(warning);
                memory.extend(used.forecast());
            }
            idle.extend(used.idle_warning());
        }
        Self { memory, idle }
    }
}

/// For a job that has started and not ended.
pub fn add_present(canvas: &Canvas, facts: &mut Facts, scene: &Scene) {
    let used = JobUse::of(scene.host, scene.job, canvas.shared.now);

    let Warnings { memory, idle } = Warnings::of(canvas, scene);
    facts.headline(memory.join(", "), Role::Warning);
    facts.headline(idle.join(", "), Role::Warning);

    add_time(facts, scene);
    match &used {
        Some(used) => add_live_meters(facts, used),
        None => add_recorded_meters(facts, scene),
    }
    add_gpus(canvas, facts, scene);

    if let Some(used) = &used {
        add_remarks(facts, used);
    }
    if let Some(why) = job_use::why_unread(scene.host, scene.job) {
        facts.add("Unread", why, Role::Muted);
    }
}

/// For a job that has ended.
pub fn add_past(canvas: &Canvas, facts: &mut Facts, scene: &Scene) {
    add_time(facts, scene);
    add_recorded_meters(facts, scene);

    let hint = advice::next_time(canvas, scene.host, scene.job, efficiency(scene), scene.now);
    if let Some(hint) = hint {
        facts.add("Next time", hint, Role::Waiting);
    }
}

/// For an array: the use of the task that speaks for it.
pub fn add_one_task(canvas: &Canvas, facts: &mut Facts, scene: &Scene) {
    let task = match scene.reading {
        Some(reading) => reading.job(),
        None => &scene.around.telling_task,
    };
    let Some(used) = JobUse::of(scene.host, task, canvas.shared.now) else {
        return;
    };

    let text = format!(
        "{} uses {} CPUs, memory {}",
        task.parsed_id.task,
        used.cpu_figure(),
        used.memory_figure()
    );
    facts.plain("Task", text);
}

fn add_time(facts: &mut Facts, scene: &Scene) {
    let job = scene.job;
    let Some(ran) = job.elapsed(scene.now).map(units::duration) else {
        return;
    };

    match job.progress(scene.now).zip(job.time_limit) {
        Some((share, limit)) => {
            let text = format!("{ran} of {}", units::limit(limit));
            facts.meter("Time", share, text, limit_role(share, Role::Focus));
        }
        None => facts.plain("Time", ran),
    }
}

fn add_live_meters(facts: &mut Facts, used: &JobUse) {
    let cpus = used.cpu_figure();
    match used.cpu_share() {
        Some(share) => facts.meter("CPU", share, cpus, used.cpu_role()),
        None => facts.plain("CPU", cpus),
    }

    let memory = used.memory_figure();
    match used.figures.memory.share() {
        Some(share) => facts.meter("Memory", share, memory, used.memory_role()),
        None => facts.plain("Memory", memory),
    }
}

fn add_remarks(facts: &mut Facts, used: &JobUse) {
    facts.plain("Fullest", used.fullest_node().unwrap_or_default());

    // Near the limit, the warning has it.
    if !used.is_near_memory_limit
        && let Some(forecast) = used.forecast()
    {
        facts.add("Trend", format!("memory {forecast}"), Role::Waiting);
    }

    facts.plain("Peak", used.peak().unwrap_or_default());
    facts.plain("Source", used.source());
    facts.add("", used.caveat().unwrap_or_default(), Role::Muted);
}

/// By what the listing or accounting has of the whole run.
pub fn efficiency(scene: &Scene) -> Efficiency {
    Efficiency::of(scene.job, scene.job.usage.as_deref(), scene.now)
}

/// `peak 31G of 48G`, or `peak ~31G of 48G` for an estimate.
pub fn recorded_peak(job: &Job) -> Option<String> {
    let usage = job.usage.as_deref()?;
    let about = if usage.memory_is_estimate { "~" } else { "" };
    let peak = format!("peak {about}{}", units::bytes(usage.peak_memory?));

    Some(match job.memory {
        Some(given) => format!("{peak} of {}", units::bytes(given)),
        None => peak,
    })
}

fn add_recorded_meters(facts: &mut Facts, scene: &Scene) {
    let job = scene.job;
    let efficiency = efficiency(scene);

    match (
        job.cpus.map(|cpus| text::count(cpus, "CPU")),
        efficiency.cpu,
    ) {
        (Some(cpus), Some(share)) => {
            let role = if share < LOW_USE {
                Role::Waiting
            } else {
                Role::Good
            };
            let text = format!("{} of {cpus}", units::percent(share));
            facts.meter("CPU", share, text, role);
        }
        (Some(cpus), None) => facts.add("CPU", format!("? of {cpus}"), Role::Muted),
        (None, _) => {}
    }

    match (recorded_peak(job), efficiency.memory, job.memory) {
        // A peak may explain an ending, but does not say that a running job is in danger now.
        (Some(peak), Some(share), _) if job.is_over() => {
            facts.meter("Memory", share, peak, limit_role(share, Role::Held));
        }
        (Some(peak), Some(share), _) => facts.meter("Memory", share, peak, Role::Held),
        (Some(peak), None, _) => facts.plain("Memory", peak),
        (None, _, Some(given)) => {
            facts.add(
                "Memory",
                format!("? of {}", units::bytes(given)),
                Role::Muted,
            );
        }
        (None, _, None) => {}
    }
}

fn limit_role(share: f64, usual: Role) -> Role {
    if share >= NEAR_LIMIT {
        Role::Warning
    } else {
        usual
    }
}

fn add_gpus(canvas: &Canvas, facts: &mut Facts, scene: &Scene) {
    let label = scene.job.gpu_label();
    let cards = Cards::of_job(scene.host, scene.job, canvas.shared.now);

    match cards
        .as_ref()
        .and_then(|cards| Some((cards, cards.load()?)))
    {
        Some((cards, load)) => {
            let text = format!("{} of {label}", cards.figure(Metric::Load));
            facts.meter("GPU", f64::from(load) / 100.0, text, Role::Busy);
        }
        None if label.is_empty() => {}
        None => facts.add("GPU", format!("? of {label}"), Role::Muted),
    }
}

/// `1 GPU idle for 41m`.
fn idle_gpus(canvas: &Canvas, scene: &Scene) -> Option<String> {
    let patience = canvas.shared.config.idle_after.as_secs();
    let inventory = &scene.host.inventory;
    let waste = inventory.wasted_by(scene.job, patience, scene.now)?;

    Some(format!(
        "{} idle for {}",
        text::count(waste.gpus, "GPU"),
        units::rough(waste.longest_seconds)
    ))
}
