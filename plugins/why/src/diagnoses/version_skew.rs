use kubectl_capi_shared::{
    report::{Evidence, Risk, Seen},
    text::quote,
};

use super::Diagnosis;
use crate::{
    cause::{Cause, grouped, subject},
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

fn find(case: &Case) -> Vec<Cause> {
    let Some((plane, control_plane)) = case.graph.top(Role::ControlPlane).and_then(|node| Some((node, node.object()?)))
    else {
        return Vec::new();
    };
    let theirs = control_plane.at("spec.version").text();
    let groups = case.graph.nodes().filter(|node| {
        node.parent == Some(0)
            && matches!(node.role, Role::Deployment | Role::Pool | Role::Set)
            && node.state.is_pending()
            && !node.is_deleting()
    });
    let skewed = groups.filter_map(|node| {
        let (group, ours) = node.object().map(|group| (group, group.at("spec.template.spec.version").text()))?;
        let all = case
            .graph
            .subtree(node)
            .into_iter()
            .filter(|below| !below.is_settled())
            .filter_map(Node::object)
            .flat_map(|object| &object.conditions);
        let refusal = all.filter(|c| c.message.contains("VersionSkew")).min_by_key(|c| c.message.len());
        let (own, allowed) = minor(ours).zip(minor(theirs))?;
        (own > allowed
            || (refusal.is_some()
                && own != allowed
                && plane.is_settled()
                && !case.cluster?.at("spec.topology").exists()))
        .then_some((node, group, ours, refusal, own > allowed))
    });
    grouped(skewed, |(_, _, ours, ..)| *ours)
        .iter()
        .map(|same| {
            let (node, group, ours, refusal, is_newer) = same[0];
            let nodes: Vec<_> = same.iter().map(|(node, ..)| *node).collect();
            let patch = serde_json::json!({"spec": {"template": {"spec": {"version": theirs}}}}).to_string();
            let advice = if is_newer {
                format!("Upgrade the control plane first, or go back to {theirs}")
            } else {
                format!("Move the workers to {theirs}")
            };
            Cause::error(
                node.reference.clone(),
                format!(
                    "{} for {ours}, which is {} than the control plane's {theirs}, so no Machine can join",
                    subject(&node.reference, nodes.len(), "asks", "ask"),
                    if is_newer { "newer" } else { "older" }
                ),
            )
            .at(case, &nodes)
            .and_below(case, &nodes)
            .ending(format!("wants {ours}"))
            .since(refusal.and_then(|refusal| refusal.since))
            .seen(Seen::Spec, format!("{} has version {theirs}", plane.reference))
            .with(refusal.map(|refusal| Evidence { source: Seen::Condition, text: flatten(&refusal.message) }))
            .change(
                case,
                group,
                Risk::Disruptive,
                advice,
                case.kubectl_on("patch", &node.reference, &format!("--type merge -p {}", quote(&patch))),
            )
        })
        .collect()
}
