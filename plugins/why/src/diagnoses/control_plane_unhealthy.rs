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
        graph::{Node, Role},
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

/// How long a component must have been failing.
const FAILED_FOR: i64 = 60;

struct Sick<'c, 'a> {
    /// A Machine, or the control plane itself.
    node: &'c Node<'a>,
    condition: &'a Condition,
}

fn find(case: &Case) -> Vec<Cause> {
    let plane = case.graph.top(Role::ControlPlane).filter(|plane| !plane.is_settled() && !plane.is_deleting());
    let Some(plane) = plane else { return Vec::new() };
    let staying = case.graph.machines(plane).filter(|node| !node.is_deleting());
    let mut sick: Vec<_> = staying.filter_map(|node| sick_machine(case, node)).collect();
    if sick.is_empty() {
        sick.extend(sick_etcd_cluster(case, plane));
    }
    sick.sort_by_key(|sick| !sick.condition.is_false());
    if sick.is_empty() { Vec::new() } else { vec![cause(case, &sick)] }
}

fn sick_machine<'c, 'a>(case: &Case, node: &'c Node<'a>) -> Option<Sick<'c, 'a>> {
    let joined = node.object().filter(|machine| nodes::name_of(machine).is_some())?;
    let condition = conditions::current(joined)
        .filter(|condition| is_unwell_component(condition) && has_lasted(case, condition))
        // A failure says more than an unknown, and the other components depend on etcd.
        .min_by_key(|condition| (!condition.is_false(), !is_etcd(condition)))?;
    Some(Sick { node, condition })
}

fn sick_etcd_cluster<'c, 'a>(case: &Case, plane: &'c Node<'a>) -> Option<Sick<'c, 'a>> {
    let condition = conditions::current(plane.object()?).find(|condition| {
        condition.name == "EtcdClusterHealthy" && condition.is_false() && has_lasted(case, condition)
    })?;
    Some(Sick { node: plane, condition })
}

fn is_etcd(condition: &Condition) -> bool {
    condition.name.starts_with("Etcd")
}

fn is_unwell_component(condition: &Condition) -> bool {
    let is_component = condition.name.ends_with("PodHealthy") || is_etcd(condition);
    is_component && !condition.is_true() && !has_any(&condition.reason, &["connectiondown", "deleting"])
}

/// A component that is still starting, or cannot be inspected, gets longer than one that has failed.
fn has_lasted(case: &Case, condition: &Condition) -> bool {
    if condition.is_false() && conditions::is_fault(condition) {
        seconds_since(condition.since, case.now) >= FAILED_FOR
    } else {
        case.has_lingered(condition.since)
    }
}

fn component(condition: &Condition) -> &str {
    match condition.name.as_str() {
        "APIServerPodHealthy" => "kube-apiserver",
        "ControllerManagerPodHealthy" => "kube-controller-manager",
        "SchedulerPodHealthy" => "kube-scheduler",
        _ if is_etcd(condition) => "etcd",
        name => name,
    }
}

fn cause<'a>(case: &Case<'a>, sick: &[Sick<'_, 'a>]) -> Cause {
    let Sick { node, condition } = sick[0];
    let all: Vec<_> = sick.iter().map(|sick| sick.node).collect();
    let component = component(condition);
    let place = if all.len() > 1 { count(all.len(), "control plane Machine") } else { node.reference.to_string() };
    let summary = format!("{component} is unhealthy on {place}: {}", gist(condition.words()));
    let cause = Cause::error(node.reference.clone(), summary)
        .at(case, &all)
        .likely_if(!condition.is_false())
        .since(condition.since)
        .seen(Seen::Condition, flatten(&condition.to_string()));
    if condition.message.contains("NOSPACE") {
        cause.advise("etcd is full and read-only. Compact and defragment each member, then run `etcdctl alarm disarm`")
    } else if let Some(host) = node.object().and_then(nodes::name_of) {
        let describe = format!("-n kube-system describe pod {}", quote(&format!("{component}-{host}")));
        cause.look("See why the static Pod is unwell", case.in_workload(&describe))
    } else {
        cause.advise(
            "Compare `etcdctl member list` with the control plane's Machines, and remove only a member whose Machine \
             is gone",
        )
    }
}
