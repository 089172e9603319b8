//! Looks for a second scheduler on a host whose first does not answer.

use super::{
    Site,
    scheduler::{
        KINDS,
        version::{Version, VersionCommand},
    },
};
use crate::model::Text;

impl Site {
    /// The schedulers whose tools are on the host besides the one in use, each with its version.
    /// Sites leave the clients of an old scheduler installed, and those may be found first.
    pub async fn other_schedulers(&self) -> Vec<(&'static str, Text)> {
        let Some(login) = &self.login else {
            return Vec::new();
        };
        let in_use = self.about.scheduler.as_ref().map(|info| info.kind);

        let mut commands = Vec::new();
        for &kind in KINDS {
            let command = VersionCommand::of(kind);
            if Some(kind.name()) != in_use && !commands.contains(&command) {
                commands.push(command);
            }
        }

        let mut others = Vec::new();
        for command in commands {
            if let Version::Known(kind, version) = command.run(&login.shell).await
                && Some(kind.name()) != in_use
            {
                others.push((kind.name(), version));
            }
        }
        others
    }
}
