//! What it takes to read a tool round which the site has wrapped a script.
//!
//! A script that runs the tool under `env -i` drops the variables that give it a format, epoch
//! times and whole ids.

use super::Slurm;
use crate::{
    model::Time,
    source::{Error, Result},
};
use bstr::ByteSlice;
use chrono::{NaiveDateTime, Timelike};
use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};

/// How Slurm writes a time when nothing tells it otherwise. It is in the host's own zone.
const DATE_FORMAT: &str = "%Y-%m-%dT%H:%M:%S";
const DATE_LENGTH: usize = "2026-01-31T23:59:59".len();

/// So many fit in one script.
const HOURS_PER_CALL: usize = 4000;

/// How many characters of unreadable output an error quotes.
const EXCERPT_LENGTH: usize = 120;

impl Slurm {
    /// `listing`, with its dates turned into epoch seconds. Its records have `width` fields, each
    /// ended by `token`. The last is a job's name, which stays whatever it looks like.
    pub(super) async fn with_epoch_times<'a>(
        &self,
        listing: &'a [u8],
        token: &str,
        width: usize,
    ) -> Result<Cow<'a, [u8]>> {
        let fields = || {
            listing.split_str(token).enumerate().map(|(place, field)| {
                let is_name = place % width == width - 1;
                (field, date(field).filter(|_| !is_name))
            })
        };

        let hours: BTreeSet<_> = fields().filter_map(|(_, date)| hour_of(date?)).collect();
        if hours.is_empty() {
            return Ok(Cow::Borrowed(listing));
        }
        let hours = self.read_epochs(&Vec::from_iter(hours)).await?;

        let epoch = |date: NaiveDateTime| {
            let into_hour = date.minute() * 60 + date.second();
            hours.get(&hour_of(date)?)?.checked_add(into_hour.into())
        };
        let converted = fields().map(|(field, date)| match date.and_then(epoch) {
            Some(time) => Cow::Owned(time.to_string().into_bytes()),
            None => Cow::Borrowed(field),
        });
        Ok(Cow::Owned(bstr::join(token, converted)))
    }

    /// When each of `hours` begins. Only the host knows the rules of its zone.
    async fn read_epochs(&self, hours: &[NaiveDateTime]) -> Result<BTreeMap<NaiveDateTime, Time>> {
        let mut epochs = BTreeMap::new();

        for hours in hours.chunks(HOURS_PER_CALL) {
            let dates: Vec<_> = hours
                .iter()
                .map(|hour| hour.format(DATE_FORMAT).to_string())
                .collect();
            let script = format!(
                r"unset TZ; printf '%s\n' {} | date -f - +%s",
                dates.join(" ")
            );
            let output = self.ask("date", &script).await?;

            let text = output.text();
            let times: Vec<Time> = text.lines().filter_map(|line| line.parse().ok()).collect();
            if times.len() != hours.len() {
                return Err(self.unreadable("date", &output.stdout));
            }
            epochs.extend(hours.iter().copied().zip(times));
        }
        Ok(epochs)
    }

    /// As [`Error::unreadable`], and shows what `tool` has `printed`. That often tells the user
    /// which script of the site has answered.
    pub(super) fn unreadable(&self, tool: &str, printed: &[u8]) -> Error {
        let error = Error::unreadable(tool, &self.info);

        let mut lines = printed.lines().map(<[u8]>::trim_ascii);
        let Some(line) = lines.find(|line| !line.is_empty()) else {
            return error;
        };

        let excerpt: String = line.chars().take(EXCERPT_LENGTH).collect();
        Error::Unparsable(format!("{error}. It printed: {excerpt}"))
    }
}

fn date(field: &[u8]) -> Option<NaiveDateTime> {
    if field.len() != DATE_LENGTH {
        return None;
    }

    NaiveDateTime::parse_from_str(field.to_str().ok()?, DATE_FORMAT).ok()
}

fn hour_of(date: NaiveDateTime) -> Option<NaiveDateTime> {
    date.date().and_hms_opt(date.hour(), 0, 0)
}
