use std::cmp::Reverse;

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, subject},
    model::{
        Case, complaints,
        graph::{Node, Role},
        words::gist,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "controller-error",
    title: "A Cluster API controller reports an error on its own object",
    explanation: "\
        A Cluster, control plane, MachineSet, MachinePool or Machine is not waiting for anything below it, and its
        conditions, Events or controller's log hold an error that keeps recurring: a template that cannot be cloned,
        a certificate that cannot be read, a write that a provider's webhook refuses.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let is_candidate = |node: &Node| {
        let is_firm = || case.complaints(node).first().is_some_and(|first| first.is_firm);
        !complaints::is_own(&case.graph, node) && node.role != Role::Class && is_firm()
    };
    let mut groups: Vec<_> = common::failing(case, is_candidate).into_iter().map(|(_, nodes)| nodes).collect();
    groups.sort_by_key(|nodes| Reverse(depth(case, deepest(case, nodes))));
    groups.iter().map(|nodes| cause(case, nodes)).collect()
}

fn depth<'a>(case: &Case<'a>, node: &Node<'a>) -> usize {
    case.graph.upwards(node).count()
}

fn deepest<'c, 'a>(case: &Case<'a>, nodes: &[&'c Node<'a>]) -> &'c Node<'a> {
    nodes.iter().copied().max_by_key(|node| (depth(case, node), Reverse(node.id))).unwrap_or(nodes[0])
}

fn cause<'a>(case: &Case<'a>, nodes: &[&Node<'a>]) -> Cause {
    // The deepest says it first-hand.
    let node = deepest(case, nodes);
    let complaints = case.complaints(node);
    let total = nodes.iter().filter(|other| other.role == node.role).count();
    let who = subject(&node.reference, total, "is failing", "are failing");
    let command = case.controller_log(node).unwrap_or_else(|| case.kubectl_on("describe", &node.reference, ""));
    Cause::error(node.reference.clone(), format!("{who}: {}", gist(&complaints[0].text)))
        .at(case, nodes)
        .chain(case.chain(&[node]))
        .since(complaints[0].since)
        .with(complaints.iter().take(2).map(|complaint| complaint.evidence.clone()))
        .look("Correct what the error names; the controller retries by itself", command)
}
