use kubectl_capi_shared::{
    object::Condition,
    report::{Risk, Seen},
    text::quote,
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    model::{
        Case,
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
    let is_hook = |c: &&Condition| {
        (c.name == "TopologyReconciled" && c.is_false() || c.name == "Deleting" && c.is_true())
            && has_any(&format!("{} {}", c.reason, c.message), &["hook"])
            && !c.reason.ends_with("Failed")
    };
    let Some(condition) = cluster
        .conditions
        .iter()
        .filter(is_hook)
        .max_by_key(|c| c.message.len())
        .filter(|c| case.has_lingered(c.since))
    else {
        return Vec::new();
    };
    let annotation = cluster
        .meta
        .annotations
        .keys()
        .find(|key| key.starts_with(ANNOTATION) && condition.message.contains(key.as_str()));
    let summary = match annotation {
        Some(key) => format!(
            "The upgrade to {} is held by the hook annotation {key}",
            cluster.at("spec.topology.version").text()
        ),
        None => format!("A lifecycle hook is blocking: {}", gist(condition.words())),
    };
    let cause = Cause::error(root.reference.clone(), summary)
        .at(case, &[root])
        .since(condition.since)
        .seen(Seen::Condition, flatten(&condition.to_string()));
    vec![match annotation {
        Some(key) => cause.change(
            case,
            cluster,
            Risk::Disruptive,
            "Once its owner's work is done, remove it; the upgrade then starts",
            case.kubectl_on("annotate", &root.reference, &quote(&format!("{key}-"))),
        ),
        None => cause.look(
            "Give the extension what it waits for. Its log says more",
            case.kubectl("get extensionconfigs -o wide"),
        ),
    }]
}
