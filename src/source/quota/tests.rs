use super::{answers::Answers, mounts::Mount, *};
use crate::{
    config::QuotaPath,
    model::{
        Grace, Quota,
        QuotaState::{self, *},
        Scope,
    },
    source::sample,
    transport::{Connector, Output},
};
use std::time::{Duration, SystemTime};

const WHOLE: &str = "Filesystem 1024-blocks Used Available Capacity Mounted on\nmy disk 1000 100 850 11% /my mnt\nmy disk 1000 100 850 11% /my mnt\n";

fn output(text: &str, status: i32) -> Output {
    Output {
        status,
        stdout: text.into(),
        stderr: String::new(),
    }
}

/// What hpctop makes of a path on a filesystem of `kind`, if its tools answer so.
fn read_with(kind: &str, df: &str, answers: &[(&str, i32)]) -> Vec<Quota> {
    let mount = Mount {
        source: "fs1".into(),
        point: "/m".into(),
        kind: kind.into(),
    };
    let place = Place {
        directory: "/m/lab/sub".into(),
        mount,
        user: "ana".into(),
        group: "lab".into(),
        now: 1000,
    };
    let answers: Vec<_> = answers
        .iter()
        .map(|&(text, status)| output(text, status))
        .collect();
    let probe = probe(&place);
    let answers = Answers {
        place: &place,
        df_bytes: &output(df, 0),
        df_files: &output("", 1),
        probe: probe.as_ref(),
        from_tool: &answers,
    };
    answers.quotas().unwrap()
}

fn read(kind: &str, answers: &[&str]) -> Vec<(Scope, QuotaState, Option<u64>)> {
    let answers: Vec<_> = answers.iter().map(|&text| (text, 1)).collect();
    read_with(kind, WHOLE, &answers)
        .iter()
        .map(|quota| (quota.scope, quota.state(), quota.grace_seconds()))
        .collect()
}

#[test]
fn df_is_the_filesystem_unless_it_proves_a_quota() {
    let whole = read_with("wekafs", WHOLE, &[]).remove(0);
    assert_eq!(
        (whole.scope, whole.bytes.hard),
        (Scope::Filesystem, Some(950 << 10))
    );
    let own = read_with(
        "wekafs",
        &WHOLE.replacen("1000 100 850", "100 95 5", 1),
        &[],
    )
    .remove(0);
    assert_eq!(
        (own.scope, own.state(), own.filesystem.as_str()),
        (Scope::Directory, Warning, "wekafs")
    );
}

#[test]
fn a_fallback_to_df_says_why() {
    let note = |kind, answer| read_with(kind, WHOLE, &[answer]).remove(0).note;
    assert_eq!(
        note("gpfs", ("sh: mmlsquota: not found", 127)),
        "mmlsquota is not installed"
    );
    assert_eq!(
        [
            note("nfs", ("quota: Quota not enabled", 1)),
            note("ext4", ("", 1))
        ],
        ["quotas are off"; 2]
    );
    assert_eq!(note("lustre", ("/m 5 0 0 - 1 0 0 -", 0)), "no quota is set");
}

#[test]
fn a_tool_that_fails_is_not_taken_for_no_quota() {
    for (kind, said) in [
        ("nfs", "quota: Cannot connect to RPC quota service"),
        ("gpfs", "No quota enabled file system found."),
    ] {
        let quota = read_with(kind, WHOLE, &[(said, 0)]).remove(0);
        assert!(quota.tool_failed && quota.note.ends_with(said), "{quota:?}");
    }
}

#[test]
fn use_without_a_limit_stands_beside_df() {
    let quotas = read_with("lustre", WHOLE, &[("/m 5 0 0 - 1 0 0 -", 0)]);
    assert_eq!(
        (
            quotas[1].scope,
            quotas[1].bytes.used,
            quotas[1].is_limited()
        ),
        (Scope::User, Some(5 << 10), false)
    );
}

