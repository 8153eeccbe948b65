use std::collections::BTreeSet;

use kubectl_capi_shared::{
    lists::grouped,
    report::{Confidence, Risk},
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, subject},
    gather::Lookup,
    model::{
        Case,
        complaints::{self, Complaint},
        graph::{Node, Role},
        state,
        words::{gist, has_any, has_status, shape},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "provider-error",
    title: "A provider reports an error on its object",
    explanation: "\
        The walk went down to the deepest object that is not merely waiting, and this is what that object says: in
        its status or conditions, in an Event, or only in its controller's log. It works the same for any provider.

        An error that retrying cannot cure counts at once. Others count after two minutes, and timeouts and
        throttling after seven. One that has stopped recurring is only \"likely\", and only once nothing has moved
        for `--stuck-after`.",
    find,
};

const CREDENTIAL_WORDS: &[&str] = &[
    "unauthorized",
    "not authorized",
    "authenticat",
    "authfailure",
    "credential",
    "accessdenied",
    "access denied",
    "expiredtoken",
];
const SHORTAGE_WORDS: &[&str] =
    &["quota", "limitexceeded", "limit exceeded", "no more", "exhaust", "insufficient", "capacity", "no valid host"];
const CORRECT_IT: &str = "Correct what the error names, in the cloud or in the spec";

/// Where a provider's object could not be read, its parent's mirror of it may still have the error.
struct Mirrored<'c, 'a> {
    unread: &'c Node<'a>,
    parent: &'c Node<'a>,
    complaint: Complaint,
}

fn find(case: &Case) -> Vec<Cause> {
    let is_candidate = |node: &Node| {
        node.role != Role::Addon
            && complaints::is_own(&case.graph, node)
            && case.graph.upwards(node).all(|above| above.role != Role::Addon)
    };
    let failing = common::failing(case, is_candidate);
    let unread = case.graph.nodes().filter(|node| matches!(node.lookup, Lookup::Gap));
    let mirrors = grouped(unread.filter_map(|node| mirrored(case, node)), |mirror| shape(&mirror.complaint.text));
    let own = failing.iter().map(|(confidence, nodes)| cause(case, *confidence, nodes));
    own.chain(mirrors.iter().map(|group| mirrored_cause(case, group))).collect()
}

fn cause<'a>(case: &Case<'a>, confidence: Confidence, nodes: &[&Node<'a>]) -> Cause {
    let node = nodes[0];
    let complaints = case.complaints(node);
    let error = &complaints[0].text;
    let is_guess = confidence == Confidence::Likely;
    let earliest = complaints.iter().filter_map(|complaint| complaint.since).min();
    let created = node.object().and_then(|object| object.meta.created);
    let mut sources = BTreeSet::new();
    let one_per_source = complaints.iter().filter(|complaint| sources.insert(complaint.evidence.source));
    let owners: Vec<_> = case.graph.upwards(node).skip(1).take_while(|above| above.role.is_providers()).collect();
    let cause = Cause::error(node.reference.clone(), summary(nodes, error))
        .at(case, nodes)
        .and_below(case, nodes)
        .likely_if(is_guess)
        .since(earliest.or(created))
        .with(one_per_source.map(|complaint| complaint.evidence.clone()))
        .quoting(case, &owners);
    let cause = with_fix(cause, case, node, error);
    let cause = with_follow_up(cause, case, node);
    Cause { is_last_resort: is_guess, ..cause }
}

fn summary(nodes: &[&Node], error: &str) -> String {
    let first = &nodes[0].reference;
    let total = nodes.iter().filter(|node| node.reference.kind == first.kind).count();
    let who = if nodes[0].is_deleting() {
        subject(first, total, "cannot be deleted", "cannot be deleted")
    } else if error.starts_with("panic") {
        format!("The controller of {first} crashes on it")
    } else {
        subject(first, total, "is failing", "are failing")
    };
    format!("{who}: {}", gist(error))
}

