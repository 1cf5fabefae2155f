//! The listeners: one port for the control API, and one for each platform.

use std::fs::File;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use crate::authority::{Authority, CERTIFICATE_FILE};
use crate::control::{Outcome, Session};
use crate::exchange::{Reply, Request};
use crate::simulator::Site;
use crate::store::Store;
use crate::vault::Vault;
use crate::{Control, Error, SIMULATORS, Settings, control_api};

const SESSION_FILE: &str = "session.json";
const ENVIRONMENT_FILE: &str = "environment.json";
const MAX_BODY_BYTES: usize = 16 << 20;
/// The first byte of a TLS handshake, with which no HTTP request starts.
const TLS_HANDSHAKE: u8 = 0x16;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// For a directory that has none saved.
    pub settings: Settings,
    /// The control API's port, which the platforms' ports follow. Without it, any free ports.
    pub port: Option<u16>,
}

/// A running sandbox, with a thread of its own. It stops when it is dropped.
pub struct Sandbox {
    control: Arc<Control>,
    environment: Vec<(&'static str, String)>,
    addresses: Vec<(&'static str, String)>,
    runtime: Option<Runtime>,
    vault: Vault,
    _lock: File,
}

impl Sandbox {
    /// Keeps its objects and credentials in `directory`, which must exist.
    pub fn start(directory: &Path, options: Options) -> Result<Self, Error> {
        let directory = std::path::absolute(directory).map_err(Error::file(directory))?;
        let lock = lock(&directory)?;
        let vault = Vault::open(&directory)?;
        let authority = Arc::new(Authority::open(&vault)?);
        let bind = |offset: usize| {
            let port = options.port.map_or(0, |first| first.saturating_add(offset as u16));
            let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?.to_string(), listener))
        };
        let listeners = (0..=SIMULATORS.len()).map(bind).collect::<Result<Vec<_>, _>>().map_err(Error::Listen)?;
        let (addresses, listeners): (Vec<_>, Vec<_>) = listeners.into_iter().unzip();
        let construct = |(new, address): (&crate::simulator::Constructor, &String)| {
            new(&Site { address, vault: &vault, authority: &authority })
        };
        let simulators = SIMULATORS.iter().zip(&addresses[1..]).map(construct).collect::<Result<Vec<_>, _>>()?;

        let token = vault.secret("control");
        let mut environment = vec![
            ("FLOTILLA_SANDBOX_URL", format!("http://{}", addresses[0])),
            ("FLOTILLA_SANDBOX_TOKEN", token.clone()),
            ("FLOTILLA_SANDBOX_CA", vault.path(CERTIFICATE_FILE).display().to_string()),
        ];
        environment.extend(simulators.iter().flat_map(|simulator| simulator.environment()));
        let addresses = simulators.iter().map(|simulator| simulator.platform()).zip(addresses[1..].to_vec()).collect();
        vault.write(ENVIRONMENT_FILE, &json!(environment).to_string())?;
        let saved = std::fs::read(vault.path(SESSION_FILE)).ok().and_then(|saved| serde_json::from_slice(&saved).ok());
        let session = saved.unwrap_or_else(|| Session::new(options.settings));
        let control = Arc::new(Control::new(simulators, Store::open(&vault)?, session));

        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .map_err(Error::Listen)?;
        let tls = authority.acceptor()?;
        for (index, listener) in listeners.into_iter().enumerate() {
            let port = Port {
                control: control.clone(),
                simulator: index.checked_sub(1),
                token: token.clone(),
                tls: tls.clone(),
            };
            let _in_runtime = runtime.enter();
            runtime.spawn(Arc::new(port).accept(TcpListener::from_std(listener).map_err(Error::Listen)?));
        }
        Ok(Self { control, environment, addresses, runtime: Some(runtime), vault, _lock: lock })
    }

    /// The variables of the sandbox that another process has running in this directory.
    pub fn environment_of_running(directory: &Path) -> Option<Vec<(String, String)>> {
        lock(directory).err().filter(|error| matches!(error, Error::InUse(_)))?;
        serde_json::from_slice(&std::fs::read(directory.join(ENVIRONMENT_FILE)).ok()?).ok()
    }

    pub fn control(&self) -> &Control {
        &self.control
    }

    /// The variables that aim clients at this sandbox.
    pub fn environment(&self) -> &[(&'static str, String)] {
        &self.environment
    }

    /// Each platform with its `127.0.0.1:<port>`.
    pub fn addresses(&self) -> &[(&'static str, String)] {
        &self.addresses
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // The objects are safe already, and the directory may be gone.
        let _ = self.vault.write(SESSION_FILE, &json!(self.control.session()).to_string());
        // An ordinary drop would block, which is not allowed inside another runtime.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

fn lock(directory: &Path) -> Result<File, Error> {
    let path = directory.join("lock");
    let lock = File::create(&path).map_err(Error::file(&path))?;
    lock.try_lock().map_err(|_| Error::InUse(PathBuf::from(directory)))?;
    Ok(lock)
}

struct Port {
    control: Arc<Control>,
    /// `None` for the control API.
    simulator: Option<usize>,
    token: String,
    tls: TlsAcceptor,
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Port {
    async fn accept(self: Arc<Self>, listener: TcpListener) {
        loop {
            match listener.accept().await {
                // A connection that fails is the client's to report.
                Ok((stream, _)) => drop(tokio::spawn(self.clone().connect(stream))),
                // Out of file descriptors, most likely, until some connections have closed.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }

    async fn connect(self: Arc<Self>, stream: TcpStream) -> Result<(), Failure> {
        stream.set_nodelay(true)?;
        let mut first = [0];
        stream.peek(&mut first).await?;
        if first != [TLS_HANDSHAKE] {
            return self.serve(stream, false).await;
        }
        let stream = self.tls.accept(stream).await?;
        let has_client_certificate = stream.get_ref().1.peer_certificates().is_some();
        self.serve(stream, has_client_certificate).await
    }

    async fn serve(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        has_client_certificate: bool,
    ) -> Result<(), Failure> {
        let service = hyper::service::service_fn(|request| self.respond(request, has_client_certificate));
        Ok(hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
    }

    /// An error closes the connection without a reply.
    async fn respond(
        &self,
        request: http::Request<Incoming>,
        has_client_certificate: bool,
    ) -> Result<http::Response<Full<Bytes>>, Failure> {
        let (head, body) = request.into_parts();
        let request =
            Request::new(head, Limited::new(body, MAX_BODY_BYTES).collect().await?.to_bytes(), has_client_certificate);
        let Reply { status, headers, body } = match self.simulator.and_then(|index| self.control.simulators.get(index))
        {
            None => control_api::answer(&self.control, &self.token, &request).unwrap_or_else(|refusal| refusal),
            Some(simulator) => {
                let outcome = self.control.answer(simulator.as_ref(), &request);
                if let latency @ 1.. = self.control.settings().latency_ms {
                    tokio::time::sleep(Duration::from_millis(latency)).await;
                }
                match outcome {
                    Outcome::Reply(reply) => reply,
                    Outcome::Close => return Err("dropped on purpose".into()),
                    Outcome::Silence => std::future::pending().await,
                }
            }
        };
        let head = headers
            .into_iter()
            .fold(http::Response::builder().status(status), |head, (name, value)| head.header(name, value));
        Ok(head.body(body.into())?)
    }
}
