//! What clusters, pools and add-ons have in common: a description with a state, and one change at a time.

use flotilla_engine::documents::text;
use flotilla_engine::net::Method;
use flotilla_engine::{Cause, Client, Context, Error, Id, Json, Progress, Result};

use crate::client::{Alicloud, Call, tolerated};
use crate::signing::Scheme;
use crate::task;

const PASSING_STATES: [&str; 10] = [
    "initial",
    "creating",
    "installing",
    "updating",
    "upgrading",
    "scaling",
    "removing",
    "draining",
    "migrating",
    "deleting",
];
/// Swarm and ACK spell it differently.
const FAILED_DELETION: [&str; 2] = ["deleteFailed", "delete_failed"];

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Swarm(&'a str),
    Cluster(&'a str),
    Pool(&'a str, &'a str),
    Addon(&'a str, &'a str),
}

#[derive(Clone, Copy)]
pub struct Handle<'a> {
    pub cloud: &'a Alicloud,
    pub context: &'a Context,
    place: Place<'a>,
}

/// The two halves of `<cluster id>:<…>`. `form` is for the error.
pub fn split_id<'a>(id: &'a Id, form: &str) -> Result<(&'a str, &'a str)> {
    let halves = id.as_str().split_once(':').filter(|(cluster, rest)| !cluster.is_empty() && !rest.is_empty());
    halves.ok_or_else(|| Error::new(format!("The id {id} does not have the form {form}.")))
}

pub fn state(description: &Json) -> &str {
    text(&description["state"]).or(text(&description["status"]["state"])).unwrap_or_default()
}

pub fn is_busy(description: &Json) -> bool {
    PASSING_STATES.contains(&state(description))
}

pub fn has_failed(description: &Json) -> bool {
    state(description) == "failed" || FAILED_DELETION.contains(&state(description))
}

/// The state in words, if it is neither healthy nor on its way to being so.
pub fn unwell_state(description: &Json) -> Option<String> {
    let state = state(description);
    let is_well = matches!(state, "" | "running" | "active") || is_busy(description) && state != "deleting";
    if is_well { None } else { Some(format!("The platform gives its state as {state}.")) }
}

impl<'a> Handle<'a> {
    pub fn new(cloud: &'a Alicloud, context: &'a Context, place: Place<'a>) -> Self {
        Self { cloud, context, place }
    }

