use kubectl_capi_shared::{
    object::Object,
    report::{Evidence, Risk, Seen},
    text::{quote, some_of},
};

use super::{Diagnosis, common};
use crate::{
    cause::Cause,
    gather::Read,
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
    let lacks = Essential::ALL
        .into_iter()
        .filter_map(|essential| Lack::find(case, essential))
        .filter(|lack| case.has_lingered(lack.since));
    lacks
        .filter_map(|lack| {
            let app =
                *lack.apps.as_ref()?.iter().find(|app| app.kind == "DaemonSet").or(lack.apps.as_ref()?.first())?;
            let is_on = |node: &&Object| {
                pods::pods_of(store, app).iter().any(|pod| pod.at("spec.nodeName").text() == node.name())
            };
            let is_elsewhere = lack.essential == Essential::Cni
                && app.kind == "DaemonSet"
                && store.has_read(&Read::within(kinds::POD, app.namespace()))
                && !lack.nodes.iter().any(is_on);
            let log = pods::running_log(store, app).and_then(|read| store.logs.get(&read)?.as_ref().ok());
            let error = log
                .and_then(|log| log.lines.iter().rfind(|line| line.is_error))
                .map(|line| line.words())
                .filter(|_| !is_elsewhere);
            let why = match &error {
                _ if is_elsewhere => "has no Pod there: its node selector or tolerations leave them out".to_owned(),
                Some(error) => format!("runs, and logs: {}", gist(error)),
                None => "is installed".to_owned(),
            };
            let taints =
                lack.nodes[0].at("spec.taints").items().map(|taint| taint.key("key").text()).collect::<Vec<_>>();
            let cause = Cause::error(
                workload::reference(app),
                format!(
                    "{} for want of the {}. {} {} {why}",
                    lack.effect(),
                    lack.essential.name(),
                    app.kind,
                    app.reference().path()
                ),
            )
            .at(case, &lack.machines)
            .about(lack.nodes.iter().map(|node| workload::reference(node)))
            .chain(lack.chain(case))
            .explaining(common::all_symptoms(case))
            .ending(if is_elsewhere { "does not run there" } else { "has no effect" })
            .likely_if(!is_elsewhere && error.is_none())
            .since(lack.since)
            .with(error.map(|text| Evidence { source: Seen::Log, text }))
            .with([lack.evidence.clone()])
            .with((is_elsewhere && !taints.is_empty()).then(|| Evidence {
                source: Seen::Spec,
                text: format!("{} has the taints {}", lack.nodes[0], some_of(taints, 4)),
            }));
            let (advice, verb) = if is_elsewhere {
                ("Let it run on those Nodes", "edit")
            } else {
                ("Read its log, and correct its configuration or credentials", "logs")
            };
            Some(cause.change(
                case,
                app,
                Risk::Safe,
                advice,
                case.in_workload(&format!(
                    "-n {} {verb} {}",
                    quote(app.namespace()),
                    quote(&format!("{}/{}", app.kind.to_lowercase(), app.name()))
                )),
            ))
        })
        .collect()
}
