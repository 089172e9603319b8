//! Makes one list of quotas from the answers of `df` and of a filesystem's own tool.

use super::{
    df,
    probe::{Place, Probe},
};
use crate::{
    model::{Quota, QuotaState, Scope},
    source::{Error, Gaps, Result},
    transport::Output,
};

/// What the tools say where the filesystem has no quotas at all.
const QUOTAS_ARE_OFF: [&str; 2] = ["not enabled", "has no quota enabled"];

/// What they say where it has, but none for this user, group or directory.
const NONE_IS_SET: [&str; 7] = [
    ": none",
    "no limited resources",
    "No such attribute",
    "no limits",
    "name,id,size",
    "No information found for the specified ID",
    // BeeGFS 8.0 learns how often usage is fetched from the first row, and has got none.
    "is fetched every ? from",
];

/// The tools that print a line even where no quota is set, so that their silence is a failure.
const NEVER_SILENT: [&str; 1] = ["lfs"];

/// The filesystems on which `df` makes up its counts of files.
const INVENTS_INODES: [&str; 1] = ["moosefs"];

/// A shell's status for a program that it cannot find.
const NOT_FOUND: i32 = 127;

const IN_DOUBT: &str = "there may be another limit";

/// All that a host said about one path.
pub struct Answers<'a> {
    pub place: &'a Place,
    pub df_bytes: &'a Output,
    pub df_files: &'a Output,
    pub probe: Option<&'a Probe>,
    /// One for each script of the probe.
    pub from_tool: &'a [Output],
}

impl Answers<'_> {
    /// The quotas that have a limit. `df` joins them if it shows a directory's quota, if the
    /// filesystem is itself nearly full, or if there is nothing else.
    pub fn quotas(&self) -> Result<Vec<Quota>> {
        let reported = self.tool_quotas();
        let mut quotas = reported.clone();
        quotas.retain(Quota::is_limited);

        match self.df_quota() {
            Some(df) if quotas.is_empty() && df.scope == Scope::Filesystem => {
                quotas = self.fall_back_on(df, reported);
            }
            Some(df) if adds_to(&df, &quotas) => quotas.push(df),
            None if quotas.is_empty() => return Err(Error::of("df", self.df_bytes)),
            _ => {}
        }

        for quota in &mut quotas {
            quota.filesystem = self.place.mount.kind.as_str().into();
        }
        Ok(quotas)
    }

    /// Why `quotas` may not be all of them.
    pub fn gaps(&self, quotas: &[Quota]) -> Gaps {
        let mut gaps = Gaps::default();

        let failed_df = [self.df_bytes, self.df_files]
            .into_iter()
            .find(|output| output.status != 0 || output.stdout.is_empty());
        if let Some(output) = failed_df {
            let error = Error::of("df", output);
            gaps.doubts.push(format!("{IN_DOUBT}: {error}"));
        }

        let failure_is_shown = quotas.iter().any(|quota| quota.tool_failed);
        if !failure_is_shown {
            gaps.or_doubt(self.check_tool(), IN_DOUBT);
        }

        gaps
    }

    /// Output is read whatever the exit status, as `quota` exits with 1 when over quota.
    fn tool_quotas(&self) -> Vec<Quota> {
        match self.probe {
            Some(probe) => (probe.parse)(self.place, self.from_tool),
            None => Vec::new(),
        }
    }

    fn df_quota(&self) -> Option<Quota> {
        let bytes = self.df_bytes.text();

        if INVENTS_INODES.contains(&self.place.mount.kind.as_str()) {
            df::parse_quota(&bytes, None)
        } else {
            df::parse_quota(&bytes, Some(&self.df_files.text()))
        }
    }

    /// The whole filesystem, with a note of why there is nothing better. The user's own use follows
    /// if it is among the `unlimited` quotas that the tool reported.
    fn fall_back_on(&self, mut df: Quota, unlimited: Vec<Quota>) -> Vec<Quota> {
        match self.why_no_limit(&unlimited) {
            Ok(note) => df.note = note,
            Err(error) => {
                df.note = error.to_string();
                df.tool_failed = true;
            }
        }

        let own_use = unlimited
            .into_iter()
            .find(|quota| quota.scope == Scope::User);
        std::iter::once(df).chain(own_use).collect()
    }

    /// Why the tool showed no limit. It is an error if that is the tool's fault.
    fn why_no_limit(&self, unlimited: &[Quota]) -> Result<String> {
        let Some(probe) = self.probe else {
            return Ok(String::new());
        };
        let answers = self.from_tool;
        let any_says = |signs: &[&str]| answers.iter().any(|answer| says(answer, signs));

        if !unlimited.is_empty() {
            Ok("no quota is set".to_owned())
        } else if answers.iter().any(|answer| answer.status == NOT_FOUND) {
            Ok(format!("{} is not installed", probe.tool))
        } else if any_says(&QUOTAS_ARE_OFF) {
            Ok("quotas are off".to_owned())
        } else if any_says(&NONE_IS_SET) {
            Ok("no quota is set".to_owned())
        } else if let Some(answer) = answers.iter().find(|answer| has_words(answer)) {
            Err(Error::of(probe.tool, answer))
        } else {
            Ok("quotas are off".to_owned())
        }
    }

    /// The first of the tool's failures. One script, such as that for the user's quota, can fail
    /// while the others are answered.
    fn check_tool(&self) -> Result<()> {
        let Some(probe) = self.probe else {
            return Ok(());
        };

        for (index, answer) in self.from_tool.iter().enumerate() {
            let is_silent = answer.status == 0 && answer.stdout.is_empty();
            let has_failed = answer.was_killed()
                || (is_silent && NEVER_SILENT.contains(&probe.tool))
                || (is_complaint(answer) && !self.yields_a_quota(probe, index));

            if has_failed {
                return Err(Error::of(probe.tool, answer));
            }
        }

        Ok(())
    }

    /// Whether the answer at `index` gives a quota when all the others are blank.
    fn yields_a_quota(&self, probe: &Probe, index: usize) -> bool {
        let mut alone = vec![Output::default(); self.from_tool.len()];
        alone[index] = self.from_tool[index].clone();

        !(probe.parse)(self.place, &alone).is_empty()
    }
}

/// Whether `df` is worth showing beside `quotas`. The tool's word on a directory is the better one.
fn adds_to(df: &Quota, quotas: &[Quota]) -> bool {
    let directory_is_known = quotas.iter().any(|quota| quota.scope == Scope::Directory);
    let is_nearly_full = df.state() > QuotaState::Ok;

    !directory_is_known && (df.scope == Scope::Directory || is_nearly_full)
}

/// Whether a script failed with words that do not merely say that there is no quota.
fn is_complaint(answer: &Output) -> bool {
    let is_harmless = says(answer, &QUOTAS_ARE_OFF) || says(answer, &NONE_IS_SET);

    answer.status != 0 && has_words(answer) && !is_harmless
}

fn has_words(answer: &Output) -> bool {
    !answer.stdout.trim_ascii().is_empty()
}

fn says(answer: &Output, signs: &[&str]) -> bool {
    let text = answer.text();
    signs.iter().any(|sign| text.contains(sign))
}
