//! Cards on a server with no scheduler and on a simulated node, through the nvidia-smi stand-in.

use crate::common::{Home, Site, install_nvidia, repository};

fn server(scenario: &str) -> Home {
    let home = Home::new();
    home.configure_local("none", "");
    install_nvidia(&home.path("bin"), scenario);
    home
}

#[test]
fn busy_idle_and_free_cards() {
    let home = server("k80-mixed-418");
    let gpus = home.list("gpus");
    assert_eq!(
        gpus.lines("index status utilization_percent"),
        ["0 busy 97", "1 free 0", "2 idle 0", "3 free 0"]
    );
    assert_eq!(
        gpus.0[0]["processes"][0]["name"],
        "/scratch/my runs/train, v2"
    );
    home.run("gpus --free 2 --min-memory 12G --model K80")
        .expect(
            0,
            "CUDA_VISIBLE_DEVICES=GPU-00000050-0000-4000-8000-000000000001,GPU-",
        );
    for wish in ["3", "1 --min-memory 24G", "1 --model v100"] {
        home.run(&format!("gpus --free {wish}"))
            .expect(1, "such GPU");
    }
}

#[test]
fn each_free_card_has_the_command_that_gets_it_first() {
    let home = server("k80-mixed-418");
    let select = |first, second| {
        let uuid = "GPU-00000050-0000-4000-8000-00000000000";
        format!("export CUDA_VISIBLE_DEVICES={uuid}{first},{uuid}{second}")
    };

    assert_eq!(
        home.list("gpus --free 2").lines("command"),
        [select(1, 3), select(3, 1)]
    );

    let table = home.run("gpus --free 2").expect(0, "COMMAND").stdout;
    assert!(table.trim_end().ends_with(&select(3, 1)), "{table}");

    assert!(home.list("gpus").0[1]["command"].is_null());
    assert!(!home.run("gpus").stdout.contains("COMMAND"));
}

#[test]
fn the_table_gives_a_nodes_command_once() {
    let home = Home::new();
    let table = home.run("--demo gpus --free 2").expect(0, "COMMAND").stdout;

    assert!(table.matches(" a100-06  ").count() >= 2, "{table}");
    assert_eq!(table.matches("-w a100-06 ").count(), 1, "{table}");
}

#[test]
fn the_overview_gives_the_room_of_the_jobs_to_the_cards() {
    let home = server("k80-mixed-418");
    home.open("")
        .shows("Devices")
        .shows("K80…busy")
        .hides("No scheduler")
        .press("j\r")
        .shows("K80 #1 on");
}

#[test]
fn what_an_old_card_does_not_report_is_unknown() {
    let gpus = server("gtx680-396").list("gpus");
    assert_eq!(
        gpus.lines("status utilization_percent processes memory_used_bytes"),
        ["free null null 0"]
    );
}

#[test]
fn no_driver_is_no_gpus_but_a_lost_card_is_an_error() {
    for scenario in ["no-driver", "no-devices"] {
        assert!(server(scenario).list("gpus").0.is_empty());
    }
    server("gpu-lost").run("gpus").expect(1, "0000:02:00.0");
}

#[test]
fn one_lost_card_hides_no_other() {
    let home = server("k80-mixed-418");
    home.write("bin/nvidia/lost", "2");
    assert_eq!(
        home.list("gpus").lines("index status"),
        ["0 busy", "1 free", "3 free", "null unavailable"]
    );
}

#[test]
fn a_refused_field_is_dropped() {
    let home = server("k80-mixed-418");
    home.write(
        "bin/nvidia/gpus.csv",
        home.read("bin/nvidia/gpus.csv")
            .replace("temperature.gpu", "other"),
    );
    home.list("gpus --free 1")
        .have("index temperature_celsius memory_used_bytes", &["1 null 0"]);
}

#[test]
fn a_card_cut_into_slices_is_not_free() {
    let home = server("k80-mixed-418");
    home.write(
        "bin/nvidia/list.txt",
        home.read("bin/nvidia/list.txt") + "  MIG 1g.5gb Device 0: (UUID: MIG-1)\n",
    );
    home.list("gpus").have(
        "index status mig_slices",
        &["1 free []", "3 unavailable [1g.5gb]"],
    );
}

#[test]
fn a_slow_card_holds_up_no_other_pane_and_is_asked_once_at_a_time() {
    let home = server("k80-mixed-418");
    home.configure_local("none", "quotas = '/'");
    std::fs::rename(home.path("bin/nvidia-smi"), home.path("bin/real")).unwrap();
    home.program(
        "nvidia-smi",
        r#"echo >>~/calls; until [ -e ~/go ]; do sleep 0.1; done; exec ~/bin/real "$@""#,
    );
    let mut screen = home.open("");
    screen
        .press("5")
        .shows("here…/…%")
        .press("4r")
        .shows("refreshing")
        .hides("refreshing")
        .shows("reading");
    assert_eq!(home.read("calls"), "\n");
    home.write("go", "");
    screen.shows("Free now · 2 free").shows("K80…idle");
}

