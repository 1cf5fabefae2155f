//! `flotilla discover`.

use flotilla_testkit::oke::{self, CLUSTER};
use flotilla_testkit::{Effect, Fault, Json, Project, Record, json};

const TENANCY: &str = "ocid1.tenancy.oc1..sandbox";

fn compartment(name: &str) -> String {
    format!("ocid1.compartment.oc1..{name}")
}

/// Applies a configuration and then forgets it, so that its objects are there to be discovered.
fn build_elsewhere(project: &Project, hcl: &str) {
    project.configure(hcl).apply();
    std::fs::remove_file(project.path("terraform.tfstate")).unwrap();
    project.configure("");
}

/// Discovers into a file that must be well formatted, and gives each resource's entries in `ignore_changes`.
fn discover_ignored(project: &Project, platform: &str) -> Json {
    project.flotilla(&format!("discover {platform} --out found.tf")).succeeded();
    project.run("fmt -check -diff found.tf").succeeded();
    let written = std::fs::read_to_string(project.path("found.tf")).unwrap();
    let mut ignored = json!({});
    for block in written.split("\nresource ").skip(1) {
        if let Some((_, list)) = block.split_once("# The platform or an autoscaler changes these") {
            let name = block.split('"').nth(3).unwrap();
            ignored[name] = list.lines().skip(1).map_while(|line| line.trim().strip_suffix(',')).collect();
        }
    }
    ignored
}

/// Changes every object of a kind that has this value at this JSON pointer.
fn drift(project: &Project, kind: &str, (pointer, value): (&str, Json), patch: Json) {
    let mut records = project.sandbox().records();
    records.retain(|record| record.kind == kind && record.body.pointer(pointer) == Some(&value));
    assert!(!records.is_empty(), "no {kind} has {value} at {pointer}");
    for record in records {
        project.sandbox().edit(&record.platform, kind, &record.id, &patch).unwrap();
    }
}

#[test]
fn it_writes_any_name_as_text_links_children_and_overwrites_nothing() {
    let names = r#"["a \"b\" \\ c", "$${x} %%{y}", "two\nlines", "集群", "twin", "twin", "7up"]"#;
    let project = oke::project();
    let pools = oke::pool(1, "count = 7").replace("\"workers\"", "local.names[count.index]");
    project.configure(&format!("locals {{ names = {names} }}\n{pools}")).apply();
    let discover = || project.flotilla("discover oci --compartment-id ocid1.compartment.oc1..test");
    discover().succeeded().says("The state already has all that exists there (8 objects)");
    std::fs::remove_file(project.path("terraform.tfstate")).unwrap();
    project.configure("");

    discover().succeeded().says("oci_containerengine_node_pool.twin_2");
    let written = std::fs::read_to_string(project.path("discovered_oci.tf")).unwrap();
    assert_eq!(written.matches(&format!("= {CLUSTER}.id")).count(), 7);
    project.run("fmt -check -diff discovered_oci.tf").succeeded();
    project.apply().says("8 imported, 0 added, 0 changed, 0 destroyed");
    discover().failed().says("discover overwrites nothing");
    project.mock_backend();
    project.flotilla("discover oci --out other.tf").failed().says("cannot read the state");
}

