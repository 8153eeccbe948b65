use std::collections::BTreeSet;

use kubectl_capi_shared::report::{Confidence, Risk};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, grouped, subject},
    gather::Lookup,
    model::{
        Case,
        complaints::{self, Complaint},
        graph::{Node, Role},
        state,
        words::{gist, has_any, shape},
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

fn find(case: &Case) -> Vec<Cause> {
    let is_candidate = |node: &Node| {
        node.role != Role::Addon
            && complaints::is_own(&case.graph, node)
            && case.graph.upwards(node).all(|above| above.role != Role::Addon)
    };
    let own =
        common::failing(case, is_candidate).into_iter().map(|(confidence, nodes)| cause(case, confidence, &nodes));
    own.chain(mirrored(case)).collect()
}

fn cause<'a>(case: &Case<'a>, confidence: Confidence, nodes: &[&Node<'a>]) -> Cause {
    let (node, complaints) = (nodes[0], case.complaints(nodes[0]));
    let (text, is_deleting) = (&complaints[0].text, node.is_deleting());
    let total = nodes.iter().filter(|other| other.reference.kind == node.reference.kind).count();
    let who = match () {
        () if is_deleting => subject(&node.reference, total, "cannot be deleted", "cannot be deleted"),
        () if text.starts_with("panic") => format!("The controller of {} crashes on it", node.reference),
        () => subject(&node.reference, total, "is failing", "are failing"),
    };
    let mut sources = BTreeSet::new();
    let owners = case.graph.upwards(node).skip(1).take_while(|above| above.role.is_providers());
    let mut cause = Cause::error(node.reference.clone(), format!("{who}: {}", gist(text)))
        .at(case, nodes)
        .and_below(case, nodes)
        .likely_if(confidence == Confidence::Likely)
        .since(
            complaints
                .iter()
                .filter_map(|complaint| complaint.since)
                .min()
                .or(node.object().and_then(|object| object.meta.created)),
        )
        .with(
            complaints
                .iter()
                .filter(|complaint| sources.insert(complaint.evidence.source))
                .map(|complaint| complaint.evidence.clone()),
        )
        .quoting(case, &owners.collect::<Vec<_>>());
    cause.is_last_resort = confidence == Confidence::Likely;
    let is_terminal = node.object().and_then(state::failure_of).is_some();
    let machine =
        case.graph.upwards(node).find(|above| above.role == Role::Machine).filter(|_| is_terminal && !is_deleting);
    let cause = match (remedy(text, is_deleting), case.source_of(node)) {
        (Some(advice), _) => cause.advise(advice),
        (None, Some(source)) if source.kind.ends_with("Template") => cause.change(
            case,
            source,
            Risk::Safe,
            "Correct it in the cloud, or point the group at a corrected copy of its template",
            case.kubectl_on("get", &source.reference(), "-o yaml"),
        ),
        (None, Some(source)) => cause.change(
            case,
            source,
            Risk::Safe,
            "Correct what the error names, in the cloud or in the spec",
            case.kubectl_on("edit", &source.reference(), ""),
        ),
        (None, None) => cause,
    };
    match (machine, case.controller_log(node)) {
        (Some(machine), _) => cause.run(
            Risk::Destructive,
            "The provider has given up on it. Then delete the Machine, so that a new one is made",
            case.kubectl_on("delete", &machine.reference, ""),
        ),
        (None, Some(log)) => cause.look("Follow the controller's retries", log),
        (None, None) => cause.look("Follow the controller's retries", case.kubectl_on("describe", &node.reference, "")),
    }
}

/// Advice for the kinds of error that no edit of the spec cures.
fn remedy(error: &str, is_deleting: bool) -> Option<&'static str> {
    Some(match () {
        () if has_any(error, &["secret"]) && has_any(error, &["\" not found"]) => {
            "Create the Secret that the error names. The provider needs it to delete, too: stripping its finalizer would leak the cloud's resources"
        }
        () if error.starts_with("panic") => {
            "This is a bug in the provider: report it with the stack trace from its log, or try another release"
        }
        () if has_any(
            error,
            &[
                "unauthorized",
                "not authorized",
                "authenticat",
                "authfailure",
                "credential",
                "accessdenied",
                "access denied",
                "401",
                "expiredtoken",
            ],
        ) =>
        {
            "Renew the provider's cloud credentials, or grant them what the error names"
        }
        () if is_deleting => {
            "Remove in the cloud what still depends on it, often a load balancer or volume that the workload made. Do not strip the finalizer: what it guards would leak, and go on being billed"
        }
        () if has_any(
            error,
            &[
                "quota",
                "limitexceeded",
                "limit exceeded",
                "no more",
                "exhaust",
                "insufficient",
                "capacity",
                "no valid host",
            ],
        ) =>
        {
            "The cloud has run out of something: free some, raise the limit, or ask for less. The controller retries by itself"
        }
        () => return None,
    })
}

/// Where a provider's object could not be read, its parent's mirror of it may still have the error.
fn mirrored(case: &Case) -> Vec<Cause> {
    let unread = case.graph.nodes().filter(|node| matches!(node.lookup, Lookup::Gap)).filter_map(|node| {
        let names: &[&str] = match node.role {
            Role::InfraCluster | Role::InfraMachine => &["InfrastructureReady"],
            Role::Bootstrap => &["BootstrapConfigReady", "BootstrapReady"],
            _ => return None,
        };
        let parent = case.graph.parent(node).filter(|parent| !parent.is_held && !parent.is_settled())?;
        let is_mirror = |c: &Complaint| {
            c.is_firm
                && c.text.contains(' ')
                && names.iter().any(|name| c.evidence.text.starts_with(name))
                && !c.text.ends_with(" completed")
        };
        Some((node, parent, complaints::stated(parent.object()?, true, case.now).into_iter().find(is_mirror)?))
    });
    grouped(unread, |(.., complaint)| shape(&complaint.text))
        .iter()
        .map(|group| {
            let (node, _, complaint) = &group[0];
            let parents: Vec<_> = group.iter().map(|(_, parent, _)| *parent).collect();
            Cause::error(
                node.reference.clone(),
                format!(
                    "{}: {}",
                    subject(&node.reference, group.len(), "is failing", "are failing"),
                    gist(&complaint.text)
                ),
            )
            .at(case, &parents)
            .ending("not read")
            .since(complaint.since)
            .with([complaint.evidence.clone()])
            .look(
                remedy(&complaint.text, parents[0].is_deleting())
                    .unwrap_or("Correct what the error names, in the cloud or in the spec"),
                case.kubectl_on("describe", &node.reference, ""),
            )
        })
        .collect()
}
