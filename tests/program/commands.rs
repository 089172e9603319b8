//! The subcommands: their fields, exit codes and refusals.

use crate::common::{Home, repository};

/// Scripts rely on these, in every later release.
const FIELDS: [(&str, &str); 5] = [
    (
        "jobs",
        "host id name user account queue state native_state reason cpus gpus gpu_type nodes tasks submit_time start_time elapsed_seconds time_limit_seconds exit_code end_time signal memory_bytes cpu_efficiency memory_efficiency time_efficiency estimated_cost cpus_busy memory_used_bytes memory_peak_bytes usage_source memory_kind usage_note estimated_start_time",
    ),
    (
        "nodes",
        "host name state native_state reason queues cpus_total cpus_used memory_total_bytes memory_used_bytes gpus_total gpus_used",
    ),
    (
        "gpus",
        "host node index uuid model status utilization_percent memory_used_bytes memory_total_bytes temperature_celsius jobs users idle_seconds processes queues preemptible reason mig_slices command",
    ),
    (
        "quotas",
        "host path filesystem scope state used_bytes soft_bytes hard_bytes files_used files_soft files_hard grace_seconds owner note",
    ),
    (
        "queues",
        "host name open time_limit_seconds running pending my_jobs my_job_limit cpus_free gpus_free held my_waiting_limit",
    ),
];

#[test]
fn json_csv_and_the_manual_have_the_promised_fields() {
    let (home, manual) = (
        Home::new(),
        std::fs::read_to_string(repository("docs/scripting.md")).unwrap(),
    );
    for (list, fields) in FIELDS.into_iter().chain([("history", FIELDS[0].1)]) {
        let rows = home.list(&format!("--demo {list}"));
        assert_eq!(
            rows.0[0]
                .as_object()
                .unwrap()
                .keys()
                .cloned()
                .collect::<Vec<_>>()
                .join(" "),
            fields
        );
        let csv = home
            .run(&format!("{list} --demo --format csv"))
            .expect(0, "teton")
            .stdout;
        assert_eq!(csv.lines().next().unwrap(), fields.replace(' ', ","));
        assert!(
            manual.contains(&format!("`{fields}`")),
            "docs/scripting.md lacks the fields of {list}"
        );
    }
}

#[test]
fn bad_usage_exits_with_2_and_says_what_is_valid() {
    let home = Home::new();
    for (arguments, words) in [
        ("--demo", "needs a terminal"),
        ("jobs -- -oProxyCommand=x", "is not a host name"),
        ("jobs 'n[1-9999999999]'", "more than 1024"),
        ("--demo jobs tetonn", "Did you mean `teton`?"),
        ("--demo --theme nrod", "Valid: default, light"),
        (
            "--demo jobs --filter state:runing",
            "Did you mean `running`?",
        ),
        ("--demo cancel teton 4815", "Add --yes"),
        ("--demo cancel teton all --yes", "not a Slurm job id"),
        ("--demo --read-only cancel teton 4815 --yes", "read-only"),
        ("--config nope.toml jobs", "nope.toml: cannot read it"),
        ("--config /dev/zero jobs", "over the limit"),
        (
            "--demo quotas --user ana",
            "--user does not apply to `quotas`",
        ),
        ("--demo nodes --all", "--all does not apply"),
        ("--demo gpus --free 1 --all", "--all does not apply"),
        (
            "--demo wait teton 4815 --filter x",
            "--filter does not apply",
        ),
        ("--demo jobs -i 5", "--interval does not apply"),
        ("--demo jobs --all --user ana", "either --all or --user"),
        ("-u 'a,b' jobs", "one user name"),
    ] {
        home.run(arguments).expect(2, words);
    }
    home.configure("[[host]]\nname = 'a'\nsheduler = 'slurm'");
    home.run("jobs").expect(
        2,
        "line 3: unknown key `sheduler`. Did you mean `scheduler`?",
    );
}

#[test]
fn an_action_reports_each_job() {
    let home = Home::new();
    home.run("--demo cancel teton 4815 --yes")
        .expect(0, "teton 4815: cancelled");
    home.run("--demo cancel teton 4815 1 --yes")
        .expect(1, "4815: cancelled")
        .expect(1, "1: not cancelled: there is no such job");
    home.run("--demo hold teton 4815 --yes")
        .expect(1, "it is running, and this is for a pending job");
    let mut asked = home.open("--demo cancel teton 4815");
    asked
        .shows("train-resnet of demo")
        .shows("Cancel 1 job on teton? [y/N]")
        .press("\r")
        .shows("nothing was changed");
    assert_eq!(asked.status(), 1);
}

#[test]
fn wait_gives_up_and_never_takes_an_unknown_job_for_a_success() {
    let home = Home::new();
    home.run("--demo wait teton 4815 --timeout 1s")
        .expect(1, "4815: has not ended");
    home.run("--demo wait teton 3").expect(1, "no such job");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let run = Home::new()
        .script(r#"{ sleep 0.2; "$HPCTOP" --demo jobs teton --all --format json; echo "status $?" >&2; } | true"#);
    assert_eq!(run.stderr, "status 0\n");
}

#[test]
fn a_failed_host_costs_only_its_own_rows() {
    let home = Home::new();
    home.configure_local(
        "none",
        "quotas = '/'\n[[host]]\nname = 'far'\n[[host]]\nname = 'asleep'\nconnect = 'on-demand'",
    );
    let run = home
        .run("quotas --format json")
        .expect(1, "far: connection")
        .expect(1, "left out, as on demand: asleep");
    run.rows().have("host path", &["here /"]);
}

#[test]
fn completions_offer_the_users_hosts() {
    let home = Home::new();
    home.write(".ssh/config", "Host teton *.edu\n");
    home.configure("[[host]]\nname = 'tesla'");
    home.program("hpctop", r#"exec "$HPCTOP" "$@""#);
    let complete = r#"bash -c '. <(hpctop completions bash); COMP_WORDS=(hpctop jobs te); COMP_CWORD=2; _hpctop_with_hosts hpctop te jobs; echo "${COMPREPLY[*]}"'"#;
    assert_eq!(home.script(complete).stdout, "tesla teton\n");
    home.run("completions zsh").expect(0, "hpctop __hosts");
    home.run("completions fish").expect(0, "hpctop __hosts");
    home.run("man").expect(0, "min-memory");
}

#[test]
fn a_setup_that_hangs_is_named_and_ended() {
    let home = Home::new();
    home.configure_local("none", "setup = 'echo $$ >pid; sleep 600'");
    home.run("quotas")
        .expect(1, "sleep 600` did not finish within 30 s");
    let shell = format!("/proc/{}/cwd", home.read("pid").trim());
    crate::common::until("the end of the shell", || {
        !std::path::Path::new(&shell).exists()
    });
}
