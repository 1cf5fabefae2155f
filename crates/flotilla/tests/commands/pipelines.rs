//! `flotilla run` before any command: scripts, make, Terragrunt, other runs, and the user's own shims.

use std::collections::BTreeSet;
use std::fs;

use flotilla_testkit::mock::Backend;
use flotilla_testkit::oke::{self, CLUSTER, POOL};
use flotilla_testkit::tools::{self, VENDOR_OCI};
use flotilla_testkit::{Cli, Effect, Fault, Json, Output, Project, Running, Signal, Way, eventually};

use crate::forwarding::{VCN, project, senders};

/// Puts Flotilla, Terragrunt and make on the project's `PATH`, and its folder `bin` before them all.
fn equip(project: &mut Project) {
    let folders = [project.path("bin"), tools::flotilla().with_file_name(""), tools::program_in("pipelines", "")];
    let [own, flotilla, pipelines] = folders.map(|folder| folder.display().to_string());
    let (clis, system) = project.variables["PATH"].split_once(':').unwrap();
    project.set("PATH", format!("{own}:{clis}:{flotilla}:{pipelines}:{system}"));
}

fn script(project: &Project, name: &str, body: &str) {
    project.write_program(name, &format!("#!/bin/sh\nset -e\n{body}\n"));
}

fn start(project: &Project, line: &str) -> Running {
    let mut shell = project.program("sh");
    shell.args(["-c", &format!("exec {line}")]).env("TF_CLI_ARGS", "-no-color");
    Running::start(shell)
}

fn shell(project: &Project, line: &str) -> Output {
    start(project, line).wait()
}

fn own_types_only() -> Project {
    let mut project = oke::project();
    equip(&mut project);
    project.configure(&oke::cluster(""));
    project
}

#[test]
fn a_script_runs_once_with_its_own_arguments_and_each_cli_in_it_is_wrapped() {
    let (mut project, network) = project(Cli::Tofu);
    equip(&mut project);
    project.mock_backend();
    project.configure(&(VCN.to_owned() + &oke::pool(1, "count = 11")));
    script(&project, "tofu-deploy.sh", "echo \"$0 $*\" >> calls\ntofu init\ntofu apply -auto-approve\nexit 7");
    assert_eq!(shell(&project, "flotilla run -- ./tofu-deploy.sh 'a b' -c").code, Some(7));
    assert_eq!(project.unpack("calls"), "./tofu-deploy.sh a b -c\n");
    assert_eq!((network.lock().unwrap().len(), senders(&project)), (1, vec![true]));
    assert_eq!(fs::read_dir(&project.variables["TMPDIR"]).unwrap().count(), 0);
}

#[test]
fn make_may_start_either_cli_in_any_directory_and_under_a_name_with_a_version() {
    let project = own_types_only();
    fs::create_dir(project.path("bin")).unwrap();
    std::os::unix::fs::symlink(Cli::Terraform1_5.program(), project.path("bin/terraform1.5.7")).unwrap();
    for folder in ["a", "b", "c"] {
        project.write(format!("{folder}/versions.tf"), &project.unpack("versions.tf"));
        project.write(format!("{folder}/main.tf"), &oke::cluster("").replace("= \"main\"", &format!("= {folder:?}")));
    }
    let recipes = "all: a b c\n.PHONY: a b c\na:\n\tcd a && tofu apply -auto-approve\n\
        b:\n\tterraform -chdir=b apply -auto-approve\nc:\n\tcd c && terraform1.5.7 apply -auto-approve\n";
    project.write("Makefile", recipes);
    shell(&project, "flotilla run -- make -j3").succeeded().never_says("flotilla:");
    assert_eq!((project.sandbox().objects().len(), senders(&project)), (3, vec![true]));
    assert!(project.unpack("c/terraform.tfstate").contains("\"1.5.7\""));
}

#[test]
fn a_command_that_starts_no_cli_through_path_is_told_so() {
    let project = own_types_only();
    let line = format!("flotilla run -- sh -c 'tofu -version; {} fmt'", Cli::Tofu.program().display());
    shell(&project, &line).succeeded().says("OpenTofu v").says("so nothing was wrapped");
}

#[test]
fn a_signal_to_a_script_reaches_its_cli_once() {
    let project = own_types_only();
    project.sandbox().inject(Fault::new(Effect::HoldReply).on("GET", "/workRequests/").always());
    script(&project, "deploy", "exec tofu apply -auto-approve");
    let running = start(&project, "flotilla run -- ./deploy");
    project.await_faults();
    running.signal_leader(Signal::TERM);
    running.wait().says("is still being created").never_says("Two interrupts");
    assert!(!project.is_tainted(CLUSTER));
}

