//! Node pools, where the vendor's provider goes wrong.

use flotilla_testkit::{Effect, Fault, Json, Project, eventually, json};

use crate::fixtures::{POOL, action, apply, cluster, edit, parameter, pool, pool_in_sandbox, project, reply};

#[test]
fn scaling_to_any_size_changes_nothing_else() {
    let project = project();
    let rest = r##"user_data = "#!/bin/sh\necho hello"
        password = "S3cret-marker"
        update_nodes = true
        labels {
          key   = "tier"
          value = "web"
        }
        management { auto_repair = true }
        kubelet_configuration { max_pods = 64 }
        upgrade_policy { kubernetes_version = "1.33.3-aliyun.1" }"##;
    let sized = |size: &str| pool(&format!("desired_size = {size}\n{rest}"));
    apply(&project, &sized("2"));
    assert_eq!(pool_in_sandbox(&project)["kubernetes_config"]["user_data"], "IyEvYmluL3NoCmVjaG8gaGVsbG8=");
    project.assert_settled().never_says("Warning");
    let without_size = |mut pool: Json| {
        json_patch::merge(
            &mut pool,
            &json!({"_nodes": null, "scaling_group": {"desired_size": null}, "desired_size": null, "node_count": null}),
        );
        pool
    };
    let before = [pool_in_sandbox(&project), project.attributes(POOL)].map(without_size);
    for size in [5, 0, 1] {
        let sent = apply(&project, &sized(&size.to_string()));
        assert_eq!(sent, json!([["ModifyClusterNodePool", {"scaling_group": {"desired_size": size}}]]));
        assert_eq!(project.attributes(POOL)["node_count"], size);
        assert_eq!([pool_in_sandbox(&project), project.attributes(POOL)].map(without_size), before);
    }
    for size in ["\"2.5\"", "\"three\""] {
        project.configure(&sized(size)).try_plan("").failed().says("desired_size must be a whole number");
    }
    project.configure(&pool(rest)).apply().says("Omitting desired_size does not clear it");
    assert_eq!((project.take_writes().len(), &project.attributes(POOL)["node_count"]), (0, &json!(1)));
    project.assert_settled();
}

/// For each removal since the last look: how many nodes, whether they were drained, and whether they were released.
fn removals(project: &Project) -> Vec<(usize, bool, bool)> {
    let removals = project.take_writes().into_iter().filter(|write| action(write) == "RemoveNodePoolNodes");
    let summary = |write: flotilla_testkit::LoggedRequest| {
        let is_set = |name| parameter(&write, name) == Some("true");
        (parameter(&write, "instance_ids").unwrap().split(',').count(), is_set("drain_node"), is_set("release_node"))
    };
    removals.map(summary).collect()
}

