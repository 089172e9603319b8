//! The question before an action, with every job that it will reach and its first commands.

use crate::{
    app::{
        dialogs::confirm::{ConfirmDialog, Proposal},
        drawn::Viewport,
        messages::Remark,
    },
    config::Role,
    model::{Action, CommandLine, SelectedJob, text},
    ui::{
        area::{below, line},
        canvas::{Canvas, Spans, cut_short},
        states,
        widgets::{
            form::prose,
            popup::{self, Room},
        },
    },
};
use ratatui::layout::Rect;
use std::cmp::Reverse;

const CELLS: usize = 72;
/// More jobs than this are reached by scrolling.
const MOST_ROWS: usize = 14;
/// A longer host, id or user pushes the rest of its own line along, and no other.
const MOST_COLUMN_CELLS: usize = 24;
/// The counts by host take at most one in so many of the screen's lines.
const LINES_PER_SHARE_LINE: usize = 8;
/// The commands take the lines that the jobs leave, within these bounds.
const LEAST_COMMAND_LINES: usize = 2;
const MOST_COMMAND_LINES: usize = 6;
/// The borders, a line that says if there are more jobs, and the choices.
const FIXED_LINES: usize = 4;

/// How many of the jobs are on one host. Each task counts as a job.
struct Share<'a> {
    host: &'a str,
    jobs: u64,
}

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &ConfirmDialog) {
    let proposal = &dialog.proposal;
    let jobs = &proposal.jobs;
    let shares = shares(canvas, jobs);

    let rows = jobs.len().min(MOST_ROWS);

    let mut notes = share_lines(canvas, area, &shares);
    notes.extend(caution_lines(canvas, proposal));

    // One job stays in sight however small the screen is, as nothing can be confirmed otherwise.
    let free = usize::from(area.height).saturating_sub(FIXED_LINES + notes.len());
    let most_lines = free
        .saturating_sub(rows)
        .clamp(LEAST_COMMAND_LINES, MOST_COMMAND_LINES)
        .min(free.saturating_sub(1));
    let cells = popup::cells_within(area, CELLS);
    notes.extend(command_lines(canvas, dialog, cells, most_lines));

    // Under the jobs are a line that says if there are more, the notes, and the choices.
    let lines_under = 1 + notes.len() + 1;
    let room = Room {
        cells: CELLS,
        lines: rows + lines_under,
    };
    let inner = popup::open(canvas, area, room, &title(proposal.action, &shares));

    let height = usize::from(inner.height).saturating_sub(lines_under);
    let first = dialog.scroll.min(jobs.len().saturating_sub(height));
    let end = jobs.len().min(first + height);
    canvas.lines(inner, &job_lines(canvas, &jobs[first..end]));

    if end < jobs.len() {
        let more = canvas.text(format!("↓ {} more", jobs.len() - end), Role::Muted);
        canvas.put(line(inner, height), &more);
    }
    canvas.lines(below(inner, height + 1), &notes);

    let yes = if proposal.action == Action::Cancel {
        "yes, cancel"
    } else {
        "yes"
    };
    let choices = [
        popup::choice(canvas, "y", yes),
        popup::choice(canvas, "n", "no"),
    ];
    canvas.put(line(inner, height + 1 + notes.len()), &choices.concat());

    canvas.drawn.dialog = Viewport { first, height };
    canvas.drawn.confirm_shown = height > 0;
}

/// As many of the first commands as fit in `most_lines`, and a count of the rest.
fn command_lines(
    canvas: &Canvas,
    dialog: &ConfirmDialog,
    cells: usize,
    most_lines: usize,
) -> Vec<Spans> {
    let total = dialog.proposal.jobs.len();
    let mut lines = Vec::new();
    let mut shown = 0;

    for (command, job) in dialog.commands.iter().zip(&dialog.proposal.jobs) {
        let lines_for_count = usize::from(shown + 1 < total);
        let room = most_lines.saturating_sub(lines.len() + lines_for_count);

        let mut next = match command {
            Ok(command) => command_within(canvas, command, cells, room),
            Err(why) => {
                let refusal = Remark::bad(format!("Nothing is sent for {}: {why}", job.id));
                prose::notes(canvas, &[refusal], cells)
            }
        };
        if room == 0 || (shown > 0 && next.len() > room) {
            break;
        }

        cut_short(&mut next, room, canvas.span("…", Role::Muted));
        lines.extend(next);
        shown += 1;
    }

    if shown > 0 && shown < total {
        let rest = format!("  and likewise for {} more", total - shown);
        lines.push(canvas.text(rest, Role::Muted));
    }
    lines
}

/// A list of tasks can be very long, so no more of it is wrapped than overfills `lines`.
fn command_within(
    canvas: &Canvas,
    command: &CommandLine,
    cells: usize,
    lines: usize,
) -> Vec<Spans> {
    let start = command.as_str().chars().take(cells * (lines + 1)).collect();

    // The last cell is kept for the sign that the command is cut.
    prose::commands(canvas, &[CommandLine::new(start)], cells - 1)
}

fn host_name<'a>(canvas: &Canvas<'a>, job: &SelectedJob) -> &'a str {
    canvas.shared.hosts[job.key.host].name()
}

