//! The provider block: credentials and endpoints.

use flotilla_testkit::{Fault, Json, LoggedRequest, Output, Project, json};

use crate::fixtures::{action, cluster, parameter, project, reply};

const ROLE: &str = "acs:ram::1:role/deployer";

/// A project with a cluster in state and no key in its environment, and the sandbox's key.
fn keyless() -> (Project, String, String) {
    let mut project = project();
    project.configure(&cluster("")).apply();
    let [id, secret] =
        ["ALICLOUD_ACCESS_KEY", "ALICLOUD_SECRET_KEY"].map(|name| project.variables.remove(name).unwrap());
    (project, id, secret)
}

fn plan(project: &Project, block: &str) -> (Output, Vec<LoggedRequest>) {
    project.write("provider.tf", &format!("provider \"alicloud\" {{\n{block}\n}}\n"));
    project.sandbox().take_requests();
    (project.try_plan("-detailed-exitcode"), project.sandbox().take_requests())
}

/// Plans, and gives the requests that fetched keys, having checked that all others used temporary ones.
#[track_caller]
fn logins(project: &Project, block: &str) -> Vec<LoggedRequest> {
    let (output, requests) = plan(project, block);
    output.succeeded();
    let is_login = |request: &LoggedRequest| action(request).is_empty() || action(request).starts_with("AssumeRole");
    let (logins, others): (Vec<_>, Vec<_>) = requests.into_iter().partition(is_login);
    let has_token = |call: &LoggedRequest| {
        call.headers.contains_key("x-acs-security-token") || parameter(call, "SecurityToken").is_some()
    };
    assert!(!others.is_empty() && others.iter().all(has_token));
    logins
}

fn paths(requests: &[LoggedRequest]) -> Vec<&str> {
    requests.iter().map(|request| request.path.as_str()).collect()
}

