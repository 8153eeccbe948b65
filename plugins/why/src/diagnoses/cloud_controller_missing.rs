use super::{Diagnosis, common};
use crate::{
    cause::Cause,
    model::{Case, addons::Essential, lack::Lack},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "cloud-controller-missing",
    title: "Nodes wait for a cloud controller manager that is not there",
    explanation: "\
        A kubelet with `cloud-provider: external` taints its Node as uninitialized and leaves its provider ID empty.
        Until a cloud controller manager fills that in, Cluster API cannot match the Node to its Machine, so the
        control plane stays at one replica. Cluster API does not install one.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    Lack::find(case, Essential::CloudController)
        .filter(|lack| lack.may_be_uninstalled() && common::is_overdue(case, lack))
        .map(|lack| vec![cause(case, &lack)])
        .unwrap_or_default()
}

fn cause<'a>(case: &Case<'a>, lack: &Lack<'_, 'a>) -> Cause {
    let summary = if lack.apps.is_some() {
        let has_no_cni = Lack::find(case, Essential::Cni).and_then(|cni| cni.apps).is_some_and(|apps| apps.is_empty());
        let also = if has_no_cni { ", and no CNI either" } else { "" };
        let effect = lack.effect();
        format!("No cloud controller manager is installed{also}: the kubelets expect an external one, and {effect}")
    } else {
        "No cloud controller manager runs: the kubelets expect an external one, and no Machine has found its Node"
            .to_owned()
    };
    let advice = "Install your cloud's controller manager in the workload cluster, with its credentials; \
                  a HelmChartProxy or ClusterResourceSet can do that";
    common::uninstalled(case, lack, summary).advise(advice)
}
