//! `hpctop resubmit`, going by what the new jobs do.

use crate::{
    common::{Run, until},
    lab::{
        Job, SERVERS,
        Server::{OpenPbs, Torque},
        User,
    },
};

/// A shell would run or split these, were their quoting lost.
const ODD_WORDS: &str = "'two words' '' 'it'\\''s' '$(touch ran);*' 'a\nb'";
const ODD_WORDS_SEEN: &str = "[two words][][it's][$(touch ran);*][a\nb]";

/// A command that prints each of `words` in brackets, to a file of the job's own.
fn report(user: &User, words: &str) -> String {
    let folder = user.home.path("");
    format!(r#"printf '[%s]' {words} >{folder:?}/"seen.$PBS_JOBID""#)
}

/// What the job or task reported, once it is over.
#[track_caller]
fn seen(user: &User, id: &str) -> String {
    user.await_state(id, "CFX");
    user.home.read(&format!("seen.{id}"))
}

/// The new jobs are cancelled when they are dropped, even if the run then turns out to have failed.
#[track_caller]
fn resubmit(user: &User, old: &Job, arguments: &str) -> (Vec<Job>, Run) {
    let run = user.run(&format!("resubmit here '{}' --yes {arguments}", old.id));
    let jobs = run.stdout.lines().map(|id| user.adopt(id)).collect();

    (jobs, run.expect(0, ""))
}

#[track_caller]
fn refusal(user: &User, old: &Job, arguments: &str, words: &str) {
    let run = user.run(&format!("resubmit here '{}' --yes {arguments}", old.id));
    let jobs: Vec<_> = run.stdout.lines().map(|id| user.adopt(id)).collect();

    run.expect(1, words);
    assert!(jobs.is_empty());
}

#[test]
fn exactly_the_failed_tasks_run_again_with_their_arguments_and_the_new_limit() {
    for server in SERVERS {
        let user = server.user();
        user.sh("mkdir logs");

        // OpenPBS gives a script no arguments, so its users pass variables.
        let words = format!("{ODD_WORDS_SEEN}[b c]");
        let (arguments, wanted) = server.pick(
            (
                format!("-F {}", shlex::try_quote(ODD_WORDS).unwrap()),
                words.as_str(),
            ),
            (String::new(), "[b c]"),
        );
        let options = format!(
            "{} -l walltime=0:10:00 -l mem=200mb -o logs/ -v 'A=b c' {arguments}",
            server.array("1-6%3")
        );
        let body = format!(
            "{}\ncase $PBS_ARRAYID$PBS_ARRAY_INDEX in 1|4|6) exit 3;; esac",
            report(&user, r#""$@" "$A""#)
        );
        let old = user.submit("pbs_sweep", &options, &body);
        for task in 1..=6 {
            assert_eq!(seen(&user, &old.task(task)), wanted);
        }
        user.sh("rm seen.*");

        let (new, _) = resubmit(&user, &old, "--failed --time 2x");

        // OpenPBS takes one range for an array.
        let tasks = server.pick([(0, 1), (0, 4), (0, 6)], [(0, 1), (0, 4), (1, 6)]);
        assert_eq!(new.len(), server.pick(1, 2));
        for (array, task) in tasks {
            let id = new[array].task(task);
            assert_eq!(seen(&user, &id), wanted);

            let record = user.record(&id);
            assert!(record.contains("List.walltime = 00:20:00"), "{record}");
            assert!(record.contains("List.mem = 200mb"), "{record}");
            assert!(record.contains("Job_Name = pbs_sweep"), "{record}");
            assert!(record.contains("/logs/"), "{record}");
        }

        let attributes = server.pick::<&[(usize, &str, &str)]>(
            &[(0, "job_array_request", "1,4,6%3")],
            &[
                (0, "array_indices_submitted", "1-4:3"),
                (1, "array_indices_submitted", "6-7:2"),
                (0, "max_run_subjobs", "3"),
                (1, "max_run_subjobs", "3"),
            ],
        );
        for &(place, key, value) in attributes {
            assert_eq!(user.attribute(&new[place].id, key), value);
        }
        assert_eq!(user.sh("ls | grep -c -e ^seen -e ^ran"), "3");
    }
}

#[test]
fn an_edited_script_is_said_to_have_changed_and_a_missing_one_is_named() {
    for server in SERVERS {
        let user = server.user();
        let old = user.submit("pbs_edited", "", &report(&user, "first"));
        assert_eq!(seen(&user, &old.id), "[first]");

        let dry_run = format!("resubmit here {} --dry-run", old.id);
        user.run(&dry_run)
            .expect(0, "pbs_edited.sh, which has not changed");

        user.sh("sed -i s/first/second/ pbs_edited.sh; touch -d '1 minute' pbs_edited.sh");
        let (new, run) = resubmit(&user, &old, "");
        run.expect(0, "It has changed since the job was submitted");
        assert_eq!(seen(&user, &new[0].id), "[second]");

        user.sh("rm pbs_edited.sh");
        refusal(&user, &old, "", "pbs_edited.sh is missing");
    }
}

#[test]
fn a_job_from_stdin_runs_again_once_its_script_is_given() {
    for server in SERVERS {
        let user = server.user();
        user.home.write("given.sh", report(&user, r#""$A""#) + "\n");

        let qsub = server.pick("qsub", "qsub -f");
        let old = user.adopt(&user.sh(&format!("{qsub} -N pbs_piped -v A=1 <given.sh")));
        assert_eq!(seen(&user, &old.id), "[1]");
        refusal(&user, &old, "", "neither a copy nor a path");

        let (new, _) = resubmit(&user, &old, "--script given.sh --time 5m");
        assert_eq!(seen(&user, &new[0].id), "[1]");
        assert!(user.record(&new[0].id).contains("List.walltime = 00:05:00"));
    }
}

#[test]
fn an_openpbs_program_gets_its_exact_arguments() {
    let user = OpenPbs.user();
    user.home.program("tell", &report(&user, r#""$@""#));
    let program = user.home.path("bin/tell");

    let qsub = format!("qsub -f -N pbs_program -- {program:?} 'two words' '' '<$(x)>&\"é'");
    let old = user.adopt(&user.sh(&qsub));
    let wanted = seen(&user, &old.id);
    assert!(
        wanted.starts_with("[two words]") && wanted.ends_with("[<$(x)>&\"é]"),
        "{wanted}"
    );

    let (new, _) = resubmit(&user, &old, "--time 5m");
    assert_eq!(seen(&user, &new[0].id), wanted);
    assert!(user.record(&new[0].id).contains("List.walltime = 00:05:00"));
}

#[test]
fn arguments_that_torques_shell_expanded_must_be_given() {
    let user = Torque.user();
    let old = user.submit("pbs_expanded", "-F '$LOGNAME'", &report(&user, r#""$@""#));
    assert_eq!(seen(&user, &old.id), "[labuser1]");

    refusal(&user, &old, "", "Give the arguments after --");

    let (new, _) = resubmit(&user, &old, &format!("-- {ODD_WORDS}"));
    assert_eq!(seen(&user, &new[0].id), ODD_WORDS_SEEN);
}

#[test]
fn a_rerun_and_its_own_rerun_keep_an_odd_directory_and_every_other_request() {
    for server in SERVERS {
        let user = server.user();
        let script = server.pick(
            "#!/bin/sh\n#PBS -l nodes=2:ppn=2:gpus=1:p100,pmem=100mb\n#PBS -o out.log\n",
            "#!/bin/sh\n#PBS -l ncpus=2,mem=100mb\n#PBS -o out.log\n",
        );
        user.home.write("job.sh", script);

        let qsub = server.pick(
            "qsub -d work -q qmaint job.sh",
            "qsub -f -q maint -P project -W umask=027",
        );
        let old = user.adopt(&user.sh(&format!(
            "d='it'\\''s $(a) \"dir\"'; mkdir -p \"$d/work\"; cp job.sh \"$d\"; cd \"$d\"
             {qsub} -N pbs_kept -m n -l cput=0:30:00,walltime=0:10:00 -A 'my lab' {}",
            server.pick("", "job.sh")
        )));

        let (second, _) = resubmit(&user, &old, "");
        let (third, _) = resubmit(&user, &second[0], "");

        let request = |job: &Job| {
            let kept = [
                "Resource_List",
                "Path",
                "Name",
                "queue",
                "dir",
                "Mail",
                "project",
                "umask",
            ];
            let record = user.record(&job.id);
            let record = record.replace(&format!(".e{}", job.number()), ".eID");

            let is_kept = |line: &&str| {
                let (key, _) = line.split_once(" = ").unwrap_or_default();
                kept.iter().any(|part| key.contains(part))
            };
            let mut lines: Vec<_> = record.lines().filter(is_kept).map(str::to_owned).collect();
            lines.sort();

            lines
        };
        assert_eq!(request(&second[0]), request(&old));
        assert_eq!(request(&third[0]), request(&old));
    }
}

#[test]
fn a_routed_job_is_routed_again_and_a_refusal_has_the_servers_words() {
    for server in SERVERS {
        let user = server.user();
        let old = user.submit("pbs_routed", "-l walltime=0:10:00", "true");
        user.await_state(&old.id, "CF");

        let (new, _) = resubmit(&user, &old, "--time 5h");
        let queue = server.pick("queue = q24h", "queue = long");
        until(queue, || user.record(&new[0].id).contains(queue));

        refusal(&user, &old, "--options '-j sideways'", "illegal -j value");
        refusal(&user, &old, "--name 'two words'", "name: ");
    }
}

#[test]
fn a_dependent_is_pointed_at_the_new_job_and_keeps_its_other_dependency() {
    for server in SERVERS {
        let user = server.user();
        let parked = server.pick("-q qmaint", "-q maint");

        let array = server.array("1-2");
        for (tasks, condition) in [
            ("", "afterany"),
            (&array, server.pick("afteranyarray", "afterany")),
        ] {
            let other = user.submit("pbs_other", parked, "true");
            let options = format!("{parked} {tasks} -W depend=afterany:{}", other.id);
            let old = user.submit("pbs_first", &options, "true");
            user.await_state(&old.task(2), "HQ");

            let depend = match condition {
                "afterany" => format!("afterany:{}:{}", old.id, other.id),
                _ => format!("{condition}:{},afterany:{}", old.id, other.id),
            };
            let dependent = user.submit(
                "pbs_next",
                &format!("{parked} -W 'depend={depend}'"),
                "true",
            );

            let (new, _) = resubmit(&user, &old, "--repoint");

            let awaited = |id: &str| user.attribute(id, "depend");
            let now = awaited(&dependent.id);
            assert!(now.contains(&format!("{condition}:{}", new[0].id)), "{now}");
            assert!(now.contains(&other.id) && !now.contains(&old.id), "{now}");

            let with_dependencies = server.pick(new[0].task(1), new[0].id.clone());
            user.await_state(&with_dependencies, "H");
            assert!(awaited(&with_dependencies).contains(&other.id));

            // TORQUE brings a cancelled job back when its dependency is met, so the order matters.
            if server == Torque {
                let old_task = old.task(2);
                drop(other);
                user.await_state(&with_dependencies, "Q");
                user.await_state(&old_task, "Q");

                drop(old);
                user.await_state(&old_task, "C");
                assert_eq!(user.attribute(&dependent.id, "job_state"), "H");

                drop(new);
                user.await_state(&dependent.id, "Q");
            }
        }
    }
}

#[test]
fn a_job_whose_answer_is_lost_is_found_and_not_sent_twice() {
    for server in SERVERS {
        let user = server.user();
        let parked = server.pick("-q qmaint", "-q maint");
        let old = user.submit("pbs_lost", parked, "true");
        let _cancel = user.undo("qselect -N pbs_lost -s Q | xargs -r qdel");

        let qsub = server.folder().join("bin/qsub");
        user.home
            .program("qsub", &format!("{qsub:?} \"$@\" >>~/sent; kill -9 $$"));

        let (new, run) = resubmit(&user, &old, "");
        run.expect(0, "outcome unknown");
        assert_eq!(user.home.read("sent").trim(), new[0].id);
    }
}
