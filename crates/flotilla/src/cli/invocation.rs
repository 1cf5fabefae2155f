//! What a command line asks of the CLI.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use flotilla_engine::Environment;
use flotilla_engine::recovery::{Cli, ConfigurationFacts, Removals, Run};
use flotilla_plugin::unix;

use super::Program;
use crate::configuration::{Configuration, Location, references};

/// All of a process's environment.
pub type Variables = BTreeMap<OsString, OsString>;

#[derive(Clone)]
pub struct Invocation {
    pub program: Program,
    pub arguments: Vec<OsString>,
    pub variables: Variables,
    /// Where the CLI will work, after `-chdir`.
    pub directory: PathBuf,
    /// The arguments as text, followed by those that `TF_CLI_ARGS` and its kin add.
    words: Vec<String>,
}

impl Invocation {
    /// For a CLI that is to be started in `directory`.
    pub fn new(program: Program, arguments: &[OsString], variables: Variables, directory: &Path) -> Self {
        let words = arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect();
        let mut invocation =
            Self { program, arguments: arguments.to_vec(), variables, directory: directory.to_owned(), words };
        for name in ["TF_CLI_ARGS".to_owned(), format!("TF_CLI_ARGS_{}", invocation.subcommand())] {
            let added = invocation.variables.get(&OsString::from(name)).and_then(|words| shlex::split(words.to_str()?));
            invocation.words.extend(added.unwrap_or_default());
        }
        let chdir = invocation.option("chdir").next().map(str::to_owned);
        invocation.directory.extend(chdir);
        invocation
    }

    /// That of a running CLI. `None` for any other process, and where the system does not tell.
    pub fn of_process(id: u32) -> Option<Self> {
        let process = unix::describe_process(id)?;
        let program = Program::at(&process.executable)?;
        let invocation = Self::new(program, &process.arguments, process.variables, &process.directory);
        // It has already carried out any `-chdir`.
        Some(Self { directory: process.directory, ..invocation })
    }

    pub fn environment(&self) -> Environment {
        Environment::of_command(self.directory.clone(), self.variables.clone())
    }

    /// This invocation as the engine sees it.
    pub fn run_in(&self, environment: Environment) -> Run {
        let as_options = |name: &'static str| self.option(name).map(move |value| format!("-{name}={value}"));
        let var_options = as_options("var-file").chain(as_options("var")).collect();
        let cli = Cli { program: self.program.path.clone(), variables: self.variables.clone(), var_options };
        // A launcher is the user's own, so it is never run for Flotilla's sake.
        let mut run = Run::new(environment, (!self.program.is_launcher).then_some(cli));
        run.local_state = self.local_state(&run, &run.workspace(), None);
        run.refreshes_everything = self.plans_everything() && !self.has_option("parallelism");
        run.removals = if self.subcommand() == "destroy" || self.is_switched_on("destroy") {
            Removals::Everything
        } else {
            Removals::Replacing(self.option("replace").map(str::to_owned).collect())
        };
        run.configuration = Some(Box::new(ReadOnDemand { invocation: self.clone(), configuration: OnceLock::new() }));
        run
    }

    /// Whether it plans, for all of the state. With a saved plan it does not, which is not told here.
    pub fn plans_everything(&self) -> bool {
        // These also match `-target-file` and `-exclude-file`.
        let is_targeted = self.has_option("target") || self.has_option("exclude");
        matches!(self.subcommand(), "plan" | "apply" | "destroy" | "refresh") && !is_targeted
    }

    pub fn configuration(&self) -> Configuration {
        let reads_tests = matches!(self.subcommand(), "init" | "validate" | "test" | "query" | "providers");
        Configuration::read(&Location {
            directory: &self.directory,
            data_directory: &self.environment().data_directory(),
            flavor: self.program.flavor,
            test_directory: reads_tests.then(|| self.option("test-directory").last().unwrap_or("tests")),
        })
    }

    /// The saved plan or the state file that the command works on.
    pub fn saved_file(&self) -> Option<PathBuf> {
        if !matches!(self.subcommand(), "apply" | "show" | "graph") {
            return None;
        }
        let by_option = self.option("plan").map(|file| self.directory.join(file));
        self.operand_files().chain(by_option).next()
    }

    /// Where a workspace's state is, unless a remote backend has it. `declared` is the local backend's `path` before `init`.
    pub fn local_state(&self, run: &Run, workspace: &str, declared: Option<&str>) -> Option<PathBuf> {
        let backend = run.backend();
        let setting = |name: &str| backend["config"][name].as_str();
        let usual = if workspace == "default" {
            setting("path").or(declared).unwrap_or("terraform.tfstate").to_owned()
        } else {
            format!("{}/{workspace}/terraform.tfstate", setting("workspace_dir").unwrap_or("terraform.tfstate.d"))
        };
        let is_local = backend["type"].as_str().is_none_or(|kind| kind == "local");
        is_local.then(|| self.directory.join(self.option("state").last().unwrap_or(&usual)))
    }

    /// The files among the operands, such as a saved plan, other than those that an option names.
    pub fn operand_files(&self) -> impl Iterator<Item = PathBuf> {
        // For `show`, `-state` takes no value.
        let options: &[&str] =
            if self.subcommand() == "show" { &["var-file"] } else { &["var-file", "state", "state-out", "backup"] };
        let is_option_value = |word: &str| options.iter().any(|name| self.option(name).any(|value| value == word));
        let operands = self.operands().skip(1).filter(move |word| !is_option_value(word));
        operands.map(|word| self.directory.join(word)).filter(|path| path.is_file())
    }

    /// Whether any option's name starts like this.
    pub fn has_option(&self, name: &str) -> bool {
        self.words.iter().any(|word| word.starts_with('-') && word.trim_start_matches('-').starts_with(name))
    }

    /// For a boolean option, written `-name` or `-name=value`. The last one counts.
    fn is_switched_on(&self, name: &str) -> bool {
        let mut is_on = false;
        for option in self.words.iter().filter_map(|word| word.strip_prefix('-')) {
            let (given, value) = option.split_once('=').unwrap_or((option, "true"));
            if given.trim_start_matches('-') == name {
                is_on = matches!(value, "1" | "t" | "T" | "true" | "TRUE" | "True");
            }
        }
        is_on
    }

    /// Such as `plan`; empty if there is none.
    pub fn subcommand(&self) -> &str {
        self.operands().next().unwrap_or_default()
    }

    /// The words that are not options, the subcommand first.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str).filter(|word| !word.starts_with('-'))
    }

    /// The values of an option that takes one, written `-name=value` or `-name value`.
    pub fn option<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.words.iter().enumerate().filter_map(move |(at, word)| {
            match word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
                "" => self.words.get(at + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            }
        })
    }
}

struct ReadOnDemand {
    invocation: Invocation,
    configuration: OnceLock<Configuration>,
}

impl ReadOnDemand {
    fn get(&self) -> &Configuration {
        self.configuration.get_or_init(|| self.invocation.configuration())
    }
}

impl ConfigurationFacts for ReadOnDemand {
    fn has_replace_trigger(&self, type_name: &str) -> bool {
        self.get().has_replace_trigger(type_name)
    }

    fn may_read(&self, attribute: &str) -> bool {
        let is_in_doubt = !self.get().doubts.is_empty();
        is_in_doubt || self.get().expressions().iter().any(|code| references::may_read(code, attribute))
    }
}
