//! The provider block, and users' text on its way to the API.

use flotilla_testkit::tools::repository;
use flotilla_testkit::{Cli, Json, Project, Way, json};

use crate::scene::{ADD_ON, CLUSTER, cluster, edit, objects, project, resource};

#[test]
fn the_block_wins_over_the_environment_and_a_missing_key_is_explained() {
    let mut project = project();
    project.configure(&resource("catalog", r#"name = "platform""#));
    let [token, url] = ["NIRMATA_TOKEN", "NIRMATA_URL"].map(|name| project.variables[name].clone());
    project.set("NIRMATA_TOKEN", "");
    project.try_plan("").failed().says("No Nirmata API key is set").says("NIRMATA_TOKEN");
    project.set("NIRMATA_TOKEN", "wrong-key");
    project.try_apply().failed().says("401").says("environment variable NIRMATA_TOKEN");
    project.set("NIRMATA_URL", format!("{url}/elsewhere"));
    project.write("provider.tf", &format!("provider \"nirmata\" {{\n token = \"{token}\\n\"\n url = \"{url}/\"\n}}\n"));
    project.apply();

    // A wrong prefix is answered with a 404 in the service's own form, which still does not mean "gone".
    project.write("provider.tf", &format!("provider \"nirmata\" {{\n token = \"{token}\"\n}}\n"));
    project.try_plan("").failed().says("404").says("Check that url");
}

#[test]
fn an_objects_own_name_is_refused_at_plan_time_unless_nirmata_allows_it() {
    let project = project();
    let too_long = "a".repeat(65);
    let names = ["", "a b", "a\"b", "é", "群", "a\n", &too_long, &too_long[1..], "A_z+=,.@-9"];
    let catalog =
        |(at, name): (usize, &&str)| format!("resource \"nirmata_catalog\" \"n{at}\" {{ name = {name:?} }}\n");
    project.configure(&names.iter().enumerate().map(catalog).collect::<String>());
    let refusals = project.try_plan("").failed().text();
    let refused: Vec<_> = (0..names.len()).filter(|at| refusals.contains(&format!("nirmata_catalog.n{at},"))).collect();
    assert_eq!(refused, [0, 1, 2, 3, 4, 5, 6]);
}

#[test]
fn names_of_other_objects_reach_the_api_as_text() {
    const ODD: &str = r#"a "b" \ & c=d+é/群%20"#;
    let project = project();
    let grant = format!(r#"access_control_list {{; entity_type = "team"; name = {ODD:?}; permission = "view"; }}"#);
    project.write("cluster.tf", &cluster(&format!("labels = {{ note = {ODD:?} }}; {grant}")));
    project.apply();
    assert_eq!(project.take_writes()[0].body["accessControlList"][0]["accessControls"][0]["entityName"], ODD);

    edit(&project, "KubernetesCluster", &project.id(CLUSTER), json!({"name": ODD}));
    let arguments =
        format!(r#"name = "a+b"; cluster = {ODD:?}; catalog = "default-addon-catalog"; application = "kyverno""#);
    project.configure(&resource("cluster_addons", &arguments)).apply();
    let queries = project.sandbox().take_requests().into_iter().flat_map(|request| request.query);
    let mut queries = queries.filter_map(|(_, value)| serde_json::from_str::<Json>(&value).ok());
    assert!(queries.any(|query| query == json!({"name": ODD})));
    assert_eq!(objects(&project, "ClusterAddOn")[0].body["environment"], format!("kyverno-{ODD}"));
    assert_eq!(project.attributes(ADD_ON)["cluster"], ODD);
    project.assert_settled();
}

#[test]
fn the_example_applies_in_the_sandbox() {
    let project = Project::new(Cli::Tofu, Way::Sandboxed);
    project.configure(&std::fs::read_to_string(repository().join("examples/nirmata/main.tf")).unwrap());
    project.apply().never_says("Warning");
    project.assert_settled();
    project.destroy();
}
