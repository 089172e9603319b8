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
}
