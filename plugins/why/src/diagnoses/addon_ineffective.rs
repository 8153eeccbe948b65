use kubectl_capi_shared::{
    object::Object,
    report::{Evidence, Risk, Seen},
    text::{quote, some_of},
};

use super::{Diagnosis, common};
use crate::{
    cause::Cause,
    gather::{Read, Store},
    kinds,
    model::{Case, addons::Essential, lack::Lack, pods, words::gist, workload},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "addon-ineffective",
    title: "The CNI or cloud controller manager runs, and Nodes still wait for it",
    explanation: "\
        Its Pods are not failing, yet after a third of `--stuck-after` some Nodes still lack a network or are still
        uninitialized. Either it does not run on those Nodes, or it runs and cannot do its work; the last error of
        its log is quoted.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let Some(store) = case.workload else { return Vec::new() };
    Essential::ALL
        .into_iter()
        .filter_map(|essential| Lack::find(case, essential))
        .filter(|lack| case.has_lingered(lack.since))
        .filter_map(|lack| Some(cause(case, store, &lack, main_app(&lack)?)))
        .collect()
}

fn main_app<'a>(lack: &Lack<'_, 'a>) -> Option<&'a Object> {
    let apps = lack.apps.as_ref()?;
    apps.iter().find(|app| app.kind == "DaemonSet").or(apps.first()).copied()
}

fn cause<'a>(case: &Case<'a>, store: &Store, lack: &Lack<'_, 'a>, app: &Object) -> Cause {
    if skips_the_nodes(store, lack, app) {
        runs_elsewhere(case, lack, app)
    } else {
        has_no_effect(case, store, lack, app)
    }
}

/// Only a CNI needs a Pod on each Node.
fn skips_the_nodes(store: &Store, lack: &Lack, app: &Object) -> bool {
    let needs_each_node = lack.essential == Essential::Cni && app.kind == "DaemonSet";
    let saw_pods = store.has_read(&Read::within(kinds::POD, app.namespace()));
    let is_on_one = |pod: &&Object| lack.nodes.iter().any(|node| pod.at("spec.nodeName").text() == node.name());
    needs_each_node && saw_pods && !pods::pods_of(store, app).iter().any(is_on_one)
}

fn runs_elsewhere<'a>(case: &Case<'a>, lack: &Lack<'_, 'a>, app: &Object) -> Cause {
    let node = lack.nodes[0];
    let taints: Vec<_> = node.at("spec.taints").items().map(|taint| taint.key("key").text()).collect();
    let tainted = (!taints.is_empty()).then(|| format!("{node} has the taints {}", some_of(taints, 4)));
    nodes_wait(case, lack, app, "has no Pod there: its node selector or tolerations leave them out")
        .ending("does not run there")
        .with([lack.evidence.clone()])
        .with(tainted.map(|text| Evidence { source: Seen::Spec, text }))
        .change(case, app, Risk::Safe, "Let it run on those Nodes", command(case, "edit", app))
}

fn has_no_effect<'a>(case: &Case<'a>, store: &Store, lack: &Lack<'_, 'a>, app: &Object) -> Cause {
    let error = last_error(store, app);
    let why = match &error {
        Some(error) => format!("runs, and logs: {}", gist(error)),
        None => "is installed".to_owned(),
    };
    let advice = "Read its log, and correct its configuration or credentials";
    nodes_wait(case, lack, app, &why)
        .ending("has no effect")
        .likely_if(error.is_none())
        .with(error.map(|text| Evidence { source: Seen::Log, text }))
        .with([lack.evidence.clone()])
        .look(advice, command(case, "logs", app))
}

fn last_error(store: &Store, app: &Object) -> Option<String> {
    let log = store.logs.get(&pods::running_log(store, app)?)?.as_ref().ok()?;
    log.lines.iter().rfind(|line| line.is_error).map(|line| line.words())
}

fn nodes_wait<'a>(case: &Case<'a>, lack: &Lack<'_, 'a>, app: &Object, why: &str) -> Cause {
    let (effect, essential) = (lack.effect(), lack.essential.name());
    let summary = format!("{effect} for want of the {essential}. {} {} {why}", app.kind, app.reference().path());
    Cause::error(workload::reference(app), summary)
        .at(case, &lack.machines)
        .about(lack.nodes.iter().map(|node| workload::reference(node)))
        .chain(lack.chain(case))
        .explaining(common::all_symptoms(case))
        .since(lack.since)
}

fn command(case: &Case, verb: &str, app: &Object) -> String {
    let target = format!("{}/{}", app.kind.to_lowercase(), app.name());
    case.in_workload(&format!("-n {} {verb} {}", quote(app.namespace()), quote(&target)))
}
