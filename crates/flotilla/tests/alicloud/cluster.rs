//! Managed clusters, where the vendor's provider goes wrong.

use flotilla_testkit::{Effect, Fault, json};

use crate::fixtures::{CLUSTER, action, apply, cluster, edit, parameter, project, reply, writes};

#[test]
fn a_create_sends_all_it_is_given_and_makes_one_cluster_however_often_it_is_sent() {
    let project = project();
    project.write("ca.pem", "the authority");
    project.sandbox().inject(Fault::new(Effect::StatusAfterCommit(500)).on("POST", "/clusters"));
    let arguments = r#"user_ca = "ca.pem"
        new_nat_gateway = false
        enable_rrsa = true
        api_audiences = ["a", "b"]
        control_plane_log_components = ["apiserver"]
        retain_resources = ["ngw-1"]
        delete_options {
          resource_type = "SLB"
          delete_mode   = "retain"
        }"#;
    let mut sent = apply(&project, &cluster(arguments));
    assert_eq!(sent[0][1]["client_token"].take().as_str().unwrap().len(), 32);
    let body = json!({
        "name": "main", "cluster_type": "ManagedKubernetes", "profile": "Default", "region_id": "cn-beijing",
        "vpcid": "vpc-sandbox", "vswitch_ids": ["vsw-a"], "node_cidr_mask": "24", "proxy_mode": "ipvs",
        "cluster_domain": "cluster.local", "snat_entry": false, "endpoint_public_access": true, "enable_rrsa": true,
        "api_audiences": "a,b", "controlplane_log_components": ["apiserver"], "controlplane_log_ttl": "30",
        "user_ca": "the authority", "client_token": null,
    });
    assert_eq!(sent, json!([["CreateCluster", body]]));

    let (id, state) = (project.id(CLUSTER), project.attributes(CLUSTER));
    let connections = json!({
        "api_server_internet": "https://203.0.113.2:6443", "api_server_intranet": "https://10.1.1.2:6443",
        "master_public_ip": "203.0.113.2", "service_domain": format!("*.{id}.cn-beijing.alicontainer.com"),
    });
    assert_eq!(state["connections"], connections);
    assert_eq!(
        [&state["slb_id"], &state["nat_gateway_id"], &state["slb_intranet"]],
        ["lb-sandbox", "ngw-sandbox", "10.1.1.2"]
    );
    assert_eq!(state["rrsa_metadata"][0]["rrsa_oidc_issuer_url"], format!("https://oidc.sandbox.invalid/{id}"));
    project.assert_settled().never_says("Warning");

    project.destroy();
    let deletion = project.take_writes().remove(0);
    assert_eq!(parameter(&deletion, "retain_resources"), Some(r#"["ngw-1"]"#));
    assert_eq!(parameter(&deletion, "delete_options"), Some(r#"[{"delete_mode":"retain","resource_type":"SLB"}]"#));
}

#[test]
fn tags_editions_and_logs_change_at_the_configured_endpoint_and_errors_are_reported() {
    let project = project();
    apply(&project, &cluster("control_plane_log_components = [\"apiserver\"]\ncontrol_plane_log_project = \"logs\""));
    let edited = cluster("tags = { a = \"b\" }\ncluster_spec = \"ack.pro.xlarge\"");
    let refusal = reply(400, json!({"code": "QuotaExceeded", "message": "No Pro clusters left."}));
    project.sandbox().inject(Fault::new(refusal).on("POST", "/migrate"));
    project.configure(&edited).try_apply().failed().says("No Pro clusters left.");
    let logs = json!({"components": [], "log_ttl": "30", "log_project": "logs"});
    assert_eq!(
        writes(&project),
        json!([["ModifyClusterTags", [{"key": "a", "value": "b"}]], ["UpdateControlPlaneLog", logs]])
    );
    assert_eq!(
        apply(&project, &edited),
        json!([["MigrateCluster", {}], ["ModifyCluster", {"cluster_spec": "ack.pro.xlarge"}]])
    );

    project.sandbox().inject(Fault::new(Effect::FailOperation).on("POST", "/upgrade"));
    let upgraded = cluster("tags = { a = \"b\" }\nversion = \"1.34.1-aliyun.1\"");
    project.configure(&upgraded).try_apply().failed().says("rolls the cluster's nodes").says("told to fail");
    assert!(project.sandbox().take_requests().iter().any(|request| action(request) == "CancelTask"));
    assert_eq!(project.attributes(CLUSTER)["version"], "1.33.3-aliyun.1");
}

#[test]
fn what_cannot_be_changed_is_refused_or_named_at_plan_time() {
    let project = project();
    let kept = "enable_rrsa = true\nencryption_provider_key = \"key-1\"\ncluster_spec = \"ack.pro.small\"\n";
    apply(&project, &cluster(kept));
    let output = project
        .configure(&cluster("cluster_spec = \"ack.standard\"\nversion = \"1.30.1-aliyun.1\""))
        .try_plan("")
        .failed();
    let output = output.says("RRSA cannot be turned off").says("cannot be downgraded").says("cannot become basic");
    output.says("Removing the key does not turn encryption off");
    project.configure(&cluster("worker_number = 3")).try_plan("").failed().says("worker_number has been removed");

    let ignored = r#"pod_vswitch_ids = ["vsw-b"]
        new_nat_gateway = false
        slb_internet_enabled = false
        is_enterprise_security_group = true
        zone_ids = ["cn-beijing-a"]
vswitch_ids = null
        addons { name = "flannel" }"#;
    let mut output = project.configure(&cluster(&format!("{kept}{ignored}"))).try_plan("").succeeded();
    for name in [
        "pod_vswitch_ids",
        "new_nat_gateway",
        "slb_internet_enabled",
        "is_enterprise_security_group",
        "zone_ids",
        "addons.name",
    ] {
        output = output.says(&format!("Changing {name} does not affect the cluster"));
    }
}

#[test]
fn a_value_that_state_lacks_or_the_configuration_omits_replaces_nothing() {
    let project = project();
    let hcl = cluster("service_account_issuer = \"https://issuer.test\"\napi_audiences = [\"vault\"]");
    apply(&project, &hcl);
    edit(
        &project,
        "cluster",
        CLUSTER,
        json!({"container_cidr": "172.20.0.0/16", "auto_mode": {"enable": true}, "timezone": "UTC"}),
    );
    project.assert_settled();
    let id = project.id(CLUSTER);
    project.run(&format!("state rm {CLUSTER}")).succeeded();
    project.run(&format!("import {CLUSTER} {id}")).succeeded();
    assert_eq!(apply(&project, &hcl), json!([]));
    assert_eq!(project.id(CLUSTER), id);
}

#[test]
fn a_setting_that_the_platform_does_not_report_replaces_nothing_after_an_import() {
    let project = project();
    let fixed = "pod_cidr = \"172.20.0.0/16\"\nservice_cidr = \"172.21.0.0/20\"\nip_stack = \"ipv4\"\ncluster_domain = \"shop.test\"\nprofile = \"Default\"";
    apply(&project, &cluster(fixed));
    edit(
        &project,
        "cluster",
        CLUSTER,
        json!({"container_cidr": "", "service_cidr": null, "ip_stack": "", "profile": "", "cluster_domain": ""}),
    );
    project.assert_settled();
    let id = project.id(CLUSTER);
    project.run(&format!("state rm {CLUSTER}")).succeeded();
    project.run(&format!("import {CLUSTER} {id}")).succeeded();
    project.apply().says("Setting pod_cidr does not affect the cluster").says("0 added, 1 changed, 0 destroyed");
    project.assert_settled();
    project.configure(&cluster(&fixed.replace("172.20", "172.22"))).plan().expect(CLUSTER, "replace");
}

#[test]
fn a_reply_without_metadata_blanks_nothing_and_only_the_services_own_code_means_gone() {
    let project = project();
    apply(&project, &cluster("enable_rrsa = true\ncustom_san = \"api.example.test\""));
    let (id, before) = (project.id(CLUSTER), project.attributes(CLUSTER));
    // A refresh makes four calls below this path.
    let answer = |effect| {
        project.sandbox().inject(Fault { times: 4, ..Fault::new(effect).on("GET", &format!("/clusters/{id}")) })
    };
    let mut bare = project.sandbox().objects().into_iter().find(|record| record.id == id).unwrap().body;
    bare["meta_data"] = "".into();
    answer(reply(200, bare));
    project.apply().says("0 added, 0 changed, 0 destroyed");
    assert_eq!(project.attributes(CLUSTER)["rrsa_metadata"], before["rrsa_metadata"]);

    answer(reply(404, json!({"code": "InvalidAccessKeyId.NotFound", "message": "No such key."})));
    project.try_plan("").failed().says("No such key.");
    answer(reply(400, json!({"code": "ErrorQueryCluster", "message": "ErrorClusterNotFound: no such cluster"})));
    project.try_plan("").failed().says("ErrorQueryCluster");
}

#[test]
fn a_delete_has_the_delete_timeout() {
    let project = project();
    apply(&project, &cluster(r#"timeouts { delete = "1s" }"#));
    project.sandbox().configure(|settings| settings.operation_ms = 600_000);
    project.run("destroy -auto-approve").failed().says("within 1s").says("timeouts.delete");
}
