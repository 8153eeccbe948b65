use kubectl_capi_shared::{
    capi::{Cluster, HealthCheck},
    codes::Code,
    object::{Condition, Object, flatten},
    report::{Evidence, Risk, Seen},
};

use crate::{
    case::Case,
    cause::{Aspect, Cause, Diagnosis, Stage, subject},
    graph::{Role, Vertex},
    signals::{Words, summarize},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: Code {
        name: "remediation-blocked",
        title: "Unhealthy Machines are not being replaced",
        explanation: "\
            A MachineHealthCheck stops remediating when more Machines are unhealthy than its limit
            allows, because a common cause is then more likely than bad hosts. A control plane
            refuses to remediate its only Machine, or one whose loss would cost etcd its quorum.

            This says why nothing heals. Where the reason why they are unhealthy is known, that is
            the cause, and this is a warning.",
    },
    stage: Stage::Remediation,
    aspect: Aspect::Health,
    reads: &[],
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let marked = marked(case);
    let checks = case.graph.with_role(Role::HealthCheck);
    let by_checks =
        checks.filter_map(|(vertex, check)| short_circuited(case, vertex, check, &marked));
    by_checks
        .chain(refused(case, &marked))
        .map(|cause| cause.warning_as_symptom())
        .collect()
}

/// The Machines that a health check has marked unhealthy.
fn marked<'c, 'a>(case: &'c Case<'a>) -> Vec<&'c Vertex<'a>> {
    case.graph
        .all_machines()
        .filter(|(_, machine)| machine.failed_health_check().is_some())
        .map(|(vertex, _)| vertex)
        .collect()
}

/// The health check itself has stopped, at its limit.
fn short_circuited<'a>(
    case: &Case<'a>,
    vertex: &Vertex,
    check: &'a Object,
    marked: &[&Vertex<'a>],
) -> Option<Cause> {
    let refusal = HealthCheck(check).short_circuit()?;
    let is_selected = |machine| HealthCheck(check).selects(machine);
    let unhealthy: Vec<_> = marked
        .iter()
        .copied()
        .filter(|machine| machine.machine().is_some_and(is_selected))
        .collect();
    let first = unhealthy.first()?;
    let who = subject(
        &first.reference,
        unhealthy.len(),
        "has an unhealthy Node",
        "have unhealthy Nodes",
    );
    let summary = format!(
        "{who}, and {check} has stopped remediation: too many are unhealthy for its limit \
         (maxUnhealthy)"
    );
    // The topology controller would undo an edit of the check.
    let editable = case
        .cluster
        .filter(|cluster| cluster.topology().is_some())
        .map_or(check, Cluster::object);
    let advice =
        "Look for what these hosts have in common. If replacing them is right, raise the limit";
    let cause = DIAGNOSIS
        .error(vertex.reference.clone(), summary)
        .at(case, &unhealthy)
        .ending("short-circuited")
        .since(refusal.since)
        .seen(Seen::Condition, refusal.to_string())
        .with(health_evidence(first))
        .edit(case, editable, Risk::Disruptive, advice);
    Some(cause)
}

/// The Machines' owner, or an external remediation, does not act on the mark.
fn refused<'a>(case: &Case<'a>, marked: &[&Vertex<'a>]) -> Option<Cause> {
    let machines: Vec<_> = marked
        .iter()
        .copied()
        .filter(|machine| refusal_of(machine).is_some())
        .collect();
    let first = machines.first()?;
    let refusal = refusal_of(first)?;
    let (one, many) = (
        "is unhealthy, and is not replaced",
        "are unhealthy, and are not replaced",
    );
    let summary = format!(
        "{}: {}",
        subject(&first.reference, machines.len(), one, many),
        summarize(refusal.words())
    );
    let advice = if refusal.name == "OwnerRemediated" {
        "Repair the host by hand: deleting a control plane Machine could lose etcd's quorum, or \
         all of its data"
    } else {
        "Repair the external remediation, or the host by hand"
    };
    let cause = DIAGNOSIS
        .error(first.reference.clone(), summary)
        .at(case, &machines)
        .since(refusal.since)
        .with(health_evidence(first))
        .seen(Seen::Condition, refusal.to_string())
        .advise(advice);
    Some(cause)
}

fn refusal_of<'a>(machine: &Vertex<'a>) -> Option<&'a Condition> {
    machine
        .object()?
        .conditions
        .iter()
        .find(|condition| is_refusal(condition))
}

fn is_refusal(condition: &Condition) -> bool {
    let Condition {
        name,
        reason,
        message,
        ..
    } = condition;
    let is_of_remediation = name.ends_with("Remediated") || name.starts_with("ExternalRemediation");
    let has_failed =
        reason.contains("CannotBe") || reason.ends_with("Failed") || reason.ends_with("NotFound");
    let says_so = Words::of(message).has_any(&["can't remediate", "cannot remediate"]);
    is_of_remediation && condition.is_false() && (has_failed || says_so)
}

fn health_evidence(machine: &Vertex) -> Option<Evidence> {
    let is_of_health = |c: &&Condition| {
        ["NodeReady", "NodeHealthy", "HealthCheckSucceeded"].contains(&c.name.as_str())
    };
    let said = machine
        .object()?
        .conditions
        .iter()
        .filter(is_of_health)
        .find(|c| !c.is_true() && !c.message.is_empty())?;
    Some(Evidence {
        source: Seen::Condition,
        text: format!("{}: {}", machine.reference, flatten(&said.message)),
    })
}
