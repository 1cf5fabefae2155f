//! Serving one command of the CLI.

use std::collections::BTreeMap;
use std::process::ExitStatus;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use flotilla_engine::recovery::Run;
use flotilla_engine::{Catalog, Platform};
use flotilla_plugin::{Protocol, Reattachable, Service, unix};
use tokio::sync::OnceCell;

use super::addresses::{self, Addresses};
use super::nesting::identify;
use super::reattach::{self, Entries};
use super::supervise::supervise;
use super::survey::{State, Survey};
use super::vendor::{self, Division, Lock, Vendor};
use super::{Launch, SandboxVariables, guard};
use crate::cli::Invocation;
use crate::platforms::{self, PLATFORMS};

/// Commands that never talk to a provider.
const WITHOUT_PROVIDERS: [&str; 10] =
    ["", "init", "version", "fmt", "get", "workspace", "login", "logout", "force-unlock", "output"];

/// What is settled before the CLI starts.
struct Wrapper {
    invocation: Invocation,
    sandbox: SandboxVariables,
    survey: Arc<Survey>,
    /// By address.
    vendors: BTreeMap<String, Vendor>,
    /// For `state pull`, which is quicker if it need not check the vendors' packages.
    pull_entries: Entries,
    session: OnceCell<Session>,
}

/// What is settled by the time that the CLI first calls.
struct Session {
    run: Arc<Run>,
    survey: Arc<Survey>,
    pulled_state: Option<State>,
    /// By address.
    divisions: BTreeMap<String, Division>,
}

pub async fn wrap(invocation: Invocation, launch: &Launch) -> Result<ExitStatus> {
    let is_sandbox = launch.sandbox.is_some();
    let outside = invocation.run_in(invocation.environment());
    let survey = Survey::take(&invocation, &outside);
    let lock = Lock::read(&invocation.directory);
    let mut addresses = addresses::in_use(&invocation, &survey, &lock, is_sandbox);
    let mut vendors = BTreeMap::new();
    if is_sandbox {
        guard::admit_to_sandbox(&invocation, &survey.configuration, &outside)?;
    } else {
        guard::admit_to_reality(&invocation, &outside)?;
        if uses_providers(&invocation) {
            vendors = vendor::open_all(&invocation, &survey.configuration, &lock, &mut addresses).await?;
        }
    }
    if uses_providers(&invocation) {
        survey.report_doubts("Every type is served, in case it is needed.");
    }

    let mut entries = Entries::of_user(&invocation.variables)?;
    let mut pull_entries = entries.clone();
    pull_entries.add_absent(&addresses);
    let (sandbox, survey) = (launch.sandbox.clone(), Arc::new(survey));
    let wrapper = Arc::new(Wrapper { invocation, sandbox, survey, vendors, pull_entries, session: OnceCell::new() });
    let _listeners = wrapper.listen(&addresses, &mut entries)?;
    let invocation = &wrapper.invocation;
    if invocation.plans_everything() && !invocation.program.is_launcher {
        // A remote state is then on its way while the CLI starts.
        let early = wrapper.clone();
        tokio::spawn(async move { _ = early.session(None).await });
    }
    let status = supervise(launch.command(invocation, entries.to_string())?).await?;

    if let Some(session) = wrapper.session.get() {
        settle_journal(&session.run, status).await;
    }
    if is_sandbox {
        guard::remember_results(invocation, &outside, matches!(status.code(), Some(0 | 2)))?;
    }
    if status.code() == Some(1) && uses_providers(invocation) {
        wrapper.explain_absence(&addresses);
    }
    Ok(status)
}

fn uses_providers(invocation: &Invocation) -> bool {
    match invocation.subcommand() {
        "providers" => invocation.operands().nth(1) == Some("schema"),
        other => !WITHOUT_PROVIDERS.contains(&other),
    }
}

async fn settle_journal(run: &Run, status: ExitStatus) {
    match (run.journal.own_run(), status.code()) {
        (Some((name, _)), Some(0)) => run.journal.settle(name),
        (Some(_), Some(_)) => run.forget_what_is_saved().await,
        _ => {}
    }
}

