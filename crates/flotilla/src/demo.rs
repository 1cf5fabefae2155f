//! `flotilla demo`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::platforms::PLATFORMS;
use crate::sandbox;

const FILES: &[(&str, &str)] = &[
    ("main.tf", include_str!("../demo/main.tf")),
    ("alicloud.tf", include_str!("../demo/alicloud.tf")),
    ("oci.tf", include_str!("../demo/oci.tf")),
    ("spotinst.tf", include_str!("../demo/spotinst.tf")),
    ("dynamix.tf", include_str!("../demo/dynamix.tf")),
    ("nirmata.tf", include_str!("../demo/nirmata.tf")),
];

/// The lines of the CLI's output that tell the story.
const HIGHLIGHTS: [&str; 5] = ["Plan:", "No changes", " complete", "successfully initialized", "Warning:"];

pub fn demo(cli: Option<PathBuf>) -> Result<()> {
    let cli = cli.or_else(|| crate::cli::find_cli()?.path.file_name().map(PathBuf::from));
    let cli =
        cli.context("neither tofu nor terraform is on PATH; install one: https://opentofu.org/docs/intro/install/")?;
    let scratch = tempfile::tempdir()?;
    let directory = scratch.path();
    for (name, text) in FILES {
        std::fs::write(directory.join(name), text)?;
    }
    let titles: Vec<_> = PLATFORMS.iter().map(|platform| platform.title).collect();
    println!("A fleet on {}, written for the vendors' own providers.", titles.join(", "));
    println!("The platforms are simulated on this machine, so no account is used.");

    let step = |title: &str, arguments: &str| step(&cli, directory, title, arguments);
    step("Prepare. Nothing is downloaded.", "init")?;
    step("Build the fleet.", "apply -auto-approve")?;
    println!("  The sandbox holds {} objects.", count_objects(directory)?);
    step("Plan again: there is nothing to do.", "plan -detailed-exitcode")?;
    step("Grow and upgrade it.", "apply -auto-approve -var=grown=true")?;
    step("Destroy it.", "destroy -auto-approve -var=grown=true")?;
    ensure!(count_objects(directory)? == 0, "objects are left in the sandbox after destroy");
    println!("  The sandbox is empty.\n\nNext, in a configuration of your own: flotilla run -- {} plan", cli.display());
    Ok(())
}

fn step(cli: &Path, directory: &Path, title: &str, arguments: &str) -> Result<()> {
    println!("\n{title}\n$ flotilla run --sandbox -- {} {arguments}", cli.display());
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["run", "--sandbox", "--"]).arg(cli).arg(format!("-chdir={}", directory.display()));
    command.args(arguments.split(' ')).args(["-no-color", "-input=false"]);
    // The user's own workspace, data directory and extra arguments are meant for their own configurations.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"TF_")) {
        command.env_remove(name);
    }
    let began = Instant::now();
    let output = command.env("CHECKPOINT_DISABLE", "1").output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    if !output.status.success() {
        bail!("the demo's step failed:\n{text}{}", String::from_utf8_lossy(&output.stderr));
    }
    for line in text.lines().filter(|line| HIGHLIGHTS.iter().any(|highlight| line.contains(highlight))) {
        println!("  {}", line.split(" [id=").next().unwrap_or(line));
    }
    println!("  ({:.2} s)", began.elapsed().as_secs_f64());
    Ok(())
}

fn count_objects(directory: &Path) -> Result<usize> {
    Ok(sandbox::of_directory(directory)?.0.control().objects().len())
}
