//! A working directory, a CLI, and a sandbox of their own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use flotilla_sandbox::{LoggedRequest, Options, Sandbox, Settings};
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::{Controls, Output, Plan, Running, audit, eventually, tools};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    Tofu,
    Terraform,
    /// The last release under an open licence, which many teams have stayed on.
    Terraform1_5,
    /// It has identities, and cannot open a state with one that its provider lacks.
    Terraform1_13,
}

impl Cli {
    pub fn program(self) -> PathBuf {
        match self {
            Self::Tofu => tools::program("tofu"),
            Self::Terraform => tools::program("terraform"),
            Self::Terraform1_5 => tools::program_in("terraform-1.5", "terraform"),
            Self::Terraform1_13 => tools::program_in("terraform-1.13", "terraform"),
        }
    }
}

/// How the CLI gets its provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// `flotilla run`, aimed at the project's sandbox.
    Wrapped,
    /// `flotilla run --sandbox`, which starts a sandbox of its own.
    Sandboxed,
    /// The bare CLI with the mirror that `flotilla install` made.
    Installed,
    /// The bare CLI with the vendor's real provider.
    Vendor,
}

pub struct Project {
    pub cli: Cli,
    pub way: Way,
    /// All that a command sees. Nothing is inherited, so no real credential or endpoint can slip in.
    pub variables: BTreeMap<String, String>,
    /// Whether commands are logged and held to the rules of `audit`.
    pub is_audited: bool,
    sandbox: Controls,
    root: TempDir,
}

impl Project {
    pub fn new(cli: Cli, way: Way) -> Self {
        let root = tempfile::tempdir().unwrap();
        let [home, data, temporary, _] =
            ["home", "sandbox", "tmp", "work"].map(|name| root.path().join(name)).map(|path| {
                fs::create_dir(&path).unwrap();
                path
            });
        let settings = Settings { operation_ms: 20, ..Settings::default() };
        let sandbox = Sandbox::start(&data, Options { settings, port: None }).unwrap();
        let mut variables: BTreeMap<_, _> =
            sandbox.environment().iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
        let path = format!("{}:/usr/bin:/bin", tools::program("tofu").parent().unwrap().display());
        let (config, home) = (home.join("cli.tfrc").display().to_string(), home.display().to_string());
        let fixed =
            [("PATH", path.as_str()), ("HOME", &home), ("TF_HOME_OVERRIDE", &home), ("TF_CLI_CONFIG_FILE", &config)];
        let fixed = fixed.into_iter().chain([("CHECKPOINT_DISABLE", "1"), ("TF_INPUT", "0")]);
        variables.extend(fixed.map(|(name, value)| (name.to_owned(), value.to_owned())));
        // What a killed command leaves there goes with the project.
        variables.insert("TMPDIR".into(), temporary.display().to_string());
        let project = Self { cli, way, variables, is_audited: true, sandbox: Controls(sandbox), root };
        project.install_from(&[if way == Way::Installed {
            tools::own_mirror().into()
        } else {
            tools::vendor_mirror()
        }]);
        project
    }

    /// A project under `flotilla run -- tofu` that requires one provider from this source.
    pub fn wrapped(source: &str) -> Self {
        let project = Self::new(Cli::Tofu, Way::Wrapped);
        project.require(source);
        project
    }

    /// Makes these mirrors the only places from which the CLI installs providers.
    pub fn install_from(&self, mirrors: &[PathBuf]) {
        let mirrors: String =
            mirrors.iter().map(|path| format!("  filesystem_mirror {{ path = {path:?} }}\n")).collect();
        fs::write(&self.variables["TF_CLI_CONFIG_FILE"], format!("provider_installation {{\n{mirrors}}}\n")).unwrap();
    }

    /// Requires a provider, and installs it if this project's way needs that.
    pub fn require(&self, source: &str) {
        let name = source.rsplit('/').next().unwrap();
        let source =
            if self.way == Way::Installed { format!("flotilla.internal/providers/{name}") } else { source.to_owned() };
        let requirement =
            format!("terraform {{\n  required_providers {{\n    {name} = {{ source = {source:?} }}\n  }}\n}}\n");
        self.write("versions.tf", &requirement);
        if matches!(self.way, Way::Installed | Way::Vendor) {
            self.run("init").succeeded();
        }
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert(name.to_owned(), value.into());
    }

    pub fn sandbox(&self) -> &Controls {
        &self.sandbox
    }

    /// A simulated platform's `127.0.0.1:<port>`.
    pub fn address(&self, platform: &str) -> &str {
        &self.sandbox.0.addresses().iter().find(|(name, _)| *name == platform).unwrap().1
    }

    /// The requests since the last look that changed something in the sandbox.
    pub fn take_writes(&self) -> Vec<LoggedRequest> {
        self.sandbox().take_requests().into_iter().filter(|request| request.is_write).collect()
    }

