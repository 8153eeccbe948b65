//! What an object says is wrong with it, wherever it says so: its status, conditions, Events or controller's log.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::Timestamp;
use kubectl_capi_shared::{
    object::{Object, capi},
    report::{Evidence, Seen},
};

use super::{
    Case, conditions, events,
    graph::{Graph, Node, Role},
    log::Line,
    seconds_since,
    state::failure_of,
    words::{self, Outlook, has_any},
};
use crate::kinds;

/// controller-runtime's longest back-off, and some slack.
const LONGEST_BACKOFF: i64 = 1100;

#[derive(Clone, Debug)]
pub struct Complaint {
    pub text: String,
    pub evidence: Evidence,
    pub since: Option<Timestamp>,
    /// It is still true, and will not pass by itself. Others count only once nothing has moved for long.
    pub is_firm: bool,
}

/// How long an error must have gone on before it is more than a stumble.
fn patience(text: &str) -> i64 {
    match words::outlook(text) {
        Outlook::Permanent => 0,
        Outlook::Unclear => 120,
        Outlook::Passing => 420,
    }
}

/// A failure that a provider keeps in a status field of its own invention.
pub fn status_error(object: &Object) -> Option<(String, String)> {
    let status = object.at("status");
    let phase =
        ["phase", "state", "instanceState", "provisioningState", "provisioning.state", "operationalStatus", "status"]
            .into_iter()
            .find_map(|path| {
                Some((
                    format!("status.{path}"),
                    status.at(path).str().filter(|value| has_any(value, &["fail", "error"]))?.to_owned(),
                ))
            });
    let mut found = None;
    status.walk("status", &mut |path, field| {
        let key = path.rsplit('.').next().unwrap_or_default();
        let is_error_field = has_any(path, &["error", "fault", "failure"])
            && !has_any(path, &["default", "domain", "count", "time", "type", "reason"]);
        let is_message = has_any(key, &["message", "reason", "detail"])
            && (phase.is_some() || field.str().is_some_and(words::is_failure));
        if let Some(text) = field.str().filter(|text| {
            (is_error_field || is_message)
                && found.as_ref().is_none_or(|(_, best): &(_, String)| best.len() < text.len())
        }) {
            found = Some((path.to_owned(), text.to_owned()));
        }
    });
    found.or(phase)
}

/// Whether a node's conditions are its own: a provider's object's are, and a control plane's that has no Machines.
pub fn is_own(graph: &Graph, node: &Node) -> bool {
    node.role.is_providers() || (node.role == Role::ControlPlane && !graph.has_machines(node))
}

pub fn of_topology(cluster: &Object, now: Timestamp) -> Option<Complaint> {
    let is_failure = |c: &Complaint| {
        c.evidence.text.starts_with("TopologyReconciled=")
            && c.evidence.text.contains("Failed)")
            && !words::is_noise(&c.text)
    };
    cluster.condition("TopologyReconciled").filter(|current| current.is_false())?;
    stated(cluster, true, now).into_iter().find(is_failure)
}

/// The node's complaints, the most telling first.
pub fn of(case: &Case, node: &Node) -> Vec<Complaint> {
    let Some(object) = node.object().filter(|_| !node.is_settled()) else { return Vec::new() };
    let is_own = is_own(&case.graph, node);
    let mut found = stated(object, is_own, case.now);
    // A Machine that is being made logs its share of errors, so these count only where nothing below explains them.
    let is_failing_to_create = matches!(node.role, Role::Set | Role::ControlPlane) && node.state.is_pending();
    if !node.is_held && (is_own || is_failing_to_create || case.graph.is_frontier(node)) {
        let progressed = object
            .conditions
            .iter()
            .filter(|c| c.is_true() && c.name != "Paused" && !conditions::is_bad(c) && is_own)
            .filter_map(|c| c.since)
            .max();
        let progressed = progressed
            .max(object.meta.deleted)
            .max(case.graph.machines(node).filter_map(|machine| machine.object()?.meta.created).max());
        found.extend(from_events(case, object, progressed));
        found.extend(from_logs(case, node, object, progressed));
    }
    found.retain(|complaint| !words::is_noise(&complaint.text));
    // A bare reason says less than any sentence.
    found.sort_by_key(|complaint| {
        (!complaint.is_firm, !complaint.text.contains(' '), words::outlook(&complaint.text) == Outlook::Passing)
    });
    // One firm report vouches for the sentence that explains it.
    if let Some(sentence) = found.iter().position(|c| c.text.contains(' ')).filter(|_| found[0].is_firm) {
        found[sentence].is_firm = true;
        found[..=sentence].rotate_right(1);
    }
    found
}