#[test]
fn the_role_to_assume_can_come_from_its_variable_but_cannot_be_missing() {
    let mut project = project();
    project.configure(&cluster("")).apply();
    let (output, requests) = plan(&project, "assume_role {}");
    output.failed().says("lacks assume_role.role_arn");
    assert!(requests.is_empty());
    plan(&project, r#"assume_role { role_arn = "" }"#).0.succeeded();
    project.set("ALICLOUD_ASSUME_ROLE_ARN", ROLE);
    assert_eq!(parameter(&logins(&project, "assume_role {}")[0], "RoleArn"), Some(ROLE));
}

#[test]
fn each_source_of_temporary_keys_is_asked_once() {
    let (mut project, id, secret) = keyless();
    project.set("ALICLOUD_ASSUME_ROLE_SESSION_NAME", "from-environment");
    let assume = format!("assume_role {{\nrole_arn = {ROLE:?}\nexternal_id = \"a b&c\"\nsession_expiration = 900\n}}");
    let [login] = &logins(&project, &format!("access_key = \" {id} \"\nsecret_key = {secret:?}\n{assume}"))[..] else {
        panic!()
    };
    let sent =
        ["RoleArn", "RoleSessionName", "ExternalId", "DurationSeconds"].map(|name| parameter(login, name).unwrap());
    assert_eq!(sent, [ROLE, "from-environment", "a b&c", "900"]);

    let by_instance = logins(&project, &format!("ecs_role_name = \"node\"\n{assume}"));
    assert_eq!(paths(&by_instance), ["/latest/api/token", "/latest/meta-data/ram/security-credentials/node", "/"]);
    let uri = format!("credentials_uri = \"http://{}/credentials\"", project.address("alicloud"));
    assert_eq!(paths(&logins(&project, &uri)), ["/credentials"]);

    project.set("ALIBABA_CLOUD_OIDC_PROVIDER_ARN", "acs:ram::1:oidc-provider/ci");
    let oidc = format!("assume_role_with_oidc {{\nrole_arn = {ROLE:?}\noidc_token_file = \"token\"\n}}");
    project.write("token", "S3cret-marker\n");
    let [login] = &logins(&project, &oidc)[..] else { panic!() };
    assert_eq!((action(login), &login.body), ("AssumeRoleWithOIDC", &json!("OIDCToken=S3cret-marker")));

    project.sandbox().configure(|settings| {
        settings.operation_ms = 2500;
        settings.variants.insert("alicloud-short-sessions".into());
    });
    project.sandbox().take_requests();
    project.write("token", "\n");
    project.try_plan("").failed().says("is empty");
    assert!(project.sandbox().requests().is_empty());
    project.write("token", "S3cret-marker\n");
    project.run("destroy -auto-approve -refresh=false").succeeded();
    assert!(project.sandbox().requests().iter().filter(|request| action(request) == "AssumeRoleWithOIDC").count() > 1);
}

#[test]
fn profiles_give_keys_roles_and_the_region() {
    let (project, id, secret) = keyless();
    let keyed = |name: &str, mode: &str| {
        json!({"name": name, "mode": mode, "access_key_id": id, "access_key_secret": secret, "sts_token": "stale",
            "ram_role_arn": ROLE, "ram_session_name": "", "expired_seconds": 0, "region_id": "eu-central-1"})
    };
    let chained = |name, source| json!({"name": name, "mode": "ChainableRamRoleArn", "source_profile": source, "ram_role_arn": ROLE});
    let profiles: Json = json!([
        keyed("keys", "AK"), keyed("role", "RamRoleArn"), keyed("token", "StsToken"), chained("chain", "role"),
        chained("circle", "circle"), {"name": "instance", "mode": "EcsRamRole", "ram_role_name": "node"}, {"name": "sso", "mode": "CloudSSO"},
    ]);
    project.write(
        format!("{}/.aliyun/config.json", project.variables["HOME"]),
        &format!("\u{feff}{:#}", json!({"profiles": profiles})),
    );
    let profile = |name: &str| format!("profile = {name:?}");

    let (output, requests) = plan(&project, &profile("keys"));
    output.succeeded();
    assert!(requests.iter().any(|request| parameter(request, "RegionId") == Some("eu-central-1")));
    assert!(requests.iter().all(|request| !request.headers.contains_key("x-acs-security-token")));
    assert_eq!(["token", "role", "chain", "instance"].map(|name| logins(&project, &profile(name)).len()), [0, 1, 2, 2]);
    plan(&project, &profile("sso")).0.failed().says("mode CloudSSO, which Flotilla does not support");
    plan(&project, &profile("circle")).0.failed().says("Check source_profile");
    plan(&project, &profile("typo")).0.failed().says("No credentials").says("has no profile \"typo\"");
}

#[test]
fn endpoints_come_from_the_file_the_block_or_the_environment_and_errors_name_their_source() {
    let (mut project, id, secret) = keyless();
    let (address, elsewhere) = (project.address("alicloud").to_owned(), crate::fixtures::project());
    project.set("ALICLOUD_ACCESS_KEY", id);
    project.set("ALICLOUD_SECRET_KEY", "S3cret-marker");
    plan(&project, "").0.failed().says("SignatureDoesNotMatch").says("environment variable ALICLOUD_SECRET_KEY");
    project.flotilla("doctor alicloud").failed().says("SignatureDoesNotMatch");
    project.set("ALICLOUD_SECRET_KEY", secret);
    project.flotilla("doctor alicloud").succeeded().says("ALICLOUD_ACCESS_KEY").says("ALIBABA_CLOUD_ENDPOINT_CS");
    plan(&project, r#"region = "cn-atlantis""#).0.failed().says("skip_region_validation");

    project.set("ALIBABA_CLOUD_ENDPOINT_CS", format!("http://{}", elsewhere.address("alicloud")));
    let block = |host: &str| {
        format!(
            "protocol = \"HTTP\"\nsource_ip = \"192.0.2.7\"\nconfiguration_source = \"ci\"\nendpoints {{\ncs = {host:?}\noss = \"unused\"\n}}"
        )
    };
    project.sandbox().inject(Fault::new(reply(400, json!({"Code": "Throttling.User"}))).on("GET", "/audit"));
    let (output, requests) = plan(&project, &block(&address));
    output.succeeded();
    let described = requests.iter().find(|request| action(request) == "DescribeClusterDetail").unwrap();
    assert!(described.headers["user-agent"].ends_with(" ci") && described.headers["x-acs-source-ip"] == "192.0.2.7");

    let product = format!("<Product><ProductName>CS</ProductName><DomainName>{address}</DomainName></Product>");
    let entry = format!("<RegionIds><RegionId>cn-beijing</RegionId></RegionIds><Products>{product}</Products>");
    project.write("endpoints.xml", &format!("<Endpoints><Endpoint name=\"own\">{entry}</Endpoint></Endpoints>"));
    plan(&project, &block(elsewhere.address("alicloud"))).0.succeeded();
    assert!(elsewhere.sandbox().requests().is_empty());
}