    /// Waits until the faults have all struck.
    pub fn await_faults(&self) {
        eventually("the faults strike", || self.sandbox().faults().iter().all(|fault| fault.fired > 0));
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn write_program(&self, name: impl AsRef<Path>, script: &str) {
        // A file that this process has open for writing cannot be run, and another test's fork may hold it open.
        self.write(&name, "");
        let mut write = self.program("sh");
        write.args(["-c", "printf %s \"$1\" > \"$0.new\" && chmod +x \"$0.new\" && mv \"$0.new\" \"$0\""]);
        assert!(write.arg(self.path(name)).arg(script).status().unwrap().success());
    }

    /// A file's text. A saved plan is an archive, whose members are read out.
    pub fn unpack(&self, name: &str) -> String {
        let mut bytes = fs::read(self.path(name)).unwrap();
        if let Ok(mut archive) = zip::ZipArchive::new(fs::File::open(self.path(name)).unwrap()) {
            for member in 0..archive.len() {
                std::io::copy(&mut archive.by_index(member).unwrap(), &mut bytes).unwrap();
            }
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Replaces `main.tf`.
    pub fn configure(&self, hcl: &str) -> &Self {
        self.write("main.tf", hcl);
        self
    }

    /// Any program, in this project's directory and environment.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(&self.variables).current_dir(self.path(""));
        command
    }

    /// The CLI with these arguments, which are split at spaces, run this project's way.
    pub fn command(&self, arguments: &str) -> Command {
        let cli = self.cli.program();
        let mut command = self.program(if matches!(self.way, Way::Installed | Way::Vendor) {
            cli.clone()
        } else {
            tools::flotilla()
        });
        match self.way {
            Way::Wrapped => command.args(["run", "--"]).arg(cli),
            Way::Sandboxed => command.args(["run", "--sandbox", "--"]).arg(cli),
            Way::Installed | Way::Vendor => &mut command,
        };
        command.args(arguments.split(' ')).env("TF_CLI_ARGS", "-no-color");
        if self.is_audited && self.way != Way::Vendor {
            command
                .env("TF_LOG_CORE", "warn")
                .env("TF_LOG_PROVIDER", "trace")
                .env("TF_LOG_PATH", self.root.path().join("log"));
        }
        command
    }

    pub fn start(&self, arguments: &str) -> Running {
        let _ = fs::remove_file(self.root.path().join("log"));
        Running::start(self.command(arguments))
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> Output {
        let output = self.start(arguments).wait();
        let log = self.log();
        let keeps_drift = output.text().contains("was changed outside this configuration");
        assert_eq!(audit::breaches(&log, keeps_drift), [""; 0], "`{arguments}` broke the protocol's rules");
        for secret in audit::secrets(self.sandbox.0.environment()) {
            let leak = log.lines().chain(output.stderr.lines()).find(|line| line.contains(secret));
            assert_eq!(leak, None, "`{arguments}` gave away a secret");
        }
        output
    }

    /// Runs the CLI without Flotilla, whatever this project's way.
    pub fn plain(&self, arguments: &str) -> Output {
        let mut command = self.program(self.cli.program());
        command.args(arguments.split(' ')).env("TF_CLI_ARGS", "-no-color");
        Running::start(command).wait()
    }

    /// The log of the last command.
    pub fn log(&self) -> String {
        fs::read_to_string(self.root.path().join("log")).unwrap_or_default()
    }

    #[track_caller]
    pub fn try_apply(&self) -> Output {
        self.run("apply -auto-approve")
    }

    #[track_caller]
    pub fn apply(&self) -> Output {
        self.try_apply().succeeded()
    }

    /// Destroys, and checks that nothing is left in the sandbox.
    #[track_caller]
    pub fn destroy(&self) {
        self.run("destroy -auto-approve").succeeded();
        assert_eq!(self.sandbox().objects(), []);
    }

    /// Runs `plan` with these further arguments, and checks that it changed nothing.
    #[track_caller]
    pub fn try_plan(&self, arguments: &str) -> Output {
        let before = self.sandbox().requests().len();
        let output = self.run(format!("plan {arguments}").trim_end());
        let writes: Vec<_> =
            self.sandbox().requests().into_iter().skip(before).filter(|request| request.is_write).collect();
        assert!(writes.is_empty(), "a plan changed something: {writes:#?}");
        output
    }

    /// Saves a plan as the file `plan`.
    #[track_caller]
    pub fn plan(&self) -> Plan {
        let output = self.try_plan("-out=plan").succeeded();
        Plan { json: serde_json::from_str(&self.run("show -json plan").succeeded().stdout).unwrap(), output }
    }

    #[track_caller]
    pub fn assert_settled(&self) -> Output {
        self.try_plan("-detailed-exitcode").succeeded()
    }

    /// The local state; null if there is none.
    pub fn state(&self) -> Json {
        serde_json::from_slice(&fs::read(self.path("terraform.tfstate")).unwrap_or_default()).unwrap_or_default()
    }

    /// The instances of the resource at `<type>.<name>` or `data.<type>.<name>`, as the state file has them.
    pub fn instances(&self, address: &str) -> Vec<Json> {
        let state = self.state();
        let mut resources = state["resources"].as_array().into_iter().flatten();
        let found = resources.find(|resource| Self::address_of(resource) == address);
        found.and_then(|resource| resource["instances"].as_array().cloned()).unwrap_or_default()
    }

    pub fn address_of(resource: &Json) -> String {
        let text = |field| resource[field].as_str().unwrap();
        format!("{}{}.{}", if text("mode") == "data" { "data." } else { "" }, text("type"), text("name"))
    }

    #[track_caller]
    pub fn attributes(&self, address: &str) -> Json {
        self.instances(address).first().unwrap_or_else(|| panic!("{address} is not in state"))["attributes"].clone()
    }

    #[track_caller]
    pub fn id(&self, address: &str) -> String {
        self.attributes(address)["id"].as_str().unwrap().to_owned()
    }

    pub fn is_tainted(&self, address: &str) -> bool {
        self.instances(address).iter().any(|instance| instance["status"] == "tainted")
    }
}
