//! Durations and sizes, as people read them and as schedulers write them.

use super::Time;
use chrono::{DateTime, Local};
use std::str::FromStr;

pub const MINUTE: u64 = 60;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;

pub(super) const GIB: u64 = 1 << 30;

/// The two largest units: `2d 03h`, `3h 10m`, `14m 05s`, `9s`.
pub fn duration(seconds: u64) -> String {
    let days = seconds / DAY;
    let hours = seconds % DAY / HOUR;
    let minutes = seconds % HOUR / MINUTE;
    let seconds = seconds % MINUTE;

    if days > 0 {
        format!("{days}d {hours:02}h")
    } else if hours > 0 {
        format!("{hours}h {minutes:02}m")
    } else if minutes > 0 {
        format!("{minutes}m {seconds:02}s")
    } else {
        format!("{seconds}s")
    }
}

/// The largest unit alone, for ages and estimates: `2d`, `3h`, `14m`.
pub fn rough(seconds: u64) -> String {
    if seconds < MINUTE {
        format!("{seconds}s")
    } else if seconds < 2 * HOUR {
        format!("{}m", seconds / MINUTE)
    } else if seconds < 2 * DAY {
        format!("{}h", seconds / HOUR)
    } else {
        format!("{}d", seconds / DAY)
    }
}

/// As [`rough`], but rounded up, so that it can stand after `≤`.
pub fn rough_bound(seconds: u64) -> String {
    let unit = if seconds < MINUTE {
        1
    } else if seconds < 2 * HOUR {
        MINUTE
    } else if seconds < 2 * DAY {
        HOUR
    } else {
        DAY
    };

    rough(seconds.div_ceil(unit).saturating_mul(unit))
}

/// A time limit. Most are round, so a second unit of zero is left out: `7d`, `30m`, `1h 30m`.
pub fn limit(seconds: u64) -> String {
    let text = duration(seconds);
    match text.split_once(" 00") {
        Some((first, _)) => first.to_owned(),
        None => text,
    }
}

/// Seconds from `earlier` to `later`, or 0 if clocks disagree.
pub fn between(earlier: Time, later: Time) -> u64 {
    u64::try_from(later.saturating_sub(earlier)).unwrap_or(0)
}

/// A moment in the local zone, with as much of the date as its distance from `now` needs.
pub fn moment(time: Time, now: Time) -> String {
    let Some(moment) = DateTime::from_timestamp(time, 0) else {
        return String::new();
    };

    let distance = time.abs_diff(now);
    let format = if distance < 12 * HOUR {
        "%H:%M"
    } else if distance < 6 * DAY {
        "%a %H:%M"
    } else if distance < 180 * DAY {
        "%b %-d %H:%M"
    } else {
        "%Y-%m-%d"
    };

    moment.with_timezone(&Local).format(format).to_string()
}

/// Binary units, as `df -h` prints them: `512M`, `1.5T`.
pub fn bytes(size: u64) -> String {
    scaled(size, 1024.0, ["B", "K", "M", "G", "T", "P", "E"])
}

/// `999`, `1.2k`, `35M`.
pub fn number(count: u64) -> String {
    scaled(count, 1000.0, ["", "k", "M", "G", "T", "P", "E"])
}

/// `2,750`.
pub fn exact(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", exact(count / 1000), count % 1000),
    }
}

/// `value` in the largest of `units` that it fills. Each is `step` times the one before.
fn scaled(value: u64, step: f64, units: [&str; 7]) -> String {
    let mut value = value as f64;
    let mut unit = 0;
    while value >= step && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }

    let rounds_to_under_ten = value < 9.95;
    let shows_tenths = rounds_to_under_ten && (value * 10.0).round() % 10.0 != 0.0;
    let decimals = usize::from(shows_tenths);
    format!("{value:.decimals$}{}", units[unit])
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// `12.5`, `1250`.
pub fn credits(amount: f64) -> String {
    if amount.abs() < 100.0 {
        format!("{amount:.1}")
    } else {
        format!("{amount:.0}")
    }
}

/// `3/8`; `?/8` if the use is unknown, and `3` if there is no total.
pub fn of<T>(used: Option<T>, total: Option<T>, format: impl Fn(T) -> String) -> String {
    match (used.map(&format), total.map(&format)) {
        (Some(used), Some(total)) => format!("{used}/{total}"),
        (None, Some(total)) => format!("?/{total}"),
        (Some(used), None) => used,
        (None, None) => String::new(),
    }
}

