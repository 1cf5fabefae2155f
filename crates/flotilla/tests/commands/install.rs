//! `flotilla install`, and the binary as a plugin.

use std::fs;

use flotilla_testkit::oke::{self, CLUSTER};
use flotilla_testkit::{Cli, Effect, Fault, Project, Running, Signal, Way, eventually, tools};

use crate::processes_in;

fn installed() -> Project {
    let project = Project::new(Cli::Tofu, Way::Installed);
    project.require("oracle/oci");
    project
}

#[test]
fn installing_another_build_leaves_the_lock_file_working() {
    let mut project = Project::new(Cli::Tofu, Way::Installed);
    // With no configuration of its own, the CLI looks where `install` puts things by default.
    project.variables.remove("TF_CLI_CONFIG_FILE");
    project.flotilla("install").succeeded().says("source = \"flotilla.internal/providers/oci\"");
    project.flotilla("install").succeeded().says("version 0.1.0");
    project.require("oracle/oci");

    let other_build = project.path("flotilla");
    fs::copy(tools::flotilla(), &other_build).unwrap();
    Running::start({
        let mut append = project.program("sh");
        append.args(["-c", "echo >> flotilla && exec ./flotilla install"]);
        append
    })
    .wait()
    .succeeded()
    .says("version 0.1.1");
    project.configure(&oke::cluster("")).apply();
    project.run("init -upgrade").succeeded().says("v0.1.1");
    project.assert_settled();
}

#[test]
fn the_plugin_serves_without_tls_and_from_a_long_temporary_directory() {
    let mut project = installed();
    let long = project.path("t".repeat(120));
    fs::create_dir(&long).unwrap();
    project.set("TMPDIR", long.display().to_string());
    project.set("TF_DISABLE_PLUGIN_TLS", "1");
    project.configure(&oke::cluster("")).apply();
}

#[test]
fn the_plugin_exits_when_the_cli_is_killed() {
    let project = installed();
    project.sandbox().inject(Fault::new(Effect::HoldReply).on("GET", "/workRequests/"));
    let running = project.configure(&oke::cluster("")).start("apply -auto-approve");
    project.await_faults();
    running.signal_leader(Signal::KILL);
    running.wait();
    eventually("the plugin has gone", || processes_in(&project.path("")).is_empty());
    project.apply();
    assert_eq!(
        project.sandbox().objects().iter().map(|record| record.id.clone()).collect::<Vec<_>>(),
        [project.id(CLUSTER)]
    );
}

#[test]
fn a_state_moves_from_the_vendors_address_to_the_installed_one() {
    for cli in [Cli::Tofu, Cli::Terraform] {
        let mut project = Project::new(cli, Way::Wrapped);
        project.require("registry.terraform.io/oracle/oci");
        project.configure(&oke::cluster("")).apply();
        project.way = Way::Installed;
        project.install_from(&[tools::own_mirror().into()]);
        project
            .run(
                "state replace-provider -auto-approve registry.terraform.io/oracle/oci flotilla.internal/providers/oci",
            )
            .succeeded();
        project.require("oracle/oci");
        project.assert_settled();
    }
}
