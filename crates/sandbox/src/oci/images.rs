//! Images, named as Oracle names them, since modules pick one by a regular expression.

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::{Value as Json, json};

use super::api;
use super::catalogue::VERSIONS;
use crate::exchange::{Reply, Request};
use crate::world::World;

pub const LEGACY: &str = "Oracle-Linux-7.6";
pub const DEFAULT: &str = "ocid1.image.oc1.iad.example2";
/// The images with ids short enough to write into an example.
const WELL_KNOWN: [(&str, &str); 2] =
    [("ocid1.image.oc1.iad.example1", LEGACY), (DEFAULT, "Oracle-Linux-8.10-2025.01.31-0-OKE-1.32.1-700")];
/// The start of the name, the operating system and its version, and the date of the build.
const BUILDS: [(&str, &str, &str, &str); 5] = [
    ("Oracle-Linux-9.6", "Oracle Linux", "9", "2025.06.18"),
    ("Oracle-Linux-8.10", "Oracle Linux", "8", "2025.06.17"),
    ("Canonical-Ubuntu-22.04", "Canonical Ubuntu", "22.04", "2025.05.20"),
    ("Oracle-Linux-8.10", "Oracle Linux", "8", "2025.05.19"),
    ("Oracle-Linux-7.9", "Oracle Linux", "7.9", "2025.04.16"),
];
const ARM: &str = "-aarch64";
const GPU: &str = "-Gen2-GPU";

fn id_of(name: &str) -> String {
    let known = WELL_KNOWN.iter().find(|(_, known)| *known == name).map(|(id, _)| id.to_string());
    known.unwrap_or_else(|| {
        format!("ocid1.image.oc1.iad.{}", hex::encode(&digest(&SHA256, name.as_bytes()).as_ref()[..12]))
    })
}

/// Each platform image's name with its build, newest first.
fn platform() -> impl Iterator<Item = (String, (&'static str, &'static str, &'static str, &'static str))> {
    BUILDS.into_iter().flat_map(|build| {
        let flavours = ["", ARM, GPU].into_iter().filter(move |flavour| *flavour != GPU || build.1 == "Oracle Linux");
        flavours.map(move |flavour| (format!("{}{flavour}-{}-0", build.0, build.3), build))
    })
}

/// The names of the images for worker nodes: OKE's own for these versions, and then the platform's.
fn for_nodes(versions: &[&str]) -> Vec<String> {
    let bases: Vec<_> =
        platform().map(|(name, _)| name).filter(|name| name.contains("Linux-8") || name.contains("Linux-7")).collect();
    let own = versions.iter().rev().flat_map(|version| {
        bases.iter().map(move |base| format!("{base}-OKE-{}-878", version.trim_start_matches('v')))
    });
    own.chain(versions.contains(&"v1.32.1").then(|| WELL_KNOWN[1].1.to_owned())).chain(bases.clone()).collect()
}

/// The `sources` of the node pool options.
pub fn sources(request: &Request, versions: &[&str]) -> Json {
    let is_wanted = |name: &String| {
        let system = if name.contains("Linux-7") { "OL7" } else { "OL8" };
        let version = request.parameter("nodePoolK8sVersion").map(|version| version.trim_start_matches('v'));
        api::admits(request, "nodePoolOsType", &json!(system))
            && api::admits(request, "nodePoolOsArch", &json!(if name.contains(ARM) { "AARCH64" } else { "X86_64" }))
            && version.is_none_or(|version| name.contains(&format!("-OKE-{version}")))
    };
    let source = |name: String| json!({"sourceType": "IMAGE", "imageId": id_of(&name), "sourceName": name});
    for_nodes(versions).into_iter().filter(is_wanted).map(source).collect()
}

/// The id and name of an image that is given by either. One that is not in stock gets the other made up.
pub fn resolve(name_or_id: &str) -> (String, String) {
    if !name_or_id.starts_with("ocid1.") {
        return (id_of(name_or_id), name_or_id.into());
    }
    let mut stock = platform().map(|(name, _)| name).chain(for_nodes(&VERSIONS)).chain([LEGACY.into()]);
    (name_or_id.into(), stock.find(|name| id_of(name) == name_or_id).unwrap_or_else(|| "Custom".into()))
}

/// The compute service's list, which like Oracle's has the platform images and not OKE's own.
pub fn list(world: &World<'_>, request: &Request) -> Result<Reply, Reply> {
    api::required_parameter(request, "compartmentId")?;
    let fits = |name: &str, shape: &str| {
        name.contains(ARM) == shape.contains(".A1.") && name.contains(GPU) == shape.contains("GPU")
    };
    let runs = platform().filter(|(name, _)| request.parameter("shape").is_none_or(|shape| fits(name, shape)));
    let all = runs.map(|(name, (_, system, version, date))| {
        json!({
            "id": id_of(&name),
            "displayName": name,
            "operatingSystem": system,
            "operatingSystemVersion": version,
            "lifecycleState": "AVAILABLE",
            "timeCreated": format!("{}T12:00:00.000Z", date.replace('.', "-")),
            "createImageAllowed": true,
            "sizeInMBs": 47694,
            "billableSizeInGBs": 4,
            "launchMode": "NATIVE",
            "launchOptions": {
                "bootVolumeType": "PARAVIRTUALIZED", "remoteDataVolumeType": "PARAVIRTUALIZED",
                "networkType": "PARAVIRTUALIZED", "firmware": "UEFI_64",
                "isPvEncryptionInTransitEnabled": true, "isConsistentVolumeNamingEnabled": true,
            },
            "freeformTags": {},
            "definedTags": {},
        })
    });
    let fields = ["displayName", "operatingSystem", "operatingSystemVersion", "lifecycleState"];
    let mut images: Vec<_> =
        all.filter(|image| fields.iter().all(|field| api::admits(request, field, &image[field]))).collect();
    let (field, usual) = if request.parameter("sortBy") == Some("DISPLAYNAME") {
        ("displayName", "ASC")
    } else {
        ("timeCreated", "DESC")
    };
    let is_descending = request.parameter("sortOrder").unwrap_or(usual) == "DESC";
    images.sort_by(|a, b| {
        let order = api::text(a, field).cmp(api::text(b, field));
        if is_descending { order.reverse() } else { order }
    });
    api::page(world, request, images.into_iter(), |image| image)
}
