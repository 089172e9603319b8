//! Grid Engine under other sites' settings.

use crate::{
    common::until,
    lab::{self, Cluster::GridEngine, Undo},
};

/// Runs `script` as the cell's manager, and `undo` when the result is dropped.
pub fn configure(script: &str, undo: &str) -> Undo {
    let undo = format!("module load sge; {undo}");
    let undo = Undo(format!(
        "runuser -l root -s /bin/bash -c {}",
        shlex::try_quote(&undo).unwrap()
    ));

    GridEngine.run("root", script);
    undo
}

/// A queue of two slots on each of `hosts`. It cannot be removed until its jobs are gone.
fn queue(name: &str, hosts: &str, settings: &[(&str, &str)]) -> Undo {
    let edits: String = [("qname", name), ("hostlist", hosts)]
        .iter()
        .chain(settings)
        .map(|(setting, value)| format!("s/^{setting} .*/{setting} {value}/;"))
        .collect();

    configure(
        &format!("qconf -sq short.q | sed '{edits}' >{name} && qconf -Aq {name} && rm {name}"),
        &format!("for _ in {{1..60}}; do qconf -dq {name} && break; sleep 0.5; done"),
    )
}

/// A new queue's instances count as unreachable until their hosts next report.
fn await_hosts(queues: &str) {
    let unreachable = format!("qselect -q {queues} -qs u 2>/dev/null || true");
    until("its hosts", || {
        GridEngine.run("root", &unreachable).is_empty()
    });
}

fn access_list(name: &str, entries: &str) -> Undo {
    configure(
        &format!("qconf -au {entries} {name}"),
        &format!("qconf -dul {name}"),
    )
}

/// Submits as labuser1 to those `queues` alone.
fn submit(name: &str, queues: &str, options: &str, body: &str) -> lab::Job {
    let job = GridEngine.submit(name, ["", &format!("-h {options}")], body);

    GridEngine.run("labuser1", &format!("qalter -q {queues} -h U {}", job.id));
    job
}

#[test]
fn a_disabled_instance_is_not_free_though_its_host_is() {
    let _turn = lab::turn();
    let _queue = queue("some.q", "gpu01 gpu02", &[]);
    await_hosts("some.q");
    let home = GridEngine.user();
    let queues = |wanted| {
        home.list("queues")
            .have("name open cpus_free gpus_free", &[wanted]);
    };

    // The hosts have three slots left and two, and the one free GPU is on the first.
    queues("some.q true 4 1");
    GridEngine.run("root", "qmod -d some.q@gpu01");
    queues("some.q true 2 0");

    let job = submit("lingers", "some.q", "", "sleep 600");
    until("its start", || GridEngine.state(&job.id) == "r");
    GridEngine.run("root", "qmod -d some.q@gpu02");
    queues("some.q false 0 0");
}

#[test]
fn access_lists_decide_which_queues_are_mine() {
    let _turn = lab::turn();
    let _lists = [
        access_list("others", "labuser2,@labuser3"),
        access_list("my_group", "@labuser1"),
        access_list("me", "labuser1"),
    ];
    let hosts = "gpu01 gpu02";
    let _queues = [
        queue("theirs.q", hosts, &[("user_lists", "others")]),
        queue("group.q", hosts, &[("user_lists", "others my_group")]),
        queue(
            "barred.q",
            hosts,
            &[("user_lists", "my_group"), ("xuser_lists", "me")],
        ),
        queue("half.q", hosts, &[("user_lists", "others,[gpu02=me]")]),
    ];
    await_hosts("theirs.q,group.q,barred.q,half.q");

    let home = GridEngine.user();
    home.list("queues").have(
        "name cpus_free gpus_free",
        &["theirs.q 0 0", "group.q 4 1", "barred.q 0 0", "half.q 2 0"],
    );
    let table = home.run("queues").stdout;
    assert_eq!(table.matches("not yours").count(), 2, "{table}");
}

#[test]
fn gpus_that_are_set_on_a_queue_are_counted() {
    let _turn = lab::turn();
    let gpus = [("complex_values", "gpu=2,[node02=gpu=4]")];
    let _queue = queue("cards.q", "node01 node02", &gpus);
    let job = submit("holds", "cards.q@node02", "-l gpu=3", "sleep 600");
    until("its start", || GridEngine.state(&job.id) == "r");
    await_hosts("cards.q");

    let home = GridEngine.user();
    home.list("nodes").have(
        "name gpus_total gpus_used",
        &["node01 2 0", "node02 4 3", "gpu01 2 1"],
    );
    // The job has taken the last slot of its host.
    home.list("queues")
        .have("name gpus_free", &["cards.q 2", "all.q 0"]);
}

#[test]
fn memory_that_is_consumed_once_for_a_job_is_not_multiplied() {
    let _turn = lab::turn();
    let job = GridEngine.submit("wide", ["", "-h -pe smp 4 -l mem_free=1G"], "true");
    let home = GridEngine.user();
    let has_memory = |bytes: u64| {
        let row = format!("{} {bytes}", job.id);
        home.list("jobs").have("id memory_bytes", &[&row]);
    };
    has_memory(4 << 30);

    let set_consumable = |value| {
        format!(
            "qconf -sc | awk '$1 == \"mem_free\" {{ $6 = \"{value}\" }} 1' >/tmp/complexes.$$ && \
             qconf -Mc /tmp/complexes.$$; rm /tmp/complexes.$$"
        )
    };
    let _per_job = configure(&set_consumable("JOB"), &set_consumable("NO"));
    has_memory(1 << 30);
}

#[test]
fn a_job_that_asks_for_more_time_than_its_queue_allows_can_never_start() {
    let _turn = lab::turn();
    let job = submit("too_long", "short.q", "-l h_rt=5:00:00", "true");

    let home = GridEngine.user();
    home.open(&format!("--filter id:{}", job.id))
        .shows("too_long…cannot run as asked")
        .press("\r")
        .shows("can never give what it asks for")
        .shows("h_rt of 5h, and its queues allow at most 1h")
        .quit();
}

/// Whether the first command with these `words` in a debug log has ended.
pub fn has_answered(log: &str, words: &str) -> bool {
    let sent = log.lines().find(|line| line.contains(words));
    let id = sent.and_then(|line| line.split(' ').find(|word| word.starts_with("id=")));

    id.is_some_and(|id| log.contains(&format!("exit {id} ")))
}

#[test]
fn a_job_that_no_listing_has_had_gets_a_notice_and_its_log_is_found() {
    let _turn = lab::turn();
    let home = GridEngine.user();
    let mut screen = home.open("-i 3600 --debug-log log");
    screen.shows("train…running");

    // What the first list of finished jobs holds is no news.
    until("that list", || has_answered(&home.read("log"), "-s z"));

    // The seeded jobs run in the same directory, which is not the home.
    let job = submit("blink", "gpu.q", "-l gpu=1", "echo in and out; exit 3");
    let accounting = format!("qacct -j {} 2>/dev/null || true", job.id);
    until("its record", || {
        !GridEngine.run("labuser1", &accounting).is_empty()
    });

    // One refresh finds the job, and the next asks how it ended.
    until("its ending", || {
        screen.press("r").pause().screen().contains("exit 3")
    });
    screen
        .press("m")
        .shows("Notices")
        .shows("blink failed: exit 3");

    screen
        .escape()
        .filter(&format!("id:{}", job.id))
        .press("l")
        .shows("in and out")
        .quit();
    home.list("history --since 1h")
        .have("id gpus", &[&format!("{} 1", job.id)]);
}
