//! The parsers on captures of a real cell.

use super::*;
use crate::{
    model::{JobState::*, NodeState},
    source::sample,
};

fn text(name: &str) -> String {
    String::from_utf8_lossy(&sample(&format!("sge-8.1.9/{name}"))).into_owned()
}

fn cell() -> Cell {
    Cell::parse(
        &text("qconf-sc.txt"),
        "qname short.q\nh_rt 1:00:00\nqname gpu.q\nh_rt INFINITY\nsubordinate_list short.q=1",
        "max_u_jobs 20",
        None,
    )
}

fn listed(text: &str, cell: &Cell) -> Option<Vec<Job>> {
    let mut listing = jobs::Listing::new(cell);
    text.as_bytes()
        .chunks(211)
        .for_each(|chunk| listing.push(chunk));
    listing.finish().map(|jobs| jobs.value)
}

fn find<'a>(jobs: &'a [Job], id: &str) -> &'a Job {
    jobs.iter()
        .find(|job| job.id == id)
        .unwrap_or_else(|| panic!("no job {id}"))
}

#[test]
fn the_seeded_queue() {
    let jobs = listed(&text("qstat-jobs.xml"), &cell()).unwrap();
    assert_eq!(
        ["5", "8", "9", "10", "11", "14", "15", "17.10-14:2"].map(|id| find(&jobs, id).state),
        [
            Running,
            Pending,
            Held,
            Pending,
            JobState::Error,
            Suspended,
            Running,
            Held
        ]
    );
    assert_eq!(
        ["5", "6", "7", "8"].map(|id| find(&jobs, id).gpus.unwrap()),
        [0, 1, 2, 2]
    );
    assert_eq!(
        ["16.1", "16.4-20:1", "17.6,8,16,18,22-40:2"].map(|id| find(&jobs, id).tasks()),
        [1, 17, 14]
    );
    let train = find(&jobs, "5");
    assert_eq!(
        (
            train.started,
            train.time_limit,
            train.queue.as_str(),
            train.nodes.as_str()
        ),
        (Some(1_798_216_563), Some(864_000), "all.q", "node02")
    );
    assert_eq!(
        (
            find(&jobs, "21").name.as_str(),
            find(&jobs, "19").name.len()
        ),
        ("a<b>&\"c\"", 158)
    );
    assert!(find(&jobs, "15").has_hold() && !find(&jobs, "10").has_hold());
}

#[test]
fn default_options_of_the_user_change_nothing_but_the_rows() {
    let full = listed(&text("qstat-full.xml"), &cell()).unwrap();
    assert_eq!(
        (
            find(&full, "4").nodes.as_str(),
            find(&full, "6").queue.as_str(),
            find(&full, "8").nodes.as_str()
        ),
        ("node01,node02", "gpu.q", "")
    );
    assert_eq!(
        find(&listed(&text("qstat-jobs-pe.xml"), &cell()).unwrap(), "4").nodes,
        "node01,node02"
    );
}

#[test]
fn only_a_whole_list_is_a_queue() {
    let jobs = text("qstat-jobs.xml");
    assert_eq!(listed(&text("qstat-jobs-empty.xml"), &cell()), Some(vec![]));
    for bad in [
        &jobs[..jobs.len() / 2],
        &text("qstat-summary.xml"),
        &text("qstat.txt"),
        "",
    ] {
        assert_eq!(listed(bad, &cell()), None);
    }
}

#[test]
fn descendants() {
    let cell = Cell::parse("GPU GPU RSMAP <= YES HOST NONE 0", "", "", None);
    let row = "<job_info><job_list><JB_job_number>3</JB_job_number><jclass_name/><state>qw</state><slots>8</slots>\
        <JAT_submission_time>2026-12-25T16:36:03.092114</JAT_submission_time><hard_request name=\"GPU\">2</hard_request></job_list></job_info>";
    let job = &listed(row, &cell).unwrap()[0];
    assert_eq!((job.submitted, job.gpus), (Some(1_798_216_563), Some(2)));
    assert_eq!(
        cell::capacities(
            "hostname g1.example.org\ncomplex_values slots=4,\\\n  GPU=2(0 1)",
            "GPU"
        )["g1"],
        2
    );
    assert_eq!(
        Cell::parse("cards c INT <= YES JOB 0 0", "", "", Some("c")).gpu_resource,
        "cards"
    );
}

#[test]
fn hosts() {
    let capacity = cell::capacities(&text("qconf-se-gpu01.txt"), "gpu")["gpu01"];
    let read = |name| {
        hosts::parse(&text(name), "gpu")
            .unwrap()
            .value
            .into_iter()
            .map(|host| host.with_capacity(Some(capacity)))
            .collect::<Vec<_>>()
    };
    let seen: Vec<_> = read("qhost.xml")
        .iter()
        .map(|node| {
            (
                node.name.to_string(),
                node.state,
                node.cpus_total.unwrap(),
                node.gpus_used().unwrap(),
                node.gpus_total(),
            )
        })
        .collect();
    assert_eq!(
        seen[..2],
        [
            ("gpu01".to_owned(), NodeState::Mixed, 4, 1, 2),
            ("gpu02".to_owned(), NodeState::Mixed, 4, 2, 2)
        ]
    );
    assert_eq!(
        (seen.len(), seen[3].1, seen[3].2, seen[4].1),
        (5, NodeState::Mixed, 8, NodeState::Down)
    );
    assert_eq!(read("qhost-lost-host.xml")[0].obstacle(), Some("down"));
}

