//! Ends hpctop's masters when their link is dead, so that a new login can take their place.
//!
//! Such a master still answers on its socket, and ssh's own keepalives take minutes to end it.

use super::{
    master, sockets,
    ssh_config::{self, MAX_GATEWAYS, Proxy},
};
use futures_util::future::join_all;
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

/// The link has been silent for much longer than this by the time it is asked.
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

/// A master of hpctop's, and the way to it.
pub struct OwnLink {
    pub socket: PathBuf,
    pub proxy: Proxy,
    pub config: Option<PathBuf>,
}

impl OwnLink {
    /// For when a channel has gone silent. The fault may be the shell's alone, or lie behind a
    /// gateway, so each master on the way is spared if its server answers.
    pub async fn end_silent_masters(self) {
        let mut masters = self.gateway_sockets().await;
        masters.push(self.socket);

        join_all(masters.iter().map(|socket| end_if_silent(socket))).await;
    }

    /// Where hpctop's masters at the gateways would be. The user's own are never among them.
    async fn gateway_sockets(&self) -> Vec<PathBuf> {
        let mut gateways = Vec::new();
        let mut proxy = self.proxy.clone();

        while let Proxy::Gateway(hop) = &proxy
            && gateways.len() < MAX_GATEWAYS
            && let Ok(resolved) = ssh_config::resolve(self.config.as_deref(), hop).await
        {
            gateways.push(self.socket.with_file_name(sockets::shared_name(&resolved)));
            proxy = resolved.proxy;
        }
        gateways
    }
}

/// Asks the server for a session that does nothing. A refusal is an answer too.
async fn end_if_silent(socket: &Path) {
    let session = openssh::Session::resume_mux(socket.into(), None);
    let mut probe = session.raw_command("exit");
    probe
        .stdin(openssh::Stdio::null())
        .stdout(openssh::Stdio::null())
        .stderr(openssh::Stdio::null());

    let is_silent = tokio::time::timeout(PROBE_TIMEOUT, probe.spawn())
        .await
        .is_err();
    if is_silent {
        tracing::debug!(?socket, "dead link");
        master::end(socket).await;
    }
}
