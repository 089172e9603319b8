//! GPFS, or Storage Scale.

use super::{Place, Probe};
use crate::{
    model::{Grace, Quota, Scope, Usage, units},
    transport::{Output, quote},
};

/// A quota, and the fileset within which it counts, if it is not the whole filesystem.
type Row = (Quota, String);

pub fn probe(place: &Place) -> Probe {
    const PATH: &str = "PATH=$PATH:/usr/lpp/mmfs/bin";
    // Without the device, mmlsquota can fail and exit with 0. Releases before 4.2.3 have no -Y.
    let device = quote(place.mount.source.trim_start_matches("/dev/"));
    let ask = |whose: &str| {
        format!(
            r#"{PATH}; rows=$(mmlsquota -Y -v {whose} {device} 2>&1 | head -c 1000000); case $rows in *HEADER*) printf '%s\n' "$rows" ;; *) mmlsquota -v {whose} {device} ;; esac"#
        )
    };
    let fileset = format!(
        "{PATH}; set=$(mmlsattr -L {} 2>/dev/null | head -c 65536 | sed -n 's/^fileset name: *//p' | tail -n 1)",
        quote(&place.directory)
    );
    let scripts = vec![
        ask(&format!("-u {}", quote(&place.user))),
        ask(&format!("-g {}", quote(&place.group))),
        format!(
            "{fileset}; echo \"$set\"; [ -n \"$set\" ] || exit 0; {}",
            ask("-j \"$set\"")
        ),
    ];
    Probe {
        tool: "mmlsquota",
        scripts,
        parse,
    }
}

fn parse(_: &Place, outputs: &[Output]) -> Vec<Quota> {
    let fileset = outputs
        .last()
        .map(|output| output.text().lines().next().unwrap_or_default().to_owned())
        .unwrap_or_default();
    let applies = |(_, within): &Row| within.is_empty() || fileset.is_empty() || *within == fileset;
    outputs
        .iter()
        .flat_map(|output| rows(&output.text()))
        .filter(applies)
        .map(|(quota, _)| quota)
        .collect()
}

pub fn rows(text: &str) -> Vec<Row> {
    if text.contains(":HEADER:") {
        colon_rows(text)
    } else {
        table_rows(text)
    }
}

/// Columns are looked up by name, as some releases have more of them.
fn colon_rows(text: &str) -> Vec<Row> {
    let (mut header, mut rows) = (Vec::new(), Vec::new());
    for cells in text.lines().map(|line| line.split(':').collect::<Vec<_>>()) {
        if cells.contains(&"HEADER") {
            header = cells;
            continue;
        }
        let get = |name: &str| {
            let cell = header
                .iter()
                .position(|heading| heading.eq_ignore_ascii_case(name))
                .and_then(|place| cells.get(place));
            percent_encoding::percent_decode_str(cell.unwrap_or(&""))
                .decode_utf8_lossy()
                .into_owned()
        };
        let side = |prefix, unit| {
            usage(
                &["Usage", "Quota", "Limit", "InDoubt", "Grace"]
                    .map(|name| get(&format!("{prefix}{name}"))),
                unit,
            )
        };
        rows.extend(quota(
            &get("quotaType"),
            &get("name"),
            &get("filesetname"),
            side("block", 1024),
            side("files", 1),
        ));
    }
    rows
}

/// `DEVICE [FILESET] TYPE used soft hard in_doubt grace | …`, in the unit that its heading names.
fn table_rows(text: &str) -> Vec<Row> {
    let unit = text
        .lines()
        .find_map(|line| {
            units::parse_bytes(
                &format!(
                    "1{}",
                    line.split_whitespace()
                        .skip_while(|&word| word != "type")
                        .nth(1)?
                ),
                1,
            )
        })
        .unwrap_or(1024);
    let row = |line: &str| {
        let line = line
            .replace(" day", "day")
            .replace(" hour", "hour")
            .replace(" minute", "minute");
        let (left, right) = line.split_once('|')?;
        let [left, right] = [left, right].map(|side| {
            side.split_whitespace()
                .map(str::to_owned)
                .collect::<Vec<_>>()
        });
        let (names, bytes) = left.split_last_chunk()?;
        let fileset = if names.len() == 3 { &names[1] } else { "" };
        quota(
            names.last()?,
            "",
            fileset,
            usage(bytes, unit),
            usage(right.first_chunk()?, 1),
        )
    };
    text.lines().filter_map(row).collect()
}

/// Here a grace of `none` means within the quota.
fn usage([used, soft, hard, in_doubt, grace]: &[String; 5], unit: u64) -> Option<Usage> {
    let size = |text| units::parse_bytes(text, unit);
    let grace = if grace == "expired" {
        Some(Grace::Spent)
    } else {
        humantime::parse_duration(&grace.replace(' ', ""))
            .ok()
            .map(|left| Grace::Left(left.as_secs()))
    };
    Some(Usage {
        in_doubt: size(in_doubt).unwrap_or(0),
        grace,
        ..Usage::new(Some(size(used)?), size(soft), size(hard))
    })
}

fn quota(
    kind: &str,
    name: &str,
    fileset: &str,
    bytes: Option<Usage>,
    files: Option<Usage>,
) -> Option<Row> {
    let (scope, within) = match kind {
        "USR" => (Scope::User, fileset),
        "GRP" => (Scope::Group, fileset),
        "FILESET" => (Scope::Directory, ""),
        _ => return None,
    };
    let owner = [name, within]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" in ");
    Some((
        Quota {
            scope,
            owner: owner.into(),
            bytes: bytes?,
            files: files?,
            ..Quota::default()
        },
        within.to_owned(),
    ))
}
