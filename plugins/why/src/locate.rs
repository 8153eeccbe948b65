//! From a question to the Clusters that it is about.

use std::sync::Arc;

use kubectl_capi_shared::{
    capi::Machine,
    client,
    clusters::{self, Found, Scope, Search},
    discovery::Resource,
    object::{Kind, Object, ObjectRef, Place},
    report::GapCode,
    text::some_of,
};

use crate::{
    evidence::{Failure, Priority, Read, ReadPlan, Store, kinds, reads},
    graph::{references, strays},
    plan,
    question::{Named, Question, Typed},
    source::{self, EvidenceSource},
};

/// Why there is no answer.
#[derive(Debug, thiserror::Error)]
pub enum NoAnswer {
    #[error(transparent)]
    Connection(#[from] client::Error),
    #[error(
        "Cluster API is not installed here. Pick the management cluster with --context, or ask \
         about this one with --here"
    )]
    NoClusterApi,
    #[error("cannot read Clusters: {}{hint}", .failure.reason())]
    Unreadable { failure: Failure, hint: String },
    #[error("{0}")]
    NoCluster(String),
    #[error("there are several Clusters; name one, or use -A: {}", listed(.0))]
    Several(Vec<Arc<Object>>),
    #[error("several namespaces have a Cluster of that name; pick one with -n: {}", listed(.0))]
    Ambiguous(Vec<Arc<Object>>),
    #[error("{0}")]
    NoObject(String),
}

fn listed(found: &[Arc<Object>]) -> String {
    some_of(found.iter().map(|cluster| clusters::path(cluster)), 40)
}

/// How far owners are followed from an object that does not name its Cluster.
const MOST_OWNERS: usize = 4;

#[derive(Default)]
pub struct Located {
    /// Each with the object of it that was asked about, if one was.
    pub clusters: Vec<(Arc<Object>, Option<ObjectRef>)>,
    /// Those that were asked for by name, and provably do not exist.
    pub missing: Vec<Search>,
    /// The reads that found them.
    pub reads: Vec<Read>,
}

pub async fn locate(
    source: &impl EvidenceSource,
    store: &mut Store,
    question: &Question,
) -> Result<Located, NoAnswer> {
    let mut located = Located::default();
    if let Question::Fleet {
        namespace,
        selector,
    } = question
    {
        let all = Read::within(kinds::CLUSTER, namespace);
        let read = selector.iter().cloned().fold(all, Read::labels);
        located.reads.push(read.clone());
        make(source, store, &located.reads).await;
        let found = store.matching(&read).into_iter();
        located.clusters = found.map(|cluster| (cluster.clone(), None)).collect();
        // Their labels are not known.
        if selector.is_none() {
            let unread = stand_ins(source, store, &located.reads).await.into_iter();
            let unread = unread.filter(|it| namespace.is_empty() || it.namespace() == namespace);
            located
                .clusters
                .extend(unread.map(|cluster| (cluster, None)));
        }
        if located.clusters.is_empty() {
            check_absence(store, &located.reads)?;
        }
    }
    let searches = || question.named().iter().map(|named| &named.search);
    let plan = |store: &Store| {
        let mut reads = ReadPlan::default();
        searches().for_each(|search| reads.extend(first_reads(store, search)));
        reads
    };
    source::settle(source, store, false, plan).await;
    for named in question.named() {
        locate_one(source, store, named, &mut located).await?;
    }
    Ok(located)
}

async fn make(source: &impl EvidenceSource, store: &mut Store, reads: &[Read]) {
    let plan = |_: &Store| ReadPlan::of(Priority::Required, reads.iter().cloned());
    source::settle(source, store, false, plan).await;
}

async fn locate_one(
    source: &impl EvidenceSource,
    store: &mut Store,
    named: &Named,
    located: &mut Located,
) -> Result<(), NoAnswer> {
    let (mut search, mut focus) = (named.search.clone(), None);
    if let Some(typed) = &named.or_object
        && select(store, &search)?.is_none()
        && let Some(resource) = type_of(store, typed)
    {
        let object = find_object(source, store, typed, &resource, &mut located.reads).await?;
        let cluster = cluster_of(source, store, object.clone()).await?;
        search = Named::cluster(object.namespace(), &cluster).search;
        focus = Some(object.reference().at(Place::Management));
        source::settle(source, store, false, |store| first_reads(store, &search)).await;
    }
    let reads = reads_in(kinds::CLUSTER, search.name.as_deref(), &search.scope);
    let found = match select(store, &search)? {
        Some(found) => Some(found),
        None => one_of(&search, stand_ins(source, store, &reads).await)?,
    };
    match found {
        Some(found)
            if located
                .clusters
                .iter()
                .any(|(known, _)| known.reference() == found.reference()) => {}
        Some(found) => located.clusters.push((found, focus)),
        None => {
            check_absence(store, &reads)?;
            if search.name.is_none() {
                let place = place(&search.scope);
                return Err(NoAnswer::NoCluster(format!(
                    "there is no Cluster in {place}"
                )));
            }
            located.missing.push(search);
        }
    }
    located.reads.extend(reads);
    Ok(())
}

