//! How each simulated scheduler spells what the user sets.

use crate::source::scheduler::{pbs, sge};

/// One thing that a command sets.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Setting {
    Time,
    /// In megabytes.
    Memory,
    Cpus,
    Gpus,
    Queue,
    Account,
    Name,
    Throttle,
    /// With the throttle, as in `4,6%3`.
    Tasks,
    /// As in `afterok:4820`.
    Dependency,
}

/// The words that give a setting. `{value}` and `{id}` stand for its value and the job's id.
pub type Spelling = (Setting, &'static str);

#[derive(Debug)]
pub struct Dialect {
    pub submit_tool: &'static str,
    pub options: &'static [Spelling],
    /// The command that prints a job's stored script, if the scheduler has one.
    pub stored_script: Option<&'static str>,
    /// Whole commands, each of which changes one thing of a waiting job.
    pub changes: &'static [Spelling],
}

impl Dialect {
    /// `kind` is the scheduler's name in the config file.
    pub fn of(kind: &str) -> &'static Self {
        match kind {
            pbs::TORQUE_NAME => &TORQUE,
            sge::NAME => &GRID_ENGINE,
            _ => &SLURM,
        }
    }
}

const SLURM: Dialect = Dialect {
    submit_tool: "sbatch",
    options: &[
        (Setting::Name, "--job-name={value}"),
        (Setting::Queue, "--partition={value}"),
        (Setting::Account, "--account={value}"),
        (Setting::Time, "--time={value}"),
        (Setting::Memory, "--mem={value}M"),
        (Setting::Cpus, "--ntasks={value}"),
        (Setting::Gpus, "--gpus={value}"),
        (Setting::Tasks, "--array={value}"),
        (Setting::Dependency, "--dependency={value}"),
    ],
    stored_script: Some("scontrol write batch_script {id} -"),
    changes: &[
        (Setting::Name, "scontrol update JobId={id} JobName={value}"),
        (
            Setting::Queue,
            "scontrol update JobId={id} Partition={value}",
        ),
        (
            Setting::Account,
            "scontrol update JobId={id} Account={value}",
        ),
        (
            Setting::Time,
            "scontrol update JobId={id} TimeLimit={value}",
        ),
        (
            Setting::Memory,
            "scontrol update JobId={id} MinMemoryNode={value}",
        ),
        (Setting::Cpus, "scontrol update JobId={id} NumCPUs={value}"),
        (Setting::Gpus, "scontrol update JobId={id} Gres=gpu:{value}"),
        (
            Setting::Throttle,
            "scontrol update JobId={id} ArrayTaskThrottle={value}",
        ),
        (
            Setting::Dependency,
            "scontrol update JobId={id} Dependency={value}",
        ),
    ],
};

const TORQUE: Dialect = Dialect {
    submit_tool: "qsub",
    options: &[
        (Setting::Name, "-N {value}"),
        (Setting::Queue, "-q {value}"),
        (Setting::Account, "-A {value}"),
        (Setting::Time, "-l walltime={value}"),
        (Setting::Memory, "-l mem={value}mb"),
        (Setting::Cpus, "-l procs={value}"),
        (Setting::Gpus, "-l gpus={value}"),
    ],
    stored_script: None,
    changes: &[
        (Setting::Name, "qalter -N {value} {id}"),
        (Setting::Queue, "qmove {value} {id}"),
        (Setting::Account, "qalter -A {value} {id}"),
        (Setting::Time, "qalter -l walltime={value} {id}"),
        (Setting::Memory, "qalter -l mem={value}mb {id}"),
        (Setting::Cpus, "qalter -l procs={value} {id}"),
        (Setting::Gpus, "qalter -l gpus={value} {id}"),
    ],
};

const GRID_ENGINE: Dialect = Dialect {
    submit_tool: "qsub",
    options: &[
        (Setting::Name, "-N {value}"),
        (Setting::Queue, "-q {value}"),
        (Setting::Account, "-P {value}"),
        (Setting::Time, "-l h_rt={value}"),
        (Setting::Memory, "-l h_vmem={value}M"),
        (Setting::Cpus, "-pe smp {value}"),
        (Setting::Gpus, "-l gpu={value}"),
    ],
    stored_script: None,
    changes: &[
        (Setting::Name, "qalter -N {value} {id}"),
        (Setting::Queue, "qalter -q {value} {id}"),
        (Setting::Account, "qalter -P {value} {id}"),
        (Setting::Time, "qalter -mods l_hard h_rt {value} {id}"),
        (Setting::Memory, "qalter -mods l_hard h_vmem {value}M {id}"),
        (Setting::Cpus, "qalter -pe smp {value} {id}"),
        (Setting::Gpus, "qalter -mods l_hard gpu {value} {id}"),
    ],
};
