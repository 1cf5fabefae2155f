//! Serving a CLI that is told, in `TF_REATTACH_PROVIDERS`, where a running provider listens.

use std::io;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde_json::{Value as Json, json};
use tokio_util::sync::CancellationToken;
use tonic::Status;

use crate::unix::{self, PrivateSocket};
use crate::{Messages, Protocol, Service, grpc};

/// A provider that listens until it is dropped.
pub struct Reattachable {
    socket: Arc<PrivateSocket>,
    accepting: tokio::task::JoinHandle<()>,
}

impl Reattachable {
    /// The CLI connects once per provider instance, so each connection gets a service of its own. `new_service` is
    /// given the id of the process that has connected, where the system tells.
    pub fn listen<F>(new_service: impl Fn(Option<u32>) -> F + Send + 'static) -> io::Result<Self>
    where
        F: Future<Output = Arc<dyn Service>> + Send + 'static,
    {
        let socket = Arc::new(PrivateSocket::bind()?);
        let listener = socket.clone();
        let accepting = tokio::spawn(async move {
            loop {
                let stream = match listener.accept().await {
                    Ok(stream) => stream,
                    Err(error) => return log::error!("cannot accept the CLI's connection: {error}"),
                };
                let service = Arc::new(Awaited::new(new_service(unix::peer(&stream))));
                tokio::spawn(grpc::serve_connection(stream, service, CancellationToken::new()));
            }
        });
        Ok(Self { socket, accepting })
    }

    /// The value for this provider's address in `TF_REATTACH_PROVIDERS`.
    pub fn entry(&self, protocol: Protocol) -> Json {
        entry(protocol, &self.socket.path().to_string_lossy())
    }

    /// An entry at which nothing listens.
    pub fn absent_entry() -> Json {
        entry(Protocol::V6, "/dev/null")
    }
}

fn entry(protocol: Protocol, socket: &str) -> Json {
    json!({
        "Protocol": "grpc",
        "ProtocolVersion": protocol as u8,
        "Pid": std::process::id(),
        // Keeps the CLI from killing this process when it has finished with the provider.
        "Test": true,
        "Addr": {"Network": "unix", "String": socket},
    })
}

impl Drop for Reattachable {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

/// A service that is still being prepared. The CLI gives a connection twenty seconds to open, but a call any time.
struct Awaited(Shared<BoxFuture<'static, Arc<dyn Service>>>);

impl Awaited {
    fn new(service: impl Future<Output = Arc<dyn Service>> + Send + 'static) -> Self {
        Self(service.boxed().shared())
    }
}

#[async_trait]
impl Service for Awaited {
    async fn call(&self, path: &str, request: Bytes) -> Result<Messages, Status> {
        self.0.clone().await.call(path, request).await
    }

    fn disconnected(&self) {
        if let Some(service) = self.0.peek() {
            service.disconnected();
        }
    }
}
