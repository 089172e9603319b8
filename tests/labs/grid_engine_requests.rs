//! Jobs on Grid Engine that are submitted again, or changed as they wait.

use crate::{
    common::{Home, Run, until},
    grid_engine::{configure, has_answered},
    lab::{self, Cluster::GridEngine, Undo},
};

/// Notes each run in a file of its own. While the file `broken` is there, tasks 2, 3 and 6 fail.
const SCRIPT: &str = r#"#!/bin/sh
{ printf 'first %s:' "$TOKEN"; printf '[%s]' "$@"; } >"ran.$JOB_ID.$SGE_TASK_ID"
case $SGE_TASK_ID in 2 | 3 | 6) [ ! -e broken ] ;; esac
"#;

/// Ends the SSH session in which it runs, and gives the new id only after that.
const QSUB_THAT_DROPS_THE_LINK: &str = r#"#!/bin/sh
"$SGE_ROOT/bin/qsub" "$@" >>submitted
pid=$$
until grep -q sshd "/proc/$pid/comm"; do
  pid=$(ps -o ppid= -p "$pid" | tr -d ' ')
  [ "$pid" -gt 1 ] || exit 1
done
touch dropped
kill -KILL "$pid"
sleep 2
tail -n 1 submitted
"#;

/// As a shell is given them, and as the script prints them.
const ARGUMENTS: &str = r#"'a b' '' '$(touch hacked);"<' -x"#;
const PRINTED: &str = r#"[a b][][$(touch hacked);"<][-x]"#;

/// Nearly every option that a job can have, for a job that never starts.
const EVERY_OPTION: &str = "-wd /tmp -A acct -ac k=v,k2 -binding env striding:2:2 -e 'err dir/' \
    -o 'node01:a,$JOB_ID.log' -i /dev/null -js 3 -l h_rt=100,h_vmem=1G,gpu=1,arch='lx*' -M a@b \
    -m bea -masterq gpu.q -notify -p -5 -pe smp 1-2 -q all.q,gpu.q@gpu01 -r y -R y -S /bin/bash \
    -t 1-10:3 -tc 2 -v 'TOKEN=a b' -hold_jid held -soft -l hostname=gpu01 -q all.q -hard";

/// A directory of labuser1's with a script in it. It goes when dropped, with the jobs that have
/// its name.
struct Work {
    name: &'static str,
    directory: String,
    _remove: Undo,
}

impl Work {
    fn new(name: &'static str) -> Self {
        let jobs = GridEngine.folder().join("jobs/labuser1");
        let directory = format!("{}/{name} dir", jobs.display());
        let remove = format!("module load sge; qdel '{name}*'; rm -rf '{directory}'");

        let work = Self {
            name,
            _remove: Undo(format!("runuser -l labuser1 -c {}", quote(&remove))),
            directory,
        };
        GridEngine.run("labuser1", &format!("mkdir -p '{}'", work.directory));
        work.run(&format!(
            "printf %s {} >job.sh; touch broken",
            quote(SCRIPT)
        ));
        work
    }

    fn run(&self, script: &str) -> String {
        GridEngine.run("labuser1", &format!("cd '{}' && {script}", self.directory))
    }

    /// `rest` follows the options of `qsub` that name the job.
    fn submit(&self, rest: &str) -> String {
        let id = self.run(&format!("qsub -terse -N {} {rest}", self.name));
        id.split('.').next().unwrap().to_owned()
    }

    /// Submits the script as a held array of `count` tasks.
    fn submit_array(&self, count: u32) -> String {
        self.submit(&format!(
            "-h -cwd -j y -o 'log-$TASK_ID' -q gpu.q -l h_rt=300 -t 1-{count} -tc 4 \
             -v TOKEN=sesame job.sh {ARGUMENTS}"
        ))
    }

    fn user_whose_link_drops(&self) -> Home {
        let qsub = quote(QSUB_THAT_DROPS_THE_LINK);
        self.run(&format!("printf %s {qsub} >qsub; chmod +x qsub"));

        lab::user(&format!(
            "[[host]]\nname = 'lab'\nssh = 'login'\nsetup = 'module load sge; PATH=\"{}:$PATH\"'\n",
            self.directory
        ))
    }

