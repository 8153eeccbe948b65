//! The whole graph, for `--tree`.

use kubectl_capi_shared::{
    object::Object,
    redact,
    report::{Finding, Severity},
    text::shorten,
};

use crate::{
    gather::Lookup,
    kinds,
    model::{
        Case,
        graph::{Node, Role},
        nodes, words, workload,
    },
    report::{Branch, Health},
};

pub fn of(case: &Case, findings: &[Finding]) -> Vec<Branch> {
    let mut tree = Vec::new();
    match (case.graph.root(), case.workload) {
        (Some(root), _) => add(&mut tree, case, root, 0, findings),
        (None, Some(store)) => tree.extend(store.all(kinds::NODE).map(|node| of_node(node, 0))),
        (None, None) => {}
    }
    tree
}

fn add<'a>(tree: &mut Vec<Branch>, case: &Case<'a>, node: &Node<'a>, depth: usize, findings: &[Finding]) {
    let is_retired = node.role == Role::Set && node.is_settled() && node.children.is_empty();
    if is_retired {
        return;
    }
    let is_blamed =
        findings.iter().any(|f| f.severity == Severity::Error && f.object.as_ref() == Some(&node.reference));
    let (health, state) = match (node.lookup, case.complaints(node).iter().find(|complaint| complaint.is_firm)) {
        (Lookup::Gap, _) => (Health::Unread, "not read".to_owned()),
        (Lookup::Absent, _) if node.is_settled() && !is_blamed => (Health::Waiting, "does not exist".to_owned()),
        (Lookup::Absent, _) => (Health::Failing, "does not exist".to_owned()),
        (_, Some(complaint)) => (Health::Failing, shorten(&redact::text(&words::gist(&complaint.text)), 110)),
        _ if node.is_settled()
            && matches!(node.role, Role::Template | Role::Need | Role::HealthCheck | Role::Class) =>
        {
            (Health::Ready, String::new())
        }
        _ if node.is_settled() => (Health::Ready, "ready".to_owned()),
        _ => (if is_blamed { Health::Failing } else { Health::Waiting }, shorten(node.state.words(), 110)),
    };
    tree.push(Branch { depth, object: node.reference.clone(), health, state });
    case.graph.children(node).for_each(|child| add(tree, case, child, depth + 1, findings));
    let own_node = node
        .object()
        .filter(|_| node.role == Role::Machine)
        .and_then(|machine| case.workload?.lookup(kinds::NODE, "", nodes::name_of(machine)?).found());
    tree.extend(own_node.map(|own| of_node(own, depth + 1)));
}

fn of_node(node: &Object, depth: usize) -> Branch {
    let (health, state) = match node.condition("Ready") {
        Some(ready) if ready.is_true() => (Health::Ready, "ready".to_owned()),
        _ if nodes::is_without_network(node) => (Health::Failing, "network plugin not ready".to_owned()),
        ready => (Health::Failing, shorten(ready.map_or("not ready", |ready| ready.words()), 110)),
    };
    Branch { depth, object: workload::reference(node), health, state }
}
