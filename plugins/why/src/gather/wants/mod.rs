//! What the evidence so far calls for. Pure: the collector makes these reads, and those that fail are the gaps.
//!
//! A healthy cluster costs only its graph and the sweep. Events, logs and Secrets are read where there is trouble.

mod trouble;
mod workload;

use std::collections::{BTreeMap, BTreeSet};

use kubectl_capi_shared::object::{
    Object,
    capi::{CLUSTER_NAME_LABEL, PROVIDER_LABEL},
};
pub use workload::{leaving, workload, workload_sweep};

use super::{LogRead, Read, Unreached};
use crate::{
    kinds::{self, Kind},
    model::{
        Case, Management, addons,
        graph::{Node, Role},
        management::RBAC_KINDS,
        pods, selector, state,
    },
};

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
    labelled(kind, cluster.namespace(), cluster.name())
}

fn labelled(kind: Kind, namespace: &str, cluster: &str) -> Read {
    let all = Read::within(kind, namespace);
    // A longer name is no label value, and the server would refuse the query.
    if cluster.len() > 63 { all } else { all.labels(format!("{CLUSTER_NAME_LABEL}={cluster}")) }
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
    if management.callees.iter().any(|callee| callee.injected_from().is_some()) {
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

/// What can be asked for by a Cluster's name alone, and so in the same round trip as the Cluster.
pub fn by_name(namespace: &str, cluster: &str) -> Wants {
    let member = |kind| labelled(kind, namespace, cluster);
    let mut wants =
        Wants::of(Weight::Vital, [kinds::MACHINE, kinds::MACHINE_DEPLOYMENT, kinds::MACHINE_POOL].map(member));
    wants.extend(Wants::of(
        Weight::Extra,
        [kinds::MACHINE_SET, kinds::MACHINE_HEALTH_CHECK, kinds::RELEASE_PROXY].map(member),
    ));
    let addons = [kinds::CHART_PROXY, kinds::RESOURCE_SET, kinds::KUSTOMIZATION, kinds::HELM_RELEASE];
    wants.extend(Wants::of(Weight::Extra, addons.map(|kind| Read::within(kind, namespace))));
    // Most control planes are this one, and its template can then be read a round sooner.
    wants.add(Weight::Quiet, member(kinds::KUBEADM_CONTROL_PLANE));
    // A pivot is not over when its target is unpaused, and only the journal shows that.
    wants.add(Weight::Quiet, Management::pivot_records());
    wants
}

pub fn cluster(case: &Case) -> Wants {
    let Some(cluster) = case.cluster else { return Wants::default() };
    let mut wants = by_name(cluster.namespace(), cluster.name());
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
    if case.graph.nodes().filter_map(Node::object).any(state::is_paused) {
        wants.add(Weight::Extra, Management::pivot_records());
    }
    // With old conditions, only the log says that the management cluster cannot connect either.
    let may_be_cut_off = matches!(case.unreached, Some(Unreached::Failed { .. }))
        && cluster.condition("RemoteConnectionProbe").is_none();
    if !case.is_settled() || may_be_cut_off {
        trouble::add(&mut wants, case, cluster);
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
    // Other tenants' Secrets are not ours to read.
    if node.lookup.is_absent()
        && kind != kinds::SECRET
        && matches!(node.role, Role::Template | Role::Need | Role::Class)
    {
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