    /// One field of each accounting record of a job.
    fn accounted(&self, id: &str, field: &str) -> Vec<String> {
        let script = format!("qacct -j {id} 2>/dev/null | sed -n 's/^{field}  *//p' || true");
        self.run(&script).lines().map(str::to_owned).collect()
    }

    fn await_endings(&self, id: &str, count: usize) {
        until("its endings", || {
            self.accounted(id, "taskid").len() >= count
        });
    }

    fn await_end(&self, id: &str, count: usize) {
        self.await_endings(id, count);
        until("its end", || GridEngine.state(id).is_empty());
    }

    /// Waits for a job to end, and checks that just these `tasks` ran, each printing `text`.
    #[track_caller]
    fn assert_ran(&self, id: &str, tasks: &[&str], text: &str) {
        self.await_end(id, tasks.len());

        let wanted = tasks.iter().map(|task| format!("ran.{id}.{task}:{text}"));
        let ran = self.run(&format!("grep -H '' ran.{id}.*; test ! -e hacked"));
        assert_eq!(ran, wanted.collect::<Vec<_>>().join("\n"));
    }

    #[track_caller]
    fn assert_limit(&self, id: &str, seconds: u32) {
        let categories = self.accounted(id, "category");
        let wanted = format!("-q gpu.q -l h_rt={seconds}");

        assert!(
            categories.iter().all(|category| category.trim() == wanted),
            "{categories:?}"
        );
    }

    /// The job's whole record, but for the scheduler's remarks and what counts its changes.
    fn record(&self, id: &str) -> Vec<String> {
        let script = format!("qstat -j {id} | sed '/^version:/d; /^scheduling info/,$d'");
        let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");

        self.run(&script).lines().map(squeeze).collect()
    }
}

fn quote(word: &str) -> String {
    shlex::try_quote(word).unwrap().into_owned()
}

/// The lines of `after` that `before` lacks. No line may just go.
#[track_caller]
fn differences(before: &[String], after: &[String]) -> Vec<String> {
    let field = |line: &String| line.split(':').next().unwrap().to_owned();
    let fields: Vec<_> = after.iter().map(field).collect();
    assert!(
        before.iter().all(|line| fields.contains(&field(line))),
        "{before:#?} {after:#?}"
    );

    let new = after.iter().filter(|line| !before.contains(line));
    new.cloned().collect()
}

#[track_caller]
fn resubmit(home: &Home, arguments: &str) -> (String, Run) {
    let run = home
        .run(&format!("resubmit lab --yes {arguments}"))
        .expect(0, "qsub");
    let id = run.stdout.trim().to_owned();

    assert!(id.parse::<u64>().is_ok(), "{run:#?}");
    (id, run)
}

#[test]
fn the_failed_tasks_of_a_live_array_run_again_with_the_script_from_before_its_edit() {
    let _turn = lab::turn();
    let work = Work::new("sge_live");
    let old = work.submit_array(8);

    // The last task keeps the array in the queue.
    work.run(&format!("qrls {old}.1-7"));
    work.await_endings(&old, 7);
    until("one row", || GridEngine.state(&old) == "hqw");
    work.run("rm broken; sed -i s/first/second/ job.sh");

    let home = GridEngine.user();
    let (new, run) = resubmit(&home, &format!("{old} --failed --time 10m --debug-log log"));
    assert!(run.stderr.contains("has changed since") && run.stderr.contains(" -tc 4 "));
    assert!(!(run.stderr + &home.read("log")).contains("sesame"));

    work.assert_ran(&new, &["2", "3", "6"], &format!("first sesame:{PRINTED}"));
    work.assert_limit(&new, 600);

    let (new, _) = resubmit(&home, &format!("{old}.3 --script file"));
    work.assert_ran(&new, &["3"], &format!("second sesame:{PRINTED}"));
}

