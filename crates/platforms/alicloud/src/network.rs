//! Look-ups in the VPC service.

use flotilla_engine::documents::text;
use flotilla_engine::{Context, Error, Json, Result};

use crate::client::Alicloud;
use crate::endpoints::Service;

pub async fn vswitch(cloud: &Alicloud, context: &Context, id: &str) -> Result<Json> {
    match cloud.rpc(context, Service::Vpc, "DescribeVSwitchAttributes").query("VSwitchId", id).json().await {
        Ok(found) if found["VSwitchId"] == id => Ok(found),
        Err(error) if error.code() != Some("InvalidVswitchID.NotFound") => Err(error),
        // The service also says so with a reply whose fields are blank.
        _ => Err(Error::new(format!("There is no vSwitch {id} in {}.", cloud.region()))
            .advise("Check the id, and the provider's region.")),
    }
}

/// The id of a VPC's first NAT gateway: `""` if it has none, and null if the reply does not say.
pub async fn nat_gateway(cloud: &Alicloud, context: &Context, vpc: &str) -> Result<Json> {
    let call = cloud.rpc(context, Service::Vpc, "DescribeNatGateways").query("VpcId", vpc);
    let gateways = &call.briefly().json().await?["NatGateways"]["NatGateway"];
    let has_none = gateways.as_array().is_some_and(Vec::is_empty);
    Ok(if has_none { "".into() } else { text(&gateways[0]["NatGatewayId"]).into() })
}
