//! Gets and paged lists.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta;
use kube::core::params::ListParams;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::{Client, Error, Request, malformed};
use crate::base::resource::Resource;

const PAGE: u32 = 500;
/// Far more than etcd can hold. It ends a server that hands out tokens for ever.
const MOST_PAGES: usize = 10_000;
/// Unlike kube's header, this falls back to whole objects, for a server that cannot strip them.
const METADATA_ONLY: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// Which objects of a resource to list. The default is all, in all namespaces.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// One namespace. None means all.
    pub namespace: Option<&'a str>,
    /// A label selector.
    pub labels: Option<&'a str>,
    /// A field selector.
    pub fields: Option<&'a str>,
    /// Leaves out everything but `metadata`. CRDs are megabytes otherwise.
    pub metadata_only: bool,
}

impl<'a> Query<'a> {
    /// Every object in one namespace.
    pub fn in_namespace(namespace: &'a str) -> Self {
        Self {
            namespace: Some(namespace),
            ..Self::default()
        }
    }
}

#[derive(Deserialize)]
struct Page<'a> {
    metadata: ListMeta,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

impl Client {
    /// The object, or none if the server says that it does not exist.
    pub async fn get<T: DeserializeOwned>(
        &self,
        resource: &Resource,
        namespace: &str,
        name: &str,
    ) -> Result<Option<T>, Error> {
        match self
            .json(Request::get(resource.object_path(namespace, name)))
            .await
        {
            Err(Error::Api { code: 404, .. }) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Every page of a list. Items of built-in kinds come without `apiVersion` and `kind`.
    pub async fn list<T: DeserializeOwned>(
        &self,
        resource: &Resource,
        query: Query<'_>,
    ) -> Result<Vec<T>, Error> {
        self.list_with(resource, query, |json| serde_json::from_str(json))
            .await
    }

    /// The same, with each item's JSON passed to `read`, so that only what is kept takes memory.
    pub async fn list_with<T>(
        &self,
        resource: &Resource,
        query: Query<'_>,
        read: impl Fn(&str) -> serde_json::Result<T>,
    ) -> Result<Vec<T>, Error> {
        let params = ListParams::default().limit(PAGE);
        self.pages(resource, query, params, read).await
    }

    /// The same from the server's cache, which spares etcd, may lag behind it, and has one page.
    pub async fn list_cached<T>(
        &self,
        resource: &Resource,
        query: Query<'_>,
        read: impl Fn(&str) -> serde_json::Result<T>,
    ) -> Result<Vec<T>, Error> {
        let params = ListParams::default().match_any();
        self.pages(resource, query, params, read).await
    }

    async fn pages<T>(
        &self,
        resource: &Resource,
        query: Query<'_>,
        mut params: ListParams,
        read: impl Fn(&str) -> serde_json::Result<T>,
    ) -> Result<Vec<T>, Error> {
        params.label_selector = query.labels.map(str::to_owned);
        params.field_selector = query.fields.map(str::to_owned);
        let collection = kube::core::Request::new(resource.path(query.namespace));
        let mut items = Vec::new();
        let mut restarts = 0;
        for _ in 0..MOST_PAGES {
            let built = collection
                .list(&params)
                .map_err(|cause| Error::Request(cause.to_string()))?;
            let mut request = Request::get(built.uri().to_string());
            if query.metadata_only {
                request = request.accept(METADATA_ONLY);
            }
            let body = match self.send(request).await {
                // The token has expired. Going on from a newer one would mix two moments.
                Err(Error::Api { code: 410, .. })
                    if params.continue_token.is_some() && restarts < 2 =>
                {
                    items.clear();
                    params.continue_token = None;
                    restarts += 1;
                    continue;
                }
                answer => answer?,
            };
            let page: Page = serde_json::from_slice(&body).map_err(malformed)?;
            for item in page.items.into_iter().flatten() {
                items.push(read(item.get()).map_err(malformed)?);
            }
            match page.metadata.continue_.filter(|next| !next.is_empty()) {
                None => return Ok(items),
                next if next == params.continue_token => break,
                next => params.continue_token = next,
            }
        }
        Err(Error::Malformed("the list never ends".into()))
    }
}