#[test]
fn a_finished_array_needs_its_directory_script_and_arguments_to_be_given() {
    let _turn = lab::turn();
    let work = Work::new("sge_over");
    let old = work.submit_array(7);
    work.run(&format!("qrls {old}"));
    work.await_end(&old, 7);
    work.run("rm broken");

    let home = GridEngine.user();
    let mut given = format!("{old} --failed --time 2x");
    for (missing, words) in [
        ("--directory", format!("--directory '{}'", work.directory)),
        ("--script", "--script job.sh".to_owned()),
        ("after --", format!("--debug-log log -- {ARGUMENTS}")),
    ] {
        home.run(&format!("resubmit lab --yes {given}"))
            .expect(1, missing);
        given = format!("{given} {words}");
    }

    let (new, _) = resubmit(&home, &given);
    assert_eq!(home.read("log").matches("qacct -j").count(), 1);
    work.assert_ran(&new, &["2", "3", "6"], &format!("first :{PRINTED}"));
    work.assert_limit(&new, 600);

    // A rerun of the rerun has the same tasks, in the same range.
    let given = format!("--directory '{}' --script job.sh --", work.directory);
    home.run(&format!("resubmit lab {new} --dry-run {given}"))
        .expect(0, " -t 1-7 -h -ac hpctop_tasks=2-3+6 ");
}

#[test]
fn the_dashboard_runs_a_finished_array_again_from_what_it_has_saved() {
    let _turn = lab::turn();
    let work = Work::new("sge_saved");
    let old = work.submit_array(7);

    let home = GridEngine.user();
    let mut screen = home.open(&format!("--filter {} --debug-log log", work.name));
    screen.shows("sge_saved…held");
    until("its script", || {
        has_answered(&home.read("log"), "job_scripts/")
    });

    work.run(&format!("qrls {old}"));
    work.await_end(&old, 7);
    work.run("rm broken log-*; sed -i s/first/second/ job.sh");

    screen
        .press("7")
        .filter(&format!("id:{old}"))
        .shows("History…· 7 ended");
    screen
        .press("A")
        .shows("2-3,6…was 1-7")
        .shows("has changed since");
    screen.press("\t\t20m").shows("h_rt=0:20:00");
    screen.press("\r").shows("y yes").confirm();

    let newest = "qacct -j sge_saved | sed -n 's/^jobnumber *//p' | tail -n 1";
    until("the new job", || work.run(newest) != old);
    let new = work.run(newest);
    work.assert_ran(&new, &["2", "3", "6"], &format!("first sesame:{PRINTED}"));
    work.assert_limit(&new, 1200);
    assert_eq!(work.run("echo log-*"), "log-2 log-3 log-6");

    assert!(!(screen.transcript() + &home.read("log")).contains("sesame"));
    screen.quit();
}

#[test]
fn a_command_and_a_script_from_stdin_run_again_with_their_environment() {
    let _turn = lab::turn();
    let work = Work::new("sge_no_file");
    let options = "-h -cwd -j y -q gpu.q -l h_rt=300";
    let olds = [
        work.submit(&format!(
            "{options} -v TOKEN=sesame -b y -shell n /bin/sh job.sh {ARGUMENTS}"
        )),
        work.submit(&format!(
            "{options} -V -v TOKEN=sesame -- {ARGUMENTS} <job.sh"
        )),
    ];

    let home = GridEngine.user();
    let news = olds.map(|old| resubmit(&home, &format!("{old} --time +5m")).0);

    for new in news {
        work.assert_ran(&new, &["undefined"], &format!("first sesame:{PRINTED}"));
        work.assert_limit(&new, 600);
    }
}

#[test]
fn a_job_whose_answer_is_lost_with_the_link_is_found_and_not_submitted_twice() {
    let _turn = lab::turn();
    let work = Work::new("sge_lost");
    let old = work.submit(&format!("-h -cwd -j y -q gpu.q job.sh {ARGUMENTS}"));

    let home = work.user_whose_link_drops();

    let (new, _) = resubmit(&home, &format!("{old} --time 10m"));
    assert_eq!(work.run("cat dropped submitted"), new);
    work.assert_ran(&new, &["undefined"], &format!("first :{PRINTED}"));
    work.assert_limit(&new, 600);
}

