//! The page of one job. What the listing knows shows at once, and the rest when it has come.

use crate::{
    app::dialogs::{Fetched, job::JobPage},
    config::Role,
    model::{Details, Efficiency, Job, JobUsage, Time, text, units},
    poll::{JobInfo, Snapshot},
    ui::{
        canvas::{Canvas, Spans},
        states,
        widgets::{
            advice,
            job_use::{self, JobUse},
            page::{self, Page},
            sheet::{Sheet, listed},
        },
    },
};
use ratatui::layout::Rect;

const NO_REASON: &str = "The scheduler gives no reason; it may not have looked at the job yet.";

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &JobPage) {
    let host = &canvas.shared.hosts[dialog.host];
    let latest = canvas.shared.newest_record(dialog.host, &dialog.job);
    let cells = page::cells_within(area);

    let page = Page {
        title: &title(&dialog.job, host.name(), dialog.is_array),
        lines: lines(canvas, host, &latest, &dialog.info, cells),
        cells,
    };
    page.draw(canvas, area, dialog.scroll);
}

fn title(job: &Job, host: &str, is_array: bool) -> String {
    let Job { id, name, .. } = job;
    match &job.array {
        Some(array) if is_array => {
            format!("{} {name} on {host}: an array, shown by {id}", array.id)
        }
        _ => format!("{id} {name} on {host}"),
    }
}

fn lines(
    canvas: &Canvas,
    host: &Snapshot,
    job: &Job,
    answer: &Fetched<Box<JobInfo>>,
    cells: usize,
) -> Vec<Spans> {
    let our_now = canvas.shared.now;
    let now = host.clock(our_now);
    let info = match answer {
        Fetched::Ready(info) => info,
        _ => &JobInfo::default(),
    };
    let mut sheet = Sheet::new(canvas, cells);

    add_state(&mut sheet, job);
    if job.state.is_waiting() {
        add_why(canvas, &mut sheet, host, job, info);
        add_outlook(&mut sheet, job, info, now);
    }
    add_relatives(&mut sheet, info);
    sheet.gap();

    add_owner(&mut sheet, job);
    add_resources(&mut sheet, job);
    add_times(&mut sheet, job, now);
    match JobUse::of(host, job, our_now) {
        Some(used) => add_live_use(&mut sheet, &used),
        None => add_usage(canvas, &mut sheet, host, job, now),
    }
    if let Some(why) = job_use::why_unread(host, job) {
        sheet.fact("Use not read", why, Role::Muted);
    }
    add_gpus(&mut sheet, host, job, our_now);
    add_cost(&mut sheet, host, job, our_now);
    sheet.gap();

    match answer {
        Fetched::Awaited => sheet.fact("", "Asking the scheduler…", Role::Muted),
        Fetched::Failed(why) => sheet.fact("Not read", why, Role::Bad),
        Fetched::Ready(info) => add_details(&mut sheet, &info.details),
    }
    sheet.lines
}

fn add_state(sheet: &mut Sheet, job: &Job) {
    let state = if job.is_over() {
        job.ending()
    } else {
        job.state.name().to_owned()
    };
    let runs_with_hold = job.state.is_started() && job.has_hold();
    let has_other_name = !job.native_state.eq_ignore_ascii_case(&state);

    let parts = [
        Some(state),
        runs_with_hold.then(|| "with a hold".to_owned()),
        has_other_name.then(|| format!("the scheduler says {}", job.native_state)),
    ];
    sheet.fact("State", &listed(parts), states::job_role(job.state));
}

fn add_why(canvas: &Canvas, sheet: &mut Sheet, host: &Snapshot, job: &Job, info: &JobInfo) {
    let why = match info.details.wait.or(job.wait) {
        Some(wait) => &advice::words(canvas, host, job, wait.advice()),
        None if job.reason.is_empty() && info.details.remarks.is_empty() => NO_REASON,
        None => "",
    };
    sheet.fact("Why it waits", why, Role::Title);
    sheet.plain("Reason given", &job.reason);
    for remark in &info.details.remarks {
        sheet.fact("", remark, Role::Muted);
    }
}

fn add_outlook(sheet: &mut Sheet, job: &Job, info: &JobInfo, now: Time) {
    if let Some(place) = info.place {
        let text = format!(
            "{} of {} that wait for their turn in its queue",
            place.position, place.competing
        );
        sheet.plain("Place", &text);
    }
    if let Some(start) = job.expected.filter(|&start| start > now) {
        sheet.plain("Expected", &format!("about {}", units::moment(start, now)));
    }
}

/// The jobs that it depends on, and the other tasks of its array.
fn add_relatives(sheet: &mut Sheet, info: &JobInfo) {
    for dependency in &info.dependencies {
        sheet.plain("Depends on", dependency);
    }

    let tasks = info.tasks.iter();
    let counts = tasks.map(|(state, count)| Some(format!("{count} {}", state.name())));
    sheet.plain("Array", &listed(counts));
}

