use kubectl_capi_shared::{
    lists::grouped,
    object::{Condition, Object},
    report::{Evidence, Risk, Seen},
    text::quote,
};

use super::Diagnosis;
use crate::{
    cause::{Cause, subject},
    model::{
        Case,
        graph::{Node, Role},
        words::{flatten, minor},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "version-skew",
    title: "Workers ask for a version that the control plane does not allow",
    explanation: "\
        A kubelet may not be newer than the API server, nor more than three minor versions older, and kubeadm joins
        only at the control plane's own minor version. The MachineSet's preflight checks therefore make no Machine.

        Upgrade the control plane first, one minor version at a time.",
    find,
};

struct Skewed<'c, 'a> {
    node: &'c Node<'a>,
    object: &'a Object,
    version: &'a str,
    is_newer: bool,
    refusal: Option<&'a Condition>,
}

fn find(case: &Case) -> Vec<Cause> {
    let Some(plane) = case.graph.top(Role::ControlPlane) else { return Vec::new() };
    let Some(allowed) = plane.object().map(|object| object.at("spec.version").text()) else { return Vec::new() };
    let workers = case.graph.nodes().filter(|node| is_changing_worker_group(node));
    let all = workers.filter_map(|node| skewed(case, node, plane, allowed));
    grouped(all, |skewed| skewed.version).iter().map(|group| cause(case, group, plane, allowed)).collect()
}

fn is_changing_worker_group(node: &Node) -> bool {
    let is_below_cluster = node.parent == Some(0);
    let is_worker_group = matches!(node.role, Role::Deployment | Role::Pool | Role::Set);
    is_below_cluster && is_worker_group && node.state.is_pending() && !node.is_deleting()
}

fn skewed<'c, 'a>(case: &Case<'a>, node: &'c Node<'a>, plane: &Node, allowed: &str) -> Option<Skewed<'c, 'a>> {
    let object = node.object()?;
    let version = object.at("spec.template.spec.version").text();
    let order = minor(version)?.cmp(&minor(allowed)?);
    let refusal = preflight_refusal(case, node);
    // Older workers are normal in mid-upgrade, and a topology moves them on by itself.
    let will_stay = plane.is_settled() && case.cluster.is_some_and(|cluster| !cluster.at("spec.topology").exists());
    let is_newer = order.is_gt();
    let is_left_behind = order.is_lt() && refusal.is_some() && will_stay;
    (is_newer || is_left_behind).then_some(Skewed { node, object, version, is_newer, refusal })
}

fn preflight_refusal<'a>(case: &Case<'a>, node: &Node<'a>) -> Option<&'a Condition> {
    let unsettled = case.graph.subtree(node).into_iter().filter(|below| !below.is_settled());
    unsettled
        .filter_map(Node::object)
        .flat_map(|object| &object.conditions)
        .filter(|condition| condition.message.contains("VersionSkew"))
        .min_by_key(|condition| condition.message.len())
}

fn cause<'a>(case: &Case<'a>, group: &[Skewed<'_, 'a>], plane: &Node, allowed: &str) -> Cause {
    let Skewed { node, object, version, is_newer, refusal } = group[0];
    let nodes: Vec<_> = group.iter().map(|skewed| skewed.node).collect();
    let who = subject(&node.reference, nodes.len(), "asks", "ask");
    let age = if is_newer { "newer" } else { "older" };
    let summary =
        format!("{who} for {version}, which is {age} than the control plane's {allowed}, so no Machine can join");
    let advice = if is_newer {
        format!("Upgrade the control plane first, or go back to {allowed}")
    } else {
        format!("Move the workers to {allowed}")
    };
    let patch = serde_json::json!({"spec": {"template": {"spec": {"version": allowed}}}}).to_string();
    let align = case.kubectl_on("patch", &node.reference, &format!("--type merge -p {}", quote(&patch)));
    Cause::error(node.reference.clone(), summary)
        .at(case, &nodes)
        .and_below(case, &nodes)
        .ending(format!("wants {version}"))
        .since(refusal.and_then(|refusal| refusal.since))
        .seen(Seen::Spec, format!("{} has version {allowed}", plane.reference))
        .with(refusal.map(|refusal| Evidence { source: Seen::Condition, text: flatten(&refusal.message) }))
        .change(case, object, Risk::Disruptive, advice, align)
}
