//! The attributes of `spotinst_ocean_aks_np`.

use flotilla_engine::schema::*;

use super::nodes;
use super::policy::roll_parameters;
use crate::arguments::*;

pub fn attributes() -> Vec<Attribute> {
    let aks = |name, wire, description| required(name, Text, FIXED, description).ignoring_case().wire(wire);
    let blob = block("azure_blob", "An Azure Blob destination.", [text("id", "The data integration, as `di-…`.")]);
    let export = block("export", "Where the logs go.", [blob.single_in_practice()]).single();
    let mut attributes = vec![
        required("name", Text, Update, "The Ocean cluster's name."),
        required(
            "controller_cluster_id",
            Text,
            FIXED,
            "The unique name with which the Ocean controller in the cluster reports.",
        ),
        aks("aks_cluster_name", "aks.clusterName", "The AKS cluster."),
        aks("aks_region", "aks.region", "The AKS cluster's region."),
        aks("aks_resource_group_name", "aks.resourceGroupName", "The AKS cluster's resource group."),
        aks(
            "aks_infrastructure_resource_group_name",
            "aks.infrastructureResourceGroupName",
            "The resource group of the AKS cluster's nodes.",
        ),
        np_autoscaler(),
        health(),
        block("logging", "Export of Ocean's logs.", [export]).single(),
        scheduling(),
    ];
    let template_hours =
        hours("vng_template_shutdown_hours", "When the template's nodes are scaled to zero.").wire("shutdownHours");
    let template = [
        nodes::availability_zones().required(),
        nodes::public_ip(),
        block("vng_template_scheduling", "The template's timetable.", [template_hours]).single().wire("scheduling"),
    ];
    attributes.extend(
        template
            .into_iter()
            .chain(nodes::attributes(Omitted::Means))
            .map(|attribute| attribute.under("virtualNodeGroupTemplate")),
    );
    attributes
}

fn np_autoscaler() -> Attribute {
    autoscaler(
        [
            number("max_vcpu", "The most vCPUs in all.").check(at_least(0)).wire("maxVCpu"),
            number("max_memory_gib", "The most memory in all.").check(at_least(0)),
        ],
        number("max_scale_down_percentage", "The share of nodes that may go at once.").check(between(1, 100)),
        [
            switch("is_enabled", "Whether automatic headroom is kept."),
            number("percentage", "Its size, as a percentage of what the workloads request.").check(between(0, 200)),
        ],
        vec![
            autoscale_is_enabled(),
            switch("enable_automatic_and_manual_headroom", "Whether both kinds of headroom apply together."),
        ],
    )
}

fn health() -> Attribute {
    let grace = number("grace_period", "Seconds after its launch before a node is checked. Spot's default is 120.");
    let patience = number(
        "health_check_unhealthy_duration_before_replacement",
        "Seconds that a node may be unhealthy before it is replaced. Spot's default is 180.",
    );
    let members = [
        amount(grace, 60.0, f64::INFINITY).omitted(Omitted::Means(120.into())),
        amount(patience, 120.0, 3600.0).omitted(Omitted::Means(180.into())),
        flag("should_replace_unhealthy_instances", "Whether unhealthy nodes are replaced.").default(false),
    ];
    block("health", "Health checks of the nodes.", members).single()
}

pub fn hours(name: &'static str, description: &'static str) -> Attribute {
    let window = matching(
        "(?i)^(mon|tue|wed|thu|fri|sat|sun):[0-9]{1,2}:[0-9]{2}-(mon|tue|wed|thu|fri|sat|sun):[0-9]{1,2}:[0-9]{2}$",
        "have the form Sat:08:00-Sun:08:00",
    );
    let members = [
        switch("is_enabled", "Whether the windows apply."),
        texts("time_windows", "Windows in UTC, such as `Sat:08:00-Sun:08:00`.").check(window.as_warning()),
    ];
    block(name, description, members).single()
}

fn scheduling() -> Attribute {
    let parameters = || {
        let [size, healthy, comment, budgets, restrictions] = roll_parameters(Update);
        let share = |attribute: Attribute| attribute.blank(-1).check(between(1, 100));
        vec![
            share(size).omitted(Omitted::Means(20.into())),
            share(healthy).omitted(Omitted::Means(50.into())),
            comment.blank_as_zero(),
            budgets.omitted(Omitted::Means(true.into())),
            restrictions.blank_as_zero(),
        ]
    };
    let cluster_roll =
        [parameters(), vec![texts("vng_ids", "The groups to roll. Without them, the whole cluster.")]].concat();
    let upgrade = [
        switch("apply_roll", "Whether the nodes are rolled after the control plane is upgraded."),
        text("scope_version", "How far an upgrade may go: `patch`.").check(known(&["patch"])),
        block("roll_parameters", "How the nodes are rolled.", parameters()).single(),
    ];
    let kinds = [
        block("parameters_cluster_roll", "For a `clusterRoll` task.", cluster_roll).single().wire("clusterRoll"),
        block("parameters_upgrade_config", "For an `autoUpgradeVersion` task.", upgrade).single().wire("upgradeConfig"),
    ];
    let task = [
        required("is_enabled", Bool, Update, "Whether the task runs.").omitted(Omitted::Nothing),
        required("task_type", Text, Update, "`clusterRoll` or `autoUpgradeVersion`.")
            .check(known(&["clusterRoll", "autoUpgradeVersion"])),
        required("cron_expression", Text, Update, "When it runs, as a Unix cron expression in UTC."),
        block("parameters", "The task's settings.", kinds).single(),
    ];
    let members = [
        hours("shutdown_hours", "When the cluster is scaled to zero."),
        hours("suspension_hours", "When Ocean does not scale the cluster."),
        block("tasks", "A recurring task.", task),
    ];
    block("scheduling", "The cluster's timetable.", members).single()
}
