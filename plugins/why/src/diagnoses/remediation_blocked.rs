use kubectl_capi_shared::{
    object::Condition,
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
    let sickness = |machines: &[&Node]| {
        let said = machines.first()?.object()?.conditions.iter().find(|c| {
            ["NodeReady", "NodeHealthy", "HealthCheckSucceeded"].contains(&c.name.as_str())
                && !c.is_true()
                && !c.message.is_empty()
        })?;
        Some(Evidence {
            source: Seen::Condition,
            text: format!("{}: {}", machines[0].reference, flatten(&said.message)),
        })
    };
    let mut causes = Vec::new();
    for (node, check) in case.graph.with_role(Role::HealthCheck) {
        let sick: Vec<_> = condemned
            .iter()
            .copied()
            .filter(|m| m.object().is_some_and(|m| selector::matches(check.at("spec.selector"), &m.meta.labels)))
            .collect();
        let Some(refusal) = check.failing("RemediationAllowed").filter(|_| !sick.is_empty()) else { continue };
        let editable = case.cluster.filter(|cluster| cluster.at("spec.topology").exists()).unwrap_or(check);
        let cause = Cause::error(
            node.reference.clone(),
            format!(
                "{}, and {check} has stopped remediation: too many are unhealthy for its limit (maxUnhealthy)",
                subject(
                    &sick[0].reference,
                    sick.len(),
                    "has a Node that is not ready",
                    "have Nodes that are not ready"
                )
            ),
        )
        .at(case, &sick)
        .ending("short-circuited")
        .since(refusal.since)
        .seen(Seen::Condition, refusal.to_string())
        .with(sickness(&sick))
        .change(
            case,
            editable,
            Risk::Disruptive,
            "Look for what these hosts have in common. If replacing them is right, raise the limit",
            case.kubectl_on("edit", &editable.reference(), ""),
        );
        causes.push(cause);
    }
    let is_refusal = |c: &&Condition| {
        (c.name.ends_with("Remediated") || c.name.starts_with("ExternalRemediation"))
            && c.is_false()
            && (c.reason.contains("CannotBe")
                || c.reason.ends_with("Failed")
                || c.reason.ends_with("NotFound")
                || has_any(&c.message, &["can't remediate", "cannot remediate"]))
    };
    let refused: Vec<_> =
        condemned.iter().filter_map(|node| Some((*node, node.object()?.conditions.iter().find(is_refusal)?))).collect();
    if let Some((node, refusal)) = refused.first() {
        let machines: Vec<_> = refused.iter().map(|(node, _)| *node).collect();
        let cause = Cause::error(
            node.reference.clone(),
            format!(
                "{}: {}",
                subject(
                    &node.reference,
                    machines.len(),
                    "is unhealthy, and is not replaced",
                    "are unhealthy, and are not replaced"
                ),
                gist(refusal.words())
            ),
        )
        .at(case, &machines)
        .since(refusal.since)
        .with(sickness(&machines))
        .seen(Seen::Condition, refusal.to_string())
        .advise(if refusal.name == "OwnerRemediated" {
            "Repair the host by hand: deleting a control plane Machine could lose etcd's quorum, or all of its data"
        } else {
            "Repair the external remediation, or the host by hand"
        });
        causes.push(cause);
    }
    causes.into_iter().map(|cause| Cause { lingers: true, ..cause }).collect()
}

/// The health checks' verdict that a Machine is unhealthy.
fn condemned<'c, 'a>(case: &'c Case<'a>) -> Vec<&'c Node<'a>> {
    case.graph
        .with_role(Role::Machine)
        .filter(|(_, machine)| machine.failing("HealthCheckSucceeded").is_some())
        .map(|(node, _)| node)
        .collect()
}
