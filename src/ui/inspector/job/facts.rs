//! The first panel: how the job is doing, and then its facts, the most telling first.

use super::{array, keys, scene::Scene, sheet::Facts, usage, waiting};
use crate::{
    app::inspector::DetailsState,
    config::{Role, Verb},
    model::{Job, JobState, text, units},
    ui::{
        canvas::Canvas,
        inspector::Panel,
        states,
        widgets::{forward, sheet::listed},
    },
};

const LEAST_WIDTH: usize = 50;
/// It gives up a little for charts to fit between it and the log.
const WIDTH_BESIDE_CHARTS: usize = 46;
/// In a narrower room, no other panel fits beside it.
const SHARES_WIDTH_FROM: usize = 90;
/// The cells of a box that its borders and its padding take.
const BOX_CELLS: usize = 4;
/// The lines that are kept for the details, so that nothing moves when they come.
const DETAILS_LINES: usize = 2;
const MOST_DEPENDANTS: usize = 3;
const LONGEST_NODE_LIST: usize = 40;

pub fn panel<'a>(canvas: &Canvas, scene: &'a Scene, has_charts: bool) -> Panel<'a> {
    let least_width = if has_charts {
        WIDTH_BESIDE_CHARTS
    } else {
        LEAST_WIDTH
    };
    let width = match usize::from(scene.room.width) {
        alone @ ..SHARES_WIDTH_FROM => alone,
        _ => least_width,
    };
    let cells = width.saturating_sub(BOX_CELLS);

    let mut facts = of_listing(canvas, scene);
    let kept = facts.height(cells) + DETAILS_LINES;
    add_details(canvas, &mut facts, scene);
    let lines = facts.height(cells).max(kept);

    let panel = Panel::new(lines, move |canvas, area| {
        let inner = canvas.frame(area, &scene.title(), &scene.notes(canvas), false);
        let lines = facts.lines(canvas, inner.width.into(), inner.height.into());

        canvas.lines(inner, &lines);
        keys::draw(canvas, inner, scene);
    });
    panel.width(least_width, 2)
}

fn of_listing(canvas: &Canvas, scene: &Scene) -> Facts {
    let job = scene.job;
    let mut facts = Facts::default();
    let (text, role) = headline(scene);
    facts.headline(text, role);

    for forward in scene.forwards() {
        let (text, role) = forward::in_full(forward);
        facts.headline(text, role);
    }

    if scene.around.is_array {
        array::add_facts(canvas, &mut facts, scene);
    } else if job.is_over() {
        add_cause(&mut facts, scene);
        if job.started.is_some() || job.usage.is_some() {
            usage::add_past(canvas, &mut facts, scene);
        }
        add_resources(&mut facts, "Given", job);
        facts.plain("Nodes", job.nodes.as_str());
    } else if job.state.is_waiting() {
        waiting::add_outlook(canvas, &mut facts, scene);
        add_resources(&mut facts, "Asks for", job);
        waiting::add_advice(canvas, &mut facts, scene);
    } else {
        usage::add_present(canvas, &mut facts, scene);
    }

    add_dependants(&mut facts, scene);
    add_owner(&mut facts, scene);
    add_times(&mut facts, scene);
    add_cost(canvas, &mut facts, scene);
    facts
}

/// How the job is doing, in one line.
pub fn headline(scene: &Scene) -> (String, Role) {
    let job = scene.job;
    let role = states::job_role(job.state);

    if let Some(summary) = &scene.around.array
        && scene.around.is_array
    {
        return (array::counts(summary), Role::Title);
    }
    if job.is_over() {
        return (ending(scene), role);
    }
    if job.state.is_waiting() {
        return waiting::headline(scene);
    }

    let mut state = job.state.name().to_owned();
    if job.moved {
        state = job.situation();
    } else if !job.nodes.is_empty() {
        state += &format!(" on {}", whereabouts(job));
    }
    let left = job.time_left(scene.now);
    let left = left.map(|left| format!("{} left", units::duration(left)));

    (listed([Some(state), left]), role)
}

/// Its nodes, or their count if the list would push what follows out of sight.
fn whereabouts(job: &Job) -> String {
    match job.node_count {
        Some(count @ 2..) if job.nodes.len() > LONGEST_NODE_LIST => text::count(count, "node"),
        _ => job.nodes.to_string(),
    }
}

