//! With a lock file that names the vendor's real oci provider, the plain CLI works after any wrapped command.

use std::fs;

use flotilla_testkit::oke::{self, CLUSTER, POOL};
use flotilla_testkit::tools::{VENDOR_OCI, recording};
use flotilla_testkit::{Cli, Json, Project, Running, Way, json};

use crate::forwarding::{VCN, project, senders};

const NEWER: &str = "network_launch_type = \"VFIO\"";

/// A fresh checkout: it has the lock file of an ordinary init, and has been through a wrapped one.
fn locked(cli: Cli, hcl: &str) -> Project {
    let (project, _) = project(cli);
    project.configure(hcl).plain("init").succeeded();
    let lock = project.unpack(".terraform.lock.hcl");
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    project.run("init").succeeded().never_says("flotilla:");
    assert_eq!(project.unpack(".terraform.lock.hcl"), lock);
    project
}

#[track_caller]
fn assert_plain_cli_works(project: &Project) {
    project.plain("plan -detailed-exitcode").succeeded();
    project.plain("show -json").succeeded();
    project.plain(&format!("state show {POOL}")).succeeded().says("workers");
}

/// It writes empty values and then removes values, which the two providers would spell differently in a plan.
fn fleet(size: u32) -> String {
    let groups = if size == 1 { "nsg_ids = [\"ocid1.networksecuritygroup.oc1.iad.a\"]" } else { "" };
    let cluster = format!(
        "endpoint_config {{\nsubnet_id = \"ocid1.subnet.oc1.iad.api\"\n{groups}\n}}\noptions {{ service_lb_subnet_ids = [] }}"
    );
    let pool = oke::pool(size, "node_metadata = {}\nfreeform_tags = { a = \"b\", c = null }");
    let lookup = format!("data \"oci_containerengine_node_pool\" \"same\" {{ node_pool_id = {POOL}.id }}\n");
    pool.replace(&oke::cluster(""), &oke::cluster(&cluster)) + &lookup
}

fn take_turns(cli: Cli) {
    let project = locked(cli, &fleet(1));
    let wrapped_then_plain = || {
        project.run("plan -out=plan").succeeded();
        project.plain("show -json plan").succeeded();
        project.plain("apply plan").succeeded();
        assert_eq!(senders(&project), [false]);
    };
    let plain_then_wrapped = || {
        project.plain("plan -out=plan").succeeded();
        project.run("show -json plan").succeeded();
        project.run("apply plan").succeeded();
        assert_eq!(senders(&project), [true]);
        assert_plain_cli_works(&project);
    };
    plain_then_wrapped();
    project.configure(&fleet(2));
    wrapped_then_plain();
    project.apply().says("No changes");
    assert_plain_cli_works(&project);
    project.configure(&fleet(3));
    plain_then_wrapped();

    let id = project.id(POOL);
    project.run(&format!("state rm {POOL}")).succeeded();
    project.run(&format!("import {POOL} {id}")).succeeded();
    assert_plain_cli_works(&project);
    project.destroy();
    project.take_writes();
    wrapped_then_plain();
}

#[test]
fn states_and_saved_plans_cross_both_ways_under_tofu() {
    take_turns(Cli::Tofu);
}

#[test]
fn states_and_saved_plans_cross_both_ways_under_terraform() {
    take_turns(Cli::Terraform);
}

#[test]
fn states_and_saved_plans_cross_both_ways_under_terraform_1_5() {
    take_turns(Cli::Terraform1_5);
}

#[test]
fn states_and_saved_plans_cross_both_ways_under_terraform_1_13() {
    take_turns(Cli::Terraform1_13);
}

#[test]
fn the_schemas_are_exactly_the_locked_releases() {
    let project = locked(Cli::Terraform, &oke::pool(1, ""));
    let without_descriptions = |output: flotilla_testkit::Output| {
        let mut schemas: Json = output.succeeded().stdout.parse().unwrap();
        for kind in ["resource_schemas", "data_source_schemas"] {
            for schema in schemas["provider_schemas"][VENDOR_OCI][kind].as_object_mut().unwrap().values_mut() {
                schema["block"]["description"] = Json::Null;
            }
        }
        schemas
    };
    let theirs = without_descriptions(project.plain("providers schema -json"));
    let differences = json_patch::diff(&without_descriptions(project.run("providers schema -json")), &theirs);
    assert_eq!(differences.0, []);
}

