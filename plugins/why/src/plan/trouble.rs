//! The closer look at a cluster that is not settled: Events, logs, and what a provider's objects
//! own.

use std::collections::BTreeSet;

use kubectl_capi_shared::{
    capi::{Cluster, Machine},
    discovery::Resource,
    gitops::{self, Tool},
    object::{Kind, capi},
};

use crate::{
    case::{AwaitedAddon, Case},
    evidence::{LogRead, Priority, Read, ReadPlan, Store, Unreached, kinds, reads},
    graph::{Role, Vertex, controllers, names, references, workload},
    signals::{Words, logs},
};

/// How many kinds of other API groups are searched for a provider's children.
const MOST_FOREIGN_KINDS: usize = 24;
/// Words in the kinds that are searched first.
const LIKELY_CHILDREN: &[&str] = &[
    "machine", "server", "vm", "instance", "host", "claim", "image", "volume", "network", "pool",
    "balancer", "cluster",
];
/// API groups that most clusters have, and that no provider makes objects of.
const COMMON_GROUPS: &[&str] = &[
    "cert-manager.io",
    "argoproj.io",
    "coreos.com",
    "cilium.io",
    "projectcalico.org",
];

/// `plan` has the reads of the graph itself.
pub fn add(plan: &mut ReadPlan, case: &Case, cluster: Cluster) {
    // With old conditions, only the log says that the management cluster cannot connect either.
    let is_cut_off = match cluster.remote_probe() {
        Some(probe) => probe.is_false(),
        None => matches!(case.unreached, Some(Unreached::Failed { .. })),
    };
    if case.is_settled() && !is_cut_off {
        return;
    }
    // In a graph that is half read, the walk would stop too early and ask for the wrong logs.
    let is_graph_read = plan
        .reads
        .keys()
        .all(|read| case.store.outcome(read).is_some());
    plan.add(
        Priority::Wanted,
        Read::within(kinds::EVENT, cluster.namespace()),
    );
    plan.add_all(
        Priority::Optional,
        [kinds::CRD, kinds::POD].map(reads::of_providers),
    );
    if let Some(flux) =
        gitops::applier(&cluster.kind, &cluster.meta).filter(|applier| applier.tool == Tool::Flux)
    {
        plan.add(Priority::Optional, Read::of(&flux.object));
    }
    add_children(plan, case, cluster);

    let mut logged = kinds_with_logs(case, is_graph_read);
    if is_cut_off && cluster.is_control_plane_initialized() {
        logged.insert(kinds::CLUSTER);
    }
    if AwaitedAddon::uninstalled(case).next().is_some() {
        let bundles = case
            .store
            .profiles
            .addon_kinds(|addon| addon.installs_essentials);
        logged.extend(bundles.filter(|kind| case.store.profiles.applies_to(*kind, cluster)));
    }
    add_logs(plan, case, logged);
    add_longer_logs(plan, case);
}

/// On a busy controller, other objects' lines push out those about an object that says nothing.
fn add_longer_logs(plan: &mut ReadPlan, case: &Case) {
    let store = case.store;
    if store.logs.values().flatten().all(|log| log.cut.is_none()) {
        return;
    }
    let is_silent = |vertex: &&Vertex| {
        case.firing(vertex).is_none()
            && logs::about(case.management, &case.graph, vertex).is_empty()
    };
    for vertex in case.graph.frontier().filter(is_silent) {
        let moved = case.graph.last_moved(vertex);
        let lacks_it = |read: &LogRead| {
            let log = store.logs.get(read).and_then(|log| log.as_ref().ok());
            log.is_some_and(|log| log.is_cut_after(moved))
        };
        let responsible = case.management.responsible(vertex.kind()).controllers;
        let reads = (responsible.into_iter()).flat_map(|it| controllers::logs(store, it));
        plan.longer_logs.extend(reads.filter(lacks_it));
    }
}