#[test]
fn it_searches_the_subtree_and_names_what_it_could_not_read() {
    let project = oke::project();
    let tree = [("team", TENANCY.into()), ("prod", compartment("team")), ("test", compartment("prod"))];
    for (name, parent) in tree.into_iter().chain([("locked", compartment("team")), ("other", TENANCY.into())]) {
        let id = compartment(name);
        let body = json!({"id": id, "name": name, "compartmentId": parent});
        project.sandbox().put(Record { platform: "oci".into(), kind: "compartment".into(), id, is_live: false, body });
    }
    build_elsewhere(&project, &oke::pool(1, ""));
    let deny = |text: &str| project.sandbox().inject(Fault::new(Effect::Status(404)).on("GET", text).always());
    let discover = |options: &str| {
        let _ = std::fs::remove_file(project.path("discovered_oci.tf"));
        project.flotilla(format!("discover oci {options}").trim_end())
    };
    let below = |name: &str| discover(&format!("--scope {}", compartment(name)));

    project.sandbox().take_requests();
    let output = discover("").succeeded().says(CLUSTER).says("oci_containerengine_node_pool.workers");
    let output = output.says("Looking in Oracle OKE: region us-ashburn-1, from").says(project.address("oci"));
    output.says(&format!("compartment {TENANCY}")).says(&format!("compartment test ({})", compartment("test")));
    let requests = project.sandbox().take_requests();
    let count = |end: &str| requests.iter().filter(|request| request.path.ends_with(end)).count();
    assert_eq!((count("/compartments"), count("/clusters"), count("/nodePools")), (1, 6, 6));

    below("other").succeeded().says("Nothing of a type that Flotilla manages exists there").never_says("state");

    deny(&format!("compartmentId={}", compartment("locked")));
    let skipped = format!("skipped compartment locked ({}): no permission to list", compartment("locked"));
    below("team").succeeded().says(CLUSTER).says(&skipped).never_says("other (");
    below("locked").failed().says("no compartment could be read");

    deny("accessLevel=ANY");
    discover("").succeeded().says(CLUSTER).says("may not list every compartment");

    deny("/compartments");
    let output = discover("").succeeded().says(&format!("Could not list the compartments in {TENANCY}"));
    output.says("exists in what could be read");

    deny("/nodePools/");
    below("test").succeeded().says(CLUSTER).says("Left out the node pool ocid1.nodepool");
}

#[test]
fn it_says_which_region_it_fell_back_to_and_takes_no_scope_that_it_would_ignore() {
    let mut project = Project::wrapped("aliyun/alicloud");
    project.variables.retain(|name, _| !name.ends_with("_REGION"));
    let output = project.flotilla("discover alicloud").succeeded().says("region cn-beijing, from the default");
    output.says("set region in the provider block, or ALICLOUD_REGION").says("Nothing of a type");
    project.flotilla("discover alicloud --scope cn-hangzhou").failed().says("--scope means nothing for alicloud");

    for platform in ["dynamix", "spotinst"] {
        project.flotilla(&format!("discover {platform}")).succeeded().says(project.address(platform));
    }
    // A tenant has stock objects, and this directory has a required_providers block already.
    let output = project.flotilla("discover nirmata").succeeded().says(project.address("nirmata"));
    output.says(r#"Add this to your required_providers block: nirmata = { source = "nirmata/nirmata" }"#);
    let written = std::fs::read_to_string(project.path("discovered_nirmata.tf")).unwrap();
    assert!(!written.contains("required_providers"), "{written}");
}

#[test]
fn the_size_of_an_autoscaled_oke_pool_is_left_to_the_autoscaler() {
    let arguments = r#"for_each = toset(["fixed", "named", "tagged", "labelled"])
      freeform_tags = { scaled = each.key == "tagged", team = "web" }
      initial_node_labels {
        key   = "oke.oraclecloud.com/cluster_autoscaler"
        value = each.key == "labelled" ? "managed" : "allowed"
      }"#;
    let pools = oke::pool(1, arguments).replace("\"workers\"", "each.key");
    let pools = pools.replace("name               = \"main\"", "name = \"main\"\ntype = \"ENHANCED_CLUSTER\"");
    let addon = r#"resource "oci_containerengine_addon" "it" {
      cluster_id                       = oci_containerengine_cluster.main.id
      addon_name                       = "ClusterAutoscaler"
      remove_addon_resources_on_delete = false
      configurations {
        key   = "nodes"
        value = "1:5:ocid1.nodepool.oc1.iad.other, 1:5:${oci_containerengine_node_pool.main["named"].id}"
      }
      configurations {
        key   = "nodeGroupAutoDiscovery"
        value = "compartmentId:ocid1.compartment.oc1..test,nodepoolTags:team=web&scaled=true,min:0,max:5"
      }
    }"#;
    let project = oke::project();
    build_elsewhere(&project, &format!("{pools}{addon}"));

    let size = ["node_config_details[0].size"];
    assert_eq!(discover_ignored(&project, "oci"), json!({"named": size, "tagged": size, "labelled": size}));
    project.write("terraform.tfvars", "clusterautoscaler_remove_addon_resources_on_delete = false");
    project.apply().says("6 imported, 0 added, 0 changed");
    for name in ["named", "tagged", "labelled"] {
        drift(&project, "nodepool", ("/name", json!(name)), json!({"nodeConfigDetails": {"size": 4}}));
    }
    // An add-on that updates itself has no version to write.
    drift(&project, "addon", ("/name", json!("ClusterAutoscaler")), json!({"currentInstalledVersion": "v9.0.0"}));
    project.assert_settled();
}

