//! The rule for every platform: an edit takes effect, or the plan says that it will not.

use flotilla_engine::schema::Effect;

use crate::batch::Outcome;
use crate::catalogue::{Move, Verb, arguments};
use crate::footprint::differing;

/// One of these tells a warning that something will not happen from one about what will.
const DENIALS: [&str; 9] = ["not", "no", "cannot", "never", "only", "stays", "keeps", "outside", "nothing"];

/// Whether the plan fails, or warns that the argument, a block around it or a member of it is not as configured.
pub fn is_announced(step: &Move, outcome: &Outcome) -> bool {
    let members = arguments(step.argument().shape.members().unwrap_or_default());
    let names: Vec<_> = members.iter().chain([&step.path]).flat_map(|path| path.split('.')).collect();
    let denies = |warning: &String| {
        let warning = warning.to_lowercase();
        let words: Vec<_> = warning.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
        let is_standing = warning.contains("is deprecated") || warning.starts_with("unexpected value");
        !is_standing && names.iter().any(|name| words.contains(name)) && DENIALS.iter().any(|no| words.contains(no))
    };
    outcome.action == "error" || outcome.said.iter().any(denies)
}

/// Why the move shows nothing, if the fault is with its values.
pub fn lacks_sample(step: &Move, outcome: &Outcome) -> Option<String> {
    // Some arguments cannot be omitted beside the others, and then there is nothing to set.
    let start_error = outcome.start_error.as_ref().filter(|_| step.verb != Verb::Set);
    let goal_error = outcome.goal_error.as_ref().filter(|_| matches!(step.verb, Verb::Change | Verb::Drift));
    start_error.or(goal_error).map(|error| format!("needs a sample that can be created: {error}"))
}

/// How the move breaks the rule, if it does.
pub fn breach(step: &Move, outcome: &Outcome) -> Option<String> {
    if outcome.start_error.is_some() {
        return None;
    }
    if !outcome.noise.is_empty() {
        return Some(format!("two copies differ in {:?}, which may belong under `generated`", outcome.noise));
    }
    if step.verb == Verb::Drift && matches!(outcome.action.as_str(), "replace" | "error") {
        return Some(format!("the plan is {}: {:?}", outcome.action, outcome.said));
    }
    if let Some(error) = &outcome.apply_error {
        // A value that the platform takes from nobody is for the platform to refuse.
        return outcome.goal_error.is_none().then(|| format!("the plan passes, and the apply fails: {error}"));
    }
    if let Some(action) = &outcome.next_action {
        return Some(format!("the next plan is not empty: {action}"));
    }
    let only_steers = step.chain().iter().any(|attribute| attribute.effect == Some(Effect::StateOnly));
    if is_announced(step, outcome) || only_steers || outcome.action == "replace" {
        return None;
    }
    if step.verb == Verb::Drift { drift_breach(step, outcome) } else { edit_breach(step, outcome) }
}

fn drift_breach(step: &Move, outcome: &Outcome) -> Option<String> {
    let drifted = differing(&outcome.created, &outcome.before);
    let is_visible = !drifted.is_empty() && step.chain().iter().all(|attribute| attribute.is_read_back());
    let is_corrected = !drifted.is_disjoint(&differing(&outcome.before, &outcome.after));
    (is_visible && !is_corrected).then(|| format!("the plan is {}, and {drifted:?} stays in silence", outcome.action))
}

fn edit_breach(step: &Move, outcome: &Outcome) -> Option<String> {
    let changed = differing(&outcome.before, &outcome.after);
    let meant = differing(&outcome.before, &outcome.goal);
    if outcome.goal_error.is_some() || meant.is_empty() {
        // No new object shows what the edit means. Another value still has to be sent; a blank may be the default.
        let is_lost = step.verb == Verb::Change && changed.is_empty() && !outcome.has_written;
        return is_lost.then(|| format!("the plan is {}, and nothing is sent", outcome.action));
    }
    let first = meant.first()?;
    let [kept, wanted] = [&outcome.after, &outcome.goal].map(|fields| fields.get(first).cloned().unwrap_or_default());
    let what =
        format!("the plan is {}, and {first} stays {kept} in silence; a new object has {wanted}", outcome.action);
    meant.is_disjoint(&changed).then_some(what)
}
