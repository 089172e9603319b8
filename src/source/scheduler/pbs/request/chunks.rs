//! A list such as `2:ppn=18:gpus=2:p100+bignode`, which is changed a word at a time.

use crate::source::scheduler::pbs::record::value_of;

/// The value of `nodes` or `select`. Each part asks for some equal nodes, or chunks of nodes.
#[derive(Debug, Clone, PartialEq)]
pub struct Chunks {
    /// The name of the resource.
    pub resource: &'static str,
    parts: Vec<Part>,
}

/// Its words, which stand between colons.
#[derive(Debug, Clone, PartialEq)]
struct Part(Vec<String>);

impl Part {
    /// A part that starts with a node's name, or with a resource, is one chunk.
    fn count(&self) -> u32 {
        let first = self.0.first().and_then(|word| word.parse().ok());
        first.unwrap_or(1)
    }

    fn value(&self, key: &str) -> Option<&str> {
        self.0.iter().find_map(|word| value_of(word, key))
    }
}

impl Chunks {
    pub fn parse(resource: &'static str, text: &str) -> Self {
        let part = |text: &str| Part(text.split(':').map(str::to_owned).collect());

        Self {
            resource,
            parts: text.split('+').map(part).collect(),
        }
    }

    /// At least 1.
    pub fn count(&self) -> u32 {
        let counts = self.parts.iter().map(Part::count);
        counts.fold(0, u32::saturating_add).max(1)
    }

    /// The sum of `key` over all the chunks. One that does not name it has `default`.
    pub fn total(&self, key: &str, default: u32) -> u32 {
        let of_part = |part: &Part| {
            let each = part.value(key).and_then(|value| value.parse().ok());
            part.count().saturating_mul(each.unwrap_or(default))
        };

        self.parts.iter().map(of_part).fold(0, u32::saturating_add)
    }

    /// What each part gives for `key`, if it names it.
    pub fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(move |part| part.value(key))
    }

    /// Whether all the chunks ask for the same of `key`.
    pub fn agree_on(&self, key: &str) -> bool {
        let mut pairs = self.parts.windows(2);
        pairs.all(|pair| pair[0].value(key) == pair[1].value(key))
    }

    /// Gives every chunk this value. All other words keep their places.
    pub fn set(&mut self, key: &str, value: &str) {
        for Part(words) in &mut self.parts {
            let new = format!("{key}={value}");

            match words.iter_mut().find(|word| value_of(word, key).is_some()) {
                Some(old) => *old = new,
                None => words.push(new),
            }
        }
    }

    pub fn remove(&mut self, key: &str) {
        for Part(words) in &mut self.parts {
            words.retain(|word| value_of(word, key).is_none());
        }
    }

    /// As `-l` takes it.
    pub fn to_request(&self) -> String {
        let parts: Vec<_> = self.parts.iter().map(|part| part.0.join(":")).collect();
        format!("{}={}", self.resource, parts.join("+"))
    }
}
