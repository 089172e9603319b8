//! A change that a form has sent outlasts the form.

use super::*;
use crate::{
    model::{Resubmission, SubmitReport},
    poll::{Answer, Update},
};

#[test]
fn a_submission_is_under_way_until_it_is_reported_although_no_dialog_awaits_it() {
    let mut app = app(&[&three()]);
    let old = job("7_3", JobState::Failed, "sweep");
    let order = Resubmission {
        old: old.clone(),
        name: "sweep".to_owned(),
        commands: Vec::new(),
    };
    let ticket = app.shared.submit(A, order).ticket;

    let looking = Answer::LookingForJob("no answer".to_owned());
    app.on_update(A, Update::Answer(ticket, looking));
    assert_eq!(app.shared.sending[0].what, "submit 7 again");

    let report = Arc::new(SubmitReport::refused(old, "no account".to_owned()));
    app.on_update(A, Update::Answer(ticket, Answer::Submitted(report)));
    assert!(app.shared.sending.is_empty());
    assert_eq!(journal(&app), ["a 7: not submitted: no account"]);
}
