//! The collector. It asks `plan` what the evidence so far calls for, reads that concurrently, and
//! repeats until nothing new is called for.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures_util::{
    StreamExt,
    future::{join, join_all, join3},
    stream,
};
use kubectl_capi_shared::{
    capi::Cluster,
    client,
    net::Step,
    object::{Object, ObjectRef},
};

use super::interface::{EvidenceSource, Reach};
use crate::{
    case::{Case, Settings, Subject},
    cause::WorkloadView,
    evidence::{Failure, LogRead, Profiles, Read, ReadPlan, Store, Unreached, kinds, reads},
    graph::Management,
    plan,
};

/// References are followed this far. Real chains take five rounds or so.
const MOST_ROUNDS: usize = 12;
const WORKLOADS_AT_ONCE: usize = 64;

/// Discovers the server while the first reads are made. Those of Cluster API's kinds are sent to a
/// guessed version, which saves a round trip, and are dropped if the server prefers another.
pub async fn open(
    source: &impl EvidenceSource,
    profiles: &Profiles,
    mut first: ReadPlan,
) -> Result<Store, client::Error> {
    let mut store = Store::default();
    store.profiles = profiles.clone();
    let not_built_in =
        (first.reads).extract_if(.., |read, _| kinds::built_in(read.kind()).is_none());
    let guesses: Vec<_> = not_built_in
        .filter_map(|(read, _)| Some((kinds::guessed(read.kind())?, read)))
        .collect();
    // The profiles are parsed while the other answers are still on their way.
    let discover = async {
        let (discovery, is_whole) = source.discover().await?;
        Ok::<_, client::Error>((profiles.on_server(&discovery), discovery, is_whole))
    };
    let (discovered, answers, _) = join3(
        discover,
        join_all((guesses.iter()).map(|(guess, read)| source.read(Some(guess), read))),
        make_reads(source, &mut store, first, false),
    )
    .await;
    (store.profiles, store.discovery, store.discovery_is_whole) = discovered?;
    for ((guess, read), found) in guesses.iter().zip(answers) {
        let served = store.resource(read.kind());
        let is_right = served.is_some_and(|served| served.path(None) == guess.path(None));
        // Only discovery knows the other versions, which may need no conversion.
        if is_right
            && !found
                .failure
                .as_ref()
                .is_some_and(Failure::is_of_conversion)
        {
            store.record(read, found);
        }
    }
    Ok(store)
}

/// Reads until `plan` calls for nothing new.
pub async fn settle(
    source: &impl EvidenceSource,
    store: &mut Store,
    fleet: bool,
    plan: impl Fn(&Store) -> ReadPlan,
) {
    for _ in 0..MOST_ROUNDS {
        let reads = plan(store);
        if !make_reads(source, store, reads, fleet).await {
            break;
        }
    }
}

/// Gathers the evidence about these Clusters.
pub async fn collect(
    source: &impl EvidenceSource,
    store: &mut Store,
    clusters: Vec<(Arc<Object>, Option<ObjectRef>)>,
    settings: &Settings,
) -> Vec<Subject> {
    let skipped = || settings.skip_workload.then_some(Err(Unreached::Skipped));
    let mut subjects: Vec<_> = clusters
        .into_iter()
        .map(|(cluster, focus)| Subject {
            cluster,
            focus,
            workload: skipped(),
        })
        .collect();
    let fleet = subjects.len() > 1;
    let now = source.now();
    let plan = |store: &Store, subjects: &[Subject]| {
        let management = Management::new(store, now);
        let mut reads = plan::management(&management);
        for subject in subjects {
            reads.extend(plan::case(&Case::of(&management, subject, settings)));
        }
        reads
    };
    settle(source, store, fleet, |store| plan(store, &subjects)).await;
    if settings.skip_workload {
        return subjects;
    }
    let workloads: Vec<_> = {
        let management = Management::new(store, now);
        let visits = subjects.iter().map(|subject| {
            // A plain run is spared the building of the graph.
            let more = match settings.preflight {
                Some(_) => plan::preflight::workload(&Case::of(&management, subject, settings)),
                None => ReadPlan::default(),
            };
            visit(source, &management, Cluster(&subject.cluster), more)
        });
        stream::iter(visits)
            .buffered(WORKLOADS_AT_ONCE)
            .collect()
            .await
    };
    for (subject, workload) in subjects.iter_mut().zip(workloads) {
        subject.workload = Some(workload);
    }
    settle(source, store, fleet, |store| plan(store, &subjects)).await;
    subjects
}

