//! What the evidence so far calls for. Pure: the collector makes these reads, and those that fail are the gaps.
//!
//! A healthy cluster costs only its graph and the sweep. Events, logs and Secrets are read where there is trouble.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use kubectl_capi_shared::{
    gitops,
    object::{
        Object,
        capi::{self, CLUSTER_NAME_LABEL, PROVIDER_LABEL},
    },
};

use super::{LogRead, Lookup, Read, Store, Unreached};
use crate::{
    kinds::{self, Kind},
    model::{
        Case, Management,
        addons::{self, Essential},
        controllers::{self, Controller},
        graph::{Node, Role},
        lack::Lack,
        management::RBAC_KINDS,
        pods, selector, services,
        words::has_any,
        workload as apps,
    },
};

/// How many kinds of other API groups are searched for a provider's children.
const MOST_FOREIGN_KINDS: usize = 24;
/// How many of a workload cluster's namespaces have their Pods read.
const MOST_NAMESPACES: usize = 16;

/// What it means when a read fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// A guess that is not worth a word.
    Quiet,
    /// A gap; the verdict rests on the rest.
    Extra,
    /// Without it, the cluster cannot be called healthy.
    Vital,
}

#[derive(Debug, Default)]
pub struct Wants {
    pub reads: BTreeMap<Read, Weight>,
    pub logs: BTreeSet<LogRead>,
}

impl Wants {
    pub fn add(&mut self, weight: Weight, read: Read) {
        let known = self.reads.entry(read).or_insert(weight);
        *known = weight.max(*known);
    }

    pub fn extend(&mut self, other: Self) {
        other.reads.into_iter().for_each(|(read, weight)| self.add(weight, read));
        self.logs.extend(other.logs);
    }

    pub fn of(weight: Weight, reads: impl IntoIterator<Item = Read>) -> Self {
        Self { reads: reads.into_iter().map(|read| (read, weight)).collect(), logs: BTreeSet::new() }
    }
}

pub fn members(kind: Kind, cluster: &Object) -> Read {
    let all = Read::within(kind, cluster.namespace());
    // A longer name is no label value, and the server would refuse the query.
    if cluster.name().len() > 63 { all } else { all.labels(format!("{CLUSTER_NAME_LABEL}={}", cluster.name())) }
}

pub fn binding(cluster: &Object) -> Read {
    Read::one(kinds::RESOURCE_SET_BINDING, cluster.namespace(), cluster.name())
}

pub fn kubeconfig_name(cluster: &Object) -> String {
    format!("{}-kubeconfig", cluster.name())
}

pub fn kubeconfig_secret(cluster: &Object) -> Read {
    Read::one(kinds::SECRET, cluster.namespace(), &kubeconfig_name(cluster))
}

pub fn definitions() -> Read {
    Read::all(kinds::CRD).labels(PROVIDER_LABEL.into())
}

pub fn pods_of(app: &Object) -> Read {
    Read::within(kinds::POD, app.namespace()).labels(selector::to_text(app.at("spec.selector")))
}

/// The management plane's own objects, which can be read before discovery.
pub fn sweep() -> Wants {
    Wants::of(
        Weight::Extra,
        [kinds::DEPLOYMENT, kinds::API_SERVICE, kinds::VALIDATING_WEBHOOKS, kinds::MUTATING_WEBHOOKS].map(Read::all),
    )
}

