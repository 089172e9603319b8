//! GPFS, or Storage Scale.

use super::probe::{Place, Probe};
use crate::{
    model::{Grace, Quota, Scope, Usage, units},
    transport::{Output, quote},
};

const FIND_TOOLS: &str = "PATH=$PATH:/usr/lpp/mmfs/bin";

const KIB: u64 = 1024;

/// The figures of a row, for bytes or for files. Every form of the output has them in this order.
const FIGURES: [&str; 5] = ["Usage", "Quota", "Limit", "InDoubt", "Grace"];

pub fn probe(place: &Place) -> Probe {
    // Without the device, mmlsquota can fail and exit with 0.
    let device = quote(place.mount.source.trim_start_matches("/dev/"));

    let for_user = mmlsquota(&format!("-u {}", quote(&place.user)), &device);
    let for_group = mmlsquota(&format!("-g {}", quote(&place.group)), &device);
    let for_fileset = fileset_script(&place.directory, &device);

    Probe {
        tool: "mmlsquota",
        scripts: vec![for_user, for_group, for_fileset],
        parse,
    }
}

/// Asks for the colon-separated form, and failing that for the table: releases before 4.2.3 have no
/// `-Y`.
fn mmlsquota(whose: &str, device: &str) -> String {
    format!(
        "{FIND_TOOLS}; rows=$(mmlsquota -Y -v {whose} {device} 2>&1 | head -c 1000000); \
         case $rows in *HEADER*) printf '%s\\n' \"$rows\" ;; \
         *) mmlsquota -v {whose} {device} ;; esac"
    )
}

/// Prints a line with the name of the directory's fileset, and then that fileset's quota.
fn fileset_script(directory: &str, device: &str) -> String {
    let directory = quote(directory);
    let print_quota = mmlsquota("-j \"$set\"", device);

    format!(
        "{FIND_TOOLS}; set=$(mmlsattr -L {directory} 2>/dev/null | head -c 65536 \
         | sed -n 's/^fileset name: *//p' | tail -n 1); \
         echo \"$set\"; [ -n \"$set\" ] || exit 0; {print_quota}"
    )
}

fn parse(_: &Place, outputs: &[Output]) -> Vec<Quota> {
    let fileset_text = outputs.last().map(Output::text).unwrap_or_default();
    let fileset = fileset_text.lines().next().unwrap_or_default();

    outputs
        .iter()
        .flat_map(|output| parse_rows(&output.text()))
        .filter(|row| row.applies_in(fileset))
        .map(|row| row.quota)
        .collect()
}

pub struct Row {
    pub quota: Quota,
    /// The fileset within which the quota counts. It is empty for the whole filesystem.
    fileset: String,
}

impl Row {
    /// `kind` is the type of quota as GPFS names it, and `name` is its owner.
    fn new(kind: &str, name: &str, fileset: &str, bytes: Usage, files: Usage) -> Option<Self> {
        let (scope, fileset) = match kind {
            "USR" => (Scope::User, fileset),
            "GRP" => (Scope::Group, fileset),
            "FILESET" => (Scope::Directory, ""),
            _ => return None,
        };

        let owner = match (name, fileset) {
            ("", only) | (only, "") => only.to_owned(),
            _ => format!("{name} in {fileset}"),
        };

        let quota = Quota {
            scope,
            owner: owner.into(),
            bytes,
            files,
            ..Quota::default()
        };
        Some(Self {
            quota,
            fileset: fileset.to_owned(),
        })
    }

    /// If the path's `fileset` is unknown, and so empty, any row may apply.
    fn applies_in(&self, fileset: &str) -> bool {
        self.fileset.is_empty() || fileset.is_empty() || self.fileset == fileset
    }
}

pub fn parse_rows(text: &str) -> Vec<Row> {
    if text.contains(":HEADER:") {
        colon_rows(text)
    } else {
        table_rows(text)
    }
}

/// Reads the form that `-Y` prints.
fn colon_rows(text: &str) -> Vec<Row> {
    let mut header = Vec::new();
    let mut rows = Vec::new();

    for line in text.lines() {
        let cells: Vec<_> = line.split(':').collect();

        if cells.contains(&"HEADER") {
            header = cells;
        } else if let Some(row) = colon_row(&header, &cells) {
            rows.push(row);
        }
    }

    rows
}

fn colon_row(header: &[&str], cells: &[&str]) -> Option<Row> {
    let get = |name: &str| named_cell(header, cells, name);
    let figures = |prefix: &str| FIGURES.map(|figure| get(&format!("{prefix}{figure}")));

    let bytes = usage(&figures("block"), KIB)?;
    let files = usage(&figures("files"), 1)?;

    let kind = get("quotaType");
    Row::new(&kind, &get("name"), &get("filesetname"), bytes, files)
}

/// Columns are looked up by name, as some releases have more of them. A missing one reads as empty.
fn named_cell(header: &[&str], cells: &[&str], name: &str) -> String {
    let column = header
        .iter()
        .position(|heading| heading.eq_ignore_ascii_case(name));
    let Some(cell) = column.and_then(|column| cells.get(column)) else {
        return String::new();
    };

    percent_encoding::percent_decode_str(cell)
        .decode_utf8_lossy()
        .into_owned()
}

/// Reads the table that is printed without `-Y`.
fn table_rows(text: &str) -> Vec<Row> {
    let unit = text.lines().find_map(unit_in_heading).unwrap_or(KIB);

    text.lines()
        .filter_map(|line| table_row(line, unit))
        .collect()
}

/// The heading names the unit after the word `type`, as in `Filesystem type GB quota`.
fn unit_in_heading(line: &str) -> Option<u64> {
    let unit = line
        .split_whitespace()
        .skip_while(|&word| word != "type")
        .nth(1)?;

    units::parse_bytes(&format!("1{unit}"), 1)
}

/// Reads `DEVICE [FILESET] TYPE`, the figures for bytes, a `|`, and the figures for files.
fn table_row(line: &str, unit: u64) -> Option<Row> {
    // A grace such as `2 days` must count as one word.
    let line = line
        .replace(" day", "day")
        .replace(" hour", "hour")
        .replace(" minute", "minute");

    let (left, right) = line.split_once('|')?;
    let left: Vec<_> = left.split_whitespace().collect();
    let right: Vec<_> = right.split_whitespace().collect();

    let (names, byte_figures) = left.split_last_chunk()?;
    let bytes = usage(byte_figures, unit)?;
    let files = usage(right.first_chunk()?, 1)?;

    let kind = names.last()?;
    let fileset = match names {
        [_device, fileset, _kind] => fileset,
        _ => "",
    };
    Row::new(kind, "", fileset, bytes, files)
}

fn usage(figures: &[impl AsRef<str>; FIGURES.len()], unit: u64) -> Option<Usage> {
    let [used, soft, hard, in_doubt, grace] = figures.each_ref().map(AsRef::as_ref);
    let size = |text| units::parse_bytes(text, unit);

    Some(Usage {
        in_doubt: size(in_doubt).unwrap_or(0),
        grace: parse_grace(grace),
        ..Usage::new(Some(size(used)?), size(soft), size(hard))
    })
}

/// Here `none` means within the quota, where to Lustre it means a spent grace.
fn parse_grace(text: &str) -> Option<Grace> {
    if text == "expired" {
        return Some(Grace::Spent);
    }

    let left = humantime::parse_duration(&text.replace(' ', "")).ok()?;
    Some(Grace::Left(left.as_secs()))
}