/// The largest share comes first.
fn shares<'a>(canvas: &Canvas<'a>, jobs: &[SelectedJob]) -> Vec<Share<'a>> {
    let share = |on_host: &[SelectedJob]| Share {
        host: host_name(canvas, &on_host[0]),
        jobs: on_host.iter().map(|job| job.tasks).sum(),
    };

    let by_host = jobs.chunk_by(|a, b| a.key.host == b.key.host);
    let mut shares: Vec<_> = by_host.map(share).collect();
    shares.sort_by_key(|share| Reverse(share.jobs));
    shares
}

fn total(shares: &[Share]) -> u64 {
    shares.iter().map(|share| share.jobs).sum()
}

fn title(action: Action, shares: &[Share]) -> String {
    let hosts = match shares {
        [only] => only.host.to_owned(),
        _ => text::count(shares.len(), "host"),
    };

    format!(
        "{} {} on {hosts}?",
        text::capitalized(&action.verb()),
        text::count(total(shares), "job"),
    )
}

/// `22 on teton, 2 on ponyo`, for as many hosts as fit. The title says it all for one host.
fn share_lines(canvas: &Canvas, area: Rect, shares: &[Share]) -> Vec<Spans> {
    if shares.len() < 2 {
        return Vec::new();
    }

    let cells = popup::cells_within(area, CELLS);
    let most_lines = (usize::from(area.height) / LINES_PER_SHARE_LINE).max(1);

    let mut lines = Vec::new();
    for named in 1..=shares.len() {
        let longer = canvas.wrapped(&share_sentence(shares, named), cells, Role::Title);
        if named > 1 && longer.len() > most_lines {
            break;
        }
        lines = longer;
    }
    lines
}

/// Names the first hosts, and sums up the others.
fn share_sentence(shares: &[Share], named: usize) -> String {
    let (named, others) = shares.split_at(named);
    let mut parts: Vec<_> = named
        .iter()
        .map(|share| format!("{} on {}", share.jobs, share.host))
        .collect();

    match others {
        [] => {}
        [last] => parts.push(format!("{} on {}", last.jobs, last.host)),
        _ => parts.push(format!("{} on {} others", total(others), others.len())),
    }
    parts.join(", ")
}

/// What the user may not expect of this action.
fn caution_lines(canvas: &Canvas, proposal: &Proposal) -> Vec<Spans> {
    let mut lines = Vec::new();

    for &(consequence, role) in consequences(proposal.action) {
        lines.push(canvas.text(consequence, role));
    }

    let hidden = proposal.jobs.iter().filter(|job| job.hidden);
    let hidden: u64 = hidden.map(|job| job.tasks).sum();
    if hidden > 0 {
        let jobs = text::count(hidden, "job");
        let caution = format!("This reaches {jobs} that the table does not show now.");
        lines.push(canvas.text(caution, Role::Warning));
    }

    let foreign = proposal
        .jobs
        .iter()
        .filter(|job| is_foreign(canvas, job))
        .count();
    if foreign > 0 {
        lines.push(canvas.text(format!("{foreign} of these are not yours."), Role::Warning));
    }

    if proposal.skipped > 0 {
        let jobs = text::count(proposal.skipped, "job");
        let caution = match proposal.action {
            Action::RequeueEnded => format!("Left alone, as completed or never started: {jobs}."),
            action => format!("Left alone, as not {}: {jobs}.", action.needs()),
        };
        lines.push(canvas.text(caution, Role::Muted));
    }
    lines
}

/// What the action does besides what its name says. Each fits on one line.
fn consequences(action: Action) -> &'static [(&'static str, Role)] {
    match action {
        Action::Requeue => &[(
            "A job starts from the beginning, and may overwrite its log.",
            Role::Warning,
        )],
        Action::RequeueEnded => &[
            (
                "A job keeps its id, arguments, environment and limits.",
                Role::Text,
            ),
            ("Its new run overwrites the log of the last.", Role::Warning),
        ],
        _ => &[],
    }
}

/// Whether `job` belongs to someone other than the user who is logged in.
fn is_foreign(canvas: &Canvas, job: &SelectedJob) -> bool {
    let about = canvas.shared.hosts[job.key.host].about.as_ref();
    about.is_some_and(|about| about.user != job.user)
}

fn job_lines(canvas: &Canvas, jobs: &[SelectedJob]) -> Vec<Spans> {
    let widest = |size: &dyn Fn(&SelectedJob) -> usize| {
        let widest = jobs.iter().map(size).max().unwrap_or(0);
        widest.min(MOST_COLUMN_CELLS)
    };
    let host_cells = widest(&|job| host_name(canvas, job).len());
    let id_cells = widest(&|job| job.id.len());
    let user_cells = widest(&|job| job.user.len());

    let mut lines = Vec::new();
    for job in jobs {
        let (extent, role) = match job.tasks {
            1 => (job.state.name().to_owned(), states::job_role(job.state)),
            tasks => (text::count(tasks, "task"), Role::Warning),
        };
        let host = host_name(canvas, job);

        lines.push(vec![
            canvas.span(format!("{host:host_cells$}  "), Role::Text),
            canvas.span(format!("{:id_cells$}  ", job.id), Role::Title),
            canvas.span(format!("{extent:9}  "), role),
            canvas.span(if job.hidden { "(hidden)  " } else { "" }, Role::Warning),
            canvas.span(format!("{:user_cells$}  ", job.user), Role::Muted),
            canvas.span(&job.name, Role::Text),
        ]);
    }
    lines
}