/// A Terragrunt unit whose state is at the backend, under the unit's name.
fn unit(project: &Project, backend: &Backend, name: &str, hcl: &str, needs: &[&str]) {
    let settings = format!(
        "terraform {{\nbackend \"http\" {{}}\nrequired_providers {{\noci = {{ source = {VENDOR_OCI:?} }}\n}}\n}}\n"
    );
    let variables: String = needs.iter().map(|need| format!("variable \"{need}\" {{}}\n")).collect();
    project.write(format!("modules/{name}/main.tf"), &[&settings, &variables, hcl].concat());
    let dependencies: String =
        needs.iter().map(|need| format!("dependency \"{need}\" {{ config_path = \"../{need}\" }}\n")).collect();
    let inputs: String = needs.iter().map(|need| format!("{need} = dependency.{need}.outputs.id\n")).collect();
    let state =
        format!("remote_state {{\nbackend = \"http\"\nconfig = {{ address = \"{}/{name}\" }}\n}}\n", backend.url);
    let source = format!("terraform {{ source = \"../../modules/{name}\" }}\n");
    project.write(
        format!("live/{name}/terragrunt.hcl"),
        &format!("{source}{state}{dependencies}inputs = {{\n{inputs}}}\n"),
    );
}

fn terragrunt_project() -> (Project, flotilla_testkit::mock::Network, Backend) {
    let (mut project, network) = project(Cli::Tofu);
    fs::remove_file(project.path("versions.tf")).unwrap();
    equip(&mut project);
    project.set("TG_NON_INTERACTIVE", "true");
    project.set("TG_NO_COLOR", "true");
    (project, network, Backend::serve())
}

/// The id of the first object of this type in a unit's state.
fn saved_id(backend: &Backend, unit: &str, type_name: &str) -> String {
    let state: Json = serde_json::from_slice(&backend.states.lock().unwrap()[&format!("/{unit}")]).unwrap();
    let resource =
        state["resources"].as_array().unwrap().iter().find(|resource| resource["type"] == type_name).unwrap();
    resource["instances"][0]["attributes"]["id"].as_str().unwrap().to_owned()
}

#[test]
fn terragrunt_applies_three_dependent_units_with_forwarded_types_and_an_http_backend() {
    let (project, network, backend) = terragrunt_project();
    let output = |address: &str| format!("output \"id\" {{ value = {address}.id }}\n");
    let cluster = oke::cluster("").replace("\"ocid1.vcn.oc1.iad.test\"", "var.network");
    let subnet = "resource \"oci_core_subnet\" \"main\" {\ncompartment_id = \"ocid1.compartment.oc1..test\"\n\
        vcn_id = var.network\ncidr_block = \"10.0.1.0/24\"\n}\n";
    let pool = oke::pool(1, "").replace(&oke::cluster(""), "").replace(&format!("{CLUSTER}.id"), "var.cluster");
    let pool = pool.replace("\"ocid1.subnet.oc1.iad.workers\"", "oci_core_subnet.main.id") + subnet;
    unit(&project, &backend, "network", &(VCN.to_owned() + &output("oci_core_vcn.main")), &[]);
    unit(&project, &backend, "cluster", &(cluster + &output(CLUSTER)), &["network"]);
    unit(&project, &backend, "pool", &pool, &["network", "cluster"]);
    let all =
        |command: &str| shell(&project, &format!("flotilla run -- terragrunt --working-dir live run --all {command}"));

    all("apply").succeeded();
    assert_eq!((network.lock().unwrap().len(), senders(&project)), (2, vec![true]));
    let objects = project.sandbox().objects();
    let of_kind = |kind: &str| objects.iter().find(|record| record.kind == kind).unwrap();
    assert_eq!(of_kind("cluster").body["vcnId"], saved_id(&backend, "network", "oci_core_vcn"));
    assert_eq!(of_kind("nodepool").body["clusterId"], saved_id(&backend, "cluster", "oci_containerengine_cluster"));
    assert_eq!(of_kind("nodepool").id, saved_id(&backend, "pool", POOL.trim_end_matches(".main")));
    assert_eq!(all("-- plan -detailed-exitcode").succeeded().text().matches("No changes").count(), 3);
    all("destroy").succeeded();
    assert_eq!((network.lock().unwrap().len(), project.sandbox().objects().len()), (0, 0));
}

