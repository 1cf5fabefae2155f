//! From a region to the URL of each service.

use flotilla_engine::net::Endpoint;
use flotilla_engine::{Json, Result, Setting, Settings, read_text};

use crate::settings::variable;

const REGIONS: &str = include_str!("regions.txt");

#[derive(Clone, Copy)]
pub struct Service {
    host: &'static str,
    /// What comes between the region and the realm's domain.
    infix: &'static str,
    /// Its key in `CLIENT_HOST_OVERRIDES`.
    client: &'static str,
    pub version: &'static str,
}

pub const CONTAINER_ENGINE: Service = Service {
    host: "containerengine",
    infix: ".oci",
    client: "oci_containerengine.ContainerEngineClient",
    version: "20180222",
};
pub const IDENTITY: Service =
    Service { host: "identity", infix: ".oci", client: "oci_identity.IdentityClient", version: "20160918" };

pub const COMPUTE: Service = Service { host: "iaas", infix: "", client: "oci_core.ComputeClient", version: "20160918" };
pub const NETWORK: Service = Service { client: "oci_core.VirtualNetworkClient", ..COMPUTE };

#[derive(Debug)]
pub struct Region {
    pub name: String,
    /// `None` where the name is itself the end of a host name.
    domain: Option<String>,
}

pub struct Endpoints {
    pub region: Region,
    overrides: Option<Setting>,
}

/// The rows of the table: name, short key, realm and domain.
fn known_regions() -> impl Iterator<Item = [&'static str; 4]> {
    REGIONS.lines().filter_map(|line| line.split(' ').collect::<Vec<_>>().try_into().ok())
}

fn known_region(name_or_key: &str) -> Option<[&'static str; 4]> {
    known_regions().find(|[name, key, ..]| *name == name_or_key || *key == name_or_key)
}

/// The name of the region that an id states, if it is a known one.
pub fn home_region(id: &str) -> Option<&'static str> {
    known_region(id.split('.').nth(3)?).map(|[name, ..]| name)
}

impl Region {
    pub fn host(&self, service: &str, infix: &str) -> Setting {
        let domain = self.domain.as_ref().map(|domain| format!("{infix}.{domain}")).unwrap_or_default();
        Setting::new(format!("{service}.{}{domain}", self.name), "the region's domain")
    }

    pub fn resolve(settings: &Settings<'_>, region: &Setting) -> Result<Self> {
        let written = region.value.trim().to_ascii_lowercase();
        if !written.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte)) {
            return Err(region.invalid("be a region such as us-ashburn-1"));
        }
        if written.contains('.') {
            return Ok(Self { name: written, domain: None });
        }
        let known = known_region(&written).map(|[name, _, _, domain]| (name.to_owned(), domain.to_owned()));
        let (name, domain) = known.or_else(|| described_by_user(settings, &written)).unwrap_or_else(|| {
            (written, settings.environment.variable("OCI_DEFAULT_REALM").unwrap_or("oraclecloud.com").to_owned())
        });
        let is_correct =
            variable(settings, "has_correct_domain_name").is_some_and(|correct| domain.ends_with(&correct.value));
        let domain =
            variable(settings, "domain_name_override").filter(|_| !is_correct).map_or(domain, |other| other.value);
        Ok(Self { name, domain: Some(domain) })
    }
}

/// The name and domain of a region that is newer than the table, from the user's own description of it.
fn described_by_user(settings: &Settings<'_>, written: &str) -> Option<(String, String)> {
    let parse = |text: &str| serde_json::from_str::<Json>(text).ok();
    let file = settings.environment.in_home(".oci/regions-config.json").and_then(|path| parse(&read_text(&path).ok()?));
    let listed = file.as_ref().and_then(Json::as_array).into_iter().flatten().cloned();
    listed.chain(settings.environment.variable("OCI_REGION_METADATA").and_then(parse)).find_map(|region| {
        let field = |name: &str| Some(region[name].as_str()?.to_ascii_lowercase());
        let is_it = ["regionIdentifier", "regionKey"].iter().any(|name| field(name).as_deref() == Some(written));
        field("regionIdentifier").zip(field("realmDomainComponent")).filter(|_| is_it)
    })
}

