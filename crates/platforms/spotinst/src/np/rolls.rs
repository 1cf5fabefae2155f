//! Starting rolls one at a time in each cluster, and losing none.

use flotilla_engine::documents::items;
use flotilla_engine::net::Method;
use flotilla_engine::{Cause, Change, Client, Context, Error, Id, Json, Object, Progress, Result, Value, json};

use super::CLUSTERS;
use super::policy::{self, PENDING};
use crate::client::{Call, Spot, has_code};
use crate::collection::ids_where;

/// The note that holds the id of the object's last roll, until its end has been seen.
const UNSEEN: &str = "roll";
/// The note that says what that roll left undone, until another starts or the policy stops asking for rolls.
const SHORTFALL: &str = "roll_shortfall";

/// The rolls of one cluster, on behalf of it or of one of its groups.
pub struct Rolls<'a> {
    spot: &'a Spot,
    context: &'a Context,
    object: &'a Object,
    cluster: &'a str,
}

impl<'a> Rolls<'a> {
    pub fn of(spot: &'a Spot, context: &'a Context, object: &'a Object) -> Self {
        Self { spot, context, object, cluster: object.values["ocean_id"].text().unwrap_or(object.id.as_str()) }
    }

    fn call<'b>(&'b self, method: Method, path: &[&'b str]) -> Call<'b> {
        CLUSTERS.call(self.spot, self.context, method, &[&[self.cluster, "roll"], path].concat())
    }

    /// Carries out `write`, followed by a roll if the policy calls for one.
    ///
    /// The wait for other rolls comes before the write. A run that is killed saves no state, so with the write first
    /// the roll would depend on the intent's file for as long as the queue lasted.
    pub async fn update(
        &self,
        change: &Change<'_>,
        group: Option<&Id>,
        write: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        let (intents, owner) = (&self.spot.intents, &self.object.id);
        if !policy::calls_for_roll(change.prior, &change.wanted, |name| change.is_edited(name)) {
            return write.await.inspect(|()| intents.discard(owner));
        }
        self.context.report(format!("waiting for its turn to roll {}", self.cluster));
        let turn = self.context.exclusive(format!("{} roll {}", self.spot.account(), self.cluster)).await;
        let earlier = self.context.wait(|| self.when_idle()).await?;

        if let Err(error) = intents.record(owner, &earlier) {
            self.context.warn("A roll cannot be resumed if this run is killed", error.message());
        }
        self.context.store(PENDING, true);
        if let Err(error) = write.await {
            if !error.is_in_doubt() {
                self.context.store(PENDING, change.prior[PENDING].clone());
                intents.discard(owner);
            }
            return Err(error);
        }
        let started = self.start(&policy::request(change, group), &earlier).await.map_err(|error| {
            error.noting("The settings are saved, but no roll has started. The next apply starts it.")
        })?;
        self.context.store(PENDING, Value::Null);
        self.context.set_note(SHORTFALL, Json::Null);
        intents.discard(owner);
        drop(turn);

        let Some(id) = started else { return Ok(()) };
        self.spot.started_rolls().insert(id.clone());
        self.context.set_note(UNSEEN, json!(id.as_str()));
        if policy::waits(&change.wanted) { self.await_end(&id).await } else { Ok(()) }
    }

    /// Every roll so far, once none is running.
    async fn when_idle(&self) -> Result<Progress<Vec<Id>>> {
        let rolls = unless_refused(self.call(Method::GET, &[]).items().await)?;
        Ok(match rolls.iter().find(|roll| is_running(roll)) {
            Some(running) => Progress::Pending(format!("waiting for the end of {}", describe(running))),
            None => Progress::Done(ids_where(&rolls, |_| true)),
        })
    }

    /// A roll that somebody has asked for since these.
    async fn newer_than(&self, earlier: &[Id]) -> Result<Option<Id>> {
        // A list that hid the roll would have it started twice.
        let rolls = unless_refused(self.call(Method::GET, &[]).whole_list().await)?;
        let asked_for = ids_where(&rolls, |roll| roll["type"] != "scheduled");
        Ok(asked_for.into_iter().find(|id| !earlier.contains(id)))
    }

    /// `None` if there are no nodes to roll.
    async fn start(&self, request: &Json, earlier: &[Id]) -> Result<Option<Id>> {
        let call = self.call(Method::POST, &[]).body(request);
        let look = || self.newer_than(earlier);
        match self.spot.retry_policy().run_unless_done(self.context, || call.new_id(), look).await {
            Err(error) if has_code(&error, "CLUSTER_HAS_NO_ACTIVE_INSTANCES") => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    async fn await_end(&self, id: &Id) -> Result<()> {
        let call = self.call(Method::GET, &[id.as_str()]);
        let look = || async {
            let roll = call.item().await?;
            match roll["status"].as_str() {
                None => Err(call.garbled("gives no status")),
                Some(_) if is_running(&roll) => Ok(Progress::Pending(describe(&roll))),
                Some(_) => Ok(Progress::Done(roll)),
            }
        };
        self.conclude(&self.context.wait(look).await?).map_or(Ok(()), Err)
    }

    /// Takes note of a roll's end. The error, if there is one, says what was left undone.
    fn conclude(&self, roll: &Json) -> Option<Error> {
        self.context.set_note(UNSEEN, Json::Null);
        // Somebody stopped it, or some nodes could not be drained: another roll would undo the one and repeat the other.
        let advice = match roll["status"].as_str() {
            Some("COMPLETED") => return None,
            Some("FAILED") => {
                self.context.store(PENDING, true);
                "The next apply rolls again, unless should_roll is false."
            }
            _ => {
                "It is not repeated. To replace the remaining nodes, start a roll in Spot's console. Plans warn of it \
                until an apply starts another roll, or has should_roll = false."
            }
        };
        let shortfall = Error::new(format!("Spot reports {}.", describe(roll))).advise(advice);
        self.context.set_note(SHORTFALL, shortfall.to_string().into());
        Some(shortfall)
    }

    /// Makes a roll pending if a run was killed before it could start it.
    async fn recover(&self) -> Result<()> {
        let (intents, Object { id, values, is_import, .. }) = (&self.spot.intents, self.object);
        // An import does not know a group's cluster yet.
        let is_open = !policy::is_pending(values) && !is_import;
        let Some(earlier) = intents.find(id).filter(|_| is_open) else { return Ok(()) };
        match self.newer_than(&earlier).await? {
            Some(_) => intents.discard(id),
            None => self.context.store(PENDING, true),
        }
        Ok(())
    }

    /// Runs `read`, and finds out what has become of a roll of an earlier run.
    pub async fn follow_while(&self, read: impl Future<Output = Result<Option<Json>>>) -> Result<Option<Json>> {
        self.recover().await?;
        let (object, followed) = tokio::join!(read, self.follow());
        let Some(object) = object? else { return Ok(None) };
        followed?;
        let Some(Json::String(shortfall)) = self.context.note(SHORTFALL) else { return Ok(Some(object)) };
        self.context.warn(format!("A roll of {} did not complete", self.cluster), shortfall);
        Ok(Some(object))
    }

    async fn follow(&self) -> Result<()> {
        if !policy::rolls_on_update(&self.object.values) {
            self.context.set_note(SHORTFALL, Json::Null);
        }
        let unseen = self.context.note(UNSEEN).and_then(|id| Id::from_json(&id));
        let Some(id) = unseen.filter(|id| !self.spot.started_rolls().contains(id)) else { return Ok(()) };
        match self.call(Method::GET, &[id.as_str()]).items().await.map(|items| items.into_iter().next()) {
            Ok(Some(roll)) if is_running(&roll) || !roll["status"].is_string() => {}
            Ok(Some(roll)) => _ = self.conclude(&roll),
            Err(error) if error.cause() != Cause::Refused => return Err(error),
            // Spot has forgotten the roll.
            _ => self.context.set_note(UNSEEN, Json::Null),
        }
        Ok(())
    }
}

/// The list of rolls only serves the queue. Whatever is really wrong, the write and the roll will say.
fn unless_refused(rolls: Result<Vec<Json>>) -> Result<Vec<Json>> {
    match rolls {
        Err(error) if error.cause() == Cause::Refused => Ok(Vec::new()),
        outcome => outcome,
    }
}

fn is_running(roll: &Json) -> bool {
    roll["status"] == "IN_PROGRESS"
}

/// Such as `roll scr-1: FAILED, 1 of 3 nodes replaced (NOT_REPLACED_DUE_TO_PDB: aks-a, aks-b)`.
fn describe(roll: &Json) -> String {
    fn text(json: &Json) -> &str {
        json.as_str().unwrap_or("unknown")
    }
    let mut description = format!("roll {}: {}", text(&roll["id"]), text(&roll["status"]));
    let nodes = items(&roll["progress"]["detailedStatus"]["rollNodes"]);
    let named = |status: &str| -> Vec<_> {
        nodes.iter().filter(|node| node["status"] == status).map(|node| text(&node["nodeName"])).collect()
    };
    if !nodes.is_empty() {
        description += &format!(", {} of {} nodes replaced", named("REPLACED").len(), nodes.len());
    }
    for reason in ["COULD_NOT_BE_REPLACED", "NOT_REPLACED_DUE_TO_PDB"] {
        let stuck = named(reason);
        if !stuck.is_empty() {
            description += &format!(" ({reason}: {})", stuck.join(", "));
        }
    }
    description
}
