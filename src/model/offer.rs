//! The command line that gets a free GPU.

/// The values for a request's template.
#[derive(Debug, Default)]
pub struct Offer<'a> {
    pub queue: &'a str,
    pub model: &'a str,
    pub account: &'a str,
    pub node: &'a str,
    pub gpus: u32,
    pub cores: u32,
}

impl Offer<'_> {
    /// An option, or a part of one between colons, is left out if its value is unknown or unsafe.
    pub fn fill(&self, template: &str) -> String {
        let mut words: Vec<String> = Vec::new();

        for word in template.split_whitespace() {
            let parts: Vec<_> = word
                .split(':')
                .filter_map(|part| self.fill_part(part))
                .collect();

            if !parts.is_empty() {
                words.push(parts.join(":"));
            } else if !word.starts_with('-') {
                // The word was the value in a pair such as `-A {account}`, so its option goes too.
                words.pop_if(|option| option.starts_with('-') && !option.contains('='));
            }
        }
        words.join(" ")
    }

    /// `None` if `part` needs a value that is unknown or unsafe.
    fn fill_part(&self, part: &str) -> Option<String> {
        let gpus = self.gpus.to_string();
        let cores = self.cores.to_string();
        let values = [
            ("{queue}", self.queue),
            ("{model}", self.model),
            ("{account}", self.account),
            ("{node}", self.node),
            ("{gpus}", &gpus),
            ("{cores}", &cores),
        ];

        let mut filled = part.to_owned();
        for (placeholder, value) in values {
            if filled.contains(placeholder) && !is_plain_word(value) {
                return None;
            }
            filled = filled.replace(placeholder, value);
        }
        Some(filled)
    }
}

/// A host chose the values and the user pastes them into a shell, so each must be a word that
/// needs no quotes and cannot pass for an option.
fn is_plain_word(value: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-+@/".contains(c);
    !value.is_empty() && !value.starts_with('-') && value.chars().all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_and_unsafe_values_drop_out() {
        let template =
            "srun -A {account} --nodelist={node} -p {queue} --gres=gpu:{model}:{gpus} --pty bash";
        let offer = Offer {
            queue: "gpu",
            account: "$(id)",
            gpus: 2,
            ..Offer::default()
        };
        assert_eq!(offer.fill(template), "srun -p gpu --gres=gpu:2 --pty bash");

        let offer = Offer {
            model: "v100",
            account: "lab",
            ..offer
        };
        assert_eq!(
            offer.fill(template),
            "srun -A lab -p gpu --gres=gpu:v100:2 --pty bash"
        );
    }
}
