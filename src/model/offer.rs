//! The command line that gets a free GPU.

use super::{Queue, units};

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;

/// The time that the user gets to paste the line, before its time limit no longer fits.
const TIME_TO_PASTE: u64 = 5 * MINUTE;

/// A line asks for no more than a working day, since an account may have a limit of its own.
const LONGEST_TIME: u64 = 8 * HOUR;

/// Some GPUs of one model.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct GpuRequest<'a> {
    pub model: &'a str,
    pub count: u32,
}

/// The values for a request's template. An empty one is unknown, or not needed.
#[derive(Debug, Clone, Default)]
pub struct Offer<'a> {
    pub queue: &'a str,
    pub account: &'a str,
    pub node: &'a str,
    pub reservation: &'a str,
    /// One for each model.
    pub gpus: Vec<GpuRequest<'a>>,
    /// The site's name for the resource that holds the model.
    pub model_resource: &'a str,
    pub cores: Option<u32>,
    /// In bytes.
    pub memory: Option<u64>,
    /// The time limit, in seconds.
    pub time: Option<u64>,
    /// More words of the user's own, which are quoted already.
    pub options: &'a str,
}

impl Offer<'_> {
    /// The time limit to ask of `queue`, on a node that has `seconds_left` before a reservation.
    /// `None` if the job does well without one.
    pub fn time_limit(queue: Option<&Queue>, seconds_left: Option<u64>) -> Option<u64> {
        let longest = queue.and_then(|queue| queue.time_limit);
        let least = queue.and_then(|queue| queue.min_time_limit);

        // The least may be a few minutes, which is too short to work in.
        let needed = least.map(|least| least.max(HOUR).min(longest.unwrap_or(u64::MAX)));
        let Some(seconds_left) = seconds_left else {
            return needed;
        };

        let unasked = queue.and_then(|queue| queue.default_time_limit).or(longest);
        let usable = seconds_left - TIME_TO_PASTE.min(seconds_left / 2);
        if needed.or(unasked).is_some_and(|limit| limit <= usable) {
            return needed;
        }

        // Slurm rounds up to minutes, and takes 0 for no limit.
        let whole_minutes = (usable - usable % MINUTE).clamp(MINUTE, LONGEST_TIME);
        least.max(Some(whole_minutes))
    }

    /// A host chose the values and the user pastes them into a shell, so each must be a word that
    /// needs no quotes and cannot pass for an option.
    pub fn is_plain_word(value: &str) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-+@/".contains(c);
        !value.is_empty() && !value.starts_with('-') && value.chars().all(is_plain)
    }

    /// An option, a part of one between colons, or one of a list of resources is left out if its
    /// value is unknown or unsafe.
    pub fn fill(&self, template: &str) -> String {
        let mut words: Vec<String> = Vec::new();

        for word in template.split_whitespace() {
            if word == "{options}" {
                if !self.options.is_empty() {
                    words.push(self.options.to_owned());
                }
                continue;
            }

            let filled = self.fill_list(word);

            if !filled.is_empty() {
                words.push(filled);
            } else if !word.starts_with('-') {
                // The word was the value in a pair such as `-A {account}`, so its option goes too.
                words.pop_if(|option| option.starts_with('-') && !option.contains('='));
            }
        }
        words.join(" ")
    }

    /// In `gpu={gpus},h_rt={time}`, each resource stays or goes by itself.
    fn fill_list(&self, word: &str) -> String {
        let is_resource = |item: &str| {
            let name = item.split_once('=').map_or("", |(name, _)| name);
            Self::is_plain_word(name)
        };
        if !word.split(',').all(is_resource) {
            return self.fill_word(word);
        }

        let filled = word.split(',').map(|item| self.fill_word(item));
        let kept: Vec<_> = filled.filter(|item| !item.is_empty()).collect();
        kept.join(",")
    }

    /// A value that counts the GPUs of a model is repeated for each: `--gres=gpu:t4:1,gpu:a40:1`.
    fn fill_word(&self, word: &str) -> String {
        let counts_by_model = word.contains("{model}") && word.contains("{gpus}");
        let can_name_all = self.gpus.iter().all(|gpus| Self::is_plain_word(gpus.model));
        if self.gpus.len() < 2 || !counts_by_model || !can_name_all {
            return self.fill_parts(word, self.all_gpus());
        }

        let (option, value) = match word.find('=') {
            Some(equals) if word.starts_with('-') => word.split_at(equals + 1),
            _ => ("", word),
        };
        let values: Vec<_> = self
            .gpus
            .iter()
            .map(|&gpus| self.fill_parts(value, gpus))
            .collect();
        format!("{option}{}", values.join(","))
    }

    /// They have a model only if it is the same for all.
    fn all_gpus(&self) -> GpuRequest<'_> {
        match self.gpus.as_slice() {
            [only] => *only,
            several => GpuRequest {
                model: "",
                count: several.iter().map(|gpus| gpus.count).sum(),
            },
        }
    }

    fn fill_parts(&self, word: &str, gpus: GpuRequest) -> String {
        let parts: Vec<_> = word
            .split(':')
            .filter_map(|part| self.fill_part(part, gpus))
            .collect();
        parts.join(":")
    }

    /// `None` if `part` needs a value that is unknown or unsafe.
    fn fill_part(&self, part: &str, gpus: GpuRequest) -> Option<String> {
        let count = gpus.count.to_string();
        let cores = self.cores.map(|cores| cores.to_string());
        let memory = self.memory.map(size);
        let time = self.time.map(units::clock);

        let plain = |value| Self::is_plain_word(value).then_some(value);
        let values = [
            ("{queue}", plain(self.queue)),
            ("{model}", plain(gpus.model)),
            ("{model_resource}", plain(self.model_resource)),
            ("{account}", plain(self.account)),
            ("{node}", plain(self.node)),
            // For a request that takes either a node's name or a number of nodes.
            ("{node_or_1}", plain(self.node).or(Some("1"))),
            ("{reservation}", plain(self.reservation)),
            ("{gpus}", Some(count.as_str())),
            ("{cores}", cores.as_deref()),
            ("{memory}", memory.as_deref()),
            ("{time}", time.as_deref()),
        ];

        let mut filled = part.to_owned();
        for (placeholder, value) in values {
            if filled.contains(placeholder) {
                filled = filled.replace(placeholder, value?);
            }
        }
        Some(filled)
    }
}