/// Reads a Cluster's workload cluster: the basics, and `more`.
async fn visit(
    source: &impl EvidenceSource,
    management: &Management<'_>,
    cluster: Cluster<'_>,
    more: ReadPlan,
) -> Result<Store, Unreached> {
    if source.needs_kubeconfig_secret() {
        check_kubeconfig_secret(management.store, cluster).map_err(|message| {
            Unreached::Failed {
                step: Step::Load,
                message,
                may_pass: false,
            }
        })?;
    }
    let workload = source.probe(cluster.namespace(), cluster.name()).await?;
    let mut first = plan::workload_sweep();
    first.extend(more.clone());
    let mut store = open(&workload, &management.store.profiles, first).await?;
    let deleting_nodes = &management.deleting_nodes(cluster);
    let plan = |store: &Store| {
        let mut reads = plan::workload(&WorkloadView {
            store,
            deleting_nodes,
            now: source.now(),
        });
        reads.extend(more.clone());
        reads
    };
    settle(&workload, &mut store, false, plan).await;
    Ok(store)
}

fn check_kubeconfig_secret(store: &Store, cluster: Cluster) -> Result<(), String> {
    if let Some(Err(failure)) = store.outcome(&reads::kubeconfig_secret(cluster)) {
        return Err(format!(
            "cannot read the kubeconfig Secret: {}",
            failure.reason()
        ));
    }
    if store
        .lookup(
            kinds::SECRET,
            cluster.namespace(),
            &cluster.kubeconfig_secret(),
        )
        .is_absent()
    {
        return Err("there is no kubeconfig Secret".into());
    }
    Ok(())
}

/// Makes the reads that have not been made. Returns whether there were any.
async fn make_reads(
    source: &impl EvidenceSource,
    store: &mut Store,
    plan: ReadPlan,
    fleet: bool,
) -> bool {
    let mut by_kind: BTreeMap<_, BTreeSet<Read>> = BTreeMap::new();
    for read in plan
        .reads
        .into_keys()
        .filter(|read| store.outcome(read).is_none())
    {
        by_kind
            .entry((read.group.clone(), read.kind.clone()))
            .or_default()
            .insert(read);
    }
    let reads: Vec<Read> = by_kind
        .into_values()
        .flat_map(|reads| if fleet { widen(store, reads) } else { reads })
        .collect();
    let new = plan
        .logs
        .into_iter()
        .filter(|log| !store.logs.contains_key(log));
    let has_more = |log: &LogRead| matches!(store.logs.get(log), Some(Ok(log)) if log.has_more);
    let longer = plan.longer_logs.into_iter().filter(has_more);
    let logs: Vec<_> = (new.map(|log| (log, Reach::Usual)))
        .chain(longer.map(|log| (log, Reach::Longer)))
        .collect();
    let any = !reads.is_empty() || !logs.is_empty();
    if any {
        let unread = (plan.likely_logs.into_iter()).filter(|log| !store.logs.contains_key(log));
        unread.for_each(|log| source.expect_log(log));
        // Logs take longest, and so get the first of the connections.
        tokio::task::yield_now().await;
        // A fleet's reads are widened, and so would not be the ones that were guessed.
        for read in plan.likely_reads.into_iter().filter(|_| !fleet) {
            let is_new = store.outcome(&read).is_none() && !reads.contains(&read);
            if let Some(resource) = store.resource(read.kind()).filter(|_| is_new) {
                source.expect_read(resource, read);
            }
        }
    }
    let read = async |read: &Read| {
        source
            .read(store.resource(read.kind()).as_ref(), read)
            .await
    };
    let log = async |(read, reach): &(LogRead, Reach)| source.logs(read, *reach).await;
    let (found, texts) = join(
        join_all(reads.iter().map(read)),
        join_all(logs.iter().map(log)),
    )
    .await;
    reads
        .iter()
        .zip(found)
        .for_each(|(read, found)| store.record(read, found));
    for ((read, _), answer) in logs.into_iter().zip(texts) {
        match (store.logs.get_mut(&read), answer) {
            // The shorter one is still evidence.
            (Some(Ok(log)), Err(failure)) => (log.cut, log.has_more) = (Some(failure), false),
            (_, answer) => drop(store.logs.insert(read, answer)),
        }
    }
    any
}

/// For a fleet, several reads of one kind become one, unless that was already refused.
fn widen(store: &Store, reads: BTreeSet<Read>) -> BTreeSet<Read> {
    /// Below this many, single reads of a bulky kind cost less than all of it.
    const FEW: usize = 8;
    let Some(first) = reads.first() else {
        return reads;
    };
    let is_bulky = [
        kinds::SECRET,
        kinds::CONFIG_MAP,
        kinds::POD,
        kinds::ENDPOINT_SLICE,
        kinds::LEASE,
    ]
    .contains(&first.kind());
    let is_one_namespace = reads
        .iter()
        .all(|read| read.scope.namespace == first.scope.namespace);
    let namespace = if is_one_namespace {
        first.scope.namespace.as_deref()
    } else {
        None
    };
    let wide = Read::within(first.kind(), namespace.unwrap_or_default());
    if reads.len() > (if is_bulky { FEW } else { 1 }) && store.outcome(&wide).is_none() {
        [wide].into()
    } else {
        reads
    }
}
