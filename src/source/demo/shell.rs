//! A shell on a simulated machine.

use crate::{
    model::{Job, Placement, text},
    transport::Program,
};
use std::path::Path;

const SCRIPT: &str = include_str!("shell.sh");

/// What stands in for `program` on `node`. It runs on this machine, so it runs nothing of `program`.
pub fn shell(
    node: &str,
    directory: Option<&Path>,
    job: Option<&Job>,
    program: &Program,
) -> Program {
    let folder = directory.map_or("/home/demo".into(), Path::to_string_lossy);

    let placements = job.iter().flat_map(|job| &job.placements);
    let gpus: Vec<_> = placements
        .filter(|placement| placement.node == node)
        .flat_map(|placement| &placement.devices)
        .map(u32::to_string)
        .collect();

    let mut variables = vec![
        ("node", node.to_owned()),
        ("folder", text::clean(&folder).into_owned()),
        ("job", job.map(|job| job.id.to_string()).unwrap_or_default()),
        ("gpus", gpus.join(",")),
    ];
    let words = match program {
        Program::Shell => "unset words\n",
        Program::Words(words) => {
            variables.push(("words", words.join(" ")));
            ""
        }
        Program::Script { text, .. } => return pretend(node, text),
    };

    let variables = variables.into_iter();
    Program::Script {
        text: format!("{words}{SCRIPT}"),
        variables: variables
            .map(|(name, value)| (name.into(), value))
            .collect(),
    }
}

/// What stands in for the shell of a new interactive job, which has the first `gpus` of `node`.
pub fn new_shell(node: &str, gpus: u32) -> Program {
    let placement = Placement {
        node: node.into(),
        devices: (0..gpus).collect(),
        ..Placement::default()
    };
    let job = Job {
        placements: Box::new([placement]),
        ..Job::default()
    };

    shell(node, None, Some(&job), &Program::Shell)
}

/// For one of the user's own commands. It only shows the `script`.
fn pretend(node: &str, script: &str) -> Program {
    let words = format!(
        "The demo does not run commands. On {node}, this would run:\n\n{}",
        text::clean_lines(script)
    );

    Program::Script {
        text: r#"printf '%s\n' "$words""#.to_owned(),
        variables: vec![("words".to_owned(), words)],
    }
}
