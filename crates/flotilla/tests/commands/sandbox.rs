//! `flotilla sandbox`, `run --sandbox`, and the guards between the sandbox and anything real.

use std::io::{Read, Write};
use std::net::TcpStream;

use flotilla_testkit::oke::{self, CLUSTER, POOL};
use flotilla_testkit::{Cli, Project, Running, Signal, Way, eventually, tools};

/// The project's own sandbox stands for the real platform here: `run --sandbox` starts another.
fn sandboxed(hcl: &str) -> Project {
    let mut project = Project::new(Cli::Tofu, Way::Sandboxed);
    project.variables.retain(|name, _| !name.starts_with("FLOTILLA_"));
    project.require("oracle/oci");
    project.configure(hcl);
    project
}

#[test]
fn it_uses_no_real_credential_endpoint_or_proxy() {
    let block = "provider \"oci\" {\nauth = \"SecurityToken\"\nconfig_file_profile = \"PRODUCTION\"\nprivate_key_path = \"missing\"\n}\n";
    let mut project = sandboxed(&(block.to_owned() + &oke::pool(1, "")));
    project.set("HTTP_PROXY", format!("http://{}", project.address("oci")));
    project.apply();
    project.assert_settled();
    project.flotilla("sandbox objects").succeeded().says("oci nodepool workers ocid1.nodepool");
    project.run("destroy -auto-approve").succeeded();
    assert_eq!(project.sandbox().requests().len(), 0);
}

#[test]
fn a_platforms_provider_from_a_mirror_is_simulated_too_and_other_providers_are_named() {
    let project = sandboxed(&oke::cluster(""));
    project.require("mirror.example.test/acme/oci");
    project.apply();
    project.write("other.tf", "resource \"aws_vpc\" \"main\" {}");
    project.run("validate").says("not simulated, and act for real: aws");
    project.write("other.tf", "resource \"oci_core_vcn\" \"main\" {}");
    project.run("validate").failed().says("the sandbox does not simulate oci_core_vcn");
}

