use kubectl_capi_shared::{
    object::Object,
    report::{ObjectRef, Place, Seen},
    text::{near, quote},
};

use super::Diagnosis;
use crate::{cause::Cause, kinds, model::Case};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "cluster-not-found",
    title: "There is no such Cluster",
    explanation: "\
        The API server says that no Cluster of this name exists. Near names, and the same name in other namespaces,
        are suggested. Check too that the context is the management cluster that you mean.

        If it should have been created, the refusal went to whoever applied it, and is stored nowhere. A Flux object
        that failed on this name is quoted.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let Some(missing) = case.missing.filter(|_| super::destination(case).is_none()) else { return Vec::new() };
    let object =
        ObjectRef::new(kinds::CLUSTER.0, kinds::CLUSTER.1, missing.namespace, missing.name).at(Place::Management);
    let place =
        if missing.namespace.is_empty() { "any namespace".into() } else { format!("namespace {}", missing.namespace) };
    let names = near(missing.name, case.store.all(kinds::CLUSTER).map(Object::name));
    let mut similar: Vec<_> = names
        .iter()
        .flat_map(|name| case.store.all(kinds::CLUSTER).filter(move |cluster| cluster.name() == *name))
        .collect();
    similar.truncate(3);
    let paths: Vec<_> = similar.iter().map(|cluster| cluster.reference().path()).collect();
    let hint = if paths.is_empty() { String::new() } else { format!(". Did you mean {}?", paths.join(" or ")) };
    let mut cause = Cause::error(object, format!("There is no Cluster {} in {place}{hint}", missing.name));
    let appliers = [kinds::KUSTOMIZATION, kinds::HELM_RELEASE].into_iter().flat_map(|kind| case.store.all(kind));
    for (applier, ready) in appliers.filter_map(|applier| Some((applier, applier.failing("Ready")?))) {
        if ready.message.contains(missing.name) || applier.name() == missing.name {
            cause = cause
                .seen(
                    Seen::Condition,
                    format!("{} {} is failing: {}", applier.kind, applier.reference().path(), ready.words()),
                )
                .look(
                    format!("Correct what {applier} could not apply, in Git"),
                    case.kubectl_on("describe", &applier.reference(), ""),
                );
        }
    }
    vec![match similar.first() {
        Some(first) => cause.look(
            "Ask about the nearest",
            case.capi(&format!("why {} -n {}", quote(first.name()), quote(first.namespace()))),
        ),
        None => cause.look("See which Clusters there are", case.kubectl("get clusters.cluster.x-k8s.io -A")),
    }]
}
