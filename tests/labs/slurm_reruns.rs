//! `resubmit` on real Slurm, with each of the sets of records that a site may keep.

mod bench;
mod scenarios;

use crate::{
    common::{sh, until},
    lab::{self, SLURM, SLURMS, Undo},
};
use bench::{Bench, Site};
use std::thread;

const SIBLING: Site = Site {
    is_sibling: true,
    ..Site::remembering(SLURM)
};

/// Jobs spend most of their time waiting for the scheduler, so the tests run side by side.
fn side_by_side(sites: &[Site], tests: &[fn(Site)]) {
    thread::scope(|scope| {
        for (&site, &test) in sites
            .iter()
            .flat_map(|site| tests.iter().map(move |it| (site, it)))
        {
            let thread = thread::Builder::new().name(format!("{site:?}"));
            thread.spawn_scoped(scope, move || test(site)).unwrap();
        }
    });
}

/// Has the sibling forget a job within seconds, until the result is dropped.
fn make_sibling_forgetful(stores_scripts: bool) -> Undo {
    let file = lab::path("slurm-sibling/slurm.conf");
    let reconfigure = format!("SLURM_CONF={file:?} scontrol reconfigure");

    let flags = if stores_scripts {
        "job_script"
    } else {
        "job_comment"
    };
    let set = |age, flags| {
        let edits = format!(
            "s/^MinJobAge=.*/MinJobAge={age}/; s/^AccountingStoreFlags=.*/AccountingStoreFlags={flags}/"
        );
        format!("sed -i '{edits}' {file:?}; {reconfigure}")
    };

    let undo = Undo(set(60, "job_script"));
    sh(&set(2, flags));
    undo
}

#[test]
fn jobs_run_again_without_accounting() {
    let _turn = lab::turn();
    let sites = [SLURMS[0], SLURMS[2]].map(Site::remembering);

    side_by_side(&sites, &scenarios::ALL);
}

#[test]
fn jobs_run_again_with_accounting_on_either_cluster() {
    let _turn = lab::turn();

    side_by_side(&[Site::remembering(SLURM), SIBLING], &scenarios::ALL);
}

#[test]
fn forgotten_jobs_run_again_from_their_stored_scripts() {
    let _turn = lab::turn();
    let _restore = make_sibling_forgetful(true);
    let site = Site {
        is_forgotten: true,
        ..SIBLING
    };

    side_by_side(&[site], &scenarios::ALL);
}

#[test]
fn forgotten_jobs_run_again_from_their_files() {
    let _turn = lab::turn();
    let _restore = make_sibling_forgetful(false);
    let site = Site {
        is_forgotten: true,
        has_script: false,
        ..SIBLING
    };

    side_by_side(&[site], &scenarios::ALL);
}

#[test]
fn options_and_dependencies_carry_over_on_every_release() {
    let _turn = lab::turn();

    side_by_side(
        &SLURMS.map(Site::remembering),
        &[whole_record_is_kept, dependencies_follow],
    );
}

/// The new job's record is compared with the old one's, and both wait.
fn whole_record_is_kept(site: Site) {
    let bench = Bench::new(site, "record");
    let blocker = bench.submit(&["-J", "rerun-blocker", "-H", "--wrap", "true"]);
    bench.write("job.sh", "#!/bin/sh\n#SBATCH --mem-per-cpu=30 -t 5\ntrue\n");

    let options = format!(
        "-J rerun-record -d afterok:{blocker} -p gpu-preempt -N2 --ntasks-per-node=2 -c2 \
         --gres=gpu:v100:1 -x k80-01 --nice=5 --no-requeue --mail-type=END,FAIL -e err-%j"
    );
    let mut words: Vec<_> = options.split(' ').collect();
    words.extend(["--comment", "why not", "-o", "my log", "job.sh"]);

    let old = bench.submit(&words);
    if site.has_accounting() {
        let line = || bench.ask("sacct", &format!("-nPX -j {old} -o SubmitLine"));
        until("its accounting", || !line().is_empty());
    }
    let new = bench.resubmit(&old, &[]).expect(0, "still waits").stdout;

    let record = |id: &str| {
        let varies = "^(JobId|Priority|Reason|AllocNode|LastSchedEval|Scheduler|SubmitTime)";
        let show = format!("show job {id} | tr ' ' '\\n' | grep -vE '{varies}' | grep .");
        bench
            .ask("scontrol", &show)
            .replace(&format!("err-{id}"), "")
    };
    assert_eq!(record(new.trim_end()), record(&old));
}

fn dependencies_follow(site: Site) {
    let bench = Bench::new(site, "chain");
    let submit = |name, after: &str, command| {
        bench.submit(&["-J", name, "--mem=20", "-d", after, "--wrap", command])
    };

    let first = submit("rerun-first", "singleton", "true");
    let old = submit("rerun-old", &format!("afterok:{first}"), "[ -e mended ]");
    let last = submit("rerun-last", &format!("afterok:{old}"), "touch done");
    bench.await_records(&old);

    // Without accounting, nothing tells of a dependency that was met.
    let note = if site.has_accounting() {
        format!("dependency on {first} is dropped")
    } else {
        "Dependency=afterok:".to_owned()
    };
    bench.run("touch mended");
    bench.rerun(&old, &["--repoint"], &note);

    bench.await_end(&last);
    assert!(bench.has_file("done"));
}
