//! What the closer look will probably call for, guessed a round early from what Clusters and
//! Machines say of their parts.

use kubectl_capi_shared::capi::Cluster;

use super::trouble;
use crate::{
    case::Case,
    evidence::{Lookup, Read, ReadPlan, reads},
    graph::{Role, Vertex, controllers},
};

pub fn add(plan: &mut ReadPlan, case: &Case, cluster: Cluster) {
    // With the providers known, the closer look plans these reads itself.
    if case.is_settled() || case.management.knows_providers() {
        return;
    }
    for vertex in case.graph.active() {
        let suspect = match awaited_part(case, cluster, vertex) {
            Some(part) => part,
            None if case.graph.is_frontier(vertex) => vertex,
            None => continue,
        };
        if matches!(suspect.role, Role::InfraCluster | Role::InfraMachine) {
            let kinds = trouble::possible_children(case.store, suspect.kind()).into_iter();
            let children = kinds.map(|kind| Read::within(kind, cluster.namespace()));
            plan.likely_reads.extend(children);
        }
        for controller in case.management.responsible(suspect.kind()).controllers {
            plan.likely_reads.insert(reads::leases(controller));
            if !trouble::has_node(suspect) {
                let logs = controllers::logs(case.store, controller);
                plan.likely_logs.extend(logs);
            }
        }
    }
}

/// The unread part that a Cluster or a Machine says it waits for.
fn awaited_part<'c, 'a>(
    case: &'c Case<'a>,
    cluster: Cluster,
    vertex: &'c Vertex<'a>,
) -> Option<&'c Vertex<'a>> {
    let role = match vertex.machine() {
        Some(machine) if machine.spec().data_secret().is_none() => Role::Bootstrap,
        Some(machine) if !machine.is_true("InfrastructureReady") => Role::InfraMachine,
        None if vertex.role == Role::Cluster
            && (!cluster.is_infrastructure_provisioned()
                || vertex.is_deleting() && case.graph.is_frontier(vertex)) =>
        {
            Role::InfraCluster
        }
        _ => return None,
    };
    let part = case.graph.child(vertex, role);
    part.filter(|part| matches!(part.lookup, Lookup::Gap))
}