fn place(scope: &Scope) -> String {
    let namespace = scope.only();
    namespace.map_or("any namespace".into(), |only| format!("namespace {only}"))
}

fn reads_in(kind: Kind, name: Option<&str>, scope: &Scope) -> Vec<Read> {
    let read = |namespace: Option<&str>| match name {
        Some(name) => Read::one(kind, namespace.unwrap_or_default(), name),
        None => Read::within(kind, namespace.unwrap_or_default()),
    };
    scope.places().into_iter().map(read).collect()
}

/// What can be asked for before anything is known of the server.
pub fn opening_reads(question: &Question) -> ReadPlan {
    // With their Pods' names at hand, controllers' logs can be asked for a round sooner.
    let mut reads = ReadPlan::of(Priority::Optional, [reads::of_providers(kinds::POD)]);
    if let Question::Fleet {
        namespace,
        selector: None,
    } = question
    {
        let members = plan::members(namespace, "").reads.into_keys();
        let whole = members.map(|read| Read::within(read.kind(), namespace));
        reads.add_all(
            Priority::Optional,
            whole.chain([Read::within(kinds::CLUSTER, namespace)]),
        );
    }
    for named in question.named() {
        reads.extend(first_reads(&Store::default(), &named.search));
    }
    reads
}

fn first_reads(store: &Store, search: &Search) -> ReadPlan {
    let reads = reads_in(kinds::CLUSTER, search.name.as_deref(), &search.scope);
    let mut reads = ReadPlan::of(Priority::Required, reads);
    // Once the Cluster is here, these go with the reads of its graph.
    if let Some((name, namespace)) = search.name.as_ref().zip(search.scope.only())
        && store.get(kinds::CLUSTER, namespace, name).is_none()
    {
        reads.extend(plan::by_name(store, namespace, name));
    }
    reads
}

fn select(store: &Store, search: &Search) -> Result<Option<Arc<Object>>, NoAnswer> {
    one_of(search, store.shared(kinds::CLUSTER, None).cloned())
}

/// For the Clusters of which an input has only parts, if these reads of Clusters fell short.
async fn stand_ins(
    source: &impl EvidenceSource,
    store: &mut Store,
    reads: &[Read],
) -> Vec<Arc<Object>> {
    if !reads.iter().any(|read| strays::is_left_out(store, read)) {
        return Vec::new();
    }
    let all = strays::reads(store, "").chain([Read::all(kinds::CLUSTER)]);
    let all: Vec<_> = all.collect();
    make(source, store, &all).await;
    let unread = strays::unread_clusters(store).into_iter();
    unread
        .filter(|(namespace, name)| !store.lookup(kinds::CLUSTER, namespace, name).is_absent())
        .map(|(namespace, name)| strays::stand_in(store, namespace, name).into())
        .collect()
}

fn one_of(
    search: &Search,
    clusters: impl IntoIterator<Item = Arc<Object>>,
) -> Result<Option<Arc<Object>>, NoAnswer> {
    match search.select(clusters) {
        Found::One(cluster) => Ok(Some(cluster)),
        Found::Several(all) if search.name.is_some() => Err(NoAnswer::Ambiguous(all)),
        Found::Several(all) => Err(NoAnswer::Several(all)),
        Found::Absent(_) => Ok(None),
    }
}

/// Of several kinds with one name, Cluster API's own is meant. A dump has no discovery to give the
/// short names.
fn type_of(store: &Store, typed: &Typed) -> Option<Resource> {
    let usual = match typed.kind.to_lowercase().as_str() {
        "node" | "nodes" | "no" => Some(kinds::NODE),
        "md" => Some(kinds::MACHINE_DEPLOYMENT),
        "ms" => Some(kinds::MACHINE_SET),
        "mp" => Some(kinds::MACHINE_POOL),
        "kcp" => Some(kinds::KUBEADM_CONTROL_PLANE),
        _ => None,
    };
    let served = store.discovery.resolve(&typed.kind).into_iter();
    let nearest = served.min_by_key(|resource| resource.group != kinds::CLUSTER.group);
    usual
        .and_then(|kind| store.resource(kind))
        .or(nearest.cloned())
}

