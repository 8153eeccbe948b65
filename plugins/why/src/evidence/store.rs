//! What has been read from one API server, and what those reads prove.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, OnceLock},
};

use kubectl_capi_shared::{
    discovery::{Discovery, Resource, plural_of},
    kubernetes::Event,
    object::{Kind, Object},
    redact::Echoes,
    report::GapCode,
};

use super::{
    kinds,
    log::Log,
    profiles::Profiles,
    read::{Failure, Found, LogRead, Read, Scope},
};

/// A read gives found, absent or gap. What was not read is never taken for absent.
#[derive(Clone, Copy, Debug)]
pub enum Lookup<'a> {
    Found(&'a Object),
    Absent,
    Gap,
}

impl<'a> Lookup<'a> {
    pub fn found(self) -> Option<&'a Object> {
        if let Self::Found(object) = self {
            Some(object)
        } else {
            None
        }
    }

    pub fn is_absent(self) -> bool {
        matches!(self, Self::Absent)
    }
}

#[derive(Debug, Default)]
struct KindStore {
    /// By namespace, then name.
    objects: BTreeMap<String, BTreeMap<String, Arc<Object>>>,
    reads: HashMap<Scope, Option<Failure>>,
}

/// Objects under a namespace and one more string.
type Index = HashMap<String, HashMap<String, Vec<Arc<Object>>>>;

#[derive(Debug, Default)]
pub struct Store {
    pub discovery: Discovery,
    /// False when discovery was made up from the objects at hand, so that a kind it lacks may still
    /// exist.
    pub discovery_is_whole: bool,
    pub profiles: Profiles,
    /// By kind, then group.
    kinds: BTreeMap<String, BTreeMap<String, KindStore>>,
    by_cluster: Index,
    /// Under the name of an owner, a consumer, or an Event's subject.
    by_parent: Index,
    pods_by_label: OnceLock<Index>,
    pub logs: BTreeMap<LogRead, Result<Log, Failure>>,
}

impl Store {
    fn of_kind(&self, kind: Kind) -> Option<&KindStore> {
        self.kinds.get(kind.name)?.get(kind.group)
    }

    fn of_kind_mut(&mut self, kind: Kind) -> &mut KindStore {
        self.kinds
            .entry(kind.name.into())
            .or_default()
            .entry(kind.group.into())
            .or_default()
    }

    pub fn resource(&self, kind: Kind) -> Option<Resource> {
        kinds::built_in(kind).or_else(|| self.discovery.find(kind.group, kind.name).cloned())
    }

    /// As the server has it, or else by the usual rule.
    pub fn plural(&self, kind: Kind) -> String {
        let served = self.resource(kind);
        served.map_or_else(|| plural_of(kind.name), |resource| resource.plural)
    }

    /// Whether the server is known not to have this kind at all.
    pub fn lacks_kind(&self, kind: Kind) -> bool {
        self.discovery_is_whole
            && self
                .of_kind(kind)
                .is_none_or(|stored| stored.objects.is_empty())
            && !self.discovery.is_broken(kind.group)
            && self.discovery.find(kind.group, kind.name).is_none()
            && kinds::built_in(kind).is_none()
    }

    /// Whether a read failed only because the server has no such kind, as a simulated cluster has
    /// no claims.
    pub fn is_unserved(&self, kind: Kind, failure: &Failure) -> bool {
        let is_listed = self.discovery.find(kind.group, kind.name).is_some()
            || self.discovery.is_broken(kind.group);
        self.discovery_is_whole && !is_listed && failure.code == GapCode::Failed
    }

    pub fn record(&mut self, read: &Read, found: Found) {
        self.of_kind_mut(read.kind())
            .reads
            .insert(read.scope.clone(), found.failure);
        found
            .objects
            .into_iter()
            .for_each(|object| self.insert(object));
    }

