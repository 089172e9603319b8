use crate::{
    model::Action,
    source::scheduler::{
        actions::ActionCommand,
        sge::actions::{command, target, time_limit_command, writer},
    },
};

const HARD: [(&str, &str); 3] = [("gpu", "2"), ("h_rt", "900"), ("arch", "lx*")];

/// The XML of a list of requests, each a name and a value.
fn list(tag: &str, requests: &[(&str, &str)]) -> String {
    let mut xml = format!("<{tag}>");
    for (name, value) in requests {
        xml += &format!("<x><CE_name>{name}</CE_name><CE_stringval>{value}</CE_stringval></x>");
    }

    xml + &format!("</{tag}>")
}

/// The command that gives job 7, which has these lists, a limit of one minute.
fn limit_to_a_minute(lists: &str) -> ActionCommand {
    time_limit_command(7, 60, &format!("<JB_job_number>7</JB_job_number>{lists}"))
}

#[test]
fn a_task_list_never_names_another_job() {
    let tasks = target("16.12,13-17:2").unwrap();

    assert_eq!(
        command(Action::Cancel, &tasks).unwrap(),
        "qdel 16.12 16.13-17:2"
    );
}

#[test]
fn only_a_plain_id_is_a_target() {
    for id in [
        "logged", "*", "16,17", "16[5]", "16_5", "16.", "-u", "16.1;id",
    ] {
        assert_eq!(target(id), None, "{id}");
    }
}

#[test]
fn a_time_limit_is_shown_with_words_for_the_requests_that_are_not_yet_read() {
    let shown = |id| writer().command(Action::TimeLimit(60), id);

    assert_eq!(
        shown("7").unwrap(),
        "qalter -l '<its other requests>,h_rt=60' 7"
    );
    assert!(shown("7.1").is_err());
}

#[test]
fn a_new_time_limit_keeps_the_other_hard_requests() {
    let soft = list("JB_soft_resource_list", &[("fast", "TRUE")]);

    for tag in ["JB_hard_resource_list", "JRS_hard_resource_list"] {
        let lists = list(tag, &HARD) + &soft;
        assert_eq!(
            limit_to_a_minute(&lists).unwrap(),
            "qalter -l 'gpu=2,arch=lx*,h_rt=60' 7"
        );
    }

    assert_eq!(limit_to_a_minute("").unwrap(), "qalter -l 'h_rt=60' 7");
}

#[test]
fn a_new_time_limit_is_not_sent_if_a_request_would_be_lost() {
    let unknown_list = list("JB_requests_by_a_new_name", &HARD);
    let comma_in_value = list("JB_hard_resource_list", &[("tag", "a,b")]);
    let other_scope =
        "<JRS_scope>1</JRS_scope>".to_owned() + &list("JRS_hard_resource_list", &HARD);
    let broken_xml = "<!x".to_owned() + &list("JB_hard_resource_list", &HARD);

    for lists in [unknown_list, comma_in_value, other_scope, broken_xml] {
        assert!(limit_to_a_minute(&lists).is_err(), "{lists}");
    }

    assert!(time_limit_command(7, 60, "").is_err());
}
