"""Takes a cluster through its life in the sandbox with the vendor's Python SDK."""

import os

from spotinst_sdk2 import SpotinstSession
from spotinst_sdk2.client import SpotinstClientException
from spotinst_sdk2.models.ocean import azure

session = SpotinstSession(base_url=os.environ["SPOTINST_ENDPOINT"])
client = session.client("ocean_azure", print_output=False)

aks = azure.Aks(
    cluster_name="shop",
    region="eastus",
    resource_group_name="shop",
    infrastructure_resource_group_name="shop-nodes",
)
template = azure.VirtualNodeGroupTemplate(
    availability_zones=["1"],
    node_count_limits=azure.NodeCountLimits(max_count=5),
)
wanted = azure.Ocean(
    name="shop",
    controller_cluster_id="shop",
    aks=aks,
    virtual_node_group_template=template,
)
ocean_id = client.create_ocean_cluster(wanted)["id"]
client.update_ocean_cluster(ocean_id, azure.Ocean(name="store"))

found = client.get_ocean_cluster(ocean_id)
assert found["name"] == "store", found
assert found["virtual_node_group_template"]["node_count_limits"] == {"max_count": 5}
assert client.get_all_ocean_clusters() == [found]

client.delete_ocean_cluster(ocean_id)
try:
    client.get_ocean_cluster(ocean_id)
except SpotinstClientException as error:
    assert "CLUSTER_DOESNT_EXIST" in error.message, error.message
else:
    raise AssertionError("the cluster is still there")
