//! The planner, the request bodies and the read-back together, against a platform that stores what it is sent.

use flotilla_plugin::Value;
use proptest::collection::{btree_map, vec};
use proptest::option::of as maybe;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::compare::{Unknowns, pair, same_objects};
use super::decode::decode;
use super::diff::{Difference, differences};
use super::drift::Drift;
use super::plan::Planner;
use super::reconcile::reconcile;
use super::removal::{Written, after_removals};
use super::upgrade::conform;
use crate::schema::*;
use crate::{Blocks, Change, Cleared, Dialect, lower_camel_case};

const DIALECTS: [Dialect; 2] = [
    Dialect { name: lower_camel_case, blocks: Blocks::Whole, cleared: Cleared::Empty, absent: Absent::Untold },
    Dialect { name: lower_camel_case, blocks: Blocks::ChangedMembers, cleared: Cleared::Null, absent: Absent::Cleared },
];

fn attributes() -> Vec<Attribute> {
    let place =
        [required("zone", Text, Update, "").ignoring_case(), optional("racks", list(Text), Update, "").computed()];
    vec![
        required("region", Text, Replace, ""),
        optional("note", Text, Update, "").wire("meta.note"),
        optional("size", Integer, Update, "").computed(),
        optional("is_shielded", Bool, Update, "").default(true),
        optional("tags", map(Text), Update, ""),
        optional("groups", set(Text), Update, ""),
        block("disk", "", [optional("size_gb", Integer, Update, ""), optional("kind", Text, Update, "")]).single(),
        block("place", "", place).as_set(),
        computed("revision", Integer, "").follows(ANY_UPDATE),
    ]
}

fn config() -> impl Strategy<Value = Value> {
    let word = || select(&["a", "b", "c"][..]);
    let words = || subsequence(&["a", "b", "c"][..], 0..=3).prop_shuffle();
    let disk = (maybe(0..3), maybe(word())).prop_map(|(size_gb, kind)| json!({"size_gb": size_gb, "kind": kind}));
    let places = (words(), vec(maybe(words()), 3)).prop_map(|(zones, racks)| {
        zones.into_iter().zip(racks).map(|(zone, racks)| json!({"zone": zone, "racks": racks})).collect::<Json>()
    });
    let scalars = (word(), maybe(select(&["", "x", "y"][..])), maybe(0..3), maybe(any::<bool>()));
    (scalars, maybe(btree_map(word(), word(), 0..3)), maybe(words()), vec(disk, 0..=1), places).prop_map(
        |((region, note, size, is_shielded), tags, groups, disk, place)| {
            let written = json!({"region": region, "note": note, "size": size, "is_shielded": is_shielded,
                "tags": tags, "groups": groups, "disk": disk, "place": place});
            conform(&attributes(), &written).unwrap()
        },
    )
}

fn any_json() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<f64>().prop_map(Json::from),
        "[a1]?".prop_map(Json::from)
    ];
    let key = select(&["region", "meta", "note", "size", "tags", "groups", "disk", "place", "zone", "racks"][..]);
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Json::from),
            vec((key.clone(), inner), 0..4).prop_map(Json::from_iter)
        ]
    })
}

fn changes(state: &Value, config: &Value) -> Vec<Difference> {
    differences(&attributes(), state, &Planner::PLAIN.object(&attributes(), state, config))
}

struct Platform {
    dialect: Dialect,
    object: Json,
}

