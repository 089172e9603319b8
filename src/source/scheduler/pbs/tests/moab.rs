use super::*;
use crate::{
    model::Balance,
    source::scheduler::pbs::moab::{balances, mark},
};

#[test]
fn showq_tells_which_jobs_are_blocked() {
    let showq = "eligible jobs---\n\
        50014 u Idle 1\n\
        blocked jobs---\n\
        JOBID USERNAME STATE\n\
        \n\
        50009 u Deferred 1\n\
        50010 u SystemHold 1\n";
    let mut jobs = torque_jobs("qstat-x-t.xml");

    mark(showq, &mut jobs);

    assert_eq!(find(&jobs, "50009").situation(), "blocked: Moab Deferred");
    assert_eq!(find(&jobs, "50010").situation(), "held by an administrator");
    assert_eq!(find(&jobs, "50014").situation(), "queued");
}

#[test]
fn an_accounts_name_may_be_empty_or_hold_a_space() {
    let table = "\
        Id Name     Available\n\
        -- -------- ---------\n\
        7                 12\n\
        8  my lab       3.5\n";

    let balance = |account: &str, credits| Balance {
        account: account.into(),
        credits,
    };
    assert_eq!(
        balances(table),
        [balance("7", 12.0), balance("my lab", 3.5)]
    );
}