fn with_fix<'a>(cause: Cause, case: &Case<'a>, node: &Node<'a>, error: &str) -> Cause {
    if let Some(advice) = remedy(error, node.is_deleting()) {
        return cause.advise(advice);
    }
    let Some(source) = case.source_of(node) else { return cause };
    // Templates are immutable.
    if source.kind.ends_with("Template") {
        let advice = "Correct it in the cloud, or point the group at a corrected copy of its template";
        cause.change(case, source, Risk::Safe, advice, case.kubectl_on("get", &source.reference(), "-o yaml"))
    } else {
        cause.change(case, source, Risk::Safe, CORRECT_IT, case.kubectl_on("edit", &source.reference(), ""))
    }
}

fn with_follow_up<'a>(cause: Cause, case: &Case<'a>, node: &Node<'a>) -> Cause {
    let has_given_up = node.object().and_then(state::failure_of).is_some() && !node.is_deleting();
    match case.graph.upwards(node).find(|above| above.role == Role::Machine) {
        Some(machine) if has_given_up => {
            let advice = "The provider has given up on it. Then delete the Machine, so that a new one is made";
            cause.run(Risk::Destructive, advice, case.kubectl_on("delete", &machine.reference, ""))
        }
        _ => {
            let follow = case.controller_log(node).unwrap_or_else(|| case.kubectl_on("describe", &node.reference, ""));
            cause.look("Follow the controller's retries", follow)
        }
    }
}

/// Advice for the kinds of error that no edit of the spec cures.
fn remedy(error: &str, is_deleting: bool) -> Option<&'static str> {
    let advice = if has_any(error, &["secret"]) && has_any(error, &["\" not found"]) {
        "Create the Secret that the error names. The provider needs it to delete, too: \
         stripping its finalizer would leak the cloud's resources"
    } else if error.starts_with("panic") {
        "This is a bug in the provider: report it with the stack trace from its log, or try another release"
    } else if has_any(error, CREDENTIAL_WORDS) || has_status(error, "401") {
        "Renew the provider's cloud credentials, or grant them what the error names"
    } else if is_deleting {
        "Remove in the cloud what still depends on it, often a load balancer or volume that the workload made. \
         Do not strip the finalizer: what it guards would leak, and go on being billed"
    } else if has_any(error, SHORTAGE_WORDS) {
        "The cloud has run out of something: free some, raise the limit, or ask for less. \
         The controller retries by itself"
    } else {
        return None;
    };
    Some(advice)
}

fn mirrored<'c, 'a>(case: &'c Case<'a>, unread: &'c Node<'a>) -> Option<Mirrored<'c, 'a>> {
    let conditions: &[&str] = match unread.role {
        Role::InfraCluster | Role::InfraMachine => &["InfrastructureReady"],
        Role::Bootstrap => &["BootstrapConfigReady", "BootstrapReady"],
        _ => return None,
    };
    let parent = case.graph.parent(unread).filter(|parent| !parent.is_held && !parent.is_settled())?;
    let is_mirrored_error = |complaint: &Complaint| {
        let is_mirror = conditions.iter().any(|name| complaint.evidence.text.starts_with(name));
        // A bare reason, or "1 of 2 completed", names no error.
        let is_telling = complaint.text.contains(' ') && !complaint.text.ends_with(" completed");
        complaint.is_firm && is_mirror && is_telling
    };
    let complaint = complaints::stated(parent.object()?, true, case.now).into_iter().find(is_mirrored_error)?;
    Some(Mirrored { unread, parent, complaint })
}

fn mirrored_cause<'a>(case: &Case<'a>, group: &[Mirrored<'_, 'a>]) -> Cause {
    let Mirrored { unread, parent, complaint } = &group[0];
    let parents: Vec<_> = group.iter().map(|mirror| mirror.parent).collect();
    let who = subject(&unread.reference, group.len(), "is failing", "are failing");
    let advice = remedy(&complaint.text, parent.is_deleting()).unwrap_or(CORRECT_IT);
    Cause::error(unread.reference.clone(), format!("{who}: {}", gist(&complaint.text)))
        .at(case, &parents)
        .ending("not read")
        .since(complaint.since)
        .with([complaint.evidence.clone()])
        .look(advice, case.kubectl_on("describe", &unread.reference, ""))
}
