//! The provider block, and failures of the API.

use flotilla_testkit::tools::repository;
use flotilla_testkit::{Cli, Effect, Fault, Project, Way, json};

use crate::ocean::{self, CLUSTER, answer, applied, cluster, edit, group, refusal, switch_on, take_bodies};
use crate::vendor::vendors_project;

#[test]
fn an_account_from_a_later_source_is_ignored_with_a_warning_unless_the_chain_is_merged() {
    let mut project = applied(&cluster(""));
    let token = project.variables.remove("SPOTINST_TOKEN").unwrap();
    let plan = |arguments: &str| {
        project.write("provider.tf", &format!("provider \"spotinst\" {{\n{arguments}\n}}\n"));
        (project.try_plan(""), project.sandbox().take_requests().pop().map(|request| request.query))
    };
    let (output, query) = plan(&format!("token = {token:?}"));
    output.succeeded().says("The Spot account is ignored").says("SPOTINST_ACCOUNT");
    assert_eq!(query, Some(vec![]));
    let (output, query) = plan(&format!("token = {token:?}\nfeature_flags = \"MergeCredentialsChain=true\""));
    output.succeeded().never_says("Warning");
    assert_eq!(query, Some(vec![("accountId".into(), project.variables["SPOTINST_ACCOUNT"].clone())]));
    plan("token = \"S3cret-marker\"").0.failed().says("401").says("token in the provider block");
    plan("enabled = false").0.failed().says("provider is disabled").says("block has enabled = false");
}

#[test]
fn a_create_outlasts_throttling_a_gateway_error_and_an_empty_reply_without_a_twin() {
    let project = ocean::project();
    let faults = [
        Fault::new(Effect::Throttle { retry_after: 0 }),
        answer(&json!([])),
        Fault::new(Effect::StatusAfterCommit(502)),
    ];
    faults.into_iter().for_each(|fault| project.sandbox().inject(fault.on("POST", "/cluster")));
    project.configure(&cluster("")).apply();
    assert_eq!((take_bodies(&project, "POST").len(), project.sandbox().objects().len()), (3, 1));

    project.configure(&(cluster("") + &cluster("").replace("\"c\"", "\"twin\"")));
    project.try_apply().failed().says("\"shop-controller\" already exists").says("import {");
}

#[test]
fn a_create_that_is_never_given_an_item_ends_in_a_diagnostic() {
    let project = ocean::project();
    project.sandbox().inject(answer(&json!([])).on("POST", "/cluster").always());
    project.configure(&cluster("")).try_apply().failed().says("holds no item");
}

#[test]
fn a_refused_update_gives_the_reason_and_keeps_the_prior_state() {
    let project = applied(&cluster("max_count = 5"));
    project.sandbox().inject(refusal("VALIDATION_ERROR", "too many").on("PUT", "/cluster"));
    let output = project.configure(&cluster("max_count = 6")).try_apply().failed();
    output.says("400 VALIDATION_ERROR: too many (field some.field) (request req-7)");
    assert_eq!(project.attributes(CLUSTER)["max_count"], 5);
}

#[test]
fn only_spots_own_word_makes_a_cluster_gone() {
    let project = applied(&(cluster("") + &group("")));
    edit(&project, "cluster", &json!({"virtualNodeGroupTemplate": {"nodePoolProperties": null, "strategy": null}}));
    project.sandbox().inject(answer(&json!([])).on("GET", "/cluster/").always());
    project.assert_settled();
    project.sandbox().clear_faults();
    project.sandbox().inject(refusal("GENERAL_ERROR", "CLUSTER_DOESNT_EXIST").on("GET", "/cluster/"));
    project.try_plan("").failed();

    project.sandbox().inject(refusal("GENERAL_ERROR", "busy").on("DELETE", "/"));
    project.run("destroy -auto-approve").failed().says("It stays in state");
    for record in project.sandbox().objects() {
        project.sandbox().remove("spotinst", &record.kind, &record.id);
    }
    project.sandbox().inject(refusal("SOME_OTHER_CODE", "no such thing").on("DELETE", "/cluster/"));
    project.run("destroy -auto-approve -refresh=false").succeeded().says("2 destroyed");
}

#[test]
fn the_example_applies_in_the_sandbox_without_a_warning() {
    let project = Project::new(Cli::Tofu, Way::Sandboxed);
    project.configure(&std::fs::read_to_string(repository().join("examples/spotinst/main.tf")).unwrap());
    project.apply().says("3 added").never_says("Warning");
    project.assert_settled();
}

#[test]
fn doctor_probes_the_account_and_discover_writes_a_configuration_that_plans_only_imports() {
    let project = vendors_project("np-full", Cli::Tofu);
    project.flotilla("doctor spotinst").succeeded().says("environment variable SPOTINST_TOKEN");
    project.configure("");
    std::fs::remove_file(project.path("terraform.tfstate")).unwrap();
    switch_on(&project, "spotinst-v1-retired");
    project.flotilla("discover spotinst").succeeded();
    project.try_plan("").succeeded().says("2 to import, 0 to add, 0 to change");
}