impl Wrapper {
    /// Adds an entry for each address. The providers listen until the result is dropped.
    fn listen(self: &Arc<Self>, addresses: &Addresses, entries: &mut Entries) -> Result<Vec<Reattachable>> {
        let mut listeners = Vec::new();
        for address in addresses {
            let Some(platform) = platforms::of_source(address) else { continue };
            let (wrapper, own_address) = (self.clone(), address.clone());
            let catalog = Arc::new(LazyLock::new(platform.build));
            let new_instance = move |cli_process: Option<u32>| {
                let (wrapper, address, catalog) = (wrapper.clone(), own_address.clone(), Arc::clone(&**catalog));
                async move {
                    match cli_process.and_then(|process| wrapper.refusal(process)) {
                        Some(reason) => flotilla_plugin::refusing(reason),
                        None => wrapper.session(cli_process).await.instantiate(&address, catalog),
                    }
                }
            };
            let listener = Reattachable::listen(new_instance).context("cannot listen for the CLI")?;
            entries.add(address, listener.entry(self.vendors.get(address).map_or(Protocol::V6, Vendor::protocol)));
            listeners.push(listener);
        }
        Ok(listeners)
    }

    /// Why a CLI that has connected is not served. The sandbox's guards, the lock file and the journal are those of one
    /// directory, and a launcher or a provisioner may have started it in another.
    fn refusal(&self, cli_process: u32) -> Option<String> {
        let directory = unix::working_directory(cli_process)?;
        (identify(&directory) != identify(&self.invocation.directory)).then(|| {
            format!(
                "Flotilla was started for {}, and this CLI works in {}. Put `flotilla run --` before the call that \
                starts it there.",
                self.invocation.directory.display(),
                directory.display()
            )
        })
    }

    async fn session(&self, cli_process: Option<u32>) -> &Session {
        self.session.get_or_init(|| self.begin_session(cli_process)).await
    }

    async fn begin_session(&self, cli_process: Option<u32>) -> Session {
        // A launcher may have given the CLI other credentials or arguments.
        let launched = cli_process.filter(|_| self.invocation.program.is_launcher).and_then(Invocation::of_process);
        let is_as_surveyed = launched.is_none();
        let mut invocation = launched.unwrap_or_else(|| self.invocation.clone());
        invocation.variables.insert(reattach::VARIABLE.into(), self.pull_entries.to_string().into());
        let environment = match &self.sandbox {
            Some(variables) => invocation.environment().under_sandbox(variables.clone()),
            None => invocation.environment(),
        };
        let run = Arc::new(invocation.run_in(environment));
        let survey = if is_as_surveyed { self.survey.clone() } else { Arc::new(Survey::take(&invocation, &run)) };
        let pulled_state = if self.vendors.is_empty() { None } else { survey.pull_state(&run).await };
        let state = pulled_state.as_ref().unwrap_or(&survey.state);
        if let State::Unreadable(reason) = state {
            let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
            eprintln!("flotilla: cannot read the state, so every type is served. {}", flotilla_engine::redact(&reason));
        }
        let divide = |(address, vendor): (&String, &Vendor)| {
            (address.clone(), Division::decide(vendor, &invocation, &survey, state, &run))
        };
        let divisions = self.vendors.iter().map(divide).collect();
        Session { run, survey, pulled_state, divisions }
    }

    /// After the CLI has failed with no vendor's provider to turn to: names what Flotilla lacks, and the way out.
    fn explain_absence(&self, addresses: &Addresses) {
        let session = self.session.get();
        let survey = session.map_or(&self.survey, |session| &session.survey);
        let state = session.and_then(|session| session.pulled_state.as_ref()).unwrap_or(&survey.state);
        let is_alone = |platform: &Platform| {
            let is_platforms =
                |address: &String| platforms::of_source(address).is_some_and(|of| of.name == platform.name);
            addresses.iter().any(is_platforms) && !self.vendors.keys().any(is_platforms)
        };
        for platform in PLATFORMS.iter().filter(|platform| is_alone(platform)) {
            let lacking = vendor::Demand::of(platform, &survey.configuration, state).beyond_flotilla().join(", ");
            let cli = self.invocation.program.path.file_name().unwrap_or_default().display();
            match (lacking.is_empty(), self.sandbox.is_some()) {
                (true, _) => {}
                (false, true) => eprintln!(
                    "flotilla: the sandbox does not simulate {lacking}. Replace each with a fixed id, in a copy of the configuration."
                ),
                (false, false) => eprintln!(
                    "flotilla: {lacking} needs the vendor's provider. Install it with: flotilla run -- {cli} init"
                ),
            }
        }
    }
}

impl Session {
    fn instantiate(&self, address: &str, catalog: Arc<dyn Catalog>) -> Arc<dyn Service> {
        match self.divisions.get(address) {
            Some(division) => division.instantiate(catalog, self.run.clone()),
            None => catalog.instantiate(self.run.clone()),
        }
    }
}
