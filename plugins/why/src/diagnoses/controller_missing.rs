use kubectl_capi_shared::{report::Seen, text::near};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, grouped},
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

fn find(case: &Case) -> Vec<Cause> {
    let has_no_kind = |node: &&Node| {
        node.lookup.is_absent() && node.via.is_some() && case.store.lacks_kind(kinds::named_by(&node.reference))
    };
    let unserved: Vec<_> = case
        .graph
        .nodes()
        .filter(has_no_kind)
        .filter(|node| !node.is_settled() || case.graph.parent(node).is_some_and(|p| p.state.is_pending()))
        .collect();
    let mut causes: Vec<_> = grouped(unserved, |node| node.reference.api_group.clone())
        .iter()
        .map(|nodes| {
            let target = &nodes[0].reference;
            let known = case
                .store
                .discovery
                .resources
                .iter()
                .filter(|resource| resource.group == target.api_group)
                .map(|resource| resource.kind.as_str());
            let hint = near(&target.kind, known).first().map(|kind| format!(" (it has {kind})")).unwrap_or_default();
            Cause::error(
                target.clone(),
                format!(
                    "The provider of {} is not installed: this server has no such kind in {}{hint}",
                    target.kind, target.api_group
                ),
            )
            .at(case, nodes)
            .seen(Seen::Absence, format!("{} does not exist, and neither does a CRD for it", target))
            .look(
                "Install the provider with `clusterctl init`, or correct the reference. These are installed",
                case.kubectl("get deployments -A -l cluster.x-k8s.io/provider"),
            )
        })
        .collect();
    if case.store.has_read(&Read::all(kinds::DEPLOYMENT)) {
        let orphans: Vec<_> = case.graph.frontier().filter(|node| is_orphan(case, node)).collect();
        causes.extend(
            grouped(orphans, |node| controllers::provider_of(case.store, kinds::named_by(&node.reference)))
                .iter()
                .map(|nodes| without_deployment(case, nodes)),
        );
    }
    causes
}

fn is_orphan<'a>(case: &Case<'a>, node: &Node<'a>) -> bool {
    let (Some(object), kind) = (node.object(), kinds::named_by(&node.reference)) else { return false };
    let responsible = case.management.responsible(kind);
    let provider = controllers::provider_of(case.store, kind);
    let is_installed = provider.is_some() && case.management.controllers.iter().any(|c| c.provider() == provider);
    let is_unclaimed =
        !is_installed && (responsible.controllers.is_empty() || (!responsible.is_known && provider.is_some()));
    let is_untouched =
        object.conditions.is_empty() && object.meta.finalizers.is_empty() && !object.at("status").exists();
    // Other providers' Deployments are labelled, so this one's would be too.
    let is_expected = provider.is_some() && case.management.controllers.iter().any(|c| c.provider().is_some());
    let is_quiet = seconds_since(case.graph.last_moved(node), case.now) >= UNTOUCHED;
    is_unclaimed
        && case.complaints(node).is_empty()
        && !object.meta.annotations.contains_key(super::managed_externally::ANNOTATION)
        && (is_expected || (is_untouched && is_quiet))
}

fn without_deployment<'a>(case: &Case<'a>, nodes: &[&Node<'a>]) -> Cause {
    let first = &nodes[0].reference;
    let provider = controllers::provider_of(case.store, kinds::named_by(first));
    let summary = match provider {
        Some(provider) => format!(
            "Nothing reconciles {first}: the provider {provider} has its CRDs here, but its controller Deployment does not exist"
        ),
        None => format!("Nothing has ever reconciled {first}, and no controller for its kind was found"),
    };
    Cause::error(first.clone(), summary)
        .at(case, nodes)
        .likely_if(provider.is_none() || !case.management.responsible(kinds::named_by(first)).controllers.is_empty())
        .explaining(common::consequences(case, nodes))
        .since(nodes[0].object().and_then(|object| object.meta.deleted.or(object.meta.created)))
        .seen(
            Seen::Absence,
            provider.map_or("it has no status, finalizer or Event".into(), |provider| {
                format!("no Deployment has the label cluster.x-k8s.io/provider={provider}")
            }),
        )
        .look(
            "Install the provider again. These are installed",
            case.kubectl("get deployments -A -l cluster.x-k8s.io/provider"),
        )
}
