//! The GET requests behind each read of a live server.

use std::sync::Arc;

use kubectl_capi_shared::{
    client::{self, Client, Query, Request, escape},
    discovery::Resource,
    documents,
};
use serde_json::value::RawValue;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::interface::Reach;
use crate::evidence::{LogRead, Read, kinds, log::Log};

/// Over HTTP/1.1 each request in flight needs a connection, and a handshake costs more than waiting
/// for a free one. The first round opens this many, all at once.
const CONNECTIONS: usize = 14;
/// A failing controller tries again every 17 minutes at the slowest.
const LOG_SECONDS: &str = "2400";
const CRASH_LINES: &str = "100";

/// Clones share their connections.
#[derive(Clone)]
pub struct Requests {
    pub client: Client,
    connections: Arc<Semaphore>,
}

impl Requests {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            connections: Semaphore::new(CONNECTIONS).into(),
        }
    }

    async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        if self.client.is_multiplexed() {
            None
        } else {
            self.connections.acquire().await.ok()
        }
    }

    /// What `take` makes of each object's JSON.
    pub async fn objects<T>(
        &self,
        resource: &Resource,
        read: &Read,
        take: impl Fn(&str) -> serde_json::Result<T>,
    ) -> Result<Vec<T>, client::Error> {
        let _turn = self.turn().await;
        let (namespace, name) = (read.scope.namespace.as_deref(), read.scope.name.as_deref());
        if let Some(name) = name.filter(|_| namespace.is_some() || !resource.namespaced) {
            // Such a name cannot exist, and the server would call the request malformed.
            if name.contains(['/', '%']) || [".", "..", ""].contains(&name) {
                return Ok(Vec::new());
            }
            let namespace = namespace.unwrap_or_default();
            let raw: Option<Box<RawValue>> = self.client.get(resource, namespace, name).await?;
            let object = raw.map(|raw| take(raw.get())).transpose();
            return object.map(Vec::from_iter).map_err(not_an_object);
        }
        let by_name = name.map(|name| format!("metadata.name={name}"));
        let query = Query {
            namespace,
            labels: (read.scope.labels.as_ref()).map(|labels| labels.text.as_str()),
            fields: by_name.as_deref().or(read.scope.fields.as_deref()),
            metadata_only: read.kind() == kinds::CRD,
        };
        if query.metadata_only {
            // Only their labels matter, and the server would decode megabytes of schemas for them.
            self.client.list_cached(resource, query, take).await
        } else {
            self.client.list_with(resource, query, take).await
        }
    }

    pub async fn log(&self, read: &LogRead, reach: Reach) -> Result<Log, client::Error> {
        let (lines, bytes) = reach.size();
        let request = Request::get(format!(
            "/api/v1/namespaces/{}/pods/{}/log",
            escape(&read.namespace),
            escape(&read.pod)
        ))
        .query("container", &read.container)
        .query("timestamps", "true")
        .query("limitBytes", &bytes.to_string());
        let request = if read.previous {
            request
                .query("previous", "true")
                .query("tailLines", CRASH_LINES)
        } else {
            request
                .query("tailLines", &lines.to_string())
                .query("sinceSeconds", LOG_SECONDS)
        };
        let _turn = self.turn().await;
        let body = self.client.send(request).await?;
        let text: Arc<str> = documents::decode_lossy(&body).into();
        let is_cut = body.len() >= bytes || text.lines().count() >= lines;
        drop(body);
        let mut log = Log::parse(text);
        if is_cut {
            reach.mark_cut(&mut log);
        }
        Ok(log)
    }
}

pub fn not_an_object(_: serde_json::Error) -> client::Error {
    client::Error::Malformed("not an object".into())
}
