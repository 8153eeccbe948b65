use kubectl_capi_shared::{
    net::Step,
    object::Object,
    report::{Evidence, Seen},
    text::{count, quote},
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, subject},
    gather::Unreached,
    kinds,
    model::{
        Case,
        graph::{Node, Role},
        nodes, state,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "node-never-joined",
    title: "A machine runs, and its Node never called in",
    explanation: "\
        The provider has made the machine and it got its bootstrap data, yet no Node has registered for
        `--stuck-after`. The cause is on the host, and the API cannot show it: cloud-init or kubeadm failed, an
        image could not be pulled, or there is no route to the endpoint. The finding says how far it got.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let Some(cluster) = case.cluster else { return Vec::new() };
    let running = case.graph.frontier().filter(|node| !node.is_deleting() && runs_without_node(node));
    let silent: Vec<_> = running.filter(|node| case.has_stalled(node)).collect();
    if silent.is_empty() { Vec::new() } else { vec![cause(case, cluster, &silent)] }
}

fn runs_without_node(node: &Node) -> bool {
    let Some(object) = node.object() else { return false };
    match node.role {
        Role::Machine => nodes::name_of(object).is_none() && object.at("spec.providerID").exists(),
        Role::Pool => object.at("spec.providerIDList").items().count() > object.at("status.nodeRefs").items().count(),
        _ => false,
    }
}

fn cause<'a>(case: &Case<'a>, cluster: &Object, silent: &[&Node<'a>]) -> Cause {
    let first = silent[0];
    let host = cluster.at("spec.controlPlaneEndpoint.host").text();
    let port = cluster.at("spec.controlPlaneEndpoint.port").int().unwrap_or(0);
    let endpoint = format!("{host}:{port}");
    let is_initialized = state::control_plane_is_initialized(cluster);
    let instance = first.object().and_then(|object| object.at("spec.providerID").str()).unwrap_or("the instances");
    let progress = format!("it got this far: bootstrap data was written, and {instance} is provisioned");
    let logged = common::connection_error(case).filter(|_| !is_initialized);
    let advice = "The API cannot show why. On the host or its console, read /var/log/cloud-init-output.log, \
        then `journalctl -u kubelet`";
    let curl = format!("curl -k {}", quote(&format!("https://{endpoint}/healthz")));
    Cause::error(first.reference.clone(), summary(case, silent, &endpoint, is_initialized))
        .at(case, silent)
        .likely_if(true)
        .since(case.graph.last_moved(first))
        .seen(Seen::Status, progress)
        .with(logged.map(|text| Evidence { source: Seen::Log, text }))
        .with(failed_probe(case))
        .with(other_nodes(case))
        .advise(advice)
        .look("From the host, check the way to the endpoint", curl)
}

fn summary(case: &Case, silent: &[&Node], endpoint: &str, is_initialized: bool) -> String {
    let first = &silent[0].reference;
    if is_initialized {
        let who = subject(first, silent.len(), "runs, but its Node never joined", "run, but their Nodes never joined");
        format!("{who}: cloud-init or kubeadm join failed on the host, or it cannot reach {endpoint}")
    } else if case.workload.is_some() {
        format!(
            "The API server at {endpoint} answers from here, but the management cluster has never reached it, \
             or kubeadm init did not finish"
        )
    } else {
        format!(
            "{first} runs, but no API server has come up at {endpoint}: kubeadm init failed on the host, \
             or the endpoint does not lead to it"
        )
    }
}

/// Our own attempt to connect, if it got far enough to say something of the endpoint.
fn failed_probe(case: &Case) -> Option<Evidence> {
    let Unreached::Failed { message, step } = case.unreached? else { return None };
    (*step > Step::Credential).then(|| Evidence { source: Seen::Probe, text: format!("from here: {message}") })
}

fn other_nodes(case: &Case) -> Option<Evidence> {
    let nodes = count(case.workload?.all(kinds::NODE).count(), "Node");
    let text = format!("the workload cluster has {nodes}, none with that provider ID");
    Some(Evidence { source: Seen::Absence, text })
}
