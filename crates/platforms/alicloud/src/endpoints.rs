//! Where each service is.

use flotilla_engine::net::Endpoint;
use flotilla_engine::{Error, Result, Setting, Settings, read_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Cs,
    Ecs,
    Vpc,
    Sts,
    Kms,
    /// The instance metadata service.
    Metadata,
}

const SERVICES: [Service; 6] = [Service::Cs, Service::Ecs, Service::Vpc, Service::Sts, Service::Kms, Service::Metadata];

impl Service {
    pub fn key(self) -> &'static str {
        ["cs", "ecs", "vpc", "sts", "kms", "metadata"][self as usize]
    }

    pub fn version(self) -> &'static str {
        ["2015-12-15", "2014-05-26", "2016-04-28", "2015-04-01", "2016-01-20", "latest"][self as usize]
    }
}

/// Each service's endpoint, with where it came from.
pub struct Endpoints(Vec<(Endpoint, String)>);

impl Endpoints {
    pub fn resolve(settings: &Settings<'_>, region: &Setting) -> Result<Self> {
        let listed = from_file(settings, &region.value)?;
        let resolve = |service: Service| {
            let (key, upper) = (service.key(), service.key().to_uppercase());
            let in_file = listed.iter().find(|(product, _)| product.eq_ignore_ascii_case(key));
            let in_block = settings.block["endpoints"].items().iter().find_map(|block| block[key].text());
            let variables = [format!("ALIBABA_CLOUD_ENDPOINT_{upper}"), format!("{upper}_ENDPOINT")];
            // The vendor reads no variable for these two, so the short name may well be another program's.
            let is_vendors = !matches!(service, Service::Sts | Service::Metadata);
            let mut chosen = (in_file.filter(|_| is_vendors).map(|(_, host)| host.clone()))
                .or_else(|| in_block.map(|host| Setting::new(host, format!("endpoints.{key} in the provider block"))))
                .or_else(|| settings.first_variable(&variables[..if is_vendors { 2 } else { 1 }]))
                .unwrap_or_else(|| match service {
                    Service::Metadata => Setting::new("100.100.100.200", "the default"),
                    _ => Setting::new(format!("{key}.{}.aliyuncs.com", region.value), format!("the region ({region})")),
                });
            let is_plain = settings.block["protocol"].text() == Some("HTTP") && service != Service::Sts;
            if (is_plain || service == Service::Metadata) && !chosen.value.contains("://") {
                chosen.value = format!("http://{}", chosen.value.trim());
            }
            Ok((Endpoint::parse(&chosen)?, chosen.source))
        };
        SERVICES.into_iter().map(resolve).collect::<Result<_>>().map(Self)
    }

    pub fn of(&self, service: Service) -> &Endpoint {
        &self.0[service as usize].0
    }

    pub fn describe(&self, service: Service) -> String {
        format!("{}, from {}", self.of(service), self.0[service as usize].1)
    }
}

/// The products and hosts that `endpoints.xml` lists for the region. As with the vendor, they outrank all else.
fn from_file(settings: &Settings<'_>, region: &str) -> Result<Vec<(String, Setting)>> {
    let environment = settings.environment;
    let candidates = ["endpoints.xml"].into_iter().chain(environment.variable("TF_ENDPOINT_PATH"));
    let found = candidates.map(|name| environment.path(name)).find(|path| path.is_file());
    let Some(path) = found.filter(|_| !environment.is_sandbox()) else { return Ok(Vec::new()) };
    let text = read_text(&path)?;
    let document = roxmltree::Document::parse(&text)
        .map_err(|error| Error::from_source(format!("{} is not XML", path.display()), &error))?;
    fn texts<'a>(node: roxmltree::Node<'a, '_>, tag: &'a str) -> impl Iterator<Item = &'a str> {
        node.descendants().filter(move |node| node.has_tag_name(tag)).filter_map(|node| node.text()).map(str::trim)
    }
    let entries = document.descendants().filter(|node| node.has_tag_name("Endpoint"));
    let of_region = entries.filter(|entry| texts(*entry, "RegionId").any(|listed| listed == region));
    let products = of_region.flat_map(|entry| entry.descendants()).filter(|node| node.has_tag_name("Product"));
    let host = |product| {
        let host = Setting::new(texts(product, "DomainName").next()?, path.display().to_string());
        Some((texts(product, "ProductName").next()?.to_owned(), host))
    };
    Ok(products.filter_map(host).collect())
}
