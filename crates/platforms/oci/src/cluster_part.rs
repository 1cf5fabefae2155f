//! Objects that live inside a cluster, and whose id is their path: `clusters/<cluster>/<collection>/<key>`.

use flotilla_engine::net::Method;
use flotilla_engine::{Context, Error, Id, Json, Result};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::client::{Call, Oci};
use crate::cluster::CLUSTERS;
use crate::compartments::{self, WIDTH};
use crate::formats::without_empty_collections;
use crate::lifecycle_state::is_live;
use crate::target::Target;

#[derive(Clone, Copy)]
pub struct Parts {
    pub collection: &'static str,
    /// The field of a reply that ends the object's path.
    pub key: &'static str,
    pub id_form: &'static str,
}

impl Parts {
    pub fn id(self, cluster: &str, key: &str) -> Id {
        Id::new([CLUSTERS.0, cluster, self.collection, key].join("/"))
    }

    fn path(self, id: &Id) -> Result<[&str; 4]> {
        match id.as_str().split('/').collect::<Vec<_>>()[..] {
            ["clusters", cluster, collection, key] if collection == self.collection => {
                Ok([CLUSTERS.0, cluster, collection, key])
            }
            _ => Err(Error::new(format!("{:?} is not an id of this type.", id.as_str()))
                .advise(format!("Write it as {}.", self.id_form))),
        }
    }

    pub fn at<'a>(self, oci: &'a Oci, context: &'a Context, id: &'a Id) -> Result<Target<'a>> {
        Ok(Target::new(oci, context, &self.path(id)?))
    }

    pub fn creation<'a>(self, oci: &'a Oci, context: &'a Context, cluster: &'a str, body: &Json) -> Call<'a> {
        let body = without_empty_collections(body);
        oci.call(context, Method::POST, &[CLUSTERS.0, cluster, self.collection]).body(&body).with_create_token()
    }

    /// The object, with the `clusterId` that an add-on's reply lacks.
    pub async fn read(self, oci: &Oci, context: &Context, id: &Id) -> Result<Option<Json>> {
        let [_, cluster, ..] = self.path(id)?;
        let mut found = self.at(oci, context, id)?.read().await?;
        if let Some(Json::Object(fields)) = &mut found {
            fields.insert("clusterId".into(), cluster.into());
        }
        Ok(found)
    }

    /// The live objects of one cluster that pass a test.
    pub async fn within(
        self,
        oci: &Oci,
        context: &Context,
        cluster: &str,
        test: impl Fn(&Json) -> bool,
    ) -> Result<Vec<Id>> {
        let listed = oci.get(context, &[CLUSTERS.0, cluster, self.collection]).list().await?;
        let wanted = listed.iter().filter(|part| is_live(part) && test(part));
        Ok(wanted.filter_map(|part| Some(self.id(cluster, part[self.key].as_str()?))).collect())
    }

    /// The live objects of the clusters in a compartment and below it.
    pub async fn all(self, oci: &Oci, context: &Context, scope: Option<&str>) -> Result<Vec<Id>> {
        compartments::search(oci, context, scope, |compartment| self.in_compartment(oci, context, compartment)).await
    }

    /// Only enhanced clusters can have any that users manage.
    async fn in_compartment(self, oci: &Oci, context: &Context, compartment: String) -> Result<Vec<Id>> {
        let clusters = CLUSTERS.listed(oci, context, &compartment, None).await?;
        let enhanced = clusters.iter().filter(|cluster| is_live(cluster) && cluster["type"] != "BASIC_CLUSTER");
        let ids = enhanced.filter_map(|cluster| cluster["id"].as_str());
        let lists: Vec<_> = ids.map(|cluster| self.within(oci, context, cluster, |_| true)).collect();
        stream::iter(lists).buffered(WIDTH).try_concat().await
    }
}
