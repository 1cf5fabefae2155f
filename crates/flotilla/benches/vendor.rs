//! Flotilla beside the vendor's oci provider, with the same configuration against the sandbox.
#![allow(clippy::unwrap_used, reason = "a benchmark that cannot run should stop")]

use std::time::{Duration, Instant};

use flotilla_testkit::tools::VENDOR_OCI;
use flotilla_testkit::{Cli, Project, Running, Way, oke};

const LATENCY_MS: u64 = 50;

struct Row {
    name: &'static str,
    pools: u32,
    command: &'static str,
    runs: usize,
}

const PLAN: &str = "plan -detailed-exitcode";
const ROWS: &[Row] = &[
    Row { name: "validate", pools: 1, command: "validate", runs: 7 },
    Row { name: "no-op plan, 1 pool", pools: 1, command: PLAN, runs: 7 },
    Row { name: "no-op plan, 100 pools", pools: 100, command: PLAN, runs: 5 },
];

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    println!("| Work | CLI | Vendor | Wrapped | Installed |\n|---|---|---|---|---|");
    for row in ROWS.iter().filter(|row| chosen.iter().all(|word| row.name.contains(word))) {
        for cli in [Cli::Tofu, Cli::Terraform] {
            let [vendor, wrapped, installed] = measure(row, cli).map(|time| time.as_secs_f64());
            let ours = |time: f64| format!("{time:.3} s, {:.1}x", vendor / time);
            println!("| {} | {cli:?} | {vendor:.2} s | {} | {} |", row.name, ours(wrapped), ours(installed));
        }
    }
}

/// The median time of each way. The ways take turns, so that a change in the machine's load meets them all alike.
fn measure(row: &Row, cli: Cli) -> [Duration; 3] {
    let projects = [Way::Vendor, Way::Wrapped, Way::Installed].map(|way| {
        let mut project = Project::new(cli, way);
        project.is_audited = false;
        project.require(VENDOR_OCI);
        project.sandbox().configure(|settings| settings.operation_ms = 0);
        project.configure(
            &oke::pool(3, &format!("count = {}", row.pools)).replace("\"workers\"", "\"workers-${count.index}\""),
        );
        project.apply();
        project.sandbox().configure(|settings| settings.latency_ms = LATENCY_MS);
        project
    });
    let mut times = [(); 3].map(|()| Vec::new());
    for _ in 0..row.runs {
        for (project, times) in projects.iter().zip(&mut times) {
            let began = Instant::now();
            Running::start(project.command(row.command)).wait().succeeded();
            times.push(began.elapsed());
        }
    }
    times.map(|mut times| {
        times.sort();
        times[times.len() / 2]
    })
}
