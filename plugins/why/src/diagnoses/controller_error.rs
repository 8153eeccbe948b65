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
        !complaints::is_own(&case.graph, node)
            && node.role != Role::Class
            && case.complaints(node).first().is_some_and(|first| first.is_firm)
    };
    let groups = common::failing(case, is_candidate).into_iter().map(|(_, nodes)| {
        // The deepest says it first-hand.
        let node = nodes
            .iter()
            .copied()
            .max_by_key(|node| (case.graph.upwards(node).count(), Reverse(node.id)))
            .unwrap_or(nodes[0]);
        let complaints = case.complaints(node);
        let total = nodes.iter().filter(|other| other.role == node.role).count();
        let cause = Cause::error(
            node.reference.clone(),
            format!("{}: {}", subject(&node.reference, total, "is failing", "are failing"), gist(&complaints[0].text)),
        )
        .at(case, &nodes)
        .chain(case.chain(&[node]))
        .since(complaints[0].since)
        .with(complaints.iter().take(2).map(|complaint| complaint.evidence.clone()))
        .look(
            "Correct what the error names; the controller retries by itself",
            case.controller_log(node).unwrap_or_else(|| case.kubectl_on("describe", &node.reference, "")),
        );
        (Reverse(case.graph.upwards(node).count()), cause)
    });
    let mut causes: Vec<_> = groups.collect();
    causes.sort_by_key(|(depth, _)| *depth);
    causes.into_iter().map(|(_, cause)| cause).collect()
}
