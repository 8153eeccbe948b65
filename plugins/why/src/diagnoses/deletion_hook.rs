use kubectl_capi_shared::{
    report::{Risk, Seen},
    text::quote,
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, grouped, subject},
    model::Case,
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "deletion-hook",
    title: "A deleting Machine waits for a hook's owner",
    explanation: "\
        An annotation that starts with `pre-drain.delete.hook.machine.cluster.x-k8s.io` or
        `pre-terminate.delete.hook.machine.cluster.x-k8s.io` stops a deletion until the controller that set it
        removes it. If that controller is gone, nothing ever does.

        The hook that ends in `/kcp-cleanup` is the control plane's own. It removes the etcd member, and must never
        be removed by hand.",
    find,
};

const STAGES: [(&str, &str, &str); 2] = [
    ("pre-drain.delete.hook.machine.cluster.x-k8s.io", "WaitingForPreDrainHook", "PreDrainDeleteHookSucceeded"),
    (
        "pre-terminate.delete.hook.machine.cluster.x-k8s.io",
        "WaitingForPreTerminateHook",
        "PreTerminateDeleteHookSucceeded",
    ),
];

fn find(case: &Case) -> Vec<Cause> {
    let hooked = common::leaving(case).filter(|(_, machine)| case.has_lingered(machine.meta.deleted)).filter_map(
        |(node, machine)| {
            let (prefix, ..) = STAGES.iter().find(|(_, reason, old)| common::stage(machine, reason, old).is_some())?;
            let (key, owner) = machine
                .meta
                .annotations
                .iter()
                .find(|(key, _)| key.starts_with(prefix) && !key.ends_with(common::KCP_HOOK_SUFFIX))?;
            Some((node, machine, key, owner))
        },
    );
    grouped(hooked, |(_, _, key, _)| *key).iter().map(|group| {
        let (node, machine, key, owner) = group[0];
        Cause::error(node.reference.clone(), format!("{} for the hook {key}, which its owner has not removed", subject(&node.reference, group.len(), "is being deleted, and waits", "are being deleted, and wait")))
            .at(case, &group.iter().map(|(node, ..)| *node).collect::<Vec<_>>())
            .since(machine.meta.deleted)
            .seen(Seen::Spec, format!("annotation {key}: \"{owner}\""))
            .run(Risk::Disruptive, "Get the hook's controller running. If it is gone for good, do its clean-up yourself and remove the hook", case.kubectl_on("annotate", &node.reference, &quote(&format!("{key}-"))))
    }).collect()
}