    /// Keeps the first copy of an object, so that one answer is judged on one view of it.
    pub fn insert(&mut self, object: Arc<Object>) {
        let names = self
            .of_kind_mut(object.group_kind())
            .objects
            .entry(object.namespace().into())
            .or_default();
        if names.contains_key(object.name()) {
            return;
        }
        names.insert(object.name().into(), object.clone());
        self.pods_by_label.take();
        let file = |index: &mut Index, key: &str| {
            index
                .entry(object.namespace().into())
                .or_default()
                .entry(key.into())
                .or_default()
                .push(object.clone());
        };
        if let Some(cluster) = self.profiles.cluster_of(&object) {
            file(&mut self.by_cluster, cluster);
        }
        let others = Event(&object)
            .subject_name()
            .or(object.at("spec.consumerRef.name").str());
        let mut parents: Vec<_> = object
            .meta
            .owners
            .iter()
            .map(|owner| owner.name.as_str())
            .chain(others)
            .collect();
        parents.sort_unstable();
        parents.dedup();
        parents
            .into_iter()
            .for_each(|parent| file(&mut self.by_parent, parent));
    }

    /// Takes removed values out of what echoes them.
    pub fn remove(&mut self, echoes: &Echoes) {
        for log in self.logs.values_mut().flatten() {
            log.remove(echoes);
        }
        let kinds = self.kinds.values_mut().flat_map(BTreeMap::values_mut);
        let namespaces = kinds.flat_map(|stored| stored.objects.values_mut());
        let mut cleaned = HashMap::new();
        for object in namespaces.flat_map(BTreeMap::values_mut) {
            if let Some(clean) = echoes.object(object).map(Arc::new) {
                cleaned.insert(Arc::as_ptr(object), clean.clone());
                *object = clean;
            }
        }
        let indexes = [&mut self.by_cluster, &mut self.by_parent].into_iter();
        let lists = indexes
            .flat_map(Index::values_mut)
            .flat_map(HashMap::values_mut);
        for object in lists.flatten() {
            if let Some(clean) = cleaned.get(&Arc::as_ptr(object)) {
                *object = clean.clone();
            }
        }
        self.pods_by_label.take();
    }

    /// The Pods of a namespace that have this label, sorted.
    pub fn pods_labelled(&self, namespace: &str, key: &str, value: &str) -> &[Arc<Object>] {
        let index = self.pods_by_label.get_or_init(|| {
            let mut index = Index::new();
            for pod in self.shared(kinds::POD, None) {
                let labels = index.entry(pod.namespace().into()).or_default();
                for (key, value) in &pod.meta.labels {
                    let pods = labels.entry(format!("{key}={value}")).or_default();
                    pods.push(pod.clone());
                }
            }
            index
        });
        let label = format!("{key}={value}");
        let found = index.get(namespace).and_then(|labels| labels.get(&label));
        found.map_or(&[], Vec::as_slice)
    }

    /// How a read went, or none if it has yet to be made.
    pub fn outcome(&self, read: &Read) -> Option<Result<(), &Failure>> {
        let Some(stored) = self.of_kind(read.kind()) else {
            return self.lacks_kind(read.kind()).then_some(Ok(()));
        };
        let namespace = read.scope.namespace.as_deref().unwrap_or_default();
        if read
            .scope
            .name
            .as_ref()
            .is_some_and(|name| self.get(read.kind(), namespace, name).is_some())
        {
            return Some(Ok(()));
        }
        let [own, wider @ ..] = read.scope.and_wider().map(|scope| stored.reads.get(&scope));
        if wider
            .iter()
            .chain([&own])
            .any(|outcome| matches!(outcome, Some(None)))
        {
            return Some(Ok(()));
        }
        // A narrower read may be allowed where a wider one was not.
        let is_final = |failure: &&Failure| {
            !matches!(failure.code, GapCode::Forbidden | GapCode::NotCollected)
        };
        own.and_then(Option::as_ref)
            .or_else(|| wider.into_iter().flatten().flatten().find(is_final))
            .map(Err)
    }

    pub fn has_read(&self, read: &Read) -> bool {
        self.outcome(read) == Some(Ok(()))
    }

    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Arc<Object>> {
        self.of_kind(kind)?.objects.get(namespace)?.get(name)
    }

