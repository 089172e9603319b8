//! Which job a process belongs to, by its `/proc/PID/cgroup`.

use crate::model::JobCgroup;

/// The options with which `grep` keeps the lines of that file that may name a job.
pub const PATTERNS: &str = "-e /job_ -e slurmstepd.scope/";

/// An `s` and 13 digits of base 32.
const SLUID_LENGTH: usize = 14;

/// The job that one of `lines` names. Slurm's folder for a job is `job_4815`, or from 26.05 its
/// SLUID, which lies right inside the scope of `slurmstepd`.
pub fn job_in(lines: &str) -> Option<JobCgroup> {
    let mut parent = "";

    for folder in lines.split(['/', '\n']) {
        if let Some(number) = job_number(folder) {
            return Some(JobCgroup::Numbered(number));
        }
        if parent.ends_with("slurmstepd.scope") && is_sluid(folder) {
            return Some(JobCgroup::Named(folder.into()));
        }
        parent = folder;
    }
    None
}

fn job_number(folder: &str) -> Option<u64> {
    folder.strip_prefix("job_")?.parse().ok()
}

fn is_sluid(folder: &str) -> bool {
    folder.len() == SLUID_LENGTH
        && folder.starts_with('s')
        && folder.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_named_by_its_number_or_by_its_sluid() {
        let numbered = Some(JobCgroup::Numbered(4815));
        let named = Some(JobCgroup::Named("s8K2M0QZ4T1C00".into()));

        for (lines, expected) in [
            ("5:devices:/slurm/uid_7/job_4815\n4:cpu:/", &numbered),
            (
                "0::/system.slice/slurmstepd.scope/job_4815/step_0",
                &numbered,
            ),
            (
                "0::/system.slice/slurmstepd.scope/s8K2M0QZ4T1C00/step_0",
                &named,
            ),
            (
                "0::/hpc.slice/g1_slurmstepd.scope/s8K2M0QZ4T1C00/step_0",
                &named,
            ),
            ("0::/system.slice/slurmstepd.scope/system", &None),
            ("0::/user.slice/s8K2M0QZ4T1C00", &None),
        ] {
            assert_eq!(&job_in(lines), expected, "{lines}");
        }
    }
}
