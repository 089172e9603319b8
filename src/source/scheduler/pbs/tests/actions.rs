use crate::{
    model::Action,
    source::scheduler::pbs::actions::{command, target},
};

#[test]
fn only_a_plain_id_is_a_target() {
    for id in ["all", "", "-p", "8[1-3].s", "8[.s", "8.s;id", "8.", "8 9"] {
        assert_eq!(target(id), None, "{id}");
    }
}

#[test]
fn the_id_of_an_array_is_quoted() {
    let array = target("8[].s").unwrap();

    assert_eq!(command(Action::Cancel, &array).unwrap(), "qdel '8[].s'");
}
