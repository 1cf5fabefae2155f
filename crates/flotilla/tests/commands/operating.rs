//! Progress, warnings, `doctor` and `terraform query`.

use flotilla_testkit::oke::{self, POOL};
use flotilla_testkit::{Cli, Effect, Fault, Json, Project, Way, json};

#[test]
fn progress_goes_to_standard_error_once_for_each_change() {
    let project = oke::project();
    project.sandbox().configure(|settings| settings.operation_ms = 5500);
    let output = project.configure(&oke::cluster("")).run("apply -auto-approve -json").succeeded();
    assert!(output.stdout.lines().all(|line| serde_json::from_str::<Json>(line).is_ok()));
    let [line] = output.stderr.lines().collect::<Vec<_>>()[..] else { panic!("{}", output.stderr) };
    assert!(
        line.starts_with("flotilla: cluster \"main\": ") && line.contains("IN_PROGRESS") && line.ends_with("s]"),
        "{line}"
    );
    assert!(project.log().contains(&format!("[INFO] {line}")));
}

#[test]
fn a_plan_warns_before_harm_and_only_then() {
    let project = oke::project();
    project.configure(&oke::pool(3, "")).apply().never_says("Warning");
    project.configure(&oke::pool(5, "")).try_plan("").never_says("Warning");
    project.configure(&oke::pool(2, "")).try_plan("").says("The node pool \"workers\" shrinks from 3 to 2 nodes");
    let output = project.configure(&oke::pool(3, "").replace("vcn.oc1.iad.test", "vcn.oc1.iad.other")).try_plan("");
    output
        .says("cluster \"main\" will be destroyed")
        .says("change of vcn_id")
        .says("change of cluster_id. Nodes that go with it: 3");
}

#[test]
fn doctor_names_sources_and_problems_but_no_secret() {
    let mut project = oke::project();
    project.set("OCI_PRIVATE_KEY", std::fs::read_to_string(&project.variables["OCI_PRIVATE_KEY_PATH"]).unwrap());
    project.configure("provider \"oci\" {\nregion = \"fra\"\nuser_ocid = var.user\n}");
    let output = project
        .flotilla("doctor")
        .succeeded()
        .never_says("PRIVATE KEY")
        .says("CLI: OpenTofu v")
        .says("only the CLI can evaluate");
    output
        .says("private key environment variable OCI_PRIVATE_KEY")
        .says("region fra, from region in the provider block")
        .says("read-only call works");
    assert_eq!(project.take_writes().len(), 0);

    let headers = [("date".into(), "Thu, 01 Jan 2026 00:00:00 GMT".into())].into();
    project.sandbox().inject(Fault::new(Effect::Reply { status: 401, body: String::new(), headers }));
    let report: Json = serde_json::from_str(&project.flotilla("doctor oci --json").failed().stdout).unwrap();
    assert_eq!((&report["healthy"], &report["platforms"][0]["works"]), (&json!(false), &json!(false)));
    assert!(report["platforms"][0]["problems"][1].as_str().unwrap().contains("clock is off"));

    project.variables.retain(|name, _| ["PATH", "HOME"].contains(&name.as_str()));
    project.flotilla("doctor").failed().says("There is no OCI configuration file");
}

#[test]
fn terraform_query_lists_objects_and_its_configuration_imports_by_identity() {
    let project = Project::new(Cli::Terraform, Way::Wrapped);
    project.require("oracle/oci");
    project.configure(&oke::pool(1, "")).apply();
    let id = project.id(POOL);
    assert_eq!(project.instances(POOL)[0]["identity"], Json::Null, "the vendor's provider could not read it");
    project.run(&format!("state rm {POOL}")).succeeded();
    let list = "list \"oci_containerengine_node_pool\" \"all\" {\nprovider = oci\nconfig { scope = \"ocid1.compartment.oc1..test\" }\n}";
    project.write("pools.tfquery.hcl", list);
    project.run("query").succeeded().says(&format!("id={id} workers"));
    project.write("import.tf", &format!("import {{\nto = {POOL}\nidentity = {{ id = \"{id}\" }}\n}}"));
    project.apply().says("1 imported, 0 added, 0 changed");
}

#[test]
fn help_version_and_completions_answer() {
    let project = oke::project();
    project.flotilla("--version").succeeded().says(concat!("flotilla ", env!("CARGO_PKG_VERSION")));
    project.flotilla("run --help").succeeded().says("Examples:");
    project.flotilla("completions bash").succeeded().says("discover");
}

#[test]
fn long_creates_share_one_poll_and_report_their_nodes() {
    let project = oke::project();
    project.configure(&oke::cluster("")).apply();
    project.sandbox().configure(|settings| settings.operation_ms = 13_000);
    project.configure(&oke::pool(2, "count = 4")).apply().says("IN_PROGRESS; 0 of 2 nodes ready");
    let requests = project.sandbox().requests();
    let lists = requests.iter().filter(|request| request.path.ends_with("/workRequests")).count();
    // Four pools with a list each would make at least eight.
    assert!((1..8).contains(&lists), "{lists}");
}
