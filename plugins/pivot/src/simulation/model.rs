//! One management cluster in memory.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use jiff::Timestamp;
use kubectl_capi_shared::{
    client::Error,
    discovery::Resource,
    journal::{self, Selection, Side},
};
use serde_json::{Value, json};

use super::{
    Run, Weather,
    fleet::{self, Fleet, Objects, text},
};
use crate::{
    model::{Item, Key, Look, Rooting, Snapshot, kinds, marks},
    store::Store,
};

#[derive(Clone, Default)]
pub struct Model {
    objects: BTreeMap<Key, Rc<(Value, Item)>>,
    /// Gives out UIDs and versions.
    clock: u64,
    /// What the controllers destroyed in the cloud.
    pub teardowns: Vec<String>,
    /// The controller of this kind puts its finalizer back this often.
    pub stubborn: Option<(&'static str, usize)>,
    /// The controller of this kind does not report its pause.
    pub silent: Option<&'static str>,
}

fn api(code: u16) -> Error {
    Error::Api { code, reason: String::new(), message: code.to_string() }
}

fn key_of(object: &Value) -> Key {
    let kind = text(object, "/kind");
    Key::new(fleet::group(kind), kind, text(object, "/metadata/namespace"), text(object, "/metadata/name"))
}

fn label_of(kind: &str) -> &'static str {
    let custom = fleet::GROUPS.iter().find(|(_, _, kinds)| kinds.contains(&kind));
    custom.map_or(fleet::MOVABLE, |(_, label, _)| label)
}

impl Model {
    /// `first_uid` keeps the two sides' UIDs apart.
    pub fn new(fleet: &Fleet, first_uid: u64) -> Self {
        let mut model = Self { clock: first_uid, ..Self::default() };
        model.load(fleet);
        model
    }

    pub fn load(&mut self, fleet: &Fleet) {
        for object in &fleet.objects {
            let namespace =
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": object["metadata"]["namespace"]}});
            for mut object in
                [namespace, object.clone()].into_iter().filter(|object| !object["metadata"]["name"].is_null())
            {
                object["metadata"]["managedFields"] = json!([{"manager": "lab"}]);
                object["metadata"]["uid"] = json!(format!("uid-{}", self.clock));
                if !self.objects.contains_key(&key_of(&object)) {
                    self.store(object);
                }
            }
        }
        let made = self.objects();
        for mut object in fleet.objects.iter().map(|object| made[&fleet::id(object)].clone()) {
            assert!(fleet::resolve_owners(&mut object, &made));
            self.store(object);
        }
        self.reconcile();
    }

    pub fn item(&self, key: &Key) -> Option<&Item> {
        self.objects.get(key).map(|stored| &stored.1)
    }

    pub fn objects(&self) -> Objects {
        let stored = self.objects.values().filter(|stored| !stored.1.labels.contains_key(journal::LABEL));
        stored.map(|stored| (fleet::id(&stored.0), stored.0.clone())).collect()
    }

    /// A change by someone else, to the object `Kind a/name`. A null patch makes it vanish.
    pub fn edit(&mut self, kind: &str, name: &str, patch: Value) {
        let mut object = self.objects.remove(&Key::new(fleet::group(kind), kind, "a", name)).unwrap().0.clone();
        if !patch.is_null() {
            fleet::merge(&mut object, &patch);
            self.store(object);
        }
        self.reconcile();
    }

    /// The same for two models exactly when a pivot could not tell them apart.
    pub fn fingerprint(&self) -> String {
        let describe = |stored: &Rc<(Value, Item)>| {
            let item = &stored.1;
            let marks: Vec<_> = item.marks().map(|(name, _)| name).collect();
            let switches = (item.at("spec.paused").bool(), item.at("spec.suspend").bool(), item.has_our_manager());
            format!("{} {marks:?} {switches:?} {} {};", item.key, item.finalizers.len(), item.owners.len())
        };
        let journal = super::stored(self).map(|journal| (journal.phase, journal.leaving.count));
        format!("{journal:?} {}", self.objects.values().map(describe).collect::<String>())
    }

