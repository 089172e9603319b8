//! Finds what fills a directory. This is the only thing that walks a tree, and it only reads.

use super::paths;
use crate::{
    config::QuotaPath,
    model::{Entry, Scan},
    source::{Error, Result},
    transport::{self, Command, Shell},
};

const MAX_FILES: u64 = 2_000_000;
const MAX_SECONDS: u64 = 300;
const ENTRIES: usize = 30;

/// find goes depth first, so the files under one entry come together. Small entries are not reported.
const SUM: &str = r#"
function report() { printf "%.0f %.0f %.0f %.0f %.0f %s\n", files, all, all_old, size, old, entry; fflush() }
{
  name = substr($0, length($1 $2 $3 $4) + 5); sub(/\/.*/, "", name)
  if (name != entry) { if (size * 2000 > all) report(); entry = name; size = old = 0 }
  files++; size += $1; all += $1
  if ($4 == "f" && $2 < before && $3 < before) { old += $1; all_old += $1 }
  if (files % 5000 == 0) report()
  if (files >= most) exit
}
END { report() }"#;

pub async fn scan(
    shell: &Shell,
    path: &QuotaPath,
    progress: &mut (dyn for<'s> FnMut(&'s Scan) + Send),
) -> Result<Scan> {
    let before = path.purge_after.map_or("0".to_owned(), |age| {
        format!("$(($(date +%s) - {}))", age.as_secs())
    });
    let script = format!(
        r#"{}; ionice -c 3 -p $$ 2>/dev/null
{{ nice -n 19 find "$p" -xdev -mindepth 1 -printf '%k %A@ %T@ %y %P\0' 2>/dev/null || echo partial >&2; }} | tr '\n\0' '?\n' | awk -v before={before} -v most={MAX_FILES} '{SUM}'"#,
        paths::resolve_script(&path.path)
    );
    let mut scan = Scan::default();
    let mut line = Vec::new();
    let mut has_report = false;
    let take = |part: &[u8]| {
        line.extend_from_slice(part);
        if let Some(whole) = line.strip_suffix(b"\n") {
            has_report |= add(&mut scan, &String::from_utf8_lossy(whole)).is_some();
            progress(&scan);
            line.clear();
        }
    };
    let command = Command::feed(script)
        .timeout(MAX_SECONDS)
        .cap(16 << 20)
        .landmark(" ");
    scan.partial = match shell.stream(command, take).await {
        Ok(output) if output.status != 0 => {
            return Err(Error::Refused(format!(
                "cannot scan {}: {}",
                path.path,
                output.complaint()
            )));
        }
        Ok(_) if !has_report => {
            return Err(Error::Unparsable(format!(
                "cannot scan {}: nothing was reported",
                path.path
            )));
        }
        Ok(output) => !output.stderr.is_empty() || scan.files >= MAX_FILES,
        Err(transport::Error::Timeout(_)) if has_report => true,
        Err(error) => {
            return Err(Error::unanswered(
                &format!("cannot scan {}", path.path),
                error,
            ));
        }
    };
    Ok(scan)
}

/// `None` if the line is no report.
fn add(scan: &mut Scan, line: &str) -> Option<()> {
    let mut words = line.splitn(6, ' ');
    let mut number = || words.next()?.parse::<u64>().ok();
    scan.files = number()?;
    let mut entry = || {
        Some(Entry {
            name: String::new(),
            bytes: number()?.saturating_mul(1024),
            old_bytes: number()?.saturating_mul(1024),
        })
    };
    let (total, entry) = (entry()?, entry()?);
    scan.total = total;
    let Some(name) = words.next().filter(|name| !name.is_empty()) else {
        return Some(());
    };
    scan.largest.retain(|known| known.name != name);
    scan.largest.insert(
        scan.largest
            .partition_point(|known| known.bytes >= entry.bytes),
        Entry {
            name: name.to_owned(),
            ..entry
        },
    );
    scan.largest.truncate(ENTRIES);
    Some(())
}
