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

/// An add-on that could deliver what the Nodes wait for, but skips the Cluster.
struct Miss<'a> {
    addon: &'a Object,
    cluster: &'a Object,
    /// The terms of its selector that the Cluster's labels do not meet. None if it selects no Cluster at all.
    unmet: Option<Vec<Expression>>,
}

fn find(case: &Case) -> Vec<Cause> {
    [Essential::Cni, Essential::CloudController]
        .into_iter()
        .filter_map(|essential| Lack::find(case, essential))
        .filter(|lack| lack.may_be_uninstalled() && case.deliverer(lack.essential).is_none())
        // Unseen, it may have been installed some other way, and be starting.
        .filter(|lack| lack.apps.is_some() || case.has_lingered(lack.since))
        .filter_map(|lack| Some(cause(case, &lack, &nearest_miss(case, &lack)?)))
        .collect()
}

fn nearest_miss<'a>(case: &Case<'a>, lack: &Lack) -> Option<Miss<'a>> {
    let cluster = case.cluster?;
    let nearest = [kinds::CHART_PROXY, kinds::RESOURCE_SET]
        .into_iter()
        .flat_map(|kind| case.store.all(kind))
        .filter(|addon| lack.essential.is_delivered_by(addon) && !addons::selects(addon, cluster))
        .map(|addon| Miss::new(addon, cluster))
        .filter(Miss::may_be_meant)
        .min_by_key(|miss| (miss.is_in_other_namespace(), miss.distance()))?;
    // One that serves its neighbours may never have been meant for this Cluster.
    (!nearest.serves_others() || case.has_lingered(lack.since)).then_some(nearest)
}

fn cause<'a>(case: &Case<'a>, lack: &Lack<'_, 'a>, miss: &Miss) -> Cause {
    let addon = miss.addon;
    let summary = format!("No {} was installed: {addon} {}", lack.essential.name(), miss.reason());
    let state = if addon.is_true("Ready") { "says Ready, but skips this Cluster" } else { "skips this Cluster" };
    let cause = Cause::error(here(addon), summary)
        .at(case, &lack.machines)
        .about(lack.nodes.iter().map(|node| workload::reference(node)))
        .chain(lack.chain(case))
        .explaining(common::all_symptoms(case))
        .ending(state)
        .likely_if(lack.apps.is_none())
        .since(lack.since)
        .seen(Seen::Spec, own_labels(miss.cluster))
        .with([lack.evidence.clone()]);
    with_fix(cause, case, miss)
}

fn own_labels(cluster: &Object) -> String {
    let is_from_tool = |key: &str| has_any(key, &["fluxcd.io", "argoproj.io", "cluster.x-k8s.io"]);
    let own = cluster.meta.labels.iter().filter(|(key, _)| !is_from_tool(key));
    let labels: Vec<_> = own.map(|(key, value)| format!("{key}={value}")).collect();
    if labels.is_empty() {
        "the Cluster has no labels of its own".into()
    } else {
        format!("the Cluster's labels: {}", some_of(labels, 6))
    }
}

fn with_fix(cause: Cause, case: &Case, miss: &Miss) -> Cause {
    let Miss { addon, cluster, .. } = miss;
    if let Some(labels) = miss.labels_to_set() {
        let overwrite = if miss.has_wrong_value() { " --overwrite" } else { "" };
        let label = case.kubectl_on("label", &cluster.reference(), &format!("{labels}{overwrite}"));
        cause.change(case, cluster, Risk::Safe, "Label the Cluster", label)
    } else if miss.is_in_other_namespace() {
        let advice = format!("Create a copy of it in namespace {}", cluster.namespace());
        cause.look(advice, case.kubectl_on("get", &addon.reference(), "-o yaml"))
    } else {
        let advice = "Give it a selector that matches the Cluster's labels";
        cause.change(case, addon, Risk::Safe, advice, case.kubectl_on("edit", &addon.reference(), ""))
    }
}

impl<'a> Miss<'a> {
    fn new(addon: &'a Object, cluster: &'a Object) -> Self {
        let unmet = addons::selector_of(addon).map(|selector| selector::unmet(&selector, &cluster.meta.labels));
        Self { addon, cluster, unmet }
    }

    fn is_in_other_namespace(&self) -> bool {
        self.addon.namespace() != self.cluster.namespace()
    }

    fn serves_others(&self) -> bool {
        self.addon.at("status.matchingClusters").items().next().is_some() || self.addon.is_true("ResourcesApplied")
    }

    /// One in another namespace is meant for this Cluster only if it asks for labels that the Cluster has.
    fn may_be_meant(&self) -> bool {
        let asks_for_labels = addons::selector_of(self.addon).is_some_and(|selector| !selector.selects_all());
        let has_them = self.unmet.as_ref().is_some_and(Vec::is_empty);
        !self.is_in_other_namespace() || (asks_for_labels && has_them && !self.serves_others())
    }

    fn has_wrong_value(&self) -> bool {
        let labels = &self.cluster.meta.labels;
        self.unmet.iter().flatten().any(|term| matches!(term, Expression::Equal(key, _) if labels.contains_key(key)))
    }

    /// Fewer unmet terms are nearer, and then a wrong value is nearer than a missing label.
    fn distance(&self) -> Option<(usize, bool)> {
        self.unmet.as_ref().map(|unmet| (unmet.len(), !self.has_wrong_value()))
    }

    fn reason(&self) -> String {
        match self.unmet.as_deref() {
            None => "has an empty clusterSelector, which selects no Cluster".to_owned(),
            Some([]) => format!("is in namespace {}, and selects Clusters only there", self.addon.namespace()),
            Some([Expression::Equal(key, value)]) => match self.cluster.meta.label(key) {
                Some(own) => format!("selects {key}={value}, and the Cluster has the label {key}={own}"),
                None => format!("selects {key}={value}, and the Cluster has no {key} label"),
            },
            Some(unmet) => {
                let terms: Vec<_> = unmet.iter().map(ToString::to_string).collect();
                format!("selects {}, which the Cluster's labels do not match", terms.join(","))
            }
        }
    }

    /// The arguments for `kubectl label`, if every unmet term is a plain `key=value`.
    fn labels_to_set(&self) -> Option<String> {
        let mut labels = Vec::new();
        for term in self.unmet.iter().flatten() {
            let Expression::Equal(key, value) = term else { return None };
            labels.push(quote(&format!("{key}={value}")).into_owned());
        }
        (!labels.is_empty()).then(|| labels.join(" "))
    }
}
