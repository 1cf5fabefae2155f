//! Everything under `examples` runs as it stands.

use std::fs;
use std::path::Path;

use flotilla::platforms::PLATFORMS;
use flotilla_testkit::{Cli, Project, Way, tools};

fn copy(project: &Project, example: &Path, inner: &Path) {
    for entry in fs::read_dir(example.join(inner)).unwrap().map(Result::unwrap) {
        let path = inner.join(entry.file_name());
        // Somebody may have tried the example in place.
        if entry.file_name().to_string_lossy().starts_with('.') || path.to_string_lossy().contains("tfstate") {
            continue;
        }
        if entry.path().is_dir() {
            copy(project, example, &path);
        } else {
            project.write(&path, &fs::read_to_string(entry.path()).unwrap());
        }
    }
}

fn example(name: &str, cli: Cli) -> Project {
    let project = Project::new(cli, Way::Sandboxed);
    copy(&project, &tools::repository().join("examples").join(name), Path::new(""));
    project.run("init").succeeded();
    project
}

#[test]
fn each_platforms_example_applies_settles_and_is_destroyed() {
    for platform in PLATFORMS {
        let project = example(platform.name, Cli::Tofu);
        project.run("fmt -check -recursive").succeeded();
        project.apply();
        project.assert_settled();
        project.run("destroy -auto-approve").succeeded();
    }
}

#[test]
fn the_module_passes_its_test_under_the_sandbox() {
    for cli in [Cli::Tofu, Cli::Terraform] {
        example("module-test", cli).run("test").succeeded().says("2 passed, 0 failed");
    }
}
