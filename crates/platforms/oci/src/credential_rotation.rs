//! The two resources that start and complete a rotation of a cluster's credentials. Each stands for an action.

use flotilla_engine::net::Method;
use flotilla_engine::schema::*;
use flotilla_engine::{Change, Context, Id, Json, Object, Resource, Result, Started, Value, async_trait, json};

use crate::client::Oci;
use crate::cluster::CLUSTERS;
use crate::formats::delay;

pub enum Rotation {
    Start,
    Complete,
}

#[async_trait]
impl Resource<Oci> for Rotation {
    fn declare(&self) -> Declaration {
        let mut attributes =
            vec![required("cluster_id", Text, Replace, "The cluster whose credentials rotate.").local()];
        let (name, noun, description) = match self {
            Self::Start => {
                let description = "After how long, such as `P5D`, the service retires the old credentials by itself.";
                let after = required("auto_completion_delay_duration", Text, Replace, description);
                attributes.push(delay(after, 90).never_read());
                (
                    "oci_containerengine_cluster_start_credential_rotation_management",
                    "start of credential rotation",
                    "Issues new credentials for a cluster when it is created. Destroying it does nothing.",
                )
            }
            Self::Complete => (
                "oci_containerengine_cluster_complete_credential_rotation_management",
                "completion of credential rotation",
                "Retires a cluster's old credentials when it is created. Destroying it does nothing.",
            ),
        };
        Declaration::resource(name, noun, description, attributes)
            .timeouts(60, 60, 60)
            .not_importable()
            .labelled_by("cluster_id")
            .created_with_token()
    }

    async fn create(&self, oci: &Oci, context: &Context, new: &Change<'_>) -> Result<Started> {
        let cluster = new.wanted["cluster_id"].as_str().unwrap_or_default();
        let post = |action| oci.call(context, Method::POST, &[CLUSTERS.0, cluster, "actions", action]);
        let call = match self {
            Self::Start => post("startCredentialRotation").body(&new.body()),
            Self::Complete => post("completeCredentialRotation"),
        };
        Ok(Started { operation: Some(call.with_create_token().start().await?), id: Some(Id::new(cluster)) })
    }

    /// What was done stays done. Were it ever to read as gone, the next apply would rotate again.
    async fn read(&self, _: &Oci, _: &Context, _: &Object) -> Result<Option<Json>> {
        Ok(Some(json!({})))
    }

    async fn delete(&self, _: &Oci, _: &Context, _: &Object) -> Result<()> {
        Ok(())
    }

    async fn namesakes(&self, _: &Oci, _: &Context, _: &Value) -> Result<Vec<Id>> {
        Ok(Vec::new())
    }
}