/// A Node is in a workload cluster, so its Machine is found instead.
async fn find_object(
    source: &impl EvidenceSource,
    store: &mut Store,
    typed: &Typed,
    resource: &Resource,
    made: &mut Vec<Read>,
) -> Result<Arc<Object>, NoAnswer> {
    let (kind, name) = (Kind::new(&resource.group, &resource.kind), &typed.name);
    let is_node = kind == kinds::NODE;
    let (reads, what) = if is_node {
        let mut reads = reads_in(kinds::MACHINE, None, &typed.scope);
        reads.extend(reads_in(kinds::MACHINE_POOL, None, &typed.scope));
        (reads, format!("Machine with the Node {name}"))
    } else {
        let reads = reads_in(kind, Some(name), &typed.scope);
        (reads, format!("{} {name}", kind.name))
    };
    make(source, store, &reads).await;
    let has_node = |object: &Object| {
        let mut of_pool = object.at("status.nodeRefs").items();
        Machine(object).node_name() == Some(name)
            || of_pool.any(|node| node.key("name").text() == name)
    };
    for read in &reads {
        let mut found = store.matching(read);
        found.retain(|object| !is_node || has_node(object));
        match found[..] {
            [] => {}
            [only] => {
                made.push(Read::of(&only.reference()));
                return Ok(only.clone());
            }
            _ => {
                let paths = some_of(found.iter().map(|object| object.reference().path()), 6);
                let words = format!("there is more than one {what}; name one of {paths}");
                return Err(NoAnswer::NoObject(words));
            }
        }
    }
    let failed = |read: &Read| {
        let failure = store.outcome(read)?.err()?;
        (!store.is_unserved(read.kind(), failure)).then_some(failure)
    };
    Err(NoAnswer::NoObject(match reads.iter().find_map(failed) {
        Some(failure) => format!("cannot look for the {what}: {}", failure.reason()),
        None => format!("there is no {what} in {}", place(&typed.scope)),
    }))
}

/// The name of the Cluster that an object or one of its owners belongs to.
async fn cluster_of(
    source: &impl EvidenceSource,
    store: &mut Store,
    asked: Arc<Object>,
) -> Result<String, NoAnswer> {
    let mut object = asked.clone();
    for _ in 0..MOST_OWNERS {
        let owners = &object.meta.owners;
        let owning = owners
            .iter()
            .find(|owner| owner.kind == kinds::CLUSTER.name);
        let named = store.profiles.cluster_of(&object);
        if let Some(name) = named.or(owning.map(|owner| owner.name.as_str())) {
            return Ok(name.into());
        }
        let consumer = references::in_fields(store, &object, &["spec.consumerRef"]);
        let owner = owners.first().map(|owner| {
            let kind = Kind::new(owner.group(), &owner.kind);
            ObjectRef::of(kind, object.namespace(), &owner.name)
        });
        let Some(above) = consumer.map(|link| link.target).or(owner) else {
            break;
        };
        make(source, store, &[Read::of(&above)]).await;
        match store.get(above.group_kind(), &above.namespace, &above.name) {
            Some(found) => object = found.clone(),
            None => break,
        }
    }
    // What would name its Cluster may only have been left out.
    if !store.discovery_is_whole && strays::may_be_judged(&object) {
        return Ok(object.name().into());
    }
    Err(NoAnswer::NoObject(format!(
        "{asked} belongs to no Cluster: neither a label nor an owner names one"
    )))
}

/// Fails unless the reads prove that no Cluster matches.
fn check_absence(store: &Store, reads: &[Read]) -> Result<(), NoAnswer> {
    if let Some((read, failure)) = reads
        .iter()
        .find_map(|read| Some((read, store.outcome(read)?.err()?)))
    {
        let hint = match failure.code {
            GapCode::NotCollected => return Err(not_in_input(store, read)),
            GapCode::Forbidden if read.scope.namespace.is_none() && reads.len() > 1 => {
                ". Name the namespace with -n"
            }
            _ => "",
        };
        return Err(NoAnswer::Unreadable {
            failure: failure.clone(),
            hint: hint.into(),
        });
    }
    Ok(())
}

fn not_in_input(store: &Store, read: &Read) -> NoAnswer {
    let named = match &read.scope.name {
        Some(name) if store.resource(kinds::CLUSTER).is_some() => format!(" named {name}"),
        _ => String::new(),
    };
    NoAnswer::NoCluster(format!(
        "the input has no Cluster{named}, and is not complete enough to say that none exists"
    ))
}
