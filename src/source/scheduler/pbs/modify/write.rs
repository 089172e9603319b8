//! The commands that change a waiting job.

use crate::{
    model::{Change, CommandLine, Field, ModifyCommands, Objection, Resources, TaskSet, Text},
    source::scheduler::{
        pbs::request::{NO_THROTTLE, Request},
        words,
    },
};

#[derive(Debug)]
pub struct ModifyWriter {
    pub request: Request,
    /// What `qalter` is given.
    pub id: Text,
    /// The waiting tasks of a TORQUE array that has begun. The others are to be left alone.
    pub tasks: Option<TaskSet>,
    /// What `qmove` is given. TORQUE moves an array without its tasks.
    pub to_move: Vec<Text>,
    /// Those of them that the user has not held.
    pub unheld: Vec<Text>,
    pub slot_holds: Option<SlotHolds>,
}

/// What the holds on a TORQUE array's tasks tell.
#[derive(Debug, Clone, Copy)]
pub struct SlotHolds {
    pub throttle: u32,
    pub live_tasks: u32,
    pub has_ended_tasks: bool,
}

impl ModifyCommands for ModifyWriter {
    fn commands(&self, change: &Change) -> Result<Vec<CommandLine>, Objection> {
        let wanted = &change.resources;

        // Each queue checks the request against its limits. So what falls is set in the old
        // queue, and what rises in the new one.
        let first = match wanted.queue {
            Some(_) => self.falling(wanted),
            None => wanted.clone(),
        };
        let at_start = self.request.resource_list(&Resources::default())?;
        let at_move = self.request.resource_list(&first)?;
        let at_end = self.request.resource_list(wanted)?;

        let mut options = self.name_and_account(change)?;
        options.extend(resource_options(&at_start, &at_move));

        let mut lines = Vec::from_iter(self.qalter(options));
        if let Some(queue) = &wanted.queue {
            let afterwards = self.qalter(resource_options(&at_move, &at_end));
            lines.extend(self.moving(queue, afterwards)?);
        }
        if let Some(throttle) = change.throttle {
            lines.push(self.throttling(throttle)?);
        }
        Ok(lines)
    }

    fn memory_with(&self, cpus: u32) -> Option<u64> {
        self.request.amounts.memory_with(cpus)
    }
}

impl ModifyWriter {
    /// Those of `wanted` that are less than the job has.
    fn falling(&self, wanted: &Resources) -> Resources {
        let present = &self.request.shown.resources;

        Resources {
            time: wanted.time.filter(|&time| Some(time) < present.time),
            memory: wanted.memory.filter(|&size| Some(size) < present.memory),
            cpus: wanted.cpus.filter(|&cpus| Some(cpus) < present.cpus),
            gpus: wanted.gpus.filter(|&gpus| Some(gpus) < present.gpus),
            ..Resources::default()
        }
    }

    fn name_and_account(&self, change: &Change) -> Result<Vec<String>, Objection> {
        let mut options = Vec::new();

        if let Some(name) = &change.name {
            self.request.check_name(name)?;
            options.extend(["-N".to_owned(), name.clone()]);
        }
        if let Some(account) = &change.resources.account {
            options.extend([self.request.account_option.to_owned(), account.to_string()]);
        }
        Ok(options)
    }

    /// `None` if there is nothing to set.
    fn qalter(&self, mut options: Vec<String>) -> Option<CommandLine> {
        if options.is_empty() {
            return None;
        }

        if let Some(tasks) = &self.tasks {
            options.extend(["-t".to_owned(), tasks.to_string()]);
        }
        Some(line(
            &format!("qalter {}", words::join(options)),
            [&self.id],
        ))
    }

    /// If a command must follow the move, the job is held until then. It could otherwise start in
    /// the new queue with its old request.
    fn moving(
        &self,
        queue: &str,
        afterwards: Option<CommandLine>,
    ) -> Result<Vec<CommandLine>, Objection> {
        if queue.starts_with('-') {
            return Err(Objection::to(Field::Queue, "no queue's name starts with -"));
        }
        let needs_hold = afterwards.is_some() && !self.unheld.is_empty();

        let mut lines = vec![line(&words::join(["qmove", queue]), &self.to_move)];
        lines.extend(afterwards);
        if needs_hold {
            lines.insert(0, line("qhold", &self.unheld));
            lines.push(line("qrls", &self.unheld));
        }
        Ok(lines)
    }

    fn throttling(&self, throttle: u32) -> Result<CommandLine, Objection> {
        let option = match self.slot_holds {
            Some(holds) => {
                holds.check(throttle)?;
                format!("-t %{throttle}")
            }
            None if throttle == 0 => format!("-W max_run_subjobs={NO_THROTTLE}"),
            None => format!("-W max_run_subjobs={throttle}"),
        };

        Ok(line(&format!("qalter {option}"), [&self.id]))
    }
}

impl SlotHolds {
    /// TORQUE holds or frees as many tasks as the throttle changes by, starting with the first task
    /// in whatever state. A limit of 0 holds them all.
    fn check(self, throttle: u32) -> Result<(), Objection> {
        let reason = if throttle == 0 || throttle >= self.live_tasks {
            format!(
                "TORQUE shows it only while it holds a task back, so give 1 to {}",
                self.live_tasks - 1
            )
        } else if throttle < self.throttle && self.has_ended_tasks {
            "TORQUE holds the wrong tasks if it is lowered after some have ended".to_owned()
        } else {
            return Ok(());
        };

        Err(Objection::to(Field::Throttle, reason))
    }
}

/// `qalter` keeps the resources that it is not given.
fn resource_options(before: &[String], after: &[String]) -> Vec<String> {
    let changed = after.iter().filter(|request| !before.contains(request));

    changed
        .flat_map(|request| ["-l".to_owned(), request.clone()])
        .collect()
}

fn line<'a>(command: &str, ids: impl IntoIterator<Item = &'a Text>) -> CommandLine {
    CommandLine::new(format!("{command} {}", words::join(ids)))
}