#[test]
fn a_terragrunt_unit_resumes_its_own_create_and_never_anothers() {
    let (mut project, _, backend) = terragrunt_project();
    // Terragrunt then does not look on PATH.
    project.set("TG_TF_PATH", Cli::Terraform.program().display().to_string());
    for name in ["first", "second"] {
        unit(&project, &backend, name, &oke::cluster(""), &[]);
    }
    let apply = |name: &str| {
        start(&project, &format!("flotilla run -- terragrunt --working-dir live/{name} apply -auto-approve"))
    };
    project.sandbox().inject(Fault::new(Effect::HoldReply).on("GET", "/clusters/").always());
    let killed = apply("first");
    project.await_faults();
    killed.signal_group(Signal::KILL);
    killed.wait();
    eventually("the run has ended", || crate::processes_in(&project.path("")).is_empty());
    project.sandbox().clear_faults();
    let firsts = project.sandbox().objects()[0].id.clone();

    apply("second").wait().succeeded();
    apply("first").wait().succeeded();
    let [first, second] = ["first", "second"].map(|name| saved_id(&backend, name, "oci_containerengine_cluster"));
    assert_eq!(first, firsts);
    assert_eq!(
        project.sandbox().objects().into_iter().map(|record| record.id).collect::<BTreeSet<_>>(),
        [first, second].into()
    );
    assert_eq!((project.sandbox().objects().len(), senders(&project)), (2, vec![true]));
}

/// Ways in which a user makes `tofu` mean `flotilla run -- tofu`.
fn own_shims() -> [String; 3] {
    [
        format!("exec flotilla run -- {} \"$@\"", Cli::Tofu.program().display()),
        "exec flotilla run -- tofu \"$@\"".into(),
        "PATH=$(echo \"$PATH\" | tr : '\\n' | grep -v /work/bin | paste -sd:) exec flotilla run -- tofu \"$@\"".into(),
    ]
}

/// A provisioner that counts the wrappers above it: each has a process of its own that watches for signals.
const COUNT_WRAPPERS: &str = r#"resource "terraform_data" "count" {
  provisioner "local-exec" {
    command = "for p in /proc/[0-9]*; do [ $p/cwd -ef . ] && grep -a witnes[s] $p/cmdline; done 2>/dev/null | wc -l > wrappers"
  }
}
"#;

#[test]
fn a_users_own_shim_wraps_once_and_keeps_the_sandbox() {
    for shim in own_shims() {
        let project = own_types_only();
        project.write("count.tf", COUNT_WRAPPERS);
        script(&project, "bin/tofu", &shim);
        shell(&project, "flotilla run --sandbox -- tofu apply -auto-approve").succeeded().says("2 added");
        assert_eq!(project.unpack("wrappers").trim(), "1", "{shim}");
        shell(&project, "flotilla run --sandbox -- sh -c 'tofu plan -detailed-exitcode'").succeeded();
        assert_eq!(project.sandbox().requests().len(), 0, "{shim}");

        fs::remove_file(project.path("terraform.tfstate")).unwrap();
        shell(&project, "tofu apply -auto-approve").succeeded();
        assert_eq!((project.unpack("wrappers").trim(), senders(&project)), ("1", vec![true]), "{shim}");
    }
}

#[test]
fn a_link_to_flotilla_under_a_clis_name_wraps_that_cli() {
    let project = own_types_only();
    fs::create_dir(project.path("bin")).unwrap();
    std::os::unix::fs::symlink(tools::flotilla(), project.path("bin/tofu")).unwrap();
    shell(&project, "tofu apply -auto-approve").succeeded();
    shell(&project, "flotilla run -- tofu plan -detailed-exitcode").succeeded();
    assert_eq!(senders(&project), [true]);
}

#[test]
fn a_launcher_runs_once_and_the_cli_is_served_with_what_the_launcher_gave_it() {
    let (mut project, network) = project(Cli::Tofu);
    equip(&mut project);
    project.mock_backend();
    let user = project.variables.insert("OCI_USER_OCID".into(), "stranger".into()).unwrap();
    let tofu = Cli::Tofu.program();
    script(&project, "bin/tofu", &format!("echo \"$1\" >> calls\nOCI_USER_OCID={user} exec {} \"$@\"", tofu.display()));
    project.configure(&(VCN.to_owned() + &oke::cluster("")));
    shell(&project, "flotilla run -- tofu init").succeeded();
    shell(&project, "flotilla run -- tofu apply -auto-approve").succeeded();
    // Now only the remote state names the network.
    project.configure(&oke::cluster(""));
    shell(&project, "flotilla run -- tofu apply -auto-approve").succeeded().never_says("flotilla:");
    assert_eq!(project.unpack("calls"), "init\napply\napply\n");
    assert_eq!((network.lock().unwrap().len(), senders(&project)), (0, vec![true]));
}

