//! Small servers on loopback, for what the sandbox does not simulate.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};

use crate::Project;

/// Serves until the test ends, and gives its URL. `answer` takes the method, the path and the body.
pub fn serve(mut answer: impl FnMut(&str, &str, &[u8]) -> (u16, Vec<u8>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let mut exchange = move |mut stream: TcpStream| {
        let mut reader = BufReader::new(&stream);
        let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body).ok()?;
        let mut words = head.first()?.split([' ', '?']);
        let (status, reply) = answer(words.next()?, words.next()?, &body);
        let head = format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", reply.len());
        stream.write_all(&[head.as_bytes(), &reply].concat()).ok()
    };
    std::thread::spawn(move || listener.incoming().flatten().filter_map(&mut exchange).count());
    url
}

/// A server for `http` backends, with a state at every path.
pub struct Backend {
    pub url: String,
    /// By path.
    pub states: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    pub refuses_to_save: Arc<AtomicBool>,
}

impl Backend {
    pub fn serve() -> Self {
        let (states, refuses_to_save) = (Arc::<Mutex<BTreeMap<_, _>>>::default(), Arc::<AtomicBool>::default());
        let (saved, refuses) = (states.clone(), refuses_to_save.clone());
        let url = serve(move |method, path, body| {
            if method == "POST" && refuses.load(Ordering::Relaxed) {
                return (403, Vec::new());
            }
            let mut saved = saved.lock().unwrap();
            if method == "POST" {
                saved.insert(path.to_owned(), body.to_vec());
            }
            saved.get(path).map_or((404, Vec::new()), |state| (200, state.clone()))
        });
        Self { url, states, refuses_to_save }
    }
}

/// The objects of a mock of OCI's networking service, by their paths.
pub type Network = Arc<Mutex<BTreeMap<String, Json>>>;

impl Project {
    /// Aims the vendor's oci provider at a mock that stores VCNs and subnets as they are sent.
    pub fn mock_network(&mut self) -> Network {
        let (network, mut count) = (Network::default(), 0);
        let objects = network.clone();
        let url = serve(move |method, path, body| {
            let (mut objects, sent) =
                (objects.lock().unwrap(), serde_json::from_slice::<Json>(body).unwrap_or(json!({})));
            let path = if method == "POST" {
                count += 1;
                let id = format!("ocid1.network.oc1.iad.mock{count}");
                objects.insert(format!("{path}/{id}"), json!({"id": id, "lifecycleState": "AVAILABLE"}));
                format!("{path}/{id}")
            } else {
                path.to_owned()
            };
            let Some(object) = objects.get_mut(&path) else {
                return (404, br#"{"code": "NotAuthorizedOrNotFound", "message": "not found"}"#.to_vec());
            };
            object.as_object_mut().unwrap().extend(sent.as_object().unwrap().clone());
            let reply = object.to_string().into_bytes();
            objects.retain(|other, _| method != "DELETE" || *other != path);
            (200, reply)
        });
        let overrides = &self.variables["TF_VAR_CLIENT_HOST_OVERRIDES"];
        let others: Vec<_> = overrides.split(';').filter(|item| !item.contains("VirtualNetworkClient")).collect();
        self.set("TF_VAR_CLIENT_HOST_OVERRIDES", format!("{};oci_core.VirtualNetworkClient={url}", others.join(";")));
        network
    }

    /// Writes an `http` backend, and serves it. While the switch that it gives is on, it refuses to save.
    pub fn mock_backend(&self) -> Arc<AtomicBool> {
        let Backend { url, refuses_to_save, .. } = Backend::serve();
        self.write(
            "backend.tf",
            &format!("terraform {{\n  backend \"http\" {{\n    address = \"{url}/state\"\n  }}\n}}\n"),
        );
        refuses_to_save
    }

    /// Flotilla's own command line, which is split at spaces.
    pub fn flotilla(&self, arguments: &str) -> crate::Output {
        let mut command = self.program(crate::tools::flotilla());
        command.args(arguments.split(' '));
        crate::Running::start(command).wait()
    }
}
