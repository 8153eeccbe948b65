use kubectl_capi_shared::{
    object::{Condition, Object},
    report::{Evidence, Risk, Seen},
    text::some_of,
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, subject},
    kinds,
    model::{
        Case,
        graph::Node,
        nodes,
        words::{flatten, gist},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "volume-attached",
    title: "A deleting Machine waits for volumes to detach",
    explanation: "\
        After the drain, Cluster API waits until no volume is attached to the Node, by default for ever. A CSI
        driver that is down, or a DaemonSet Pod that mounts a volume, keeps it waiting. Skipping the wait can
        corrupt a volume that is still being written.",
    find,
};

const SKIP_WAIT: &str = "machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach=";

struct Stuck<'c, 'a> {
    node: &'c Node<'a>,
    machine: &'a Object,
    condition: &'a Condition,
}

fn find(case: &Case) -> Vec<Cause> {
    let overdue = common::leaving(case).filter(|(_, machine)| {
        !common::has_timeout(machine, "nodeVolumeDetachTimeout") && case.has_lingered(machine.meta.deleted)
    });
    let stuck = overdue.filter_map(|(node, machine)| {
        let condition = common::stage(machine, "WaitingForVolumeDetach", "VolumeDetachSucceeded")?;
        Some(Stuck { node, machine, condition })
    });
    let stuck: Vec<_> = stuck.collect();
    if stuck.is_empty() { Vec::new() } else { vec![cause(case, &stuck)] }
}

fn cause<'a>(case: &Case<'a>, group: &[Stuck<'_, 'a>]) -> Cause {
    let Stuck { node, machine, condition } = group[0];
    let machines: Vec<_> = group.iter().map(|stuck| stuck.node).collect();
    let host = nodes::name_of(machine).unwrap_or_default();
    let all = case.workload.into_iter().flat_map(|store| store.all(kinds::VOLUME_ATTACHMENT));
    let attachments: Vec<_> = all.filter(|attachment| attachment.at("spec.nodeName").text() == host).collect();
    let who = subject(&node.reference, group.len(), "is being deleted, and waits", "are being deleted, and wait");
    let volumes = volume_names(case, host, &attachments);
    let which = if volumes.is_empty() { "volumes".into() } else { format!("volume {}", some_of(&volumes, 2)) };
    let error = attachments.iter().find_map(|attachment| attachment.at("status.detachError.message").str());
    let error = error.map(|error| format!(": {}", gist(error))).unwrap_or_default();
    let remaining = attachments.first().map(|attachment| Evidence {
        source: Seen::Status,
        text: format!("{attachment} of driver {} is still there", attachment.at("spec.attacher").text()),
    });
    let skip = case.kubectl_on("annotate", &node.reference, SKIP_WAIT);
    Cause::error(node.reference.clone(), format!("{who} for {which} to detach{error}"))
        .at(case, &machines)
        .since(machine.meta.deleted)
        .seen(Seen::Condition, flatten(&condition.to_string()))
        .with(remaining)
        .look("See why the CSI driver does not detach it", case.in_workload("describe volumeattachments"))
        .run(Risk::Destructive, "If nothing writes to it any more, skip the wait", skip)
}

/// From the VolumeAttachments, or without any, from the Node's status.
fn volume_names<'a>(case: &Case<'a>, host: &str, attachments: &[&'a Object]) -> Vec<&'a str> {
    if attachments.is_empty() {
        let node = case.workload.and_then(|store| store.lookup(kinds::NODE, "", host).found());
        let reported = node.into_iter().flat_map(|node| node.at("status.volumesAttached").items());
        return reported.map(|volume| volume.key("name").text()).collect();
    }
    attachments.iter().map(|each| each.at("spec.source.persistentVolumeName").str().unwrap_or(each.name())).collect()
}
