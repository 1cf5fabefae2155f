"""Builds and removes clusters in the sandbox with the vendor's SDKs, in each of the three signing schemes."""

import json
import os

from alibabacloud_cs20151215 import models
from alibabacloud_cs20151215.client import Client
from alibabacloud_tea_openapi.models import Config
from aliyunsdkcore.acs_exception.exceptions import ServerException
from aliyunsdkcore.auth.credentials import StsTokenCredential
from aliyunsdkcore.client import AcsClient
from aliyunsdkcore.request import CommonRequest

HOST = os.environ["ALIBABA_CLOUD_ENDPOINT_CS"].removeprefix("http://")
KEY, SECRET = os.environ["ALICLOUD_ACCESS_KEY"], os.environ["ALICLOUD_SECRET_KEY"]
REGION = "cn-beijing"


def call(client, version, action, parameters=None, method="POST", path=None, body=None):
    request = CommonRequest(domain=HOST, version=version, action_name=action, uri_pattern=path)
    request.set_protocol_type("http")
    request.set_method(method)
    for name, value in (parameters or {}).items():
        request.add_query_param(name, value)
    if body:
        request.add_header("Content-Type", "application/json")
        request.set_content(json.dumps(body).encode())
    return json.loads(client.do_action_with_exception(request) or "null")


def refusal(step):
    try:
        step()
    except ServerException as error:
        return error.get_error_code()
    except Exception as error:
        if not hasattr(error, "code"):
            raise
        return error.code
    return None


def core_sdk():
    role = {"RoleArn": "acs:ram::1:role/test", "RoleSessionName": "a b*~+/"}
    keys = call(AcsClient(KEY, SECRET, REGION), "2015-04-01", "AssumeRole", role)["Credentials"]
    session = StsTokenCredential(keys["AccessKeyId"], keys["AccessKeySecret"], keys["SecurityToken"])
    client = AcsClient(region_id=REGION, credential=session)
    vswitch = call(client, "2016-04-28", "DescribeVSwitchAttributes", {"VSwitchId": "vsw-1"})
    order = {
        "name": "集群",
        "size": 11,
        "network_mode": "vpc",
        "subnet_cidr": "172.20.0.0/24",
        "instance_type": "ecs.n4.small",
        "vpc_id": vswitch["VpcId"],
        "vswitch_id": "vsw-1",
        "password": "Example-Only-1",
        "data_disk_size": 20,
        "io_optimized": "true",
    }
    cluster = call(client, "2015-12-15", "CreateCluster", path="/clusters", body=order)["cluster_id"]
    (listed,) = call(client, "2015-12-15", "DescribeClusters", {"name": "集群"}, "GET", "/clusters")
    assert (listed["cluster_id"], listed["state"]) == (cluster, "running")
    page = call(client, "2014-05-26", "DescribeInstances")
    assert len(page["Instances"]["Instance"]) == 10 and page["NextToken"]
    call(client, "2015-12-15", "DeleteCluster", method="DELETE", path=f"/clusters/{cluster}")

    wrong = AcsClient(KEY, "wrong", REGION)
    assert refusal(lambda: call(wrong, "2014-05-26", "DescribeInstances")) == "SignatureDoesNotMatch"


def container_sdk(secret=SECRET, algorithm=None):
    config = Config(access_key_id=KEY, access_key_secret=secret, endpoint=HOST, protocol="http", region_id=REGION)
    config.signature_algorithm = algorithm
    return Client(config)


def managed_kubernetes(client):
    def finish(reply):
        assert client.describe_task_info(reply.body.task_id).body.state == "success"
        return reply.body

    order = {"name": "sdk", "cluster_type": "ManagedKubernetes", "region_id": REGION, "zone_ids": [f"{REGION}-a"]}
    cluster = finish(client.create_cluster(models.CreateClusterRequest().from_map(order))).cluster_id
    finish(client.modify_cluster(cluster, models.ModifyClusterRequest(cluster_name="renamed")))
    assert client.describe_cluster_detail(cluster).body.name == "renamed"
    access = models.DescribeClusterUserKubeconfigRequest(private_ip_address=False, temporary_duration_minutes=60)
    assert "client-key-data" in client.describe_cluster_user_kubeconfig(cluster, access).body.config

    group = {"vswitch_ids": ["vsw-1"], "instance_types": ["ecs.g7.large"], "desired_size": 3}
    order = models.CreateClusterNodePoolRequest().from_map({"nodepool_info": {"name": "pool"}, "scaling_group": group})
    pool = finish(client.create_cluster_node_pool(cluster, order)).nodepool_id
    assert client.describe_cluster_node_pool_detail(cluster, pool).body.status.healthy_nodes == 3
    node = client.describe_cluster_nodes(cluster, models.DescribeClusterNodesRequest(nodepool_id=pool)).body.nodes[0]
    removal = models.RemoveNodePoolNodesRequest(instance_ids=[node.instance_id], drain_node=True)
    finish(client.remove_node_pool_nodes(cluster, pool, removal))
    finish(client.delete_cluster_nodepool(cluster, pool, models.DeleteClusterNodepoolRequest(force=True)))

    addons = models.InstallClusterAddonsRequest().from_map({"body": [{"name": "logtail", "version": "v1.0.0"}]})
    finish(client.install_cluster_addons(cluster, addons))
    assert client.get_cluster_addon_instance(cluster, "logtail").body.state == "active"
    finish(client.delete_cluster(cluster, models.DeleteClusterRequest(retain_resources=["ngw-1"])))
    assert refusal(lambda: client.describe_cluster_detail(cluster)) == "ErrorClusterNotFound"


core_sdk()
# `v2` is the ROA scheme, and the default is ACS3.
for scheme in (None, "v2"):
    managed_kubernetes(container_sdk(algorithm=scheme))
    impostor = container_sdk("wrong", scheme)
    assert refusal(lambda client=impostor: client.describe_cluster_detail("c1")) == "SignatureDoesNotMatch"
