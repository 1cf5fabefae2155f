//! Conversions between a small declaration and a release that differs from it in every way.

use flotilla_plugin::Value;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::{Answer, Fit, Misfit, Usage};
use crate::schema::*;

/// A configuration that sets the attributes at these paths.
struct Sets(&'static [&'static str]);

impl Usage for Sets {
    fn sets(&self, path: &str) -> bool {
        self.0.contains(&path)
    }

    fn names(&self, path: &str) -> bool {
        self.sets(path)
    }

    fn needs_own(&self, path: &str, _: &Attribute) -> bool {
        self.sets(path)
    }

    fn needs_vendors(&self, path: &str, _: &Attribute, _: bool) -> bool {
        self.sets(path)
    }

    fn needs_hiding(&self, _: &str, _: &Attribute) -> bool {
        true
    }
}

fn fit(usage: Sets) -> Result<Fit, Misfit> {
    let argument = |name, shape| optional(name, shape, Update, "");
    let own = [
        argument("size", Text),
        argument("zone", Text).computed(),
        argument("monitor", Bool).default(true),
        argument("workers", Integer).removed(""),
        block("disks", "", [argument("gb", Integer), argument("kind", Text).default("ssd")]),
    ];
    let release = vec![
        argument("size", Number),
        argument("zone", Text),
        argument("system", Text).default("Linux"),
        argument("workers", Number),
        block("disks", "", [argument("gb", Number), computed("device", Text, "")]),
    ];
    Fit::beside(&own, release, &usage)
}

fn shown(own: Json, held: Json) -> Json {
    let held = Value::from(&held);
    fit(Sets(&[])).unwrap().shown_state(Value::from(&own), &held, Answer::Applied).to_json()
}

#[test]
fn what_is_in_use_is_added_or_leaves_the_type_with_the_vendor() {
    assert_eq!(fit(Sets(&["monitor", "disks.kind"])).unwrap().added, ["disks.kind", "monitor"]);
    assert_eq!(fit(Sets(&["system"])).err(), Some(Misfit::Lacks("system".into())));
    assert_eq!(fit(Sets(&["workers"])).err(), Some(Misfit::Lacks("workers".into())));
}

#[test]
fn a_result_gets_the_releases_types_and_defaults_and_nothing_that_it_would_plan_away() {
    let own = json!({"size": "2", "zone": "a", "monitor": true, "workers": null, "disks": [{"gb": 5, "kind": "ssd"}]});
    let expected =
        json!({"size": 2, "zone": null, "system": "Linux", "workers": null, "disks": [{"gb": 5, "device": null}]});
    assert_eq!(shown(own.clone(), Json::Null), expected);
    let refreshed = shown(own, json!({"zone": "b", "workers": 0, "disks": [{"device": "vdb"}]}));
    assert_eq!(
        [&refreshed["zone"], &refreshed["workers"], &refreshed["disks"][0]["device"]],
        [&json!("a"), &json!(0), &json!("vdb")]
    );
}

#[test]
fn only_a_refresh_takes_the_platforms_choice_out_of_state_and_only_if_nothing_names_it() {
    let (state, omitted) = (Value::from(&json!({"zone": "a"})), Value::from(&json!({})));
    let zone = |usage, answer| fit(usage).unwrap().shown_state(state.clone(), &state, answer)["zone"].to_json();
    assert_eq!(zone(Sets(&[]), Answer::Plan { config: &omitted }), "a");
    assert_eq!(zone(Sets(&["zone"]), Answer::Refresh), "a");
    assert_eq!(zone(Sets(&[]), Answer::Refresh), Json::Null);
}

#[test]
fn a_hidden_attribute_has_its_default_in_state_and_no_value_in_a_configuration() {
    let (fit, value) =
        (fit(Sets(&[])).unwrap(), Value::from(&json!({"size": 2, "system": "Linux", "disks": [{"gb": 5}]})));
    let state = json!({"size": "2", "monitor": true, "workers": null, "disks": [{"gb": 5, "kind": "ssd"}]});
    assert_eq!(fit.own_state(value.clone()).to_json(), state);
    assert_eq!(fit.own_config(value.clone())["monitor"], Value::Null);
    assert_eq!(fit.refuse_carried(&value)[0].summary, "Flotilla lacks the argument system");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_releases_state_survives_the_way_to_flotilla_and_back(
        size: Option<i32>,
        zone: Option<String>,
        system: String,
        workers: Option<u8>,
        disks: Vec<(Option<u16>, Option<String>)>,
    ) {
        let disks: Json = disks.into_iter().map(|(gb, device)| json!({"gb": gb, "device": device})).collect();
        let state = json!({"size": size, "zone": zone, "system": system, "workers": workers, "disks": disks});
        let own = fit(Sets(&[])).unwrap().own_state(Value::from(&state));
        prop_assert_eq!(shown(own.to_json(), state.clone()), state);
    }
}
