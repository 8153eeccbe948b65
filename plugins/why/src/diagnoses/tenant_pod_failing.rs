use kubectl_capi_shared::text::some_of;

use super::Diagnosis;
use crate::{
    cause::Cause,
    model::{
        Case,
        pods::{self, Ailment, Trouble},
        words::has_any,
        workload,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "tenant-pod-failing",
    title: "An application in the workload cluster does not run",
    explanation: "\
        A Deployment or StatefulSet outside the system and add-on namespaces is crashing, killed for memory, or
        cannot pull its image or be scheduled. That is its owner's trouble and not the cluster's, so it is only ever
        a warning.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let Some(store) = case.workload.filter(|_| case.is_settled()) else { return Vec::new() };
    let namespaces = case.addon_namespaces();
    let tenants = workload::apps(store).filter(|app| pods::is_short(app) && !workload::is_system(app, &namespaces));
    let counts = |trouble: &Trouble| {
        trouble.ailment < Ailment::NoPods
            && trouble.has_lasted(case.now)
            && !has_any(&trouble.words, &["persistentvolumeclaim"])
    };
    let sick: Vec<_> =
        tenants.filter_map(|app| Some((app, workload::trouble(store, app, case.now).filter(counts)?))).collect();
    let Some((app, trouble)) = sick.first() else { return Vec::new() };
    let more = if sick.len() > 1 {
        format!(". Also unwell: {}", some_of(sick[1..].iter().map(|(app, _)| app.reference().path()), 3))
    } else {
        String::new()
    };
    let cause = Cause::warning(
        workload::reference(app),
        format!("{} {} {}{more}", app.kind, app.reference().path(), trouble.words),
    )
    .about(sick.iter().map(|(app, _)| workload::reference(app)))
    .since(trouble.since)
    .with(trouble.evidence.clone())
    .look(pods::advice(trouble.ailment), case.in_workload(&trouble.look(app)));
    vec![cause]
}
