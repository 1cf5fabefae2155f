//! Looking at a sandbox and meddling with it, through its control API.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use flotilla_engine::net::{Endpoint, Http, HttpOptions, Method, Request};
use flotilla_engine::{Environment, Setting};
use flotilla_sandbox::{Effect, Fault, LoggedRequest, Record, Sandbox};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::DATA_DIRECTORY;
use crate::cli::Flavor;
use crate::configuration::{Configuration, Location};
use crate::table::print_table;

// These work on the sandbox that runs in this directory, or at FLOTILLA_SANDBOX_URL, or else on the directory's data.
#[derive(clap::Subcommand)]
pub enum Command {
    /// List the objects, or show one as JSON
    Objects { id: Option<String> },
    /// List the latest requests
    Requests,
    /// Make coming requests go wrong
    #[command(after_help = "Example:\n  flotilla sandbox fault no-capacity --method POST --path nodePools")]
    Fault {
        effect: Trouble,
        /// Only requests to this platform
        #[arg(long)]
        platform: Option<String>,
        /// Only requests with this HTTP method
        #[arg(long)]
        method: Option<String>,
        /// Only requests whose path or query contains this
        #[arg(long)]
        path: Option<String>,
        /// How many requests it strikes
        #[arg(long, default_value_t = 1)]
        times: u32,
    },
    /// Change an object behind the state's back, or remove it
    #[command(after_help = "Example:\n  flotilla sandbox drift ID '{\"name\": \"renamed\"}'")]
    Drift {
        id: String,
        /// A JSON merge patch for the object as `objects ID` shows it
        #[arg(required_unless_present = "remove")]
        patch: Option<String>,
        #[arg(long, conflicts_with = "patch")]
        remove: bool,
    },
    /// Change settings, and show them
    #[command(after_help = "Example:\n  flotilla sandbox set '{\"operation_ms\": 30000}'")]
    Set {
        /// A JSON object with any of latency_ms, operation_ms, page_size and variants
        settings: String,
    },
    /// Remove every object, fault and logged request, and restore the settings
    Reset,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Trouble {
    Throttle,
    ServerError,
    DropRequest,
    DropReply,
    FailOperation,
    NoCapacity,
}

pub async fn carry_out(command: Command) -> Result<()> {
    let api = ControlApi::open()?;
    match command {
        Command::Objects { id: Some(id) } => println!("{:#}", api.find(&id).await?.body),
        Command::Objects { id: None } => {
            let row = |Record { platform, kind, id, body, .. }| {
                let name = ["name", "displayName"]
                    .iter()
                    .find_map(|field| body[field].as_str())
                    .unwrap_or_default()
                    .to_owned();
                [platform, kind, name, id]
            };
            print_table(["PLATFORM", "KIND", "NAME", "ID"], api.objects().await?.into_iter().map(row));
        }
        Command::Requests => {
            let row = |LoggedRequest { platform, method, path, status, .. }| {
                [platform, status.map_or("none".into(), |status| status.to_string()), method, path]
            };
            let requests: Vec<_> = api.call(Method::GET, &["requests"], Json::Null).await?;
            print_table(["PLATFORM", "STATUS", "METHOD", "PATH"], requests.into_iter().map(row));
        }
        Command::Fault { effect, platform, method, path, times } => {
            let effect = match effect {
                Trouble::Throttle => Effect::Throttle { retry_after: 1 },
                Trouble::ServerError => Effect::Status(500),
                Trouble::DropRequest => Effect::DropRequest,
                Trouble::DropReply => Effect::DropReply,
                Trouble::FailOperation => Effect::FailOperation,
                Trouble::NoCapacity => Effect::NoCapacity,
            };
            api.call::<Json>(
                Method::POST,
                &["faults"],
                json!(Fault { platform, method, path, times, ..Fault::new(effect) }),
            )
            .await?;
        }
        Command::Drift { id, patch, .. } => {
            let Record { platform, kind, id, .. } = api.find(&id).await?;
            let (method, patch) = patch
                .map_or(Ok((Method::DELETE, Json::Null)), |patch| parse(&patch).map(|patch| (Method::PATCH, patch)))?;
            api.call::<Json>(method, &["objects", &platform, &kind, &id], patch).await?;
        }
        Command::Set { settings } => {
            println!("{:#}", api.call::<Json>(Method::PATCH, &["settings"], parse(&settings)?).await?)
        }
        Command::Reset => drop(api.call::<Json>(Method::POST, &["reset"], Json::Null).await?),
    }
    Ok(())
}

fn parse(argument: &str) -> Result<Json> {
    serde_json::from_str(argument).context("the argument is not JSON")
}

struct ControlApi {
    http: Http,
    endpoint: Endpoint,
    token: String,
    /// This directory's sandbox, if no other was named.
    _started: Option<Sandbox>,
}

impl ControlApi {
    fn open() -> Result<Self> {
        const URL: &str = "FLOTILLA_SANDBOX_URL";
        let directory = std::env::current_dir()?;
        let running = Sandbox::environment_of_running(Path::new(DATA_DIRECTORY));
        let flavor = Flavor::default();
        let location = Location { directory: &directory, data_directory: &directory, flavor, test_directory: None };
        let (started, environment) = match (Environment::of_process(directory.clone()), running) {
            (_, Some(running)) => (None, Environment::new(directory.clone(), running).for_sandbox()),
            (outer, _) if outer.variable(URL).is_some() => (None, outer.for_sandbox()),
            _ if Path::new(DATA_DIRECTORY).exists() || !Configuration::read(&location).is_empty() => {
                super::of_directory(&directory).map(|(sandbox, environment)| (Some(sandbox), environment))?
            }
            _ => bail!(
                "there is no sandbox here; go to a configuration's directory, or set {URL} as `flotilla sandbox` prints it"
            ),
        };
        Ok(Self {
            http: Http::new(&environment, HttpOptions::default()),
            endpoint: Endpoint::parse(&Setting::new(environment.variable(URL).unwrap_or_default(), URL))?,
            token: environment.variable("FLOTILLA_SANDBOX_TOKEN").unwrap_or_default().to_owned(),
            _started: started,
        })
    }

    async fn call<T: DeserializeOwned>(&self, method: Method, path: &[&str], body: Json) -> Result<T> {
        let headers = vec![("authorization", format!("Bearer {}", self.token))];
        let request = Request { method, url: self.endpoint.url(path, &[])?, headers, body: body.to_string().into() };
        let response = self.http.exchange(request).await?;
        let reply = response.json()?;
        ensure!(response.is_success(), "{}", reply["error"].as_str().unwrap_or("the sandbox refused"));
        Ok(serde_json::from_value(reply)?)
    }

    async fn objects(&self) -> Result<Vec<Record>> {
        self.call(Method::GET, &["objects"], Json::Null).await
    }

    async fn find(&self, id: &str) -> Result<Record> {
        let found = self.objects().await?.into_iter().find(|record| record.id == id);
        found.with_context(|| format!("the sandbox has no object {id}; `flotilla sandbox objects` lists them"))
    }
}
