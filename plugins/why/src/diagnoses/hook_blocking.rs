use kubectl_capi_shared::{
    object::{Condition, Object},
    report::{Risk, Seen},
    text::quote,
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    model::{
        Case,
        graph::Node,
        words::{flatten, gist, has_any},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "hook-blocking",
    title: "A lifecycle hook holds up a creation, upgrade or deletion",
    explanation: "\
        A runtime extension can answer a lifecycle hook with \"retry later\", and an annotation that starts with
        `before-upgrade.hook.cluster.cluster.x-k8s.io` holds an upgrade until its owner removes it. Either may be
        deliberate, so the finding comes after a third of `--stuck-after`.",
    find,
};

const ANNOTATION: &str = "before-upgrade.hook.cluster.cluster.x-k8s.io";

fn find(case: &Case) -> Vec<Cause> {
    let (Some(root), Some(cluster)) = (case.graph.root(), case.cluster) else { return Vec::new() };
    let blocked = cluster.conditions.iter().filter(|condition| waits_for_hook(condition));
    let fullest = blocked.max_by_key(|condition| condition.message.len());
    let lasting = fullest.filter(|condition| case.has_lingered(condition.since));
    lasting.map(|condition| cause(case, root, cluster, condition)).into_iter().collect()
}

fn waits_for_hook(condition: &Condition) -> bool {
    let is_unreconciled = condition.name == "TopologyReconciled" && condition.is_false();
    let is_deleting = condition.name == "Deleting" && condition.is_true();
    let names_hook = has_any(&format!("{} {}", condition.reason, condition.message), &["hook"]);
    (is_unreconciled || is_deleting) && names_hook && !condition.reason.ends_with("Failed")
}

fn cause<'a>(case: &Case<'a>, root: &Node<'a>, cluster: &Object, condition: &Condition) -> Cause {
    let is_blocking = |key: &str| key.starts_with(ANNOTATION) && condition.message.contains(key);
    let annotation = cluster.meta.annotations.keys().find(|key| is_blocking(key));
    let version = cluster.at("spec.topology.version").text();
    let summary = match annotation {
        Some(key) => format!("The upgrade to {version} is held by the hook annotation {key}"),
        None => format!("A lifecycle hook is blocking: {}", gist(condition.words())),
    };
    let cause = Cause::error(root.reference.clone(), summary)
        .at(case, &[root])
        .since(condition.since)
        .seen(Seen::Condition, flatten(&condition.to_string()));
    match annotation {
        Some(key) => {
            let advice = "Once its owner's work is done, remove it; the upgrade then starts";
            let remove = case.kubectl_on("annotate", &root.reference, &quote(&format!("{key}-")));
            cause.change(case, cluster, Risk::Disruptive, advice, remove)
        }
        None => {
            let advice = "Give the extension what it waits for. Its log says more";
            cause.look(advice, case.kubectl("get extensionconfigs -o wide"))
        }
    }
}
