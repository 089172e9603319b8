//! Durations and sizes, as people read them and as schedulers write them.

use super::Time;
use chrono::{DateTime, Local};

/// The two largest units: `2d 03h`, `3h 10m`, `14m 05s`, `9s`.
pub fn duration(seconds: u64) -> String {
    let (days, hours, minutes) = (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60);
    match (days, hours, minutes) {
        (0, 0, 0) => format!("{seconds}s"),
        (0, 0, _) => format!("{minutes}m {:02}s", seconds % 60),
        (0, _, _) => format!("{hours}h {minutes:02}m"),
        _ => format!("{days}d {hours:02}h"),
    }
}

/// The largest unit alone, for ages and estimates: `2d`, `3h`, `14m`.
pub fn rough(seconds: u64) -> String {
    match seconds {
        0..60 => format!("{seconds}s"),
        60..7200 => format!("{}m", seconds / 60),
        7200..172_800 => format!("{}h", seconds / 3600),
        _ => format!("{}d", seconds / 86_400),
    }
}

/// A limit, which is mostly round: `7d`, `30m`, `1h 30m`.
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
    let format = match time.abs_diff(now) {
        0..43_200 => "%H:%M",
        43_200..518_400 => "%a %H:%M",
        518_400..15_552_000 => "%b %-d %H:%M",
        _ => "%Y-%m-%d",
    };
    DateTime::from_timestamp(time, 0)
        .map(|time| time.with_timezone(&Local).format(format).to_string())
        .unwrap_or_default()
}

/// Binary units, as `df -h` prints them: `512M`, `1.5T`.
pub fn bytes(size: u64) -> String {
    scaled(size, 1024.0, ["B", "K", "M", "G", "T", "P", "E"])
}

/// `999`, `1.2k`, `35M`.
pub fn number(count: u64) -> String {
    scaled(count, 1000.0, ["", "k", "M", "G", "T", "P", "E"])
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn credits(amount: f64) -> String {
    format!("{amount:.*}", usize::from(amount.abs() < 100.0))
}

/// `3/8`; `?/8` if the use is unknown, and `3` if there is no total.
pub fn of<T>(used: Option<T>, total: Option<T>, format: impl Fn(T) -> String) -> String {
    match (used.map(&format), total.map(&format)) {
        (None, None) => String::new(),
        (Some(used), None) => used,
        (used, Some(total)) => format!("{}/{total}", used.as_deref().unwrap_or("?")),
    }
}

fn scaled(value: u64, step: f64, units: [&str; 7]) -> String {
    let (mut value, mut unit) = (value as f64, 0);
    while value >= step && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    let digits = usize::from(value < 9.95 && (value * 10.0).round() % 10.0 != 0.0);
    format!("{value:.digits$}{}", units[unit])
}

/// Reads `5gb`, `23.5G`, `10632kb` or `24GiB` in binary units. A bare number counts in `unit` bytes.
pub fn parse_bytes(text: &str, unit: u64) -> Option<u64> {
    let text = text.trim();
    let (number, suffix) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    let suffix = suffix.trim().to_ascii_lowercase();
    let scale = match suffix.trim_end_matches("ib").trim_end_matches('b') {
        "" if suffix.is_empty() => unit,
        "" => 1,
        "k" => 1 << 10,
        "m" => 1 << 20,
        "g" => 1 << 30,
        "t" => 1 << 40,
        "p" => 1 << 50,
        _ => return None,
    };
    match number.parse::<u64>() {
        Ok(whole) => whole.checked_mul(scale),
        Err(_) => Some((number.parse::<f64>().ok()? * scale as f64) as u64),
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
        if !part
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
        {
            return None;
        }
        seconds = seconds * 60.0 + part.parse::<f64>().ok()?;
    }
    Some(f64::from(days) * 86_400.0 + seconds)
}

/// As [`parse_clock`], in whole seconds.
pub fn parse_seconds(text: &str) -> Option<u64> {
    parse_clock(text).map(|seconds| seconds as u64)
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
        assert_eq!([limit(604_800), limit(5400)], ["7d", "1h 30m"]);
        assert_eq!(
            [bytes(0), bytes(3 << 29), bytes(44 << 30)],
            ["0B", "1.5G", "44G"]
        );
    }
}
