use super::{Diagnosis, common};
use crate::{
    cause::Cause,
    kinds,
    model::{Case, addons::Essential, lack::Lack, pods},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "cni-missing",
    title: "No CNI is installed",
    explanation: "\
        A Node is not ready until a network plugin has written its configuration, and Cluster API does not install
        one. Nothing in the workload cluster runs a CNI, and no add-on that could deliver one is failing.

        A new cluster gets a third of `--stuck-after` for that. Flux inside the workload cluster cannot deliver the
        CNI: its own Pods need one.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    Lack::find(case, Essential::Cni)
        .filter(|lack| lack.may_be_uninstalled() && common::is_overdue(case, lack))
        .map(|lack| vec![cause(case, &lack)])
        .unwrap_or_default()
}

fn cause<'a>(case: &Case<'a>, lack: &Lack<'_, 'a>) -> Cause {
    let summary = match lack.apps {
        Some(_) => format!("No CNI is installed, so {}", lack.effect()),
        None => format!("The CNI is missing or broken, so {}", lack.effect()),
    };
    let is_flux_waiting = case.workload.is_some_and(|store| {
        store.all(kinds::DEPLOYMENT).any(|app| app.name() == "kustomize-controller" && pods::is_short(app))
    });
    let cause = common::uninstalled(case, lack, summary)
        .advise("Install a CNI in the workload cluster; a HelmChartProxy or ClusterResourceSet can do that");
    if is_flux_waiting {
        cause.advise("Flux in the workload cluster cannot do it: its own Pods wait for the CNI")
    } else {
        cause
    }
}
