//! What the user has typed into a form or given as flags, and the change that it means.

use super::{Change, Field, JobRequest, Objection, Text, text, values};
use std::collections::BTreeMap;

/// The text of each field that the user has given.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Typed(BTreeMap<Field, String>);

impl Typed {
    pub fn set(&mut self, field: Field, text: impl Into<String>) {
        self.0.insert(field, text.into());
    }

    pub fn with(mut self, field: Field, text: impl Into<String>) -> Self {
        self.set(field, text);
        self
    }

    pub fn get(&self, field: Field) -> Option<&str> {
        self.0.get(&field).map(String::as_str)
    }

    /// As [`Self::get`], but a blank field counts as not given.
    pub(super) fn filled(&self, field: Field) -> Option<&str> {
        self.get(field).filter(|text| !text.trim().is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What it changes of `present`. A field that is blank, or means the present value, is left out.
    pub fn change(&self, present: &JobRequest) -> Result<Change, Objection> {
        let mut change = Change::default();

        for field in Field::MODIFIABLE {
            let Some(text) = self.filled(field) else {
                continue;
            };
            if text == present.text(field) {
                continue;
            }

            let reading = read_into(&mut change, field, text, present);
            if let Some(why) = present.why_fixed(field)
                && (reading.is_err() || change.touches(field))
            {
                return Err(Objection::to(field, why));
            }
            reading.map_err(|why| Objection::to(field, why))?;
        }
        Ok(change)
    }
}

fn read_into(
    change: &mut Change,
    field: Field,
    text: &str,
    present: &JobRequest,
) -> Result<(), String> {
    let old = &present.resources;
    let new = &mut change.resources;

    match field {
        Field::Time => new.time = if_other(values::read_time(text, old.time)?, &old.time),
        Field::Memory => {
            let shown = old
                .memory
                .and_then(|bytes| bytes.checked_next_multiple_of(values::MIB));
            new.memory = if_other(values::read_memory(text, old.memory)?, &shown);
        }
        Field::Cpus => new.cpus = if_other(values::read_count(text, old.cpus, 1)?, &old.cpus),
        Field::Gpus => {
            // A job that names no GPUs has none.
            let gpus = old.gpus.or(Some(0));
            new.gpus = if_other(values::read_count(text, gpus, 0)?, &gpus);
        }
        Field::Queue => new.queue = if_other(read_word(text)?, &old.queue),
        Field::Account => new.account = if_other(read_word(text)?, &old.account),
        Field::Name => change.name = Some(read_name(text)?),
        Field::Throttle => {
            change.throttle = if_other(read_throttle(text, present.throttle)?, &present.throttle);
        }
        Field::Tasks | Field::Script | Field::Arguments | Field::Options | Field::Directory => {}
    }
    Ok(())
}

fn if_other<T: PartialEq>(new: T, old: &Option<T>) -> Option<T> {
    (Some(&new) != old.as_ref()).then_some(new)
}

/// The name of a queue or an account.
fn read_word(text: &str) -> Result<Text, String> {
    let word = text.trim();
    let is_out_of_place = |c: char| c.is_whitespace() || text::is_unsafe(c);
    let has_empty_name = word.split(',').any(str::is_empty);

    if word.starts_with('-') || word.contains(is_out_of_place) || has_empty_name {
        return Err("write one name, with no spaces and no - at its start".to_owned());
    }
    Ok(word.into())
}

fn read_name(text: &str) -> Result<String, String> {
    if text.contains('\0') {
        return Err("it cannot hold a NUL character".to_owned());
    }
    Ok(text.to_owned())
}

fn read_throttle(text: &str, present: Option<u32>) -> Result<u32, String> {
    let Some(present) = present else {
        return Err("only an array has one".to_owned());
    };
    if text.trim().eq_ignore_ascii_case(JobRequest::NO_THROTTLE) {
        return Ok(0);
    }

    let limit = (present > 0).then_some(present);
    values::read_count(text, limit, 0)
}
