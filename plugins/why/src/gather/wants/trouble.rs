//! The closer look at a cluster that is not done: Events, logs, and what a provider's objects own.

use std::collections::BTreeSet;

use kubectl_capi_shared::{
    discovery::Resource,
    gitops::{self, Tool},
    object::{
        Object,
        capi::{self, PROVIDER_LABEL},
    },
};

use super::{Wants, Weight, definitions, kubeconfig_secret, pods_of};
use crate::{
    gather::{Read, Store, Unreached},
    kinds::{self, Kind},
    model::{
        Case,
        addons::{self, Essential},
        complaints, controllers,
        graph::Role,
        lack::Lack,
        nodes, pods, services, state,
        words::has_any,
    },
};

/// How many kinds of other API groups are searched for a provider's children.
const MOST_FOREIGN_KINDS: usize = 24;

/// `wants` has the reads of the graph itself.
pub fn add(wants: &mut Wants, case: &Case, cluster: &Object) {
    let store = case.store;
    // In a graph that is half read, the walk would stop too early and ask for the wrong logs.
    let is_graph_read = wants.reads.keys().all(|read| store.outcome(read).is_some());
    let provider_pods = Read::all(kinds::POD).labels(PROVIDER_LABEL.into());
    wants.add(Weight::Extra, Read::within(kinds::EVENT, cluster.namespace()));
    wants.extend(Wants::of(Weight::Quiet, [definitions(), provider_pods.clone()]));
    if let Some(flux) = gitops::applier(&cluster.kind, &cluster.meta).filter(|applier| applier.tool == Tool::Flux) {
        wants.add(Weight::Quiet, Read::one(kinds::named_by(&flux.object), &flux.object.namespace, &flux.object.name));
    }
    if cluster.at("spec.topology").exists() && !cluster.is_true("TopologyReconciled") {
        wants.add(Weight::Extra, Read::all(kinds::EXTENSION_CONFIG));
    }
    let mut reconciled = owners_and_frontier(wants, case, cluster, is_graph_read);
    let is_cut_off = match cluster.condition("RemoteConnectionProbe") {
        Some(probe) => probe.is_false(),
        None => matches!(case.unreached, Some(Unreached::Failed { .. })),
    };
    if is_cut_off && state::control_plane_is_initialized(cluster) {
        reconciled.insert(kinds::CLUSTER);
        wants.add(Weight::Quiet, kubeconfig_secret(cluster));
    }
    if Essential::ALL
        .into_iter()
        .filter_map(|essential| Lack::find(case, essential))
        .any(|lack| lack.may_be_uninstalled())
    {
        let deliverers = [kinds::CHART_PROXY, kinds::RESOURCE_SET, kinds::KUSTOMIZATION, kinds::HELM_RELEASE];
        wants.extend(Wants::of(Weight::Quiet, deliverers.map(Read::all)));
        reconciled.extend(cluster.meta.label(addons::TANZU_RELEASE_LABEL).map(|_| kinds::CLUSTER_BOOTSTRAP));
    }
    // Until the CRDs' labels are in, a kind's controller could only be guessed.
    if store.outcome(&definitions()).is_some() {
        for controller in reconciled.into_iter().flat_map(|kind| case.management.responsible(kind).controllers) {
            if !store.has_read(&provider_pods) || pods::pods_of(store, controller.deployment).is_empty() {
                wants.add(Weight::Extra, pods_of(controller.deployment));
            }
            wants.add(Weight::Quiet, Read::within(kinds::LEASE, controller.deployment.namespace()));
            wants.logs.extend(controller.logs(store));
        }
    }
    serving_certificates(wants, case);
}

/// Asks for what the providers' unfinished objects own. Returns the kinds whose controllers may have more to say.
fn owners_and_frontier<'c>(
    wants: &mut Wants,
    case: &'c Case,
    cluster: &Object,
    is_graph_read: bool,
) -> BTreeSet<Kind<'c>> {
    let mut reconciled = BTreeSet::new();
    for (node, object) in case.graph.active().filter_map(|node| Some((node, node.object()?))) {
        let kind = kinds::named_by(&node.reference);
        if complaints::is_own(&case.graph, node) {
            if reconciled.insert(kind) && !matches!(node.role, Role::Bootstrap | Role::Addon | Role::Need) {
                children(wants, case.store, kind, cluster);
            }
        // Core's log is the largest, and says nothing of why a Node that has joined is unwell.
        } else if is_graph_read
            && case.graph.is_frontier(node)
            && (nodes::name_of(object).is_none() || node.is_deleting())
        {
            reconciled.insert(kind);
        }
    }
    reconciled
}

/// The Secrets behind the webhooks that fail with a certificate error.
fn serving_certificates(wants: &mut Wants, case: &Case) {
    let complaints = case.graph.active().flat_map(|node| case.complaints(node));
    for complaint in complaints.filter(|complaint| complaint.text.contains("x509")) {
        let called = case.management.callees.iter().filter(|callee| callee.is_named_in(&complaint.text));
        for server in called.filter_map(|callee| Some(case.management.behind(callee.service?)?.deployment)) {
            let secrets =
                services::mounted_secrets(server).map(|name| Read::one(kinds::SECRET, server.namespace(), name));
            wants.extend(Wants::of(Weight::Quiet, secrets));
        }
    }
}

/// Nothing says which kinds a provider's object owns, so the likely ones are listed.
fn children(wants: &mut Wants, store: &Store, parent: Kind, cluster: &Object) {
    const HINTS: &[&str] = &[
        "machine", "server", "vm", "instance", "host", "claim", "image", "volume", "network", "pool", "balancer",
        "cluster",
    ];
    let vendor = controllers::vendor(parent.1);
    let is_candidate = |r: &&Resource| {
        let is_contract = ["Template", "Identity"].iter().any(|end| r.kind.ends_with(end)) || r.kind == parent.1;
        r.namespaced
            && !is_contract
            && r.group.contains('.')
            && !r.group.ends_with(".k8s.io")
            && !has_any(
                &r.group,
                &["fluxcd.io", "cert-manager.io", "argoproj.io", "carvel.dev", "coreos.com", "cilium.io", "calico"],
            )
    };
    let candidates = || store.discovery.resources.iter().filter(is_candidate);
    let is_sibling =
        |kind: &str| ["Machine", "Cluster", "MachinePool", "ControlPlane"].iter().any(|end| kind.ends_with(end));
    let own = candidates().filter(|r| {
        capi::is_capi_group(&r.group) && r.kind.to_lowercase().starts_with(&vendor) && !is_sibling(&r.kind)
    });
    let mut foreign: Vec<_> = candidates().filter(|r| !capi::is_capi_group(&r.group)).collect();
    foreign.sort_by_key(|r| (!r.group.contains(&vendor) && r.group != parent.0, !has_any(&r.kind, HINTS)));
    let claims =
        store.discovery.find(kinds::ADDRESS_CLAIM.0, kinds::ADDRESS_CLAIM.1).filter(|_| !parent.1.ends_with("Claim"));
    for resource in own.chain(claims).chain(foreign.into_iter().take(MOST_FOREIGN_KINDS)) {
        wants.add(Weight::Quiet, Read::within((&resource.group, &resource.kind), cluster.namespace()));
    }
}
