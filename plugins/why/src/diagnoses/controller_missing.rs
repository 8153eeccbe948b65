use kubectl_capi_shared::{lists::grouped, report::Seen, text::near};

use super::{Diagnosis, common};
use crate::{
    cause::Cause,
    gather::Read,
    kinds,
    model::{Case, controllers, graph::Node, seconds_since},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "controller-missing",
    title: "No controller is installed for a kind",
    explanation: "\
        The cluster refers to a kind that this management cluster does not serve, or whose CRD is there without the
        provider's Deployment. Nothing will ever reconcile the object.

        A controller that runs outside the cluster cannot be seen from here. So where the CRD names no provider,
        this is reported only for an object that nothing has touched.",
    find,
};

/// A running controller takes up a new object within seconds.
const UNTOUCHED: i64 = 120;

const LIST_PROVIDERS: &str = "get deployments -A -l cluster.x-k8s.io/provider";

fn find(case: &Case) -> Vec<Cause> {
    let unserved = case.graph.nodes().filter(|node| is_unserved(case, node));
    let by_api_group = grouped(unserved, |node| node.reference.api_group.clone());
    let mut causes: Vec<_> = by_api_group.iter().map(|nodes| without_crd(case, nodes)).collect();
    if case.store.has_read(&Read::all(kinds::DEPLOYMENT)) {
        let orphans = case.graph.frontier().filter(|node| is_orphan(case, node));
        let by_provider =
            grouped(orphans, |node| controllers::provider_of(case.store, kinds::named_by(&node.reference)));
        causes.extend(by_provider.iter().map(|nodes| without_deployment(case, nodes)));
    }
    causes
}

fn is_unserved(case: &Case, node: &Node) -> bool {
    let is_dangling = node.lookup.is_absent() && node.via.is_some();
    let is_needed = !node.is_settled() || case.graph.parent(node).is_some_and(|parent| parent.state.is_pending());
    is_dangling && is_needed && case.store.lacks_kind(kinds::named_by(&node.reference))
}

fn without_crd<'a>(case: &Case<'a>, nodes: &[&Node<'a>]) -> Cause {
    let target = &nodes[0].reference;
    let (kind, group) = (&target.kind, &target.api_group);
    let served = case.store.discovery.resources.iter().filter(|resource| resource.group == *group);
    let similar = near(kind, served.map(|resource| resource.kind.as_str()));
    let hint = similar.first().map(|kind| format!(" (it has {kind})")).unwrap_or_default();
    let summary = format!("The provider of {kind} is not installed: this server has no such kind in {group}{hint}");
    let advice = "Install the provider with `clusterctl init`, or correct the reference. These are installed";
    Cause::error(target.clone(), summary)
        .at(case, nodes)
        .seen(Seen::Absence, format!("{target} does not exist, and neither does a CRD for it"))
        .look(advice, case.kubectl(LIST_PROVIDERS))
}

fn is_orphan<'a>(case: &Case<'a>, node: &Node<'a>) -> bool {
    let Some(object) = node.object() else { return false };
    let kind = kinds::named_by(&node.reference);
    let responsible = case.management.responsible(kind);
    let provider = controllers::provider_of(case.store, kind);
    let installed = || case.management.controllers.iter().filter_map(|controller| controller.provider());

    let is_installed = installed().any(|name| Some(name) == provider);
    let has_no_controller = responsible.controllers.is_empty() || (!responsible.is_known && provider.is_some());
    let is_external = object.meta.annotations.contains_key(super::managed_externally::ANNOTATION);
    if is_installed || !has_no_controller || is_external || !case.complaints(node).is_empty() {
        return false;
    }

    // Other providers' Deployments are labelled, so this one's would be too.
    let is_expected = provider.is_some() && installed().next().is_some();
    let is_untouched =
        object.conditions.is_empty() && object.meta.finalizers.is_empty() && !object.at("status").exists();
    let is_quiet = seconds_since(case.graph.last_moved(node), case.now) >= UNTOUCHED;
    is_expected || (is_untouched && is_quiet)
}

fn without_deployment<'a>(case: &Case<'a>, nodes: &[&Node<'a>]) -> Cause {
    let first = &nodes[0].reference;
    let kind = kinds::named_by(first);
    let provider = controllers::provider_of(case.store, kind);
    let summary = match provider {
        Some(provider) => format!(
            "Nothing reconciles {first}: the provider {provider} has its CRDs here, but its controller Deployment \
             does not exist"
        ),
        None => format!("Nothing has ever reconciled {first}, and no controller for its kind was found"),
    };
    let absence = match provider {
        Some(provider) => format!("no Deployment has the label cluster.x-k8s.io/provider={provider}"),
        None => "it has no status, finalizer or Event".into(),
    };
    let has_candidates = !case.management.responsible(kind).controllers.is_empty();
    Cause::error(first.clone(), summary)
        .at(case, nodes)
        .likely_if(provider.is_none() || has_candidates)
        .explaining(common::consequences(case, nodes))
        .since(nodes[0].object().and_then(|object| object.meta.deleted.or(object.meta.created)))
        .seen(Seen::Absence, absence)
        .look("Install the provider again. These are installed", case.kubectl(LIST_PROVIDERS))
}
