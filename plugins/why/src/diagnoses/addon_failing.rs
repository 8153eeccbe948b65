use kubectl_capi_shared::{
    object::Object,
    report::{Risk, Seen},
    text::quote,
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, grouped, here},
    kinds,
    model::{
        Case,
        addons::{self, Essential},
        complaints, conditions,
        graph::Role,
        lack::Lack,
        pods::Ailment,
        state,
        words::{gist, has_any},
        workload,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "addon-failing",
    title: "An add-on could not be installed",
    explanation: "\
        A link of an add-on chain reports an error, or is suspended: a HelmChartProxy or its release, a
        ClusterResourceSet, a Flux Kustomization, HelmRelease or source, or a Tanzu package. The finding names the
        deepest broken link, and says so when it is the reason that the cluster has no CNI or cloud controller
        manager.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let links =
        case.graph.frontier().filter(|node| node.role == Role::Addon).filter_map(|node| Some((node, node.object()?)));
    let managed = links.filter(|(_, addon)| !has_failing_pods(case, addon)).filter_map(|(node, addon)| {
        let is_suspended = addon.first(&["spec.suspend", "spec.paused"]).is_true();
        let complaint = case.complaints(node).first().filter(|complaint| complaint.is_firm || case.has_stalled(node));
        let (why, since) = match complaint {
            _ if is_suspended => ("is suspended".to_owned(), addon.meta.created),
            Some(complaint) => (format!("is failing: {}", gist(&complaint.text)), complaint.since),
            None if case.has_stalled(node) && common::undelivered(case, node).is_some() => {
                let words = conditions::most_telling(addon).map_or(node.state.words(), |condition| condition.words());
                (format!("is stuck: {}", gist(words)), case.graph.last_moved(node))
            }
            None => return None,
        };
        let top = case.graph.upwards(node).find(|above| above.parent == Some(0))?;
        let editable = if kinds::of(addon) == kinds::RELEASE_PROXY { top.object()? } else { addon };
        let cause = Cause::error(node.reference.clone(), format!("{addon} {why}"))
            .at(case, &[node])
            .since(since)
            .with(case.complaints(node).iter().take(2).map(|c| c.evidence.clone()));
        let advice = if is_suspended { "Resume it" } else { "Correct what it reports" };
        Some(common::as_addon(cause, case, node).change(
            case,
            editable,
            Risk::Safe,
            advice,
            case.kubectl_on("edit", &editable.reference(), ""),
        ))
    });
    managed.chain(in_workload(case)).chain(never_applied(case)).collect()
}

/// Flux in the management cluster may have failed to apply the HelmChartProxy or ClusterResourceSet itself.
fn never_applied(case: &Case) -> Option<Cause> {
    let cluster = case.cluster?;
    let mut lacks =
        [Essential::Cni, Essential::CloudController].into_iter().filter_map(|essential| Lack::find(case, essential));
    let lack = lacks.find(|lack| {
        lack.may_be_uninstalled()
            && !case.graph.with_role(Role::Addon).any(|(_, addon)| lack.essential.is_delivered_by(addon))
    })?;
    let is_ours = |applier: &Object| {
        let names = [
            applier.name(),
            applier.namespace(),
            applier.at("spec.path").text(),
            applier.at("spec.targetNamespace").text(),
        ];
        lack.essential.is_delivered_by(applier)
            && names.iter().any(|name| name.contains(cluster.name()) || *name == cluster.namespace())
    };
    let mut appliers = [kinds::KUSTOMIZATION, kinds::HELM_RELEASE]
        .into_iter()
        .flat_map(|kind| case.store.all(kind))
        .filter(|applier| is_ours(applier));
    let (applier, ready) = appliers.find_map(|applier| {
        Some((applier, applier.failing("Ready").filter(|ready| case.has_lingered(ready.since))?))
    })?;
    let summary = format!(
        "No {} was installed: {} {} is failing: {}",
        lack.essential.name(),
        applier.kind,
        applier.reference().path(),
        gist(ready.words())
    );
    let cause = Cause::error(here(applier), summary)
        .at(case, &lack.machines)
        .chain(lack.chain(case))
        .explaining(common::all_symptoms(case))
        .ending("failing")
        .likely_if(true)
        .since(ready.since)
        .seen(Seen::Condition, ready.to_string())
        .with([lack.evidence])
        .look("Correct what it reports, in Git", case.kubectl_on("describe", &applier.reference(), ""));
    Some(cause)
}

