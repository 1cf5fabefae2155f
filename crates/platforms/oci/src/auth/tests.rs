use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use flotilla_engine::{Cause, Json, json};

use super::*;
use crate::settings::testing::with_settings;

static KEY: LazyLock<String> = LazyLock::new(|| openssl("genrsa 2048", ""));

const CONFIG: &str = "[DEFAULT]\ntenancy=t\nuser=u\nfingerprint=f\nkey_file=~/key.pem\nregion=iad\n\
    [SECOND]\nuser=u2\nfingerprint=f2\n[HALF]\nuser=u3\n[SESSION]\nsecurity_token_file=~/token\n";

fn openssl(arguments: &str, input: &str) -> String {
    let mut command = Command::new("openssl");
    let command = command.args(arguments.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().expect("the tests need openssl");
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "openssl {arguments}");
    String::from_utf8(output.stdout).unwrap()
}

/// The key id that a request would carry, or the error.
fn key_id(block: Json, variables: &[(&str, &str)], config: &str) -> Result<String, String> {
    with_settings(block, variables, &[(".oci/config", config), ("key.pem", &KEY), ("token", "session\n")], |settings| {
        let credentials = Credentials::resolve(settings, &Choices::of(settings), &Context::detached(Duration::ZERO))
            .map_err(|error| error.to_string())?;
        let url = "http://127.0.0.1/".parse().unwrap();
        let mut request = Request { method: Default::default(), url, headers: Vec::new(), body: Vec::new() };
        let Identity::User(user) = &credentials.identity else { return Ok("a principal".into()) };
        user.signer().unwrap().sign(&mut request, None).unwrap();
        Ok(request.headers.pop().unwrap().1.split('"').nth(5).unwrap().to_owned())
    })
}

#[test]
fn the_key_id_comes_whole_from_the_first_source_that_has_it() {
    let complete =
        [("OCI_TENANCY_OCID", "et"), ("OCI_USER_OCID", "eu"), ("TF_VAR_user_ocid", "vu"), ("OCI_FINGERPRINT", "ef")];
    for (block, variables, expected) in [
        (json!({}), &[][..], "t/u/f"),
        (json!({"user_ocid": "bu"}), &[], "t/u/f"),
        (json!({"config_file_profile": "SECOND"}), &complete, "et/vu/ef"),
        (json!({"user_ocid": "bu"}), &complete, "et/bu/ef"),
        (json!({"config_file_profile": "SESSION"}), &[], "ST$session"),
        (json!({"auth": "securitytoken"}), &[("OCI_CONFIG_FILE_PROFILE", "SESSION")], "ST$session"),
    ] {
        assert_eq!(key_id(block, variables, CONFIG).unwrap(), expected);
    }
}

#[test]
fn a_partial_profile_never_becomes_the_default_user() {
    assert_eq!(key_id(json!({"config_file_profile": "SECOND"}), &[], CONFIG).unwrap(), "t/u2/f2");
    let error = key_id(json!({"config_file_profile": "HALF"}), &[], CONFIG).unwrap_err();
    assert!(error.contains("Profile [HALF]") && error.contains("has no fingerprint"), "{error}");
}

#[test]
fn an_unreadable_key_does_not_fall_through_to_the_profiles() {
    let error = key_id(json!({"private_key_path": "~/missing.pem"}), &[], CONFIG).unwrap_err();
    assert!(error.contains("missing.pem") && error.contains("private_key_path in the provider block"), "{error}");
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let saved = format!(
        "\u{feff}{}",
        CONFIG.replace('\n', " \r\n\r\n").replace("user=", "  User = ").replace("DEFAULT", "default")
    );
    assert_eq!(key_id(json!({}), &[], &saved).unwrap(), "t/u/f");
}

