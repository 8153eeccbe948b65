//! What has been read from one API server, and what those reads prove.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use kubectl_capi_shared::{
    discovery::{Discovery, Resource},
    object::{Object, capi::CLUSTER_NAME_LABEL},
    report::GapCode,
};

use super::{Failure, Found, LogRead, Read, Scope};
use crate::{
    kinds::{self, Kind},
    model::log::Log,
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
        if let Self::Found(object) = self { Some(object) } else { None }
    }

    pub fn is_absent(self) -> bool {
        matches!(self, Self::Absent)
    }
}

#[derive(Debug, Default)]
struct Shelf {
    /// By namespace, then name.
    objects: BTreeMap<String, BTreeMap<String, Arc<Object>>>,
    reads: HashMap<Scope, Option<Failure>>,
}

/// Objects under a namespace and one more string.
type Index = HashMap<String, HashMap<String, Vec<Arc<Object>>>>;

#[derive(Debug, Default)]
pub struct Store {
    pub discovery: Discovery,
    /// False when discovery was made up from the objects at hand, so that a kind it lacks may still exist.
    pub discovery_is_whole: bool,
    /// By kind, then group.
    shelves: BTreeMap<String, BTreeMap<String, Shelf>>,
    by_cluster: Index,
    /// Under the name of an owner, a consumer, or an Event's subject.
    by_parent: Index,
    pub logs: BTreeMap<LogRead, Result<Log, Failure>>,
}

impl Store {
    fn shelf(&self, (group, kind): Kind) -> Option<&Shelf> {
        self.shelves.get(kind)?.get(group)
    }

    fn shelf_mut(&mut self, (group, kind): Kind) -> &mut Shelf {
        self.shelves.entry(kind.into()).or_default().entry(group.into()).or_default()
    }

    pub fn resource(&self, kind: Kind) -> Option<Resource> {
        kinds::built_in(kind).or_else(|| self.discovery.find(kind.0, kind.1).cloned())
    }

    /// Whether the server is known not to have this kind at all.
    pub fn lacks_kind(&self, kind: Kind) -> bool {
        self.discovery_is_whole
            && self.shelf(kind).is_none_or(|shelf| shelf.objects.is_empty())
            && !self.discovery.is_broken(kind.0)
            && self.discovery.find(kind.0, kind.1).is_none()
            && kinds::built_in(kind).is_none()
    }

    /// Whether a read failed only because the server has no such kind, as a simulated cluster has no claims.
    pub fn is_unserved(&self, (group, kind): Kind, failure: &Failure) -> bool {
        let is_listed = self.discovery.find(group, kind).is_some() || self.discovery.is_broken(group);
        self.discovery_is_whole && !is_listed && matches!(failure.status, Some(404 | 500))
    }

    pub fn record(&mut self, read: &Read, found: Found) {
        self.shelf_mut(read.kind()).reads.insert(read.scope.clone(), found.failure);
        found.objects.into_iter().for_each(|object| self.insert(object));
    }

    /// Keeps the first copy of an object, so that one answer is judged on one view of it.
    pub fn insert(&mut self, object: Arc<Object>) {
        let names = self.shelf_mut(kinds::of(&object)).objects.entry(object.namespace().into()).or_default();
        if names.contains_key(object.name()) {
            return;
        }
        names.insert(object.name().into(), object.clone());
        let file = |index: &mut Index, key: &str| {
            index.entry(object.namespace().into()).or_default().entry(key.into()).or_default().push(object.clone());
        };
        if let Some(cluster) = cluster_of(&object) {
            file(&mut self.by_cluster, cluster);
        }
        let others = object.first(&["involvedObject.name", "spec.consumerRef.name"]).str();
        let mut parents: Vec<_> = object.meta.owners.iter().map(|owner| owner.name.as_str()).chain(others).collect();
        parents.sort_unstable();
        parents.dedup();
        parents.into_iter().for_each(|parent| file(&mut self.by_parent, parent));
    }

