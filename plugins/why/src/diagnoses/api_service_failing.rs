use jiff::Timestamp;
use kubectl_capi_shared::{
    object::Object,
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

struct Outage {
    /// A clause that starts in lower case.
    problem: String,
    is_expired: bool,
    since: Option<Timestamp>,
    evidence: Evidence,
}

fn find(case: &Case) -> Vec<Cause> {
    let apis = case.management.callees.iter().filter(|callee| !callee.is_webhook());
    apis.filter_map(|callee| cause(case, callee)).collect()
}

fn outage(case: &Case, callee: &Callee) -> Option<Outage> {
    let api = callee.object;
    if let Some(ends) = callee.trusted_until.filter(|ends| *ends < case.now) {
        return Some(Outage {
            problem: format!("the certificate of APIService {} expired on {}", api.name(), common::date(ends)),
            is_expired: true,
            since: Some(ends),
            evidence: Evidence { source: Seen::Spec, text: format!("spec.caBundle is valid until {ends:.0}") },
        });
    }
    let available = api.failing("Available")?;
    Some(Outage {
        problem: format!("APIService {} is not available: {}", api.name(), gist(available.words())),
        is_expired: false,
        since: available.since,
        evidence: Evidence { source: Seen::Condition, text: available.to_string() },
    })
}

fn cause(case: &Case, callee: &Callee) -> Option<Cause> {
    let group = callee.entry.key("group").str()?;
    let outage = outage(case, callee)?;
    let cause = match undelivered_package(case, group) {
        Some(lack) => without_addons(case, callee.object, group, &outage, &lack),
        None => for_its_clients(case, callee.object, group, &outage),
    };
    let state = if outage.is_expired { "certificate expired" } else { "not available" };
    Some(with_fix(cause.ending(state).since(outage.since), case, callee, &outage))
}

/// The essential add-on that a Tanzu cluster lacks, if this group is the packaging API.
fn undelivered_package<'c, 'a>(case: &'c Case<'a>, group: &str) -> Option<Lack<'c, 'a>> {
    let is_tanzu = case.cluster?.meta.label(addons::TANZU_RELEASE_LABEL).is_some();
    if !is_tanzu || !group.ends_with("carvel.dev") {
        return None;
    }
    [Essential::Cni, Essential::CloudController]
        .into_iter()
        .filter_map(|essential| Lack::find(case, essential))
        .find(Lack::may_be_uninstalled)
}

fn without_addons<'a>(case: &Case<'a>, api: &Object, group: &str, outage: &Outage, lack: &Lack<'_, 'a>) -> Cause {
    let summary = format!("No add-ons were installed, not even the {}: {}", lack.essential.name(), outage.problem);
    let no_bootstrap = case
        .cluster
        .filter(|cluster| case.store.lookup(kinds::CLUSTER_BOOTSTRAP, cluster.namespace(), cluster.name()).is_absent())
        .map(|cluster| format!("there is no ClusterBootstrap {}", cluster.name()));
    Cause::error(here(api), summary)
        .at(case, &lack.machines)
        .chain(lack.chain(case))
        .explaining(common::all_symptoms(case))
        .explaining(case.graph.with_role(Role::Addon).map(|(node, _)| node.reference.clone()))
        .with([outage.evidence.clone()])
        .with(logged_failure(case, group).map(|text| Evidence { source: Seen::Log, text }))
        .with(no_bootstrap.map(|text| Evidence { source: Seen::Absence, text }))
}

fn logged_failure(case: &Case, group: &str) -> Option<String> {
    let logs = case.management.controllers.iter().flat_map(|controller| case.management.logs_of(controller));
    logs.flat_map(|log| log.lines.iter().rev())
        .find(|line| line.is_error && line.raw.contains(group) && line.raw.contains("no matches for kind"))
        .map(|line| line.words())
}

fn for_its_clients(case: &Case, api: &Object, group: &str, outage: &Outage) -> Cause {
    let complaining = common::complaining(case, |complaint| complaint.text.contains(group).then_some(()));
    let held: Vec<_> = complaining.into_iter().flat_map(|(.., nodes)| nodes).collect();
    let summary = outage.problem[..1].to_uppercase() + &outage.problem[1..];
    let cause = if case.is_here() && outage.is_expired {
        Cause::error(here(api), summary)
    } else if held.is_empty() {
        Cause::warning(here(api), summary).about([here(api)])
    } else {
        Cause::error(here(api), summary).at(case, &held).quoting(case, &held)
    };
    cause.with([outage.evidence.clone()])
}

fn with_fix(cause: Cause, case: &Case, callee: &Callee, outage: &Outage) -> Cause {
    match callee.service.and_then(|service| case.management.behind(service)) {
        Some(server) if outage.is_expired => {
            let restart = case.kubectl_on("rollout restart", &server.deployment.reference(), "");
            cause.run(Risk::Safe, "Restart its server, which renews a self-signed certificate", restart)
        }
        _ => {
            let advice = if outage.is_expired { "Renew its server's certificate" } else { "Bring its server back" };
            let namespace = callee.service.map_or("default", |(namespace, _)| namespace);
            cause.look(advice, case.kubectl(&format!("-n {} get pods", quote(namespace))))
        }
    }
}
