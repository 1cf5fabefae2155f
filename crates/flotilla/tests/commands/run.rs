//! `flotilla run` as a wrapper.

use flotilla_testkit::oke::{self, CLUSTER, POOL};
use flotilla_testkit::{Cli, Effect, Fault, Project, Way, json};

#[test]
fn exit_codes_pass_through_and_nothing_is_installed_or_locked() {
    let project = oke::project();
    project.configure(&oke::cluster("")).run("init").succeeded();
    assert_eq!(project.run("plan -detailed-exitcode").code, Some(2));
    assert!(!project.path(".terraform.lock.hcl").exists());
    project.apply();
    assert_eq!(project.state()["resources"][0]["provider"], r#"provider["registry.opentofu.org/oracle/oci"]"#);
    project.flotilla("run -- no-such-cli plan").failed().says("cannot find no-such-cli");
}

#[test]
fn each_alias_has_its_own_credentials_and_files_are_found_under_chdir() {
    let project = oke::project();
    let key = std::fs::read_to_string(&project.variables["OCI_PRIVATE_KEY_PATH"]).unwrap();
    project.write("inner/key.pem", &key);
    let providers = "provider \"oci\" { private_key_path = \"key.pem\" }\nprovider \"oci\" {\nalias = \"other\"\nuser_ocid = \"stranger\"\n}\n";
    let other = oke::cluster("provider = oci.other").replace("\"main\"", "\"other\"");
    project.write("inner/main.tf", &[providers, &oke::cluster(""), &other].concat());
    project.run("-chdir=inner apply -auto-approve").failed().says("Could not create cluster \"other\"").says("401");
    assert_eq!(
        project.sandbox().objects().iter().map(|record| &record.body["name"]).collect::<Vec<_>>(),
        [&json!("main")]
    );
}

#[test]
fn a_provider_block_that_is_unknown_until_apply_is_never_filled_from_elsewhere() {
    let project = oke::project();
    let late = "resource \"terraform_data\" \"user\" { input = \"ocid1.user.oc1..sandbox\" }\n\
        provider \"oci\" { user_ocid = terraform_data.user.output }\n";
    project.configure(&(late.to_owned() + &oke::cluster(""))).plan().expect(CLUSTER, "create");
    assert_eq!(project.sandbox().requests().len(), 0);
    project.run("apply plan").succeeded();
    project.assert_settled();
}

#[test]
fn a_value_of_several_megabytes_gets_through() {
    let project = oke::project();
    project.write("big", &"x".repeat(3 << 20));
    project.configure(&oke::pool(1, "node_metadata = { user_data = sensitive(file(\"big\")) }")).apply();
    project.assert_settled();
}

#[test]
fn a_refresh_reads_each_object_once_and_a_targeted_one_reads_no_others() {
    for way in [Way::Wrapped, Way::Installed] {
        let project = Project::new(Cli::Tofu, way);
        project.require("oracle/oci");
        project.configure(&oke::pool(1, "count = 12")).apply();
        project.sandbox().take_requests();
        project.assert_settled();
        assert_eq!(project.sandbox().take_requests().len(), 13);
        project.try_plan(&format!("-target={CLUSTER}")).succeeded();
        assert_eq!(project.sandbox().take_requests().len(), 1);

        // The CLI asks for no pool until it has the cluster.
        project.sandbox().inject(Fault::new(Effect::HoldRequest).on("GET", "/clusters/"));
        let _running = project.start("plan");
        flotilla_testkit::eventually("the pools are read ahead", || project.sandbox().requests().len() == 13);
    }
}

#[test]
fn only_its_user_can_reach_a_providers_socket() {
    use std::os::unix::fs::PermissionsExt;
    for way in [Way::Wrapped, Way::Installed] {
        let project = Project::new(Cli::Tofu, way);
        project.require("oracle/oci");
        project.sandbox().inject(Fault::new(Effect::HoldRequest));
        let _running = project.configure(&oke::cluster("")).start("plan");
        project.await_faults();
        let folders = std::fs::read_dir(&project.variables["TMPDIR"]).unwrap().map(|entry| entry.unwrap().path());
        let folders = folders.filter(|folder| folder.join("socket").exists());
        let modes: Vec<_> = folders.map(|folder| folder.metadata().unwrap().permissions().mode() & 0o777).collect();
        assert!(!modes.is_empty() && modes.iter().all(|mode| *mode == 0o700), "{modes:?}");
    }
}

#[test]
fn a_large_remote_state_is_read_ahead_too() {
    for way in [Way::Wrapped, Way::Installed] {
        let project = Project::new(Cli::Tofu, way);
        project.mock_backend();
        project.require("oracle/oci");
        project.configure(&oke::pool(1, "count = 15")).run("init").succeeded();
        project.apply();
        project.sandbox().take_requests();
        project.assert_settled();
        assert_eq!(project.sandbox().take_requests().len(), 16);

        // The CLI asks for no more than ten while these are unanswered.
        project.sandbox().inject(Fault::new(Effect::HoldRequest).on("GET", "/nodePools/").always());
        let _running = project.start("plan");
        flotilla_testkit::eventually("the pools are read ahead", || project.sandbox().requests().len() == 16);
    }
}

#[test]
fn many_creates_share_their_look_for_twins_and_read_each_new_object_once() {
    let project = oke::project();
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    project.configure(&oke::cluster("")).apply();
    project.sandbox().take_requests();
    project.configure(&oke::pool(1, "count = 12")).apply();
    // The cluster, a list each for the plan and the apply, and for each pool its create, work request and read.
    assert_eq!(project.sandbox().take_requests().len(), 1 + 2 + 12 * 3);
}

#[test]
fn what_is_read_ahead_shows_drift_and_deletion() {
    let project = oke::project();
    project.configure(&oke::pool(1, "count = 3")).apply();
    let ids: Vec<_> =
        project.instances(POOL).iter().map(|pool| pool["attributes"]["id"].as_str().unwrap().to_owned()).collect();
    project.sandbox().edit("oci", "nodepool", &ids[0], &json!({"name": "renamed"})).unwrap();
    project.sandbox().remove("oci", "nodepool", &ids[1]).unwrap();
    let plan = project.plan();
    assert_eq!([0, 1, 2].map(|index| plan.action(&format!("{POOL}[{index}]"))), ["update", "create", "no-op"]);
}

#[test]
fn the_demo_runs_under_both_clis() {
    for cli in ["tofu", "terraform"] {
        oke::project()
            .flotilla(&format!("demo --cli {cli}"))
            .succeeded()
            .says("No changes")
            .says("The sandbox is empty");
    }
    let mut project = oke::project();
    project.set("PATH", "/nonexistent");
    project.flotilla("demo").failed().says("neither tofu nor terraform is on PATH; install one");
}
