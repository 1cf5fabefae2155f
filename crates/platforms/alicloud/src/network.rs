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

/// The first NAT gateway of a VPC, or `""`.
pub async fn nat_gateway(cloud: &Alicloud, context: &Context, vpc: &str) -> Result<String> {
    let call = cloud.rpc(context, Service::Vpc, "DescribeNatGateways").query("VpcId", vpc);
    Ok(text(&call.briefly().json().await?["NatGateways"]["NatGateway"][0]["NatGatewayId"])
        .unwrap_or_default()
        .to_owned())
}
