//! Kubeconfigs and key files.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use flotilla_testkit::{Cli, Effect, Fault, Project, Running, Way, json, tools};

use crate::fixtures::{CLUSTER, action, apply, cluster, parameter, project, reply};

const SOURCE: &str = "data.alicloud_cs_cluster_credential.admin";
/// `-----BEGIN PRIVATE KEY-----`, as any key in base64 begins.
const ENCODED_KEY: &str = "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0t";

fn source(arguments: &str) -> String {
    format!("data \"alicloud_cs_cluster_credential\" \"admin\" {{\ncluster_id = {CLUSTER}.id\n{arguments}\n}}\n")
}

#[test]
fn key_files_are_private_and_the_kubeconfig_works() {
    let project = project();
    let files = cluster("client_cert = \"cert\"\nclient_key = \"key\"\ncluster_ca_cert = \"ca\"");
    let arguments = "output_file = \"kubeconfig\"\ntemporary_duration_minutes = 15\nprivate_ip_address = true";
    apply(&project, &(files.clone() + &source(arguments)));
    for file in ["cert", "key", "ca", "kubeconfig"] {
        assert_eq!(fs::metadata(project.path(file)).unwrap().permissions().mode() & 0o777, 0o600, "{file}");
    }
    let (key, found) = (fs::read_to_string(project.path("key")).unwrap(), project.attributes(SOURCE));
    assert!(key.starts_with(ENCODED_KEY));
    assert_eq!(project.attributes(CLUSTER)["certificate_authority"]["client_key"], key);
    // The CRC-32 of the sandbox's first id and a hyphen.
    assert_eq!([&found["cluster_name"], &found["id"]], ["main", "2206880456"]);
    assert!(found["kube_config"].as_str().unwrap().contains("https://localhost:"));
    let mut kubectl = project.program(tools::program("kubectl"));
    kubectl.args(["--kubeconfig=kubeconfig", "version"]);
    Running::start(kubectl).wait().succeeded().says("v1.33.3-aliyun.1");

    let shown: String = [("a", CLUSTER), ("b", SOURCE)]
        .map(|(name, owner)| format!("output {name:?} {{ value = {owner}.certificate_authority }}\n"))
        .concat();
    let output = project.configure(&(files.clone() + &source("") + &shown)).try_plan("").failed();
    assert_eq!(output.text().matches("Output refers to sensitive values").count(), 2);
    let unwritable = files.replace("\"key\"", "\"nowhere/key\"") + &source(r#"output_file = "nowhere/config""#);
    project
        .configure(&unwritable)
        .try_apply()
        .failed()
        .says("file of client_key was not written")
        .says("nowhere/config");
    project
        .configure(&(files + &source("temporary_duration_minutes = 5")))
        .try_plan("")
        .failed()
        .says("from 15 to 4320");
}

#[test]
fn a_kubeconfig_that_fails_or_lacks_certificates_does_no_harm() {
    let project = project();
    apply(&project, &cluster(""));
    let before = project.attributes(CLUSTER)["certificate_authority"].clone();
    project.sandbox().inject(Fault::new(Effect::Status(403)).on("GET", "user_config").always());
    project.apply().says("certificate_authority of cluster").says("Forbidden.RAM");
    assert_eq!(project.attributes(CLUSTER)["certificate_authority"], before);

    project.sandbox().clear_faults();
    let config =
        "clusters: [{name: a, cluster: {server: 'https://127.0.0.1:1'}}]\nusers: [{name: a, user: {token: made-up}}]";
    project.sandbox().inject(Fault::new(reply(200, json!({"config": config}))).on("GET", "user_config").always());
    apply(&project, &(cluster("") + &source("")));
    assert_eq!(project.attributes(SOURCE)["certificate_authority"]["client_key"], "");
}

#[test]
fn neither_state_nor_the_plan_holds_an_ephemeral_credential() {
    let user = format!(
        r#"ephemeral "alicloud_cs_cluster_credential" "admin" {{
          cluster_id = {CLUSTER}.id
        }}
        resource "terraform_data" "user" {{
          provisioner "local-exec" {{
            command     = "printf %s \"$KEY\" > key.pem; printf %s \"$CONFIG\" > kubeconfig"
            environment = {{
              KEY    = ephemeral.alicloud_cs_cluster_credential.admin.client_key
              CONFIG = ephemeral.alicloud_cs_cluster_credential.admin.kube_config
            }}
          }}
        }}
        "#
    );
    for cli in [Cli::Tofu, Cli::Terraform] {
        let project = Project::new(cli, Way::Wrapped);
        project.require("aliyun/alicloud");
        let discreet = cluster("skip_set_certificate_authority = true");
        apply(&project, &discreet);
        project.configure(&(discreet.clone() + &user)).plan();
        project.run("apply plan").succeeded();
        assert!(fs::read_to_string(project.path("key.pem")).unwrap().contains("BEGIN PRIVATE KEY"));
        assert!(fs::read_to_string(project.path("kubeconfig")).unwrap().contains(ENCODED_KEY));
        let mut asked = project.sandbox().take_requests();
        asked.retain(|request| action(request) == "DescribeClusterUserKubeconfig");
        assert!(asked.len() >= 2, "it is opened for the plan and for the apply");
        assert!(asked.iter().all(|request| parameter(request, "TemporaryDurationMinutes") == Some("60")));

        let holds_key = |text: &str| text.contains("PRIVATE KEY") || text.contains(ENCODED_KEY);
        assert!(!holds_key(&project.state().to_string()) && !holds_key(&project.unpack("plan")));
        // The same search does find the data source's.
        project.configure(&(discreet + &source(""))).plan();
        assert!(holds_key(&project.unpack("plan")));
    }
}
