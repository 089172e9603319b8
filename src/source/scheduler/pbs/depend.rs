//! A job's `depend` attribute.

use super::{Flavour, actions, record::Record};
use crate::{
    model::{CommandLine, Dependency, Job, Prerequisite, Text},
    source::{Error, Result, scheduler::words},
};

pub fn dependencies(record: &Record) -> Vec<Dependency> {
    parse(record.get("depend"))
}

/// Reads `afterok:3.server@host:4.server,beforeany:9.server`. A `before…` clause names jobs that
/// wait for this one, and is left out.
pub fn parse(text: &str) -> Vec<Dependency> {
    let clauses = text.split(',');
    let mut dependencies = Vec::new();

    for clause in clauses.filter(|clause| clause.starts_with("after")) {
        let mut words = clause.split(':');
        let condition = words.next().unwrap_or_default();

        for id in words {
            dependencies.push(Dependency {
                condition: condition.into(),
                id: id.split('@').next().unwrap_or(id).into(),
                must_succeed: condition == "afterok",
            });
        }
    }

    dependencies
}

/// A job needs all of its dependencies. One whose id cannot be read is left out.
pub fn prerequisites(record: &Record) -> Box<[Prerequisite]> {
    dependencies(record)
        .iter()
        .filter_map(|dependency| actions::target(&dependency.id))
        .map(Prerequisite::required)
        .collect()
}

/// As `-W` takes them. TORQUE keeps only the last clause of a kind, so each kind gets one.
pub fn attribute(dependencies: &[Dependency]) -> String {
    let mut clauses: Vec<(&str, String)> = Vec::new();

    for Dependency { condition, id, .. } in dependencies {
        match clauses.iter_mut().find(|(kind, _)| kind == condition) {
            Some((_, clause)) => *clause += &format!(":{id}"),
            None => clauses.push((condition, format!("{condition}:{id}"))),
        }
    }

    let clauses: Vec<_> = clauses.into_iter().map(|(_, clause)| clause).collect();
    format!("depend={}", clauses.join(","))
}

/// The command that makes the job `id`, whose record this is, wait for `new` in place of `old`.
pub fn repointing(
    record: &Record,
    flavour: Flavour,
    id: &str,
    old: &Job,
    new: &[Text],
) -> Result<CommandLine> {
    let refused = |reason: &str| Err(Error::Refused(reason.to_owned()));
    let present = dependencies(record);

    let mut repointed = Vec::new();
    for dependency in &present {
        let target = actions::target(&dependency.id);
        let Some(target) = target
            .filter(|target| target.number == old.parsed_id.number && target.is_on_server_of(old))
        else {
            repointed.push(dependency.clone());
            continue;
        };

        // A whole array takes another kind of clause, and TORQUE's qalter removes no kind.
        if flavour == Flavour::Torque && target.tasks.is_some() {
            return refused("it waits for single tasks, which TORQUE cannot swap for an array");
        }
        repointed.extend(new.iter().map(|id| Dependency {
            id: id.clone(),
            ..dependency.clone()
        }));
    }
    if repointed == present {
        return refused("it no longer waits for that job");
    }

    let line = words::join(["qalter", "-W", &attribute(&repointed), id]);
    Ok(CommandLine::new(line))
}
