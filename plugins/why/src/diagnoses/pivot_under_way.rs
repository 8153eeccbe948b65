use kubectl_capi_shared::{journal, report::Seen, text::quote};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, here},
    model::{Case, seconds_since, state},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "pivot-under-way",
    title: "The Cluster is in the middle of a pivot",
    explanation: "\
        A pivot pauses a Cluster on both sides, so that at most one of them manages it. Never unpause it by hand:
        two management clusters would then drive the same machines.

        If no pivot is running any more, `kubectl capi pivot --status` says which side holds what, and how to resume
        or abort.",
    find,
};

/// A running pivot renews its heartbeat every few seconds.
const DEAD_AFTER: i64 = 60;

fn find(case: &Case) -> Vec<Cause> {
    let Some((namespace, name)) =
        case.cluster.map(|c| (c.namespace(), c.name())).or(case.missing.map(|m| (m.namespace, m.name)))
    else {
        return Vec::new();
    };
    let mut causes = Vec::new();
    for (map, journal) in case.management.journals() {
        let (summary, since, is_running) = match journal {
            Ok(journal)
                if journal
                    .selection
                    .clusters
                    .iter()
                    .any(|c| c.name == name && (namespace.is_empty() || c.namespace == namespace)) =>
            {
                let is_running = journal
                    .holder
                    .as_ref()
                    .is_some_and(|holder| seconds_since(Some(holder.heartbeat), case.now) < DEAD_AFTER);
                let state = if is_running { "is running" } else { "has stopped" };
                let (from, to) = (&journal.source.address, &journal.target.address);
                (
                    format!(
                        "A pivot of this Cluster from {from} to {to} {state} in phase {}; this is its {}",
                        journal.phase, journal.side
                    ),
                    Some(journal.started),
                    is_running,
                )
            }
            Err(problem) if case.cluster.is_some_and(state::is_paused) => (
                format!("A pivot may have paused this Cluster, and its journal cannot be read: {problem}"),
                map.meta.created,
                false,
            ),
            _ => continue,
        };
        let namespace = if map.namespace() == journal::DEFAULT_NAMESPACE {
            String::new()
        } else {
            format!(" --journal-namespace {}", quote(map.namespace()))
        };
        let root: Vec<_> = case.graph.root().into_iter().collect();
        let mut cause = Cause::error(here(map), summary)
            .explaining(common::consequences(case, &root))
            .since(since)
            .seen(Seen::Status, format!("the journal is ConfigMap {}", map.reference().path()))
            .look(
                if is_running {
                    "Let it finish, and do not unpause anything"
                } else {
                    "Do not unpause anything. See how to resume or abort"
                },
                case.capi(&format!("pivot --status{namespace}")),
            );
        cause.blocks = true;
        causes.push(cause);
    }
    causes
}