/// The sweep, and a closer look at what it found broken.
pub fn plane(management: &Management) -> Wants {
    let (mut wants, store) = (sweep(), management.store);
    wants.extend(Wants::of(Weight::Extra, management.endpoints.clone()));
    for controller in management.controllers.iter().filter(|controller| controller.is_down()) {
        wants.add(Weight::Extra, pods_of(controller.deployment));
        wants.add(Weight::Quiet, Read::within(kinds::EVENT, controller.deployment.namespace()));
        wants.logs.extend(
            pods::trouble(store, controller.deployment, management.now, |_| true)
                .and_then(|trouble| trouble.crash_log()),
        );
    }
    let injected = management
        .callees
        .iter()
        .filter_map(|callee| callee.object.meta.annotation("cert-manager.io/inject-ca-from")?.split_once('/'));
    if injected.count() > 0 {
        wants.add(Weight::Quiet, Read::all(kinds::CERTIFICATE));
    }
    // Without logs, the roles are the only place where a missing permission shows.
    if !management.denials().is_empty() || store.logs.values().any(Result::is_err) {
        wants.extend(Wants::of(Weight::Quiet, RBAC_KINDS.map(Read::all)));
    }
    wants
}

/// For a Cluster that is not there: its near names, where it may have gone, and what may have failed to apply it.
pub fn missing(namespace: Option<&str>) -> Wants {
    let mut wants =
        Wants::of(Weight::Quiet, [kinds::CLUSTER, kinds::KUSTOMIZATION, kinds::HELM_RELEASE].map(Read::all));
    wants.add(Weight::Quiet, Read::within(kinds::CLUSTER, namespace.unwrap_or_default()));
    wants.add(Weight::Extra, Management::pivot_records());
    wants
}

pub fn cluster(case: &Case) -> Wants {
    let mut wants = Wants::default();
    let Some(cluster) = case.cluster else { return wants };
    for kind in [kinds::MACHINE, kinds::MACHINE_DEPLOYMENT, kinds::MACHINE_POOL] {
        wants.add(Weight::Vital, members(kind, cluster));
    }
    for kind in [kinds::MACHINE_SET, kinds::MACHINE_HEALTH_CHECK, kinds::RELEASE_PROXY] {
        wants.add(Weight::Extra, members(kind, cluster));
    }
    for kind in [kinds::CHART_PROXY, kinds::RESOURCE_SET, kinds::KUSTOMIZATION, kinds::HELM_RELEASE] {
        wants.add(Weight::Extra, Read::within(kind, cluster.namespace()));
    }
    if case.graph.with_role(Role::Addon).any(|(_, addon)| kinds::of(addon) == kinds::RESOURCE_SET) {
        wants.add(Weight::Extra, binding(cluster));
    }
    if cluster.meta.label(addons::TANZU_RELEASE_LABEL).is_some() {
        wants.add(Weight::Extra, Read::one(kinds::CLUSTER_BOOTSTRAP, cluster.namespace(), cluster.name()));
        wants.add(Weight::Extra, Read::within(kinds::PACKAGE_INSTALL, cluster.namespace()));
    }
    if !case.settings.skip_workload {
        wants.add(Weight::Quiet, kubeconfig_secret(cluster));
    }
    case.graph.nodes().filter(|node| node.via.is_some()).for_each(|node| referenced(&mut wants, case, cluster, node));
    if case.graph.nodes().filter_map(Node::object).any(crate::diagnoses::is_paused) {
        wants.add(Weight::Extra, Management::pivot_records());
    }
    if !case.is_settled() || matches!(case.unreached, Some(Unreached::Failed { .. })) {
        trouble(&mut wants, case, cluster);
    }
    wants
}

/// Lists by the Cluster's label for speed, and then gets what did not turn up: core may not have labelled it.
fn referenced(wants: &mut Wants, case: &Case, cluster: &Object, node: &Node) {
    let (target, kind) = (&node.reference, kinds::named_by(&node.reference));
    let weight = if node.role == Role::ControlPlane { Weight::Vital } else { Weight::Extra };
    let one = Read::one(kind, &target.namespace, &target.name);
    if matches!(node.role, Role::Bootstrap | Role::InfraMachine) {
        let all = members(kind, cluster);
        let is_listed = case.store.has_read(&all);
        wants.add(weight, all);
        let is_labelled =
            node.object().is_some_and(|object| object.meta.label(CLUSTER_NAME_LABEL) == Some(cluster.name()));
        if !is_listed || is_labelled {
            return;
        }
    }
    wants.add(weight, one);
    // What is missing may be there under a near name, or in another namespace.
    if node.lookup.is_absent() && matches!(node.role, Role::Template | Role::Need | Role::Class) {
        wants.add(
            Weight::Quiet,
            if node.role == Role::Template {
                Read::within(kind, &target.namespace)
            } else {
                Read::one(kind, "", &target.name)
            },
        );
    }
}

