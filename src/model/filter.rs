//! The filter language: `train state:pending,held user:ana !gpu:v100`.

use super::{Gpu, GpuStatus, Job, JobState, Node, NodeState, Queue, one_of};
use strum::VariantArray;

/// Accepts what passes all of its terms.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter(Vec<Term>);

/// One word of a filter.
#[derive(Debug, Clone, PartialEq)]
struct Term {
    negated: bool,
    /// `None` for a bare word, which is looked for in every field.
    field: Option<Field>,
    /// In lower case. Any one of them is a match.
    values: Vec<String>,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn accepts(&self, host: &str, subject: &impl Subject) -> bool {
        self.0.iter().all(|term| term.accepts(host, subject))
    }
}

impl Term {
    fn accepts(&self, host: &str, subject: &impl Subject) -> bool {
        let is_match = self.values.iter().any(|value| match self.field {
            Some(field) => field_matches(host, subject, field, value),
            None => any_field_contains(host, subject, value),
        });

        is_match != self.negated
    }
}

fn any_field_contains(host: &str, subject: &impl Subject, wanted: &str) -> bool {
    let test = |text: &str| contains(text, wanted);
    test(host)
        || Field::VARIANTS
            .iter()
            .any(|&field| subject.any(field, &test))
}

/// A state matches by its start, free text by any part, and an identifier as a whole.
fn field_matches(host: &str, subject: &impl Subject, field: Field, wanted: &str) -> bool {
    match field {
        Field::State => subject.any(field, &|text| starts_with(text, wanted)),
        Field::Name | Field::Gpu | Field::Reason => {
            let wanted = wanted.trim_end_matches('*');
            subject.any(field, &|text| !text.is_empty() && contains(text, wanted))
        }
        Field::Host => identifier_matches(host, wanted),
        Field::Id | Field::User | Field::Account | Field::Queue | Field::Node => {
            subject.any(field, &|text| identifier_matches(text, wanted))
        }
    }
}

/// `user:ana` does not match anatol, but `user:ana*` does.
fn identifier_matches(text: &str, wanted: &str) -> bool {
    match wanted.strip_suffix('*') {
        Some(start) => starts_with(text, start),
        None => text.eq_ignore_ascii_case(wanted),
    }
}

/// Ignores the letter case of `text`. `wanted` is in lower case.
fn contains(text: &str, wanted: &str) -> bool {
    let [first, rest @ ..] = wanted.as_bytes() else {
        return true;
    };
    if !wanted.is_ascii() {
        return !text.is_ascii() && text.to_lowercase().contains(wanted);
    }

    // This runs on every field of every job, so it makes no lower-case copy.
    text.as_bytes().windows(wanted.len()).any(|window| {
        window[0].to_ascii_lowercase() == *first && window[1..].eq_ignore_ascii_case(rest)
    })
}

fn starts_with(text: &str, wanted: &str) -> bool {
    text.get(..wanted.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(wanted))
}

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

/// Takes the start of any state's name, or an abbreviation.
fn parse_state(word: &str) -> Result<String, String> {
    let state = expand_abbreviation(word);
    let names = state_names();

    if !names.iter().any(|name| name.starts_with(state)) {
        one_of("state", state, &names, |&name| name)?;
    }
    Ok(state.to_owned())
}

