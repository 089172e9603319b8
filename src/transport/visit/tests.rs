use super::{marks::Filter, *};
use crate::transport::JobStep;

fn script(text: &str) -> Program {
    Program::Script {
        text: text.to_owned(),
        variables: vec![("HPCTOP_JOB_NAME".to_owned(), "$(echo no)'\n".to_owned())],
    }
}

fn visit(program: Program) -> Visit {
    Visit {
        route: Route::Local,
        login_pid: None,
        job: None,
        directory: None,
        program,
    }
}

fn step(command: &str) -> Entrance {
    Entrance::Step(JobStep {
        tool: "step",
        command: command.to_owned(),
        for_pipes: "",
        for_terminal: "",
        sees_gpus: true,
        signs_of_end: &[],
    })
}

async fn run(visit: &Visit, entrance: &Entrance) -> (Outcome, String) {
    let (sender, mut chunks) = mpsc::channel(1024);
    let outcome = visit.run(entrance, &Streams::Captured(sender)).await;

    let mut output = Vec::new();
    while let Some(chunk) = chunks.recv().await {
        output.extend(chunk);
    }
    (outcome.unwrap(), String::from_utf8(output).unwrap())
}

#[test]
fn marks_are_taken_out_wherever_the_stream_is_cut() {
    let stream = b"motd\x1eT:entered\r\nab\x1e\x1eT-\x1eT:alive\ncd\x1eT:status 3\r\r\nclosed";

    for size in 1..stream.len() {
        let mut filter = Filter::new("T");
        let chunks = stream.chunks(size);
        let passed: Vec<u8> = chunks.flat_map(|chunk| filter.feed(chunk)).collect();

        assert_eq!(passed, b"ab\x1e\x1eT-cd", "{size}");
        assert_eq!(filter.heard.outcome(), Outcome::Exited(3));
    }
}

#[test]
fn stdout_holds_nothing_back() {
    let mut filter = Filter::for_stdout("T");

    assert_eq!(filter.feed(b"motd\x1eT:entered\n\0\x1e"), b"\0\x1e");
}

#[test]
fn only_a_hop_that_ended_before_the_program_began_is_a_refusal() {
    let outcome = |stream: &[u8]| {
        let mut filter = Filter::new("T");
        filter.feed(stream);
        filter.heard.outcome()
    };

    assert_eq!(
        outcome(b"denied\n\x1eT:left 1\n"),
        Outcome::Refused("denied".to_owned())
    );
    assert!(matches!(outcome(b"denied\n"), Outcome::Lost(_)));
    assert!(matches!(
        outcome(b"\x1eT:entered\n\x1eT:left 1\n"),
        Outcome::Lost(_)
    ));
}