    pub fn look(&self, look: &Look) -> Snapshot {
        let custom = fleet::GROUPS.into_iter().filter(|(_, label, _)| !label.is_empty());
        let kinds = custom.chain([("", "", &["Secret", "ConfigMap"][..])]);
        let mut seen = Snapshot {
            movable: kinds
                .flat_map(|(group, _, kinds)| kinds.iter().map(move |kind| (group.into(), (*kind).into())))
                .collect(),
            provider_namespaces: ["provider".into()].into(),
            fresh: Some(look.clone()),
            ..Snapshot::default()
        };
        let items =
            self.objects.values().map(|stored| &stored.1).filter(|item| !item.labels.contains_key(journal::LABEL));
        for item in items.filter(|item| look.covers(&item.key.api_group, &item.key.kind)).cloned() {
            let is_foreign = label_of(&item.key.kind).is_empty() && !kinds::is_applier(&item.key);
            if is_foreign { seen.others.push(item) } else { seen.put(item) }
        }
        seen
    }

    fn store(&mut self, mut object: Value) -> Item {
        self.clock += 1;
        object["metadata"]["resourceVersion"] = json!(self.clock.to_string());
        let kind = text(&object, "/kind");
        let rooting = if label_of(kind) == fleet::HIERARCHY { Rooting::Hierarchy } else { Rooting::None };
        let item = Item::parse(&object.to_string(), &Resource::new(&fleet::api_version(kind), kind, "", true), rooting)
            .unwrap();
        self.objects.insert(item.key.clone(), Rc::new((object, item.clone())));
        if item.terminating && item.finalizers.is_empty() {
            self.objects.remove(&item.key);
        }
        item
    }

    fn guarded(&self, key: &Key, uid: &Value, version: &Value) -> Result<Value, Error> {
        let (object, item) = &**self.objects.get(key).ok_or(api(404))?;
        let holds = (uid.is_null() || *uid == item.uid) && (version.is_null() || *version == item.version);
        if holds { Ok(object.clone()) } else { Err(api(409)) }
    }

    fn delete(&mut self, mut object: Value) {
        object["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
        self.store(object);
    }

    /// The garbage collector and the controllers, which here act between any two writes.
    fn reconcile(&mut self) {
        let before = self.clock;
        for stored in self.objects.clone().into_values() {
            let (object, item) = &*stored;
            let exists = |uid: &String| self.objects.values().any(|other| other.1.uid == *uid);
            let kind = item.key.kind.as_str();
            if !item.terminating && !item.owners.is_empty() && !item.owners.iter().any(|owner| exists(&owner.uid)) {
                self.delete(object.clone());
                continue;
            }
            if !fleet::GUARDED.contains(&kind) {
                continue;
            }
            let cluster = Key::new(
                fleet::group("Cluster"),
                "Cluster",
                &item.key.namespace,
                item.cluster_name().unwrap_or_default(),
            );
            let paused = fleet::is_paused(object, self.objects.get(&cluster).map(|stored| &stored.0));
            let patch = match &mut self.stubborn {
                _ if item.terminating && !paused => {
                    self.teardowns.push(fleet::id(object));
                    json!({"metadata": {"finalizers": null}})
                }
                Some((stubborn, times @ 1..)) if *stubborn == kind && item.finalizers.is_empty() => {
                    *times -= 1;
                    json!({"metadata": {"finalizers": [fleet::FINALIZER]}})
                }
                _ if item.finalizers.is_empty() && !paused => json!({"metadata": {"finalizers": [fleet::FINALIZER]}}),
                _ if item.reports_paused != Some(paused) && self.silent != Some(kind) => {
                    let mut status = if paused { json!({}) } else { fleet::provisioned(kind, &item.key.name) };
                    status["conditions"] = json!([{"type": "Paused", "status": paused}]);
                    json!({"status": status})
                }
                _ => continue,
            };
            let mut object = object.clone();
            fleet::merge(&mut object, &patch);
            self.store(object);
        }
        if self.clock != before {
            self.reconcile();
        }
    }
}

/// The engine's way into one side.
pub struct Port<'a> {
    pub side: Side,
    pub run: &'a RefCell<Run>,
    pub weather: Weather,
    pub writes: &'a Cell<usize>,
    pub dice: &'a Cell<u64>,
}

