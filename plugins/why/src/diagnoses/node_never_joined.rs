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
    let is_up = |node: &Node, object: &Object| match node.role {
        Role::Machine => nodes::name_of(object).is_none() && object.at("spec.providerID").exists(),
        _ => {
            node.role == Role::Pool
                && object.at("spec.providerIDList").items().count() > object.at("status.nodeRefs").items().count()
        }
    };
    let silent: Vec<_> = case
        .graph
        .frontier()
        .filter(|node| {
            !node.is_deleting() && node.object().is_some_and(|object| is_up(node, object)) && case.has_stalled(node)
        })
        .collect();
    let (Some(first), Some(cluster)) = (silent.first(), case.cluster) else { return Vec::new() };
    let endpoint = format!(
        "{}:{}",
        cluster.at("spec.controlPlaneEndpoint.host").text(),
        cluster.at("spec.controlPlaneEndpoint.port").int().unwrap_or(0)
    );
    let is_first = !state::control_plane_is_initialized(cluster);
    let summary = match case.workload {
        Some(_) if is_first => format!(
            "The API server at {endpoint} answers from here, but the management cluster has never reached it, or kubeadm init did not finish"
        ),
        None if is_first => format!(
            "{} runs, but no API server has come up at {endpoint}: kubeadm init failed on the host, or the endpoint does not lead to it",
            first.reference
        ),
        _ => format!(
            "{}: cloud-init or kubeadm join failed on the host, or it cannot reach {endpoint}",
            subject(
                &first.reference,
                silent.len(),
                "runs, but its Node never joined",
                "run, but their Nodes never joined"
            )
        ),
    };
    let instance = first.object().and_then(|object| object.at("spec.providerID").str());
    let probe = if let Some(Unreached::Failed { message, step }) = case.unreached {
        (*step > Step::Credential).then_some(message)
    } else {
        None
    };
    let cause = Cause::error(first.reference.clone(), summary)
        .at(case, &silent)
        .likely_if(true)
        .since(case.graph.last_moved(first))
        .seen(Seen::Status, format!("it got this far: bootstrap data was written, and {} is provisioned", instance.unwrap_or("the instances")))
        .with(common::connection_error(case).filter(|_| is_first).map(|text| Evidence { source: Seen::Log, text }))
        .with(probe.map(|message| Evidence { source: Seen::Probe, text: format!("from here: {message}") }))
        .with(case.workload.map(|store| Evidence { source: Seen::Absence, text: format!("the workload cluster has {}, none with that provider ID", count(store.all(kinds::NODE).count(), "Node")) }))
        .advise("The API cannot show why. On the host or its console, read /var/log/cloud-init-output.log, then `journalctl -u kubelet`")
        .look("From the host, check the way to the endpoint", format!("curl -k {}", quote(&format!("https://{endpoint}/healthz"))));
    vec![cause]
}
