//! Every argument of every resource is set, changed, emptied, removed and made to drift.
//!
//! Each move is held to the rule in `rule.rs`, and for oci is also compared with the vendor's real provider.
//!
//! | Variable | Plays |
//! |---|---|
//! | None | A seeded sample |
//! | `FLOTILLA_MOVES_SEED=<number>` | Another sample |
//! | `FLOTILLA_MOVES=all` | Every move. An excuse or a listed difference that is not needed then fails too |
//! | `FLOTILLA_MOVES='*node_pool labels* remove'` | The moves whose `<type> <path> <verb>` fits the pattern |
#![allow(clippy::panic, clippy::unwrap_used, reason = "all of this is a test")]

mod batch;
mod body;
#[allow(dead_code, reason = "the acceptance suite uses the rest")]
#[path = "../acceptance/case.rs"]
mod case;
mod catalogue;
mod footprint;
mod guide;
mod report;
mod rule;
mod setting;
mod tally;
mod values;
mod vendor;

use catalogue::{Catalogue, Move};
use flotilla_engine::Platform;
use flotilla_testkit::tools::VENDOR_OCI;
use flotilla_testkit::{Cli, Project, Way};
use guide::{Guide, fits};
use tally::Tally;

const SAMPLE_SIZE: usize = 20;
/// The CLI writes the whole state after each resource, so a larger batch costs more for each move.
const BATCH_SIZE: usize = 40;

fn choose(mut moves: Vec<Move>, wanted: Option<&str>) -> Vec<Move> {
    match wanted {
        Some("all") => {}
        Some(pattern) => moves.retain(|step| fits(pattern, &step.to_string())),
        None => {
            let seed = std::env::var("FLOTILLA_MOVES_SEED").map_or(1, |seed| seed.parse().unwrap());
            fastrand::Rng::with_seed(seed).shuffle(&mut moves);
            moves.truncate(SAMPLE_SIZE);
        }
    }
    moves
}

fn project(way: Way, source: &str) -> Project {
    let mut project = Project::new(Cli::Tofu, way);
    project.is_audited = false;
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    project.require(source);
    project
}

fn play(platform: &'static Platform) {
    let guide = Guide::load(platform.name);
    let catalogue = Catalogue::of(platform, &guide);
    let wanted = std::env::var("FLOTILLA_MOVES").ok();
    let has_vendor = platform.name == "oci";
    let mut tally = Tally::new(&guide, if has_vendor { vendor::kept() } else { Vec::new() });
    for argument in &catalogue.without_value {
        tally.fail_unless_excused(&format!("{argument} set"), "needs a sample, or two");
    }

    let is_compared = |step: &Move| has_vendor && vendor::can_play(step);
    let mut moves = choose(catalogue.moves, wanted.as_deref());
    moves.iter_mut().filter(|step| is_compared(step)).for_each(vendor::fit);
    for moves in moves.chunks(BATCH_SIZE) {
        let ours = batch::play(project(Way::Wrapped, platform.sources[0]), &guide, moves, has_vendor);
        moves.iter().zip(&ours).for_each(|(step, outcome)| tally.judge(step, outcome));

        let both = moves.iter().cloned().zip(ours).filter(|(step, _)| is_compared(step));
        let (moves, ours): (Vec<_>, Vec<_>) = both.unzip();
        if !moves.is_empty() {
            let theirs = batch::play(project(Way::Vendor, VENDOR_OCI), &guide, &moves, true);
            for ((step, theirs), ours) in moves.iter().zip(&theirs).zip(&ours) {
                tally.compare(step, theirs, ours);
            }
        }
    }
    tally.conclude(platform.name, wanted.as_deref() == Some("all"));
}

#[test]
fn oci() {
    play(&flotilla_oci::PLATFORM);
}

#[test]
fn alicloud() {
    play(&flotilla_alicloud::PLATFORM);
}

#[test]
fn spotinst() {
    play(&flotilla_spotinst::PLATFORM);
}

#[test]
fn dynamix() {
    play(&flotilla_dynamix::PLATFORM);
}

#[test]
fn nirmata() {
    play(&flotilla_nirmata::PLATFORM);
}
