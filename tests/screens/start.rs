//! The form that starts an interactive job.

use crate::{shown, stage};
use hpctop::app::{App, dialogs::AnyDialog, form::Plan};
use std::sync::Arc;

const SIZE: (u16, u16) = (120, 35);

/// The command after `keys`, or else the objection.
fn plan(app: &mut App, keys: &str) -> String {
    let screen = shown(app, SIZE, keys);
    let Some(AnyDialog::Start(dialog)) = app.dialogs.last() else {
        panic!("no form in:\n{screen}");
    };

    match &dialog.form.content.plan {
        Plan::Ready { commands, .. } => commands[0].as_str().to_owned(),
        Plan::Objection(objection) => objection.to_string(),
        Plan::Waiting(why) => why.clone(),
    }
}

fn with_template(template: &str) -> App {
    let mut app = stage::app();
    let mut host = (*app.shared.hosts[0]).clone();

    let mut config = hpctop::config::Host::clone(&host.host);
    config.gpu_template = Some(template.to_owned());
    host.host = config.into();

    app.shared.hosts[0] = Arc::new(host);
    app
}

#[test]
fn it_begins_as_the_offered_line_and_follows_each_field() {
    let mut app = stage::app();

    let line = plan(&mut app, "4 O");
    assert!(line.starts_with("srun -A lab -p gpu -w a100-"), "{line}");
    assert!(line.ends_with(":a100:1 -c 1 --pty bash"), "{line}");

    let line = plan(&mut app, "down 9 0 m down down 8 G");
    assert!(line.contains(" -t 1:30:00 "), "{line}");
    assert!(line.ends_with(" -c 1 --mem=8G --pty bash"), "{line}");
}

#[test]
fn gpus_that_are_not_free_are_waited_for_on_any_node() {
    let mut app = stage::app();

    assert_eq!(
        plan(&mut app, "4 j j j + O"),
        "srun -A lab -p gpu-preempt --gres=gpu:v100:2 -c 2 --pty bash"
    );
    assert!(shown(&mut app, SIZE, "").contains("not free now"));
}

#[test]
fn what_makes_no_sense_or_could_never_start_names_its_field() {
    for (keys, field) in [
        ("x", "gpus: "),
        ("9 9", "gpus: "),
        ("4 0 0 0 0 0 0 0 0 0", "gpus: "),
        ("down 1 0", "time: "),
        ("down 9 9 9 d", "time: "),
        ("down down down 9 9 9 T", "memory: "),
        ("down down down down x", "queue: "),
        ("up up a ; b", "account: "),
        ("up '", "options: "),
        ("up l s", "options: "),
    ] {
        let objection = plan(&mut stage::app(), &format!("4 O {keys}"));
        assert!(objection.starts_with(field), "{keys}: {objection}");
    }
}

#[test]
fn a_queue_asks_for_a_gpu_only_if_all_its_nodes_have_one() {
    let of_cpus = plan(&mut stage::app(), "6 O");
    assert!(!of_cpus.contains("--gres"), "{of_cpus}");
    assert!(of_cpus.ends_with(" --pty bash"), "{of_cpus}");

    let of_gpus = plan(&mut stage::app(), "6 / g p u enter O");
    assert!(of_gpus.contains("--gres=gpu:a100:1"), "{of_gpus}");
}

#[test]
fn the_overview_starts_on_a_free_gpu() {
    let line = plan(&mut stage::app(), "p p O");

    assert!(line.contains(" -w a100-"), "{line}");
}

#[test]
fn a_template_of_the_users_is_used_unless_it_submits_a_batch_job() {
    let mut app = with_template("sinteractive -p {queue} -g {gpus}");
    assert_eq!(plan(&mut app, "4 O"), "sinteractive -p gpu -g 1");
    assert!(shown(&mut app, SIZE, "down").contains("your gpu_template has no {time}"));

    let mut app = with_template("sbatch -p {queue} -G {gpus} job.sh");
    assert!(plan(&mut app, "4 O").starts_with("srun "));
    assert!(shown(&mut app, SIZE, "").contains("submits a batch job"));
}

#[test]
fn it_says_where_the_account_comes_from_until_one_is_typed() {
    let mut app = stage::app();
    let note = "The account is that of a recent job";

    assert!(shown(&mut app, SIZE, "4 O").contains(note));
    assert!(!shown(&mut app, SIZE, "up up x").contains(note));
}

#[test]
fn an_account_that_needs_quotes_is_not_proposed() {
    let mut app = stage::app();
    let mut host = (*app.shared.hosts[0]).clone();

    let mine = host.mine.value.iter().flat_map(|jobs| jobs.iter());
    let renamed = mine.map(|job| {
        let mut job = (**job).clone();
        job.account = "my lab".into();
        Arc::new(job)
    });
    host.mine.value = Some(Arc::new(renamed.collect()));
    app.shared.hosts[0] = Arc::new(host);

    let line = plan(&mut app, "4 O");
    assert!(line.starts_with("srun -p gpu "), "{line}");
    assert!(shown(&mut app, SIZE, "").contains(r#"The account "my lab""#));
}

#[test]
fn a_new_job_is_offered_no_value_that_counts_from_a_present_one() {
    let objection = plan(&mut stage::app(), "4 O x");

    assert_eq!(objection, "gpus: write a whole number, like 8");
}

#[test]
fn the_page_of_the_offered_line_gives_way_to_the_form() {
    let mut app = stage::app();

    assert!(plan(&mut app, "4 o + O").contains(":a100:2 "));
    assert_eq!(app.dialogs.len(), 1);
}

#[test]
fn read_only_mode_has_no_form() {
    let mut app = stage::app();
    app.shared.config.read_only = true;

    assert!(!shown(&mut app, SIZE, "4").contains("O start"));
    assert!(shown(&mut app, SIZE, "O").contains("read-only mode"));
    assert!(app.dialogs.is_empty());

    assert!(!shown(&mut app, SIZE, "o").contains("O start"));
    shown(&mut app, SIZE, "O");
    assert!(matches!(app.dialogs.last(), Some(AnyDialog::Take(_))));
}
