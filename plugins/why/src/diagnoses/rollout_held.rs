use kubectl_capi_shared::{
    object::Object,
    report::{Risk, Seen},
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    model::{
        Case,
        graph::{Node, Role},
        state,
        words::{flatten, has_any},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "rollout-held",
    title: "A rollout is waiting for a person",
    explanation: "\
        The annotations `topology.cluster.x-k8s.io/defer-upgrade` and `hold-upgrade-sequence` keep a worker group at
        its old version, and the strategy `OnDelete` replaces a Machine only when someone deletes it. Both are
        deliberate, and neither ends by itself. Use `--ignore rollout-held` where they are routine.",
    find,
};

const ANNOTATIONS: [&str; 2] =
    ["topology.cluster.x-k8s.io/defer-upgrade", "topology.cluster.x-k8s.io/hold-upgrade-sequence"];

fn find(case: &Case) -> Vec<Cause> {
    let deployments = case.graph.with_role(Role::Deployment);
    let waiting = deployments.filter(|(node, deployment)| waits_for_deletion(case, node, deployment));
    deferred(case).into_iter().chain(waiting.map(|(node, _)| on_delete(case, node))).collect()
}

fn waits_for_deletion<'a>(case: &Case<'a>, node: &Node<'a>, deployment: &Object) -> bool {
    let strategy = deployment.first(&["spec.rollout.strategy.type", "spec.strategy.type"]).text();
    let is_rolling_out = node.state.is_pending() && node.state.words() == state::ROLLING_OUT;
    strategy == "OnDelete" && is_rolling_out && case.graph.machines(node).all(Node::is_settled)
}

fn on_delete<'a>(case: &Case<'a>, node: &Node<'a>) -> Cause {
    let who = &node.reference;
    let summary =
        format!("{who} has the strategy OnDelete, so its rollout waits for someone to delete the old Machines");
    let cause = Cause::error(who.clone(), summary)
        .at(case, &[node])
        .and_below(case, &[node])
        .since(case.graph.last_moved(node))
        .seen(Seen::Spec, "the rollout strategy's type is OnDelete");
    let outdated = case.graph.machines(node).filter(|machine| machine.object().is_some_and(|m| !m.is_true("UpToDate")));
    match outdated.min_by_key(|machine| machine.object().map(|machine| machine.meta.created)) {
        Some(oldest) => {
            let delete = case.kubectl_on("delete", &oldest.reference, "");
            cause.run(Risk::Disruptive, "Delete the old Machines one at a time, starting with", delete)
        }
        None => cause.advise("Delete the old Machines one at a time"),
    }
}

fn deferred(case: &Case) -> Option<Cause> {
    let root = case.graph.root().filter(|root| case.graph.is_frontier(root))?;
    let cluster = case.cluster?;
    let condition = cluster.failing("TopologyReconciled")?;
    if !has_any(&format!("{} {}", condition.reason, condition.message), &["deferred"]) {
        return None;
    }
    let (group, annotation) = marked_group(cluster).unwrap_or(("a worker group", ANNOTATIONS[0]));
    let version = cluster.at("spec.topology.version").text();
    let summary = format!(
        "The upgrade of {group} to {version} is deferred by the annotation {annotation} in the Cluster's topology"
    );
    let advice = "When you want those workers replaced, remove the annotation under spec.topology.workers";
    let cause = Cause::error(root.reference.clone(), summary)
        .at(case, &[root])
        .since(condition.since)
        .seen(Seen::Condition, flatten(&condition.to_string()))
        .change(case, cluster, Risk::Disruptive, advice, case.kubectl_on("edit", &root.reference, ""));
    Some(cause)
}

/// The first worker group that is held back, and the annotation that does it.
fn marked_group(cluster: &Object) -> Option<(&str, &'static str)> {
    let workers = |kind| cluster.at("spec.topology.workers").key(kind).items();
    workers("machineDeployments").chain(workers("machinePools")).find_map(|group| {
        let annotation = ANNOTATIONS.into_iter().find(|key| group.at("metadata.annotations").key(key).exists())?;
        Some((group.key("name").text(), annotation))
    })
}
