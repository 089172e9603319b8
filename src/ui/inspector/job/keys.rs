//! The keys that apply to the inspected job, on the lower border of its box.

use super::scene::Scene;
use crate::{
    app::{
        drawn::Zone,
        handler::{Hint, hint},
        shared::may_do,
    },
    config::{Role, Verb},
    model::{Action, Job},
    ui::{
        area::{left, lower_border, right_of},
        canvas::{Canvas, width},
    },
};
use ratatui::layout::Rect;

/// The most useful first. Each action is named only for a job that it could change.
const HINTS: [Hint; 15] = [
    hint(Verb::Resubmit, "run again"),
    hint(Verb::EnterJob, "shell"),
    hint(Verb::Forward, "forward"),
    hint(Verb::Log, "log"),
    hint(Verb::Release, "release"),
    hint(Verb::ClearError, "clear error"),
    hint(Verb::Cancel, "cancel"),
    hint(Verb::Modify, "modify"),
    hint(Verb::Hold, "hold"),
    hint(Verb::TimeLimit, "time limit"),
    hint(Verb::Requeue, "requeue"),
    hint(Verb::Shell, "shell on host"),
    hint(Verb::Script, "script"),
    hint(Verb::Signal, "signal"),
    hint(Verb::CopyId, "copy id"),
];

/// `inner` is the room inside the box. Each key can be clicked.
pub fn draw(canvas: &mut Canvas, inner: Rect, scene: &Scene) {
    let app = canvas.app;
    if !scene.has_focus || !app.dialogs.is_empty() || app.input_line.is_some() {
        return;
    }

    let mut rest = lower_border(inner);
    for Hint { verb, label } in HINTS {
        if !applies(canvas, scene, verb) {
            continue;
        }

        let spans = [
            canvas.span(format!(" {}", canvas.key(verb)), Role::Accent),
            canvas.span(format!(" {label} "), Role::Muted),
        ];
        let cells = width(&spans);
        if cells > usize::from(rest.width) {
            return;
        }

        canvas.put_over(rest, &spans);
        let zone = (left(rest, cells), Zone::Verb(verb));
        canvas.drawn.zones.push(zone);
        rest = right_of(rest, cells);
    }
}

fn applies(canvas: &Canvas, scene: &Scene, verb: Verb) -> bool {
    if !canvas.shared.offers(verb) {
        return false;
    }

    match verb.action() {
        Some(action) => [Some(action), action.fallback()]
            .into_iter()
            .flatten()
            .any(|action| could_change(canvas, scene, action)),
        None if verb == Verb::Log => !scene.job.state.is_waiting(),
        None if matches!(verb, Verb::EnterJob | Verb::Forward) => {
            !scene.around.is_array && canvas.shared.can_enter(scene.around.host, scene.job)
        }
        None if verb == Verb::Resubmit => {
            let around = scene.around;
            canvas
                .shared
                .suggests_rerun(around.host, scene.job, around.is_array)
        }
        None => true,
    }
}

fn could_change(canvas: &Canvas, scene: &Scene, action: Action) -> bool {
    if scene.job.user != scene.host.user || !may_do(scene.host, action) {
        return false;
    }
    if scene.around.is_in_history {
        return action == Action::RequeueEnded && scene.around.can_return;
    }

    // An action would go to the marked jobs, and not to this one.
    if !canvas.app.views.jobs.marks.is_empty() {
        return false;
    }

    let waiting_tasks: Option<&Job> = match &scene.around.array {
        Some(array) if scene.around.is_array => array.waiting.as_deref(),
        _ => None,
    };
    action.applies_to(scene.job) || waiting_tasks.is_some_and(|tasks| action.applies_to(tasks))
}
