//! The retired generation's import, which describes an AKS cluster and stores nothing.

use serde_json::{Value as Json, json};

use super::envelope::{Answer, Refusal, unwrap};
use super::rules::{Rule, enforce};
use crate::exchange::Request;
use crate::world::World;

const UPLOAD: &str = "upload";

/// Any AKS cluster exists. Its connector job ends one operation's time after it is first asked for.
pub fn import(world: &mut World<'_>, identifier: &str, request: &Request) -> Answer {
    let asked = Json::from(unwrap(request, "cluster")?);
    enforce(&asked, "", &[("/aks/name", Rule::Required), ("/aks/resourceGroupName", Rule::Required)])?;
    let now = world.now.as_millisecond();
    let due = world
        .get(UPLOAD, identifier)
        .and_then(|due| due.as_i64())
        .unwrap_or(now + i64::from(world.settings.operation_ms));
    world.put_aside(UPLOAD, identifier, due.into());
    if now < due || world.mishap.is_some() {
        return Err(Refusal::new(
            "FAILED_TO_IMPORT_OCEAN_CLUSTER",
            format!("Nothing has been uploaded as {identifier}."),
        ));
    }
    let [name, group] = ["name", "resourceGroupName"].map(|key| asked["aks"][key].as_str().unwrap_or_default());
    let nodes = format!("MC_{group}_{name}_eastus");
    let interface = json!({
        "subnetName": "aks-subnet", "isPrimary": true, "assignPublicIp": false, "enableIPForwarding": true,
        "publicIpSku": "Standard", "securityGroup": {"name": "aks-nsg", "resourceGroupName": nodes},
    });
    let balancer = json!({
        "type": "loadBalancer", "name": "kubernetes", "resourceGroupName": nodes, "loadBalancerSku": "Standard",
        "backendPoolNames": ["kubernetes"],
    });
    let bootstrap = json!({
        "name": "vmssCSE", "type": "CustomScript", "publisher": "Microsoft.Azure.Extensions", "apiVersion": "2.0",
        "minorVersionAutoUpgrade": true, "protectedSettings": {"commandToExecute": "join-cluster --simulated"},
    });
    let launch = json!({
        "resourceGroupName": nodes,
        "customData": "I2Nsb3VkLWNvbmZpZwo=",
        "maxPods": 30,
        "image": {"marketplace": {"publisher": "microsoft-aks", "offer": "aks", "sku": "aks-ubuntu-1804", "version": "2021.05.01"}},
        "osDisk": {"sizeGB": 128, "type": "Standard_LRS"},
        "login": {"userName": "azureuser"},
        "network": {"virtualNetworkName": "aks-vnet", "resourceGroupName": nodes, "networkInterfaces": [interface]},
        "loadBalancersConfig": {"loadBalancers": [balancer]},
        "extensions": [bootstrap],
        "tags": [{"tagKey": "poolName", "tagValue": "default"}],
    });
    let template =
        json!({"zones": ["1", "2"], "vmSizes": {"whitelist": ["standard_d2s_v3"]}, "launchSpecification": launch});
    let cluster = json!({
        "name": asked["name"], "controllerClusterId": format!("{name}-{identifier}"), "aks": asked["aks"],
        "virtualNodeGroupTemplate": template,
    });
    Ok(Some(("k8s", vec![json!({"cluster": cluster})])))
}