#[test]
fn scattered_tasks_are_cut_out_and_released_although_the_link_drops() {
    let _turn = lab::turn();
    let work = Work::new("sge_cut");
    let old = work.submit_array(8);

    let home = work.user_whose_link_drops();
    let (new, run) = resubmit(&home, &format!("{old} --tasks 2,3,6 --time 10m"));

    assert!(run.stderr.contains("the answer was lost"), "{run:#?}");
    assert_eq!(work.run("cat dropped submitted"), format!("{new}.2-6:1"));
    work.assert_ran(&new, &["2", "3", "6"], &format!("first sesame:{PRINTED}"));
    work.assert_limit(&new, 600);
}

#[test]
fn a_rerun_has_the_same_record_and_takes_over_its_dependents() {
    let _turn = lab::turn();
    let work = Work::new("sge_twin");
    let old = work.submit(&format!("{EVERY_OPTION} job.sh {ARGUMENTS} $'two\\nlines'"));
    let dependent = work.submit(&format!("-hold_jid {old},held job.sh"));
    let before = work.record(&old);

    let (new, _) = resubmit(&GridEngine.user(), &format!("{old} --repoint"));

    // These are new, or are written in another way.
    let own_fields = [
        "job_number",
        "exec_file",
        "submission_time",
        "script_file",
        "sge_o_path",
    ];
    let mut changed = differences(&before, &work.record(&new));
    changed.retain(|line| !own_fields.iter().any(|field| line.starts_with(field)));

    let held = work.run("qstat -j held | sed -n 's/^job_number: *//p'");
    assert_eq!(changed, [format!("jid_predecessor_list (req): {held}")]);

    let waits = format!("jid_predecessor_list: {held},{new}");
    assert!(work.record(&dependent).contains(&waits));
}

#[test]
fn modify_changes_one_field_and_nothing_else_in_the_record() {
    let _turn = lab::turn();
    let _project = configure(
        "printf 'name sge_lab\\noticket 0\\nfshare 0\\nacl NONE\\nxacl NONE\\n' >project && \
         qconf -Aprj project && rm project",
        "qconf -dprj sge_lab",
    );
    let work = Work::new("sge_modify");
    let id = work.submit(&format!("{EVERY_OPTION} job.sh {ARGUMENTS}"));
    let home = GridEngine.user();

    let requests = "hard resource_list:";
    for (flag, line) in [
        (
            "--time 2h",
            format!("{requests} h_rt=7200,h_vmem=1G,gpu=1,arch=lx*"),
        ),
        (
            "--gpus 0",
            format!("{requests} h_rt=7200,h_vmem=1G,arch=lx*"),
        ),
        ("--cpus 4", "parallel environment: smp range: 4".to_owned()),
        (
            "--memory 2G",
            format!("{requests} h_rt=7200,h_vmem=512M,arch=lx*"),
        ),
        ("--queue gpu.q", "hard_queue_list: gpu.q".to_owned()),
        ("--account sge_lab", "project: sge_lab".to_owned()),
        (
            "--name 'sge_modify$(x)'",
            "job_name: sge_modify$(x)".to_owned(),
        ),
        ("--throttle 3", "maximum concurrency: 3".to_owned()),
    ] {
        let before = work.record(&id);
        home.run(&format!("modify lab {id} --yes {flag}"))
            .expect(0, "changed");
        assert_eq!(differences(&before, &work.record(&id)), [line]);
    }

    let before = work.record(&id);
    for (flags, words) in [
        ("--time 1h --account nobodys", "does not exist"),
        ("--gpus 3", "gpus"),
        ("--queue short.q", "1h"),
    ] {
        home.run(&format!("modify lab {id} --yes {flags}"))
            .expect(1, words);
    }
    assert_eq!(work.record(&id), before);
}
