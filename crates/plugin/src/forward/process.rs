//! A vendor's plugin as a child process.

use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, TryStreamExt};
use hyper::body::Incoming;
use hyper::client::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};
use tokio::sync::watch;
use tokio::time::timeout;
use tonic::Status;

use crate::grpc::{MAX_MESSAGE_BYTES, Messages, Undecoded};
use crate::launch::COOKIE;
use crate::{Protocol, unix};

/// As long as the CLI waits for a plugin.
const START_TIME: Duration = Duration::from_secs(60);
const REMEMBERED_LINES: usize = 20;

/// Makes the command that starts the vendor's plugin.
pub type Launcher = Arc<dyn Fn() -> Command + Send + Sync>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct VendorError(pub(super) String);

/// It is killed when this is dropped.
pub struct Vendor {
    pub protocol: Protocol,
    connection: Connection,
    last_words: LastWords,
    _child: Child,
    _socket_directory: TempDir,
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Vendor {
    pub async fn start(launcher: &Launcher) -> Result<Self, VendorError> {
        let cannot_start = |error: std::io::Error| VendorError(format!("It cannot be started: {error}"));
        let socket_directory = unix::socket_directory().map_err(cannot_start)?;
        let mut command = launcher();
        // Without a client certificate it serves plaintext, on a socket that only this user can reach.
        command.env(COOKIE.0, COOKIE.1).env("PLUGIN_PROTOCOL_VERSIONS", "5,6").env_remove("PLUGIN_CLIENT_CERT");
        command.env("PLUGIN_UNIX_SOCKET_DIR", socket_directory.path()).env_remove("TF_REATTACH_PROVIDERS");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().map_err(cannot_start)?;
        let last_words = LastWords::listen(child.stderr.take());
        let (protocol, connection) =
            match timeout(START_TIME, shake_hands(&mut child)).await.unwrap_or_else(|late| Err(late.into())) {
                Ok(connected) => connected,
                Err(error) => return Err(last_words.explain(format!("It did not start: {error}")).await),
            };
        let vendor = Self { protocol, connection, last_words, _child: child, _socket_directory: socket_directory };
        // What a plugin prints goes into this stream, and it blocks once nobody has read enough of it.
        let printed = vendor.connection.clone().call("/plugin.GRPCStdio/StreamStdio".into(), Bytes::new());
        tokio::spawn(async { printed.await.ok()?.try_for_each(|_| async { Ok(()) }).await.ok() });
        Ok(vendor)
    }

    pub async fn call(&self, path: &str, request: Bytes) -> Result<Messages, Status> {
        self.connection.clone().call(path.to_owned(), request).await
    }

    /// A call with one reply, by its name in protocol 6.
    pub async fn ask(&self, method: &str, request: Bytes) -> Result<Bytes, Status> {
        let replies: Vec<_> = self.call(&self.protocol.path(method), request).await?.try_collect().await?;
        replies.into_iter().next().ok_or_else(|| Status::internal("no reply"))
    }

    /// A failed call in words, with what the plugin last printed if it has died.
    pub async fn explain(&self, status: &Status) -> VendorError {
        self.last_words.explain(format!("The call failed: {}", status.message())).await
    }
}

async fn shake_hands(child: &mut Child) -> Result<(Protocol, Connection), Failure> {
    let mut lines = BufReader::new(child.stdout.take().ok_or("it has no output")?).lines();
    let line = lines.next_line().await?.ok_or("it ended without a handshake")?;
    // Closing its output would kill it at its next write.
    tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
    let ["1", version, "unix", socket, "grpc", ..] = line.split('|').collect::<Vec<_>>()[..] else {
        return Err(format!("its handshake is {line:?}").into());
    };
    let protocol = version.parse().ok().and_then(Protocol::from_number).ok_or("it speaks neither protocol 5 nor 6")?;
    let (sender, connection) =
        http2::handshake(TokioExecutor::new(), TokioIo::new(unix::connect(socket).await?)).await?;
    tokio::spawn(connection);
    Ok((protocol, Connection(sender)))
}

#[derive(Clone)]
struct Connection(http2::SendRequest<tonic::body::Body>);

impl Connection {
    async fn call(self, path: String, request: Bytes) -> Result<Messages, Status> {
        let origin = http::Uri::from_static("http://localhost");
        let mut client = tonic::client::Grpc::with_origin(self, origin).max_decoding_message_size(MAX_MESSAGE_BYTES);
        client.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
        let path = path.try_into().map_err(|_| Status::invalid_argument("the call's path is malformed"))?;
        Ok(client.server_streaming(tonic::Request::new(request), path, Undecoded).await?.into_inner().boxed())
    }
}

impl tower_service::Service<http::Request<tonic::body::Body>> for Connection {
    type Response = http::Response<Incoming>;
    type Error = hyper::Error;
    type Future = BoxFuture<'static, hyper::Result<Self::Response>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<hyper::Result<()>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: http::Request<tonic::body::Body>) -> Self::Future {
        Box::pin(self.0.send_request(request))
    }
}

/// The start of a plugin's panic, or else its first line that is not a routine log.
struct LastWords {
    lines: Arc<Mutex<Vec<String>>>,
    /// Closes when the plugin's standard error does.
    is_open: watch::Receiver<()>,
}

impl LastWords {
    fn listen(stderr: Option<ChildStderr>) -> Self {
        let (open, is_open) = watch::channel(());
        let lines = Arc::<Mutex<Vec<String>>>::default();
        let remembered = lines.clone();
        tokio::spawn(async move {
            let (_open, mut stream, mut has_panicked) = (open, BufReader::new(stderr?).split(b'\n'), false);
            while let Some(line) = stream.next_segment().await.ok()? {
                let line = String::from_utf8_lossy(&line).into_owned();
                log::debug!("the vendor's provider: {line}");
                let mut lines = remembered.lock().unwrap_or_else(PoisonError::into_inner);
                if !has_panicked && (line.starts_with("panic:") || line.starts_with("fatal error:")) {
                    has_panicked = true;
                    lines.clear();
                }
                // Its logs can hold credentials. They are JSON, or start with a date or a level.
                let is_log = line.starts_with(['{', '[']) || line.starts_with(|first: char| first.is_ascii_digit());
                if lines.len() < REMEMBERED_LINES && (has_panicked || !is_log && lines.is_empty()) {
                    lines.push(line);
                }
            }
            Some(())
        });
        Self { lines, is_open }
    }

    async fn explain(&self, what: String) -> VendorError {
        if timeout(Duration::from_secs(1), self.is_open.clone().changed()).await.is_err() {
            return VendorError(what);
        }
        let lines = self.lines.lock().unwrap_or_else(PoisonError::into_inner);
        VendorError(
            lines.iter().fold(format!("{what}\nThe process has ended."), |text, line| format!("{text}\n  {line}")),
        )
    }
}
