use jiff::Timestamp;
use kubectl_capi_shared::{
    codes::Code,
    object::{Kind, Object},
    report::{Evidence, Risk, Seen},
    shell,
};

use crate::{
    case::{AwaitedAddon, Case},
    cause::{Aspect, Cause, Diagnosis, Reads, Stage, in_management},
    diagnoses::common,
    evidence::kinds,
    graph::{Role, backends::Backend, names::has_part},
    signals::summarize,
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: Code {
        name: "api-service-failing",
        title: "An aggregated API is down, or its certificate has expired",
        explanation: "\
            Clients of an aggregated API that cannot be reached fail with \"no matches for kind\".
            The availability probe does not verify certificates, so an APIService can say
            Available while every real request fails: the CA bundle's own dates are checked here.

            On Tanzu, add-ons come from the packaging API. Its controller, kapp-controller, signs
            a one-year certificate when it starts, so a restart renews it.",
    },
    stage: Stage::Admission,
    aspect: Aspect::Readiness,
    reads: &[Reads::Management(&[kinds::API_SERVICE])],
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
    let apis = case
        .management
        .backends
        .iter()
        .filter(|backend| !backend.is_webhook());
    apis.filter_map(|backend| cause(case, backend)).collect()
}

fn outage(case: &Case, backend: &Backend) -> Option<Outage> {
    let api = backend.object;
    if let Some(ends) = backend.trusted_until.filter(|ends| *ends < case.now) {
        return Some(Outage {
            problem: format!(
                "the certificate of APIService {} expired on {}",
                api.name(),
                common::date(ends)
            ),
            is_expired: true,
            since: Some(ends),
            evidence: Evidence {
                source: Seen::Spec,
                text: format!("spec.caBundle is valid until {ends:.0}"),
            },
        });
    }
    let available = api.failing("Available")?;
    Some(Outage {
        problem: format!(
            "APIService {} is not available: {}",
            api.name(),
            summarize(available.words())
        ),
        is_expired: false,
        since: available.since,
        evidence: Evidence {
            source: Seen::Condition,
            text: available.to_string(),
        },
    })
}

fn cause(case: &Case, backend: &Backend) -> Option<Cause> {
    let group = backend.entry.key("group").str()?;
    let outage = outage(case, backend)?;
    let cause = match uninstalled_without(case, group) {
        Some(awaited) => without_addons(case, backend.object, group, &outage, &awaited),
        None => for_its_clients(case, backend.object, group, &outage),
    };
    let state = if outage.is_expired {
        "certificate expired"
    } else {
        "not available"
    };
    Some(with_fix(
        cause.ending(state).since(outage.since),
        case,
        backend,
        &outage,
    ))
}

/// The essential add-on that the cluster lacks, if a profile says that its add-ons come from this
/// API.
fn uninstalled_without<'c, 'a>(case: &'c Case<'a>, group: &str) -> Option<AwaitedAddon<'c, 'a>> {
    installer_kind(case, group)?;
    AwaitedAddon::uninstalled(case).next()
}

fn installer_kind<'a>(case: &Case<'a>, group: &str) -> Option<Kind<'a>> {
    let cluster = case.cluster?;
    let kinds = case.store.profiles.all().flat_map(|profile| &profile.kinds);
    let needing = kinds.filter(|(_, known)| {
        known
            .addon
            .as_ref()
            .is_some_and(|addon| addon.needs_api.as_deref() == Some(group))
    });
    needing
        .map(|(name, _)| name.kind())
        .find(|kind| case.store.profiles.applies_to(*kind, cluster))
}

fn without_addons<'a>(
    case: &Case<'a>,
    api: &Object,
    group: &str,
    outage: &Outage,
    awaited: &AwaitedAddon<'_, 'a>,
) -> Cause {
    let summary = format!(
        "No add-ons were installed, not even the {}: {}",
        awaited.essential.name(),
        outage.problem
    );
    let absence = installer_kind(case, group)
        .zip(case.cluster)
        .and_then(|(kind, cluster)| {
            let is_absent = case
                .store
                .lookup(kind, cluster.namespace(), cluster.name())
                .is_absent();
            is_absent.then(|| format!("there is no {} {}", kind.name, cluster.name()))
        });
    let addons: Vec<_> = case
        .graph
        .with_role(Role::Addon)
        .map(|(vertex, _)| vertex)
        .collect();
    common::holding_up_nodes(DIAGNOSIS.error(in_management(api), summary), case, awaited)
        .and_below(case, &addons)
        .explaining_errors(case, &addons)
        .with([outage.evidence.clone()])
        .with(logged_failure(case, group).map(|text| Evidence {
            source: Seen::Log,
            text,
        }))
        .with(absence.map(|text| Evidence {
            source: Seen::Absence,
            text,
        }))
}

fn logged_failure(case: &Case, group: &str) -> Option<String> {
    let logs = case
        .management
        .controllers
        .iter()
        .copied()
        .flat_map(|controller| case.management.logs_of(controller));
    logs.flat_map(|log| log.lines.iter().rev())
        .find(|line| line.is_unknown_kind() && line.raw().contains(group))
        .map(|line| line.words())
}

fn for_its_clients(case: &Case, api: &Object, group: &str, outage: &Outage) -> Cause {
    let held = common::reporting_any(case, |signal| has_part(&signal.text, group));
    let summary = outage.problem[..1].to_uppercase() + &outage.problem[1..];
    let cause = if case.is_here() && outage.is_expired {
        DIAGNOSIS.error(in_management(api), summary)
    } else if held.is_empty() {
        DIAGNOSIS.warning(in_management(api), summary)
    } else {
        DIAGNOSIS
            .error(in_management(api), summary)
            .holding_up(case, &held)
            .explaining_errors(case, &held)
            .quoting(case, &held)
    };
    cause
        .about(Aspect::Readiness, [in_management(api)])
        .with([outage.evidence.clone()])
}

fn with_fix(cause: Cause, case: &Case, backend: &Backend, outage: &Outage) -> Cause {
    match backend
        .service
        .and_then(|service| case.management.behind(service))
    {
        Some(server) if outage.is_expired => {
            let restart = case.kubectl_on("rollout restart", &server.reference());
            cause.run(
                Risk::Safe,
                "Restart its server, which renews a self-signed certificate",
                restart,
            )
        }
        _ => {
            let advice = if outage.is_expired {
                "Renew its server's certificate"
            } else {
                "Bring its server back"
            };
            let namespace = backend
                .service
                .map_or("default", |(namespace, _)| namespace);
            cause.look(advice, case.kubectl(shell!("-n {} get pods", namespace)))
        }
    }
}
