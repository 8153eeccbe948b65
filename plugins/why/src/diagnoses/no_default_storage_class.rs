use kubectl_capi_shared::{
    object::Object,
    report::{Evidence, Seen},
    text::{count, quote, some_of},
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    gather::{Read, Store},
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

const DEFAULT_MARK: &str = "storageclass.kubernetes.io/is-default-class=true";

fn find(case: &Case) -> Vec<Cause> {
    let Some(store) = case.workload.filter(|store| store.has_read(&Read::all(kinds::STORAGE_CLASS))) else {
        return Vec::new();
    };
    if store.all(kinds::STORAGE_CLASS).any(workload::is_default_class) {
        return Vec::new();
    }
    // While the cluster is changing, an add-on may be about to bring the class.
    let is_overdue = |claim: &Object| !case.is_pending() || case.has_lingered(claim.meta.created);
    let claims: Vec<_> =
        workload::pending_claims(store).filter(|claim| is_classless(claim) && is_overdue(claim)).collect();
    if claims.is_empty() { Vec::new() } else { vec![cause(case, store, &claims)] }
}

fn is_classless(claim: &Object) -> bool {
    !claim.first(&["spec.storageClassName", "spec.volumeName", "spec.selector"]).exists()
        && claim.meta.annotation("volume.beta.kubernetes.io/storage-class").is_none()
}

fn cause(case: &Case, store: &Store, claims: &[&Object]) -> Cause {
    let first = claims[0];
    let classes: Vec<_> = store.all(kinds::STORAGE_CLASS).map(Object::name).collect();
    let who = if claims.len() > 1 {
        format!("{} stay", count(claims.len(), "PersistentVolumeClaim"))
    } else {
        format!("PersistentVolumeClaim {} stays", first.reference().path())
    };
    let summary = format!("{who} Pending: the cluster has no default StorageClass");
    let absence = if classes.is_empty() {
        "there is no StorageClass at all".into()
    } else {
        format!("none of these is marked as the default: {}", some_of(&classes, 4))
    };
    let event = events::of(store, first).first().map(|event| format!("{}: {}", event.reason, event.message));
    let cause = Cause::error(workload::reference(first), summary)
        .about(claims.iter().map(|claim| workload::reference(claim)))
        .chain(case.chain(&[]))
        .ending("Pending, and names no class")
        .since(first.meta.created)
        .seen(Seen::Absence, absence)
        .with(event.map(|text| Evidence { source: Seen::Event, text }));
    match classes.first() {
        Some(class) => {
            let mark = case.in_workload(&format!("annotate storageclass {} {DEFAULT_MARK}", quote(class)));
            cause.look("Mark one as the default; waiting claims then get it", mark)
        }
        None => cause.advise(format!("Install your cloud's CSI driver, with a StorageClass annotated {DEFAULT_MARK}")),
    }
}
