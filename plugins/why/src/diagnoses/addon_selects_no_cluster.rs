use kube::core::Expression;
use kubectl_capi_shared::{
    object::Object,
    report::{Risk, Seen},
    text::{quote, some_of},
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, here},
    kinds,
    model::{
        Case,
        addons::{self, Essential},
        graph::Role,
        lack::Lack,
        selector,
        words::has_any,
        workload,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "addon-selects-no-cluster",
    title: "The add-on that the Nodes wait for does not select this Cluster",
    explanation: "\
        A HelmChartProxy or ClusterResourceSet applies only to Clusters in its own namespace whose labels match its
        selector. With no match it has nothing to do, and so says Ready, as does the Flux Kustomization that applied
        it.

        An empty selector matches every Cluster for a HelmChartProxy, and none for a ClusterResourceSet.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let Some(cluster) = case.cluster else { return Vec::new() };
    let lacks =
        [Essential::Cni, Essential::CloudController].into_iter().filter_map(|essential| Lack::find(case, essential));
    let uncovered = lacks.filter(|lack| {
        lack.may_be_uninstalled()
            && !case.graph.with_role(Role::Addon).any(|(_, addon)| lack.essential.is_delivered_by(addon))
    });
    // Unseen, it may have been installed some other way, and be starting.
    let due = uncovered.filter(|lack| lack.apps.is_some() || case.has_lingered(lack.since));
    due.filter_map(|lack| {
        let all = [kinds::CHART_PROXY, kinds::RESOURCE_SET].into_iter().flat_map(|kind| case.store.all(kind));
        let candidates = all
            .filter(|addon| lack.essential.is_delivered_by(addon) && !addons::selects(addon, cluster))
            .map(|addon| {
                (addon, addons::selector_of(addon).map(|selector| selector::unmet(&selector, &cluster.meta.labels)))
            });
        // One in another namespace is meant for this Cluster only if it asks for labels that the Cluster has.
        let is_meant = |(addon, unmet): &(&Object, Option<Vec<Expression>>)| {
            addon.namespace() == cluster.namespace()
                || (unmet.as_ref().is_some_and(Vec::is_empty)
                    && addons::selector_of(addon).is_some_and(|s| !s.selects_all())
                    && !serves_others(addon))
        };
        let distance = |unmet: &[Expression]| {
            (
                unmet.len(),
                !unmet
                    .iter()
                    .any(|term| matches!(term, Expression::Equal(key, _) if cluster.meta.labels.contains_key(key))),
            )
        };
        let (addon, unmet) = candidates
            .filter(is_meant)
            .min_by_key(|(addon, unmet)| (addon.namespace() != cluster.namespace(), unmet.as_deref().map(distance)))?;
        // One that serves its neighbours may never have been meant for this Cluster.
        (!serves_others(addon) || case.has_lingered(lack.since)).then(|| cause(case, cluster, &lack, addon, unmet))
    })
    .collect()
}

fn serves_others(addon: &Object) -> bool {
    addon.at("status.matchingClusters").items().next().is_some() || addon.is_true("ResourcesApplied")
}

fn cause<'a>(
    case: &Case<'a>,
    cluster: &Object,
    lack: &Lack<'_, 'a>,
    addon: &Object,
    unmet: Option<Vec<Expression>>,
) -> Cause {
    let terms = |terms: &[Expression]| terms.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
    let why = match unmet.as_deref() {
        None => "has an empty clusterSelector, which selects no Cluster".to_owned(),
        Some([]) => format!("is in namespace {}, and selects Clusters only there", addon.namespace()),
        Some([Expression::Equal(key, value)]) => match cluster.meta.label(key) {
            Some(own) => format!("selects {key}={value}, and the Cluster has the label {key}={own}"),
            None => format!("selects {key}={value}, and the Cluster has no {key} label"),
        },
        Some(unmet) => format!("selects {}, which the Cluster's labels do not match", terms(unmet)),
    };
    let labels: Vec<_> = cluster
        .meta
        .labels
        .iter()
        .filter(|(key, _)| !has_any(key, &["fluxcd.io", "argoproj.io", "cluster.x-k8s.io"]))
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    let mut cause = Cause::error(here(addon), format!("No {} was installed: {addon} {why}", lack.essential.name()))
        .at(case, &lack.machines)
        .chain(lack.chain(case))
        .explaining(common::all_symptoms(case))
        .ending(if addon.is_true("Ready") { "says Ready, but skips this Cluster" } else { "skips this Cluster" })
        .likely_if(lack.apps.is_none())
        .since(lack.since)
        .seen(
            Seen::Spec,
            if labels.is_empty() {
                "the Cluster has no labels of its own".into()
            } else {
                format!("the Cluster's labels: {}", some_of(labels, 6))
            },
        )
        .with([lack.evidence.clone()]);
    cause.about.extend(lack.nodes.iter().map(|node| workload::reference(node)));
    let wanted: Option<Vec<_>> = unmet
        .iter()
        .flatten()
        .map(|term| {
            if let Expression::Equal(key, value) = term {
                Some(quote(&format!("{key}={value}")).into_owned())
            } else {
                None
            }
        })
        .collect();
    match wanted.filter(|labels| !labels.is_empty()) {
        Some(labels) => {
            let overwrite = if unmet
                .iter()
                .flatten()
                .any(|term| matches!(term, Expression::Equal(key, _) if cluster.meta.labels.contains_key(key)))
            {
                " --overwrite"
            } else {
                ""
            };
            cause.change(
                case,
                cluster,
                Risk::Safe,
                "Label the Cluster",
                case.kubectl_on("label", &cluster.reference(), &format!("{}{overwrite}", labels.join(" "))),
            )
        }
        None if addon.namespace() != cluster.namespace() => cause.look(
            format!("Create a copy of it in namespace {}", cluster.namespace()),
            case.kubectl_on("get", &addon.reference(), "-o yaml"),
        ),
        None => cause.change(
            case,
            addon,
            Risk::Safe,
            "Give it a selector that matches the Cluster's labels",
            case.kubectl_on("edit", &addon.reference(), ""),
        ),
    }
}