fn add_owner(sheet: &mut Sheet, job: &Job) {
    let named = |name: &str, value: &str| (!value.is_empty()).then(|| format!("{name} {value}"));
    let parts = [
        Some(job.user.to_string()),
        named("account", &job.account),
        named("queue", &job.queue),
    ];
    sheet.plain("Owner", &listed(parts));
}

fn add_resources(sheet: &mut Sheet, job: &Job) {
    let label = if job.state.is_waiting() {
        "Asks for"
    } else {
        "Given"
    };
    let resources = [
        job.node_count.map(|nodes| text::count(nodes, "node")),
        job.cpus.map(|cpus| text::count(cpus, "CPU")),
        job.memory.map(units::bytes),
        Some(job.gpu_label()),
    ];
    sheet.plain(label, &listed(resources));
    sheet.plain("Nodes", &job.nodes);
}

fn add_times(sheet: &mut Sheet, job: &Job, now: Time) {
    let named =
        |name: &str, time: Option<Time>| Some(format!("{name} {}", units::moment(time?, now)));
    let times = [
        named("submitted", job.submitted),
        named("started", job.started),
        named("ended", job.ended),
    ];
    sheet.plain("Times", &listed(times));

    let run = job.elapsed(now).map(units::duration);
    let limit = job.time_limit.map(units::limit);
    let left = match job.time_left(now) {
        Some(left) if job.state.is_started() => Some(units::duration(left)),
        _ => None,
    };
    let clock = [
        run.map(|run| format!("{run} run")),
        limit.map(|limit| format!("limit {limit}")),
        left.map(|left| format!("{left} left")),
    ];
    sheet.plain("Clock", &listed(clock));
}

fn add_live_use(sheet: &mut Sheet, used: &JobUse) {
    let role = |warning: &Option<String>| match warning {
        Some(_) => Role::Warning,
        None => Role::Text,
    };

    let idle = used.idle_warning();
    let cpus = Some(format!("{} busy", used.cpu_figure()));
    sheet.fact("CPUs", &listed([cpus, idle.clone()]), role(&idle));

    let warning = used.memory_warning();
    let memory = [Some(used.memory_figure()), warning.clone(), used.forecast()];
    sheet.fact("Memory", &listed(memory), role(&warning));

    sheet.plain("Fullest node", &used.fullest_node().unwrap_or_default());
    sheet.plain("Peak", &used.peak().unwrap_or_default());
    sheet.plain("Read from", &used.source());
    sheet.fact("", used.caveat().unwrap_or_default(), Role::Muted);
}

/// What the listing or accounting has of the whole run.
fn add_usage(canvas: &Canvas, sheet: &mut Sheet, host: &Snapshot, job: &Job, now: Time) {
    let usage = job.usage.as_deref();
    let efficiency = Efficiency::of(job, usage, now);

    let cpus = efficiency
        .cpu
        .map(|share| format!("{} of its CPUs", units::percent(share)));
    let memory = usage.and_then(|usage| peak_memory(usage, efficiency.memory));
    sheet.plain("Used", &listed([cpus, memory]));

    if let Some(hint) = advice::next_time(canvas, host, job, efficiency, now) {
        sheet.fact("Next time", &hint, Role::Waiting);
    }
}

/// `share` is the peak's share of what the job was given.
fn peak_memory(usage: &JobUsage, share: Option<f64>) -> Option<String> {
    let about = if usage.memory_is_estimate {
        "about "
    } else {
        ""
    };
    let mut text = format!("memory {about}{}", units::bytes(usage.peak_memory?));
    if let Some(share) = share {
        text += &format!(" ({})", units::percent(share));
    }
    Some(text)
}

fn add_gpus(sheet: &mut Sheet, host: &Snapshot, job: &Job, our_now: Time) {
    let gpus = host.inventory.of_job(job).map(|gpu| {
        let status = states::gpu_status(host, gpu, our_now);
        let load = gpu.load().map(|load| format!("{load}%"));
        Some(format!("{status} {}", load.unwrap_or_default()))
    });
    sheet.plain("GPUs", &listed(gpus));
}

fn add_cost(sheet: &mut Sheet, host: &Snapshot, job: &Job, our_now: Time) {
    let Some(cost) = host.cost(job, our_now) else {
        return;
    };

    let mut text = format!(
        "an estimate: {} credits so far",
        units::credits(cost.so_far)
    );
    if let Some(most) = cost.at_limit {
        text += &format!(", {} at its limit", units::credits(most));
    }
    sheet.plain("Cost", &text);
}

fn add_details(sheet: &mut Sheet, details: &Details) {
    for fact in &details.facts {
        sheet.plain(fact.label, &fact.value);
    }

    sheet.plain(
        "Directory",
        details.directory.as_deref().unwrap_or_default(),
    );
    if let Some(logs) = &details.logs {
        let guess = if logs.is_guess { " (a guess)" } else { "" };
        sheet.plain("Log", &format!("{}{guess}", logs.stdout));
        sheet.plain("Errors", logs.stderr.as_deref().unwrap_or_default());
    }
}
