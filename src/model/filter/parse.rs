//! Reads a filter from what the user has typed.

use super::{
    Field, Filter, Term,
    filterable::{ENDED, FAILURES, NOT_YOURS},
};
use crate::model::{GpuStatus, JobState, NodeState, one_of};
use strum::VariantArray;

/// The states of quotas and of queues.
const OTHER_STATES: [&str; 6] = ["ok", "warning", "grace", "blocked", "open", "closed"];

impl Filter {
    /// `@name` stands for one of the `named` filters. An unknown field, state or name is an error,
    /// since it would match nothing, and its negation would select everything.
    pub fn parse(text: &str, named: &[(String, String)]) -> Result<Self, String> {
        let mut terms = Vec::new();

        for word in split_words(text) {
            let negated = word.starts_with('!');
            let word = word.strip_prefix('!').unwrap_or(&word).to_lowercase();

            match word.strip_prefix('@') {
                Some(_) if negated => return Err("a named filter cannot be negated".to_owned()),
                Some(name) => terms.extend(named_terms(name, named)?),
                None => terms.push(parse_term(word, negated)?),
            }
        }

        // A half-typed term, such as `user:`, has no effect yet.
        terms.retain(|term| !term.values.is_empty());
        Ok(Self(terms))
    }
}

/// Splits as a shell does only if there are double quotes, and they are closed.
fn split_words(text: &str) -> Vec<String> {
    if text.contains('"')
        && let Some(words) = shlex::split(text)
    {
        return words;
    }

    text.split_whitespace().map(str::to_owned).collect()
}

fn named_terms(name: &str, named: &[(String, String)]) -> Result<Vec<Term>, String> {
    let (_, text) = one_of("filter", name, named, |(name, _)| name)?;

    // One named filter cannot use another, so they cannot form a loop.
    let Filter(terms) = Filter::parse(text, &[])?;
    Ok(terms)
}

/// `word` is in lower case, and without its `!`.
fn parse_term(word: String, negated: bool) -> Result<Term, String> {
    if let Some((name, values)) = word.split_once(':')
        && could_name_a_field(name)
    {
        let field = parse_field(name)?;
        return Ok(Term {
            negated,
            field: Some(field),
            values: parse_values(field, values)?,
        });
    }

    let values = if word.is_empty() {
        Vec::new()
    } else {
        vec![word]
    };
    Ok(Term {
        negated,
        field: None,
        values,
    })
}

/// Other words with a colon, such as `12:30`, are searched for as they stand.
fn could_name_a_field(name: &str) -> bool {
    name.len() > 1 && name.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn parse_field(name: &str) -> Result<Field, String> {
    let name = match name {
        "partition" => "queue",
        "status" => "state",
        other => other,
    };
    one_of("field", name, Field::VARIANTS, Into::into).copied()
}

fn parse_values(field: Field, list: &str) -> Result<Vec<String>, String> {
    let values = list.split(',').filter(|value| !value.is_empty());

    if field == Field::State {
        values.map(parse_state).collect()
    } else {
        Ok(values.map(str::to_owned).collect())
    }
}

/// Takes the start of any word that is shown as a state or a result, or an abbreviation.
fn parse_state(word: &str) -> Result<String, String> {
    let word = word.replace(['_', '-'], " ");
    let state = expand_abbreviation(&word);

    let names = state_names();
    if names.iter().any(|name| name.starts_with(state)) || is_numbered_failure(state) {
        return Ok(state.to_owned());
    }

    // These match only in full, so that `state:r` does not take in the runs that were requeued.
    let others = [FAILURES.as_slice(), &[ENDED, NOT_YOURS]].concat();
    if let Some(other) = others.iter().find(|other| other.starts_with(state)) {
        return Ok((*other).to_owned());
    }

    let all = [names, others].concat();
    one_of("state", state, &all, |&name| name).map(|&name| name.to_owned())
}

/// Such as `exit 3`.
fn is_numbered_failure(state: &str) -> bool {
    match state.split_once(' ') {
        Some(("exit" | "signal", number)) => number.parse::<u32>().is_ok(),
        _ => false,
    }
}

/// People type the abbreviations that their own scheduler's tools print.
fn expand_abbreviation(word: &str) -> &str {
    match word {
        "pd" | "q" | "qw" => "pending",
        "hqw" => "held",
        "eqw" => "error",
        "cg" => "ending",
        "cd" => "completed",
        "to" => "timeout",
        "oom" => "out of memory",
        "nf" | "node fail" => "node failure",
        "rq" => "requeued",
        "dl" | "deadline" => "missed its deadline",
        other => other,
    }
}

/// The states of everything that can be filtered, in alphabetical order.
fn state_names() -> Vec<&'static str> {
    let mut names = OTHER_STATES.to_vec();
    names.extend(JobState::VARIANTS.iter().map(|state| state.name()));
    names.extend(NodeState::VARIANTS.iter().map(|state| state.name()));
    names.extend(GpuStatus::VARIANTS.iter().map(|status| status.name()));

    names.sort_unstable();
    names.dedup();
    names
}
