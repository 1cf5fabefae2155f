//! Logging in, and reaching the controller.

use std::net::TcpListener;

use flotilla_testkit::{Effect, Project, SECRET_MARKER};

use crate::fixture::*;

const CATALOGUE: &str = "data \"dynamix_k8ci_list\" \"all\" {\n  count = 6\n}\n";

fn with_provider(arguments: &str, rest: &str) -> String {
    block(r#"provider "dynamix""#, arguments) + rest
}

/// The bodies of the logins since the last look.
fn take_logins(project: &Project) -> Vec<String> {
    let requests = project.sandbox().take_requests();
    let logins =
        requests.iter().filter(|request| request.path.ends_with("token") || call(request) == "user/authenticate");
    logins.map(|login| login.body.as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_authenticator_manages_a_cluster_and_concurrent_calls_share_one_login() {
    let project = project(&[]);
    for (authenticator, logins) in [("decs3o", 1), ("BVS", 1), ("legacy", 1), ("jwt", 0)] {
        let provider = |rest: &str| with_provider(&format!("authenticator = {authenticator:?}"), rest);
        project.configure(&provider(CATALOGUE)).try_plan("").succeeded();
        assert_eq!(take_logins(&project).len(), logins, "{authenticator}");
        project.configure(&provider(&cluster(""))).apply();
        project.destroy();
        take_logins(&project);
    }
}

#[test]
fn a_login_is_renewed_before_it_expires_or_once_it_is_rejected() {
    std::thread::scope(|scope| {
        for (authenticator, renewal, is_foreseen) in [
            ("decs3o", "grant_type=client_credentials", true),
            ("bvs", "grant_type=refresh_token", true),
            ("legacy", "username=", false),
        ] {
            scope.spawn(move || {
                let project = project(&["short-logins"]);
                project.sandbox().configure(|settings| settings.operation_ms = 4000);
                project.configure(&with_provider(&format!("authenticator = {authenticator:?}"), &cluster(""))).apply();
                let requests = project.sandbox().requests();
                let creation = requests.iter().position(|request| call(request) == "k8s/create").unwrap();
                let later = || requests.iter().skip(creation + 1);
                assert!(later().any(|request| request.body.as_str().unwrap().starts_with(renewal)), "{authenticator}");
                assert!(is_foreseen || later().any(|request| request.status == Some(419)));
                assert_eq!(objects(&project, "cluster").len(), 1);
            });
        }
    });
}

#[test]
fn a_rejected_token_is_replaced_and_a_rejected_renewal_gives_way_to_the_password() {
    let project = project(&[]);
    project.sandbox().inject(fault(Effect::Status(401), "k8ci/list"));
    project.sandbox().inject(fault(reply(400, r#"{"error":"invalid_grant"}"#), "/token").after(1));
    project.configure(&with_provider(r#"authenticator = "bvs""#, CATALOGUE)).try_plan("").succeeded();
    let grants: Vec<_> = take_logins(&project).iter().map(|body| body.split('&').next().unwrap().to_owned()).collect();
    assert_eq!(grants, ["grant_type=password", "grant_type=refresh_token", "grant_type=password"]);
}

#[test]
fn a_wrong_or_missing_credential_is_named_and_never_shown() {
    let mut project = project(&[]);
    for (authenticator, argument) in
        [("decs3o", "app_secret"), ("bvs", "bvs_password"), ("legacy", "password"), ("jwt", "jwt")]
    {
        let wrong = format!("authenticator = {authenticator:?}; {argument} = \"{SECRET_MARKER}\"");
        let output = project.configure(&with_provider(&wrong, CATALOGUE)).try_plan("").failed();
        output.says("401").says(&format!("{argument} in the provider block"));
    }
    // A server's error can quote the request.
    let echo = format!("\"bad request: client_secret={}\"", project.variables["DYNAMIX_APP_SECRET"]);
    project.sandbox().inject(fault(reply(400, &echo), "access_token").always());
    project.configure(CATALOGUE).try_plan("").failed().says("client_secret=(redacted)");
    project.variables.remove("DYNAMIX_APP_ID");
    project.try_plan("").failed().says("The provider needs app_id").says("DYNAMIX_APP_ID");
}

#[test]
fn a_dropped_connection_and_a_failing_server_are_tried_again() {
    let project = applied(&[], &cluster(""));
    for (effect, call) in
        [(Effect::DropRequest, "k8s/get"), (Effect::Status(503), "k8s/list"), (Effect::Status(500), "lb/get")]
    {
        project.sandbox().inject(fault(effect, call));
    }
    project.assert_settled();
    assert!(project.sandbox().faults().iter().all(|fault| fault.fired == 1));
}

#[test]
fn certificates_are_checked_unless_that_is_waived_and_a_proxy_is_used() {
    let mut project = project(&[]);
    let origins = |origin: &str| format!("controller_url = \"{origin}/\"; oauth2_url = \"{origin}/\"");
    let secure = origins(&format!("https://{}", project.address("dynamix")));
    project
        .configure(&with_provider(&secure, "data \"dynamix_k8ci_list\" \"one\" {}"))
        .try_plan("")
        .failed()
        .says("certificate");
    project.configure(&with_provider(&(secure + "; allow_unverified_ssl = true"), CATALOGUE)).try_plan("").succeeded();
    assert!(project.sandbox().take_requests().iter().all(|request| !request.path.contains("//")));

    // The sandbox goes by a request's path, so it can play the proxy for an origin that never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = silent.local_addr().unwrap().to_string();
    project.set("HTTP_PROXY", format!("http://{}", project.address("dynamix")));
    project.configure(&with_provider(&origins(&format!("http://{origin}")), CATALOGUE)).try_plan("").succeeded();
    assert_eq!(project.sandbox().requests()[0].headers["host"], origin);
}

#[test]
fn any_spelling_of_true_is_success_and_no_other_status_than_200_is() {
    let project = applied(&[], &cluster(""));
    for (value, spelling) in ["True", "true\n", "\"true\""].into_iter().enumerate() {
        project.sandbox().inject(fault(reply(200, spelling), "lb/updateSysctlParams"));
        project.configure(&cluster(&format!(r#"lb_sysctl_params = [{{ key = "a", value = "{value}" }}]"#))).apply();
        assert_eq!(take_methods(&project), ["updateSysctlParams"]);
    }
    project.sandbox().inject(fault(reply(202, "\"later\""), "k8s/list").always());
    project.try_plan("").failed().says("has the status 202");
}