/// A release that times out on its own Pods is a symptom of theirs.
fn has_failing_pods(case: &Case, addon: &Object) -> bool {
    let name =
        addon.first(&["spec.releaseName", "spec.chartName", "spec.chart.spec.chart"]).str().unwrap_or(addon.name());
    let is_its = |app: &&Object| {
        app.name().contains(name)
            || Essential::ALL
                .iter()
                .any(|essential| essential.is_delivered_by(addon) && workload::provides(app, *essential))
    };
    let is_waiting = addon
        .conditions
        .iter()
        .any(|c| has_any(&c.message, &["timed out", "timeout", "deadline", "health check", "not ready"]));
    let is_broken = |store, app| {
        workload::trouble(store, app, case.now).is_some_and(|trouble| {
            trouble.ailment < Ailment::NoPods && workload::is_system(app, &case.addon_namespaces())
        })
    };
    is_waiting
        && case.workload.is_some_and(|store| workload::apps(store).filter(is_its).any(|app| is_broken(store, app)))
}

/// Flux and Tanzu objects inside the workload cluster. A tenant's own are only a warning.
fn in_workload(case: &Case) -> Vec<Cause> {
    let Some(store) = case.workload else { return Vec::new() };
    let all = [kinds::PACKAGE_INSTALL, kinds::HELM_RELEASE, kinds::KUSTOMIZATION]
        .into_iter()
        .flat_map(|kind| store.all(kind));
    let failing = all
        .filter(|addon| addons::of_own(addon) != state::State::Settled && !has_failing_pods(case, addon))
        .filter_map(|addon| {
            let complaint = complaints::stated(addon, true, case.now)
                .into_iter()
                .find(|c| c.is_firm && !has_any(&c.evidence.text, &["dependencynotready"]))?;
            let lacks = Essential::ALL
                .into_iter()
                .filter(|essential| essential.is_delivered_by(addon))
                .filter_map(|essential| Lack::find(case, essential));
            Some((addon, complaint, lacks.into_iter().find(Lack::may_be_uninstalled)))
        });
    grouped(failing, |(.., lack)| lack.is_some())
        .iter()
        .map(|group| {
            let (addon, complaint, lack) = &group[0];
            let more = if group.len() > 1 { format!(" (and {} more)", group.len() - 1) } else { String::new() };
            let summary = format!(
                "{} {} in the workload cluster is failing{more}: {}",
                addon.kind,
                addon.reference().path(),
                gist(&complaint.text)
            );
            let cause = match lack {
                Some(lack) => Cause::error(
                    workload::reference(addon),
                    format!("No {} was installed: {summary}", lack.essential.name()),
                )
                .at(case, &lack.machines)
                .chain(lack.chain(case))
                .explaining(common::all_symptoms(case)),
                None if kinds::of(addon) == kinds::PACKAGE_INSTALL
                    && workload::is_system_namespace(addon.namespace()) =>
                {
                    Cause::error(workload::reference(addon), summary)
                }
                None => Cause::warning(workload::reference(addon), summary),
            };
            let look = format!(
                "-n {} describe {} {}",
                quote(addon.namespace()),
                addon.kind.to_lowercase(),
                quote(addon.name())
            );
            cause
                .ending("failing")
                .since(complaint.since)
                .with([complaint.evidence.clone()])
                .look("Correct what the error names, at its source", case.in_workload(&look))
        })
        .collect()
}
