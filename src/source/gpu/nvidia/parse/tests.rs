use super::*;
use crate::model::JobCgroup;

#[test]
fn text_in_a_number_field_is_unknown_and_spoils_nothing_else() {
    for word in [
        "[N/A]",
        "[Not Supported]",
        "[Unknown Error]",
        "[Insufficient Permissions]",
        "ERR!",
        "NaN",
    ] {
        let card = &cards(
            &format!("0, 2004, 0, 44, {word}"),
            &[
                "index",
                "memory.used",
                "utilization.gpu",
                "temperature.gpu",
                "power.draw",
            ],
        )[0];
        assert_eq!(
            (card.memory_used, card.load, card.temperature, card.power),
            (Some(2004 << 20), Some(0), Some(44), None)
        );
    }
}

#[test]
fn a_card_that_reports_nothing_is_listed_but_not_free() {
    let card = &cards(
        "0, NVIDIA A100-SXM4-80GB, 47, [N/A], [Insufficient Permissions]",
        &[
            "index",
            "name",
            "temperature.gpu",
            "utilization.gpu",
            "memory.used",
        ],
    )[0];
    assert_eq!((card.temperature, card.in_use()), (Some(47), None));
}

#[test]
fn unlisted_processes_are_unknown_and_not_none() {
    let mut both = cards("0, A\n1, B", &["index", "uuid"]);
    add_processes(&mut both, "A, [Not Supported], [Not Supported]");
    assert_eq!(
        (&both[0].processes, &both[1].processes),
        (&None, &Some(vec![]))
    );
}

#[test]
fn lost_cards_in_both_spellings() {
    let text = "Unable to determine the device handle for GPU0000:0C:00.0: Unknown Error\n\
        Unable to determine the device handle for GPU 0000:0C:00.0: Unknown Error";
    assert_eq!(
        lost(text)
            .iter()
            .map(|card| card.uuid.as_str())
            .collect::<Vec<_>>(),
        ["0000:0C:00.0"]
    );
}

#[test]
fn slices_and_device_numbers_go_by_uuid() {
    let list = "GPU 0: X (UUID: GPU-a)\n  MIG 1g.5gb  Device  0: (UUID: MIG-1)\n\
        GPU 1: X (UUID: GPU-b)";
    let found = fixed(
        list,
        concat!(
            "    GPU UUID    : GPU-a\n    Minor Number  : 6\n",
            "    GPU UUID    : GPU-b\n    Minor Number  : N/A"
        ),
    );

    let sliced = Fixed {
        device: Some(6),
        is_in_mig_mode: false,
        slices: vec!["1g.5gb".into()],
    };
    assert_eq!(found["GPU-a"], sliced);
    assert_eq!(found["GPU-b"], Fixed::default());
}

#[test]
fn the_mig_mode_is_the_current_one_of_its_own_card() {
    let section = |uuid, current, pending| {
        format!(
            "GPU 00000000:01:00.0\n    MIG Mode\n        Current : {current}\n        \
             Pending : {pending}\n    GPU UUID : {uuid}\n    Minor Number : 0\n    \
             ECC Mode\n        Current : Enabled\n"
        )
    };
    let details = [
        section("GPU-a", "Enabled", "Disabled"),
        section("GPU-b", "Disabled", "Enabled"),
    ];

    let found = fixed("", &details.concat());
    assert!(found["GPU-a"].is_in_mig_mode);
    assert!(!found["GPU-b"].is_in_mig_mode);
}

#[test]
fn owners_and_jobs() {
    let found = identities(
        &[7, 8],
        "7, /my runs/a, b\n9, forged",
        "    7 ana",
        "7/cgroup:0::/system.slice/slurmstepd.scope/job_4815/step_0",
    );

    assert_eq!(found.len(), 2);
    assert_eq!(found[&7].name, "/my runs/a, b");
    assert_eq!(found[&7].user, "ana");
    assert_eq!(found[&7].job, Some(JobCgroup::Numbered(4815)));
}
