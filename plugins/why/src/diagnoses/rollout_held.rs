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
    let is_on_delete = |deployment: &Object| {
        deployment.first(&["spec.rollout.strategy.type", "spec.strategy.type"]).text() == "OnDelete"
    };
    let waiting = case.graph.with_role(Role::Deployment).filter(|(node, deployment)| {
        is_on_delete(deployment) && node.state.is_pending() && case.graph.machines(node).all(Node::is_settled)
    });
    let on_delete = waiting.filter(|(node, _)| node.state.words() == state::ROLLING_OUT).map(|(node, _)| {
        let outdated =
            case.graph.machines(node).min_by_key(|machine| machine.object().map(|machine| machine.meta.created));
        let cause = Cause::error(
            node.reference.clone(),
            format!(
                "{} has the strategy OnDelete, so its rollout waits for someone to delete the old Machines",
                node.reference
            ),
        )
        .at(case, &[node])
        .and_below(case, &[node])
        .since(case.graph.last_moved(node))
        .seen(Seen::Spec, "the rollout strategy's type is OnDelete");
        match outdated {
            Some(machine) => cause.run(
                Risk::Disruptive,
                "Delete the old Machines one at a time, starting with",
                case.kubectl_on("delete", &machine.reference, ""),
            ),
            None => cause.advise("Delete the old Machines one at a time"),
        }
    });
    deferred(case).into_iter().chain(on_delete).collect()
}

fn deferred(case: &Case) -> Option<Cause> {
    let (root, cluster) = (case.graph.root().filter(|root| case.graph.is_frontier(root))?, case.cluster?);
    let condition = cluster
        .failing("TopologyReconciled")
        .filter(|c| has_any(&format!("{} {}", c.reason, c.message), &["deferred"]))?;
    let groups = ["machineDeployments", "machinePools"]
        .into_iter()
        .flat_map(|kind| cluster.at("spec.topology.workers").key(kind).items());
    let marked = groups
        .filter_map(|group| {
            Some((
                group.key("name").text(),
                ANNOTATIONS.into_iter().find(|key| group.at("metadata.annotations").key(key).exists())?,
            ))
        })
        .next();
    let (group, annotation) = marked.unwrap_or(("a worker group", ANNOTATIONS[0]));
    let cause = Cause::error(
        root.reference.clone(),
        format!(
            "The upgrade of {group} to {} is deferred by the annotation {annotation} in the Cluster's topology",
            cluster.at("spec.topology.version").text()
        ),
    )
    .at(case, &[root])
    .since(condition.since)
    .seen(Seen::Condition, flatten(&condition.to_string()))
    .change(
        case,
        cluster,
        Risk::Disruptive,
        "When you want those workers replaced, remove the annotation under spec.topology.workers",
        case.kubectl_on("edit", &root.reference, ""),
    );
    Some(cause)
}
