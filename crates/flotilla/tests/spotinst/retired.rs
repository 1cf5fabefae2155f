//! The retired generation: its import, and keeping what was imported.

use flotilla_testkit::{Cli, Damage, Effect, Fault, Json, Project, Signal, eventually, json};

use crate::ocean::{self, applied, block, edit, refusal, stored, switch_on, take_bodies};
use crate::vendor::vendors_project;

const CLUSTER: &str = "spotinst_ocean_aks.c";

fn cluster(arguments: &str) -> String {
    format!(
        r#"resource "spotinst_ocean_aks" "c" {{
          name                    = "shop"
          acd_identifier          = "acd-0a0b0c0d"
          aks_name                = "shop-aks"
          aks_resource_group_name = "shop-rg"
          ssh_public_key          = "ssh-ed25519 first"
          {arguments}
        }}
        "#
    )
}

fn launch(project: &Project) -> Json {
    stored(project, "v1-cluster")["virtualNodeGroupTemplate"]["launchSpecification"].clone()
}

fn in_launch(settings: Json) -> Json {
    json!({"virtualNodeGroupTemplate": {"launchSpecification": settings}})
}

#[test]
fn the_wait_for_the_import_ends_with_the_upload_a_timeout_an_interrupt_or_another_error() {
    let project = ocean::project();
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("POST", "/import/").always());
    let output = project.configure(&cluster(&block("timeouts", "create = \"1s\""))).try_apply().failed();
    output
        .says("FAILED_TO_IMPORT_OCEAN_CLUSTER: Nothing has been uploaded")
        .says("Nothing was created")
        .says("timeouts.create");

    project.sandbox().take_requests();
    let running = project.configure(&cluster("")).start("apply -auto-approve");
    eventually("the import is tried again", || {
        project.sandbox().requests().iter().filter(|sent| sent.method == "POST").count() > 1
    });
    running.signal_group(Signal::INT);
    running.wait().failed().says("interrupted").says("FAILED_TO_IMPORT_OCEAN_CLUSTER");

    project.sandbox().clear_faults();
    project.sandbox().inject(refusal("VALIDATION_ERROR", "no such cluster").on("POST", "/import/"));
    project.try_apply().failed().says("no such cluster").never_says("Spot has retired");

    project.sandbox().take_requests();
    project.sandbox().inject(Fault { times: 4, ..Fault::new(Effect::FailOperation).on("POST", "/import/") });
    project.sandbox().inject(Fault::new(Effect::DropRequest).on("POST", "/cluster?"));
    project.apply();
    let imports = project.sandbox().take_requests().into_iter().filter(|request| request.path.contains("/import/"));
    assert_eq!(imports.map(|import| import.status.unwrap()).collect::<Vec<_>>(), [400, 400, 400, 400, 200]);
}

#[test]
fn routes_that_no_longer_answer_are_explained_and_state_is_kept() {
    let project = applied(&cluster(""));
    switch_on(&project, "spotinst-v1-retired");
    project.try_apply().failed().says("Spot has retired").says("spotinst_ocean_aks_np");
    assert_eq!(project.instances(CLUSTER).len(), 1);
}

#[test]
fn imported_values_stay_and_an_update_sends_only_its_change() {
    let partial =
        block("autoscaler", "autoscale_is_enabled = true") + &block("strategy", "fallback_to_ondemand = true");
    let project = applied(&cluster(&(partial.clone() + "custom_data = \"date\"")));
    let (created, whole) = (launch(&project), stored(&project, "v1-cluster"));
    assert_eq!(
        [&created["maxPods"], &created["osDisk"]["sizeGB"], &created["customData"]],
        [&json!(30), &json!(128), &json!("date")]
    );
    assert_eq!(
        (&created["tags"][0]["tagKey"], &whole["autoScaler"]),
        (&json!("poolName"), &json!({"isEnabled": true}))
    );
    assert!(whole["virtualNodeGroupTemplate"]["vmSizes"].is_object());

    edit(&project, "v1-cluster", &in_launch(json!({"login": {"sshPublicKey": null}})));
    project.assert_settled();
    project.configure(&cluster(&partial).replace("first", "second")).apply();
    let sent = in_launch(json!({"login": {"sshPublicKey": "ssh-ed25519 second"}}));
    assert_eq!(take_bodies(&project, "PUT"), [json!({"cluster": sent})]);

    let interface = block("network.network_interface", "subnet_name = \"other\"\nis_primary = true");
    project.configure(&cluster(&(interface + &block("autoscaler.resource_limits", "max_vcpu = 8")))).apply();
    let mut moved = created["network"]["networkInterfaces"].clone();
    moved[0]["subnetName"] = "other".into();
    assert_eq!(
        (&launch(&project)["network"]["networkInterfaces"], &moved[0]["enableIPForwarding"]),
        (&moved, &json!(true))
    );
    edit(&project, "v1-cluster", &json!({"autoScaler": {"resourceLimits": {"maxVCpu": null, "maxVcpu": 8}}}));
    project.assert_settled();

    let fixed = cluster("resource_group_name = \"other\"\ncontroller_cluster_id = \"other\"");
    project
        .configure(&fixed)
        .try_plan("")
        .failed()
        .says("resource_group_name cannot be")
        .says("controller_cluster_id cannot be");
}

#[test]
fn a_second_interface_on_the_imported_subnet_does_not_become_primary_too() {
    let interface = |arguments| block("network_interface", &format!("subnet_name = \"aks-subnet\"\n{arguments}"));
    let interfaces = interface("is_primary = true") + &interface("assign_public_ip = true");
    let project = applied(&cluster(&block("network", &interfaces)));
    let created = launch(&project)["network"]["networkInterfaces"].clone();
    let primaries = created.as_array().unwrap().iter().filter(|interface| interface["isPrimary"] == true);
    assert_eq!(primaries.map(|interface| &interface["assignPublicIp"]).collect::<Vec<_>>(), [false]);
    project.assert_settled();
}

