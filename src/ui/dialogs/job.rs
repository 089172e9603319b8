//! The page of one job.

use crate::ui::{
    canvas::{Canvas, Spans},
    dialogs::pages::Sheet,
    widgets::job_table as jobs,
};
use crate::{
    config::Role,
    model::{Efficiency, HostId, Job, text, units},
    poll::JobInfo,
};
use std::sync::Arc;

fn listed(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts
        .into_iter()
        .flatten()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(", ")
}

/// What the listing knows shows at once, and the rest when it has come.
pub fn lines(
    canvas: &Canvas,
    number: HostId,
    job: &Arc<Job>,
    fetched: Option<&Result<Box<JobInfo>, String>>,
    cells: usize,
) -> Vec<Spans> {
    let (app, empty) = (canvas.app, JobInfo::default());
    let (host, job) = (&app.hosts[number], &app.current(number, job));
    let (job_info, now) = (
        fetched
            .and_then(|fetched| fetched.as_deref().ok())
            .unwrap_or(&empty),
        host.clock(app.now),
    );
    let moment = |time: Option<i64>| time.map(|time| units::moment(time, now));
    let mut sheet = Sheet::new(canvas, cells);
    let state = if job.is_over() {
        job.ending()
    } else {
        job.state.name().to_owned()
    };
    let native = Some(job.native_state.to_string())
        .filter(|native| !native.eq_ignore_ascii_case(&state))
        .map(|native| format!("the scheduler says {native}"));
    sheet.fact(
        "State",
        &listed([
            Some(state),
            (job.state.is_started() && job.has_hold()).then(|| "with a hold".to_owned()),
            native,
        ]),
        jobs::role(job.state),
    );
    if job.state.is_waiting() {
        why(&mut sheet, job, job_info);
        sheet.plain(
            "Expected",
            &moment(job.expected.filter(|&start| start > now))
                .map(|start| format!("about {start}"))
                .unwrap_or_default(),
        );
    }
    job_info
        .dependencies
        .iter()
        .for_each(|dependency| sheet.plain("Depends on", dependency));
    sheet.plain(
        "Array",
        &listed(
            job_info
                .tasks
                .iter()
                .map(|(state, count)| Some(format!("{count} {}", state.name()))),
        ),
    );
    sheet.gap();
    sheet.plain(
        "Owner",
        &listed([
            Some(job.user.to_string()),
            (!job.account.is_empty()).then(|| format!("account {}", job.account)),
            (!job.queue.is_empty()).then(|| format!("queue {}", job.queue)),
        ]),
    );
    let resources = [
        job.node_count.map(|nodes| text::count(nodes, "node")),
        job.cpus.map(|cpus| text::count(cpus, "CPU")),
        job.memory.map(units::bytes),
        Some(job.gpu_label()),
    ];
    sheet.plain(
        if job.state.is_waiting() {
            "Asks for"
        } else {
            "Given"
        },
        &listed(resources),
    );
    sheet.plain("Nodes", &job.nodes);
    let named = |name: &str, time| moment(time).map(|time| format!("{name} {time}"));
    sheet.plain(
        "Times",
        &listed([
            named("submitted", job.submitted),
            named("started", job.started),
            named("ended", job.ended),
        ]),
    );
    let left = job
        .deadline()
        .filter(|_| job.state.is_started())
        .map(|end| format!("{} left", units::duration(units::between(now, end))));
    sheet.plain(
        "Clock",
        &listed([
            job.elapsed(now)
                .map(|elapsed| format!("{} run", units::duration(elapsed))),
            job.time_limit
                .map(|limit| format!("limit {}", units::limit(limit))),
            left,
        ]),
    );
    let usage = job_info.details.usage.as_ref().or(job.usage.as_deref());
    let used = Efficiency::of(job, usage, now);
    let peak = usage.and_then(|usage| {
        Some(format!(
            "memory {}{}",
            if usage.memory_is_estimate {
                "about "
            } else {
                ""
            },
            units::bytes(usage.peak_memory?)
        ))
    });
    let peak = peak.map(|peak| {
        format!(
            "{peak}{}",
            used.memory
                .map(|share| format!(" ({})", units::percent(share)))
                .unwrap_or_default()
        )
    });
    sheet.plain(
        "Used",
        &listed([
            used.cpu
                .map(|share| format!("{} of its CPUs", units::percent(share))),
            peak,
        ]),
    );
    sheet.fact(
        "Next time",
        &used.hint(job, now).unwrap_or_default(),
        Role::Waiting,
    );
    sheet.plain(
        "GPUs",
        &listed(host.inventory.of_job(job).map(|gpu| {
            Some(format!(
                "{} {}",
                crate::ui::views::gpus::status(host, gpu, app.now),
                gpu.load()
                    .map(|load| format!("{load}%"))
                    .unwrap_or_default()
            ))
        })),
    );
    let cost = host.cost(job, app.now).map(|(so_far, most)| {
        listed([
            Some(format!(
                "an estimate: {} credits so far",
                units::credits(so_far)
            )),
            most.map(|most| format!("{} at its limit", units::credits(most))),
        ])
    });
    sheet.plain("Cost", &cost.unwrap_or_default());
    sheet.gap();
    match fetched {
        None => sheet.fact("", "Asking the scheduler…", Role::Muted),
        Some(Err(why)) => sheet.fact("Not read", why, Role::Bad),
        Some(Ok(_)) => job_info
            .details
            .facts
            .iter()
            .for_each(|(label, value)| sheet.plain(label, value)),
    }
    sheet.plain(
        "Directory",
        job_info.details.directory.as_deref().unwrap_or_default(),
    );
    if let Some(logs) = &job_info.details.logs {
        sheet.plain("Log", &logs.stdout);
        sheet.plain("Errors", logs.stderr.as_deref().unwrap_or_default());
    }
    sheet.lines
}

fn why(sheet: &mut Sheet, job: &Job, job_info: &JobInfo) {
    let sentence = match job_info.details.wait.or(job.wait) {
        Some(wait) => wait.advice(),
        None if job.reason.is_empty() => {
            "The scheduler gives no reason; it may not have looked at the job yet."
        }
        None => "",
    };
    sheet.fact("Why it waits", sentence, Role::Title);
    sheet.plain("Reason given", &job.reason);
    job_info
        .details
        .remarks
        .iter()
        .for_each(|remark| sheet.fact("", remark, Role::Muted));
    sheet.plain(
        "Place",
        &job_info
            .place
            .map(|(place, all)| format!("{place} of {all} that wait for their turn in its queue"))
            .unwrap_or_default(),
    );
}
