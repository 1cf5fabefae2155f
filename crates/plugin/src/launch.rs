//! Running as a plugin that the CLI started.

use std::env;
use std::io::{self, Write};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use crate::unix::{self, PrivateSocket, Signals};
use crate::{Service, grpc, tls};

pub(crate) const COOKIE: (&str, &str) =
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("cannot set up TLS with the certificate in PLUGIN_CLIENT_CERT")]
    Tls(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("cannot listen for the CLI")]
    Listen(#[from] io::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The CLI asked the plugin to exit, and carries on.
    Dismissed,
    /// The CLI went without a word.
    Abandoned,
}

pub fn started_by_cli() -> bool {
    env::var(COOKIE.0).is_ok_and(|cookie| cookie == COOKIE.1)
}

/// Shakes hands on standard output, then serves until the CLI asks for an exit or dies.
pub async fn launch(service: Arc<dyn Service>) -> Result<Ending, LaunchError> {
    // Ctrl-C reaches the whole process group. Dying of it would lose the object being created; the CLI sends a stop.
    let _outlived = Signals::catch()?;
    let orphaned = unix::parent_exit();
    let client = env::var("PLUGIN_CLIENT_CERT").ok().filter(|pem| !pem.is_empty());
    let (acceptor, certificate) = client.as_deref().map(tls::acceptor).transpose().map_err(LaunchError::Tls)?.unzip();
    let socket = PrivateSocket::bind()?;
    let certificate = certificate.map(|der| STANDARD_NO_PAD.encode(der)).unwrap_or_default();
    writeln!(io::stdout(), "1|6|unix|{}|grpc|{certificate}", socket.path().display())?;

    let (dismissed, closed) = (CancellationToken::new(), CancellationToken::new());
    tokio::select! {
        biased;
        () = dismissed.cancelled() => Ok(Ending::Dismissed),
        () = closed.cancelled() => Ok(Ending::Abandoned),
        () = orphaned => Ok(Ending::Abandoned),
        error = accept(&socket, acceptor, service, &dismissed, &closed) => Err(error.into()),
    }
}

async fn accept(
    socket: &PrivateSocket,
    acceptor: Option<TlsAcceptor>,
    service: Arc<dyn Service>,
    dismissed: &CancellationToken,
    closed: &CancellationToken,
) -> io::Error {
    loop {
        let stream = match socket.accept().await {
            Ok(stream) => stream,
            Err(error) => return error,
        };
        let (acceptor, service, dismissed, closed) =
            (acceptor.clone(), service.clone(), dismissed.clone(), closed.clone());
        tokio::spawn(async move {
            match acceptor {
                None => grpc::serve_connection(stream, service, dismissed).await,
                Some(acceptor) => match acceptor.accept(stream).await {
                    Ok(stream) => grpc::serve_connection(stream, service, dismissed).await,
                    Err(error) => return log::error!("refused a connection: {error}"),
                },
            }
            closed.cancel();
        });
    }
}
