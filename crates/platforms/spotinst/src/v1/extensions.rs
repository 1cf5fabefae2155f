//! Extensions, where the user's share one list with those that join a node to the AKS cluster.
//!
//! State can hold both kinds. Only one that Flotilla has seen configured is ever removed.

use flotilla_engine::{Change, Context, Json, Review, Value, json};

/// The note that lists the names of the configured extensions.
const CONFIGURED: &str = "extensions";

fn name(extension: &Value) -> String {
    extension["name"].as_str().unwrap_or_default().to_lowercase()
}

pub fn wire_name(extension: &Json) -> String {
    name(&extension.into())
}

pub fn names(extensions: &Value) -> Vec<String> {
    extensions.items().iter().map(name).collect()
}

fn noted(note: Option<&Json>) -> Vec<String> {
    note.and_then(Json::as_array).into_iter().flatten().filter_map(Json::as_str).map(str::to_owned).collect()
}

fn note(context: &Context, configured: &[String]) {
    context.set_note(CONFIGURED, if configured.is_empty() { Json::Null } else { json!(configured) });
}

/// Notes the extensions that a create or an update sets, and forgets those that it removes.
pub fn note_configured(context: &Context, change: &Change<'_>) {
    let earlier = noted(context.note(CONFIGURED).as_ref());
    let is_configured = |extension: &&Value| {
        earlier.contains(&name(extension)) || !change.prior["extension"].items().contains(extension)
    };
    let configured: Vec<_> = change.wanted["extension"].items().iter().filter(is_configured).map(name).collect();
    note(context, &configured);
}

/// No argument gives an extension protected settings, so one that has them came from AKS and could not be put back.
pub fn disown_protected(context: &Context, present: &[Json]) {
    let mut configured = noted(context.note(CONFIGURED).as_ref());
    let is_protected =
        |extension: &&Json| extension["protectedSettings"].as_object().is_some_and(|settings| !settings.is_empty());
    let protected: Vec<_> = present.iter().filter(is_protected).map(wire_name).collect();
    configured.retain(|name| !protected.contains(name));
    note(context, &configured);
}

pub fn dropped(change: &Change<'_>) -> Vec<String> {
    let wanted = names(&change.wanted["extension"]);
    names(&change.prior["extension"]).into_iter().filter(|name| !wanted.contains(name)).collect()
}

/// Plans the extensions of the configuration, and those of the state that never came from one.
pub fn review(plan: &mut Review<'_>) {
    let is_nameless = |extension: &Value| !extension["name"].is_unknown() && name(extension).is_empty();
    let has_nameless = |values: &Value| values["extension"].items().iter().any(is_nameless);
    if has_nameless(plan.config) && !has_nameless(plan.prior) {
        return plan.refuse(
            "extension",
            "An extension needs a name",
            "It is told from the AKS cluster's own by its name.",
        );
    }
    let (prior, config) = (plan.prior["extension"].items(), &plan.config["extension"]);
    let (configured, earlier) = (names(config), noted(plan.note(CONFIGURED)));
    let omitted: Vec<_> = prior.iter().filter(|extension| !configured.contains(&name(extension))).collect();
    if omitted.is_empty() || config.is_unknown() {
        return;
    }
    if config.items().iter().any(|extension| extension["name"].is_unknown()) {
        return plan.plan("extension", Value::Unknown);
    }
    let left_to_spot =
        |(key, value): (&str, &Value)| (key.to_owned(), if value.is_null() { Value::Unknown } else { value.clone() });
    let as_planned = |extension: &Value| {
        if prior.contains(extension) { extension.clone() } else { extension.entries().map(left_to_spot).collect() }
    };
    let written = plan.wanted["extension"].items().iter().filter(|extension| configured.contains(&name(extension)));
    let kept = omitted.into_iter().filter(|extension| !earlier.contains(&name(extension)));
    plan.plan("extension", written.map(as_planned).chain(kept.cloned()).collect::<Value>());
}

/// The list to send: what is there, less what is dropped, with each wanted extension laid over its namesake.
pub fn merge(present: &[Json], wanted: &[Json], dropped: &[String]) -> Json {
    let mut merged: Vec<_> = present.iter().filter(|old| !dropped.contains(&wire_name(old))).cloned().collect();
    for extension in wanted {
        match merged.iter_mut().find(|old| wire_name(old) == wire_name(extension)) {
            Some(old) => json_patch::merge(old, extension),
            None => merged.push(extension.clone()),
        }
    }
    merged.into()
}
