//! What one queue could ever give a job.

use super::hardware::Hardware;
use crate::model::{Field, JobRequest, Objection, Queue, text, values};

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct QueueLimits {
    /// It has no name if it stands for the whole cluster.
    pub queue: Queue,
    pub hardware: Hardware,
    /// The memory of its nodes may be no bound on a request.
    pub overcommits_memory: bool,
}

/// A request, as it is held against queues.
#[derive(Clone, Copy)]
pub(super) struct Want<'a> {
    pub request: &'a JobRequest,
    /// The model to count, which is empty for any. `None` if the scheduler counts no GPUs.
    pub gpu_model: Option<&'a str>,
}

/// A reason why a job could never start.
pub(super) struct Obstacle {
    /// Those that together cause it, apart from the queue. The likeliest to mend comes first.
    pub fields: &'static [Field],
    pub reason: String,
    /// Otherwise the site may run the job all the same, and the user is only warned.
    pub is_certain: bool,
}

impl Obstacle {
    /// The objection to a change of the fields that `is_changed` accepts, if they bear on it.
    pub fn objection(&self, is_changed: impl Fn(Field) -> bool) -> Option<Objection> {
        if !self.is_certain {
            return None;
        }

        let mut fields = self.fields.iter().copied().chain([Field::Queue]);
        let changed = fields.find(|&field| is_changed(field))?;

        Some(Objection::to(changed, &self.reason))
    }
}

impl QueueLimits {
    /// The highest value of `field`, in its own unit. `None` if that is unlimited or unknown.
    pub fn most(&self, field: Field, want: Want) -> Option<u64> {
        let nodes = want.request.nodes;

        match field {
            Field::Time => self.queue.time_limit,
            Field::Memory => self.hardware.most_memory(),
            Field::Cpus => self.hardware.most_cpus(nodes),
            Field::Gpus => {
                let present = want
                    .gpu_model
                    .and_then(|model| self.hardware.most_gpus(nodes, model));
                let allowed = self.queue.gpu_limit.map(u64::from);
                present.into_iter().chain(allowed).min()
            }
            _ => None,
        }
    }

    pub fn obstacles(&self, want: Want) -> Vec<Obstacle> {
        let too_large = [
            self.excess_of_memory(want),
            self.excess_of_cpus(want),
            self.excess_of_gpus(want),
        ];
        let mut obstacles: Vec<_> = too_large.into_iter().flatten().collect();
        if obstacles.is_empty() {
            obstacles.extend(self.misfit(want));
        }

        obstacles.extend(self.wrong_time(want));
        obstacles.extend(self.wrong_account(want));
        obstacles
    }

    fn name(&self) -> String {
        match self.queue.name.as_str() {
            "" => "the cluster".to_owned(),
            name => format!("queue {name}"),
        }
    }

    /// The most of `field`, if `wanted` is over it.
    fn exceeded(&self, field: Field, wanted: Option<u64>, want: Want) -> Option<u64> {
        self.most(field, want).filter(|&most| wanted > Some(most))
    }

    fn wrong_time(&self, want: Want) -> Option<Obstacle> {
        let time = want.request.resources.time?;
        let name = self.name();
        let may_be_exempt = self.queue.has_time_exemption;

        let reason = match (self.queue.time_limit, self.queue.min_time_limit) {
            (Some(most), _) if time > most && may_be_exempt => format!(
                "{name} allows at most {}, unless its QoS lifts that",
                values::time(most)
            ),
            (Some(most), _) if time > most => {
                format!("{name} allows at most {}", values::time(most))
            }
            // A routing queue may have another destination for a shorter job.
            (_, Some(least)) if time < least && self.queue.routed_from.is_empty() => {
                format!("{name} needs at least {}", values::time(least))
            }
            _ => return None,
        };
        Some(Obstacle {
            fields: &[Field::Time],
            reason,
            is_certain: !may_be_exempt,
        })
    }

    fn wrong_account(&self, want: Want) -> Option<Obstacle> {
        let account = want.request.resources.account.as_ref()?;
        let allowed = &self.queue.my_accounts;
        if allowed.is_empty() || allowed.iter().any(|own| own.eq_ignore_ascii_case(account)) {
            return None;
        }

        Some(Obstacle {
            fields: &[Field::Account],
            reason: format!(
                "of your accounts, {} takes only {}",
                self.name(),
                allowed.join(", ")
            ),
            is_certain: true,
        })
    }

    fn excess_of_memory(&self, want: Want) -> Option<Obstacle> {
        let most = self.exceeded(Field::Memory, want.request.resources.memory, want)?;
        let size = values::memory(most - most % values::MIB);

        Some(Obstacle {
            fields: &[Field::Memory],
            reason: format!("the largest node of {} has {size} of memory", self.name()),
            is_certain: !self.overcommits_memory && self.hardware.is_all_memory_known(),
        })
    }

    fn excess_of_cpus(&self, want: Want) -> Option<Obstacle> {
        let wanted = want.request.resources.cpus.map(u64::from);
        let most = self.exceeded(Field::Cpus, wanted, want)?;

        Some(Obstacle {
            fields: &[Field::Cpus],
            reason: self.gives_at_most(most, "CPU", want),
            is_certain: true,
        })
    }

    fn excess_of_gpus(&self, want: Want) -> Option<Obstacle> {
        let wanted = want.request.resources.gpus.map(u64::from);
        let most = self.exceeded(Field::Gpus, wanted, want)?;
        let noun = format!("{} GPU", want.gpu_model.unwrap_or_default());

        Some(Obstacle {
            fields: &[Field::Gpus],
            reason: self.gives_at_most(most, noun.trim_start(), want),
            is_certain: true,
        })
    }

    fn gives_at_most(&self, most: u64, noun: &str, want: Want) -> String {
        let name = self.name();
        let amount = text::count(most, noun);

        match want.request.nodes {
            _ if most == 0 => format!("{name} has no {noun}s"),
            Some(nodes) => format!(
                "{name} gives at most {amount} on {}",
                text::count(nodes, "node")
            ),
            None => format!("{name} gives at most {amount}"),
        }
    }

    /// Each amount is on some node, but they are not on the same ones.
    fn misfit(&self, want: Want) -> Option<Obstacle> {
        if self.hardware.is_empty() {
            return None;
        }

        let suited = Self {
            hardware: self.hardware.suited_to(want.request, want.gpu_model),
            ..Self::default()
        };
        let fits = !suited.hardware.is_empty()
            && suited.excess_of_cpus(want).is_none()
            && suited.excess_of_gpus(want).is_none();

        (!fits).then(|| Obstacle {
            fields: &[Field::Memory, Field::Cpus, Field::Gpus],
            reason: format!(
                "no node of {} has that memory together with those CPUs and GPUs",
                self.name()
            ),
            is_certain: !self.overcommits_memory,
        })
    }
}
