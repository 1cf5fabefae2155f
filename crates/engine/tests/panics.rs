//! A bug in a resource must cost the user neither the run nor the object.
#![allow(clippy::panic, clippy::unwrap_used, reason = "the panic is the subject")]

use std::sync::Arc;

use flotilla_engine::net::RetryPolicy;
use flotilla_engine::recovery::Run;
use flotilla_engine::schema::*;
use flotilla_engine::*;
use futures_util::StreamExt;

struct Buggy(RetryPolicy);

#[async_trait]
impl Client for Buggy {
    const DIALECT: Dialect = Dialect {
        name: lower_camel_case,
        blocks: Blocks::Whole,
        cleared: Cleared::Empty,
        absent: flotilla_engine::schema::Absent::Untold,
    };

    fn connect(_: &Settings<'_>, _: &Context) -> Result<Self> {
        Ok(Self(RetryPolicy::never()))
    }

    fn account(&self) -> String {
        String::new()
    }

    fn retry_policy(&self) -> &RetryPolicy {
        &self.0
    }

    fn sources(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    async fn probe(&self, _: &Context) -> Result<()> {
        Ok(())
    }
}

struct Thing;

#[async_trait]
impl Resource<Buggy> for Thing {
    fn declare(&self) -> Declaration {
        Declaration::resource("thing", "thing", "", Vec::new())
    }

    async fn create(&self, _: &Buggy, _: &Context, _: &Change<'_>) -> Result<Started> {
        Ok(Id::new("the-new-id").into())
    }

    async fn read(&self, _: &Buggy, _: &Context, _: &Object) -> Result<Option<Json>> {
        panic!("the read broke")
    }

    async fn delete(&self, _: &Buggy, _: &Context, _: &Object) -> Result<()> {
        Ok(())
    }

    async fn namesakes(&self, _: &Buggy, _: &Context, _: &Value) -> Result<Vec<Id>> {
        Ok(Vec::new())
    }
}

/// A short protobuf field of bytes.
fn field(tag: u8, bytes: &[u8]) -> Vec<u8> {
    [&[tag << 3 | 2, bytes.len() as u8], bytes].concat()
}

#[tokio::test]
async fn a_panic_after_the_create_becomes_an_error_beside_the_id() {
    let directory = tempfile::tempdir().unwrap();
    let run = Run::new(Environment::new(directory.path().into(), [("", ""); 0]), None);
    let service = Provider::new(Vec::new()).resource(Thing).build().instantiate(Arc::new(run));
    let value = |tag, value: Json| field(tag, &field(1, &flotilla_plugin::encode(&Value::from(&value))));
    let call = async |method: &str, request: Vec<u8>| {
        service.call(method, request.into()).await.unwrap().next().await.unwrap().unwrap()
    };

    call("/tfplugin6.Provider/ConfigureProvider", value(2, json!({}))).await;
    let request =
        [field(1, b"thing"), value(2, Json::Null), value(3, json!({"id": null})), value(4, json!({"id": null}))];
    let reply = call("/tfplugin6.Provider/ApplyResourceChange", request.concat()).await;
    assert!(reply.starts_with(&value(1, json!({"id": "the-new-id"}))));
    assert!(
        String::from_utf8_lossy(&reply).contains("This is a bug in the provider; please report it: the read broke")
    );
}