fn ending(scene: &Scene) -> String {
    let job = scene.job;
    let mut text = job.ending();

    if job.state == JobState::Failed && text != JobState::Failed.name() {
        text = format!("failed: {text}");
    }
    if let Some(ran) = job.elapsed(scene.now) {
        text += &format!(" after {}", units::duration(ran));
    }
    if let Some(end) = job.ended {
        text += &format!(", {} ago", units::rough(units::between(end, scene.now)));
    }
    text
}

fn add_cause(facts: &mut Facts, scene: &Scene) {
    if let Some(cause) = scene.host.causes.in_log(scene.job) {
        facts.add("Cause", cause.line.as_str(), Role::Bad);
    }
}

pub fn add_resources(facts: &mut Facts, label: &'static str, job: &Job) {
    facts.plain(label, resources(job));
}

/// `2 nodes, 8 CPUs, 32G, 1×a100, for 4h`.
pub fn resources(job: &Job) -> String {
    let several_nodes = job.node_count.filter(|&nodes| nodes > 1);
    let limit = job.time_limit.filter(|_| !job.is_over());

    listed([
        several_nodes.map(|nodes| text::count(nodes, "node")),
        job.cpus.map(|cpus| text::count(cpus, "CPU")),
        job.memory.map(units::bytes),
        Some(job.gpu_label()),
        limit.map(|limit| format!("for {}", units::limit(limit))),
    ])
}

fn add_dependants(facts: &mut Facts, scene: &Scene) {
    let dependants = &scene.around.dependants;
    let named = dependants.first.iter().take(MOST_DEPENDANTS);
    let mut text = listed(named.map(|job| {
        let id = scene.host.short_id(&job.id);
        Some(format!("{id} {}", job.name))
    }));

    if dependants.total > MOST_DEPENDANTS {
        text += &format!(" and {} more", dependants.total - MOST_DEPENDANTS);
    }
    match dependants.total {
        0 => {}
        1 => facts.plain("Next", format!("{text} waits for it")),
        _ => facts.plain("Next", format!("{text} wait for it")),
    }
}

fn add_owner(facts: &mut Facts, scene: &Scene) {
    let job = scene.job;
    let account = (!job.account.is_empty()).then(|| format!("account {}", job.account));
    let user = (job.user != scene.host.user).then(|| format!("user {}", job.user));

    facts.plain(
        "Queue",
        listed([Some(job.queue.to_string()), account, user]),
    );
}

fn add_times(facts: &mut Facts, scene: &Scene) {
    let job = scene.job;
    let start = job.started.filter(|_| !scene.around.is_array);

    match (start, job.submitted) {
        (Some(start), Some(submitted)) if !job.state.is_waiting() => {
            let waited = units::rough(units::between(submitted, start));
            let text = format!("{}, after waiting {waited}", scene.moment(start));
            facts.plain("Started", text);
        }
        (_, Some(submitted)) => facts.plain("Submitted", scene.moment(submitted)),
        (Some(start), None) => facts.plain("Started", scene.moment(start)),
        (None, None) => {}
    }

    if let Some(deadline) = job.deadline()
        && job.state.is_started()
        && !scene.around.is_array
    {
        facts.plain("Ends", format!("by {}", scene.moment(deadline)));
    }
}

fn add_cost(canvas: &Canvas, facts: &mut Facts, scene: &Scene) {
    if scene.around.is_array {
        return;
    }
    let Some(cost) = scene.host.cost(scene.job, canvas.shared.now) else {
        return;
    };

    let so_far = format!("about {} credits", units::credits(cost.so_far));
    let at_limit = cost.at_limit.map(units::credits);
    let at_limit = at_limit.map(|most| format!("{most} at its limit"));
    facts.plain("Cost", listed([Some(so_far), at_limit]));
}

fn add_details(canvas: &Canvas, facts: &mut Facts, scene: &Scene) {
    let Some(reading) = scene.reading else {
        return;
    };

    match &reading.details {
        DetailsState::Awaited => {}
        DetailsState::Deferred => facts.add("Details", deferral(canvas), Role::Muted),
        DetailsState::Failed(why) => facts.add("Not read", why.as_str(), Role::Warning),
        DetailsState::Ready(dated) => {
            let details = &dated.details;
            facts.path("Folder", details.directory.as_deref().unwrap_or_default());

            for fact in &details.facts {
                facts.plain(fact.label, fact.value.as_str());
            }
        }
    }
}

/// Why the details have not been asked for.
pub fn deferral(canvas: &Canvas) -> String {
    format!(
        "put off by min_interval. {} asks now",
        canvas.key(Verb::Details)
    )
}
