//! The verdicts of one platform's run.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::Instant;

use crate::batch::Outcome;
use crate::catalogue::Move;
use crate::guide::{Guide, fits};
use crate::vendor::Kept;
use crate::{rule, vendor};

#[derive(Default)]
struct Counts {
    played: usize,
    /// Arguments that cannot be omitted, and so cannot be set either.
    impossible: usize,
    excused: usize,
    compared: usize,
    different: usize,
    kept: usize,
}

pub struct Tally<'a> {
    guide: &'a Guide,
    kept: Vec<Kept>,
    /// The patterns of excuses and of kept differences that some move has needed.
    needed: BTreeSet<String>,
    counts: Counts,
    failures: usize,
    began: Instant,
}

/// Goes around the test harness, which would hold the line back until the end and show it only after a failure.
fn say(line: &str) {
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

impl<'a> Tally<'a> {
    pub fn new(guide: &'a Guide, kept: Vec<Kept>) -> Self {
        Self { guide, kept, needed: BTreeSet::new(), counts: Counts::default(), failures: 0, began: Instant::now() }
    }

    fn fail(&mut self, name: &str, what: &str) {
        say(&format!("FAILED {name}: {what}"));
        self.failures += 1;
    }

    pub fn fail_unless_excused(&mut self, name: &str, what: &str) {
        match self.guide.excused.keys().find(|pattern| fits(pattern, name)) {
            Some(pattern) => {
                self.needed.insert(pattern.clone());
                self.counts.excused += 1;
            }
            None => self.fail(name, what),
        }
    }

    pub fn judge(&mut self, step: &Move, outcome: &Outcome) {
        self.counts.played += 1;
        if let Some(what) = rule::lacks_sample(step, outcome).or_else(|| rule::breach(step, outcome)) {
            self.fail_unless_excused(&step.to_string(), &what);
        } else if outcome.start_error.is_some() {
            self.counts.impossible += 1;
        }
    }

    pub fn compare(&mut self, step: &Move, theirs: &Outcome, ours: &Outcome) {
        self.counts.compared += 1;
        if let Some(what) = vendor::breach(step, theirs, ours) {
            self.fail(&step.to_string(), &what);
        }
        if self.guide.excused.keys().any(|pattern| fits(pattern, &step.to_string())) {
            return;
        }
        let differences = vendor::differences(theirs, ours);
        let mut unlisted = Vec::new();
        for difference in &differences {
            let line = format!("{step}: {difference}").replace(vendor::PREFIX, "");
            match self.kept.iter().flat_map(|kept| &kept.moves).find(|pattern| fits(pattern, &line)) {
                Some(pattern) => drop(self.needed.insert(pattern.clone())),
                None => unlisted.push(difference.as_str()),
            }
        }
        self.counts.different += usize::from(!differences.is_empty());
        if unlisted.is_empty() {
            self.counts.kept += usize::from(!differences.is_empty());
        } else {
            let errors = [theirs, ours].map(|side| side.start_error.as_ref().or(side.apply_error.as_ref()));
            let errors: Vec<_> = errors.into_iter().flatten().collect();
            self.fail(&step.to_string(), &format!("not in differences.json: {unlisted:?} {errors:?}"));
        }
    }

    pub fn conclude(mut self, platform: &str, is_complete: bool) {
        if is_complete {
            let patterns = self.kept.iter().flat_map(|kept| &kept.moves).chain(self.guide.excused.keys());
            let stale: Vec<_> = patterns.filter(|pattern| !self.needed.contains(*pattern)).cloned().collect();
            stale.iter().for_each(|pattern| self.fail(pattern, "no move needs this entry"));
        }
        let Counts { played, impossible, excused, compared, different, kept } = self.counts;
        let seconds = self.began.elapsed().as_secs();
        say(&format!("{platform}: {played} moves in {seconds} s, {impossible} impossible, {excused} excused"));
        if compared > 0 {
            say(&format!("{platform}: {compared} compared with the vendor, {different} differ, {kept} of them kept"));
        }
        assert_eq!(self.failures, 0, "see the lines that start with FAILED");
    }
}
