use kubectl_capi_shared::{
    object::Object,
    report::{Risk, Seen},
};

use super::Diagnosis;
use crate::{
    cause::{Cause, here},
    model::{
        Case, complaints,
        graph::{Node, Role},
        seconds_since,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "endpoint-missing",
    title: "The Cluster has no control plane endpoint",
    explanation: "\
        No control plane Machine is made until `spec.controlPlaneEndpoint` is set. Some providers fill it in from a
        load balancer that they make; others, such as vSphere and bare metal, expect you to set it.",
    find,
};

/// How long after the infrastructure is ready its endpoint may take to reach the Cluster.
const FILLED_SOON: i64 = 120;

fn find(case: &Case) -> Vec<Cause> {
    let (Some(cluster), Some(plane)) = (case.cluster, case.graph.top(Role::ControlPlane)) else { return Vec::new() };
    let since = cluster.condition("InfrastructureReady").and_then(|ready| ready.since);
    let is_overdue = !has_endpoint(cluster) && seconds_since(since, case.now) >= FILLED_SOON;
    if is_overdue && awaits_first_machine(case, plane) {
        vec![cause(case, cluster, plane).since(since)]
    } else {
        Vec::new()
    }
}

fn has_endpoint(cluster: &Object) -> bool {
    let has_host = cluster.at("spec.controlPlaneEndpoint.host").str().is_some();
    let has_port = cluster.at("spec.controlPlaneEndpoint.port").int().is_some_and(|port| port > 0);
    has_host && has_port
}

fn awaits_first_machine<'a>(case: &Case<'a>, plane: &Node<'a>) -> bool {
    let is_next = case.graph.is_frontier(plane) && plane.state.is_pending() && !plane.is_deleting();
    is_next && !complaints::is_own(&case.graph, plane) && case.graph.machines(plane).next().is_none()
}

fn cause<'a>(case: &Case<'a>, cluster: &Object, plane: &Node<'a>) -> Cause {
    let infrastructure = case.graph.top(Role::InfraCluster).and_then(Node::object).unwrap_or(cluster);
    let summary =
        format!("{infrastructure} is ready but gives no controlPlaneEndpoint, so no control plane Machine is made");
    let advice = "Set spec.controlPlaneEndpoint, or turn on the provider's load balancer";
    let edit = case.kubectl_on("edit", &infrastructure.reference(), "");
    Cause::error(here(infrastructure), summary)
        .at(case, &[plane])
        .seen(Seen::Absence, "the Cluster's spec.controlPlaneEndpoint has no host and port")
        .change(case, infrastructure, Risk::Safe, advice, edit)
}
