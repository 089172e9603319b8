//! The values of a request, as the user types them. What is shown here reads back the same.

mod words;

pub use words::{join_words, split_words};

use super::units::{self, DAY, HOUR, MINUTE, digits};

pub(super) const MIB: u64 = 1 << 20;

/// Schedulers keep a limit in a signed 32-bit number.
const LONGEST_TIME: u64 = i32::MAX as u64;
/// More than any node has, and far from overflowing any scheduler's count of bytes.
const MOST_MEMORY: u64 = 1 << 50;
/// Schedulers keep their counts in 32 bits, and give the highest numbers other meanings.
const HIGHEST_COUNT: u64 = 10_000_000;

const TIME_FORMS: &str = "write it like 90m, 12h, 2d or 1-12:00:00";
const MEMORY_FORMS: &str = "write it with a unit, like 500M or 32G";
const COUNT_FORMS: &str = "write a whole number, like 8";

/// How to write a value. `step` and `2x` are offered only if there is a value to count from.
fn advice(forms: &str, step: &str, has_present: bool) -> String {
    if has_present {
        format!("{forms}, or as {step} or 2x")
    } else {
        forms.to_owned()
    }
}

/// In seconds. `+1h` and `2x` count from `present`.
pub fn read_time(text: &str, present: Option<u64>) -> Result<u64, String> {
    let seconds = Amount::read(text, parse_time)
        .ok_or_else(|| advice(TIME_FORMS, "+1h", present.is_some()))?;

    match seconds.resolve(present)? {
        0 => Err("it must be more than 0".to_owned()),
        seconds @ ..=LONGEST_TIME => Ok(seconds),
        _ => Err("no scheduler takes so long a limit".to_owned()),
    }
}

/// In bytes, rounded up to whole mebibytes. `+4G` and `2x` count from `present`.
pub fn read_memory(text: &str, present: Option<u64>) -> Result<u64, String> {
    let bytes = Amount::read(text, parse_memory)
        .ok_or_else(|| advice(MEMORY_FORMS, "+4G", present.is_some()))?;

    match bytes.resolve(present)? {
        ..MIB => Err("it must be at least 1M".to_owned()),
        bytes @ ..=MOST_MEMORY => Ok(bytes.next_multiple_of(MIB)),
        _ => Err("no node has so much".to_owned()),
    }
}

/// A number of things, no fewer than `least`. `+2` and `2x` count from `present`.
pub(super) fn read_count(text: &str, present: Option<u32>, least: u32) -> Result<u32, String> {
    let count =
        Amount::read(text, digits).ok_or_else(|| advice(COUNT_FORMS, "+2", present > Some(0)))?;
    let count = count.resolve(present.map(u64::from))?;

    match u32::try_from(count) {
        Ok(small) if small < least => Err(format!("it must be at least {least}")),
        Ok(small) if count <= HIGHEST_COUNT => Ok(small),
        _ => Err("no cluster has so many".to_owned()),
    }
}

/// Every unit that is not zero: `2d`, `1d 12h`, `1m 30s`.
pub fn time(seconds: u64) -> String {
    let parts = [
        (seconds / DAY, 'd'),
        (seconds % DAY / HOUR, 'h'),
        (seconds % HOUR / MINUTE, 'm'),
        (seconds % MINUTE, 's'),
    ];
    let written: Vec<_> = parts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, unit)| format!("{count}{unit}"))
        .collect();

    if written.is_empty() {
        return "0s".to_owned();
    }
    written.join(" ")
}

/// Whole mebibytes, in the largest unit that loses none: `32G`, `4000M`.
pub fn memory(bytes: u64) -> String {
    let mebibytes = bytes.div_ceil(MIB);

    match mebibytes {
        0 => "0".to_owned(),
        _ if mebibytes.is_multiple_of(1 << 20) => format!("{}T", mebibytes >> 20),
        _ if mebibytes.is_multiple_of(1 << 10) => format!("{}G", mebibytes >> 10),
        _ => format!("{mebibytes}M"),
    }
}

/// A quantity, given outright or from the present one.
enum Amount {
    Exactly(u64),
    Plus(u64),
    /// In thousandths, so that `1.1x` of 100 is exactly 110.
    Times(u64),
}

impl Amount {
    fn read(text: &str, parse: fn(&str) -> Option<u64>) -> Option<Self> {
        let text = text.trim();

        if let Some(factor) = text.strip_suffix(['x', 'X', '×']) {
            return parse_thousandths(factor.trim_end()).map(Self::Times);
        }
        match text.strip_prefix('+') {
            Some(more) => parse(more.trim_start()).map(Self::Plus),
            None => parse(text).map(Self::Exactly),
        }
    }

    fn resolve(self, present: Option<u64>) -> Result<u64, &'static str> {
        match (self, present) {
            (Self::Exactly(amount), _) => Ok(amount),
            (Self::Plus(more), Some(present)) => Ok(present.saturating_add(more)),
            (Self::Times(thousandths), Some(present)) => {
                let product = (u128::from(present) * u128::from(thousandths)).div_ceil(1000);
                Ok(u64::try_from(product).unwrap_or(u64::MAX))
            }
            (_, None) => Err(
                "there is no one value to count from, as it is unknown, unlimited or differs \
                 between tasks, so give the whole amount",
            ),
        }
    }
}

/// A bare number or `10:00` is refused: it means one thing to Slurm and another to PBS.
fn parse_time(text: &str) -> Option<u64> {
    if text.contains(char::is_alphabetic) {
        let duration = humantime::parse_duration(&text.to_lowercase()).ok()?;
        return Some(duration.as_secs());
    }

    let (days, clock) = match text.split_once('-') {
        Some((days, clock)) => (Some(digits::<u64>(days)?), clock),
        None => (None, text),
    };
    let parts: Vec<u64> = clock.split(':').map(digits).collect::<Option<_>>()?;

    // Only Slurm writes days, and after them it lets the minutes and seconds be left out.
    let (hours, minutes, seconds) = match (days, parts.as_slice()) {
        (_, &[hours, minutes, seconds]) => (hours, minutes, seconds),
        (Some(_), &[hours, minutes]) => (hours, minutes, 0),
        (Some(_), &[hours]) => (hours, 0, 0),
        _ => return None,
    };

    let terms = [
        days.unwrap_or(0).saturating_mul(DAY),
        hours.saturating_mul(HOUR),
        minutes.saturating_mul(MINUTE),
        seconds,
    ];
    Some(terms.into_iter().fold(0, u64::saturating_add))
}

/// A bare number is refused: it is megabytes to Slurm, and bytes to the others.
fn parse_memory(text: &str) -> Option<u64> {
    if !text.ends_with(char::is_alphabetic) {
        return None;
    }

    units::parse_bytes(text, 1)
}

fn parse_thousandths(text: &str) -> Option<u64> {
    let number = units::parse_decimal(text)?;
    Some((number * 1000.0).round() as u64)
}

#[cfg(test)]
mod tests;
