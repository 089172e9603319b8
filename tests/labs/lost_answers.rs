//! A link that drops in mid-submission.

use crate::{
    common::{
        lost_answer::{ARGUMENT, DROPS_LINK, RERUN, SCRIPT, found_id},
        until,
    },
    lab::{self, Cluster, Log, SLURM, SLURMS, Undo},
};

const NAME: &str = "dropped";
const WITHOUT_ACCOUNTING: Cluster = SLURMS[2];

/// A directory of labuser1's. It goes when dropped, with the jobs that have its name.
struct Work {
    cluster: Cluster,
    directory: String,
    _remove: Undo,
}

impl Work {
    fn new(cluster: Cluster) -> Self {
        let directory = cluster.run("labuser1", &format!("mktemp -d \"$PWD/{NAME}.XXXXXX\""));
        let cancel = cluster.pick("scancel -n", "qdel");
        let remove = format!("{cancel} {NAME}; rm -rf {directory}");

        Self {
            cluster,
            directory,
            _remove: Undo(cluster.script("labuser1", &remove)),
        }
    }

    fn run(&self, script: &str) -> String {
        let script = format!("cd {} && {script}", self.directory);
        self.cluster.run("labuser1", &script)
    }

    fn write_program(&self, path: &str, body: &str) {
        let body = shlex::try_quote(body).unwrap();
        self.run(&format!(
            "printf '#!/bin/sh\\n%s\\n' {body} >{path}; chmod +x {path}"
        ));
    }

    /// Gives the array's id once its first four tasks have a result, and the fifth has begun.
    fn run_array(&self) -> String {
        self.write_program("job.sh", SCRIPT);
        let submit = self.cluster.pick(
            "sbatch --parsable -p cpu-preempt --mem=20 -t 5 -a 1-5 -J",
            "qsub -terse -cwd -j y -q all.q,gpu.q -l h_rt=300 -t 1-5 -N",
        );
        let id = self.run(&format!(
            "touch broken; {submit} {NAME} job.sh {ARGUMENT} | cut -d. -f1"
        ));

        // Where there is accounting, it must have the job's command line by then.
        let endings = match self.cluster {
            SLURM => format!("sacct -nXP -j {id} -o State | grep -E 'COMPLETED|FAILED'"),
            Cluster::Slurm(_) => format!("squeue -hr -t CD,F -j {id}"),
            Cluster::GridEngine => format!("qacct -j {id} 2>/dev/null | grep ^taskid"),
        };
        until("four endings", || {
            self.run(&format!("[ ! -e started ] || {endings} | wc -l")) == "4"
        });
        id
    }

    /// What the scheduler says of the time limits of a job that has ended.
    fn limits(&self, id: &str) -> String {
        self.run(&self.cluster.pick(
            format!("squeue -hr -t CD -j {id} -o %l"),
            format!("qacct -j {id} 2>/dev/null | grep -o 'h_rt=[0-9]*' || true"),
        ))
    }
}

fn job_is_found_and_sent_once(cluster: Cluster) {
    let _turn = lab::turn();
    let work = Work::new(cluster);
    let old = work.run_array();

    work.run("rm broken; mkdir bin");
    work.write_program(cluster.pick("bin/sbatch", "bin/qsub"), DROPS_LINK);
    let setup = format!("{}; PATH={}/bin:$PATH", cluster.setup(), work.directory);
    let home = lab::user(&format!(
        "[[host]]\nname = 'lab'\nssh = 'login'\nsetup = '{setup}'\n"
    ));

    let log = Log::of("main");
    let mut arguments = format!("resubmit lab {old} --failed --time 2x --yes");
    if cluster == WITHOUT_ACCOUNTING {
        // That release keeps a job's arguments only in accounting.
        arguments += &format!(" -- {ARGUMENT}");
    }

    let run = home.run(&arguments);
    let new = found_id(run, &work.run("cat answers || true"));
    assert!(log.logins() >= 2);

    until("the rerun's end", || work.limits(&new).lines().count() == 2);
    assert_eq!(work.run("sort ran"), RERUN);
    assert_eq!(
        work.limits(&new),
        cluster.pick("10:00\n10:00", "h_rt=600\nh_rt=600")
    );
}

#[test]
fn on_slurm_with_accounting() {
    job_is_found_and_sent_once(SLURM);
}

#[test]
fn on_slurm_without_accounting() {
    job_is_found_and_sent_once(WITHOUT_ACCOUNTING);
}

#[test]
fn on_grid_engine() {
    job_is_found_and_sent_once(Cluster::GridEngine);
}