#[test]
fn moosefs_states_and_the_quota_of_a_parent() {
    let text = |name: &str| {
        String::from_utf8(sample(&format!("moosefs-3.0/getquota-{name}.txt"))).unwrap()
    };
    for (name, state) in [
        ("ok", Ok),
        ("over-soft", QuotaState::Grace),
        ("over-hard", Blocked),
        ("inodes", Blocked),
    ] {
        assert_eq!(
            read("moosefs", &[&text("ok-sub"), &text(name), &text("none")]),
            [(Scope::Directory, state, None)],
            "{name}"
        );
    }
    let four = moosefs::parse_quota(
        " inodes | 5 | - | - | - | - |\n size | 60 | 100 | 60.00 | 200 | 30.00 |",
    )
    .unwrap();
    assert_eq!((four.bytes.soft, four.bytes.hard), (Some(100), Some(200)));
}

#[test]
fn gpfs_keeps_the_rows_of_the_paths_fileset() {
    let header = "mmlsquota:x:HEADER:quotaType:name:blockUsage:blockQuota:blockLimit:blockInDoubt:blockGrace:filesUsage:filesQuota:filesLimit:filesInDoubt:filesGrace:fid:filesetName:\n";
    let user = format!(
        "{header}m:x:0:USR:ana:60:50:70:0:7 days:1:0:0:0:none:1:my%2Flab:\nm:x:0:USR:ana:1:5:7:0:none:1:0:0:0:none:2:other:"
    );
    let fileset = format!("my/lab\n{header}m:x:0:FILESET:lab:95:100:100:5:none:1:0:0:0:none:::");
    assert_eq!(
        read("gpfs", &[&user, "", &fileset]),
        [
            (Scope::User, QuotaState::Grace, Some(604_800)),
            (Scope::Directory, Blocked, None)
        ]
    );
}

#[test]
fn the_gpfs_table_takes_its_unit_from_its_heading() {
    let (quota, _) = gpfs::rows(
        "Filesystem type GB quota limit in_doubt grace | files\nfs1 GRP 3 2 9 0 2 days | 12 10 20 0 expired",
    )
    .remove(0);
    assert_eq!(
        (
            quota.bytes.used,
            quota.bytes.grace,
            quota.files_are_fuller(),
            quota.state()
        ),
        (Some(3 << 30), Some(Grace::Left(172_800)), true, Blocked)
    );
}

#[test]
fn nfs_grace_is_a_time_and_other_groups_do_not_count() {
    let table = |whose: &str, grace: u32| {
        format!(
            "Disk quotas for {whose} (id 1): \n Filesystem blocks quota limit grace files quota limit grace\n /m x 60* 50 70 {grace} 1 0 0 0\n"
        )
    };
    let groups = table("group other", 5000) + &table("group lab", 900);
    assert_eq!(
        read("nfs", &[&table("user ana", 1600), &groups]),
        [
            (Scope::User, QuotaState::Grace, Some(600)),
            (Scope::Group, Blocked, Some(0))
        ]
    );
}

#[test]
fn lustre_rows_may_wrap_and_be_unreliable() {
    let answers = [
        "/a/long/mount/point\n 60* 50 70 1w2d3h 1 0 0 -\nuid 1 is using default file quota setting",
        "/m 9 0 0 - 12* 10 20 none",
        "/m [5] 0 100 - [1] 0 0 -",
    ];
    assert_eq!(
        read("lustre", &answers),
        [
            (Scope::User, QuotaState::Grace, Some(788_400)),
            (Scope::Group, Blocked, Some(0)),
            (Scope::Directory, Ok, None)
        ]
    );
    assert!(lustre::parse_quota(answers[2]).unwrap().unreliable);
}

#[test]
fn beegfs_ceph_and_zfs() {
    assert_eq!(
        read(
            "beegfs",
            &[
                "\nQuota information for storage pool A (ID: 1):\n\nname,id,size,hard,files,hard\nana,1,5,unlimited,95+,100",
                "lab,2,5,unlimited,-,unlimited"
            ]
        ),
        [(Scope::User, Warning, None)]
    );
    assert_eq!(
        read(
            "ceph",
            &[
                "ceph.quota.max_bytes: No such attribute\nceph.dir.rbytes=\"3\"",
                "ceph.quota.max_bytes=\"10\"\nceph.dir.rbytes=\"12\""
            ]
        ),
        [(Scope::Directory, Blocked, None)]
    );
    assert_eq!(
        read(
            "zfs",
            &[
                "userused@ana\t5\nuserquota@ana\tnone\nuserobjused@ana\t91\nuserobjquota@ana\t100",
                "groupused@lab\t5\ngroupquota@lab\t0"
            ]
        ),
        [(Scope::User, Warning, None)]
    );
}