#[test]
fn a_state_that_release_0_1_0_left_is_healed_by_the_next_apply() {
    for (cli, plain_command) in [(Cli::Terraform1_13, "plan"), (Cli::Terraform, "show -json")] {
        let project = locked(cli, &oke::pool(1, ""));
        // This makes the objects that the recorded state describes, but for their ids.
        project.apply();
        let ids = [CLUSTER, POOL].map(|address| (address, project.id(address)));
        project.write("terraform.tfstate", &recording("oci", "flotilla-0.1.0.tfstate"));
        for (address, id) in ids {
            project.write("terraform.tfstate", &project.unpack("terraform.tfstate").replace(&project.id(address), &id));
        }
        assert_ne!(project.plain(plain_command).code, Some(0));
        project.run("show -json").succeeded().says("network_launch_type");
        project.run(&format!("apply -auto-approve -target={CLUSTER}")).succeeded();
        project.run(&format!("state show {POOL}")).succeeded();
        project.plan().expect(POOL, "no-op");
        project.run("apply plan").succeeded();
        assert_plain_cli_works(&project);
    }
}

#[test]
fn without_a_lock_file_no_identity_reaches_state_either() {
    for way in [Way::Wrapped, Way::Installed] {
        let project = Project::new(Cli::Terraform1_13, way);
        project.require("oracle/oci");
        project.configure(&oke::cluster("")).apply();
        let mut state = project.state();
        assert_eq!(state["resources"][0]["instances"][0]["identity"], Json::Null);
        state["resources"][0]["instances"][0]["identity"] = json!({"id": project.id(CLUSTER)});
        project.write("terraform.tfstate", &state.to_string());
        project.apply().says("No changes");
        assert_eq!(project.instances(CLUSTER)[0]["identity"], Json::Null);
    }
}

#[test]
fn an_argument_newer_than_the_release_works_with_a_notice_until_it_is_removed() {
    let project = locked(Cli::Tofu, &oke::pool(1, ""));
    let notice = "8.3.0 lacks network_launch_type in oci_containerengine_node_pool. To go back";
    project.configure(&oke::pool(1, NEWER)).plan().output.says(notice);
    // A saved plan brings its configuration along.
    project.configure("").run("apply plan").succeeded();
    assert_eq!(project.take_writes()[1].body["networkLaunchType"], "VFIO");
    assert_eq!(project.attributes(POOL).get("secondary_vnics"), None);

    let reads = format!("output \"launch\" {{ value = {POOL}.network_launch_type }}");
    project.configure(&(oke::pool(1, "") + &reads)).apply().says(notice).says("launch = \"VFIO\"");
    project.configure(&oke::pool(1, "")).apply().never_says("flotilla:");
    assert_plain_cli_works(&project);
}

#[test]
fn a_provider_argument_newer_than_the_release_is_kept_from_the_vendor() {
    let block = "provider \"oci\" { workload_identity_token_path = \"unused\" }\n";
    let (project, network) = project(Cli::Tofu);
    project.configure(&[block, VCN, &oke::cluster("")].concat()).run("init").succeeded();
    project.apply().says("lacks workload_identity_token_path in the provider block");
    assert_eq!(network.lock().unwrap().len(), 1);
}

