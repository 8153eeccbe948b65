use std::collections::BTreeMap;

use kubectl_capi_shared::{
    cli::duration,
    report::{Evidence, Risk, Seen},
    text::count,
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    kinds,
    model::{Case, events, graph::Role, seconds_since, selector},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "remediation-loop",
    title: "A health check keeps replacing Machines before they join",
    explanation: "\
        A MachineHealthCheck deletes a Machine whose Node has not appeared within `nodeStartupTimeout`, and its
        replacement meets the same end. The cluster always looks busy and never gets anywhere. Either the timeout is
        shorter than a boot takes, or the Machines cannot join at all.",
    find,
};

/// Shorter than most clouds need to boot and join.
const HASTY: i64 = 300;

fn find(case: &Case) -> Vec<Cause> {
    let Some(cluster) = case.cluster.filter(|cluster| cluster.meta.deleted.is_none()) else { return Vec::new() };
    case.graph.with_role(Role::HealthCheck).filter_map(|(node, check)| {
        let verdicts = case.store.within(kinds::EVENT, cluster.namespace()).filter(|event| events::is_verdict_of(event, check));
        let victims: BTreeMap<_, _> = verdicts.map(|event| (event.at("involvedObject.name").text(), events::Event::of(event))).collect();
        let targets: Vec<_> = case.graph.with_role(Role::Machine).filter(|(_, machine)| selector::matches(check.at("spec.selector"), &machine.meta.labels)).collect();
        let young: Vec<_> = targets.iter().filter(|(node, _)| node.state.is_pending()).map(|(node, _)| *node).collect();
        // Between a deletion and the next creation there is no Machine to point at.
        let groups: Vec<_> = case.graph.frontier().filter(|node| matches!(node.role, Role::Set | Role::ControlPlane)).collect();
        let stuck = if young.is_empty() { groups } else { young };
        // One round of replacements is a repair. A loop condemns Machines that were made after the first verdict.
        let (first, last) = (victims.values().filter_map(|event| event.first).min()?, victims.values().filter_map(|event| event.first).max()?);
        let is_loop = victims.len() > stuck.len().max(1) && seconds_since(Some(first), last) >= 30;
        let timeout = check.at("spec.checks.nodeStartupTimeoutSeconds").int().or_else(|| duration(check.at("spec.nodeStartupTimeout").str()?).ok()?.as_secs().try_into().ok()).unwrap_or(600);
        let has_recovered = targets.iter().any(|(node, machine)| node.is_settled() && machine.meta.created > Some(last));
        if !is_loop || stuck.is_empty() || has_recovered || seconds_since(Some(last), case.now) > timeout.saturating_add(600) {
            return None;
        }
        let cause = Cause::error(node.reference.clone(), format!("{check} is in a loop: it has replaced {} as unhealthy, and no new one becomes ready within its nodeStartupTimeout of {timeout}s", count(victims.len(), "Machine")))
            .at(case, &stuck)
            .and_below(case, &stuck)
            .ending("keeps replacing them")
            .likely_if(timeout >= HASTY)
            .since(Some(first))
            .with(victims.values().max_by_key(|event| event.last).map(|event| Evidence { source: Seen::Event, text: event.message.into() }));
        let editable = if cluster.at("spec.topology").exists() { cluster } else { check };
        Some(if timeout < HASTY {
            cause.change(case, editable, Risk::Safe, "Raise the startup timeout to longer than a boot takes", case.kubectl_on("edit", &editable.reference(), ""))
        } else {
            cause.run(Risk::Safe, "Keep one Machine, and read /var/log/cloud-init-output.log on its host", case.kubectl_on("annotate", &stuck[0].reference, "cluster.x-k8s.io/skip-remediation="))
        })
    }).collect()
}
