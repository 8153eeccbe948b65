use std::collections::BTreeMap;

use jiff::Timestamp;
use kubectl_capi_shared::{
    cli::duration,
    object::Object,
    report::{Evidence, Risk, Seen},
    text::count,
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    kinds,
    model::{
        Case,
        events::{self, Event},
        graph::{Node, Role},
        seconds_since, selector,
    },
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
/// Cluster API's default for `nodeStartupTimeout`.
const DEFAULT_TIMEOUT: i64 = 600;
/// Verdicts closer together than this are one round.
const ONE_ROUND: i64 = 30;
/// A loop whose next verdict is this late has ended.
const OVERDUE: i64 = 600;

struct Loop<'c, 'a> {
    node: &'c Node<'a>,
    check: &'a Object,
    /// One for each Machine that was condemned.
    verdicts: Vec<Event<'a>>,
    stuck: Vec<&'c Node<'a>>,
    since: Timestamp,
    timeout: i64,
}

fn find(case: &Case) -> Vec<Cause> {
    let Some(cluster) = case.cluster.filter(|cluster| cluster.meta.deleted.is_none()) else { return Vec::new() };
    let checks = case.graph.with_role(Role::HealthCheck);
    let loops = checks.filter_map(|(node, check)| looping(case, cluster, node, check));
    loops.map(|found| cause(case, cluster, &found)).collect()
}

fn looping<'c, 'a>(
    case: &'c Case<'a>,
    cluster: &'a Object,
    node: &'c Node<'a>,
    check: &'a Object,
) -> Option<Loop<'c, 'a>> {
    let verdicts = verdicts(case, cluster, check);
    let first = verdicts.iter().filter_map(|verdict| verdict.first).min()?;
    let last = verdicts.iter().filter_map(|verdict| verdict.first).max()?;
    let is_selected = |machine: &Object| selector::matches(check.at("spec.selector"), &machine.meta.labels);
    let targets: Vec<_> = case.graph.with_role(Role::Machine).filter(|(_, machine)| is_selected(machine)).collect();
    let mut stuck: Vec<_> = targets.iter().map(|(node, _)| *node).filter(|node| node.state.is_pending()).collect();
    if stuck.is_empty() {
        // Between a deletion and the next creation there is no Machine to point at.
        stuck.extend(case.graph.frontier().filter(|node| matches!(node.role, Role::Set | Role::ControlPlane)));
    }
    let timeout = startup_timeout(check).unwrap_or(DEFAULT_TIMEOUT);
    // One round of replacements is a repair. A loop condemns Machines that were made after the first verdict.
    let has_repeated = verdicts.len() > stuck.len() && seconds_since(Some(first), last) >= ONE_ROUND;
    let has_recovered = targets.iter().any(|(node, machine)| node.is_settled() && machine.meta.created > Some(last));
    let has_ended = seconds_since(Some(last), case.now) > timeout.saturating_add(OVERDUE);
    let is_looping = !stuck.is_empty() && has_repeated && !has_recovered && !has_ended;
    is_looping.then_some(Loop { node, check, verdicts, stuck, since: first, timeout })
}

fn verdicts<'a>(case: &Case<'a>, cluster: &'a Object, check: &Object) -> Vec<Event<'a>> {
    let all = case.store.within(kinds::EVENT, cluster.namespace()).filter(|event| events::is_verdict_of(event, check));
    let by_machine: BTreeMap<_, _> =
        all.map(|event| (event.at("involvedObject.name").text(), Event::of(event))).collect();
    by_machine.into_values().collect()
}

/// In seconds, from the new field or the old.
fn startup_timeout(check: &Object) -> Option<i64> {
    check.at("spec.checks.nodeStartupTimeoutSeconds").int().or_else(|| {
        let timeout = duration(check.at("spec.nodeStartupTimeout").str()?).ok()?;
        timeout.as_secs().try_into().ok()
    })
}

fn cause<'a>(case: &Case<'a>, cluster: &Object, found: &Loop<'_, 'a>) -> Cause {
    let Loop { node, check, verdicts, stuck, since, timeout } = found;
    let is_hasty = *timeout < HASTY;
    let replaced = count(verdicts.len(), "Machine");
    let summary = format!(
        "{check} is in a loop: it has replaced {replaced} as unhealthy, \
         and no new one becomes ready within its nodeStartupTimeout of {timeout}s"
    );
    let latest = verdicts.iter().max_by_key(|verdict| verdict.last);
    let cause = Cause::error(node.reference.clone(), summary)
        .at(case, stuck)
        .and_below(case, stuck)
        .ending("keeps replacing them")
        .likely_if(!is_hasty)
        .since(Some(*since))
        .with(latest.map(|verdict| Evidence { source: Seen::Event, text: verdict.message.into() }));
    if is_hasty {
        // The topology controller would undo an edit of the check.
        let editable = if cluster.at("spec.topology").exists() { cluster } else { check };
        let edit = case.kubectl_on("edit", &editable.reference(), "");
        cause.change(case, editable, Risk::Safe, "Raise the startup timeout to longer than a boot takes", edit)
    } else if stuck[0].role != Role::Machine {
        cause.advise("On the next Machine's host, read /var/log/cloud-init-output.log before it is replaced")
    } else {
        let keep = case.kubectl_on("annotate", &stuck[0].reference, "cluster.x-k8s.io/skip-remediation=");
        cause.run(Risk::Safe, "Keep one Machine, and read /var/log/cloud-init-output.log on its host", keep)
    }
}
