use kubectl_capi_shared::{
    report::{Evidence, Risk, Seen},
    text::quote,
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
        services::Callee,
        words::gist,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "api-service-failing",
    title: "An aggregated API is down, or its certificate has expired",
    explanation: "\
        Clients of an aggregated API that cannot be reached fail with \"no matches for kind\". The availability
        probe does not verify certificates, so an APIService can say Available while every real request fails: the
        CA bundle's own dates are checked here.

        On Tanzu, add-ons come from the packaging API. Its controller, kapp-controller, signs a one-year certificate
        when it starts, so a restart renews it.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    case.management
        .callees
        .iter()
        .filter(|callee| !callee.is_webhook())
        .filter_map(|callee| cause(case, callee))
        .collect()
}

fn cause(case: &Case, callee: &Callee) -> Option<Cause> {
    let (api, group) = (callee.object, callee.entry.key("group").str()?);
    let expired = callee.trusted_until.filter(|ends| *ends < case.now);
    let (problem, since, evidence) = match (expired, api.failing("Available")) {
        (Some(ends), _) => (
            format!("the certificate of APIService {} expired on {}", api.name(), common::date(ends)),
            Some(ends),
            Evidence { source: Seen::Spec, text: format!("spec.caBundle is valid until {ends:.0}") },
        ),
        (None, Some(available)) => (
            format!("APIService {} is not available: {}", api.name(), gist(available.words())),
            available.since,
            Evidence { source: Seen::Condition, text: available.to_string() },
        ),
        (None, None) => return None,
    };
    let held: Vec<_> = common::complaining(case, |complaint| complaint.text.contains(group).then_some(()))
        .into_iter()
        .flat_map(|(.., nodes)| nodes)
        .collect();
    let is_packaging = group.ends_with("carvel.dev")
        && case.cluster.is_some_and(|cluster| cluster.meta.label(addons::TANZU_RELEASE_LABEL).is_some());
    let lack = [Essential::Cni, Essential::CloudController]
        .into_iter()
        .filter(|_| is_packaging)
        .filter_map(|essential| Lack::find(case, essential))
        .find(Lack::may_be_uninstalled);
    let sentence = problem[..1].to_uppercase() + &problem[1..];
    let cause = match &lack {
        Some(lack) => Cause::error(
            here(api),
            format!("No add-ons were installed, not even the {}: {problem}", lack.essential.name()),
        )
        .at(case, &lack.machines)
        .chain(lack.chain(case))
        .explaining(common::all_symptoms(case))
        .explaining(case.graph.with_role(Role::Addon).map(|(node, _)| node.reference.clone())),
        None if case.is_here() && expired.is_some() => Cause::error(here(api), sentence),
        None if held.is_empty() => Cause::warning(here(api), sentence).about([here(api)]),
        None => Cause::error(here(api), sentence).at(case, &held).quoting(case, &held),
    };
    let logs = case.management.controllers.iter().flat_map(|controller| case.management.logs_of(controller));
    let line = logs
        .flat_map(|log| log.lines.iter().rev())
        .filter(|line| line.is_error && lack.is_some())
        .find(|line| line.raw.contains(group) && line.raw.contains("no matches for kind"));
    let has_no_bootstrap = case
        .cluster
        .filter(|c| lack.is_some() && case.store.lookup(kinds::CLUSTER_BOOTSTRAP, c.namespace(), c.name()).is_absent());
    let cause = cause
        .ending(if expired.is_some() { "certificate expired" } else { "not available" })
        .since(since)
        .with([evidence])
        .with(line.map(|line| Evidence { source: Seen::Log, text: line.words() }))
        .with(has_no_bootstrap.map(|cluster| Evidence {
            source: Seen::Absence,
            text: format!("there is no ClusterBootstrap {}", cluster.name()),
        }));
    Some(match (callee.service, callee.service.and_then(|service| case.management.behind(service))) {
        (_, Some(controller)) if expired.is_some() => cause.run(
            Risk::Safe,
            "Restart its server, which renews a self-signed certificate",
            case.kubectl_on("rollout restart", &controller.deployment.reference(), ""),
        ),
        (service, _) => cause.look(
            if expired.is_some() { "Renew its server's certificate" } else { "Bring its server back" },
            case.kubectl(&format!("-n {} get pods", quote(service.map_or("default", |(namespace, _)| namespace)))),
        ),
    })
}