    /// How a read went, or none if it has yet to be made.
    pub fn outcome(&self, read: &Read) -> Option<Result<(), &Failure>> {
        let Some(shelf) = self.shelf(read.kind()) else { return self.lacks_kind(read.kind()).then_some(Ok(())) };
        let namespace = read.scope.namespace.as_deref().unwrap_or_default();
        if read.scope.name.as_ref().is_some_and(|name| self.get(read.kind(), namespace, name).is_some()) {
            return Some(Ok(()));
        }
        let [own, wider @ ..] = read.scope.and_wider().map(|scope| shelf.reads.get(&scope));
        if wider.iter().chain([&own]).any(|outcome| matches!(outcome, Some(None))) {
            return Some(Ok(()));
        }
        // A narrower read may be allowed where a wider one was not.
        let is_final = |failure: &&Failure| !matches!(failure.code, GapCode::Forbidden | GapCode::NotCollected);
        own.and_then(Option::as_ref).or_else(|| wider.into_iter().flatten().flatten().find(is_final)).map(Err)
    }

    pub fn has_read(&self, read: &Read) -> bool {
        self.outcome(read) == Some(Ok(()))
    }

    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Arc<Object>> {
        self.shelf(kind)?.objects.get(namespace)?.get(name)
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
        let namespaces = self.shelf(kind).map(|shelf| &shelf.objects);
        let (one, all) = match namespace {
            Some(namespace) => (namespaces.and_then(|namespaces| namespaces.get(namespace)), None),
            None => (None, namespaces),
        };
        one.into_iter().chain(all.into_iter().flat_map(BTreeMap::values)).flat_map(BTreeMap::values)
    }

    pub fn all<'s>(&'s self, kind: Kind) -> impl Iterator<Item = &'s Object> + use<'s> {
        self.shared(kind, None).map(AsRef::as_ref)
    }

    pub fn within<'s>(&'s self, kind: Kind, namespace: &str) -> impl Iterator<Item = &'s Object> + use<'s> {
        self.shared(kind, Some(namespace)).map(AsRef::as_ref)
    }

    pub fn everything(&self) -> impl Iterator<Item = &Object> {
        let shelves = self.shelves.values().flat_map(BTreeMap::values);
        shelves.flat_map(|shelf| shelf.objects.values()).flat_map(BTreeMap::values).map(AsRef::as_ref)
    }

    /// The objects that say that they belong to this Cluster, sorted.
    pub fn of_cluster(&self, namespace: &str, cluster: &str) -> Vec<&Object> {
        indexed(&self.by_cluster, namespace, cluster)
    }

    /// The objects that this one owns or uses up, sorted.
    pub fn children_of(&self, parent: &Object) -> Vec<&Object> {
        let mut children = indexed(&self.by_parent, parent.namespace(), parent.name());
        children.retain(|child| {
            child.meta.owners.iter().any(|owner| owner.kind == parent.kind && owner.name == parent.name())
                || child.at("spec.consumerRef.kind").text() == parent.kind
        });
        children
    }

    /// The Events about this object, and not about an earlier one of its name.
    pub fn events_of(&self, subject: &Object) -> Vec<&Object> {
        let namespace = if subject.namespace().is_empty() { "default" } else { subject.namespace() };
        let mut events = indexed(&self.by_parent, namespace, subject.name());
        events.retain(|event| {
            let uid = event.at("involvedObject.uid").text();
            event.at("involvedObject.kind").text() == subject.kind
                && (uid == subject.meta.uid || uid.is_empty() || subject.meta.uid.is_empty())
        });
        events
    }
}

fn indexed<'a>(index: &'a Index, namespace: &str, key: &str) -> Vec<&'a Object> {
    let mut objects: Vec<&Object> =
        index.get(namespace).and_then(|keys| keys.get(key)).into_iter().flatten().map(AsRef::as_ref).collect();
    objects.sort_by_key(|object| (&object.kind, object.name()));
    objects
}

/// The Cluster that an object names as its own.
pub fn cluster_of(object: &Object) -> Option<&str> {
    let by_kubeconfig = || object.at("spec.kubeConfig.secretRef.name").str()?.strip_suffix("-kubeconfig");
    (object.meta.label(CLUSTER_NAME_LABEL))
        .or_else(|| object.first(&["spec.clusterName", "spec.clusterRef.name"]).str())
        .or_else(by_kubeconfig)
        .or_else(|| object.meta.annotation("tkg.tanzu.vmware.com/cluster-name"))
}
