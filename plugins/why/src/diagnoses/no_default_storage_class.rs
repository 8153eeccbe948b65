use kubectl_capi_shared::{
    object::Object,
    report::{Evidence, Seen},
    text::{count, quote, some_of},
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    gather::Read,
    kinds,
    model::{Case, events, workload},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "no-default-storage-class",
    title: "A claim is Pending because there is no default StorageClass",
    explanation: "\
        A PersistentVolumeClaim that names no class needs a default one, and a new Cluster API cluster has none.
        Cluster API reports such a cluster as healthy, while every Pod that mounts the claim stays Pending.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let Some(store) = case.workload.filter(|store| store.has_read(&Read::all(kinds::STORAGE_CLASS))) else {
        return Vec::new();
    };
    let is_classless = |claim: &&Object| {
        !claim.first(&["spec.storageClassName", "spec.volumeName", "spec.selector"]).exists()
            && claim.meta.annotation("volume.beta.kubernetes.io/storage-class").is_none()
    };
    let claims: Vec<_> = workload::pending_claims(store)
        .filter(is_classless)
        .filter(|claim| !case.is_pending() || case.has_lingered(claim.meta.created))
        .collect();
    let Some(first) = claims.first().filter(|_| !store.all(kinds::STORAGE_CLASS).any(workload::is_default_class))
    else {
        return Vec::new();
    };
    let classes: Vec<_> = store.all(kinds::STORAGE_CLASS).map(Object::name).collect();
    let who = if claims.len() > 1 {
        format!("{} stay", count(claims.len(), "PersistentVolumeClaim"))
    } else {
        format!("PersistentVolumeClaim {} stays", first.reference().path())
    };
    let cause =
        Cause::error(workload::reference(first), format!("{who} Pending: the cluster has no default StorageClass"))
            .about(claims.iter().map(|claim| workload::reference(claim)))
            .chain(case.chain(&[]))
            .ending("Pending, and names no class")
            .since(first.meta.created)
            .seen(
                Seen::Absence,
                if classes.is_empty() {
                    "there is no StorageClass at all".into()
                } else {
                    format!("none of these is marked as the default: {}", some_of(&classes, 4))
                },
            )
            .with(
                events::of(store, first).first().map(|event| Evidence {
                    source: Seen::Event,
                    text: format!("{}: {}", event.reason, event.message),
                }),
            );
    vec![match classes.first() {
        Some(class) => cause.look("Mark one as the default; waiting claims then get it", case.in_workload(&format!("annotate storageclass {} storageclass.kubernetes.io/is-default-class=true", quote(class)))),
        None => cause.advise("Install your cloud's CSI driver, with a StorageClass annotated storageclass.kubernetes.io/is-default-class=true"),
    }]
}