/// What the object's own status and conditions say. `is_own` is false where conditions mostly mirror others'.
pub fn stated(object: &Object, is_own: bool, now: Timestamp) -> Vec<Complaint> {
    let mut found = Vec::new();
    let from_status = |path: &str, text: &str, is_firm| {
        let evidence = Evidence { source: Seen::Status, text: format!("{path}: {text}") };
        Complaint { text: text.into(), evidence, since: None, is_firm }
    };
    if let Some(failure) =
        failure_of(object).filter(|failure| is_own || !failure.starts_with("Failure detected from referenced"))
    {
        found.push(from_status("status.failureMessage", failure, true));
    }
    let mut faults: Vec<_> = object
        .conditions
        .iter()
        .filter(|c| conditions::is_fault(c) && (is_own || !conditions::is_derived(c)))
        .collect();
    // The deprecated list often has the real error, and a summary only repeats it.
    faults.sort_by_key(|c| {
        (["Ready", "Available"].contains(&c.name.as_str()), c.severity != "Error", c.severity.is_empty())
    });
    found.extend(faults.into_iter().map(|condition| {
        let said = format!("{} {}", condition.reason, condition.message);
        // An old condition takes a new time with each new request ID in its message.
        let began = if condition.severity.is_empty() {
            condition.since
        } else {
            object.meta.deleted.or(object.meta.created).filter(|_| !was_ready(object)).or(condition.since)
        };
        Complaint {
            text: words::flatten(if words::is_noise(&condition.message) {
                &condition.reason
            } else {
                condition.words()
            }),
            evidence: Evidence { source: Seen::Condition, text: words::flatten(&condition.to_string()) },
            since: condition.since,
            is_firm: condition.reason != "InternalError" && seconds_since(began, now) >= patience(&said),
        }
    }));
    if let Some((path, text)) = status_error(object).filter(|(path, _)| is_own && !path.contains("failure")) {
        found.push(from_status(&path, &text, seconds_since(object.meta.created, now) >= patience(&text)));
    }
    found
}

fn was_ready(object: &Object) -> bool {
    object.meta.deleted.is_none() && object.first(&["status.initialization.provisioned", "status.ready"]).is_true()
}

/// Whether an error that was seen from `first` to `last` is firm. Back-off doubles, so silence for longer than it
/// had gone on means that it has stopped.
fn is_recurring(text: &str, first: Option<Timestamp>, last: Option<Timestamp>, now: Timestamp) -> bool {
    let (silence, lasted) = (seconds_since(last, now), last.map_or(0, |last| seconds_since(first, last)));
    silence <= (lasted.saturating_mul(2).saturating_add(90)).min(LONGEST_BACKOFF) && lasted >= patience(text) / 2
}

fn is_superseded(last: Option<Timestamp>, progressed: Option<Timestamp>) -> bool {
    last.zip(progressed).is_some_and(|(last, progressed)| progressed.as_second() > last.as_second() + 2)
}

fn from_events(case: &Case, object: &Object, progressed: Option<Timestamp>) -> Vec<Complaint> {
    let is_wait = |event: &events::Event| {
        words::is_waiting(event.message)
            || has_any(event.reason, &["controlplaneunhealthy", "drain", "remediation", "volumedetach"])
    };
    let warnings = events::warnings(case.store, object)
        .into_iter()
        .filter(|event| !is_wait(event) && !is_superseded(event.last, progressed));
    let complaint = |event: events::Event| {
        let times = if event.count > 1 { format!(" (×{})", event.count) } else { String::new() };
        let is_final = words::outlook(event.message) == Outlook::Permanent && !capi::CORE.eq(object.group());
        Complaint {
            text: event.message.into(),
            evidence: Evidence { source: Seen::Event, text: format!("{}{times}: {}", event.reason, event.message) },
            since: event.first,
            is_firm: is_final || is_recurring(event.message, event.first, event.last, case.now),
        }
    };
    warnings.map(complaint).collect()
}

/// The log lines about a node's object, with the name of the controller that wrote each. Oldest first.
pub fn log_lines<'a>(case: &Case<'a>, node: &Node, object: &Object) -> Vec<(&'a str, &'a Line)> {
    let mut lines = Vec::new();
    for controller in case.management.responsible(kinds::of(object)).controllers {
        for log in case.management.logs_of(&controller) {
            let mut about = log.about(object);
            // Some providers key their lines by the Machine or Cluster alone.
            if let Some(parent) = case
                .graph
                .parent(node)
                .and_then(Node::object)
                .filter(|_| about.is_empty() && !controller.is_core() && node.role != Role::Need)
            {
                about = log
                    .about(parent)
                    .into_iter()
                    .filter(|line| parent.kind != "Cluster" || line.has_one_subject())
                    .collect();
            }
            lines.extend(about.into_iter().map(|line| (controller.deployment.name(), line)));
        }
    }
    lines.sort_by_key(|(_, line)| line.time);
    lines
}

fn from_logs(case: &Case, node: &Node, object: &Object, progressed: Option<Timestamp>) -> Vec<Complaint> {
    // A line from before the object was made is about an earlier one of its name.
    let progressed = progressed.max(object.meta.created);
    let mut by_shape: BTreeMap<String, (Option<Timestamp>, &str, &Line, String)> = BTreeMap::new();
    for (controller, line) in log_lines(case, node, object)
        .into_iter()
        .filter(|(_, line)| line.is_error && !is_superseded(line.time, progressed))
    {
        let text = line.words();
        let shape = words::shape(&text);
        let first = by_shape.get(&shape).map_or(line.time, |(first, ..)| *first);
        by_shape.insert(shape, (first, controller, line, text));
    }
    let mut errors: Vec<_> = by_shape.into_values().filter(|(.., text)| !words::is_waiting(text)).collect();
    errors.sort_by_key(|(_, _, line, _)| Reverse(line.time));
    let complaint = |(since, controller, line, text): (_, &str, &Line, String)| Complaint {
        evidence: Evidence { source: Seen::Log, text: format!("{controller}: {text}") },
        since,
        is_firm: is_recurring(&text, since, line.time, case.now),
        text,
    };
    errors.into_iter().map(complaint).collect()
}
