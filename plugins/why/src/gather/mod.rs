//! Gathering: all the I/O, through one collector for live servers and snapshots.
//!
//! The collector knows nothing of Cluster API. It asks [`wants`] what the evidence so far calls for, reads that
//! concurrently, and repeats until nothing new is called for.

pub mod admit;
mod live;
mod read;
mod store;
pub mod wants;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures_util::{
    StreamExt,
    future::{join, join_all},
    stream,
};
use jiff::Timestamp;
use kubectl_capi_shared::{
    client,
    discovery::{Discovery, Resource},
    net::Step,
    object::Object,
    report,
};
pub use live::Live;
pub use read::{Failure, Found, LogRead, Read, Scope, Unreached};
pub use store::{Lookup, Store, cluster_of};
use wants::Wants;

use crate::{
    kinds,
    model::{Case, Management, Settings, log::Log},
};

/// References are followed this far. Real chains take five rounds or so.
const MOST_ROUNDS: usize = 12;
const WORKLOADS_AT_ONCE: usize = 64;

/// One API server, live or recorded.
pub trait Source: Sized {
    fn origin(&self) -> report::Source;
    /// The clock that findings are judged at.
    fn now(&self) -> Timestamp;
    /// What is served, and whether that is all.
    async fn discover(&self) -> Result<(Discovery, bool), client::Error>;
    /// Lists or gets. `resource` is none for a kind that discovery does not know.
    async fn read(&self, resource: Option<&Resource>, read: &Read) -> Found;
    async fn logs(&self, read: &LogRead) -> Result<String, Failure>;
    fn needs_kubeconfig_secret(&self) -> bool;
    /// Opens a Cluster's workload cluster.
    async fn probe(&self, namespace: &str, cluster: &str) -> Result<Self, Unreached>;
}

/// One Cluster in question, and what came of reaching its workload cluster.
pub struct Subject {
    pub cluster: Arc<Object>,
    /// None until it has been tried.
    pub workload: Option<Result<Store, Unreached>>,
}

/// Discovers the server while the management plane's own objects are read.
pub async fn open(source: &impl Source, first: Wants) -> Result<Store, client::Error> {
    let mut store = Store::default();
    let (discovered, _) = join(source.discover(), fulfil(source, &mut store, first, false)).await;
    (store.discovery, store.discovery_is_whole) = discovered?;
    Ok(store)
}

/// Reads until `plan` calls for nothing new.
pub async fn settle(source: &impl Source, store: &mut Store, fleet: bool, plan: impl Fn(&Store) -> Wants) {
    for _ in 0..MOST_ROUNDS {
        let wants = plan(store);
        if !fulfil(source, store, wants, fleet).await {
            break;
        }
    }
}

/// Gathers the evidence about these Clusters.
pub async fn collect(
    source: &impl Source,
    store: &mut Store,
    clusters: Vec<Arc<Object>>,
    settings: &Settings,
) -> Vec<Subject> {
    let skipped = || settings.skip_workload.then_some(Err(Unreached::Skipped));
    let mut subjects: Vec<_> = clusters.into_iter().map(|cluster| Subject { cluster, workload: skipped() }).collect();
    let (fleet, now) = (subjects.len() > 1, source.now());
    let plan = |store: &Store, subjects: &[Subject]| {
        let management = Management::new(store, now);
        let mut wants = wants::plane(&management);
        for subject in subjects {
            wants.extend(wants::cluster(&Case::of(&management, subject, settings)));
        }
        wants
    };
    settle(source, store, fleet, |store| plan(store, &subjects)).await;
    if !settings.skip_workload {
        let visits = subjects.iter().map(|subject| visit(source, store, &subject.cluster));
        let workloads: Vec<_> = stream::iter(visits).buffered(WORKLOADS_AT_ONCE).collect().await;
        subjects.iter_mut().zip(workloads).for_each(|(subject, workload)| subject.workload = Some(workload));
        settle(source, store, fleet, |store| plan(store, &subjects)).await;
    }
    subjects
}

async fn visit(source: &impl Source, management: &Store, cluster: &Object) -> Result<Store, Unreached> {
    let secret = wants::kubeconfig_secret(cluster);
    if source.needs_kubeconfig_secret() {
        let unloadable = |message| Err(Unreached::Failed { step: Step::Load, message });
        match (
            management.outcome(&secret),
            management.lookup(kinds::SECRET, cluster.namespace(), &wants::kubeconfig_name(cluster)),
        ) {
            (Some(Err(failure)), _) => {
                return unloadable(format!("cannot read the kubeconfig Secret: {}", failure.gap("").why));
            }
            (_, Lookup::Absent) => return unloadable("there is no kubeconfig Secret".into()),
            _ => {}
        }
    }
    let workload = source.probe(cluster.namespace(), cluster.name()).await?;
    let mut store = open(&workload, wants::workload_sweep()).await.map_err(|error| live::unreached(&error))?;
    let leaving = wants::leaving(management, cluster);
    settle(&workload, &mut store, false, |store| wants::workload(store, &leaving, source.now())).await;
    Ok(store)
}

/// Makes the reads that have not been made. Returns whether there were any.
async fn fulfil(source: &impl Source, store: &mut Store, wants: Wants, fleet: bool) -> bool {
    let mut by_kind: BTreeMap<_, BTreeSet<Read>> = BTreeMap::new();
    for read in wants.reads.into_keys().filter(|read| store.outcome(read).is_none()) {
        by_kind.entry((read.group.clone(), read.kind.clone())).or_default().insert(read);
    }
    let reads: Vec<Read> =
        by_kind.into_values().flat_map(|reads| if fleet { widen(store, reads) } else { reads }).collect();
    let logs: Vec<LogRead> = wants.logs.into_iter().filter(|log| !store.logs.contains_key(log)).collect();
    let read = async |read: &Read| source.read(store.resource(read.kind()).as_ref(), read).await;
    let log = async |read: &LogRead| source.logs(read).await.map(|text| Log::parse(&text));
    let (found, texts) = join(join_all(reads.iter().map(read)), join_all(logs.iter().map(log))).await;
    let any = !reads.is_empty() || !logs.is_empty();
    reads.iter().zip(found).for_each(|(read, found)| store.record(read, found));
    store.logs.extend(logs.into_iter().zip(texts));
    any
}

/// For a fleet, several reads of one kind become one, unless that was already refused.
fn widen(store: &Store, reads: BTreeSet<Read>) -> BTreeSet<Read> {
    /// Below this many, single reads of a bulky kind cost less than all of it.
    const FEW: usize = 8;
    let Some(first) = reads.first() else { return reads };
    let bulky =
        [kinds::SECRET, kinds::CONFIG_MAP, kinds::POD, kinds::ENDPOINT_SLICE, kinds::LEASE].contains(&first.kind());
    let one_namespace =
        first.scope.namespace.as_deref().filter(|_| reads.iter().all(|r| r.scope.namespace == first.scope.namespace));
    let wide = Read::within(first.kind(), one_namespace.unwrap_or_default());
    if reads.len() > (if bulky { FEW } else { 1 }) && store.outcome(&wide).is_none() { [wide].into() } else { reads }
}