#[test]
fn nested_runs_are_under_the_sandbox_if_any_of_them_is() {
    let lines = [
        "flotilla run --sandbox -- flotilla run -- tofu",
        "flotilla run -- flotilla run --sandbox -- tofu",
        "flotilla run --sandbox -- flotilla run --sandbox -- tofu",
        "flotilla run --sandbox -- ./scrubbed",
    ];
    for line in lines {
        let project = own_types_only();
        script(&project, "scrubbed", "exec env -i PATH=\"$PATH\" HOME=\"$HOME\" CHECKPOINT_DISABLE=1 tofu \"$@\"");
        shell(&project, &format!("{line} apply -auto-approve")).succeeded();
        assert_eq!(project.sandbox().requests().len(), 0, "{line}");
        shell(&project, "flotilla run --sandbox -- tofu plan -detailed-exitcode").succeeded();
    }
}

#[test]
fn under_the_sandbox_no_cli_of_a_script_reaches_a_real_state() {
    let project = own_types_only();
    project.apply();
    let before = project.state();
    shell(&project, "flotilla run --sandbox -- sh -c 'tofu destroy -auto-approve'")
        .failed()
        .says("which the sandbox did not create");
    let by_path = format!("flotilla run --sandbox -- sh -c '{} state rm {CLUSTER}'", Cli::Tofu.program().display());
    shell(&project, &by_path).failed().says("start tofu or terraform by its name");
    assert_eq!(project.state(), before);
}

#[test]
fn a_cli_that_a_provisioner_starts_is_wrapped_in_its_own_directory() {
    let mut project = Project::new(Cli::Tofu, Way::Wrapped);
    equip(&mut project);
    project.require("oracle/oci");
    project.write("inner/versions.tf", &project.unpack("versions.tf"));
    project.write("inner/main.tf", &oke::cluster(""));
    fs::remove_file(project.path("versions.tf")).unwrap();
    let command = "tofu -chdir=inner apply -auto-approve";
    project
        .configure(&format!(
            "resource \"terraform_data\" \"a\" {{\nprovisioner \"local-exec\" {{ command = {command:?} }}\n}}"
        ))
        .apply();
    assert_eq!(senders(&project), [true]);
    assert!(
        project.path("inner/.terraform/flotilla-journal").exists()
            && !project.path(".terraform/flotilla-journal").exists()
    );
}

#[test]
fn a_cli_that_is_started_by_its_path_in_another_directory_is_not_served() {
    let elsewhere = format!("{} -chdir=inner", Cli::Tofu.program().display());
    for mode in ["", "--sandbox"] {
        let project = own_types_only();
        for file in ["main.tf", "versions.tf"] {
            project.write(format!("inner/{file}"), &project.unpack(file));
        }
        script(&project, "launcher/tofu", &format!("exec {elsewhere} \"$@\""));
        let advice = "Put `flotilla run --` before the call";
        shell(&project, &format!("flotilla run {mode} -- launcher/tofu apply -auto-approve")).failed().says(advice);

        let provisioner = format!("provisioner \"local-exec\" {{ command = \"{elsewhere} apply -auto-approve\" }}");
        project.configure(&format!("resource \"terraform_data\" \"a\" {{\n{provisioner}\n}}"));
        shell(&project, &format!("flotilla run {mode} -- tofu apply -auto-approve")).failed().says(advice);
        assert!(!project.unpack("terraform.tfstate").contains("ocid1") && project.sandbox().objects().is_empty());
        assert!(!fs::read_to_string(project.path("inner/terraform.tfstate")).unwrap_or_default().contains("ocid1"));
    }
}

#[test]
fn a_provisioner_may_apply_another_state_in_the_same_directory() {
    let project = own_types_only();
    let command = format!("tofu apply -auto-approve -state=inner.tfstate -target={CLUSTER}");
    project.write(
        "a.tf",
        &format!("resource \"terraform_data\" \"a\" {{\nprovisioner \"local-exec\" {{ command = {command:?} }}\n}}"),
    );
    project.run("apply -auto-approve -target=terraform_data.a").succeeded();
    assert!(project.unpack("inner.tfstate").contains(&project.sandbox().objects()[0].id));
}
