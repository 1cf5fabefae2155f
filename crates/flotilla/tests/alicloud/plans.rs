//! Only an edit destroys, and a plan hides nothing.

use std::fs;

use flotilla_testkit::{Damage, Effect, Fault, Json, json};

use crate::fixtures::{
    ADDON, CLUSTER, POOL, addon, apply, cluster, edit, import_again, pool, pool_in_sandbox, project, reply, writes,
};

#[test]
fn what_a_reply_lacks_keeps_its_value_and_what_it_shows_as_empty_is_drift() {
    let project = project();
    let rich = "tags = { a = \"b\" }\ncustom_san = \"api.example.test\"\ncontrol_plane_log_components = [\"kcm\"]";
    let config = "config = jsonencode({ a = 1 })";
    let hcl = addon("logtail", config).replace(&cluster(""), &cluster(rich));
    apply(&project, &hcl);
    let before = [CLUSTER, ADDON].map(|address| project.attributes(address));
    let id = project.id(CLUSTER);
    let bare = [
        ("/controlplanelog", json!({})),
        ("/audit", json!({})),
        ("/resources", json!([{}])),
        ("/user_config", json!({})),
        ("/addon_instances/", json!({"name": "logtail"})),
        ("/addons/", json!({})),
        (
            &format!("/clusters/{id}"),
            json!({"cluster_id": id, "state": "running", "meta_data": "{}", "master_url": "{}"}),
        ),
    ];
    for (path, body) in bare {
        project.sandbox().inject(Fault::new(reply(200, body)).on("GET", path).always());
    }
    project.apply().says("0 added, 0 changed, 0 destroyed");
    assert_eq!([CLUSTER, ADDON].map(|address| project.attributes(address)), before);

    project.sandbox().clear_faults();
    let emptied = json!({"_tags": [], "_meta": {"ExtraCertSAN": null}, "_log": {"components": null}});
    edit(&project, "cluster", CLUSTER, emptied);
    edit(&project, "addon", ADDON, json!({"config": ""}));
    let plan = project.plan().expect(ADDON, "update");
    assert_eq!(Vec::from_iter(plan.changed_paths(CLUSTER)), ["control_plane_log_components", "custom_san", "tags.a"]);
}

#[test]
fn a_pools_reply_that_has_only_ids_clears_nothing() {
    let project = project();
    apply(&project, &pool("desired_size = 1\ndata_disks {\nsize = 40\n}"));
    project.sandbox().inject(Fault::new(Effect::Spoil(Damage::MissingFields)).on("GET", "/nodepools/").always());
    project.assert_settled();
}

#[test]
fn what_a_pool_has_lost_is_drift_whether_the_reply_omits_it_or_shows_it_empty() {
    let project = project();
    let arguments = "tags = { a = \"b\" }\nkey_name = \"ops\"\nrds_instances = [\"rm-1\"]\nlabels { key = \"tier\" }";
    apply(&project, &pool(arguments));
    for (list, text) in [(json!([]), json!("")), (Json::Null, Json::Null)] {
        let group = json!({"tags": list, "rds_instances": list, "key_pair": text});
        edit(&project, "nodepool", POOL, json!({"scaling_group": group, "kubernetes_config": {"labels": list}}));
        let changed = Vec::from_iter(project.plan().changed_paths(POOL));
        assert_eq!(changed, ["key_name", "labels.key", "rds_instances", "tags.a"]);
    }
}

#[test]
fn a_default_is_the_same_written_out_written_empty_and_omitted() {
    let project = project();
    let spelt = |of_cluster: &str, of_pool: &str| pool(of_pool).replace(&cluster(""), &cluster(of_cluster));
    let empty = spelt(
        "cluster_domain = \"\"\nproxy_mode = \"\"\nprofile = \"\"\nip_stack = \"\"\nservice_account_issuer = \"\"",
        "security_group_ids = []\ntype = \"\"\nnode_name_mode = \"\"\ninstance_metadata_options { http_tokens = \"\" }",
    );
    let written = spelt(
        r#"cluster_domain = "cluster.local"
        proxy_mode = "ipvs"
        node_cidr_mask = 24
        profile = "Default"
        ip_stack = "ipv4"
        auto_mode { enabled = false }"#,
        r#"type = "ess"
        node_name_mode = "nodeip"
        soc_enabled = false
        instance_metadata_options { http_tokens = "optional" }
        tee_config { tee_enable = false }"#,
    );
    apply(&project, &empty);
    let all_settled = || {
        for hcl in [&empty, &written, &pool("")] {
            project.configure(hcl).assert_settled().never_says("Warning");
        }
    };
    all_settled();
    edit(
        &project,
        "nodepool",
        POOL,
        json!({"scaling_group": {"instance_metadata_options": {"http_tokens": "optional"}}}),
    );
    all_settled();

    let silent = json!({"cluster_domain": null, "proxy_mode": "", "profile": null, "ip_stack": "", "auto_mode": null});
    edit(&project, "cluster", CLUSTER, silent);
    let silent = json!({
        "nodepool_info": {"type": null}, "tee_config": null, "kubernetes_config": {"node_name_mode": ""},
        "scaling_group": {"instance_metadata_options": null, "system_disk_size": null},
    });
    edit(&project, "nodepool", POOL, silent);
    project.configure(&written).assert_settled();
    import_again(&project, CLUSTER);
    import_again(&project, POOL);
    project.configure(&empty).assert_settled().never_says("Warning");
}

