//! An interactive job: the offered line, with what the user has typed over its values.

mod proposal;
mod template;

use super::{newest_record, read_gpu_count};
use crate::{
    app::{
        form::{Content, Form, Plan, Row},
        messages::Remark,
    },
    model::{
        Change, CommandLine, Field, Gpu, Job, JobRequest, Limits, Objection, Offer, Resources,
        Text, Time, Typed, values,
    },
    poll::{Snapshot, Start},
    source::scheduler::words,
};
use proposal::Proposal;
use std::sync::Arc;
use template::Template;

const FIELDS: [Field; 7] = [
    Field::Gpus,
    Field::Time,
    Field::Cpus,
    Field::Memory,
    Field::Queue,
    Field::Account,
    Field::Options,
];

pub struct JobDraft {
    /// `None` if the user chose a queue, where any model will do.
    gpu: Option<Gpu>,
    /// What the form begins with.
    count: u32,
    queue: Text,
    precedents: Vec<Arc<Job>>,
    limits: Limits,
    /// The limits were made from both the nodes and the queues.
    has_all_facts: bool,
}

impl JobDraft {
    pub fn on_gpu(host: &Snapshot, gpu: Gpu, queue: Option<Text>, count: u32) -> Self {
        let best = || host.best_queue(&gpu.node, count as usize).map(Text::from);
        let queue = queue.or_else(best).unwrap_or_default();

        Self::new(host, Some(gpu), queue, count)
    }

    pub fn on_queue(host: &Snapshot, queue: Text) -> Self {
        Self::new(host, None, queue, 0)
    }

    fn new(host: &Snapshot, gpu: Option<Gpu>, queue: Text, count: u32) -> Self {
        Self {
            gpu,
            count,
            queue,
            precedents: host.precedents(),
            limits: Limits::default(),
            has_all_facts: false,
        }
    }

    /// This walks the nodes, so it stops once they and the queues have been read.
    pub fn catch_up(&mut self, host: &Snapshot) {
        if self.has_all_facts {
            return;
        }

        self.limits = host.limits();
        self.has_all_facts = host.nodes.value.is_some() && host.queues.value.is_some();

        if self.gpu.is_none() {
            self.count = is_for_gpus(host, &self.queue).into();
        }
    }

    pub fn content(&self, host: &Snapshot, form: &Form<Start>, now: Time) -> Content<Start> {
        let title = format!("Interactive job on {}", host.name());
        let Some(scheduler) = host.scheduler() else {
            return Content {
                title,
                plan: Plan::Waiting("Looking for the scheduler…".to_owned()),
                ..Content::default()
            };
        };

        // A mistake in the count is reported with the plan.
        let count = form.typed(Field::Gpus).map(read_gpu_count);
        let count = count.and_then(Result::ok).unwrap_or(self.count);
        let queue = form.typed(Field::Queue).map_or(&*self.queue, str::trim);

        let chosen = self.gpu.as_ref();
        let gpu = chosen.map(|gpu| newest_record(host, gpu).unwrap_or(gpu));
        let proposal = Proposal::new(host, &self.precedents, gpu, queue, count, now);
        let template = Template::choose(host, scheduler, count, proposal.are_gpus_counted());

        let mut sheet = Sheet {
            draft: self,
            host,
            proposal,
            template,
            now,
            notes: Vec::new(),
        };
        let rows = sheet.rows();
        let plan = match sheet.settle(form, &rows) {
            Ok(start) => Plan::Ready {
                commands: vec![start.line.clone()],
                question: format!("Start this on {}?", host.name()),
                order: start,
            },
            Err(objection) => Plan::Objection(objection),
        };

        Content {
            title,
            subtitles: Vec::from_iter(chosen.map(|gpu| Remark::plain(gpu.label()))),
            rows,
            notes: sheet.notes,
            plan,
        }
    }
}

/// Whether every node of `queue` has GPUs, so that its jobs are meant to ask for one.
fn is_for_gpus(host: &Snapshot, queue: &Text) -> bool {
    let nodes = host.nodes.value.iter().flat_map(|nodes| nodes.iter());
    let mut served = nodes.filter(|node| node.queues.contains(queue)).peekable();

    served.peek().is_some() && served.all(|node| !node.gpus.is_empty())
}

/// The form as it stands after one key.
struct Sheet<'a> {
    draft: &'a JobDraft,
    host: &'a Snapshot,
    proposal: Proposal<'a>,
    template: Template<'a>,
    now: Time,
    notes: Vec<Remark>,
}

