//! A live API server as a source. It only ever sends GET.

use std::{cell::RefCell, collections::HashMap, sync::Arc, time::Duration};

use jiff::Timestamp;
use kubectl_capi_shared::{
    capi::{cluster_of_kubeconfig, kubeconfig_secret},
    cli::ConnectionArgs,
    client::{self, Client},
    discovery::{Discovery, Resource},
    encoding::decode_base64,
    kubeconfig::{self, Kubeconfig},
    object::{Field, Kind, Object},
    redact::Secret,
    report::{self, GapCode},
};
use serde_json::Value;

use super::{
    ahead::Ahead,
    clock::ServerClock,
    interface::{EvidenceSource, Reach},
    requests::{Requests, not_an_object},
};
use crate::evidence::{Failure, Found, LogRead, Read, Unreached, admit, kinds, log::Log};
use crate::graph::workload::SYSTEM_NAMESPACE;

/// A workload cluster is often down, and must not hold up the answer.
pub const WORKLOAD_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Live {
    requests: Requests,
    /// From `--workload-context` or `--workload-kubeconfig`.
    workload: Option<ConnectionArgs>,
    request_timeout: Option<Duration>,
    /// Each object as JSON.
    reads_ahead: Ahead<Read, Result<Vec<String>, client::Error>>,
    logs_ahead: Ahead<LogRead, Result<Log, client::Error>>,
    clock: ServerClock,
    /// Kubeconfig Secrets as they were before redaction, by namespace and name.
    kubeconfigs: RefCell<HashMap<(String, String), Secret>>,
}

impl Live {
    pub fn new(client: Client, args: &ConnectionArgs, workload: Option<ConnectionArgs>) -> Self {
        Self {
            requests: Requests::new(client),
            workload,
            request_timeout: args.request_timeout,
            reads_ahead: Ahead::new(),
            logs_ahead: Ahead::new(),
            clock: ServerClock::default(),
            kubeconfigs: RefCell::default(),
        }
    }

    pub fn client(&self) -> &Client {
        &self.requests.client
    }

    fn take_in(&self, resource: &Resource, json: &str) -> serde_json::Result<Arc<Object>> {
        let mut value = admit::from_json(resource, json)?;
        admit::forget_dead_holder(&mut value);
        if Kind::new(&resource.group, &resource.kind) == kinds::SECRET {
            self.keep_kubeconfig(&value);
        }
        let object = admit::admit(value);
        self.clock.witness(&object);
        Ok(Arc::new(object))
    }

    fn keep_kubeconfig(&self, secret: &Value) {
        let secret = Field(secret);
        let name = secret.at("metadata.name").text();
        if cluster_of_kubeconfig(name).is_some()
            && let Some(value) = secret.at("data.value").str()
        {
            self.kubeconfigs.borrow_mut().insert(
                (secret.at("metadata.namespace").text().into(), name.into()),
                value.into(),
            );
        }
    }

    async fn read_at(
        &self,
        resource: &Resource,
        read: &Read,
    ) -> Result<Vec<Arc<Object>>, client::Error> {
        let take = |json: &str| self.take_in(resource, json);
        match self.reads_ahead.take(read).await {
            Some(early) => (early?.iter())
                .map(|json| take(json).map_err(not_an_object))
                .collect(),
            None => self.requests.objects(resource, read, take).await,
        }
    }

    async fn workload_client(
        &self,
        namespace: &str,
        cluster: &str,
    ) -> Result<Client, client::Error> {
        let timeout = self
            .request_timeout
            .filter(|timeout| !timeout.is_zero())
            .unwrap_or(WORKLOAD_TIMEOUT);
        if let Some(args) = &self.workload {
            // A credential plugin gets its usual time.
            let connection = args.connection()?;
            let credential = kubeconfig::Credential::obtain(&connection).await?;
            return Client::with_credential(
                kubeconfig::Connection {
                    timeout,
                    ..connection
                },
                &credential,
            );
        }
        let name = kubeconfig_secret(cluster);
        let bytes = self
            .kubeconfigs
            .borrow()
            .get(&(namespace.into(), name.clone()))
            .and_then(|text| decode_base64(text.expose()));
        let missing = || kubeconfig::Error::File {
            file: format!("from Secret {name}"),
            problem: "it has no key `value`".into(),
        };
        let config = Kubeconfig::parse(&bytes.ok_or_else(missing)?, None)?;
        Client::new(config.select_untrusted(&ConnectionArgs {
            request_timeout: Some(timeout),
            ..ConnectionArgs::default()
        })?)
        .await
    }
}

impl EvidenceSource for Live {
    fn origin(&self) -> report::Source {
        self.client().connection().source()
    }

    fn now(&self) -> Timestamp {
        self.clock.choose(Timestamp::now(), self.client().now())
    }

    async fn discover(&self) -> Result<(Discovery, bool), client::Error> {
        // Each poll of `--wait` starts here, and must not see what an earlier one guessed.
        self.reads_ahead.clear();
        self.logs_ahead.clear();
        let discovery = Discovery::fetch(self.client()).await?;
        if ServerClock::is_in_doubt(Timestamp::now(), self.client().now()) {
            // The control plane renews these every few seconds. Without them, older times serve.
            let leases = Read::within(kinds::LEASE, SYSTEM_NAMESPACE);
            self.read(kinds::built_in(kinds::LEASE).as_ref(), &leases)
                .await;
        }
        Ok((discovery, true))
    }

    async fn read(&self, resource: Option<&Resource>, read: &Read) -> Found {
        let Some(resource) = resource else {
            return Failure {
                code: GapCode::Failed,
                status: None,
                why: format!("the API group {} does not answer", read.group),
            }
            .into();
        };
        let mut answer = self.read_at(resource, read).await.map_err(Failure::from);
        // The stored version needs no conversion, and so outlives a dead webhook.
        for version in resource.versions.iter().skip(1) {
            if answer.as_ref().is_err_and(Failure::is_of_conversion) {
                answer = self
                    .read_at(
                        &Resource {
                            version: version.clone(),
                            ..resource.clone()
                        },
                        read,
                    )
                    .await
                    .or(answer);
            }
        }
        answer.map_or_else(Found::from, |objects| Found {
            objects,
            failure: None,
        })
    }

    async fn logs(&self, read: &LogRead, reach: Reach) -> Result<Log, Failure> {
        Ok(match self.logs_ahead.take(read).await {
            Some(early) => early?,
            None => self.requests.log(read, reach).await?,
        })
    }

    fn expect_read(&self, resource: Resource, read: Read) {
        let requests = self.requests.clone();
        self.reads_ahead.start(read.clone(), async move {
            let keep = |json: &str| Ok(json.to_owned());
            requests.objects(&resource, &read, keep).await
        });
    }

    fn expect_log(&self, read: LogRead) {
        let requests = self.requests.clone();
        (self.logs_ahead).start(read.clone(), async move {
            requests.log(&read, Reach::Usual).await
        });
    }

    fn needs_kubeconfig_secret(&self) -> bool {
        self.workload.is_none()
    }

    async fn probe(&self, namespace: &str, cluster: &str) -> Result<Self, Unreached> {
        let client = self.workload_client(namespace, cluster).await?;
        Ok(Self::new(client, &ConnectionArgs::default(), None))
    }
}
