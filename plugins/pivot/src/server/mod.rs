//! A real management cluster.

mod catalog;
mod look;
mod providers;

use catalog::Catalog;
pub use catalog::Kind;
use futures_util::future::try_join;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use kubectl_capi_shared::{
    client::{Client, Error, Request},
    discovery::Resource,
    journal::{Endpoint, Selection},
    object::Object,
};
pub use providers::{Provider, Providers};
use serde_json::{Value, json};

use crate::{
    model::{Item, Key, Look, Rooting, Snapshot, Version, marks},
    store::Store,
};

pub struct Server {
    pub client: Client,
    pub endpoint: Endpoint,
    pub catalog: Catalog,
    pub providers: Providers,
}

impl Server {
    /// Enough to tell which cluster this is, and to read its journal.
    pub async fn greet(client: Client) -> Result<Self, Error> {
        let system: Option<Object> = client.get(&Resource::of::<Namespace>(), "", "kube-system").await?;
        let uid = system.map(|namespace| namespace.meta.uid).filter(|uid| !uid.is_empty());
        let uid = uid.ok_or(Error::Malformed("it has no kube-system Namespace".into()))?;
        let server = Self::anonymous(client);
        Ok(Self { endpoint: Endpoint { uid, ..server.endpoint }, ..server })
    }

    /// Enough to read its journal.
    pub fn anonymous(client: Client) -> Self {
        let kind = Kind {
            resource: Resource::of::<ConfigMap>(),
            custom: false,
            movable: true,
            rooting: Rooting::None,
            provider: None,
        };
        let endpoint = Endpoint { address: client.connection().source(), ..Endpoint::default() };
        Self {
            client,
            endpoint,
            catalog: Catalog { kinds: vec![kind], broken: Vec::new() },
            providers: Providers::new(),
        }
    }

    /// Finds out what it serves.
    pub async fn explore(&mut self) -> Result<(), Error> {
        (self.catalog, self.providers) = try_join(Catalog::fetch(&self.client), providers::fetch(&self.client)).await?;
        Ok(())
    }

    /// What a create would store.
    pub async fn rehearse(&self, key: &Key, body: &Value) -> Result<Item, Error> {
        let kind = self.kind(key)?;
        let request = Request::post(kind.resource.path(Some(&key.namespace)), &storable(kind, body));
        self.write(kind, request.query("dryRun", "All").repeatable()).await
    }

    fn kind(&self, key: &Key) -> Result<&Kind, Error> {
        self.catalog
            .of(key)
            .ok_or_else(|| Error::Request(format!("the server has no kind {}.{}", key.kind, key.api_group)))
    }

    fn locate(&self, key: &Key) -> Result<(&Kind, String), Error> {
        self.kind(key).map(|kind| (kind, kind.resource.object_path(&key.namespace, &key.name)))
    }

    async fn write(&self, kind: &Kind, request: Request) -> Result<Item, Error> {
        self.item(kind, request.query("fieldManager", marks::FIELD_MANAGER)).await
    }

    async fn item(&self, kind: &Kind, request: Request) -> Result<Item, Error> {
        let body = self.client.send(request).await?;
        // serde's own words could quote a Secret.
        Item::parse(&String::from_utf8_lossy(&body), &kind.resource, kind.rooting)
            .map_err(|_| Error::Malformed(format!("it is no {}", kind.resource.kind)))
    }
}

/// The server would drop a status that is a subresource, after its webhooks had worked through it.
fn storable(kind: &Kind, body: &Value) -> Value {
    let mut body = body.clone();
    if let Some(fields) = body.as_object_mut().filter(|_| kind.resource.subresources.iter().any(|sub| sub == "status"))
    {
        fields.remove("status");
    }
    body
}

impl Store for Server {
    fn now(&self) -> Timestamp {
        self.client.now()
    }

    async fn look(&self, selection: &Selection, look: &Look) -> Result<Snapshot, Error> {
        look::take(self, selection, look).await
    }

    async fn get(&self, key: &Key) -> Result<Option<Item>, Error> {
        let (kind, path) = self.locate(key)?;
        match self.item(kind, Request::get(path)).await {
            Err(Error::Api { code: 404, .. }) => Ok(None),
            found => found.map(Some),
        }
    }

    async fn create(&self, key: &Key, body: &Value) -> Result<Item, Error> {
        let kind = self.kind(key)?;
        self.write(kind, Request::post(kind.resource.path(Some(&key.namespace)), &storable(kind, body))).await
    }

    async fn replace(&self, key: &Key, seen: &Version, body: &Value) -> Result<Item, Error> {
        let (kind, path) = self.locate(key)?;
        self.write(kind, Request::put(path, &seen.guard(&storable(kind, body)))).await
    }

    async fn patch(&self, key: &Key, seen: &Version, patch: &Value) -> Result<Item, Error> {
        let (kind, path) = self.locate(key)?;
        self.write(kind, Request::merge_patch(path, &seen.guard(patch))).await
    }

    async fn delete(&self, key: &Key, seen: &Version) -> Result<Option<Item>, Error> {
        let options = json!({
            "apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background",
            "preconditions": {"uid": seen.uid, "resourceVersion": seen.resource_version},
        });
        let (kind, path) = self.locate(key)?;
        let answer = self.client.send(Request::delete(path, &options)).await?;
        // For what is gone the answer is a Status, or the object as it last was.
        let item = Item::parse(&String::from_utf8_lossy(&answer), &kind.resource, kind.rooting);
        Ok(item.ok().filter(|item| !item.finalizers.is_empty()))
    }
}