    pub fn cluster_id(&self) -> &'a str {
        let (Place::Swarm(id) | Place::Cluster(id) | Place::Pool(id, _) | Place::Addon(id, _)) = self.place;
        id
    }

    /// The last part of the object's id.
    pub fn name(&self) -> &'a str {
        let (Place::Swarm(id) | Place::Cluster(id) | Place::Pool(_, id) | Place::Addon(_, id)) = self.place;
        id
    }

    /// A call below the path of the object's cluster.
    pub fn cluster_call(&self, action: &'static str, method: Method, rest: &[&str]) -> Call<'a> {
        let call = self.cloud.cs(self.context, action, method, &[&["clusters", self.cluster_id()], rest].concat());
        if matches!(self.place, Place::Swarm(_)) { call.signed(Scheme::Roa) } else { call }
    }

    /// A call below the object's own path.
    pub fn call(&self, action: &'static str, method: Method, rest: &[&str]) -> Call<'a> {
        let own: &[&str] = match self.place {
            Place::Swarm(_) | Place::Cluster(_) => &[],
            Place::Pool(_, pool) => &["nodepools", pool],
            Place::Addon(_, name) => &["addon_instances", name],
        };
        self.cluster_call(action, method, &[own, rest].concat())
    }

    /// The describing action, where its reply names the object, and the code for an object that does not exist.
    fn vocabulary(&self) -> (&'static str, &'static str, &'static str) {
        match self.place {
            Place::Swarm(_) | Place::Cluster(_) => ("DescribeClusterDetail", "/cluster_id", "ErrorClusterNotFound"),
            Place::Pool(..) => ("DescribeClusterNodePoolDetail", "/nodepool_info/nodepool_id", "ErrorNodePoolNotFound"),
            Place::Addon(..) => ("GetClusterAddonInstance", "/name", "AddonNotFound"),
        }
    }

    /// Only the service's own code says so: a 404 can be anybody's.
    pub fn is_gone(&self, error: &Error) -> bool {
        error.code().is_some_and(|code| code == self.vocabulary().2 || code == "ErrorClusterNotFound")
    }

    /// `None` if the object is gone.
    pub async fn describe(&self) -> Result<Option<Json>> {
        let response = match self.call(self.vocabulary().0, Method::GET, &[]).send().await {
            Err(error) if self.is_gone(&error) => return Ok(None),
            other => other?,
        };
        let description = response.json()?;
        if description.pointer(self.vocabulary().1).is_none_or(|name| name != self.name()) {
            return Err(response.garbled("is not that object"));
        }
        Ok(Some(description).filter(|description| state(description) != "deleted"))
    }

    pub async fn existing(&self) -> Result<Json> {
        let missing = || Error::new(format!("The platform does not know {}.", self.name())).because(Cause::Refused);
        self.describe().await?.ok_or_else(missing)
    }

    /// The state in words, with the nodes if it has any.
    fn status(&self, description: &Json) -> String {
        let (state, status) = (state(description), &description["status"]);
        let wanted = description["scaling_group"]["desired_size"].as_u64().or(status["total_nodes"].as_u64());
        match (self.place, wanted) {
            (Place::Pool(..), Some(wanted)) => {
                format!("{state}, {} of {wanted} nodes ready", status["healthy_nodes"].as_u64().unwrap_or(0))
            }
            (Place::Swarm(_), _) => format!("{state}, with {} nodes", description["size"]),
            _ => state.to_owned(),
        }
    }

    async fn await_rest(&self, is_there: impl Fn(&Json) -> bool) -> Result<Json> {
        let look = || async {
            let found = self.existing().await?;
            let is_over = has_failed(&found) || !is_busy(&found) && is_there(&found);
            Ok(if is_over { Progress::Done(found) } else { Progress::Pending(self.status(&found)) })
        };
        self.context.wait(look).await
    }

    /// Waits until no operation is under way, such as one that a dead run began.
    pub async fn idle(&self) -> Result<Json> {
        self.await_rest(|_| true).await
    }

    /// Waits until the object is at rest as described. That it has failed is an error.
    pub async fn reach(&self, is_there: impl Fn(&Json) -> bool) -> Result<Json> {
        let found = self.await_rest(is_there).await?;
        if has_failed(&found) {
            return Err(Error::new(format!("The platform gives its state as {}.", state(&found))));
        }
        Ok(found)
    }

    /// Sends a change and gives the reply. If that is lost, it is sent again only once the object is at rest and
    /// `shows` has found no sign of the change.
    pub async fn submit(&self, call: Call<'_>, shows: impl Fn(&Json) -> bool) -> Result<Json> {
        let call = call.harmful();
        // Some calls answer with no body.
        let send = || async { Ok(call.send().await?.json().unwrap_or_default()) };
        let look = || async {
            let shows_at_once = shows(&self.existing().await?);
            Ok((shows(&self.idle().await?) || shows_at_once).then_some(Json::Null))
        };
        self.cloud.retry_policy().run_unless_done(self.context, send, look).await
    }

    /// Waits for the task that a reply names, if any, and gives the object as that leaves it.
    pub async fn see_through(&self, reply: &Json) -> Result<Json> {
        if let Some(task) = task::named_in(reply) {
            self.context.complete(self.cloud, task).await?;
        }
        self.reach(|_| true).await
    }

    pub async fn change(&self, call: Call<'_>, shows: impl Fn(&Json) -> bool) -> Result<Json> {
        self.see_through(&self.submit(call, shows).await?).await
    }

    /// A change that sets absolute values, and so can be made twice.
    pub async fn set(&self, call: Call<'_>) -> Result<Json> {
        self.change(call, |_| false).await
    }

    /// Sends the deleting call, and waits until the object is gone. A refused call is sent once more when the object
    /// is at rest, since work under way may have been the reason.
    pub async fn delete(&self, call: Call<'_>) -> Result<()> {
        let call = call.harmful();
        let reply = match self.ask_to_delete(&call).await {
            Err(refusal) if refusal.cause() == Cause::Refused => match tolerated(self.describe().await)? {
                Ok(None) => return Ok(()),
                Ok(Some(found)) if state(&found) == "deleting" => Json::Null,
                Ok(Some(found)) if is_busy(&found) => {
                    self.idle().await?;
                    self.ask_to_delete(&call).await?
                }
                // The work may have ended between the refusal and this look. That would not lend the caller a right.
                Ok(Some(_)) if !matches!(refusal.status(), Some(401 | 403)) => self.ask_to_delete(&call).await?,
                _ => return Err(refusal),
            },
            reply => reply?,
        };
        if let Some(task) = task::named_in(&reply) {
            match self.context.complete(self.cloud, task).await {
                // A task can vanish with its cluster.
                Err(error) if error.status() == Some(404) => {}
                other => other?,
            }
        }
        let look = || async {
            match self.describe().await? {
                None => Ok(Progress::Done(())),
                Some(found) if FAILED_DELETION.contains(&state(&found)) => {
                    let advice = "Look in the console for what holds it back, and destroy it again.";
                    Err(Error::new(format!("The platform gives its state as {}.", state(&found))).advise(advice))
                }
                Some(found) => Ok(Progress::Pending(self.status(&found))),
            }
        };
        self.context.wait(look).await
    }

    async fn ask_to_delete(&self, call: &Call<'_>) -> Result<Json> {
        let send = || async {
            match call.send().await {
                Err(error) if self.is_gone(&error) => Ok(Json::Null),
                other => Ok(other?.json().unwrap_or_default()),
            }
        };
        let look = || async {
            Ok(self.describe().await?.is_none_or(|found| state(&found) == "deleting").then_some(Json::Null))
        };
        self.cloud.retry_policy().run_unless_done(self.context, send, look).await
    }
}
