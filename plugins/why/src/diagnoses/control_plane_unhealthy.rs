use kubectl_capi_shared::{
    object::Condition,
    report::Seen,
    text::{count, quote},
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    model::{
        Case, conditions,
        graph::Role,
        nodes, seconds_since,
        words::{flatten, gist, has_any},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "control-plane-unhealthy",
    title: "etcd or a control plane component is unhealthy",
    explanation: "\
        The control plane provider checks each Machine's static Pods and etcd member. One bad Machine fails its
        preflight checks, which stops every scaling and rollout of the control plane, and upgrades of the workers
        behind it.

        An image that cannot be pulled is reported as \"provisioning\". With external etcd, etcd's health is
        Unknown, which is normal.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let Some(plane) = case.graph.top(Role::ControlPlane).filter(|plane| !plane.is_settled() && !plane.is_deleting())
    else {
        return Vec::new();
    };
    let is_component = |c: &&Condition| {
        (c.name.ends_with("PodHealthy") || c.name.starts_with("Etcd"))
            && !c.is_true()
            && !has_any(&c.reason, &["connectiondown", "deleting"])
    };
    // A component that is still starting, or cannot be inspected, gets longer than one that has failed.
    let has_lasted = |c: &&Condition| {
        if c.is_false() && conditions::is_fault(c) {
            seconds_since(c.since, case.now) >= 60
        } else {
            case.has_lingered(c.since)
        }
    };
    let joined = case
        .graph
        .machines(plane)
        .filter(|node| !node.is_deleting())
        .filter_map(|node| Some((node, node.object().filter(|m| nodes::name_of(m).is_some())?)));
    let mut sick: Vec<_> = joined
        .filter_map(|(node, machine)| {
            Some((
                node,
                conditions::current(machine)
                    .filter(is_component)
                    .filter(has_lasted)
                    .min_by_key(|c| (!c.is_false(), !c.name.starts_with("Etcd")))?,
            ))
        })
        .collect();
    if sick.is_empty() {
        sick.extend(
            plane
                .object()
                .and_then(|object| {
                    conditions::current(object)
                        .filter(|c| c.name == "EtcdClusterHealthy" && c.is_false())
                        .find(has_lasted)
                })
                .map(|c| (plane, c)),
        );
    }
    sick.sort_by_key(|(_, condition)| !condition.is_false());
    let Some((node, condition)) = sick.first() else { return Vec::new() };
    let component = match condition.name.as_str() {
        "APIServerPodHealthy" => "kube-apiserver",
        "ControllerManagerPodHealthy" => "kube-controller-manager",
        "SchedulerPodHealthy" => "kube-scheduler",
        name if name.starts_with("Etcd") => "etcd",
        name => name,
    };
    let place = if sick.len() > 1 { count(sick.len(), "control plane Machine") } else { node.reference.to_string() };
    let host = node.object().and_then(nodes::name_of);
    let cause = Cause::error(
        node.reference.clone(),
        format!("{component} is unhealthy on {place}: {}", gist(condition.words())),
    )
    .at(case, &sick.iter().map(|(node, _)| *node).collect::<Vec<_>>())
    .likely_if(!condition.is_false())
    .since(condition.since)
    .seen(Seen::Condition, flatten(&condition.to_string()));
    vec![match host {
        _ if condition.message.contains("NOSPACE") => cause.advise("etcd is full and read-only. Compact and defragment each member, then run `etcdctl alarm disarm`"),
        Some(host) => cause.look("See why the static Pod is unwell", case.in_workload(&format!("-n kube-system describe pod {}", quote(&format!("{component}-{host}"))))),
        None => cause.advise("Compare `etcdctl member list` with the control plane's Machines, and remove only a member whose Machine is gone"),
    }]
}
