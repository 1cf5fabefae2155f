//! Logging in as a machine. Every address, the metadata service's too, is the sandbox's.

use flotilla_testkit::oke::{self, CLUSTER};
use flotilla_testkit::tools::VENDOR_OCI;
use flotilla_testkit::{Cli, Effect, Fault, Project, Way, json};

use crate::defects::refusal;

const LOGINS: [&str; 3] = ["/v1/x509", "/resourcePrincipalSessionTokens", "/oauth2/v1/token"];

/// Takes away the API key, so that nothing but the principal can sign.
pub fn forget_user(project: &mut Project) {
    let of_user = ["OCI_TENANCY_OCID", "OCI_USER_OCID", "OCI_FINGERPRINT", "OCI_PRIVATE_KEY_PATH", "OCI_CONFIG_FILE"];
    project.variables.retain(|name, _| !of_user.contains(&name.as_str()));
    assert!(project.variables["OCI_METADATA_BASE_URL"].contains(project.address("oci")));
}

fn with_auth(mode: &str) -> Project {
    let mut project = oke::project();
    forget_user(&mut project);
    project.set("OCI_AUTH", mode);
    project
}

fn take_logins(project: &Project) -> Vec<String> {
    let paths = project.sandbox().take_requests().into_iter().map(|request| request.path);
    paths.filter(|path| LOGINS.contains(&path.as_str())).collect()
}

#[test]
fn each_kind_of_principal_logs_in_once_for_a_whole_run() {
    let [instance, pod, domain] = LOGINS;
    let federated = |more: &str| {
        format!(
            "auth = \"WorkloadIdentityFederation\"\ntoken_exchange_requested_token_type = \"urn:oci:token-type:{more}"
        )
    };
    let as_instance =
        "oci-rpst\"\ntoken_exchange_resource_type = \"pipeline\"\ntoken_exchange_auth = \"InstancePrincipal\"";
    let project = with_auth("");
    for (turn, (block, logins)) in [
        (r#"auth = "InstancePrincipal""#.to_owned(), &[instance][..]),
        (r#"auth = "ResourcePrincipal""#.into(), &[]),
        (r#"auth = "OKEWorkloadIdentity""#.into(), &[pod]),
        (federated("oci-upst\""), &[domain]),
        (federated(as_instance), &[instance, domain]),
    ]
    .into_iter()
    .enumerate()
    {
        project.write("provider.tf", &format!("provider \"oci\" {{\n{block}\n}}"));
        project.configure(&oke::pool(turn as u32 + 1, "")).apply();
        take_logins(&project);
        project.assert_settled();
        assert_eq!(take_logins(&project), logins, "{block}");
    }

    let identity = project.sandbox().edit("oci", "instanceidentity", "", &json!({})).unwrap().body;
    for (file, field) in [("ip_cert.pem", "cert.pem"), ("ip_key.pem", "key.pem"), ("intermediate.pem", "cert.pem")] {
        project.write(file, identity[field].as_str().unwrap());
    }
    project.write("provider.tf", r#"provider "oci" { auth = "InstancePrincipalWithCerts" }"#);
    project.destroy();
    assert!(project.sandbox().requests().iter().all(|request| !request.path.starts_with("/opc/")));
}

#[test]
fn a_token_is_renewed_before_it_expires_during_a_long_wait() {
    let project = with_auth("InstancePrincipal");
    project.sandbox().configure(|settings| {
        settings.variants.insert("oci-short-sessions".into());
        settings.operation_ms = 6000;
    });
    project.configure(&oke::cluster("")).apply();
    let requests = project.sandbox().requests();
    let began = requests.iter().position(|request| request.is_write).unwrap();
    assert!(requests[began..].iter().any(|request| request.path == LOGINS[0]));
    assert!(requests.iter().all(|request| request.status != Some(401)));
}

#[test]
fn a_rejected_token_is_replaced_and_a_failed_login_never_makes_an_object_gone() {
    let project = with_auth("OKEWorkloadIdentity");
    project.configure(&oke::cluster("")).apply();
    take_logins(&project);
    project.sandbox().inject(Fault::new(Effect::Status(401)).on("GET", "/clusters/"));
    project.sandbox().inject(Fault::new(Effect::Status(503)).on("POST", LOGINS[1]));
    project.assert_settled();
    assert_eq!(take_logins(&project).len(), 3);

    let before = project.instances(CLUSTER);
    project.sandbox().inject(refusal(404, "NotAuthorizedOrNotFound", "no such pod").on("POST", LOGINS[1]).always());
    let output = project.run("apply -auto-approve -refresh-only").failed();
    output.says("The login as OKEWorkloadIdentity").says("no such pod").says("req-7").says("an enhanced cluster");
    assert_eq!(project.instances(CLUSTER), before);
}

#[test]
fn a_resource_principals_files_are_read_again_once_its_token_is_rejected() {
    let (mut project, other) = (with_auth("ResourcePrincipal"), oke::project());
    let files = ["OCI_RESOURCE_PRINCIPAL_RPST", "OCI_RESOURCE_PRINCIPAL_PRIVATE_PEM"];
    let [good, stale] =
        [&project, &other].map(|of| files.map(|name| std::fs::read_to_string(&of.variables[name]).unwrap()));
    let fill = |contents: &[String; 2]| {
        files.iter().zip(contents).for_each(|(name, text)| std::fs::write(&project.variables[*name], text).unwrap());
    };
    fill(&stale);
    project.configure(r#"data "oci_core_services" "all" {}"#);
    project.try_plan("").failed().says("refused the token of this ResourcePrincipal");

    project.sandbox().inject(Fault::new(Effect::Throttle { retry_after: 2 }));
    let running = project.start("plan");
    project.await_faults();
    fill(&good);
    running.wait().succeeded();

    files.iter().zip(good).for_each(|(name, text)| project.set(name, text));
    project.try_plan("").succeeded();
}

#[test]
fn the_vendors_provider_logs_in_to_the_sandbox_as_an_instance_and_as_a_resource() {
    let mut project = Project::new(Cli::Tofu, Way::Vendor);
    forget_user(&mut project);
    project.require(VENDOR_OCI);
    let read_as = |mode| {
        format!(
            "provider \"oci\" {{\nalias = \"{mode}\"\nauth = \"{mode}\"\n}}\ndata \"oci_core_services\" \"{mode}\" {{ provider = oci.{mode} }}\n"
        )
    };
    project.configure(&["InstancePrincipal", "ResourcePrincipal"].map(read_as).concat()).try_plan("").succeeded();
    let requests = project.sandbox().requests();
    assert_eq!(
        requests.iter().filter(|request| request.path.ends_with("/services") && request.status == Some(200)).count(),
        2
    );
    assert!(take_logins(&project).contains(&LOGINS[0].to_owned()));
}
