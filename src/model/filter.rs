//! The filter language: `train state:pending,held user:ana !gpu:v100`.

use super::{Gpu, GpuStatus, Job, JobState, Node, NodeState, Queue, one_of};
use strum::VariantArray;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, VariantArray)]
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

#[derive(Debug, Clone, PartialEq)]
struct Term {
    negated: bool,
    field: Option<Field>,
    /// In lower case. Any of them will do.
    values: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter(Vec<Term>);

fn contains(text: &str, wanted: &str) -> bool {
    match wanted.as_bytes() {
        [] => true,
        [first, rest @ ..] if wanted.is_ascii() => {
            text.as_bytes().windows(wanted.len()).any(|window| {
                window[0].to_ascii_lowercase() == *first && window[1..].eq_ignore_ascii_case(rest)
            })
        }
        _ => !text.is_ascii() && text.to_lowercase().contains(wanted),
    }
}

fn starts_with(text: &str, wanted: &str) -> bool {
    text.get(..wanted.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(wanted))
}

impl Filter {
    /// `@name` stands for one of the `named` filters. A term that cannot be meant is an error,
    /// as its negation would otherwise select everything.
    pub fn parse(text: &str, named: &[(String, String)]) -> Result<Self, String> {
        let mut terms = Vec::new();
        for word in shlex::split(text)
            .filter(|_| text.contains('"'))
            .unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect())
        {
            let (negated, word) = word
                .strip_prefix('!')
                .map_or((false, word.as_str()), |rest| (true, rest));
            let word = word.to_lowercase();
            match word.split_once(':').filter(|(field, _)| {
                field.len() > 1 && field.bytes().all(|byte| byte.is_ascii_alphabetic())
            }) {
                _ if word.starts_with('@') && negated => {
                    return Err("a named filter cannot be negated".to_owned());
                }
                _ if word.starts_with('@') => terms.extend(
                    Self::parse(
                        &one_of("filter", &word[1..], named, |(name, _)| name)?.1,
                        &[],
                    )?
                    .0,
                ),
                Some((field, values)) => {
                    let field = *one_of(
                        "field",
                        match field {
                            "partition" => "queue",
                            "status" => "state",
                            other => other,
                        },
                        Field::VARIANTS,
                        Into::into,
                    )?;
                    let spelt = |value| {
                        if field == Field::State {
                            state_name(value)
                        } else {
                            value
                        }
                    };
                    let values: Vec<_> = values
                        .split(',')
                        .filter(|value| !value.is_empty())
                        .map(spelt)
                        .map(str::to_owned)
                        .collect();
                    values
                        .iter()
                        .filter(|_| field == Field::State)
                        .try_for_each(|value| check_state(value))?;
                    terms.push(Term {
                        negated,
                        field: Some(field),
                        values,
                    });
                }
                None => terms.push(Term {
                    negated,
                    field: None,
                    values: Some(word)
                        .filter(|word| !word.is_empty())
                        .into_iter()
                        .collect(),
                }),
            }
        }
        // What is half typed selects nothing yet.
        terms.retain(|term| !term.values.is_empty());
        Ok(Self(terms))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn accepts(&self, host: &str, subject: &impl Subject) -> bool {
        let has = |field, test: &dyn Fn(&str) -> bool| {
            if field == Field::Host {
                test(host)
            } else {
                subject.any(field, &test)
            }
        };
        let matches = |field: Option<Field>, value: &str| match field {
            None => {
                contains(host, value)
                    || Field::VARIANTS
                        .iter()
                        .any(|&field| subject.any(field, &|text| contains(text, value)))
            }
            Some(Field::State) => has(Field::State, &|text| starts_with(text, value)),
            Some(field @ (Field::Name | Field::Gpu | Field::Reason)) => has(field, &|text| {
                !text.is_empty() && contains(text, value.trim_end_matches('*'))
            }),
            // `user:ana` is not anatol, unless it is `user:ana*`.
            Some(field) => has(field, &|text| {
                value
                    .strip_suffix('*')
                    .map_or(text.eq_ignore_ascii_case(value), |start| {
                        starts_with(text, start)
                    })
            }),
        };
        self.0
            .iter()
            .all(|term| term.values.iter().any(|value| matches(term.field, value)) != term.negated)
    }
}

/// People type the abbreviations that their own tools print.
fn state_name(word: &str) -> &str {
    match word {
        "pd" | "q" | "qw" => "pending",
        "hqw" => "held",
        "eqw" => "error",
        "cg" => "ending",
        "cd" => "completed",
        other => other,
    }
}

fn check_state(value: &str) -> Result<(), String> {
    let jobs = JobState::VARIANTS.iter().map(|state| state.name());
    let mut names: Vec<_> = jobs
        .chain(NodeState::VARIANTS.iter().map(|state| state.name()))
        .chain(GpuStatus::VARIANTS.iter().map(|status| status.name()))
        .chain(["ok", "warning", "grace", "blocked", "open", "closed"])
        .collect();
    names.sort_unstable();
    names.dedup();
    if names.iter().any(|name| name.starts_with(value)) {
        Ok(())
    } else {
        one_of("state", value, &names, |&name| name).map(drop)
    }
}

impl Subject for Job {
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool {
        match field {
            Field::Host => false,
            Field::Id => {
                test(&self.id)
                    || self.array.as_ref().is_some_and(|array| test(&array.id))
                    || self
                        .id
                        .split_once('.')
                        .is_some_and(|(number, _)| test(number))
            }
            Field::Name => test(&self.name),
            Field::User => test(&self.user),
            Field::Account => test(&self.account),
            Field::Queue => self.queue.split(',').any(test),
            Field::State => test(self.state.name()),
            Field::Gpu => {
                self.uses_gpus()
                    && test(if self.gpu_type.is_empty() {
                        "gpu"
                    } else {
                        &self.gpu_type
                    })
            }
            Field::Node if self.nodes.contains('[') => {
                self.node_names().iter().any(|name| test(name))
            }
            Field::Node => self.nodes.split(',').any(test),
            Field::Reason => {
                test(&self.reason) || self.wait.is_some_and(|wait| test(wait.words(self)))
            }
        }
    }
}

impl Subject for Node {
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool {
        match field {
            Field::Name | Field::Node => test(&self.name),
            Field::Queue => self.queues.iter().any(|queue| test(queue)),
            Field::State => test(self.state.name()),
            Field::Gpu => self.gpus.iter().any(|group| {
                test(if group.model.is_empty() {
                    "gpu"
                } else {
                    &group.model
                })
            }),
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
            assert!(
                Filter::parse(text, &[]).unwrap_err().contains(expected),
                "{text}"
            );
        }
    }
}
