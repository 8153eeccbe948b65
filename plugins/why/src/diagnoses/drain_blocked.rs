use kubectl_capi_shared::{
    object::{Condition, Object},
    report::{Evidence, ObjectRef, Place, Risk, Seen},
    text::{quote, some_of},
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, grouped, subject},
    kinds,
    model::{
        Case,
        graph::Node,
        nodes, selector,
        words::{between, flatten, gist},
        workload,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "drain-blocked",
    title: "A Node cannot be drained",
    explanation: "\
        A Machine is deleted only when its Node's Pods are gone, and by default there is no timeout. A
        PodDisruptionBudget that allows no eviction is the usual blocker; a Pod that never finishes terminating is
        the other.

        A budget that would allow nothing even with all its Pods healthy counts at once. Other blockers count after
        a third of `--stuck-after`, and none does where `nodeDrainTimeout` will end the drain.",
    find,
};

enum Blocker<'a> {
    Budget(ObjectRef, Option<&'a Object>),
    Pod(ObjectRef),
    Unknown,
}

fn find(case: &Case) -> Vec<Cause> {
    let draining = common::leaving(case).filter(|(_, machine)| !common::has_timeout(machine, "nodeDrainTimeout"));
    let blocked = draining.filter_map(|(node, machine)| {
        let condition = common::stage(machine, "DrainingNode", "DrainingSucceeded")?;
        let blocker = blocker(case, machine, &flatten(&condition.message));
        let is_hopeless = matches!(blocker, Blocker::Budget(_, Some(budget)) if number(budget, "desiredHealthy") >= number(budget, "expectedPods"));
        (is_hopeless || case.has_lingered(machine.meta.deleted)).then_some((node, machine, condition, blocker))
    });
    let key = |blocker: &Blocker| if let Blocker::Budget(budget, _) = blocker { Some(budget.clone()) } else { None };
    grouped(blocked, |(.., blocker)| key(blocker)).iter().map(|group| cause(case, group)).collect()
}

fn number(budget: &Object, field: &str) -> i64 {
    budget.at("status").key(field).int().unwrap_or(0)
}

fn blocker<'a>(case: &Case<'a>, machine: &Object, message: &str) -> Blocker<'a> {
    let named = ["Pod ", "Pods "]
        .iter()
        .filter_map(|start| {
            message.split(start).skip(1).find_map(|rest| rest.split([':', ',', ' ']).next()?.split_once('/'))
        })
        .next();
    let budget_name = between(message, "The disruption budget ", " ");
    let seen = case.workload.and_then(|store| {
        let is_evictable = |pod: &&Object| {
            pod.at("spec.nodeName").str() == nodes::name_of(machine)
                && pod.meta.deleted.is_none()
                && pod.meta.owners.iter().all(|o| o.kind != "DaemonSet" && o.kind != "Node")
        };
        let mut guarding = store.all(kinds::POD).filter(is_evictable).flat_map(|pod| {
            store
                .within(kinds::DISRUPTION_BUDGET, pod.namespace())
                .filter(|b| selector::matches(b.at("spec.selector"), &pod.meta.labels))
        });
        guarding
            .find(|budget| budget_name.map_or(number(budget, "disruptionsAllowed") == 0, |name| name == budget.name()))
    });
    match (seen, budget_name, named) {
        (Some(budget), ..) => Blocker::Budget(workload::reference(budget), Some(budget)),
        (None, Some(name), Some((namespace, _))) => Blocker::Budget(
            ObjectRef::new(kinds::DISRUPTION_BUDGET.0, kinds::DISRUPTION_BUDGET.1, namespace, name).at(Place::Workload),
            None,
        ),
        (None, _, Some((namespace, name))) => {
            Blocker::Pod(ObjectRef::new("", "Pod", namespace, name).at(Place::Workload))
        }
        _ => Blocker::Unknown,
    }
}

fn cause<'a>(case: &Case<'a>, group: &[(&Node<'a>, &Object, &Condition, Blocker)]) -> Cause {
    let (node, machine, condition, blocker) = &group[0];
    let machines: Vec<_> = group.iter().map(|(node, ..)| *node).collect();
    let who = subject(&node.reference, group.len(), "cannot be drained", "cannot be drained");
    let message = flatten(&condition.message);
    let detail = message.split_once("): ").map_or(message.as_str(), |(_, detail)| detail);
    let start = |object: &ObjectRef, summary| {
        Cause::error(object.clone(), summary).at(case, &machines).and_below(case, &machines).since(machine.meta.deleted)
    };
    let cause = match blocker {
        Blocker::Budget(budget, found) => {
            let numbers = found.map(|b| {
                format!(
                    "the budget wants {} healthy, and has {} of {}",
                    number(b, "desiredHealthy"),
                    number(b, "currentHealthy"),
                    number(b, "expectedPods")
                )
            });
            start(budget, format!("{who}: PodDisruptionBudget {} allows no eviction", budget.path()))
                .ending("allows 0 disruptions")
                .with(numbers.map(|text| Evidence { source: Seen::Status, text }))
                .run(
                    Risk::Disruptive,
                    "Add a healthy replica, or loosen the budget",
                    case.in_workload(&format!("-n {} edit pdb {}", quote(&budget.namespace), quote(&budget.name))),
                )
        }
        Blocker::Pod(pod) => {
            let finalizers = case
                .workload
                .and_then(|store| store.lookup(kinds::POD, &pod.namespace, &pod.name).found())
                .map(|pod| &pod.meta.finalizers)
                .filter(|all| !all.is_empty());
            let why = finalizers.map_or_else(
                || gist(detail),
                |all| format!("Pod {} is held by the finalizer {}", pod.path(), some_of(all, 2)),
            );
            start(pod, format!("{who}: {why}")).ending("does not leave").look(
                "See what keeps the Pod",
                case.in_workload(&format!("-n {} describe pod {}", quote(&pod.namespace), quote(&pod.name))),
            )
        }
        Blocker::Unknown => start(&node.reference, format!("{who}: {}", gist(detail))).run(
            Risk::Destructive,
            "If its Pods may be killed without a drain, skip it",
            case.kubectl_on("annotate", &node.reference, "machine.cluster.x-k8s.io/exclude-node-draining="),
        ),
    };
    cause.seen(Seen::Condition, detail)
}
