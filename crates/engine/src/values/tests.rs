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
use super::plan::Planner;
use super::reconcile::reconcile;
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
