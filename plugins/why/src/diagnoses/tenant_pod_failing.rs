use kubectl_capi_shared::{object::Object, text::some_of};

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
    let sick: Vec<_> = workload::apps(store)
        .filter(|app| pods::is_short(app) && !workload::is_system(app, &namespaces))
        .filter_map(|app| Some((app, workload::trouble(store, app, case.now)?)))
        .filter(|(_, trouble)| is_worth_warning(case, trouble))
        .collect();
    if sick.is_empty() { Vec::new() } else { vec![cause(case, &sick)] }
}

fn is_worth_warning(case: &Case, trouble: &Trouble) -> bool {
    // A Pending claim has a finding of its own.
    let waits_for_claim = has_any(&trouble.words, &["persistentvolumeclaim"]);
    trouble.ailment < Ailment::NoPods && trouble.has_lasted(case.now) && !waits_for_claim
}

fn cause(case: &Case, sick: &[(&Object, Trouble)]) -> Cause {
    let (app, trouble) = &sick[0];
    let more = match &sick[1..] {
        [] => String::new(),
        others => format!(". Also unwell: {}", some_of(others.iter().map(|(app, _)| app.reference().path()), 3)),
    };
    let summary = format!("{} {} {}{more}", app.kind, app.reference().path(), trouble.words);
    Cause::warning(workload::reference(app), summary)
        .about(sick.iter().map(|(app, _)| workload::reference(app)))
        .since(trouble.since)
        .with(trouble.evidence.clone())
        .look(pods::advice(trouble.ailment), case.in_workload(&trouble.look(app)))
}
