//! The jobs that every kind of site must be able to run again.

use super::bench::{Bench, Site};
use crate::common::sh;

/// Records the words that follow it, in a file of that job and task.
const RECORD: &str = r#"record() { printf '%s\0' "$@" >"ran.${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}.${SLURM_ARRAY_TASK_ID:-0}"; }"#;

pub const ALL: [fn(Site); 4] = [failed_tasks, wrapped_command, edited_script, awkward_words];

fn script(body: &str) -> String {
    format!("#!/bin/sh\n#SBATCH --mem=20 --time=5\n{RECORD}\n{body}\n")
}

fn ran(task: u32, words: &[&str]) -> (u32, Vec<String>) {
    (task, words.iter().map(|&word| word.to_owned()).collect())
}

fn failed_tasks(site: Site) {
    let bench = Bench::new(site, "array");
    let body = r#"record "$SLURM_MEM_PER_NODE" "$SLURM_TIME_FORMAT$SLURM_BITSTR_LEN" "$@"
        [ "$SLURM_MEM_PER_NODE" != 20 ] || [ $((SLURM_ARRAY_TASK_ID % 2)) = 1 ]"#;
    bench.write("job.sh", &script(body));

    let options = ["-J", "rerun-array", "-a", "1-4%3", "-o", "log-%A-%a"];
    let rest = ["--export", "ALL,TOKEN=sesame", "job.sh", "data.csv"];
    let old = bench.submit(&[&options[..], &rest].concat());
    bench.await_records(&old);

    let mut words = vec!["--failed", "--time", "9m", "--memory", "2x"];
    if !site.has_arguments() {
        bench.resubmit(&old, &words).expect(1, "no record of them");
        words.extend(["--", "data.csv"]);
    }
    words.insert(0, "--debug-log=log");
    let new = bench.rerun(&old, &words, "%3 ");

    let log = bench.home.read("log");
    assert!(log.contains("(a submit command)") && !log.contains("sesame"));

    // The job inherits none of the variables that hpctop sets for its own commands.
    let given = ["40", "", "data.csv"];
    assert_eq!(bench.runs_of(&new), [ran(2, &given), ran(4, &given)]);
    assert_eq!(bench.time_limit(&new), 9);
    assert!(bench.has_file(&format!("log-{new}-4")));
}

fn wrapped_command(site: Site) {
    let bench = Bench::new(site, "wrap");
    let command = format!("{RECORD}\nrecord \"$SLURM_JOB_NAME\" 'a  b' \"$(echo c)\" -t 3");

    let old = bench.submit(&["-J", "rerun-wrap", "--mem=20", "-t5", "--wrap", &command]);
    let plain = bench.submit(&[
        "-J",
        "rerun-wrap",
        "--mem=20",
        "--wrap",
        "echo 'a  b' >>out",
    ]);
    bench.await_records(&old);

    // Only a stored copy shows that the last two words are no option of sbatch.
    let mut words = vec!["--time", "+2m"];
    if !site.has_script {
        bench.resubmit(&old, &words).expect(1, "may end elsewhere");
        words.extend(["--options", "", "--", &command]);
    }
    let new = bench.rerun(&old, &words, "--wrap=");

    let given = ["rerun-wrap", "a  b", "c", "-t", "3"];
    assert_eq!(bench.runs_of(&new), [ran(0, &given)]);
    assert_eq!(bench.time_limit(&new), 7);

    bench.await_records(&plain);
    bench.rerun(&plain, &[], "--wrap=");
    assert_eq!(bench.run("cat out"), "a  b\na  b");
}

fn edited_script(site: Site) {
    let bench = Bench::new(site, "edited");
    bench.write("job.sh", &script(r#"record first "$1""#));

    let old = bench.submit(&["-J", "rerun-edited", "./job.sh", "x"]);
    bench.await_records(&old);

    // Within one second, the file's time would show no change.
    bench.write("job.sh", &script(r#"record second "$1""#));
    sh(&format!("touch -d '+1 minute' {:?}/job.sh", bench.folder));

    let rerun = |words: &[&str], note| {
        let arguments: &[&str] = if site.has_arguments() {
            &[]
        } else {
            &["--", "x"]
        };
        let new = bench.rerun(&old, &[words, arguments].concat(), note);
        bench.runs_of(&new)
    };
    let (first, second) = ([ran(0, &["first", "x"])], [ran(0, &["second", "x"])]);

    if site.has_script {
        assert_eq!(rerun(&[], "job.sh has changed since"), first);
        assert_eq!(rerun(&["--script", "file"], "has changed since"), second);
    } else {
        assert_eq!(rerun(&[], "has changed since"), second);

        let stored = bench.resubmit(&old, &["--script", "stored"]);
        stored.expect(1, "no stored copy");

        bench.run("rm job.sh");
        bench.resubmit(&old, &[]).expect(1, "job.sh is missing");
    }
}

fn awkward_words(site: Site) {
    let name = "rerun \"q\" it's -t 1 $(touch made)\nNice=5";
    let file = "my job's $(touch made).sh";
    let arguments = [
        "two words",
        "",
        "$(touch made)",
        "a\nb",
        "-x",
        "\\'\"é",
        " ",
    ];

    let bench = Bench::new(site, "a \"b\" c's $(touch made)\nd");
    bench.write(file, &script(r#"record "$SLURM_JOB_NAME" "$@""#));

    let old = bench.submit(&[&["-J", name, "-o", "log-%j", file], &arguments[..]].concat());
    bench.await_records(&old);

    bench
        .resubmit(&old, &[])
        .expect(1, "Give the arguments after --");
    let new = bench.rerun(&old, &[&["--"], &arguments[..]].concat(), "not changed");

    let given = [&[name], &arguments[..]].concat();
    assert_eq!(bench.runs_of(&new), [ran(0, &given)]);
    assert!(bench.has_file(&format!("log-{new}")));
    assert!(!bench.has_file("made"));
}