#[tokio::test]
async fn words_a_directory_and_variables_arrive_as_data() {
    let folder = tempfile::tempdir().unwrap();
    let directory = folder.path().join("$(a) 'b'\n");
    std::fs::create_dir(&directory).unwrap();

    let words = ["sh", "-c", r#"printf '[%s]' "${PWD##*/}" "$@""#, "sh"];
    let words = words.iter().chain(&["", "a  b", "$HOME;*", "\\\n'"]);
    let in_folder = Visit {
        directory: Some(directory),
        ..visit(Program::Words(words.map(ToString::to_string).collect()))
    };

    for entrance in [Entrance::Here, step("env")] {
        let (_, output) = run(&in_folder, &entrance).await;
        assert_eq!(output, "[$(a) 'b'\n][][a  b][$HOME;*][\\\n']");

        let (_, output) = run(&visit(script(r#"printf %s "$HPCTOP_JOB_NAME""#)), &entrance).await;
        assert_eq!(output, "$(echo no)'\n");
    }
}

#[tokio::test]
async fn a_step_exits_with_0_whatever_its_program_does() {
    let folder = tempfile::tempdir().unwrap();
    let record = folder.path().join("status");
    let recording = step(&format!(r#"sh -c '"$@"; echo $? >{record:?}' sh"#));

    for (text, status) in [("exit 255", 255), ("kill $$", 143)] {
        let ran = run(&visit(script(text)), &recording).await;

        assert_eq!(ran, (Outcome::Exited(status), String::new()));
        assert_eq!(std::fs::read_to_string(&record).unwrap(), "0\n");
    }
}

#[tokio::test]
async fn words_do_not_run_outside_their_directory() {
    let lost = Visit {
        directory: Some("/no/such/folder".into()),
        ..visit(Program::Words(vec!["true".to_owned()]))
    };

    let (outcome, output) = run(&lost, &Entrance::Here).await;
    assert_eq!(outcome, Outcome::Exited(1));
    assert!(output.contains("/no/such/folder"), "{output}");
}

#[tokio::test]
async fn a_whole_command_line_in_one_word_is_pointed_to_sh() {
    let line = visit(Program::Words(vec!["ls | wc".to_owned()]));

    let (outcome, output) = run(&line, &Entrance::Here).await;
    assert_eq!(outcome, Outcome::Exited(127));
    assert!(output.contains("-- sh -c"), "{output}");
}

#[tokio::test]
async fn a_jobs_variables_are_copied_as_data() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("computed");

    let process = tokio::process::Command::new("/bin/sleep")
        .arg("60")
        .env("SEED", "$(echo no) `x` \\")
        .env("TWO_LINES", "a\nFORGED=1")
        .env("SSH_MARK", "1")
        .env("RANDOM", format!("a[$(: >{trace:?})]"))
        .kill_on_drop(true)
        .spawn()
        .unwrap();

    // A process has its variables a moment after it has begun to start.
    let environ = format!("/proc/{}/environ", process.id().unwrap());
    while !String::from_utf8_lossy(&std::fs::read(&environ).unwrap()).contains("SEED=") {
        tokio::task::yield_now().await;
    }

    let job = JobSetting {
        find_process: format!("echo {}", process.id().unwrap()),
        ..JobSetting::default()
    };
    let in_job = Visit {
        job: Some(job),
        ..visit(script(r#"printf %s "$SEED|$FORGED|$SSH_MARK""#))
    };

    // On many hosts, sh is bash.
    let by_bash = step(r#"sh -c 'shift; exec bash --posix "$@"' sh"#);

    for entrance in [Entrance::Here, by_bash] {
        let (_, output) = run(&in_job, &entrance).await;
        assert_eq!(output, "$(echo no) `x` \\||");
    }
    assert!(!trace.exists());
}

#[derive(Debug)]
struct Bystander;

impl Overseer for Bystander {
    fn hear(&self, _: &[u8]) {}

    fn lets_through(&self, _: &[u8]) -> bool {
        true
    }
}

/// Runs `tool` under an overseer, with a terminal that has gone. Gives what it has printed by the
/// time that nothing of the visit holds its stdout open.
async fn after_hangup(tool: &str) -> String {
    let streams = Streams::Overseen(Arc::new(Bystander));
    let script = script::for_host(&visit(script(tool)), &Entrance::Here, &streams, "T");

    let mut command = tokio::process::Command::new("/bin/sh");
    let command = crate::transport::detach(command.args(["-c", &script]));
    let output = command.output().await.unwrap();

    String::from_utf8(Filter::for_stdout("T").feed(&output.stdout)).unwrap()
}

/// The kernel sends the second one, when the leader of the session has ended.
#[tokio::test]
async fn a_second_hangup_does_not_cut_short_the_time_to_end_a_job() {
    let tool = "trap 'heard=1' HUP; until [ \"$heard\" ]; do sleep 0.1; done; trap '' HUP
                sleep 0.5; kill -HUP 0; sleep 1; echo ended its job";

    assert_eq!(after_hangup(tool).await, "ended its job\n");
}

#[tokio::test]
async fn a_tool_that_outlasts_the_hangup_is_asked_again_and_may_finish() {
    let tool = "trap '' HUP; trap 'heard=1' TERM; until [ \"$heard\" ]; do sleep 0.1; done
                sleep 2; echo ended its job";

    assert_eq!(after_hangup(tool).await, "ended its job\n");
}
