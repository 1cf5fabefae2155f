//! The read of a data source or an ephemeral resource.

use flotilla_plugin::Value;
use serde_json::Value as Json;

use super::{decode_reply, set};
use crate::schema::Declaration;
use crate::values::plan::Planner;
use crate::values::reconcile::reconcile;
use crate::{Dialect, Result};

pub struct Query<'a> {
    /// The configuration, with defaults filled in.
    pub arguments: Value,
    pub declaration: &'a Declaration,
    dialect: &'a Dialect,
}

impl<'a> Query<'a> {
    pub(crate) fn new(declaration: &'a Declaration, dialect: &'a Dialect, config: &Value) -> Self {
        Self { arguments: Planner::PLAIN.object(&declaration.attributes, &Value::Null, config), declaration, dialect }
    }

    /// The arguments, with the results that the declaration finds in `reply`. An ephemeral resource has no use for `id`.
    pub fn answer(&self, id: &str, reply: &Json) -> Result<Value> {
        let attributes = &self.declaration.attributes;
        let mut answer = reconcile(attributes, &self.arguments, &decode_reply(attributes, reply, self.dialect)?);
        set(&mut answer, "id", id.into());
        Ok(answer)
    }
}
