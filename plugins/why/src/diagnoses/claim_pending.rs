use kubectl_capi_shared::{
    lists::grouped,
    object::Object,
    report::{Seen, Severity},
    text::count,
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    gather::Store,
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

struct Stuck<'a> {
    claim: &'a Object,
    severity: Severity,
    why: String,
    source: Seen,
}

fn find(case: &Case) -> Vec<Cause> {
    let Some(store) = case.workload.filter(|_| !case.is_pending()) else { return Vec::new() };
    let addon_namespaces = case.addon_namespaces();
    let stuck = workload::pending_claims(store)
        .filter(|claim| case.has_lingered(claim.meta.created))
        .filter_map(|claim| stuck(store, claim, &addon_namespaces));
    grouped(stuck, |stuck| (stuck.severity, shape(&stuck.why))).iter().map(|group| cause(case, group)).collect()
}

fn stuck<'a>(store: &Store, claim: &'a Object, addon_namespaces: &[&str]) -> Option<Stuck<'a>> {
    let name = claim.at("spec.storageClassName").str()?;
    let class = store.lookup(kinds::STORAGE_CLASS, "", name);
    if class.is_absent() {
        let namespace = claim.namespace();
        let is_system = workload::is_system_namespace(namespace) || addon_namespaces.contains(&namespace);
        let severity = if is_system { Severity::Error } else { Severity::Warning };
        let why = format!("StorageClass {name} does not exist");
        return Some(Stuck { claim, severity, why, source: Seen::Absence });
    }
    let events = events::of(store, claim);
    let why = if let Some(warning) = events.iter().find(|event| event.is_warning) {
        gist(warning.message)
    } else if events.iter().any(|event| event.reason == "ExternalProvisioning") {
        let provisioner = class.found().map_or("", |class| class.at("provisioner").text());
        format!("the provisioner {provisioner} of StorageClass {name} does not answer")
    } else {
        return None;
    };
    Some(Stuck { claim, severity: Severity::Error, why, source: Seen::Event })
}

fn cause(case: &Case, group: &[Stuck]) -> Cause {
    let Stuck { claim, severity, why, source } = &group[0];
    let who = if group.len() > 1 {
        format!("{} stay", count(group.len(), "PersistentVolumeClaim"))
    } else {
        format!("PersistentVolumeClaim {} stays", claim.reference().path())
    };
    let advice = "Install or repair the class's CSI driver, or name a class that exists";
    Cause::new(*severity, workload::reference(claim), format!("{who} Pending: {why}"))
        .about(group.iter().map(|stuck| workload::reference(stuck.claim)))
        .chain(case.chain(&[]))
        .ending("Pending")
        .since(claim.meta.created)
        .seen(*source, why)
        .look(advice, case.in_workload("get storageclasses,csidrivers"))
}
