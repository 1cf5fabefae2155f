//! Searching a compartment and all that lie below it.

use std::collections::BTreeSet;
use std::sync::Arc;

use flotilla_engine::{Cause, Context, Error, Id, Json, Result, json};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::client::{Call, LONGEST_PAGE, Oci, is_gone};
use crate::endpoints::IDENTITY;

/// How many lists the search for one type asks for at once. The types are searched side by side.
pub const WIDTH: usize = 4;

/// What `look` finds in each compartment of the subtree at `scope`, or of the whole tenancy. One that may not be read
/// is skipped, and the context is told of each.
pub async fn search<F>(oci: &Oci, context: &Context, scope: Option<&str>, look: impl Fn(String) -> F) -> Result<Vec<Id>>
where
    F: Future<Output = Result<Vec<Id>>>,
{
    let top = oci.compartment(context, scope).await?;
    let list = || async { subtree(oci, context, &top).await.map(Arc::new) };
    let compartments = oci.lists.get(format!("compartments {top}"), context.lists_since(), list).await?;

    let looks: Vec<_> = compartments.iter().map(|compartment| look(id_of(compartment).to_owned())).collect();
    let mut outcomes = stream::iter(looks).buffered(WIDTH);
    let mut found = Vec::new();
    for compartment in compartments.iter() {
        let Some(outcome) = outcomes.next().await else { break };
        match outcome {
            Ok(ids) => {
                context.searched(&label(compartment));
                found.extend(ids);
            }
            Err(error) if is_denied(&error) => context.skipped(&label(compartment)),
            Err(error) => return Err(error),
        }
    }
    Ok(found)
}

/// Oracle answers alike for what does not exist and for what the caller may not see.
fn is_denied(error: &Error) -> bool {
    is_gone(error) || error.status() == Some(403) && error.code().is_some()
}

fn id_of(compartment: &Json) -> &str {
    compartment["id"].as_str().unwrap_or_default()
}

fn label(compartment: &Json) -> String {
    match compartment["name"].as_str() {
        Some(name) => format!("{name} ({})", id_of(compartment)),
        None => id_of(compartment).to_owned(),
    }
}

/// A compartment, followed by as many of those below it as can be listed.
async fn subtree(oci: &Oci, context: &Context, top: &str) -> Result<Vec<Json>> {
    let mut compartments = vec![json!({"id": top})];
    if top.starts_with("ocid1.tenancy.") {
        compartments.extend(below_root(oci, context, top).await?);
        return Ok(compartments);
    }
    // Only the root can be asked for all its descendants, so any other tree is walked level by level.
    let mut seen = BTreeSet::from([top.to_owned()]);
    let mut level = compartments.clone();
    while !level.is_empty() {
        let lists: Vec<_> = level.iter().map(|parent| children(oci, context, parent)).collect();
        let lists: Vec<Vec<Json>> = stream::iter(lists).buffered(WIDTH).try_collect().await?;
        level = lists.concat();
        level.retain(|child| seen.insert(id_of(child).to_owned()));
        compartments.extend(level.clone());
    }
    Ok(compartments)
}

async fn below_root(oci: &Oci, context: &Context, root: &str) -> Result<Vec<Json>> {
    let tree = listing(oci, context, root).query("compartmentIdInSubtree", "true");
    // ANY includes those that the caller may not read, which can then be named as skipped.
    let mut outcome = active(tree.clone().query("accessLevel", "ANY")).await;
    if outcome.as_ref().is_err_and(is_denied) {
        outcome = active(tree.query("accessLevel", "ACCESSIBLE")).await;
        if outcome.is_ok() {
            let detail = "The search covers only those in which they may inspect something.";
            context.warn("These credentials may not list every compartment", detail);
        }
    }
    outcome.or_else(|error| do_without(context, root, error))
}

async fn children(oci: &Oci, context: &Context, parent: &Json) -> Result<Vec<Json>> {
    let outcome = active(listing(oci, context, id_of(parent))).await;
    outcome.or_else(|error| do_without(context, &label(parent), error))
}

fn listing<'a>(oci: &'a Oci, context: &'a Context, parent: &str) -> Call<'a> {
    oci.get(context, &["compartments"]).to(IDENTITY).query("compartmentId", parent).query("limit", LONGEST_PAGE)
}

async fn active(listing: Call<'_>) -> Result<Vec<Json>> {
    let mut compartments = listing.list().await?;
    compartments.retain(|compartment| !id_of(compartment).is_empty() && compartment["lifecycleState"] != "DELETED");
    Ok(compartments)
}

/// Lets the search go on without what lies below a compartment, unless nothing else could succeed either.
fn do_without(context: &Context, parent: &str, error: Error) -> Result<Vec<Json>> {
    if error.status() == Some(401) || matches!(error.cause(), Cause::Interrupted | Cause::TimedOut) {
        return Err(error);
    }
    let detail = format!("The search covers that compartment, but none below it. {}", error.message());
    context.warn(format!("Could not list the compartments in {parent}"), detail);
    Ok(Vec::new())
}
