use kubectl_capi_shared::{
    object::{Object, capi::PAUSED_ANNOTATION},
    report::{GapCode, Risk, Seen},
    text::count,
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, grouped},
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

fn find(case: &Case) -> Vec<Cause> {
    let paused = case
        .graph
        .nodes()
        .filter(|node| node.role != Role::Template)
        .filter_map(|node| Some((node, node.object().filter(|object| is_paused(object))?)));
    let mut all: Vec<_> = paused.map(|(node, object)| (node, object, waiting(case, node, object))).collect();
    all.sort_by_key(|(.., waiting)| waiting.is_empty());
    grouped(all, |(.., waiting)| waiting.is_empty()).iter().map(|group| cause(case, group)).collect()
}

/// What this pause keeps from happening.
fn waiting<'c, 'a>(case: &'c Case<'a>, node: &'c Node<'a>, object: &Object) -> Vec<&'c Node<'a>> {
    let is_unseen = |node: &Node| {
        common::is_group(node) && node.object().is_some_and(|group| common::lags(group) && !is_paused_by_field(group))
    };
    let is_due = |node: &&Node<'a>| {
        (case.graph.is_frontier(node) && (node.state.is_pending() || node.role == Role::Addon)) || is_unseen(node)
    };
    match node.role {
        Role::Cluster if is_paused_by_field(object) => {
            case.graph.nodes().filter(is_due).filter(|node| node.role != Role::Addon).collect()
        }
        Role::Class => case
            .graph
            .root()
            .filter(|root| root.object().is_some_and(|cluster| !cluster.is_true("TopologyReconciled")))
            .into_iter()
            .collect(),
        _ if is_due(&node) || (node.state.is_pending() && !node.is_held && !is_paused_by_field(object)) => vec![node],
        _ => Vec::new(),
    }
}

fn cause<'a>(case: &Case<'a>, group: &[(&Node<'a>, &Object, Vec<&Node<'a>>)]) -> Cause {
    let (node, object, waiting) = &group[0];
    let setter = object.meta.managers.iter().find(|manager| !manager.fields.is_null());
    let since = object
        .condition("Paused")
        .filter(|paused| paused.is_true())
        .and_then(|paused| paused.since)
        .or(setter.and_then(|setter| setter.time));
    let by = setter.map(|setter| format!(" by the tool \"{}\"", setter.manager)).unwrap_or_default();
    let effect = match waiting.first() {
        Some(first) if first.is_settled() => format!("a change to {} is not applied", first.reference),
        Some(first) if first.id == node.id => format!("it cannot go on ({})", first.state.words()),
        Some(first) => format!("{} cannot go on ({})", first.reference, first.state.words()),
        None => "it is not repaired, scaled or renewed".into(),
    };
    let others =
        if group.len() > 1 { format!(", with {}", count(group.len() - 1, "other object")) } else { String::new() };
    let (field, undo) = if is_paused_by_field(object) {
        (
            "spec.paused: true".to_owned(),
            case.kubectl_on("patch", &node.reference, r#"--type merge -p '{"spec":{"paused":false}}'"#),
        )
    } else {
        (
            format!("annotation {PAUSED_ANNOTATION}"),
            case.kubectl_on("annotate", &node.reference, &format!("{PAUSED_ANNOTATION}-")),
        )
    };
    let all: Vec<_> = group.iter().map(|(node, ..)| *node).collect();
    let mut cause = Cause::holding(
        case,
        waiting,
        node.reference.clone(),
        format!("{} was paused{by}{others}, so {effect}", node.reference),
    )
    .about(all.iter().map(|node| node.reference.clone()))
    .since(since)
    .seen(Seen::Spec, format!("{} has {field}", node.reference));
    if !waiting.is_empty() {
        cause.blocks = true;
        cause = cause.explaining(common::consequences(case, &all));
        cause
            .finding
            .chain
            .iter_mut()
            .filter(|link| link.object == node.reference)
            .for_each(|link| link.state = "paused".into());
    }
    // Unpausing in mid-pivot gives one cluster two managers.
    if matches!(case.store.outcome(&Management::pivot_records()), Some(Err(failure)) if failure.status.is_some() || failure.code == GapCode::Timeout)
    {
        return cause.look(
            "A pivot may have paused it, and its journal could not be read. Check that before you unpause",
            case.capi("pivot --status"),
        );
    }
    let text = if node.role == Role::Cluster {
        "If no other management cluster has a live copy of it, unpause it"
    } else {
        "Unpause it"
    };
    cause.change(case, object, Risk::Disruptive, text, undo)
}
