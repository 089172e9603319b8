//! Why a job waits, whatever its scheduler calls that.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WaitReason {
    Resources,
    Priority,
    Dependency,
    DependencyFailed,
    /// It waits for a job that can never start.
    DependencyStuck,
    HeldByUser,
    HeldByAdmin,
    /// Held, and the listing does not say by whom.
    Held,
    ArrayLimit,
    Limit,
    BeginTime,
    NodesUnavailable,
    /// Its queue allows, or now has, fewer nodes than it asks for.
    NodeLimit,
    Reservation,
    QueueClosed,
    NeverFits,
    Credits,
    /// The scheduler has set it aside by a policy of the site.
    Blocked,
    Error,
}

impl WaitReason {
    /// Whether the job would start if its turn came.
    pub fn is_competition(self) -> bool {
        matches!(
            self,
            Self::Resources | Self::Priority | Self::NodesUnavailable
        )
    }

    /// Whether it waits for ever unless someone changes it.
    pub fn is_hopeless(self) -> bool {
        matches!(
            self,
            Self::DependencyFailed | Self::DependencyStuck | Self::NeverFits
        )
    }

    pub(super) fn is_hold(self) -> bool {
        matches!(self, Self::Held | Self::HeldByUser | Self::HeldByAdmin)
    }

    /// What it means and what to do about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Resources => {
                "What it asks for is in use. A shorter time limit or a smaller request may start \
                 sooner."
            }
            Self::Priority => {
                "Jobs of higher priority come first. A shorter time limit may let it fill a gap."
            }
            Self::Dependency => {
                "It starts once the jobs that it depends on allow. Nothing needs doing."
            }
            Self::DependencyFailed => {
                "A job that it depends on did not end as required, so it will never start. \
                 Cancel it and submit it again."
            }
            Self::DependencyStuck => {
                "A job that it depends on can never start, so neither can this one. Cancel both \
                 and submit them again."
            }
            Self::HeldByUser => "Its owner holds it. Release it to let it run.",
            Self::HeldByAdmin => {
                "An administrator or the system holds it, and its owner cannot release it. Ask \
                 the site's support."
            }
            Self::Held => {
                "It is on hold. Release it; if it stays held, the hold is an administrator's."
            }
            Self::ArrayLimit => {
                "The array already runs as many tasks as it may. Another starts when one ends."
            }
            Self::Limit => {
                "It has met a limit of the site. It starts when other jobs under that limit end; \
                 if it alone is over the limit, submit a smaller one."
            }
            Self::BeginTime => "It was told not to start before a set time. Nothing needs doing.",
            Self::NodesUnavailable => {
                "Nodes that it needs are taken, down, drained or reserved. Before maintenance, a \
                 shorter time limit may fit."
            }
            Self::NodeLimit => {
                "Its queue does not allow that number of nodes, or too many of them are down or \
                 drained. If they are, it starts when they return."
            }
            Self::Reservation => "Its reservation has not begun, or is full.",
            Self::QueueClosed => "Its queue starts no jobs now. Wait, or submit to another queue.",
            Self::NeverFits => {
                "Its queue can never give what it asks for. Cancel it and submit a smaller request."
            }
            Self::Credits => "Its account has too few credits. Top it up, or lower the time limit.",
            Self::Blocked => {
                "The scheduler has set it aside by a rule of the site, and does not try to start \
                 it now."
            }
            Self::Error => "It failed to start. Mend the cause, then clear the error.",
        }
    }
}