#[test]
fn nodes_are_drained_and_attached_machines_are_never_released() {
    let project = project();
    let attached = |instances| pool(&format!("instances = {instances}\nkeep_instance_name = false"));
    let sent = apply(&project, &attached(r#"["i-a", "i-b"]"#));
    let order = json!({"instances": ["i-a", "i-b"], "format_disk": false, "keep_instance_name": false});
    assert_eq!(sent[2], json!(["AttachInstancesToNodePool", order]));
    project.configure(&attached(r#"["i-b"]"#)).apply();
    assert_eq!(removals(&project), [(1, true, false)]);

    // The reply to the growth is lost, and sending it again would double it.
    let path = format!("/nodepools/{}", project.attributes(POOL)["node_pool_id"].as_str().unwrap());
    let joined = json!({"instance_id": "i-hand", "source": "ess_attach", "nodepool_id": project.attributes(POOL)["node_pool_id"]});
    project.configure(&pool("")).apply();
    edit(&project, "nodepool", POOL, json!({"_nodes": [joined]}));
    project.sandbox().inject(Fault::new(Effect::DropReply).on("POST", &path));
    assert_eq!(apply(&project, &pool("node_count = 130")), json!([["ScaleClusterNodePool", {"count": 129}]]));
    project.configure(&pool("node_count = 0\ntags = { also = \"this\" }")).apply().says("shrinks from 130 to 0");
    assert_eq!(removals(&project), [(129, true, true), (1, true, false)]);
    assert_eq!(pool_in_sandbox(&project)["scaling_group"]["tags"], json!([{"key": "also", "value": "this"}]));
}

#[test]
fn a_create_asks_only_for_its_namesake_and_a_large_growth_goes_in_steps() {
    let project = project();
    let miss = reply(404, json!({"code": "ErrorNodePoolNotFound"}));
    project.sandbox().inject(Fault::new(miss).on("GET", "/nodepools?NodepoolName=workers"));
    apply(&project, &pool("node_count = 1"));
    assert_eq!(project.sandbox().faults()[0].fired, 1);
    let steps = [500, 20].map(|count| json!(["ScaleClusterNodePool", {"count": count}]));
    assert_eq!(apply(&project, &pool("node_count = 521")), json!(steps));
}

#[test]
fn a_delete_that_is_refused_for_work_under_way_waits_for_that() {
    let project = project();
    for (state, deletes) in [("scaling", 2), ("deleting", 1)] {
        apply(&project, &pool(""));
        let (id, sandbox) = (project.id(POOL), project.sandbox());
        edit(&project, "nodepool", POOL, json!({"state": state, "_is_busy": true}));
        let running = project.configure(&cluster("")).start("apply -auto-approve -refresh=false");
        eventually("the delete is waiting", || sandbox.requests().len() > 3);
        match state {
            "scaling" => edit(&project, "nodepool", POOL, json!({"state": "active", "_is_busy": null})),
            _ => _ = sandbox.remove("alicloud", "nodepool", &id).unwrap(),
        }
        running.wait().succeeded();
        assert_eq!(sandbox.requests().iter().filter(|request| request.method == "DELETE").count(), deletes);
        assert!(sandbox.objects().iter().all(|record| record.kind != "nodepool"));
    }
}

#[test]
fn a_delete_is_sent_once_more_if_the_work_that_barred_it_has_ended_meanwhile() {
    let project = project();
    let busy = || {
        Fault::new(reply(400, json!({"code": "InvalidState", "message": "It is scaling."}))).on("DELETE", "/nodepools")
    };
    let deletes = || project.sandbox().take_requests().iter().filter(|request| request.method == "DELETE").count();
    apply(&project, &pool(""));
    project.sandbox().inject(busy());
    project.configure(&cluster("")).apply();
    assert_eq!(deletes(), 2);

    apply(&project, &pool(""));
    project.sandbox().inject(busy().always());
    project.configure(&cluster("")).try_apply().failed().says("It is scaling.");
    assert_eq!(deletes(), 2);
}

#[test]
fn messages_call_a_pool_by_its_older_name_too() {
    let project = project();
    project.sandbox().inject(Fault::new(Effect::Status(400)).on("POST", "/nodepools"));
    let older = pool("").replace("node_pool_name", "name");
    project.configure(&older).try_apply().failed().says(r#"Could not create node pool "workers""#);
}

#[test]
fn every_edit_is_sent_and_an_upgrade_only_when_its_policy_changes() {
    let project = project();
    apply(
        &project,
        &pool(
            "key_name = \"ops\"\ninternet_charge_type = \"PayByTraffic\"\nsystem_disk_kms_key = \"key-1\"\nperiod = 3",
        ),
    );
    let cleared = json!({"key_pair": "", "internet_charge_type": "", "system_disk_kms_key_id": "", "instance_charge_type": "PrePaid", "period": 3});
    let prepaid = "period = 3\ninstance_charge_type = \"PrePaid\"\n";
    assert_eq!(apply(&project, &pool(prepaid)), json!([["ModifyClusterNodePool", {"scaling_group": cleared}]]));

    let edited = format!(
        "{prepaid}kms_encrypted_password = base64encode(\"S3cret-marker\")\nkubelet_configuration {{ server_tls_bootstrap = true }}\n"
    );
    let expected = json!([
        ["ModifyClusterNodePool", {"scaling_group": {"login_password": "S3cret-marker"}}],
        ["ModifyNodePoolNodeConfig", {"kubelet_config": {"serverTLSBootstrap": true}}],
    ]);
    assert_eq!(apply(&project, &pool(&edited)), expected);

    let upgraded =
        format!("{edited}upgrade_policy {{ image_id = \"m-new\" }}\nrolling_policy {{ batch_interval = 5 }}\n");
    let output =
        project.configure(&pool(&format!("{upgraded}eflo_node_group {{ group_id = \"g\" }}"))).try_plan("").failed();
    output
        .says("upgrade_policy.image_id differs from the pool's image_id")
        .says("eflo_node_group.group_id cannot be changed");
    let expected = json!([
        ["ModifyClusterNodePool", {"scaling_group": {"image_id": "m-new"}}],
        ["UpgradeClusterNodepool", {"image_id": "m-new", "rolling_policy": {"batch_interval": 5}}],
    ]);
    assert_eq!(apply(&project, &pool(&format!("{upgraded}image_id = \"m-new\""))), expected);
}

#[test]
fn a_wait_ends_with_the_reason_when_nodes_or_credentials_fail() {
    let project = project();
    apply(&project, &cluster(""));
    project.sandbox().inject(Fault::new(Effect::NoCapacity).on("POST", "/nodepools"));
    project
        .configure(&pool("desired_size = 2"))
        .try_apply()
        .failed()
        .says("sold out")
        .says("2 have failed")
        .says("tainted");
    project.sandbox().inject(Fault::new(Effect::Status(401)).on("GET", "/tasks/").always());
    project.try_apply().failed().says("InvalidAccessKeyId").says("Check the credentials from environment variable");
}
