//! Only an edit destroys, and a plan hides nothing.

use flotilla_testkit::{Damage, Effect, Fault, Json, Plan, Project, json};

use crate::scene::{ADD_ON, CLUSTER, answer, cluster, edit, files, objects, project, resource, send};

const MANAGED: &str = "nirmata_cluster.it";
const TYPE: &str = "nirmata_cluster_type_registered.it";
const GIT: &str = "nirmata_git_application.it";
const CATALOG: &str = "nirmata_catalog.it";

const SCALING_POOL: &str = "nodepools {; node_count = 2; enable_auto_scaling = true; max_count = 9; }";
const TYPE_ADD_ON: &str =
    r#"addons {; name = "logs"; addon_selector = "a"; catalog = "c"; channel = "Rapid"; sequence_number = 2; }"#;

fn managed(pools: &str) -> String {
    resource("cluster", &format!(r#"name = "prod"; cluster_type = "eks-three-pools"; {pools}"#))
}

fn add_on(arguments: &str) -> String {
    let place = r#"name = "policy"; cluster = nirmata_cluster_registered.it.name; catalog = "default-addon-catalog""#;
    resource("cluster_addons", &format!(r#"{place}; application = "kyverno"; {arguments}"#))
}

fn cluster_type(arguments: &str) -> String {
    resource("cluster_type_registered", &format!(r#"name = "edge"; cloud = "Other"; {arguments}"#))
}

/// One object of each type that has parts, with every part.
fn everything() -> Project {
    let vault = r#"vault_auth {; name = "v"; path = "p"; addon_name = "agent"; credentials_name = "main"; }"#;
    let iam = r#"enable_iam_authentication = true; cluster_roles { verbs = ["get"] }"#;
    let grant = r#"access_control_list {; entity_type = "team"; name = "sre"; permission = "edit"; }"#;
    let git = r#"name = "a"; catalog = "default-catalog"; git_credentials = "ci"; git_branch = "main"
        git_repository = "https://git.example.com/a.git"; git_include_list = ["*.yaml"]
        fixed_kustomization = true; kustomization_file_path = "/k.yaml""#;
    let helm = r#"name = "b"; catalog = "default-catalog"; repository = "charts"; application = "redis""#;
    let all = [
        cluster(&format!(r#"labels = {{ a = "1" }}; {grant}"#)),
        add_on(r#"channel = "Rapid""#),
        managed(&format!("{SCALING_POOL}; nodepools {{ node_count = 1 }}")),
        cluster_type(&format!("{TYPE_ADD_ON}; {vault}; {iam}")),
        resource("git_application", git),
        resource("helm_application", helm),
        resource("catalog", r#"name = "platform"; description = "text""#),
    ];
    let project = project();
    project.configure(&all.concat()).apply();
    project
}

/// The ids of the parts of this class below an object, as a plan reads them.
fn parts(project: &Project, owner: &str, class: &str) -> Vec<String> {
    let (root, id) = match owner {
        GIT => ("catalog/api/Application", project.id(owner)),
        TYPE => ("cluster/api/ClusterType", project.id(owner)),
        _ => ("cluster/api/KubernetesCluster", project.id(owner)),
    };
    let found = send(project, "GET", &format!("/{root}/{id}/{class}"), "");
    found.as_array().unwrap().iter().map(|part| part["id"].as_str().unwrap().to_owned()).collect()
}

/// The names of the attributes that a plan leaves unknown.
fn unknowns(plan: &Plan, address: &str) -> Vec<String> {
    let marks = plan.change(address)["after_unknown"].as_object().unwrap();
    marks.iter().filter(|(_, mark)| mark.to_string().contains("true")).map(|(name, _)| name.clone()).collect()
}

#[test]
fn replies_without_their_fields_plan_nothing_and_cleared_values_are_still_drift() {
    let project = everything();
    for damage in [Damage::MissingFields, Damage::Nulls] {
        project.sandbox().inject(Fault::new(Effect::Spoil(damage)).always());
        project.assert_settled().never_says("Warning");
        project.sandbox().clear_faults();
    }

    edit(&project, "Catalogs", &project.id(CATALOG), json!({"description": null}));
    edit(&project, "KubernetesCluster", &project.id(CLUSTER), json!({"labels": {"a": null}}));
    let upstream = &parts(&project, GIT, "GitUpstream")[0];
    edit(&project, "GitUpstream", upstream, json!({"includeList": null, "gitCredential": null}));
    edit(&project, "AddOnSpec", &parts(&project, TYPE, "AddOnSpec")[1], json!({"channel": null}));
    let vault = &parts(&project, TYPE, "VaultKubernetesAuthSpec")[0];
    edit(&project, "VaultKubernetesAuthSpec", vault, json!({"credentials": null}));
    project.sandbox().remove("nirmata", "IAMSpec", &parts(&project, TYPE, "IAMSpec")[0]).unwrap();
    let plan = project.plan();
    for (address, path) in [
        (CATALOG, "description"),
        (CLUSTER, "labels.a"),
        (GIT, "git_include_list"),
        (GIT, "git_credentials"),
        (TYPE, "addons.channel"),
        (TYPE, "vault_auth.credentials_name"),
        (TYPE, "enable_iam_authentication"),
        (TYPE, "cluster_roles.verbs"),
    ] {
        assert!(plan.changed_paths(address).contains(path), "{path} in {}", plan.output.stdout);
    }
    assert_eq!(unknowns(&plan, CLUSTER), [""; 0]);
    project.run("apply plan").succeeded();
    project.sandbox().remove("nirmata", "VaultKubernetesAuthSpec", vault).unwrap();
    project.try_plan("").succeeded().says("+ vault_auth {").says("1 to change");
}

#[test]
fn parts_that_cannot_be_told_apart_are_not_written_to() {
    let project = project();
    let pools =
        |second: u32| managed(&format!("nodepools {{ node_count = 5 }}; nodepools {{ node_count = {second} }}"));
    project.configure(&(pools(1) + &cluster_type(""))).apply();
    let pool_ids = parts(&project, MANAGED, "NodePool");
    let nameless =
        json!([{"id": pool_ids[0], "nodeCount": 5}, {"id": pool_ids[1], "name": "node-pool-1", "nodeCount": 1}]);
    answer(&project, "GET", "/NodePool", 200, nameless);
    answer(&project, "GET", "/AddOnSpec", 200, json!([{"id": parts(&project, TYPE, "AddOnSpec")[0]}]));
    project.assert_settled();
    project.take_writes();
    project.configure(&(pools(2) + &cluster_type(TYPE_ADD_ON))).try_apply().failed().says("without a name");
    assert!(project.take_writes().is_empty());
}

#[test]
fn drift_that_cannot_be_undone_warns_and_blocks_neither_a_replacement_nor_a_destroy() {
    let project = project();
    let pools = "nodepools { node_count = 1 }; nodepools { node_count = 1 }";
    let hcl = |pools: &str| cluster("") + &add_on(r#"channel = "Rapid""#) + &managed(pools);
    project.configure(&hcl(pools)).apply();
    edit(&project, "ClusterAddOn", &project.id(ADD_ON), json!({"channel": "Stable"}));
    edit(&project, "KubernetesCluster", &project.id(MANAGED), json!({"name": "renamed"}));
    project.sandbox().remove("nirmata", "NodePool", &parts(&project, MANAGED, "NodePool")[1]).unwrap();
    project.apply().says("0 added, 0 changed, 0 destroyed").says("channel").says("renamed").says("nodepools");

    project.configure(&hcl(&format!("{pools}; nodepools {{ node_count = 1 }}")));
    project.try_plan("").failed().says("Node pools cannot be added or removed");
    project.run(&format!("apply -auto-approve -replace={MANAGED}")).succeeded().says("1 added");
    project.configure(&hcl(pools)).destroy();
}

#[test]
fn each_harm_is_named_and_so_is_a_removed_setting_that_stays() {
    let project = project();
    let hcl = |pools: &str, type_add_ons: &str, arguments: &str| {
        cluster(r#"delete_action = "delete""#) + &managed(pools) + &cluster_type(type_add_ons) + &add_on(arguments)
    };
    let pools = format!("{SCALING_POOL}; {SCALING_POOL}; nodepools {{ node_count = 3 }}");
    project.configure(&hcl(&pools, TYPE_ADD_ON, r#"namespace = "own""#)).apply().never_says("Warning");

    // The total of the counts stays, and nodes go all the same.
    let lower =
        format!("nodepools {{ node_count = 4 }}; {}; nodepools {{ node_count = 1 }}", SCALING_POOL.replace('9', "4"));
    let output = project.configure(&hcl(&lower, "", "")).try_plan("").succeeded();
    output
        .says("nodepools[0] loses any nodes beyond 4")
        .says("nodepools[1] loses any nodes beyond 4")
        .says("nodepools[2] shrinks from 3 to 1")
        .says("The cluster type loses the add-on \"logs\"")
        .says("Omitting namespace does not");
    project.configure(&hcl(&pools, TYPE_ADD_ON, r#"namespace = "other""#));
    project.try_plan("").succeeded().says("will be uninstalled and installed again");
    project.try_plan("-destroy").succeeded().says("\"policy\" will be uninstalled").says("destroyed in its cloud");
}

#[test]
fn an_add_on_that_carries_the_network_is_never_uninstalled() {
    let project = project();
    let application = r#"name = "calico-cni"; catalog = "default-catalog"; yamls = "kind: DaemonSet""#;
    project.write("base.tf", &(cluster("") + &resource("catalog_application", application)));
    let network = add_on(r#"channel = "Rapid""#)
        .replace("default-addon-catalog", "default-catalog")
        .replace("\"kyverno\"", "nirmata_catalog_application.it.name");
    project.configure(&network).apply();
    let id = project.id(ADD_ON);
    project.take_writes();

    project.configure(&network.replace("Rapid", "Stable")).try_plan("").failed().says("would uninstall");
    project.configure(&network).run(&format!("apply -auto-approve -replace={ADD_ON}")).succeeded().says("taken over");
    assert_eq!(project.id(ADD_ON), id);
    project.configure("").apply().says("stays installed");
    assert!(project.take_writes().is_empty());
    assert_eq!(objects(&project, "ClusterAddOn")[0].id, id);
}

#[test]
fn each_plan_gives_the_reasons_why_an_object_is_unwell() {
    let project = everything();
    let add_on = json!({"runningState": "degraded", "additionalInfo": {"pods": "1 of 3 are ready"}});
    edit(&project, "ClusterAddOn", &project.id(ADD_ON), add_on);
    let failed = json!({"state": "degraded", "status": ["No capacity for a node.", "The quota is used up."]});
    edit(&project, "KubernetesCluster", &project.id(MANAGED), failed);
    edit(&project, "KubernetesCluster", &project.id(CLUSTER), json!({"connectionState": "notConnected"}));
    let sync = json!({"lastGitSyncStatus": "failed", "lastGitSyncError": "The branch is gone."});
    edit(&project, "GitUpstream", &parts(&project, GIT, "GitUpstream")[0], sync);
    let mut output = project.assert_settled();
    for reason in ["1 of 3 are ready", "No capacity for", "quota is used up", "not connected", "The branch is gone"] {
        output = output.says(reason);
    }
}

#[test]
fn the_manifest_is_never_shown_and_only_an_apply_touches_its_files() {
    let project = project();
    project.configure(&cluster("")).apply();
    let written = files(&project, "yamls");
    std::fs::remove_file(project.path("yamls").join(&written[3])).unwrap();
    let plan = project.plan().expect(CLUSTER, "update");
    assert_eq!(files(&project, "yamls").len(), 4);
    assert_eq!(unknowns(&plan, CLUSTER), ["controller_yamls_folder", "state"]);
    plan.output.says("Files of controller_yamls_folder are missing");
    project.run("apply plan").succeeded();
    assert_eq!(files(&project, "yamls"), written);
    project.assert_settled();

    project.sandbox().remove("nirmata", "KubernetesCluster", &project.id(CLUSTER)).unwrap();
    project.try_plan("").succeeded().says("1 to add");
    assert_eq!(files(&project, "yamls"), written);
    project.apply();
    let manifest: String =
        files(&project, "yamls").iter().map(|name| project.unpack(&format!("yamls/{name}"))).collect();
    assert_eq!(manifest.matches("cluster: ").count(), 1);
    assert!(manifest.contains(&project.id(CLUSTER)));
    project.try_plan("-destroy").succeeded().never_says("token:");
}

#[test]
fn missing_files_delete_nothing_that_is_built_on_them_and_keep_their_names() {
    let project = project();
    project.configure(&cluster("")).apply();
    let each_file = format!(
        "resource \"terraform_data\" \"document\" {{ for_each = fileset({CLUSTER}.controller_yamls_folder, \"*\") }}"
    );
    project.configure(&(cluster("") + &each_file)).apply().says("5 added");
    std::fs::remove_dir_all(project.path("yamls")).unwrap();
    project.try_apply().failed().says("-target").never_says("Destroying");
    project.run(&format!("apply -auto-approve -target={CLUSTER}")).succeeded();
    project.assert_settled();
    std::fs::remove_dir_all(project.path("yamls")).unwrap();
    project.destroy();
}

#[test]
fn an_import_sends_no_write_and_gets_its_files() {
    let project = everything();
    let mut imports = String::new();
    for resource in project.state()["resources"].as_array().unwrap() {
        let id: &Json = &resource["instances"][0]["attributes"]["id"];
        imports += &format!("import {{\n  to = {}\n  id = {id}\n}}\n", Project::address_of(resource));
    }
    std::fs::remove_file(project.path("terraform.tfstate")).unwrap();
    std::fs::remove_dir_all(project.path("yamls")).unwrap();
    project.write("imports.tf", &imports);
    project.take_writes();
    project.apply().says("7 imported, 0 added").says("0 destroyed").never_says("token:");
    assert!(project.take_writes().is_empty());
    assert_eq!(files(&project, "yamls").len(), 5);
    project.assert_settled().never_says("Warning");
}
