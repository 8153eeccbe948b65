use kubectl_capi_shared::{
    lists::grouped,
    object::Object,
    report::{Risk, Seen},
    text::quote,
};

use super::Diagnosis;
use crate::{
    cause::{Cause, subject},
    kinds,
    model::{Case, controllers, graph::Node},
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

struct Held<'c, 'a> {
    node: &'c Node<'a>,
    object: &'a Object,
    finalizer: &'a str,
}

fn find(case: &Case) -> Vec<Cause> {
    let all = case.graph.frontier().filter_map(|node| held(case, node));
    grouped(all, |held| held.finalizer).iter().map(|group| cause(case, group)).collect()
}

fn held<'c, 'a>(case: &Case, node: &'c Node<'a>) -> Option<Held<'c, 'a>> {
    let object = node.object()?;
    let finalizer = object.meta.finalizers.first()?;
    let is_overdue = object.meta.deleted.is_some() && case.has_lingered(object.meta.deleted);
    let has_only_foreign = object.meta.finalizers.iter().all(|finalizer| is_foreign(finalizer, object));
    (is_overdue && has_only_foreign).then_some(Held { node, object, finalizer })
}

fn is_foreign(finalizer: &str, object: &Object) -> bool {
    let vendor = controllers::vendor(&object.kind);
    let is_providers =
        finalizer.contains(object.group()) || (object.group() != kinds::CLUSTER.0 && finalizer.contains(&vendor));
    !is_providers && !finalizer.contains(kinds::CLUSTER.0) && finalizer != "foregroundDeletion"
}

fn cause<'a>(case: &Case<'a>, group: &[Held<'_, 'a>]) -> Cause {
    let Held { node, object, finalizer } = group[0];
    let nodes: Vec<_> = group.iter().map(|held| held.node).collect();
    let who = subject(&node.reference, group.len(), "cannot be deleted", "cannot be deleted");
    let summary = format!("{who}: the finalizer {finalizer} is not Cluster API's, and its owner has not removed it");
    let advice = "Get its controller running. If that is gone for good, remove the finalizer; \
        whatever it was to clean up then leaks";
    // The test keeps the patch from removing another finalizer, should the list have changed.
    let patch = serde_json::json!([
        {"op": "test", "path": "/metadata/finalizers/0", "value": finalizer},
        {"op": "remove", "path": "/metadata/finalizers/0"},
    ]);
    let remove = case.kubectl_on("patch", &node.reference, &format!("--type json -p {}", quote(&patch.to_string())));
    Cause::error(node.reference.clone(), summary)
        .at(case, &nodes)
        .since(object.meta.deleted)
        .seen(Seen::Spec, format!("metadata.finalizers: {}", object.meta.finalizers.join(", ")))
        .run(Risk::Destructive, advice, remove)
}
