//! An array: how far it has come, when it should end, and why its tasks failed.

use super::{facts, job_list::JobList, scene::Scene, sheet::Facts, usage, waiting};
use crate::{
    app::inspector::{ArraySummary, Failure},
    config::Role,
    model::{Remedy, text, units},
    ui::{
        canvas::{Canvas, Spans},
        inspector::Panel,
        widgets::{advice, sheet::listed},
    },
};

/// `40 tasks: 12 done, 6 failed, 3 running, 19 waiting`.
pub fn counts(array: &ArraySummary) -> String {
    let counts = array.counts;
    let counted = |count: u64, what: &str| (count > 0).then(|| format!("{count} {what}"));
    let parts = listed([
        counted(counts.completed, "done"),
        counted(counts.failed, "failed"),
        counted(counts.cancelled, "cancelled"),
        counted(counts.unknown, "unknown"),
        counted(counts.running, "running"),
        counted(counts.waiting, "waiting"),
    ]);

    let known = if array.may_lack_tasks { " known" } else { "" };
    format!("{}{known}: {parts}", text::count(counts.total(), "task"))
}

pub fn add_facts(canvas: &Canvas, facts: &mut Facts, scene: &Scene) {
    let Some(array) = &scene.around.array else {
        return;
    };

    let (ended, total) = (array.counts.ended(), array.counts.total());
    if total > 0 && !array.may_lack_tasks {
        let share = ended as f64 / total as f64;
        facts.meter("Ended", share, format!("{ended} of {total}"), Role::Good);
    }

    facts.add("Failed", array.failure_summary.as_str(), Role::Bad);
    if array.counts.failed > 0
        && let Some(key) = advice::key(canvas, scene.host, scene.job, Remedy::Resubmit)
    {
        facts.add("", format!("{key} runs those again"), Role::Muted);
    }

    facts.plain("Ends", end(scene, array).unwrap_or_default());
    if let Some(usual) = array.usual_run_time {
        facts.plain("A task", format!("took about {}", units::duration(usual)));
    }

    if scene.job.state.is_waiting() {
        facts.plain("Waits", scene.job.situation());
        waiting::add_outlook(canvas, facts, scene);
    } else if let Some(tasks) = &array.waiting {
        facts.plain("The rest", tasks.situation());
    }
    facts::add_resources(facts, "Each asks", scene.job);
    usage::add_one_task(canvas, facts, scene);
}

/// When it should end, and what that guess rests on.
pub fn end(scene: &Scene, array: &ArraySummary) -> Option<String> {
    // Tasks that died at once, say, tell nothing of those that still run.
    if let Some(usual) = array.usual_run_time
        && !array.tasks_outlast(usual, scene.now)
    {
        let end = array.end_if_tasks_take(usual, scene.now)?;
        let wait = units::rough(units::between(scene.now, end));

        return Some(format!(
            "about {}, in {wait}, at this pace",
            scene.moment(end)
        ));
    }

    let end = array.end_if_tasks_take(scene.job.time_limit?, scene.now)?;
    Some(format!(
        "about {}, if each task takes its limit",
        scene.moment(end)
    ))
}

/// Each cause, over the tasks that it ended.
pub fn failures<'a>(canvas: &Canvas, scene: &'a Scene) -> Option<Panel<'a>> {
    let array = scene.around.array.as_ref()?;
    let most = array.failures.iter().map(|failure| failure.count).max()?;
    let digits = most.to_string().len();

    let line = |failure: &Failure| -> Spans {
        let noun = if failure.count == 1 { "task" } else { "tasks" };
        vec![
            canvas.span(format!("✗ {:>digits$}×  ", failure.count), Role::Bad),
            canvas.span(&failure.cause, Role::Text),
            canvas.span(format!("  {noun} {}", failure.tasks), Role::Muted),
        ]
    };
    let lines = array.failures.iter().map(line).collect();

    Some(Panel::of_lines("Failures", Vec::new(), lines).width(44, 2))
}

pub fn running_tasks<'a>(scene: &'a Scene) -> Option<Panel<'a>> {
    let list = JobList {
        jobs: &scene.around.array.as_ref()?.running,
        servers: &scene.host.servers,
        own: None,
        note: Box::new(|task| {
            let ran = task.elapsed(scene.now).map(units::duration);
            (listed([ran, Some(task.nodes.to_string())]), Role::Text)
        }),
    };

    list.into_panel("Running tasks".to_owned(), Vec::new())
}
