//! The options of `sbatch`, from 17.11 to 26.05.

use crate::source::scheduler::recorded::{
    KnownOption,
    Takes::{self, Attached, Nothing, Rest, Text, Word},
};

/// A job asks for its memory with one of these. Two are an error, even if one is in the script.
pub const MEMORY: [&str; 3] = ["--mem", "--mem-per-cpu", "--mem-per-gpu"];

pub const GPUS: [&str; 4] = ["--gres", "--gpus", "--gpus-per-node", "--gpus-per-task"];

/// With those two lists, the options that a job's request stands for.
const REQUEST: [&str; 5] = [
    "--job-name",
    "--partition",
    "--account",
    "--time",
    "--cpus-per-task",
];

/// These are written afresh for each rerun.
const PLACEMENT: [&str; 5] = ["--array", "--dependency", "--chdir", "--wrap", "--clusters"];

/// These change what sbatch prints or waits for, and nothing of the job.
const MANNER: [&str; 5] = [
    "--parsable",
    "--quiet",
    "--verbose",
    "--wait",
    "--test-only",
];

pub fn is_of_request(name: &str) -> bool {
    REQUEST.contains(&name) || MEMORY.contains(&name) || GPUS.contains(&name)
}

/// Whether a rerun passes the option on as it is.
pub fn is_other(name: &str) -> bool {
    !is_of_request(name) && !PLACEMENT.contains(&name) && !MANNER.contains(&name)
}

/// `None` if sbatch itself has no such option. A site's plugin may add some.
pub fn takes(name: &str) -> Option<Takes> {
    let option = OPTIONS.iter().find(|option| option.names.contains(&name))?;
    Some(option.takes)
}

pub fn needs_value(name: &str) -> bool {
    matches!(takes(name), Some(Word | Text | Rest))
}

const fn option(names: &'static [&'static str], takes: Takes) -> KnownOption {
    KnownOption { names, takes }
}

pub const OPTIONS: &[KnownOption] = &[
    option(&["--account", "-A"], Word),
    option(&["--acctg-freq"], Word),
    option(&["--array", "-a"], Word),
    option(&["--batch"], Word),
    option(&["--bb"], Text),
    option(&["--bbf"], Text),
    option(&["--begin", "-b"], Word),
    option(&["--chdir", "--workdir", "-D"], Text),
    option(&["--cluster-constraint"], Word),
    option(&["--clusters", "--cluster", "-M"], Word),
    option(&["--comment"], Text),
    option(&["--consolidate-segments"], Nothing),
    option(&["--constraint", "-C"], Word),
    option(&["--container"], Text),
    option(&["--container-id"], Word),
    option(&["--container-type"], Word),
    option(&["--context"], Word),
    option(&["--contiguous"], Nothing),
    option(&["--core-spec", "-S"], Word),
    option(&["--cores-per-socket"], Word),
    option(&["--cpu-freq"], Word),
    option(&["--cpus-per-gpu"], Word),
    option(&["--cpus-per-task", "-c"], Word),
    option(&["--deadline"], Word),
    option(&["--delay-boot"], Word),
    option(&["--dependency", "-d"], Word),
    option(&["--distribution", "-m"], Word),
    option(&["--error", "-e"], Text),
    option(&["--exclude", "-x"], Word),
    option(&["--exclusive"], Attached),
    option(&["--export"], Text),
    option(&["--export-file"], Text),
    option(&["--external"], Nothing),
    option(&["--extra"], Text),
    option(&["--extra-node-info", "-B"], Word),
    option(&["--get-user-env"], Attached),
    option(&["--gid"], Word),
    option(&["--gpu-bind"], Word),
    option(&["--gpu-freq"], Word),
    option(&["--gpus", "-G"], Word),
    option(&["--gpus-per-node"], Word),
    option(&["--gpus-per-socket"], Word),
    option(&["--gpus-per-task"], Word),
    option(&["--gres"], Word),
    option(&["--gres-flags"], Word),
    option(&["--hint"], Word),
    option(&["--hold", "-H"], Nothing),
    option(&["--ignore-pbs"], Nothing),
    option(&["--input", "-i"], Text),
    option(&["--job-name", "-J"], Text),
    option(&["--kill-on-invalid-dep"], Word),
    option(&["--licenses", "-L"], Word),
    option(&["--mail-type"], Word),
    option(&["--mail-user"], Word),
    option(&["--mcs-label"], Word),
    option(&["--mem"], Word),
    option(&["--mem-bind"], Word),
    option(&["--mem-per-cpu"], Word),
    option(&["--mem-per-gpu"], Word),
    option(&["--mem-update"], Word),
    option(&["--mincpus"], Word),
    option(&["--network"], Word),
    option(&["--nice"], Attached),
    option(&["--no-kill", "-k"], Attached),
    option(&["--no-requeue"], Nothing),
    option(&["--nodefile", "-F"], Text),
    option(&["--nodelist", "-w"], Word),
    option(&["--nodes", "-N"], Word),
    option(&["--ntasks", "-n"], Word),
    option(&["--ntasks-per-core"], Word),
    option(&["--ntasks-per-gpu"], Word),
    option(&["--ntasks-per-node", "--tasks-per-node"], Word),
    option(&["--ntasks-per-socket"], Word),
    option(&["--ntasks-per-tres"], Word),
    option(&["--oom-kill-step"], Attached),
    option(&["--open-mode"], Word),
    option(&["--output", "-o"], Text),
    option(&["--overcommit", "-O"], Nothing),
    option(&["--oversubscribe", "-s"], Nothing),
    option(&["--parsable"], Nothing),
    option(&["--partition", "-p"], Word),
    option(&["--power"], Word),
    option(&["--prefer"], Word),
    option(&["--priority"], Word),
    option(&["--profile"], Word),
    option(&["--propagate"], Attached),
    option(&["--qos", "-q"], Word),
    option(&["--quiet", "-Q"], Nothing),
    option(&["--reboot"], Nothing),
    option(&["--requeue"], Attached),
    option(&["--reservation"], Word),
    option(&["--resources"], Word),
    option(&["--resv-ports"], Attached),
    option(&["--runtime"], Word),
    option(&["--segment"], Word),
    option(&["--signal"], Word),
    option(&["--sockets-per-node"], Word),
    option(&["--spread-job"], Nothing),
    option(&["--spread-segments"], Nothing),
    option(&["--stepmgr"], Nothing),
    option(&["--switches"], Word),
    option(&["--test-only"], Nothing),
    option(&["--thread-spec"], Word),
    option(&["--threads-per-core"], Word),
    option(&["--time", "-t"], Word),
    option(&["--time-min"], Word),
    option(&["--tmp"], Word),
    option(&["--tres-bind"], Word),
    option(&["--tres-per-task"], Word),
    option(&["--uid"], Word),
    option(&["--use-min-nodes"], Nothing),
    option(&["--verbose", "-v"], Nothing),
    option(&["--wait", "-W"], Nothing),
    option(&["--wait-all-nodes"], Word),
    option(&["--wckey"], Word),
    option(&["--wrap"], Rest),
];
