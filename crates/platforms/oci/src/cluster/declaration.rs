//! The attributes of `oci_containerengine_cluster`.

use flotilla_engine::schema::*;
use flotilla_engine::{Blocks, Value, json};

use crate::formats::{clearable, time, upper_case};
use crate::lifecycle_state;
use crate::tags::{defined_tags, freeform_tags, security_attributes};

pub fn attributes() -> Vec<Attribute> {
    let discovery = &["options.open_id_connect_discovery"];
    let mut attributes = vec![
        required("compartment_id", Text, Replace, "The compartment that holds the cluster."),
        required("vcn_id", Text, Replace, "The virtual cloud network of the cluster."),
        required("name", Text, Update, "The cluster's name, which need not be unique."),
        required("kubernetes_version", Text, Update, "The Kubernetes version of the control plane, such as `v1.33.1`."),
        upper_case(optional(
            "type",
            Text,
            Update,
            "`BASIC_CLUSTER`, or `ENHANCED_CLUSTER`, from which there is no way back.",
        ))
        .computed(),
        optional("kms_key_id", Text, Replace, "The key that encrypts Kubernetes secrets.").computed(),
        freeform_tags("Free-form tags of the cluster."),
        defined_tags("Defined tags of the cluster, keyed `Namespace.Key`."),
        block(
            "cluster_pod_network_options",
            "The pod networking that node pools may use.",
            [upper_case(required("cni_type", Text, Replace, "`FLANNEL_OVERLAY` or `OCI_VCN_IP_NATIVE`."))
                .check(one_of_any_case(crate::node_pool::CNI_TYPES))],
        )
        .computed()
        .omitted(Omitted::Means(Value::from(&json!([{"cni_type": "FLANNEL_OVERLAY"}])))),
        block(
            "endpoint_config",
            "Places the Kubernetes API in a subnet. Adding the block migrates the cluster.",
            [
                required("subnet_id", Text, ReplaceOnceSet, "The regional subnet of the API endpoint."),
                optional("is_public_ip_enabled", Bool, Update, "Whether the endpoint gets a public address.")
                    .computed(),
                optional("nsg_ids", set(Text), Update, "Network security groups of the endpoint.")
                    .absent(Absent::Cleared),
                security_attributes("Zero Trust Packet Routing attributes of the endpoint."),
            ],
        )
        .single(),
        block(
            "image_policy_config",
            "Verification of container images' signatures.",
            [
                optional("is_policy_enabled", Bool, Update, "Whether only signed images may run.").computed(),
                block(
                    "key_details",
                    "A key whose signatures are accepted.",
                    [optional("kms_key_id", Text, Update, "The key's id.").computed()],
                )
                .computed()
                .absent(Absent::Cleared),
            ],
        )
        .single()
        .computed(),
        options(),
        computed("available_kubernetes_upgrades", list(Text), "Versions to which the cluster can be upgraded.")
            .follows(&["kubernetes_version"]),
        computed("endpoints", endpoints(), "The addresses of the Kubernetes API.")
            .single()
            .follows(&["endpoint_config.subnet_id", "endpoint_config.is_public_ip_enabled"]),
        computed("metadata", metadata(), "Who changed the cluster, and when.").single(),
        computed("open_id_connect_discovery_endpoint", Text, "The URL of the OIDC discovery document.")
            .absent(Absent::Cleared)
            .follows(discovery),
        computed("open_id_connect_discovery_key", Text, "The cluster's own part of that URL.").follows(discovery),
    ];
    attributes.extend(lifecycle_state::attributes());
    attributes
}

