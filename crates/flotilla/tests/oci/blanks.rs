//! Arguments that are written, and say nothing.

use flotilla_testkit::{Json, json, oke};

use crate::defects::bodies;

fn has_empty_collection(body: &Json) -> bool {
    let fields = body.as_object().into_iter().flat_map(|fields| fields.values());
    let mut parts = fields.chain(body.as_array().into_iter().flatten());
    *body == json!([]) || *body == json!({}) || parts.any(has_empty_collection)
}

#[test]
fn a_create_leaves_out_empty_collections_and_null_tags() {
    let cluster =
        oke::cluster("freeform_tags = {}\noptions {\nip_families = []\nadd_ons { is_tiller_enabled = false }\n}");
    let pool = oke::pool(1, "node_metadata = {}\ndefined_tags = { a = null }");
    let project = oke::project();
    project.configure(&pool.replace(&oke::cluster(""), &cluster).replace("size = 1", "size = 1\nnsg_ids = []")).apply();

    let bodies = bodies(&project);
    assert_eq!(bodies.len(), 2);
    assert!(!bodies.iter().any(has_empty_collection), "{bodies:#?}");
    project.assert_settled();
}

#[test]
fn writing_out_a_default_that_the_service_does_not_report_plans_nothing() {
    let project = oke::project();
    project.configure(&oke::cluster("")).apply();
    let id = project.id(oke::CLUSTER);
    let older =
        json!({"clusterPodNetworkOptions": null, "options": {"ipFamilies": null, "kubernetesNetworkConfig": null}});
    project.sandbox().edit("oci", "cluster", &id, &older).unwrap();
    std::fs::remove_file(project.path("terraform.tfstate")).unwrap();
    project.run(&format!("import {} {id}", oke::CLUSTER)).succeeded();

    let defaults = r#"
        cluster_pod_network_options { cni_type = "FLANNEL_OVERLAY" }
        options {
          ip_families = ["IPv4"]
          kubernetes_network_config {
            pods_cidr     = "10.244.0.0/16"
            services_cidr = "10.96.0.0/16"
          }
        }"#;
    project.configure(&oke::cluster(defaults)).assert_settled();
}
