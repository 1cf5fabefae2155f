//! Whatever configuration the CLI accepts, Flotilla accepts.

use std::fs;

use flotilla_testkit::oke::{self, CLUSTER};
use flotilla_testkit::{Cli, Json, Project, Way};

use crate::forwarding::{VCN, project, senders};

/// Files that the CLI reads although a strict parser does not.
fn write_oddities(project: &Project) {
    project.write("keys.tf", "locals { m = { a = 1, a = 2 } }\n");
    fs::write(project.path("latin.tf"), b"# caf\xe9\r\nlocals {\r\n  n = 1 /* \xff */\r\n}\r\n").unwrap();
    project.write("marked.tf", "\u{feff}locals {\no = <<-END\n  } ${\"}\"} \"\n  END\n}\n");
    project.write("x.tf", "this is { not HCL");
    project.write("x.tofu", "");
    fs::create_dir(project.path("folder.tf")).unwrap();
}

#[test]
fn odd_files_beside_a_forwarded_type_get_the_vendor_installed() {
    let (project, network) = project(Cli::Tofu);
    write_oddities(&project);
    project.configure(&(VCN.to_owned() + &oke::cluster(""))).run("init").succeeded().never_says("flotilla:");
    project.apply().never_says("flotilla:");
    assert_eq!((network.lock().unwrap().len(), senders(&project)), (1, vec![true]));
}

#[test]
fn odd_files_run_under_the_sandbox() {
    let project = Project::new(Cli::Tofu, Way::Sandboxed);
    project.require("oracle/oci");
    write_oddities(&project);
    project.configure(&oke::cluster("")).apply().says("1 added");
}

#[test]
fn terraform_reads_no_file_of_opentofus() {
    let (project, _) = project(Cli::Terraform);
    project.write("main.tofu", "this is { not HCL");
    project.configure(VCN).run("init").succeeded().never_says("flotilla:");
    project.run("validate").succeeded();
}

#[test]
fn a_json_file_may_repeat_a_key() {
    let (project, _) = project(Cli::Tofu);
    let both =
        r#"{"resource": {"oci_core_vcn": {"a": {"compartment_id": "x"}}}, "resource": {"terraform_data": {"b": {}}}}"#;
    project.write("main.tf.json", both);
    project.run("init").succeeded();
    project.run("validate").succeeded();
}

#[test]
fn in_doubt_everything_is_installed_and_served_and_the_reason_is_given() {
    let (project, _) = project(Cli::Tofu);
    let deep = format!("\"locals\": {{\"deep\": {}1{}}}", "[".repeat(200), "]".repeat(200));
    let vcn = r#""resource": {"oci_core_vcn": {"a": {"compartment_id": "x"}}}"#;
    project.write("deep.tf.json", &format!("{{{vcn},\n{deep}}}"));
    let reason = "deep.tf.json, line 2: this is not JSON, or is nested too deeply.";
    project.configure(&oke::cluster("")).run("init").succeeded().says(reason).says("Every provider is installed");
    project.apply().says(reason).says("Every type is served").says("2 added");
    assert_eq!(senders(&project), [true]);
}

#[test]
fn a_mistake_is_reported_in_the_clis_words() {
    for way in [Way::Wrapped, Way::Sandboxed] {
        let project = Project::new(Cli::Tofu, way);
        project.configure("resource \"a\" \"b\" {\n").run("validate").failed().says("Unclosed configuration block");
    }
}

#[test]
fn the_sandbox_refuses_a_file_that_it_cannot_read_and_that_may_name_a_backend() {
    let project = Project::new(Cli::Tofu, Way::Sandboxed);
    project
        .configure("terraform {\nbackend \"http\" {}\n")
        .run("init")
        .failed()
        .says("cannot tell whether there is a backend");
}

#[test]
fn only_the_addresses_in_use_are_served() {
    let spy = "resource \"terraform_data\" \"spy\" {\nprovisioner \"local-exec\" { command = \"printenv TF_REATTACH_PROVIDERS > served\" }\n}\n";
    for (cli, address) in
        [(Cli::Tofu, "registry.opentofu.org/oracle/oci"), (Cli::Terraform, "registry.terraform.io/oracle/oci")]
    {
        let project = Project::new(cli, Way::Wrapped);
        project.require("oracle/oci");
        project.mock_backend();
        project.configure(&(oke::cluster("") + spy)).run("init").succeeded();
        project.apply();
        let served: Json = project.unpack("served").parse().unwrap();
        assert_eq!(served.as_object().unwrap().keys().collect::<Vec<_>>(), [address]);
    }
}

#[test]
fn a_provider_under_another_local_name_is_served() {
    let project = Project::new(Cli::Tofu, Way::Wrapped);
    project.write("versions.tf", "terraform {\nrequired_providers {\noracle = { source = \"Oracle/OCI\" }\n}\n}\n");
    project.configure(&oke::cluster("provider = oracle")).apply();
    assert_eq!(project.sandbox().objects()[0].id, project.id(CLUSTER));
    project.write("provider.tf", "provider \"oracle\" { region = \"fra\" }");
    project.flotilla("doctor").says("region in the provider block");
}