/// Reads `5gb`, `23.5G`, `10632kb` or `24GiB` in binary units. A bare number counts in `unit`
/// bytes.
pub fn parse_bytes(text: &str, unit: u64) -> Option<u64> {
    let text = text.trim();
    let number_end = text
        .find(|c: char| !c.is_ascii_digit() && c != '.')
        .unwrap_or(text.len());
    let (number, suffix) = text.split_at(number_end);

    let scale = match suffix.trim() {
        "" => unit,
        suffix => bytes_in(suffix)?,
    };

    // A whole number is multiplied exactly, and refused if it overflows.
    if let Ok(whole) = number.parse::<u64>() {
        return whole.checked_mul(scale);
    }
    let fractional: f64 = number.parse().ok()?;
    Some((fractional * scale as f64) as u64)
}

/// The size of a unit such as `b`, `kb`, `G` or `GiB`.
fn bytes_in(unit: &str) -> Option<u64> {
    let unit = unit.to_ascii_lowercase();
    match unit.trim_end_matches("ib").trim_end_matches('b') {
        "" => Some(1),
        "k" => Some(1 << 10),
        "m" => Some(1 << 20),
        "g" => Some(1 << 30),
        "t" => Some(1 << 40),
        "p" => Some(1 << 50),
        _ => None,
    }
}

/// Reads `[days-][[hours:]minutes:]seconds[.fraction]`. Words such as `UNLIMITED` give `None`.
pub fn parse_clock(text: &str) -> Option<f64> {
    let (days, clock) = match text.split_once('-') {
        Some((days, clock)) => (days.parse::<u32>().ok()?, clock),
        None => (0, text),
    };

    let mut seconds = 0.0;
    for part in clock.split(':') {
        seconds = seconds * 60.0 + parse_decimal(part)?;
    }
    Some(f64::from(days) * DAY as f64 + seconds)
}

/// Reads a number that is digits and nothing else. `parse` alone would take a sign too.
pub fn digits<T: FromStr>(text: &str) -> Option<T> {
    if !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }

    text.parse().ok()
}

/// Takes only digits and a point, since `f64` would also read `inf` and `nan`.
pub(super) fn parse_decimal(text: &str) -> Option<f64> {
    let is_plain = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.');
    if !is_plain {
        return None;
    }

    text.parse().ok()
}

/// As [`parse_clock`], in whole seconds.
pub fn parse_seconds(text: &str) -> Option<u64> {
    parse_clock(text).map(|seconds| seconds as u64)
}

/// A time limit in the form `168:00:00`, which every scheduler reads.
pub fn clock(seconds: u64) -> String {
    let hours = seconds / 3600;
    let minutes = seconds / 60 % 60;
    let seconds = seconds % 60;

    format!("{hours}:{minutes:02}:{seconds:02}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scheduler_times() {
        assert_eq!(parse_clock("06:57.815"), Some(417.815));
        assert_eq!(parse_seconds("451-06:00:24"), Some(38_988_024));
        assert_eq!(parse_seconds("720:00:00"), Some(2_592_000));
        assert_eq!(parse_seconds("1:00"), Some(60));
        for word in ["UNLIMITED", "Partition_Limit", "INFINITY", "inf", "nan", ""] {
            assert_eq!(parse_clock(word), None, "{word}");
        }
    }

    #[test]
    fn scheduler_sizes_are_binary() {
        assert_eq!(parse_bytes("4G", 1), Some(4 << 30));
        assert_eq!(parse_bytes("10632kb", 1), Some(10632 << 10));
        assert_eq!(parse_bytes("1.5 GiB", 1), Some(3 << 29));
        assert_eq!(parse_bytes("128000", 1 << 20), Some(128_000 << 20));
        assert_eq!(parse_bytes("0b", 1024), Some(0));
        assert_eq!(parse_bytes("N/A", 1), None);
        assert_eq!(parse_bytes("99999999999999P", 1), None);
    }

    #[test]
    fn shown_forms() {
        assert_eq!(
            [duration(9), duration(845), duration(183_600)],
            ["9s", "14m 05s", "2d 03h"]
        );
        assert_eq!([61, 10_800, 10_801].map(rough_bound), ["2m", "3h", "4h"]);
        assert_eq!([limit(604_800), limit(5400)], ["7d", "1h 30m"]);
        assert_eq!(
            [bytes(0), bytes(3 << 29), bytes(44 << 30)],
            ["0B", "1.5G", "44G"]
        );
    }
}
