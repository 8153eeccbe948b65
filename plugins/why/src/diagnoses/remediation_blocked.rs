use kubectl_capi_shared::{
    object::{Condition, Object},
    report::{Evidence, Risk, Seen},
};

use super::Diagnosis;
use crate::{
    cause::{Cause, subject},
    model::{
        Case,
        graph::{Node, Role},
        selector,
        words::{flatten, gist, has_any},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "remediation-blocked",
    title: "Unhealthy Machines are not being replaced",
    explanation: "\
        A MachineHealthCheck stops remediating when more Machines are unhealthy than its limit allows, because a
        common cause is then more likely than bad hosts. A control plane refuses to remediate its only Machine, or
        one whose loss would cost etcd its quorum.

        This says why nothing heals. Where the reason for the sickness is known, that is the cause, and this is a
        warning.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let condemned = condemned(case);
    let checks = case.graph.with_role(Role::HealthCheck);
    let by_checks = checks.filter_map(|(node, check)| short_circuited(case, node, check, &condemned));
    by_checks.chain(refused(case, &condemned)).map(|cause| Cause { lingers: true, ..cause }).collect()
}

/// The health checks' verdict that a Machine is unhealthy.
fn condemned<'c, 'a>(case: &'c Case<'a>) -> Vec<&'c Node<'a>> {
    case.graph
        .with_role(Role::Machine)
        .filter(|(_, machine)| machine.failing("HealthCheckSucceeded").is_some())
        .map(|(node, _)| node)
        .collect()
}

/// The health check itself has stopped, at its limit.
fn short_circuited<'a>(case: &Case<'a>, node: &Node, check: &'a Object, condemned: &[&Node<'a>]) -> Option<Cause> {
    let refusal = check.failing("RemediationAllowed")?;
    let is_selected = |machine: &Object| selector::matches(check.at("spec.selector"), &machine.meta.labels);
    let sick: Vec<_> = condemned.iter().copied().filter(|machine| machine.object().is_some_and(is_selected)).collect();
    let first = sick.first()?;
    let who = subject(&first.reference, sick.len(), "has a Node that is not ready", "have Nodes that are not ready");
    let summary =
        format!("{who}, and {check} has stopped remediation: too many are unhealthy for its limit (maxUnhealthy)");
    // The topology controller would undo an edit of the check.
    let editable = case.cluster.filter(|cluster| cluster.at("spec.topology").exists()).unwrap_or(check);
    let advice = "Look for what these hosts have in common. If replacing them is right, raise the limit";
    let cause = Cause::error(node.reference.clone(), summary)
        .at(case, &sick)
        .ending("short-circuited")
        .since(refusal.since)
        .seen(Seen::Condition, refusal.to_string())
        .with(sickness(first))
        .change(case, editable, Risk::Disruptive, advice, case.kubectl_on("edit", &editable.reference(), ""));
    Some(cause)
}

/// The Machines' owner, or an external remediation, does not act on the verdict.
fn refused<'a>(case: &Case<'a>, condemned: &[&Node<'a>]) -> Option<Cause> {
    let machines: Vec<_> = condemned.iter().copied().filter(|machine| refusal_of(machine).is_some()).collect();
    let first = machines.first()?;
    let refusal = refusal_of(first)?;
    let (one, many) = ("is unhealthy, and is not replaced", "are unhealthy, and are not replaced");
    let summary = format!("{}: {}", subject(&first.reference, machines.len(), one, many), gist(refusal.words()));
    let advice = if refusal.name == "OwnerRemediated" {
        "Repair the host by hand: deleting a control plane Machine could lose etcd's quorum, or all of its data"
    } else {
        "Repair the external remediation, or the host by hand"
    };
    let cause = Cause::error(first.reference.clone(), summary)
        .at(case, &machines)
        .since(refusal.since)
        .with(sickness(first))
        .seen(Seen::Condition, refusal.to_string())
        .advise(advice);
    Some(cause)
}

fn refusal_of<'a>(machine: &Node<'a>) -> Option<&'a Condition> {
    machine.object()?.conditions.iter().find(|condition| is_refusal(condition))
}

fn is_refusal(condition: &Condition) -> bool {
    let Condition { name, reason, message, .. } = condition;
    let is_of_remediation = name.ends_with("Remediated") || name.starts_with("ExternalRemediation");
    let has_failed = reason.contains("CannotBe") || reason.ends_with("Failed") || reason.ends_with("NotFound");
    let says_so = has_any(message, &["can't remediate", "cannot remediate"]);
    is_of_remediation && condition.is_false() && (has_failed || says_so)
}

fn sickness(machine: &Node) -> Option<Evidence> {
    let is_of_health = |c: &&Condition| ["NodeReady", "NodeHealthy", "HealthCheckSucceeded"].contains(&c.name.as_str());
    let said =
        machine.object()?.conditions.iter().filter(is_of_health).find(|c| !c.is_true() && !c.message.is_empty())?;
    Some(Evidence { source: Seen::Condition, text: format!("{}: {}", machine.reference, flatten(&said.message)) })
}
