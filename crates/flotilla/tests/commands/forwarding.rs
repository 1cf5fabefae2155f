//! Whole configurations, whose other types go to the vendor's real oci provider.

use std::fs;

use flotilla_testkit::mock::Network;
use flotilla_testkit::oke::{self, CLUSTER};
use flotilla_testkit::tools::{VENDOR_OCI, vendor_mirror};
use flotilla_testkit::{Cli, Json, Project, Way, eventually};

use crate::processes_in;

pub const VCN: &str = r#"
resource "oci_core_vcn" "main" {
  compartment_id = "ocid1.compartment.oc1..test"
  cidr_blocks    = ["10.0.0.0/16"]
  display_name   = "first"
}
"#;

const SUBNET_MODULE: &str = r#"
terraform {
  required_providers {
    oci = { source = "registry.terraform.io/hashicorp/oci", version = "~> 8.3.0" }
  }
}
variable "vcn_id" {}
resource "oci_core_subnet" "main" {
  compartment_id = "ocid1.compartment.oc1..test"
  vcn_id         = var.vcn_id
  cidr_block     = "10.0.1.0/24"
}
output "id" { value = oci_core_subnet.main.id }
"#;

pub fn project(cli: Cli) -> (Project, Network) {
    let mut project = Project::new(cli, Way::Wrapped);
    // The vendor's provider bends the protocol's rules in its own ways.
    project.is_audited = false;
    project.require(VENDOR_OCI);
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    let network = project.mock_network();
    (project, network)
}

fn mixed(size: u32, name: &str) -> String {
    let module = "provider \"oci\" { alias = \"network\" }\nmodule \"subnet\" {\nsource = \"./subnet\"\n\
        providers = { oci = oci.network }\nvcn_id = oci_core_vcn.main.id\n}\n";
    let fleet = oke::pool(size, "count = 2").replace("\"ocid1.vcn.oc1.iad.test\"", "oci_core_vcn.main.id");
    [&VCN.replace("first", name), module, &fleet.replace("\"ocid1.subnet.oc1.iad.workers\"", "module.subnet.id")]
        .concat()
}

/// For each run of writes since the last look, whether Flotilla sent them.
pub fn senders(project: &Project) -> Vec<bool> {
    let mut is_ours: Vec<_> =
        project.take_writes().iter().map(|write| write.headers["user-agent"].starts_with("Flotilla")).collect();
    is_ours.dedup();
    is_ours
}

fn whole_life(cli: Cli) {
    let (mut project, network) = project(cli);
    project.write("subnet/main.tf", SUBNET_MODULE);
    project.configure(&mixed(1, "first"));
    project.way = Way::Vendor;
    project.run("init").succeeded();
    let lock = fs::read(project.path(".terraform.lock.hcl")).unwrap();

    project.way = Way::Wrapped;
    project.run("init").succeeded();
    project.plan().expect("module.subnet.oci_core_subnet.main", "create");
    project.run("apply plan").succeeded().says("5 added");
    project.configure(&mixed(2, "second")).apply().says("3 changed");
    for address in ["oci_core_vcn.main", CLUSTER] {
        let id = project.id(address);
        project.run(&format!("state rm {address}")).succeeded();
        project.run(&format!("import {address} {id}")).succeeded();
    }
    project.run("show").succeeded().says("display_name = \"second\"");
    assert_eq!(senders(&project), [true]);
    assert_eq!(fs::read(project.path(".terraform.lock.hcl")).unwrap(), lock);
    let state = project.state();
    assert!(
        state["resources"]
            .as_array()
            .unwrap()
            .iter()
            .all(|resource| resource["provider"].as_str().unwrap().contains(VENDOR_OCI))
    );

    project.way = Way::Vendor;
    project.assert_settled();

    // The network's types are now named by the state alone.
    project.way = Way::Wrapped;
    project.configure("provider \"oci\" { alias = \"network\" }").apply().says("5 destroyed");
    assert_eq!((network.lock().unwrap().len(), project.sandbox().objects().len()), (0, 0));
    eventually("the vendor's processes have gone", || processes_in(&project.path("")).is_empty());
}

