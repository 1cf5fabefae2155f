//! Reaching a cluster: `flotilla token`, the ephemeral resource, and the real `kubectl` and `oci` beside them.

use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use flotilla_testkit::oke::{self, CLUSTER, POOL};
use flotilla_testkit::{Cli, Json, Output, Project, Running, Way, tools};

use crate::principals::forget_user;

const KUBECONFIG: &str =
    r#"data "oci_containerengine_cluster_kube_config" "main" { cluster_id = oci_containerengine_cluster.main.id }"#;
const USER: &str = "ocid1.user.oc1..sandbox";

/// A project with a cluster, and that cluster's kubeconfig as the service wrote it.
fn with_cluster() -> (Project, String) {
    let project = oke::project();
    project.configure(&(oke::pool(2, "") + KUBECONFIG)).apply();
    let kubeconfig = project.attributes("data.oci_containerengine_cluster_kube_config.main")["content"].clone();
    project.write("kubeconfig", kubeconfig.as_str().unwrap());
    (project, kubeconfig.as_str().unwrap().to_owned())
}

fn run(mut command: Command, arguments: &str) -> Output {
    command.args(arguments.split_whitespace());
    Running::start(command).wait()
}

fn kubectl(project: &Project, arguments: &str) -> Output {
    run(project.program(tools::program("kubectl")), &format!("--kubeconfig kubeconfig {arguments}"))
}

fn flotilla_token(project: &Project, cluster: &str, options: &str) -> Output {
    run(project.program(tools::flotilla()), &format!("token oci --cluster-id {cluster} {options}"))
}

fn token_in(output: Output) -> String {
    output.succeeded().stdout.parse::<Json>().unwrap()["status"]["token"].as_str().unwrap().to_owned()
}

fn whoami(project: &Project, token: &str) -> Output {
    kubectl(project, &format!("--token {token} auth whoami"))
}

#[test]
fn the_cluster_accepts_the_token_of_oracles_cli_and_ours_alike() {
    let (project, _) = with_cluster();
    let cluster = project.id(CLUSTER);
    let arguments = format!(
        "ce cluster generate-token --cluster-id {cluster} --config-file {}",
        project.variables["OCI_CONFIG_FILE"]
    );
    let theirs = token_in(run(project.program(tools::python_program("oci", "oci")), &arguments));
    project.sandbox().take_requests();
    let ours = token_in(flotilla_token(&project, &cluster, ""));
    assert_eq!(project.sandbox().requests().len(), 0);
    let [our_url, their_url] = [&ours, &theirs].map(|token| {
        whoami(&project, token).succeeded().says(USER);
        String::from_utf8(URL_SAFE.decode(token).unwrap()).unwrap()
    });
    assert_eq!(our_url.split('?').next(), their_url.split('?').next());

    let for_another_cluster = token_in(flotilla_token(&project, "ocid1.cluster.oc1.iad.another", ""));
    let readdressed = String::from_utf8(URL_SAFE.decode(&for_another_cluster).unwrap()).unwrap();
    let readdressed = URL_SAFE.encode(readdressed.replace("ocid1.cluster.oc1.iad.another", &cluster));
    let of_a_stranger = token_in(flotilla_token(&oke::project(), &cluster, ""));
    for token in [for_another_cluster, readdressed, of_a_stranger] {
        whoami(&project, &token).failed().never_says(USER);
        assert_eq!(project.sandbox().requests().last().unwrap().status, Some(401));
    }
}

#[test]
fn kubectl_runs_flotilla_for_its_credential() {
    let (mut project, kubeconfig) = with_cluster();
    let own = kubeconfig
        .replace("command: oci", &format!("command: {}\n      interactiveMode: Never", tools::flotilla().display()))
        .replace("ce, cluster, generate-token", "token, oci");
    project.write("kubeconfig", &own);
    let node = project.attributes(POOL)["nodes"][1]["private_ip"].clone();
    kubectl(&project, "get nodes").succeeded().says(node.as_str().unwrap());

    project.write("kubeconfig", &own.replace("v1beta1", "v1"));
    forget_user(&mut project);
    project.set("OCI_CLI_AUTH", "instance_principal");
    kubectl(&project, "auth whoami").succeeded().says("ocid1.instance.");
}

