use super::repoint;

/// Job 9 waits for 5, which was submitted again as the jobs `new`.
fn updates(listing: &str, new: &[u64]) -> Result<String, String> {
    let updates = repoint::updates(&repoint::parse(listing), 9, 5, new)?;
    let lines: Vec<_> = updates
        .iter()
        .map(|(id, on)| format!("{id} {on}"))
        .collect();
    Ok(lines.join("\n"))
}

#[test]
fn the_other_dependencies_stay_as_they_are() {
    let listing = "9 PENDING afterok:5(failed),after:55+10(unfulfilled),singleton(unfulfilled)";

    assert_eq!(
        updates(listing, &[20]).unwrap(),
        "9 afterok:20,after:55+10,singleton"
    );
    assert!(updates("9 RUNNING (null)", &[20]).is_err());
}

#[test]
fn it_goes_on_waiting_for_the_old_tasks_that_were_not_submitted_again() {
    let listing = "9_[1-5:2%2] PENDING afterok:5_*(unfulfilled)
5_1 FAILED (null)
5_2 STOPPED (null)
5_[3-4] PENDING (null)
20_[1,4] PENDING (null)";

    assert_eq!(
        updates(listing, &[20]).unwrap(),
        "9_[1,3,5] afterok:20,afterok:5_2,afterok:5_3"
    );
}

#[test]
fn a_task_is_followed_to_the_job_that_has_it() {
    let listing = "9 PENDING afterok:5_2(failed),afterok:5_3(unfulfilled)
20_1 PENDING (null)
21_2 PENDING (null)";

    assert_eq!(
        updates(listing, &[20, 21]).unwrap(),
        "9 afterok:21_2,afterok:5_3"
    );
}

#[test]
fn task_by_task_only_the_counterparts_are_changed() {
    let listing = "9_[1-4] PENDING aftercorr:5_*(failed)\n20_[1,2] PENDING (null)";

    assert_eq!(updates(listing, &[20]).unwrap(), "9_[1-2] aftercorr:20");
}

#[test]
fn one_alternative_cannot_become_two_jobs() {
    let listing = "9 PENDING afterok:5_*(failed)?afterok:6(unfulfilled)";

    assert_eq!(updates(listing, &[20]).unwrap(), "9 afterok:20?afterok:6");
    assert!(updates(listing, &[20, 21]).is_err());
}
