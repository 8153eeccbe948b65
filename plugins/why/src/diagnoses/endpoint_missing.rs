use kubectl_capi_shared::report::{Risk, Seen};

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

const FILLED_SOON: i64 = 120;

fn find(case: &Case) -> Vec<Cause> {
    let (Some(cluster), Some(plane)) = (case.cluster, case.graph.top(Role::ControlPlane)) else { return Vec::new() };
    let since = cluster.condition("InfrastructureReady").and_then(|ready| ready.since);
    let is_waiting = case.graph.is_frontier(plane)
        && plane.state.is_pending()
        && !plane.is_deleting()
        && !complaints::is_own(&case.graph, plane)
        && case.graph.machines(plane).next().is_none();
    let has_endpoint = cluster.at("spec.controlPlaneEndpoint.host").str().is_some()
        && cluster.at("spec.controlPlaneEndpoint.port").int().is_some_and(|port| port > 0);
    if !is_waiting || has_endpoint || seconds_since(since, case.now) < FILLED_SOON {
        return Vec::new();
    }
    let infrastructure = case.graph.top(Role::InfraCluster).and_then(Node::object).unwrap_or(cluster);
    let cause = Cause::error(
        here(infrastructure),
        format!("{infrastructure} is ready but gives no controlPlaneEndpoint, so no control plane Machine is made"),
    )
    .at(case, &[plane])
    .since(since)
    .seen(Seen::Absence, "the Cluster's spec.controlPlaneEndpoint has no host and port")
    .change(
        case,
        infrastructure,
        Risk::Safe,
        "Set spec.controlPlaneEndpoint, or turn on the provider's load balancer",
        case.kubectl_on("edit", &infrastructure.reference(), ""),
    );
    vec![cause]
}