#[test]
fn drift_that_cannot_be_undone_warns_and_blocks_nothing() {
    let project = project();
    let pinned = r#"version = "1.33.3-aliyun.1"
        cluster_spec = "ack.standard"
        enable_rrsa = false
        slb_internet_enabled = false"#;
    apply(&project, &cluster(pinned));
    let drift = json!({
        "current_version": "1.33.9-aliyun.1", "cluster_spec": "ack.pro.small", "_has_rrsa": true, "_is_public": true,
        "_meta": {"Capabilities": {"EncryptionKMSKeyId": "key-1"}},
    });
    edit(&project, "cluster", CLUSTER, drift.clone());
    // The second apply starts from a state that holds the drift.
    for _ in 0..2 {
        let mut output = project.apply().says("0 added, 0 changed, 0 destroyed");
        for name in ["version", "cluster_spec", "enable_rrsa", "encryption_provider_key", "slb_internet_enabled"] {
            output = output.says(name);
        }
    }
    let renamed = apply(&project, &cluster(&format!("name = \"other\"\n{pinned}")));
    assert_eq!(renamed, json!([["ModifyCluster", {"cluster_name": "other"}]]));

    project.run(&format!("apply -auto-approve -replace={CLUSTER}")).succeeded().says("1 added, 0 changed, 1 destroyed");
    edit(&project, "cluster", CLUSTER, drift);
    project.destroy();
}

#[test]
fn an_import_and_discover_know_that_a_cluster_is_private() {
    let project = project();
    apply(&project, &cluster("slb_internet_enabled = false"));
    import_again(&project, CLUSTER);
    assert_eq!(project.attributes(CLUSTER)["slb_internet_enabled"], false);
    let balancer = "load_balancers_config {\nendpoint_type = \"private\"\nload_balancer_id = \"lb-new\"\n}";
    let output =
        project.configure(&cluster(&format!("control_plane_endpoints_config {{\n{balancer}\n}}"))).try_plan("");
    output.succeeded().says("slb_internet_enabled does not").says("address changes").never_says("replaced");

    project.run(&format!("state rm {CLUSTER}")).succeeded();
    project.configure("").flotilla("discover alicloud --out found.tf").succeeded();
    let found = fs::read_to_string(project.path("found.tf")).unwrap();
    assert!(found.lines().any(|line| line.split_whitespace().eq(["slb_internet_enabled", "=", "false"])), "{found}");
}

#[test]
fn a_removed_block_turns_its_feature_off() {
    let project = project();
    let scaled = pool("scaling_config {\nmin_size = 1\nmax_size = 4\n}\nmanagement { auto_repair = true }");
    let switches = || {
        let pool = pool_in_sandbox(&project);
        json!([pool["auto_scaling"]["enable"], pool["management"]["enable"], pool["management"]["auto_repair"]])
    };
    apply(&project, &scaled);
    apply(&project, &pool("desired_size = 2"));
    assert_eq!(switches(), json!([false, false, false]));
    project.assert_settled().never_says("Warning");

    // The vendor's state does not say what was written, but a new size can only mean the end of autoscaling.
    apply(&project, &scaled);
    let mut state = project.state();
    for resource in state["resources"].as_array_mut().unwrap() {
        resource["instances"][0].as_object_mut().unwrap().remove("private");
    }
    project.write("terraform.tfstate", &state.to_string());
    project.configure(&pool("desired_size = 3")).apply().says("autoscaler");
    assert_eq!(switches(), json!([false, true, true]));
    project.assert_settled();
}

