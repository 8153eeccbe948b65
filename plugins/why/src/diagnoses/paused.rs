use kubectl_capi_shared::{
    lists::grouped,
    object::{Object, capi::PAUSED_ANNOTATION},
    report::{GapCode, Risk, Seen},
    text::count,
};

use super::{Diagnosis, common};
use crate::{
    cause::Cause,
    model::{
        Case, Management,
        graph::{Node, Role},
        state::{is_paused, is_paused_by_field},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "paused",
    title: "The Cluster, or an object of it, is paused",
    explanation: "\
        `spec.paused` on a Cluster stops every controller for all its objects. The annotation
        `cluster.x-k8s.io/paused` stops only the object that has it, and `spec.paused` on a MachineDeployment stops
        its rollouts. It is an error when a change is waiting, and otherwise a warning: nothing is repaired or
        renewed meanwhile.

        The finding names the tool that set it, from `managedFields`. A failed `clusterctl move` leaves Clusters
        paused. Before you unpause, make sure that no other management cluster has a live copy.",
    find,
};

struct Paused<'c, 'a> {
    node: &'c Node<'a>,
    object: &'a Object,
    /// What this pause keeps from happening.
    waiting: Vec<&'c Node<'a>>,
}

fn find(case: &Case) -> Vec<Cause> {
    let paused = case.graph.nodes().filter(|node| node.role != Role::Template).filter_map(|node| {
        let object = node.object().filter(|object| is_paused(object))?;
        Some(Paused { node, object, waiting: waiting(case, node, object) })
    });
    let is_harmless = |paused: &Paused| paused.waiting.is_empty();
    let mut all: Vec<_> = paused.collect();
    all.sort_by_key(is_harmless);
    grouped(all, is_harmless).iter().map(|group| cause(case, group)).collect()
}

fn waiting<'c, 'a>(case: &'c Case<'a>, node: &'c Node<'a>, object: &Object) -> Vec<&'c Node<'a>> {
    let is_unreconciled = |root: &&Node| root.object().is_some_and(|cluster| !cluster.is_true("TopologyReconciled"));
    let is_halted = node.state.is_pending() && !node.is_held && !is_paused_by_field(object);
    match node.role {
        Role::Cluster if is_paused_by_field(object) => {
            case.graph.nodes().filter(|node| node.role != Role::Addon && is_due(case, node)).collect()
        }
        Role::Class => case.graph.root().filter(is_unreconciled).into_iter().collect(),
        _ if is_halted || is_due(case, node) => vec![node],
        _ => Vec::new(),
    }
}

/// Whether its controller would have work to do on it now.
fn is_due<'a>(case: &Case<'a>, node: &Node<'a>) -> bool {
    let is_next = case.graph.is_frontier(node) && (node.state.is_pending() || node.role == Role::Addon);
    let has_unseen_change = |group: &Object| common::lags(group) && !is_paused_by_field(group);
    is_next || (common::is_group(node) && node.object().is_some_and(has_unseen_change))
}

fn cause<'a>(case: &Case<'a>, group: &[Paused<'_, 'a>]) -> Cause {
    let first = &group[0];
    let Paused { node, object, waiting } = first;
    let all: Vec<_> = group.iter().map(|paused| paused.node).collect();
    let setter = object.meta.managers.iter().find(|manager| !manager.fields.is_null());
    let condition = object.condition("Paused").filter(|paused| paused.is_true());
    let since = condition.and_then(|paused| paused.since).or(setter.and_then(|setter| setter.time));
    let by = setter.map(|setter| format!(" by the tool \"{}\"", setter.manager)).unwrap_or_default();
    let others =
        if group.len() > 1 { format!(", with {}", count(group.len() - 1, "other object")) } else { String::new() };
    let summary = format!("{} was paused{by}{others}, so {}", node.reference, effect(first));
    let field = if is_paused_by_field(object) {
        "spec.paused: true".to_owned()
    } else {
        format!("annotation {PAUSED_ANNOTATION}")
    };
    let mut cause = Cause::holding(case, waiting, node.reference.clone(), summary)
        .about(all.iter().map(|node| node.reference.clone()))
        .since(since)
        .seen(Seen::Spec, format!("{} has {field}", node.reference));
    if !waiting.is_empty() {
        cause.blocks = true;
        cause = cause.explaining(common::consequences(case, &all));
        for link in cause.finding.chain.iter_mut().filter(|link| link.object == node.reference) {
            link.state = "paused".into();
        }
    }
    with_fix(cause, case, first)
}

fn effect(paused: &Paused) -> String {
    match paused.waiting.first() {
        Some(first) if first.is_settled() => format!("a change to {} is not applied", first.reference),
        Some(first) if first.id == paused.node.id => format!("it cannot go on ({})", first.state.words()),
        Some(first) => format!("{} cannot go on ({})", first.reference, first.state.words()),
        None => "it is not repaired, scaled or renewed".into(),
    }
}

fn with_fix(cause: Cause, case: &Case, paused: &Paused) -> Cause {
    let Paused { node, object, .. } = paused;
    // Unpausing in mid-pivot gives one cluster two managers.
    if may_hide_pivot(case) {
        let advice = "A pivot may have paused it, and its journal could not be read. Check that before you unpause";
        return cause.look(advice, case.capi("pivot --status"));
    }
    let advice = match node.role {
        Role::Cluster => "If no other management cluster has a live copy of it, unpause it",
        _ => "Unpause it",
    };
    let unpause = if is_paused_by_field(object) {
        case.kubectl_on("patch", &node.reference, r#"--type merge -p '{"spec":{"paused":false}}'"#)
    } else {
        case.kubectl_on("annotate", &node.reference, &format!("{PAUSED_ANNOTATION}-"))
    };
    cause.change(case, object, Risk::Disruptive, advice, unpause)
}

fn may_hide_pivot(case: &Case) -> bool {
    let Some(Err(failure)) = case.store.outcome(&Management::pivot_records()) else { return false };
    failure.status.is_some() || failure.code == GapCode::Timeout
}
