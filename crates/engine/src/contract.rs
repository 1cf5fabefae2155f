//! What a platform supplies. The engine owns the order of these steps, the id, the deadline and recovery.
//!
//! Any step can be dropped at any await, when its deadline passes or the user interrupts.

use std::fmt;

use async_trait::async_trait;
use flotilla_plugin::Value;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::net::RetryPolicy;
use crate::schema::Declaration;
use crate::{Change, Context, Dialect, Error, Query, Result, Review, Settings};

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(String);

        impl $name {
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            /// From a reply's string or number. `None` for anything else, and for the empty string.
            pub fn from_json(json: &Json) -> Option<Self> {
                let text = json.as_str().map(str::to_owned).or_else(|| json.as_number().map(ToString::to_string));
                text.filter(|text| !text.is_empty()).map(Self)
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(&self.0)
            }
        }
    };
}

identifier! {
    /// An object's id, as state holds it and as `import` takes it.
    Id
}

identifier! {
    /// The handle of an asynchronous operation, such as a work request or a task.
    OperationId
}

impl OperationId {
    const STAND_IN_PREFIX: &str = "awaiting-operation:";

    /// What state holds as the id while only the operation is known. It is not kept in the private bytes, because the
    /// CLI drops those when it replaces a tainted object.
    pub(crate) fn stand_in(&self) -> Id {
        Id(format!("{}{self}", Self::STAND_IN_PREFIX))
    }

    pub(crate) fn from_stand_in(id: &str) -> Option<Self> {
        id.strip_prefix(Self::STAND_IN_PREFIX).map(Self::new)
    }
}

/// An existing object, with the values that state holds for it.
#[derive(Clone, Debug)]
pub struct Object {
    pub id: Id,
    pub values: Value,
    /// State holds nothing of it yet but the id, as in the read that follows an import.
    pub is_import: bool,
    /// Flotilla created it.
    pub is_own: bool,
}

impl Object {
    pub(crate) fn new(declaration: &Declaration, context: &Context, id: Id, values: Value) -> Self {
        Self { id, is_import: Self::is_stub(declaration, &values), values, is_own: context.is_own }
    }

    pub(crate) fn is_stub(declaration: &Declaration, values: &Value) -> bool {
        let mut told = declaration.attributes.iter().filter(|member| member.is_argument() && member.is_read_back());
        told.all(|member| values[member.name].is_null() || values[member.name] == member.nothing())
    }
}

/// What the platform's answer to a create reveals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Started {
    pub id: Option<Id>,
    pub operation: Option<OperationId>,
}

impl Started {
    /// The ids under which a state may hold the result.
    pub(crate) fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        self.id.clone().into_iter().chain(self.operation.as_ref().map(OperationId::stand_in))
    }
}

impl From<Id> for Started {
    fn from(id: Id) -> Self {
        Self { id: Some(id), operation: None }
    }
}

impl From<OperationId> for Started {
    fn from(operation: OperationId) -> Self {
        Self { id: None, operation: Some(operation) }
    }
}

/// One look at an operation.
pub struct Report {
    /// The object that it works on, as soon as the platform names it.
    pub object: Option<Id>,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// With the stage in words.
    Running(String),
    Succeeded,
    /// With the platform's reasons.
    Failed(Error),
}

/// What a read says of an object that has just been made.
pub enum Readiness {
    /// With the status in words.
    Pending(String),
    Usable,
    /// It can be used, and the user is warned in the words of [`Resource::ailments`].
    Impaired,
}

