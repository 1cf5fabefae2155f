//! Both kinds of cluster.

use std::os::unix::fs::PermissionsExt;

use flotilla_testkit::{Effect, Fault, json};

use crate::scene::{CLUSTER, answer, cluster, edit, files, objects, project, resource};

const MANAGED: &str = "nirmata_cluster.it";

fn managed(arguments: &str) -> String {
    resource("cluster", &format!(r#"name = "prod"; cluster_type = "eks"; {arguments}"#))
}

#[test]
fn the_manifest_is_cut_at_separators_restored_and_removed() {
    let project = project();
    project.write("yamls/README", "mine");
    project.configure(&cluster("")).apply();
    let written = files(&project, "yamls");
    let stems: Vec<_> = written.iter().map(|name| name.trim_end_matches(char::is_numeric)).collect();
    assert_eq!(stems, ["README", "temp-01-a-", "temp-02-a-", "temp-03-a-", "temp-03-b-", "temp-04-a-"]);
    let attributes = project.attributes(CLUSTER);
    let counts =
        ["", "ns_", "sa_", "crd_", "deploy_"].map(|group| &attributes[format!("controller_{group}yamls_count")]);
    assert_eq!(counts, [5, 1, 1, 2, 1]);

    let secret = project.path("yamls").join(&written[4]);
    let text = std::fs::read_to_string(&secret).unwrap();
    assert!(text.contains("-----END EXAMPLE-----"));
    assert!(!project.log().contains(text.lines().find(|line| line.contains("token:")).unwrap().trim()));
    assert_eq!(secret.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    std::fs::remove_file(secret).unwrap();
    project.apply();
    assert_eq!(files(&project, "yamls"), written);

    project.configure(&cluster("").replace("\"yamls\"", "\"moved\"")).apply();
    assert_eq!((files(&project, "yamls"), files(&project, "moved")), (written[..1].to_vec(), written[1..].to_vec()));
    project.destroy();
    assert_eq!(files(&project, "moved"), [""; 0]);
}

#[test]
fn what_would_fail_is_found_before_the_cluster_is_made() {
    let project = project();
    project.write("yamls/temp-01-a-1", "kind: Namespace\n");
    project.configure(&cluster("")).try_apply().failed().says("another cluster's manifest");
    let wrong_type = resource("cluster_registered", r#"name = "edge"; cluster_type = "eks""#);
    project.configure(&(wrong_type + &managed("nodepools { node_count = 1 }; nodepools { node_count = 1 }")));
    project.try_apply().failed().says(r#"type "eks" has mode "providerManaged""#).says("2 nodepools blocks");
    project.configure(&managed("nodepools {; node_count = 1; enable_auto_scaling = true; }"));
    project.try_plan("").failed().says("needs a max_count");
    assert!(project.take_writes().is_empty());
}

#[test]
fn a_twin_is_warned_of_and_told_apart_even_if_the_reply_is_lost() {
    let project = project();
    project.configure(&cluster("")).apply();
    assert!(!project.sandbox().requests().iter().any(|request| request.path.starts_with("/users/")));
    let twin = project.id(CLUSTER);
    project.run(&format!("state rm {CLUSTER}")).succeeded();
    project.sandbox().inject(Fault::new(Effect::DropReply).on("POST", "KubernetesCluster"));
    project.configure(&cluster("").replace("\"yamls\"", "\"second\"")).apply().says("already exists").says(&twin);
    assert_ne!(project.id(CLUSTER), twin);
    assert_eq!(objects(&project, "KubernetesCluster").len(), 2);
}

#[test]
fn only_the_status_says_that_a_cluster_is_gone_and_a_rename_is_refused() {
    let project = project();
    project.configure(&cluster("")).apply();
    let misleading = Effect::Reply { status: 500, body: "error 404: not found".into(), headers: Default::default() };
    for effect in [misleading, Effect::DropRequest] {
        project.sandbox().inject(Fault::new(effect).on("GET", &project.id(CLUSTER)));
    }
    project.assert_settled();
    project.configure(&cluster(r#"delete_action = "remove""#)).assert_settled();
    project
        .configure(&cluster("").replace("\"edge\"", "\"other\""))
        .try_plan("")
        .failed()
        .says("name cannot be changed");
    project
        .configure(&cluster(r#"endpoint = "https://a.example""#))
        .try_plan("")
        .failed()
        .says("endpoint cannot be changed");
}

#[test]
fn a_delete_that_does_not_end_is_reported_and_removed_is_an_end() {
    let project = project();
    project.configure(&cluster(r#"delete_action = "delete"; timeouts { delete = "5s" }"#)).apply();
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("DELETE", "action=delete"));
    project.configure("").try_apply().failed().says("state is shuttingDown").says("stays in state");
    edit(&project, "KubernetesCluster", &project.id(CLUSTER), json!({"state": "removed"}));
    project.run("apply -auto-approve -refresh=false").succeeded().says("1 destroyed");
}

#[test]
fn a_new_node_count_is_sent_and_missing_add_ons_end_the_wait_with_a_warning() {
    let project = project();
    answer(&project, "GET", "/ClusterAddOn", 200, json!([]));
    project.configure(&managed("nodepools { node_count = 3 }")).apply().says("0 of the type's 1 add-ons");
    project.take_writes();
    project.configure(&managed("nodepools { node_count = 2 }")).apply().says("shrinks from 3 to 2 nodes");
    let [put] = &project.take_writes()[..] else { panic!("expected one write") };
    assert_eq!(put.body, json!({"nodeCount": 2, "maxCount": 2}));

    let pool = put.path.rsplit('/').next().unwrap();
    edit(&project, "NodePool", pool, json!({"nodeCount": 7}));
    project.plan().expect(MANAGED, "update");
    edit(&project, "NodePool", pool, json!({"minCount": 2}));
    project.configure(&managed("nodepools {; node_count = 2; enable_auto_scaling = true; max_count = 9; }")).apply();
    assert_eq!(project.take_writes().pop().unwrap().body["minCount"], 1, "state did not show the bound of 2");
    edit(&project, "NodePool", pool, json!({"nodeCount": 8}));
    project.assert_settled();
    project.configure(&managed("nodepools { node_count = 2 }")).apply();
    assert_eq!(project.take_writes().pop().unwrap().body["nodeCount"], 2, "the autoscaler had left it at 8");
    project.assert_settled();
    project.destroy();
    assert_eq!(project.take_writes().pop().unwrap().query, [("action".into(), "delete".into())]);
}
