//! Slurm where no lab can run it: old releases, replayed from captures.

use crate::common::{Home, repository};

/// The captures were made with this token, and the stand-ins put in the one that they are given.
fn replay(release: &str, version: &str) -> Home {
    let (home, samples) = (
        Home::new(),
        repository(&format!("tests/samples/slurm-{release}")),
    );
    home.configure_local("slurm", "");
    let squeue = format!(
        r#"cd {samples:?}
case "$* " in
  --version*) echo "slurm-wlm {version}" ;;
  *tres:0*) cat squeue-tres.out ;;
  *) [ -z "$SQUEUE_FORMAT2" ] || {{ echo 'squeue: error: Invalid job format specification: tres-per-node' >&2; exit 0; }}
     token=${{SQUEUE_FORMAT#%A}}; sed "s/~k3q9~/${{token%%%*}}/g" squeue-any.out ;;
esac"#
    );
    home.program("squeue", &squeue);
    home.program(
        "sinfo",
        &format!(r#"token=${{SINFO_FORMAT#%N}}; sed "s/~k3q9~/${{token%%%*}}/g" {samples:?}/sinfo-old.out"#),
    );
    home.program(
        "scontrol",
        &format!(r#"case "$*" in *node) cat {samples:?}/scontrol-nodes.out ;; *) echo No partitions ;; esac"#),
    );
    ["sacct", "sacctmgr", "scancel"]
        .iter()
        .for_each(|tool| home.program(tool, "exit 127"));
    home
}

#[test]
fn slurm_17_11_gets_the_whole_dashboard() {
    let home = replay("17.11", "17.11.2");
    home.list("jobs --all").have(
        "id state gpus gpu_type cpus",
        &["7 running 3 k80 1", "6 running 0 null 16"],
    );
    home.list("nodes").have("name gpus_total", &["k80-01 8"]);
    home.open("-u labuser1")
        .shows("gres-typed…3×k80")
        .shows("k80…free")
        .press("3")
        .shows("gpu-preempt");
}

#[test]
fn a_refused_field_falls_back_to_the_older_format() {
    replay("18.08", "26.05.0")
        .list("jobs --all")
        .have("id gpus", &["7 3"]);
}

#[test]
fn a_missing_squeue_is_one_plain_message() {
    let home = Home::new();
    home.configure_local("slurm", "setup = 'for tool in sh awk base64 timeout id sed head uname date env dd sleep; do ln -sf $(command -v $tool) bin; done; PATH=~/bin'");
    let run = home.run("jobs").expect(1, "setup = \"module load slurm\"");
    assert_eq!(run.stderr.lines().count(), 1);
}
