//! gRPC over one connection, with the messages left as bytes.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use async_trait::async_trait;
use bytes::{Buf, BufMut, Bytes};
use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream, StreamExt};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};

/// The CLI's own limit. One request carries a value up to three times, so tonic's 4 MiB is too little.
pub(crate) const MAX_MESSAGE_BYTES: usize = i32::MAX as usize;

/// The messages of a reply. On the wire, a plain reply is a stream of one.
pub type Messages = BoxStream<'static, Result<Bytes, Status>>;

pub(crate) fn messages(encoded: impl IntoIterator<Item = Vec<u8>, IntoIter: Send + 'static>) -> Messages {
    stream::iter(encoded).map(|message| Ok(message.into())).boxed()
}

#[async_trait]
pub trait Service: Send + Sync + 'static {
    /// Answers the call at `path`, such as `/tfplugin6.Provider/ReadResource`.
    async fn call(&self, path: &str, request: Bytes) -> Result<Messages, Status>;

    /// The CLI has gone, so nobody will read the replies that are outstanding.
    fn disconnected(&self);
}

/// A service that fails every call with this reason.
pub fn refusing(reason: String) -> Arc<dyn Service> {
    Arc::new(Refusing(reason))
}

struct Refusing(String);

#[async_trait]
impl Service for Refusing {
    async fn call(&self, _: &str, _: Bytes) -> Result<Messages, Status> {
        Err(Status::failed_precondition(&self.0))
    }

    fn disconnected(&self) {}
}

/// Serves until the CLI closes the connection. `shutdown` is cancelled when the CLI asks the plugin to exit.
pub async fn serve_connection(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    service: Arc<dyn Service>,
    shutdown: CancellationToken,
) {
    let handler = hyper::service::service_fn(|request: http::Request<Incoming>| {
        let call = Call { path: request.uri().path().to_owned(), service: service.clone() };
        let shutdown = shutdown.clone();
        async move {
            if call.path == "/plugin.GRPCController/Shutdown" {
                shutdown.cancel();
            }
            // The other services of the CLI's plugin library stream, so their requests must not be awaited.
            if call.path.starts_with("/plugin.") {
                return Ok::<_, Infallible>(Status::unimplemented("").into_http());
            }
            let mut grpc = tonic::server::Grpc::new(Undecoded).max_decoding_message_size(MAX_MESSAGE_BYTES);
            Ok(grpc.server_streaming(call, request).await)
        }
    });
    let mut server = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
    // The CLI's `-parallelism` is the limit, and a stop must never queue behind the calls that it ends.
    server.max_concurrent_streams(None);
    if let Err(error) = server.serve_connection(TokioIo::new(stream), handler).await {
        log::debug!("the connection to the CLI ended: {error}");
    }
    service.disconnected();
}

struct Call {
    path: String,
    service: Arc<dyn Service>,
}

impl tower_service::Service<tonic::Request<Bytes>> for Call {
    type Response = tonic::Response<Messages>;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Self::Response, Status>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: tonic::Request<Bytes>) -> Self::Future {
        let (path, service) = (self.path.clone(), self.service.clone());
        Box::pin(async move { service.call(&path, request.into_inner()).await.map(tonic::Response::new) })
    }
}

pub(crate) struct Undecoded;

impl Codec for Undecoded {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Undecoded {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(message);
        Ok(())
    }
}

impl Decoder for Undecoded {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