#[test]
fn a_constraint_that_the_locked_release_does_not_meet_is_the_clis_error() {
    let requirement = |version: &str| {
        format!(
            "terraform {{\nrequired_providers {{\noci = {{ source = {VENDOR_OCI:?}, version = {version:?} }}\n}}\n}}\n"
        )
    };
    let project = locked(Cli::Tofu, &oke::cluster(""));
    project.write("inner/main.tf", &requirement("~> 8.2"));
    project.write("call.tf", "module \"inner\" { source = \"./inner\" }");
    project.run("init").succeeded();
    project.apply();
    assert_eq!(senders(&project), [true]);

    project.write("inner/main.tf", &requirement(">= 8.20"));
    for command in ["plan", "init"] {
        let plain = project.plain(command).failed().says("8.20");
        assert!(project.run(command).failed().stderr.ends_with(&plain.stderr), "{}", plain.stderr);
    }
    project.write("inner/x_override.tf", &requirement("8.3.0"));
    project.assert_settled().never_says("flotilla:");
    // The module stays in the CLI's records, and no longer counts.
    fs::remove_file(project.path("inner/x_override.tf")).unwrap();
    project.write("call.tf", "");
    project.assert_settled().never_says("flotilla:");
}

#[test]
fn a_locked_release_that_is_not_installed_is_the_clis_error() {
    let project = locked(Cli::Tofu, &oke::cluster(""));
    fs::remove_dir_all(project.path(".terraform")).unwrap();
    project.try_apply().failed().says("8.3.0 is not installed").says("Required plugins are not installed");
}

#[test]
fn query_and_import_by_identity_work_and_the_next_apply_removes_the_identity() {
    let project = locked(Cli::Terraform, &oke::pool(1, ""));
    project.apply();
    let id = project.id(POOL);
    project.run(&format!("state rm {POOL}")).succeeded();
    let list = "list \"oci_containerengine_node_pool\" \"all\" {\nprovider = oci\ninclude_resource = true\nconfig { scope = \"ocid1.compartment.oc1..test\" }\n}";
    project.write("pools.tfquery.hcl", list);
    project.run("query").succeeded().says(&format!("id={id} workers"));
    fs::remove_file(project.path("pools.tfquery.hcl")).unwrap();
    project.write("import.tf", &format!("import {{\nto = {POOL}\nidentity = {{ id = \"{id}\" }}\n}}"));
    project.plan();
    project.run("apply plan").succeeded().says("1 imported, 0 added, 0 changed");
    project.apply().says("8.3.0 lacks the identity by which oci_containerengine_node_pool is imported");
    fs::remove_file(project.path("import.tf")).unwrap();
    assert_plain_cli_works(&project);
}

#[test]
fn each_object_is_still_read_once() {
    let project = locked(Cli::Tofu, &oke::pool(1, "count = 12"));
    project.apply();
    project.sandbox().take_requests();
    project.assert_settled();
    assert_eq!(project.sandbox().take_requests().len(), 13);
}

#[test]
fn a_plan_is_applied_in_another_checkout_with_nothing_but_the_plan_passed_on() {
    let (project, network) = project(Cli::Tofu);
    project.mock_backend();
    project.configure(&(VCN.to_owned() + &oke::pool(1, ""))).run("init").succeeded();
    project.plan();
    for file in [".terraform.lock.hcl", "backend.tf", "main.tf", "versions.tf"] {
        project.write(format!("elsewhere/{file}"), &project.unpack(file));
    }
    fs::rename(project.path("plan"), project.path("elsewhere/plan")).unwrap();
    for command in ["init", "apply plan"] {
        let mut command = project.command(command);
        command.current_dir(project.path("elsewhere"));
        Running::start(command).wait().succeeded();
    }
    assert_eq!((network.lock().unwrap().len(), senders(&project)), (1, vec![true]));
    assert_plain_cli_works(&project);
}

#[test]
fn a_state_that_is_encrypted_with_a_variable_is_read() {
    let project = locked(Cli::Tofu, &oke::cluster(""));
    let encryption = "variable \"phrase\" {}\nterraform {\nencryption {\n\
        key_provider \"pbkdf2\" \"a\" {\npassphrase = var.phrase\niterations = 200000\n}\n\
        method \"aes_gcm\" \"a\" { keys = key_provider.pbkdf2.a }\nstate { method = method.aes_gcm.a }\n}\n}\n";
    project.write("encryption.tf", encryption);
    for command in ["apply -auto-approve", "plan -detailed-exitcode"] {
        project.run(&format!("{command} -var phrase=sixteen-letters-or-more")).succeeded().never_says("flotilla:");
    }
    assert!(project.state()["encrypted_data"].is_string());
}