impl Port<'_> {
    async fn write<T>(&self, apply: impl FnOnce(&mut Model) -> Result<T, Error>) -> Result<T, Error> {
        self.dice.set(self.dice.get().wrapping_mul(6_364_136_223_846_793_005));
        for _ in 0..self.dice.get() >> 61 {
            tokio::task::yield_now().await;
        }
        self.writes.set(self.writes.get() + 1);
        let (fails, cut) = (self.weather.failing == Some(self.writes.get()), Error::Cut("on purpose".into()));
        if fails && !self.weather.applied {
            return Err(cut);
        }
        let run = &mut *self.run.borrow_mut();
        let outcome = apply(&mut run.end[self.side]);
        run.end[self.side].reconcile();
        run.history.push(run.end.clone());
        if fails { Err(cut) } else { outcome }
    }
}

/// As on a real server, the writer owns whatever it sets.
fn claim(object: &mut Value) {
    let mut managers = object["metadata"]["managedFields"].as_array().cloned().unwrap_or_default();
    managers.retain(|entry| !entry["manager"].is_null() && entry["manager"] != marks::FIELD_MANAGER);
    managers.push(json!({"manager": marks::FIELD_MANAGER}));
    object["metadata"]["managedFields"] = json!(managers);
}

impl Store for Port<'_> {
    fn now(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH
    }

    async fn look(&self, _: &Selection, look: &Look) -> Result<Snapshot, Error> {
        Ok(self.run.borrow().end[self.side].look(look))
    }

    async fn get(&self, key: &Key) -> Result<Option<Item>, Error> {
        Ok(self.run.borrow().end[self.side].item(key).cloned())
    }

    async fn create(&self, key: &Key, body: &Value) -> Result<Item, Error> {
        self.write(|model| {
            let mut object = body.clone();
            fleet::merge(&mut object, &json!({"status": null, "metadata": {"uid": format!("uid-{}", model.clock)}}));
            claim(&mut object);
            if model.objects.contains_key(key) { Err(api(409)) } else { Ok(model.store(object)) }
        })
        .await
    }

    async fn replace(&self, key: &Key, body: &Value) -> Result<Item, Error> {
        self.write(|model| {
            let (old, mut object) =
                (model.guarded(key, &Value::Null, &body["metadata"]["resourceVersion"])?, body.clone());
            fleet::merge(&mut object, &json!({"status": null, "metadata": {"uid": old["metadata"]["uid"]}}));
            claim(&mut object);
            Ok(model.store(object))
        })
        .await
    }

    async fn patch(&self, key: &Key, patch: &Value) -> Result<Item, Error> {
        self.write(|model| {
            let mut object = model.guarded(key, &patch["metadata"]["uid"], &patch["metadata"]["resourceVersion"])?;
            fleet::merge(&mut object, patch);
            if object["metadata"]["ownerReferences"] == json!([]) {
                fleet::merge(&mut object, &json!({"metadata": {"ownerReferences": null}}));
            }
            if patch["metadata"]["managedFields"].is_null() || patch["spec"]["paused"].is_boolean() {
                claim(&mut object);
            }
            Ok(model.store(object))
        })
        .await
    }

    async fn delete(&self, key: &Key, uid: &str, version: Option<&str>) -> Result<(), Error> {
        self.write(|model| model.guarded(key, &json!(uid), &json!(version)).map(|object| model.delete(object))).await
    }
}
