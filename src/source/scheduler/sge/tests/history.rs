use super::*;
use crate::source::scheduler::sge::history::parse;

#[test]
fn finished_jobs_have_their_endings() {
    let jobs = parse(&text("qacct-j.txt"), &lab_cell()).unwrap().value;

    let endings: Vec<_> = jobs.iter().map(Job::ending).collect();
    assert_eq!(endings, ["completed", "exit 3", "timeout"]);
    assert_eq!(jobs[0].started, Some(1_798_216_563));
    assert_eq!(jobs[2].signal, Some(9));
}

#[test]
fn a_bad_record_is_counted() {
    let one_bad = text("qacct-j.txt").replacen("exit_status", "what", 1);

    assert_eq!(parse(&one_bad, &lab_cell()).unwrap().gaps.unparsed, 1);
}

#[test]
fn gpus_are_known_only_from_a_jobs_requests() {
    let gpus = |category: &str| {
        let record = format!("=====\njobnumber 1\nslots 2\nfailed 0\nexit_status 0\n{category}");
        parse(&record, &lab_cell()).unwrap().value[0].gpus
    };

    assert_eq!(gpus("category -q gpu.q -l gpu=1,h_rt=60"), Some(2));
    assert_eq!(gpus("category -q all.q"), Some(0));
    assert_eq!(gpus(""), None);
}