/// The kinds whose controllers may have more to say.
fn kinds_with_logs<'c>(case: &'c Case, is_graph_read: bool) -> BTreeSet<Kind<'c>> {
    let mut kinds = BTreeSet::new();
    for vertex in case
        .graph
        .active()
        .filter(|vertex| vertex.object().is_some())
    {
        if case.graph.is_providers(vertex)
            || (is_graph_read && case.graph.is_frontier(vertex) && !has_node(vertex))
        {
            kinds.insert(vertex.kind());
            kinds.extend(case.graph.silent_children(vertex).map(Vertex::kind));
        }
    }
    kinds
}

/// Core's log is the largest, and says nothing of why a Node that has joined is unhealthy.
pub fn has_node(vertex: &Vertex) -> bool {
    let node = vertex.machine().and_then(Machine::node_name);
    node.is_some() && !vertex.is_deleting()
}

fn add_logs(plan: &mut ReadPlan, case: &Case, kinds: BTreeSet<Kind>) {
    let store = case.store;
    if !case.management.knows_providers() {
        return;
    }
    for controller in kinds
        .into_iter()
        .flat_map(|kind| case.management.responsible(kind).controllers)
    {
        let is_labelled = !workload::pods_of(store, controller.workload()).is_empty();
        if !is_labelled || !store.has_read(&reads::of_providers(kinds::POD)) {
            plan.add(Priority::Wanted, reads::pods_of(controller.workload()));
        }
        plan.logs.extend(controllers::logs(store, controller));
    }
}

/// Asks for what the providers' unfinished objects have made.
fn add_children(plan: &mut ReadPlan, case: &Case, cluster: Cluster) {
    for (vertex, object) in case.graph.with_role(Role::InfraMachine) {
        if !vertex.is_held && case.graph.is_of_unwell_machine(vertex) {
            plan.add_all(
                Priority::Optional,
                references::reads_by_profile(case.store, object),
            );
        }
    }
    let mut searched = BTreeSet::new();
    for vertex in case
        .graph
        .active()
        .filter(|vertex| case.graph.is_providers(vertex))
    {
        let Some(object) = vertex.object() else {
            continue;
        };
        plan.add_all(
            Priority::Optional,
            references::reads_by_profile(case.store, object),
        );
        if !matches!(
            vertex.role,
            Role::Bootstrap | Role::Addon | Role::Dependency
        ) && searched.insert(vertex.kind())
        {
            let kinds = possible_children(case.store, vertex.kind());
            plan.add_all(
                Priority::Optional,
                kinds
                    .into_iter()
                    .map(|kind| Read::within(kind, cluster.namespace())),
            );
        }
    }
}

/// Nothing says which kinds a provider's object owns, so the likely ones are listed.
pub fn possible_children<'s>(store: &'s Store, parent: Kind) -> Vec<Kind<'s>> {
    let kind_of = |resource: &'s Resource| Kind::new(&resource.group, &resource.kind);
    let is_candidate = |kind: &Kind| {
        let is_custom = kind.group.contains('.') && !kind.group.ends_with(".k8s.io");
        let is_common = COMMON_GROUPS
            .iter()
            .any(|group| kind.group.ends_with(group))
            || store.profiles.is_addon_group(kind.group);
        is_custom
            && !is_common
            && !kind.is_template()
            && !kind.name.ends_with("Identity")
            && kind.name != parent.name
    };
    let namespaced = store
        .discovery
        .resources
        .iter()
        .filter(|resource| resource.namespaced);
    let (mut own, mut foreign): (Vec<_>, Vec<_>) = namespaced
        .map(kind_of)
        .filter(is_candidate)
        .partition(|kind| capi::is_capi_group(kind.group));

    let vendor = names::vendor(parent.name);
    own.retain(|kind| {
        let has_role = ["Machine", "Cluster", "MachinePool", "ControlPlane"]
            .iter()
            .any(|end| kind.name.ends_with(end));
        let is_claim = *kind == kinds::ADDRESS_CLAIM && !parent.name.ends_with("Claim");
        is_claim || (kind.name.to_lowercase().starts_with(&vendor) && !has_role)
    });
    foreign.sort_by_cached_key(|kind| {
        let is_vendors = kind.group.contains(&vendor) || kind.group == parent.group;
        (!is_vendors, !Words::of(kind.name).has_any(LIKELY_CHILDREN))
    });
    own.extend(foreign.into_iter().take(MOST_FOREIGN_KINDS));
    own
}
