//! `hpctop modify`, going by the job's whole record before and after.

use crate::lab::{
    SERVERS,
    Server::{OpenPbs, Torque},
    User,
};

/// The lines that the record of `id` gains when `target` is modified. It must lose no attribute.
#[track_caller]
fn gains(user: &User, target: &str, flags: &str, id: &str) -> Vec<String> {
    let before = user.record(id);
    user.run(&format!("modify here '{target}' {flags} --yes"))
        .expect(0, "changed: ");

    differences(&before, &user.record(id))
}

#[track_caller]
fn differences(before: &str, after: &str) -> Vec<String> {
    for (key, _) in before.lines().filter_map(|line| line.split_once(" = ")) {
        let is_kept = after.contains(&format!("{key} = ")) || key.ends_with("comment");
        assert!(is_kept, "it has lost {key}");
    }

    let is_new = |line: &&str| !before.lines().any(|old| old == *line);
    let lines = after.lines().filter(is_new).map(str::trim);

    // The server stamps each change and each arrival in a queue. The scheduler comments at any time.
    let is_stamp = |line: &&str| {
        ["mtime", "qtime", "comment"]
            .iter()
            .any(|key| line.starts_with(key))
    };
    let mut lines: Vec<_> = lines
        .filter(|line| !is_stamp(line))
        .map(|line| line.replace("Resource_List.", ""))
        .collect();
    lines.sort();
    lines
}

#[test]
fn each_field_changes_alone_on_torque() {
    let user = Torque.user();
    let options = "-h -q qmaint -A lab -v A=1 \
                   -l nodes=2:ppn=2:gpus=1:p100,pmem=100mb,cput=0:30:00,walltime=0:10:00";
    let job = user.submit("pbs_changed", options, "true");

    for (flags, wanted) in [
        ("--time +5m", "walltime = 00:15:00"),
        ("--memory 2x", "pmem = 200mb"),
        ("--cpus 6", "nodes = 2:ppn=3:gpus=1:p100"),
        ("--gpus 4", "nodes = 2:ppn=3:gpus=2:p100"),
        ("--gpus 0", "nodes = 2:ppn=3:p100"),
        ("--account '$(lab)'", "Account_Name = $(lab)"),
        ("--name 'a\"$(b)'", "Job_Name = a\"$(b)"),
        ("--queue q24h", "queue = q24h"),
    ] {
        assert_eq!(gains(&user, &job.id, flags, &job.id), [wanted], "{flags}");
    }

    user.run(&format!("modify here {} --cpus 5 --yes", job.id))
        .expect(1, "multiple of 2");
}

#[test]
fn each_field_changes_alone_on_openpbs() {
    let user = OpenPbs.user();
    let options = "-h -q maint -P lab -v A=1 -l place=scatter,cput=0:30:00,walltime=0:10:00 \
                   -l select=2:ncpus=2:mem=100mb:ngpus=1:gpu_model=a100";
    let job = user.submit("pbs_changed", options, "true");

    // The server adds up the chunks.
    let select = |amounts| format!("select = 2:{amounts}:gpu_model=a100");
    let cases: [(&str, &[&str]); 7] = [
        ("--time +5m", &["walltime = 00:15:00"]),
        (
            "--memory 2x",
            &["mem = 400mb", &select("ncpus=2:mem=200mb:ngpus=1")],
        ),
        (
            "--cpus 6",
            &["ncpus = 6", &select("ncpus=3:mem=200mb:ngpus=1")],
        ),
        (
            "--gpus 4",
            &["ngpus = 4", &select("ncpus=3:mem=200mb:ngpus=2")],
        ),
        ("--account other", &["project = other"]),
        ("--name pbs_renamed", &["Job_Name = pbs_renamed"]),
        ("--queue gpu", &["queue = gpu"]),
    ];
    for (flags, wanted) in cases {
        assert_eq!(gains(&user, &job.id, flags, &job.id), wanted, "{flags}");
    }
}

#[test]
fn a_job_that_moves_and_grows_starts_only_with_its_new_limit() {
    for server in SERVERS {
        let user = server.user();
        let options = server.pick("-q qmaint -l walltime=600", "-q maint -l walltime=600");
        let job = user.submit("pbs_moved", options, "exec sleep 3000");

        let queue = server.pick("q24h", "short");
        user.run(&format!(
            "modify here {} --queue {queue} --time 2h --yes",
            job.id
        ))
        .expect(0, "time 2h (was 10m)");

        user.await_state(&job.id, "R");
        assert_eq!(user.attribute(&job.id, "queue"), queue);
        assert_eq!(
            user.attribute(&job.id, "Resource_List.walltime"),
            "02:00:00"
        );
    }
}

#[test]
fn an_array_that_has_begun_is_changed_only_where_it_waits() {
    for server in SERVERS {
        let user = server.user();
        let options = format!("{} -l walltime=600", server.array("1-4%1"));
        let array = user.start("pbs_begun", &options);
        let limit = |task| user.attribute(&array.task(task), "Resource_List.walltime");

        user.run(&format!("modify here '{}' --time 5m --yes", array.id))
            .expect(0, "time 5m (was 10m)");
        assert_eq!([1, 2, 4].map(limit), ["00:10:00", "00:05:00", "00:05:00"]);

        user.run(&format!("modify here '{}' --throttle 2 --yes", array.id))
            .expect(0, "throttle 2 (was 1)");
        user.await_state(&array.task(2), "R");
        user.await_state(&array.task(3), "HQ");
    }
}

#[test]
fn every_task_of_an_array_moves() {
    for server in SERVERS {
        let user = server.user();
        let (parked, queue) = server.pick(("qmaint", "q24h"), ("maint", "gpu"));
        let options = format!("-h -q {parked} {}", server.array("1-3"));
        let array = user.submit("pbs_array", &options, "true");
        user.await_state(&array.task(3), "HQ");

        let flags = format!("--queue {queue}");
        let gained = gains(&user, &array.id, &flags, &array.task(3));
        assert_eq!(gained, [format!("queue = {queue}")]);
    }
}

#[test]
fn an_openpbs_array_loses_its_throttle_but_is_not_changed_in_part() {
    let user = OpenPbs.user();
    let array = user.submit("pbs_array", "-h -q maint -J 1-3%1", "true");

    user.run(&format!("modify here '{}' --throttle 0 --yes", array.id))
        .expect(0, "throttle none (was 1)");
    user.run(&format!("modify here '{}' --time 5m --yes", array.task(2)))
        .expect(1, "only a whole array");
}
