use kubectl_capi_shared::{
    object::{Object, capi::is_capi_group},
    report::{ObjectRef, Place},
};

use super::{Diagnosis, common};
use crate::{
    cause::Cause,
    kinds,
    model::{
        Case,
        graph::Role,
        words::{between, gist},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "write-refused",
    title: "A quota or policy refuses a controller's writes",
    explanation: "\
        A ResourceQuota, an admission policy or a webhook refuses an object that a controller has to create or
        change. The controller retries for ever, and no RBAC grant helps.",
    find,
};

/// What refused, and what to do about it.
fn refuser(case: &Case, text: &str) -> Option<(ObjectRef, &'static str)> {
    let namespace = case.cluster.map_or("", Object::namespace);
    let quota = ["exceeded quota: ", "failed quota: "]
        .iter()
        .find_map(|start| text.split_once(start)?.1.split([',', ':', ' ']).next());
    let (object, advice) = if let Some(name) = quota.filter(|_| text.contains("is forbidden")) {
        (ObjectRef::new("", "ResourceQuota", namespace, name), "Raise the quota, or free some of what it counts")
    } else if let Some(name) = between(text, "ValidatingAdmissionPolicy '", "'") {
        (
            ObjectRef::new(kinds::VALIDATING_WEBHOOKS.0, "ValidatingAdmissionPolicy", "", name),
            "Make the cluster's templates meet the policy, or exempt the controller from it",
        )
    } else if text.contains("because it is being terminated") {
        (
            ObjectRef::new("", "Namespace", "", namespace),
            "The namespace is being deleted, and nothing new can be made in it",
        )
    } else {
        let name = between(text, "admission webhook \"", "\" denied")?;
        let configuration =
            case.management.callees.iter().find(|callee| callee.name() == name).map(|callee| callee.object.reference());
        // A provider's own webhook only validates the spec: the fault is then the object's.
        let configuration = configuration.filter(|_| !is_capi_group(name))?;
        (configuration, "Make the cluster's templates meet the webhook's policy, or exempt the controller from it")
    };
    Some((object.at(Place::Management), advice))
}

fn find(case: &Case) -> Vec<Cause> {
    let refused = common::complaining(case, |complaint| refuser(case, &complaint.text).filter(|_| complaint.is_firm));
    refused
        .into_iter()
        .filter(|(.., nodes)| nodes[0].role != Role::Addon)
        .map(|((object, advice), complaint, nodes)| {
            let starts = [
                "exceeded quota",
                "failed quota",
                "denied request",
                "denied the request",
                "unable to create new content",
            ];
            let reason = starts
                .iter()
                .find_map(|start| complaint.text.find(start))
                .map_or(complaint.text.as_str(), |at| &complaint.text[at..]);
            Cause::error(
                object.clone(),
                format!(
                    "{object} refuses the writes that {} needs: {}",
                    nodes[0].reference,
                    gist(reason).trim_end_matches(']')
                ),
            )
            .at(case, &nodes)
            .ending("refuses")
            .since(complaint.since)
            .with([complaint.evidence.clone()])
            .look(advice, case.kubectl_on("describe", &object, ""))
        })
        .collect()
}
