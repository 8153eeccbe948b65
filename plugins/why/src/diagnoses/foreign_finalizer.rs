use kubectl_capi_shared::{
    object::Object,
    report::{Risk, Seen},
    text::quote,
};

use super::Diagnosis;
use crate::{
    cause::{Cause, grouped, subject},
    kinds,
    model::{Case, controllers},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "foreign-finalizer",
    title: "A deletion waits for a finalizer that is not Cluster API's",
    explanation: "\
        Cluster API and its providers have finished with the object, and another controller's finalizer keeps it.
        That controller is down, was uninstalled, or fails in its clean-up.

        Removing a finalizer skips that clean-up, so whatever its owner made for the object stays behind.",
    find,
};

fn is_foreign(finalizer: &str, object: &Object) -> bool {
    let vendor = controllers::vendor(&object.kind);
    let is_providers =
        finalizer.contains(object.group()) || (object.group() != kinds::CLUSTER.0 && finalizer.contains(&vendor));
    !is_providers && !finalizer.contains(kinds::CLUSTER.0) && finalizer != "foregroundDeletion"
}

fn find(case: &Case) -> Vec<Cause> {
    let held = case.graph.frontier().filter_map(|node| {
        let object =
            node.object().filter(|object| object.meta.deleted.is_some() && case.has_lingered(object.meta.deleted))?;
        let first = object
            .meta
            .finalizers
            .first()
            .filter(|_| object.meta.finalizers.iter().all(|finalizer| is_foreign(finalizer, object)))?;
        Some((node, object, first))
    });
    grouped(held, |(.., finalizer)| *finalizer).iter().map(|group| {
        let (node, object, finalizer) = group[0];
        let patch = serde_json::json!([{"op": "test", "path": "/metadata/finalizers/0", "value": finalizer}, {"op": "remove", "path": "/metadata/finalizers/0"}]).to_string();
        Cause::error(node.reference.clone(), format!("{}: the finalizer {finalizer} is not Cluster API's, and its owner has not removed it", subject(&node.reference, group.len(), "cannot be deleted", "cannot be deleted")))
            .at(case, &group.iter().map(|(node, ..)| *node).collect::<Vec<_>>())
            .since(object.meta.deleted)
            .seen(Seen::Spec, format!("metadata.finalizers: {}", object.meta.finalizers.join(", ")))
            .run(Risk::Destructive, "Get its controller running. If that is gone for good, remove the finalizer; whatever it was to clean up then leaks", case.kubectl_on("patch", &node.reference, &format!("--type json -p {}", quote(&patch))))
    }).collect()
}
