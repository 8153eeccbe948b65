use kubectl_capi_shared::{
    lists::grouped,
    object::Object,
    report::{Risk, Seen},
    text::quote,
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, subject},
    model::{Case, graph::Node},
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

struct Stage {
    annotation_prefix: &'static str,
    reason: &'static str,
    old_condition: &'static str,
}

const STAGES: [Stage; 2] = [
    Stage {
        annotation_prefix: "pre-drain.delete.hook.machine.cluster.x-k8s.io",
        reason: "WaitingForPreDrainHook",
        old_condition: "PreDrainDeleteHookSucceeded",
    },
    Stage {
        annotation_prefix: "pre-terminate.delete.hook.machine.cluster.x-k8s.io",
        reason: "WaitingForPreTerminateHook",
        old_condition: "PreTerminateDeleteHookSucceeded",
    },
];

struct Hooked<'c, 'a> {
    node: &'c Node<'a>,
    machine: &'a Object,
    hook: &'a str,
    owner: &'a str,
}

fn find(case: &Case) -> Vec<Cause> {
    let hooked = common::leaving(case)
        .filter(|(_, machine)| case.has_lingered(machine.meta.deleted))
        .filter_map(|(node, machine)| hooked(node, machine));
    grouped(hooked, |hooked| hooked.hook).iter().map(|group| cause(case, group)).collect()
}

fn hooked<'c, 'a>(node: &'c Node<'a>, machine: &'a Object) -> Option<Hooked<'c, 'a>> {
    let stage = STAGES.iter().find(|stage| common::stage(machine, stage.reason, stage.old_condition).is_some())?;
    let is_hook = |key: &str| key.starts_with(stage.annotation_prefix) && !key.ends_with(common::KCP_HOOK_SUFFIX);
    let (hook, owner) = machine.meta.annotations.iter().find(|(key, _)| is_hook(key))?;
    Some(Hooked { node, machine, hook, owner })
}

fn cause<'a>(case: &Case<'a>, group: &[Hooked<'_, 'a>]) -> Cause {
    let Hooked { node, machine, hook, owner } = group[0];
    let machines: Vec<_> = group.iter().map(|hooked| hooked.node).collect();
    let who = subject(&node.reference, group.len(), "is being deleted, and waits", "are being deleted, and wait");
    let summary = format!("{who} for the hook {hook}, which its owner has not removed");
    let advice = "Get the hook's controller running. If it is gone for good, do its clean-up yourself and remove the \
                  hook";
    let remove = case.kubectl_on("annotate", &node.reference, &quote(&format!("{hook}-")));
    Cause::error(node.reference.clone(), summary)
        .at(case, &machines)
        .since(machine.meta.deleted)
        .seen(Seen::Spec, format!("annotation {hook}: \"{owner}\""))
        .run(Risk::Disruptive, advice, remove)
}
