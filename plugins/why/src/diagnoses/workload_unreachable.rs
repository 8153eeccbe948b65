use jiff::Timestamp;
use kubectl_capi_shared::{
    net::Step,
    object::{Object, capi},
    report::{Evidence, ObjectRef, Place, Seen},
};

use super::{Diagnosis, common};
use crate::{
    cause::Cause,
    gather::{Lookup, Unreached, wants},
    kinds,
    model::{
        Case,
        admin::Admin,
        complaints,
        graph::Role,
        seconds_since, state,
        words::{gist, has_any},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "workload-unreachable",
    title: "The management cluster cannot reach the workload API",
    explanation: "\
        The control plane was up once, and Cluster API's own probe of it now fails. It is the endpoint or its load
        balancer, the API server, an expired certificate, or the kubeconfig Secret. Meanwhile nothing is known of
        the Nodes, and nothing is scaled or repaired.

        A failure of our own probe alone is only a gap: the endpoint may be reachable from the management cluster
        and not from here.",
    find,
};

/// Cluster API's probe has already failed for 50 seconds when it says so.
const BLIP: i64 = 30;

/// The management cluster's word that it cannot connect: its probe's, or without one, its log's.
fn failure(case: &Case, cluster: &Object) -> Option<(Evidence, Option<Timestamp>)> {
    if let Some(probe) = cluster.condition("RemoteConnectionProbe") {
        return (probe.is_false() && seconds_since(probe.since, case.now) >= BLIP)
            .then(|| (Evidence { source: Seen::Condition, text: probe.to_string() }, probe.since));
    }
    let lines = complaints::log_lines(case, case.graph.root()?, cluster);
    let initialized = cluster.condition("ControlPlaneInitialized").and_then(|condition| condition.since);
    let is_refusal = |words: &str| {
        has_any(
            words,
            &[
                "connect failed",
                "not reachable",
                "health probe failed",
                "creating rest config",
                "connection to the workload cluster is down",
            ],
        )
    };
    let failures: Vec<_> = lines
        .iter()
        .filter(|(_, line)| line.is_error && line.time > initialized && is_refusal(&line.words()))
        .map(|(_, line)| line)
        .collect();
    let recent: Vec<_> = failures.iter().filter(|line| seconds_since(line.time, case.now) < 300).collect();
    let last = recent.last().filter(|last| recent.len() > 2 && seconds_since(last.time, case.now) < 120)?;
    Some((Evidence { source: Seen::Log, text: last.words() }, failures.first()?.time))
}

fn find(case: &Case) -> Vec<Cause> {
    let (Some(root), Some(cluster)) = (
        case.graph.root(),
        case.cluster.filter(|c| c.meta.deleted.is_none() && state::control_plane_is_initialized(c)),
    ) else {
        return Vec::new();
    };
    let Some((evidence, since)) = failure(case, cluster) else { return Vec::new() };
    let plane = case.graph.top(Role::ControlPlane).unwrap_or(root);
    let endpoint = format!(
        "{}:{}",
        cluster.at("spec.controlPlaneEndpoint.host").text(),
        cluster.at("spec.controlPlaneEndpoint.port").int().unwrap_or(0)
    );
    let ours =
        if let Some(Unreached::Failed { step, message }) = case.unreached { Some((*step, message)) } else { None };
    let theirs = common::connection_error(case);
    let expired = case
        .graph
        .machines(plane)
        .filter_map(|node| Some((node, node.object()?.at("status.certificatesExpiryDate").time()?)))
        .find(|(_, ends)| *ends < case.now);
    let innermost = |text: &str| gist(text.rsplit("\": ").next().unwrap_or(text));
    let (object, why, advice) = match (secret_fault(case, cluster, &endpoint), expired) {
        (Some(why), _) => (
            ObjectRef::new("", "Secret", cluster.namespace(), &wants::kubeconfig_name(cluster)).at(Place::Management),
            why,
            "Correct the Secret. A KubeadmControlPlane writes a new one when it is deleted, if it has the CA's key",
        ),
        (None, Some((machine, ends))) => (
            machine.reference.clone(),
            format!("the certificates of {} expired on {}", machine.reference, common::date(ends)),
            "On each control plane host, run `kubeadm certs renew all` and restart the static Pods",
        ),
        (None, None) => {
            let why = theirs
                .as_deref()
                .map(innermost)
                .or_else(|| ours.filter(|(step, _)| *step > Step::Credential).map(|(_, message)| message.clone()));
            let advice = if case.workload.is_some() {
                "It answers from here, so look at the network between the two clusters"
            } else {
                "Check the endpoint's load balancer and DNS, then the API server on the control plane hosts"
            };
            (root.reference.clone(), why.unwrap_or_else(|| "its probe fails".into()), advice)
        }
    };
    let cause = Cause::error(
        object,
        format!("The workload API server at {endpoint} is unreachable from the management cluster: {why}"),
    )
    .about([plane.reference.clone()])
    .chain(case.chain(&[]))
    .explaining(case.graph.nodes().map(|node| node.reference.clone()))
    .ending("unreachable")
    .since(since)
    .with([evidence])
    .with(theirs.map(|text| Evidence { source: Seen::Log, text }))
    .with(ours.map(|(_, message)| Evidence { source: Seen::Probe, text: format!("from here: {message}") }))
    .advise(advice)
    .look("Test the connection step by step", case.fetch_kubeconfig().unwrap_or_default());
    vec![cause]
}

fn secret_fault(case: &Case, cluster: &Object, endpoint: &str) -> Option<String> {
    let name = wants::kubeconfig_name(cluster);
    let secret = match case.store.lookup(kinds::SECRET, cluster.namespace(), &name) {
        Lookup::Found(secret) => secret,
        Lookup::Absent => return Some(format!("the kubeconfig Secret {name} does not exist")),
        Lookup::Gap => return None,
    };
    let stored = Admin::of(secret);
    match stored {
        _ if !secret.at("data.value").exists() => Some(format!("Secret {name} has no key \"value\"")),
        _ if secret.meta.label(capi::CLUSTER_NAME_LABEL).is_none() => Some(format!(
            "Secret {name} lacks the label cluster.x-k8s.io/cluster-name, so the controllers do not see it"
        )),
        Some(admin) if admin.expires.is_some_and(|ends| ends < case.now) => {
            Some(format!("the client certificate in Secret {name} expired on {}", common::date(admin.expires?)))
        }
        Some(admin) if !admin.server.contains(endpoint.trim_start_matches("https://").rsplit_once(':')?.0) => {
            Some(format!("Secret {name} points at {}, not at the endpoint", admin.server))
        }
        _ => None,
    }
}
