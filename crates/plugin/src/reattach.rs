//! Serving a CLI that is told, in `TF_REATTACH_PROVIDERS`, where a running provider listens.

use std::io;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use tokio_util::sync::CancellationToken;

use crate::unix::PrivateSocket;
use crate::{Protocol, Service, grpc};

/// A provider that listens until it is dropped.
pub struct Reattachable {
    socket: Arc<PrivateSocket>,
    accepting: tokio::task::JoinHandle<()>,
}

impl Reattachable {
    /// The CLI connects once per provider instance, so each connection gets a service of its own.
    pub fn listen(new_service: impl Fn() -> Arc<dyn Service> + Send + 'static) -> io::Result<Self> {
        let socket = Arc::new(PrivateSocket::bind()?);
        let listener = socket.clone();
        let accepting = tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok(stream) => tokio::spawn(grpc::serve_connection(stream, new_service(), CancellationToken::new())),
                    Err(error) => return log::error!("cannot accept the CLI's connection: {error}"),
                };
            }
        });
        Ok(Self { socket, accepting })
    }

    /// The value for this provider's address in `TF_REATTACH_PROVIDERS`.
    pub fn entry(&self, protocol: Protocol) -> Json {
        json!({
            "Protocol": "grpc",
            "ProtocolVersion": protocol as u8,
            "Pid": std::process::id(),
            // Keeps the CLI from killing this process when it has finished with the provider.
            "Test": true,
            "Addr": {"Network": "unix", "String": self.socket.path().to_string_lossy()},
        })
    }
}

impl Drop for Reattachable {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}
