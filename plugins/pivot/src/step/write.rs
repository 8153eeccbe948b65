//! The writes that the phases are made of.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kubectl_capi_shared::{journal::Side, object::capi};
use serde_json::{Value, json};

use crate::model::{Item, Key, kinds, marks};

#[derive(Clone, Debug)]
pub struct Write {
    pub side: Side,
    pub key: Key,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    Create(Value),
    Replace(Value),
    /// A JSON merge patch.
    Patch(Value),
    /// Delete it without its controller seeing that: `clear` first, unless `version` is known to have no finalizers.
    Remove {
        uid: String,
        version: Option<String>,
        clear: Value,
    },
}

impl Write {
    /// The patch fails on another object of the same name.
    pub fn patch(side: Side, item: &Item, mut patch: Value) -> Self {
        patch["metadata"]["uid"] = json!(item.uid);
        Self { side, key: item.key.clone(), action: Action::Patch(patch) }
    }

    pub fn pause(side: Side, item: &Item, pivot: &str) -> Self {
        let mut patch = json!({});
        if !item.has_pause_annotation() {
            patch["metadata"]["annotations"][capi::PAUSED_ANNOTATION] = json!(marks::pause(pivot));
        }
        if kinds::is_cluster(&item.key) {
            patch["spec"]["paused"] = json!(true);
        }
        Self::patch(side, item, patch)
    }

    /// Takes this pivot's marks off an object, and gives a copy its original's field managers.
    /// `paused` is what a Cluster's `spec.paused` goes back to. None if there is nothing to undo.
    pub fn unmark(side: Side, item: &Item, pivot: &str, paused: Option<Option<bool>>) -> Option<Self> {
        let mut patch = Value::Null;
        for (name, _) in item.marks().filter(|(_, by)| *by == pivot) {
            patch["metadata"]["annotations"][name] = Value::Null;
        }
        if let Some(stamp) = item.stamp(pivot) {
            patch["metadata"]["managedFields"] =
                managers(serde_json::from_str(&stamp.managed_fields).unwrap_or_default());
        }
        if let Some(before) = paused.filter(|before| *before != item.at("spec.paused").bool()) {
            patch["spec"]["paused"] = json!(before);
        }
        (!patch.is_null()).then(|| Self::patch(side, item, patch))
    }

    /// Gives up the fields that our writes came to own, if there are any.
    pub fn disclaim(side: Side, item: &Item) -> Option<Self> {
        item.has_our_manager().then(|| Self::replacing(side, item, "managedFields", managers(item.other_managers())))
    }

    pub fn set_owners(side: Side, item: &Item, owners: &[OwnerReference]) -> Self {
        Self::replacing(side, item, "ownerReferences", json!(owners))
    }

    /// Takes off the owners that `departs`, so that the garbage collector does not take the object with them.
    pub fn disown(side: Side, item: &Item, departs: impl Fn(&str) -> bool) -> Option<Self> {
        let staying: Vec<_> = item.owners.iter().filter(|owner| !departs(&owner.uid)).cloned().collect();
        (staying.len() < item.owners.len()).then(|| Self::set_owners(side, item, &staying))
    }

    /// A merge patch replaces a list whole, so it holds only for the version that the list was read from.
    fn replacing(side: Side, item: &Item, list: &str, value: Value) -> Self {
        Self::patch(side, item, json!({"metadata": {list: value, "resourceVersion": item.version}}))
    }

    pub fn remove(side: Side, item: &Item, pivot: &str) -> Self {
        let mut clear = json!({"metadata": {"uid": item.uid, "finalizers": null}});
        if !item.annotations.contains_key(marks::DELETE_FOR_MOVE) {
            clear["metadata"]["annotations"][marks::DELETE_FOR_MOVE] = json!(marks::pause(pivot));
        }
        // Only a provider's own kinds have webhooks that look for delete-for-move.
        let is_plain = item.key.api_group.is_empty() || item.key.api_group == capi::BOOTSTRAP;
        let version = (is_plain && item.finalizers.is_empty()).then(|| item.version.clone());
        Self { side, key: item.key.clone(), action: Action::Remove { uid: item.uid.clone(), version, clear } }
    }
}

/// The server takes an empty list to mean "leave them", and one empty entry to mean "none".
fn managers(entries: Vec<Value>) -> Value {
    if entries.is_empty() { json!([{}]) } else { json!(entries) }
}
