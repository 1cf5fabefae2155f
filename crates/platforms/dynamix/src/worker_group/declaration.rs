//! The attributes of `dynamix_k8s_wg`.

use flotilla_engine::schema::*;
use flotilla_engine::{Json, Value};

use crate::results;

pub fn attributes() -> Vec<Attribute> {
    let size = |name, effect, sent, description| optional(name, Integer, effect, description).sent_to(sent);
    let marks = |name, description| {
        optional(name, list(Text), Replace, description)
            .computed()
            .unordered()
            .check(results::no_null_item())
            .omitted(Omitted::Unmanaged)
    };
    vec![
        required("k8s_id", Integer, Replace, "The cluster.").check(at_least(1)).wire("k8sId"),
        required("name", Text, Replace, "The group's name, which is unique in its cluster.")
            .check(rule("have at least 3 characters", |name| {
                name.as_str().is_some_and(|name| name.chars().count() > 2)
            })),
        size("num", Update, "workerNum", "The number of nodes. The newest are removed first.")
            .default(1)
            .check(at_least(1)),
        size("cpu", Replace, "workerCpu", "Each node's processors.").default(1).check(at_least(1)),
        size("ram", Replace, "workerRam", "Each node's memory, in MB.").default(1024).check(at_least(1)),
        size("disk", Replace, "workerDisk", "Each node's boot disk, in GB; 0 for the size of the image.")
            .computed()
            .check(at_least(0))
            .moot_when(|values| results::is_zero(values, "disk")),
        marks("labels", "The nodes' labels, each `key=value`."),
        marks("taints", "The nodes' taints, each `key=value:Effect`."),
        marks("annotations", "The nodes' annotations, each `key=value`."),
        optional("worker_sep_id", Integer, Replace, "The storage endpoint of the disks; by default the image's.")
            .never_read(),
        optional("worker_sep_pool", Text, Replace, "The pool on that storage endpoint.").never_read(),
        results::chipset(Replace),
        optional("cloud_init", Text, Update, "The nodes' cloud-init user data, in YAML.")
            .same_when(is_same_document)
            .wire("userData"),
        computed("wg_id", Integer, "The group's id, as a number.").read_from("id"),
        computed("guid", Text, "The group's global id."),
        results::detailed_info(ANY_UPDATE).follows(&["num"]),
        results::last_updated(),
    ]
}

/// The platform may keep user data parsed, and write it out in a style of its own. A script is one long scalar to a
/// parser, so only mappings are compared by meaning.
fn is_same_document(a: &Value, b: &Value) -> bool {
    let parse = |text: &Value| serde_saphyr::from_str::<Json>(text.as_str()?).ok().filter(Json::is_object);
    a.as_str().map(str::trim_end) == b.as_str().map(str::trim_end) || parse(a).is_some() && parse(a) == parse(b)
}
