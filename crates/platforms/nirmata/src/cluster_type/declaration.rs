//! The arguments of `nirmata_cluster_type_registered`. Wire paths start at the type's spec.

use flotilla_engine::schema::{
    Absent, Attribute, Bool, Integer, Omitted, Refuse, Shape, Text, Update, block, list, map, optional, required,
};

use crate::model::{labels, name, not_empty};

pub fn attributes() -> Vec<Attribute> {
    vec![
        name(Refuse("Clusters find their type by its name."), "The cluster type's name.").not_in_body(),
        required("cloud", Text, Update, "Where the clusters run, such as `Other` or `GoogleCloudPlatform`.")
            .check(not_empty()),
        labels(),
        optional("system_metadata", map(Text), Update, "Entries for the system metadata of the type's clusters.")
            .absent(Absent::Cleared),
        optional("enable_iam_authentication", Bool, Update, "Whether Nirmata's users can log in to the clusters.")
            .not_in_body()
            .read_from("iam.enableIAMAuthentication")
            .absent(Absent::Cleared),
        optional("enable_iam_authorization", Bool, Update, "Whether Nirmata manages their rights in the clusters.")
            .not_in_body()
            .read_from("iam.enableIAMAuthorization")
            .absent(Absent::Cleared),
        add_ons(),
        vault(),
        rules(),
    ]
}

fn needed(name: &'static str, description: &'static str) -> Attribute {
    required(name, Text, Update, description)
}

/// Where it is not set, Nirmata has null, and the vendor's state has `""` or `false`.
fn clearable(name: &'static str, shape: Shape, description: &'static str) -> Attribute {
    optional(name, shape, Update, description).absent(Absent::Cleared).blank_as_zero()
}

fn add_ons() -> Attribute {
    let members = [
        needed("name", "The add-on's name.").check(not_empty()),
        needed("addon_selector", "The name of the application to install.").wire("addOnSelector"),
        needed("catalog", "The name of the application's catalog."),
        clearable("channel", Text, "The release channel to follow."),
        clearable("namespace", Text, "The namespace to install into."),
        required("sequence_number", Integer, Update, "Its place in the order of installation; Kyverno has 1."),
    ];
    block("addons", "An add-on for every cluster of this type, besides Kyverno.", members).unordered().not_in_body()
}

fn vault() -> Attribute {
    let role = [
        needed("name", "The role's name."),
        needed("service_account_name", "The service account that may assume the role."),
        needed("namespace", "That service account's namespace."),
        needed("policies", "The role's Vault policies, in one string."),
    ];
    let members = [
        needed("name", "A name for these settings."),
        needed("path", "The path of the authentication method in Vault."),
        needed("addon_name", "The name of the Vault agent's add-on.").wire("addOnName"),
        clearable("delete_auth_path", Bool, "Whether the path goes when a cluster does.").wire("shouldDeleteAuthPath"),
        optional("credentials_name", Text, Update, "The name of Vault credentials that Nirmata has.")
            .not_in_body()
            .blank_as_zero(),
        optional("credentials_id", Text, Update, "Their id, which counts only without `credentials_name`.")
            .not_in_body()
            .blank_as_zero(),
        block("roles", "A Vault role for a service account.", role).unordered(),
    ];
    block("vault_auth", "How the type's clusters authenticate to Vault.", members).single().not_in_body()
}

fn rules() -> Attribute {
    let names = |name, description| optional(name, list(Text), Update, description).absent(Absent::Cleared);
    let members = [
        names("api_groups", "The API groups that the rule covers."),
        names("resources", "The resources that it covers."),
        names("verbs", "What it allows, such as `get`."),
    ];
    // Rules that the configuration has never had may be Nirmata's own.
    block("cluster_roles", "One rule of the cluster role that Nirmata's users get.", members)
        .unordered()
        .not_in_body()
        .omitted(Omitted::Unmanaged)
}
