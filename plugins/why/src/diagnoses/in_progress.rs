use kubectl_capi_shared::{
    report::Severity,
    text::{count, quote},
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    model::{
        Case,
        graph::{Node, Role},
        nodes, state,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "in-progress",
    title: "What the cluster is waiting for",
    explanation: "\
        No fault is known, and something has moved within `--stuck-after`. This names the step whose turn it is.
        `--wait` follows it until the cluster is usable.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let frontier: Vec<_> = case.graph.frontier().collect();
    let Some(first) = frontier.iter().find(|node| node.state.is_pending()).or(frontier.first()) else {
        return Vec::new();
    };
    let alike: Vec<_> = frontier.iter().copied().filter(|node| node.reference.kind == first.reference.kind).collect();
    vec![cause(case, first, &alike)]
}

fn cause<'a>(case: &Case<'a>, first: &Node<'a>, alike: &[&Node<'a>]) -> Cause {
    let cause = Cause::new(Severity::Info, first.reference.clone(), summary(case, first, alike.len()))
        .chain(case.chain(alike))
        .since(case.graph.last_moved(first))
        .quoting(case, alike);
    let Some(cluster) = case.cluster.filter(|_| !case.is_blind_below(first)) else { return cause };
    let wait = case.capi(&format!("why {} -n {} --wait", quote(cluster.name()), quote(cluster.namespace())));
    cause.look("To follow it until it is usable", wait)
}

fn summary<'a>(case: &Case<'a>, first: &Node<'a>, total: usize) -> String {
    let who = if total > 1 { count(total, &first.reference.kind) } else { first.reference.to_string() };
    let is_booting = first.role == Role::Machine
        && first.object().is_some_and(|machine| machine.meta.deleted.is_none() && nodes::name_of(machine).is_none());
    if case.is_blind_below(first) {
        format!("The trail ends at {who}: what it waits for could not be read")
    } else if !is_booting {
        format!("Waiting for {who}: {}", first.state.words())
    } else if case.cluster.is_some_and(state::control_plane_is_initialized) {
        format!("Waiting for {who} to boot and join")
    } else {
        format!("Waiting for {who} to boot and run kubeadm init")
    }
}
