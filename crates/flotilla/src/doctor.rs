//! `flotilla doctor`.

use std::process::{Command, ExitCode};

use anyhow::Result;
use flotilla_engine::Platform;
use flotilla_engine::net::take_clock_skew;
use flotilla_engine::recovery::Abandoned;
use serde::Serialize;

use crate::platforms::PLATFORMS;
use crate::site::{NOT_EVALUATED, Site};

/// The platforms that sign requests allow five minutes or more, so this leaves time to act.
const TOLERATED_SKEW_SECONDS: i64 = 120;

#[derive(clap::Args)]
pub struct Arguments {
    /// Check this platform alone [default: each that this directory uses or that has credentials]
    #[arg(value_parser = crate::platforms::parser())]
    platform: Option<&'static Platform>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Check this directory's sandbox
    #[arg(long)]
    sandbox: bool,
}

#[derive(Serialize)]
struct Report {
    healthy: bool,
    cli: Option<Cli>,
    platforms: Vec<Examination>,
    unfinished: Vec<Abandoned>,
}

#[derive(Serialize)]
struct Cli {
    path: String,
    version: String,
}

#[derive(Default, Serialize)]
struct Examination {
    platform: &'static str,
    sources: Vec<Source>,
    /// Whether a read-only call works.
    works: bool,
    clock_skew_seconds: Option<i64>,
    problems: Vec<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Source {
    of: &'static str,
    from: String,
}

pub async fn doctor(arguments: Arguments) -> Result<ExitCode> {
    let site = Site::open(arguments.sandbox)?;
    let mut platforms = Vec::new();
    for platform in arguments.platform.map_or(PLATFORMS, std::slice::from_ref) {
        let examination = examine(&site, platform).await;
        if arguments.platform.is_some() || site.uses(platform) || !examination.sources.is_empty() {
            platforms.push(examination);
        }
    }
    let (cli, unfinished) = (cli(), site.run.journal.abandoned());
    let are_sound = !platforms.is_empty() && platforms.iter().all(|examination| examination.problems.is_empty());
    let report = Report { healthy: are_sound && cli.is_some() && unfinished.is_empty(), cli, platforms, unfinished };
    if arguments.json {
        println!("{}", serde_json::to_string_pretty(&report)?);
    } else {
        print(&report);
    }
    Ok(if report.healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn cli() -> Option<Cli> {
    let path = crate::cli::find_cli()?.path;
    let output = Command::new(&path).arg("version").env("CHECKPOINT_DISABLE", "1").output().ok()?;
    let version = String::from_utf8_lossy(&output.stdout).lines().next()?.to_owned();
    Some(Cli { path: path.display().to_string(), version })
}

async fn examine(site: &Site, platform: &'static Platform) -> Examination {
    let (block, is_literal) = site.provider_block(platform);
    let notes = Vec::from_iter((!is_literal).then(|| NOT_EVALUATED.to_owned()));
    let mut examination = Examination { platform: platform.name, notes, ..Examination::default() };
    let (account, warnings) = match (platform.build)().open(site.run.clone(), &block) {
        Ok(opened) => opened,
        Err(error) => {
            return Examination { problems: vec![flotilla_engine::redact(&error.to_string())], ..examination };
        }
    };
    examination.notes.extend(warnings.into_iter().map(|warning| format!("{}. {}", warning.summary, warning.detail)));
    examination.sources =
        account.sources().into_iter().map(|(of, from)| Source { of, from: flotilla_engine::redact(&from) }).collect();
    examination.problems.extend(account.probe().await.err().map(|failure| failure.detail));
    examination.works = examination.problems.is_empty();
    examination.clock_skew_seconds = take_clock_skew();
    if let Some(skew) = examination.clock_skew_seconds.filter(|skew| skew.abs() > TOLERATED_SKEW_SECONDS) {
        examination
            .problems
            .push(format!("This machine's clock is off by {skew} seconds. Set it, or signed requests will fail."));
    }
    examination
}

fn print(report: &Report) {
    match &report.cli {
        Some(Cli { path, version }) => println!("CLI: {version} at {path}"),
        None => println!("CLI: PROBLEM: neither tofu nor terraform is on PATH."),
    }
    if report.platforms.is_empty() {
        println!("\nPROBLEM: no platform has credentials. `flotilla doctor PLATFORM` says what one needs.");
    }
    for examination in &report.platforms {
        println!("\n{}", examination.platform);
        let line = |label: &str, text: &str| println!("  {label:16} {}", text.replace('\n', &format!("\n{:19}", "")));
        examination.sources.iter().for_each(|source| line(source.of, &source.from));
        line("read-only call", if examination.works { "works" } else { "does not work" });
        examination.clock_skew_seconds.into_iter().for_each(|skew| line("clock skew", &format!("{skew} s")));
        examination.notes.iter().for_each(|note| line("note", note));
        examination.problems.iter().for_each(|problem| line("PROBLEM", problem));
    }
    for Abandoned { type_name, id, began } in &report.unfinished {
        let id = id.as_ref().map_or("id not yet known".to_owned(), ToString::to_string);
        println!("\nPROBLEM: a run died while creating {type_name} ({id}) at {began}. Apply again here to resume it.");
    }
}