#[test]
fn it_refuses_a_remote_backend() {
    let mut project = sandboxed(&oke::cluster(""));
    project.mock_backend();
    project.run("init").failed().says("does not work with the http backend");
    project.way = Way::Wrapped;
    project.run("init").succeeded();
    project.way = Way::Sandboxed;
    std::fs::remove_file(project.path("backend.tf")).unwrap();
    project.run("init -migrate-state -force-copy").failed().says("does not work with the http backend");
    project.write("backend.tf.json", r#"{"terraform": {"cloud": {}}}"#);
    project.run("plan").failed().says("the cloud backend");
}

#[test]
fn it_refuses_a_state_with_objects_that_it_did_not_create() {
    for (hcl, address) in
        [(oke::cluster(""), CLUSTER), ("resource \"terraform_data\" \"real\" {}".into(), "terraform_data.real")]
    {
        let mut project = sandboxed(&hcl);
        project.way = Way::Wrapped;
        project.apply();
        project.way = Way::Sandboxed;
        let (before, refusal) = (project.state(), format!("holds {address}, which the sandbox did not create"));
        project.try_apply().failed().says(&refusal);
        assert_eq!(project.state(), before);
        std::fs::rename(project.path("terraform.tfstate"), project.path("kept.tfstate")).unwrap();
        project.run(&format!("state rm -state kept.tfstate {address}")).failed().says(&refusal);
    }
}

#[test]
fn its_own_state_may_hold_other_providers_objects() {
    let project = sandboxed("resource \"terraform_data\" \"own\" {}");
    project.apply();
    project.assert_settled();
}

#[test]
fn its_state_is_refused_without_it() {
    let mut project = sandboxed(&oke::cluster(""));
    project.apply();
    project.way = Way::Wrapped;
    project.try_apply().failed().says("belongs to the sandbox. Add --sandbox");
    // The mark is in the state itself, wherever that is taken.
    std::fs::remove_dir_all(project.path(".flotilla")).unwrap();
    for command in ["apply -auto-approve", "destroy -auto-approve -refresh=false"] {
        project.run(command).failed().says("This state belongs to the sandbox");
    }
    assert_eq!(project.sandbox().requests().len(), 0);
}

#[test]
fn people_can_inject_a_fault_cause_drift_and_reset() {
    let project = sandboxed(&oke::pool(1, ""));
    project.flotilla("sandbox fault no-capacity --method POST --path nodePools").succeeded();
    project.try_apply().failed().says("Out of host capacity");
    project.apply();
    project.flotilla("sandbox requests").succeeded().says("oci 202 POST /20180222/nodePools");
    project.flotilla(&format!(r#"sandbox drift {} {{"name":"renamed"}}"#, project.id(CLUSTER))).succeeded();
    project.flotilla(&format!("sandbox drift {} --remove", project.id(POOL))).succeeded();
    project.try_plan("").says("1 to add, 1 to change");
    project.flotilla(r#"sandbox set {"operation":1}"#).failed().says("unknown field `operation`");
    project.flotilla("sandbox reset").succeeded();
    project.try_plan("").says("2 to add");
}

fn get(url: &str, headers: &str) -> String {
    let mut stream = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    write!(stream, "GET /objects HTTP/1.0\r\n{headers}\r\n").unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn the_printed_environment_aims_a_client_at_it_and_its_control_api_is_closed_to_others() {
    let mut project = oke::project();
    let mut command = project.program(tools::flotilla());
    command.args(["sandbox", "--data", "data"]);
    let running = Running::start(command);
    eventually("the environment is printed", || running.stdout().ends_with('\n'));
    for line in running.stdout().lines() {
        let (name, value) = line.strip_prefix("export ").unwrap().split_once('=').unwrap();
        project.set(name, value.trim_matches('\''));
    }
    project.configure(&oke::cluster("")).apply();
    project.flotilla("sandbox objects").succeeded().says(&project.id(CLUSTER));
    project.flotilla("sandbox --data data").failed().says("another sandbox is using");

    let url = &project.variables["FLOTILLA_SANDBOX_URL"];
    let token = format!("authorization: Bearer {}\r\n", project.variables["FLOTILLA_SANDBOX_TOKEN"]);
    let statuses = [token.clone(), String::new(), token + "origin: https://page.example.test\r\n"]
        .map(|headers| get(url, &headers)[9..12].to_owned());
    assert_eq!(statuses, ["200", "401", "403"]);
    let mode = std::os::unix::fs::PermissionsExt::mode(&project.path("data").metadata().unwrap().permissions());
    assert_eq!(mode & 0o077, 0);
    running.signal_leader(Signal::INT);
    running.wait().succeeded();
}

#[test]
fn a_saved_plan_is_applied_only_where_it_was_made() {
    let mut project = sandboxed(&oke::cluster(""));
    project.way = Way::Wrapped;
    project.plan();
    project.way = Way::Sandboxed;
    project.run("apply plan").failed().says("was not planned under this sandbox");
    project.plan();
    project.way = Way::Wrapped;
    project.run("apply plan").failed().says("belongs to the sandbox");
    project.way = Way::Sandboxed;
    project.run("apply plan").succeeded();
    assert_eq!(project.sandbox().objects(), []);
}

#[test]
fn it_does_not_delete_another_workspaces_real_state() {
    let mut project = sandboxed(&oke::cluster(""));
    project.way = Way::Wrapped;
    project.run("workspace new live").succeeded();
    project.apply();
    project.run("workspace select default").succeeded();
    project.way = Way::Sandboxed;
    project.run("workspace delete -force live").failed().says("which the sandbox did not create");
}

#[test]
fn a_provider_with_for_each_leaves_a_state_that_can_be_read() {
    let provider =
        "provider \"oci\" {\nalias = \"by_region\"\nfor_each = toset([\"iad\", \"fra\"])\nregion = each.key\n}\n";
    let project = sandboxed(
        &(provider.to_owned() + &oke::cluster("for_each = toset([\"iad\"])\nprovider = oci.by_region[each.key]")),
    );
    project.apply();
    project.assert_settled();
}

#[test]
fn what_the_first_release_stored_opens_whole() {
    let mut project = Project::new(Cli::Tofu, Way::Sandboxed);
    project.variables.retain(|name, _| !name.starts_with("FLOTILLA_"));
    project.configure(include_str!("release-0.1.0/main.tf"));
    project.write("terraform.tfstate", include_str!("release-0.1.0/state.json"));
    project.write(".flotilla/objects.jsonl", include_str!("release-0.1.0/objects.jsonl"));
    project.assert_settled().never_says("Warning");
    project.run("apply -auto-approve -var grown=true").succeeded().says("0 added").says("0 destroyed");
    project.run("destroy -auto-approve").succeeded().says("11 destroyed");
}
