//! Applications and cluster types.

use flotilla_testkit::{Effect, Fault, json};

use crate::scene::{answer, edit, objects, project, resource};

const GIT: &str = "nirmata_git_application.it";
const TYPE: &str = "nirmata_cluster_type_registered.it";

fn git(arguments: &str) -> String {
    let source = r#"git_credentials = ""; git_repository = "https://git.example.com/a.git"; git_branch = "main""#;
    resource("git_application", &format!(r#"name = "a"; catalog = "default-catalog"; {source}; {arguments}"#))
}

fn cluster_type(arguments: &str) -> String {
    resource("cluster_type_registered", &format!(r#"name = "edge"; cloud = "Other"; {arguments}"#))
}

#[test]
fn a_failed_sync_is_explained_and_overlays_follow_their_flags() {
    let project = project();
    let targeted = |path: &str| git(&format!("target_based_kustomization = true; kustomization_file_path = {path:?}"));
    project.sandbox().inject(Fault::new(Effect::FailOperation).on("POST", "/applications"));
    project.configure(&targeted("/a.yaml")).try_apply().failed().says("refused the login");
    assert!(project.is_tainted(GIT));
    project.apply();
    assert_eq!(project.attributes(GIT)["release_name"], "a-1");

    project.configure(&targeted("/b.yaml")).apply();
    assert_eq!(project.take_writes().pop().unwrap().body["update"][0]["overlayFile"], "/b.yaml");
    project.configure(&git(r#"kustomization_file_path = "/b.yaml""#)).apply();
    let transaction = project.take_writes().pop().unwrap().body;
    assert_eq!((&transaction["delete"][0]["modelIndex"], transaction.get("create")), (&json!("PatchConfig"), None));
    project.assert_settled();
}

#[test]
fn incomplete_applications_are_refused_at_plan_time() {
    let project = project();
    project.configure(&(git("fixed_kustomization = true") + &resource("helm_application", r#"name = "b""#)));
    project.try_plan("").failed().says("kustomization_file_path is missing").says("repository is missing");
    project.configure(&git("fixed_kustomization = true; target_based_kustomization = true"));
    project.try_plan("").failed().says("Only one of");
}

#[test]
fn what_was_deleted_elsewhere_can_still_be_destroyed_and_an_import_checks_the_kind() {
    let project = project();
    project.configure(&[git(""), cluster_type(""), resource("catalog", r#"name = "platform""#)].concat()).apply();
    project.write("helm.tf", &resource("helm_application", r#"name = "a""#));
    let import = format!("import nirmata_helm_application.it {}", project.id(GIT));
    project.run(&import).failed().says("Import it as nirmata_git_application");
    project.write("helm.tf", "");
    for record in ["Application", "ClusterType", "Catalogs"].iter().flat_map(|kind| objects(&project, kind)) {
        project.sandbox().remove("nirmata", &record.kind, &record.id).unwrap();
    }
    project.run("destroy -auto-approve -refresh=false").succeeded().says("3 destroyed");
}

#[test]
fn a_types_edits_send_only_what_changed_and_a_refusal_is_an_error() {
    let project = project();
    let vault = |path: &str| {
        format!(r#"vault_auth {{; name = "v"; path = "{path}"; addon_name = "agent"; credentials_name = "main"; }}"#)
    };
    let add_on = r#"addons {; name = "a"; addon_selector = "a"; catalog = "c"; sequence_number = 2; }"#;
    project.configure(&cluster_type(&vault("one"))).apply();
    answer(&project, "POST", "txn", 406, json!({"message": "no such catalog"}));
    project
        .configure(&cluster_type(&format!("{}; {add_on}", vault("two"))))
        .try_apply()
        .failed()
        .says("no such catalog");
    assert_eq!(project.attributes(TYPE)["addons"], json!([]));

    project.sandbox().clear_faults();
    project.apply();
    let transaction = project.take_writes().pop().unwrap().body;
    let vault_id = transaction["update"][0]["id"].as_str().unwrap();
    assert_eq!(
        transaction["update"],
        json!([{"id": vault_id, "modelIndex": "VaultKubernetesAuthSpec", "path": "two"}])
    );
    assert_eq!((transaction["create"].as_array().unwrap().len(), transaction.get("delete")), (1, None));
    edit(&project, "VaultKubernetesAuthSpec", vault_id, json!({"path": "edited-elsewhere"}));
    assert_eq!(project.plan().changed_paths(TYPE), ["vault_auth.path".to_owned()].into());

    project.configure(&cluster_type("")).apply();
    let deleted = project.take_writes().pop().unwrap().body["delete"].clone();
    let classes: Vec<_> = deleted.as_array().unwrap().iter().map(|link| &link["modelIndex"]).collect();
    assert_eq!(classes, ["AddOnSpec", "VaultKubernetesAuthSpec"], "Kyverno must stay");
}

#[test]
fn the_built_in_kyverno_comes_back_when_a_block_that_overrode_it_goes() {
    let project = project();
    let own = r#"addons {; name = "kyverno"; addon_selector = "kyverno"; catalog = "mine"; sequence_number = 1; }"#;
    project.configure(&cluster_type(own)).apply();
    project.take_writes();
    project.configure(&cluster_type("")).apply();
    let transaction = project.take_writes().pop().unwrap().body;
    assert_eq!(
        (&transaction["update"][0]["catalog"], transaction.get("delete")),
        (&json!("default-addon-catalog"), None)
    );
    project.assert_settled();
}
