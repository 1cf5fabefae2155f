//! Learning what a vendor's schema does not say: its defaults, and which blocks the platform may fill in.
//!
//! Both show in the plan for a new object whose configuration is blank. The vendor's provider is not configured for
//! that, so it has no credentials and calls no platform.

use prost::Message;

use super::process::{Launcher, Vendor, VendorError};
use crate::messages as wire;
use crate::routes::parse;
use crate::{BlockSchema, Nesting, Severity, Value};

/// The planned values, encoded: first for no blocks, then for one of each at the top, and so on for every depth.
/// They end early if the vendor cannot plan one. It may have crashed then, so `vendor` is left empty.
pub(super) async fn blank_plans(
    vendor: &mut Option<Vendor>,
    launcher: &Launcher,
    type_name: &str,
    block: &BlockSchema,
) -> Result<Vec<Vec<u8>>, VendorError> {
    let running = match vendor.take() {
        Some(running) => running,
        None => Vendor::start(launcher).await?,
    };
    let mut plans = Vec::new();
    for depth in 0..=depth_of(block) {
        match plan(&running, type_name, &blank(block, depth)).await {
            Some(planned) => plans.push(planned),
            None => return Ok(plans),
        }
    }
    *vendor = Some(running);
    Ok(plans)
}

async fn plan(vendor: &Vendor, type_name: &str, config: &Value) -> Option<Vec<u8>> {
    let request = wire::ChangeRequest {
        type_name: type_name.to_owned(),
        prior: wire::dynamic(&Value::Null)?,
        planned: wire::dynamic(config)?,
        config: wire::dynamic(config)?,
        private: Vec::new(),
    };
    let reply = vendor.ask("PlanResourceChange", request.encode_to_vec().into()).await;
    let failed = |reason: &str| log::debug!("the vendor's provider did not plan a blank {type_name}: {reason}");
    let reply: wire::PlanResponse = reply.and_then(parse).inspect_err(|status| failed(status.message())).ok()?;
    if let Some(error) = reply.diagnostics.iter().find(|found| found.severity == Severity::Error as i32) {
        failed(&error.summary);
        return None;
    }
    Some(reply.planned?.msgpack)
}

fn depth_of(block: &BlockSchema) -> usize {
    block.blocks.iter().map(|nested| 1 + depth_of(&nested.block)).max().unwrap_or(0)
}

/// What is required is unknown, which every provider accepts in a plan.
fn blank(block: &BlockSchema, depth: usize) -> Value {
    let mut members = Vec::new();
    for attribute in &block.attributes {
        members.push((attribute.name.to_owned(), if attribute.required { Value::Unknown } else { Value::Null }));
    }
    for nested in &block.blocks {
        let value = match nested.nesting {
            Nesting::Single => Value::Null,
            _ if depth == 0 => Value::List(Vec::new()),
            _ => Value::List(vec![blank(&nested.block, depth - 1)]),
        };
        members.push((nested.name.to_owned(), value));
    }
    members.into_iter().collect()
}
