use kubectl_capi_shared::{
    report::{Seen, Severity},
    text::count,
};

use super::Diagnosis;
use crate::{
    cause::{Cause, grouped},
    kinds,
    model::{
        Case, events,
        words::{gist, shape},
        workload,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "claim-pending",
    title: "A PersistentVolumeClaim gets no volume",
    explanation: "\
        The claim names a StorageClass that does not exist, or its provisioner fails or does not run. A
        provisioner's trouble is the cluster's, and an error. A tenant's wrong class name is a warning. A claim that
        waits for its first consumer is normal.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let Some(store) = case.workload.filter(|_| !case.is_pending()) else { return Vec::new() };
    let namespaces = case.addon_namespaces();
    let stuck =
        workload::pending_claims(store).filter(|claim| case.has_lingered(claim.meta.created)).filter_map(|claim| {
            let class = claim.at("spec.storageClassName").str()?;
            let is_system = workload::is_system_namespace(claim.namespace()) || namespaces.contains(&claim.namespace());
            if store.lookup(kinds::STORAGE_CLASS, "", class).is_absent() {
                return Some((claim, is_system, format!("StorageClass {class} does not exist"), Seen::Absence));
            }
            let events = events::of(store, claim);
            let told = events
                .iter()
                .find(|event| event.is_warning)
                .or_else(|| events.iter().find(|event| event.reason == "ExternalProvisioning"))?;
            let provisioner = store
                .lookup(kinds::STORAGE_CLASS, "", class)
                .found()
                .map_or("", |class| class.at("provisioner").text());
            Some((
                claim,
                true,
                if told.is_warning {
                    gist(told.message)
                } else {
                    format!("the provisioner {provisioner} of StorageClass {class} does not answer")
                },
                Seen::Event,
            ))
        });
    grouped(stuck, |(_, is_error, why, _)| (*is_error, shape(why)))
        .iter()
        .map(|group| {
            let (claim, is_error, why, source) = &group[0];
            let who = if group.len() > 1 {
                format!("{} stay", count(group.len(), "PersistentVolumeClaim"))
            } else {
                format!("PersistentVolumeClaim {} stays", claim.reference().path())
            };
            Cause::new(
                if *is_error { Severity::Error } else { Severity::Warning },
                workload::reference(claim),
                format!("{who} Pending: {why}"),
            )
            .about(group.iter().map(|(claim, ..)| workload::reference(claim)))
            .chain(case.chain(&[]))
            .ending("Pending")
            .since(claim.meta.created)
            .seen(*source, why.clone())
            .look(
                "Install or repair the class's CSI driver, or name a class that exists",
                case.in_workload("get storageclasses,csidrivers"),
            )
        })
        .collect()
}
