use super::*;

fn card(load: u8, used_mib: u64, programs: &[&str]) -> Telemetry {
    let process = |name: &&str| Process {
        name: (*name).into(),
        ..Process::default()
    };

    Telemetry {
        load: Some(load),
        memory_used: Some(used_mib << 20),
        processes: Some(programs.iter().map(process).collect()),
        ..Telemetry::default()
    }
}

#[test]
fn load_with_no_process_and_no_memory_is_the_drivers_own() {
    assert_eq!(card(40, 0, &[]).in_use(), Some(false));
    assert_eq!(card(100, 4, &[]).in_use(), Some(false));

    // A process in another container is not listed, but it takes memory.
    assert_eq!(card(40, 300, &[]).in_use(), Some(true));
}

#[test]
fn a_held_card_that_only_scrubs_its_memory_turns_idle() {
    let mut earlier = None;
    let mut statuses = Vec::new();
    for now in 0..3 {
        let mut reading = card(40, 0, &[]);
        reading.continue_from(earlier.as_ref(), now);
        statuses.push(reading.status_when_held().name());
        earlier = Some(reading);
    }

    assert_eq!(statuses, ["allocated", "allocated", "idle"]);
}

#[test]
fn a_desktop_does_not_hold_a_card() {
    for program in [
        "/usr/bin/kwin_wayland",
        "/usr/bin/Xwayland -auth /run/user/7/cookie",
        "/usr/libexec/gnome-remote-desktop-daemon",
        "Hyprland",
    ] {
        assert_eq!(card(0, 25, &[program]).in_use(), Some(false), "{program}");
    }
}

#[test]
fn a_desktop_hides_no_work() {
    let exclusive = Telemetry {
        compute_mode: "Exclusive_Process".into(),
        ..card(0, 25, &["kwin_wayland"])
    };

    for held in [
        card(0, 400, &["kwin_wayland", "python"]),
        card(0, 9000, &["kwin_wayland"]),
        card(0, 25, &["/home/sway/train"]),
        card(0, 25, &[""]),
        exclusive,
    ] {
        assert_eq!(held.in_use(), Some(true), "{held:?}");
    }
}

#[test]
fn an_empty_list_of_processes_alone_proves_nothing() {
    let jetson = Telemetry {
        processes: Some(Vec::new()),
        ..Telemetry::default()
    };
    assert_eq!(jetson.in_use(), None);

    // A card that shares the machine's memory reports none, but it does report its load.
    let with_load = Telemetry {
        load: Some(0),
        ..jetson
    };
    assert_eq!(with_load.in_use(), Some(false));
}
