//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use flotilla::{demo, discover, doctor, install, plugin, run, sandbox, token};

/// Values are trees of small allocations, on which the system's allocator spends a quarter of a large plan's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Container clusters from OpenTofu or Terraform, in place of the vendors' providers.
#[derive(Parser)]
#[command(name = "flotilla", version, after_help = "To see it work, with no account: flotilla demo")]
enum Command {
    /// Run tofu, terraform or any command that starts them, with Flotilla serving the vendors' providers
    #[command(after_help = "Examples:\n  flotilla run -- tofu plan\n  flotilla run -- terragrunt run --all apply\n  \
        flotilla run --sandbox -- terraform apply")]
    Run {
        /// Use simulated platforms, whose objects are kept in .flotilla/
        #[arg(long)]
        sandbox: bool,
        /// The command and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
        command: Vec<OsString>,
    },
    /// Install Flotilla as providers in a filesystem mirror, for where the CLI cannot be wrapped
    #[command(after_help = "Examples:\n  flotilla install\n  flotilla install --dir terraform.d/plugins")]
    Install {
        /// The mirror [default: ~/.terraform.d/plugins]
        #[arg(long)]
        dir: Option<PathBuf>,
    },
    /// Serve the simulated platforms on loopback, and print the environment that aims a client at them
    #[command(
        after_help = "Examples:\n  flotilla sandbox > sandbox.env &\n  flotilla sandbox --data .flotilla --operation-ms 30000"
    )]
    Sandbox(sandbox::Arguments),
    /// Build, change and destroy a small simulated fleet with the real CLI
    Demo {
        /// The CLI to drive [default: tofu or terraform from PATH]
        #[arg(long)]
        cli: Option<PathBuf>,
    },
    /// Write import blocks and configuration for what exists on a platform
    #[command(after_help = "Examples:\n  flotilla discover spotinst\n  flotilla discover oci --compartment-id OCID")]
    Discover(discover::Arguments),
    /// Say which credentials and endpoints would be used, and what is wrong; the exit code is 1 if anything is
    #[command(after_help = "Examples:\n  flotilla doctor\n  flotilla doctor oci --json")]
    Doctor(doctor::Arguments),
    /// Print a credential for a cluster, as kubectl's exec plugin
    #[command(subcommand, after_help = "Example:\n  flotilla token oci --cluster-id OCID")]
    Token(token::Platform),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(flotilla completions bash)")]
    Completions { shell: clap_complete::Shell },
    #[command(hide = true, subcommand)]
    Internal(Internal),
}

/// Helper processes that Flotilla starts for itself.
#[derive(Subcommand)]
enum Internal {
    Witness,
    Vendor { program: PathBuf },
    Settle { journal: PathBuf, run: String, cli: u32 },
}

fn main() -> ExitCode {
    dispatch().unwrap_or_else(|error| {
        eprintln!("flotilla: {}", flotilla_engine::redact(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

fn dispatch() -> Result<ExitCode> {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    if let Some(platform) = plugin::invoked_as() {
        runtime()?.block_on(plugin::serve(platform))?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(command) = run::invoked_as_shim() {
        return runtime()?.block_on(run::run(&command, false));
    }
    match Command::parse() {
        Command::Run { sandbox, command } => return runtime()?.block_on(run::run(&command, sandbox)),
        Command::Install { dir } => install::install(dir)?,
        Command::Sandbox(arguments) => runtime()?.block_on(sandbox::sandbox(arguments))?,
        Command::Discover(arguments) => runtime()?.block_on(discover::discover(arguments))?,
        Command::Doctor(arguments) => return runtime()?.block_on(doctor::doctor(arguments)),
        Command::Token(platform) => runtime()?.block_on(token::token(platform))?,
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Command::command(), "flotilla", &mut std::io::stdout())
        }
        Command::Internal(Internal::Vendor { program }) => {
            return Err(flotilla_plugin::unix::become_tied_to_parent(&program).into());
        }
        Command::Demo { cli } => demo::demo(cli)?,
        Command::Internal(Internal::Witness) => run::witness()?,
        Command::Internal(Internal::Settle { journal, run, cli }) => plugin::settle(journal, &run, cli),
    }
    Ok(ExitCode::SUCCESS)
}
