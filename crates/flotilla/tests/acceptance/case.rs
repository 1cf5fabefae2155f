//! The files with which a resource joins the suite.
//!
//! Each folder in `crates/platforms/<platform>/acceptance` is one case, about the resource `<type>.it`:
//!
//! | File | Holds |
//! |---|---|
//! | `case.json` | The fields of [`Case`] |
//! | `base.tf` | What the resource needs around it; optional |
//! | `1-create.tf` | The resource as it is created |
//! | `<n>-update.tf`, `<n>-replace.tf`, `<n>-refuse.tf` | The resource after each edit, named for what the plan must do |
//!
//! A `refuse` step begins with `# says: <words of the error>`. If its configuration is wrong for a new object too, it
//! begins with `# invalid: <words of the error>`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use flotilla_engine::Platform;
use flotilla_engine::schema::Declaration;
use flotilla_testkit::{Cli, Json, Project, Record, Way, tools};
use serde::Deserialize;

#[derive(Clone)]
pub struct Subject {
    pub platform: &'static Platform,
    pub declaration: Declaration,
    pub cases: Vec<Case>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// The resource type, or the types if several share a case; the files name the first.
    pub types: Vec<String>,
    /// The kind of the resource's object in the sandbox. Absent if it stands for an action and has no object.
    pub kind: Option<String>,
    /// A merge patch for the object, after which the plan must show a change. Absent if no argument is read back.
    pub drift: Option<Json>,
    /// No update can undo the drift, so the plan must warn of it instead.
    #[serde(default)]
    pub drift_stays: bool,
    /// Objects of this type that are read together are read with one request.
    #[serde(default)]
    pub shares_reads: bool,
    /// Whether the create is an operation that the sandbox can make fail after it has been accepted.
    #[serde(default)]
    pub can_fail_late: bool,
    /// The import id, where it is not the `id`, with `{attribute}` for the value of an attribute.
    pub import_id: Option<String>,
    /// Sets of the sandbox's variants. The four runs of a case take them in turn.
    #[serde(default)]
    variants: Vec<BTreeSet<String>>,
    /// Updatable attributes that no case can change, each with the reason.
    #[serde(default)]
    pub unchangeable: BTreeMap<String, String>,
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    base: String,
    #[serde(skip)]
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub struct Step {
    /// `create`, `update`, `replace` or `refuse`.
    pub action: String,
    pub hcl: String,
}

fn sorted_entries(directory: &Path) -> Vec<std::path::PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

impl Subject {
    pub fn load(platform: &'static Platform, declaration: &Declaration) -> Self {
        let folders =
            sorted_entries(&tools::repository().join("crates/platforms").join(platform.name).join("acceptance"));
        let cases = folders.iter().filter_map(|folder| Case::load(folder, declaration.name)).collect();
        Self { platform, declaration: declaration.clone(), cases }
    }

    pub fn address(&self) -> String {
        format!("{}.it", self.declaration.name)
    }

    /// A new project with the case's surroundings written but not applied.
    pub fn project(&self, case: &Case, cli: Cli, way: Way, turn: usize) -> Project {
        let project = Project::new(cli, way);
        project.sandbox().configure(|settings| settings.variants = case.variants_at(turn));
        project.require(self.platform.sources[0]);
        project.write("base.tf", &case.base);
        project
    }

    /// The sandbox's object for the resource: the newest of its kind whose id is part of the resource's.
    pub fn record(&self, case: &Case, project: &Project) -> Option<Record> {
        let (kind, id) = (case.kind.as_ref()?, project.id(&self.address()));
        let parts = |id: &str| id.split([':', '/', '#']).map(str::to_owned).collect::<Vec<_>>();
        let is_it =
            |record: &Record| record.kind == *kind && parts(&record.id).iter().all(|part| parts(&id).contains(part));
        Some(
            project
                .sandbox()
                .objects()
                .into_iter()
                .rfind(is_it)
                .unwrap_or_else(|| panic!("the sandbox has no {kind} {id}")),
        )
    }
}

impl Case {
    pub fn variants_at(&self, turn: usize) -> BTreeSet<String> {
        self.variants.iter().cycle().nth(turn).cloned().unwrap_or_default()
    }

    fn load(folder: &Path, type_name: &str) -> Option<Self> {
        let mut case: Self = serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap())
            .unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
        case.types.iter().find(|name| *name == type_name)?;
        case.name = folder.file_name().unwrap().to_string_lossy().into_owned();
        case.base = fs::read_to_string(folder.join("base.tf")).unwrap_or_default();
        let step = |path: std::path::PathBuf| {
            let action = path.file_name()?.to_str()?.strip_suffix(".tf")?.split('-').nth(1)?.to_owned();
            let hcl = fs::read_to_string(&path)
                .unwrap()
                .replace(&format!("\"{}\" \"it\"", case.types[0]), &format!("\"{type_name}\" \"it\""));
            Some(Step { action, hcl })
        };
        case.steps = sorted_entries(folder).into_iter().filter_map(step).collect();
        Some(case)
    }
}