#[test]
fn queues() {
    let queues = cell().queues(&text("qstat-summary.xml")).unwrap().value;
    let short = queues.get("short.q").unwrap();
    assert_eq!(
        (
            queues.list.len(),
            queues.my_job_limit,
            short.time_limit,
            short.preemptible
        ),
        (3, Some(20), Some(3600), Some(true))
    );
}

#[test]
fn a_task_list_never_names_another_job() {
    assert_eq!(
        actions::command(Action::Cancel, &actions::target("16.12,13-17:2").unwrap()).unwrap(),
        "qdel 16.12 16.13-17:2"
    );
    for id in [
        "logged", "*", "16,17", "16[5]", "16_5", "16.", "-u", "16.1;id",
    ] {
        assert_eq!(actions::target(id), None, "{id}");
    }
}

#[test]
fn details_expand_log_paths_and_survive_an_escape_in_the_environment() {
    let jobs = listed(&text("qstat-jobs.xml"), &cell()).unwrap();
    let read = |file, id| details::parse(&text(file), find(&jobs, id), 0);
    let task = read("qstat-j-array.xml", "16.2");
    assert!(
        task.logs
            .unwrap()
            .stdout
            .ends_with("/labuser1/jid-16-2_jname-array.log")
    );
    assert_eq!(task.usage.unwrap().peak_memory, Some(1_462_272));
    assert!(
        read("qstat-j-illformed.xml", "21")
            .logs
            .unwrap()
            .stdout
            .ends_with("/labuser3/a<b>&\"c\".o21")
    );
    assert!(
        read("qstat-j-error.xml", "11")
            .remarks
            .iter()
            .any(|remark| remark.contains("can't open output file"))
    );
}

#[test]
fn accounting() {
    let jobs = history::parse(&text("qacct-j.txt"), &cell()).unwrap().value;
    assert_eq!(
        jobs.iter().map(Job::ending).collect::<Vec<_>>(),
        ["completed", "exit 3", "timeout"]
    );
    assert_eq!(
        (jobs[0].started, jobs[2].signal),
        (Some(1_798_216_563), Some(9))
    );
}

#[test]
fn a_bad_record_is_counted() {
    let cell = cell();
    let mut listing = jobs::Listing::new(&cell);
    listing.push(
        text("qstat-jobs.xml")
            .replacen("<JB_job_number>", "<JB_job_number>x", 1)
            .as_bytes(),
    );
    let history = history::parse(
        &text("qacct-j.txt").replacen("exit_status", "what", 1),
        &cell,
    );
    let hosts = hosts::parse(
        &text("qhost.xml").replacen("<host name='gpu01'", "<host", 1),
        "gpu",
    );

    let gaps = [
        listing.finish().unwrap().gaps,
        history.unwrap().gaps,
        hosts.unwrap().gaps,
    ];
    assert_eq!(gaps.map(|gaps| gaps.unparsed), [1; 3]);
}

#[test]
fn a_new_time_limit_keeps_the_other_requests_or_is_not_sent() {
    let request = |name, value| {
        format!("<x><CE_name>{name}</CE_name><CE_stringval>{value}</CE_stringval></x>")
    };
    let list = |tag, requests: &[String]| format!("<{tag}>{}</{tag}>", requests.concat());
    let command = |lists: &str| {
        actions::time_limit_command(7, 60, &format!("<JB_job_number>7</JB_job_number>{lists}"))
    };

    let hard = [
        request("gpu", "2"),
        request("h_rt", "900"),
        request("arch", "lx*"),
    ];
    let soft = list("JB_soft_resource_list", &[request("fast", "TRUE")]);
    for tag in ["JB_hard_resource_list", "JRS_hard_resource_list"] {
        assert_eq!(
            command(&(list(tag, &hard) + &soft)).unwrap(),
            "qalter -l 'gpu=2,arch=lx*,h_rt=60' 7"
        );
    }
    assert_eq!(command("").unwrap(), "qalter -l 'h_rt=60' 7");

    let unreadable = [
        list("JB_requests_by_a_new_name", &hard),
        list("JB_hard_resource_list", &[request("tag", "a,b")]),
        format!(
            "<JRS_scope>1</JRS_scope>{}",
            list("JRS_hard_resource_list", &hard)
        ),
        format!("<!x{}", list("JB_hard_resource_list", &hard)),
    ];
    unreadable
        .iter()
        .for_each(|lists| assert!(command(lists).is_err(), "{lists}"));
    assert!(actions::time_limit_command(7, 60, "").is_err());
}
