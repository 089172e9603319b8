//! The columns of the job table.

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Column {
    Host,
    Id,
    Name,
    User,
    Account,
    Queue,
    State,
    Time,
    Limit,
    Cpus,
    Memory,
    Gpu,
    Priority,
    Submitted,
    Cost,
    Where,
}

impl Column {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
