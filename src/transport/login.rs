//! An open shell on a host, with the way that led to it.

use super::{Route, Shell, shell::WeakShell};

#[derive(Clone)]
pub struct Login {
    pub shell: Shell,
    pub route: Route,
    /// The entry of the host's `ssh` list that answered.
    pub destination: String,
}

/// A [`Login`] that does not keep its shell open.
pub struct WeakLogin {
    shell: WeakShell,
    route: Route,
    destination: String,
}

impl Login {
    pub fn downgrade(&self) -> WeakLogin {
        WeakLogin {
            shell: self.shell.downgrade(),
            route: self.route.clone(),
            destination: self.destination.clone(),
        }
    }
}

impl WeakLogin {
    /// `None` once the shell has ended.
    pub fn upgrade(&self) -> Option<Login> {
        Some(Login {
            shell: self.shell.upgrade()?,
            route: self.route.clone(),
            destination: self.destination.clone(),
        })
    }
}
