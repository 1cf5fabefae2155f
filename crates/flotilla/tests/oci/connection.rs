//! Logging in and reaching the service, and what is said when that fails.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use flotilla_testkit::oke::{self, CLUSTER};
use flotilla_testkit::{Effect, Fault, Project};

fn with_cluster() -> Project {
    let project = oke::project();
    project.configure(&oke::cluster("")).apply();
    // With a change waiting, an apply that got through would alter the state.
    project.configure(&oke::pool(1, ""));
    project
}

fn aim_at(project: &mut Project, url: &str) {
    project.set("TF_VAR_CLIENT_HOST_OVERRIDES", format!("oci_containerengine.ContainerEngineClient={url}"));
}

#[track_caller]
fn assert_fails_harmlessly(project: &Project, causes: &[&str]) {
    let before = project.state();
    causes.iter().fold(project.try_apply().failed(), |output, cause| output.says(cause));
    assert_eq!(project.state(), before);
}

#[test]
fn a_bad_key_is_named() {
    let mut project = with_cluster();
    project.write("key.pem", "not a key");
    project.set("OCI_PRIVATE_KEY_PATH", "key.pem");
    assert_fails_harmlessly(&project, &["key.pem (named by environment variable OCI_PRIVATE_KEY_PATH) is not PEM"]);
}

#[test]
fn a_missing_profile_is_named() {
    let project = with_cluster();
    project.write("provider.tf", r#"provider "oci" { config_file_profile = "STAGING" }"#);
    assert_fails_harmlessly(&project, &["has no profile \"STAGING\" (it has: DEFAULT, SESSION)"]);
}

#[test]
fn an_unreachable_endpoint_is_named() {
    let mut project = with_cluster();
    // Bound, so that nobody else has the port, but not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", closed.local_addr().unwrap());
    aim_at(&mut project, &url);
    assert_fails_harmlessly(&project, &[&url, "could not connect", "Connection refused"]);
}

#[test]
fn a_401_names_the_source_of_each_credential() {
    let mut project = with_cluster();
    let other = oke::project();
    project.set("OCI_PRIVATE_KEY_PATH", other.variables["OCI_PRIVATE_KEY_PATH"].clone());
    let actual = format!("the key's fingerprint is {}", other.variables["OCI_FINGERPRINT"]);
    assert_fails_harmlessly(
        &project,
        &["401 NotAuthenticated", "the user from environment variable OCI_USER_OCID", &actual],
    );
}

#[test]
fn a_reply_that_is_not_the_object_is_named() {
    let project = with_cluster();
    let wrong_type = format!(r#"{{"id": "{}", "options": "none"}}"#, project.id(CLUSTER));
    for (body, cause) in
        [("<html>Sign in</html>", "is not JSON"), ("{}", "is not that object"), (&wrong_type, "for options")]
    {
        project.sandbox().inject(Fault::new(Effect::Reply {
            status: 200,
            body: body.into(),
            headers: Default::default(),
        }));
        assert_fails_harmlessly(&project, &[cause]);
    }
}

#[test]
fn the_config_file_alone_logs_in_with_a_key_or_a_session_token() {
    let mut project = with_cluster();
    project
        .variables
        .retain(|name, _| !name.starts_with("OCI_") || name == "OCI_CONFIG_FILE" || name.contains("METADATA"));
    project.apply();
    project.write("provider.tf", "provider \"oci\" {\nauth = \"SecurityToken\"\nconfig_file_profile = \"SESSION\"\n}");
    project.destroy();
}

#[test]
fn https_needs_a_trusted_root_and_a_custom_one_serves() {
    let mut project = with_cluster();
    let url = format!("https://{}", project.address("oci"));
    aim_at(&mut project, &url);
    assert_fails_harmlessly(&project, &["invalid peer certificate"]);
    project.set("custom_cert_location", project.variables["FLOTILLA_SANDBOX_CA"].clone());
    project.apply();
}

#[test]
fn the_proxy_variables_apply() {
    let mut project = with_cluster();
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    project.set("HTTP_PROXY", format!("http://{}", proxy.local_addr().unwrap()));
    let running = project.start("plan");
    let (mut stream, _) = proxy.accept().unwrap();
    let head: Vec<_> =
        BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    assert!(head[0].starts_with(&format!("GET http://{}/20180222/clusters/", project.address("oci"))), "{head:?}");
    stream.write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 7\r\n\r\nblocked").unwrap();
    running.wait().failed().says("403: blocked");
    project.set("NO_PROXY", "127.0.0.1");
    project.try_plan("").succeeded();
}

#[test]
fn a_redirect_is_not_followed() {
    let (project, elsewhere) = (with_cluster(), oke::project());
    let headers = [("location".into(), format!("http://{}/", elsewhere.address("oci")))].into();
    project.sandbox().inject(Fault::new(Effect::Reply { status: 307, body: String::new(), headers }));
    assert_fails_harmlessly(&project, &["Redirects are not followed"]);
    assert_eq!(elsewhere.sandbox().requests().len(), 0);
}

#[test]
fn a_reply_without_end_or_nested_too_deep_is_refused() {
    let mut project = with_cluster();
    project.set("OCI_DISABLE_AUTO_RETRIES", "true");
    let body = "[".repeat(128) + &"]".repeat(128);
    project.sandbox().inject(Fault::new(Effect::Reply { status: 200, body, headers: Default::default() }));
    assert_fails_harmlessly(&project, &["recursion limit exceeded"]);

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    aim_at(&mut project, &format!("http://{}", server.local_addr().unwrap()));
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            while stream.write_all(&[b' '; 1 << 16]).is_ok() {}
        }
    });
    assert_fails_harmlessly(&project, &["larger than the limit of 64 MiB"]);
}

#[test]
fn requests_are_logged_under_tf_log() {
    let project = with_cluster();
    project.try_plan("").succeeded();
    let call = format!(
        "[DEBUG] flotilla: GET http://{}/20180222/clusters/{}: 200",
        project.address("oci"),
        project.id(CLUSTER)
    );
    assert!(project.log().contains(&call), "{}", project.log());
}