impl Platform {
    /// Plans and applies, and gives the planned state, the request and the new state.
    fn apply(&mut self, state: &Value, config: &Value) -> (Value, Json, Value) {
        let (attributes, found) = (attributes(), changes(state, config));
        let planned = Planner { foreseen: Some(&found), ..Planner::PLAIN }.object(&attributes, state, config);
        let body = Change::new(&attributes, &self.dialect, state, &planned, config).body();
        for (field, value) in body.as_object().unwrap() {
            match value.as_object().filter(|_| field == "disk" && self.dialect.blocks == Blocks::ChangedMembers) {
                Some(members) if self.object[field].is_object() => {
                    members.iter().for_each(|(member, value)| self.object[field][member] = value.clone());
                }
                _ => self.object[field] = value.clone(),
            }
        }
        self.object["revision"] = (self.object["revision"].as_u64().unwrap_or(0) + u64::from(body != json!({}))).into();
        // It has its own ideas of order and case.
        for place in self.object["place"].as_array_mut().into_iter().flat_map(|places| places.iter_mut()) {
            place["zone"] = place["zone"].as_str().unwrap().to_uppercase().into();
        }
        self.object["place"].as_array_mut().into_iter().for_each(|places| places.reverse());
        let state = reconcile(&attributes, &planned, &self.read());
        (planned, body, state)
    }

