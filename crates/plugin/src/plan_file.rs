//! The updates in a saved plan. Both CLIs keep them in the member `tfplan` of the plan's archive.

use prost::Message;

use crate::{Type, decode};

const UPDATE: i32 = 3;

/// An update in place, as it was approved.
pub struct PlannedUpdate {
    /// Such as `module.a.pool.b[0]`.
    pub address: String,
    pub id: String,
    /// The planned state, for [`decode`].
    pub planned: Vec<u8>,
}

#[derive(Message)]
struct Plan {
    #[prost(message, repeated, tag = 3)]
    changes: Vec<ResourceChange>,
}

#[derive(Message)]
struct ResourceChange {
    #[prost(message, required, tag = 9)]
    change: Change,
    #[prost(string, tag = 13)]
    address: String,
}

#[derive(Message)]
struct Change {
    #[prost(int32, tag = 1)]
    action: i32,
    /// For an update, the state before and after.
    #[prost(message, repeated, tag = 2)]
    values: Vec<crate::messages::DynamicValue>,
}

/// None if the plan is in a form that is not known.
pub fn planned_updates(tfplan: &[u8]) -> Vec<PlannedUpdate> {
    let only_id = Type::Object([("id", Type::String)].into());
    let update = |ResourceChange { change, address }| {
        let [before, after] = <[_; 2]>::try_from(change.values).ok()?;
        let id = decode(&before.msgpack, &only_id).ok()?["id"].text()?.to_owned();
        Some(PlannedUpdate { address, id, planned: after.msgpack })
    };
    let changes = Plan::decode(tfplan).unwrap_or_default().changes;
    changes.into_iter().filter(|resource| resource.change.action == UPDATE).filter_map(update).collect()
}