    pub fn lookup(&self, kind: Kind, namespace: &str, name: &str) -> Lookup<'_> {
        match self.get(kind, namespace, name) {
            Some(object) => Lookup::Found(object),
            None if self.has_read(&Read::one(kind, namespace, name)) => Lookup::Absent,
            None => Lookup::Gap,
        }
    }

    /// The objects read so far, in one namespace or in all, sorted.
    pub fn shared<'s>(
        &'s self,
        kind: Kind,
        namespace: Option<&str>,
    ) -> impl Iterator<Item = &'s Arc<Object>> + use<'s> {
        let namespaces = self.of_kind(kind).map(|stored| &stored.objects);
        let (one, all) = match namespace {
            Some(namespace) => (
                namespaces.and_then(|namespaces| namespaces.get(namespace)),
                None,
            ),
            None => (None, namespaces),
        };
        one.into_iter()
            .chain(all.into_iter().flat_map(BTreeMap::values))
            .flat_map(BTreeMap::values)
    }

    pub fn all<'s>(&'s self, kind: Kind) -> impl Iterator<Item = &'s Object> + use<'s> {
        self.shared(kind, None).map(AsRef::as_ref)
    }

    pub fn within<'s>(
        &'s self,
        kind: Kind,
        namespace: &str,
    ) -> impl Iterator<Item = &'s Object> + use<'s> {
        self.shared(kind, Some(namespace)).map(AsRef::as_ref)
    }

    pub fn everything(&self) -> impl Iterator<Item = &Object> {
        let kinds = self.kinds.values().flat_map(BTreeMap::values);
        kinds
            .flat_map(|stored| stored.objects.values())
            .flat_map(BTreeMap::values)
            .map(AsRef::as_ref)
    }

    /// The objects that say that they belong to this Cluster, sorted.
    pub fn of_cluster(&self, namespace: &str, cluster: &str) -> Vec<&Object> {
        indexed(&self.by_cluster, namespace, cluster)
    }

    /// The objects that this one owns or uses up, sorted.
    pub fn children_of(&self, parent: &Object) -> Vec<&Object> {
        let mut children = indexed(&self.by_parent, parent.namespace(), parent.name());
        children.retain(|child| {
            child
                .meta
                .owners
                .iter()
                .any(|owner| owner.kind == parent.kind && owner.name == parent.name())
                || child.at("spec.consumerRef.kind").text() == parent.kind
        });
        children
    }

    /// The Events about this object, and not about an earlier one of its name.
    pub fn events_of(&self, subject: &Object) -> Vec<Event<'_>> {
        let namespace = if subject.namespace().is_empty() {
            "default"
        } else {
            subject.namespace()
        };
        let is_same = |uid: &str| uid == subject.meta.uid || subject.meta.uid.is_empty();
        let events = indexed(&self.by_parent, namespace, subject.name())
            .into_iter()
            .map(Event);
        events
            .filter(|event| {
                event.subject_kind() == subject.kind && event.subject_uid().is_none_or(is_same)
            })
            .collect()
    }

    /// The objects read so far that this read selects, sorted.
    pub fn matching<'s>(&'s self, read: &Read) -> Vec<&'s Arc<Object>> {
        match (read.scope.namespace.as_deref(), &read.scope.name) {
            (Some(namespace), Some(name)) => Vec::from_iter(self.get(read.kind(), namespace, name)),
            (namespace, _) => self
                .shared(read.kind(), namespace)
                .filter(|object| read.scope.selects(object))
                .collect(),
        }
    }
}

fn indexed<'a>(index: &'a Index, namespace: &str, key: &str) -> Vec<&'a Object> {
    let mut objects: Vec<&Object> = index
        .get(namespace)
        .and_then(|keys| keys.get(key))
        .into_iter()
        .flatten()
        .map(AsRef::as_ref)
        .collect();
    objects.sort_by_key(|object| (&object.kind, object.name()));
    objects
}