impl Endpoints {
    pub fn resolve(settings: &Settings<'_>, region: &Setting) -> Result<Self> {
        let endpoints =
            Self { region: Region::resolve(settings, region)?, overrides: variable(settings, "CLIENT_HOST_OVERRIDES") };
        endpoints.of(CONTAINER_ENGINE)?;
        Ok(endpoints)
    }

    pub fn overridden(&self, service: Service) -> Option<Setting> {
        let overrides = self.overrides.as_ref()?;
        let mut items = overrides.value.split(';').filter_map(|item| item.split_once('='));
        let (_, host) = items.rfind(|(client, host)| client.trim() == service.client && !host.contains('='))?;
        Some(Setting::new(host, &overrides.source))
    }

    pub fn of(&self, service: Service) -> Result<Endpoint> {
        let host = self.overridden(service).unwrap_or_else(|| self.region.host(service.host, service.infix));
        Ok(Endpoint::parse(&host)?.without_path())
    }

    /// The region in an id, if it is surely not the one that requests go to.
    pub fn foreign_region(&self, id: &str) -> Option<&'static str> {
        let home = home_region(id)?;
        let [here, ..] = known_region(&self.region.name).filter(|_| self.overridden(CONTAINER_ENGINE).is_none())?;
        Some(home).filter(|home| *home != here)
    }
}

#[cfg(test)]
mod tests {
    use flotilla_engine::json;

    use super::*;
    use crate::settings::testing::with_settings;

    fn endpoints(region: &str, variables: &[(&str, &str)]) -> Result<Endpoints> {
        with_settings(json!({}), variables, &[], |settings| {
            Endpoints::resolve(settings, &Setting::new(region, "region"))
        })
    }

    #[test]
    fn a_region_gives_its_realms_host() {
        let metadata =
            r#"{"regionIdentifier":"xx-new-1","regionKey":"NEW","realmKey":"oc99","realmDomainComponent":"new.test"}"#;
        let overrides = "junk;oci_containerengine.ContainerEngineClient=http://127.0.0.1:9/ignored;a=b=c";
        for (region, variables, expected) in [
            ("IAD", &[][..], "https://containerengine.us-ashburn-1.oci.oraclecloud.com"),
            ("ap-chiyoda-1", &[], "https://containerengine.ap-chiyoda-1.oci.oraclecloud8.com"),
            ("xx-new-1", &[("OCI_DEFAULT_REALM", "realm.test")], "https://containerengine.xx-new-1.oci.realm.test"),
            ("new", &[("OCI_REGION_METADATA", metadata)], "https://containerengine.xx-new-1.oci.new.test"),
            ("private.example.test", &[], "https://containerengine.private.example.test"),
            ("iad", &[("domain_name_override", "other.test")], "https://containerengine.us-ashburn-1.oci.other.test"),
            ("iad", &[("TF_VAR_CLIENT_HOST_OVERRIDES", overrides)], "http://127.0.0.1:9"),
        ] {
            assert_eq!(endpoints(region, variables).unwrap().of(CONTAINER_ENGINE).unwrap().to_string(), expected);
        }
        assert_eq!(known_regions().count(), 84);
        let compute = endpoints("iad", &[]).unwrap().of(COMPUTE).unwrap();
        assert_eq!(compute.to_string(), "https://iaas.us-ashburn-1.oraclecloud.com");
    }

    #[test]
    fn a_region_cannot_smuggle_in_another_host() {
        assert!(endpoints("x@example.test/", &[]).is_err());
    }

    #[test]
    fn an_id_from_another_region_is_recognised() {
        let frankfurt = endpoints("eu-frankfurt-1", &[]).unwrap();
        assert_eq!(frankfurt.foreign_region("ocid1.cluster.oc1.iad.a"), Some("us-ashburn-1"));
        assert_eq!(frankfurt.foreign_region("ocid1.cluster.oc1.eu-frankfurt-1.a"), None);
    }
}
