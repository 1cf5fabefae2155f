//! What each step costs, beside the vendor's recorded calls, which it makes one after another.

use flotilla_testkit::tools::recording;
use flotilla_testkit::{Json, Project};

use crate::scene::{CLUSTER, cluster, project, resource};

const LATENCY_MS: u32 = 300;
const APPLY: &str = "apply -auto-approve -refresh=false";

/// Each type with its arguments, in which an update turns `1` into `2`, and for each step the vendor's requests, ours,
/// and how many of ours wait for each other. `docs/platforms/nirmata.md` says what the further requests are for.
const TYPES: [(&str, &str, &str); 8] = [
    (
        "cluster_addons",
        r#"cluster = "edge"; catalog = "default-addon-catalog"; application = "kyverno"; labels = { a = 1 }"#,
        "create 6 6 6, refresh 1 1 1, update 2 2 2, import 1 4 2, delete 1 2 2",
    ),
    ("catalog", "description = 1", "create 1 3 3, refresh 1 1 1, update 0 2 2, import 1 1 1, delete 1 1 1"),
    (
        "catalog_application",
        r#"catalog = "default-catalog"; yamls = "kind: Namespace""#,
        "create 3 5 4, refresh 1 1 1, import - 3 2, delete 1 1 1",
    ),
    (
        "git_application",
        r#"catalog = "default-catalog"; git_credentials = "ci"; git_repository = "https://git.example.com/a.git"
        git_branch = 1; fixed_kustomization = true; kustomization_file_path = 1"#,
        "create 6 9 6, refresh 1 3 1, update 4 8 5, import - 6 4, delete 1 1 1",
    ),
    (
        "helm_application",
        r#"catalog = "default-catalog"; repository = "charts""#,
        "create 4 7 6, refresh 1 2 1, import - 4 3, delete 1 1 1",
    ),
    (
        "cluster_type_registered",
        r#"cloud = "Other"; enable_iam_authentication = true
        addons {; name = "a"; addon_selector = "a"; catalog = 1; sequence_number = 3; }
        vault_auth {; name = "v"; path = 1; addon_name = "agent"; credentials_name = "main"; }"#,
        "create 2 10 5, refresh 1 7 2, update 7 14 6, import - 8 3, delete 1 1 1",
    ),
    (
        "cluster_registered",
        r#"cluster_type = "default-add-ons"; controller_yamls_folder = "own"; labels = { a = 1 }
        owner_info {; owner_type = "user"; owner_name = "ana@example.com"; }
        access_control_list {; entity_type = "team"; name = "sre"; permission = "edit"; }"#,
        "create 7 13 8, refresh 1 4 1, update 1 5 2, import 1 6 2, delete 2 2 2",
    ),
    (
        "cluster",
        r#"cluster_type = "eks"; nodepools { node_count = 1 }"#,
        "create 9 13 10, refresh 1 3 1, update 0 5 3, import - 4 2, delete 2 2 2",
    ),
];

/// A project with a cluster that its state does not have, whose operations end at once.
fn beside_a_cluster() -> Project {
    let project = project();
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    project.configure(&cluster("")).apply();
    project.run(&format!("state rm {CLUSTER}")).succeeded();
    project.sandbox().take_requests();
    project
}

fn costs(kind: &str, arguments: &str) -> String {
    let (project, address) = (beside_a_cluster(), format!("nirmata_{kind}.it"));
    project.sandbox().configure(|settings| settings.latency_ms = LATENCY_MS.into());
    let recorded = recording("nirmata", "calls.jsonl");
    let recorded: Vec<Json> = recorded.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let cost = |step: &str, command: &str| {
        project.run(command).succeeded();
        let mut times: Vec<_> = project.sandbox().take_requests().iter().map(|request| request.time).collect();
        let requests = times.len();
        times.dedup_by(|later, first| *later - *first < LATENCY_MS.into());
        let theirs = recorded.iter().find(|run| run["type"] == format!("nirmata_{kind}") && run["step"] == step);
        let theirs = theirs.map_or("-".into(), |run| run["calls"].as_array().unwrap().len().to_string());
        format!("{step} {theirs} {requests} {}", times.len())
    };
    project.configure(&resource(kind, &format!("name = \"it\"; {arguments}")));
    let mut costs = vec![cost("create", APPLY), cost("refresh", "plan")];
    if arguments.contains('1') {
        project.configure(&resource(kind, &format!("name = \"it\"; {}", arguments.replace('1', "2"))));
        costs.push(cost("update", APPLY));
    }
    let id = project.id(&address);
    project.run(&format!("state rm {address}")).succeeded();
    costs.push(cost("import", &format!("import {address} {id}")));
    costs.push(cost("delete", "destroy -auto-approve -refresh=false"));
    costs.join(", ")
}

#[test]
fn each_step_keeps_its_number_of_requests_and_round_trips() {
    let runs = TYPES.map(|(kind, arguments, _)| std::thread::spawn(move || costs(kind, arguments)));
    assert_eq!(runs.map(|run| run.join().unwrap()), TYPES.map(|(_, _, costs)| costs));
}

#[test]
fn add_ons_share_their_look_ups_but_not_the_check_for_a_namesake() {
    let project = beside_a_cluster();
    let arguments = r#"cluster = "edge"; catalog = "default-addon-catalog"; application = "kyverno""#;
    project.configure(&resource("cluster_addons", &format!("count = 4; name = count.index % 3; {arguments}")));
    project.run("apply -auto-approve -parallelism=1").failed().says("already exists");
    let requests = project.sandbox().take_requests();
    let count = |end: &str| requests.iter().filter(|request| request.path.ends_with(end)).count();
    assert_eq!(["/KubernetesCluster", "/Catalogs", "/Application", "api/ClusterAddOn"].map(count), [1, 1, 1, 3]);
}

#[test]
fn a_look_up_is_not_shared_across_a_write_to_its_class() {
    let project = beside_a_cluster();
    let arguments = r#"name = "a"; cluster = "edge"; catalog = "default-addon-catalog"; application = "kyverno""#;
    let twin = cluster("depends_on = [nirmata_cluster_addons.it]").replace("\"yamls\"", "\"twin\"");
    let later = resource("cluster_addons", &format!("{arguments}; depends_on = [{CLUSTER}]"));
    project.configure(&(resource("cluster_addons", arguments) + &twin + &later.replace("\"it\"", "\"later\"")));
    project.try_apply().failed().says("More than one cluster");
}
