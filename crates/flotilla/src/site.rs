//! The working directory, for the commands that call a platform without the CLI.

use std::sync::Arc;

use anyhow::{Result, bail};
use flotilla_engine::recovery::{Cli, Run};
use flotilla_engine::{Environment, Platform};
use flotilla_sandbox::Sandbox;
use serde_json::{Value as Json, json};

use crate::cli::find_cli;
use crate::configuration::{Configuration, Location, literals};
use crate::{platforms, sandbox};

pub struct Site {
    pub run: Arc<Run>,
    pub configuration: Configuration,
    _sandbox: Option<Sandbox>,
}

impl Site {
    pub fn open(is_sandbox: bool) -> Result<Self> {
        let directory = std::env::current_dir()?;
        let (sandbox, environment) = is_sandbox.then(|| sandbox::of_directory(&directory)).transpose()?.unzip();
        let environment = environment.unwrap_or_else(|| Environment::of_process(directory.clone()));
        let program = find_cli();
        let flavor = program.as_ref().map(|program| program.flavor).unwrap_or_default();
        let cli = program.map(|program| Cli {
            program: program.path,
            variables: std::env::vars_os().collect(),
            var_options: Vec::new(),
        });
        let run = Arc::new(Run::new(environment, cli));
        let data_directory = run.data_directory();
        let configuration =
            Configuration::read(&Location { directory: &directory, data_directory, flavor, test_directory: None });
        // The file may hold the provider block, without which other credentials would be used.
        if let Some(doubt) = configuration.doubts.first() {
            bail!("cannot read {}", doubt.reason);
        }
        Ok(Self { configuration, run, _sandbox: sandbox })
    }

    pub fn uses(&self, platform: &Platform) -> bool {
        let sources = self.configuration.provider_sources();
        sources.iter().filter_map(|source| platforms::of_source(source)).any(|used| used.name == platform.name)
    }

    /// The literal arguments of the provider block that has no alias, and whether it has no others.
    pub fn provider_block(&self, platform: &Platform) -> (Json, bool) {
        let block = self.configuration.provider_blocks(platform).into_iter().find(|block| block["alias"].is_null());
        block.map_or((json!({}), true), literals)
    }
}

pub const NOT_EVALUATED: &str = "The provider block has expressions, which only the CLI can evaluate. The environment and credential files stand in for them.";