#[test]
fn a_removed_setting_of_a_cluster_ends_or_the_plan_says_that_it_stays() {
    let project = project();
    let settings = r#"timezone = "UTC"
        deletion_protection = true
        audit_log_config { enabled = true }
        maintenance_window {
          enable   = true
          duration = "3h"
        }
        operation_policy {
          cluster_auto_upgrade { enabled = true }
        }"#;
    apply(&project, &cluster(settings));
    let output = project.configure(&cluster("")).apply();
    output.says("Omitting timezone").says("Omitting deletion_protection").says("Omitting audit_log_config");
    let live = project.sandbox().objects().remove(0).body;
    let upgrades = &live["operation_policy"]["cluster_auto_upgrade"]["enabled"];
    assert_eq!([upgrades, &live["maintenance_window"]["enable"]], [false; 2]);
    assert_eq!([&live["deletion_protection"], &live["_audit"]["audit_enabled"]], [true; 2]);
    project.try_plan("-destroy").succeeded().says("will refuse to delete");
    project.assert_settled();
}

#[test]
fn only_what_an_update_changes_is_unknown() {
    fn unknowns(json: &Json, path: &str) -> Vec<String> {
        match json {
            Json::Bool(true) => vec![path.to_owned()],
            Json::Array(items) => items.iter().flat_map(|item| unknowns(item, path)).collect(),
            Json::Object(members) => members.iter().flat_map(|(name, member)| unknowns(member, name)).collect(),
            _ => Vec::new(),
        }
    }
    let project = project();
    let fleet = |step: usize| {
        let of_cluster = format!(
            "control_plane_endpoints_config {{\ninternal_dns_config {{ enabled = {} }}\n}}
            control_plane_log_components = [{:?}]
            encryption_provider_key = \"key-{step}\"",
            step == 1,
            ["kcm", "scheduler"][step],
        );
        let of_pool = format!("scaling_config {{\nmin_size = 1\nmax_size = {}\n}}", 3 + step);
        pool(&of_pool).replace(&cluster(""), &cluster(&of_cluster))
    };
    apply(&project, &fleet(0));
    let plan = project.configure(&fleet(1)).plan().expect(CLUSTER, "update").expect(POOL, "update");
    for address in [CLUSTER, POOL] {
        assert_eq!(unknowns(&plan.change(address)["after_unknown"], ""), [""; 0], "{address}");
    }
}