#[test]
fn what_ack_scales_and_upgrades_is_left_to_it() {
    let hcl = r#"resource "alicloud_cs_managed_kubernetes" "it" {
      for_each    = toset(["pinned", "upgraded"])
      name        = each.key
      vswitch_ids = ["vsw-a"]
      version     = "1.32.1-aliyun.1"
      operation_policy {
        cluster_auto_upgrade {
          enabled = each.key == "upgraded"
          channel = "patch"
        }
      }
    }
    resource "alicloud_cs_kubernetes_node_pool" "it" {
      for_each       = toset(["fixed", "scaled", "managed"])
      cluster_id     = alicloud_cs_managed_kubernetes.it["upgraded"].id
      node_pool_name = each.key
      vswitch_ids    = ["vsw-a"]
      instance_types = ["ecs.g7.xlarge"]
      desired_size   = 2
      management {
        auto_upgrade = each.key == "managed"
      }
    }"#;
    let project = Project::wrapped("aliyun/alicloud");
    build_elsewhere(&project, hcl);
    let pool = |name: &str, patch| drift(&project, "nodepool", ("/nodepool_info/name", json!(name)), patch);
    pool("scaled", json!({"auto_scaling": {"enable": true, "min_instances": 1, "max_instances": 9}}));

    let expected =
        json!({"upgraded": ["version"], "scaled": ["desired_size"], "managed": ["image_id", "runtime_version"]});
    assert_eq!(discover_ignored(&project, "alicloud"), expected);
    project.apply().says("imported, 0 added, 0 changed");
    drift(&project, "cluster", ("/name", json!("upgraded")), json!({"current_version": "1.32.7-aliyun.1"}));
    pool("scaled", json!({"scaling_group": {"desired_size": 5}}));
    pool("managed", json!({"scaling_group": {"image_id": "newer"}, "kubernetes_config": {"runtime_version": "9.0"}}));
    project.assert_settled();
}

#[test]
fn the_count_of_an_autoscaled_nirmata_pool_may_move_before_the_import() {
    let hcl = r#"resource "nirmata_cluster" "it" {
      name         = "prod"
      cluster_type = "eks-three-pools"
      nodepools {
        node_count = 3
      }
      nodepools {
        node_count          = 1
        enable_auto_scaling = true
        max_count           = 9
      }
    }"#;
    let project = Project::wrapped("nirmata/nirmata");
    build_elsewhere(&project, hcl);
    assert_eq!(discover_ignored(&project, "nirmata"), json!({"prod": ["nodepools[1].node_count"]}));
    drift(&project, "NodePool", ("/enableAutoScaling", json!(true)), json!({"nodeCount": 6}));
    // The tenant's stock applications need their manifests, which are variables.
    let written = std::fs::read_to_string(project.path("found.tf")).unwrap();
    let variables = written.lines().filter_map(|line| line.strip_prefix("variable \"")?.split('"').next());
    project.write("terraform.tfvars", &variables.map(|name| format!("{name} = \"x\"\n")).collect::<Vec<_>>().concat());
    project.try_plan("").succeeded().says("to import, 0 to add, 0 to change");
}