fn trouble(wants: &mut Wants, case: &Case, cluster: &Object) {
    let store = case.store;
    wants.add(Weight::Extra, Read::within(kinds::EVENT, cluster.namespace()));
    wants.add(Weight::Quiet, definitions());
    if let Some(applier) =
        gitops::applier(&cluster.kind, &cluster.meta).filter(|applier| applier.tool == gitops::Tool::Flux)
    {
        wants.add(
            Weight::Quiet,
            Read::one(kinds::named_by(&applier.object), &applier.object.namespace, &applier.object.name),
        );
    }
    if cluster.at("spec.topology").exists() && !cluster.is_true("TopologyReconciled") {
        wants.add(Weight::Extra, Read::all(kinds::EXTENSION_CONFIG));
    }
    let mut kinds: BTreeSet<Kind> = BTreeSet::new();
    for node in case.graph.active().filter(|node| node.object().is_some()) {
        let is_providers =
            node.role.is_providers() || (node.role == Role::ControlPlane && case.graph.is_frontier(node));
        if is_providers
            && !matches!(node.role, Role::Bootstrap | Role::Addon | Role::Need)
            && !kinds.contains(&kinds::named_by(&node.reference))
        {
            children(wants, store, kinds::named_by(&node.reference), cluster);
        }
        if is_providers || case.graph.is_frontier(node) || matches!(node.role, Role::Set | Role::ControlPlane) {
            kinds.insert(kinds::named_by(&node.reference));
        }
    }
    if cluster.failing("RemoteConnectionProbe").is_some()
        || matches!(case.unreached, Some(Unreached::Failed { .. }))
            && cluster.condition("RemoteConnectionProbe").is_none()
    {
        kinds.insert(kinds::CLUSTER);
        wants.add(Weight::Quiet, kubeconfig_secret(cluster));
    }
    if Essential::ALL.iter().any(|essential| Lack::find(case, *essential).is_some_and(|lack| lack.may_be_uninstalled()))
    {
        wants.extend(Wants::of(
            Weight::Quiet,
            [kinds::CHART_PROXY, kinds::RESOURCE_SET, kinds::KUSTOMIZATION, kinds::HELM_RELEASE].map(Read::all),
        ));
        kinds.extend(cluster.meta.label(addons::TANZU_RELEASE_LABEL).map(|_| kinds::CLUSTER_BOOTSTRAP));
    }
    // Until the CRDs' labels are in, a kind's controller could only be guessed.
    let knows_definitions = store.outcome(&definitions()).is_some();
    let responsible =
        kinds.into_iter().map(|kind| case.management.responsible(kind)).filter(|r| r.is_known || knows_definitions);
    responsible
        .flat_map(|responsible| responsible.controllers)
        .for_each(|controller| closer_look(wants, store, &controller));
    let failing_hooks =
        case.graph.active().flat_map(|node| case.complaints(node)).filter(|complaint| complaint.text.contains("x509"));
    for complaint in failing_hooks {
        let callees =
            case.management.callees.iter().filter(|callee| complaint.text.contains(&format!("\"{}\"", callee.name())));
        for deployment in
            callees.filter_map(|callee| case.management.behind(callee.service?)).map(|controller| controller.deployment)
        {
            wants.extend(Wants::of(
                Weight::Quiet,
                services::mounted_secrets(deployment)
                    .map(|name| Read::one(kinds::SECRET, deployment.namespace(), name)),
            ));
        }
    }
}