#[test]
fn a_site_script() {
    let quotas = script::parse_quotas(
        "Used_Bytes = 6G\r\nsoft_bytes=5G\r\ngrace_seconds=60\r\n\r\nscope=group\nfiles_used=3\nfiles_hard=0",
    );
    assert_eq!(
        (
            quotas[0].state(),
            quotas[0].grace_seconds(),
            quotas[1].scope,
            quotas[1].is_limited()
        ),
        (QuotaState::Grace, Some(60), Scope::Group, false)
    );
}

#[test]
fn the_longest_and_latest_mount_wins() {
    let table = "a / ext4 rw\nauto /my\\040data autofs rw\nmfs\\043m:9421 /my\\040data fuse rw\nb /my\\040dat xfs rw";
    assert_eq!(
        mounts::find(table, "/my data/x").unwrap(),
        Mount {
            source: "mfs#m:9421".into(),
            point: "/my data".into(),
            kind: "moosefs".into()
        }
    );
}

#[tokio::test]
async fn paths_expand_variables_and_run_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().canonicalize().unwrap();
    let setup = format!(
        "export HOME={0} SCRATCH={0}/scratch; unset WORK PROJECT DATA",
        home.display()
    );
    let shell = Connector::new(None, None)
        .open(&["local".to_owned()], Some(&setup), None)
        .await
        .unwrap()
        .shell;
    let odd = "al's \"数据\" $(touch ran) `touch ran` ${x:-y} $";
    std::fs::create_dir_all(home.join("scratch").join(odd)).unwrap();
    for start in ["~/scratch", "${SCRATCH}", "$SCRATCH", "scratch"] {
        assert_eq!(
            paths::locate(&shell, &format!("{start}/{odd}"))
                .await
                .unwrap()
                .directory,
            format!("{}/scratch/{odd}", home.display())
        );
    }
    assert!(!home.join("ran").exists());
    assert_eq!(
        paths::locate(&shell, "$NOPE/x")
            .await
            .err()
            .unwrap()
            .to_string(),
        "$NOPE is not set in a login shell there"
    );
    assert!(
        paths::locate(&shell, "~/nope")
            .await
            .err()
            .unwrap()
            .to_string()
            .contains("does not exist")
    );
    assert_eq!(
        paths::usual(&shell)
            .await
            .unwrap()
            .iter()
            .map(|path| path.path.as_str())
            .take(2)
            .collect::<Vec<_>>(),
        ["~", "$SCRATCH"]
    );
    assert!(
        paths::usual(&shell)
            .await
            .unwrap()
            .iter()
            .all(|path| path.path != "~/scratch")
    );

    let old =
        SystemTime::UNIX_EPOCH + crate::clock::since_epoch() - Duration::from_secs(100 * 86_400);
    std::fs::write(
        home.join("scratch").join(odd).join("new\nfile"),
        vec![1; 300 << 10],
    )
    .unwrap();
    std::fs::write(home.join("scratch/old one"), vec![1; 100 << 10]).unwrap();
    std::fs::File::open(home.join("scratch/old one"))
        .unwrap()
        .set_times(
            std::fs::FileTimes::new()
                .set_accessed(old)
                .set_modified(old),
        )
        .unwrap();
    let path = QuotaPath {
        path: "~/scratch".into(),
        purge_after: Some(Duration::from_secs(90 * 86_400)),
        command: None,
    };
    let found = scan(&shell, &path, &mut |_| {}).await.unwrap();
    let entries: Vec<_> = found
        .largest
        .iter()
        .map(|entry| (entry.name.as_str(), entry.old_bytes > 0))
        .collect();
    assert_eq!(
        (found.files, found.partial, entries),
        (3, false, vec![(odd, false), ("old one", true)])
    );
}