#[test]
fn waiting_ends_when_cards_come_free() {
    let home = server("k80-mixed-418");
    let mut screen = home.open("gpus --free 3 --wait -i 0.2");
    screen.shows("none is free yet");
    home.write(
        "bin/nvidia/gpus.csv",
        home.read("bin/nvidia/gpus.csv")
            .replace("9800 MiB", "0 MiB"),
    );
    home.write(
        "bin/nvidia/apps.csv",
        home.read("bin/nvidia/apps.csv")
            .replace("000000000002", "gone"),
    );
    assert_eq!(screen.status(), 0);
}

/// A server with one card. `values` are its load, and its used and total memory.
fn server_with_card(name: &str, values: &str, process: Option<&str>) -> Home {
    let home = server("k80-mixed-418");
    let fields = "index, uuid, name, utilization.gpu, memory.used, memory.total";
    let process = process.map_or(String::new(), |name| format!("GPU-a, 7, {name}, 25 MiB\n"));

    home.write(
        "bin/nvidia/gpus.csv",
        format!("{fields}\n0, GPU-a, {name}, {values}\n"),
    );
    home.write(
        "bin/nvidia/apps.csv",
        format!("gpu_uuid, pid, process_name, used_memory\n{process}"),
    );
    home.write(
        "bin/nvidia/list.txt",
        format!("GPU 0: {name} (UUID: GPU-a)\n"),
    );
    home
}

#[test]
fn a_card_that_scrubs_its_memory_is_free() {
    let home = server_with_card("Tesla K80", "40 %, 0 MiB, 11441 MiB", None);

    let gpus = home.list("gpus --free 1");
    assert_eq!(gpus.lines("status utilization_percent"), ["free 40"]);
}

#[test]
fn a_card_with_only_a_compositor_is_free() {
    let compositor = Some("/usr/bin/kwin_wayland");
    let home = server_with_card("RTX 4090", "0 %, 25 MiB, 24564 MiB", compositor);

    let gpus = home.list("gpus --free 1");
    assert_eq!(gpus.lines("status"), ["free"]);
    assert_eq!(gpus.0[0]["processes"][0]["pid"], 7);
}

#[test]
fn a_jetson_that_reports_nothing_is_unknown() {
    let home = server_with_card("Orin (nvgpu)", "[N/A], [N/A], [N/A]", None);
    assert_eq!(home.list("gpus").lines("status"), ["unknown"]);

    let cards = home.read("bin/nvidia/gpus.csv");
    home.write(
        "bin/nvidia/gpus.csv",
        cards.replace("0, GPU-a", "[N/A], [N/A]"),
    );
    assert_eq!(home.list("gpus").lines("status"), ["unknown"]);
    home.run("gpus --free 1").expect(1, "no such GPU is free");
}

#[test]
fn a_card_in_mig_mode_with_no_slices_is_unavailable() {
    for memory in ["0 MiB", "[Insufficient Permissions]"] {
        let home = server_with_card("A100", &format!("[N/A], {memory}, {memory}"), None);
        home.write(
            "bin/nvidia/query.txt",
            "MIG Mode\n  Current : Enabled\nGPU UUID : GPU-a\nMinor Number : 0\n",
        );

        let gpus = home.list("gpus");
        assert_eq!(gpus.lines("status reason"), ["unavailable in MIG mode"]);
    }
}

#[test]
fn the_title_counts_what_the_filter_accepts() {
    let home = server("k80-mixed-418");

    home.open("")
        .press("4")
        .shows("Free now · 2 free · 1 idle")
        .filter("state:busy")
        .shows("Free now · 0 free · /state:busy");
}

#[test]
fn the_idle_notice_names_the_card_and_the_process() {
    let home = server("k80-mixed-418");
    let config = home.read(".config/hpctop/config.toml");
    home.configure(&format!("idle_after = 1\n{config}"));
    home.program("ps", r#"echo "3999002 $(id -un)""#);

    home.open("")
        .resize(200, 30)
        .press("4")
        .shows("K80…idle")
        .press("m")
        .shows("your process has left a GPU idle for…: K80 #2 on…(python, pid 3999002)");
}

#[test]
fn a_cgroup_that_is_named_by_a_sluid_ties_a_card_to_its_job() {
    let home = Site::Slurm("26.05.1").user("7 running train\n");
    home.configure("[[host]]\nname = 'here'\nssh = 'local'\n");
    for tool in ["ssh", "nvidia-smi", "ps"] {
        let link = home.path("bin").join(tool);
        _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(repository("tests/sites/machine"), link).unwrap();
    }

    // Slurm gives the job its GPU 0, and the job's process is on /dev/nvidia2.
    home.before(
        "scontrol",
        r#"case $* in *'show job'*) printf 'SLUID=s8K2M0QZ4T1C00\nUserId=me\n' ;; esac"#,
    );
    home.program(
        "grep",
        r#"case $* in
  *3999002/cgroup) echo 3999002/cgroup:0::/system.slice/slurmstepd.scope/s8K2M0QZ4T1C00/step_0 ;;
  *) exec /bin/grep "$@" ;;
esac"#,
    );

    let held = home.list("gpus --filter name:train");
    assert_eq!(
        held.lines("index status uuid"),
        ["0 idle GPU-00000050-0000-4000-8000-000000000002"]
    );
}
