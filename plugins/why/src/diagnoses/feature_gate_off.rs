use kubectl_capi_shared::{
    report::{Risk, Seen},
    text::some_of,
};

use super::Diagnosis;
use crate::{
    cause::{Cause, here},
    model::{Case, controllers::Controller},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "feature-gate-off",
    title: "A feature gate that a Cluster may need is off",
    explanation: "\
        With `ClusterTopology` off, the webhook refuses every ClusterClass and every Cluster that has
        `spec.topology`, so the object never exists. The refusal is not stored: for a missing Cluster this is a
        hint, not a proof.

        The gate is set on both the core and the kubeadm control plane controller. `clusterctl init` turns it on
        when `CLUSTER_TOPOLOGY=true`.",
    find,
};

const GATE: &str = "ClusterTopology";

fn find(case: &Case) -> Vec<Cause> {
    let unapplied = case.graph.root().filter(|root| {
        root.state.is_pending()
            && root.object().is_some_and(|c| c.at("spec.topology").exists() && !c.is_true("TopologyReconciled"))
    });
    let has_gate = |c: &&Controller| c.is_core() || c.provider() == Some("control-plane-kubeadm");
    // Its default has been off, and may change: an unset gate counts only where the flag is used at all.
    let is_off =
        |c: &&Controller| c.gate(GATE).map_or(c.flag("feature-gates").is_some() && unapplied.is_none(), |on| !on);
    let mut off: Vec<_> = case.management.controllers.iter().filter(has_gate).filter(is_off).collect();
    off.sort_by_key(|controller| !controller.is_core());
    let Some(first) =
        off.first().filter(|_| unapplied.is_some() || (case.missing.is_some() && super::destination(case).is_none()))
    else {
        return Vec::new();
    };
    let names = some_of(off.iter().map(|controller| controller.deployment.name()), 2);
    let effect = if unapplied.is_some() {
        "nothing applies this Cluster's topology"
    } else {
        "a Cluster that uses a ClusterClass cannot be created"
    };
    let cause = Cause::holding(
        case,
        &Vec::from_iter(unapplied),
        here(first.deployment),
        format!("The feature gate {GATE} is off in {names}, so {effect}"),
    )
    .likely_if(unapplied.is_none())
    .and_below(case, &Vec::from_iter(unapplied))
    .seen(Seen::Spec, format!("--feature-gates={}", first.flag("feature-gates").unwrap_or_default()))
    .change(
        case,
        first.deployment,
        Risk::Safe,
        format!("Set {GATE}=true in --feature-gates of each"),
        case.kubectl_on("edit", &first.deployment.reference(), ""),
    );
    vec![cause]
}