#[test]
fn the_command_takes_the_named_profile_and_the_clusters_own_region() {
    let (mut project, _) = with_cluster();
    let cluster = project.id(CLUSTER);
    project.set("OCI_USER_OCID", "ocid1.user.oc1..other");
    project.set("OCI_REGION", "eu-frankfurt-1");
    for options in ["--profile DEFAULT", "--profile SESSION --auth security_token"] {
        whoami(&project, &token_in(flotilla_token(&project, &cluster, options))).succeeded().says(USER);
    }
    for (cluster, options, complaint) in [
        ("prod", "", "is not the OCID of a cluster"),
        (&cluster, "--profile STAGING", "correct --profile"),
        (&cluster, "--auth password", "The value of --auth must be one of"),
        (&cluster, "--config-file absent", "absent"),
    ] {
        assert_eq!(flotilla_token(&project, cluster, options).failed().says(complaint).stdout, "");
    }
}

#[test]
fn the_command_logs_in_with_the_variables_of_oracles_cli() {
    let (mut project, _) = with_cluster();
    let cluster = project.id(CLUSTER);
    let of_provider = project.variables.clone();
    forget_user(&mut project);
    project.set("OCI_CLI_TENANCY", &of_provider["OCI_TENANCY_OCID"]);
    project.set("OCI_CLI_USER", USER);
    project.set("OCI_CLI_FINGERPRINT", &of_provider["OCI_FINGERPRINT"]);
    project.set("OCI_CLI_KEY_CONTENT", std::fs::read_to_string(&of_provider["OCI_PRIVATE_KEY_PATH"]).unwrap());
    whoami(&project, &token_in(flotilla_token(&project, &cluster, ""))).succeeded().says(USER);

    project.variables = of_provider;
    project.set("OCI_CLI_USER", "ocid1.user.oc1..other");
    let url = String::from_utf8(URL_SAFE.decode(token_in(flotilla_token(&project, &cluster, ""))).unwrap()).unwrap();
    assert!(url.contains("ocid1.user.oc1..other"), "{url}");
}

#[test]
fn the_ephemeral_credential_works_and_is_in_neither_state_nor_plan() {
    // A provisioner is the one place besides a provider block to which an ephemeral value may go.
    let access = r#"
ephemeral "oci_containerengine_cluster_auth" "main" { cluster_id = oci_containerengine_cluster.main.id }
resource "terraform_data" "use" {
  provisioner "local-exec" {
    command = "echo \"$CA\" > ca.pem; printf %s $TOKEN > token; kubectl -s $HOST --certificate-authority ca.pem --token $TOKEN auth whoami > user"
    environment = {
      HOST  = ephemeral.oci_containerengine_cluster_auth.main.host
      CA    = ephemeral.oci_containerengine_cluster_auth.main.cluster_ca_certificate
      TOKEN = ephemeral.oci_containerengine_cluster_auth.main.token
    }
  }
}
"#;
    for cli in [Cli::Tofu, Cli::Terraform] {
        let project = Project::new(cli, Way::Wrapped);
        project.require("oracle/oci");
        project.configure(&oke::cluster("")).apply();
        let plan = project.configure(&(oke::cluster("") + access)).plan();
        assert!(project.sandbox().requests().iter().any(|request| request.path.contains("/kubeconfig/")));
        let applied = project.run("apply plan").succeeded();
        let read = |name| std::fs::read_to_string(project.path(name)).unwrap();
        assert!(read("user").contains(USER));

        let unzipped = project.unpack("plan");
        assert!(unzipped.contains(&project.id(CLUSTER)));
        // The plan had a token of its own, but all tokens for one cluster begin alike.
        let token = read("token");
        for kept in [unzipped, plan.json.to_string(), read("terraform.tfstate"), applied.text(), project.log()] {
            assert!(!kept.contains(&token[..60]), "{cli:?}");
        }
    }
}
