//! Reading the configuration and the state that a command works on.

use std::sync::Arc;

use flotilla_engine::recovery::{Run, StateFile, StateResource};
use flotilla_plugin::PlannedUpdate;

use crate::cli::{Invocation, Saved};
use crate::configuration::Configuration;

/// Commands that start providers, but look at no state.
const WITHOUT_STATE: [&str; 2] = ["validate", "test"];

pub struct Survey {
    pub configuration: Configuration,
    pub state: State,
    /// The command brings every object in state up to date, so what it is not shown leaves the state.
    pub rewrites_state: bool,
    /// The command opens a file that Flotilla cannot, such as an encrypted plan.
    pub has_sealed_file: bool,
    /// The updates of a saved plan.
    pub approved: Arc<[PlannedUpdate]>,
}

pub enum State {
    /// A saved plan has two: after and before its refresh.
    Read {
        current: StateFile,
        earlier: StateFile,
    },
    /// It is remote or encrypted, and the CLI has not been asked for it.
    NotAsked,
    Unreadable(String),
}

impl From<StateFile> for State {
    fn from(current: StateFile) -> Self {
        Self::Read { current, earlier: StateFile::default() }
    }
}

impl Survey {
    /// Reads only files, which is quick.
    pub fn take(invocation: &Invocation, run: &Run) -> Self {
        let saved = invocation.saved_file().map(|path| Saved::open(&path));
        if let Some(Some(Saved { configuration, state, earlier_state, updates })) = saved {
            return Self {
                configuration: configuration.unwrap_or_else(|| invocation.configuration()),
                state: State::Read { current: state, earlier: earlier_state },
                rewrites_state: false,
                has_sealed_file: false,
                approved: updates.into(),
            };
        }
        let state = match &run.local_state {
            _ if WITHOUT_STATE.contains(&invocation.subcommand()) => StateFile::default().into(),
            Some(path) => {
                StateFile::parse(&std::fs::read(path).unwrap_or_default()).map_or(State::NotAsked, State::from)
            }
            None => State::NotAsked,
        };
        let has_sealed_file = saved.is_some();
        // A sealed plan is best taken for one of all the state, and shown what that was.
        let rewrites_state = invocation.plans_everything() || has_sealed_file;
        Self {
            configuration: invocation.configuration(),
            state,
            rewrites_state,
            has_sealed_file,
            approved: Arc::default(),
        }
    }

    /// Asks the CLI for a state that is in no readable file.
    pub async fn pull_state(&self, run: &Run) -> Option<State> {
        let State::NotAsked = self.state else { return None };
        Some(match run.pull_state().await {
            Ok(state) => state.into(),
            Err(error) => State::Unreadable(error.message().to_owned()),
        })
    }

    /// Says which files of the configuration could not be read, and what follows from that.
    pub fn report_doubts(&self, consequence: &str) {
        for doubt in &self.configuration.doubts {
            eprintln!("flotilla: cannot read {}. {consequence}", doubt.reason);
        }
    }
}

impl State {
    /// None if it has not been read.
    pub fn resources(&self) -> &[StateResource] {
        match self {
            Self::Read { current, .. } => &current.resources,
            _ => &[],
        }
    }

    /// With those of a saved plan's earlier state.
    pub fn all_resources(&self) -> impl Iterator<Item = &StateResource> {
        let earlier = match self {
            Self::Read { earlier, .. } => &earlier.resources[..],
            _ => &[],
        };
        self.resources().iter().chain(earlier)
    }

    pub fn is_read(&self) -> bool {
        matches!(self, Self::Read { .. })
    }
}