    fn read(&self) -> Value {
        decode(&attributes(), &self.object, &self.dialect).unwrap()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn after_any_apply_the_plan_was_true_and_the_next_is_empty(dialect in 0..2usize, mut configs in vec(config(), 1..4)) {
        let region = configs[0]["region"].clone();
        let (mut platform, mut state) = (Platform { dialect: DIALECTS[dialect], object: json!({}) }, Value::Null);
        for config in &mut configs {
            *config.at_mut("region").unwrap() = region.clone();
            let is_quiet = !state.is_null() && changes(&state, config).is_empty();
            let (planned, body, new_state) = platform.apply(&state, config);
            prop_assert_eq!(body == json!({}), is_quiet, "{}", body);
            prop_assert!(state.is_null() || body["region"].is_null());
            state = new_state;
            prop_assert!(state.is_wholly_known() && same_objects(&attributes(), &planned, &state, Unknowns::Match), "{planned:?}\n{state:?}");
            prop_assert_eq!(changes(&state, config), []);
            prop_assert_eq!(&reconcile(&attributes(), &state, &platform.read()), &state);
            prop_assert_eq!(changes(&reconcile(&attributes(), &Value::Null, &platform.read()), config), []);
            prop_assert_eq!(&conform(&attributes(), &state.to_json()).unwrap(), &state);
        }
    }

    #[test]
    fn only_a_change_of_a_replacing_argument_replaces(before in config(), after in config()) {
        let (.., state) = Platform { dialect: DIALECTS[0], object: json!({}) }.apply(&Value::Null, &before);
        let replaces = changes(&state, &after).iter().any(|change| change.effect == Replace);
        prop_assert_eq!(replaces, before["region"] != after["region"]);
    }

    #[test]
    fn lost_fields_never_replace_and_change_nothing_unless_that_is_declared(
        dialect in 0..2usize,
        config in config(),
        lost in subsequence(&["region", "meta", "size", "isShielded", "tags", "groups", "disk", "place"][..], 0..8),
    ) {
        let mut platform = Platform { dialect: DIALECTS[dialect], object: json!({}) };
        let (.., state) = platform.apply(&Value::Null, &config);
        for field in &lost {
            platform.object[field] = Json::Null;
        }
        let found = changes(&reconcile(&attributes(), &state, &platform.read()), &config);
        prop_assert!(found.iter().all(|change| change.effect == Update));
        let is_cleared = platform.dialect.absent == Absent::Cleared && !lost.contains(&"region");
        let has_lost_tags = lost.contains(&"tags") && config["tags"].entries().count() > 0;
        prop_assert!(is_cleared || found.is_empty(), "{found:?}");
        prop_assert_eq!(found.iter().any(|change| change.name == "tags"), is_cleared && has_lost_tags);
    }

    #[test]
    fn drift_explains_a_difference_only_from_a_value_that_state_has_had(
        mut config in config(),
        regions in vec(select(&["a", "b", "c"][..]), 1..4),
        edited in select(&["a", "b", "c"][..]),
    ) {
        let mut platform = Platform { dialect: DIALECTS[0], object: json!({}) };
        let (.., mut state) = platform.apply(&Value::Null, &config);
        let mut seen = vec![state["region"].clone()];
        let mut drift = Drift::default();
        for region in regions {
            platform.object["region"] = region.into();
            let refreshed = reconcile(&attributes(), &state, &platform.read());
            drift.note(&attributes(), &state, &refreshed);
            state = refreshed;
            seen.push(region.into());
        }
        *config.at_mut("region").unwrap() = edited.into();
        let is_drift = state["region"] != config["region"] && seen.contains(&config["region"]);
        prop_assert_eq!(drift.explains("region", Planner::PLAIN, &attributes(), &state, &config), is_drift);
    }

    #[test]
    fn a_computed_argument_is_left_over_only_if_it_was_written_and_is_removed(before in config(), after in config()) {
        let (.., state) = Platform { dialect: DIALECTS[0], object: json!({"size": 7}) }.apply(&Value::Null, &before);
        let written = Written::of(&attributes(), &before);
        prop_assert!(after_removals(&attributes(), &state, &before, Some(&written)).1.is_empty());
        let (_, leftovers) = after_removals(&attributes(), &state, &after, Some(&written));
        let is_removed = before["size"].as_i64().is_some_and(|size| size > 0) && after["size"].is_null();
        prop_assert_eq!(leftovers.iter().any(|leftover| leftover.name == "size"), is_removed);
    }

    #[test]
    fn any_reply_or_state_is_refused_or_fits_the_schema(json in any_json()) {
        let (attributes, value_type) = (attributes(), object_type(&attributes()));
        let read = decode(&attributes, &json, &DIALECTS[0]).map(|read| reconcile(&attributes, &Value::Null, &read));
        for value in [read, conform(&attributes, &json)].into_iter().flatten() {
            prop_assert_eq!(flotilla_plugin::decode(&flotilla_plugin::encode(&value), &value_type).unwrap(), value);
        }
    }
}

#[test]
fn a_block_that_fits_several_leaves_the_only_fit_of_another() {
    assert_eq!(pair(2, 2, |left, right| left == 0 || right == 0), [Some(1), Some(0)]);
}

#[test]
fn a_removed_block_does_not_hand_its_values_to_the_next() {
    let labels =
        [block("label", "", [required("key", Text, Update, ""), optional("value", Text, Update, "").computed()])];
    let state =
        conform(&labels, &json!({"label": [{"key": "a", "value": "of a"}, {"key": "b", "value": ""}]})).unwrap();
    let config = conform(&labels, &json!({"label": [{"key": "b"}]})).unwrap();
    assert_eq!(Planner::PLAIN.object(&labels, &state, &config), config);
}

#[test]
fn omitted_empty_and_the_default_are_equal_whatever_state_has() {
    let members = [optional("mode", Text, Replace, "").default("usual")];
    let replaces = |stored: &Json, written: &Json| {
        let [state, config] = [stored, written].map(|mode| Value::from(&json!({"mode": mode})));
        !differences(&members, &state, &Planner::PLAIN.object(&members, &state, &config)).is_empty()
    };
    let spellings = [json!(null), json!(""), json!("usual")];
    for stored in &spellings {
        assert!(spellings.iter().all(|written| !replaces(stored, written)), "{stored}");
        assert!(replaces(stored, &json!("other")) && replaces(&json!("other"), stored));
    }
}

#[test]
fn a_block_that_moves_up_does_not_take_on_what_its_reply_lacks() {
    let labels = [block("label", "", [required("key", Text, Update, ""), optional("value", Text, Update, "")])];
    let state = Value::from(&json!({"label": [{"key": "a", "value": "of a"}, {"key": "b", "value": ""}]}));
    let reported = decode(&labels, &json!({"label": [{"key": "b"}]}), &DIALECTS[0]).unwrap();
    assert_eq!(reconcile(&labels, &state, &reported).to_json(), json!({"label": [{"key": "b", "value": ""}]}));
}
