//! Creates paused copies on the target, and verifies them against a source that has not changed since.

use std::ops::ControlFlow::Break;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kubectl_capi_shared::{
    journal::{Journal, Phase, Side},
    report::Finding,
    text::some_of,
};
use serde_json::json;

use super::{Action, Check, State, Step, Write, abort, freeze, look, stop, write};
use crate::{
    findings::{self, about},
    model::{Item, Look, Snapshot, cluster_key, copy, kinds},
    plan::{Fate, Node, Plan, readiness},
};

pub fn run(journal: &Journal, state: &State) -> Check {
    let (source, target) = (&state.seen.source, &state.seen.target);
    let plan = Plan::new(source, &journal.selection);
    freeze::frozen(journal, state, &plan)?;
    freeze::hold_target(journal, target)?;
    stop(conflicts(&plan, target, &journal.id))?;
    abort::remove_copies(journal, target, |copy| !plan.nodes.contains_key(&copy.key))?;

    let due: Vec<_> = plan.nodes.values().filter(|node| is_due(node, target, &journal.id)).collect();
    let rank = due.iter().map(|node| node.rank).min();
    write(due.iter().filter(|node| Some(node.rank) == rank).map(|node| bring(node, target, &journal.id)))?;

    look(state, Some(Look::Everything), Some(Look::Movable))?;
    stop(altered(&plan, target, &journal.id))?;
    if journal.backup.is_some() && !state.backed_up {
        return Break(Step::Backup);
    }
    let mut verified = Journal { phase: Phase::Verified, leaving: plan.census(), ..journal.clone() };
    for cluster in &mut verified.selection.clusters {
        let machines = readiness::machines(source, &cluster_key(cluster));
        cluster.without_node = readiness::unfinished_machines(&machines).len();
        cluster.machines = readiness::machine_census(&machines, cluster.without_node == 0);
    }
    Break(Step::Record(Box::new(verified)))
}

/// Its owners, with their UIDs on the target. They are all there once the lower ranks are.
fn owners<'a>(node: &Node<'a>, target: &'a Snapshot) -> Vec<(&'a OwnerReference, &'a str)> {
    node.owners.iter().filter_map(|(owner, key)| Some((*owner, target.get(key)?.uid.as_str()))).collect()
}

fn lacking_owners(node: &Node, twin: &Item, target: &Snapshot) -> Vec<OwnerReference> {
    let lacking = owners(node, target).into_iter().filter(|(_, uid)| twin.owners.iter().all(|has| has.uid != *uid));
    lacking.map(|(owner, uid)| copy::pointing_at(owner, uid)).collect()
}

fn is_due(node: &Node, target: &Snapshot, pivot: &str) -> bool {
    target.get(&node.item.key).is_none_or(|twin| match twin.stamp(pivot) {
        Some(stamp) => stamp.digest != node.item.digest || !lacking_owners(node, twin, target).is_empty(),
        None => node.of_cluster && !lacking_owners(node, twin, target).is_empty(),
    })
}

fn bring(node: &Node, target: &Snapshot, pivot: &str) -> Write {
    let body = || copy::stamped(node.item, pivot, node.rank, &owners(node, target));
    let action = match target.get(&node.item.key) {
        None => Action::Create(body()),
        Some(twin) if twin.stamp(pivot).is_some() => {
            let mut body = body();
            body["metadata"]["resourceVersion"] = json!(twin.version);
            Action::Replace(body)
        }
        // An earlier pivot brought this shared object. It must outlive the Cluster that it came with.
        Some(twin) => {
            let joining = lacking_owners(node, twin, target)
                .into_iter()
                .map(|owner| OwnerReference { controller: owner.controller.map(|_| false), ..owner });
            return Write::set_owners(
                Side::Target,
                twin,
                &twin.owners.iter().cloned().chain(joining).collect::<Vec<_>>(),
            );
        }
    };
    Write { side: Side::Target, key: node.item.key.clone(), action }
}

/// Whether the target's object of this name is something else than the original, which it can stand in for.
pub fn is_foreign(node: &Node, twin: &Item) -> bool {
    let is_shareable = !node.of_cluster || node.fate == Fate::Copy || kinds::is_inert(&twin.key);
    !(kinds::is_namespace(&twin.key) || (is_shareable && twin.content == node.item.content))
}

/// Names that the target already uses. Nothing is ever overwritten.
pub fn conflicts(plan: &Plan, target: &Snapshot, pivot: &str) -> Vec<Finding> {
    let twins = || plan.nodes.values().filter_map(|node| Some((node, target.get(&node.item.key)?)));
    // The target may keep its own version of something that no moving Cluster uses, if the source keeps its own.
    let matters = |node: &Node| !node.spare || node.fate == Fate::Move;
    let mut taken: Vec<_> = twins()
        .filter(|(node, twin)| twin.stamp(pivot).is_none() && matters(node) && is_foreign(node, twin))
        .map(|(_, twin)| &twin.key)
        .collect();
    taken.sort_by_key(|key| !kinds::is_cluster(key));
    let taken = about(Side::Target, "name-conflict", taken, |names| {
        format!("The target already has {names}, which this pivot did not put there. Nothing is ever overwritten.")
    });
    let advice = "Check that this is the right target. A shared object must have the same content on both sides.";
    let dying = twins().filter(|(_, twin)| twin.terminating).map(|(_, twin)| &twin.key);
    let dying = about(Side::Target, "terminating", dying, |names| {
        format!("On the target, a deletion of {names} is under way.")
    });
    [taken.map(|finding| finding.advise(advice)), dying].into_iter().flatten().collect()
}

/// Copies that the target's schema or webhooks changed.
fn altered(plan: &Plan, target: &Snapshot, pivot: &str) -> Option<Finding> {
    plan.nodes.values().filter(|node| !kinds::is_namespace(&node.item.key)).find_map(|node| {
        let twin = target.get(&node.item.key).filter(|twin| twin.stamp(pivot).is_some())?;
        let lost = Some(copy::lost(node.item, twin)).filter(|lost| !lost.is_empty())?;
        let summary = format!("The target's copy of {} lacks or has changed {}.", twin.key, some_of(lost, 3));
        let finding = findings::error("fields-lost", Side::Target, &twin.key, summary);
        Some(finding.advise("Abort, and look at the target's provider versions and mutating webhooks."))
    })
}