/// A configured connection to one platform.
#[async_trait]
pub trait Client: Send + Sync + Sized + 'static {
    const DIALECT: Dialect;

    /// Resolves credentials and endpoints. It sends nothing: a login happens on first use.
    fn connect(settings: &Settings<'_>, context: &Context) -> Result<Self>;

    /// The endpoint and account, without secrets. Recovery never crosses from one to another.
    fn account(&self) -> String;

    fn retry_policy(&self) -> &RetryPolicy;

    /// Each credential and endpoint in use, by a name such as "token", with where it came from. Never a secret.
    fn sources(&self) -> Vec<(&'static str, String)>;

    /// Makes one cheap call that needs a login and changes nothing.
    async fn probe(&self, context: &Context) -> Result<()>;

    /// Looks at an operation once. A platform that has none need not implement it.
    async fn poll(&self, _context: &Context, operation: &OperationId) -> Result<Report> {
        Err(Error::new(format!("This platform has no operation {operation}.")))
    }

    /// Whether the provider block says to leave alone this key of the maps with this name.
    fn is_foreign_entry(&self, _map: &str, _key: &str) -> bool {
        false
    }
}

/// A managed type.
#[async_trait]
pub trait Resource<C: Client>: Send + Sync + 'static {
    fn declare(&self) -> Declaration;

    /// Sends the one request that makes the object, and returns at once. Look-ups may come first; any other write
    /// belongs in [`Resource::finish`].
    async fn create(&self, client: &C, context: &Context, new: &Change<'_>) -> Result<Started>;

    /// Brings a new object to its wanted form once its operation has succeeded. Recovery runs it again from the
    /// start, so it must skip what is already done.
    async fn finish(&self, _client: &C, _context: &Context, _object: &Object, _new: &Change<'_>) -> Result<()> {
        Ok(())
    }

    /// After [`Resource::finish`], a new object is read until it is usable. An error says that it never will be.
    fn readiness(&self, _reply: &Json) -> Result<Readiness> {
        Ok(Readiness::Usable)
    }

    /// The JSON that the declaration's wire paths refer to, or `None` if the platform says that this very object
    /// does not exist. It must change nothing.
    async fn read(&self, client: &C, context: &Context, object: &Object) -> Result<Option<Json>>;

    /// Sends what changed, and waits for it. It is not called for a change to state alone.
    async fn update(&self, _client: &C, _context: &Context, _object: &Object, _change: &Change<'_>) -> Result<()> {
        Err(Error::new("This type has no update."))
    }

    /// Returns once the object is gone. That it is gone already is success.
    async fn delete(&self, client: &C, context: &Context, object: &Object) -> Result<()>;

    /// The live objects that a create with these values would duplicate. At plan time a value can be unknown, and
    /// then there are none. Unless the type is created with a token, this is how a lost reply is told from a lost
    /// request.
    async fn namesakes(&self, client: &C, context: &Context, values: &Value) -> Result<Vec<Id>>;

    /// The import id of every live object of this type, for `flotilla discover`. `scope` is the user's choice of
    /// compartment or the like. A type that stands for an action has none.
    async fn list(&self, _client: &C, _context: &Context, _scope: Option<&str>) -> Result<Vec<Id>> {
        Ok(Vec::new())
    }

    /// For `flotilla discover`: the dotted paths of the arguments that another object, such as an autoscaler, keeps
    /// changing. What the object's own values show is declared with `Attribute::moves_by_itself`.
    async fn moved_by_others(
        &self,
        _client: &C,
        _context: &Context,
        _values: &Value,
    ) -> Result<&'static [&'static str]> {
        Ok(&[])
    }

    /// Rules of the plan that the declaration cannot express. It sees every plan but a destroy.
    fn review(&self, _plan: &mut Review<'_>) {}

    /// Warnings for a plan that destroys the object, or that removes its block. Only `prior` has values.
    fn review_destroy(&self, _plan: &mut Review<'_>) {}

    /// Why the object is unwell; nothing if it is well. Each refresh warns of it.
    fn ailments(&self, reply: &Json) -> Vec<String> {
        let status = match self.readiness(reply) {
            Ok(Readiness::Usable | Readiness::Pending(_)) => return Vec::new(),
            Ok(Readiness::Impaired) => "The platform reports a problem with it.".to_owned(),
            Err(error) => error.message().to_owned(),
        };
        [vec![status], self.explain(reply)].concat()
    }

    /// How many nodes of a cluster or pool are ready, from the object as it was read during a long operation.
    fn ready_nodes(&self, _reply: &Json) -> Option<i64> {
        None
    }

    /// Lines that explain a failure, from the object as it was read afterwards.
    fn explain(&self, _reply: &Json) -> Vec<String> {
        Vec::new()
    }
}

/// A data source or an ephemeral resource.
#[async_trait]
pub trait Lookup<C: Client>: Send + Sync + 'static {
    fn declare(&self) -> Declaration;

    /// Usually ends in [`Query::answer`].
    async fn read(&self, client: &C, context: &Context, query: &Query<'_>) -> Result<Value>;
}