#[test]
fn a_plan_warns_of_each_harm_to_a_pools_nodes() {
    let project = project();
    apply(&project, &pool(r#"instances = ["i-a", "i-b"]"#));
    let swapped = pool("instances = [\"i-b\", \"i-c\"]\nformat_disk = true");
    project.configure(&swapped).try_plan("").succeeded().says("i-a is drained").says("system disk of i-c");
    edit(&project, "nodepool", POOL, json!({"_nodes": []}));
    let output = project.apply().says("i-b is not in it");
    output.never_says("system disk of i-b");
    assert_eq!(writes(&project)[0][1]["instances"], json!(["i-c"]));

    let tainted = "taints {\nkey = \"gone\"\neffect = \"NoExecute\"\n}\nupdate_nodes = true";
    apply(&project, &pool("desired_size = 5"));
    let capped = pool(&format!("scaling_config {{\nmin_size = 1\nmax_size = 2\n}}\n{tainted}"));
    project.configure(&capped).try_plan("").succeeded().says("from 5 to 2 nodes").says("evicts");
}

#[test]
fn an_addon_that_carries_network_dns_or_storage_is_never_uninstalled() {
    let project = project();
    let names = ["terway-eniip", "kube-flannel-ds", "csi-plugin", "alb-ingress-controller", "logtail"];
    apply(&project, &addon("each", &format!("for_each = toset({names:?})")).replace("\"each\"", "each.key"));
    let output = project.configure(&cluster("")).try_plan("").succeeded();
    output.says("\"logtail\" will be uninstalled").says("\"terway-eniip\" stays installed");
    // The name has to do where the catalogue gives no category.
    let uncategorised = reply(200, json!({"supported_actions": ["Uninstall"]}));
    project.sandbox().inject(Fault::new(uncategorised).on("GET", "/addons/terway").always());
    assert_eq!(apply(&project, &cluster("")), json!([["UnInstallClusterAddons", [{"name": "logtail"}]]]));
}

#[test]
fn an_import_stores_what_the_platform_never_reports_and_sends_nothing() {
    let project = project();
    let hcl = |version: &str| {
        pool(&format!(
            r#"instances = ["i-a"]
            password = "S3cret-marker"
            upgrade_policy {{
              kubernetes_version = "{version}"
              use_replace        = true
            }}"#
        ))
    };
    apply(&project, &hcl("1.33.3-aliyun.1"));
    import_again(&project, POOL);
    project.apply().never_says("rolls the pool's nodes").never_says("system disk");
    assert_eq!(writes(&project), json!([]));
    project.assert_settled();
    assert_eq!(apply(&project, &hcl("1.34.1-aliyun.1"))[0][0], "UpgradeClusterNodepool");
}

#[test]
fn each_plan_warns_while_an_object_is_unwell() {
    let project = project();
    apply(&project, &(pool("desired_size = 3") + &addon("logtail", "").replace(&cluster(""), "")));
    let conditions =
        json!([{"type": "Scaling", "status": "False", "reason": "NoStock", "message": "Zone A is sold out."}]);
    let mut nodes = pool_in_sandbox(&project)["_nodes"].clone();
    nodes[2]["error_message"] = "It could not join.".into();
    edit(&project, "nodepool", POOL, json!({"status": {"conditions": conditions}, "_nodes": nodes}));
    edit(&project, "cluster", CLUSTER, json!({"state": "unavailable"}));
    edit(&project, "addon", ADDON, json!({"state": "unhealthy", "_has_failed": true}));
    let output = project.assert_settled().says("as unavailable").says("as unhealthy").says("last change failed");
    output.says("2 are healthy and 1 have failed").says("NoStock: Zone A is sold out.").says("It could not join.");
}

#[test]
fn a_failed_task_gives_all_of_its_reasons() {
    let project = project();
    let task = json!({
        "state": "fail",
        "error": {"code": "ScalingFailed", "message": "Not all nodes joined."},
        "stages": [{"state": "success", "message": "All is well."}, {"state": "fail", "message": "No addresses left."}],
        "events": [
            {"level": "Normal", "message": "All is well."},
            {"level": "Error", "reason": "QuotaExceeded", "message": "No more vCPUs."},
        ],
        "task_result": [{"data": "i-good", "status": "success"}, {"data": "i-bad", "status": "failed"}],
    });
    project.sandbox().inject(Fault::new(reply(200, task)).on("GET", "/tasks/").always());
    let output = project.configure(&cluster("")).try_apply().failed().says("ScalingFailed: Not all nodes joined.");
    let output = output.says("No addresses left.").says("QuotaExceeded: No more vCPUs.").says("i-bad");
    output.never_says("All is well.").never_says("i-good");
}

#[test]
fn a_plan_writes_no_key_file_and_a_missing_one_is_an_update() {
    let project = project();
    apply(&project, &cluster("client_key = \"key\"\nclient_cert = \"cert\""));
    let key = fs::read_to_string(project.path("key")).unwrap();
    project.assert_settled();
    fs::remove_file(project.path("key")).unwrap();
    let plan = project.plan().expect(CLUSTER, "update");
    assert_ne!(plan.change(CLUSTER)["after_unknown"]["certificate_authority"], true);
    assert!(!project.path("key").exists());
    project.run("apply plan").succeeded();
    assert_eq!((fs::read_to_string(project.path("key")).unwrap(), writes(&project)), (key.clone(), json!([])));
    project.assert_settled();

    apply(&project, &cluster("client_key = \"moved\"\nskip_set_certificate_authority = true"));
    assert_eq!(fs::read_to_string(project.path("moved")).unwrap(), key);

    let reader = format!("resource \"terraform_data\" \"reader\" {{ input = md5(file({CLUSTER}.client_key)) }}");
    project.configure(&(cluster("client_key = \"moved\"\nskip_set_certificate_authority = true") + &reader)).apply();
    fs::remove_file(project.path("moved")).unwrap();
    project.apply().says("Files of client_key are missing");
    fs::remove_file(project.path("moved")).unwrap();
    project.destroy();
}

#[test]
fn omitted_arguments_can_be_computed_with() {
    let project = project();
    apply(&project, &pool(""));
    let sum =
        format!("output \"sum\" {{ value = ({CLUSTER}.enable_rrsa ? 1 : 0) + length({POOL}.tags) + {POOL}.period }}");
    project.configure(&(pool("") + &sum)).apply().says("sum = 0");
}
