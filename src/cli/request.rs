//! The flags that say what a job asks for, and the printing of the commands that they come to.

use crate::model::{CommandLine, Field, JobRequest, Resources, Typed, text};
use clap::Args;
use std::io::{self, Write};

#[derive(Debug, Args)]
pub struct RequestArgs {
    /// The time limit, such as 90m, 2d or 1-12:00:00; or +1h or 2x
    #[arg(long, value_name = "TIME", value_parser = value_of(Field::Time))]
    time: Option<String>,
    /// The memory on each node, such as 32G; or +4G or 2x
    #[arg(long, value_name = "SIZE", value_parser = value_of(Field::Memory))]
    memory: Option<String>,
    /// The CPUs, over all nodes
    #[arg(long, value_name = "N", value_parser = value_of(Field::Cpus))]
    cpus: Option<String>,
    /// The GPUs, over all nodes
    #[arg(long, value_name = "N", value_parser = value_of(Field::Gpus))]
    gpus: Option<String>,
    /// The partition or queue
    #[arg(long, value_name = "NAME", value_parser = value_of(Field::Queue))]
    queue: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME", value_parser = value_of(Field::Account))]
    account: Option<String>,
}

impl RequestArgs {
    pub fn typed(&self) -> Typed {
        let flags = [
            (Field::Time, &self.time),
            (Field::Memory, &self.memory),
            (Field::Cpus, &self.cpus),
            (Field::Gpus, &self.gpus),
            (Field::Queue, &self.queue),
            (Field::Account, &self.account),
        ];

        let mut typed = Typed::default();
        for (field, text) in flags {
            if let Some(text) = text {
                typed.set(field, text);
            }
        }
        typed
    }
}

/// A parser that refuses what could be no job's value for `field`, before any host is asked.
pub fn value_of(field: Field) -> impl Fn(&str) -> Result<String, String> + Clone {
    move |text| {
        // A form takes a blank for no change. Here it is more likely a variable that was not set.
        if text.trim().is_empty() {
            return Err("it is empty".to_owned());
        }

        let typed = Typed::default().with(field, text);
        match typed.change(&ordinary_request()) {
            Ok(_) => Ok(text.to_owned()),
            Err(objection) => Err(objection.reason),
        }
    }
}

/// Something for `+1h` and `2x` to count from.
fn ordinary_request() -> JobRequest {
    JobRequest {
        resources: Resources {
            time: Some(3600),
            memory: Some(1 << 30),
            cpus: Some(1),
            gpus: Some(1),
            ..Resources::default()
        },
        throttle: Some(1),
        ..JobRequest::default()
    }
}

/// Newlines and tabs stay, so that what is printed can be run.
pub fn print_commands<'a>(
    out: &mut impl Write,
    lines: impl IntoIterator<Item = &'a CommandLine>,
) -> io::Result<()> {
    let is_withheld = |c: char| text::is_unsafe(c) && !matches!(c, '\n' | '\t');

    for line in lines {
        writeln!(out, "{}", line.as_str().replace(is_withheld, "\u{fffd}"))?;
    }
    Ok(())
}