impl Sheet<'_> {
    /// A job that asks for nothing yet, on one node of the queue.
    fn blank_request(&self) -> JobRequest {
        let Proposal { queue, offer, .. } = &self.proposal;
        let model = offer.gpus.first().map(|gpus| gpus.model);

        JobRequest {
            resources: Resources {
                queue: (!queue.is_empty()).then(|| Text::from(*queue)),
                ..Resources::default()
            },
            nodes: Some(1),
            gpu_model: model.unwrap_or_default().into(),
            ..JobRequest::default()
        }
    }

    fn rows(&self) -> Vec<Row> {
        let blank = self.blank_request();
        let limits = &self.draft.limits;

        let row = |field| {
            let fixed = self.template.why_fixed(field);
            let value = match fixed {
                Some(_) => String::new(),
                None => self.proposed(field),
            };
            let row = Row::of_request(field, &blank, &blank, limits);

            Row {
                value,
                present: None,
                placeholder: placeholder(field).to_owned(),
                help: help(field).to_owned(),
                remark: row.remark.filter(|_| fixed.is_none()),
                fixed,
                ..row
            }
        };
        FIELDS.map(row).into()
    }

    fn proposed(&self, field: Field) -> String {
        let offer = &self.proposal.offer;

        let text = match field {
            Field::Gpus => (self.draft.count > 0).then(|| self.draft.count.to_string()),
            Field::Time => offer.time.map(values::time),
            Field::Cpus => offer.cores.map(|cores| cores.to_string()),
            Field::Queue => Some(self.draft.queue.to_string()),
            Field::Account => Offer::is_plain_word(offer.account).then(|| offer.account.to_owned()),
            _ => None,
        };
        text.unwrap_or_default()
    }

    /// The account is a guess, and it is what gets charged.
    fn account_note(&self) -> Option<Remark> {
        let account = self.proposal.offer.account;
        if account.is_empty() || self.template.why_fixed(Field::Account).is_some() {
            return None;
        }

        let mut precedents = self.draft.precedents.iter();
        let origin = if precedents.any(|job| job.account == account) {
            "that of a recent job of yours"
        } else {
            "the first of yours that may run there"
        };

        Some(if Offer::is_plain_word(account) {
            Remark::plain(format!("The account is {origin}."))
        } else {
            Remark::warning(format!(
                "The account \"{account}\", {origin}, needs quotes. To use it, give it under Options."
            ))
        })
    }

    /// All that the rows ask for, as a change to the blank request.
    fn read(&self, form: &Form<Start>, rows: &[Row]) -> Result<(Typed, Change), Objection> {
        let mut typed = Typed::default();

        for row in rows {
            let text = form.entries.text(row).trim();
            if let Some(why) = row.fixed.as_ref().filter(|_| !text.is_empty()) {
                return Err(Objection::to(row.field, why));
            }
            typed.set(row.field, text);
        }

        // Limits do not judge a queue that the request has already.
        let limits = &self.draft.limits;
        let entrance = Typed::default().with(Field::Queue, self.proposal.offer.queue);
        limits.settle(&entrance, &JobRequest::default())?;

        // The proposed CPUs follow the GPUs, and must not take the blame for too many of those.
        let blank = self.blank_request();
        let gpus = Typed::default().with(Field::Gpus, typed.get(Field::Gpus).unwrap_or_default());
        limits.settle(&gpus, &blank)?;

        let change = limits.settle(&typed, &blank)?;
        Ok((typed, change))
    }

    fn settle(&mut self, form: &Form<Start>, rows: &[Row]) -> Result<Start, Objection> {
        self.notes.extend(self.template.note());
        if form.typed(Field::Account).is_none() {
            self.notes.extend(self.account_note());
        }

        let (typed, change) = self.read(form, rows)?;
        let wanted = &change.resources;

        let options = read_options(typed.get(Field::Options).unwrap_or_default())?;

        let warnings = self.draft.limits.warnings(&self.blank_request(), &change);
        self.notes.extend(warnings.into_iter().map(Remark::from));
        self.notes
            .extend(self.proposal.place(self.host, wanted, self.now));

        let offer = Offer {
            account: wanted.account.as_deref().unwrap_or_default(),
            cores: wanted.cpus,
            memory: wanted.memory,
            time: wanted.time,
            options: &options,
            ..self.proposal.offer.clone()
        };
        check_word(Field::Queue, offer.queue)?;
        check_word(Field::Account, offer.account)?;

        let node = self.proposal.node.map(|node| node.name.clone());
        Ok(Start {
            line: CommandLine::new(offer.fill(self.template.text)),
            is_scheduled: true,
            node: node.unwrap_or_else(|| self.host.name().into()),
            gpus: offer.gpus.iter().map(|gpus| gpus.count).sum(),
        })
    }
}

/// Gives them quoted for the shell.
fn read_options(text: &str) -> Result<String, Objection> {
    let objection = |why| Objection::to(Field::Options, why);
    let options = values::split_words(text).map_err(objection)?;

    // The tool would take any other word for the program to run.
    if options.first().is_some_and(|first| !first.starts_with('-')) {
        return Err(objection(
            "begin with an option, which starts with -".to_owned(),
        ));
    }
    Ok(words::join(options))
}

/// The line would go without a name that needs quotes, and so ask for something else.
fn check_word(field: Field, name: &str) -> Result<(), Objection> {
    if name.is_empty() || Offer::is_plain_word(name) {
        return Ok(());
    }

    let why = "write one name, of letters, digits and ._-+@/. Give any other under Options";
    Err(Objection::to(field, why))
}

fn placeholder(field: Field) -> &'static str {
    match field {
        Field::Gpus | Field::Options => "none",
        _ => "site's default",
    }
}

/// A new job has no present value to add to, and only one node.
fn help(field: Field) -> &'static str {
    match field {
        Field::Time => "The time limit, such as 90m, 4h or 1-12:00:00",
        Field::Memory => "The memory, such as 500M or 32G",
        Field::Cpus => "The number of CPUs",
        Field::Gpus => "The number of GPUs, all on one node",
        _ => field.help(),
    }
}