/// People type the abbreviations that their own scheduler's tools print.
fn expand_abbreviation(word: &str) -> &str {
    match word {
        "pd" | "q" | "qw" => "pending",
        "hqw" => "held",
        "eqw" => "error",
        "cg" => "ending",
        "cd" => "completed",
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Field {
    Host,
    Id,
    Name,
    User,
    Account,
    Queue,
    State,
    Gpu,
    Node,
    Reason,
}

/// Something that a filter can test.
pub trait Subject {
    /// Whether `test` accepts any of its values for `field`.
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool;
}

impl Subject for Job {
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool {
        match field {
            Field::Host => false,
            Field::Id => any_id(self, test),
            Field::Name => test(&self.name),
            Field::User => test(&self.user),
            Field::Account => test(&self.account),
            Field::Queue => self.queue.split(',').any(test),
            Field::State => test(self.state.name()),
            Field::Gpu => self.uses_gpus() && test(type_or_gpu(&self.gpu_type)),
            Field::Node => any_node(self, test),
            Field::Reason => {
                test(&self.reason) || self.wait.is_some_and(|wait| test(wait.words(self)))
            }
        }
    }
}

/// A job goes by its own id, by its array's, and by its id without the server.
fn any_id(job: &Job, test: &impl Fn(&str) -> bool) -> bool {
    test(&job.id)
        || job.array.as_ref().is_some_and(|array| test(&array.id))
        || job.id.split_once('.').is_some_and(|(short, _)| test(short))
}

/// Expanding a list allocates, so only one with ranges is expanded.
fn any_node(job: &Job, test: &impl Fn(&str) -> bool) -> bool {
    if job.nodes.contains('[') {
        job.node_names().iter().any(|name| test(name))
    } else {
        job.nodes.split(',').any(test)
    }
}

/// A GPU of no named type goes by `gpu`.
fn type_or_gpu(name: &str) -> &str {
    if name.is_empty() { "gpu" } else { name }
}

impl Subject for Node {
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool {
        match field {
            Field::Name | Field::Node => test(&self.name),
            Field::Queue => self.queues.iter().any(|queue| test(queue)),
            Field::State => test(self.state.name()),
            Field::Gpu => self
                .gpus
                .iter()
                .any(|group| test(type_or_gpu(&group.model))),
            Field::Reason => {
                test(&self.reason) || self.features.iter().any(|feature| test(feature))
            }
            _ => false,
        }
    }
}

impl Subject for Gpu {
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool {
        match field {
            Field::Gpu => test(self.label()) || test(self.model()),
            Field::State => test(self.status.name()),
            Field::User => self.users().into_iter().any(test),
            Field::Node | Field::Queue => self.node.any(field, test),
            Field::Reason => self.obstacle.is_some_and(test),
            _ => self.jobs.iter().any(|job| job.any(field, test)),
        }
    }
}

impl Subject for Queue {
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool {
        match field {
            Field::Name | Field::Queue => test(&self.name),
            Field::State => test(if self.open { "open" } else { "closed" }),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms() {
        let job = Job {
            id: "7".into(),
            name: "Été two words".into(),
            user: "anatol".into(),
            state: JobState::Pending,
            gpus: Some(1),
            gpu_type: "v100".into(),
            nodes: "c[01-03]".into(),
            ..Job::default()
        };
        let named = [("mine".to_owned(), "user:anatol".to_owned())];
        let accepts = |text| Filter::parse(text, &named).unwrap().accepts("teton", &job);

        for text in [
            "",
            "ANA",
            "été",
            "tet state:pend,held",
            "user:ana* gpu:v1",
            "!user:ana",
            "node:c02",
            "name:\"two words\"",
            "@mine",
            "status:PD",
            "user:",
            "!",
        ] {
            assert!(accepts(text), "{text}");
        }

        for text in [
            "user:ana",
            "!gpu:v100",
            "state:running",
            "ana nope",
            "host:tet",
            "id:77",
        ] {
            assert!(!accepts(text), "{text}");
        }
    }

    #[test]
    fn a_mistyped_term_is_an_error_and_does_not_select_everything() {
        for (text, expected) in [
            ("!state:runing", "Did you mean `running`?"),
            ("!usr:ana", "Did you mean `user`?"),
            ("@nope", "unknown filter"),
            ("!@x", "cannot be negated"),
        ] {
            let error = Filter::parse(text, &[]).unwrap_err();
            assert!(error.contains(expected), "{text}");
        }
    }
}
