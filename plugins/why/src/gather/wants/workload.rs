//! What is read in a workload cluster.

use std::collections::BTreeSet;

use jiff::Timestamp;
use kubectl_capi_shared::object::Object;

use super::{Wants, Weight};
use crate::{
    gather::{Lookup, Read, Store},
    kinds,
    model::{addons::Essential, nodes, pods, workload as apps},
};

/// How many of a workload cluster's namespaces have their Pods read.
const MOST_NAMESPACES: usize = 16;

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
    members.filter(|member| member.meta.deleted.is_some()).filter_map(nodes::name_of).collect()
}