#[test]
fn after_an_import_the_identifier_is_taken_into_state() {
    let project = vendors_project("v1-full", Cli::Tofu);
    let id = project.id(CLUSTER);
    project.run(&format!("state rm {CLUSTER}")).succeeded();
    project.run(&format!("import {CLUSTER} {id}")).succeeded();
    project.apply().says("1 changed");
    assert_eq!(
        (project.take_writes().len(), &project.attributes(CLUSTER)["acd_identifier"]),
        (0, &json!("acd-00000001"))
    );

    // State now holds the AKS cluster's own extension too, as the vendor's does after a refresh.
    project.assert_settled();
    let bootstrap = launch(&project)["extensions"][0].clone();
    let configuration = std::fs::read_to_string(project.path("main.tf")).unwrap();
    project.configure(&configuration.replace("\"1.0\"", "\"1.1\"")).apply();
    let extensions = &launch(&project)["extensions"];
    assert_eq!((&extensions[0], &extensions[1]["apiVersion"]), (&bootstrap, &json!("1.1")));
    project.assert_settled();
}

#[test]
fn an_import_clears_nothing_that_came_from_the_aks_cluster() {
    let project = applied(&cluster(""));
    project.write("imports.tf", &format!("import {{\nto = {CLUSTER}\nid = {:?}\n}}", project.id(CLUSTER)));
    std::fs::remove_file(project.path("terraform.tfstate")).unwrap();
    project.apply().says("1 imported").says("Omitting os_disk does not clear it");
    assert_eq!(take_bodies(&project, "PUT"), [Json::Null; 0]);
    project.assert_settled().never_says("Warning");
}

#[test]
fn configured_extensions_come_and_go_beside_the_imported_one() {
    let extension = |name: &str| block("extension", &format!("name = \"{name}\"\ntype = \"Agent\""));
    let project = applied(&cluster(&(extension("a") + &extension("b") + &block("extension", "name = \"vmssCSE\""))));
    let bootstrap = launch(&project)["extensions"][0].clone();
    assert!(bootstrap["protectedSettings"].is_object());
    project.configure(&cluster(&(extension("A") + &extension("b")))).assert_settled();
    project.configure(&cluster(&extension("b")));
    project.sandbox().inject(Fault::new(Effect::Spoil(Damage::MissingFields)).on("GET", "/cluster/"));
    project.run("apply -auto-approve -refresh=false").failed().says("would drop what the AKS cluster has");
    project.apply();
    assert_eq!(launch(&project)["extensions"], json!([bootstrap, {"name": "b", "type": "Agent"}]));
    project.configure(&cluster(&extension(""))).try_plan("").failed().says("An extension needs a name");
    project.configure(&cluster("")).apply();
    assert_eq!(launch(&project)["extensions"], json!([bootstrap]));
    project.assert_settled();
}

#[test]
fn a_group_can_lose_parts_of_its_launch_specification_and_has_taints_without_labels() {
    let with_group = |arguments: &str| {
        let taint = block("taint", "key = \"k\"\nvalue = \"\"\neffect = \"NoSchedule\"");
        let group = format!("name = \"web\"\nocean_id = {CLUSTER}.id\n{taint}{arguments}");
        cluster("") + &block(r#"resource "spotinst_ocean_aks_virtual_node_group" "g""#, &group)
    };
    let parts = format!("max_pods = 20\n{}{}", block("os_disk", "size_gb = 64"), block("tag", "key = \"k\""));
    let project = applied(&with_group(&format!("zones = [\"1\"]\n{}", block("launch_specification", &parts))));
    project.configure(&with_group(&block("launch_specification", "max_pods = 20"))).apply();
    let sent = json!({"zones": null, "launchSpecification": {"maxPods": 20, "osDisk": null, "tags": null}});
    assert_eq!(take_bodies(&project, "PUT"), [json!({"virtualNodeGroup": sent})]);
    edit(&project, "v1-group", &json!({"taints": null}));
    project.try_plan("").succeeded().says("+ taint {");
}

#[test]
fn no_token_custom_data_or_protected_setting_reaches_a_trace_even_when_spot_quotes_them() {
    let mut project = ocean::project();
    let token = project.variables["SPOTINST_TOKEN"].clone();
    let secrets = [token.as_str(), "login hush-hush", "bG9naW4gaHVzaC1odXNo", "join-cluster --simulated"];
    project.is_audited = false;
    project.set("TF_LOG", "trace");
    project.sandbox().inject(refusal("VALIDATION_ERROR", &secrets.join(" or ")).on("POST", "/cluster?"));
    project.configure(&cluster("custom_data = \"login hush-hush\""));
    let refused = project.try_apply().failed().says("(redacted) or (redacted) or (redacted) or (redacted)");
    let created = project.apply();
    assert_eq!(launch(&project)["customData"], secrets[2]);
    // The CLI logs the old and the new value of whatever has drifted.
    edit(&project, "v1-cluster", &in_launch(json!({"customData": "ZGF0ZQ=="})));
    let updated = project.configure(&cluster(&block("extension", "name = \"a\""))).apply();
    for trace in [refused.stderr, created.stderr, updated.stderr] {
        assert!(trace.contains("flotilla: GET"), "the trace lacks the provider's lines");
        assert_eq!(secrets.iter().find(|secret| trace.contains(**secret)), None);
    }
}
