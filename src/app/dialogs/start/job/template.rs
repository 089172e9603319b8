//! Which line an interactive job is made from, and which of the form's fields that has room for.

use crate::{app::messages::Remark, model::Field, poll::Snapshot, source::SchedulerInfo};

pub struct Template<'a> {
    pub text: &'a str,
    origin: Origin,
    /// The line to go by if the user asks for GPUs. `None` if the scheduler counts none there.
    with_gpus: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Config,
    /// With the scheduler's name.
    BuiltIn(&'static str),
    /// The same, in place of the config's, which submits a batch job.
    Substitute(&'static str),
}

impl<'a> Template<'a> {
    pub fn choose(
        host: &'a Snapshot,
        scheduler: &'a SchedulerInfo,
        gpus: u32,
        are_counted: bool,
    ) -> Self {
        let built_in = &scheduler.interactive;
        let configured = host.host.gpu_template.as_deref();
        let usable = configured.filter(|line| !built_in.tools.is_batch(line));

        let for_gpus = match usable {
            Some(line) => line,
            None if are_counted => &built_in.gpu_template,
            None => &built_in.plain_template,
        };
        let (text, origin) = match (usable, configured) {
            _ if gpus == 0 => (&*built_in.plain_template, Origin::BuiltIn(scheduler.name)),
            (Some(_), _) => (for_gpus, Origin::Config),
            (None, Some(_)) => (for_gpus, Origin::Substitute(scheduler.name)),
            (None, None) => (for_gpus, Origin::BuiltIn(scheduler.name)),
        };

        Self {
            text,
            origin,
            with_gpus: are_counted.then_some(for_gpus),
        }
    }

    pub fn why_fixed(&self, field: Field) -> Option<String> {
        let placeholder = match field {
            Field::Gpus => return self.why_gpus_are_fixed(),
            Field::Cpus => "{cores}".to_owned(),
            _ => format!("{{{}}}", field.name()),
        };
        if self.text.contains(&placeholder) {
            return None;
        }

        Some(match self.origin {
            Origin::Config => format!("your gpu_template has no {placeholder}"),
            Origin::BuiltIn(scheduler) | Origin::Substitute(scheduler) => {
                format!("on {scheduler}, each site has its own option. Use Options")
            }
        })
    }

    /// The count chooses the line, so it can be set while the line at hand has no place for it.
    fn why_gpus_are_fixed(&self) -> Option<String> {
        match self.with_gpus {
            None => Some("the scheduler does not count this node's GPUs".to_owned()),
            Some(line) if self.origin == Origin::Config && !line.contains("{gpus}") => {
                Some("your gpu_template has no {gpus}".to_owned())
            }
            Some(_) => None,
        }
    }

    pub fn note(&self) -> Option<Remark> {
        matches!(self.origin, Origin::Substitute(_)).then(|| {
            Remark::warning(
                "Your gpu_template submits a batch job, so it is not used here. Add what your \
                 site needs under Options.",
            )
        })
    }
}
