//! Expands and finds paths on a host.

use super::{Place, mounts};
use crate::{
    config::QuotaPath,
    source::{Error, Result, succeeded},
    transport::{self, Command, Shell},
};

/// Anything that touches a path can hang.
pub const SECONDS: u64 = 20;

const USUAL: [&str; 11] = [
    "~",
    "$SCRATCH",
    "~/scratch",
    "/scratch/$USER",
    "/gscratch/$USER",
    "$WORK",
    "$PROJECT",
    "$DATA",
    "$PSCRATCH",
    "$VSC_DATA",
    "$VSC_SCRATCH",
];

/// `path` as one shell word in which `~` and variables expand, and nothing else does.
pub fn word(path: &str) -> String {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let literal = |text: &str| {
        if text.is_empty() {
            String::new()
        } else {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
    };
    let tilde = path
        .strip_prefix('~')
        .map(|rest| rest.split_once('/').unwrap_or((rest, "")));
    let (mut word, mut rest) = match tilde {
        Some(("", _)) => ("\"$HOME\"".to_owned(), &path[1..]),
        Some((user, rest)) if user.chars().all(|c| is_name(c) || ".-".contains(c)) => {
            (format!("~{user}/"), rest)
        }
        _ => (String::new(), path),
    };
    while let Some((plain, after)) = rest.split_once('$') {
        let (name, tail) = after
            .strip_prefix('{')
            .and_then(|inner| inner.split_once('}'))
            .unwrap_or_else(|| after.split_at(after.find(|c| !is_name(c)).unwrap_or(after.len())));
        word += &literal(plain);
        if name.chars().all(is_name) && name.starts_with(|c: char| !c.is_ascii_digit()) {
            word += &format!("\"${{{name}:?is not set}}\"");
            rest = tail;
        } else {
            word += "'$'";
            rest = after;
        }
    }
    word + &literal(rest)
}

/// Sets `$p` to the resolved path. A relative path starts at the home directory.
pub fn resolve_script(path: &str) -> String {
    format!(
        r#": "${{USER:=$(id -un)}}"; cd; p={}; p=$(readlink -e -- "$p") || exit 3"#,
        word(path)
    )
}

pub async fn locate(shell: &Shell, path: &str) -> Result<Place> {
    let facts = r#"[ -d "$p" ] || p=${p%/*}; id -un; if [ -g "$p" ]; then stat -c %G "$p"; else id -gn; fi; date +%s; printf '%s\0' "${p:-/}"; cat /proc/mounts"#;
    let output = shell
        .run(Command::new(format!("{}; {facts}", resolve_script(path))).timeout(SECONDS))
        .await
        .map_err(hung)?;
    let text = output.text();
    let place = || {
        let (head, table) = text.split_once('\0')?;
        let [user, group, now, directory] =
            head.splitn(4, '\n').collect::<Vec<_>>().try_into().ok()?;
        Some(Place {
            directory: directory.to_owned(),
            mount: mounts::find(table, directory)?,
            user: user.to_owned(),
            group: group.to_owned(),
            now: now.parse().ok()?,
        })
    };
    place().filter(|_| output.status == 0).ok_or_else(|| {
        match output.stderr.rsplit(": ").collect::<Vec<_>>().as_slice() {
            _ if output.status == 3 => {
                Error::Refused("it does not exist, or you may not enter it".to_owned())
            }
            ["is not set\n", name, ..] => {
                Error::Refused(format!("${name} is not set in a login shell there"))
            }
            _ => Error::Refused(format!(
                "cannot find its filesystem: {}",
                output.complaint()
            )),
        }
    })
}

/// The usual places that exist, once each. Each is tried apart, and one that hangs is kept, to be shown as hung.
pub async fn usual(shell: &Shell) -> Result<Vec<QuotaPath>> {
    let script = |path| {
        format!(
            r#"{}; [ -d "$p" ] || exit 3; printf %s "$p""#,
            resolve_script(path)
        )
    };
    // Only the names of the variables that are set: their values can be secrets.
    let names = succeeded(
        "env",
        shell
            .run(Command::new(r"env | sed -n 's/^\([A-Z_]*\)=..*/\1/p'"))
            .await,
    )?;
    if !names.text().lines().any(|name| name == "LC_ALL") {
        return Err(Error::Unparsable(
            "cannot parse the output of env".to_owned(),
        ));
    }

    let is_set = |path: &&str| {
        path.strip_prefix('$')
            .is_none_or(|name| names.text().lines().any(|set| set == name))
    };
    let candidates: Vec<_> = USUAL.into_iter().filter(is_set).collect();
    let results = futures_util::future::join_all(
        candidates
            .iter()
            .map(|path| shell.run(Command::new(script(path)).timeout(3))),
    )
    .await;
    let (mut seen, mut paths) = (Vec::new(), Vec::new());
    for (path, result) in candidates.into_iter().zip(results) {
        match result {
            Ok(output) if output.status == 3 || seen.contains(&output.stdout) => continue,
            Ok(output) if output.status == 0 && output.stdout.starts_with(b"/") => {
                seen.push(output.stdout)
            }
            Ok(output) => return Err(Error::of(path, &output)),
            Err(transport::Error::Timeout(_) | transport::Error::Stuck) => {}
            Err(error) => return Err(error.into()),
        }
        paths.push(QuotaPath {
            path: path.to_owned(),
            ..QuotaPath::default()
        });
    }
    Ok(paths)
}

pub fn hung(error: transport::Error) -> Error {
    Error::Unreachable(format!("the filesystem does not answer ({error})"))
}
