//! The provider block, and users' text on its way to the API.

use flotilla_testkit::tools::{self, repository};
use flotilla_testkit::{Cli, Json, Project, Running, Way, json};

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
fn discover_finds_each_object_under_its_own_type_and_doctor_accepts_the_key() {
    let project = project();
    let example = std::fs::read_to_string(repository().join("examples/nirmata/main.tf")).unwrap();
    std::fs::remove_file(project.path("versions.tf")).unwrap();
    let source = r#"git_credentials = ""; git_repository = "https://git.example.com/a.git"; git_branch = "main""#;
    let others = [
        resource("cluster", r#"name = "prod"; cluster_type = "eks"; nodepools { node_count = 1 }"#),
        resource("git_application", &format!(r#"name = "a"; catalog = "default-catalog"; {source}"#)),
        resource("helm_application", r#"name = "b"; catalog = "default-catalog"; repository = "charts""#),
    ];
    project.configure(&(example + &others.concat())).apply();
    let flotilla = |arguments: &[&str]| {
        let mut command = project.program(tools::flotilla());
        command.args(arguments);
        Running::start(command).wait().succeeded()
    };
    let state = project.state();
    for file in ["terraform.tfstate", "main.tf"] {
        std::fs::remove_file(project.path(file)).unwrap();
    }
    let found = flotilla(&["discover", "nirmata"]).text();
    let words: Vec<_> = found.split(' ').collect();
    assert_eq!(state["resources"].as_array().unwrap().len(), 8);
    for resource in state["resources"].as_array().unwrap() {
        let (kind, id) = (resource["type"].as_str().unwrap(), &resource["instances"][0]["attributes"]["id"]);
        let rows: Vec<_> = words.windows(2).filter(|row| id == row[1]).collect();
        assert!(matches!(rows[..], [only] if only[0].starts_with(&format!("{kind}."))), "{kind} in {found}");
    }
    let written = std::fs::read_to_string(project.path("discovered_nirmata.tf")).unwrap();
    let variables = written.lines().filter_map(|line| line.strip_prefix("variable \"")?.split('"').next());
    project.write("terraform.tfvars", &variables.map(|name| format!("{name} = \"kind: A\"\n")).collect::<String>());
    project.try_plan("").succeeded().says("0 to add").says("0 to destroy");
    flotilla(&["doctor", "nirmata"]).says("environment variable NIRMATA_TOKEN");
}

#[test]
fn the_example_applies_in_the_sandbox() {
    let project = Project::new(Cli::Tofu, Way::Sandboxed);
    project.configure(&std::fs::read_to_string(repository().join("examples/nirmata/main.tf")).unwrap());
    project.apply().never_says("Warning");
    project.assert_settled();
    project.destroy();
}
