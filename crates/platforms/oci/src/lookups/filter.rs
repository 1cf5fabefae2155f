//! The `filter` blocks of list data sources, which run on the results.

use flotilla_engine::schema::*;
use flotilla_engine::{Context, Error, Query, Result, Value};
use regex::Regex;

pub fn declare() -> Attribute {
    block(
        "filter",
        "Keeps the items that match. An item must pass every filter.",
        [
            setting("name", Text, "An attribute of the items, with dots into blocks and maps.").required(),
            setting("values", list(Text), "The attribute must match one of these.").required(),
            setting("regex", Bool, "Whether the values are regular expressions, which are not anchored.")
                .default(false),
        ],
    )
    .as_set()
    .local()
}

/// A misspelt name matches nothing, which would otherwise look like an empty result.
pub fn warn_of_unknown_names(context: &Context, query: &Query<'_>, list: &str) {
    for name in query.arguments["filter"].items().iter().filter_map(|filter| filter["name"].as_str()) {
        let attribute = name.split('.').next().unwrap_or_default();
        if query.declaration.attribute(&format!("{list}.{attribute}")).is_none() {
            let detail = format!("The items of {list} have no attribute {attribute:?}. Correct the filter's name.");
            context.warn("A filter matches nothing", detail);
        }
    }
}

/// Drops from the answer's list the items that fail one of the answer's filters.
pub fn apply(mut answer: Value, list: &str) -> Result<Value> {
    for filter in answer["filter"].items().to_vec() {
        let values: Vec<_> = filter["values"].items().iter().filter_map(Value::as_str).collect();
        let patterns = values.iter().filter(|_| filter["regex"].as_bool() == Some(true)).map(|pattern| {
            Regex::new(pattern).map_err(|error| Error::from_source("A filter's regular expression is invalid", &error))
        });
        let patterns = patterns.collect::<Result<Vec<_>>>()?;
        let path = filter["name"].as_str().unwrap_or_default();
        if let Some(Value::List(items)) = answer.at_mut(list) {
            items.retain(|item| matches(find(item, path), &values, &patterns));
        }
    }
    Ok(answer)
}

/// A key of a map, such as a defined tag's, may itself hold dots.
fn find<'a>(value: &'a Value, path: &str) -> &'a Value {
    match path.split_once('.') {
        Some((name, rest)) if value.at(name) != &Value::Null && value[path].is_null() => find(value.at(name), rest),
        _ if matches!(value, Value::List(_)) => &value[0][path],
        _ => &value[path],
    }
}

fn matches(found: &Value, values: &[&str], patterns: &[Regex]) -> bool {
    match found {
        Value::List(items) => items.iter().any(|item| matches(item, values, patterns)),
        Value::String(text) if patterns.is_empty() => values.contains(&text.as_str()),
        Value::String(text) => patterns.iter().any(|pattern| pattern.is_match(text)),
        Value::Bool(flag) => values.iter().any(|value| value.to_lowercase().parse() == Ok(*flag)),
        Value::Number(number) => values.iter().any(|value| value.parse() == Ok(number.as_f64())),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use flotilla_engine::json;

    use super::*;

    #[test]
    fn filters_reach_into_blocks_maps_and_lists() {
        let items = json!([
            {"name": "a-1", "size": 2, "tags": {"Ops.Team": "x"}, "options": [{"on": true, "ids": ["p", "q"]}]},
            {"name": "b-1", "size": 3, "tags": {}, "options": []},
        ]);
        for (name, value, regex, kept) in [
            ("name", "a", false, 0),
            ("name", "-1$", true, 2),
            ("size", "3.0", false, 1),
            ("tags.Ops.Team", "x", false, 1),
            ("options.on", "true", false, 1),
            ("options.ids", "q", false, 1),
            ("unheard_of", "x", false, 0),
        ] {
            let answer = json!({"items": items, "filter": [{"name": name, "values": [value], "regex": regex}]});
            assert_eq!(apply(Value::from(&answer), "items").unwrap()["items"].items().len(), kept, "{name}");
        }
    }
}