#[test]
fn a_mixed_configuration_lives_under_tofu_and_goes_back_to_the_vendor() {
    whole_life(Cli::Tofu);
}

#[test]
fn a_mixed_configuration_lives_under_terraform_and_goes_back_to_the_vendor() {
    whole_life(Cli::Terraform);
}

#[test]
fn init_installs_the_vendor_only_when_something_needs_it() {
    let (project, _) = project(Cli::Tofu);
    project.configure(&oke::cluster("")).run("init").succeeded();
    assert!(!project.path(".terraform/providers").exists());
    project.write("network/main.tf", &SUBNET_MODULE.replace("\"vcn_id\" {}", "\"vcn_id\" { default = \"x\" }"));
    project.write("network.tf", "module \"network\" { source = \"./network\" }");
    project.run("get").succeeded();
    project
        .run("validate")
        .failed()
        .says("oci_core_subnet needs the vendor's provider. Install it with: flotilla run -- tofu init");
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    project.run("init").succeeded().never_says("init runs once more");
    project.run("validate").succeeded();
}

#[test]
fn init_installs_the_vendor_for_a_module_that_it_has_yet_to_fetch_and_says_its_piece_once() {
    let (project, _) = project(Cli::Tofu);
    project.write("network/main.tf", SUBNET_MODULE);
    // The CLI fetches a module that is given by its absolute path, as it does one from Git.
    project.configure(&format!("module \"network\" {{\nsource = {:?}\nvcn_id = \"x\"\n}}", project.path("network")));
    let output = project.run("init").succeeded().says("init runs once more");
    assert_eq!(output.stdout.matches("successfully initialized").count(), 1);
    project.run("validate").succeeded();
}

#[test]
fn a_provider_that_only_a_remote_state_names_is_served() {
    let project = oke::project();
    project.mock_backend();
    project.configure(&oke::cluster("")).run("init").succeeded().says("was not installed for oci");
    project.apply();
    project.configure("").write("versions.tf", "");
    project.apply().says("1 destroyed");
}

#[test]
fn the_other_commands_work_in_a_workspace_under_chdir_with_a_data_directory_and_a_remote_backend() {
    let (mut project, network) = project(Cli::Tofu);
    project.set("TF_DATA_DIR", "data");
    project.configure(&(VCN.to_owned() + &oke::cluster("")));
    project.write("tests/plan.tftest.hcl", "run \"plan\" {\ncommand = plan\nassert {\ncondition = oci_core_vcn.main.display_name == \"first\"\nerror_message = \"name\"\n}\n}");
    let run = |arguments: &str| {
        let mut command = project.command(&format!("-chdir=work {arguments}"));
        command.current_dir(project.path("..")).env_remove("TF_CLI_ARGS");
        flotilla_testkit::Running::start(command).wait().succeeded()
    };
    run("init");
    run("workspace new other");
    assert!(run("apply -auto-approve -json").stdout.lines().all(|line| serde_json::from_str::<Json>(line).is_ok()));
    run("test").says("1 passed");
    let schema: Json = serde_json::from_str(&run("providers schema -json").stdout).unwrap();
    assert!(schema["provider_schemas"][VENDOR_OCI]["resource_schemas"].as_object().unwrap().len() > 900);

    project.write(
        "terraform.tfstate",
        &fs::read_to_string(project.path("terraform.tfstate.d/other/terraform.tfstate")).unwrap(),
    );
    run("workspace select default");
    fs::remove_dir_all(project.path("terraform.tfstate.d")).unwrap();
    project.mock_backend();
    run("init -force-copy");
    let mut console = project.program("sh");
    console
        .args(["-c", "echo oci_core_vcn.main.id | \"$0\" run -- tofu console"])
        .arg(flotilla_testkit::tools::flotilla());
    flotilla_testkit::Running::start(console).wait().succeeded().says("ocid1.network");
    project.configure(&oke::cluster(""));
    run("apply -auto-approve");
    assert_eq!(network.lock().unwrap().len(), 0);
}