#[test]
fn every_form_of_one_key_gives_the_same_key() {
    let password = Setting::new("pass=word", "the password");
    let fingerprint =
        |pem: &str, password| PrivateKey::parse(&Setting::new(pem, "the test"), password).map(|key| key.fingerprint());
    let expected = fingerprint(&KEY, None).unwrap();
    assert_eq!(fingerprint(&format!("{}OCI_API_KEY", KEY.replace('\n', "\r\n")), None).unwrap(), expected);
    assert_eq!(fingerprint(&openssl("rsa -traditional", &KEY), None).unwrap(), expected);
    let traditional = ["aes128", "aes192", "aes256", "des3"].map(|cipher| format!("rsa -traditional -{cipher}"));
    for form in traditional.iter().map(String::as_str).chain(["pkcs8 -topk8 -v2 aes256", "pkcs8 -topk8 -v2 des3"]) {
        let encrypted = openssl(&format!("{form} -passout pass:pass=word"), &KEY);
        assert_eq!(fingerprint(&encrypted, Some(&password)).unwrap(), expected, "{form}");
        assert!(fingerprint(&encrypted, None).unwrap_err().message().contains("is encrypted"));
        let wrong = Setting::new("wrong", "the password");
        assert!(PrivateKey::parse(&Setting::new(encrypted, "the test"), Some(&wrong)).is_err());
    }
    assert!(fingerprint(&openssl("rsa -pubout", &KEY), None).unwrap_err().message().contains("is a PUBLIC KEY"));
}

#[test]
fn a_key_in_the_block_may_spell_its_newlines() {
    assert_eq!(
        key_id(json!({"private_key": KEY.replace('\n', "\\n"), "private_key_path": "missing"}), &[], CONFIG).unwrap(),
        "t/u/f"
    );
}

#[test]
fn a_principal_needs_no_profile_and_says_what_it_lacks() {
    let with = |auth: &str, variables| key_id(json!({"auth": auth, "region": "iad"}), variables, "");
    assert_eq!(with("instanceprincipal", &[]).unwrap(), "a principal");
    assert!(with("ResourcePrincipal", &[]).unwrap_err().contains("OCI_RESOURCE_PRINCIPAL_VERSION"));
    assert!(with("OKEWorkloadIdentity", &[]).unwrap_err().contains("KUBERNETES_SERVICE_HOST"));
    assert!(with("WorkloadIdentityFederation", &[]).unwrap_err().contains("token_exchange_domain_url"));
}

#[test]
fn only_a_login_that_the_vendor_has_is_left_to_the_vendor() {
    for (auth, version, cause) in [
        ("ResourcePrincipal", "1.1", Cause::Unsupported),
        ("ResourcePrincipal", "3.0", Cause::Unsupported),
        ("ResourcePrincipal", "9", Cause::Final),
        ("Password", "2.2", Cause::Final),
    ] {
        let variables = [("OCI_AUTH", auth), ("OCI_RESOURCE_PRINCIPAL_VERSION", version)];
        let error = with_settings(json!({"region": "iad"}), &variables, &[], |settings| {
            Credentials::resolve(settings, &Choices::of(settings), &Context::detached(Duration::ZERO)).err()
        });
        assert_eq!(error.unwrap().cause(), cause, "{auth} {version}");
    }
}

#[test]
fn a_comment_after_a_part_of_the_key_id_is_named() {
    let error = key_id(json!({}), &[], &CONFIG.replace("user=u\n", "user=u # checked\n")).unwrap_err();
    assert!(error.contains("user in [DEFAULT]") && error.contains("comment"), "{error}");
}

#[test]
fn a_key_given_in_place_of_its_path_is_not_printed() {
    let line = KEY.lines().nth(1).unwrap();
    let bare: String = KEY.lines().filter(|line| !line.starts_with('-')).collect();
    for key in [KEY.clone(), KEY.replace('\n', "\\n"), bare] {
        let error = key_id(json!({"private_key_path": key}), &[], CONFIG).unwrap_err();
        assert!(error.contains("Correct private_key_path") && !error.contains(line), "{error}");
    }
}

#[test]
fn the_default_sections_password_does_not_displace_that_of_another_key() {
    let [first, second] = ["one", "two"].map(|word| openssl(&format!("pkcs8 -topk8 -passout pass:{word}"), &KEY));
    let config = "[DEFAULT]\ntenancy=t\nuser=u\nfingerprint=f\nregion=iad\nkey_file=~/1.pem\npass_phrase=one\n\
        [OWN]\nkey_file=~/2.pem\npassphrase=two\n[GIVEN]\nkey_file=~/2.pem\n[INHERITED]\nregion=phx\n";
    for profile in ["OWN", "GIVEN", "INHERITED"] {
        let block =
            json!({"config_file_profile": profile, "private_key_password": (profile != "OWN").then_some("two")});
        let error =
            with_settings(block, &[], &[(".oci/config", config), ("1.pem", &first), ("2.pem", &second)], |settings| {
                Credentials::resolve(settings, &Choices::of(settings), &Context::detached(Duration::ZERO)).err()
            });
        assert_eq!(error.map(|error| error.to_string()), None, "{profile}");
    }
}