fn closer_look(wants: &mut Wants, store: &Store, controller: &Controller) {
    wants.add(Weight::Extra, pods_of(controller.deployment));
    wants.add(Weight::Quiet, Read::within(kinds::LEASE, controller.deployment.namespace()));
    wants.logs.extend(controller.logs(store));
}

/// Nothing says which kinds a provider's object owns, so the likely ones are listed.
fn children(wants: &mut Wants, store: &Store, parent: Kind, cluster: &Object) {
    const HINTS: &[&str] = &[
        "machine", "server", "vm", "instance", "host", "claim", "image", "volume", "network", "pool", "balancer",
        "cluster",
    ];
    let vendor = controllers::vendor(parent.1);
    let is_candidate = |r: &&kubectl_capi_shared::discovery::Resource| {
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

pub fn workload_sweep() -> Wants {
    let kinds = [kinds::NODE, kinds::CLAIM, kinds::STORAGE_CLASS].into_iter().chain(apps::APP_KINDS);
    Wants::of(Weight::Extra, kinds.map(Read::all).chain([Read::within(kinds::POD, apps::SYSTEM_NAMESPACE)]))
}

/// `leaving` names the Nodes whose Machines are being deleted.
pub fn workload(store: &Store, leaving: &[&str], now: Timestamp) -> Wants {
    let mut wants = workload_sweep();
    wants.extend(Wants::of(
        Weight::Quiet,
        [kinds::KUSTOMIZATION, kinds::HELM_RELEASE, kinds::PACKAGE_INSTALL].map(Read::all),
    ));
    // Pods that are killed now and then leave their DaemonSet ready in between.
    let mut suspects: Vec<_> = apps::apps(store).filter(|app| app.kind == "DaemonSet" || pods::is_short(app)).collect();
    suspects.sort_by_key(|app| !apps::is_system(app, &[]));
    let mut namespaces = BTreeSet::new();
    for app in suspects {
        if namespaces.len() < MOST_NAMESPACES || namespaces.contains(app.namespace()) {
            namespaces.insert(app.namespace());
            wants.add(Weight::Extra, Read::within(kinds::POD, app.namespace()));
            if pods::is_short(app) {
                wants.add(Weight::Quiet, Read::within(kinds::EVENT, app.namespace()));
                wants.logs.extend(
                    apps::trouble(store, app, now)
                        .and_then(|trouble| trouble.crash_log())
                        .filter(|_| apps::is_system(app, &[])),
                );
            }
        }
    }
    let awaited = Essential::ALL.into_iter().filter(|essential| !apps::waiting_for(store, *essential).is_empty());
    for app in awaited.flat_map(|essential| apps::apps(store).filter(move |app| apps::provides(app, essential))) {
        wants.add(Weight::Extra, Read::within(kinds::POD, app.namespace()));
        wants.logs.extend(pods::running_log(store, app));
    }
    let claims: BTreeSet<_> = apps::pending_claims(store).map(Object::namespace).collect();
    wants.extend(Wants::of(
        Weight::Quiet,
        claims.into_iter().take(MOST_NAMESPACES).map(|namespace| Read::within(kinds::EVENT, namespace)),
    ));
    for node in leaving
        .iter()
        .filter(|node| !matches!(store.lookup(kinds::NODE, "", node), Lookup::Absent))
        .take(MOST_NAMESPACES)
    {
        wants.add(Weight::Extra, Read::all(kinds::POD).fields(format!("spec.nodeName={node}")));
        wants.extend(Wants::of(Weight::Extra, [kinds::DISRUPTION_BUDGET, kinds::VOLUME_ATTACHMENT].map(Read::all)));
    }
    wants
}

/// The Nodes whose Machines are being deleted.
pub fn leaving<'a>(management: &'a Store, cluster: &Object) -> Vec<&'a str> {
    let members = management.of_cluster(cluster.namespace(), cluster.name()).into_iter();
    members.filter(|member| member.meta.deleted.is_some()).filter_map(crate::model::nodes::name_of).collect()
}