/// Installs a shell script as the vendor's provider. `$VENDOR` in it is the real one.
fn with_script_as_vendor(script: &str, hcl: &str) -> Project {
    let (mut project, _) = project(Cli::Tofu);
    let package = format!("{VENDOR_OCI}/8.3.0/{}/terraform-provider-oci_v8.3.0", flotilla::install::target());
    project.write_program(format!("mirror/{package}"), &format!("#!/bin/sh\necho >> started\n{script}\n"));
    project.set("VENDOR", vendor_mirror().join(package).display().to_string());
    project.install_from(&[project.path("mirror")]);
    project.way = Way::Vendor;
    project.configure(hcl).run("init").succeeded();
    project.way = Way::Wrapped;
    project
}

#[test]
fn a_configuration_with_only_flotillas_types_starts_the_vendor_only_to_learn_its_schemas() {
    let project = with_script_as_vendor("exec \"$VENDOR\"", &oke::pool(1, ""));
    project.run("validate").succeeded();
    fs::remove_file(project.path("started")).unwrap();
    project.plan();
    project.run("apply plan").succeeded();
    project.destroy();
    assert!(!project.path("started").exists());
}

#[test]
fn a_binary_that_does_not_match_the_lock_file_is_never_run() {
    let project = with_script_as_vendor("exec \"$VENDOR\"", VCN);
    project.run("validate").succeeded();
    fs::remove_file(project.path("started")).unwrap();
    let package = project
        .path(format!("mirror/{VENDOR_OCI}/8.3.0/{}/terraform-provider-oci_v8.3.0", flotilla::install::target()));
    fs::write(&package, fs::read_to_string(&package).unwrap().replace("exec", "    ")).unwrap();
    project.run("validate").failed().says("does not match the lock file");
    assert!(!project.path("started").exists());
}

#[test]
fn the_vendors_crash_is_a_diagnostic_and_costs_none_of_flotillas_objects() {
    let script = "[ -e crash ] && { echo 'panic: it broke' >&2; exit 2; }\nexec \"$VENDOR\"";
    let project = with_script_as_vendor(script, &(VCN.to_owned() + &oke::cluster("")));
    project.plan();
    project.write("crash", "");
    project.run("apply plan").failed().says("The vendor's provider failed").says("panic: it broke");
    assert_eq!(project.sandbox().objects()[0].id, project.id(CLUSTER));
}

#[test]
fn the_vendor_is_found_wherever_the_cli_would_find_it() {
    let installed = |project: &Project| project.path(format!(".terraform/providers/{VENDOR_OCI}/8.3.0"));
    let without_hashes = |project: &Project| {
        project.write(".terraform.lock.hcl", &format!("provider \"{VENDOR_OCI}\" {{\n  version = \"8.3.0\"\n}}\n"));
        project.plain("validate").succeeded();
    };
    let for_another_processor = |project: &Project| {
        let own = installed(project).join(flotilla::install::target());
        fs::rename(own, installed(project).join("linux_emulated")).unwrap();
    };
    let in_development = |project: &Project| {
        fs::remove_dir_all(project.path(".terraform")).unwrap();
        fs::remove_file(project.path(".terraform.lock.hcl")).unwrap();
        let directory = vendor_mirror().join(VENDOR_OCI).join("8.3.0").join(flotilla::install::target());
        let settings = format!(
            "# mine\r\nprovider_installation {{\r\n  dev_overrides {{ {VENDOR_OCI:?} = {directory:?} }}\r\n  direct {{}}\r\n}}\r\n"
        );
        fs::write(&project.variables["TF_CLI_CONFIG_FILE"], settings).unwrap();
        project.plain("validate").succeeded();
    };
    for arrange in [&without_hashes as &dyn Fn(&Project), &for_another_processor, &in_development] {
        let (project, network) = project(Cli::Tofu);
        project.configure(&(VCN.to_owned() + &oke::cluster(""))).run("init").succeeded();
        arrange(&project);
        project.apply();
        assert_eq!((network.lock().unwrap().len(), senders(&project)), (1, vec![true]));
    }
}