/// In the units that every scheduler takes: `32G` or `1500M`.
fn size(bytes: u64) -> String {
    let mebibytes = bytes.div_ceil(1 << 20);

    match mebibytes % 1024 {
        0 => format!("{}G", mebibytes / 1024),
        _ => format!("{mebibytes}M"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpus(model: &str, count: u32) -> GpuRequest<'_> {
        GpuRequest { model, count }
    }

    #[test]
    fn unknown_and_unsafe_values_drop_out() {
        let template = "srun -A {account} --nodelist={node} -p {queue} \
            --gres=gpu:{model}:{gpus} -t {time} --pty bash";
        let offer = Offer {
            queue: "gpu",
            account: "$(id)",
            gpus: vec![gpus("", 2)],
            ..Offer::default()
        };
        assert_eq!(offer.fill(template), "srun -p gpu --gres=gpu:2 --pty bash");

        let offer = Offer {
            gpus: vec![gpus("v100", 2)],
            account: "lab",
            time: Some(HOUR + MINUTE),
            ..offer
        };
        assert_eq!(
            offer.fill(template),
            "srun -A lab -p gpu --gres=gpu:v100:2 -t 1:01:00 --pty bash"
        );
    }

    #[test]
    fn an_unknown_value_takes_no_other_resource_of_its_list_along() {
        let offer = Offer {
            gpus: vec![gpus("", 2)],
            time: Some(HOUR),
            ..Offer::default()
        };

        for (template, line) in [
            (
                "qrsh -l h_vmem={memory},gpu={gpus},h_rt={time}",
                "qrsh -l gpu=2,h_rt=1:00:00",
            ),
            (
                "qsub -I -l nodes=1:gpus={gpus},mem={memory}",
                "qsub -I -l nodes=1:gpus=2",
            ),
            ("qrsh -l h_vmem={memory},hostname={node}", "qrsh"),
        ] {
            assert_eq!(offer.fill(template), line);
        }
    }

    #[test]
    fn the_users_own_options_stay_as_they_are() {
        let template = "srun --mem={memory} --x11 {options} --pty bash";
        assert_eq!(Offer::default().fill(template), "srun --x11 --pty bash");

        let offer = Offer {
            memory: Some(32 << 30),
            options: "-J 'a:  {queue}'",
            ..Offer::default()
        };
        assert_eq!(
            offer.fill(template),
            "srun --mem=32G --x11 -J 'a:  {queue}' --pty bash"
        );
    }

    #[test]
    fn each_of_several_models_is_asked_for() {
        let offer = Offer {
            gpus: vec![gpus("v100", 1), gpus("t4", 2)],
            ..Offer::default()
        };

        for (template, line) in [
            ("--gres=gpu:{model}:{gpus}", "--gres=gpu:v100:1,gpu:t4:2"),
            ("-G {model}:{gpus}", "-G v100:1,t4:2"),
            ("-C {model} --gpus={gpus}", "--gpus=3"),
        ] {
            assert_eq!(offer.fill(template), line);
        }
    }

    #[test]
    fn a_time_limit_is_asked_for_only_if_the_usual_one_does_not_fit() {
        let queue = Queue {
            time_limit: Some(48 * HOUR),
            ..Queue::default()
        };
        let limit = |seconds_left| Offer::time_limit(Some(&queue), seconds_left);

        assert_eq!(limit(None), None);
        assert_eq!(limit(Some(72 * HOUR)), None);
        assert_eq!(limit(Some(30 * HOUR)), Some(LONGEST_TIME));
        assert_eq!(limit(Some(HOUR + 30)), Some(55 * MINUTE));
        assert_eq!(limit(Some(4 * MINUTE)), Some(2 * MINUTE));
        assert_eq!(limit(Some(0)), Some(MINUTE));
    }
}
