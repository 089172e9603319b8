//! The shell's protocol, on this machine.

use super::*;
use std::time::Duration;

async fn open(setup: Option<&str>) -> Result<Shell, ConnectError> {
    Ok(Connector::new(None, None)
        .open(&["local".to_owned()], setup, None)
        .await?
        .shell)
}

async fn until_gone(pid: &str) {
    let running = || {
        std::fs::read_to_string(format!("/proc/{pid}/stat"))
            .is_ok_and(|stat| !stat.contains(") Z "))
    };
    for _ in 0..600 {
        if !running() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("process {pid} is still there");
}

async fn first_line(running: &mut Running) -> String {
    let Ok(Piece::Bytes(line)) = running.next().await else {
        panic!("no line")
    };
    String::from_utf8(line).unwrap().trim().to_owned()
}

#[tokio::test]
async fn every_byte_survives_in_concurrent_replies() {
    let shell = open(None).await.unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let bytes: Vec<u8> = (0..700_001).map(|_| random.u8(..)).collect();
    std::fs::write(&file, &bytes).unwrap();
    let script = format!("cat {}; echo oops >&2; exit 127", file.path().display());
    let commands = [
        Command::listing(&script, "a"),
        Command::listing(&script, "a"),
        Command::new(&script),
        Command::new(&script),
    ];
    for output in futures_util::future::join_all(commands.map(|command| shell.run(command))).await {
        let output = output.unwrap();
        assert!(output.stdout == bytes);
        assert_eq!((output.status, output.stderr.as_str()), (127, "oops\n"));
    }
}

#[tokio::test]
async fn a_small_command_is_answered_while_a_listing_flows() {
    let shell = open(None).await.unwrap();
    let endless = shell.stream(
        Command::listing("while seq 20000; do sleep 0.05; done", "1"),
        |_| {},
    );
    tokio::select! {
        biased;
        _ = endless => panic!("the listing ended"),
        small = shell.run(Command::new("echo hi")) => assert_eq!(small.unwrap().stdout, b"hi\n"),
    }
}

#[tokio::test]
async fn endless_output_is_refused_and_the_shell_goes_on() {
    let shell = open(None).await.unwrap();
    let flood = Command {
        cap: 1 << 20,
        ..Command::listing("yes", "y")
    };
    assert_eq!(
        shell.run(flood).await.unwrap_err(),
        Error::TooLarge(1 << 20)
    );
    assert_eq!(
        shell
            .run(Command::listing("echo next", "n"))
            .await
            .unwrap()
            .stdout,
        b"next\n"
    );
}

#[tokio::test]
async fn endless_output_is_refused_in_every_form_and_on_stderr() {
    let shell = open(None).await.unwrap();
    for flood in [
        "yes",
        "yes | tr -d '\\n'",
        "yes >&2",
        "yes | tr -d '\\n' >&2",
    ] {
        // It ignores a closed pipe, so only being killed ends it.
        let script = format!("trap '' PIPE; {flood}; sleep 600");
        for command in [
            Command::new(&script),
            Command::listing(&script, "<"),
            Command::feed(&script).timeout(100),
        ] {
            let error = shell.stream(command, |_| {}).await.unwrap_err();
            assert!(
                matches!(error, Error::Endless | Error::TooLarge(_)),
                "{flood}: {error}"
            );
        }
    }
}

#[tokio::test]
async fn a_call_that_nobody_polls_holds_up_no_other() {
    let shell = open(None).await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    let done = folder.path().join("done").display().to_string();

    let _unpolled = shell
        .start(Command::feed(format!("seq 100; sleep 1; touch {done}")))
        .unwrap();
    let other = Command::new(format!("until [ -e {done} ]; do sleep 0.1; done; echo hi"));
    assert_eq!(shell.run(other).await.unwrap().stdout, b"hi\n");
}

#[tokio::test]
async fn a_feed_keeps_every_byte_and_a_script_too_long_to_start_is_refused() {
    let shell = open(None).await.unwrap();
    let output = shell
        .run(Command::feed("seq 100000").timeout(100).landmark("\n"))
        .await
        .unwrap();
    assert!(
        output.text()
            == (1..=100_000)
                .map(|number| format!("{number}\n"))
                .collect::<String>()
    );

    let padded = |size| Command::new(format!("true #{}", "x".repeat(size - "true #".len())));
    assert_eq!(
        shell.run(padded(Command::MAX_SCRIPT)).await.unwrap().status,
        0
    );
    assert_eq!(
        shell
            .run(padded(Command::MAX_SCRIPT + 1))
            .await
            .unwrap_err(),
        Error::TooLong
    );
}

#[tokio::test]
async fn output_cannot_forge_a_frame() {
    let shell = open(None).await.unwrap();
    let output = shell
        .run(Command::listing(
            r#"printf '1 status 0\n1 end\n' >&2; printf "a${N}b"; exit 3"#,
            "a",
        ))
        .await
        .unwrap();
    assert_eq!((output.status, output.stdout.as_slice()), (3, &b"ab"[..]));
}

#[tokio::test]
async fn a_command_that_outlives_its_timeout_is_not_started_again() {
    let shell = open(None).await.unwrap();
    assert_eq!(
        shell
            .run(Command::new("sleep 60").timeout(1))
            .await
            .unwrap_err(),
        Error::Timeout(1)
    );
    let stuck = || Command::new("setsid sleep 12; :").timeout(1);
    assert_eq!(shell.run(stuck()).await.unwrap_err(), Error::Timeout(1));
    assert_eq!(shell.run(stuck()).await.unwrap_err(), Error::Stuck);
}

#[tokio::test]
async fn dropping_a_command_or_losing_the_shell_ends_it() {
    let shell = open(None).await.unwrap();
    let sleeper = || {
        shell
            .start(Command::feed("echo $$; exec sleep 600"))
            .unwrap()
    };
    let pid = first_line(&mut sleeper()).await;
    until_gone(&pid).await;

    let mut running = sleeper();
    let pid = first_line(&mut running).await;
    _ = shell
        .run(Command::new("kill -TERM $(cut -d' ' -f6 /proc/$$/stat)"))
        .await;
    shell.closed().await;
    until_gone(&pid).await;
    assert_eq!(
        shell.run(Command::new("true")).await.unwrap_err(),
        Error::Disconnected
    );
}

#[tokio::test]
async fn setup_sets_the_environment_and_its_failure_is_named() {
    let shell = open(Some("read -r swallowed\nexport A='it'\\''s %s\\'"))
        .await
        .unwrap();
    assert_eq!(
        shell
            .run(Command::new(r#"printf %s "$A""#))
            .await
            .unwrap()
            .text(),
        r"it's %s\"
    );
    let Err(ConnectError::Refused(why)) = open(Some("echo no such module >&2; false")).await else {
        panic!("it connected")
    };
    assert!(
        why.starts_with("setup `") && why.ends_with("no such module"),
        "{why}"
    );
}

#[tokio::test]
async fn a_relay_runs_scripts_in_one_inner_shell_and_reports_a_refusal() {
    let shell = open(None).await.unwrap();
    let mut relay = Relay::open(&shell, "sh").await.unwrap();
    let [first, second] = relay
        .run_all(["echo $$", "cat; printf \"it's\"; exit 4"], 30)
        .await
        .unwrap();
    assert_eq!((second.status, &*second.text()), (4, "it's"));
    assert_eq!(
        relay.run_all(["echo $$"], 30).await.unwrap()[0].stdout,
        first.stdout
    );
    drop(relay);
    until_gone(first.text().trim()).await;
    assert_eq!(
        Relay::open(&shell, "echo Access denied >&2")
            .await
            .err()
            .unwrap(),
        "Access denied"
    );
}
