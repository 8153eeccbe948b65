use kubectl_capi_shared::{
    journal::Forward,
    report::{ObjectRef, Place, Seen, Source},
    text::quote,
};

use super::Diagnosis;
use crate::{cause::Cause, kinds, model::Case};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "cluster-moved",
    title: "The Cluster was moved to another management cluster",
    explanation: "\
        `kubectl capi pivot` leaves a forwarding record on the source. The Cluster is not lost: ask the management
        cluster that the finding names.

        If a script reports \"not found\" right after a pivot, its client is still bound to the source.",
    find,
};

fn forward(case: &Case) -> Option<Forward> {
    let missing = case.missing?;
    let is_it = |name: &str, namespace: &str| {
        name == missing.name && (missing.namespace.is_empty() || namespace == missing.namespace)
    };
    case.management.forwards().filter(|forward| is_it(&forward.name, &forward.namespace)).last()
}

/// Where a missing Cluster went, if it was moved.
pub fn destination(case: &Case) -> Option<Source> {
    forward(case).map(|forward| forward.to.address)
}

fn find(case: &Case) -> Vec<Cause> {
    let Some(forward) = forward(case) else { return Vec::new() };
    let object =
        ObjectRef::new(kinds::CLUSTER.0, kinds::CLUSTER.1, &forward.namespace, &forward.name).at(Place::Management);
    let to = &forward.to.address;
    let context = if to.context.is_empty() { String::new() } else { format!(" --context {}", quote(&to.context)) };
    let cause = Cause::error(object.clone(), format!("{object} was moved to {to}"))
        .since(Some(forward.at))
        .seen(Seen::Status, format!("the forwarding record of pivot {} at {:.0}", forward.pivot, forward.at))
        .look(
            "Ask there, with the kubeconfig that has that server",
            format!("kubectl capi why {} -n {}{context}", quote(&forward.name), quote(&forward.namespace)),
        )
        .look("See the state of pivots here", case.capi("pivot --status"));
    vec![cause]
}
