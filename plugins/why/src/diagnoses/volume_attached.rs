use kubectl_capi_shared::{
    report::{Evidence, Risk, Seen},
    text::some_of,
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, subject},
    kinds,
    model::{
        Case, nodes,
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

fn find(case: &Case) -> Vec<Cause> {
    let waiting = common::leaving(case).filter(|(_, machine)| {
        !common::has_timeout(machine, "nodeVolumeDetachTimeout") && case.has_lingered(machine.meta.deleted)
    });
    let stuck: Vec<_> = waiting
        .filter_map(|(node, machine)| {
            Some((node, machine, common::stage(machine, "WaitingForVolumeDetach", "VolumeDetachSucceeded")?))
        })
        .collect();
    let Some((node, machine, condition)) = stuck.first() else { return Vec::new() };
    let name = nodes::name_of(machine).unwrap_or_default();
    let attachments: Vec<_> = case
        .workload
        .into_iter()
        .flat_map(|store| store.all(kinds::VOLUME_ATTACHMENT))
        .filter(|a| a.at("spec.nodeName").text() == name)
        .collect();
    let own = case.workload.and_then(|store| store.lookup(kinds::NODE, "", name).found());
    let reported = own
        .into_iter()
        .flat_map(|own| own.at("status.volumesAttached").items())
        .map(|volume| volume.key("name").text());
    let mut volumes: Vec<_> =
        attachments.iter().map(|a| a.at("spec.source.persistentVolumeName").str().unwrap_or(a.name())).collect();
    if volumes.is_empty() {
        volumes.extend(reported);
    }
    let error = attachments.iter().find_map(|a| a.at("status.detachError.message").str());
    let which = if volumes.is_empty() { "volumes".into() } else { format!("volume {}", some_of(&volumes, 2)) };
    let summary = format!(
        "{} for {which} to detach{}",
        subject(&node.reference, stuck.len(), "is being deleted, and waits", "are being deleted, and wait"),
        error.map(|error| format!(": {}", gist(error))).unwrap_or_default()
    );
    let cause = Cause::error(node.reference.clone(), summary)
        .at(case, &stuck.iter().map(|(node, ..)| *node).collect::<Vec<_>>())
        .since(machine.meta.deleted)
        .seen(Seen::Condition, flatten(&condition.to_string()))
        .with(attachments.first().map(|a| Evidence {
            source: Seen::Status,
            text: format!("{a} of driver {} is still there", a.at("spec.attacher").text()),
        }))
        .look("See why the CSI driver does not detach it", case.in_workload("describe volumeattachments"))
        .run(
            Risk::Destructive,
            "If nothing writes to it any more, skip the wait",
            case.kubectl_on(
                "annotate",
                &node.reference,
                "machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach=",
            ),
        );
    vec![cause]
}