fn options() -> Attribute {
    let create_only = Refuse("The API sets the dashboard and Tiller only when it creates a cluster.");
    let nested = |name, description, members: Vec<Attribute>| block(name, description, members).single().computed();
    let members = vec![
        optional("ip_families", list(Text), Replace, "`IPv4`, or that and `IPv6`.")
            .computed()
            .omitted(Omitted::Means(Value::List(vec!["IPv4".into()]))),
        optional("service_lb_subnet_ids", list(Text), Replace, "Subnets for services' load balancers.")
            .computed()
            .unordered(),
        nested(
            "add_ons",
            "Add-ons that are installed with the cluster.",
            vec![
                optional("is_kubernetes_dashboard_enabled", Bool, create_only, "Whether to install the dashboard.")
                    .computed(),
                optional("is_tiller_enabled", Bool, create_only, "Whether to install Tiller.").computed(),
            ],
        ),
        nested(
            "admission_controller_options",
            "Admission controllers.",
            vec![
                optional("is_pod_security_policy_enabled", Bool, Update, "Whether pod security policies apply.")
                    .computed(),
            ],
        ),
        nested(
            "kubernetes_network_config",
            "Address ranges inside the cluster.",
            vec![
                optional("pods_cidr", Text, Replace, "The range for pods. The default is `10.244.0.0/16`.")
                    .computed()
                    .omitted(Omitted::Means("10.244.0.0/16".into())),
                optional("services_cidr", Text, Replace, "The range for services. The default is `10.96.0.0/16`.")
                    .computed()
                    .omitted(Omitted::Means("10.96.0.0/16".into())),
            ],
        ),
        nested(
            "open_id_connect_discovery",
            "Lets other systems verify the cluster's service account tokens.",
            vec![
                optional("is_open_id_connect_discovery_enabled", Bool, Update, "Whether to publish the document.")
                    .computed(),
            ],
        ),
        nested(
            "open_id_connect_token_authentication_config",
            "Login to the cluster with OIDC tokens.",
            token_authentication(),
        )
        .absent(Absent::Cleared),
        nested(
            "persistent_volume_config",
            "Block volumes made for persistent volume claims.",
            vec![freeform_tags("Free-form tags of new volumes."), defined_tags("Defined tags of new volumes.")],
        ),
        nested(
            "service_lb_config",
            "Load balancers made for services.",
            vec![
                clearable("backend_nsg_ids", list(Text), "Default network security groups of the back ends."),
                freeform_tags("Free-form tags of new load balancers."),
                defined_tags("Defined tags of new load balancers."),
            ],
        ),
    ];
    nested("options", "Further settings of the cluster.", members).updated(Blocks::ChangedMembers)
}

fn token_authentication() -> Vec<Attribute> {
    let text = |name, description| optional(name, Text, Update, description);
    vec![
        required("is_open_id_connect_auth_enabled", Bool, Update, "Whether the cluster accepts such tokens."),
        text("issuer_url", "The URL of the identity provider."),
        text("client_id", "The audience that tokens must have."),
        text("ca_certificate", "The certificate that signed the identity provider's, in base64."),
        text("username_claim", "The claim that names the user."),
        text("username_prefix", "Put before each user name."),
        text("groups_claim", "The claim that lists the user's groups."),
        text("groups_prefix", "Put before each group name."),
        optional("signing_algorithms", list(Text), Update, "Accepted signature algorithms, such as `RS256`."),
        block(
            "required_claims",
            "A claim that every token must have.",
            [text("key", "The claim's name."), text("value", "The claim's value.")],
        ),
        text(
            "configuration_file",
            "A Kubernetes authentication configuration in base64, in place of the other settings.",
        )
        .conflicts_with(&[
            "issuer_url",
            "client_id",
            "ca_certificate",
            "username_claim",
            "username_prefix",
            "groups_claim",
            "groups_prefix",
            "signing_algorithms",
            "required_claims",
        ]),
    ]
}

fn endpoints() -> Shape {
    objects([
        computed("kubernetes", Text, "The address of a cluster without `endpoint_config`.").absent(Absent::Cleared),
        computed("private_endpoint", Text, "The private address."),
        computed("public_endpoint", Text, "The public address.").absent(Absent::Cleared),
        computed("vcn_hostname_endpoint", Text, "The host name inside the network."),
        computed("ipv6endpoint", Text, "The IPv6 address.").wire("ipv6Endpoint"),
    ])
}

fn metadata() -> Shape {
    objects([
        time("time_created", "When the cluster was created."),
        computed("created_by_user_id", Text, "Who created it."),
        computed("created_by_work_request_id", Text, "The work request that created it."),
        time("time_updated", "When it was last updated.").follows(ANY_UPDATE),
        computed("updated_by_user_id", Text, "Who last updated it.").follows(ANY_UPDATE),
        computed("updated_by_work_request_id", Text, "The work request that last updated it.").follows(ANY_UPDATE),
        time("time_deleted", "When it was deleted."),
        computed("deleted_by_user_id", Text, "Who deleted it."),
        computed("deleted_by_work_request_id", Text, "The work request that deleted it."),
        time("time_credential_expiration", "When its credentials expire."),
    ])
}
